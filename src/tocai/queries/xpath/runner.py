"""Answers one query over shard files. It runs in a worker."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from tocai.errors import QueryError
from tocai.queries.xpath.axes import walk
from tocai.queries.xpath.evaluator import can_evaluate, evaluate
from tocai.queries.xpath.expressions import Atom, AxisStep, Expression, NodeTest, Opaque
from tocai.queries.xpath.protocol import DocumentError, MissingShardError, ShardHit, XPathRequest
from tocai.queries.xpath.pruning import Projection, could_match
from tocai.queries.xpath.sequences import NeedsSaxon, Sequences, TooLarge, one_each, plain, texts
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.syntax import DoubtfulSyntax, parse
from tocai.queries.xpath.tree import Array, NodeKind
from tocai.schemas.terms import NAMESPACE

if TYPE_CHECKING:
    from tocai.queries.xpath.saxon import SaxonQuery

MAX_RESULT_CHARACTERS = 64 << 20
_MAPPED_BUDGET = 300 << 20  # of the shards' pages in this process; the system's cache keeps them anyway
_MAX_OPEN = 200  # each holds a file descriptor, and macOS allows 256
_ID, _START, _END = (
    AxisStep("attribute", NodeTest((NodeKind.ATTRIBUTE,), name, NAMESPACE)) for name in ("id", "start", "end")
)


class XPathRunner:
    def __init__(self) -> None:
        self._shards: dict[str, tuple[int, Shard]] = {}
        self._process = psutil.Process()

    def run(self, request: XPathRequest) -> tuple[list[list[ShardHit]], bool]:
        """The hits in each shard that was reached, and whether there are more."""
        query = _PreparedQuery(request.text, request.variables, request.rows + 1, request.shortcuts)
        results: list[list[ShardHit]] = []
        rows, characters = request.rows, MAX_RESULT_CHARACTERS
        try:
            for path, chosen in request.shards:
                shard = self._open(path)
                results.append([])
                documents = np.arange(len(shard.keys)) if chosen is None else np.array(chosen)
                for hit in query.hits(shard, documents):
                    if rows <= 0 or characters <= 0:
                        return results, True
                    results[-1].append(hit)
                    rows -= 1
                    characters -= len(hit[2]) if isinstance(hit[2], str) else len(str(hit[2]))
            return results, False
        finally:
            self._tidy(request)

    def _open(self, path: str) -> Shard:
        try:
            written = Path(path).stat().st_mtime_ns  # a rebuild gives a mended file its old name
            if path in self._shards and self._shards[path][0] == written:
                return self._shards[path][1]
            shard = Shard(Path(path))
        except (OSError, ValueError):
            raise MissingShardError(path) from None
        if len(self._shards) < _MAX_OPEN:
            self._shards[path] = written, shard
        return shard

    def _tidy(self, request: XPathRequest) -> None:
        if all(chosen is None for _, chosen in request.shards):  # then any other file has been replaced
            self._shards = {path: self._shards[path] for path, _ in request.shards if path in self._shards}
        if getattr(self._process.memory_info(), "shared", 0) > _MAPPED_BUDGET:
            for _, shard in self._shards.values():
                shard.release()


class _PreparedQuery:
    def __init__(
        self, text: str, variables: Mapping[str, tuple[Atom, ...]], rows: int, shortcuts: bool
    ) -> None:
        self._text, self._variables, self._rows = text, variables, rows
        self._complaint = None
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

    def hits(self, shard: Shard, documents: Array) -> Iterator[ShardHit]:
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
        values = values.where(np.arange(min(len(values), self._rows)))
        nodes = values.items if values.type == "node" else np.full(len(values), -1)
        yield from _found(shard, documents[values.owners].tolist(), plain(shard, values), nodes)

    def _saxon_hits(self, shard: Shard, documents: Array) -> Iterator[ShardHit]:
        try:
            documents = documents[could_match(shard, self._expression, documents)]
        except RecursionError:
            self._expression = Opaque()
        if not len(documents):
            return
        projection = Projection(shard, self._expression, documents)
        for document in documents.tolist():
            saxon = self._saxon
            try:
                items = saxon.run(projection.xml(document))
            except QueryError as error:
                failure = DocumentError(str(error))
                failure.key = shard.keys[document]
                raise failure from None
            nodes = np.array([-1 if item.element is None else item.element for item in items], np.int64)
            if (placed := nodes >= 0).any():
                nodes[placed] = np.append(document, projection.elements(document))[nodes[placed]]
            unwritten = placed & np.array([item.value is None for item in items], bool)
            markup = shard.markup(nodes[unwritten])
            values = (
                next(markup) if lacks else item.value for item, lacks in zip(items, unwritten, strict=True)
            )
            yield from _found(shard, [document] * len(items), values, nodes)
        shard.release()  # or this worker would come to hold all the archive's XML


def _found(shard: Shard, documents: Sequence[int], values: Iterable[Any], nodes: Array) -> Iterator[ShardHit]:
    """Each value with the innermost segment that holds its node; -1 stands for no node."""
    columns = np.full((3, len(nodes)), None, object)
    climbing = one_each(nodes, "node")
    while len(climbing := climbing.where(climbing.items >= 0)):
        ids = walk(shard, climbing.items, _ID)
        parents = shard.parent[climbing.items]
        if len(ids):
            rows, segments = climbing.owners[ids.owners], climbing.items[ids.owners]
            columns[0, rows] = texts(shard, shard.value[ids.items])
            for column, step in ((1, _START), (2, _END)):
                times = walk(shard, segments, step)
                columns[column, rows[times.owners]] = shard.numbers[shard.value[times.items]].tolist()
            parents[ids.owners] = -1
        climbing = Sequences(climbing.owners, parents, "node")
    segment_ids, starts, ends = columns.tolist()
    return zip(documents, segment_ids, values, starts, ends, strict=True)
