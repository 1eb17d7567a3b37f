"""The predicates that have a column in SQL, from the table of fields. RDF's writer and reader use them too.

Each has at most one value (links apart) and is used for nothing else, in any graph.
A field whose value is None gives no triple, nor does a link to a segment that is not standing.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from tocai.mapping.rdf.names import expand
from tocai.model import KIND_FACTS, Description, Kind, Segment
from tocai.schemas.field_types import Field, Trait
from tocai.schemas.fields import FIELDS, seconds
from tocai.schemas.terms import NAMESPACE

# `segment` and `layer` hold an id, and give the IRI of that part of the same programme.
ValueType = Literal["double", "integer", "boolean", "string", "segment", "layer"]
_VALUE_TYPES: dict[type, ValueType] = {float: "double", Fraction: "double", int: "integer", bool: "boolean"}


class SingleValue(NamedTuple):
    name: str
    predicate: str
    type: ValueType
    value: Callable[[Any], Any]  # of a Segment or a Description
    is_derived: bool


def _single_value(field: Field, predicate: str) -> SingleValue:
    type_: ValueType = _VALUE_TYPES.get(field.type, "string")
    if field.traits & (Trait.SEGMENT_ID | Trait.LAYER_NAME):
        type_ = "segment" if Trait.SEGMENT_ID in field.traits else "layer"
    exact = field.value

    def rounded(record: Any) -> float | None:
        return None if (time := exact(record)) is None else seconds(time)

    value = rounded if field.type is Fraction else exact
    return SingleValue(field.name, expand(predicate), type_, value, field.is_derived)


def _single_values(record_type: type) -> tuple[SingleValue, ...]:
    fields = FIELDS[record_type]
    return tuple(_single_value(each, each.predicate) for each in fields if each.predicate and not each.many)


RDF_TYPE = expand("rdf:type")
FRAGMENT_OF = expand("ma:isFragmentOf")  # from each standing segment to its programme
ORIGIN = NAMESPACE + "origin"  # a string on each standing segment: `Description.origin(segment)`
LINKS = {
    "overlaps": NAMESPACE + "overlaps",
    "nearPeak": NAMESPACE + "nearPeak",
}  # `model.links.temporal_links`
DEPICTS = NAMESPACE + "depicts"  # the label of the segment that the link `depicts` leads to

# A segment has exactly one class; a programme has both of its own.
CLASSES: dict[Kind, str] = {kind: NAMESPACE + facts.rdf_class for kind, facts in KIND_FACTS.items()}
KINDS_BY_CLASS = {iri: kind for kind, iri in CLASSES.items()}
PROGRAMME_CLASSES = (NAMESPACE + "Programme", expand("ma:MediaResource"))

SEGMENT_FIELDS = _single_values(Segment)
PROGRAMME_FIELDS = _single_values(Description)
