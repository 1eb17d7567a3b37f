"""From a decoded frame to its 64x36 pixels of Y, U and V, in limited range.

In a large frame, sixteen samples for each pixel average well enough. They are read from the decoder's own
planes, since FFmpeg's scaler takes half as long again, and copies the frame's motion vectors besides.
"""

import re
from functools import lru_cache
from typing import NamedTuple, cast

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Indexes, Thumbs

_SAMPLES = 4  # each way, for a pixel of luminance
_SAMPLED_ABOVE_WIDTH = 512
_PLANAR = re.compile(r"yuv[aj]?4\d\dp(9le|1[02]le)?")  # with deeper samples, a pixel's sum would overflow


class _PlaneSampling(NamedTuple):
    depth: type[np.uint8 | np.uint16]
    rows: Indexes  # (samples, 36)
    columns: Indexes  # (samples, 64)
    levels: NDArray[np.uint8]  # by the sum of a pixel's samples


class ThumbMaker:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._thinner, self._scaler = VideoReformatter(), VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Thumbs:
        if frame.width <= _SAMPLED_ABOVE_WIDTH:
            return self._scaled(frame)
        interlaced, planes = frame.interlaced_frame, frame.planes
        samplings = _samplings(frame.format.name, frame.width, frame.height, frame.color_range, interlaced)
        if not samplings or planes[0].line_size < 0:
            method = Interpolation.FAST_BILINEAR if interlaced else Interpolation.POINT
            size = _SAMPLES * THUMB_WIDTH, _SAMPLES * THUMB_HEIGHT
            return self._scaled(self._thinner.reformat(frame, *size, interpolation=method, threads=1))
        thumb = np.empty((3, THUMB_HEIGHT, THUMB_WIDTH), np.uint8)
        for plane, (depth, rows, columns, levels), out in zip(planes, samplings, thumb, strict=False):
            lines = np.frombuffer(cast(bytes, plane), depth).reshape(plane.height, -1).take(rows, 0)
            sums = np.add.reduce(np.add.reduce(lines, 0, np.uint16).take(columns, 1), 1, np.uint16)
            levels.take(sums, None, out, "clip")
        return thumb

    def _scaled(self, frame: av.VideoFrame) -> Thumbs:
        small = self._scaler.reformat(
            frame,
            THUMB_WIDTH,
            THUMB_HEIGHT,
            "yuv444p",
            dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb or frame.format.has_palette else None,
            interpolation=Interpolation.AREA,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        planes = np.frombuffer(b"".join(small.planes), np.uint8)
        return planes.reshape(3, THUMB_HEIGHT, -1)[:, :, :THUMB_WIDTH]


@lru_cache(8)
def _samplings(format: str, width: int, height: int, range_: int, interlaced: bool) -> list[_PlaneSampling]:
    """Of the three planes, or none if the format is not one of planes of Y, U and V."""
    if not _PLANAR.fullmatch(format):
        return []
    samplings = []
    for plane in av.VideoFormat(format, width, height).components[:3]:
        down, across = (
            max(2, round(_SAMPLES * part)) for part in (plane.height / height, plane.width / width)
        )
        levels = np.arange(down * across << plane.bits) / (down * across << plane.bits - 8)
        if range_ == ColorRange.JPEG or "j" in format:
            levels = 16 + levels * 219 / 255 if plane.is_luma else 128 + (levels - 128) * 224 / 255
        samplings.append(
            _PlaneSampling(
                np.uint8 if plane.bits == 8 else np.uint16,
                _places(plane.height, THUMB_HEIGHT, down, by_turns=interlaced),
                _places(plane.width, THUMB_WIDTH, across, by_turns=False),
                (levels + 0.5).clip(max=255).astype(np.uint8),
            )
        )
    return samplings


def _places(size: int, pixels: int, samples: int, *, by_turns: bool) -> Indexes:
    """(samples, pixels), evenly spread. They are odd and even `by_turns`, or all could fall in one field."""
    order = np.arange(pixels * samples)
    middles, odd = (order + 0.5) * size / len(order), 1 - order % 2
    places = (middles + 0.5 - odd) // 2 * 2 + odd if by_turns else middles
    return np.ascontiguousarray(places.clip(0, size - 1).reshape(pixels, samples).T, np.intp)
