"""A sharp, typical frame for each shot.

Shots are not known while the picture is decoded, so the pass keeps the best frame of each run of like frames,
as a JPEG. Each shot then takes the most typical of those that fall within it.
"""

import math
import threading
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tocai.extractors.media.frames import Thumbs
from tocai.extractors.picture.features import KeyFrame, PictureFeatures, span_of
from tocai.extractors.picture.pixels import Pixels, brightest, inside_bars
from tocai.extractors.picture.visual_descriptors import colour_layout, edge_histogram
from tocai.model import Segment, Span

LONGER_SIDE = 320
_HELD = 4  # frames of a run held at once
_SAME_PICTURE = 12  # mean levels
_LINES = 12  # of a frame, on which sharpness is measured


LumaGrid = tuple[int, ...]  # a few of a frame's levels of luminance


def luma_grid(thumb: Thumbs) -> LumaGrid:
    """A tuple, since numpy is slow to start on caches that the decoder has just emptied."""
    return tuple(thumb[0, 1::3, 2::4].tobytes())


def difference(one: LumaGrid, other: LumaGrid) -> float:
    return math.dist(one, other) / math.sqrt(len(one))


class _ThreadCodecs(threading.local):
    """Scalers and encoders take longer to set up than to use, so each thread keeps its own."""

    def __init__(self) -> None:
        self.to_small, self.to_rgb, self.to_yuv = (VideoReformatter() for _ in range(3))
        self.encoder: av.VideoCodecContext | None = None
        self.encoded = 0


_codecs = _ThreadCodecs()


@dataclass(frozen=True, slots=True)
class _CandidateFrame:
    frame: av.VideoFrame
    time: Fraction
    age_s: float
    luma: LumaGrid
    sharpness: float


class ChosenFrame(NamedTuple):
    pixels: Pixels
    time: Fraction
    run_s: tuple[float, float]
    sharpness: float


class SimilarFrames:
    """Like frames in a row. It holds the sharpest of each of a few equal stretches."""

    def __init__(self, start_s: float, luma: LumaGrid) -> None:
        self.start_s, self.first = start_s, luma
        self.contrast = difference(luma, (sum(luma) // len(luma),) * len(luma)) + 4  # with a floor for noise
        self._stretch_s, self._offered_s = 0.25, -math.inf
        self._held: dict[int, _CandidateFrame] = {}

    def offer(self, frame: av.VideoFrame, time: Fraction, luma: LumaGrid) -> None:
        age_s = float(time) - self.start_s
        if age_s - self._offered_s < self._stretch_s / 2:
            return
        self._offered_s = age_s
        while age_s >= _HELD * self._stretch_s:
            self._stretch_s *= 2
        candidates = [*self._held.values(), _CandidateFrame(frame, time, age_s, luma, _sharpness(frame))]
        candidates.sort(key=lambda candidate: candidate.sharpness)
        self._held = {int(candidate.age_s / self._stretch_s): candidate for candidate in candidates}

    def choose(self, end_s: float, *, aspect: float, rotation: int) -> ChosenFrame:
        # The earliest stretch may still hold the end of a transition.
        candidates = [self._held[stretch] for stretch in sorted(self._held)][len(self._held) > 2 :]

        def merit(one: _CandidateFrame) -> float:
            strangeness = sum(difference(one.luma, other.luma) for other in candidates) / len(candidates)
            return one.sharpness / (strangeness + 15)

        best = max(candidates, key=merit)
        pixels = _upright(best.frame, aspect=aspect, rotation=rotation)
        return ChosenFrame(pixels, best.time, (self.start_s, end_s), best.sharpness)


def with_key_frames(
    shots: Sequence[Segment], picture: PictureFeatures
) -> tuple[tuple[Segment, ...], dict[Fraction, bytes]]:
    """The shots with key frame, ColorLayout and EdgeHistogram, and a JPEG for each key frame's time."""
    times = [float(key.time) for key in picture.key_frames]
    framed, jpegs = [], {}
    for shot in shots:
        span = span_of(shot)
        first, last = (bisect_left(times, float(time)) for time in (span.start, span.end))
        if first < last:
            key = _most_typical(picture.key_frames[first:last], span)
        else:
            key = _stand_in(picture.key_frames[max(first - 1, 0) : last + 1], span, picture)
        jpegs[key.time] = bytes(key.jpeg)
        framed.append(
            replace(
                shot, key_frame=key.time, colour_layout=key.colour_layout, edge_histogram=key.edge_histogram
            )
        )
    return tuple(framed), jpegs


def described(choice: ChosenFrame) -> KeyFrame:
    pixels, time, run_s, sharpness = choice
    inside = pixels[inside_bars(brightest(pixels))]
    return KeyFrame(time, run_s, sharpness, jpeg_of(pixels), colour_layout(inside), edge_histogram(inside))


def _upright(frame: av.VideoFrame, *, aspect: float, rotation: int) -> Pixels:
    """The frame as it is shown, at the size of a thumbnail."""
    width, height = fitted_size(aspect)[:: -1 if rotation % 180 else 1]
    if frame.format.name.startswith("yuv"):  # FFmpeg takes twice as long to scale and convert in one step
        frame = _codecs.to_small.reformat(frame, width, height, "yuv422p", interpolation="AREA", threads=1)
    small = _codecs.to_rgb.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.rot90(small.to_ndarray().astype(np.uint8, copy=False), rotation // 90)


def fitted_size(aspect: float, longer: int = LONGER_SIDE) -> tuple[int, int]:
    """A width and a height; by default, those of a thumbnail."""
    shorter = max(16, 2 * round(longer * min(aspect, 1 / aspect) / 2))
    return (longer, shorter) if aspect >= 1 else (shorter, longer)


def _most_typical(keys: Sequence[KeyFrame], span: Span) -> KeyFrame:
    """The sharpest, longest lasting, and nearest in layout to the mean of them all."""
    if len(keys) == 1:
        return keys[0]
    runs = np.array([key.run_s for key in keys]).clip(float(span.start), float(span.end))
    lengths = runs[:, 1] - runs[:, 0] + 1e-3
    layouts = np.array([key.colour_layout.y + key.colour_layout.cb + key.colour_layout.cr for key in keys])
    strangeness = abs(layouts - lengths @ layouts / lengths.sum()).sum(axis=1)
    sharpness = np.array([key.sharpness for key in keys])
    return keys[int(np.argmax(sharpness * lengths**0.25 / (strangeness + 10)))]


def _stand_in(neighbours: Sequence[KeyFrame], span: Span, picture: PictureFeatures) -> KeyFrame:
    """For a shot that had no run of its own: a neighbour's frame if it is much the same, or else a sample."""
    sample = picture.samples[picture.rows_of(span)][0]
    for key in neighbours:
        theirs = picture.samples[picture.rows_of(Span(key.time, key.time + Fraction(1, 1000)))][0]
        if abs(theirs.astype(np.int16) - sample).mean() < _SAME_PICTURE:
            return replace(key, time=span.start)
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(sample), "rgb24")
    pixels = frame.reformat(*fitted_size(picture.aspect), interpolation="BICUBIC").to_ndarray()
    return described(
        ChosenFrame(pixels.astype(np.uint8), span.start, (float(span.start), float(span.end)), 0)
    )


def jpeg_of(pixels: Pixels) -> bytes:
    frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24")
    frame = _codecs.to_yuv.reformat(frame, format="yuvj420p", interpolation="FAST_BILINEAR", threads=1)
    encoder = _codecs.encoder
    if encoder is None or (encoder.width, encoder.height) != (frame.width, frame.height):
        encoder = _codecs.encoder = av.CodecContext.create("mjpeg", "w")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuvj420p"
        encoder.time_base, encoder.thread_count = Fraction(1), 1
        encoder.options = {"qmin": "5", "qmax": "5", "huffman": "default", "flags": "+bitexact"}
    _codecs.encoded += 1
    frame.pts = _codecs.encoded
    return bytes(encoder.encode(frame)[0])


def _sharpness(frame: av.VideoFrame) -> float:
    """The energy of fine detail along a few lines of the first plane, at full size."""
    plane = frame.planes[0]
    depth = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    values = np.frombuffer(cast(bytes, plane), depth)
    step = max(1, plane.height // _LINES)
    lines = values.reshape(plane.height, -1)[step // 2 :: step, : plane.width].astype(np.float32)
    slopes = (lines[:, 3:] - lines[:, :-3]).ravel()  # three apart, so that packed RGB compares like with like
    return float(np.sqrt(np.einsum("i,i", slopes, slopes))) + 1
