"""Whether the nodes and untyped values that each part of a query gives are our numbers, by its text alone.

Saxon can tell our attributes as it runs, but not a value that has been parted from its attribute.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Flag
from functools import reduce
from operator import or_
from typing import Any

from tocai.queries.xpath.syntax import (
    ARITHMETIC,
    NUMERIC_ATTRIBUTES,
    commas,
    function_name,
    is_parenthesis,
    step_of,
)
from tocai.queries.xpath.tree import Name, NodeKind
from tocai.schemas.terms import NAMESPACE

Extents = Mapping[int, tuple[Any, int, int]]  # by a token's id: it, its start and its end; inner ones first
_Bindings = Mapping[str, Sequence[Any]]  # the expressions that give a variable its value

_OURS = [Name(NodeKind.ATTRIBUTE, name, NAMESPACE) for name in NUMERIC_ATTRIBUTES]
_ATOMISED_ARGUMENT = {"data": 0, "distinct-values": 0, "map:entry": 0, "map:put": 1}
# What may part any value from its node: those functions unless they are plainly called, and some types.
_ATOMISES_ANY = re.compile(
    r"(untypedAtomic|anyAtomicType)\b|(data|distinct-values|entry|put)\s*#|\}\s*(data|distinct-values|entry|put)\b"
)
_GIVE_THEIR_FIRST = {
    *("data", "distinct-values", "reverse", "head", "tail", "subsequence", "remove", "filter", "sort"),
    *("unordered", "exactly-one", "zero-or-one", "one-or-more"),
}
_TYPED_RESULTS = {
    *("count", "sum", "avg", "min", "max", "abs", "round", "floor", "ceiling", "number", "position", "last"),
    *("string", "string-length", "name", "local-name", "xs:double", "xs:decimal", "xs:integer"),
}


class Origin(Flag):
    NEITHER = 0
    OURS = 1
    OTHER = 2
    EITHER = 3


class Origins:
    def __init__(self, text: str, extents: Extents) -> None:
        self._extents = extents
        tokens = [token for token, _, _ in extents.values()]
        self._bindings = _bindings(tokens)
        self._focusing = [token for token in tokens if _gives_focus(token)]
        atomised = (origin for token in tokens for origin in self._atomised_by(token))
        self.parted = Origin.EITHER if _ATOMISES_ANY.search(text) else reduce(or_, atomised, Origin.NEITHER)

    def of(self, token: Any) -> Origin:
        return self._of(token, self._bindings)

    def _of(self, token: Any, bindings: _Bindings) -> Origin:
        token = last_part(token)
        symbol, (name, arguments) = token.symbol, call_of(token)
        if step := step_of(token):
            if step.axis == "parent" or not any(map(step.test.passes, _OURS)):
                return Origin.OTHER
            return Origin.OURS if step.test.local and step.test.uri else Origin.EITHER
        if token.label == "literal" or name in _TYPED_RESULTS or (symbol in ARITHMETIC and len(token)):
            return Origin.NEITHER
        if symbol == "." or (name == "data" and not arguments):
            return self._of_focus(token, bindings)
        if symbol == "$" and token.source in bindings:
            parts = bindings[token.source]
            bindings = {other: values for other, values in bindings.items() if other != token.source}
        elif name in _GIVE_THEIR_FIRST and arguments:
            parts = arguments[:1]
        elif symbol in (",", "|", "union", "intersect", "except") or is_parenthesis(token):
            parts = list(token)
        elif symbol in ("if", "for", "let"):
            parts = token[1:] if symbol == "if" else token[-1:]
        else:
            return Origin.EITHER
        return reduce(or_, (self._of(part, bindings) for part in parts), Origin.NEITHER)

    def _of_focus(self, token: Any, bindings: _Bindings) -> Origin:
        for holder in self._focusing:
            _, start, end = self._extents[id(holder[1])]
            if start <= token.span[0] < end:
                return self._of(holder[0], bindings) | Origin(Origin.OTHER if holder.symbol == "//" else 0)
        return Origin.OTHER

    def _atomised_by(self, token: Any) -> Iterator[Origin]:
        name, arguments = call_of(token)
        if token.label == "map":
            yield from map(self.of, token)  # its keys
        elif name in _ATOMISED_ARGUMENT:
            given = arguments[_ATOMISED_ARGUMENT[name] :]
            yield self.of(given[0] if given else token)


def call_of(token: Any) -> tuple[str | None, list[Any]]:
    """The function's name, if it is a call of one by name, and its arguments."""
    if token.symbol == "=>":
        return _written_name(token[1]), [token[0], *(commas(token[2][0]) if len(token[2]) else ())]
    name = function_name(token)
    return name, list(token[1] if token.symbol == ":" else token) if name else []


def _written_name(token: Any) -> str | None:
    if token.symbol == ":":
        return f"{token[0].value}:{token[1].value}".removeprefix("fn:")
    return None if len(token) else str(token.value)


def unfiltered(token: Any) -> Any:
    while token.symbol == "[" and token.label == "operator":
        token = token[0]
    return token


def last_part(token: Any) -> Any:
    """The part that gives an expression's items."""
    token = unfiltered(token)
    return last_part(token[-1]) if token.symbol in ("/", "//", "!") and len(token) else token


def _gives_focus(token: Any) -> bool:
    return len(token) == 2 and (token.symbol in ("/", "//", "!") or unfiltered(token) is not token)


def _bindings(tokens: Sequence[Any]) -> _Bindings:
    """By name, whatever its scope. A function's parameter may be anything, and is left out."""
    bound: dict[str, list[Any]] = {}
    for token in tokens:
        if token.symbol in ("for", "let", "some", "every"):
            for variable, value in zip(token[:-1:2], token[1::2], strict=True):
                bound.setdefault(variable.source, []).append(value)
    functions = (token for token in tokens if token.label == "inline function")
    parameters = {parameter.source for function in functions for parameter in function}
    return {name: values for name, values in bound.items() if name not in parameters}
