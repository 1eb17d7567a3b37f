"""What calamine does not tell of an ODS workbook: its merged cells, and its numbers as they are shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from lxml import etree

from tocai.mapping.syntax.xml import Element

Corner = tuple[int, int]  # a row and a column, counted from 0

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
_SHEET, _ROW = f"{_TABLE}table", f"{_TABLE}table-row"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_PADDED = re.compile(r"\D*?(\d+(?:[-/]\d+)*)(?:[-/]\w+)?")  # as in 0042, EX-0042, 00-042 or 0042/A


@dataclass
class SheetLayout:
    merged: list[tuple[Corner, Corner]] = field(default_factory=list)
    shown: dict[Corner, str] = field(default_factory=dict)


def layouts_in(content: IO[bytes]) -> dict[str, SheetLayout]:
    """By each sheet's name, from `content.xml`, of which one row is held at a time."""
    layouts, layout, top = {}, SheetLayout(), 0
    for _, element in etree.iterparse(content, tag=(_SHEET, _ROW), resolve_entities=False):
        if element.tag == _SHEET:
            layouts[element.get(f"{_TABLE}name")] = layout
            layout, top = SheetLayout(), 0
        else:
            rows = range(top, top := top + _count(element, "rows-repeated"))
            for columns, cell in _cells(element):
                if (height := _count(cell, "rows-spanned")) > 1:
                    layout.merged += (((rows[0], left), (rows[0] + height - 1, left)) for left in columns)
                if text := _padded_number(cell):
                    layout.shown.update(((row, column), text) for row in rows for column in columns)
        element.clear()
    return layouts


def _cells(row: Element) -> Iterator[tuple[range, Element]]:
    left = 0
    for cell in row.iterchildren(*_CELLS):
        yield range(left, left := left + _count(cell, "columns-repeated")), cell


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))


def _padded_number(cell: Element) -> str | None:
    if cell.get(f"{_OFFICE}value-type") != "float":
        return None
    text, value = cell.findtext(f"{_TEXT}p", "").strip(), cell.get(f"{_OFFICE}value")
    padded = _PADDED.fullmatch(text[:100])
    return text if padded and re.sub(r"\D", "", padded[1]).lstrip("0") == value != text else None
