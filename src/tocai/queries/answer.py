"""An answer as rows, whichever way the question was asked."""

from collections.abc import Iterable, Sequence
from typing import Any


class Answer(list[dict[str, Any]]):
    """A list of rows, as `pandas.DataFrame` takes it. `truncated` says that a limit cut it short."""

    def __init__(
        self, columns: Sequence[str], rows: Iterable[dict[str, Any]], truncated: bool = False
    ) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)
        self.truncated = truncated
