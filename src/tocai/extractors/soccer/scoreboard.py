"""All that the score graphic and its clock tell of a programme."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tocai.extractors.soccer.clock import MatchClock
from tocai.extractors.soccer.graphic import Graphic, graphics_in, screens_of
from tocai.extractors.soccer.scores import Standing, rises_of, standings_of
from tocai.model import Segment

_SKIPPED_S = 90  # an editor who cuts less than this is still showing one event
_SAME_MINUTE_S = 15
_LATE_S = 0.5  # by which one part of a graphic may be found after another


class Scoreboard:
    def __init__(self, lines: Sequence[Segment]) -> None:
        screens = screens_of(lines)
        self.clock = MatchClock(screens)
        graphics = _in_runs(graphics_in(screens), self.clock)
        by_graphic = [(graphic, standings_of(graphic)) for graphic in graphics]
        self._standings = [standing for _, standings in by_graphic for standing in standings]
        self.rises = [rise for pair in by_graphic for rise in rises_of(*pair)]
        self.rises.sort(key=lambda rise: rise.after.start)
        self._lives = [(graphic.readings[0].start, graphic.readings[-1].end) for graphic in graphics]
        self._readings = sorted((each.start, each.end) for graphic in graphics for each in graphic.readings)
        self._minutes = [each for graphic in graphics for each in graphic.readings if each.minute]

    def minute_at(self, time: float, since: float, until: float) -> str | None:
        """By the clock, or else the minute that is shown soonest before or after, between those times."""
        since_s, until_s = max(since, time - _SAME_MINUTE_S), min(until, time + _SAME_MINUTE_S)
        shown = (each for each in self._minutes if each.end > since_s and each.start < until_s)
        nearest = min(shown, key=lambda each: max(each.start - time, time - each.end), default=None)
        return self.clock.minute_at(time, since, until) or (nearest.minute if nearest else None)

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


def _in_runs(graphics: Sequence[Graphic], clock: MatchClock) -> list[Graphic]:
    """A reel may return to a match at any point, and a score that is then lower takes no goal back."""
    returns = [until for _, until, skipped_s in clock.jumps() if skipped_s < 0]
    starts = sorted(reading.start for graphic in graphics for reading in graphic.readings)

    def is_broken(end: float, start: float) -> bool:
        has_gone_back = bisect_left(returns, end - _LATE_S) < bisect_right(returns, start + _LATE_S)
        was_replaced = bisect_left(starts, end) < bisect_left(starts, start)
        return has_gone_back or (was_replaced and not clock.runs_through(end - _LATE_S, start + _LATE_S))

    runs: list[Graphic] = []
    for graphic in graphics:
        for at, reading in enumerate(graphic.readings):
            if not at or is_broken(graphic.readings[at - 1].end, reading.start):
                runs.append(Graphic())
            runs[-1].add(reading)
    return sorted(runs, key=lambda run: run.readings[0].start)
