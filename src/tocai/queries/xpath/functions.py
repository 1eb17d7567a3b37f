"""The functions and operators that run on arrays. Any other leaves the query to Saxon."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any

import numpy as np

from tocai.queries.xpath.expressions import NodeTest
from tocai.queries.xpath.sequences import (
    EXACT_INTEGERS,
    LONG_DECIMAL,
    MEASURE,
    NUMBERS,
    RELATIONS,
    STRINGS,
    NeedsSaxon,
    Sequences,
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
    window_of,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.strings import (
    STRING_FUNCTIONS,
    concat,
    matching,
    of_strings,
    searching,
    string,
    string_join,
    substring,
    tokenize,
)
from tocai.queries.xpath.syntax import GENERAL_COMPARISONS, NUMERIC_ATTRIBUTES
from tocai.queries.xpath.tree import Array, Name, NodeKind
from tocai.schemas.terms import NAMESPACE

# Each takes the shard, the number of iterations and the arguments.
Implementation = Callable[..., Sequences]

# Up to 15 digits, a double stands for a decimal exactly enough to compare and to print.
_LEXICAL = {
    "integer": re.compile(r"[+-]?[0-9]{1,15}"),
    "decimal": re.compile(r"[+-]?(?=.{1,15}\Z)[0-9]+(\.[0-9]*)?"),
}
_UNTYPED = ("node", "untyped", MEASURE)
_MICRO = 1e6  # times are written to six places
_NUMERIC_ATTRIBUTES = [NodeTest((NodeKind.ATTRIBUTE,), name, NAMESPACE) for name in NUMERIC_ATTRIBUTES]


def _operands(shard: Shard, left: Sequences, right: Sequences) -> list[Sequences]:
    makes_doubles = not {left.type, right.type}.isdisjoint((*_UNTYPED, "double"))
    return [
        replace(side, type="double") if makes_doubles and side.type == LONG_DECIMAL else atomised(shard, side)
        for side in (left, right)
    ]


def _compare_as_numbers(shard: Shard, left: Sequences, right: Sequences) -> bool:
    """Whether two untyped operands do, because one of them is our numeric attributes."""
    if left.type not in _UNTYPED or right.type not in _UNTYPED or not len(left) or not len(right):
        return False
    shares = [_share_of_ours(shard, side) for side in (left, right)]
    if 0 < max(shares) < 1:
        raise NeedsSaxon
    return max(shares) == 1


def _share_of_ours(shard: Shard, values: Sequences) -> float:
    """How many of the items are our numeric attributes, or their values, from 0 to 1."""
    if values.type != "node" or not len(values):
        return values.type == MEASURE
    nodes, count = values.items, 0
    least, most = nodes.min(), nodes.max()
    for low, high in map(shard.range, _NUMERIC_ATTRIBUTES):
        if least < high and most >= low:
            count += int(np.count_nonzero((nodes >= low) & (nodes < high)))
    return count / len(nodes)


def _data(shard: Shard, _: int, values: Sequences) -> Sequences:
    share, atoms = _share_of_ours(shard, values), atomised(shard, values)
    if 0 < share < 1:
        raise NeedsSaxon
    return atoms.holding(atoms.items, MEASURE) if share else atoms


def _compare(relation: str, shard: Shard, size: int, left: Sequences, right: Sequences) -> Sequences:
    as_numbers = _compare_as_numbers(shard, left, right)
    left, right = _operands(shard, left, right)
    general = relation in GENERAL_COMPARISONS
    if not general:
        left, right = left.at_most_one(), right.at_most_one()
    if as_numbers or (general and (left.type in NUMBERS or right.type in NUMBERS)):
        left, right = numeric(shard, left), numeric(shard, right)
    if not any(left.type in kind and right.type in kind for kind in (NUMBERS, STRINGS, ("boolean",))):
        raise NeedsSaxon
    if right.literal and right.type == "string":
        owners = left.owners
        holds = reduce(or_, (compared_to_text(shard, left.items, relation, str(t)) for t in right.literal))
    else:
        owners, first, second = _pairs(size, left, right)
        if left.type in STRINGS and object in (first.dtype, second.dtype):
            first, second = texts(shard, first), texts(shard, second)
        holds = RELATIONS[relation](first, second)
    if not general:
        return Sequences(owners, holds, "boolean", is_lone=True)
    is_whole = left.is_lone and right.is_lone and len(holds) == size
    return one_each(holds if is_whole else flags(owners.compress(holds), size), "boolean")


def _pairs(size: int, left: Sequences, right: Sequences) -> tuple[Array, Array, Array]:
    """Each item on the left with each on the right, within an iteration."""
    if right.literal and len(right.literal) == 1:
        return left.owners, left.items, right.items[: len(left)] if len(left) <= size else right.items[:1]
    if left.is_lone and right.is_lone and len(left) == len(right) == size:
        return left.owners, left.items, right.items
    partners = right.for_iterations(left.owners, size)
    return left.owners.take(partners.owners), left.items.take(partners.owners), partners.items


def _calculate(function: Any, shard: Shard, size: int, left: Sequences, right: Sequences) -> Sequences:
    left, right = (numeric(shard, side.at_most_one()) for side in _operands(shard, left, right))
    owners, first, second = _pairs(size, left, right)
    with np.errstate(all="ignore"):
        result = function(first, second, dtype=float)
    if "double" in (left.type, right.type):
        return Sequences(owners, result, "double", is_lone=True)
    if "decimal" in (left.type, right.type) and function in (np.add, np.subtract):
        return Sequences(owners, function(_millionths(first), _millionths(second)) / _MICRO, "decimal")
    if "decimal" in (left.type, right.type) or function is np.divide:
        raise NeedsSaxon
    return Sequences(owners, _integers(result), "integer")


def _millionths(decimals: Array) -> Array:
    whole = np.round(decimals * _MICRO)
    if not ((whole / _MICRO == decimals) & (np.abs(whole) < 1e14)).all():
        raise NeedsSaxon
    return whole


def _integers(numbers: Array) -> Array:
    if not (np.abs(numbers) < EXACT_INTEGERS).all():
        raise NeedsSaxon
    return numbers.astype(np.int64)


def _round(numbers: Array) -> Array:
    floor = np.floor(numbers)
    with np.errstate(invalid="ignore"):
        result: Array = np.copysign(floor + (numbers - floor >= 0.5), numbers)
    return result


def _of_number(function: Any, shard: Shard, _: int, values: Sequences) -> Sequences:
    values = numeric(shard, atomised(shard, values).at_most_one())
    result = function(values.items).astype(values.items.dtype)
    # Only a double has a negative zero.
    return Sequences(values.owners, result if values.type == "double" else result + 0, values.type)


def _number(shard: Shard, size: int, values: Sequences) -> Sequences:
    values = atomised(shard, values).at_most_one()
    result = np.full(size, np.nan)
    result[values.owners] = doubles(shard, values.items) if values.type in STRINGS else values.items
    return one_each(result, "double")


def _double(shard: Shard, size: int, values: Sequences) -> Sequences:
    result = _number(shard, size, values).take(values.owners)
    if np.isnan(result.items).any():
        raise NeedsSaxon
    return result


def _exact(type: str, shard: Shard, _: int, values: Sequences) -> Sequences:
    """xs:integer() or xs:decimal() of text."""
    values = atomised(shard, values).at_most_one()
    if values.type not in STRINGS or not mapped(shard, values.items, _LEXICAL[type].fullmatch, bool).all():
        raise NeedsSaxon
    numbers = doubles(shard, values.items) + 0.0  # neither type has a negative zero
    return Sequences(values.owners, _integers(numbers) if type == "integer" else numbers, type)


def _aggregate(name: str, shard: Shard, size: int, values: Sequences) -> Sequences:
    values = numeric(shard, atomised(shard, values))
    counts = values.counts(size)
    owners = np.flatnonzero(counts)
    if name in ("min", "max"):
        extreme = (np.minimum if name == "min" else np.maximum).reduceat
        return Sequences(owners, extreme(values.items, values.owners.searchsorted(owners)), values.type)
    sums = np.bincount(values.owners, values.items, size)  # adds in order, as Saxon does
    if values.type == "double":
        return (
            one_each(sums, "double")
            if name == "sum"
            else Sequences(owners, sums[owners] / counts[owners], "double")
        )
    if values.type == "decimal" or name == "avg" or np.abs(values.items).sum(dtype=float) >= EXACT_INTEGERS:
        raise NeedsSaxon
    return one_each(_integers(sums), "integer")


def _name(part: Callable[[Name], str], shard: Shard, size: int, nodes: Sequences) -> Sequences:
    if nodes.type != "node":
        raise NeedsSaxon
    names = objects(map(part, shard.names))[shard.name_indexes(nodes.items)]
    return string(shard, size, Sequences(nodes.owners, names, "string"))


def _distinct_values(shard: Shard, size: int, values: Sequences) -> Sequences:
    values = _data(shard, size, values)
    codes = np.unique(values.items, return_inverse=True)[1]
    firsts = np.unique(values.owners.astype(np.int64) << 32 | codes, return_index=True)[1]
    return values.take(np.sort(firsts))


def _subsequence(_: Shard, __: int, values: Sequences, *bounds: Sequences) -> Sequences:
    start, stop = window_of(*bounds)
    places = np.arange(len(values)) - values.owners.searchsorted(values.owners)
    return values.where((places >= start) & (places < stop))


def _reverse(_: Shard, __: int, values: Sequences) -> Sequences:
    return values.take(np.argsort(-values.owners, kind="stable")[::-1])


def _node_keys(*sides: Sequences) -> list[Array]:
    if any(side.type != "node" for side in sides):
        raise NeedsSaxon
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
        raise NeedsSaxon
    maps = [dict.fromkeys(keys) for _ in range(size)]
    for key, values in zip(keys, entries[1::2], strict=True):
        if values.type == "node" and (values.items < len(shard.start)).any():
            raise NeedsSaxon  # an element in each of a million maps is too much to write out ahead
        for owner, value in zip(values.at_most_one().owners.tolist(), plain(shard, values), strict=True):
            maps[owner][key] = value
    return one_each(objects(maps), "map")


def _test(function: Callable[..., Array]) -> Implementation:
    return lambda _, size, *given: one_each(function(size, *given), "boolean")


_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "div": np.divide, "mod": np.fmod}
_ROUNDING = {"abs": np.abs, "floor": np.floor, "ceiling": np.ceil, "round": _round}
_ONE_ARGUMENT: dict[str, Implementation] = {
    **{name: partial(_aggregate, name) for name in ("sum", "avg", "min", "max")},
    **{name: partial(_of_number, function) for name, function in _ROUNDING.items()},
    **{
        name: partial(of_strings, *STRING_FUNCTIONS[name])
        for name in ("lower-case", "upper-case", "normalize-space", "string-length")
    },
    "count": lambda _, size, values: one_each(values.counts(size), "integer"),
    "exists": _test(lambda size, values: flags(values.owners, size)),
    "empty": _test(lambda size, values: ~flags(values.owners, size)),
    "boolean": _test(lambda size, values: truth(values, size)),
    "not": _test(lambda size, values: ~truth(values, size)),
    "data": _data,
    "head": lambda _, __, values: values.where(np.diff(values.owners, prepend=-1) > 0),
    "string": string,
    "number": _number,
    "xs:double": _double,
    "xs:integer": partial(_exact, "integer"),
    "xs:decimal": partial(_exact, "decimal"),
    "reverse": _reverse,
    "tokenize": tokenize,
    "name": partial(_name, lambda name: name.written),
    "local-name": partial(_name, lambda name: name.local),
    "namespace-uri": partial(_name, lambda name: name.uri),
    "distinct-values": _distinct_values,
    "string-join": string_join,
}
_TWO_ARGUMENTS: dict[str, Implementation] = {
    **{relation: partial(_compare, relation) for relation in RELATIONS},
    **{name: partial(_calculate, function) for name, function in _ARITHMETIC.items()},
    **{name: partial(searching, name) for name in ("contains", "starts-with", "ends-with")},
    **{
        name: partial(of_strings, *STRING_FUNCTIONS[name]) for name in ("substring-before", "substring-after")
    },
    "and": _test(lambda size, left, right: truth(left, size) & truth(right, size)),
    "or": _test(lambda size, left, right: truth(left, size) | truth(right, size)),
    "|": _union,
    "intersect": partial(_overlap, True),
    "except": partial(_overlap, False),
    "string-join": string_join,
}
_TWO_OR_THREE: dict[str, Implementation] = {
    "matches": matching,
    "substring": substring,
    "subsequence": _subsequence,
}
_BY_ARITY = {1: _ONE_ARGUMENT, 2: _TWO_ARGUMENTS | _TWO_OR_THREE, 3: {"if": _if, **_TWO_OR_THREE}}
_ANY_ARITY: dict[str, Implementation] = {
    ",": lambda shard, _, *parts: joined(shard, parts),
    "concat": concat,
    "||": concat,
    "map": _map,
}


def implementation(name: str, arity: int) -> Implementation | None:
    return _BY_ARITY.get(arity, {}).get(name) or (_ANY_ARITY.get(name) if arity > 1 else None)
