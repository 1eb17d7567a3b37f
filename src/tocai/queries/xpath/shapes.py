"""elementpath's syntax trees, kept for queries that differ only in their constants."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from elementpath.tdop import Parser

_CONSTANT = re.compile(r"""('[^']*'(?!')|"[^"]*"(?!")|(?<![\w.])[0-9]+(?:\.[0-9]+)?(?![\w.]))""")
_MOST_SHAPES, _MOST_CHARACTERS = 200, 2000


class Shapes:
    """A tree is good only until the next call, and its tokens' places may be those of an earlier query."""

    def __init__(self, parser: Callable[[], Any]) -> None:
        self._parser = parser
        self._trees: dict[tuple[object, ...], tuple[Any, list[Any]]] = {}

    def tree(self, text: str) -> Any:
        if len(text) > _MOST_CHARACTERS:
            return Parser.parse(self._parser(), text)
        pieces = _CONSTANT.split(text)
        values = list(map(_value, pieces[1::2]))
        shape = (*pieces[::2], *map(type, values))
        if known := self._trees.get(shape):
            for token, value in zip(known[1], values, strict=True):
                token.value = value
            return known[0]
        root = Parser.parse(self._parser(), text)
        literals = {token.span: token for token in _tokens(root) if token.label == "literal"}
        tokens = [literals.get(found.span()) for found in _CONSTANT.finditer(text)]
        if all(token is not None for token in tokens):  # or what looks like one is in a comment or a name
            if len(self._trees) >= _MOST_SHAPES:
                del self._trees[next(iter(self._trees))]
            self._trees[shape] = root, tokens
        return root


def _value(constant: str) -> str | int | Decimal:
    return constant[1:-1] if constant[0] in "'\"" else Decimal(constant) if "." in constant else int(constant)


def _tokens(token: Any) -> list[Any]:
    parts = [*token, *(token._values if token.label == "map" else ())]
    return [token, *(each for part in parts for each in _tokens(part))]
