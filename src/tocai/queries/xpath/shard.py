"""Many documents in one memory-mapped file, laid out for array arithmetic.

Nodes are numbered by name, and within a name in document order. So every node test is one range of
numbers, and a query touches only the pages of the names that it mentions. The document nodes come first:
node `n` is document `n`. `pre` is a node's place in document order, and `by_pre` leads back.
`children` lists the children of node 0, then those of node 1, and so on, and `child_place` leads back.
"""

import json
import mmap
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tocai.queries.xpath.expressions import NodeTest
from tocai.queries.xpath.tree import COMPOSITE, Array, Name, NodeKind, NodeTree
from tocai.schemas.terms import NAMESPACE

_TAG_NAME = re.compile(rb"<[^ \t\r\n/>]+")
_BYTES_SEARCHED_A_STRING = 500  # in the time that it takes to decode and test one
_BLOCK = 128  # strings
_MOST_RANGES = 500  # remembered; the names that queries make up are without number
_Item = TypeVar("_Item", Name, bytes, str)


def shard_bytes(keys: Sequence[str], trees: Sequence[NodeTree]) -> Iterator[bytes | memoryview]:
    """The file, in pieces. Equal documents give equal bytes, whether parsed or taken from another shard."""
    names, name_codes = _merged([tree.names for tree in trees])
    strings, string_codes = _merged([tree.strings for tree in trees])
    scopes, scope_codes = _merged([tree.scopes for tree in trees])
    numbers = np.empty(len(strings))
    numbers[np.concatenate(string_codes)] = np.concatenate([tree.numbers for tree in trees])
    firsts = list(accumulate((len(tree.name) for tree in trees), initial=0))
    name = np.concatenate([codes[tree.name] for tree, codes in zip(trees, name_codes, strict=True)])
    pre = np.argsort(name.astype(np.min_scalar_type(len(names))), kind="stable").astype(np.int32)
    by_pre = np.empty_like(pre)
    by_pre[pre] = np.arange(len(pre))

    def column(parts: Iterator[Array]) -> Array:
        return np.concatenate(list(parts)).astype(np.int32, copy=False)[pre]

    parent = by_pre[column(tree.parent + first for tree, first in zip(trees, firsts, strict=False))]
    parent[: len(trees)] = -1
    bounds = [0, *np.cumsum(np.bincount(name, minlength=len(names))).tolist()]
    placed = bounds[bisect_left(names, Name(NodeKind.TEXT))]  # documents and elements
    scope = column(codes[tree.scope] for tree, codes in zip(trees, scope_codes, strict=True))
    value = column(
        np.append(codes, COMPOSITE)[tree.value] for tree, codes in zip(trees, string_codes, strict=True)
    )
    attributes = bounds[bisect_left(names, Name(NodeKind.ATTRIBUTE))]
    families = np.sort(parent[len(trees) : attributes].astype(np.int64) << 32 | pre[len(trees) : attributes])
    children, child_place = by_pre[families & 0xFFFFFFFF], np.zeros(attributes, np.int32)
    child_place[children] = np.arange(len(children))
    sizes = np.bincount(families >> 32, minlength=placed + 1)
    columns = {
        "pre": pre,
        "by_pre": by_pre,
        "parent": parent,
        "end": column(tree.end + first for tree, first in zip(trees, firsts, strict=False)),
        "value": value,
        "children": children,
        "child_place": child_place,
        "family": (sizes.cumsum() - sizes).astype(np.int32),
        **_segments(names, bounds, placed, parent, value, numbers),
        "start": column(tree.start for tree in trees)[:placed],
        "stop": column(tree.stop for tree in trees)[:placed],
        "scope": scope[:placed].astype(np.min_scalar_type(len(scopes))),
        "declaring": by_pre[
            np.concatenate([tree.declaring + first for tree, first in zip(trees, firsts, strict=False)])
        ],
        "numbers": numbers,
        "offsets": np.cumsum([0, *map(len, strings)]).astype(np.uint32),
    }
    blocks = [
        b"".join(strings),
        *(array.view(np.uint8).data for array in columns.values()),
        *(t.xml for t in trees),
    ]
    places = list(accumulate((len(block) + -len(block) % 8 for block in blocks), initial=0))
    for block in blocks:
        yield block
        yield bytes(-len(block) % 8)
    footer = {
        "keys": list(keys),
        "names": names,
        "bounds": bounds,
        "scopes": scopes,
        "columns": {
            key: (array.dtype.str, len(array), at)
            for (key, array), at in zip(columns.items(), places[1:], strict=False)
        },
        "xml": places[len(columns) + 1 :],
    }
    yield json.dumps(footer).encode()
    yield places[-1].to_bytes(8, "little")


def _segments(
    names: list[Name], bounds: list[int], placed: int, parent: Array, value: Array, numbers: Array
) -> dict[str, Array]:
    """The innermost segment around each element, from 1, and each segment's id and times."""

    def ours(local: str) -> slice:
        first = Name(NodeKind.ATTRIBUTE, local, NAMESPACE)
        last = first._replace(uri=f"{NAMESPACE} ")
        return slice(bounds[bisect_left(names, first)], bounds[bisect_left(names, last)])

    ids = ours("id")
    segment = np.zeros(placed, np.int32)
    segment[parent[ids]] = np.arange(ids.stop - ids.start) + 1
    times = np.full((2, ids.stop - ids.start + 1), np.nan)
    for row, attributes in zip(times, (ours("start"), ours("end")), strict=True):
        row[segment[parent[attributes]]] = numbers[value[attributes]]
    times[:, 0] = np.nan
    climbing = reached = np.flatnonzero(segment == 0)
    while len(climbing):
        reached = parent[reached]
        climbing, reached = climbing[reached >= 0], reached[reached >= 0]
        segment[climbing] = segment[reached]
        climbing, reached = climbing[unknown := segment[climbing] == 0], reached[unknown]
    return {
        "segment": segment.astype(np.min_scalar_type(times.shape[1])),
        "segment_id": np.append(np.int32(0), value[ids]),
        "segment_start": times[0],
        "segment_end": times[1],
    }


def _merged(tables: list[list[_Item]]) -> tuple[list[_Item], list[Array]]:
    """The sorted union, and where each table's items are in it."""
    merged = sorted(set(chain.from_iterable(tables)))
    place = dict(zip(merged, range(len(merged)), strict=True))
    return merged, [np.array(list(map(place.__getitem__, table)), np.int32) for table in tables]


class Shard:
    """Raises OSError or ValueError for a file that is missing or incomplete."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        footer = json.loads(self._map[int.from_bytes(self._map[-8:], "little") : -8])
        self.keys: list[str] = footer["keys"]
        self.names = [Name(*name) for name in footer["names"]]
        self._bounds: list[int] = footer["bounds"]
        self._scopes = [scope.encode() for scope in footer["scopes"]]
        self._xml_at: list[int] = footer["xml"]
        self._ranked = "", (0, True)
        self.roots = np.arange(len(self.keys))  # every document
        self._ranges: dict[NodeTest, tuple[int, int]] = {}
        columns: dict[str, Array] = {
            key: np.frombuffer(self._map, *place) for key, place in footer["columns"].items()
        }
        self.pre, self.by_pre, self.parent = columns["pre"], columns["by_pre"], columns["parent"]
        self.end, self.value, self.numbers = columns["end"], columns["value"], columns["numbers"]
        self.start, self.stop = columns["start"], columns["stop"]
        self._scope, self._offsets = columns["scope"], columns["offsets"]
        self._offset_of = self._offsets.data  # quicker for one at a time
        self.children, self.child_place = columns["children"], columns["child_place"]
        self._family, self._segment = columns["family"], columns["segment"]
        self._segment_id, self.declaring = columns["segment_id"], columns["declaring"]
        self._segment_times = columns["segment_start"], columns["segment_end"]

    @cached_property
    def start_tags(self) -> Array:
        return np.array([f"<{name.written}>".encode() for name in self.names], object)

    @cached_property
    def end_tags(self) -> Array:
        return np.array([f"</{name.written}>".encode() for name in self.names], object)

    def range(self, test: NodeTest) -> tuple[int, int]:
        """The nodes that pass the test are those from the first number up to the second."""
        if (found := self._ranges.get(test)) is None:
            passing = [index for index, name in enumerate(self.names) if test.passes(name)]
            found = (self._bounds[passing[0]], self._bounds[passing[-1] + 1]) if passing else (0, 0)
            if len(self._ranges) >= _MOST_RANGES:
                self._ranges.clear()
            self._ranges[test] = found
        return found

    def is_one_name(self, low: int, high: int) -> bool:
        """Whether this range is in document order."""
        return low == high or self._bounds[bisect_right(self._bounds, low)] >= high

    def name_indexes(self, nodes: Array) -> Array:
        return np.searchsorted(self._bounds, nodes, "right") - 1

    def families(self, nodes: Array) -> tuple[Array, Array]:
        """Where each node's children start and stop in `children`."""
        return self._family.take(nodes, mode="clip"), self._family[1:].take(nodes, mode="clip")

    def segments(self, nodes: Array) -> tuple[list[str | None], list[float | None], list[float | None]]:
        """The id, start and end of the innermost segment around each node."""
        holders = np.where(nodes < len(self.start), nodes, self.parent.take(nodes))
        found = self._segment.take(holders).astype(np.intp)
        ids: list[Any] = self.strings(self._segment_id.take(found))
        starts, ends = (times.take(found) for times in self._segment_times)
        columns = ids, starts.tolist(), ends.tolist()
        if np.count_nonzero(np.isnan(starts + ends)):
            for column, lacking in zip(columns, (found == 0, np.isnan(starts), np.isnan(ends)), strict=True):
                for place in lacking.nonzero()[0].tolist():
                    column[place] = None
        return columns

    def documents(self, nodes: Array) -> Array:
        return self.pre[: len(self.keys)].searchsorted(self.pre[nodes], "right") - 1

    def _extents(self, codes: Array) -> Iterator[tuple[int, int]]:
        return zip(self._offsets.take(codes).tolist(), self._offsets[1:].take(codes).tolist(), strict=True)

    def strings(self, codes: Array) -> list[str]:
        data = self._map
        return [data[first:last].decode() for first, last in self._extents(codes)]

    def _stored(self, code: int) -> bytes:
        return self._map[self._offset_of[code] : self._offset_of[code + 1]]

    def _first_from(self, text: bytes) -> int:
        return bisect_left(range(len(self.numbers)), text, key=self._stored)

    def rank(self, text: str) -> tuple[int, bool]:
        """The code of the first stored string that is not below this one, and whether it is this one."""
        if text != self._ranked[0]:  # a query often asks twice running
            code = self._first_from(wanted := text.encode())
            self._ranked = text, (code, code < len(self.numbers) and self._stored(code) == wanted)
        return self._ranked[1]

    def starting_with(self, text: str) -> tuple[int, int]:
        """The codes of the stored strings that do are those from the first number up to the second."""
        return self._first_from(text.encode()), self._first_from(text.encode() + b"\xff")

    def may_contain(self, text: str, codes: Array) -> Array | None:
        """Whether the text begins in each of these stored strings. None if they are sooner read."""
        if len(codes) < _BLOCK:
            return None
        # Strings of one sort lie together, so most blocks of the table need no search.
        is_wanted = np.zeros(len(self.numbers) // _BLOCK + 3, bool)
        is_wanted[1:][codes // np.intp(_BLOCK)] = True
        edges = np.minimum(
            (is_wanted[1:] != is_wanted[:-1]).nonzero()[0] * _BLOCK, len(self.numbers)
        ).tolist()
        runs = list(zip(edges[::2], edges[1::2], strict=True))
        offsets, needle = self._offset_of, text.encode()
        if len(codes) * _BYTES_SEARCHED_A_STRING < sum(offsets[stop] - offsets[code] for code, stop in runs):
            return None
        found = np.zeros(len(self.numbers), bool)
        for code, stop in runs:
            while (place := self._map.find(needle, offsets[code], offsets[stop])) >= 0:
                code = bisect_right(offsets, place, code)
                found[code - 1] = True
        return found.take(codes)

    def xml(self, document: int) -> memoryview:
        at = self._xml_at[document]
        return memoryview(self._map)[at : at + int(self.stop[document])]

    def release(self, start: int = 0) -> None:
        """Give its pages back to the system's cache, from which they return when they are next read."""
        if sys.platform != "win32":
            self._map.madvise(mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE)

    def release_xml(self) -> None:
        self.release(self._xml_at[0])

    def markup(self, nodes: Array) -> Iterator[str]:
        """Each element or document as XML that stands alone."""
        columns = self.documents(nodes), self.start[nodes], self.stop[nodes], self._scope[nodes]
        for document, start, stop, scope in zip(*(column.tolist() for column in columns), strict=True):
            at = self._xml_at[document]
            xml = self._map[at + start : at + stop]
            if scope and (tag := _TAG_NAME.match(xml)):
                xml = tag[0] + self._scopes[scope] + xml[tag.end() :]
            yield xml.decode()

    def tree(self, document: int) -> NodeTree:
        """A document again, so that a changed shard is rebuilt without parsing what it already held."""
        first = int(self.pre[document])
        nodes = self.by_pre[first : self.end[document]]
        names, name = np.unique(self.name_indexes(nodes), return_inverse=True)
        codes, value = np.unique(np.append(self.value[nodes], [COMPOSITE, 0]), return_inverse=True)

        def placed(column: Array) -> Array:
            return np.where(nodes < len(column), column.take(nodes, mode="clip"), 0)

        scopes, scope = np.unique(placed(self._scope), return_inverse=True)
        parent = self.pre[self.parent[nodes]] - first
        parent[0] = -1
        return NodeTree(
            self.xml(document),
            [*(self.names[index] for index in names), Name(NodeKind.TEXT)],  # named even if there is none
            [self._map[first:last] for first, last in self._extents(codes[1:])],
            self.numbers[codes[1:]],
            [self._scopes[index].decode() for index in scopes],
            name.astype(np.int32),
            parent,
            self.end[nodes] - first,
            (value[:-2] - 1).astype(np.int32),
            placed(self.start),
            placed(self.stop),
            scope.astype(np.int32),
            self.pre[self.declaring[self.documents(self.declaring) == document]] - first,
        )
