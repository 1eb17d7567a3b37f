"""Exports of a programme that has kept records: from the record in its own format, and compared in others."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from lxml import etree

from tocai.mapping.adapter.markup import document
from tocai.mapping.adapter.source import Job, Written
from tocai.mapping.catalogues import losses
from tocai.mapping.catalogues.dialect import TracedRecord
from tocai.mapping.catalogues.patching import RecordPatch, StatementEdit, is_stated
from tocai.mapping.catalogues.tracing import values_in
from tocai.mapping.source_record import SourceRecord
from tocai.mapping.syntax.xml import local_name
from tocai.model import Description, Media, Metadata
from tocai.model.statements import METADATA_FIELDS


def write_with_records(
    job: Job, kept: Sequence[SourceRecord], format: str, media_type: str, write: Callable[[Job], Written]
) -> Written:
    """`write` is the format's own writer, which serves when no kept record is in that format."""
    own = [each for each in dict.fromkeys(kept) if each.format == format]
    data, omitted = _from_record(job, own) if own else write(job)
    foreign = [TracedRecord.of(each) for each in dict.fromkeys(kept) if each.format != format]
    return Written(data, (*omitted, *(losses.lost_in_export(foreign, data, media_type) if foreign else ())))


def _from_record(job: Job, kept: list[SourceRecord]) -> Written:
    """The export starts from the newest full record, or else from the first that is about a copy."""
    records = {each: TracedRecord.of(each) for each in kept}
    full = [each for each, record in records.items() if not record.dialect.is_one_copy(record.root)]
    chosen = full[-1] if full else kept[0]
    record, others, wanted = records.pop(chosen), list(records.values()), job.description
    values = list(losses.values_of(record))
    patch = RecordPatch(record, others, wanted)
    patch.apply(job.id)
    is_same = not (patch.tree.is_changed or patch.edits or patch.details or others)
    if is_same and wanted.media == record.description.media:
        return Written(chosen.xml, record.dialect.left_out(_beyond(wanted, record.description)))
    result = TracedRecord.read(record.dialect, patch.tree.root, wanted)
    if failed := {edit for edit in patch.edits if not _took(edit, result)}:
        record = TracedRecord.of(chosen)
        values = list(losses.values_of(record))
        patch = RecordPatch(record, others, wanted, failed)
        patch.apply(job.id)
        result = TracedRecord.read(record.dialect, patch.tree.root, wanted)

    # What the model lacks is lost where an edit removed it or took its place, and with the other records.
    tree, unread = patch.tree, (v for v in values if (v.element, v.attribute) not in record.trace.taken)
    lost = [
        v for v in unread if not tree.holds(v.element) or (v.attribute, v.text) not in values_in(v.element)
    ]
    if others:
        written = {(local_name(each), *value) for each in tree.root.iter("*") for value in values_in(each)}
        of_others = (value for other in others for value in losses.values_of(other))
        lost += [v for v in of_others if (local_name(v.element), v.attribute, v.text) not in written]
    omitted = (*record.dialect.left_out(_beyond(wanted, record.description)), *_unsettled(wanted, result))
    omitted += tuple(
        f"some details of {name}" for name, _, new in patch.details if not is_stated(name, new, result)
    )
    data = document(etree.tostring(tree.root, encoding="unicode")) if tree.is_changed else chosen.xml
    return Written(data, (*dict.fromkeys(omitted), *losses.notices(record.dialect.title, lost)))


def _took(edit: StatementEdit, result: TracedRecord) -> bool:
    """The old item may still be implied, as an identifier is by a copy, but no element may state it."""
    field, old, new = edit
    return new in result.trace.of(field) and not result.trace.of(field).get(old)


def _beyond(wanted: Description, said: Description) -> Description:
    """The description less what the record says, which cannot have been left out."""
    lists = {}
    for name in METADATA_FIELDS:
        stated = set(getattr(said.metadata, name))
        lists[name] = tuple(item for item in getattr(wanted.metadata, name) if item not in stated)
    parts = {(part.span, part.notes) for part in said.segments}
    segments = tuple(each for each in wanted.segments if (each.span, each.notes) not in parts or each.review)
    return replace(
        wanted,
        segments=segments,
        layers=wanted.layers if segments else (),
        metadata=Metadata(**lists),
        media=Media() if wanted.media == said.media else wanted.media,
        duration=None if wanted.duration == said.duration else wanted.duration,
        start=Fraction(0) if wanted.start == said.start else wanted.start,
    )


def _unsettled(wanted: Description, result: TracedRecord) -> tuple[str, ...]:
    """Measurements do not overwrite what the cataloguer wrote."""
    files = [instance.media for instance in result.trace.of("media")]
    return ("some technical details",) if files and wanted.media.sha256 and wanted.media not in files else ()
