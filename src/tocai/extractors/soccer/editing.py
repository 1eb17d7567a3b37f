"""How a match is cut: its takes, and what follows when the main camera is left.

Nothing here needs pictures, so the same measures are taken of SoccerNet's labelled shots.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_LIVE_S, _SURELY_LIVE_S = 5, 15  # a wide take this long is play: unless it looks like a replay, and even so
_LONGEST_REPLAY_S, _LONGEST_REPLAYS_S = 25, 75  # one take, and all between two wipes
_WIPED_SHARE = 0.1  # of the takes between gradual transitions, if a director uses wipes
USUAL_GOAL_S = 50  # until the kick-off
LONGEST_STOPPAGE_S = 150


class Take(NamedTuple):
    """A shot, or the part of one in which the view is wide or is not."""

    start: float
    end: float
    is_wide: bool
    begins_with: str = "cut"  # the label of a transition
    ends_with: str = "cut"
    is_replay: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def is_bracketed(self) -> bool:
        return "cut" not in (self.begins_with, self.ends_with) and self.seconds < _LONGEST_REPLAY_S

    @property
    def is_play(self) -> bool:
        return self.is_wide and not self.is_replay and self.seconds >= _LIVE_S

    @property
    def is_surely_play(self) -> bool:
        return self.is_play and self.seconds >= _SURELY_LIVE_S


class Stoppage(NamedTuple):
    """What follows a wide take. A goal is celebrated first, and then replayed at length."""

    away_s: float  # until play resumes
    surely_away_s: float  # the same, though a replay's wipes were missed
    reaction_s: float  # until a replay or play
    replay_s: float
    close_s: float  # of the time that a goal usually takes


class Restart(NamedTuple):
    """What surrounds a set piece."""

    paused_s: float  # since play was last seen
    until_cut_s: float


def take_at(takes: Sequence[Take], time: float) -> int:
    return max(bisect_right(takes, time, key=lambda take: take.start) - 1, 0)


def with_bracketed_replays(takes: Sequence[Take]) -> list[Take]:
    """Replays lie between two wipes, or between dissolves if the director uses no wipes."""
    wipes = [index for index, take in enumerate(takes) if take.begins_with == "wipe"]
    replayed: set[int] = set()
    for first, after in pairwise(wipes):
        inside = takes[first:after]
        is_brief = inside[-1].end - inside[0].start <= _LONGEST_REPLAYS_S
        holds_play = any(take.is_surely_play and not take.is_bracketed for take in inside)
        if is_brief and not holds_play and first - 1 not in replayed:
            replayed.update(range(first, after))
    is_given_to_wipes = len(replayed) > _WIPED_SHARE * sum(take.is_bracketed for take in takes)
    for index, take in enumerate(takes):
        opens = take.begins_with == "wipe" and index - 1 not in replayed
        if take.is_bracketed and (opens or not is_given_to_wipes):
            replayed.add(index)
    return [take._replace(is_replay=take.is_replay or index in replayed) for index, take in enumerate(takes)]


def following(takes: Sequence[Take], index: int) -> Sequence[Take]:
    """Those that can belong to the stoppage after a take."""
    return takes[index + 1 : take_at(takes, takes[index].end + LONGEST_STOPPAGE_S) + 1]


def stoppage_after(takes: Sequence[Take], index: int) -> Stoppage:
    cut, later = takes[index].end, following(takes, index)
    end = later[-1].end if later else cut
    resumed = next((take.start for take in later if take.is_play), end)
    surely_resumed = next((take.start for take in later if take.is_surely_play), end)
    stopped = [take for take in later if take.start < surely_resumed]
    return Stoppage(
        resumed - cut,
        surely_resumed - cut,
        next((t.start for t in later if t.is_replay or t.is_play or t.begins_with == "wipe"), end) - cut,
        sum(
            take.seconds for take in stopped if take.start < resumed and (take.is_replay or take.is_bracketed)
        ),
        sum(take.seconds for take in stopped if take.start < cut + USUAL_GOAL_S and not take.is_wide),
    )


def restart_at(takes: Sequence[Take], kick: float) -> Restart:
    index = take_at(takes, kick)
    since = max(kick - LONGEST_STOPPAGE_S, takes[0].start)
    earlier = takes[take_at(takes, since) : index]
    played = max((take.end for take in earlier if take.is_surely_play), default=since)
    return Restart(kick - played, takes[index].end - kick)
