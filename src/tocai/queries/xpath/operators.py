"""Rewrites a query's operators, so that Saxon gives the answer that the arrays give.

Saxon knows no schema for our attributes, and so would compare their numbers as text. It also groups
`a ! b/c` as `(a ! b)/c`, and `a//f()` as `a/(.//f())`, both against the grammar. And it refuses
`[@a > (1, 2)]` if it can tell that those are numbers.
"""

import re
from functools import cache
from typing import Any

from elementpath.exceptions import ElementPathError
from elementpath.tdop import Parser
from elementpath.xpath31 import XPath31Parser

from tocai.queries.xpath.number_tests import Sorts, comparison, reaches_numbers
from tocai.queries.xpath.origins import Origin, Origins, call_of, last_part, unfiltered
from tocai.queries.xpath.syntax import (
    GENERAL_COMPARISONS,
    NAMESPACES,
    VALUE_COMPARISONS,
    query_error,
    step_of,
)

# Times have one width and no sign, so their text is in the order of their numbers.
_UNCAST = re.compile(r"(?<!number\(@)tocai:(loudness|confidence|rise)\b")

_Pieces = tuple[str, str, str]  # what goes before, between and after two operands


class _PlacingParser(XPath31Parser):
    """Notes where each expression starts and ends, inner ones first. A token's own span does not tell."""

    extents: dict[int, tuple[Any, int, int]]

    def expression(self, rbp: int = 0) -> Any:
        start = self._place()
        self.advance()
        left = self.token.nud()
        while True:
            self.extents[id(left)] = left, start, self._place()
            if rbp >= self.next_token.lbp:
                return left
            self.advance()
            if self.token.symbol in ("/", "//"):  # elementpath's own refuses `$map?key/step`
                slash = self.token
                slash[:] = left, self.expression(slash.lbp)
                left = slash
            else:
                left = self.token.led(left)

    def _place(self) -> int:
        if self.next_match is None or self.next_token.symbol == "(end)":
            return len(self.source)
        return self.next_match.start()


@cache
def _parser() -> _PlacingParser:
    return _PlacingParser(namespaces=NAMESPACES)


def with_exact_operators(text: str) -> tuple[str, Sorts | None]:
    """The query for Saxon, and what its sorts must know if it can reach our numbers."""
    parser = _parser()
    extents = parser.extents = {}
    try:
        Parser.parse(parser, text)
    except (ElementPathError, RecursionError, ValueError, TypeError, IndexError, AssertionError):
        _parser.cache_clear()
        if uncast := _UNCAST.search(text):
            raise query_error(
                f"this query cannot be read well enough to compare @{uncast[0]} as a number; "
                f"write number(@{uncast[0]})"
            ) from None
        return text, Sorts(Origin.EITHER, {}) if reaches_numbers(text) else None
    origins = Origins(text, extents) if reaches_numbers(text) else None
    characters = list(text)
    for token, start, end in extents.values():
        if len(token) == 2 and (pieces := _respelled(token, origins)):
            left_end, right_start = extents[id(token[0])][2], extents[id(token[1])][1]
            characters[left_end:right_start] = [pieces[1], *[""] * (right_start - left_end - 1)]
            characters[start] = pieces[0] + characters[start]
            characters[end - 1] += pieces[2]
    if origins is None:
        return "".join(characters), None
    known = {}
    for token, start, _ in extents.values():
        name, arguments = call_of(token)
        if name == "sort" and arguments:
            before = extents[id(token[0])][2] if token.symbol == "=>" else start
            keys = origins.of(_key(arguments))
            known[text.count("sort", 0, before)] = keys & origins.parted if Origin.OURS in keys else None
    return "".join(characters), Sorts(origins.parted, known)


def _key(arguments: list[Any]) -> Any:
    if len(arguments) < 3:
        return arguments[0]
    return arguments[2].body if arguments[2].label == "inline function" else arguments[2]


def _respelled(token: Any, origins: Origins | None) -> _Pieces | None:
    symbol = token.symbol
    if symbol == "!":
        return "", " ! (", ")"
    if symbol == "//" and not step_of(unfiltered(token[1])):
        return "", "/descendant-or-self::node()/", ""
    if symbol not in (*GENERAL_COMPARISONS, *VALUE_COMPARISONS):
        return None
    return (origins and _of_our_numbers(token, origins)) or _with_types_hidden(token)


def _with_types_hidden(token: Any) -> _Pieces | None:
    if token.symbol not in ("<", "<=", ">", ">=") or any(side.label == "literal" for side in token):
        return None
    left, right = (("", "") if step_of(last_part(side)) else (" array:flatten((", ")) ") for side in token)
    return left[0], f"{left[1]} {token.symbol} {right[0]}", right[1]


def _of_our_numbers(token: Any, origins: Origins) -> _Pieces | None:
    symbol, (left, right) = token.symbol, map(origins.of, token)
    if not left or not right or Origin.OURS not in left | right:
        return None
    pair = comparison(symbol, left & origins.parted, right & origins.parted)
    if symbol in GENERAL_COMPARISONS:
        pair = f"some $a in $a, $b in $b satisfies {pair}"
    return (
        " (let $tocai:left := array:flatten((",
        ")), $b := array:flatten((",
        f")), $a := $tocai:left return {pair}) ",
    )
