"""Finding an inventory in a file: whether it is one, its header, its columns and its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.source import Source
from tocai.mapping.inventory.cells import STAFF, holds_one_value, parts_of
from tocai.mapping.inventory.columns import NO, YES, InventoryColumn
from tocai.mapping.inventory.headings import MARK, SPARE, ColumnHeading, chosen_fields, heading_of
from tocai.mapping.inventory.tables import InventoryTable
from tocai.mapping.inventory.workbooks import SheetRows, is_workbook, sheets_in
from tocai.mapping.logs.tables import fields_named, numbered_rows
from tocai.mapping.plain.spellings import key
from tocai.mapping.syntax.spreadsheet import unguarded
from tocai.model.access import ACCESS_FIELDS

HEAD_BYTES = 2**16  # enough to tell an inventory by
MOST_ROWS = 250_000  # all are matched before any is stored, which takes about 4 kB each

_HEADER_ROWS, _MOST_COLUMNS = 100, 1000
_NAMING = frozenset({"id", "identifier", "title", "file"})
_IN_LOGS_TOO = frozenset(
    {"identifier", "title", "description", "duration", "subjects", "genres", "colour", "location"}
)
_CLOSED_TAB = re.compile(
    r"restrict|embargo|closed(?!.caption)|private|confidential|do not publish", re.IGNORECASE
)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum)\b:?[\s\d]*", re.IGNORECASE)


class NoInventoryError(InputError):
    """No sheet of the file has an inventory's header."""


def is_inventory(source: Source) -> bool:
    """Whether its rows are programmes, and not the events of one. Only its start is looked at."""
    if is_workbook(source.data):
        return True
    if source.is_xml or source.is_json:
        return False
    return lists_programmes(_delimited(source, {})[1], has_target=source.target is not None)


def lists_programmes(rows: SheetRows, *, has_target: bool) -> bool:
    """By a sheet's first rows. `has_target`: it is being added to one programme."""
    if (place := _header_among(rows, {})) is None:
        return False
    header, body = rows[place][1], [cells for _, cells in rows[place + 1 :]]
    names = [parts_of(heading.field)[0] if (heading := heading_of(cell)) else None for cell in header]
    in_a_log = {name for _, cells in rows[: place + 1] for name in fields_named(cells)}
    if MARK in names and "title" in names:
        return True
    if "start" not in in_a_log and not any("start" in fields_named(cells) for cells in body):
        return "label" not in in_a_log or "title" in names

    def different(name: str) -> int:
        return len({"".join(cells[names.index(name) :][:1]) for cells in body} - {""}) if name in names else 0

    # A log may name its programme on every row, but then the rows agree.
    if "start" not in fields_named(header) or "label" in fields_named(header) or has_target:
        return "start" not in in_a_log and "title" in names and len(set(names)) > 3
    if len(body) > 1 and different("file"):
        return 2 * different("file") > len(body)
    of_catalogues = set(names) - _IN_LOGS_TOO - {None}
    is_named = "title" in names or "identifier" in names
    return is_named and (
        len(of_catalogues) >= 2 + (len(body) > 1) or (different("date") > 1 and "title" in names)
    )


def read_tables(source: Source, columns: Mapping[str, str] | None = None) -> list[InventoryTable]:
    """`columns` gives headings other fields than their own."""
    chosen, delimiter = chosen_fields(columns or {}), None
    hidden: dict[str, SheetRows] = {}
    if is_workbook(source.data):
        sheets, hidden = sheets_in(source.data, source.name)
    else:
        delimiter, _ = _delimited(source, chosen)
        sheets = {"": list(islice(numbered_rows(source, delimiter), MOST_ROWS + _HEADER_ROWS + 1))}
    headers = {name: _header_among(rows[:_HEADER_ROWS], chosen) for name, rows in sheets.items()}
    tables = {
        name: _table(sheets[name][at:], chosen, delimiter) for name, at in headers.items() if at is not None
    }
    if not tables:
        raise NoInventoryError(
            f"{source.name}: no row has the headings of an inventory, such as `title` or `identifier`; "
            "name its columns with --column 'HEADING=FIELD'"
        )
    if sum(len(table.rows) for table in tables.values()) > MOST_ROWS:
        raise LimitError(f"{source.name}: more than the limit of {MOST_ROWS:,} rows; split it")
    if missing := chosen.keys() - {column.key for table in tables.values() for column in table.columns}:
        given = next(heading for heading in columns or () if (key(heading) or heading.strip()) in missing)
        raise source.error(None, f"it has no column {given[:60]!r}; correct --column")
    if not any(table.rows for table in tables.values()):
        raise source.error(None, "there are no rows under the header; add some")
    for name, table in tables.items():
        table.closed_by = _restriction_in_name(name, table) if len(tables) > 1 else None
    for name, rows in (sheets | hidden).items():
        if name not in tables and (closing := _restrictions_on(name, rows, chosen)):
            tables[name] = closing
    for name, table in tables.items():
        table.sheet = name if len(tables) > 1 else ""
    others = [
        f"sheet {name!r} is passed over: it has no inventory's headings"
        for name in sheets
        if name not in tables and sheets[name]
    ]
    next(iter(tables.values())).notices += [*source.notices, *others]
    return list(tables.values())


def _restrictions_on(name: str, rows: SheetRows, chosen: Mapping[str, str]) -> InventoryTable | None:
    """Of a sheet that is hidden or is no inventory, the rows that restrict a programme, if any does."""
    for at, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        if _fields_in(cells, chosen) & {"identifier", "file"}:
            table = _table(rows[at:], chosen, None)
            table.closed_by, table.only_closes = _restriction_in_name(name, table), True
            table.rows = [row for row in table.rows if table.closing(*row)]
            table.notices = [f"sheet {name!r}: only its restrictions are read, in {len(table.rows):,} rows"]
            return table if table.rows and table.place_of(MARK) is None else None
    return None


def _restriction_in_name(name: str, table: InventoryTable) -> str | None:
    """A tab called `Restricted` needs no column to say so."""
    has_column = any(column.name in ACCESS_FIELDS for column in table.columns)
    return name if not has_column and _CLOSED_TAB.match(name) else None


def _delimited(source: Source, chosen: Mapping[str, str]) -> tuple[str, SheetRows]:
    """The delimiter under which a row has the most headings that we know, and the first rows under it."""
    head = Source(source.data[:HEAD_BYTES], source.name)
    found: dict[str, SheetRows] = {delimiter: [] for delimiter in ",;\t|"}
    for delimiter, rows in found.items():
        with suppress(InputError):  # under the wrong delimiter, or cut short, quotes need not pair up
            rows.extend(islice(numbered_rows(head, delimiter), _HEADER_ROWS))
    return max(
        found.items(), key=lambda pair: max((_score(cells, chosen) for _, cells in pair[1]), default=0)
    )


def _header_among(rows: SheetRows, chosen: Mapping[str, str]) -> int | None:
    scores = [_score(cells, chosen) for _, cells in rows]
    return scores.index(max(scores)) if any(scores) else None


def _score(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How many fields a row names, as a header; 0 if none of them could name a programme."""
    names = _fields_in(cells, chosen)
    is_enough = len(names) > 1 or any(
        key(cell) in (*chosen, "title", "identifier", "filename") for cell in cells[:50]
    )
    return len(names) if is_enough and names & _NAMING else 0


def _fields_in(cells: Sequence[str], chosen: Mapping[str, str]) -> set[str]:
    headings = (_heading(cell, chosen) for cell in cells[:_MOST_COLUMNS])
    return {parts_of(heading.field)[0] for heading in headings if heading}


def _heading(cell: str, chosen: Mapping[str, str]) -> ColumnHeading | None:
    if chosen and (given := chosen.get(key(cell[:200]) or cell)):
        return ColumnHeading(given)
    return heading_of(unguarded(cell)) if 0 < len(cell) < 200 else None


def _table(rows: SheetRows, chosen: Mapping[str, str], delimiter: str | None) -> InventoryTable:
    (_, header), *body = rows
    if delimiter is None:  # in a workbook nothing slips, so a cell beyond the header is a column without one
        header = [*header, *[""] * (max((len(cells) for _, cells in body), default=0) - len(header))]
    header = header[:_MOST_COLUMNS]
    columns = list(_columns(header, chosen, body))
    remarks = {number for number, cells in body if cells == rows[0][1] or _is_remark(cells, columns)}
    remarks.update(number for number, cells in body[:3] if _is_second_header(cells))
    table = InventoryTable(columns, [row for row in body if row[0] not in remarks], delimiter=delimiter)
    if remarks:
        listed = ", ".join(map(str, sorted(remarks)[:10])) + ", ..." * (len(remarks) > 10)
        table.notices.append(f"rows passed over, as they hold no programme: {listed}")
    return table


def _columns(header: Sequence[str], chosen: Mapping[str, str], body: SheetRows) -> Iterator[InventoryColumn]:
    headings = [_heading(cell, chosen) for cell in header]
    fields = [heading.field if heading else None for heading in headings]
    has_identifier = any(given and given != SPARE and parts_of(given)[0] == "identifier" for given in fields)
    taken = {given for given in chosen.values() if holds_one_value(parts_of(given)[0])}
    for place, (cell, heading) in enumerate(zip(header, headings, strict=True)):
        texts = (cells[place] for _, cells in body if cells[place:] and cells[place])
        cell = " ".join(unguarded(cell).split())
        given, is_chosen = heading.field if heading else None, (key(cell) or cell) in chosen
        if not cell:
            cell = "" if next(texts, None) is None else f"Column {place + 1}"
        elif is_chosen:
            given = f"{STAFF}:{cell}" if given == STAFF else given
        elif cell == "id" and MARK in fields:
            given = "id"
        elif given == SPARE:
            given, has_identifier = None if has_identifier else "identifier", True
        elif key(cell) == "published" and next(texts, "").lower() in YES | NO:
            given = "access:open"
        elif key(cell) in ("name", "programme", "program", "item") and fields.count(given) > 1:
            given = None  # another column says so more plainly
        elif given and holds_one_value(name := parts_of(given)[0]):
            given = None if name in {parts_of(each)[0] for each in taken} else given
            taken.add(name)
        column = InventoryColumn(cell, given or (STAFF if cell == STAFF else f"{STAFF}:{cell[:200]}"))
        column.may_restrict = column.name == STAFF and cell != column.field and not is_chosen
        if column.name in ("date", "embargo"):
            column.learn_order(heading.remark if heading else "", texts)
        yield column


def _is_second_header(cells: Sequence[str]) -> bool:
    """A template, such as ArchivesSpace's, may have its headings twice: as codes, and in words.

    Numbered cells do not count, since `Tape 42` and `Programme 1` are likelier to be values.
    """
    unnumbered = [cell for cell in cells if not any(map(str.isdigit, cell))]
    return _score(unnumbered, {}) > max(2, sum(map(bool, cells)) / 2)


def _is_remark(cells: Sequence[str], columns: Iterable[InventoryColumn]) -> bool:
    """A total, or words on a row of their own, such as `Box 2` or `Printed in May`."""
    filled = [(column, cell) for column, cell in zip(columns, cells, strict=False) if cell]
    if len(filled) > 3 or not filled:
        return False
    (column, first), *others = filled
    if _TOTAL.fullmatch(first):
        return not any(column.name in _NAMING and not cell.isdecimal() for column, cell in others)
    is_naming_alone = column.name in ("title", "file") or sum(1 for _ in columns) < 3
    return (
        not others
        and cells[0] == first
        and (first.startswith(("#", "```")) or (" " in first and not is_naming_alone))
    )
