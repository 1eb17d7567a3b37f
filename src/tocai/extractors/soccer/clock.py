"""The match clock on screen: what it says at any time, where it jumps, and when each half began."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tocai.extractors.soccer.graphic import Screen, are_near
from tocai.extractors.soccer.score_text import says_added_time, says_second_half, times_in
from tocai.model import Segment
from tocai.model.match_clock import PERIODS, Kickoffs, match_minute

_SLACK_S = 4
_HIDDEN_S = 120  # a clock that returns on time within this was only hidden
_SHORTEST_S = 3
_ENDS = tuple(period.end for period in PERIODS.values())[:4]
_LONGEST_ADDED_S = 600
_STATED = 0.25  # of a run must name its period, since words beside the clock may be anything for a moment
_UNBROKEN = 0.8  # of a period's clock must keep one time, or no kick-off would place a log rightly


class _Showing(NamedTuple):
    start: float
    end: float
    lead: float  # of the clock over the recording
    period: int | None  # if the graphic says


@dataclass(frozen=True)
class _Run:
    """A time in which the clock runs on, though it may be hidden."""

    showings: list[_Showing]
    lead: float
    period: int = 1

    @property
    def start(self) -> float:
        return self.showings[0].start

    @property
    def end(self) -> float:
        return self.showings[-1].end

    @property
    def shown_s(self) -> float:
        return sum(showing.end - showing.start for showing in self.showings)

    @property
    def stated_period(self) -> int | None:
        def stated_s(period: int) -> float:
            return sum(each.end - each.start for each in self.showings if each.period == period)

        period = max(PERIODS, key=stated_s)
        return period if stated_s(period) >= _STATED * self.shown_s else None


class MatchClock:
    def __init__(self, screens: Iterable[Screen]) -> None:
        self._runs = list(_with_periods(_runs_of(_showings(screens))))

    def minute_at(self, time: float, since: float, until: float) -> str | None:
        """By the clock as it was last seen, or else is next seen, between those times."""
        seen = [run for run in self._runs if run.end > since and run.start < until]
        if not seen:
            return None
        run = seen[max(bisect_right(seen, time, key=lambda each: each.start) - 1, 0)]
        played = time + run.lead - PERIODS[run.period].start
        return match_minute(run.period, Fraction(played)) if played >= 0 else None

    def jumps(self) -> Iterator[tuple[float, float, float]]:
        """The times between which it jumps, and by how much."""
        for earlier, later in pairwise(self._runs):
            if abs(later.lead - earlier.lead) > 2 * _SLACK_S:
                yield min(earlier.end, later.start), later.start, later.lead - earlier.lead

    def runs_through(self, start: float, end: float) -> bool:
        return any(run.start < start and end < run.end for run in self._runs)

    def kickoffs(self) -> Kickoffs:
        found = {}
        for period in sorted({run.period for run in self._runs}):
            runs = [run for run in self._runs if run.period == period]
            lead = max(runs, key=lambda run: run.shown_s).lead
            agreeing_s = sum(run.shown_s for run in runs if abs(run.lead - lead) <= _SLACK_S)
            if agreeing_s >= _UNBROKEN * sum(run.shown_s for run in runs):
                found[period] = Fraction(round(2 * (PERIODS[period].start - lead)), 2)
        return found if all(first < second for first, second in pairwise(found.values())) else {}


def _showings(screens: Iterable[Screen]) -> Iterator[_Showing]:
    for screen in screens:
        for row in screen.rows:
            for line in row.lines:
                if line.label == "clock":
                    beside = " ".join(other.text for other in screen.rows if are_near(row.box, other.box))
                    if reading := _lead_and_period(line, beside):
                        yield _Showing(screen.start, screen.end, *reading)


def _lead_and_period(clock: Segment, beside: str) -> tuple[float, int | None] | None:
    assert clock.span
    if not (times := times_in(clock.text or "")):
        return None
    seconds, period = times[0].seconds, None
    # In added time many graphics stop the clock, and start a second one.
    stopped = next((time.seconds for time in times_in(beside) if time.seconds in _ENDS), None)
    if stopped and seconds < _LONGEST_ADDED_S:
        seconds, period = stopped + seconds, _ENDS.index(stopped) + 1
    elif times[0].is_added:
        return None
    elif says_second_half(beside) and seconds < PERIODS[2].end:
        period = 2
    elif says_added_time(beside):
        ended = [number for number, end in enumerate(_ENDS, 1) if 0 <= seconds - end < _LONGEST_ADDED_S]
        period = ended[0] if ended else None
    read_at = clock.span.start if clock.key_frame is None else clock.key_frame
    return seconds + 0.5 - float(read_at), period  # a reading is half a second old, on average


def _runs_of(showings: Iterable[_Showing]) -> list[_Run]:
    """What is read while a longer run goes on is a misreading, a replay's clock or another one."""
    groups: list[list[_Showing]] = []
    recent: list[list[_Showing]] = []
    for showing in showings:
        recent = [group for group in recent if showing.start - group[-1].end <= _HIDDEN_S]
        if group := next((each for each in recent if abs(each[-1].lead - showing.lead) <= _SLACK_S), None):
            group.append(showing)
        else:
            groups.append(group := [showing])
            recent.append(group)
    kept: list[_Run] = []
    runs = (_Run(group, median(showing.lead for showing in group)) for group in groups)
    for run in sorted(runs, key=lambda each: -each.shown_s):
        middle = (run.start + run.end) / 2
        if run.shown_s >= _SHORTEST_S and not any(other.start < middle < other.end for other in kept):
            kept.append(run)
    return sorted(kept, key=lambda run: run.start)


def _with_periods(runs: Sequence[_Run]) -> Iterator[_Run]:
    last = None
    for run in runs:
        last = _placed(run, last)
        yield last


def _placed(run: _Run, last: _Run | None) -> _Run:
    """46:10 is in the first half or the second, by how the clock came there."""
    shows = run.start + run.lead
    if stated := run.stated_period:
        has_restarted = shows < PERIODS[stated].start - _SLACK_S
        return replace(run, lead=run.lead + has_restarted * PERIODS[stated].start, period=stated)
    if last:
        if abs(run.lead - last.lead) <= _SLACK_S:
            return replace(run, period=last.period)
        reached, end = last.end + last.lead, PERIODS[last.period].end
        if abs(run.lead + end - last.lead) <= _SLACK_S:  # a second clock counts the added time
            return replace(run, lead=last.lead, period=last.period)
        # The next period starts from where the last should have ended, or from nought.
        is_over = last.period < len(_ENDS) and reached >= end - _HIDDEN_S and last.shown_s > _LONGEST_ADDED_S
        if is_over and shows % end < _LONGEST_ADDED_S and run.lead < last.lead:
            return replace(run, lead=run.lead + (end if shows < end else 0), period=last.period + 1)
        if last.period == 2 and last.showings[0].lead < last.lead and shows < PERIODS[2].start:
            return replace(run, lead=run.lead + PERIODS[2].start, period=2)
    starts = (0, PERIODS[2].start, PERIODS[3].start + _LONGEST_ADDED_S, PERIODS[4].start)
    return replace(run, period=max(bisect_right(starts, shows), 1))
