"""Describes a still image, or a region of it, as a shot is described."""

import threading
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import sqrt
from os import PathLike

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tocai.errors import InputError, LimitError
from tocai.extractors.media.probe import open_media
from tocai.extractors.media.technical import MOST_PIXELS
from tocai.extractors.picture.colour import dominant_colours
from tocai.extractors.picture.key_frames import LONGER_SIDE, jpeg_of
from tocai.extractors.picture.monochrome import tones_of
from tocai.extractors.picture.pixels import Pixels, brightest, inside_bars, resized
from tocai.extractors.picture.visual_descriptors import colour_layout, edge_histogram
from tocai.model import Box, Segment

_COUNTED_PIXELS = 250_000  # that colours are counted on
_MEASURED_PIXELS = 1 << 23  # a UHD frame. Measuring takes 14 bytes a pixel, so a larger image is scaled first
# A file of a few kilobytes can claim any size. This admits a 61-megapixel camera's photographs.
_EXAMPLE_PIXELS, _EXAMPLE_BYTES = 1 << 26, 1 << 28

_one_at_a_time = threading.Lock()  # however many threads ask, one image is in memory


def describe_image(
    path: str | PathLike[str],
    *,
    region: Box | None = None,
    mask: str | PathLike[str] | ArrayLike | None = None,
) -> Segment:
    """Dominant colours, ColorLayout and EdgeHistogram of an image, or of a video's first frame.

    `region` and `mask` are in pixels of the upright image. A mask is an array that is not zero where pixels
    count, or an image that is lighter there. Transparent pixels never count. With a mask, the layout and the
    edges are those of its bounding box.
    """
    full_size = region is not None or mask is not None
    with _one_at_a_time:
        return _described(_read(path, full_size=full_size), path, region, mask)


def describe_still(path: str | PathLike[str]) -> tuple[Segment, dict[Fraction, bytes]]:
    """An image as a programme's only shot, and its thumbnail, on white where the image is transparent."""
    image = _read(path, most_pixels=MOST_PIXELS, most_bytes=8 * MOST_PIXELS)
    shot = replace(_described(image, path), id="s1", kind="shot", key_frame=Fraction(0))
    return shot, {Fraction(0): jpeg_of(_on_white(image))}


def still_pixels(path: str | PathLike[str], longer_side: int) -> Pixels:
    return _on_white(_read(path, most_pixels=MOST_PIXELS, most_bytes=8 * MOST_PIXELS), longer_side)


def example_pixels(path: str | PathLike[str], longer_side: int) -> Pixels:
    """The same of an image that is searched for, under the limits for those."""
    with _one_at_a_time:
        return _on_white(_read(path), longer_side)


def _on_white(image: NDArray[np.uint8], longer_side: int = LONGER_SIDE) -> Pixels:
    return _reduced(np.where(image[..., 3:] > 127, image[..., :3], np.uint8(255)), longer_side)


def _described(
    image: NDArray[np.uint8],
    path: str | PathLike[str],
    region: Box | None = None,
    mask: str | PathLike[str] | ArrayLike | None = None,
) -> Segment:
    pixels, counted = image[..., :3], image[..., 3] > 127
    if mask is not None:
        counted &= _mask(mask, path, counted.shape)
    if region is not None:
        counted &= _region(region, path, counted.shape)
    if not counted.any():
        raise InputError(f"{path}: no visible pixel lies in the region or mask; choose a larger one")
    rows, columns = (np.flatnonzero(counted.any(axis)) for axis in (1, 0))
    area = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    pixels, counted = pixels[area], counted[area]
    # Edges depend on scale, so the image is measured at the size of the shots' key frames.
    small = _reduced(np.where(counted[..., None], pixels, np.uint8(128)))
    if region is None and mask is None:
        inside = inside_bars(brightest(pixels))
        pixels, counted, small = pixels[inside], counted[inside], small[inside_bars(brightest(small))]
    places = np.flatnonzero(counted)
    if len(places) > _COUNTED_PIXELS:
        places = np.random.default_rng(0).choice(places, _COUNTED_PIXELS)
    measured = pixels[np.unravel_index(places, counted.shape)]
    colours, confidence = dominant_colours(measured)
    return Segment(
        "image",
        "segment",
        None,
        colours=colours,
        colour_confidence=confidence,
        monochrome=(region is None and mask is None and tones_of(measured) == "grey") or None,
        colour_layout=colour_layout(small),
        edge_histogram=edge_histogram(small),
        region=region,
    )


def _read(
    path: str | PathLike[str],
    *,
    full_size: bool = False,
    most_pixels: int = _EXAMPLE_PIXELS,
    most_bytes: int = _EXAMPLE_BYTES,
) -> NDArray[np.uint8]:
    """Upright, with red, green, blue and opacity."""
    frame = _first_frame(path, most_pixels, most_bytes)
    scale = 1 if full_size else min(1, sqrt(_MEASURED_PIXELS / (frame.width * frame.height)))
    width, height = (max(1, int(size * scale)) for size in (frame.width, frame.height))
    scaled = frame.reformat(width, height, "rgba", interpolation="AREA" if scale < 1 else None)
    return np.rot90(scaled.to_ndarray().astype(np.uint8, copy=False), frame.rotation // 90)


def _first_frame(path: str | PathLike[str], most_pixels: int, most_bytes: int) -> av.VideoFrame:
    with open_media(path, most_pixels) as container:
        decoder = container.streams.video[0].codec_context if container.streams.video else None
        if decoder is not None:
            pixels = decoder.width * decoder.height
            bits = decoder.format.padded_bits_per_pixel if decoder.format else 0
            if pixels > most_pixels or pixels * bits > 8 * most_bytes:
                raise LimitError(
                    f"{path}: {decoder.width}x{decoder.height} is over the limit of {most_pixels:,} pixels "
                    f"or {most_bytes >> 20:,} MB when decoded; scale it down"
                )
            decoder.options, decoder.thread_count = {"max_pixels": str(most_pixels)}, 1
            with suppress(av.FFmpegError):
                for frame in container.decode(video=0):
                    return frame
    # A decoder that refuses a size does not always tell it.
    raise InputError(
        f"{path}: holds no picture that can be read, or one over the limit of {most_pixels:,} pixels; "
        "give an image such as a JPEG or PNG, and scale down a larger one"
    )


def _mask(
    mask: str | PathLike[str] | ArrayLike, path: str | PathLike[str], shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    if isinstance(mask, str | PathLike):
        image = _read(mask, full_size=True)
        opaque, level = image[..., 3] > 127, brightest(image)
        chosen = level > level.max() // 2 if opaque.all() else opaque
    else:
        chosen = np.asarray(mask) != 0
    if chosen.shape != shape:
        sizes = ["x".join(map(str, size[::-1])) for size in (shape, chosen.shape)]
        raise InputError(
            f"{path}: the image is {sizes[0]} but the mask is {sizes[1]}; give one of the same size"
        )
    return np.asarray(chosen, bool)


def _region(box: Box, path: str | PathLike[str], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    height, width = shape
    if not (0 <= box.x < box.x + box.width <= width and 0 <= box.y < box.y + box.height <= height):
        raise InputError(
            f"{path}: the region {box.x},{box.y},{box.width},{box.height} does not lie within the "
            f"{width}x{height} image; give x, y, width and height in pixels from the top left"
        )
    chosen = np.zeros(shape, bool)
    chosen[box.y : box.y + box.height, box.x : box.x + box.width] = True
    return chosen


def _reduced(pixels: Pixels, longer_side: int = LONGER_SIDE) -> Pixels:
    height, width = (
        max(1, round(size * min(1, longer_side / max(pixels.shape)))) for size in pixels.shape[:2]
    )
    return resized(pixels, (width, height))
