"""One step of a path, from many nodes at once."""

import numpy as np

from tocai.queries.xpath.conditions import candidates
from tocai.queries.xpath.expressions import ANY_CHILD, AxisStep
from tocai.queries.xpath.sequences import (
    Sequences,
    distinct,
    flags,
    in_document_order,
    joined,
    nothing,
    one_each,
    spread,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.tree import Array

# A round of hops takes 10 µs and 20 ns a node; a sweep takes 30 µs and 2 ns a node.
_ROUND_NS, _HOP_NS, _SWEEP_NS, _LOOK_NS = 10_000, 20, 30_000, 2


def walk(shard: Shard, nodes: Array, step: AxisStep) -> Sequences:
    """For each of the nodes, what the step selects from it, in document order."""
    low, high = shard.range(step.test)
    if low == high or not len(nodes):
        return nothing()
    axis, pre, end = step.axis, shard.pre[nodes], shard.end[nodes]
    if axis == "self":
        return _tested(one_each(nodes, "node"), low, high)
    if axis == "parent":
        return _tested(one_each(shard.parent[nodes], "node"), low, high)
    if axis in ("ancestor", "ancestor-or-self"):
        return _ancestors(shard, shard.parent[nodes] if axis == "ancestor" else nodes, low, high)
    if axis in ("child", "attribute"):
        return _children(shard, nodes, low, high)
    if axis in ("following-sibling", "preceding-sibling"):
        return _siblings(shard, nodes, step)
    if axis == "following":
        return _between(shard, end, shard.end[shard.documents(nodes)], step, step.first)
    if axis == "preceding":
        before = _between(shard, shard.pre[shard.documents(nodes)], pre, step)
        return before.where(shard.end[before.items] <= pre[before.owners])
    if axis in ("descendant", "descendant-attribute"):
        return _between(shard, pre + 1, end, step, step.first)
    first_child, last_child = shard.range(ANY_CHILD)
    below = _tested(_between(shard, pre + 1, end, step), first_child, last_child)
    return joined(shard, [_tested(one_each(nodes, "node"), low, high), below])


def _tested(nodes: Sequences, low: int, high: int) -> Sequences:
    return nodes.where((nodes.items >= low) & (nodes.items < high))


def _ancestors(shard: Shard, nodes: Array, low: int, high: int) -> Sequences:
    level, levels = one_each(nodes, "node"), []
    while len(level := level.where(level.items >= 0)):
        levels.append(_tested(level, low, high))
        level = Sequences(level.owners, shard.parent[level.items], "node")
    return joined(shard, reversed(levels))


def _between(
    shard: Shard, starts: Array, stops: Array, step: AxisStep, first: int | None = None
) -> Sequences:
    """The step's nodes whose places in document order lie in each range."""
    low, high = shard.range(step.test)
    reach = int((stops - starts).sum())
    chosen = candidates(shard, step.hints, (low, high)) if reach * 50 > high - low else None
    if chosen is not None:
        pool = chosen if shard.is_one_name(low, high) else chosen[np.argsort(shard.pre[chosen])]
        places = shard.pre[pool]
    elif shard.is_one_name(low, high):
        pool, places = None, shard.pre[low:high]
    elif reach < high - low:
        owners, at = spread(starts, stops)
        return _tested(Sequences(owners, shard.by_pre[at], "node"), low, high)
    else:
        places = np.sort(shard.pre[low:high])
        pool = shard.by_pre[places]
    lows, highs = places.searchsorted(starts), places.searchsorted(stops)
    owners, at = spread(lows, np.minimum(highs, lows + first) if first else highs)
    return Sequences(owners, at + low if pool is None else pool[at], "node")


def _children(shard: Shard, nodes: Array, low: int, high: int) -> Sequences:
    """Children and attributes within a range of names."""
    pre, end = shard.pre[nodes] + 1, shard.end[nodes]
    if shard.is_one_name(low, high):
        places = shard.pre[low:high]
        lows = places.searchsorted(pre)
        is_attribute = low >= shard.range(ANY_CHILD)[1]
        if is_attribute:  # an element has at most one of a name, and before any of its descendants'
            found = one_each(np.minimum(lows + low, high - 1), "node")
        else:
            owners, at = spread(lows, places.searchsorted(end))
            found = Sequences(owners, at + low, "node")
        return found.where(shard.parent[found.items] == nodes[found.owners])
    # Hop from each child to the next, so that their descendants cost nothing.
    cursor, rounds = one_each(pre, "node"), [nothing()]
    while len(cursor := cursor.where(cursor.items < end[cursor.owners])):
        if len(rounds) * (_ROUND_NS + len(cursor) * _HOP_NS) > _SWEEP_NS + (high - low) * _LOOK_NS:
            return _children_by_parent(shard, nodes, low, high)
        rounds.append(Sequences(cursor.owners, shard.by_pre[cursor.items], "node"))
        cursor = Sequences(cursor.owners, shard.end[rounds[-1].items], "node")
    found = Sequences(
        np.concatenate([r.owners for r in rounds]), np.concatenate([r.items for r in rounds]), "node"
    )
    found = _tested(found, low, high)
    return in_document_order(shard, found.owners, found.items)


def _children_by_parent(shard: Shard, nodes: Array, low: int, high: int) -> Sequences:
    """One look at the parent of every node in the range, where there are too many children to hop along."""
    children = np.flatnonzero(flags(nodes, len(shard.pre)).take(shard.parent[low:high])) + low
    keys = np.sort(shard.parent[children].astype(np.int64) << 32 | shard.pre[children])
    family = nodes.astype(np.int64) << 32
    owners, at = spread(keys.searchsorted(family), keys.searchsorted(family + (1 << 32)))
    return Sequences(owners, shard.by_pre[keys[at] & 0xFFFFFFFF], "node")


def _siblings(shard: Shard, nodes: Array, step: AxisStep) -> Sequences:
    children = _tested(one_each(nodes, "node"), *shard.range(ANY_CHILD))
    parents = distinct(shard.parent[children.items])
    pool = _children(shard, parents, *shard.range(step.test))
    keys = pool.owners.astype(np.int64) << 32 | shard.pre[pool.items]
    family = parents.searchsorted(shard.parent[children.items]).astype(np.int64) << 32
    own = family | shard.pre[children.items]
    if step.axis == "following-sibling":
        lows, highs = keys.searchsorted(own, "right"), keys.searchsorted(family + (1 << 32))
        highs = np.minimum(highs, lows + step.first) if step.first else highs
    else:
        lows, highs = keys.searchsorted(family), keys.searchsorted(own)
        lows = np.maximum(lows, highs - step.first) if step.first else lows
    owners, at = spread(lows, highs)
    return Sequences(children.owners[owners], pool.items[at], "node")
