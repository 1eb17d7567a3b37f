"""An answer as a sequence for an editor: its segments one after another, with handles."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

from tocai.api.answers import segments_named
from tocai.api.formats import CUT_FORMATS
from tocai.archive.store import Store
from tocai.errors import InputError
from tocai.mapping.formats import Export, format_named
from tocai.mapping.timelines.cuts import CutSource, Take
from tocai.mapping.timelines.otio_frames import FrameGrid
from tocai.mapping.timelines.outline import TimedSegment
from tocai.model import exact

_DAY_S = 24 * 3600  # a longer handle has no timecode


def takes_of(
    store: Store, rows: Iterable[Mapping[str, Any]], before_s: float, after_s: float, *, with_paths: bool
) -> list[Take]:
    """In the order of the rows."""
    if not (0 <= before_s < inf and 0 <= after_s < inf):
        raise InputError("the seconds before and after a clip must be zero or more")
    named = segments_named(store, rows)
    timed = [(id, TimedSegment(s, s.span)) for id, s in named if s.span and not s.timeline]
    if not timed:
        raise InputError("the answer names no segment with a time, so there is nothing to cut")
    sources = {id: _source(store, id, with_paths) for id in {id for id, _ in timed}}
    handles = exact(min(before_s, _DAY_S)), exact(min(after_s, _DAY_S))
    return [Take.of(sources[id], item, *handles) for id, item in timed]


def written(takes: list[Take], format: str, title: str) -> Export:
    row = format_named(format)
    if row.name not in CUT_FORMATS:
        raise InputError(f"{row.name} cannot hold a cut; choose from {', '.join(CUT_FORMATS)}")
    return Export(row.function("write_cut")(title, takes), row.media_type)


def _source(store: Store, id: str, with_path: bool) -> CutSource:
    path = store.media_path(id) if with_path else None
    programme = store.excerpt(id)
    if FrameGrid.needs_segments(programme):
        programme = store.description(id)
    return CutSource.of(id, programme, path.absolute().as_uri() if path else None)
