"""The five RDF syntaxes. No parser here can fetch a context or an entity."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import orjson

from tocai.mapping.adapter.source import FoundOrError, Job, Source, Written
from tocai.mapping.rdf.fields import PROGRAMME_FIELDS, RDF_TYPE, SEGMENT_FIELDS
from tocai.mapping.rdf.names import PREFIXES, compact
from tocai.mapping.rdf.triples import nquads, ntriples, statements

_CONTROLS = "control characters, which XML cannot hold"
# With their types declared, the numbers that matter most are plain JSON numbers.
_CONTEXT = PREFIXES | {
    compact(field.predicate): {"@type": f"xsd:{field.type}"}
    for field in (*SEGMENT_FIELDS, *PROGRAMME_FIELDS)
    if field.type in ("double", "integer")
}


def write_ntriples(job: Job) -> Written:
    return Written(ntriples(job.description, job.id, job.base_iri).encode(errors="replace"))


def write_nquads(job: Job) -> Written:
    return Written(nquads(job.description, job.id, job.base_iri).encode(errors="replace"))


def write_turtle(job: Job) -> Written:
    *prefixes, body = _serialised(job, "TURTLE").split(b"\n", len(PREFIXES))
    return Written(b"\n".join([*sorted(prefixes), b"", body]))


def write_rdfxml(job: Job) -> Written:
    from tocai.mapping.syntax.limits import UNWRITABLE

    declaration, root, body = _serialised(job, "RDF_XML").decode().split("\n", 2)
    root = " ".join(sorted(root.removesuffix(">").split())) + ">"
    body, replaced = UNWRITABLE.subn("\ufffd", body.replace("\r", "&#13;"))
    return Written(f"{declaration}\n{root}\n{body}\n".encode(), (_CONTROLS,) if replaced else ())


def _serialised(job: Job, syntax: str) -> bytes:
    """The prefixes come in a different order each time; callers sort them, so that exports compare."""
    from pyoxigraph import RdfFormat, parse, serialize

    triples = parse(write_ntriples(job).data, RdfFormat.N_TRIPLES, lenient=True)
    return serialize(triples, format=getattr(RdfFormat, syntax), prefixes=PREFIXES) or b""


def write_jsonld(job: Job) -> Written:
    """Flattened and compact, a node a line, with the context inside."""
    nodes: dict[str, dict[str, list[Any]]] = {}
    for statement in statements(job.description, job.id, job.base_iri):
        subject, predicate, term = statement.split(" ", 2)
        key = _key(predicate)
        nodes.setdefault(subject, {}).setdefault(key, []).append(_json_value(key, term))
    lines = [
        orjson.dumps({"@id": subject[1:-1]} | {k: v if len(v) > 1 else v[0] for k, v in node.items()})
        for subject, node in nodes.items()
    ]
    return Written(b'{"@context": %s,\n"@graph": [\n%s\n]}\n' % (orjson.dumps(_CONTEXT), b",\n".join(lines)))


@lru_cache(1024)
def _key(term: str) -> str:
    return "@type" if term[1:-1] == RDF_TYPE else compact(term[1:-1])


def _json_value(key: str, term: str) -> Any:
    if term[0] == "<":
        return _key(term) if key == "@type" else {"@id": term[1:-1]}
    if term[-1] == '"':
        return orjson.loads(term)
    if term[-1] != ">":
        text, _, language = term.rpartition("@")
        return {"@value": orjson.loads(text), "@language": language}
    text, _, datatype = term.rpartition("^^")
    if key in _CONTEXT or _key(datatype) == "xsd:boolean":
        return orjson.loads(text[1:-1])
    return {"@value": orjson.loads(text), "@type": _key(datatype)}


def _read(syntax: str, source: Source) -> Iterator[FoundOrError]:
    from tocai.mapping.rdf.reading import read_graph

    return read_graph(source, syntax)


read_turtle = read_ntriples = partial(_read, "TURTLE")  # N-Triples is a part of Turtle
read_nquads = partial(_read, "N_QUADS")
read_jsonld = partial(_read, "JSON_LD")
read_rdfxml = partial(_read, "RDF_XML")
