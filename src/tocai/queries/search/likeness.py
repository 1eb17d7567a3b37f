"""The segments that look most like a picture: by embeddings where both have them, and else by descriptors.

Every shot that passes the filters is compared, and no facets are counted.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from tocai.archive.commit import find, require
from tocai.archive.keys import KEY_SPAN
from tocai.archive.tables import looks, segments
from tocai.errors import InputError, NotFoundError
from tocai.model import Segment
from tocai.model.likeness import PACKED_SIZE, distances, pack
from tocai.queries.search.filters import Filters
from tocai.queries.search.shown import Embeddings, prober_like, ranked

_RECORD = np.dtype([("place", "<u4"), ("look", "u1", PACKED_SIZE)])
_PROGRAMMES_AT_ONCE = 16


class Alike(NamedTuple):
    distance: float
    key: int
    frame: float | None = None  # the second of the view that was compared


def most_alike(
    connection: Connection, filters: Filters, like: str | Segment, count: int, embeddings: Embeddings | None
) -> tuple[list[Alike], int]:
    """The nearest `count` segments, and how many were compared."""
    own_key, wanted = (0, pack(like)) if isinstance(like, Segment) else _stored(connection, like)
    prober = embeddings and (
        prober_like(connection, embeddings.index, own_key) if own_key else embeddings.prober
    )
    if wanted is None and not prober:
        raise InputError(
            "that segment has no picture descriptors; choose a shot of analysed video, or an image"
        )
    found, total, embedded = list[Alike](), 0, list[int]()
    if embeddings and prober:
        ranking = ranked(connection, filters, embeddings.index, prober)
        others = ranking.keys[ranking.keys != own_key]
        found = [
            Alike(max(0.0, -score), key, at)
            for key, (score, at) in ranking.of(others[:count].tolist()).items()
        ]
        total, embedded = len(others), ranking.programmes
    if wanted:
        nearest, compared = _by_descriptors(connection, filters, own_key, wanted, count, set(embedded))
        found, total = [*found, *nearest], total + compared
    return sorted(found)[:count], total


def _by_descriptors(
    connection: Connection,
    filters: Filters,
    own_key: int,
    wanted: bytes,
    count: int,
    passed_over: Collection[int],
) -> tuple[list[Alike], int]:
    query, allowed = select(looks), None
    if filters.query.asks_of_programme:
        query = query.where(looks.c.description.in_(filters.programme_keys()))
    if filters.has_text or filters.query.measures or any(choice is not None for choice in filters.choices):
        allowed = np.sort(np.fromiter(connection.scalars(filters.select(segments.c.key)), np.int64))
    keys, nearness, total = np.empty(0, np.int64), np.empty(0, np.float32), 0
    for some in connection.execute(query.execution_options(yield_per=_PROGRAMMES_AT_ONCE)).partitions():
        if not (rows := [row for row in some if row.description not in passed_over]):
            continue
        records = np.frombuffer(b"".join(data for _, data in rows), _RECORD)
        sizes = [len(data) // _RECORD.itemsize for _, data in rows]
        found = np.repeat(np.array([key for key, _ in rows], np.int64) * KEY_SPAN, sizes) + records["place"]
        chosen = found != own_key
        if allowed is not None:
            chosen &= np.searchsorted(allowed, found, "right") > np.searchsorted(allowed, found)
        if not chosen.any():
            continue
        measured = distances(wanted, records["look"][chosen])
        total += int(np.isfinite(measured).sum())
        is_near = measured <= nearness[-1] if 0 < count == len(keys) else np.isfinite(measured)
        keys, nearness = np.append(keys, found[chosen][is_near]), np.append(nearness, measured[is_near])
        best = np.lexsort((keys, nearness))[:count]
        keys, nearness = keys[best], nearness[best]
    return list(map(Alike, nearness.tolist(), keys.tolist())), total


def _stored(connection: Connection, name: str) -> tuple[int, bytes | None]:
    # Either id may hold a `#` itself.
    splits = [(name[:at], name[at + 1 :]) for at, character in enumerate(name[:300]) if character == "#"]
    if not splits:
        raise InputError(f"{name!r} names no segment; write it as ID#SEGMENT, such as match#s3")
    id, segment = next((split for split in splits if find(connection, split[0])), splits[0])
    description = require(find(connection, id), id).key
    wanted = select(segments.c.key).where(segments.c.description == description, segments.c.id == segment)
    key = connection.scalar(wanted) if segment.isprintable() else None
    if key is None:
        raise NotFoundError(f"{id} has no segment {segment!r}; `tocai show {id}` lists them")
    data = connection.scalar(select(looks.c.data).where(looks.c.description == description))
    records = np.frombuffer(data or b"", _RECORD)
    return key, records["look"][records["place"] == key % KEY_SPAN].tobytes() or None
