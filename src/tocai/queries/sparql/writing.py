"""Answers as bytes, cut at the row limit and marked where the format has room for a mark."""

from collections.abc import Iterable
from itertools import islice

import pyoxigraph as ox

from tocai.mapping.rdf.names import PREFIXES
from tocai.mapping.syntax.spreadsheet import csv_text
from tocai.queries.sparql.results import JSON, N_TRIPLES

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
