"""Which takes are replays: by their wipes, their slow motion, and the score graphic that is taken off."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from statistics import median

import numpy as np

from tocai.extractors.media.frames import FramePairs
from tocai.extractors.soccer.editing import LONGEST_STOPPAGE_S, Take, with_bracketed_replays
from tocai.extractors.soccer.scoreboard import Scoreboard

_SHORTEST_S = 1.5
_REPEATED = 0.3  # a frame that changes this little beside both its neighbours is shown twice
# A change of frame rate repeats frames too, so a take must repeat this share more than the passage's play.
_SLOWED = 0.15
_LONGEST_UNSCORED_S = 75  # a graphic that stays off for longer is just not always shown
_USUALLY_SHOWN = 0.7


def with_replays(takes: Sequence[Take], pairs: FramePairs | None, board: Scoreboard) -> list[Take]:
    """The takes of one passage. Video with no view of a pitch has no replays."""
    if not any(take.is_wide or take.begins_with == "wipe" for take in takes):
        return list(takes)
    marked = {*_slowed(takes, pairs), *_unscored(takes, board)}
    return with_bracketed_replays([take._replace(is_replay=at in marked) for at, take in enumerate(takes)])


def replays_in(takes: Sequence[Take]) -> Iterator[tuple[float, float]]:
    """Replays that follow each other are one."""
    for is_replay, group in groupby(takes, lambda take: take.is_replay):
        run = list(group)
        if is_replay and run[-1].end - run[0].start >= _SHORTEST_S:
            yield run[0].start, run[-1].end


def _slowed(takes: Sequence[Take], pairs: FramePairs | None) -> Iterator[int]:
    if pairs is None:
        return
    shares = {
        at: _repeated_share(take, pairs) for at, take in enumerate(takes) if take.seconds >= _SHORTEST_S
    }
    if usual := [share for at, share in shares.items() if takes[at].is_wide]:
        live, played = median([usual[0], *usual]), None
        for at, share in shares.items():
            if (
                share > live + _SLOWED
                and played is not None
                and takes[at].start - played < LONGEST_STOPPAGE_S
            ):
                yield at
            elif takes[at].is_wide:
                played = takes[at].end


def _repeated_share(take: Take, pairs: FramePairs) -> float:
    first, last = pairs.times.searchsorted((take.start, take.end))
    changes = pairs.pixels[first + 1 : last]
    repeats = changes[1:-1] < _REPEATED * np.minimum(changes[:-2], changes[2:])
    return float(repeats.sum() / max(len(repeats), 1))


def _unscored(takes: Sequence[Take], board: Scoreboard) -> Iterator[int]:
    """Those for which a graphic that is shown in play is taken off, on a cut, and then put back."""
    shown = [board.shown_s(take.start, take.end) for take in takes]
    play = [at for at, take in enumerate(takes) if take.is_surely_play]
    if sum(shown[at] for at in play) < _USUALLY_SHOWN * sum(takes[at].seconds for at in play):
        return
    for is_hidden, group in groupby(range(len(takes)), lambda at: shown[at] < min(takes[at].seconds / 2, 1)):
        run = list(group)
        start, end = takes[run[0]].start, takes[run[-1]].end
        is_taken_off = is_hidden and run[0] > 0 and board.shown_s(start - _SHORTEST_S, start) > 0
        if (
            is_taken_off
            and end - start < _LONGEST_UNSCORED_S
            and board.is_one_graphic(start - _SHORTEST_S, end)
        ):
            if takes[run[0] - 1].is_play:  # it makes way for a celebration too
                run = list(
                    dropwhile(lambda at: not takes[at].is_wide and takes[at].begins_with == "cut", run)
                )
            # It may come back only some seconds after play has.
            yield from (at for at in run if not (takes[at].is_surely_play and at == run[-1]))
