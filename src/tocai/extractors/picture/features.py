"""What the decoding pass keeps of the picture: a few kilobytes a second, all of it upright."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import SupportsBytes

import numpy as np

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.pixels import Pixels, brightest, inside_bars, spread
from tocai.extractors.spool import ArraySource, Spool, SpooledBytes
from tocai.model import ColourLayout, Segment, Span

_FADED = 0.6  # of the level of a shot's brighter samples


@dataclass(frozen=True, slots=True)
class KeyFrame:
    """The best frame of a run of like frames."""

    time: Fraction
    run_s: tuple[float, float]
    sharpness: float
    jpeg: SupportsBytes
    colour_layout: ColourLayout
    edge_histogram: tuple[int, ...]


@dataclass(frozen=True)
class PictureFeatures:
    times: SecondsArray  # (n,), rising: about two a second, and one after each abrupt change
    samples: ArraySource[np.uint8]  # (n, 18, 32, 3), or (n, 32, 18, 3) if the picture is stored on its side
    steps: SecondsArray  # (m, 2): the start and end of each measurement of motion, about four a second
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
        samples = self.samples[self.rows_of(span)]
        if span not in self._inside:
            self._inside[span] = inside_bars(brightest(samples.max(axis=0)))
        return samples[:, *self._inside[span]]

    def lit_samples_of(self, span: Span, count: int) -> Pixels:
        """So many samples, spread over the part of a span that no fade darkens."""
        samples = spread(self.samples_of(span), 3 * count)
        levels = samples.reshape(len(samples), -1).sum(axis=1)
        return spread(samples[levels >= _FADED * np.sort(levels)[-count]], count)

    @cached_property
    def _inside(self) -> dict[Span, tuple[slice, slice]]:
        return {}


class PictureJoiner:
    """Makes consecutive chunks one, with the bulk of them on disk. Where two overlap, the earlier stands."""

    def __init__(self) -> None:
        self._samples, self._jpegs = Spool(np.uint8), Spool(np.uint8)
        self._kept: list[tuple[SecondsArray, SecondsArray, Floats]] = []
        self._key_frames: list[KeyFrame] = []
        self._sampled_s = self._stepped_s = -np.inf
        self._aspect = 1.0

    def add(self, part: PictureFeatures) -> None:
        fresh_times, fresh_steps = part.times > self._sampled_s, part.steps[:, 0] >= self._stepped_s
        self._sampled_s = part.times.max(initial=self._sampled_s)
        self._stepped_s = part.steps.max(initial=self._stepped_s)
        self._samples.append(part.samples[fresh_times])
        self._kept.append((part.times[fresh_times], part.steps[fresh_steps], part.motion[fresh_steps]))
        self._key_frames += (
            replace(key, jpeg=SpooledBytes.add_to(self._jpegs, bytes(key.jpeg))) for key in part.key_frames
        )
        self._aspect = part.aspect

    def finish(self) -> PictureFeatures:
        times, steps, motion = map(np.concatenate, zip(*self._kept, strict=True))
        key_frames = tuple(sorted(self._key_frames, key=lambda key: key.time))
        return PictureFeatures(times, self._samples, steps, motion, key_frames, self._aspect)


def span_of(segment: Segment) -> Span:
    """The span of a detected segment, which always has one."""
    assert segment.span is not None
    return segment.span


def seconds_of(segments: Sequence[Segment]) -> SecondsArray:
    """(n, 2): starts and ends."""
    return np.array([(float(span.start), float(span.end)) for span in map(span_of, segments)]).reshape(-1, 2)
