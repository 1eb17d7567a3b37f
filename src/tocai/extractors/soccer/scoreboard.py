"""All that the score graphic and its clock tell of a programme."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tocai.extractors.soccer.clock import MatchClock
from tocai.extractors.soccer.graphic import graphics_in, screens_of
from tocai.extractors.soccer.scores import Standing, rises_of, standings_of
from tocai.model import Segment

_SKIPPED_S = 90  # an editor who cuts less than this is still showing one event


class Scoreboard:
    def __init__(self, lines: Sequence[Segment]) -> None:
        screens = screens_of(lines)
        self.clock, graphics = MatchClock(screens), graphics_in(screens)
        by_graphic = [(graphic, standings_of(graphic)) for graphic in graphics]
        self._standings = [standing for _, standings in by_graphic for standing in standings]
        self.rises = [rise for pair in by_graphic for rise in rises_of(*pair)]
        self.rises.sort(key=lambda rise: rise.after.start)
        self._lives = [(graphic.readings[0].start, graphic.readings[-1].end) for graphic in graphics]
        self._readings = sorted((each.start, each.end) for graphic in graphics for each in graphic.readings)

    def standing_at(self, time: float) -> Standing | None:
        """The score that was shown both before and after a time."""
        held = [standing for standing in self._standings if standing.start <= time < standing.end]
        return max(held, key=lambda standing: standing.shown_s, default=None)

    def shown_s(self, start: float, end: float) -> float:
        first, last = bisect_right(self._readings, (start,)), bisect_left(self._readings, (end,))
        near = self._readings[max(first - 1, 0) : last]
        return sum(max(min(until, end) - max(since, start), 0) for since, until in near)

    def is_one_graphic(self, start: float, end: float) -> bool:
        """Whether the same one is shown before the first time and after the second."""
        return any(since <= start and end < until for since, until in self._lives)

    def skips_between(self, start: float, end: float) -> bool:
        return any(since <= end and start <= until for since, until, _ in self.clock.jumps())

    def edits(self) -> Iterator[tuple[float, float]]:
        """The times between which the programme goes to another match, or to another part of one."""
        for since, until, skipped_s in self.clock.jumps():
            if abs(skipped_s) > _SKIPPED_S:
                yield since, until
        for (_, since), (until, _) in pairwise(self._lives):
            if since <= until and not self.clock.runs_through(since, until):
                yield since, until
