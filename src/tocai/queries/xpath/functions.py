"""The functions and operators that run on arrays. Any other leaves the query to Saxon."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from elementpath.regex import RegexError, translate_pattern

from tocai.queries.xpath.sequences import (
    EXACT_INTEGERS,
    NUMBERS,
    RELATIONS,
    STRINGS,
    Sequences,
    Unsupported,
    atomised,
    compared_to_text,
    doubles,
    flags,
    in_document_order,
    joined,
    mapped,
    numeric,
    objects,
    one_each,
    plain,
    texts,
    truth,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import GENERAL_COMPARISONS
from tocai.queries.xpath.tree import Array, Name

# Each takes the shard, the number of iterations and the arguments.
Implementation = Callable[..., Sequences]

_SPACE = re.compile(r"[ \t\r\n]+")
# Escapes, counts, class subtraction and stacked quantifiers are where the two regex dialects part.
_PORTABLE_PATTERN = re.compile(r"(?!.*([*+?(][*+?]|\[[^\]]*\[|--|\[\^?\]))[A-Za-z0-9 |()^$.*+?\[\]:_-]*")


def _compare(relation: str, shard: Shard, size: int, left: Sequences, right: Sequences) -> Sequences:
    left, right = atomised(shard, left), atomised(shard, right)
    general = relation in GENERAL_COMPARISONS
    if not general:
        left, right = left.at_most_one(), right.at_most_one()
    if general and (left.type in NUMBERS or right.type in NUMBERS):
        left, right = numeric(shard, left), numeric(shard, right)
    if not any(left.type in kind and right.type in kind for kind in (NUMBERS, STRINGS, ("boolean",))):
        raise Unsupported
    if right.literal and right.type == "string":
        owners = left.owners
        holds = np.any(
            [compared_to_text(shard, left.items, relation, str(text)) for text in right.literal], 0
        )
    else:
        owners, first, second = _pairs(size, left, right)
        if left.type in STRINGS and object in (first.dtype, second.dtype):
            first, second = texts(shard, first), texts(shard, second)
        holds = RELATIONS[relation](first, second)
    return one_each(flags(owners[holds], size), "boolean") if general else Sequences(owners, holds, "boolean")


def _pairs(size: int, left: Sequences, right: Sequences) -> tuple[Array, Array, Array]:
    """Each item on the left with each on the right, within an iteration."""
    if right.literal and len(right.literal) == 1:
        return left.owners, left.items, right.items[: len(left)] if len(left) <= size else right.items[:1]
    partners = right.for_iterations(left.owners, size)
    return left.owners[partners.owners], left.items[partners.owners], partners.items


def _calculate(function: Any, shard: Shard, size: int, left: Sequences, right: Sequences) -> Sequences:
    left, right = (numeric(shard, atomised(shard, side).at_most_one()) for side in (left, right))
    owners, first, second = _pairs(size, left, right)
    with np.errstate(all="ignore"):
        result = function(first.astype(float), second.astype(float))
    if "double" in (left.type, right.type):
        return Sequences(owners, result, "double")
    if "decimal" in (left.type, right.type) or function is np.divide:
        raise Unsupported
    return Sequences(owners, _integers(result), "integer")


def _integers(numbers: Array) -> Array:
    if not (np.abs(numbers) < EXACT_INTEGERS).all():
        raise Unsupported
    return numbers.astype(np.int64)


def _round(numbers: Array) -> Array:
    floor = np.floor(numbers)
    with np.errstate(invalid="ignore"):
        result: Array = np.copysign(floor + (numbers - floor >= 0.5), numbers)
    return result


def _of_number(function: Any, shard: Shard, _: int, values: Sequences) -> Sequences:
    values = numeric(shard, atomised(shard, values).at_most_one())
    return Sequences(values.owners, function(values.items).astype(values.items.dtype), values.type)


def _number(shard: Shard, size: int, values: Sequences) -> Sequences:
    values = atomised(shard, values).at_most_one()
    result = np.full(size, np.nan)
    result[values.owners] = doubles(shard, values.items) if values.type in STRINGS else values.items
    return one_each(result, "double")


def _double(shard: Shard, size: int, values: Sequences) -> Sequences:
    result = _number(shard, size, values).where(values.owners)
    if np.isnan(result.items).any():
        raise Unsupported
    return result


def _aggregate(name: str, shard: Shard, size: int, values: Sequences) -> Sequences:
    values = numeric(shard, atomised(shard, values))
    counts = values.counts(size)
    owners = np.flatnonzero(counts)
    if name in ("min", "max"):
        reduce = (np.minimum if name == "min" else np.maximum).reduceat
        return Sequences(owners, reduce(values.items, values.owners.searchsorted(owners)), values.type)
    sums = np.bincount(values.owners, values.items, size)  # adds in order, as Saxon does
    if values.type == "double":
        return (
            one_each(sums, "double")
            if name == "sum"
            else Sequences(owners, sums[owners] / counts[owners], "double")
        )
    if values.type == "decimal" or name == "avg" or np.abs(values.items).sum(dtype=float) >= EXACT_INTEGERS:
        raise Unsupported
    return one_each(_integers(sums), "integer")


def _as_strings(shard: Shard, values: Sequences) -> Sequences:
    values = atomised(shard, values)
    if values.type in STRINGS:
        return Sequences(values.owners, values.items, "string", values.literal)
    if values.type not in ("integer", "boolean"):
        raise Unsupported
    return Sequences(values.owners, objects(str(item).lower() for item in values.items.tolist()), "string")


def _string(shard: Shard, size: int, values: Sequences) -> Sequences:
    values = _as_strings(shard, values).at_most_one()
    if len(values) == size:
        return values
    result = np.full(size, "" if values.items.dtype == object else 0, values.items.dtype)
    result[values.owners] = values.items
    return one_each(result, "string")


def _of_strings(
    function: Callable[..., Any], type: str, shard: Shard, size: int, *given: Sequences
) -> Sequences:
    if any(values.type not in ("node", *STRINGS) for values in given):
        raise Unsupported
    first, *rest = (_string(shard, size, values) for values in given)
    dtype = {"string": object, "boolean": bool, "integer": np.int64}[type]
    fixed = [values.literal[0] for values in rest if values.literal]
    if len(fixed) == len(rest):
        return one_each(mapped(shard, first.items, lambda text: function(text, *fixed), dtype), type)
    columns = [texts(shard, values.items) for values in (first, *rest)]
    return one_each(np.fromiter(map(function, *columns), dtype, size), type)


def _concat(shard: Shard, size: int, *given: Sequences) -> Sequences:
    strings = (_string(shard, size, values) for values in given)
    return _of_strings(lambda *parts: "".join(parts), "string", shard, size, *strings)


def _string_join(shard: Shard, size: int, values: Sequences, separator: Sequences | None = None) -> Sequences:
    if separator is not None and not (separator.type == "string" and len(separator.literal or ()) == 1):
        raise Unsupported
    glue = str(separator.literal[0]) if separator is not None and separator.literal else ""
    pieces = texts(shard, _as_strings(shard, values).items).tolist()
    bounds = [0, *np.cumsum(values.counts(size)).tolist()]
    return one_each(objects(glue.join(pieces[start:stop]) for start, stop in pairwise(bounds)), "string")


@lru_cache(64)
def _pattern(pattern: str, options: str) -> re.Pattern[str]:
    if options not in ("", "i") or not _PORTABLE_PATTERN.fullmatch(pattern):
        raise Unsupported
    try:
        return re.compile(translate_pattern(pattern), re.IGNORECASE if options else 0)
    except (RegexError, re.error):
        raise Unsupported from None


def _matches(text: str, pattern: str, options: str = "") -> bool:
    return _pattern(pattern, options).search(text) is not None


def _matching(shard: Shard, size: int, text: Sequences, *pattern: Sequences) -> Sequences:
    if not all(values.literal for values in pattern):
        raise Unsupported
    return _of_strings(_matches, "boolean", shard, size, text, *pattern)


def _name(part: Callable[[Name], str], shard: Shard, size: int, nodes: Sequences) -> Sequences:
    if nodes.type != "node":
        raise Unsupported
    names = objects(map(part, shard.names))[shard.name_indexes(nodes.items)]
    return _string(shard, size, Sequences(nodes.owners, names, "string"))


def _distinct_values(shard: Shard, _: int, values: Sequences) -> Sequences:
    values = atomised(shard, values)
    codes = np.unique(values.items, return_inverse=True)[1]
    _, firsts = np.unique(values.owners.astype(np.int64) << 32 | codes, return_index=True)
    return values.where(np.sort(firsts))


def _node_keys(*sides: Sequences) -> list[Array]:
    if any(side.type != "node" for side in sides):
        raise Unsupported
    return [side.owners.astype(np.int64) << 32 | side.items for side in sides]


def _union(shard: Shard, _: int, left: Sequences, right: Sequences) -> Sequences:
    keys = np.concatenate(_node_keys(left, right))
    return in_document_order(shard, keys >> 32, keys & 0xFFFFFFFF)


def _overlap(shared: bool, shard: Shard, _: int, left: Sequences, right: Sequences) -> Sequences:
    own, others = _node_keys(left, right)
    kept = left.where(np.isin(own, others) == shared)
    return in_document_order(shard, kept.owners, kept.items)


def _if(shard: Shard, size: int, test: Sequences, then: Sequences, otherwise: Sequences) -> Sequences:
    true = truth(test, size)
    return joined(shard, [then.where(true[then.owners]), otherwise.where(~true[otherwise.owners])])


def _map(shard: Shard, size: int, *entries: Sequences) -> Sequences:
    keys = [
        key.literal[0]
        for key in entries[::2]
        if key.type == "string" and len(key.literal or ()) == 1 and key.literal
    ]
    if len(set(keys)) * 2 != len(entries):
        raise Unsupported
    maps = [dict.fromkeys(keys) for _ in range(size)]
    for key, values in zip(keys, entries[1::2], strict=True):
        if values.type == "node" and (values.items < len(shard.start)).any():
            raise Unsupported  # an element in each of a million maps is too much to write out ahead
        for owner, value in zip(values.at_most_one().owners.tolist(), plain(shard, values), strict=True):
            maps[owner][key] = value
    return one_each(objects(maps), "map")


def _test(function: Callable[..., Array]) -> Implementation:
    return lambda _, size, *given: one_each(function(size, *given), "boolean")


STRING_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "contains": (lambda text, part: part in text, "boolean"),
    "starts-with": (str.startswith, "boolean"),
    "ends-with": (str.endswith, "boolean"),
    "matches": (_matches, "boolean"),
    "substring-before": (lambda text, part: text[: max(text.find(part), 0)], "string"),
    "substring-after": (lambda text, part: text.partition(part)[2] if part else text, "string"),
    "lower-case": (str.lower, "string"),
    "upper-case": (str.upper, "string"),
    "normalize-space": (lambda text: _SPACE.sub(" ", text).strip(" "), "string"),
    "string-length": (len, "integer"),
}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "div": np.divide, "mod": np.fmod}
_ROUNDING = {"abs": np.abs, "floor": np.floor, "ceiling": np.ceil, "round": _round}
_ONE_ARGUMENT: dict[str, Implementation] = {
    **{name: partial(_aggregate, name) for name in ("sum", "avg", "min", "max")},
    **{name: partial(_of_number, function) for name, function in _ROUNDING.items()},
    **{
        name: partial(_of_strings, *STRING_FUNCTIONS[name])
        for name in ("lower-case", "upper-case", "normalize-space", "string-length")
    },
    "count": lambda _, size, values: one_each(values.counts(size), "integer"),
    "exists": _test(lambda size, values: flags(values.owners, size)),
    "empty": _test(lambda size, values: ~flags(values.owners, size)),
    "boolean": _test(lambda size, values: truth(values, size)),
    "not": _test(lambda size, values: ~truth(values, size)),
    "data": lambda shard, _, values: atomised(shard, values),
    "head": lambda _, __, values: values.where(np.diff(values.owners, prepend=-1) > 0),
    "string": _string,
    "number": _number,
    "xs:double": _double,
    "name": partial(_name, lambda name: name.written),
    "local-name": partial(_name, lambda name: name.local),
    "namespace-uri": partial(_name, lambda name: name.uri),
    "distinct-values": _distinct_values,
    "string-join": _string_join,
}
_TWO_ARGUMENTS: dict[str, Implementation] = {
    **{relation: partial(_compare, relation) for relation in RELATIONS},
    **{name: partial(_calculate, function) for name, function in _ARITHMETIC.items()},
    **{
        name: partial(_of_strings, *STRING_FUNCTIONS[name])
        for name in ("contains", "starts-with", "ends-with", "substring-before", "substring-after")
    },
    "and": _test(lambda size, left, right: truth(left, size) & truth(right, size)),
    "or": _test(lambda size, left, right: truth(left, size) | truth(right, size)),
    "|": _union,
    "intersect": partial(_overlap, True),
    "except": partial(_overlap, False),
    "matches": _matching,
    "string-join": _string_join,
}
_BY_ARITY = {1: _ONE_ARGUMENT, 2: _TWO_ARGUMENTS, 3: {"if": _if, "matches": _matching}}
_ANY_ARITY: dict[str, Implementation] = {
    ",": lambda shard, _, *parts: joined(shard, parts),
    "concat": _concat,
    "||": _concat,
    "map": _map,
}


def implementation(name: str, arity: int) -> Implementation | None:
    return _BY_ARITY.get(arity, {}).get(name) or (_ANY_ARITY.get(name) if arity > 1 else None)
