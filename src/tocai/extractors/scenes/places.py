"""Where each shot seems to be, as vectors: shots of one place lie near each other.

Palettes of several frames or of the border, finer codebooks, and sharpness told scenes apart no better.
"""

from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.pixels import Pixels, brightest, inside_bars, lab, luminance
from tocai.model.embeddings import times_of, unpacked
from tocai.model.views import Views

SIZE = (160, 96)  # at which key frames are looked at
# One codebook for all shots. It is coarse in lightness, which changes with the angle more than colour does.
_LIGHTNESS, _CHROMA = np.linspace(10, 90, 4, dtype=np.float32), np.linspace(-36, 36, 11, dtype=np.float32)
_ANGLES = np.linspace(0, np.pi / 2, 5, dtype=np.float32)
_EXTREME = 0.01  # of the pixels
_SOFTNESS = 0.6  # of the distance between words


def key_frame_pixels(jpegs: Iterable[bytes | None]) -> Iterator[Pixels]:
    """At `SIZE`. One that is missing is black."""
    decoder, scaler = av.CodecContext.create("mjpeg", "r"), VideoReformatter()
    decoder.thread_count = 1
    for jpeg in jpegs:
        if jpeg is None:
            yield np.zeros((*SIZE[::-1], 3), np.uint8)
            continue
        [frame] = decoder.decode(av.Packet(jpeg))
        small = scaler.reformat(frame, *SIZE, "rgb24", interpolation="AREA", threads=1)
        yield small.to_ndarray().astype(np.uint8, copy=False)


def appearance(pixels: Pixels) -> dict[str, Floats]:
    """Tones and lines also tell places apart in black and white."""
    few = pixels[2::4, 2::4]
    few = few[inside_bars(brightest(few))].reshape(-1, 3)
    return {"palette": _palette(few), "tones": _tones(few), "lines": _lines(pixels)}


def _tones(pixels: Pixels) -> Floats:
    """The deepest shadow and the brightest light, which the lighting sets and the angle hardly changes."""
    levels = np.sort(luminance(pixels))
    extreme = int(_EXTREME * len(levels))
    return np.sqrt(levels[[extreme, -1 - extreme]] / 255)


def _lines(pixels: Pixels) -> Floats:
    """The roots of the edges' shares, from upright to level: a street, a wood and a stand differ in them."""
    green = pixels[..., 1].astype(np.float32)
    across = abs(green[1:-1:2, 2::2] - green[1:-1:2, :-2:2]).ravel()
    down = abs(green[2::2, 1:-1:2] - green[:-2:2, 1:-1:2]).ravel()
    strengths = np.log1p(np.sqrt(across * across + down * down))
    amounts = strengths @ _quantised(np.arctan2(down, across), _ANGLES) + 1
    roots: Floats = np.sqrt(amounts / amounts.sum())
    return roots


def _palette(pixels: Pixels) -> Floats:
    """The roots of each codeword's share of the pixels, so that a small patch of colour counts too."""
    lightness, a, b = lab(pixels).T
    squeeze = np.sqrt(20 / (np.hypot(a, b) + 5))  # most of the world is dull, and differs by little
    colours = _quantised(a * squeeze, _CHROMA)[:, :, None] * _quantised(b * squeeze, _CHROMA)[:, None]
    shares = _quantised(lightness, _LIGHTNESS).T @ colours.reshape(len(colours), -1) / len(colours)
    roots: Floats = np.sqrt(shares.ravel())
    return roots


def subjects(views: Views, spans: SecondsArray) -> Floats:
    """The mean embedding of each shot's views. A shot that has none takes the next."""
    moments = times_of(views.times)[:, 1] / 1000
    vectors = unpacked(np.frombuffer(views.vectors, np.int8).reshape(len(moments), -1))
    firsts, stops = moments.searchsorted(spans.T)
    firsts = firsts.clip(max=len(moments) - 1)
    sums = np.array([vectors[a : max(b, a + 1)].sum(axis=0) for a, b in zip(firsts, stops, strict=True)])
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9))


def _quantised(values: Floats, words: Floats) -> Floats:
    """(values, words): each value is shared among the words near it."""
    steps = (values.clip(words[0], words[-1])[:, None] - words) / (_SOFTNESS * (words[1] - words[0]))
    nearness = np.exp(-0.5 * np.square(steps).clip(max=30))
    shares: Floats = nearness / nearness.sum(axis=1, keepdims=True)
    return shares
