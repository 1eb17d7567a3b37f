"""A programme's times as whole frames at its timecode, spelt as OpenTimelineIO spells them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from tocai.mapping.plain.to_plain import Plain
from tocai.mapping.plain.typed_values import Notation
from tocai.mapping.timelines.outline import TimedSegment, length
from tocai.model import Description

# The rates that have a timecode, the likeliest first. An editor's timeline has frames even for sound alone.
_EDITING_RATES = tuple(
    map(Fraction, ("25", "30", "24", "30000/1001", "24000/1001", "50", "60", "60000/1001", "48"))
)
_SAME_RATE = 1e-4  # 29.97 is 30000/1001, and 30 is not
_ON_A_FRAME_S = 0.001  # Matroska keeps times to the millisecond


class FrameGrid(NamedTuple):
    rate: Fraction
    first: int = 0  # the programme's first frame, counted from 00:00:00:00
    total: int = 0
    drop_frame: bool = False

    @classmethod
    def of(cls, description: Description, items: Sequence[TimedSegment]) -> "FrameGrid":
        clock = Notation.of(description).timecode
        grid = cls(_editing_rate(clock.rate if clock else None, items))
        first = grid.frame(clock.offset if clock else description.start)
        drops = bool(clock and clock.drop_frame and grid.rate.denominator != 1)
        return cls(grid.rate, first, grid.frame(length(description, items)), drops)

    @staticmethod
    def needs_segments(programme: Description) -> bool:
        """Whether its rate or its length has to be told from them."""
        clock = Notation.of(programme).timecode
        return not (programme.duration and _as_editors_know(clock.rate if clock else None))

    def frame(self, time: Fraction) -> int:
        return round(float(time) * float(self.rate))

    def time(self, frames: int) -> Plain:
        return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(self.rate), "value": float(frames)}

    def range(self, start: int, end: int) -> Plain:
        times = {"start_time": self.time(start), "duration": self.time(end - start)}
        return {"OTIO_SCHEMA": "TimeRange.1", **times}

    def source_range(self, start: int, end: int) -> Plain:
        return self.range(self.first + start, self.first + end)

    def reference(self, address: str | None) -> Plain:
        available = {"available_range": self.source_range(0, self.total)}
        if address is None:
            return {"OTIO_SCHEMA": "MissingReference.1", **available}
        return {"OTIO_SCHEMA": "ExternalReference.1", **available, "target_url": address}


def between_frames(items: Sequence[TimedSegment], rate: Fraction) -> int:
    per_second = float(rate)
    frames = (float(time) * per_second for _, span in items for time in (span.start, span.end))
    return sum(abs(frame - round(frame)) > _ON_A_FRAME_S * per_second for frame in frames)


def _as_editors_know(own: Fraction | None) -> Fraction | None:
    return next((rate for rate in _EDITING_RATES if own and abs(own / rate - 1) < _SAME_RATE), None)


def _editing_rate(own: Fraction | None, items: Sequence[TimedSegment]) -> Fraction:
    """The media's if editors know it; or else the one on whose frames most cuts fall."""
    if known := _as_editors_know(own):
        return known
    shots = [item for item in items if item.segment.kind == "shot"]
    return min(_EDITING_RATES, key=lambda rate: (between_frames(shots, rate), bool(own and rate % own)))
