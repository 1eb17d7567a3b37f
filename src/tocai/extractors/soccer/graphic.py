"""Finding the score graphic among the lines on screen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import NamedTuple

from tocai.extractors.soccer.score_text import (
    ShownScore,
    Teams,
    are_alike,
    is_one_side,
    is_only_figures,
    minute_in,
    score_in,
    times_in,
)
from tocai.model import Box, Segment

_LINE_GAP = 3  # heights of type; the parts of one graphic lie no farther apart
_FIGURES_GAP = 10  # but figures stand in a column, far from a short name
_SHORTEST_S = 2  # of a graphic in all
_HIDDEN_S = 600  # graphics that come and go in other places are other graphics


class TextRow(NamedTuple):
    """Lines that stand side by side."""

    text: str
    box: Box
    lines: tuple[Segment, ...]


class Screen(NamedTuple):
    """A time in which no line comes or goes."""

    start: float
    end: float
    rows: list[TextRow]


class Reading(NamedTuple):
    start: float
    end: float
    shown: ShownScore
    row: TextRow
    has_clock: bool
    minute: str | None


@dataclass
class Graphic:
    """One match's score graphic, whenever it is shown."""

    readings: list[Reading] = field(default_factory=list)
    seconds: float = 0.0
    _names: tuple[Counter[str], Counter[str]] = field(default_factory=lambda: (Counter(), Counter()))

    @property
    def teams(self) -> Teams:
        home, away = (max(names, key=names.__getitem__, default=None) for names in self._names)
        return home, away

    @property
    def weight(self) -> float:
        return self.seconds + sum(each.end - each.start for each in self.readings if each.has_clock)

    def add(self, reading: Reading) -> None:
        self.readings.append(reading)
        self.seconds += reading.end - reading.start
        for names, name in zip(self._names, reading.shown.teams, strict=True):
            if name:
                names[name] += round(100 * (reading.end - reading.start))

    def goes_on_in(self, reading: Reading) -> bool:
        last = self.readings[-1]
        pairs = zip(self.teams, reading.shown.teams, strict=True)
        alike = [are_alike(own, other) for own, other in pairs if own and other]
        is_in_place = reading.start - last.end < _HIDDEN_S and _overlap(last.row.box, reading.row.box)
        return all(alike) and (len(alike) == 2 or is_in_place)


def screens_of(lines: Iterable[Segment]) -> list[Screen]:
    changes: dict[float, list[Segment]] = {}
    for line in lines:
        if line.span and line.region and line.text and line.label not in ("rolling", "crawling"):
            for part in line.mask or [line.span]:
                for time in (part.start, part.end):
                    changes.setdefault(float(time), []).append(line)
    screens, shown = [], dict[str, Segment]()
    for start, end in pairwise(sorted(changes)):
        for line in changes[start]:
            if shown.pop(line.id, None) is None:
                shown[line.id] = line
        screens.append(Screen(start, end, _rows(shown.values())))
    return screens


def graphics_in(screens: Iterable[Screen]) -> list[Graphic]:
    """Of those shown together, the one that stays longest with a clock. Others are of other matches."""
    graphics: list[Graphic] = []
    for screen in screens:
        for reading in _readings(screen):
            if not (graphic := next((each for each in reversed(graphics) if each.goes_on_in(reading)), None)):
                graphics.append(graphic := Graphic())
            if not graphic.readings or graphic.readings[-1].start < reading.start:
                graphic.add(reading)
    kept, taken = [], set[float]()
    for graphic in sorted(graphics, key=lambda each: -each.weight):
        shared_s = sum(each.end - each.start for each in graphic.readings if each.start in taken)
        if graphic.seconds >= _SHORTEST_S and 2 * shared_s < graphic.seconds:
            kept.append(graphic)
            taken.update(each.start for each in graphic.readings)
    return sorted(kept, key=lambda graphic: graphic.readings[0].start)


def are_near(one: Box, other: Box) -> bool:
    reach = _LINE_GAP * min(one.height, other.height)
    return _overlap(Box(one.x - reach, one.y - reach, one.width + 2 * reach, one.height + 2 * reach), other)


def _readings(screen: Screen) -> Iterator[Reading]:
    for row in (*screen.rows, *_stacked(screen.rows)):
        if not (shown := score_in(row.text)):
            continue
        near = [other.text for other in screen.rows if are_near(row.box, other.box)]
        has_clock = any(map(times_in, near))
        unnamed = (text for text in near if not any(map(str.isalpha, text)))  # a scorer has a minute too
        minute = next(filter(None, map(minute_in, (row.text, *unnamed))), None)
        if shown.is_plain or has_clock or minute:
            yield Reading(screen.start, screen.end, shown, row, has_clock, minute)


def _rows(lines: Iterable[Segment]) -> list[TextRow]:
    rows: list[TextRow] = []
    parts = [TextRow(line.text, line.region, (line,)) for line in lines if line.text and line.region]
    for part in sorted(parts, key=lambda each: each.box.x):
        at = next((at for at, row in enumerate(rows) if _follows(row.lines[-1], part)), None)
        if at is None:
            rows.append(part)
        else:
            rows[at] = _joined(rows[at], part)
    return rows


def _stacked(rows: Sequence[TextRow]) -> Iterator[TextRow]:
    """A team and its goals, above the other's."""
    for upper, lower in permutations([row for row in rows if is_one_side(row.text)], 2):
        if upper.box.y < lower.box.y and are_near(upper.box, lower.box):
            yield _joined(upper, lower)


def _follows(line: Segment, part: TextRow) -> bool:
    assert line.region
    left, right = line.region, part.box
    gap = _FIGURES_GAP if any(map(is_only_figures, (line.text or "", part.text))) else _LINE_GAP
    low, high = sorted((left.height, right.height))
    shared = min(left.y + left.height, right.y + right.height) - max(left.y, right.y)
    return shared > 0.6 * low and high < 2.5 * low and right.x - left.x - left.width < gap * high


def _joined(first: TextRow, second: TextRow) -> TextRow:
    a, b = first.box, second.box
    x, y = min(a.x, b.x), min(a.y, b.y)
    box = Box(x, y, max(a.x + a.width, b.x + b.width) - x, max(a.y + a.height, b.y + b.height) - y)
    return TextRow(f"{first.text} {second.text}", box, first.lines + second.lines)


def _overlap(a: Box, b: Box) -> bool:
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height
