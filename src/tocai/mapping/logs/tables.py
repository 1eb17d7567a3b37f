"""Finding the tables in a spreadsheet's text: its delimiter, its headers, and the rows under each."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import NamedTuple

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.source import MAX_SEGMENTS, Source
from tocai.mapping.plain.columns import SEGMENT_KEYS, TIMES, LogColumn, columns, is_unit
from tocai.mapping.plain.spellings import event_named
from tocai.mapping.syntax.spreadsheet import unguarded

NUMERIC = (*TIMES, "confidence", "loudness")

HEADER_ROWS = 100  # how far down the first header is looked for
_MAX_ROWS = MAX_SEGMENTS + HEADER_ROWS
_FIELDS = frozenset(SEGMENT_KEYS.values())
_SUBJECTS = ("label", "kind", "name")
_COMMENT = re.compile(r"#(?![A-Z/0]{3}|\d)")  # but #REF! is a broken cell, and #7 a number
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b|\d\. ")
_TIME_LIKE = re.compile(r"\d[\d:;.,']*")
_NOTHING = frozenset({"-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan"})


class TableLine(NamedTuple):
    place: str
    values: dict[str, str]  # by the header's own words
    heading: str | None  # the last one above it, such as `Second half`


@dataclass
class LogTable:
    header: tuple[str, ...]
    lines: list[TableLine] = field(default_factory=list)

    @property
    def columns(self) -> tuple[LogColumn, ...]:
        return columns(self.header)

    @property
    def is_ours(self) -> bool:
        return self.header[:2] == ("id", "kind") and "origin" in self.header


def read_tables(source: Source) -> tuple[str, str, list[LogTable]]:
    """The delimiter, the words above the first table, and the tables: a sheet may have one for each half."""
    delimiter, best = _best_header(source)
    numbered = list(islice(numbered_rows(source, delimiter), _MAX_ROWS + 1))
    if len(numbered) > _MAX_ROWS:
        raise LimitError(f"{source.name}: more than the limit of {MAX_SEGMENTS:,} rows; split it")
    above: list[str] = []
    tables: list[LogTable] = []
    remarks: list[str] = []
    heading = None
    for number, cells in numbered:
        place = f"row {number}"
        if number == best or is_header(cells, tables[-1] if tables else None):
            if len({*cells} - {""}) < len(cells) - cells.count(""):
                raise source.error(place, "two columns have the same name; rename one")
            tables.append(LogTable(tuple(cells)))
        elif not tables:
            above.append(heading := " ".join(cells))
            if len(cells) > 1 and _TIME_LIKE.fullmatch(cells[0]):
                remarks.append(str(number))
        elif not tables[-1].lines and _are_units(cells):
            tables[-1].header = _with_units(tables[-1].header, cells)
        elif not _NOTHING.issuperset(filter(None, cells)):
            values, fields = _values(tables[-1], cells)
            if _is_remark(cells, fields):
                remarks.append(str(number))
                heading = " ".join(cells)
            elif fault := _fault(tables[-1], cells, delimiter):
                raise source.error(place, fault)
            else:
                tables[-1].lines.append(TableLine(place, values, heading))
    if remarks:
        more = f" and {len(remarks) - 10} more" if remarks[10:] else ""
        source.notices.append(f"rows passed over, as they hold no segment: {', '.join(remarks[:10])}{more}")
    return delimiter, " ".join(above), tables


def numbered_rows(source: Source, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, numbered as a spreadsheet shows them."""
    # A quote that is never closed swallows the rows after it, and with them this last, empty one.
    lines = io.StringIO(source.text + "\n\n")
    number = 0
    cells: list[str] = []
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
            # A line break at the edge of a cell stays, as the mark of a stray quote.
            if any(stripped := [cell.strip(" \t\xa0") if cell.strip() else "" for cell in cells]):
                yield number, stripped
    except csv.Error:
        raise source.error(f"row {number + 1}", "a cell is past 128 kB; look for an unclosed quote") from None
    if cells:
        raise source.error(f"row {number}", "a quote is never closed; close it or take it out")


def fields_named(cells: list[str]) -> set[str]:
    return {column.name for column in columns(tuple(cell[:80] for cell in cells[:200]))} & _FIELDS


def _best_header(source: Source) -> tuple[str, int]:
    """The delimiter and the row that name a start time and the most other columns that we know."""
    best, most = None, 0
    for delimiter in ",;\t|":
        with suppress(InputError):  # under the wrong delimiter, quotes need not pair up
            for number, cells in islice(numbered_rows(source, delimiter), HEADER_ROWS):
                names = fields_named(cells)
                if "start" in names and (known := len(names) + (len(cells) > 1)) > most:
                    best, most = (delimiter, number), known
    if best is None:
        advice = "a spreadsheet needs a header row with a `start` or `time` column, or for programmes `title`"
        raise source.error(None, f"it is in no format that tocai reads; {advice}")
    return best


def is_header(cells: list[str], table: LogTable | None = None) -> bool:
    """The last one again, or one that names a time and what happens then. `Event, Date, Time` is a title."""
    if table and (tuple(cells) == table.header or table.is_ours):
        return tuple(cells) == table.header
    if any(cell[:1].isdigit() or (not table and cell.lower() == "date") for cell in cells):
        return False
    names = fields_named(cells)
    return "start" in names and not names.isdisjoint((*_SUBJECTS, "end", "duration"))


def _are_units(cells: list[str]) -> bool:
    return any(map(is_unit, cells)) and not any(char.isdigit() for char in "".join(cells))


def _with_units(header: tuple[str, ...], units: list[str]) -> tuple[str, ...]:
    """A row of units under the header, such as `ms,ms`, joins it."""
    pairs = zip_longest(header, units[: len(header)], fillvalue="")
    return tuple(f"{name} ({unit})" if is_unit(unit) else name for name, unit in pairs)


def _values(table: LogTable, cells: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """A row's values by the header's words, and by our fields."""
    names = {column.given: column.name for column in table.columns}
    values = {
        given: unguarded(cell.strip())
        for given, cell in zip(table.header, cells, strict=False)
        if given and cell and (names[given] not in NUMERIC or cell.lower() not in _NOTHING)
    }
    return values, {name: values[given] for given, name in reversed(names.items()) if given in values}


def _is_remark(cells: list[str], fields: dict[str, str]) -> bool:
    """A comment, a total, or a heading on a row of its own, such as `Second half`."""
    first, *others = filter(None, cells)
    if _TOTAL.fullmatch(first) and "id" not in fields:
        return True
    if any(map(str.isdigit, fields.get("start", "")[:2])) and not _ORDINAL.match(fields["start"]):
        return False
    is_heading = not others and (len(cells) == 1 or fields.keys().isdisjoint(_SUBJECTS))
    return is_heading or bool(_COMMENT.match(first) or _TOTAL.fullmatch(first))


def _fault(table: LogTable, cells: list[str], delimiter: str) -> str | None:
    if any(cells[len(table.header) :]):
        return f"it has more cells than the header; put quotes around values that hold {delimiter!r}"
    if table.is_ours:
        return None
    starts = [table.header.index(column.given) for column in table.columns if column.name == "start"]
    labels = {column.given for column in table.columns if column.name == "label"}
    for n in starts:  # in `8,6,Goal` a decimal comma has pushed the label along
        whole, part, word = (*cells[n : n + 3], "", "", "")[:3]
        if whole.isdecimal() and part.isdecimal() and table.header[n + 1] in labels and event_named(word):
            return f"{whole},{part} is ambiguous; write {whole}.{part}, or put it in quotes"
    # Two stray quotes, such as ditto marks, make one cell of the rows between them.
    for line in (line for cell in cells for line in cell.split("\n")[1:]):
        inner = line.split(delimiter)
        is_whole = len(inner) >= max(2, len(table.header) - 1)
        if is_whole and any(_TIME_LIKE.fullmatch("".join(inner[n : n + 1]).strip()) for n in starts):
            return "a quote in it runs on over the next row; take the quote out"
    return None
