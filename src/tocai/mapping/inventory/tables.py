"""One table of an inventory, and what its rows state."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tocai.mapping.inventory.cells import STAFF, parts_of, values_in
from tocai.mapping.inventory.columns import InventoryColumn
from tocai.mapping.inventory.headings import IGNORED, MARK
from tocai.mapping.inventory.workbooks import SheetRows
from tocai.mapping.syntax.spreadsheet import unguarded
from tocai.model.restrictions import restriction_in_note

# XML cannot hold these. FileMaker exports a line break as a vertical tab.
_CONTROLS = dict.fromkeys({*range(32)} - {9, 10}) | {11: "\n"}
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


def identifiers_in(stated: Iterable[Stated]) -> Identifiers:
    return frozenset(value for each in stated if each.is_identifier for value in each.values)


@dataclass
class InventoryTable:
    columns: list[InventoryColumn]
    rows: SheetRows
    sheet: str = ""  # its name, if the workbook has several tables
    delimiter: str | None = None
    notices: list[str] = field(default_factory=list)
    elsewhere: dict[int, list[Stated]] = field(default_factory=dict)  # what other tabs say of a row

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
        return found + self.elsewhere.get(number, [])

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
        is_export, sheet = self.place_of(MARK) is not None, f"sheet {self.sheet!r}, " if self.sheet else ""
        shown = (c for c in self.columns if c.heading and not (is_export and c.heading == c.field))
        lines = [
            f"{sheet}column {c.heading!r}: {'not read' if c.field == IGNORED else c.reading}" for c in shown
        ]
        return [*lines, *self.notices]
