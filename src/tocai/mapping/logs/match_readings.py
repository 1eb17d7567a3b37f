"""What a log's cells say of the match clock: `47:12`, `23'`, `45+2`."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from tocai.mapping.logs.rows import TWO_PLACES, LogRow
from tocai.mapping.plain.columns import columns, time_from
from tocai.mapping.plain.typed_values import Notation
from tocai.model.match_clock import PERIODS

_MARK = r"\s*(?:['′’`´]|\.|mins?\.?)?"
ADDED = re.compile(rf"(\d{{2,3}})(?::00)?{_MARK}\s*\(?\+\s*(\d{{1,2}})(?::([0-5]\d))?{_MARK}\)?")
MARKED_MINUTE = re.compile(r"(\d{1,3})\s*['′’`´]")
_MINUTE = re.compile(rf"(\d{{1,3}})(?:st|nd|rd|th|[.,]0+)?{_MARK}")
_BARE = re.compile(r"\d{1,9}(?:[.,]\d+)?")
_AS_HOURS = re.compile(r"(\d{1,3}):(\d\d):00")
_LONGEST_S = max(period.end for period in PERIODS.values())


class ClockReading(NamedTuple):
    typed: str
    time: Fraction  # with the added time. Of a whole minute, its end
    is_whole_minute: bool = False
    added_to: int | None = None  # the second at which the clock stopped, where added time is given apart


class ClockReader:
    """Reads each cell in the light of the whole column."""

    def __init__(self, rows: Sequence[LogRow], notation: Notation) -> None:
        cells = [row.segment.values[row.start.given] for row in rows if row.start]
        self._notation = notation
        self._has_minutes = any(ADDED.fullmatch(cell) or MARKED_MINUTE.fullmatch(cell) for cell in cells)
        bare = [float(cell.replace(",", ".")) for cell in cells if _BARE.fullmatch(cell)]
        self._has_seconds = max(bare, default=0) > _LONGEST_S / 60
        # A spreadsheet saves 47:12 as 47:12:00, and no match lasts so many hours.
        in_three = [_AS_HOURS.fullmatch(cell) for cell in cells if cell.count(":") == 2]
        self._is_shifted = all(in_three) and any(m and int(m[1]) * 3600 > _LONGEST_S for m in in_three)

    def reading(self, row: LogRow, name: str) -> ClockReading | None:
        """Of its `start` or its `end`. Raises ValueError for a cell that is no time, or could be two."""
        values = row.segment.values
        parts: dict[str, str] = {}
        for column in columns(tuple(values)):
            if column.name == name:
                parts.setdefault(column.unit, values[column.given])
        if not parts:
            return None
        unit, typed = next(iter(parts.items()))
        if added := ADDED.fullmatch(typed := parts.get("min", typed)):
            seconds = added[3] or parts.get("s") if "min" in parts else added[3]
            time = (int(added[1]) + int(added[2])) * 60 + self._notation.seconds(seconds or 0)
            return ClockReading(typed, time, seconds is None, int(added[1]) * 60)
        if len(parts) == 1:
            return self._of_one_cell(typed, unit)
        return ClockReading(":".join(reversed(parts.values())), self._seconds(parts))

    def _of_one_cell(self, typed: str, unit: str) -> ClockReading:
        is_bare = not unit and bool(_BARE.fullmatch(typed))
        minute = _MINUTE.fullmatch(typed)
        if minute and (unit == "min" or (not unit and (self._has_minutes or not is_bare))):
            return ClockReading(typed, Fraction(int(minute[1]) * 60), True)
        if unit == "min" and TWO_PLACES.fullmatch(typed):
            raise ValueError(f"{typed} is ambiguous: write mm:ss for minutes and seconds")
        if is_bare and not self._has_seconds and self._notation.seconds(typed):
            raise ValueError(f"{typed} is ambiguous: write mm:ss, or add (min) or (s) to the column's name")
        shifted = _AS_HOURS.fullmatch(typed) if self._is_shifted else None
        return ClockReading(typed, self._seconds({unit: f"{shifted[1]}:{shifted[2]}" if shifted else typed}))

    def _seconds(self, parts: dict[str, str]) -> Fraction:
        return self._notation.seconds(time_from(parts, self._notation))
