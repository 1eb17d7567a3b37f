"""Times that a log copied from a tape's timecode, where 10:00:08 is eight seconds in."""

from dataclasses import replace
from fractions import Fraction

from tocai.model.description import Description
from tocai.model.segment import Segment
from tocai.model.time import Span

_DRIFT_S = Fraction(1, 10)  # drop-frame timecode keeps this close to a clock


def from_first_frame(log: Description, media: Description) -> Description:
    """Count from the first frame each layer that misses the media as it stands, and fits it as timecode."""
    offset, duration = _offset(media), media.duration
    if not offset or duration is None:
        return log
    starts: dict[str | None, list[Fraction]] = {}
    for segment in log.segments:
        if segment.span and not segment.timeline:
            starts.setdefault(segment.layer, []).append(segment.span.start)
    late = {
        layer
        for layer, times in starts.items()
        if duration < max(times) <= offset + duration and min(times) >= offset - _DRIFT_S
    }
    if not late:
        return log
    return replace(log, segments=tuple(_earlier(s, offset) if s.layer in late else s for s in log.segments))


def _offset(media: Description) -> Fraction | None:
    """None for non-drop timecode at 29.97, whose 10:00:00:00 is 36 s from a clock's: either may be meant."""
    timecode = media.media.timecode
    if timecode is None or (timecode.rate.denominator != 1 and not timecode.drop_frame):
        return None
    return timecode.offset


def _earlier(segment: Segment, offset: Fraction) -> Segment:
    def time(value: Fraction) -> Fraction:
        return max(value - offset, Fraction(0))

    def span(part: Span) -> Span:
        return Span(time(part.start), time(part.end))

    if segment.span is None or segment.timeline:
        return segment
    key_frame = None if segment.key_frame is None else time(segment.key_frame)
    return replace(segment, span=span(segment.span), key_frame=key_frame, mask=tuple(map(span, segment.mask)))
