"""A workbook that is a log and no inventory, as the CSV that it would be saved as, for the reader of logs."""

from collections.abc import Iterator
from functools import lru_cache

from tocai.mapping.inventory.sheets import lists_programmes
from tocai.mapping.inventory.workbooks import SheetRows, is_workbook, sheets_in
from tocai.mapping.logs.periods import period_under
from tocai.mapping.logs.tables import HEADER_ROWS, is_header
from tocai.mapping.syntax.spreadsheet import csv_text

# Telling a log from an inventory reads the workbook whole, which a large inventory should not pay for twice.
_MOST_BYTES = 1 << 20


def log_as_csv(data: bytes, name: str, *, has_target: bool) -> bytes | None:
    """None unless it is a workbook that holds a log. With no target, an inventory in it comes first."""
    return _log_as_csv(data, name, has_target) if is_workbook(data) and len(data) <= _MOST_BYTES else None


@lru_cache(8)  # adding a file asks more than once
def _log_as_csv(data: bytes, name: str, has_target: bool) -> bytes | None:
    logs = {}
    for title, rows in sheets_in(data, name).visible.items():
        if lists_programmes(rows[:HEADER_ROWS], has_target=has_target):
            if not has_target:
                return None
        elif any(is_header(cells) for _, cells in rows[:HEADER_ROWS]):
            logs[title] = rows
    if not logs:
        return None
    first, *others = (
        cells for title, rows in logs.items() for cells in _lines(rows, title if len(logs) > 1 else "")
    )
    return csv_text(first, others).encode()


def _lines(rows: SheetRows, title: str) -> Iterator[list[str]]:
    """Each row at its own number and of one width. A sheet that is named for a half gets that heading."""
    by_number, width = dict(rows), max(len(cells) for _, cells in rows)
    for number in range(1, rows[-1][0] + 1):
        cells = by_number.get(number, [])
        yield [*cells, *[""] * (width - len(cells))]
        if title and is_header(cells) and period_under(title):
            yield [title]
