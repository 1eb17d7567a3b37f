"""One programme on several tabs of a workbook, such as one of holdings and one of restrictions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tocai.mapping.inventory.cells import STAFF, holds_one_value, parts_of
from tocai.mapping.inventory.headings import BARCODE
from tocai.mapping.inventory.tables import InventoryTable, Stated
from tocai.model.access import ACCESS_FIELDS
from tocai.model.words import fold

ROW_NUMBER = re.compile(r"[1-9]\d{0,4}")  # as an identifier; every sheet may have its own row 1


class _TabRow(NamedTuple):
    table: InventoryTable
    number: int
    cells: list[str]

    def stated(self) -> list[Stated]:
        """Nothing for a bad row, which stays where it is and is named in its turn."""
        with suppress(ValueError):
            return self.table.stated(self.number, self.table.texts(self.cells), [])
        return []

    def gains(self, stated: Sequence[Stated]) -> None:
        self.table.elsewhere.setdefault(self.number, []).extend(stated)


def join_tabs(tables: Sequence[InventoryTable]) -> None:
    """Rows of different tabs with one identifier become one row, unless their titles or files differ.

    Those that differ both stay, and each takes the other's restrictions, since they may be one programme.
    """
    seen: defaultdict[str, list[_TabRow]] = defaultdict(list)
    for table in tables if len(tables) > 1 else ():
        joined = set()
        for identifier, row in (rows := _identified(table)):
            if _join(row, seen.get(identifier, ()), is_telling=not ROW_NUMBER.fullmatch(identifier)):
                joined.add(row.number)
        for identifier, row in rows:
            if row.number not in joined:
                seen[identifier].append(row)
        if joined:
            table.rows = [row for row in table.rows if row[0] not in joined]
            table.notices.append(f"sheet {table.sheet!r}: {len(joined):,} of its rows join those of another")


def _identified(table: InventoryTable) -> list[tuple[str, _TabRow]]:
    """Each row under its first identifier. Those of our own export correct their programme by its id."""
    places = [place for place, column in enumerate(table.columns) if column.name == "identifier"]
    own = [place for place in places if table.columns[place].field != BARCODE]
    return [
        (cells[place], _TabRow(table, number, cells))
        for number, cells in (table.rows if table.place_of("id") is None else ())
        for place in (own or places)[:1]
        if cells[place:] and cells[place]
    ]


def _join(row: _TabRow, namesakes: Sequence[_TabRow], *, is_telling: bool) -> bool:
    stated = row.stated() if namesakes else []
    others = [(other, theirs) for other in namesakes if stated and (theirs := other.stated())]
    same = [(other, theirs) for other, theirs in others if not _differ(stated, theirs)]
    for other, theirs in same:
        other.gains([_beside(each, theirs, row.table.sheet) for each in stated if each.values])
    for other, theirs in others if is_telling and not same else ():
        other.gains(_restrictions(stated))
        row.gains(_restrictions(theirs))
    return bool(same)


def _differ(one: Sequence[Stated], other: Sequence[Stated]) -> bool:
    for field in ("title", "file"):
        ours, theirs = (
            {fold(value) for each in stated if each.field == field for value in each.values}
            for stated in (one, other)
        )
        if ours and theirs and ours.isdisjoint(theirs):
            return True
    return False


def _beside(new: Stated, held: Sequence[Stated], sheet: str) -> Stated:
    """A second value of a field that has room for one is kept as a note."""
    taken = any(each.field == new.field and each.values not in ([], new.values) for each in held)
    if taken and holds_one_value(new.field):
        return new._replace(field=f"{STAFF}:{sheet} {new.field}")
    return new


def _restrictions(stated: Sequence[Stated]) -> list[Stated]:
    return [each for each in stated if each.values and parts_of(each.field)[0] in ACCESS_FIELDS]
