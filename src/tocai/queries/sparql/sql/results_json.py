"""Rows of SQL as SPARQL JSON results, spelled as Oxigraph spells them, a column at a time for speed."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from json.encoder import encode_basestring as quoted
from math import isfinite
from typing import Any

import orjson

from tocai.mapping.rdf.properties import NO_TAG, TAG_MARK
from tocai.queries.sparql.sql.database import SqlRow
from tocai.queries.sparql.sql.shapes import XSD
from tocai.queries.sparql.sql.values import LARGEST_DIVISOR, RESOURCES, TABLES, TEXTS, NotCompilable, TermType


def results_json(columns: Mapping[str, TermType], rows: Sequence[SqlRow], base: str) -> bytes:
    template = ""
    cells: list[Iterable[Any]] = []
    for (name, type), column in zip(columns.items(), zip(*rows, strict=True), strict=False):
        term = f",{quoted(name)}:{_term(type, base)}"
        if None in column:
            present = iter(_spelled(type, [value for value in column if value is not None]))
            cells.append(["" if value is None else term % next(present) for value in column])
            template += "%s"
        else:
            cells.append(_spelled(type, column))
            template += term
    solutions = [(template % row)[1:] for row in zip(*cells, strict=True)] if cells else [""] * len(rows)
    bindings = "{" + "},{".join(solutions) + "}" if rows else ""
    head = orjson.dumps(list(columns)).decode()
    return f'{{"head":{{"vars":{head}}},"results":{{"bindings":[{bindings}]}}}}'.encode()


def _term(type: TermType, base: str) -> str:
    if type in RESOURCES:  # no IRI of the fragment has a character that JSON escapes
        return f'{{"type":"uri","value":"{base.replace("%", "%%") * (type in TABLES)}%s"}}'
    if type in TEXTS:
        return '{"type":"literal","value":%s}'
    datatype = XSD + ("decimal" if type == "quotient" else type)
    return f'{{"type":"literal","value":"%s","datatype":"{datatype}"}}'


def _spelled(type: TermType, values: Sequence[Any]) -> Iterable[Any]:
    if type == "string":
        return map(quoted, values)
    if type == "tagged":
        return map(_with_language, values)
    if type == "boolean":
        return ["true" if value else "false" for value in values]
    if type == "quotient":
        return map(_to_18_places, values)
    if type not in ("double", "decimal"):
        return values
    if type == "decimal":  # which has no negative zero
        values = [value + 0.0 for value in values]
    listed = orjson.dumps(values).decode()[1:-1] + ","
    if "e" in listed or "n" in listed:
        return map(_without_exponent, values)
    return listed.replace(".0,", ",").split(",")[:-1]


def _with_language(value: str) -> str:
    text, _, language = value.rpartition(TAG_MARK)
    return quoted(text) if language == NO_TAG else f'{quoted(text)},"xml:lang":"{language}"'


def _to_18_places(number: float) -> str:
    whole, part = divmod(int(abs(Fraction(number).limit_denominator(LARGEST_DIVISOR)) * 10**18), 10**18)
    return f"{'-' * (number < 0)}{whole}.{part:018}".rstrip("0").removesuffix(".")


def _without_exponent(number: float) -> str:
    if not isfinite(number):
        raise NotCompilable("an overflow")
    return format(Decimal(repr(number)), "f").removesuffix(".0")
