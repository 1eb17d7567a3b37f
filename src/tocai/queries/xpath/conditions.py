"""Which nodes could pass a predicate, found from the values upwards instead of by trying every node.

The answer may hold too many nodes, never too few. An element with children counts as able to have any
value, so a node left out also fails in every projection of its document.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tocai.queries.xpath.expressions import (
    Atom,
    AxisStep,
    Context,
    Expression,
    Filter,
    FunctionCall,
    Literal,
    Path,
)
from tocai.queries.xpath.sequences import RELATIONS, NeedsSaxon, compared_to_text, distinct, mapped
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.strings import STRING_FUNCTIONS
from tocai.queries.xpath.syntax import ARITHMETIC, STRING_TESTS
from tocai.queries.xpath.tree import COMPOSITE, Array

Range = tuple[int, int]
NodeChooser = Callable[[int, int], Array | None]  # the wanted nodes within a range, ascending; None for all

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def candidates(shard: Shard, predicates: Sequence[Expression], own: Range) -> Array | None:
    """The nodes of the range `own` that could pass all the predicates, ascending; None for all."""
    found = None
    for predicate in predicates:
        try:
            found = _both(found, _passing(shard, predicate, own))
        except NeedsSaxon:
            continue
        if found is not None and not len(found):
            break
    return None if found is None else _within(found, *own)


def _both(first: Array | None, second: Array | None) -> Array | None:
    if first is None or second is None:
        return second if first is None else first
    few, many = sorted((first, second), key=len)
    return few[many.take(many.searchsorted(few), mode="clip") == few] if len(few) else few


def _within(nodes: Array, low: int, high: int) -> Array:
    return nodes[nodes.searchsorted(low) : nodes.searchsorted(high)]


def _everything(_low: int, _high: int) -> None:
    return None


def _passing(shard: Shard, predicate: Expression, own: Range) -> Array | None:
    match predicate:
        case FunctionCall("and", parts):
            return candidates(shard, parts, own)
        case FunctionCall("or" | "|", (left, right)):
            first, second = _passing(shard, left, own), _passing(shard, right, own)
            return None if first is None or second is None else distinct(np.concatenate((first, second)))
        case FunctionCall("exists", (path,)):
            return _reaching(shard, path, _everything, own)
        case FunctionCall(relation, (Literal() as literal, other)) if (
            relation in RELATIONS and not isinstance(other, Literal)
        ):
            return _passing(shard, FunctionCall(_MIRRORED.get(relation, relation), (other, literal)), own)
        case FunctionCall(relation, (FunctionCall("count", (path,)), Literal((int(number),)))) if (
            relation in RELATIONS and not isinstance(number, bool) and not RELATIONS[relation](0, number)
        ):
            return _reaching(shard, path, _everything, own)
        case FunctionCall(relation, (left, right)) if relation in RELATIONS:
            if isinstance(right, Literal) and isinstance(left, Context | AxisStep | Path | Filter):
                test = partial(_related, shard, relation, right.values)
                return _reaching(shard, left, partial(_valued, shard, test), own)
            nan_fails = relation not in ("!=", "ne")
            return _both(*(_has_value(shard, side, nan_fails, own) for side in (left, right)))
        case FunctionCall(name, (subject, *rest)) if name in STRING_TESTS:
            return _text_test(shard, name, subject, rest, own)
    return _reaching(shard, predicate, _everything, own)


def _has_value(shard: Shard, operand: Expression, nan_fails: bool, own: Range) -> Array | None:
    match operand:
        case FunctionCall(name, (left, right)) if name in ARITHMETIC:
            return _both(*(_has_value(shard, side, nan_fails, own) for side in (left, right)))
        case FunctionCall(name, (inner,)) if name in ("data", "xs:double", "xs:decimal", "xs:integer") or (
            name == "number" and nan_fails
        ):
            return _has_value(shard, inner, nan_fails, own)
    return _reaching(shard, operand, _everything, own)


def _text_test(
    shard: Shard, name: str, subject: Expression, rest: list[Expression], own: Range
) -> Array | None:
    fixed = [part.values[0] for part in rest if isinstance(part, Literal) and len(part.values) == 1]
    arities = (1, 2) if name == "matches" else (1,)
    if (
        len(fixed) != len(rest)
        or len(rest) not in arities
        or not all(isinstance(part, str) for part in fixed)
    ):
        return None
    changes: list[Callable[[str], str]] = []
    while isinstance(subject, FunctionCall) and subject.name in (
        "lower-case",
        "upper-case",
        "normalize-space",
    ):
        changes.insert(0, STRING_FUNCTIONS[subject.name][0])
        subject = subject.arguments[0]

    def holds(text: str) -> bool:
        for change in changes:
            text = change(text)
        return bool(STRING_FUNCTIONS[name][0](text, *fixed))

    def test(codes: Array) -> Array:
        if (
            name != "matches"
            and not changes
            and (found := shard.may_contain(str(fixed[0]), len(codes))) is not None
        ):
            return found[codes]
        return mapped(shard, codes, holds, bool)

    if holds(""):  # then it holds where the subject is absent
        return None
    return _reaching(shard, subject, partial(_valued, shard, test), own)


def _related(shard: Shard, relation: str, values: tuple[Atom, ...], codes: Array) -> Array:
    result = np.zeros(len(codes), bool)
    for value in values:
        if isinstance(value, str):
            result |= compared_to_text(shard, codes, relation, value)
        elif isinstance(value, bool) or not -1e300 < value < 1e300:
            raise NeedsSaxon
        else:
            numbers = shard.numbers[codes]  # what is no number stays, so that its error is reported
            result |= RELATIONS[relation](numbers, float(value)) | np.isnan(numbers)
    return result


def _valued(shard: Shard, test: Callable[[Array], Array], low: int, high: int) -> Array:
    codes = shard.value[low:high]
    if low >= len(shard.start):  # only elements and documents are composite
        return np.flatnonzero(test(codes)) + low
    return np.flatnonzero(test(np.maximum(codes, 0)) | (codes == COMPOSITE)) + low


def _reaching(shard: Shard, path: Expression, choose: NodeChooser, own: Range) -> Array | None:
    """The nodes from which the path could reach a chosen node."""
    match path:
        case Context():
            return choose(*own)
        case Filter(outer, _):
            return _reaching(shard, outer, choose, own)
        case Path(outer, inner):
            middle = _reaching(shard, inner, choose, (0, len(shard.pre)))
            return _reaching(shard, outer, _everything if middle is None else partial(_within, middle), own)
        case AxisStep(
            "self" | "child" | "attribute" | "descendant" | "descendant-attribute" as axis, test, hints
        ):
            low, high = shard.range(test)
            found = _both(choose(low, high), candidates(shard, hints, (low, high)))
            if axis == "self":
                return np.arange(low, high) if found is None else found
            levels = [distinct(shard.parent[low:high] if found is None else shard.parent[found])]
            while axis.startswith("descendant") and len(levels[-1]):
                above = distinct(shard.parent[levels[-1]])
                levels.append(above[above >= 0])
            return distinct(np.concatenate(levels)) if len(levels) > 1 else levels[0]
    return None
