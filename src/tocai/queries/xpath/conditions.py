"""Which nodes could pass a predicate, found from the values upwards instead of by trying every node.

The answer may hold too many nodes, never too few. An element with children counts as able to have any
value, so a node left out also fails in every projection of its document.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tocai.queries.xpath.expressions import (
    ANY_ELEMENT,
    AxisStep,
    Context,
    Expression,
    Filter,
    FunctionCall,
    Literal,
    Path,
)
from tocai.queries.xpath.sequences import RELATIONS, NeedsSaxon, counting, distinct, flags
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import ARITHMETIC, GENERAL_COMPARISONS, STRING_TESTS
from tocai.queries.xpath.tree import COMPOSITE, Array
from tocai.queries.xpath.value_tests import ValueTest, comparison, text_test

Range = tuple[int, int]

_DOWNWARD = ("self", "child", "attribute", "descendant", "descendant-attribute")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
# Evaluating a predicate takes so long to start, and then for each node; and so does climbing from a node.
_START_NS, _TRY_NS, _CLIMB_NS = 20_000, 40, 10


class Candidates(NamedTuple):
    nodes: Array | None  # in any order, and perhaps repeated; None for all
    settled: tuple[Expression, ...]  # the predicates that are known to hold for each


@dataclass(frozen=True, slots=True)
class _Reach:
    """The steps lead down to a node, whose value passes the test."""

    steps: tuple[AxisStep, ...]
    test: ValueTest | None
    is_exact: bool  # whether the predicate asks no more than that

    @property
    def ns_a_node(self) -> int:
        return self.test.ns_a_node if self.test else _CLIMB_NS


@dataclass(frozen=True, slots=True)
class _Either:
    sides: tuple[tuple[Expression], ...]
    ns_a_node: int = _CLIMB_NS


def candidates(
    shard: Shard, predicates: tuple[Expression, ...], own: Range, count: int, try_ns: int = _TRY_NS
) -> Candidates:
    """The nodes of the range `own` that could pass all the predicates, as far as finding out saves time.

    Without it, `count` nodes would be tried, at `try_ns` each.
    """
    found, settled = None, []
    for predicate, condition in _conditions(predicates):
        try:
            if isinstance(condition, _Either):
                nodes, is_exact = _either(shard, condition, own, count, try_ns)
            else:
                nodes, is_exact = _reaching(shard, condition, own, count, try_ns)
        except NeedsSaxon:
            continue
        if nodes is None:
            continue
        found = _both(found, nodes)
        if not len(found):
            return Candidates(found, predicates)
        count = min(count, len(found))
        if is_exact:
            settled.append(predicate)
    return Candidates(found, tuple(settled))


def _either(shard: Shard, either: _Either, own: Range, count: int, try_ns: int) -> tuple[Array | None, bool]:
    found, is_exact = [], True
    for side in either.sides:
        nodes, settled = candidates(shard, side, own, count, try_ns)
        if nodes is None:
            return None, False
        found.append(nodes)
        is_exact &= bool(settled)
    return np.concatenate(found), is_exact


def _reaching(shard: Shard, reach: _Reach, own: Range, count: int, try_ns: int) -> tuple[Array | None, bool]:
    low, high = shard.range(reach.steps[-1].test) if reach.steps else own
    needs = reach.test.needs if reach.test and low >= len(shard.start) else ()
    if needs and not any(shard.rank(text)[1] for text in needs):
        return counting(0), True
    has_hints = bool(reach.steps and reach.steps[-1].hints)
    if (high - low) * (1 if has_hints else reach.ns_a_node) > _START_NS + count * try_ns:
        return None, False
    nodes, is_exact = _valued(shard, reach.test, low, high) if reach.test else (None, True)
    for climbed, step in enumerate(reversed(reach.steps)):
        if climbed:
            low, high = shard.range(step.test)
            nodes = _within(nodes, low, high)
        if nodes is not None and not len(nodes):
            return nodes, True
        if step.hints:
            most = high - low if nodes is None else len(nodes)
            passing, settled = candidates(shard, step.hints, (low, high), min(most, count * 10), try_ns)
            nodes = nodes if passing is None else _both(nodes, passing)
            is_exact &= len(settled) == len(step.hints)
        if nodes is None and (high - low) * _CLIMB_NS > _START_NS + count * try_ns:
            return None, False
        if step.axis == "self":
            nodes = np.arange(low, high) if nodes is None else nodes
            continue
        nodes = shard.parent[low:high] if nodes is None else shard.parent.take(nodes)
        if step.axis.startswith("descendant"):
            nodes = with_ancestors(shard, nodes)
    if own != shard.range(ANY_ELEMENT) or not reach.steps or reach.steps[0].axis != "attribute":
        nodes = _within(nodes, *own)
    return nodes, is_exact and reach.is_exact


def with_ancestors(shard: Shard, nodes: Array) -> Array:
    levels = [distinct(nodes)]
    while len(levels[-1]):
        above = distinct(shard.parent.take(levels[-1]))
        levels.append(above[above >= 0])
    return np.concatenate(levels)


def _valued(shard: Shard, test: ValueTest, low: int, high: int) -> tuple[Array, bool]:
    codes = shard.value[low:high]
    # Only elements and documents can be composite.
    if low < min(high, len(shard.start)) and codes.min() == COMPOSITE:
        passing, is_exact = test.run(shard, np.maximum(codes, 0))[0] | (codes == COMPOSITE), False
    else:
        passing, is_exact = test.run(shard, codes)
    return passing.nonzero()[0] + low, is_exact


def _within(nodes: Array | None, low: int, high: int) -> Array | None:
    return None if nodes is None else nodes[(nodes >= low) & (nodes < high)]


def _both(first: Array | None, second: Array) -> Array:
    if first is None or not len(second):
        return second
    few, many = sorted((first, second), key=len)
    return few.compress(flags(many, max(many.max(), few.max(initial=0)) + 1).take(few))


@lru_cache(256)
def _conditions(predicates: tuple[Expression, ...]) -> list[tuple[Expression, _Reach | _Either]]:
    """What each predicate implies, the quickest to find first."""
    implied = [(predicate, each) for predicate in predicates for each in _implied(predicate)]
    return sorted(implied, key=lambda pair: pair[1].ns_a_node)


def _implied(predicate: Expression) -> Iterator[_Reach | _Either]:
    match predicate:
        case FunctionCall("and", parts):
            for each in (each for part in parts for each in _implied(part)):
                if isinstance(each, _Reach):
                    yield replace(each, is_exact=False)
        case FunctionCall("or" | "|", parts):
            yield _Either(tuple((part,) for part in parts))
        case FunctionCall("exists", (path,)):
            yield from _reach(path, None, is_exact=True)
        case FunctionCall(relation, (Literal() as literal, other)) if (
            relation in RELATIONS and not isinstance(other, Literal)
        ):
            yield from _implied(FunctionCall(_MIRRORED.get(relation, relation), (other, literal)))
        case FunctionCall(relation, (FunctionCall("count", (path,)), Literal((int(number),)))) if (
            relation in RELATIONS and not isinstance(number, bool) and not RELATIONS[relation](0, number)
        ):
            yield from _reach(path, None, is_exact=False)
        case FunctionCall(
            relation, (Context() | AxisStep() | Path() | Filter() as path, Literal(values))
        ) if relation in RELATIONS:
            if test := comparison(relation, values):
                yield from _reach(path, test, is_exact=relation in GENERAL_COMPARISONS)
        case FunctionCall(relation, sides) if relation in RELATIONS:
            for side in sides:
                yield from _has_value(side, nan_fails=relation not in ("!=", "ne"))
        case FunctionCall(name, (subject, *rest)) if name in STRING_TESTS:
            with suppress(NeedsSaxon):
                path, test = text_test(name, subject, rest)
                yield from _reach(path, test, is_exact=path.is_lone)  # several strings are an error
        case _:
            yield from _reach(predicate, None, is_exact=True)


def _has_value(operand: Expression, *, nan_fails: bool) -> Iterator[_Reach]:
    match operand:
        case FunctionCall(name, (_, _) as sides) if name in ARITHMETIC:
            for side in sides:
                yield from _has_value(side, nan_fails=nan_fails)
        case FunctionCall(name, (inner,)) if name in ("data", "xs:double", "xs:decimal", "xs:integer") or (
            name == "number" and nan_fails
        ):
            yield from _has_value(inner, nan_fails=nan_fails)
        case _:
            yield from _reach(operand, None, is_exact=False)


def _reach(path: Expression, test: ValueTest | None, *, is_exact: bool) -> Iterator[_Reach]:
    steps: list[AxisStep] = []
    for part in _parts(path):
        if isinstance(part, Filter):
            is_exact &= bool(steps) and part.inner in steps[-1].hints
        elif isinstance(part, AxisStep) and part.axis in _DOWNWARD:
            steps.append(part)
        elif not isinstance(part, Context):
            test, is_exact = None, False  # the steps so far must still lead somewhere
            break
    if steps or test:
        yield _Reach(tuple(steps), test, is_exact)


def _parts(path: Expression) -> Iterator[Expression]:
    """Its steps from left to right, each followed by its filters."""
    if isinstance(path, Path):
        yield from _parts(path.outer)
        yield from _parts(path.inner)
    else:
        if isinstance(path, Filter):
            yield from _parts(path.outer)
        yield path
