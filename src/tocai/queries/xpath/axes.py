"""One step of a path, from many nodes at once."""

import numpy as np

from tocai.queries.xpath.conditions import candidates
from tocai.queries.xpath.expressions import ANY_CHILD, AxisStep
from tocai.queries.xpath.sequences import (
    Sequences,
    ascends,
    counting,
    distinct,
    joined,
    nothing,
    one_each,
    spread,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.tree import Array

# Looking at the parent of every node of a name is quicker than one search for each so many of them.
_LOOKS_A_SEARCH = 8


def walk(shard: Shard, nodes: Array, step: AxisStep) -> Sequences:
    """For each of the nodes, what the step selects from it, in document order."""
    axis, (low, high) = step.axis, shard.range(step.test)
    if low == high or not len(nodes):
        return nothing()
    if axis == "attribute":
        return _attributes(shard, nodes, low, high)
    if axis == "child":
        return _children(shard, nodes, low, high, step.first)
    if axis == "self":
        return _tested(one_each(nodes, "node"), low, high)
    if axis == "parent":
        return _tested(one_each(shard.parent.take(nodes), "node"), low, high)
    if axis in ("ancestor", "ancestor-or-self"):
        starts = shard.parent.take(nodes) if axis == "ancestor" else nodes
        return _ancestors(shard, starts, low, high, nearest=step.first == 1)
    if axis in ("following-sibling", "preceding-sibling"):
        return _siblings(shard, nodes, step)
    if nodes is shard.roots and axis in ("descendant", "descendant-attribute") and not step.first:
        return _everywhere(shard, step)
    pre, end = shard.pre.take(nodes), shard.end.take(nodes)
    if axis in ("descendant", "descendant-attribute"):
        return _between(shard, pre + 1, end, step, step.first)
    if axis == "following":
        return _between(shard, end, shard.end[shard.documents(nodes)], step, step.first)
    if axis == "preceding":
        before = _between(shard, shard.pre[shard.documents(nodes)], pre, step)
        return before.where(shard.end[before.items] <= pre[before.owners])
    below = _tested(_between(shard, pre + 1, end, step), *shard.range(ANY_CHILD))
    return joined(shard, [_tested(one_each(nodes, "node"), low, high), below])


def _tested(nodes: Sequences, low: int, high: int) -> Sequences:
    return nodes.where((nodes.items >= low) & (nodes.items < high))


def _ancestors(shard: Shard, nodes: Array, low: int, high: int, *, nearest: bool) -> Sequences:
    level, levels = one_each(nodes, "node"), []
    while len(level := level.where(level.items >= 0)):
        passing = (level.items >= low) & (level.items < high)
        levels.append(level.where(passing))
        level = level.where(~passing) if nearest else level
        level = Sequences(level.owners, shard.parent.take(level.items), "node")
    return joined(shard, reversed(levels))


def _everywhere(shard: Shard, step: AxisStep) -> Sequences:
    """`//name`, with which most queries start."""
    low, high = shard.range(step.test)
    pool, settled = candidates(shard, step.hints, (low, high), high - low)
    if pool is not None and not len(pool):
        return nothing()
    pool, places = _in_order(shard, pool, low, high)
    sizes = places.searchsorted(shard.end[: len(shard.roots)])
    sizes[1:] -= sizes[:-1]
    return Sequences(
        shard.roots.repeat(sizes), np.arange(low, high) if pool is None else pool, "node", settled=settled
    )


def _between(
    shard: Shard, starts: Array, stops: Array, step: AxisStep, first: int | None = None
) -> Sequences:
    """The step's nodes whose places in document order lie in each range."""
    low, high = shard.range(step.test)
    reach = int(np.add.reduce(stops - starts))
    pool, settled = candidates(shard, step.hints, (low, high), min(reach, high - low))
    if pool is None and reach < high - low and not shard.is_one_name(low, high):
        owners, at = spread(starts, stops)
        return _tested(Sequences(owners, shard.by_pre.take(at), "node"), low, high)
    pool, places = _in_order(shard, pool, low, high)
    lows, highs = places.searchsorted(starts), places.searchsorted(stops)
    owners, at = spread(lows, np.minimum(highs, lows + first) if first else highs)
    return Sequences(owners, at + low if pool is None else pool.take(at), "node", settled=settled)


def _in_order(shard: Shard, pool: Array | None, low: int, high: int) -> tuple[Array | None, Array]:
    """Some nodes of a range in document order, with their places. None stands for all, as they lie."""
    if pool is None and shard.is_one_name(low, high):
        return None, shard.pre[low:high]
    if pool is not None:
        pool = pool.astype(np.intp, copy=False)  # or every use as an index would convert it
        if ascends(places := shard.pre.take(pool)):
            return pool, places
    places = np.sort(shard.pre[low:high]) if pool is None else distinct(places)
    return shard.by_pre.take(places), places


def _attributes(shard: Shard, nodes: Array, low: int, high: int) -> Sequences:
    if not shard.is_one_name(low, high):  # they lie between an element and its first child
        starts, stops = shard.families(nodes)
        first_child = shard.pre.take(shard.children.take(starts, mode="clip"))
        ends = np.where(starts < stops, first_child, shard.end.take(nodes))
        owners, at = spread(shard.pre.take(nodes) + 1, ends)
        return _tested(Sequences(owners, shard.by_pre.take(at), "node"), low, high)
    if len(nodes) * _LOOKS_A_SEARCH > high - low:
        # Only the parents' entries are set; whatever the others hold fails the check below.
        table = np.empty(len(shard.pre), np.int32)
        table[shard.parent[low:high].astype(np.intp)] = counting(high - low)
        at = table.take(nodes).clip(0, high - low - 1).astype(np.intp)
    else:  # an element has at most one of a name, and before any of its descendants'
        at = shard.pre[low : high - 1].searchsorted(shard.pre.take(nodes))
    at += low
    return one_each(at, "node").where(shard.parent.take(at) == nodes)


def _children(shard: Shard, nodes: Array, low: int, high: int, first: int | None = None) -> Sequences:
    starts, stops = shard.families(nodes)
    if first and (found := _nearest(shard, starts, stops, first, low, high)) is not None:
        return found
    is_rare = high - low < np.add.reduce(stops - starts) // 2 and shard.is_one_name(low, high)
    if is_rare and (found := _children_by_parent(shard, nodes, low, high)) is not None:
        return found
    owners, at = spread(starts, stops)
    return _tested(Sequences(owners, shard.children.take(at), "node"), low, high)


def _children_by_parent(shard: Shard, nodes: Array, low: int, high: int) -> Sequences | None:
    """One look at the parent of every node of a name. None if any of `nodes` is repeated."""
    table, places, parents = np.empty(len(shard.pre), np.int32), counting(len(nodes)), shard.parent[low:high]
    table[nodes.astype(np.intp, copy=False)] = places
    if np.count_nonzero(table.take(nodes) != places):
        return None
    owners = table.take(parents)  # the entries that were not set fail the check
    at = (nodes.take(owners, mode="clip") == parents).nonzero()[0]
    found = Sequences(owners.take(at).astype(np.intp), at + low, "node")
    is_nested = np.count_nonzero(found.owners[1:] < found.owners[:-1])
    return found.take(found.owners.argsort(kind="stable")) if is_nested else found


def _nearest(
    shard: Shard, starts: Array, stops: Array, first: int, low: int, high: int, *, from_end: bool = False
) -> Sequences | None:
    """The first few of each stretch of `shard.children`, if none of them has another name."""
    if from_end:
        owners, at = spread(np.maximum(starts, stops - first), stops)
    else:
        owners, at = spread(starts, np.minimum(stops, starts + first))
    found = _tested(Sequences(owners, shard.children.take(at), "node", is_lone=first == 1), low, high)
    return found if len(found) == len(at) else None


def _siblings(shard: Shard, nodes: Array, step: AxisStep) -> Sequences:
    children, (low, high) = _tested(one_each(nodes, "node"), *shard.range(ANY_CHILD)), shard.range(step.test)
    parents, own = shard.parent.take(children.items), shard.child_place.take(children.items)
    (starts, stops), is_reverse = shard.families(parents), step.axis == "preceding-sibling"
    starts, stops = (starts, own) if is_reverse else (own + 1, stops)
    found = _nearest(shard, starts, stops, step.first, low, high, from_end=is_reverse) if step.first else None
    if found is None:
        # The parents ascend, and so do their children's places.
        pool = _children(shard, distinct(parents), low, high).items
        places = shard.child_place.take(pool)
        lows, highs = places.searchsorted(starts), places.searchsorted(stops)
        if step.first and is_reverse:
            lows = np.maximum(lows, highs - step.first)
        elif step.first:
            highs = np.minimum(highs, lows + step.first)
        owners, at = spread(lows, highs)
        found = Sequences(owners, pool.take(at), "node")
    return Sequences(children.owners.take(found.owners), found.items, "node", is_lone=step.first == 1)
