"""Which shots look alike, by a vector-quantisation codebook for each (Saraceno and Leonardi, 1998)."""

from collections.abc import Sequence
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.features import PictureFeatures, span_of
from tocai.extractors.picture.pixels import lab, spread, squared_distances
from tocai.model import Segment

_SAMPLES, _ROWS, _COLUMNS = 3, 8, 12  # the training vectors of a shot
_CELL = 2  # a codeword starts as the mean of so many rows and columns
_ROUNDS = 2
# Distances are in units of the shots' own contrast, so that dark or monochrome film reads like any other.
_PLACE = 2.2  # the picture's width or height
_LEAST_CONTRAST = 3.0  # in L*a*b*; a shot below it is blank
_BATCH = 128  # shots
_REACH = 24  # how many shots back a shot is compared
# Returns to one camera position measure 0.1 to 0.4 in the benchmark clips, other views of one place over 0.5.
_SAME_LOOK = 0.45


class Codebooks(NamedTuple):
    words: Floats  # (shots, words, 5): L*, a*, b*, and row and column from 0 to 1
    shares: Floats  # (shots, words): of the shot's vectors
    contrasts: Floats  # (shots,): the spread of its colours


def codebooks(shots: Sequence[Segment], picture: PictureFeatures) -> Codebooks:
    parts = [_trained(shots[first : first + _BATCH], picture) for first in range(0, len(shots), _BATCH)]
    return Codebooks(*map(np.concatenate, zip(*parts, strict=True)))


def distortions(books: Codebooks, *, reach: int, placed: bool) -> Floats:
    """(shots, reach): how badly a shot and the one 1, 2, ... before it quantise each other; infinite if none.

    With `placed`, colours must lie in the same parts of the picture: a view. Without, anywhere: a setting.
    """
    total = len(books.words)
    found = np.full((total, reach), np.inf, np.float32)
    for first in range(0, total, _BATCH):
        later, lags = np.nonzero(np.arange(first, min(first + _BATCH, total))[:, None] > np.arange(reach))
        later += first
        earlier = later - lags - 1
        contrasts = (books.contrasts[later] + books.contrasts[earlier]) / 2
        units = np.where(np.arange(5) < 3, 1 / contrasts[:, None, None], np.float32(_PLACE * placed))
        squares = squared_distances(books.words[later] * units, books.words[earlier] * units)
        # numpy finds minima far faster along a leading axis.
        squares = np.ascontiguousarray(squares.transpose(1, 2, 0))
        errors = (
            np.sqrt(squares.min(axis).clip(min=0)).T * books.shares[shots]
            for axis, shots in ((1, later), (0, earlier))
        )
        found[later, lags] = sum(error.sum(axis=1) for error in errors) / 2
    return found


def find_looks(books: Codebooks) -> list[int]:
    """Each shot's look, numbered from 0: that of the most like earlier shot, or a new one."""
    found = distortions(books, reach=_REACH, placed=True)
    found[books.contrasts <= _LEAST_CONTRAST] = np.inf
    looks: list[int] = []
    fresh = count()
    for lag, least in zip(found.argmin(axis=1).tolist(), found.min(axis=1).tolist(), strict=True):
        looks.append(looks[-1 - lag] if least < _SAME_LOOK else next(fresh))
    return looks


def look_name(number: int) -> str:
    """A to Z, then AA, AB and so on."""
    more, letter = divmod(number, len(ascii_uppercase))
    return (look_name(more - 1) if more else "") + ascii_uppercase[letter]


def _trained(shots: Sequence[Segment], picture: PictureFeatures) -> Codebooks:
    """The generalised Lloyd algorithm, on all the shots at once."""
    sizes = (_SAMPLES, _ROWS, _COLUMNS)
    pixels = np.empty((len(shots), *sizes, 3), np.uint8)
    for index, shot in enumerate(shots):
        samples = picture.samples_of(span_of(shot))
        for axis, size in enumerate(sizes):
            samples = spread(samples, size, axis)
        pixels[index] = samples
    colours = lab(pixels).reshape(len(shots), -1, 3)
    contrasts = np.sqrt(colours.var(axis=1).sum(axis=1)).clip(min=_LEAST_CONTRAST)
    _, rows, columns = np.indices(sizes).reshape(3, -1)
    scales = _PLACE * contrasts[:, None, None]
    places = np.column_stack([rows / _ROWS, columns / _COLUMNS]) * scales
    vectors = np.concatenate([colours, places], axis=2, dtype=np.float32)
    nearest = np.tile(rows // _CELL * (_COLUMNS // _CELL) + columns // _CELL, (len(shots), 1))
    words = np.zeros((len(shots), _ROWS * _COLUMNS // _CELL**2, 5), np.float32)
    for round_ in range(_ROUNDS + 1):
        if round_:
            nearest = squared_distances(vectors, words).argmin(axis=2)
        members = np.eye(words.shape[1], dtype=np.float32).take(nearest, axis=0).swapaxes(1, 2)
        counts = members @ np.ones((vectors.shape[1], 1), np.float32)
        words = np.where(counts > 0, members @ vectors / counts.clip(min=1), words)
    words[:, :, 3:] /= scales
    return Codebooks(words, counts[:, :, 0] / vectors.shape[1], contrasts)
