"""The shape of a query that is an earlier one with other constants, without reading each token."""

from typing import NamedTuple

from tocai.queries.sparql.sql.shapes import Constant, QueryShape, constant_of, shape_of
from tocai.queries.sparql.tokens import LITERALS, TokenizedQuery, split_at_literals

LONGEST_KEPT = 4000  # characters
_MOST_KEPT, _MOST_ALIKE = 256, 8


class _Known(NamedTuple):
    shape: QueryShape
    constants: list[Constant]
    written: tuple[str, ...]  # all IRIs, strings and numbers, those of declarations and the vocabulary too
    slots: dict[int, int]  # for those of them that are a constant by themselves, its number

    def constants_for(self, written: tuple[str, ...]) -> list[Constant] | None:
        """None if these would give it another shape."""
        constants = self.constants.copy()
        for at, text in enumerate(written):
            if text != (before := self.written[at]):
                slot = self.slots.get(at)
                if slot is None or not text or (text[0] in "+-") != (before[0] in "+-"):
                    return None
                if not (found := constant_of(text)) or found[0] != self.shape.types[slot]:
                    return None
                constants[slot] = found[1]
        return constants


class KnownShapes:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], list[_Known]] = {}

    def shape_of(self, text: str) -> tuple[QueryShape, list[Constant]]:
        if len(text) > LONGEST_KEPT:
            return shape_of(TokenizedQuery(text))
        between, written = split_at_literals(text.removeprefix("\ufeff"))
        alike = self._known.get(between, [])
        for known in alike:
            if (constants := known.constants_for(written)) is not None:
                return known.shape, constants
        query, starts = TokenizedQuery(text), dict[int, int]()
        shape, constants = shape_of(query, starts)
        literals = (token for token in query.prologue + query.body if token.kind in LITERALS)
        slots = {at: starts[token.start] for at, token in enumerate(literals) if token.start in starts}
        if len(self._known) >= _MOST_KEPT:
            self._known = {}
        self._known[between] = [_Known(shape, constants, written, slots), *alike[: _MOST_ALIKE - 1]]
        return shape, constants
