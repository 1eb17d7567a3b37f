"""MPEG-7 to N-Triples beside xmlschema's decoder and an rdflib graph, and the cost of each step."""

import gc
import warnings
from dataclasses import replace
from functools import partial

import xmlschema
from rdflib import BNode, Graph, Literal, Namespace

from benchmarks.corpus import programme
from benchmarks.harness import SHARED, call, print_table, race
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.mapping.mpeg7.validation import validate
from tocai.mapping.mpeg7.writer import opening
from tocai.schemas.terms import MPEG7

HOURS_AND_ROUNDS = ((1, 5), (10, 3))
ISO_SCHEMA = SHARED / "xsd" / "mpeg7" / "mpeg7-v2.xsd"
TERMS = Namespace("urn:example:")


def ours(data):
    (record,) = formats.read(data, name="programme.xml").records
    return formats.write(record.document, "ntriples", id="programme").data


def baseline(schema, data):
    """Decode without validating, and give each segment a triple for each of its values."""
    graph = Graph()

    def add(subject, name, value):
        if isinstance(value, list) and value and isinstance(value[0], dict):
            for each in value:
                add(subject, name, each)
        elif isinstance(value, dict):
            if "@id" in value or subject is None:
                inner = TERMS[value["@id"]] if "@id" in value else BNode()
                if subject is not None:
                    graph.add((inner, TERMS.partOf, subject))
                subject = inner
            for key, each in value.items():
                add(subject, key.strip("@$").rpartition(":")[2] or name, each)
        else:
            graph.add((subject, TERMS[name], Literal(value)))

    add(None, "root", schema.to_dict(data, validation="skip"))
    return graph.serialize(format="nt", encoding="utf-8")


def relabelled(data):
    document = Document.parse(data)
    document.change_segment(replace(document.description.of_kind("shot")[5], label="wide"))
    return document.to_bytes()


def steps(description, data):
    commented = data.replace(b"</Mpeg7>", b"<!-- checked --></Mpeg7>")  # so it is patched, not written anew
    return {
        "write, and check against the profile": lambda: Document.from_description(description),
        "parse and read": lambda: Document.parse(data),
        "parse, read and make XPath's view": lambda: Document.parse(data).query_view(),
        "validate": lambda: validate(data, name="programme.xml"),
        "parse, change one label and write": lambda: relabelled(data),
        "the same in a document that another tool touched": lambda: relabelled(commented),
    }


def in_frames(description):
    """Its segments as an annotation tool writes them: frame counts and a line of text, and no more."""
    segments = "".join(
        f'<VideoSegment id="v{number}"><TextAnnotation><FreeTextAnnotation>{each.text or each.kind}'
        "</FreeTextAnnotation></TextAnnotation>"
        f"<MediaTime><MediaRelIncrTimePoint>{round(each.span.start * 25)}</MediaRelIncrTimePoint>"
        f"<MediaIncrDuration>{round(each.span.duration * 25)}</MediaIncrDuration></MediaTime></VideoSegment>"
        for number, each in enumerate(description.segments)
    )
    return (
        f'{opening(MPEG7)}<Description xsi:type="ContentEntityType"><MultimediaContent xsi:type="VideoType">'
        f'<Video mediaTimeUnit="PT1N25F"><TemporalDecomposition overlap="true">{segments}'
        "</TemporalDecomposition></Video></MultimediaContent></Description></Mpeg7>"
    ).encode()


def compared(schema, data, rounds):
    sides = {"tocai": partial(ours, data), "baseline": partial(baseline, schema, data)}
    best = race({name: partial(call, work) for name, work in sides.items()}, rounds)
    times = [1000 * each for cost in best.values() for each in (cost.wall_s, cost.cpu_s)]
    return len(data) / 1e6, *times, best["baseline"].cpu_s / best["tocai"].cpu_s


def main():
    warnings.simplefilter("ignore")
    schema = xmlschema.XMLSchema(ISO_SCHEMA, allow="local")
    gc.freeze()  # or both sides pay for walking the compiled schema at each collection
    rows, costs = [], []
    for hours, rounds in HOURS_AND_ROUNDS:
        description = programme(0, hours)
        data = Document.from_description(description).to_bytes()
        for dialect, xml in (("ours", data), ("frame counts", in_frames(description))):
            rows.append((dialect, hours, len(description.segments), *compared(schema, xml, rounds)))
        costs.append(
            race({name: partial(call, work) for name, work in steps(description, data).items()}, rounds)
        )
    timings = [f"{side}, {clock} ms" for side in ("tocai", "baseline") for clock in ("wall", "CPU")]
    print_table(["Dialect", "Hours", "Segments", "MB", *timings, "Ratio"], rows)
    print_table(
        ["Step", *(f"{hours} h, CPU ms" for hours, _ in HOURS_AND_ROUNDS)],
        ((name, *(1000 * each[name].cpu_s for each in costs)) for name in costs[0]),
    )


if __name__ == "__main__":
    main()
