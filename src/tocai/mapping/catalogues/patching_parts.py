"""Bringing a kept record's parts into line with the description's segments."""

import re
from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from tocai.errors import InputError
from tocai.mapping.catalogues import common
from tocai.mapping.catalogues.dialect import Parts, TracedRecord
from tocai.mapping.catalogues.grafting import RecordTree
from tocai.mapping.syntax.xml import Element, local_name
from tocai.model import Description, Segment
from tocai.model.tape_times import from_first_frame

_NUMBERED = re.compile(r"-\d+$")  # what merging adds to an id that is taken


def readings(record: TracedRecord, wanted: Description) -> list[Description]:
    """What the record's parts may have become on joining a programme, which gives timecodes their meaning."""
    found = [record.description]
    if record.description.segments:
        with suppress(InputError, ValueError):
            found.append(TracedRecord.read(record.dialect, record.root, wanted).description)
    return [*found, *(from_first_frame(each, wanted) for each in found)]


def patch_parts(tree: RecordTree, record: TracedRecord, said: list[Description], wanted: Description) -> None:
    """`said` are the record's `readings`."""
    if not (parts := tree.dialect.parts):
        return
    unchanged, changed = _matched(said, wanted)
    elements: dict[str | None, Element] = {}
    for old in record.description.segments:
        own, new = record.trace.of("segments")[old.id][0], unchanged.get(old.id) or changed.get(old.id)
        if local_name(own) != parts.name:  # a note with times, which stays a note whatever becomes of them
            if old.id not in unchanged:
                own.attrib.pop("startTime", ""), own.attrib.pop("endTime", "")
                tree.is_changed = True
            elif new and tree.holds(own):
                elements[new.id] = own
        elif new:
            elements[new.id] = own
            if old.id in changed:
                _change(
                    tree, parts, record, old, new, any(each.by_id[old.id].span == new.span for each in said)
                )
    _place(tree, parts, record, wanted, elements)


def _content(segment: Segment, description: Description) -> Hashable:
    """Merging ends a part at the end of the media."""
    span, duration = segment.span, description.duration
    times = span and (span.start, min(span.end, duration) if duration else span.end)
    facts = segment.team, segment.score, segment.match_minute
    return segment.kind, segment.label, times, segment.notes, segment.confidence, segment.loudness, facts


def _matched(said: list[Description], wanted: Description) -> tuple[dict[str, Segment], dict[str, Segment]]:
    """By the id of each part, the segment that is the same, or else the one that it was changed into."""
    if not said[0].segments:
        return {}, {}
    alike: dict[Hashable, deque[Segment]] = {}
    for segment in wanted.standing:
        alike.setdefault(_content(segment, wanted), deque()).append(segment)
    unchanged: dict[str, Segment] = {}
    for reading in said:
        for part in reading.segments:
            if part.id not in unchanged and (waiting := alike.get(_content(part, wanted))):
                unchanged[part.id] = waiting.popleft()
    left = [
        segment for waiting in alike.values() for segment in waiting if wanted.origin(segment) != "detected"
    ]
    by_id = {_NUMBERED.sub("", segment.id): segment for segment in left} | {
        segment.id: segment for segment in left
    }
    changed: dict[str, Segment] = {}
    used = set()
    for part in said[0].segments:
        if part.id not in unchanged and (same := by_id.get(part.id)) and same.id not in used:
            used.add(same.id)
            changed[part.id] = same
    return unchanged, changed


def _change(
    tree: RecordTree, parts: Parts, record: TracedRecord, old: Segment, new: Segment, same_time: bool
) -> None:
    def written(segment: Segment) -> Element:
        return tree.parse([parts.write(Description(), segment, [])])[0]

    own = record.trace.of("segments")[old.id][0]
    bare = replace(new, id=old.id, notes=(), span=old.span if same_time else new.span)
    if bare.span != old.span:  # its times are written anew, since the record may give them in another way
        for child in [each for each in own if local_name(each) in parts.time_names]:
            tree.remove(child)
        for name in parts.time_names:
            own.attrib.pop(name, "")
        old = replace(old, span=None)
    tree.carry(written(replace(old, notes=())), written(bare), own)
    notes = tuple(note for note in new.notes if note not in old.notes)
    with_notes = written(Segment(old.id, old.kind, None, notes=notes))
    tree.insert(
        own, [e for e in with_notes if local_name(e) in parts.note_names and (e.text or e.attrib or len(e))]
    )
    had = set(map(local_name, own))
    for note in set(old.notes) - set(new.notes):
        for element in record.trace.of("segments.notes").get((old.id, note), ()):
            tree.remove(element)
    tree.restore_required(own, old.id, had)


def _place(
    tree: RecordTree,
    parts: Parts,
    record: TracedRecord,
    wanted: Description,
    elements: dict[str | None, Element],
) -> None:
    """Move the parts whose parent is another now, remove those that have gone, and add the new."""
    holders = {id: element for id, element in elements.items() if local_name(element) == parts.name}
    arriving: dict[Element, list[Element]] = {}
    for id, element in holders.items():
        parent = holders.get(wanted.by_id[id or ""].parent, tree.body)
        if element.getparent() is not parent:
            tree.remove(element)
            arriving.setdefault(parent, []).append(element)
    staying = set(holders.values())
    for element, *_ in record.trace.of("segments").values():
        if local_name(element) == parts.name and element not in staying:
            tree.remove(element)
    new = Description(
        layers=wanted.layers, segments=tuple(s for s in wanted.standing if s.id not in elements)
    )
    tops: list[tuple[Segment, str]] = common.nested(
        new, lambda segment, inner: (segment, parts.write(new, segment, [x for _, x in inner]))
    )
    for (segment, _), element in zip(tops, tree.parse(xml for _, xml in tops), strict=True):
        arriving.setdefault(holders.get(segment.parent, tree.body), []).append(element)
    for parent, children in arriving.items():
        for child in children:  # parents in a ring cannot hold each other
            if child is parent or child in set(parent.iterancestors()):
                parent = tree.body
        tree.insert(parent, children)
