"""A predicate's test of a value against constants, made on many stored strings at once."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from tocai.queries.xpath.expressions import Atom, Expression, FunctionCall, Literal
from tocai.queries.xpath.sequences import RELATIONS, NeedsSaxon, compared_to_text, mapped
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.strings import STRING_FUNCTIONS, holding
from tocai.queries.xpath.tree import Array

_CHANGES = ("lower-case", "upper-case", "normalize-space")


class ValueTest(NamedTuple):
    # For each code, whether it could pass; and whether all of those do.
    run: Callable[[Shard, Array], tuple[Array, bool]]
    ns_a_node: int  # roughly, with the climb from those that pass
    needs: tuple[str, ...] = ()  # one of these must be the value, if there are any


def comparison(relation: str, values: tuple[Atom, ...]) -> ValueTest | None:
    texts = tuple(value for value in values if isinstance(value, str))
    if values and len(texts) == len(values):
        run = partial(_to_texts, relation, texts)
        return ValueTest(run, 1, texts) if relation in ("=", "eq") else ValueTest(run, 5)
    numbers = [value for value in values if not isinstance(value, str | bool) and -1e300 < value < 1e300]
    if values and len(numbers) == len(values):
        return ValueTest(partial(_to_numbers, relation, list(map(float, numbers))), 4)
    return None


def _to_texts(relation: str, texts: Sequence[str], shard: Shard, codes: Array) -> tuple[Array, bool]:
    return reduce(or_, (compared_to_text(shard, codes, relation, text) for text in texts)), True


def _to_numbers(relation: str, wanted: Sequence[float], shard: Shard, codes: Array) -> tuple[Array, bool]:
    numbers = shard.numbers.take(codes)
    passing = reduce(or_, (RELATIONS[relation](numbers, number) for number in wanted))
    unread = np.isnan(numbers)  # what is no number stays, so that its error is reported
    return (passing | unread, False) if np.count_nonzero(unread) else (passing, True)


def text_test(name: str, subject: Expression, rest: Sequence[Expression]) -> tuple[Expression, ValueTest]:
    """What contains() or one of its kin reads, and its test. `NeedsSaxon` if that tells nothing."""
    fixed = [
        part.values[0]
        for part in rest
        if isinstance(part, Literal) and len(part.values) == 1 and isinstance(part.values[0], str)
    ]
    if len(fixed) != len(rest) or len(rest) not in ((1, 2) if name == "matches" else (1,)):
        raise NeedsSaxon
    changes: list[Callable[[str], str]] = []
    while isinstance(subject, FunctionCall) and subject.name in _CHANGES:
        changes.insert(0, STRING_FUNCTIONS[subject.name][0])
        subject = subject.arguments[0]

    def holds(text: str) -> bool:
        for change in changes:
            text = change(text)
        return bool(STRING_FUNCTIONS[name][0](text, *fixed))

    if holds(""):  # then it holds where the subject is absent
        raise NeedsSaxon
    if changes or name == "matches":
        return subject, ValueTest(lambda shard, codes: (mapped(shard, codes, holds, bool), True), 20)
    cost = 2 if name == "starts-with" else 8
    return subject, ValueTest(lambda shard, codes: (holding(shard, name, codes, fixed[0]), True), cost)
