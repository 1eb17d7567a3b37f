"""Adding one of the archive's own exports. It changes nothing, or what was edited in it is a correction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING

from tocai.api.export_names import exported_id
from tocai.api.files import stem_of
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.files import ReadRecord
from tocai.api.ingest.kickoffs import read_into
from tocai.api.ingest.matching import sort_of
from tocai.api.ingest.merging import Incoming, merge_source
from tocai.api.ingest.outcomes import Outcome, RaceError, retried
from tocai.api.ingest.restricting import stricter_fields
from tocai.api.ingest.sources import source_of
from tocai.api.shot_pictures import with_own_pictures
from tocai.archive import places, returned, sources
from tocai.archive.commit import Attachments
from tocai.archive.public_xml import marked_ids
from tocai.errors import ConflictError, InputError
from tocai.mapping.adapter.marks import cut_programmes, marks_in, media_of
from tocai.mapping.editing import apply
from tocai.mapping.returning.files import ReturnedFile
from tocai.mapping.returning.records import (
    RECORD_FORMATS,
    CatalogueXml,
    Exporter,
    gains,
    linked_id,
    outdated_in,
)
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Description, Metadata
from tocai.model.access import ACCESS_FIELDS, access_of, today
from tocai.model.amending.three_way import Amended
from tocai.model.merging import with_metadata

if TYPE_CHECKING:
    from tocai.mapping.document import Document

_MOST_LINES = 20


def by_mark(call: Call, arrival: Arrival, data: bytes, home: str | None) -> Outcome | None:
    """Try the description that the file's mark names, and `home`, where it would otherwise be merged."""
    if call.id is not None:
        return None
    for id in filter(call.entry, marked_ids(call.store.iri, data)):
        return arrival.skipped(
            id, "a visitor's copy, which lacks what is hidden; correct an export made by staff"
        )
    for id in filter(call.entry, cut_programmes(data)):
        if call.into in (None, id):
            return arrival.skipped(id, "a cut, which says nothing new; --id makes it a programme of its own")
    ids = [home] if home else []
    if call.into is None and len(named := {mark[:2] for mark in marks_in(data)}) == 1:
        [(programme, media)] = named
        ids = [programme, *ids, *(returned.with_media(call.store.database, media) if media else ())]
        if arrival.in_bulk and call.entry(programme, deleted=True):
            return arrival.left_removed(programme)
        if arrival.in_bulk and (entry := call.entry(programme, deleted=None)) and entry.is_purged:
            return arrival.left_purged(programme)
    return _first_taken(call, arrival, lambda: data, ids)


def by_content(
    call: Call, arrival: Arrival, record: ReadRecord, read: Callable[[], bytes], home: str | None
) -> Outcome | None:
    """For a file with no mark. `home` is the description that it belongs with by its name, if any."""
    if not call.store.exists:
        return None
    # Equal descriptions that come together, as those of a whole archive do, are each kept.
    ids = [home] if home else _likely(call, arrival, record)
    if not home and record.format in RECORD_FORMATS and (linked := linked_id(read(), call.store.iri)):
        ids.insert(0, linked)
    taken = _first_taken(call, arrival, read, [id for id in ids if id not in call.made])
    if (
        not (taken or home)
        and arrival.in_bulk
        and (removed := _removed_origin(call, arrival, record.programme))
    ):
        return arrival.left_removed(removed)
    return taken


def _removed_origin(call: Call, arrival: Arrival, programme: Description) -> str | None:
    """The removed description that a file was exported from: by its media, or else by its id and title."""
    if media := programme.media.sha256:
        held = [one for one in places.with_hash(call.store.database, media) if one.is_latest]
        return held[0].id if held and all(one.deleted for one in held) else None
    entry = call.entry(programme.id or (programme.title and stem_of(arrival.name)), deleted=True)
    return entry.id if entry and entry.title == programme.title else None


def _likely(call: Call, arrival: Arrival, record: ReadRecord) -> list[str]:
    database, sort = call.store.database, sort_of(record.format)
    stem = (arrival.path and exported_id(arrival.path)) or stem_of(arrival.name)
    if sort == "sidecar":
        return returned.with_times(database, record.spans) if record.spans else [stem]
    media, own = media_of(record.programme), record.programme.id
    twins = returned.with_media(database, media) if media else []
    if stem in twins or (sort == "whole" and not (own or media)):
        return [stem]
    # Where two programmes have one media file, each has its own export.
    suffix = arrival.label.removeprefix(stem_of(arrival.name))
    return [id for id in ([own] if own else twins) if id == stem or id + suffix not in call.companions.others]


def _first_taken(
    call: Call, arrival: Arrival, read: Callable[[], bytes], ids: Sequence[str]
) -> Outcome | None:
    for id in dict.fromkeys(ids):
        if call.entry(id):
            try:
                return _taken_back(call, arrival, read(), id)
            except _NoExportError:
                continue
    return None


class _NoExportError(Exception):
    """The file is no export of this description."""


@retried
@collector_paused()
def _taken_back(call: Call, arrival: Arrival, data: bytes, id: str) -> Outcome:
    store, digest = call.store, sha256(data).hexdigest()
    revision = store.entry(id).revision
    current = store.description(id, revision)
    file, notices = _read(call, arrival, data, id, current)
    if not file.could_be_ours:
        raise _NoExportError
    last = returned.last_from(store.database, id, arrival.path) if arrival.path else None
    stands = None if call.replace else returned.stands(store.database, id, digest)
    if stands and last in (None, data):
        return arrival.skipped(id, "its corrections have already been made")
    if stands is False and arrival.in_bulk:
        return arrival.left_undone(id)
    held = [one.source for one in sources.of_descriptions(store.database, [id])]
    previous = _previous(call, arrival, last, id, current)
    catalogued = {one.layer for one in held if one.identity}
    exporter = Exporter(store.iri, store.source_records(id, revision))
    needs_proof = _may_be_a_source(call, arrival, id, held, file.format, digest)
    try:
        result = file.applied(
            current,
            _earlier(call, id, revision),
            previous=previous,
            insist=call.replace,
            needs_proof=needs_proof,
            catalogued=catalogued,
            exporter=exporter,
        )
    except ValueError as error:
        raise InputError(f"{arrival.name}: {error}") from None
    record = CatalogueXml(data, file.format)
    if result is None:
        is_first_record = file.format in RECORD_FORMATS and not (file.description.segments or needs_proof)
        earlier = _earlier(call, id, revision)
        if is_first_record and not call.replace and (said := outdated_in(record, current, earlier, exporter)):
            return merge_source(call, arrival, id, partial(_as_record, call, arrival, data, id, said))
        raise _NoExportError
    outcome = _corrected(call, arrival, id, revision, current, result, data, notices)
    if file.format not in RECORD_FORMATS or not file.description.segments:
        return outcome
    lost = gains(record, current, exporter)
    # Its parts are the programme's own segments. A new version of a record would take that record's back.
    if lost and catalogued.isdisjoint(each.layer for each in current.segments):
        bare = record.less_parts()
        if gained := gains(bare, current, exporter):
            said = bare.description.metadata  # whatever is new in it has come as a correction
            kept = merge_source(call, arrival, id, partial(_as_record, call, arrival, bare.data, id, said))
            outcome, lost = replace(kept, notices=(*outcome.notices, *kept.notices)), lost - gained
    told = [f"not kept, as corrections have no place for it: {', '.join(sorted(lost))}"] if lost else []
    return replace(outcome, notices=(*outcome.notices, *told))


def _as_record(
    call: Call, arrival: Arrival, data: bytes, id: str, outdated: Metadata, target: Description
) -> Incoming:
    [record] = read_into(call, arrival, data, id, target).records
    programme = Description(metadata=record.description.metadata)
    digest = sha256(data).hexdigest()
    source = source_of(arrival, record.format, digest, programme, record.source_records)
    return Incoming(programme, source, outdated=outdated)


def _corrected(
    call: Call,
    arrival: Arrival,
    id: str,
    revision: int,
    current: Description,
    result: Amended,
    data: bytes,
    notices: Sequence[str],
) -> Outcome:
    result = _as_closed_as(current, result)
    if result.description == current:
        why = "it changes nothing" if result.refusals else "an export, with nothing new in it"
        return replace(arrival.skipped(id, why), notices=_shortened(result.refusals))
    _write(
        call, arrival, id, revision, result, returned.Returned(sha256(data).hexdigest(), arrival.path, data)
    )
    count = f"{len(result.changes)} correction{'s' * (len(result.changes) != 1)}"
    lines = (*notices, *_shortened(result.changes), *_shortened(result.refusals))
    return Outcome(arrival.name, "updated", id, f"an edited export, with {count}", lines)


def _as_closed_as(current: Description, result: Amended) -> Amended:
    """An old export cannot always be told from an edited one, so neither opens a programme."""
    access, amended = access_of(current), result.description
    if not stricter_fields(access, access_of(amended)):
        return result
    still = (*result.refusals, f"access: still {access.in_words(today())}; `tocai edit` changes that")
    changes = tuple(line for line in result.changes if line.removeprefix("changed the ") not in ACCESS_FIELDS)
    closed = replace(amended.metadata, **stricter_fields(access, access_of(amended)))
    return Amended(with_metadata(amended, closed) if changes else current, changes, still)


def _may_be_a_source(
    call: Call, arrival: Arrival, id: str, held: Sequence[sources.AddedSource], format: str, digest: str
) -> bool:
    """If it was merged before, follows a file that was, or came with one, a likeness is no proof."""
    return (
        any(one.id == id for one in sources.with_digest(call.store.database, digest))
        or any(arrival.path is not None and one.path == arrival.path for one in held)
        or any(one.format == format and (call.replace or (id, one.layer) in call.written) for one in held)
        or any(one.format == format and one.identity for one in held)
    )


def _read(
    call: Call, arrival: Arrival, data: bytes, id: str, target: Description
) -> tuple[ReturnedFile, tuple[str, ...]]:
    imported = read_into(call, arrival, data, id, call.with_kickoffs(target))
    if len(imported.records) + len(imported.problems) > 1:
        raise _NoExportError
    [record] = imported.records
    return ReturnedFile(data, record.format, record.description), record.notices


def _previous(
    call: Call, arrival: Arrival, data: bytes | None, id: str, target: Description
) -> ReturnedFile | None:
    try:
        return _read(call, arrival, data, id, target)[0] if data else None
    except InputError:  # the description now has shorter media, or another --format is given
        return None


def _earlier(call: Call, id: str, revision: int) -> Iterator[Description]:
    for past in reversed(call.store.history(id)[: revision - 1]):
        if not past.deleted:
            yield call.store.description(id, past.number)


def _write(
    call: Call, arrival: Arrival, id: str, revision: int, result: Amended, file: returned.Returned
) -> None:
    def correct(document: "Document") -> Attachments | None:
        before = document.to_bytes()
        pictured = with_own_pictures(call.store, id, result.description, document.description)
        apply(document, lambda stored: replace(pictured.description, id=stored.id), arrival.name)
        return Attachments(pictured.thumbnails, returned_file=file) if document.to_bytes() != before else None

    try:
        call.store.edit(id, correct, expected_revision=revision, **call.signed("correct from", arrival))
    except ConflictError:
        raise RaceError(id) from None


def _shortened(lines: Sequence[str]) -> tuple[str, ...]:
    more = [f"and {len(lines) - _MOST_LINES:,} more like these"] if lines[_MOST_LINES:] else []
    return (*lines[:_MOST_LINES], *more)
