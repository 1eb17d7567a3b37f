"""The segments that show what a text describes, or that look like a picture, by their views' embeddings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from tocai.archive import views
from tocai.archive.tables import descriptions, segments
from tocai.archive.tables import views as views_table
from tocai.errors import InputError
from tocai.model.embeddings import Probe, on_one_clock, own_seconds, picture_probe
from tocai.queries.search.filters import Filters, fetched
from tocai.queries.search.totals import ArchiveTotals
from tocai.queries.search.view_index import Depictions, Matches, ViewIndex

# From a model's name and the places that it was loaded from. None if that model cannot be asked.
Prober = Callable[[str, Sequence[str]], Probe | None]

_ARTICLE = re.compile(r"^(?:an?|the) ", re.IGNORECASE)
_ROW_BITS = 32

_s, _d = segments.c, descriptions.c
_SPAN = (_s.key, _s.description, _s.start, _s.end)


@dataclass(frozen=True, slots=True)
class Embeddings:
    """What a search by views needs besides the database. `prober` is for its `shows`, or its image."""

    index: ViewIndex
    prober: Prober | None


class Ranking(NamedTuple):
    """Every matching segment, the best first."""

    keys: NDArray[np.int64]
    scores: NDArray[np.float64]
    frames: NDArray[np.int64]  # of their best views, `on_one_clock`
    programmes: list[int]  # those that were looked at

    def of(self, keys: Sequence[int]) -> dict[int, tuple[float, float]]:
        """The score of each of these segments, and the second of its best view."""
        rows = np.flatnonzero(np.isin(self.keys, keys))
        return {
            int(self.keys[row]): (float(self.scores[row]), own_seconds(int(self.frames[row]))) for row in rows
        }


def showing(
    connection: Connection, totals: ArchiveTotals, filters: Filters, embeddings: Embeddings | None
) -> Ranking:
    """A question that names a concept also finds its depictions, since "a woman" fits no picture closely."""
    if not (embeddings and embeddings.prober and (indexed := embeddings.index.at(connection)).models):
        raise InputError("no programme has the layer pictures yet; add its media again, --with pictures")
    name = _ARTICLE.sub("", filters.query.shows or "")
    labels = tuple(sorted({tally[1] for tally in totals.having(["depiction"], totals.spellings([name]))}))
    if labels and labels not in indexed.depictions:
        indexed.depictions[labels] = _depictions(connection, labels)
    return ranked(connection, filters, embeddings.index, embeddings.prober, indexed.depictions.get(labels))


def ranked(
    connection: Connection,
    filters: Filters,
    index: ViewIndex,
    prober: Prober,
    depictions: Depictions | None = None,
) -> Ranking:
    """The filters choose the segments, and then each is as good as the best view that it holds."""
    indexed, allowed = index.at(connection), _allowed(connection, filters)
    found = [(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64))]
    looked_at: list[int] = []
    for model in indexed.models:
        if (changes := allowed.get(model.name)) and (probe := prober(*model)):
            looked_at += changes
            sets = [indexed.matching(model.name, probe, changes)]
            sets += [depictions.as_matches(probe)] if depictions else []
            holders = {key: changes[key] for matches in sets for key in _with(matches, changes)}
            spans = _spans(connection, filters, index, dict(sorted(holders.items())))
            for matches in sets:
                held, best = _best_views(spans, matches)
                scores = matches.products[best] * probe.unit + probe.offset
                found.append((spans[held, 0], scores, matches.times[best, 1]))
    keys, scores, frames = map(np.concatenate, zip(*found, strict=True))
    _, rows = np.unique(keys, return_index=True)
    rows = rows[_passing(filters, keys[rows])]
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return Ranking(keys[rows], scores[rows], frames[rows], looked_at)


def prober_like(connection: Connection, index: ViewIndex, key: int) -> Prober | None:
    """For what is like a stored segment: by its view that lies nearest to its key frame."""
    row = connection.execute(select(*_SPAN, _s.key_frame).where(_s.key == key)).one()
    own = connection.scalar(views.current(views_table.c.model).where(_d.key == row.description))
    if (around := index.at(connection).around(own, row.description)) is None:
        return None
    times, vectors = around
    first, stop = (int(end[0]) for end in _held(_on_clock([tuple(row)[:4]]), times))
    if first >= stop:
        return None
    wanted = on_one_clock(row.description, 1000 * (row.key_frame or row.start or 0))
    probe = picture_probe(vectors[first + np.argmin(abs(times[first:stop, 1] - wanted))])
    return lambda model, _: probe if model == own else None


def _allowed(connection: Connection, filters: Filters) -> dict[str, dict[int, int]]:
    """By model, the programmes that the filters admit, each with the number of its last change."""
    listing = views.current(views_table.c.model, _d.key, _d.change).where(*filters.of_programme)
    allowed: dict[str, dict[int, int]] = {}
    for row in connection.execute(listing):
        allowed.setdefault(row.model, {})[row.key] = row.change
    return allowed


def _with(matches: Matches, programmes: Mapping[int, int]) -> list[int]:
    """Those of the programmes that have a match, in order."""
    keys = np.array(sorted(programmes), np.int64)
    first, stop = (np.searchsorted(matches.times[:, 1], on_one_clock(each, 0)) for each in (keys, keys + 1))
    return list(keys[first < stop].tolist())


def _depictions(connection: Connection, labels: Sequence[str]) -> Depictions:
    """One that a person has stated has no confidence, and is sure."""
    frame, confidence = func.coalesce(_s.key_frame, _s.start), func.coalesce(_s.confidence, 1)
    named = select(_s.description, _s.start, frame, _s.end, confidence).order_by(_s.key)
    rows = connection.execute(
        named.where(_s.kind == "depiction", _s.label.in_(labels), _s.timeline.is_(None))
    ).all()
    return Depictions(_clocked([row[:4] for row in rows], 3), np.array([row[4] for row in rows], np.float64))


def _asks_for_shots(filters: Filters) -> bool:
    """Hits are shots, unless words, a kind or a label choose other segments."""
    return not (filters.has_text or filters.query.labels or set(filters.query.kinds) - {"shot"})


def _spans(
    connection: Connection, filters: Filters, index: ViewIndex, changes: Mapping[int, int]
) -> NDArray[np.int64]:
    """The segments that may be hits in these programmes. Shots must still be found `_passing`."""
    own = _s.timeline.is_(None)
    if not _asks_for_shots(filters):
        return _on_clock(
            fetched(connection, filters.select(*_SPAN).where(own), _s.description, list(changes))
        )
    # Reading every shot of a large archive takes a second, so they are kept.
    kept, none = index.shots.copy(), _on_clock([])
    stale = [key for key, change in changes.items() if key not in kept or kept[key][0] != change]
    rows = fetched(connection, select(*_SPAN).where(own, _s.kind == "shot"), _s.description, stale)
    read = {key: _on_clock(list(shots)) for key, shots in groupby(rows, lambda row: row[1])}
    fresh = {key: (changes[key], read.get(key, none)) for key in stale}
    kept |= fresh
    index.shots |= fresh
    return np.concatenate([none, *(kept[key][1] for key in changes)])


def _passing(filters: Filters, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    query = filters.query
    if not (_asks_for_shots(filters) and (query.colours or query.origins or query.measures)):
        return np.ones(len(keys), bool)
    return np.isin(keys, filters.passing(keys.tolist(), ["shot"]))


def _on_clock(spans: Sequence[Sequence[Any]]) -> NDArray[np.int64]:
    """Each segment's key, start and end."""
    keys = np.array([row[0] for row in spans], np.int64)
    return np.column_stack([keys, _clocked([row[1:] for row in spans], 2)])


def _clocked(rows: Sequence[Sequence[Any]], width: int) -> NDArray[np.int64]:
    """Rows of a programme's key and seconds in it. No time, as in a still, is the instant 0."""
    numbers = np.nan_to_num(np.array(rows, np.float64).reshape(-1, 1 + width))
    return on_one_clock(numbers[:, :1], np.rint(1000 * numbers[:, 1:]))


def _held(spans: NDArray[np.int64], times: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first view that each segment holds, and the one after its last.

    It holds those whose frames lie in it, and the one that covers its middle. Merely to share time would let
    a cut that was moved by a frame bring in the picture of the next shot.
    """
    starts, frames, ends = np.ascontiguousarray(times.T)
    first, stop = np.searchsorted(frames, spans[:, 1]), np.searchsorted(frames, spans[:, 2])
    middles = spans[:, 1] + (spans[:, 2] - spans[:, 1]) // 2
    covering = np.searchsorted(starts, middles, "right") - 1
    is_covered = (covering >= 0) & (middles < np.maximum(ends, starts + 1)[covering])
    first = np.where(is_covered, np.minimum(first, covering), first)
    return first, np.where(is_covered, np.maximum(stop, covering + 1), stop)


def _best_views(spans: NDArray[np.int64], matches: Matches) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The segments that hold a match, and the best match of each."""
    if not (len(spans) and len(matches.times)):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    first, stop = _held(spans, matches.times)
    held = np.flatnonzero(first < stop)
    # With its row in the low bits, the greatest product names its own view.
    marked = np.append((matches.products << _ROW_BITS) + np.arange(len(matches.products)), 0)
    greatest = np.maximum.reduceat(marked, np.stack([first[held], stop[held]], axis=1).ravel())[::2]
    return held, greatest % (1 << _ROW_BITS)
