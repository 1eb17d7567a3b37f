"""Dividing a shot into views, and choosing the frame that stands for each.

On the benchmark's tuning questions, key frames did no better, alone or beside the views. Nor did raised
contrast, a crop of the centre, keeping off a shot's ends, or smoothing over neighbouring views. A second look
at the halves of the best three views gained one or two questions in 66, at 0.26 CPU seconds a view.
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.spool import Spool
from tocai.model import Span
from tocai.model.layering import Timeline

GRID = (32, 18)  # the size at which frames are compared
Grids = NDArray[np.uint8]  # (frames, rows, columns, RGB)

# At 0.13 CPU seconds a view, this holds an hour of ceaseless movement to 2.6 minutes on two cores.
_SHORTEST_S = Fraction(3, 2)
# How far the most changed tenth of the picture must move, in levels, times the seconds that have passed.
# So a new picture is a view at once, a talking head after some seconds, and a slide never.
_CHANGE = 90
_NOISE = 10  # levels
_LONGEST_CHANGING_S = 8
_MOST_COMPARED = 32  # a view with more samples does not change
_FLAT = 4  # the spread of levels in a picture that shows nothing


class View(NamedTuple):
    span: Span
    sample: int  # the frame that stands for it


def views_of(shot: Span, times: Sequence[Fraction], grids: Spool[np.uint8], gradual: Timeline) -> list[View]:
    """Of the programme's samples, those in the shot. One in a gradual transition is a last resort."""
    samples = range(bisect_left(times, shot.start), bisect_left(times, shot.end))
    blended = {index for index in samples if gradual.around(Span(times[index], times[index]))}
    firsts = [samples.start]
    for index in samples:
        first = firsts[-1]
        elapsed, left = times[index] - times[first], shot.end - times[index]
        if elapsed >= _SHORTEST_S and left >= _SHORTEST_S / 2 and index not in blended:
            change = _change(grids[first : first + 1], grids[index : index + 1])
            if change > _NOISE and (change * elapsed > _CHANGE or elapsed >= _LONGEST_CHANGING_S):
                firsts.append(index)
    edges = [shot.start, *(times[first] for first in firsts[1:]), shot.end]
    views = []
    for (first, stop), ends in zip(pairwise([*firsts, samples.stop]), pairwise(edges), strict=True):
        own = grids[first : min(stop, first + _MOST_COMPARED)]
        shown = [index for index, grid in enumerate(own) if grid.std(axis=(0, 1)).max() > _FLAT]
        if clean := [index for index in shown if first + index not in blended] or shown:
            views.append(View(Span(*ends), first + clean[_most_typical(own[clean])]))
    return views


def _change(one: Grids, other: Grids) -> float:
    """A small thing that comes or goes counts for as much as a change of the whole."""
    return float(np.quantile(abs(one.astype(np.int16) - other).max(axis=-1), 0.9))


def _most_typical(grids: Grids) -> int:
    """Of two that are equally so, the later: a view begins where the picture is on the move."""
    strangeness = abs(grids - grids.mean(axis=0, dtype=np.float32)).sum(axis=(1, 2, 3))
    return len(grids) - 1 - int(np.argmin(strangeness[::-1]))
