"""Whole numbers as their formats show them, such as 0042. Calamine tells no formats."""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator

Shown = dict[tuple[int, int], str]  # by row and column, counted from 0

_LITERAL = r'"[^"]*"|\\.|[-/ ()]'
_PART = re.compile(rf"{_LITERAL}|0")
_PADDING = re.compile(rf"(?:{_PART.pattern})+")  # a number format such as 0000, "EX-"0000 or 00-000
_STYLES = "xl/styles.xml"


def in_xlsx(data: bytes) -> Iterator[tuple[str, Shown]]:
    """openpyxl is slow, so it reads only a workbook that has such a format."""
    parts = zipfile.ZipFile(io.BytesIO(data))
    if _STYLES in parts.namelist() and re.search(rb'formatCode="[^"#.,:]*00[^"#.,:]*"', parts.read(_STYLES)):
        from openpyxl import load_workbook

        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            cells = (cell for row in sheet.iter_rows() for cell in row if type(cell.value) is int)
            yield sheet.title, _shown((c.row - 1, c.column - 1, c.value, c.number_format) for c in cells)


def in_xls(data: bytes) -> Iterator[tuple[str, Shown]]:
    """Raises ValueError if the formats cannot be read."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
            ignore_workbook_corruption=True,
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError) as error:
        raise ValueError(error) from None
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for sheet in book.sheets():
        cells = (
            (row, column, int(cell.value), formats[cell.xf_index])
            for row, line in enumerate(sheet.get_rows())
            for column, cell in enumerate(line)
            if cell.ctype == xlrd.XL_CELL_NUMBER and float(cell.value).is_integer()
        )
        yield sheet.name, _shown(cells)


def _shown(cells: Iterable[tuple[int, int, int, str]]) -> Shown:
    return {
        (row, column): _padded(number, format)
        for row, column, number, format in cells
        if number >= 0 and "00" in format and _PADDING.fullmatch(format) and "0" in _PART.findall(format)
    }


def _padded(number: int, format: str) -> str:
    parts = _PART.findall(format)
    places = parts.count("0")
    digits = f"{number:0{places}}"
    spare = len(digits) - places  # these go into the first place
    filled = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(filled) if part == "0" else re.sub(r'["\\]', "", part) for part in parts).strip()
