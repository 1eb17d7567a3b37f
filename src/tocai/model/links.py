"""Temporal links between segments, worked out once so that no query has to join on time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from tocai.model.description import NEAR_S, Description
from tocai.model.kinds import Kind
from tocai.model.segment import Segment
from tocai.model.time import Span

# Linking every pair of kinds would multiply an archive's size for links that nobody asks for.
_OVERLAP_ANCHORS: frozenset[Kind] = frozenset({"event", "peak"})
NEAR_PEAK_KINDS: frozenset[Kind] = frozenset({"event", "shot", "scene", "segment"})

MOST_LINKS = 1_000_000  # an hour of programme has a few thousand


class Link(NamedTuple):
    source: str
    relation: Literal["overlaps", "nearPeak", "depicts"]
    target: str


class _SegmentTimes(NamedTuple):
    start: float
    end: float
    span: Span
    segment: Segment


def temporal_links(description: Description) -> list[Link]:
    """The links among the standing segments of each timeline.

    `overlaps` joins, both ways, an event or a peak with each segment of another kind that shares time with
    it, and a shot with each audio segment that does. `nearPeak` leads from an event, shot, scene or plain
    segment to each peak at most `NEAR_S` seconds away. `depicts` leads from a shot to one depiction of
    each thing that it shows; a depiction that no shot holds leads to itself.
    """
    return list(_all_links(description))


def check_crowding(description: Description) -> None:
    """Raise ValueError if so many segments share their time that linking them would fill the memory."""
    anchors = sum(
        segment.kind in (*_OVERLAP_ANCHORS, "audio", "depiction") for segment in description.segments
    )
    could_pass = 3 * anchors * len(description.segments) > MOST_LINKS
    if could_pass and next(islice(_all_links(description), MOST_LINKS, None), None):
        raise ValueError(
            f"its segments overlap in more than the limit of {MOST_LINKS:,} ways; check their times"
        )


def _all_links(description: Description) -> Iterator[Link]:
    timelines: dict[str | None, dict[Kind, list[_SegmentTimes]]] = {}
    for segment in description.standing:
        if span := segment.span:
            timed = _SegmentTimes(float(span.start), float(span.end), span, segment)
            timelines.setdefault(segment.timeline, {}).setdefault(segment.kind, []).append(timed)
    for kinds in timelines.values():
        yield from _links(kinds)
    if depictions := [s for s in description.standing if s.kind == "depiction" and s.label]:
        yield from _depicting(description, depictions, timelines.values())


def _depicting(
    description: Description, depictions: list[Segment], timelines: Iterable[dict[Kind, list[_SegmentTimes]]]
) -> Iterator[Link]:
    # Half, so that moving a cut by a few frames does not spill one shot's things into the next.
    timed = (
        (shot.segment, shown.segment)
        for kinds in timelines
        for shot, shown in _close_pairs(kinds.get("shot", []), sorted(kinds.get("depiction", []), key=_id), 0)
        if shot.span.overlaps(shown.span)
        and 2 * shot.span.shared(shown.span) >= min(shot.span.duration, shown.span.duration)
    )
    stills = [s for s in description.standing if s.kind == "shot" and s.span is None]
    untimed = ((shot, shown) for shot in stills[:1] for shown in depictions if shown.span is None)
    stated, held = set(), set()
    for shot, shown in chain(timed, untimed):
        held.add(shown.id)
        if shown.label and (shot.id, shown.label) not in stated:
            stated.add((shot.id, shown.label))
            yield Link(shot.id, "depicts", shown.id)
    yield from (Link(shown.id, "depicts", shown.id) for shown in depictions if shown.id not in held)


def _id(timed: _SegmentTimes) -> str:
    """Settles ties, so that the links do not depend on the order of the document."""
    return timed.segment.id


def _links(kinds: dict[Kind, list[_SegmentTimes]]) -> Iterator[Link]:
    names = sorted(kinds)
    for index, first in enumerate(names):
        for second in names[index + 1 :]:
            if _OVERLAP_ANCHORS & {first, second} or (first, second) == ("audio", "shot"):
                for a, b in _close_pairs(kinds[first], kinds[second], 0):
                    if a.start == b.start or (a.start < b.end and b.start < a.end):
                        yield Link(a.segment.id, "overlaps", b.segment.id)
                        yield Link(b.segment.id, "overlaps", a.segment.id)
        if first in NEAR_PEAK_KINDS:
            # Floats find the candidates; fractions settle those at the very limit.
            for a, peak in _close_pairs(kinds[first], kinds.get("peak", []), NEAR_S + 1e-6):
                clearly_near = max(a.start - peak.end, peak.start - a.end) < NEAR_S - 1e-6
                if clearly_near or a.span.gap(peak.span) <= NEAR_S:
                    yield Link(a.segment.id, "nearPeak", peak.segment.id)


def _close_pairs(
    left: list[_SegmentTimes], right: list[_SegmentTimes], reach: float
) -> Iterator[tuple[_SegmentTimes, _SegmentTimes]]:
    """Pairs at most `reach` apart, by one sweep: the cost follows the number of pairs found."""
    arrivals = [(item.start, side, item) for side, items in enumerate((left, right)) for item in items]
    arrivals.sort(key=lambda arrival: arrival[0])
    active: list[list[_SegmentTimes]] = [[], []]
    for start, side, item in arrivals:
        others = active[1 - side] = [other for other in active[1 - side] if other.end + reach >= start]
        for other in others:
            yield (other, item) if side else (item, other)
        active[side].append(item)
