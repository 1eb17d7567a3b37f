"""What a visitor sees of a description: its present state, in the fields that the table marks as public."""

from collections.abc import Container, Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any, TypeVar

from tocai.model import ClipSummary, Description, Layer
from tocai.model.access import access_of
from tocai.model.highlights import HIGHLIGHTS
from tocai.model.layering import FreeIds, renamed, renamed_relations
from tocai.schemas.field_types import Field, Trait
from tocai.schemas.fields import FIELDS, RECORD_TYPES

ShownValue = TypeVar("ShownValue")


def public_view(description: Description, day: date) -> Description | None:
    """None if it is private on that day. A listed programme has its catalogue record and its length alone."""
    level = access_of(description).on(day)
    if level == "private":
        return None
    stated = () if level == "public" else (level,)
    metadata = replace(description.metadata, access=stated, identifiers=description.metadata.own_identifiers)
    if level == "listed":
        return _public_part(Description(description.id, description.duration, metadata=metadata))
    return _public_part(_without_file_names(_present(replace(description, metadata=metadata))))


def _present(description: Description) -> Description:
    """Less the segments that were rejected or superseded, and what was said only with them."""
    gone: dict[str, None] = dict.fromkeys(
        description.by_id.keys() - {each.id for each in description.standing}
    )
    segments = tuple(renamed(each, gone) for each in description.standing) if gone else description.segments
    relations = renamed_relations(description.relations, gone)
    related, still_related = (
        {end for each in some for end in (each.source, each.target)}
        for some in (description.relations, relations)
    )
    names = {each.label or each.kind for each in segments}
    return replace(
        description,
        segments=segments,
        relations=relations,
        entities=tuple(
            each for each in description.entities if each.id in still_related or each.id not in related
        ),
        summaries=tuple(_with_clips_of(summary, names) for summary in description.summaries),
    )


def _with_clips_of(summary: ClipSummary, names: Container[str | None]) -> ClipSummary:
    """Our highlights are named after segments, which may since have been relabelled or removed."""
    if summary.id != HIGHLIGHTS:
        return summary
    return replace(summary, clips=tuple(clip for clip in summary.clips if clip.name in names))


def _without_file_names(description: Description) -> Description:
    """A merged file's layer is named after the file, so it goes by its origin instead."""
    used = dict.fromkeys(segment.layer for segment in description.segments if segment.layer)
    layers = {name: Layer(name, "imported") for name in used} | {
        each.name: each for each in description.layers
    }
    of_files = [name for name, layer in layers.items() if "." in name or name == layer.author]
    names = FreeIds(layers)
    given = {name: names.claim(layers[name].origin) for name in of_files if name in used}
    shown = [each for name, each in layers.items() if name not in of_files]
    shown += [Layer(new, layers[name].origin) for name, new in given.items()]
    segments = (replace(s, layer=given[s.layer]) if s.layer in given else s for s in description.segments)
    return replace(description, layers=tuple(shown), segments=tuple(segments))


def _public_part(record: ShownValue) -> ShownValue:
    changes = {}
    record_type: type = type(record)
    for field in _fields_to_look_at(record_type):
        if (value := getattr(record, field.name)) is field.default:
            continue
        if Trait.PUBLIC not in field.traits:
            shown = field.default
        elif field.many:
            shown = tuple(_public_parts(value))
        else:
            shown = value and _public_part(value)
        if shown != value:
            changes[field.name] = shown
    return replace(record, **changes) if changes else record  # type: ignore[type-var]


def _public_parts(records: tuple[Any, ...]) -> Iterator[Any]:
    for record in records:
        flag = RECORD_TYPES[type(record)].staff_only_if
        if not (flag and getattr(record, flag)):
            yield _public_part(record)


@cache
def _fields_to_look_at(record_type: type) -> list[Field]:
    """Those for staff, and those that hold records with fields of their own."""
    stored = (field for field in FIELDS[record_type] if not field.is_derived)
    return [field for field in stored if Trait.PUBLIC not in field.traits or field.type in FIELDS]
