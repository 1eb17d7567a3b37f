"""CSV that cannot run as a formula when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

# A cell starts at the start of the text, or after a semicolon or tab where the reader splits on those.
_BEFORE_FORMULA = r"(^(?='*(?:\s*[=+\-@＝＋－＠]|[\t\r]))|[;\t](?='*\"*[=+\-@]))"
_NEEDS_GUARD = re.compile(_BEFORE_FORMULA)
_GUARDED = re.compile(_BEFORE_FORMULA + "'")
_SIGN = re.compile(r"[=+\-@＝＋－＠\t\r]")  # most cells have none, and this is the quicker search
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def csv_text(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A header and rows. Text that a spreadsheet would run gets an apostrophe before it; None is empty."""
    return csv_lines(chain([columns], rows))


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def unguarded(cell: str) -> str:
    """A cell's text without the apostrophes that `csv_text` adds."""
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell


def _cell(value: object) -> object:
    if value is None or isinstance(value, (int, float)):
        return value
    text = str(value)
    return text if not _SIGN.search(text) or _NUMBER.fullmatch(text) else _NEEDS_GUARD.sub(r"\1'", text)
