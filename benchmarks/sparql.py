"""SPARQL and search beside Virtuoso, each over HTTP on loopback, with equal answers.

`python -m benchmarks.sparql 100`. Loading takes over a second a programme, and is kept for later runs.
"""

import argparse
import http.client
import json
import random
import socket
import statistics
import time
from contextlib import contextmanager
from string import Template
from urllib.parse import urlencode, urlsplit

from benchmarks import corpus
from benchmarks.harness import CACHE, cpu_s, print_table, serving, settle
from benchmarks.sparql_questions import COMMON, FLOOR, OTHERS, PREFIXES, SEARCHES, UNTUNED, constants
from benchmarks.stores import Virtuoso
from tocai.archive.store import Store
from tocai.mapping.rdf.triples import nquads
from tocai.queries.sparql.engine import SparqlEngine
from tocai.queries.sparql.results import JSON

BUFFERS = 170_000  # Virtuoso's own advice for 2 GB of memory, and room for all of the data


class Client:
    """One kept-alive connection. A request is timed until its last byte."""

    def __init__(self, url, pid=None):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)
        self._pid = pid

    def get(self, path, accept="application/json"):
        started = time.perf_counter()
        self._connection.request("GET", path, headers={"Accept": accept})
        response = self._connection.getresponse()
        if hasattr(socket, "TCP_QUICKACK") and self._connection.sock:
            # Virtuoso writes in parts, and would otherwise wait 40 ms for our delayed acknowledgement.
            self._connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        data = response.read()
        elapsed = time.perf_counter() - started
        if response.status != 200:
            raise RuntimeError(f"{response.status}: {data[:300]}")
        return elapsed, json.loads(data)

    def sparql(self, text):
        elapsed, answer = self.get(f"/sparql?{urlencode({'query': PREFIXES + text})}", JSON)
        rows = answer["results"]["bindings"]
        return elapsed, [{name: _value(term) for name, term in row.items()} for row in rows]

    def cpu_s(self):
        return cpu_s(self._pid)

    def reconnect(self):
        self._connection.close()


def _value(term):
    """Virtuoso writes a double to six digits."""
    is_number = term.get("datatype", "").endswith(("#double", "#decimal", "#integer"))
    return float(f"{float(term['value']):.6g}") if is_number else term["value"]


@contextmanager
def loaded_virtuoso(size, base):
    folder = CACHE / f"virtuoso-{size}-{base.split(':')[-2]}"
    with Virtuoso(folder, BUFFERS) as store:
        if not (folder / "loaded").exists():
            with (folder / "all.nq").open("w", encoding="utf-8") as file:
                for number in range(size):
                    file.write(nquads(corpus.archived(number), corpus.programme_id(number), base, lean=True))
            store.sql("ld_dir('.', 'all.nq', 'urn:unused'); rdf_loader_run(); checkpoint;")
            (folder / "all.nq").unlink()
            (folder / "loaded").touch()
        yield store


def ask(client, question, values):
    elapsed, rows = client.sparql(Template(question).substitute(values))
    return elapsed, sorted(sorted(row.items()) for row in rows)


def search(client, question, values):
    elapsed, found = client.get("/api/search?" + Template(question[0]).substitute(values))
    if "facets" in question[0]:
        return elapsed, sorted(facet["count"] for facet in found["facets"]["label"])
    key = "loudness" if "order=-loudness" in question[0] else "start"
    return elapsed, [hit[key] for hit in found["hits"]]


def search_by_sparql(client, question, values):
    """Segments that tie may come in any order, so a page is compared by the values that order it."""
    elapsed, rows = client.sparql(Template(question[1]).substitute(values))
    return elapsed, [row["key"] for row in rows]


def compare(title, questions, sides, draw, rounds):
    """`sides` are ours and theirs, each a client and how it asks."""
    table = []
    for name, question in questions.items():
        times, sizes, cpu = ([], []), [], []
        for client, _ in sides:
            client.reconnect()
        for round_ in range(rounds + 2):
            if round_ == 2:  # both sides are warm by now
                times, cpu = ([], []), [client.cpu_s() for client, _ in sides]
            values, answers = draw(), []
            for (client, how), spent in zip(sides, times, strict=True):
                elapsed, answer = how(client, question, values)
                spent.append(1000 * elapsed)
                answers.append(answer)
            if answers[0] != answers[1]:
                raise RuntimeError(f"{name} with {values}: {answers[0][:3]} but {answers[1][:3]}")
            sizes.append(len(answers[0]))
        cpu = [
            1000 * (client.cpu_s() - before) / rounds for (client, _), before in zip(sides, cpu, strict=True)
        ]
        ours, theirs = map(statistics.median, times)
        table.append((name, round(statistics.median(sizes)), ours, theirs, theirs / ours, *cpu))
    mean = statistics.geometric_mean(row[4] for row in table)
    header = [title, "rows", "tocai ms", "Virtuoso ms", "ratio", "tocai CPU ms", "Virtuoso CPU ms"]
    print_table(header, [*table, ("geometric mean", "", "", "", mean, "", "")])


def indexed_corpus(size, describe=corpus.archived):
    """Its folder and base IRI. Without the index, the server would build it while being timed."""
    with Store(archive := corpus.archive(size, describe)) as store, SparqlEngine(store) as engine:
        engine.sync()
        return archive, store.iri


def measure(size, rounds, parts, seed):
    (archive, base), chance = indexed_corpus(size), random.Random(seed)
    with loaded_virtuoso(size, base) as peer, serving(archive) as server:
        settle(server)
        ours, theirs = Client(server.url, server.process.pid), Client(peer.url, peer.process.pid)
        for part, questions, our_way, their_way in (
            ("floor", FLOOR, ask, ask),
            ("common", COMMON, ask, ask),
            ("others", OTHERS, ask, ask),
            ("untuned", UNTUNED, ask, ask),
            ("search", SEARCHES, search, search_by_sparql),
        ):
            if part in parts:
                sides = [(ours, our_way), (theirs, their_way)]
                title = f"{part}, {size:,} programmes"
                compare(title, questions, sides, lambda: constants(chance, size, base), rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--parts", default="floor,common,others,untuned,search")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="by default, a new one")
    arguments = parser.parse_args()
    print(f"Constants from --seed {arguments.seed}\n")
    for count in arguments.sizes:
        measure(count, arguments.rounds, arguments.parts.split(","), arguments.seed)
