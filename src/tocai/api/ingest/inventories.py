"""Adding an inventory. Each row is a catalogue record, unless it is one of ours that comes back edited."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.edited_rows import EditedRows, find_own_ids
from tocai.api.ingest.files import ReadRecord
from tocai.api.ingest.many import TOGETHER, Member, keep_members
from tocai.api.ingest.merging import Incoming, merge_source
from tocai.api.ingest.outcomes import Outcome, failed
from tocai.api.ingest.records import keep_record
from tocai.api.ingest.renumbered import FormerRows
from tocai.api.ingest.rows import FORMAT, SheetRow, members_of
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.adapter.source import Source
from tocai.mapping.inventory.adapters import named_cells
from tocai.mapping.inventory.log_sheets import log_as_csv
from tocai.mapping.inventory.sheets import (
    HEAD_BYTES,
    NoInventoryError,
    is_inventory,
    read_tables,
)
from tocai.mapping.inventory.tables import InventoryTable, cells_from
from tocai.mapping.inventory.tabs import join_tabs
from tocai.mapping.inventory.workbooks import is_workbook
from tocai.model import Description

FieldsByHeading = Mapping[str, str]  # the fields that a user gives to headings

_MATCHING_SHARE = 0.15  # of the time that a new sheet takes


def holds_inventory(call: Call, name: str, start: bytes, columns: FieldsByHeading) -> bool:
    """`start` is a workbook, or a file's first `HEAD_BYTES` or more. Given `columns`, any sheet is one."""
    if call.format:
        return formats.format_named(call.format).name == FORMAT
    named, file = (
        formats.format_of_path(name),
        Source(start[:HEAD_BYTES], name, Description() if call.into else None),
    )
    if columns and named and named.name in ("csv", FORMAT):
        return True
    if is_workbook(start):
        return not log_as_csv(start, name, has_target=bool(call.into))
    return bool(file.head) and (not named or named.name in ("csv", FORMAT)) and is_inventory(file)


def keep_inventory(
    call: Call,
    arrival: Arrival,
    data: bytes,
    columns: FieldsByHeading,
    workers: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> Iterator[Outcome]:
    """The first outcome's notices say how each column was read."""
    try:
        tables = read_tables(Source(data, arrival.name), columns)
    except NoInventoryError:
        if not arrival.in_bulk or columns:
            raise
        yield Outcome(arrival.name, "skipped", message="a workbook with no inventory in it")
        return
    del data
    for table in () if "id" in columns else tables:
        find_own_ids(call.store, table)
    join_tabs(tables)
    count = sum(len(table.rows) for table in tables)
    if call.target and count > 1:
        option = "--id" if call.id else "--into"
        raise InputError(f"{arrival.name}: holds {count:,} rows; leave out {option}, and each finds its own")
    reading = [line for table in tables for line in table.reading()]
    arrival = replace(arrival, in_bulk=arrival.in_bulk or count > 1)
    call = replace(call, written=set())  # a row may carry on one of another file that was given with it
    for outcome in _outcomes(call, arrival, tables, count, workers, progress):
        yield replace(outcome, notices=(*reading, *outcome.notices)) if reading else outcome
        reading = []


def _outcomes(
    call: Call,
    arrival: Arrival,
    tables: Sequence[InventoryTable],
    count: int,
    workers: int,
    progress: Callable[[float], None],
) -> Iterator[Outcome]:
    members: list[Member] = []
    done = 0.0
    for table in tables:
        edited, identified = EditedRows(call, arrival, table), table.identifiers()
        unknown = {column.key for column in table.columns if column.may_restrict}
        while table.rows:  # they are let go as they are read
            some, table.rows = table.rows[:TOGETHER], table.rows[TOGETHER:]
            others = yield from edited.take(some)
            rows = []
            ids = {row.number: row.id for row in others}
            unused = {n: cells for n, cells in some if n in ids or n in edited.unplaced}
            for number, id, texts in others:
                notices: list[str] = []
                try:
                    stated = table.stated(number, texts, notices)
                    rows.append(
                        SheetRow(table.place(number), id, stated, named_cells(stated, id), notices, unknown)
                    )
                    unused.pop(number, None)
                except ValueError as error:
                    yield failed(arrival.name, InputError(f"{arrival.name}, {table.place(number)}: {error}"))
            for number, cells in unused.items():
                if stated := table.closing(number, cells):
                    told = [f"{table.place(number)} is bad, but its restriction holds"]
                    rows.append(
                        SheetRow(table.place(number), ids.get(number), stated, cells_from(stated), told)
                    )
            members += members_of(call, arrival, rows, identified)
            progress(done := done + (len(some) - (1 - _MATCHING_SHARE) * len(rows)) / count)
    if call.target:
        yield from (_keep_in_target(call, arrival, member) for member in members)
    else:
        former = FormerRows(call, arrival, members)
        kept = keep_members(
            call, arrival, members, keep_record, workers, lambda share: progress(done + (1 - done) * share)
        )
        yield from (former.settle(*pair) for pair in zip(members, kept, strict=True))


def _keep_in_target(call: Call, arrival: Arrival, member: Member) -> Outcome:
    if call.into:
        incoming = Incoming(member.programme, member.source, member.notices)
        return merge_source(call, arrival, call.into, lambda _: incoming)
    record = ReadRecord.of(formats.Record(member.programme, FORMAT, member.notices))
    return keep_record(call, arrival, record, member.source, member.id)
