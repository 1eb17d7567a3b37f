"""Many documents in one memory-mapped file, laid out for array arithmetic.

Nodes are numbered by name, and within a name in document order. So every node test is one range of
numbers, and a query touches only the pages of the names that it mentions. The document nodes come first:
node `n` is document `n`. `pre` is a node's place in document order, and `by_pre` leads back.
"""

import json
import mmap
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from tocai.queries.xpath.expressions import NodeTest
from tocai.queries.xpath.tree import COMPOSITE, Array, Name, NodeKind, NodeTree

_TAG_NAME = re.compile(rb"<[^ \t\r\n/>]+")
_BYTES_SEARCHED_A_STRING = 500  # in the time that it takes to decode and test one
_Item = TypeVar("_Item", Name, bytes, str)


def shard_bytes(keys: Sequence[str], trees: Sequence[NodeTree]) -> Iterator[bytes]:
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
    placed = np.count_nonzero(name < bisect_left(names, Name(NodeKind.TEXT)))  # documents and elements
    scope = column(codes[tree.scope] for tree, codes in zip(trees, scope_codes, strict=True))
    columns = {
        "pre": pre,
        "by_pre": by_pre,
        "parent": parent,
        "end": column(tree.end + first for tree, first in zip(trees, firsts, strict=False)),
        "value": column(
            np.append(codes, COMPOSITE)[tree.value] for tree, codes in zip(trees, string_codes, strict=True)
        ),
        "start": column(tree.start for tree in trees)[:placed],
        "stop": column(tree.stop for tree in trees)[:placed],
        "scope": scope[:placed].astype(np.min_scalar_type(len(scopes))),
        "numbers": numbers,
        "offsets": np.cumsum([0, *map(len, strings)]).astype(np.uint32),
    }
    blocks = [*(array.tobytes() for array in columns.values()), b"".join(strings), *(t.xml for t in trees)]
    places = list(accumulate((len(block) + -len(block) % 8 for block in blocks), initial=0))
    for block in blocks:
        yield block
        yield bytes(-len(block) % 8)
    footer = {
        "keys": list(keys),
        "names": names,
        "bounds": [0, *np.cumsum(np.bincount(name, minlength=len(names))).tolist()],
        "scopes": scopes,
        "columns": {
            key: (array.dtype.str, len(array), at)
            for (key, array), at in zip(columns.items(), places, strict=False)
        },
        "places": places[len(columns) :],
    }
    yield json.dumps(footer).encode()
    yield places[-1].to_bytes(8, "little")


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
        self.bounds = np.array(footer["bounds"])
        self._scopes = [scope.encode() for scope in footer["scopes"]]
        self._strings_at, *self._xml_at = footer["places"]
        self._ranges: dict[NodeTest, tuple[int, int]] = {}
        columns: dict[str, Array] = {
            key: np.frombuffer(self._map, *place) for key, place in footer["columns"].items()
        }
        self.pre, self.by_pre, self.parent = columns["pre"], columns["by_pre"], columns["parent"]
        self.end, self.value, self.numbers = columns["end"], columns["value"], columns["numbers"]
        self.start, self.stop = columns["start"], columns["stop"]
        self._scope, self._offsets = columns["scope"], columns["offsets"]

    def range(self, test: NodeTest) -> tuple[int, int]:
        """The nodes that pass the test are those from the first number up to the second."""
        if test not in self._ranges:
            passing = [index for index, name in enumerate(self.names) if test.passes(name)]
            if not passing:
                if test.local is test.uri is None:  # names that queries make up are without number
                    self._ranges[test] = 0, 0
                return 0, 0
            self._ranges[test] = int(self.bounds[passing[0]]), int(self.bounds[passing[-1] + 1])
        return self._ranges[test]

    def is_one_name(self, low: int, high: int) -> bool:
        """Whether this range is in document order."""
        return low == high or bool(self.bounds[self.bounds.searchsorted(low, "right")] >= high)

    def name_indexes(self, nodes: Array) -> Array:
        return self.bounds.searchsorted(nodes, "right") - 1

    def documents(self, nodes: Array) -> Array:
        return self.pre[: len(self.keys)].searchsorted(self.pre[nodes], "right") - 1

    def _encoded(self, codes: Array) -> list[bytes]:
        data, at = self._map, self._strings_at
        bounds = zip(self._offsets[codes].tolist(), self._offsets[codes + 1].tolist(), strict=True)
        return [data[at + first : at + last] for first, last in bounds]

    def strings(self, codes: Array) -> list[str]:
        return [text.decode() for text in self._encoded(codes)]

    def rank(self, text: str) -> tuple[int, bool]:
        """The code of the first stored string that is not below this one, and whether it is this one."""
        data, at, offsets, wanted = self._map, self._strings_at, self._offsets.data, text.encode()

        def stored(code: int) -> bytes:
            return data[at + offsets[code] : at + offsets[code + 1]]

        code = bisect_left(range(len(self.numbers)), wanted, key=stored)
        return code, code < len(self.numbers) and stored(code) == wanted

    def may_contain(self, text: str, wanted: int) -> Array | None:
        """Whether the text begins in each stored string. None if `wanted` of them are sooner read."""
        at, offsets, needle = self._strings_at, self._offsets.data, text.encode()
        if wanted * _BYTES_SEARCHED_A_STRING < offsets[-1]:
            return None
        found, code = np.zeros(len(self.numbers), bool), 0
        while (place := self._map.find(needle, at + offsets[code], at + offsets[-1])) >= 0:
            code = bisect_right(offsets, place - at, code)
            found[code - 1] = True
        return found

    def xml(self, document: int) -> bytes:
        at = self._xml_at[document]
        return self._map[at : at + int(self.stop[document])]

    def release(self) -> None:
        """Give its pages back to the system's cache, from which they return when they are next read."""
        if sys.platform != "win32":
            self._map.madvise(mmap.MADV_DONTNEED)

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
            self._encoded(codes[1:]),
            self.numbers[codes[1:]],
            [self._scopes[index].decode() for index in scopes],
            name.astype(np.int32),
            parent,
            self.end[nodes] - first,
            (value[:-2] - 1).astype(np.int32),
            placed(self.start),
            placed(self.stop),
            scope.astype(np.int32),
        )
