"""Answers as Python values."""

from collections.abc import Callable, Iterator

import orjson

from tocai.mapping.rdf.names import PREFIXES
from tocai.queries.decimals import decimal_cell
from tocai.queries.sparql.results import N_TRIPLES, Cell, Iri, Solutions, SparqlResult

_XSD = PREFIXES["xsd"]
_READERS: dict[str, Callable[[str], Cell]] = {
    **{_XSD + name: float for name in ("double", "float")},
    _XSD + "decimal": decimal_cell,
    **{_XSD + name: int for name in ("integer", "int", "long", "short", "nonNegativeInteger")},
    _XSD + "boolean": lambda text: text in ("true", "1"),
}


def read_solutions(result: SparqlResult) -> Solutions:
    """An answer in JSON or N-Triples as Python values. An IRI is an `Iri`, so that it can be bound again."""
    if result.media_type == N_TRIPLES:
        columns = ("subject", "predicate", "object")
        rows = [dict(zip(columns, triple, strict=True)) for triple in _triples(result.data)]
        return Solutions(columns, rows, result.truncated)
    document = orjson.loads(result.data)
    if result.form == "ask":
        return Solutions(("answer",), [{"answer": document["boolean"]}], truncated=False)
    names = tuple(document["head"]["vars"])
    rows = [
        dict.fromkeys(names) | {name: _of_json(term) for name, term in row.items()}
        for row in document["results"]["bindings"]
    ]
    return Solutions(names, rows, result.truncated)


def _triples(data: bytes) -> Iterator[list[Cell]]:
    import pyoxigraph as ox

    def cell(term: object) -> Cell:
        if isinstance(term, ox.Literal):
            return _cell(term.value, term.datatype.value)
        return Iri(term.value) if isinstance(term, ox.NamedNode) else str(term)

    return (list(map(cell, quad.triple)) for quad in ox.parse(data, ox.RdfFormat.N_TRIPLES, lenient=True))


def _of_json(term: dict[str, str]) -> Cell:
    return (
        Iri(term["value"]) if term["type"] == "uri" else _cell(str(term["value"]), term.get("datatype", ""))
    )


def _cell(text: str, datatype: str) -> Cell:
    try:
        value = _READERS[datatype](text) if datatype in _READERS else text
    except ValueError:
        return text
    return text if isinstance(value, int) and abs(value) >= 2**63 else value  # JSON's libraries stop there
