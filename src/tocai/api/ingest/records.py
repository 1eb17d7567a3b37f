"""Adding a file that holds descriptions: one, or a batch of records."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

from tocai.api.files import slug, stem_of
from tocai.api.ingest.files import Contents, Record, digest_of
from tocai.api.ingest.matching import Match, ambiguous, find_match, names_of, own_stems, sort_of, stem_to_keep
from tocai.api.ingest.outcomes import Outcome, failed, guarded
from tocai.api.ingest.storing import Keeper
from tocai.archive.commit import Source
from tocai.errors import InputError
from tocai.mapping.formats import format_named, format_of_path
from tocai.model import Description


def is_sidecar(keeper: Keeper, name: str) -> bool:
    format = format_named(keeper.format) if keeper.format else format_of_path(name)
    return format is not None and sort_of(format.name) == "sidecar"


def without_reading(keeper: Keeper, name: str, data: bytes, path: Path | None) -> Outcome | None:
    """Skip a file that is done. Merge one whose place is known, since its timecodes need that description."""
    source = Source(Path(name).name, "merged", sha256(data).hexdigest())
    if outcome := keeper.skip_record(name, source.digest):
        return outcome
    into = keeper.into
    if not keeper.target and is_sidecar(keeper, name):
        names = names_of("sidecar", Description(), own_stems(name, "sidecar"), path)
        into = find_match(keeper.store, names).id
    return keeper.merge_file(name, data, into, source) if into else None


def keep_contents(keeper: Keeper, name: str, contents: Contents, path: Path | None) -> Iterator[Outcome]:
    if len(contents.records) + len(contents.problems) > 1:
        yield from _keep_batch(keeper, name, contents, path)
        return
    [record] = contents.records
    sort = sort_of(record.format)
    stems = own_stems(name, sort)
    match = Match() if keeper.id else find_match(keeper.store, names_of(sort, record.programme, stems, path))
    stamp, stem = _stamp(record, path), stem_to_keep(name, sort, path)
    source = Source(Path(name).name, "record", contents.digest, record.format, stamp, stem)
    yield from _keep(keeper, name, record, source, match, stem_of(name))


def _keep_batch(keeper: Keeper, name: str, contents: Contents, path: Path | None) -> Iterator[Outcome]:
    if keeper.id is not None:
        raise InputError(f"{name}: holds several records, so --id cannot name them; leave it out")
    yield from (failed(name, InputError(problem)) for problem in contents.problems)
    records = contents.records
    # All are matched before any is stored, since two that claim one description are both in doubt.
    matches = [find_match(keeper.store, names_of(sort_of(one.format), one.programme)) for one in records]
    stamps = [_stamp(record, path) for record in records]
    claims, uses = Counter(match.id for match in matches), Counter(stamps)
    for number, (record, match, stamp) in enumerate(zip(records, matches, stamps, strict=True), 1):
        if match.id and claims[match.id] > 1:
            match = ambiguous([match.id], "other records of this file could also belong with")
        digest = record.prepared.columns["xml_sha256"]
        source = Source(Path(name).name, "record", digest, record.format, stamp if uses[stamp] == 1 else None)
        identifiers = (identifier.value for identifier in record.programme.metadata.identifiers)
        own_id = record.programme.id or next(identifiers, f"{stem_of(name)}-{number}")
        yield from guarded(name, partial(_keep, keeper, name, record, source, match, own_id))


def _keep(keeper: Keeper, name: str, record: Record, source: Source, match: Match, id: str) -> list[Outcome]:
    return [
        keeper.skip_record(name, source.digest)
        or keeper.update_record(name, record, source)
        or keeper.keep_record(name, record, source, match, slug(id))
    ]


def _stamp(record: Record, path: Path | None) -> str | None:
    """What a catalogue record is known by when its file is exported again."""
    identifiers = sorted(identifier.value for identifier in record.programme.metadata.identifiers)
    is_known = identifiers and sort_of(record.format) == "catalogue"
    return digest_of(str(path.absolute()), identifiers) if path and is_known else None
