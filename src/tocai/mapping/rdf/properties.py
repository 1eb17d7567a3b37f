"""A programme's properties that have several values, as rows from which SQL can answer for their triples."""

from collections.abc import Iterator
from typing import NamedTuple

from tocai.mapping.rdf.names import expand
from tocai.mapping.syntax.iris import is_iri
from tocai.model import Metadata


def _expanded(names: str) -> frozenset[str]:
    return frozenset(map(expand, names.split()))


_NODES = ("agents", "subjects", "genres", "places", "rights")
_LISTS = ("languages", "collections")

# Predicates by what they lead to: text that may have a language, text that never has, or a node.
TAGGED = _expanded("dc:title dc:subject dc:type dc:description dc:coverage")
PLAIN = _expanded(
    "dc:creator dc:contributor dc:publisher dc:date dc:identifier dc:language dc:relation dc:rights "
    "tocai:collection"
)
TO_NODES = _expanded("ma:hasContributor dcterms:subject ma:hasGenre dcterms:spatial dcterms:rights")
NOT_ONLY_OF_PROGRAMMES = _expanded("dc:identifier dc:language")
OF_NODES = {expand("rdfs:label"): "value", expand("tocai:role"): "role"}  # and their columns
EXACT_MATCH = expand("skos:exactMatch")  # the column `iri` holds its objects, less those that are no IRIs

# No XML holds this mark. It sorts before all text, and "no language" after all languages, as in Oxigraph.
TAG_MARK, NO_TAG = "\x01", "~"


class PropertyRow(NamedTuple):
    predicate: str
    node: str | None  # the fragment of its IRI
    value: str | None  # the literal, or the node's label
    role: str | None = None
    iri: str | None = None


def tagged(text: str, language: str = "") -> str:
    """A literal and its language as one string, which is equal to another just when the terms are."""
    return f"{text}{TAG_MARK}{language or NO_TAG}"


def property_rows(metadata: Metadata) -> list[PropertyRow]:
    return list(dict.fromkeys(_rows(metadata)))


def _rows(metadata: Metadata) -> Iterator[PropertyRow]:
    # A query's worker needs only the names above.
    from tocai.mapping.plain.to_plain import record_to_dict
    from tocai.mapping.rdf.records import METADATA, NodeShape
    from tocai.mapping.rdf.triples import dublin_core_terms

    for predicate, text, language in dublin_core_terms(metadata):
        yield PropertyRow(predicate, None, tagged(text, language) if predicate in TAGGED else text)
    for key in _LISTS:
        yield from (PropertyRow(METADATA[key].predicate, None, text) for text in getattr(metadata, key))
    for key in _NODES:
        shape = METADATA[key].value
        assert isinstance(shape, NodeShape)
        for index, item in enumerate(map(record_to_dict, getattr(metadata, key))):
            said = {each.predicate: item.get(name) for name, each in shape.properties.items()}
            link = said.get(EXACT_MATCH)
            values = (*map(said.get, OF_NODES), link if link and is_iri(link) else None)
            yield PropertyRow(METADATA[key].predicate, f"{key}/{index}", *values)
