"""Which shots look alike, by a vector-quantisation codebook for each (Saraceno and Leonardi, 1998).

A codebook says which colours lie roughly where. In black and white that is much the same for most pictures,
so shots that pass are also compared by their shapes.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.features import PictureFeatures, span_of
from tocai.extractors.picture.pixels import Pixels, lab, luminance, spread, squared_distances
from tocai.model import Segment

_SAMPLES, _ROWS, _COLUMNS = 3, 8, 12  # the training vectors of a shot
_CELL = 2  # a codeword starts as the mean of so many rows and columns
_ROUNDS = 2
# Distances are in units of the shots' own contrast, so that dark or monochrome film reads like any other.
_PLACE = 2.2  # the picture's width or height
_LEAST_CONTRAST = 3.0  # in L*a*b*; a shot below it is blank
_BATCH = 128  # shots
_REACH = 24  # how many shots back a shot is compared
# Shapes are lightness above the subtitles and banners, less most of its local mean, at each of a few shifts.
_GRID, _SHAPE, _LOCAL_MEAN, _BLUR = (18, 32), (12, 26), 0.7, 3
_SHIFTS = (3, 7)  # down and across
# Distortion and unlikeness of shape, added. In the tuning clips, returns to a set-up mostly measure under the
# first, and other pairs over it. Up to the second, a shot returns if the one between is far from both.
_SAME_LOOK, _SAME_BY_TURNS, _FURTHER = 0.64, 0.85, 1.25


class Codebooks(NamedTuple):
    words: Floats  # (shots, words, 5): L*, a*, b*, and row and column from 0 to 1
    shares: Floats  # (shots, words): of the shot's vectors
    contrasts: Floats  # (shots,): the spread of its colours
    shapes: Floats  # (shots, samples, rows, columns)


def with_looks(shots: Sequence[Segment], picture: PictureFeatures) -> tuple[Segment, ...]:
    """Each takes the look of the most like earlier shot, or a new one."""
    if not shots:
        return ()
    parts = [_trained(shots[first : first + _BATCH], picture) for first in range(0, len(shots), _BATCH)]
    found = _distances(Codebooks(*map(np.concatenate, zip(*parts, strict=True))))
    looks: list[int] = []
    fresh = count()
    for shot, own in enumerate(found):
        lag = int(own.argmin())
        between = min(own[0], found[shot - 1, 0])
        is_turn = lag == 1 and own[1] < min(_SAME_BY_TURNS, between / _FURTHER)
        looks.append(looks[-1 - lag] if own[lag] < _SAME_LOOK or is_turn else next(fresh))
    return tuple(replace(shot, look=look_name(look)) for shot, look in zip(shots, looks, strict=True))


def look_name(number: int) -> str:
    """A to Z, then AA, AB and so on."""
    more, letter = divmod(number, len(ascii_uppercase))
    return (look_name(more - 1) if more else "") + ascii_uppercase[letter]


def _distances(books: Codebooks) -> Floats:
    """(shots, reach): from each shot to the one 1, 2, ... before it; infinite if there is none."""
    total = len(books.words)
    found = np.full((total, _REACH), np.inf, np.float32)
    for first in range(0, total, _BATCH):
        later, lags = np.nonzero(np.arange(first, min(first + _BATCH, total))[:, None] > np.arange(_REACH))
        later += first
        found[later, lags] = _distortions(books, later, later - lags - 1)
    found[books.contrasts <= _LEAST_CONTRAST] = np.inf
    for shot, own in enumerate(found):
        # Shape can only add to the distance, so most pairs need none. The last two shots may be turns.
        lags = np.flatnonzero((own < _SAME_LOOK) | ((np.arange(_REACH) < 2) & np.isfinite(own)))
        if len(lags):
            own[lags] += 1 - _likeness(books.shapes[shot], books.shapes[shot - 1 - lags])
    return found


def _distortions(books: Codebooks, later: NDArray[np.intp], earlier: NDArray[np.intp]) -> Floats:
    """How badly the two shots of each pair quantise each other."""
    contrasts = (books.contrasts[later] + books.contrasts[earlier]) / 2
    units = np.where(np.arange(5) < 3, 1 / contrasts[:, None, None], np.float32(_PLACE))
    squares = squared_distances(books.words[later] * units, books.words[earlier] * units)
    # numpy finds minima far faster along a leading axis.
    squares = np.ascontiguousarray(squares.transpose(1, 2, 0))
    one, other = (
        (np.sqrt(squares.min(axis).clip(min=0)).T * books.shares[shots]).sum(axis=1)
        for axis, shots in ((1, later), (0, earlier))
    )
    return np.asarray((one + other) / 2)


def _likeness(shape: Floats, others: Floats) -> Floats:
    """For each of the others, the best correlation of any two samples at any shift."""
    shifted = sliding_window_view(shape, _SHAPE, (1, 2))[:, : _SHIFTS[0], :, ::2, ::2]
    top, left = (shifts // 2 for shifts in _SHIFTS)
    still = others[..., top : top + _SHAPE[0] : 2, left : left + _SHAPE[1] : 2]
    correlations = _standardised(still) @ _standardised(shifted).T
    return np.asarray(correlations.reshape(len(others), -1).max(axis=1))


def _standardised(windows: Floats) -> Floats:
    rows = windows.reshape(-1, windows.shape[-2] * windows.shape[-1])
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-3))


def _shapes(pixels: Pixels) -> Floats:
    def averaged(before: int, after: int) -> Floats:
        down, across = (np.subtract.outer(range(size), range(size)) for size in _GRID)
        rows, columns = (((-after <= gaps) & (gaps <= before)).astype(np.float32) for gaps in (down, across))
        return np.asarray(rows / rows.sum(axis=1)[:, None] @ levels @ (columns.T / columns.sum(axis=1)))

    levels = luminance(pixels)
    return averaged(0, 1) - _LOCAL_MEAN * averaged(_BLUR, _BLUR + 1)


def _trained(shots: Sequence[Segment], picture: PictureFeatures) -> Codebooks:
    """The generalised Lloyd algorithm, on all the shots at once."""
    sizes = (_SAMPLES, _ROWS, _COLUMNS)
    grids = np.empty((len(shots), _SAMPLES, *_GRID, 3), np.uint8)
    for index, shot in enumerate(shots):
        grids[index] = spread(
            spread(picture.lit_samples_of(span_of(shot), _SAMPLES), _GRID[0], 1), _GRID[1], 2
        )
    pixels = spread(spread(grids, _ROWS, 2), _COLUMNS, 3)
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
    return Codebooks(words, counts[:, :, 0] / vectors.shape[1], contrasts, _shapes(grids))
