"""A log by match clock says what its bytes and the programme's kick-offs say together."""

from dataclasses import replace
from hashlib import sha256

from tocai.api.ingest.call import Arrival, Call
from tocai.archive import sources
from tocai.archive.fingerprints import digest_of
from tocai.archive.sources import AddedSource
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.model import Description
from tocai.model.layering import statement, with_rows_moved
from tocai.model.match_clock import kickoffs_of


def under_kickoffs(source: AddedSource, target: Description) -> AddedSource:
    """With a digest by which the same log under other kick-offs is another version."""
    kickoffs = digest_of([f"{period}={time}" for period, time in sorted(kickoffs_of(target).items())])
    return replace(source, digest=f"{source.digest}@{kickoffs[:16]}", file_digest=source.digest)


def digest_of_match_log(source: AddedSource) -> str | None:
    """Of its bytes alone. None for a source that is no log by match clock."""
    return source.digest.rpartition("@")[0] or None


def read_from_the_start(call: Call, arrival: Arrival, data: bytes, target: Description) -> Description | None:
    """What a log by match clock was taken to say, if it was added before any kick-off was known."""
    if not sources.with_digest(call.store.database, sha256(data).hexdigest()):
        return None
    try:
        imported = formats.read(
            data, name=arrival.name, format=call.format, target=replace(target, layers=())
        )
    except InputError:  # such a file was no part of this description
        return None
    return imported.records[0].description


def with_log_reread(description: Description, layer: str, old: Description, new: Description) -> Description:
    """With a layer's rows moved from one reading of its file to another, so that their verdicts follow."""
    times = {statement(one): other.span for one, other in zip(old.segments, new.segments, strict=True)}
    rows = (row for row in description.segments if row.layer == layer)
    return with_rows_moved(description, {row.id: span for row in rows if (span := times.get(statement(row)))})


def read_into(call: Call, arrival: Arrival, data: bytes, id: str, target: Description) -> formats.Imported:
    """A log that shows no halves is by match clock if the call says so, or its earlier version was."""
    is_stated = call.kickoff is not None
    if not is_stated and kickoffs_of(target):
        digest = sha256(data).hexdigest()
        earlier = (held.source for held in sources.of_descriptions(call.store.database, [id]))
        is_stated = any(
            digest_of_match_log(old) == digest
            or (arrival.path is not None and old.path == arrival.path)
            or (old.name == arrival.label and (call.replace or arrival.path is None))
            for old in filter(digest_of_match_log, earlier)
        )
    return formats.read(
        data, name=arrival.name, format=call.format, target=target, is_by_match_clock=is_stated
    )
