"""Which segments' words belong together: captions and lines that run on, and whatever shares a moment."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from tocai.model.descriptors import Box
from tocai.model.segment import Segment

SAID, WRITTEN, SHOWN = MODALITIES = ("said", "written", "shown")

LONGEST_PAUSE_S = 3.0  # between captions that are read as one text
_MOST_AT_ONCE = 32  # bounds the work where thousands of segments overlap
_STILL = ""  # the timeline of what a still image shows, which is all at one instant


class TimedPlace(NamedTuple):
    place: int
    start: float
    end: float
    is_caption: bool
    timeline: str | None
    track: tuple[str | None, ...]  # captions run on only within one: a layer's, in one language
    region: Box | None = None  # of a line on screen


class Classed(Protocol):
    """A segment, or a row or a hit that stands for one."""

    @property
    def kind(self) -> str: ...
    @property
    def label(self) -> str | None: ...


def modality(segment: Classed) -> str | None:
    """Whether a segment's text is said, written or shown. None for any other note."""
    if segment.kind == "text":
        return WRITTEN
    if segment.label == "caption":
        return SAID
    return SHOWN if segment.kind in ("shot", "depiction") else None


def timed(place: int, segment: Segment) -> TimedPlace | None:
    how = modality(segment)
    region = segment.region if how == WRITTEN else None
    if segment.span is None:
        return TimedPlace(place, 0, 0, False, _STILL, (), region) if how in (WRITTEN, SHOWN) else None
    language = next((note.language for note in segment.notes if note.language and not note.internal), None)
    start, end = float(segment.span.start), float(segment.span.end)
    return TimedPlace(place, start, end, how == SAID, segment.timeline, (segment.layer, language), region)


def successions(in_order: Sequence[TimedPlace]) -> Iterator[tuple[TimedPlace, TimedPlace]]:
    """Each caption with the one that carries on from it."""
    latest: dict[tuple[str | None, ...], TimedPlace] = {}
    for caption in (each for each in in_order if each.is_caption):
        track = (caption.timeline, *caption.track)
        if (before := latest.get(track)) and round(caption.start - before.end, 6) <= LONGEST_PAUSE_S:
            yield before, caption
        latest[track] = caption


def coincidences(in_order: Sequence[TimedPlace]) -> Iterator[tuple[TimedPlace, TimedPlace]]:
    """Pairs that share time. The first stands for the moment: it is the caption, or else the shorter.

    Two captions are no pair, since those at one time are translations or versions of each other.
    """
    current: dict[tuple[str | None, bool], list[TimedPlace]] = {}
    for one in in_order:
        for is_caption in (False,) if one.is_caption else (False, True):
            others = current.setdefault((one.timeline, is_caption), [])
            others[:] = [other for other in others if other.end > one.start or other.start == one.start]
            for other in others:
                yield (one, other) if _looseness(one) < _looseness(other) else (other, one)
        own = current.setdefault((one.timeline, one.is_caption), [])
        own.append(one)
        del own[:-_MOST_AT_ONCE]


def lines_below(pairs: Iterable[tuple[TimedPlace, TimedPlace]]) -> dict[int, TimedPlace]:
    """Among `coincidences`, the line on screen that carries on from another, by the place of that one."""
    nearest: dict[int, tuple[int, int, TimedPlace]] = {}
    for pair in pairs:
        for upper, lower in (pair, pair[::-1]):
            if upper.region and lower.region and _is_next_line(upper.region, lower.region):
                below = (lower.region.y, lower.place, lower)
                nearest[upper.place] = min(below, nearest.get(upper.place, below))
    return {place: lower for place, (_, _, lower) in nearest.items()}


def _is_next_line(upper: Box, lower: Box) -> bool:
    """It is in the same column, and less than a line's height is left between them."""
    is_in_column = lower.x < upper.x + upper.width and upper.x < lower.x + lower.width
    gap = lower.y - (upper.y + upper.height)
    return is_in_column and -upper.height / 2 < gap < max(upper.height, lower.height)


def _looseness(one: TimedPlace) -> tuple[bool, float, int]:
    return not one.is_caption, round(one.end - one.start, 6), one.place
