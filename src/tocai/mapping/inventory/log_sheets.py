"""A workbook that is a log and no inventory, as the CSV that it would be saved as, for the reader of logs."""

from collections.abc import Iterator
from functools import lru_cache

from tocai.mapping.inventory.sheets import lists_programmes
from tocai.mapping.inventory.workbooks import SheetRows, Sheets, is_workbook, sheets_in
from tocai.mapping.logs.periods import period_under
from tocai.mapping.logs.tables import HEADER_ROWS, is_header
from tocai.mapping.syntax.spreadsheet import csv_text

_WORTH_A_GLANCE = 1 << 20  # bytes: so that a large inventory is not read whole twice


def log_as_csv(data: bytes, name: str, *, has_target: bool) -> bytes | None:
    """None unless it is a workbook that holds a log. With no target, an inventory in it comes first."""
    return _log_as_csv(data, name, has_target) if is_workbook(data) else None


def _logs_among(sheets: Sheets, has_target: bool) -> dict[str, SheetRows]:
    logs = {}
    for title, rows in sheets.visible.items():
        if lists_programmes(rows[:HEADER_ROWS], has_target=has_target):
            if not has_target:
                return {}
        elif any(is_header(cells) for _, cells in rows[:HEADER_ROWS]):
            logs[title] = rows
    return logs


@lru_cache(4)  # adding a file asks more than once
def _log_as_csv(data: bytes, name: str, has_target: bool) -> bytes | None:
    if len(data) > _WORTH_A_GLANCE and not _logs_among(sheets_in(data, name, HEADER_ROWS), has_target):
        return None
    if not (logs := _logs_among(sheets_in(data, name), has_target)):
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
