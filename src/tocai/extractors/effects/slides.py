"""A change of slide on one template: too little of the picture changes for the cut network to notice."""

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.effects.cuts import CONTEXT, NEAR_S
from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Frames, Indexes, Thumbs

_CHANGED = 7  # levels; a codec's refresh of a still picture stays under 4
# Shares of the picture. A line of small print is a hundredth of it, and a lecturer's inset up to a sixth.
_LEAST_CHANGE, _MOST_MOTION, _LEAST_PAPER = 0.012, 0.17, 0.5
_PLAINLY_PAPER = 0.67  # where things move further apart than in an inset, as players on a plain pitch do
_NEW_PICTURE = 0.15  # grows darker, and as much brighter, when one still photograph replaces another
_LEAST_ROWS = 4  # more than a line of subtitles, a clock or a pointer covers
_PAPER = 6  # levels by which a background may vary from one pixel to the next but one
_ERASED = 0.15  # of the change. A new slide takes ink away; a point that is added to a list does not
_ABOVE_SUBTITLES = THUMB_HEIGHT * 3 // 4


def slide_changes(frames: Frames) -> Indexes:
    """The frames at which the print on a still page is replaced.

    The first and last `CONTEXT` frames are only context, and places are counted from after the first ones.
    """
    luma, times = frames.thumbs[:, 0], frames.times
    changed = np.maximum(luma[1:], luma[:-1]) - np.minimum(luma[1:], luma[:-1]) > _CHANGED
    shares = changed.reshape(len(changed), -1).sum(axis=1, dtype=np.uint16) / (THUMB_HEIGHT * THUMB_WIDTH)
    around = np.lib.stride_tricks.sliding_window_view(shares, 2 * CONTEXT - 1)
    centres = np.arange(CONTEXT, len(frames) - CONTEXT)
    here, usual = around[: len(centres), CONTEXT - 1], np.sort(around[: len(centres)])[:, CONTEXT]
    sudden = (here > 1.5 * usual + _LEAST_CHANGE) & (usual < _MOST_MOTION / 2)
    found = []
    for centre in centres[sudden | (here > _LEAST_CHANGE) & (times[centres] - times[centres - 1] > NEAR_S)]:
        others = np.setdiff1d(
            np.arange(centre - CONTEXT, centre + CONTEXT - 1), centre - 1, assume_unique=True
        )
        near = (times[others] > times[centre - 1] - NEAR_S) & (times[others + 1] < times[centre] + NEAR_S)
        moving = changed[others[near]].any(axis=0)
        if moving.mean() < _MOST_MOTION and _is_reprinted(luma[centre - 1 : centre + 1], moving):
            found.append(centre - CONTEXT)
    return np.array(found, np.intp)


def _is_reprinted(pair: Thumbs, moving: NDArray[np.bool_]) -> bool:
    pages = pair.astype(np.int16)
    rows, columns = np.nonzero(moving)
    change = pages[1] - pages[0]
    change[_ABOVE_SUBTITLES:] *= abs(change[:_ABOVE_SUBTITLES]).max() > _CHANGED
    if len(rows):  # all of an inset, though only part of it moved just then
        change[max(rows.min() - 2, 0) : rows.max() + 3, max(columns.min() - 2, 0) : columns.max() + 3] = 0
    changed = abs(change) > _CHANGED
    # Light makes all darker or all brighter, and a caption covers less.
    if not len(rows) and min((change > _CHANGED).mean(), (change < -_CHANGED).mean()) > _NEW_PICTURE:
        return True
    corners = pages[:, 2:, 2:]
    flat = (abs(corners - pages[:, :-2, 2:]) <= _PAPER) & (abs(corners - pages[:, 2:, :-2]) <= _PAPER)
    scattered = len(rows) and np.ptp(rows) * np.ptp(columns) > _MOST_MOTION * moving.size
    if flat.mean(axis=(1, 2)).min() < (_PLAINLY_PAPER if scattered else _LEAST_PAPER):
        return False
    if changed.mean() < _LEAST_CHANGE or np.count_nonzero(changed.sum(axis=1) > 2) < _LEAST_ROWS:
        return False
    ink = abs(pages - np.sort(pages[0], axis=None)[pages[0].size // 2])
    return bool(np.count_nonzero(changed & (ink[1] < ink[0])) > _ERASED * np.count_nonzero(changed))
