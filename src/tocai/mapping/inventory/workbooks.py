"""XLSX, ODS and XLS workbooks, as rows of text.

A formula gives the value that was saved with it.
"""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from tocai.errors import InputError, LimitError, QueryLimitError
from tocai.mapping.inventory.cells import length_in_words

if TYPE_CHECKING:
    from tocai.mapping.inventory.ods_layout import SheetLayout

SheetRows = list[tuple[int, list[str]]]  # those that hold something, numbered as a spreadsheet shows them

MOST_ROWS = 1_048_576  # of a worksheet
_MOST_UNPACKED_MB = 512  # 100,000 rows of 13 cells unpack to 110 MB as XLSX, and to 180 MB as ODS
_MOST_MEMORY_MB, _MOST_SECONDS = 800, 120
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CONTENT = "content.xml"  # of ODS


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _COMPOUND_FILE))


class Sheets(NamedTuple):
    """Each by its name."""

    visible: dict[str, SheetRows]
    hidden: dict[str, SheetRows]


def sheets_in(data: bytes, name: str, top: int | None = None) -> Sheets:
    """A few bytes can describe billions of cells, so a worker reads them. With `top`, only so many rows."""
    from tocai.workers.limits import Limits
    from tocai.workers.pool import WorkerPool

    try:
        if data.startswith(_ZIP):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > _MOST_UNPACKED_MB << 20:
                raise LimitError(
                    f"{name}: it unpacks to more than the limit of {_MOST_UNPACKED_MB} MB; split it"
                )
        with WorkerPool(
            f"{__name__}:Reader", limits=Limits(_MOST_SECONDS, _MOST_MEMORY_MB), size=1
        ) as worker:
            return Sheets(*worker.call("sheets", data, name, top))
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise _unreadable(name, error) from None
    except QueryLimitError:
        raise _too_wide(name) from None


class Reader:
    """What the worker holds."""

    def sheets(self, data: bytes, name: str, top: int | None) -> list[dict[str, SheetRows]]:
        from python_calamine import (
            CalamineError,
            CalamineWorkbook,
            MergedCellsNotSupported,
            SheetTypeEnum,
            SheetVisibleEnum,
        )

        found, first_columns, merged, hidden = {}, {}, {}, set()
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for facts in book.sheets_metadata:
                if facts.typ == SheetTypeEnum.WorkSheet:
                    sheet = book.get_sheet_by_name(facts.name)
                    rows = map(_texts, sheet.iter_rows(preserve_errors=True) if sheet.end else ())
                    found[facts.name] = list(islice(((n, row) for n, row in enumerate(rows, 1) if row), top))
                    first_columns[facts.name] = sheet.start[1] + 1 if sheet.start else 1
                    with suppress(MergedCellsNotSupported):  # in ODS
                        merged[facts.name] = sheet.merged_cell_ranges
                    if facts.visible != SheetVisibleEnum.Visible:
                        hidden.add(facts.name)
        except CalamineError as error:
            raise _too_wide(name) if "limit" in str(error) else _unreadable(name, error) from None
        if top is None:
            _lay_out(data, name, found, first_columns, merged)
        return [
            {n: rows for n, rows in found.items() if (n in hidden) == is_hidden}
            for is_hidden in (False, True)
        ]


def _lay_out(
    data: bytes, name: str, found: dict[str, SheetRows], first_columns: dict[str, int], merged: dict[str, Any]
) -> None:
    """Make the cells say what a spreadsheet shows."""
    try:
        _pad_numbers(data, found, first_columns)
        for title, layout in _ods_layouts(data).items():
            if title in found:
                merged[title] = layout.merged
                _show(found[title], layout.shown, first_columns[title])
    except (LookupError, SyntaxError, TypeError, ValueError) as error:  # it breaks the schema
        raise _unreadable(name, error) from None
    for title, ranges in merged.items():
        _fill_down(found[title], ranges, first_columns[title])


def _ods_layouts(data: bytes) -> "dict[str, SheetLayout]":
    if not data.startswith(_ZIP) or _CONTENT not in (parts := zipfile.ZipFile(io.BytesIO(data))).namelist():
        return {}
    from tocai.mapping.inventory.ods_layout import layouts_in

    with parts.open(_CONTENT) as content:
        return layouts_in(content)


def _show(rows: SheetRows, shown: Mapping[tuple[int, int], str], first_column: int) -> None:
    texts = dict(rows)
    for (row, column), text in shown.items():
        texts[row + 1][column + 1 - first_column] = text


def _fill_down(rows: SheetRows, merged: Iterable[Sequence[tuple[int, int]]], first_column: int) -> None:
    """A cell that is merged over several rows speaks for each. The corners count from 0."""
    for (top, left), (bottom, _) in merged:
        place, (start, end) = (
            left + 1 - first_column,
            (bisect_left(rows, (n + 1,)) for n in (top, bottom + 1)),
        )
        if start < end and rows[start][0] == top + 1 and 0 <= place < len(rows[start][1]):
            for _, cells in rows[start + 1 : end]:
                cells += [""] * (place + 1 - len(cells))
                cells[place] = rows[start][1][place]


def _pad_numbers(data: bytes, sheets: dict[str, SheetRows], first_columns: dict[str, int]) -> None:
    from tocai.mapping.inventory.padded_numbers import in_xls, in_xlsx

    for title, shown in (in_xlsx if data.startswith(_ZIP) else in_xls)(data):
        if title in sheets:
            _show(sheets[title], shown, first_columns[title])


def workbook_of(rows: Iterable[Sequence[str]]) -> bytes:
    """XLSX whose cells are all text, so that none is run as a formula or read as a number."""
    from xlsxwriter import Workbook

    data = io.BytesIO()
    with Workbook(data, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Inventory")
        text, bold = (book.add_format({"num_format": "@", "bold": is_bold}) for is_bold in (False, True))
        sheet.freeze_panes(1, 1)
        for number, row in enumerate(rows):
            if number == 0:
                sheet.set_column(0, len(row) - 1, 20, text)
            elif number == MOST_ROWS:
                raise LimitError(f"a workbook holds at most {MOST_ROWS:,} rows; export it as CSV")
            for place, cell in enumerate(row):
                if cell.startswith("<r>") and cell.endswith("</r>"):  # or it would be taken for markup
                    sheet.write_rich_string(number, place, cell[:1], cell[1:2], cell[2:], text)
                elif cell:
                    sheet.write_string(number, place, cell, text if number else bold)
    return data.getvalue()


def _texts(row: Sequence[object]) -> list[str]:
    texts = [cell.strip() if isinstance(cell, str) else _text(cell) for cell in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else f"{cell:.15G}"
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    if isinstance(cell, timedelta):
        return length_in_words(Fraction(cell.total_seconds()))
    return str(getattr(cell, "value", cell))  # an error has its value


def _too_wide(name: str) -> LimitError:
    return LimitError(f"{name}: it spans too many cells; delete any far outside the table, or save it as CSV")


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: it cannot be read as a workbook ({error}); save it again as XLSX, ODS or CSV")
