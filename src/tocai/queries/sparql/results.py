"""Answers, and the media types that they come in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tocai.errors import UnavailableError

Form = Literal["select", "ask", "construct", "describe"]
Cell = str | int | float | bool | None


class Iri(str):
    """A value to bind as an IRI rather than as a string."""

    __slots__ = ()


Binding = Iri | Cell

JSON = "application/sparql-results+json"
N_TRIPLES = "application/n-triples"
# The first of each is the default.
TABLE_TYPES = (JSON, "application/sparql-results+xml", "text/csv", "text/tab-separated-values")
GRAPH_TYPES = ("text/turtle", "application/rdf+xml", N_TRIPLES, "application/ld+json")
GENERIC_TYPES = {"application/json": "+json", "application/xml": "+xml", "text/xml": "+xml"}


@dataclass(frozen=True, slots=True)
class SparqlResult:
    data: bytes
    media_type: str
    form: Form
    truncated: bool
    engine: Literal["sql", "store"]


@dataclass(frozen=True, slots=True)
class Solutions:
    columns: tuple[str, ...]
    rows: list[dict[str, Cell]]
    truncated: bool


@dataclass(frozen=True, slots=True)
class SparqlRequest:
    """A query on its way to a worker."""

    text: str
    accept: Sequence[str] = ()
    bindings: dict[str, Binding] | None = None
    default_graphs: Sequence[str] = ()
    named_graphs: Sequence[str] = ()
    base: str | None = None
    rows: int | None = None  # in place of the worker's limit

    @property
    def has_dataset(self) -> bool:
        return bool(self.default_graphs or self.named_graphs)


def media_type_for(form: Form, accept: Sequence[str]) -> str:
    """The first accepted type that can hold an answer of this form, or else the form's default."""
    offered = TABLE_TYPES if form in ("select", "ask") else GRAPH_TYPES
    for wanted in accept:
        for media_type in offered:
            if media_type.endswith(GENERIC_TYPES.get(wanted, wanted)):
                return media_type
    return offered[0]


class DamagedError(UnavailableError):
    """Oxigraph cannot read or write its files. Its own words name local paths, so they are not passed on."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "the SPARQL index cannot be read or written; check its disk, then run `tocai reindex`"
        )
