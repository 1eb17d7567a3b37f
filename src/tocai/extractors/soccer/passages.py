"""Splitting a programme where an editor goes to another match, or to another part of one.

A whole half is one passage, and so is a clip. A reel is many, and each is judged apart.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from tocai.extractors.media.frames import Floats
from tocai.extractors.soccer.editing import Take, take_at
from tocai.extractors.soccer.footage import Footage
from tocai.extractors.soccer.hearing import Hearing
from tocai.extractors.soccer.scoreboard import Scoreboard

# In the benchmark clips, one match's grass differs by under 0.055 between cameras and 0.02 on one camera, and
# four in five pairs of matches differ by more. The sound breaks by under 6 dB at 19 in 20 cuts within a clip,
# and by more at four in five joins of two.
_OTHER_GRASS, _SAME_GRASS = 0.06, 0.012
_USUAL_BREAK_DB, _OTHER_SOUND_DB = 4.0, 9.0
_RETURN_S = 100  # the main camera comes back within this time
_MORE_IN_BROADCAST = 2
_SHORTEST_VIEW_S = 1.5
_LATER_CUT_DB = 2  # the first cut from play often meets a roar, and a clip mostly begins with play


def passages_of(footage: Footage, hearing: Hearing | None, board: Scoreboard) -> list[list[Take]]:
    takes = footage.takes
    seen = {
        at
        for at in _joins(footage, hearing)
        if not board.clock.runs_through(takes[at].start - 1, takes[at].start + 1)
    }
    for since, until in board.edits():
        cuts = range(take_at(takes, since - 1) + 1, take_at(takes, until + 1) + 1)
        if cuts and seen.isdisjoint(cuts):
            seen.add(_likeliest(cuts, takes, hearing)[0])
    return [takes[first:last] for first, last in pairwise([0, *sorted(seen), len(takes)])]


def _joins(footage: Footage, hearing: Hearing | None) -> Iterator[int]:
    """The takes with which other grass or other sound begins, for good."""
    takes = footage.takes
    greens = {
        at: footage.green_of(t) for at, t in enumerate(takes) if t.is_wide and t.seconds >= _SHORTEST_VIEW_S
    }
    first = 0
    for earlier, later in pairwise(greens):
        since, until = takes[earlier].start - _RETURN_S, takes[later].end + _RETURN_S
        before = [greens[at] for at in range(max(take_at(takes, since), first), later) if at in greens]
        after = [greens[at] for at in range(later, take_at(takes, until) + 1) if at in greens]
        unlikeness = min(_unlikeness(one, greens[later]) for one in before)
        if unlikeness < _SAME_GRASS:
            continue
        join, break_db = _likeliest(range(earlier + 1, later + 1), takes, hearing)
        of_sound = max(break_db - _USUAL_BREAK_DB, 0) / (_OTHER_SOUND_DB - _USUAL_BREAK_DB)
        # In a broadcast, the roar and the replay cameras after a goal can pass for another match.
        returns = min(_unlikeness(one, other) for one in before for other in after) < _OTHER_GRASS
        as_broadcast = footage.likeness_to_broadcast(takes[later].start, takes[0].start, takes[-1].end)
        if unlikeness / _OTHER_GRASS + of_sound > 1 + _MORE_IN_BROADCAST * as_broadcast * returns:
            yield (first := join)


def _likeliest(cuts: Sequence[int], takes: Sequence[Take], hearing: Hearing | None) -> tuple[int, float]:
    """Of these takes, the one that a join comes before, and how far the sound breaks there."""
    breaks = {
        at: hearing.break_between(takes[at - 1], takes[at]) if hearing else 0.0 for at in reversed(cuts)
    }

    def likelihood(at: int) -> float:
        return max(breaks[at], _USUAL_BREAK_DB) + _LATER_CUT_DB * (takes[at].is_wide - takes[at - 1].is_wide)

    join = max(breaks, key=likelihood)
    return join, breaks[join]


def _unlikeness(one: Floats, other: Floats) -> float:
    """Mostly of hue, since a camera's exposure changes as it turns."""
    return float(abs(one / one.sum() - other / other.sum())[::2].sum() + 0.1 * abs(np.log(one[1] / other[1])))
