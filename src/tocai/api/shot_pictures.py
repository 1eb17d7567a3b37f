"""Key frames and colours for the shots that a correction has cut out of others."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import TYPE_CHECKING

from tocai.archive.store import Store
from tocai.errors import TocaiError
from tocai.model import Analysis, Description, Segment, Span

if TYPE_CHECKING:
    from tocai.extractors.media.technical import Survey
    from tocai.extractors.passes.full_frames import FullFrame

_LOOKS = (Fraction(1, 6), Fraction(1, 2), Fraction(5, 6))  # through a shot; the middle is its key frame
_MUCH_THE_SAME = Fraction(9, 10)  # a shot that keeps this share of its time keeps its colours
_WORTH_A_SEEK_S = 5  # about the distance between a file's key frames
_COLOUR_SIZE = (32, 18)  # as the analysis counts colours


def with_own_pictures(store: Store, id: str, after: Description, before: Description | None) -> Analysis:
    """Measure the shots that have lost their key frame, or much of their time, since `before`.

    With no `before`, all that lack a key frame. Where the media cannot be read, they stay as they are.
    """
    due = [shot for shot in after.segments if _is_due(shot, before)]
    measured: dict[str, Segment] = {}
    thumbnails: dict[Fraction, bytes] = {}
    with suppress(TocaiError):
        if due and after.media.video and (source := store.media_path(id)):
            from tocai.api.frames import surveyed

            facts = surveyed(source, after)
            for shot in due:
                if shot.span and (looks := list(_looks_at(facts, shot.span))):
                    measured[shot.id], thumbnail = _measured(shot, looks)
                    thumbnails |= thumbnail
    segments = tuple(measured.get(segment.id, segment) for segment in after.segments)
    return Analysis(replace(after, segments=segments) if measured else after, thumbnails)


def _is_due(shot: Segment, before: Description | None) -> bool:
    if shot.layer != "shots" or shot.review == "rejected" or not (shot.span and shot.span.duration):
        return False
    old = before.by_id.get(shot.id) if before else None
    if old is None or old.span is None:
        return shot.key_frame is None or before is not None
    is_cut_down = shot.span.shared(old.span) < _MUCH_THE_SAME * old.span.duration
    return shot.span != old.span and (shot.key_frame is None or is_cut_down)


def _looks_at(facts: "Survey", span: Span) -> Iterator["FullFrame"]:
    """What is on screen at each of `_LOOKS`."""
    from tocai.api.frames import frames_around
    from tocai.extractors.passes.full_frames import FullFrame

    frames, showing = None, None
    for time in (span.start + share * span.duration for share in _LOOKS):
        if frames is None or showing is None or (facts.can_seek and time - showing[0] > _WORTH_A_SEEK_S):
            frames = frames_around(facts, time)
        for timed in frames:
            if timed[0] > time:
                frames = chain([timed], frames)
                break
            showing = timed
        if showing:
            yield FullFrame(max(showing[0], span.start), showing[1], facts.video)


def _measured(shot: Segment, looks: list["FullFrame"]) -> tuple[Segment, dict[Fraction, bytes]]:
    import numpy as np

    from tocai.extractors.picture.colour import dominant_colours
    from tocai.extractors.picture.key_frames import ChosenFrame, described, fitted_size
    from tocai.extractors.picture.pixels import brightest, inside_bars

    middle = looks[len(looks) // 2]
    key = described(ChosenFrame(middle.pixels(fitted_size(middle.aspect)), middle.time, (0, 0), 0))
    samples = np.array([look.pixels(_COLOUR_SIZE) for look in looks])
    colours, confidence = dominant_colours(samples[:, *inside_bars(brightest(samples.max(axis=0)))])
    own = replace(
        shot,
        key_frame=key.time,
        colour_layout=key.colour_layout,
        edge_histogram=key.edge_histogram,
        colours=colours,
        colour_confidence=confidence,
    )
    return own, {key.time: bytes(key.jpeg)}
