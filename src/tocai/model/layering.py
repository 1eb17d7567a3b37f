"""Replacing layers while keeping what people accepted, corrected or rejected in them."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, count

from tocai.model.description import NEAR_S, Description
from tocai.model.kinds import Kind
from tocai.model.segment import MATCH_FIELDS, Layer, Segment
from tocai.model.semantics import Relation
from tocai.model.time import Span

EDITS = Layer("edits", "logged")  # what people add by hand
FORMER = "-was"  # ends the id of a rejected copy, which keeps a corrected finding as it was found
TILING_KINDS: frozenset[Kind] = frozenset({"scene", "shot", "audio", "camera"})


class FreeIds:
    """Hands out ids that nothing in a description has yet."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._suffixes: dict[str, Iterator[int]] = {}

    @classmethod
    def of(cls, description: Description) -> "FreeIds":
        return cls(ids_of(description))

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            name = f"{wanted}-{next(self._suffixes.setdefault(wanted, count(2)))}"
        self._taken.add(name)
        return name


class Timeline:
    """Segments by time, for finding those that touch a span without a scan of them all."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._timed = sorted(((s.span, s) for s in segments if s.span), key=lambda pair: pair[0])
        self._starts = [span.start for span, _ in self._timed]
        self._reaches = list(accumulate((span.end for span, _ in self._timed), max))

    def around(self, span: Span, reach: int = 0) -> list[tuple[Span, Segment]]:
        first = bisect_left(self._reaches, span.start - reach)
        found = self._timed[first : bisect_right(self._starts, span.end + reach)]
        return [pair for pair in found if pair[0].gap(span) <= reach]

    def best(self, span: Span) -> Segment | None:
        """The segment that shares most time with `span`, and of those the shortest."""
        overlapping = [pair for pair in self.around(span) if pair[0].overlaps(span)]
        overlapping.sort(key=lambda pair: (-pair[0].shared(span), pair[0].duration))
        return overlapping[0][1] if overlapping else None


def ids_of(description: Description) -> set[str]:
    return {
        *description.by_id,
        *(entity.id for entity in description.entities),
        *(summary.id for summary in description.summaries),
    }


def replace_layers(
    description: Description, layers: Sequence[Layer], segments: Sequence[Segment]
) -> tuple[Description, dict[str, str]]:
    """Put `layers` in place of those with their names. Also returns the id that each of `segments` got.

    A reviewed segment stays, and new segments give way to it. Whatever referred to a replaced segment now
    refers to the one that took its time.
    """
    names = {layer.name for layer in layers}
    gone = [s for s in description.segments if s.layer in names and s.review is None]
    gone_ids = {segment.id for segment in gone}
    kept = [segment for segment in description.segments if segment.id not in gone_ids]
    reviewed = [segment for segment in kept if segment.layer in names]
    drawn_cuts = [s for s in kept if s.layer == EDITS.name and s.kind == "transition"]
    # What stood beside the reviewed segments before, as a chapter does around its captions, still does.
    repeated = _restated(segments, gone) if reviewed or drawn_cuts else {}
    fresh = [segment for segment in segments if segment.id not in repeated]
    # A tool finds one thing a little differently each time. A file that people wrote means what it says.
    written = {layer.name for layer in layers if layer.origin == "logged"}
    judged = _restated(fresh, [s for s in reviewed if s.layer in written])
    upheld = {segment.id for segment in judged.values()}
    found = [s for s in reviewed if s.layer not in written] + drawn_cuts
    judged = _found_again([s for s in fresh if s.id not in judged], found) | judged
    tiles = _by_kind(
        [
            s
            for s in reviewed
            if s.kind in TILING_KINDS and (s.review != "rejected" or s.layer not in written or s.id in upheld)
        ]
    )

    ids = FreeIds(ids_of(description) - gone_ids)
    new_ids: dict[str, str] = {}
    added = []
    for segment in (segment for segment in segments if segment.id not in judged):
        for part in [segment] if segment.id in repeated else _given_way(segment, tiles):
            id_ = ids.claim(segment.id)
            new_ids.setdefault(segment.id, id_)
            added.append(part if id_ == part.id else replace(part, id=id_))

    successors = _by_kind([*added, *(segment for segment in reviewed if segment.review != "rejected")])
    holders = {id_: _holder(verdict, description) for id_, verdict in judged.items()}
    own_ids = {**_successions([s for s in segments if s.id not in new_ids], successors), **holders, **new_ids}
    added_by_id = {segment.id: segment for segment in added}
    referred = _referred(kept, description)
    old_ids = _successions([segment for segment in gone if segment.id in referred], successors)
    old_ids.update({s.id: s.id for s in gone if s.span is None and s.id in added_by_id})
    old_ids.update({old.id: new_ids[new] for new, old in repeated.items()})
    staying = {segment.id: renamed(segment, old_ids) for segment in kept}
    for finding in (s for s in segments if s.id in judged and s.layer not in written):
        staying |= _informed(staying, holders[finding.id], renamed(finding, own_ids))
    result = replace(
        description,
        layers=with_layers(description.layers, layers),
        segments=(*staying.values(), *(renamed(s, own_ids) for s in added)),
        relations=renamed_relations(description.relations, old_ids),
    )
    return _with_shots_in_scenes(result, names), {old: new for old, new in own_ids.items() if new}


def renamed(segment: Segment, ids: Mapping[str, str | None]) -> Segment:
    """The segment with its references renamed; a reference renamed to None is dropped."""
    parent = ids.get(segment.parent, segment.parent) if segment.parent else None
    timeline = ids.get(segment.timeline, segment.timeline) if segment.timeline else None
    evidence = tuple(dict.fromkeys(new for old in segment.evidence if (new := ids.get(old, old))))
    if (parent, timeline, evidence) == (segment.parent, segment.timeline, segment.evidence):
        return segment
    return replace(
        segment, parent=None if parent == segment.id else parent, timeline=timeline, evidence=evidence
    )


def renamed_relations(relations: Iterable[Relation], ids: Mapping[str, str | None]) -> tuple[Relation, ...]:
    return tuple(
        replace(relation, source=source, target=target)
        for relation in relations
        if (source := ids.get(relation.source, relation.source))
        and (target := ids.get(relation.target, relation.target))
    )


def with_span(segment: Segment, span: Span) -> Segment:
    """The segment at another time, less the key frame and mask that would now lie outside it."""
    inside = segment.key_frame is not None and span.holds(segment.key_frame)
    mask = tuple(
        Span(max(part.start, span.start), min(part.end, span.end))
        for part in segment.mask
        if part.shared(span)
    )
    return replace(segment, span=span, key_frame=segment.key_frame if inside else None, mask=mask)


def with_rows_moved(description: Description, spans: Mapping[str, Span]) -> Description:
    """A log's rows at other times, by id, with their verdicts. A time that a person has set stays."""

    def moved(row: Segment) -> Segment:
        logged = description.by_id.get(row.id + FORMER, None if row.review == "corrected" else row)
        if logged and logged.id in spans and logged.span == row.span:
            return with_span(row, spans[logged.id])
        return row

    return replace(description, segments=tuple(map(moved, description.segments))) if spans else description


def with_layers(present: Sequence[Layer], layers: Sequence[Layer]) -> tuple[Layer, ...]:
    return tuple({layer.name: layer for layer in (*present, *layers)}.values())


def _by_kind(segments: Sequence[Segment]) -> dict[Kind, Timeline]:
    return {kind: Timeline(s for s in segments if s.kind == kind) for kind in {s.kind for s in segments}}


def statement(segment: Segment) -> tuple[object, ...]:
    """What a segment says, whatever its id and its layer."""
    return segment.kind, segment.label, segment.span, frozenset(note.text for note in segment.notes)


def _restated(segments: Sequence[Segment], earlier: Sequence[Segment]) -> dict[str, Segment]:
    """For each new segment that says just what an earlier one of its layer said, that one."""
    said: dict[tuple[object, ...], list[Segment]] = {}
    for segment in reversed(earlier):
        said.setdefault((segment.layer, statement(segment)), []).append(segment)
    return {s.id: same.pop() for s in segments if said and (same := said.get((s.layer, statement(s))))}


def _holder(verdict: Segment, old: Description) -> str:
    """The segment that stands for a judged one: for a rejected copy, its correction."""
    corrected = verdict.id.removesuffix(FORMER)
    return corrected if corrected in old.by_id else verdict.id


def _informed(kept: Mapping[str, Segment], id_: str, finding: Segment) -> dict[str, Segment]:
    """A reviewed event, with the team, score and minute that only a new analysis has read.

    Its former copy gains them too, so that a value which a person then clears stays cleared.
    """
    event = kept[id_]
    both = [event, *filter(None, [kept.get(id_ + FORMER)])]
    unknown = (name for name in MATCH_FIELDS if not any(getattr(each, name) for each in both))
    facts = {name: value for name in unknown if (value := getattr(finding, name))}
    is_near = event.span and finding.span and event.span.gap(finding.span) <= NEAR_S
    if not (facts and is_near and event.label == finding.label and event.review != "rejected"):
        return {}
    evidence = tuple(dict.fromkeys((*event.evidence, *finding.evidence)))
    return {each.id: replace(each, **facts) for each in both} | {
        id_: replace(event, evidence=evidence, **facts)
    }


def _found_again(segments: Sequence[Segment], reviewed: Sequence[Segment]) -> dict[str, Segment]:
    """For each new finding that a person has already judged, their verdict.

    A verdict is on one finding, so it silences the likeliest and leaves that one's neighbours.
    """
    timed = _by_kind([s for s in segments if s.kind not in TILING_KINDS] if reviewed else [])
    untimed = [segment for segment in segments if segment.span is None]
    judged: dict[str, Segment] = {}
    for verdict in sorted(reviewed, key=lambda segment: segment.review != "rejected"):
        if verdict.span is None:
            rivals = [s for s in untimed if _is_namesake(verdict, s)]
        else:
            near = timed[verdict.kind].around(verdict.span, NEAR_S) if verdict.kind in timed else []
            rivals = [rival for span, rival in near if _could_be(verdict, rival, span.overlaps(verdict.span))]
        if rivals := [rival for rival in rivals if verdict.layer in (rival.layer, EDITS.name)]:
            judged[min(rivals, key=partial(_unlikeness, verdict, judged)).id] = verdict
    return judged


def _is_namesake(verdict: Segment, untimed: Segment) -> bool:
    if untimed.kind == "depiction":
        return (verdict.kind, verdict.label) == (untimed.kind, untimed.label)
    if untimed.kind == verdict.kind == "text":
        return _share_a_place(verdict, untimed)
    return verdict.id in (untimed.id, f"{untimed.id}-2")


def _could_be(verdict: Segment, near: Segment, overlaps: bool) -> bool:
    if near.kind == "depiction":  # many share one time, and a verdict on one says nothing of the others
        return overlaps and near.label == verdict.label
    if near.kind == "text":
        return overlaps and _share_a_place(verdict, near)
    if near.kind != "event":
        return overlaps
    return near.label == verdict.label or (overlaps and verdict.review != "rejected")


def _share_a_place(one: Segment, other: Segment) -> bool:
    """Whether two lines on screen are one: by where they stand, or else by what they say."""
    if not (one.region and other.region):
        return one.text == other.text
    a, b = one.region, other.region
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    is_moving = other.label in ("rolling", "crawling")  # such lines all come in at one place
    is_there = 2 * across > min(a.width, b.width) and 2 * down > min(a.height, b.height)
    return one.text == other.text if is_moving else is_there


def _unlikeness(one: Segment, judged: Container[str], other: Segment) -> tuple[bool | Fraction, ...]:
    apart = Fraction(0)
    if one.span and other.span:
        apart = abs(one.span.start - other.span.start) + abs(one.span.end - other.span.end)
    return (
        apart > 0,
        not apart and other.id in judged,
        one.label != other.label,
        apart,
        one.text != other.text,
    )


def _given_way(segment: Segment, tiles: Mapping[Kind, Timeline]) -> list[Segment]:
    """What is left of a new segment beside the reviewed shots, scenes and other tiles."""
    span = segment.span
    if span and segment.kind == "transition" and "shot" in tiles:
        shots = tiles["shot"].around(span)
        return [] if any(shot.start < span.start and span.end < shot.end for shot, _ in shots) else [segment]
    if span is None or segment.kind not in tiles:
        return [segment]
    taken = [rival for rival, _ in tiles[segment.kind].around(span) if rival.shared(span)]
    return [with_span(segment, part) for part in _without(span, taken)] if taken else [segment]


def _without(span: Span, taken: Sequence[Span]) -> Iterator[Span]:
    start: Fraction = span.start
    for part in taken:
        if part.start > start:
            yield Span(start, part.start)
        start = max(start, part.end)
    if start < span.end:
        yield Span(start, span.end)


def _referred(segments: Sequence[Segment], description: Description) -> set[str | None]:
    return {
        *(id_ for segment in segments for id_ in (segment.parent, segment.timeline, *segment.evidence)),
        *(id_ for relation in description.relations for id_ in (relation.source, relation.target)),
    }


def _successions(segments: Sequence[Segment], successors: Mapping[Kind, Timeline]) -> dict[str, str | None]:
    found = {
        s.id: successors[s.kind].best(s.span) if s.span and s.kind in successors else None for s in segments
    }
    return {id_: successor.id if successor else None for id_, successor in found.items()}


def _with_shots_in_scenes(description: Description, layer_names: set[str]) -> Description:
    """Where people and a new analysis disagree on a boundary, a shot's parent must still hold it."""
    scenes = Timeline(s for s in description.segments if s.kind == "scene" and s.review != "rejected")

    def housed(segment: Segment) -> Segment:
        parent = description.by_id.get(segment.parent or "")
        if not segment.span:
            return segment
        if parent is None:  # as when shots are found again without their scenes
            if segment.layer != "shots" or segment.review or "shots" not in layer_names:
                return segment
        elif (
            not parent.span
            or parent.span.covers(segment.span)
            or layer_names.isdisjoint((parent.layer, segment.layer))
        ):
            return segment
        is_in_scene = segment.kind == "shot" and (parent is None or parent.kind == "scene")
        scene = scenes.best(segment.span) if is_in_scene else None
        return replace(
            segment, parent=scene.id if scene and scene.span and scene.span.covers(segment.span) else None
        )

    return replace(description, segments=tuple(map(housed, description.segments)))
