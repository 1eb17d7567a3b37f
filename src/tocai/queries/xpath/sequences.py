"""XPath sequences for many iterations at once, as arrays."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from tocai.queries.xpath.expressions import TEXT, Atom, Expression, NodeTest
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import GENERAL_COMPARISONS, VALUE_COMPARISONS
from tocai.queries.xpath.tree import COMPOSITE, Array, NodeKind, to_double

MAX_ITEMS = 3_000_000  # in one intermediate result; about 100 bytes each at the worst moment
EXACT_INTEGERS = 2**53
NUMBERS = ("integer", "decimal", "double")
LONG_DECIMAL = "long decimal"  # too fine for a double to stand for, unless XPath itself makes it one
MEASURE = "measure"  # untyped, and taken from our numeric attributes
STRINGS = ("untyped", MEASURE, "string")
_WORTH_GROUPING = 100  # strings
_ASIDES = NodeTest((NodeKind.COMMENT, NodeKind.INSTRUCTION))
_COUNTING = np.arange(1 << 16)
_COUNTING.flags.writeable = False
_TYPES = {str: "string", bool: "boolean", int: "integer", Decimal: "decimal", float: "double"}
_RELATIONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
RELATIONS: dict[str, Callable[[Any, Any], Array]] = dict(
    zip(GENERAL_COMPARISONS + VALUE_COMPARISONS, _RELATIONS * 2, strict=True)
)


class NeedsSaxon(Exception):
    """The arrays cannot give exactly XPath's answer, or that answer is an error: Saxon takes over."""


class TooLarge(NeedsSaxon):
    """Fewer documents at a time may fit."""


@dataclass(slots=True)
class Sequences:
    """`items[n]` belongs to iteration `owners[n]`; owners ascend. All items have one type.

    Nodes are their numbers in the shard. Strings are codes in the shard's sorted table, or Python objects.
    """

    owners: Array
    items: Array
    type: str  # node, untyped, measure, string, boolean, integer, decimal, double or map
    literal: tuple[Atom, ...] | None = None  # the sequence, if every iteration has the same
    is_lone: bool = False  # no iteration is known to have more than one
    settled: tuple[Expression, ...] = ()  # predicates that are known to hold for every item

    def __len__(self) -> int:
        return len(self.owners)

    def where(self, chosen: Array) -> "Sequences":
        places = chosen.nonzero()[0]
        return self if len(places) == len(chosen) else self.take(places)

    def take(self, places: Array) -> "Sequences":
        """No place may be repeated."""
        owners, items = self.owners.take(places), self.items.take(places)
        return Sequences(owners, items, self.type, None, self.is_lone, self.settled)

    def holding(self, items: Array, type: str) -> "Sequences":
        """Another item in the place of each."""
        return Sequences(self.owners, items, type, None, self.is_lone)

    def for_iterations(self, iterations: Array, size: int) -> "Sequences":
        """Iteration `n` of the result has the sequence of `iterations[n]`, out of `size`."""
        if self.is_lone and len(self) == size:
            owners, places = counting(len(iterations)), iterations
        elif self.is_lone:
            table = np.full(size, -1)
            table[self.owners] = counting(len(self))
            owners = ((places := table.take(iterations)) >= 0).nonzero()[0]
            places = places.take(owners)
        else:
            counts = self.counts(size)
            stops = counts.cumsum().take(iterations)
            owners, places = spread(stops - counts.take(iterations), stops)
        return Sequences(owners, self.items.take(places), self.type, None, self.is_lone, self.settled)

    def counts(self, size: int) -> Array:
        return np.bincount(self.owners, minlength=size)

    def at_most_one(self) -> "Sequences":
        if not self.is_lone and not ascends(self.owners):
            raise NeedsSaxon
        self.is_lone = True
        return self


def nothing() -> Sequences:
    return one_each(counting(0), "node")


def counting(size: int) -> Array:
    """`np.arange`, not to be written to."""
    return _COUNTING[:size] if size <= len(_COUNTING) else np.arange(size)


def ascends(values: Array) -> bool:
    return not np.count_nonzero(values[1:] <= values[:-1])


def one_each(items: Array, type: str) -> Sequences:
    return Sequences(counting(len(items)), items, type, None, True)


def flags(owners: Array, size: int) -> Array:
    result = np.zeros(size, bool)
    result[owners.astype(np.intp, copy=False)] = True
    return result


def objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, object)


def distinct(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))] if len(values) else values


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every number of each range, beside the index of its range."""
    sizes = np.subtract(stops, starts, dtype=np.intp)
    ends = sizes.cumsum()
    total = int(ends[-1]) if len(ends) else 0
    if total > MAX_ITEMS:
        raise TooLarge
    owners = counting(len(sizes)).repeat(sizes)
    return owners, counting(total) + (stops - ends).take(owners)


def type_of(value: Atom) -> str:
    if isinstance(value, Decimal) and len(value.as_tuple().digits) > 15:
        return LONG_DECIMAL
    if isinstance(value, int) and abs(value) >= EXACT_INTEGERS:
        raise NeedsSaxon
    return _TYPES[type(value)]


def constant(values: tuple[Atom, ...], size: int) -> Sequences:
    types = {type_of(value) for value in values}
    if not types:
        return nothing()
    if len(types) > 1 or size * len(values) > MAX_ITEMS:
        raise NeedsSaxon
    type = types.pop()
    items = np.array(values, {"string": object, "decimal": float, LONG_DECIMAL: float}.get(type))
    if len(values) == 1:
        repeated = items.repeat(size) if size < 1000 else np.broadcast_to(items, size)
        return Sequences(counting(size), repeated, type, values, True)
    return Sequences(np.repeat(np.arange(size), len(values)), np.tile(items, size), type, values)


def window_of(start: Sequences, length: Sequences | None = None) -> tuple[int, int]:
    """The slice that literal arguments of substring() or subsequence() ask for."""
    numbers = []
    for given in (start,) if length is None else (start, length):
        if given.type != "integer" or not given.literal or len(given.literal) != 1:
            raise NeedsSaxon
        numbers.append(int(given.literal[0]))
    return max(numbers[0] - 1, 0), EXACT_INTEGERS if length is None else max(sum(numbers) - 1, 0)


def joined(shard: Shard, parts: Iterable[Sequences]) -> Sequences:
    """In each iteration, the parts' items one after another."""
    filled = [part for part in parts if len(part)]
    if not filled:
        return nothing()
    if len(filled) == 1:
        return filled[0].holding(filled[0].items, filled[0].type)
    type = filled[0].type
    if any(part.type != type for part in filled):
        raise NeedsSaxon
    mixed = type in STRINGS and any(part.items.dtype == object for part in filled)
    items = np.concatenate([texts(shard, part.items) if mixed else part.items for part in filled])
    result = Sequences(np.concatenate([part.owners for part in filled]), items, type)
    return result.take(result.owners.argsort(kind="stable"))


def in_document_order(shard: Shard, owners: Array, nodes: Array) -> Sequences:
    keys = owners << 32 | shard.pre.take(nodes)
    if ascends(keys):
        return Sequences(owners, nodes, "node")
    keys = distinct(keys)
    return Sequences(keys >> 32, shard.by_pre.take(keys & 0xFFFFFFFF), "node")


def atomised(shard: Shard, values: Sequences) -> Sequences:
    if values.type in ("map", LONG_DECIMAL):
        raise NeedsSaxon
    if values.type != "node":
        return values.holding(values.items, "untyped") if values.type == MEASURE else values
    nodes = values.items
    first_aside, last_aside = shard.range(_ASIDES)
    if first_aside < last_aside and ((nodes >= first_aside) & (nodes < last_aside)).any():
        raise NeedsSaxon  # their values are strings, which compare differently
    return values.holding(string_values(shard, nodes), "untyped")


def string_values(shard: Shard, nodes: Array) -> Array:
    codes = shard.value.take(nodes)
    composite = (codes == COMPOSITE).nonzero()[0]
    if not len(composite):
        return codes
    low, high = shard.range(TEXT)
    starts = shard.pre[low:high].searchsorted(shard.pre[nodes[composite]])
    stops = shard.pre[low:high].searchsorted(shard.end[nodes[composite]])
    if (stops - starts == 1).all():
        codes[composite] = shard.value[low + starts]
        return codes
    # Join the text under all of these nodes once; each one's value is then a slice.
    depth = np.cumsum(
        np.bincount(starts, minlength=high - low + 1) - np.bincount(stops, minlength=high - low + 1)
    )
    covered = np.flatnonzero(depth)
    pieces = texts(shard, shard.value[low + covered]).tolist()
    whole, offsets = "".join(pieces), np.cumsum([0, *map(len, pieces)])
    bounds = (offsets[covered.searchsorted(places)].tolist() for places in (starts, stops))
    result = texts(shard, np.maximum(codes, 0))
    result[composite] = objects(whole[start:stop] for start, stop in zip(*bounds, strict=True))
    return result


def mapped(shard: Shard, strings: Array, function: Callable[[str], Any], dtype: Any) -> Array:
    """A function of each string. Among many, it is called once for each distinct stored one."""
    if strings.dtype == object:
        return np.fromiter(map(function, strings), dtype, len(strings))
    if len(strings) < _WORTH_GROUPING:
        return np.fromiter(map(function, shard.strings(strings)), dtype, len(strings))
    codes = flags(strings, len(shard.numbers)).nonzero()[0]
    table = np.empty(len(shard.numbers), np.int32)
    table[codes] = counting(len(codes))
    return np.fromiter(map(function, shard.strings(codes)), dtype, len(codes)).take(table.take(strings))


def texts(shard: Shard, strings: Array) -> Array:
    return strings if strings.dtype == object else mapped(shard, strings, str, object)


def doubles(shard: Shard, strings: Array) -> Array:
    """NaN where a string is no number."""
    if strings.dtype == object:
        return mapped(shard, strings, lambda text: to_double(text.encode()), float)
    return shard.numbers.take(strings)


def numeric(shard: Shard, values: Sequences) -> Sequences:
    """Atoms as numbers, with untyped ones cast to doubles."""
    if values.type in NUMBERS:
        return values
    if values.type != "untyped":
        raise NeedsSaxon
    numbers = doubles(shard, values.items)
    if np.count_nonzero(np.isnan(numbers)):
        raise NeedsSaxon
    return values.holding(numbers, "double")


def compared_to_text(shard: Shard, strings: Array, relation: str, text: str) -> Array:
    if strings.dtype == object:
        return RELATIONS[relation](strings, objects([text]))
    code, stored = shard.rank(text)
    holds = RELATIONS[relation]
    if stored:
        return holds(strings, code)
    below, above = holds(0, 1), holds(1, 0)
    return np.full(len(strings), below) if below == above else strings < code if below else strings >= code


def truth(values: Sequences, size: int) -> Array:
    """The effective boolean value of each iteration."""
    if values.type == "node":
        return flags(values.owners, size)
    items = values.at_most_one().items
    if values.type == "boolean":
        return items if len(items) == size else flags(values.owners.compress(items), size)
    if values.type in STRINGS:
        true = items != ("" if items.dtype == object else 0)  # the empty string sorts first
    elif values.type in ("map", LONG_DECIMAL):
        raise NeedsSaxon
    else:
        true = (items != 0) & (items == items)  # NaN is false
    return flags(values.owners[true], size)


def plain(shard: Shard, values: Sequences) -> Iterable[Any]:
    """Items as a result gives them: an element as XML, any other node as its text."""
    items = values.items
    if values.type == "node":
        placed = items < len(shard.start)
        if not np.count_nonzero(placed):
            return list(texts(shard, shard.value.take(items)).tolist())
        markup, others = shard.markup(items[placed]), iter(texts(shard, shard.value[items[~placed]]))
        return (next(markup if is_placed else others) for is_placed in placed.tolist())
    if values.type in STRINGS:
        return list(texts(shard, items).tolist())
    if values.type == "double" and not np.isfinite(items).all():
        spelling = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}  # JSON has no such numbers
        return [spelling.get(repr(number), number) for number in items.tolist()]
    return list(items.tolist())
