"""From a graphic's readings to the scores that stood, and the rises between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from tocai.extractors.soccer.graphic import Graphic, Reading
from tocai.extractors.soccer.score_text import Score

# No goal is taken back and another scored within this time, so a shorter change and return is a misreading.
_PASSING_S = 40


@dataclass(frozen=True)
class Standing:
    """A score, for as long as the graphic showed no other."""

    score: Score
    readings: Sequence[Reading]

    @property
    def start(self) -> float:
        return self.readings[0].start

    @property
    def end(self) -> float:
        return self.readings[-1].end

    @property
    def shown_s(self) -> float:
        return sum(reading.end - reading.start for reading in self.readings)


class Rise(NamedTuple):
    before: Standing
    after: Standing
    team: str | None
    is_taken_back: bool = False


def standings_of(graphic: Graphic) -> list[Standing]:
    """Without misreadings, of which the briefest goes first."""
    standings = _merged([Standing(reading.shown.score, [reading]) for reading in graphic.readings])
    while slips := [at for at in range(1, len(standings) - 1) if _is_slip(*standings[at - 1 : at + 2])]:
        del standings[min(slips, key=lambda at: standings[at].shown_s)]
        standings = _merged(standings)
    return standings


def rises_of(graphic: Graphic, standings: Sequence[Standing]) -> list[Rise]:
    rises: list[Rise] = []
    for before, after in pairwise(standings):
        if (side := after.score.scorer_since(before.score)) is not None:
            rises.append(Rise(before, after, graphic.teams[side]))
        elif rises and (rises[-1].before.score, rises[-1].after.score) == (after.score, before.score):
            rises[-1] = rises[-1]._replace(is_taken_back=True)
    return rises


def _is_slip(before: Standing, between: Standing, after: Standing) -> bool:
    def follows(earlier: Standing, later: Standing) -> bool:
        return later.score.scorer_since(earlier.score) is not None

    is_step = follows(before, between) or follows(between, before)
    if before.score == after.score:
        return between.shown_s < _PASSING_S or not is_step
    return follows(before, after) and not is_step


def _merged(standings: Sequence[Standing]) -> list[Standing]:
    def readings(group: Iterator[Standing]) -> list[Reading]:
        return [reading for standing in group for reading in standing.readings]

    return [Standing(score, readings(group)) for score, group in groupby(standings, lambda each: each.score)]
