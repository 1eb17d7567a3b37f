"""Evaluate a query on many documents at once.

Every loop of the query, over documents, a path's nodes or a `for`, becomes one set of array operations:
"loop lifting" (Grust, Sakr and Teubner, "XQuery on SQL Hosts", VLDB 2004).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tocai.queries.xpath.axes import walk
from tocai.queries.xpath.expressions import (
    FOCUS,
    POSITION,
    AxisStep,
    Bind,
    Context,
    Expression,
    Filter,
    Function,
    FunctionCall,
    Literal,
    Opaque,
    Path,
    Root,
    SimpleMap,
    Variable,
)
from tocai.queries.xpath.functions import implementation
from tocai.queries.xpath.sequences import (
    NUMBERS,
    NeedsSaxon,
    Sequences,
    constant,
    flags,
    in_document_order,
    nothing,
    one_each,
    truth,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.tree import Array

_FOCUS = frozenset({FOCUS, POSITION})


@dataclass(slots=True)
class _Loop:
    """`size` iterations, in which the names in `binds` stand for `values`."""

    size: int
    binds: frozenset[str]
    values: Sequences
    outer: "_Loop | None" = None
    owners: Array | None = None  # each one's iteration in the outer loop; None if the loops are alike
    reverse: bool = False

    def over(self, items: Sequences, binds: frozenset[str] = _FOCUS, reverse: bool = False) -> "_Loop":
        return _Loop(len(items), binds, one_each(items.items, items.type), self, items.owners, reverse)

    def last(self) -> Array:
        return np.ones(self.size, np.int64) if self.owners is None else np.bincount(self.owners)[self.owners]

    def position(self) -> Array:
        if self.owners is None:
            return self.last()
        counts = np.bincount(self.owners)
        from_end: Array = np.cumsum(counts)[self.owners] - np.arange(self.size)
        return from_end if self.reverse else counts[self.owners] + 1 - from_end


def can_evaluate(expression: Expression) -> bool:
    """Whether its syntax is all known here. Its values may still raise `NeedsSaxon`."""
    match expression:
        case Opaque() | Function():
            return False
        case FunctionCall("position" | "last", ()):
            return True
        case FunctionCall(name, arguments) if not implementation(name, len(arguments)):
            return False
    return all(map(can_evaluate, expression.parts))


def evaluate(shard: Shard, expression: Expression, focus: Array) -> Sequences:
    """The value with each of these nodes as the focus; document nodes, if it has an absolute path."""
    return _evaluate(shard, expression, _Loop(len(focus), _FOCUS, one_each(focus, "node")))


def _evaluate(shard: Shard, expression: Expression, loop: _Loop) -> Sequences:
    if isinstance(expression, Literal):
        return constant(expression.values, loop.size)
    if loop.outer and loop.binds.isdisjoint(expression.uses):  # the same all through this loop
        values = _evaluate(shard, expression, loop.outer)
        return values if loop.owners is None else values.for_iterations(loop.owners, loop.outer.size)
    return _EVALUATORS[type(expression)](shard, expression, loop)


def _bound(_: Shard, __: Expression, loop: _Loop) -> Sequences:
    return loop.values


def _step(shard: Shard, step: AxisStep, loop: _Loop) -> Sequences:
    return walk(shard, _nodes(loop.values).items, step)


def _call(shard: Shard, call: FunctionCall, loop: _Loop) -> Sequences:
    if not call.arguments and call.name in ("position", "last"):
        return one_each(loop.position() if call.name == "position" else loop.last(), "integer")
    if function := implementation(call.name, len(call.arguments)):
        return function(shard, loop.size, *[_evaluate(shard, argument, loop) for argument in call.arguments])
    raise NeedsSaxon


def _map(shard: Shard, expression: Path | SimpleMap, loop: _Loop) -> Sequences:
    outer, inner, is_path = expression.outer, expression.inner, isinstance(expression, Path)
    items = _evaluate(shard, outer, loop)
    if not len(items):
        return nothing()
    if isinstance(inner, AxisStep):
        found = walk(shard, _nodes(items).items, inner)
    else:
        found = _evaluate(shard, inner, loop.over(_nodes(items) if is_path else items))
    if not len(found):
        return found.holding(found.items, found.type)
    is_whole = items.is_lone and len(items) == loop.size
    owners = found.owners if is_whole else items.owners.take(found.owners)
    is_lone = items.is_lone and found.is_lone
    is_in_order = (
        is_lone
        or (items.is_lone and inner.is_in_order)
        or (isinstance(inner, AxisStep) and inner.axis == "attribute" and outer.is_in_order)
    )
    if not is_path or found.type != "node" or is_in_order:
        return Sequences(owners, found.items, found.type, None, is_lone, found.settled)
    ordered = in_document_order(shard, owners, found.items)
    ordered.settled = found.settled
    return ordered


def _nodes(values: Sequences) -> Sequences:
    if values.type != "node":
        raise NeedsSaxon
    return values


def _filter(shard: Shard, expression: Filter, loop: _Loop) -> Sequences:
    items = _evaluate(shard, expression.outer, loop)
    if not len(items) or expression.inner in items.settled:
        return items
    match expression.inner:
        case Literal((int() as place,)) if not isinstance(place, bool) and 0 < place < 1 << 31:
            return _nth(items, place, loop.size, from_end=expression.reverse)
        case FunctionCall("last", ()):
            return _nth(items, 1, loop.size, from_end=not expression.reverse)
    inner = loop.over(items, reverse=expression.reverse)
    verdicts = _evaluate(shard, expression.inner, inner)
    if verdicts.type in NUMBERS:
        owners = verdicts.at_most_one().owners
        return items.take(owners[verdicts.items == inner.position()[owners]])
    return items.where(truth(verdicts, inner.size))


def _nth(items: Sequences, place: int, size: int, *, from_end: bool) -> Sequences:
    if items.is_lone and place == 1:
        return items
    counts = items.counts(size)
    stops = counts.cumsum()
    found = items.take((stops - place if from_end else stops - counts + (place - 1))[counts >= place])
    return found.at_most_one()


def _bind(shard: Shard, expression: Bind, loop: _Loop) -> Sequences:
    items, binds = _evaluate(shard, expression.source, loop), frozenset({expression.name})
    if expression.keyword == "let":
        return _evaluate(shard, expression.body, _Loop(loop.size, binds, items, loop))
    found = _evaluate(shard, expression.body, loop.over(items, binds)) if len(items) else nothing()
    if expression.keyword == "for":
        return Sequences(items.owners[found.owners], found.items, found.type)
    true = truth(found, len(items))
    if expression.keyword == "some":
        return one_each(flags(items.owners[true], loop.size), "boolean")
    return one_each(~flags(items.owners[~true], loop.size), "boolean")


def _unknown(*_: object) -> Sequences:
    raise NeedsSaxon


_EVALUATORS: dict[type[Expression], Callable[[Shard, Any, _Loop], Sequences]] = {
    **dict.fromkeys((Root, Context, Variable), _bound),
    **dict.fromkeys((Path, SimpleMap), _map),
    **dict.fromkeys((Opaque, Function), _unknown),
    AxisStep: _step,
    Filter: _filter,
    Bind: _bind,
    FunctionCall: _call,
}
