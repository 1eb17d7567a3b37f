"""Answers as bytes, cut at the row limit and marked where the format has room for a mark."""

from collections.abc import Callable, Iterable
from itertools import islice

import orjson
import pyoxigraph as ox

from tocai.mapping.rdf.names import PREFIXES
from tocai.mapping.syntax.spreadsheet import csv_text
from tocai.queries.decimals import decimal_cell
from tocai.queries.sparql.results import JSON, Cell, Iri, Solutions, SparqlResult

N_TRIPLES = "application/n-triples"
_XSD = PREFIXES["xsd"]
_READERS: dict[str, Callable[[str], Cell]] = {
    **{_XSD + name: float for name in ("double", "float")},
    _XSD + "decimal": decimal_cell,
    **{_XSD + name: int for name in ("integer", "int", "long", "short", "nonNegativeInteger")},
    _XSD + "boolean": lambda text: text in ("true", "1"),
}

StoreAnswer = ox.QuerySolutions | ox.QueryBoolean | Iterable[ox.Triple]


def write(answer: StoreAnswer, media_type: str, limit: int, *, is_cut: bool = False) -> tuple[bytes, bool]:
    """The bytes, and whether rows or triples were left out, here or (`is_cut`) before."""
    if isinstance(answer, ox.QueryBoolean):
        return _serialized(answer, media_type), False
    if isinstance(answer, ox.QuerySolutions):
        lines = ["\t".join(map(str, answer.variables))]
        lines += [
            "\t".join(["" if term is None else str(term) for term in row])
            for row in islice(answer, limit + 1)
        ]
        cut = is_cut or len(lines) > limit + 1
        table = ox.parse_query_results("\n".join([*lines[: limit + 1], ""]), ox.QueryResultsFormat.TSV)
        return _marked(_serialized(table, media_type), media_type, cut), cut
    triples: dict[ox.Triple, None] = {}
    for triple in answer:
        triples[triple] = None
        if len(triples) > limit:
            break
    cut = is_cut or len(triples) > limit
    data = ox.serialize(
        islice(triples, limit), format=ox.RdfFormat.from_media_type(media_type), prefixes=PREFIXES
    )
    return _marked(data or b"", media_type, cut), cut


def convert(json: bytes, media_type: str, cut: bool) -> bytes:
    """SPARQL JSON results in any of the table formats."""
    if media_type != JSON:
        table = ox.parse_query_results(json, ox.QueryResultsFormat.JSON)
        json = _serialized(table, media_type)
    return _marked(json, media_type, cut)


def read_solutions(result: SparqlResult) -> Solutions:
    """An answer in JSON or N-Triples as Python values. An IRI is an `Iri`, so that it can be bound again."""
    if result.media_type == N_TRIPLES:
        columns = ("subject", "predicate", "object")
        rows = [
            dict(zip(columns, map(_of_term, quad.triple), strict=True))
            for quad in ox.parse(result.data, ox.RdfFormat.N_TRIPLES, lenient=True)
        ]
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


def _of_term(term: object) -> Cell:
    if isinstance(term, ox.Literal):
        return _cell(term.value, term.datatype.value)
    return Iri(term.value) if isinstance(term, ox.NamedNode) else str(term)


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


def _serialized(table: ox.QuerySolutions | ox.QueryBoolean, media_type: str) -> bytes:
    if media_type == "text/csv" and isinstance(table, ox.QuerySolutions):  # Oxigraph's guards no formulas
        columns = [variable.value for variable in table.variables]
        rows = ([t.value if isinstance(t, ox.Literal | ox.NamedNode) else t for t in row] for row in table)
        return csv_text(columns, rows).encode()
    return table.serialize(format=ox.QueryResultsFormat.from_media_type(media_type)) or b""


def _marked(data: bytes, media_type: str, cut: bool) -> bytes:
    if not cut:
        return data
    if media_type == JSON:
        return data[:-1] + b',"truncated":true}'
    if media_type.endswith("+xml"):
        return data + b"\n<!-- truncated at the row limit -->\n"
    if media_type in ("text/turtle", N_TRIPLES):
        return data + b"# truncated at the row limit\n"
    return data
