"""Spare Saxon the parsing: skip documents that cannot match, and cut the rest down to what the query reads.

The cutting is projection (Marian and Siméon, "Projecting XML Documents", VLDB 2003), made narrower by
the conditions that predicates put on values.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from tocai.queries.xpath.axes import walk
from tocai.queries.xpath.conditions import candidates, with_ancestors
from tocai.queries.xpath.evaluator import can_evaluate, evaluate
from tocai.queries.xpath.expressions import (
    ANY_CHILD,
    ANY_ELEMENT,
    AxisStep,
    Bind,
    Context,
    Expression,
    Filter,
    Function,
    FunctionCall,
    Literal,
    Path,
    Root,
    SimpleMap,
    Variable,
)
from tocai.queries.xpath.sequences import RELATIONS, NeedsSaxon, distinct, flags, objects, truth
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import ARITHMETIC, STRING_TESTS
from tocai.queries.xpath.tree import COMPOSITE, Array

# What functions do with the nodes that they are given. Any other may read them whole and return them.
_ONLY_LOOK = {
    "count",
    "exists",
    "empty",
    "not",
    "boolean",
    "and",
    "or",
    "name",
    "local-name",
    "is",
    "<<",
    ">>",
}
_PASS_ON = {",", "|", "intersect", "except", "head", "tail", "reverse", "unordered"}
_ATOMISE = {*RELATIONS, *ARITHMETIC, *STRING_TESTS, "string", "number", "data", "concat", "||", "string-join"}
_ITEM_BY_ITEM = ("for-each", "filter", "sort")  # they call a function with their first argument's items
_EMPTY_WHEN_FIRST_IS = {
    *(*_ITEM_BY_ITEM, "head", "tail", "reverse", "subsequence", "distinct-values", "data"),
    *("min", "max", "avg", "intersect", "except", "?"),
}
_START_TAG = re.compile(rb"""<[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>""")
_SAXON_NS = 20_000  # to parse an element and try a predicate on it
_NO_NODES = np.empty(0, np.int64)


def could_match(shard: Shard, expression: Expression, documents: Array) -> Array:
    """For each document, False if the query is sure to give nothing there."""
    if can_evaluate(expression):
        with suppress(NeedsSaxon):
            return flags(evaluate(shard, expression, documents).owners, len(documents))
    match expression:
        case Path(first, _) | SimpleMap(first, _) | Filter(first, _) | Bind("for", _, first, _):
            return could_match(shard, first, documents)
        case FunctionCall(name, (first, *_)) if name in _EMPTY_WHEN_FIRST_IS:
            return could_match(shard, first, documents)
        case FunctionCall("," | "|", parts):
            return np.logical_or.reduce([could_match(shard, part, documents) for part in parts])  # type: ignore[no-any-return]
        case FunctionCall("if", (test, _, Literal(()))) if can_evaluate(test):
            with suppress(NeedsSaxon):
                return truth(evaluate(shard, test, documents), len(documents))
    return np.ones(len(documents), bool)


class Projection:
    """The elements of some documents that a query needs. On these alone it gives the same answer."""

    def __init__(self, shard: Shard, expression: Expression, documents: Array) -> None:
        self._shard, self._documents = shard, documents
        self._seen = [walk(shard, documents, AxisStep("child", ANY_ELEMENT)).items]
        self._read = [_NO_NODES]  # nodes whose whole content counts
        try:
            self._trace(expression, documents, {})
        except (NeedsSaxon, RecursionError):
            self._seen, self._read = self._seen[:1], [documents]
        self._settle()

    def _trace(self, expression: Expression, focus: Array, variables: Mapping[str, Array]) -> Array:
        """Note what the expression needs, and return every node that it might."""
        match expression:
            case Literal():
                return _NO_NODES
            case Root():
                return self._documents
            case Context():
                return focus
            case Variable(name):
                return variables[name]
            case AxisStep(_, test, hints):
                found = distinct(walk(self._shard, focus, expression).items)
                passing = candidates(self._shard, hints, self._shard.range(test), len(found), _SAXON_NS).nodes
                found = found if passing is None else found[np.isin(found, passing)]
                if expression.is_written:
                    self._seen.append(found)
                return found
            case Path(outer, inner) | SimpleMap(outer, inner) | Filter(outer, inner):
                nodes = self._trace(outer, focus, variables)
                found = self._trace(inner, nodes, variables)
                return nodes if isinstance(expression, Filter) else found
            case Bind(_, name, source, body):
                return self._trace(body, focus, {**variables, name: self._trace(source, focus, variables)})
            case FunctionCall(name, (*arguments, Function(parameters, body))) if name in _ITEM_BY_ITEM:
                nodes = self._trace(FunctionCall(name, tuple(arguments)), focus, variables)
                self._read.append(
                    self._trace(body, _NO_NODES, {**variables, **dict.fromkeys(parameters, nodes)})
                )
                return distinct(np.concatenate((nodes, self._read[-1])))
            case FunctionCall(name, arguments):
                given = [self._trace(argument, focus, variables) for argument in arguments]
                nodes = distinct(np.concatenate([_NO_NODES, *given]))
                if name not in _ONLY_LOOK and name not in _PASS_ON and name != "if":
                    self._read.append(nodes)
                return _NO_NODES if name in _ONLY_LOOK or name in _ATOMISE else nodes
        raise NeedsSaxon

    def _settle(self) -> None:
        shard = self._shard
        seen, read = np.concatenate(self._seen), np.concatenate(self._read)
        placed, last_child = len(shard.start), shard.range(ANY_CHILD)[1]
        # Text and comments come only with the whole of their parent, and attributes with its start tag.
        whole = np.concatenate(
            (read[read < placed], shard.parent[seen[(seen >= placed) & (seen < last_child)]])
        )
        holders = with_ancestors(shard, np.where(seen < placed, seen, shard.parent[seen]))
        kept = distinct(np.concatenate([holders, whole]))
        kept = kept[np.argsort(shard.pre[kept])]
        is_whole = np.isin(kept, whole) | (shard.value[kept] != COMPOSITE)
        covered_to = np.maximum.accumulate(np.where(is_whole, shard.end[kept], 0))
        outermost = shard.pre[kept] >= np.concatenate(([0], covered_to[:-1]))
        self._kept, self._is_whole = kept[outermost], is_whole[outermost]
        self._pre = shard.pre[self._kept]
        # Any other element's start tag is its name alone.
        tagged = np.concatenate((shard.parent[seen[seen >= last_child]], shard.declaring))
        self._is_tagged = flags(tagged, placed)[self._kept]

    def xml(self, document: int) -> bytes:
        shard, xml = self._shard, self._shard.xml(document)
        first, last = self._pre.searchsorted([shard.pre[document], shard.end[document]])
        if self._is_whole[first]:
            return bytes(xml)
        nodes, is_whole, is_tagged = (
            each[first + 1 : last] for each in (self._kept, self._is_whole, self._is_tagged)
        )
        starts, stops, names = shard.start[nodes], shard.stop[nodes], shard.name_indexes(nodes)
        pieces, is_tagged = shard.start_tags[names], is_tagged & ~is_whole
        extents = zip(starts[is_whole].tolist(), stops[is_whole].tolist(), strict=True)
        pieces[is_whole] = objects(xml[start:stop] for start, stop in extents)
        pieces[is_tagged] = objects(_start_tag(xml, start) for start in starts[is_tagged].tolist())
        order = np.concatenate((starts, stops[~is_whole] - 1)).argsort(kind="stable")
        return b"".join(np.concatenate((pieces, shard.end_tags[names[~is_whole]]))[order].tolist())

    def elements(self, documents: Array, numbers: Array) -> Array:
        """The element at each place, from 1, in what `xml` gives for each document; for 0, the document."""
        shard = self._shard
        first, last = self._pre.searchsorted([shard.pre[documents[0]], shard.end[documents[-1]]])
        nodes = self._kept[first:last]
        inside = walk(shard, nodes[self._is_whole[first:last]], AxisStep("descendant", ANY_ELEMENT)).items
        places = np.sort(shard.pre[np.concatenate((nodes, inside))])
        return shard.by_pre.take(places[places.searchsorted(shard.pre[documents]) + numbers])


def _start_tag(xml: memoryview, start: int) -> bytes:
    tag = _START_TAG.match(xml, start)
    assert tag
    return tag[0]
