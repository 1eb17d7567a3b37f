"""How fast each format is written, and whether the cost grows faster than the input.

    python -m benchmarks.exports [PROGRAMMES]

Each one-hour programme is exported from the model in every format, and read back for the first few. RDF is
also written through an rdflib graph, as the peer.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import rdflib

from benchmarks.corpus import programme
from benchmarks.harness import call, print_table, race
from tocai.mapping import formats
from tocai.model import Description

READ_BACK = 5
RDFLIB = {"ntriples": "nt", "turtle": "turtle", "rdfxml": "xml", "jsonld": "json-ld"}


def export(description: Description, name: str) -> bytes:
    """From a fresh copy, so that nothing one format works out is there for the next."""
    return formats.write(replace(description), name).data


def best_cpu_s(description: Description, name: str) -> float:
    return min(call(partial(export, description, name)).cpu_s for _ in range(3))


def rates(count: int) -> None:
    written: Counter[str] = Counter()
    read: Counter[str] = Counter()
    for number in range(count):
        description = programme(number)
        for name in formats.FORMATS:
            written[name] += call(partial(export, description, name)).cpu_s
            if number < READ_BACK:
                read[name] += call(partial(formats.read, export(description, name), name=name)).cpu_s
    short, long = programme(0), programme(0, hours=10)
    print(f"{count:,} one-hour programmes of about {len(short.segments)} segments; CPU time on one core\n")
    print_table(
        ("Format", "Written a second", "kB each", "Cost of 10 h over 1 h", "Read a second"),
        (
            (
                f"`{name}`",
                count / written[name],
                len(export(short, name)) / 1000,
                best_cpu_s(long, name) / best_cpu_s(short, name),
                min(count, READ_BACK) / read[name],
            )
            for name in formats.FORMATS
        ),
    )


def against_rdflib() -> None:
    """The peer is given its terms ready made: it only fills a graph and serialises it."""
    description = programme(0)
    triples = list(rdflib.Graph().parse(data=export(description, "ntriples"), format="nt"))

    def peer(syntax: str) -> None:
        graph = rdflib.Graph()
        graph += triples
        graph.serialize(format=syntax, encoding="utf-8")

    rows = []
    for name, syntax in RDFLIB.items():
        sides = {"tocai": partial(export, description, name), "rdflib": partial(peer, syntax)}
        ours, theirs = race({side: partial(call, work) for side, work in sides.items()}, rounds=3).values()
        rows.append((f"`{name}`", ours.cpu_s * 1000, theirs.cpu_s * 1000, theirs.cpu_s / ours.cpu_s))
    print(f"One programme, {len(triples):,} triples\n")
    print_table(("Syntax", "tocai, ms", "rdflib, ms", "Ratio"), rows)


if __name__ == "__main__":
    rates(int(sys.argv[1]) if sys.argv[1:] else 1000)
    against_rdflib()
