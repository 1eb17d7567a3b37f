"""What a person does to a description. Each function returns the new one or raises ValueError."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from tocai.model.description import Description
from tocai.model.layering import (
    EDITS,
    FORMER,
    TILING_KINDS,
    FreeIds,
    renamed,
    renamed_relations,
    with_span,
)
from tocai.model.levels import loudness_of_part, mean_loudness
from tocai.model.merging import within_media
from tocai.model.motion import with_motion_of_part
from tocai.model.segment import Review, Segment
from tocai.model.time import Span, clock


def added(description: Description, *segments: Segment) -> Description:
    """With `segments` last, in the people's layer, each under a new id if its own is taken."""
    if not segments:
        return description
    names = FreeIds.of(description)
    own = [replace(each, id=names.claim(each.id), layer=EDITS.name, review=None) for each in segments]
    for segment in own:
        _check_references(description, segment)
    has_layer = any(layer.name == EDITS.name for layer in description.layers)
    return replace(
        description,
        layers=description.layers if has_layer else (*description.layers, EDITS),
        segments=(*description.segments, *(within_media(segment, description) for segment in own)),
    )


def reviewed(description: Description, segment: Segment, verdict: Review | None) -> Description:
    """Accept or reject a segment, or with None take the verdict back. A correction is never taken back so."""
    if segment.id + FORMER in description.by_id:
        verdict = verdict or "corrected"
    elif segment.review == "corrected" and verdict != "rejected":
        return description
    return _with(description, [replace(segment, review=verdict)])


def changed(description: Description, old: Segment, new: Segment) -> Description:
    """Correct a segment. Moving the end of a shot or scene moves its neighbour's start with it.

    What is trimmed off the first or the last becomes a shot or scene of its own.
    """
    new = replace(new, id=old.id, layer=old.layer)
    if replace(new, review=old.review) == old:
        return reviewed(description, old, new.review)
    _check_references(description, new)
    new = new if new.span == old.span else within_media(new, description)
    if old.kind == new.kind and old.kind in TILING_KINDS and old.span and new.span:
        moves = [(old.span.start, new.span.start), (old.span.end, new.span.end)]
        # Growing first keeps the segment from passing through nothing on its way.
        for before, after in reversed(moves) if new.span.end > old.span.end else moves:
            own = description.by_id[old.id]
            if _trims_the_whole(description, own, before, after):
                description = _trimmed(description, own, before, after, own.parent)
            else:
                description = _boundary_moved(description, own, before, after)
        new = with_span(new, new.span)
    return _corrected(description, [new])


def revised(description: Description, segments: Sequence[Segment]) -> Description:
    """Correct many segments at once, and move no neighbour. One with a new id is a part of another."""
    verdicts = [
        s for s in segments if (old := description.by_id.get(s.id)) and replace(s, review=old.review) == old
    ]
    judged = {segment.id for segment in verdicts}
    if others := [segment for segment in segments if segment.id not in judged]:
        description = _corrected(description, others)
    for segment in others:
        _check_references(description, segment)
    for segment in verdicts:
        description = reviewed(description, description.by_id[segment.id], segment.review)
    return description


def removed(description: Description, *segments: Segment) -> Description:
    """What a tool or another file asserted is kept as rejected, so that it does not come back from there."""
    if asserted := [replace(s, review="rejected") for s in segments if s.layer not in (None, EDITS.name)]:
        description = _with(description, asserted)
    own = {segment.id for segment in segments if segment.layer in (None, EDITS.name)}
    parents = {segment.parent for segment in description.segments} if len(own) > 1 else own
    for id_ in own & parents:
        description = _dropped(description, {id_}, description.by_id[id_].parent)
    return _dropped(description, own - parents, None) if own - parents else description


def split(description: Description, segment: Segment, at: Fraction) -> Description:
    """Cut a segment in two; the second part comes last. Both keep the whole's colours."""
    span = segment.span
    if span is None or not span.start < at < span.end:
        raise ValueError(f"{clock(at)} is not inside the {segment.kind} '{segment.id}'")
    children = [
        (child, child.span) for child in description.segments if child.parent == segment.id and child.span
    ]
    for child, child_span in children:
        if child_span.start < at < child_span.end:
            raise ValueError(f"{clock(at)} is inside the {child.kind} '{child.id}'; split that first")
    description = _with_cut(description, segment, at)
    first, second = (_part(description, segment, part) for part in (Span(span.start, at), Span(at, span.end)))
    second = replace(second, id=FreeIds.of(description).claim(segment.id))
    later = [replace(child, parent=second.id) for child, child_span in children if child_span.start >= at]
    description = _with(description, later)
    return _corrected(description, [first, second])


def merged_with_next(description: Description, first: Segment) -> Description:
    """Join a segment and the one after it. The whole keeps the first's id and the longer's descriptors."""
    second = next(
        (s for s in _peers(description, first) if first.span and s.span and s.span.start == first.span.end),
        None,
    )
    if not (first.span and second and second.span):
        raise ValueError(f"no {first.kind} starts where '{first.id}' ends")
    span = Span(first.span.start, second.span.end)
    if first.parent != second.parent:
        parent = description.by_id.get(second.parent or "")
        if parent and parent.span == second.span and (own := description.by_id.get(first.parent or "")):
            description = merged_with_next(description, own)
        else:
            description = _parents_moved(description, [first, second], first.span.end, span.end)
    if first.kind == "shot":
        for transition in _transitions_at(description, first.span.end):
            description = removed(description, transition)
    longer = first if first.span.duration >= second.span.duration else second
    whole = replace(
        with_span(longer, span),
        id=first.id,
        parent=first.parent,
        label=first.label or second.label,
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
        mask=first.mask + second.mask if first.mask and second.mask else (),
        loudness=mean_loudness([first, second]),
    )
    description = _dropped(description, {second.id}, first.id, replacement=first.id)
    if second.kind not in TILING_KINDS and second.layer not in (None, EDITS.name):
        description = _with(description, [replace(second, review="rejected")])
    return _corrected(description, [whole])


def _part(description: Description, whole: Segment, span: Span) -> Segment:
    part = replace(with_span(whole, span), loudness=loudness_of_part(description, whole, span))
    return with_motion_of_part(description, whole, part)


def _with_cut(description: Description, segment: Segment, at: Fraction) -> Description:
    if segment.kind != "shot" or _transitions_at(description, at):
        return description
    return added(description, Segment("cut", "transition", Span(at, at), label="cut"))


def _trims_the_whole(description: Description, segment: Segment, before: Fraction, after: Fraction) -> bool:
    """Whether this moves an outer end of segments that cover the programme, and inward."""
    assert segment.span
    is_detected = description.origin(segment) == "detected"
    if not segment.span.start < after < segment.span.end:
        return False
    if not is_detected and before not in (0, description.duration):
        return False
    spans = [peer.span for peer in _peers(description, segment) if peer.span]
    is_outermost = all(span.start > before if after > before else span.end < before for span in spans)
    return is_outermost and (is_detected or any(not span.gap(segment.span) for span in spans))


def _trimmed(
    description: Description, segment: Segment, before: Fraction, after: Fraction, holder: str | None
) -> Description:
    """With the time that the segment gives up as a new one, under `holder`."""
    kept, given_up = _end_moved(segment, before, after), Span(min(before, after), max(before, after))
    rest = replace(
        _part(description, segment, given_up),
        id=FreeIds.of(description).claim(segment.id),
        parent=holder,
        label=None if segment.kind == "shot" else segment.label,
        notes=(),
    )
    description = _corrected(_with_cut(description, segment, after), [kept, rest])
    for child in _children_at(description, {segment.id}, before):
        description = _trimmed(description, child, before, after, rest.id)
    return description


def _children_at(description: Description, parents: set[str], end: Fraction) -> list[Segment]:
    return [
        s for s in description.standing if s.parent in parents and s.kind in TILING_KINDS and _ends_at(s, end)
    ]


def _boundary_moved(
    description: Description, segment: Segment, before: Fraction, after: Fraction
) -> Description:
    if before == after:
        return description
    meeting = [segment, *(peer for peer in _peers(description, segment) if _ends_at(peer, before))]
    description = _parents_moved(description, meeting, before, after)
    children = _children_at(description, {one.id for one in meeting}, before)
    description = _corrected(description, [_end_moved(one, before, after) for one in (*meeting, *children)])
    if any(one.kind == "shot" for one in (*meeting, *children)):
        for transition in _transitions_at(description, before):
            if transition.span and not transition.span.covers(Span(after, after)):
                moved = Span(transition.span.start + after - before, transition.span.end + after - before)
                description = _corrected(
                    description, [within_media(with_span(transition, moved), description)]
                )
    return description


def _parents_moved(
    description: Description, children: Sequence[Segment], before: Fraction, after: Fraction
) -> Description:
    """A scene that starts or ends with a shot goes on doing so."""
    ids = dict.fromkeys(child.parent for child in children)
    parents = [
        parent for id_ in ids if id_ and (parent := description.by_id.get(id_)) and _ends_at(parent, before)
    ]
    if not parents:
        return description
    description = _parents_moved(description, parents, before, after)
    return _corrected(description, [_end_moved(parent, before, after) for parent in parents])


def _ends_at(segment: Segment, instant: Fraction) -> bool:
    return segment.span is not None and instant in (segment.span.start, segment.span.end)


def _end_moved(segment: Segment, before: Fraction, after: Fraction) -> Segment:
    assert segment.span
    start, end = (after if time == before else time for time in (segment.span.start, segment.span.end))
    if end <= start:
        raise ValueError(
            f"a boundary at {clock(after)} would leave nothing of the {segment.kind} '{segment.id}'"
        )
    return with_span(segment, Span(start, end))


def _peers(description: Description, segment: Segment) -> list[Segment]:
    """The other segments of its kind, layer and timeline, less those above and below it."""
    return [
        other
        for other in description.standing
        if (other.kind, other.layer, other.timeline) == (segment.kind, segment.layer, segment.timeline)
        and other.id not in (segment.id, segment.parent)
        and other.parent != segment.id
    ]


def _transitions_at(description: Description, instant: Fraction) -> list[Segment]:
    return [t for t in description.of_kind("transition") if t.span and t.span.covers(Span(instant, instant))]


def _corrected(description: Description, segments: Sequence[Segment]) -> Description:
    marked = []
    for segment in segments:
        if segment.layer in (None, EDITS.name):
            marked.append(segment)
            continue
        old = description.by_id.get(segment.id)
        if (
            old
            and old.id + FORMER not in description.by_id
            and _would_come_back(description, old, segment, segments)
        ):
            marked.append(replace(old, id=old.id + FORMER, review="rejected"))
        marked.append(replace(segment, review="rejected" if segment.review == "rejected" else "corrected"))
    return _with(description, marked)


def _would_come_back(description: Description, old: Segment, new: Segment, rest: Sequence[Segment]) -> bool:
    """Whether a new analysis could bring back `old`, or the time that it gives up and nothing else takes."""
    if old.kind != new.kind or old.kind not in TILING_KINDS or description.origin(old) == "logged":
        return True
    if old.span is None or new.span is None:
        return old.span != new.span
    left = [end for end in (old.span.start, old.span.end) if not new.span.covers(Span(end, end))]
    if not left:
        return False
    others = [*_peers(description, old), *(s for s in rest if s.id not in description.by_id)]
    return not all(any(_ends_at(other, end) for other in others) for end in left)


def _check_references(description: Description, segment: Segment) -> None:
    for id_ in (segment.parent, segment.timeline, *segment.evidence):
        if id_ is not None and id_ not in description.by_id:
            raise ValueError(f"the description has no segment '{id_}' to refer to")
    ancestor = segment.parent
    above = {segment.id}
    while ancestor is not None:
        if ancestor in above:
            raise ValueError(f"the {segment.kind} '{segment.id}' cannot lie inside itself")
        above.add(ancestor)
        ancestor = description.by_id[ancestor].parent if ancestor in description.by_id else None


def _with(description: Description, segments: Iterable[Segment]) -> Description:
    by_id = {**description.by_id, **{segment.id: segment for segment in segments}}
    return replace(description, segments=tuple(by_id.values()))


def _dropped(
    description: Description, gone: set[str], parent: str | None, replacement: str | None = None
) -> Description:
    """Without these segments: their children go to `parent`, and other references to `replacement`."""
    ids = dict.fromkeys(gone, replacement)
    rest = (other for other in description.segments if other.id not in gone)
    return replace(
        description,
        segments=tuple(renamed(replace(s, parent=parent) if s.parent in gone else s, ids) for s in rest),
        relations=renamed_relations(description.relations, ids),
    )
