"""Descriptions from a graph in our vocabulary: the reverse of `triples`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from lxml import etree
from pyoxigraph import Literal, RdfFormat, parse

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.source import Found, FoundOrError, Source
from tocai.mapping.plain.from_plain import BadValueError, Loader, in_file
from tocai.mapping.plain.to_plain import VERSION, Plain
from tocai.mapping.rdf import records
from tocai.mapping.rdf.fields import (
    FRAGMENT_OF,
    KINDS_BY_CLASS,
    ORIGIN,
    PROGRAMME_CLASSES,
    PROGRAMME_FIELDS,
    RDF_TYPE,
    SEGMENT_FIELDS,
)
from tocai.mapping.rdf.names import PREFIXES, compact, expand
from tocai.mapping.rdf.records import NodeShape, Property
from tocai.model import Description

_NUMBERS = {expand("xsd:double"), expand("xsd:decimal"), expand("xsd:float")}
# Of what follows from other fields, these stand in for them in a graph that a person wrote or changed.
_READ_TOO = ("title", "start", "end", "duration", "text", "speaker")
_PROGRAMME_FIELDS, _SEGMENT_FIELDS = (
    [field for field in fields if not field.is_derived or field.name in _READ_TOO]
    for fields in (PROGRAMME_FIELDS, SEGMENT_FIELDS)
)
_MAX_DEPTH = 32  # ours nests 4 deep; the JSON-LD parser's time grows with the square of the depth
_MAX_CONTEXT = 300  # ours has 33; the parser recurses on terms defined by other terms, until it crashes
_MAX_TRIPLE_TERMS = 100  # we write none, and the parser recurses on each


def read_graph(source: Source, syntax: str) -> Iterator[FoundOrError]:
    graph = _Graph(source, syntax)
    programmes = [node for node in graph.nodes if PROGRAMME_CLASSES[0] in graph.values(node, RDF_TYPE)]
    for programme in programmes:
        try:
            with in_file(source, f"<{programme}>"):
                description = graph.description(programme)
            yield Found(description, graph.notices)
        except InputError as error:
            yield error
    if not programmes:
        yield from _dublin_core(graph, source)


def _dublin_core(graph: "_Graph", source: Source) -> Iterator[FoundOrError]:
    """Other people's RDF: each resource with a Dublin Core title is a catalogue record."""
    from tocai.mapping.catalogues.dublin_core import from_statements
    from tocai.mapping.catalogues.statements import Statement

    found = False
    for node in graph.nodes.values():
        said = [
            Statement(compact(predicate).partition(":")[2], str(graph.name_of(value)))
            for predicate, values in node.items()
            if predicate.startswith((PREFIXES["dc"], PREFIXES["dcterms"]))
            for value in values
        ]
        if any(statement.element == "title" for statement in said):
            found = True
            yield Found(from_statements(said), ("not tocai's own RDF, so only its Dublin Core was read",))
    if not found:
        raise source.error(None, "it is RDF, but holds no tocai:Programme and no Dublin Core title; add one")


class _Graph:
    def __init__(self, source: Source, syntax: str) -> None:
        self.nodes: dict[str, dict[str, list[Any]]] = {}
        self.fragments: dict[Any, dict[str, None]] = {}
        try:
            for quad in parse(
                _checked(source, syntax), getattr(RdfFormat, syntax), base_iri="urn:tocai:file"
            ):
                subject, predicate, value = _value(quad.subject), quad.predicate.value, _value(quad.object)
                self.nodes.setdefault(subject, {}).setdefault(predicate, []).append(value)
                if predicate == FRAGMENT_OF:
                    self.fragments.setdefault(value, {})[subject] = None
        except SyntaxError as error:
            cause = " ".join(error.msg.split())[:200]
            if "LoadDocumentCallback" in cause:
                cause = (
                    "its @context is at an address, and tocai fetches nothing; put the context in the file"
                )
            place = f"line {error.lineno}" if error.lineno else None
            raise source.error(place, f"cannot read this RDF: {cause}") from None
        known = tuple(PREFIXES.values())
        relations = {type for node in self.nodes for type in self.values(node, expand("tocai:type"))}
        foreign = {p for node in self.nodes.values() for p in node if not p.startswith(known)} - relations
        self.notices = (f"properties not read: {', '.join(sorted(foreign)[:6])}",) if foreign else ()

    def values(self, node: Any, predicate: str) -> list[Any]:
        return self.nodes.get(node, {}).get(predicate, [])

    def name_of(self, value: Any) -> Any:
        names = (*self.values(value, expand("rdfs:label")), *self.values(value, expand("rdf:value")), value)
        return names[0]

    def description(self, programme: str) -> Description:
        plain = self._details(programme) | self._properties(programme, records.PROGRAMME)
        for field in _PROGRAMME_FIELDS:
            if values := self.values(programme, field.predicate):
                plain[field.name] = values[0]
        for key, properties in (("metadata", records.METADATA), ("media", records.MEDIA)):
            plain[key] = _object(plain.get(key, {})) | self._properties(programme, properties)
        implied: dict[str, Plain] = {}
        segments = [self._segment(node, implied) for node in self.fragments.get(programme, ())]
        try:
            plain["layers"] = [*plain.get("layers", ()), *implied.values()]
            for index, segment in plain.pop("withdrawn", ()):
                segments.insert(index, segment)
        except (TypeError, ValueError, OverflowError):
            raise BadValueError("its tocai:details are damaged; export it again") from None
        return Loader().description(plain | {"tocai": VERSION, "segments": segments})

    def _segment(self, node: str, layers: dict[str, Plain]) -> Plain:
        """A segment that states an origin but no layer gets a layer of that name, in `layers`."""
        kind = next(
            (KINDS_BY_CLASS[type] for type in self.values(node, RDF_TYPE) if type in KINDS_BY_CLASS),
            "segment",
        )
        plain = self._details(node) | {"id": _id(node), "kind": kind}
        said = self.nodes[node]
        for field in _SEGMENT_FIELDS:
            if field.predicate in said:
                value = said[field.predicate][0]
                plain[field.name] = _id(str(value)) if field.type in ("segment", "layer") else value
        if "end" in plain:
            plain.pop("duration", None)
        if records.EVIDENCE in said:
            plain.setdefault("evidence", [_id(str(iri)) for iri in said[records.EVIDENCE]])
        if "layer" not in plain and (origin := said.get(ORIGIN, ["imported"])[0]) != "imported":
            plain["layer"] = origin
            layers[origin] = {"name": origin, "origin": origin}
        return plain | self._properties(node, {"notes": records.NOTES})

    def _properties(self, node: Any, properties: Mapping[str, Property]) -> Plain:
        plain = {}
        for key, property in properties.items():
            values = self.values(node, property.predicate)
            if property.predicate == records.NOTES.predicate:
                values = values + self.values(node, records.INTERNAL_NOTE)
            if values and isinstance(shape := property.value, NodeShape):
                nodes = [each for each in dict.fromkeys(values) if self._is(each, shape)]
                # A store that the graph has been through keeps no order, but the nodes' names do.
                nodes.sort(key=lambda iri: 0 if shape.key else _position(str(iri)))
                values = [self._node(each, shape) for each in nodes]
            if values:
                plain[key] = values if property.many else values[0]
        return plain

    def _is(self, node: Any, shape: NodeShape) -> bool:
        return shape.type in self.values(node, RDF_TYPE)

    def _node(self, node: str, shape: NodeShape) -> Plain:
        return self._details(node) | self._properties(node, shape.properties)

    def _details(self, node: str) -> Plain:
        try:
            return _object(json.loads(next(iter(self.values(node, records.DETAILS)), "{}")))
        except (TypeError, ValueError, RecursionError):
            raise BadValueError(f"the tocai:details of <{node}> are not JSON; export it again") from None


def _object(value: Any) -> Plain:
    if not isinstance(value, dict):
        raise BadValueError("its tocai:details are damaged; export it again")
    return value


def _checked(source: Source, syntax: str) -> bytes:
    """The bytes for the RDF parser, once our own parsers have applied their limits."""
    if syntax == "RDF_XML":
        return etree.tostring(source.root)  # with no DTD, so no entity is left to expand
    if syntax == "JSON_LD" and isinstance(source.json, dict | list):
        _check_json_ld(source)
        return json.dumps(source.json).encode()
    if source.text.count("<<(") > _MAX_TRIPLE_TERMS:
        raise InputError(f"{source.name}: tocai does not read RDF 1.2 triple terms; take them out")
    return source.text.encode()


def _check_json_ld(source: Source) -> None:
    level, terms = [(source.json, False)], 0
    for _ in range(_MAX_DEPTH):
        terms += sum(len(each) for each, in_context in level if in_context)
        level = [
            (value, in_context or key == "@context")
            for each, in_context in level
            for key, value in (each.items() if isinstance(each, dict) else enumerate(each))
            if isinstance(value, dict | list)
        ]
    if level:
        raise LimitError(f"{source.name}: nested more than {_MAX_DEPTH} deep; flatten it")
    if terms > _MAX_CONTEXT:
        raise LimitError(f"{source.name}: its @context has more than {_MAX_CONTEXT} entries; expand it")


def _value(term: Any) -> Any:
    if not isinstance(term, Literal):
        return getattr(term, "value", "")
    try:
        return float(term.value) if term.datatype.value in _NUMBERS else term.value
    except ValueError:
        return term.value


def _id(iri: str) -> str:
    return unquote(iri.rpartition("#")[2].rpartition("/")[2])


def _position(iri: str) -> int:
    last = iri.rpartition("/")[2]
    return int(last) if last.isdecimal() and len(last) < 10 else 0
