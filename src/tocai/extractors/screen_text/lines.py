"""One line of text, followed from look to look and read again only when its strokes change."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.screen_text.areas import Area
from tocai.extractors.screen_text.looks import Look
from tocai.extractors.screen_text.strokes import Grey, Strokes, best_shift
from tocai.extractors.screen_text.wording import Wording

Motion = Literal["rolling", "crawling"]

PRESENT = 0.5  # the likeness of strokes at which some of a line is still there
_UNLIKE, _MOVED, _STOOD = 0.1, 0.75, 0.95
_FADED, _BRIGHTER = 0.25, 1.5  # of the contrast at which it was read
_CRAWL_WIDTH = 0.4  # of the picture; what is narrower and moves sideways is a sign that the camera passes
_REST_S, _FIGURES_REST_S = 1, 0.4  # before a line that has just proved the same is read again
_CLOCK_CHECK_S, _CLOCK_SLACK_S = 5, 1.5


@dataclass(frozen=True, slots=True)
class Showing:
    """A line that has come and gone."""

    wording: Wording
    area: Area
    start: Fraction
    end: Fraction
    label: str | None = None
    read_at: Fraction | None = None  # when a clock said what its wording does


def movement(before: Grey, area: Area, after: Grey) -> tuple[Motion, Area] | None:
    """How a line has rolled or crawled, and to where."""
    shift, likeness = best_shift(before, area, after, sideways=False)
    if abs(shift) and likeness >= _MOVED:
        there = area.moved(0, shift)
        # A figure that changes has not rolled to its twin in the next row.
        twin = there & Area(0, 0, *after.shape[::-1])
        if area.shares_place(there) or Strokes(before, twin).likeness(Strokes(after, twin)) < _STOOD:
            return "rolling", there
    if area.width >= _CRAWL_WIDTH * after.shape[1]:
        shift, likeness = best_shift(before, area, after, sideways=True)
        if abs(shift) > 1 and likeness >= _MOVED:
            return "crawling", area.moved(shift, 0)
    return None


def is_passing(grey: Grey, area: Area, other: Grey) -> bool:
    """Whether it is elsewhere in the other look, or gone, like a board that the camera pans across."""
    in_place = Strokes(grey, area).likeness(Strokes(other, area))
    if in_place >= PRESENT or movement(grey, area, other):
        return False
    shift, likeness = best_shift(grey, area, other, sideways=True)
    return in_place < _UNLIKE or (abs(shift) > 2 and likeness >= PRESENT)


class Line:
    """One that cannot be read is followed too, so that it is not tried again."""

    _strokes: Strokes
    _heeded: NDArray[np.bool_]  # the edges that count: not the moving background's, nor a clock's seconds

    def __init__(self, look: Look, area: Area, time: Fraction, wording: Wording) -> None:
        self.area = self._first_area = area
        self.start = self._first_read = self._last_read = time
        self.wording = self._first_wording = wording
        self.successor: Wording | None = None  # what was read in its place
        self._votes: Counter[str] = Counter()
        self._best: dict[str, Wording] = {}
        self._vote(wording)
        self._motion: Motion | None = None
        self._travel = (0, 0)
        self._clock_rate = 0  # 1 for a clock that is seen to run, and -1 for a countdown
        self._remember(look.grey)

    def showing(self, end: Fraction) -> Showing:
        if self._clock_rate:
            return Showing(self._first_wording, self._first_area, self.start, end, "clock", self._first_read)
        has_travelled = max(map(abs, self._travel)) > self._first_area.height
        return Showing(
            self.wording, self._first_area, self.start, end, self._motion if has_travelled else None
        )

    def stays(self, look: Look, before: Grey, time: Fraction) -> bool:
        now = Strokes(look.grey, self.area)
        if now.contrast < _FADED * self._strokes.contrast:
            moved = movement(before, self.area, look.grey)
            return moved is not None and self._follow(look, *moved)
        is_due = self._clock_rate and time - self._last_read >= _CLOCK_CHECK_S
        if not (is_due or self._strokes.differs(now, self._heeded)):
            is_clearer = now.contrast > _BRIGHTER * self._strokes.contrast
            return self._reads_the_same(look, now, time) if is_clearer else True
        likeness = self._strokes.likeness(now)
        if likeness < 0.9 and not self._clock_rate and (moved := movement(before, self.area, look.grey)):
            return self._follow(look, *moved)
        if not self.wording.is_legible:
            return likeness >= PRESENT and time - self._last_read < _REST_S
        has_figures = any(map(str.isdigit, self.wording.text))
        if not has_figures and is_passing(before, self.area, look.grey):
            return False
        rest = _FIGURES_REST_S if has_figures else _REST_S
        if likeness >= (_MOVED if has_figures else PRESENT) and time - self._last_read < rest:
            return True
        return self._reads_the_same(look, now, time)

    def _follow(self, look: Look, motion: Motion, area: Area) -> bool:
        x, y = self._travel
        self._travel = x + area.left - self.area.left, y + area.top - self.area.top
        inside = area & Area(0, 0, *look.size)
        if inside.width < inside.height / 2 or inside.height < 0.7 * self._first_area.height:
            return False
        self._motion, self.area = motion, inside
        self._remember(look.grey)
        return True

    def _reads_the_same(self, look: Look, now: Strokes, time: Fraction) -> bool:
        wording, likeness = look.read(self.area), self._strokes.likeness(now)
        self._last_read = time
        if self._ticks(wording, time):
            self._remember(look.grey)
            assert wording.clock
            first, last = (max(0, round(place * self.area.width)) for place in wording.clock.ticking)
            self._heeded[..., first:last] = False
            return True
        if wording.is_legible and not self.wording.is_legible:
            self.successor = wording
            return False
        if not self._clock_rate and wording.says_the_same(self.wording):
            self._vote(wording)
            # What changed was the picture behind it, unless that leaves too little of the line to watch.
            heeded = self._heeded & ~self._strokes.changes(now)
            self._remember(look.grey)
            if (heeded & now.strong).sum() > 0.7 * now.strong.sum():
                self._heeded = heeded
            return True
        if not wording.is_legible:
            return likeness >= _MOVED
        if likeness >= PRESENT or wording.key.isdigit():
            self.successor = wording
        return False

    def _ticks(self, wording: Wording, time: Fraction) -> bool:
        """Whether it is the same line, but for a clock that has kept time."""
        first, now = self._first_wording.clock, wording.clock
        if not (first and now and first.rest.says_the_same(now.rest)):
            return False
        run, elapsed = now.seconds - first.seconds, float(time - self._first_read)
        rate = self._clock_rate or int(np.sign(run))
        if not rate or abs(run - rate * elapsed) > _CLOCK_SLACK_S + elapsed / 1000:  # timecode at 29.97
            return False
        self._clock_rate = rate
        return True

    def _vote(self, wording: Wording) -> None:
        self._votes[wording.text] += round(1e6 * wording.confidence**32)
        rival = self._best.get(wording.text, wording)
        self._best[wording.text] = max(wording, rival, key=lambda each: each.confidence)
        self.wording = self._best[self._votes.most_common(1)[0][0]]

    def _remember(self, grey: Grey) -> None:
        self._strokes = Strokes(grey, self.area)
        self._heeded = np.ones(self._strokes.edges.shape, np.bool_)
