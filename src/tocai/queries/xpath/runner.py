"""Answers one query over shard files. It runs in a worker."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from tocai.errors import QueryError
from tocai.queries.xpath.evaluator import can_evaluate, evaluate
from tocai.queries.xpath.expressions import Atom, Expression, Opaque
from tocai.queries.xpath.open_shards import OpenShards
from tocai.queries.xpath.protocol import DocumentError, ShardHits, XPathRequest
from tocai.queries.xpath.pruning import Projection, could_match
from tocai.queries.xpath.sequences import NeedsSaxon, TooLarge, counting, plain
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import DoubtfulSyntax, parse
from tocai.queries.xpath.tree import Array

if TYPE_CHECKING:
    from tocai.queries.xpath.saxon import SaxonQuery

MAX_RESULT_CHARACTERS = 64 << 20
_BATCH_DOCUMENTS, _BATCH_BYTES, _BATCH_ITEMS = 32, 1 << 20, 2000

# Documents, values, and the values' nodes unless they are computed. An element is written out when read.
_Found = tuple[Array, Iterable[Any], Array | None]


class XPathRunner:
    def __init__(self) -> None:
        self._shards = OpenShards()

    def run(self, request: XPathRequest) -> tuple[list[tuple[int, ShardHits]], bool]:
        """The hits, each batch with its shard's place in the request, and whether there are more."""
        query = _PreparedQuery(request.text, request.variables, request.rows + 1, request.shortcuts)
        results: list[tuple[int, ShardHits]] = []
        rows, characters = request.rows, MAX_RESULT_CHARACTERS
        if all(chosen is None for _, chosen in request.shards):  # then any other file has been replaced
            self._shards.keep_only(path for path, _ in request.shards)
        with closing(self._shards.each(path for path, _ in request.shards)) as shards:
            for number, shard in enumerate(shards):
                chosen = request.shards[number][1]
                documents = shard.roots if chosen is None else np.array(chosen)
                for places, values, nodes in query.hits(shard, documents):
                    kept, characters = _fitting(values, rows, characters)
                    rows -= (count := len(kept))
                    blank: list[Any] = [None] * count
                    about = (blank, blank, blank) if nodes is None else shard.segments(nodes[:count])
                    results.append((number, ShardHits(places[:count].tolist(), kept, *about)))
                    if count < len(places):
                        return results, True
        return results, False


def _fitting(values: Iterable[Any], rows: int, characters: int) -> tuple[list[Any], int]:
    """As many as there is room for, and the characters that are left."""
    if (
        isinstance(values, list)
        and len(values) <= rows
        and (size := sum(map(len, map(str, values)))) < characters
    ):
        return values, characters - size
    kept: list[Any] = []
    for value in values:
        if len(kept) >= rows or characters <= 0:
            break
        kept.append(value)
        characters -= len(str(value))
    return kept, characters


class _PreparedQuery:
    def __init__(
        self, text: str, variables: Mapping[str, tuple[Atom, ...]], rows: int, shortcuts: bool
    ) -> None:
        self._text, self._variables, self._rows = text, variables, rows
        self._complaint = None
        self._batch = 1  # how many documents Saxon is given at once; it grows while they give few rows
        self._expression: Expression = Opaque()
        try:
            self._expression = parse(text, variables) if shortcuts else Opaque()
            self._on_arrays = can_evaluate(self._expression)
        except DoubtfulSyntax as doubt:
            self._complaint, self._on_arrays = doubt.args[0], False
        except RecursionError:
            self._expression, self._on_arrays = Opaque(), False
        if not self._on_arrays:
            _ = self._saxon  # a faulty query is refused even if no document is left to run it on

    @cached_property
    def _saxon(self) -> "SaxonQuery":
        from tocai.queries.xpath.saxon import SaxonQuery

        return SaxonQuery(self._text, self._variables, self._rows, self._complaint)

    def hits(self, shard: Shard, documents: Array) -> Iterator[_Found]:
        values = None
        try:
            if self._on_arrays:
                values = evaluate(shard, self._expression, documents)
        except TooLarge:
            if len(documents) > 1:
                for half in np.array_split(documents, 2):
                    yield from self.hits(shard, half)
                return
        except (NeedsSaxon, RecursionError):
            pass
        if values is None:
            yield from self._saxon_hits(shard, documents)
            return
        if not len(values):
            return
        if len(values) > self._rows:
            values = values.take(counting(self._rows))
        yield (
            documents.take(values.owners),
            plain(shard, values),
            values.items if values.type == "node" else None,
        )

    def _saxon_hits(self, shard: Shard, documents: Array) -> Iterator[_Found]:
        try:
            documents = documents[could_match(shard, self._expression, documents)]
        except RecursionError:
            self._expression = Opaque()
        if not len(documents):
            return
        projection, batch, size = Projection(shard, self._expression, documents), {}, 0
        for document in documents.tolist():
            batch[document] = projection.xml(document)
            size += len(batch[document])
            if len(batch) >= self._batch or size > _BATCH_BYTES or document == documents[-1]:
                yield from self._batch_hits(shard, projection, batch)
                batch, size = {}, 0
        shard.release_xml()  # so that it takes no room from the columns

    def _batch_hits(self, shard: Shard, projection: Projection, batch: dict[int, bytes]) -> Iterator[_Found]:
        saxon = self._saxon
        try:
            found = saxon.run(list(batch.values()))
        except QueryError as error:
            # Only the whole document shows that an error is real: a projection has parts of what fails.
            for document in batch:
                if len(batch) > 1:
                    yield from self._batch_hits(shard, projection, {document: batch[document]})
                elif len(batch[document]) < shard.stop[document]:
                    whole = Projection(shard, Opaque(), np.array([document]))
                    yield from self._batch_hits(shard, whole, {document: whole.xml(document)})
                else:
                    failure = DocumentError(str(error))
                    failure.key = shard.keys[document]
                    raise failure from None
            return
        items = list(chain.from_iterable(found))
        self._batch = min(self._batch * 4, _BATCH_DOCUMENTS) if len(items) < _BATCH_ITEMS else 1
        places = np.repeat(list(batch), list(map(len, found)))
        numbers = np.array([item.element or 0 for item in items], np.intp)
        nodes = projection.elements(places, numbers) if numbers.any() else places
        is_unwritten = [item.value is None and item.element is not None for item in items]
        markup = shard.markup(nodes[np.array(is_unwritten, bool)])
        values = (
            next(markup) if lacks else item.value for item, lacks in zip(items, is_unwritten, strict=True)
        )
        yield places, values, nodes
