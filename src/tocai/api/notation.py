"""Values as people type them, and rows as spreadsheets take them."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tocai.errors import InputError

if TYPE_CHECKING:
    from tocai.queries.search.query import SearchResult


def typed_seconds(text: str) -> float:
    """`90`, `1:30` or `00:01:30.0`. Anything else is a `ValueError`."""
    from tocai.mapping.plain.typed_values import Notation

    return float(Notation().seconds(text))


def typed_variable(text: str, *, may_be_iri: bool) -> object:
    """A query's variable, whose type only its spelling tells: `2.5`, `true`, `<IRI>`, `text` or `"2"`."""
    from tocai.queries.sparql.results import Iri

    if may_be_iri and text.startswith("<") and text.endswith(">"):
        return Iri(text[1:-1])
    with suppress(ValueError):
        if not text.lstrip().startswith(("[", "{", "null")):
            return json.loads(text, parse_constant=str)
    return text


def rows_as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    from tocai.mapping.syntax.spreadsheet import csv_text

    return csv_text(columns, ([spelt(row.get(column)) for column in columns] for row in rows))


def spelt(value: object) -> str:
    """A value as the query languages and JSON write it, with every digit."""
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "" if value is None else str(value)


def safe_for_javascript(value: Any) -> Any:
    """The same, but a number that a browser would round or lose is spelt as text."""
    if isinstance(value, dict):
        return {key: safe_for_javascript(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(safe_for_javascript, value))
    is_long = isinstance(value, int) and abs(value) > 2**53
    return spelt(value) if is_long or (isinstance(value, float) and not math.isfinite(value)) else value


def headings_with_fields(pairs: Iterable[str]) -> dict[str, str]:
    """From pairs such as `TX Date=date`. A heading may hold an equals sign itself."""
    columns = {}
    for pair in pairs:
        heading, _, field = pair.rpartition("=")
        if not (heading and field):
            raise InputError(f"a column is given as HEADING=FIELD, such as 'Prog=title', not {pair[:60]!r}")
        columns[heading] = field
    return columns


def hits_as_csv(result: "SearchResult") -> str:
    from tocai.queries.search.query import Hit

    columns = [name for name in Hit._fields if name != "marks"]
    return rows_as_csv(columns, (hit._asdict() for hit in result.hits))
