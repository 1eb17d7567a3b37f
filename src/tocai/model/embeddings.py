"""Embeddings as whole numbers, in a quarter of the space, so that one product of them answers a question.

A text's raw likeness to a picture says little: a dark or blurred one is somewhat like every text. So a packed
vector also carries its picture's `background`, and a question's product with it is the likeness above that.
"""

import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # a row of length 1 for each picture or text
Packed = NDArray[np.int8]

_SCALE = 640  # once spread out, the 768 parts of a vector lie within 0.2 of zero
_BACKGROUND_PARTS, _MOST = 16, 127
_UNRELATED = 0.5  # the cosine of two pictures that have nothing in common
_CLOCK_BITS = 36  # two years of milliseconds
_ANY = -(1 << 62)


class Probe(NamedTuple):
    """What views are compared with. `product * unit + offset` is a view's score, and greater is better."""

    vector: Packed
    floor: int  # the least product that is a match
    unit: float
    offset: float = 0.0


def packed(pictures: Vectors, backgrounds: NDArray[np.float32]) -> Packed:
    total = np.rint(backgrounds * _SCALE**2 / _MOST).astype(np.int64)
    parts = (total[:, None] + np.arange(_BACKGROUND_PARTS)) // _BACKGROUND_PARTS
    return np.hstack([_rounded(pictures), parts.clip(-_MOST, _MOST).astype(np.int8)])


def unpacked(views: Packed) -> Vectors:
    """Without their backgrounds, and still rotated: good for comparing with each other."""
    return np.divide(views[:, :-_BACKGROUND_PARTS], _SCALE, dtype=np.float32)


def text_probe(text: Vectors, *, scale: float, floor: float) -> Probe:
    """Its score is `scale` times the likeness above the background, and a match has at least `floor`."""
    unit = scale / _SCALE**2
    vector = np.append(_rounded(text), np.full(_BACKGROUND_PARTS, -_MOST, np.int8))
    return Probe(vector, round(floor / unit), unit)


def picture_probe(view: Packed) -> Probe:
    """Its score is 0 for the same picture, and about -1 for an unrelated one. Every view matches."""
    vector = np.array(view)
    vector[-_BACKGROUND_PARTS:] = 0
    own = int(np.square(vector, dtype=np.int64).sum())
    return Probe(vector, _ANY, 1 / (own * (1 - _UNRELATED)), -1 / (1 - _UNRELATED))


def times_of(stored: bytes) -> NDArray[np.int64]:
    """`Views.times` as rows of a start, a frame and an end."""
    return np.frombuffer(stored, "<i8").reshape(-1, 3)


def on_one_clock(programmes: Any, milliseconds: Any) -> NDArray[np.int64]:
    """Times at which all programmes follow each other, in the order of their keys."""
    within = np.clip(milliseconds, 0, (1 << _CLOCK_BITS) - 1).astype(np.int64)
    return np.asarray((np.asarray(programmes, np.int64) << _CLOCK_BITS) + within)


def own_seconds(time: int) -> float:
    """A time `on_one_clock`, in its programme."""
    return time % (1 << _CLOCK_BITS) / 1000


def save_whole(vectors: NDArray[Any], file: Path) -> None:
    """Into a cache that other processes read meanwhile."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as staging:
        with (Path(staging) / file.name).open("wb") as written:
            np.save(written, vectors)
            os.fsync(written.fileno())
        (Path(staging) / file.name).replace(file)


def _rounded(vectors: Vectors) -> Packed:
    """Two of SigLIP's dimensions hold most of a vector. Hartley's transform, a rotation, spreads it."""
    spectrum = np.fft.fft(vectors, norm="ortho")
    return np.asarray(np.rint((spectrum.real - spectrum.imag) * _SCALE).clip(-_MOST, _MOST), np.int8)
