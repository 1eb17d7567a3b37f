"""Where a file goes: to the description that has it or an earlier version, or that it belongs with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.matching import FileMatch, ambiguous, match_file, own_stems, sort_of, stem_to_keep
from tocai.api.ingest.versions import is_same_file, twin_among, versions_of_record
from tocai.archive import places, sources
from tocai.archive.sources import AddedSource, HeldSource
from tocai.model import Description


@dataclass(frozen=True, slots=True)
class Siblings:
    """The records of one file. Two that claim one identity or one description are both in doubt."""

    digests: frozenset[str] = frozenset()
    identities: Counter[str] = field(default_factory=Counter)
    matches: Counter[str | None] = field(default_factory=Counter)


def home_of_record(
    call: Call, arrival: Arrival, source: AddedSource, programme: Description, siblings: Siblings | None
) -> FileMatch:
    """Of a catalogue record. `siblings` is None if it is the only one in its file."""
    assert source.identity
    database = call.store.database
    same = sources.with_digest(database, *source.digests)
    if twin := twin_among(source, [held for held in same if held.is_latest and not held.deleted]):
        return FileMatch(twin.id)
    if arrival.in_bulk and (past := [held for held in same if not held.deleted and not held.is_latest]):
        return FileMatch(past[-1].id)  # where it will be seen to have been taken out
    # With no identifiers, it would be taken for a version of any record that has its title.
    if not source.identity.identifiers and arrival.in_bulk and (removed := _removed(arrival, same)):
        return removed
    versions = versions_of_record(call, source, is_alone=siblings is None)
    versions = [held for held in same if held.is_latest] + [held for held in versions if held not in same]
    if live := [held for held in versions if not held.deleted]:
        return _likeliest(call, source, live, siblings)
    if removed := _removed(arrival, versions + same):
        return removed
    match = _by_name(call, arrival, source, programme, is_alone=siblings is None)
    if match.id is None or match.is_removed:
        return match
    if siblings and siblings.matches[match.id] > 1:
        return ambiguous([match.id], "other records of this file could also belong with")
    others = [held.source for held in sources.of_descriptions(database, [match.id])]
    others = [one for one in others if one.identity and one.format == source.format]
    is_version = siblings is None and source.path and any(one.path == source.path for one in others)
    if others and not (match.is_sure or is_version or call.replace):
        return ambiguous([match.id], "a record with other identifiers describes")
    return match


def home_of_file(
    call: Call, arrival: Arrival, source: AddedSource, programme: Description, *, is_alone: bool = True
) -> FileMatch:
    """Of a log, captions, a timeline or a whole description."""
    database, is_sidecar = call.store.database, sort_of(source.format) == "sidecar"
    same = sources.with_digest(database, source.digest)
    twins = [held for held in same if held.is_latest and not held.deleted]
    if not is_sidecar and (twin := _whole_twin(call, source, twins)):
        return FileMatch(twin.id)
    match = _by_name(call, arrival, source, programme, is_alone=is_alone)
    from_here = sources.at_path(database, arrival.path) if arrival.path and is_alone else []
    from_here = [held for held in from_here if _may_precede(call, held, programme, match)]
    if ids := sorted({held.id for held in from_here if not held.deleted}):
        return match if match.id in ids else FileMatch(ids[0]) if len(ids) == 1 else ambiguous(ids)
    # It was removed with its programme, though another may have the same media.
    merged = [held for held in same if arrival.path and held.source.path == arrival.path and not held.made]
    if not twins and (removed := _removed(arrival, merged)):
        return removed
    if match.id and not match.is_removed:
        there = sources.of_descriptions(database, [match.id])
        is_rival = any(one.source.name == source.name for one in there) and not twin_among(source, there)
        if is_rival and arrival.path is None and not (match.is_sure or call.replace):
            return ambiguous([match.id], f"another {source.name} is in")
        return match
    stem = stem_to_keep(arrival.name, sort_of(source.format), arrival.path)
    for held in twins:  # a copy, or a file that has moved; one that lies beside media waits for that
        if held.source.name == source.name and (held.source.stem in (None, stem) or not match.beside):
            return FileMatch(held.id)
    if removed := _removed(arrival, from_here + same):
        return removed
    if arrival.in_bulk and (past := [held for held in same if not held.deleted and not held.is_latest]):
        return FileMatch(past[-1].id)
    if twins and not match.id:
        return FileMatch(notices=(f"it has the same bytes as {twins[0].source.name} in {twins[0].id}",))
    return match


def _by_name(
    call: Call, arrival: Arrival, source: AddedSource, programme: Description, *, is_alone: bool
) -> FileMatch:
    sort = sort_of(source.format)
    stems, path = (own_stems(arrival.name, sort), arrival.path) if is_alone else ([], None)
    match = match_file(call.store, call.companions, sort, programme, stems, path)
    return FileMatch() if match.is_removed and not arrival.in_bulk else match


def _removed(arrival: Arrival, held: Sequence[HeldSource]) -> FileMatch | None:
    """In bulk, what was removed stays so. Named alone, a file gets back the id that it began."""
    found = (one.id for one in held if one.deleted and (arrival.in_bulk or one.made))
    return next((FileMatch(id, is_removed=True) for id in found), None)


def _likeliest(
    call: Call, source: AddedSource, held: Sequence[HeldSource], siblings: Siblings | None
) -> FileMatch:
    assert source.identity
    title = source.identity.title

    def has_title(one: HeldSource) -> bool:
        return one.source.identity is not None and one.source.identity.title == title

    # Two records that come together are not versions of each other, unless their formats differ.
    free = [
        one
        for one in held
        if one.source.format != source.format
        or not (
            (one.id, one.source.layer) in call.written or (siblings and one.source.digest in siblings.digests)
        )
    ]
    if siblings and siblings.identities[source.identity.key] > 1:
        free = list(filter(has_title, free))
    for tells in (
        lambda h: h.source.format == source.format,
        lambda h: h.source.digest in source.digests,
        lambda h: is_same_file(h, source),
        lambda h: h.source.path == source.path,
        has_title,
    ):
        free = list(filter(tells, free)) or free
    ids = sorted({one.id for one in free})
    # The first release made a description of every copy of a record. The first has the plainest id.
    if len(ids) == 1 or (ids and all(has_title(one) and not one.is_kept for one in free)):
        return FileMatch(ids[0])
    return ambiguous(ids or sorted({one.id for one in held}), "other records have its identifiers too, in")


def _whole_twin(call: Call, source: AddedSource, twins: Sequence[HeldSource]) -> HeldSource | None:
    """An export gives equal descriptions under their own names, so two that come together are both kept."""
    named = [held for held in twins if held.source.name == source.name]
    return twin_among(
        source, named or [one for one in twins if (one.id, one.source.layer) not in call.written]
    )


def _may_precede(call: Call, held: HeldSource, programme: Description, match: FileMatch) -> bool:
    """Whether the file that came from this path before is about the same programme."""
    if held.source.identity:
        return False
    entry = call.entry(held.id, deleted=None)
    if sort_of(held.source.format) == "sidecar":  # unless other media has taken the place of that beside it
        own = {one.place.path for one in places.of_description(call.store.database, held.id)}
        name = entry.media_name if entry and entry.has_media else None
        return match.id == held.id or not any(path in own or path.name == name for path in match.beside)
    if entry is None or held.made is None:
        return entry is not None and programme.media.name in (None, entry.media_name)
    first = call.store.description(held.id, held.made)
    facts = [(one.media.sha256, one.media.name, one.metadata.identifiers) for one in (first, programme)]
    return facts[0] == facts[1] and (any(facts[0]) or first.title == programme.title)
