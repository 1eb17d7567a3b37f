"""A description held so that a stretch of it can be taken out and corrected without reading the rest."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from tocai.model.description import NEAR_S, Description
from tocai.model.segment import Layer, Segment

Stretches = set[int]  # the numbers of some stretches of a programme's time

_STRETCH_S = 15
_LAST_STRETCH = 20_000  # it takes in whatever lies beyond three days
_DERIVED_ID = re.compile(r"(-\d+|-was)+$")  # as `FreeIds` and corrections make one id from another


@dataclass(frozen=True, slots=True)
class Patch:
    """What a correction changed. Its segments take the place of those with their ids, or else come last."""

    layers: tuple[Layer, ...]
    segments: tuple[Segment, ...]
    dropped: tuple[str, ...]

    @classmethod
    def between(cls, before: Description, after: Description) -> "Patch | None":
        """None if they differ in more than their segments and layers."""
        if replace(after, segments=(), layers=before.layers) != replace(before, segments=()):
            return None
        olds = before.by_id
        changed = (s for s in after.segments if olds.get(s.id) is not s and olds.get(s.id) != s)
        return cls(after.layers, tuple(changed), tuple(id for id in olds if id not in after.by_id))

    def apply(self, segments: dict[str, Segment]) -> None:
        segments.update((segment.id, segment) for segment in self.segments)
        for id in self.dropped:
            segments.pop(id, None)

    def touched(self, before: Description) -> list[Segment]:
        """Its segments, and those that they replace or that it drops."""
        ids = (*(segment.id for segment in self.segments), *self.dropped)
        return [*self.segments, *(before.by_id[id] for id in ids if id in before.by_id)]


def patched(description: Description, patches: Iterable[Patch]) -> Description:
    segments, layers = dict(description.by_id), description.layers
    for patch in patches:
        patch.apply(segments)
        layers = patch.layers
    return replace(description, segments=tuple(segments.values()), layers=layers)


def stretches_of(segments: Iterable[Segment], reach_s: float = 0) -> Stretches:
    return {number for segment in segments for number in _stretches(segment, reach_s)}


def references_of(segment: Segment) -> Iterator[str]:
    return filter(None, (segment.parent, segment.timeline, *segment.evidence))


def with_references(by_id: Mapping[str, Segment], ids: Collection[str]) -> dict[str, Segment]:
    """Those of these that there are, and all that they refer to."""
    found: dict[str, Segment] = {}
    due = list(ids)
    for id in due:
        if id not in found and (segment := by_id.get(id)):
            found[id] = segment
            due += references_of(segment)
    return found


class Excerpts:
    def __init__(self, description: Description) -> None:
        self._programme = replace(description, segments=())
        self._segments = dict(description.by_id)
        self._order: dict[str, int] = {}
        # These keep the ids of segments that have since moved or gone, which only adds to an excerpt.
        self._during: defaultdict[int, set[str]] = defaultdict(set)
        self._referring: defaultdict[str, set[str]] = defaultdict(set)
        self._derived: defaultdict[str, set[str]] = defaultdict(set)
        self._note(description.segments)

    @property
    def whole(self) -> Description:
        return replace(self._programme, segments=tuple(self._segments.values()))

    def apply(self, patch: Patch) -> None:
        self._programme = replace(self._programme, layers=patch.layers)
        patch.apply(self._segments)
        self._note(patch.segments)

    def excerpt(self, ids: Collection[str]) -> Description:
        """The programme with these of its segments, and those that they refer to."""
        found = with_references(self._segments, ids)
        return replace(
            self._programme, segments=tuple(found[id] for id in sorted(found, key=self._order.__getitem__))
        )

    def during(self, stretches: Iterable[int]) -> set[str]:
        return {id for number in stretches for id in self._during.get(number, ())}

    def at_the_ends(self) -> set[str]:
        return self.during((min(self._during), max(self._during))) if self._during else set()

    def starting_with(self, segments: Iterable[Segment]) -> set[str]:
        """The ids of all that start in the same second as one of these."""
        seconds = {int(segment.span.start) for segment in segments if segment.span}
        around = map(self._segments.get, self.during({_stretch(second) for second in seconds}))
        return {each.id for each in around if each and each.span and int(each.span.start) in seconds}

    def events_near(self, segments: Iterable[Segment]) -> set[str]:
        """The ids of the events that may supersede one of these."""
        events = (each for each in segments if each.kind == "event")
        around = map(self._segments.get, self.during(stretches_of(events, NEAR_S)))
        return {
            each.id
            for each in around
            if each and each.kind == "event" and self._programme.origin(each) != "detected"
        }

    def referring_to(self, ids: Iterable[str]) -> set[str]:
        return {other for id in ids for other in self._referring.get(id, ())}

    def related(self, ids: Collection[str]) -> set[str]:
        """These, whatever refers to them, and each id that one made from theirs could clash with."""
        stems = {_DERIVED_ID.sub("", id) for id in ids}
        return stems.union(ids, self.referring_to(ids), *(self._derived.get(stem, ()) for stem in stems))

    def _note(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            id = segment.id
            self._order.setdefault(id, len(self._order))
            for number in _stretches(segment, 0):
                self._during[number].add(id)
            for other in references_of(segment):
                self._referring[other].add(id)
            if "-" in id:
                self._derived[_DERIVED_ID.sub("", id)].add(id)


def _stretch(second: float) -> int:
    return min(max(int(second // _STRETCH_S), 0), _LAST_STRETCH)


def _stretches(segment: Segment, reach_s: float) -> range:
    if (span := segment.span) is None:
        return range(0)
    return range(_stretch(float(span.start) - reach_s), _stretch(float(span.end) + reach_s) + 1)
