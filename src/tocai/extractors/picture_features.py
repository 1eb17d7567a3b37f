"""What the decoding pass keeps of the picture: a few kilobytes a second, all of it upright."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from tocai.extractors.frames import Floats, Seconds
from tocai.extractors.pixels import Pixels, brightest, inside_bars
from tocai.model import ColourLayout, Segment, Span


@dataclass(frozen=True, slots=True)
class KeyFrame:
    """The best frame of a run of like frames."""

    time: Fraction
    run_s: tuple[float, float]
    sharpness: float
    jpeg: bytes
    colour_layout: ColourLayout
    edge_histogram: tuple[int, ...]


@dataclass(frozen=True)
class PictureFeatures:
    times: Seconds  # (n,), rising: about two a second, and one after each abrupt change
    samples: Pixels  # (n, 18, 32, 3), or (n, 32, 18, 3) if the picture is stored on its side
    steps: Seconds  # (m, 2): the start and end of each measurement of motion, about four a second
    # (m, 4), each a second: pan to the right and tilt upward in picture widths, zoom inward as the logarithm
    # of the scale, and the speed of what moves besides. The first three are NaN where the track was lost.
    motion: Floats
    key_frames: tuple[KeyFrame, ...]
    aspect: float

    def rows_of(self, span: Span) -> slice:
        """The samples within a span; the one before it, if it holds none."""
        first, last = self.times.searchsorted((float(span.start) - 1e-6, float(span.end) - 1e-6)).tolist()
        return slice(first, last) if first < last else slice(max(first - 1, 0), max(first, 1))

    def samples_of(self, span: Span) -> Pixels:
        """The samples within a span, less any black bars."""
        if span not in self._cropped:
            samples = self.samples[self.rows_of(span)]
            rows, columns = inside_bars(brightest(samples.max(axis=0)))
            self._cropped[span] = samples[:, rows, columns]
        return self._cropped[span]

    @cached_property
    def _cropped(self) -> dict[Span, Pixels]:
        return {}


def join(parts: Sequence[PictureFeatures]) -> PictureFeatures:
    """Consecutive chunks as one. Where two overlap, the earlier stands."""
    parts = [part for part in parts if len(part.times)] or parts[:1]
    times, steps = np.concatenate([p.times for p in parts]), np.concatenate([p.steps for p in parts])
    fresh_times = np.diff(np.maximum.accumulate(times), prepend=-np.inf) > 0
    fresh_steps = steps[:, 0] >= np.maximum.accumulate(np.append(-np.inf, steps[:, 1]))[:-1]
    return PictureFeatures(
        times[fresh_times],
        np.concatenate([part.samples for part in parts])[fresh_times],
        steps[fresh_steps],
        np.concatenate([part.motion for part in parts])[fresh_steps],
        tuple(sorted((key for part in parts for key in part.key_frames), key=lambda key: key.time)),
        parts[0].aspect,
    )


def span_of(segment: Segment) -> Span:
    """The span of a detected segment, which always has one."""
    assert segment.span is not None
    return segment.span


def seconds_of(segments: Sequence[Segment]) -> Seconds:
    """(n, 2): starts and ends."""
    return np.array([(float(span.start), float(span.end)) for span in map(span_of, segments)]).reshape(-1, 2)
