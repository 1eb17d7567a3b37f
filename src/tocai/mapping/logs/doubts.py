"""Times in a log that each parse, but that together show they do not mean what they say."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from tocai.mapping.adapter.source import Source
from tocai.mapping.logs.rows import TWO_PLACES
from tocai.mapping.plain.columns import LogColumn
from tocai.model import clock

_PAST_A_DAY = re.compile(r"(\d{2,3}:\d\d):00")
_START = attrgetter("start")
_DAY_S = 24 * 3600
_LATE_S = 3 * 3600  # a log of a recording seldom begins later


class Logged(NamedTuple):
    place: str
    column: LogColumn  # of its start
    typed: str
    start: Fraction
    period: str | None  # the half or quarter that the log puts it in


def check_times(source: Source, log: Sequence[Logged]) -> None:
    """Refuse what is ambiguous, by its row, and report what was assumed."""
    if not log:
        return
    for doubt in (_restarting_periods, _spreadsheet_hours, _parts_of_a_day, _bare_minutes, _dotted_minutes):
        if found := doubt(log):
            raise source.error(found[0].place, f"{found[0].typed} is ambiguous: {found[1]}")
    first = min(log, key=_START)
    column, read_as = first.column, f"{first.place}: {first.typed} was read as {clock(first.start)}"
    if column.is_of_the_match:
        source.notices.append(f"`{column.given}` was counted from the recording's start, not from a kick-off")
    elif first.start > _LATE_S and not source.target:
        source.notices.append(f"{read_as} from the start; if it is a timecode, add the file --into its video")
    elif not column.unit and len(log) > 3 and all(TWO_PLACES.fullmatch(row.typed) for row in log):
        source.notices.append(f"{read_as}; for minutes and seconds, call the column `{column.given} (mm:ss)`")


_Doubt = tuple[Logged, str] | None


def _restarting_periods(log: Sequence[Logged]) -> _Doubt:
    periods: dict[str, list[Logged]] = {}
    period = "0"
    for row in log:  # a period is often given only on its first row
        periods.setdefault(period := row.period or period, []).append(row)
    # Halves are in the order of their numbers or, where they have words, of their rows.
    order = list(periods)
    if all(map(str.isdecimal, order)):
        order.sort(key=lambda period: (len(period), period))
    for earlier, later in pairwise(order):
        last, first = max(periods[earlier], key=_START), min(periods[later], key=_START)
        if first.start < last.start:
            cause = f"it is before {last.place}, which is in an earlier period"
            return first, f"{cause}; give times from the start of the recording"
    return None


def _spreadsheet_hours(log: Sequence[Logged]) -> _Doubt:
    """A spreadsheet takes 67:12 for hours and minutes, and saves it as 67:12:00."""
    for row in log:
        if row.start >= _DAY_S and (match := _PAST_A_DAY.fullmatch(row.typed)):
            return row, f"a spreadsheet makes that of {match[1]}; format the column as text and type it again"
    return None


def _parts_of_a_day(log: Sequence[Logged]) -> _Doubt:
    """A spreadsheet keeps a time as a fraction of a day, and saves it so when the cell loses its format."""
    later = [row for row in log if row.start]
    if later and all(re.fullmatch(r"0[.,]\d{5,}", row.typed) and not row.column.unit for row in later):
        day = clock(later[0].start * _DAY_S)
        return later[
            0
        ], f"as a part of a day it is {day}; format the column as a time, or add (s) to its name"
    return None


def _bare_minutes(log: Sequence[Logged]) -> _Doubt:
    """`45` between `12:30` and `67:10` is in order only as minutes."""
    for before, row, after in zip(log, log[1:], [*log[2:], None], strict=False):
        is_bare = row.typed.isdecimal() and not row.column.unit and ":" in before.typed
        if (
            is_bare
            and row.start < before.start <= row.start * 60
            and (not after or row.start * 60 <= after.start)
        ):
            return row, f"write {row.typed}:00 for minutes, or {row.typed}s for seconds"
    return None


def _dotted_minutes(log: Sequence[Logged]) -> _Doubt:
    dotted = [row for row in log if row.column.unit == "min" and re.search(r"[.,]0*[1-9]", row.typed)]
    if dotted and all(TWO_PLACES.fullmatch(row.typed) for row in dotted):
        return dotted[0], "write mm:ss for minutes and seconds, or give seconds"
    return None
