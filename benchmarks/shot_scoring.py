"""Scoring found transitions against labelled ones, in frame numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

TOLERANCE = 2  # frames


@dataclass(frozen=True)
class Mark:
    """A transition from its first frame to its last; for a cut both are the new shot's first frame."""

    kind: str
    start: int
    end: int

    @property
    def group(self) -> str:
        return "cut" if self.kind == "cut" else "gradual"

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass
class Score:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def add(
        self, name: str, found: Sequence[Mark], truth: Sequence[Mark], ignored: Sequence[Sequence[int]]
    ) -> None:
        """A detection counts by its middle. Each label is matched once."""
        left = list(found)
        for label in truth:
            near = [mark for mark in left if label.start - TOLERANCE <= mark.middle <= label.end + TOLERANCE]
            if not near:
                self.counts[label.group, "missed"] += 1
                self.faults.append(f"{name}: missed {label}")
                continue
            hit = min(near, key=lambda mark: abs(mark.middle - label.middle))
            left.remove(hit)
            self.counts[label.group, "found"] += 1
            self.counts[label.group, "exact"] += (
                hit == label if label.group == "cut" else hit.kind == label.kind
            )
            if hit != label and label.group == "cut":
                self.faults.append(f"{name}: {hit} for {label}")
        for mark in left:
            if not any(first - TOLERANCE <= mark.middle <= last + TOLERANCE for first, last in ignored):
                self.counts[mark.group, "false"] += 1
                self.faults.append(f"{name}: false {mark}")

    def f1(self, *groups: str) -> float:
        found, wrong = (
            sum(self.counts[g, what] for g in groups for what in whats)
            for whats in (["found"], ["missed", "false"])
        )
        return 2 * found / (2 * found + wrong) if found or wrong else float("nan")

    def exact(self, group: str) -> str:
        """Of those found: cuts on the very frame, or gradual transitions of the right kind."""
        return f"{self.counts[group, 'exact']} of {self.counts[group, 'found']}"
