"""Cutting the answers to a question into video files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from math import inf
from pathlib import Path
from threading import Event
from typing import Any

from tocai.api.answers import segments_named
from tocai.api.files import slug
from tocai.api.playback import media_of
from tocai.api.transcoding import transcode
from tocai.archive.store import Store
from tocai.errors import InputError, TocaiError
from tocai.media_files import files_of
from tocai.model import Span, exact
from tocai.workers.cores import cores

Progress = Callable[[float], None]

_INSTANT_S = 1  # what a clip shows of a moment that has no length
_MOST_AT_ONCE = 4  # the codecs have threads of their own, but seeking and sound keep only one core busy


def cut_clips(
    store: Store, rows: Iterable[Mapping[str, Any]], folder: Path, before_s: float, after_s: float
) -> Iterator[Path | TocaiError]:
    if not (0 <= before_s < inf and 0 <= after_s < inf):
        raise InputError("the seconds before and after a clip must be zero or more")
    rows = list(rows)
    timed = [(id, s, s.span) for id, s in segments_named(store, rows) if s.span and not s.timeline]
    if rows and not timed:
        raise InputError("no row of the answer names a segment with a time; select the segments themselves")
    cuts = []
    for number, (id, segment, span) in enumerate(timed, 1):
        name = slug(f"{number:03}-{slug(id)[:40]}-{segment.label or segment.kind}-{int(span.start)}s")
        wanted = Span(
            span.start - exact(before_s), span.end + (exact(after_s) or _INSTANT_S * (not span.duration))
        )
        cuts.append(partial(cut, store, id, [wanted], folder / f"{name}.mp4"))
    yield from _together(cuts)


def _together(cuts: Sequence[Callable[[Progress], Path]]) -> Iterator[Path | TocaiError]:
    """Their results, in order. When the caller stops, so do those under way, and they leave no file."""
    stopped = Event()

    def check(_: float) -> None:
        if stopped.is_set():
            raise CancelledError

    def attempt(one: Callable[[Progress], Path]) -> Path | TocaiError:
        try:
            return one(check)
        except TocaiError as error:
            return error

    pool = ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE))
    try:
        yield from pool.map(attempt, cuts)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def cut(
    store: Store, id: str, spans: Sequence[Span], target: Path, progress: Progress = lambda done: None
) -> Path:
    """The spans of one programme, as far as they lie within it, joined in one file."""
    source, programme = media_of(store, id)
    if target.exists() and any(map(target.samefile, files_of(source))):
        raise InputError(f"{target}: is the media itself; choose another name")
    end = programme.duration or Fraction(0)
    inside = [Span(max(s.start, Fraction(0)), min(s.end, end)) for s in spans if s.start < end and s.end > 0]
    if not any(span.duration for span in inside):
        raise InputError(f"{id}: there is nothing to cut at these times")
    transcode(source, target, inside, programme=programme, progress=progress)
    return target
