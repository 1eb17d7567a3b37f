"""Adding a file that holds descriptions: a log, captions, a timeline, one record or a batch of them."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

from tocai.api.export_names import exported_id
from tocai.api.files import slug, stem_of
from tocai.api.ingest import returning
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.files import FileContents, ReadRecord
from tocai.api.ingest.homes import Siblings, home_of_file, home_of_record
from tocai.api.ingest.kickoffs import read_from_the_start, read_into, under_kickoffs
from tocai.api.ingest.many import Member, keep_members, names_for
from tocai.api.ingest.matching import FileMatch, sort_of, stem_to_keep
from tocai.api.ingest.merging import Incoming, NotALayerError, layer_for, left_out, merge_source, replacing
from tocai.api.ingest.namesakes import share_restrictions
from tocai.api.ingest.outcomes import Outcome, failed, retried
from tocai.api.ingest.restricting import closed_by_people, with_restrictions_of
from tocai.api.ingest.sources import source_of
from tocai.api.ingest.versions import is_astray, replaced_by, twin_among
from tocai.archive import sources, traces
from tocai.archive.commit import Attachments, is_id
from tocai.archive.fingerprints import digest_of
from tocai.archive.rows import Prepared
from tocai.archive.sources import AddedSource
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.model import Description
from tocai.model.access import access_notices


def is_sidecar(call: Call, name: str) -> bool:
    return sort_of(_format_by_name(call, name)) == "sidecar"


def without_reading(call: Call, arrival: Arrival, data: bytes) -> Outcome | None:
    """Skip a file that is done. Merge one whose place is known, since its timecodes need that description."""
    format = _format_by_name(call, arrival.name)
    source = AddedSource(arrival.label, format, sha256(data).hexdigest(), path=arrival.path)
    same = [] if call.replace or call.kickoff else sources.with_digest(call.store.database, source.digest)
    for held in same:
        is_known = held.is_latest and held.source.identity is None and call.target in (None, held.id)
        if is_known and not held.deleted and arrival.path and held.source.path == arrival.path:
            return arrival.skipped(held.id)
    into = call.into
    if not call.target and sort_of(format) == "sidecar":
        match = home_of_file(call, arrival, source, Description())
        into = None if match.is_removed else match.id
    if outcome := returning.by_mark(call, arrival, data, into):
        return outcome
    return merge_source(call, arrival, into, partial(_read_for, call, arrival, data, into)) if into else None


def keep_contents(
    call: Call, arrival: Arrival, contents: FileContents, read: Callable[[], bytes]
) -> Iterator[Outcome]:
    """`read` gives the file's bytes again, should it prove to be an export of ours."""
    if len(contents.records) + len(contents.problems) > 1:
        yield from _keep_batch(call, replace(arrival, in_bulk=True), contents)
        return
    [record] = contents.records
    source = source_of(arrival, record.format, contents.digest, record.programme, record.source_records)
    source = replace(source, stem=stem_to_keep(arrival.name, sort_of(record.format), arrival.path))
    yield keep_record(call, arrival, record, source, _id_of_file(arrival, record), read=read)


def keep_record(
    call: Call,
    arrival: Arrival,
    record: ReadRecord,
    source: AddedSource,
    id: str,
    siblings: Siblings | None = None,
    read: Callable[[], bytes] | None = None,
) -> Outcome:
    """Store one record, under `id` if it is new and that is free. `siblings` is None if it came alone."""
    outcome = _keep_record(call, arrival, record, source, id, siblings, read)
    if source.identity is None or call.id:
        return outcome
    return share_restrictions(call, arrival, outcome, record.programme, siblings.digests if siblings else ())


@retried
def _keep_record(
    call: Call,
    arrival: Arrival,
    record: ReadRecord,
    source: AddedSource,
    id: str,
    siblings: Siblings | None,
    read: Callable[[], bytes] | None,
) -> Outcome:
    head = call.store.head()
    if call.id:
        twin = twin_among(source, sources.of_descriptions(call.store.database, [call.id]))
        if twin and not twin.deleted and not call.replace:
            return arrival.skipped(call.id)
        return _made_of(call, record, source, partial(call.put_under, call.id, arrival))
    if source.identity:
        match = home_of_record(call, arrival, source, record.programme, siblings)
    else:
        match = home_of_file(call, arrival, source, record.programme, is_alone=siblings is None)
    if match.id and match.is_removed:
        if arrival.in_bulk:
            return arrival.left_removed(match.id)
        return _made_of(call, record, source, partial(call.put_under, match.id, arrival))
    if (
        read
        and (match.id or not match.beside)
        and (taken := returning.by_content(call, arrival, record, read, match.id))
    ):
        return taken
    if match.id and arrival.in_bulk and (gone := _purged_from_elsewhere(call, source, match.id)):
        return arrival.left_purged(gone)
    if match.id:
        try:
            return _keep_in(call, arrival, record, source, match.id, is_alone=siblings is None)
        except NotALayerError as error:
            match = FileMatch(notices=(f"kept apart, since {error}",))
    notices = match.notices or (() if siblings else _possible_earlier(call, source, id))
    put = partial(call.put_new, [id, f"{id}-{source.digest[:8]}"], arrival, head=head)
    return _made_of(call, record, source, put, notices)


def keep_harvested(call: Call, arrival: Arrival, record: ReadRecord, id: str) -> Outcome:
    """A catalogue record, which `arrival` names by its identifier in the repository."""
    # One that is not kept whole, as EDM is not, is known by what was read of it.
    digest = "" if record.source_records else digest_of(arrival.name, record.prepared.columns["xml_sha256"])
    source = source_of(arrival, record.format, digest, record.programme, record.source_records, arrival.name)
    return keep_record(call, arrival, record, source, id, Siblings())


def _keep_batch(call: Call, arrival: Arrival, contents: FileContents) -> Iterator[Outcome]:
    name, records = arrival.name, contents.records
    if call.id is not None:
        raise InputError(f"{name}: holds several records, so --id cannot name them; leave it out")
    yield from (failed(name, InputError(problem)) for problem in contents.problems)
    members = []
    for number, record in enumerate(records, 1):
        programme, digest = record.programme, record.prepared.columns["xml_sha256"]
        source = source_of(arrival, record.format, digest, programme, record.source_records)
        identifiers = (identifier.value for identifier in programme.metadata.identifiers)
        own_id = programme.id or next(identifiers, f"{stem_of(name)}-{number}")
        is_ours = sort_of(record.format) == "whole" and own_id == programme.id and is_id(own_id)
        members.append(Member(source, own_id if is_ours else slug(own_id), names_for(programme), record))
    yield from keep_members(call, arrival, members, keep_record)


def _purged_from_elsewhere(call: Call, source: AddedSource, id: str) -> str | None:
    """A purged record joins no namesake that visitors see, unless it has been brought back there."""
    database, identity = call.store.database, source.identity
    if not identity or not (gone := traces.purged_as(database, *traces.proofs_of(source))):
        return None
    there = (one.source.identity for one in sources.of_descriptions(database, [id]))
    is_back = any(one and one.key == identity.key for one in there)
    return None if is_back or call.store.entry(id).access == "private" else gone


def _possible_earlier(call: Call, source: AddedSource, id: str) -> tuple[str, ...]:
    """A notice, if the description that has its id was made of a file that it may be a version of."""
    for held in sources.of_descriptions(call.store.database, [id]):
        old = held.source
        is_rival = old.name == source.name and (old.path == source.path or is_astray(old))
        if held.made and is_rival and not held.deleted:
            return (f"kept apart from {id}; if it is a new version, add it with --into {id} --replace",)
    return ()


def _id_of_file(arrival: Arrival, record: ReadRecord) -> str:
    """An export keeps its id as it is spelt. Any other file's name is made plain."""
    stem = stem_of(arrival.name)
    exported = (arrival.path and exported_id(arrival.path)) or (stem if stem == record.programme.id else "")
    return exported if is_id(exported) else slug(stem)


def _read_for(call: Call, arrival: Arrival, data: bytes, id: str, target: Description) -> Incoming:
    imported = read_into(call, arrival, data, id, target)
    if (count := len(imported.records) + len(imported.problems)) > 1:
        raise InputError(f"{arrival.name}: holds {count} records; leave out --into, and each finds its own")
    [record] = imported.records
    digest = sha256(data).hexdigest()
    source = source_of(arrival, record.format, digest, record.description, record.source_records)
    if record.is_by_match_clock:
        earlier = read_from_the_start(call, arrival, data, target)
        return Incoming(record.description, under_kickoffs(source, target), record.notices, misread=earlier)
    unused = ("it is no spreadsheet by match clock, so its times count from the recording's start",)
    return Incoming(record.description, source, record.notices + (unused if call.kickoff else ()))


def _format_by_name(call: Call, name: str) -> str | None:
    """Inventories are added apart, so a workbook here is a log."""
    format = formats.format_named(call.format) if call.format else formats.format_of_path(name)
    return None if format is None else "csv" if format.name == "inventory" else format.name


def _keep_in(
    call: Call, arrival: Arrival, record: ReadRecord, source: AddedSource, id: str, *, is_alone: bool
) -> Outcome:
    store = call.store
    revision, held = store.entry(id).revision, sources.of_descriptions(store.database, [id])
    if source.identity and not call.replace and twin_among(source, held):
        return arrival.skipped(id)
    gone = replaced_by(call, arrival, source, held, is_alone=is_alone)
    # A description that is nothing but an earlier version is replaced; any other is merged with.
    is_untouched = len(held) == 1 and held[0].made and store.xml(id, held[0].made) == store.xml(id, revision)
    if gone and is_untouched and not left_out(call, arrival, id, source, gone):

        def put(prepared: Prepared, attachments: Attachments) -> Outcome:
            before = store.entry(id, programme=True).programme or Description()
            prepared, still = with_restrictions_of(next(iter(closed_by_people(store, [id])), None), prepared)
            call.put(id, revision, arrival, prepared, attachments)
            notices = still or access_notices(before, record.programme)
            return Outcome(arrival.name, "updated", id, replacing(gone, source), notices)

        return _made_of(call, record, source, put)
    description = Document.parse(zlib.decompress(record.prepared.xml), name=arrival.name).description
    return merge_source(call, arrival, id, lambda _: Incoming(description, source, record.notices, is_alone))


def _made_of(
    call: Call,
    record: ReadRecord,
    source: AddedSource,
    put: Callable[..., Outcome],
    notices: Sequence[str] = (),
) -> Outcome:
    source = replace(source, layer=layer_for(source, record.programme))
    outcome = put(record.prepared, Attachments(source=source))
    if outcome.status == "skipped":
        return outcome
    call.written.add((outcome.id or "", source.layer))
    call.made.add(outcome.id or "")
    of_access = outcome.notices or access_notices(Description(), record.programme)
    return replace(outcome, notices=(*record.notices, *notices, *of_access))
