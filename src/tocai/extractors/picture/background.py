"""Which points of a picture speak for the camera: neither the graphics laid over it nor its subject.

Arrays are (pairs of frames, rows, columns). `change` is the squared difference of a pair, and `texture` the
squared gradient. The numbers were chosen on the camera benchmark's real clips, less those set aside.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats

_TOP, _LOWER_THIRD = 0.2, 0.62  # of the height: scores and logos lie above the one, banners below the other
_PINNED, _OVERLAY_SAY = 0.5, 0.03  # an overlay changes this much less than the picture, and has this say
_FAINT = 1.4  # squared levels, over nine points: no difference that is less is evidence
# Evidence is the logarithm of a ratio of errors, less the first, and up to the second.
_CHANCE, _CERTAIN = 0.3, 2.0
_STILL = 0.3  # pixels: what moves more is not at rest, however badly the fit explains it
_BLURRED = 4.0  # pixels of a move, past which no fit is close and any large change speaks for it
_BOTH_SIDES = 8  # what moves alike at the far left and the far right is no one subject


class _Places(NamedTuple):
    """How much each place counts."""

    margins: Floats  # 1 where graphics are put
    in_the_fit: Floats
    for_rest: Floats
    for_a_move: Floats
    left: Floats


def say_of_points(change: Floats, texture: Floats) -> Floats:
    """From 0 to 1. A banner, a logo or a score keeps to the margins, and stays while the picture moves."""
    places = _places(*change.shape[1:])
    shifted, inner = _pooled(change) / _pooled(texture), 1 - places.margins
    usual = np.tensordot(np.minimum(shifted, 4), inner / inner.sum(), 2)[:, None, None]
    pinned = 1 / (1 + np.square(shifted / (_PINNED * usual + 1e-4)))
    return np.asarray(places.in_the_fit * (1 - (1 - _OVERLAY_SAY) * places.margins * pinned), np.float32)


def is_at_rest(change: Floats, errors: Floats, texture: Floats, moved: Floats) -> NDArray[np.bool_]:
    """Whether a fit follows only the subject: beside it, standing still explains the picture better.

    `errors` are the squared differences that the fit leaves, and `moved` is (n,): how far it goes, in pixels.
    """
    places, change = _places(*change.shape[1:]), _pooled(change)
    lead = np.log((_pooled(errors) + _FAINT) / (change + _FAINT))
    rests, moves = ((side - _CHANCE).clip(0, _CERTAIN) for side in (lead, -lead))
    shifted = change / (_FAINT + _STILL**2 * _pooled(texture))
    changed = (np.log1p(shifted) - 1).clip(0, _CERTAIN) * (rests == 0) * (moved > _BLURRED)[:, None, None]
    rests, moves = rests / (1 + shifted * shifted), np.maximum(moves, changed)
    both_sides = np.minimum(*(np.tensordot(moves, side, 2) for side in (places.left, places.left[:, ::-1])))
    moving = np.tensordot(moves, places.for_a_move, 2) + _BOTH_SIDES * both_sides
    return np.asarray(np.tensordot(rests, places.for_rest, 2) > moving)


def _pooled(values: Floats) -> Floats:
    """Each point summed with its eight neighbours, which rarely all agree by chance."""
    return np.asarray(_neighbours(values.shape[1]) @ values @ _neighbours(values.shape[2]))


@cache
def _neighbours(size: int) -> Floats:
    return np.asarray(abs(np.arange(size)[:, None] - np.arange(size)) <= 1, np.float32)


@cache
def _places(rows: int, columns: int) -> _Places:
    """A subject stands in the middle, and reaches into the picture from below."""
    down, aside = (np.arange(rows)[:, None] + 0.5) / rows, abs(2 * (np.arange(columns) + 0.5) / columns - 1)
    margins = ((down < _TOP) | (down > _LOWER_THIRD)) * np.ones(columns)
    subject, near_subject = (
        np.exp(-((aside / width) ** edge)) * (down / height).clip(max=1)
        for width, edge, height in ((0.5, 4, 0.3), (0.7, 6, _TOP))
    )
    for_a_move = (1 - 0.95 * near_subject) * np.where(down > _LOWER_THIRD, 0.3, 1)
    # Blurring and pooling spread an overlay's stillness a little way inward.
    for_rest = np.where((down < _TOP + 0.06) | (down > _LOWER_THIRD - 0.06), 0.08, np.full(columns, 2))
    left = (
        (down < _LOWER_THIRD)
        & (aside > np.minimum(0.2 + 1.5 * down, 0.7))
        & (np.arange(columns) < columns / 2)
    )
    return _Places(*np.array([margins, 1 - 0.4 * subject, for_rest, for_a_move, left], np.float32))
