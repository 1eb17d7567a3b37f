"""One table of an inventory, and what its rows state."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tocai.mapping.inventory.cells import STAFF, described_by, parts_of, values_in
from tocai.mapping.inventory.columns import InventoryColumn
from tocai.mapping.inventory.headings import IGNORED, MARK
from tocai.mapping.inventory.workbooks import SheetRows
from tocai.mapping.syntax.spreadsheet import unguarded
from tocai.model.access import ACCESS_FIELDS, Access, access_of, today
from tocai.model.restrictions import restriction_in_note

# XML cannot hold these. FileMaker exports a line break as a vertical tab.
_CONTROLS = dict.fromkeys({*range(32)} - {9, 10}) | {11: "\n"}
_NAMING = ("identifier", "title", "file")
_FILES = re.compile(r"(?<=\.\w\w\w)\s*[;|\n]")


class Stated(NamedTuple):
    """What one cell says. An empty one has no values."""

    heading: str  # its key
    field: str
    values: list[str]

    @property
    def is_identifier(self) -> bool:
        return parts_of(self.field)[0] == "identifier"


Identifiers = frozenset[str]


def cells_from(stated: Iterable[Stated]) -> dict[str, list[str]]:
    """The values of each field that has any, from however many columns."""
    cells: dict[str, list[str]] = {}
    for _, name, values in stated:
        if values:
            cells[name] = list(dict.fromkeys(cells[name] + values)) if name in cells else values
    return cells


def identifiers_in(stated: Iterable[Stated]) -> Identifiers:
    return frozenset(value for each in stated if each.is_identifier for value in each.values)


def _access_in(stated: Iterable[Stated]) -> Access:
    return access_of(described_by(cells_from(stated)))


@dataclass
class InventoryTable:
    columns: list[InventoryColumn]
    rows: SheetRows
    sheet: str = ""  # its name, if the workbook has several tables
    delimiter: str | None = None
    notices: list[str] = field(default_factory=list)
    elsewhere: dict[int, list[Stated]] = field(default_factory=dict)  # what other tabs say of a row
    closed_by: str | None = None  # the name of its tab, if that is a restriction
    only_closes: bool = False  # it is passed over, but for the restrictions in it

    def place(self, number: int) -> str:
        return f"sheet {self.sheet!r}, row {number}" if self.sheet else f"row {number}"

    def place_of(self, field: str) -> int | None:
        return next((place for place, column in enumerate(self.columns) if column.field == field), None)

    def texts(self, cells: Sequence[str]) -> list[str]:
        """A cell for each column. Raises ValueError for a row whose cells have slipped."""
        width = len(self.columns)
        if any(cells[width:]):
            raise ValueError(
                f"it has more cells than the header; put quotes around values that hold {self.delimiter!r}"
            )
        texts = [*cells[:width], *[""] * (width - len(cells))]
        # Two stray quotes, such as inch marks, make one cell of the rows between them.
        inner = (re.findall(rf"[{self.delimiter}](?! )", cell) for cell in texts if "\n" in cell)
        if self.delimiter and width > 3 and any(len(delimiters) >= width - 1 for delimiters in inner):
            raise ValueError("a quote in it runs on over the next row; take the quote out")
        return [
            unguarded(cell if cell.isprintable() else cell.translate(_CONTROLS).strip()) for cell in texts
        ]

    def stated(self, number: int, texts: Sequence[str], notices: list[str]) -> list[Stated]:
        """Raises ValueError for a row that cannot be used."""
        if self.only_closes:
            return self.closing(number, texts) + self.elsewhere.get(number, [])
        found = []
        for column, text in zip(self.columns, texts, strict=True):
            if column.field == "file" and (first := _FILES.split(text)[0]) != text:
                found.append(Stated(column.key, f"{STAFF}:{column.heading}", [text]))
                text = first
            if column.field not in (IGNORED, MARK, "id"):
                found.append(Stated(column.key, column.field, self.values(number, column, text, notices)))
            if text and column.may_restrict and (words := restriction_in_note(text)):
                found.append(Stated(column.key, "access", [words]))
                notices.append(
                    f"{self.place(number)}: {words!r} in the column {column.heading!r} is taken for a "
                    f"restriction; if it is none, give --column '{column.heading}=staff'"
                )
        if self.closed_by:
            found.append(Stated("access", "access", [self.closed_by]))
        return found + self.elsewhere.get(number, [])

    def closing(self, number: int, cells: Sequence[str]) -> list[Stated]:
        """Of a row that is not used, what names its programme and restricts it, if anything does."""
        found = self._names_and_restrictions(number, cells)
        is_named = any(parts_of(each.field)[0] in _NAMING for each in found)
        return found if is_named and _access_in(found).on(today()) != "public" else []

    def access_in(self, number: int, cells: Sequence[str]) -> Access:
        """As far as can be told of a row that is not used."""
        return _access_in(self._names_and_restrictions(number, cells))

    def _names_and_restrictions(self, number: int, cells: Sequence[str]) -> list[Stated]:
        try:
            texts = list(zip(self.columns, self.texts(cells), strict=True))
            notes = [text for column, text in texts if column.may_restrict]
        except ValueError:  # its cells have slipped, so only the first is surely in its column
            texts, notes = [(self.columns[0], cells[0])] * (self.columns[0].name != "title"), list(cells)
        found = []
        for column, text in texts:
            if text and column.name in (*_NAMING, *ACCESS_FIELDS):
                with suppress(ValueError):
                    found.append(Stated(column.key, column.field, self.values(number, column, text, [])))
        key = next((column.key for column in self.columns if column.name == "access"), "access")
        said = filter(None, (*map(restriction_in_note, notes), self.closed_by))
        found += [Stated(key, "access", [words]) for words in said]
        return [each for each in found if each.values]

    def identifiers(self) -> set[Identifiers]:
        """Those of each row, if the table has several columns of them."""
        columns = [(place, each) for place, each in enumerate(self.columns) if each.name == "identifier"]
        return {
            identifiers_in(
                Stated(each.key, each.field, values_in(each.field, unguarded(cells[place])))
                for place, each in columns
                if place < len(cells)
            )
            for _, cells in (self.rows if len(columns) > 1 else ())
        }

    def values(self, number: int, column: InventoryColumn, text: str, notices: list[str]) -> list[str]:
        def tell(doubt: str) -> None:
            row = "" if column.name == "duration" else f"{self.place(number)}, "  # that is said once
            notices.append(f"{row}column {column.heading!r}: {doubt}")

        try:
            return column.values(text, tell)
        except ValueError as error:
            raise ValueError(f"{column.heading}: {error}") from None

    def reading(self) -> list[str]:
        """How each column is read; for an export, those that were added to it."""
        if self.only_closes:
            return self.notices
        is_export, sheet = self.place_of(MARK) is not None, f"sheet {self.sheet!r}, " if self.sheet else ""
        shown = (c for c in self.columns if c.heading and not (is_export and c.heading == c.field))
        lines = [
            f"{sheet}column {c.heading!r}: {'not read' if c.field == IGNORED else c.reading}" for c in shown
        ]
        return [*lines, *self.notices]
