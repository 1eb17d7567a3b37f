"""All that is known of a programme when its events are decided."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from tocai.extractors.media.frames import FramePairs
from tocai.extractors.soccer.editing import Take
from tocai.extractors.soccer.footage import Footage
from tocai.extractors.soccer.hearing import Hearing
from tocai.extractors.soccer.passages import passages_of
from tocai.extractors.soccer.replays import with_replays
from tocai.extractors.soccer.scoreboard import Scoreboard
from tocai.model import Segment, Span
from tocai.model.layering import Timeline


@dataclass(frozen=True)
class Incident:
    """An event that may have happened."""

    label: str
    moment: float
    cut: float  # when the wide view ends after it
    odds: float  # logarithmic
    evidence: tuple[str, ...] = ()  # from the optional layers
    best_odds: float = -math.inf  # under the kind of editing that suits it best, for placing a known goal
    team: str | None = None
    score: str | None = None


class Match:
    def __init__(
        self,
        footage: Footage,
        layers: Mapping[str, Sequence[Segment]],
        pairs: FramePairs | None = None,
        hearing: Hearing | None = None,
    ) -> None:
        """`layers` has those that ran, by name."""
        self.footage = footage
        self.board, self._hearing = Scoreboard(layers.get("screen-text", ())), hearing
        passages = passages_of(self.footage, hearing, self.board)
        self.passages = [with_replays(takes, pairs, self.board) for takes in passages]
        self._timelines = {name: Timeline(segments) for name, segments in layers.items()}

    def has(self, layer: str) -> bool:
        return layer in self._timelines

    def during(self, layer: str, start: float, end: float) -> list[Segment]:
        span = Span(Fraction(start), Fraction(max(start, end)))
        return [segment for _, segment in self._timelines[layer].around(span)] if self.has(layer) else []

    def passage_at(self, time: float) -> Sequence[Take]:
        return self.passages[max(bisect_right(self.passages, time, key=lambda takes: takes[0].start) - 1, 0)]

    def rise(self, moment: float) -> float | None:
        takes = self.passage_at(moment)
        return self._hearing.rise(moment, takes[0].start, takes[-1].end) if self._hearing else None

    def surge(self, moment: float) -> float:
        return self._hearing.surge(moment) if self._hearing else 0.0

    def minute_at(self, moment: float) -> str | None:
        takes = self.passage_at(moment)
        return self.board.minute_at(moment, takes[0].start + 1, takes[-1].end - 1)
