"""An answer as rows, whichever way the question was asked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_SHOWN_ROWS, _SHOWN_LETTERS = 10, 120
IDS = ("description", "segment")
STAND_IN = {key: f"tocai:{key}" for key in IDS}  # no SPARQL variable can have such a name

RowIds = tuple[str | None, str | None]


def ids_in(row: Mapping[str, Any]) -> RowIds:
    """The ids of the programme and the segment that a row names, if it does."""
    description, segment = (row.get(STAND_IN[key], row.get(key)) for key in IDS)
    return description if isinstance(description, str) else None, segment if isinstance(
        segment, str
    ) else None


class Answer(list[dict[str, Any]]):
    """A list of rows, as `pandas.DataFrame` takes it. `truncated` says that a limit cut it short."""

    def __init__(
        self, columns: Sequence[str], rows: Iterable[dict[str, Any]], truncated: bool = False
    ) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)
        self.truncated = truncated

    def __repr__(self) -> str:
        return "\n".join([f"<Answer: {self._size()}>", *map("\t".join, [self.columns, *self._first_rows()])])

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from html import escape

        rows = [("th", self.columns), *(("td", row) for row in self._first_rows())]
        cells = ("".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) for tag, row in rows)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table><p>{self._size()}</p>"

    def _size(self) -> str:
        size = f"{len(self):,} row{'s' * (len(self) != 1)}{' (cut short at the row limit)' * self.truncated}"
        return f"the first {_SHOWN_ROWS} of {size}" if len(self) > _SHOWN_ROWS else size

    def _first_rows(self) -> list[list[str]]:
        return [[_cell(row.get(column)) for column in self.columns] for row in self[:_SHOWN_ROWS]]


def _cell(value: object) -> str:
    text = "" if value is None else " ".join(str(value).split())
    return text if len(text) <= _SHOWN_LETTERS else f"{text[:_SHOWN_LETTERS]}…"
