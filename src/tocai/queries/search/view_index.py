"""The vector index over all views: a cache that follows the change log.

NumKong, the kernels of USearch, scans it whole on every core, as fast as memory can be read. A graph finds
only the nearest few, and misses some of those for a text, which lies far from all pictures. Counts and
filters need every match.
"""

import os
import threading
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, func, select

from tocai.archive import views
from tocai.archive.store import Store
from tocai.archive.tables import changes, descriptions
from tocai.archive.tables import views as views_table
from tocai.model.embeddings import Packed, Probe, on_one_clock, save_whole, times_of

# A change rewrites one shard, of 25 MB at most unless a single programme has more.
_SHARD_VIEWS = 1 << 15
_TIMES_BYTES = 24

_v, _d = views_table.c, descriptions.c


class Model(NamedTuple):
    name: str
    sources: tuple[str, ...]  # the places that it was loaded from, the latest first


class Matches(NamedTuple):
    """Views in the order of their programmes and times."""

    times: NDArray[np.int64]  # start, frame and end, `on_one_clock`
    products: NDArray[np.int64]  # with the probe


class Depictions(NamedTuple):
    times: NDArray[np.int64]  # as those of views
    confidences: NDArray[np.float64]

    def as_matches(self, probe: Probe) -> Matches:
        """Each has the least score that a match can have, and its confidence on top."""
        return Matches(self.times, probe.floor + np.rint(self.confidences / probe.unit).astype(np.int64))


@dataclass(frozen=True, slots=True)
class _VectorShard:
    model: str
    programmes: frozenset[int]
    times: NDArray[np.int64]
    vectors: Packed


class IndexedViews:
    """The index at one moment of the archive."""

    def __init__(self, models: Sequence[Model], shards: dict[str, _VectorShard]) -> None:
        self.models, self.shards = models, shards
        self.depictions: dict[tuple[str, ...], Depictions] = {}  # by label, once read

    def matching(self, model: str, probe: Probe, programmes: Collection[int]) -> Matches:
        """Every view that reaches the probe's floor in these programmes, and perhaps some in others."""
        shards = [s for s in self._of(model) if not s.programmes.isdisjoint(programmes)]
        with ThreadPoolExecutor(os.cpu_count(), "tocai-views") as pool:
            found = [Matches(np.empty((0, 3), np.int64), np.empty(0, np.int64))]
            found += pool.map(partial(_scan, probe), shards)
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def around(self, model: str | None, programme: int) -> tuple[NDArray[np.int64], Packed] | None:
        """The times and vectors of a programme's views, with those of its neighbours."""
        return next(((s.times, s.vectors) for s in self._of(model) if programme in s.programmes), None)

    def _of(self, model: str | None) -> Iterator[_VectorShard]:
        return (shard for shard in self.shards.values() if shard.model == model)


class ViewIndex:
    """Its files are named after what they hold, so any number of processes can share them."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._version: int | None = None
        self._views = IndexedViews((), {})
        self.shots: dict[int, tuple[int, NDArray[np.int64]]] = {}  # by programme: its change, and its shots

    def at(self, connection: Connection) -> IndexedViews:
        version = connection.scalar(select(func.max(changes.c.number)))
        with self._lock:
            if version != self._version:
                self._views, self._version = self._caught_up(connection), version
            return self._views

    def _caught_up(self, connection: Connection) -> IndexedViews:
        size = (func.length(_v.times) // _TIMES_BYTES).label("size")
        listing = views.current(_d.key, _d.change, _v.model, _v.source, _v.digest, size).where(size > 0)
        rows = connection.execute(listing.order_by(_v.model, _d.key)).all()
        folder, models, shards = self._store.cache_dir / "views", [], {}
        for model, group in groupby(rows, lambda row: row.model):
            own = list(group)
            latest_first = sorted(own, key=lambda row: -row.change)
            models.append(Model(model, tuple(dict.fromkeys(row.source for row in latest_first))))
            for block in _blocks(own):
                name = sha256(repr([(row.key, row.digest) for row in block]).encode()).hexdigest()[:32]
                shards[name] = self._views.shards.get(name) or _shard(
                    connection, block, folder / f"{name}.npy"
                )
        for file in folder.glob("*.npy"):
            if file.stem not in shards:
                with suppress(OSError):
                    file.unlink()
        return IndexedViews(models, shards)


def _blocks(rows: Sequence[Row[Any]]) -> Iterator[Sequence[Row[Any]]]:
    """Halving aligned ranges of keys keeps a change to one programme from moving any other boundary."""
    if len(rows) == 1 or sum(row.size for row in rows) <= _SHARD_VIEWS:
        yield rows
        return
    bit = (rows[0].key ^ rows[-1].key).bit_length() - 1
    middle = bisect_left(rows, rows[-1].key >> bit << bit, key=lambda row: row.key)
    yield from _blocks(rows[:middle])
    yield from _blocks(rows[middle:])


def _shard(connection: Connection, block: Sequence[Row[Any]], file: Path) -> _VectorShard:
    def stored(column: Any) -> bytes:
        own = _v.model == block[0].model, _d.key.between(block[0].key, block[-1].key)
        return b"".join(connection.scalars(views.current(column).where(*own).order_by(_d.key)))

    owners = np.repeat([row.key for row in block], [row.size for row in block])
    times = on_one_clock(owners[:, None], times_of(stored(_v.times)))
    try:
        vectors = np.load(file, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        vectors = np.frombuffer(stored(_v.vectors), np.int8).reshape(len(times), -1)
        with suppress(OSError):  # without a file they stay in memory
            save_whole(vectors, file)
            vectors = np.load(file, mmap_mode="r")
    return _VectorShard(block[0].model, frozenset(row.key for row in block), times, vectors)


def _scan(probe: Probe, shard: _VectorShard) -> Matches:
    import numkong

    products = np.asarray(numkong.cdist(shard.vectors, probe.vector[None], "dot")).ravel().astype(np.int64)
    rows = np.flatnonzero(products >= probe.floor)
    return Matches(shard.times.take(rows, axis=0), products[rows])
