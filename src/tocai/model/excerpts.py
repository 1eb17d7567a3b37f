"""Patches, and the stretches of time by which an excerpt is taken out of a description."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from tocai.model.description import Description
from tocai.model.metadata import Metadata
from tocai.model.segment import Layer, Segment

Stretches = set[int]  # the numbers of some stretches of a programme's time

_STRETCH_S = 15
_LAST_STRETCH = 20_000  # it takes in whatever lies beyond three days


@dataclass(frozen=True, slots=True)
class Patch:
    """What a correction changed. Its segments take the place of those with their ids, or else come last."""

    layers: tuple[Layer, ...]
    segments: tuple[Segment, ...]
    dropped: tuple[str, ...]
    metadata: Metadata | None = None  # all of it, if any has changed

    @classmethod
    def between(cls, before: Description, after: Description) -> "Patch | None":
        """None if they differ in more than their segments, layers and metadata."""
        rest = replace(after, segments=(), layers=before.layers, metadata=before.metadata)
        if rest != replace(before, segments=()):
            return None
        olds = before.by_id
        changed = (s for s in after.segments if olds.get(s.id) is not s and olds.get(s.id) != s)
        dropped = tuple(id for id in olds if id not in after.by_id)
        metadata = None if after.metadata == before.metadata else after.metadata
        return cls(after.layers, tuple(changed), dropped, metadata)

    def apply(self, segments: dict[str, Segment]) -> None:
        segments.update((segment.id, segment) for segment in self.segments)
        for id in self.dropped:
            segments.pop(id, None)

    def touched(self, before: Description) -> list[Segment]:
        """Its segments, and those that they replace or that it drops."""
        ids = (*(segment.id for segment in self.segments), *self.dropped)
        return [*self.segments, *(before.by_id[id] for id in ids if id in before.by_id)]


def patched(description: Description, patches: Iterable[Patch]) -> Description:
    segments, layers, metadata = dict(description.by_id), description.layers, description.metadata
    for patch in patches:
        patch.apply(segments)
        layers, metadata = patch.layers, patch.metadata or metadata
    return replace(description, segments=tuple(segments.values()), layers=layers, metadata=metadata)


def stretches_of(segments: Iterable[Segment], reach_s: float = 0) -> Stretches:
    return {number for segment in segments for number in stretches_during(segment, reach_s)}


def references_of(segment: Segment) -> Iterator[str]:
    return filter(None, (segment.parent, segment.timeline, *segment.evidence))


def with_references(by_id: Callable[[str], Segment | None], ids: Collection[str]) -> dict[str, Segment]:
    """Those of these that there are, and all that they refer to."""
    found: dict[str, Segment] = {}
    due = list(ids)
    for id in due:
        if id not in found and (segment := by_id(id)):
            found[id] = segment
            due += references_of(segment)
    return found


def stretch_at(second: float) -> int:
    return min(max(int(second // _STRETCH_S), 0), _LAST_STRETCH)


def stretches_during(segment: Segment, reach_s: float = 0) -> range:
    if (span := segment.span) is None:
        return range(0)
    return range(stretch_at(float(span.start) - reach_s), stretch_at(float(span.end) + reach_s) + 1)
