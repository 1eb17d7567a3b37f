"""Adding an inventory that was sent, with a short account of how it is read and what it changes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from heapq import nsmallest
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from tocai.api.files import read_bytes
from tocai.api.ingest.batch import add_data
from tocai.api.ingest.call import Call
from tocai.api.ingest.edited_rows import find_own_ids
from tocai.api.ingest.inventories import holds_inventory
from tocai.api.ingest.outcomes import Outcome
from tocai.api.open_archive import OpenArchive
from tocai.errors import InputError
from tocai.mapping.adapter.source import Source
from tocai.mapping.inventory.cells import FIELDS, STAFF
from tocai.mapping.inventory.columns import InventoryColumn
from tocai.mapping.inventory.headings import IGNORED, MARK
from tocai.mapping.inventory.sheets import NoInventoryError, read_tables
from tocai.mapping.inventory.tables import InventoryTable
from tocai.mapping.inventory.workbooks import SheetRows, is_workbook, sheets_in
from tocai.mapping.logs.tables import numbered_rows

_DETAILED = ("duration:seconds", "duration:minutes", "duration:hours", "access:open", "access:closed")
_CHOICES = (*sorted([*FIELDS, *_DETAILED]), IGNORED)
_OF_SHEET = re.compile(r"^(sheet|rows) |\bcolumn ['\"]")  # a notice that is not about one programme
_UNKNOWN = ""
_MOST_LISTED = 200
_SAMPLED_ROWS, _SAMPLES, _LONGEST_SAMPLE = 50, 3, 80


@dataclass(frozen=True, slots=True)
class ColumnReading:
    heading: str
    field: str  # as `column=HEADING=FIELD` would give it; empty for a heading that is not known
    samples: list[str]
    date_order: str = ""  # how the order of day and month is known


@dataclass(frozen=True, slots=True)
class InventoryReport:
    columns: list[ColumnReading]
    fields: Sequence[str]  # what a column can be read as
    counts: dict[str, int]  # of rows, by what becomes of them
    outcomes: list[Outcome]  # the first that are news, failures first and plain additions last
    notices: list[str]


def is_inventory(archive: OpenArchive, file: Path, name: str) -> bool:
    """Whether a sheet's rows are programmes, and not the events of one."""
    return holds_inventory(Call(archive.store), name, read_bytes(file), {})


def add_inventory(
    archive: OpenArchive, file: Path, name: str, columns: Mapping[str, str], *, dry_run: bool, insist: bool
) -> InventoryReport:
    """In a dry run, a sheet with no known heading gives its first row, for a person to name the columns."""
    archive.require_writable()
    data = read_bytes(file)
    try:
        tables = read_tables(Source(data, name), columns)
    except NoInventoryError:
        if not dry_run or not (rows := _first_rows(Source(data, name))):
            raise
        unnamed = [
            ColumnReading(heading, columns.get(heading, _UNKNOWN), _samples(rows[1:], place))
            for place, heading in enumerate(rows[0][1])
            if heading
        ]
        return InventoryReport(
            unnamed, _CHOICES, {}, [], ["say which column has the identifier or the title"]
        )
    for table in () if "id" in columns else tables:
        find_own_ids(archive.store, table)
    readings = _readings(tables)
    said_by_columns = {line for table in tables for line in table.reading() if line not in table.notices}
    del tables
    options: dict[str, Any] = {"format": "inventory", "author": archive.author, "replace": insist}
    outcomes = add_data(archive.store, data, name=name, columns=columns, dry_run=dry_run, **options)
    notices = dict.fromkeys(
        line for outcome in outcomes for line in outcome.notices if _OF_SHEET.search(line)
    )
    return InventoryReport(
        readings,
        _CHOICES,
        Counter(outcome.status for outcome in outcomes),
        _worth_listing(outcomes),
        [line for line in notices if line not in said_by_columns][:_MOST_LISTED],
    )


def _readings(tables: Sequence[InventoryTable]) -> list[ColumnReading]:
    """A heading is read in one way on every sheet."""
    found = {
        column.heading: ColumnReading(
            column.heading,
            _field_of(column),
            _samples(table.rows, place),
            column.why,
        )
        for table in tables
        for place, column in enumerate(table.columns)
        if column.heading and column.field != MARK
    }
    return list(found.values())


def _field_of(column: InventoryColumn) -> str:
    return _UNKNOWN if column.may_restrict else STAFF if column.name == STAFF else column.given


def _samples(rows: SheetRows, place: int) -> list[str]:
    texts = (cells[place][:_LONGEST_SAMPLE] for _, cells in rows[:_SAMPLED_ROWS] if place < len(cells))
    return list(dict.fromkeys(filter(None, texts)))[:_SAMPLES]


def _first_rows(source: Source) -> SheetRows:
    """Of the sheet, or under the delimiter, that gives the first row most cells."""
    ways = list(sheets_in(source.data, source.name).visible.values()) if is_workbook(source.data) else []
    for delimiter in "" if ways else ",;\t|":
        with suppress(InputError):  # under the wrong delimiter, quotes need not pair up
            ways.append(list(islice(numbered_rows(source, delimiter), _SAMPLED_ROWS)))
    return max(filter(None, ways), key=lambda rows: len(rows[0][1]), default=[])


def _worth_listing(outcomes: Sequence[Outcome]) -> list[Outcome]:
    news = (
        replace(outcome, notices=tuple(filterfalse(_OF_SHEET.search, outcome.notices)))
        for outcome in outcomes
        if outcome.status != "skipped" or " was removed" in (outcome.message or "")
    )
    return nsmallest(
        _MOST_LISTED, news, lambda one: (one.status != "failed", one.status == "added", not one.notices)
    )
