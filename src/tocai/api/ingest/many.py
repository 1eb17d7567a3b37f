"""Keeping the many records of one file. Those whose place is in no doubt share transactions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

from tocai.api.ingest import returnees
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.files import ReadRecord
from tocai.api.ingest.homes import Siblings
from tocai.api.ingest.matching import match_file, names_of, sort_of
from tocai.api.ingest.merging import layer_for, replacing
from tocai.api.ingest.namesakes import padded_numbers, share_restrictions
from tocai.api.ingest.outcomes import Outcome, guarded
from tocai.api.ingest.pool import completed, processes
from tocai.api.ingest.restricting import closed_by_people
from tocai.api.ingest.versions import is_same_record
from tocai.archive import index, known, sources, traces
from tocai.archive.database import in_parts
from tocai.archive.fingerprints import digest_of
from tocai.archive.sources import AddedSource, HeldSource
from tocai.archive.store import Put
from tocai.errors import ConflictError, InputError
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Description
from tocai.model.access import access_notices

TOGETHER = 500  # records to a transaction, which then holds other writers off for a tenth of a second
_WORTH_PROCESSES = 3000  # records, which take some seconds to write as MPEG-7
_MOST_PROCESSES = 4  # more would only wait for the one writer

KeepOne = Callable[[Call, Arrival, ReadRecord, AddedSource, str, Siblings], Outcome]


@dataclass(frozen=True, slots=True)
class Member:
    """One of a file's records. A long file has so many that each may be described only when it is needed."""

    source: AddedSource
    id: str  # if it is new, and that is free
    names: tuple[str, ...]  # the ids and folded names by which it would find a description
    content: ReadRecord | Callable[[], Description]
    place: str | None = None  # in its file
    notices: tuple[str, ...] = ()
    changes: str | None = None  # from its last version, in words

    @property
    def programme(self) -> Description:
        return self.content.programme if isinstance(self.content, ReadRecord) else self.content()

    @property
    def digests(self) -> list[str]:
        """Those by which an earlier version of it is found."""
        identity = self.source.identity
        address = [digest_of(identity.address)] if identity and identity.address else []
        return [*self.source.digests, *([identity.key] if identity else []), *address]


def names_for(programme: Description) -> tuple[str, ...]:
    names = names_of("catalogue", programme, ())
    return tuple(names.files | names.identifiers | names.ids | padded_numbers(programme))


def keep_members(
    call: Call,
    arrival: Arrival,
    members: Sequence[Member],
    keep_one: KeepOne,
    workers: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> Iterator[Outcome]:
    """An outcome for each, in their order. `keep_one` takes those that the archive may know something of."""
    groups = in_parts(members, TOGETHER)
    holders, siblings = _matched(call, members, groups)
    due = [[member for member in group if member.source.digest not in holders] for group in groups]
    unread = sum(not isinstance(member.content, ReadRecord) for group in due for member in group)
    tasks: Iterator[tuple[int, Any]] = (
        (number, partial(_read, [(one.content, str(one.source.format), one.id) for one in group]))
        for number, group in enumerate(due)
    )
    with ExitStack() as stack:
        if workers > 1 and unread > _WORTH_PROCESSES:
            pool = stack.enter_context(processes(min(workers, _MOST_PROCESSES)))
            tasks = completed(pool, tasks, in_order=True)
        for number, result in tasks:
            read = list(zip(due[number], result(), strict=True))
            kept = _keep_group(call, arrival, read, keep_one, siblings)
            for member in groups[number]:
                holder = holders.get(member.source.digest)
                yield _told(member, arrival.skipped(holder) if holder else next(kept))
            progress((number + 1) / len(groups))


def _matched(
    call: Call, members: Sequence[Member], groups: Sequence[Sequence[Member]]
) -> tuple[dict[str, str], Siblings]:
    """Where those stand that are there already, and what the others may join, before any is stored."""
    holders: dict[str, str] = {}
    for group in groups if call.store.exists and not call.replace else ():
        holders |= known.holders(call.store.database, [m.source.digest for m in group if m.source.identity])
    identities = Counter(member.source.identity.key for member in members if member.source.identity)
    siblings = Siblings(frozenset(member.source.digest for member in members), identities)
    for group in groups if call.store.exists else ():
        due = [member for member in group if member.source.digest not in holders]
        in_use, originals = _names_in_use(call, due), _originals(call, due, siblings)
        for member in due:
            source = member.source
            if source.digest not in originals and not (source.identity and in_use.isdisjoint(member.names)):
                match = match_file(call.store, call.companions, sort_of(source.format), member.programme)
                siblings.matches[match.id] += 1
    return holders, siblings


def _names_in_use(call: Call, members: Sequence[Member]) -> set[str]:
    names = {name for member in members for name in (member.id, *member.names)}
    return known.names_in_use(call.store.database, names) | (names & call.companions.homes.keys())


@collector_paused()
def _read(
    wanted: Sequence[tuple[ReadRecord | Callable[[], Description], str, str]],
) -> list[ReadRecord | InputError]:
    records: list[ReadRecord | InputError] = []
    for content, format, id in wanted:
        try:
            if isinstance(content, ReadRecord):
                records.append(replace(content, prepared=index.for_id(content.prepared, id)))
            else:
                records.append(ReadRecord.of_row(content(), format, id))
        except InputError as error:
            records.append(error)
    return records


def _keep_group(
    call: Call,
    arrival: Arrival,
    read: Sequence[tuple[Member, ReadRecord | InputError]],
    keep_one: KeepOne,
    siblings: Siblings,
) -> Iterator[Outcome]:
    def keep(member: Member, record: ReadRecord | InputError) -> list[Outcome]:
        if isinstance(record, InputError):
            raise InputError(f"{arrival.name}, {member.place}: {record}")
        return [keep_one(call, arrival, record, member.source, member.id, siblings)]

    added = _put_together(call, arrival, read, siblings)
    # Those with a notice include all that are restricted. Two rows may have come under different names.
    noted = {number: read[number][0] for number, outcome in added.items() if outcome.notices}
    shared = known.shared_names(call.store.database, {name for one in noted.values() for name in one.names})
    for number, member in noted.items():
        if not shared.isdisjoint(member.names):
            added[number] = share_restrictions(
                call, arrival, added[number], member.programme, siblings.digests
            )
    for number, (member, record) in enumerate(read):
        yield added.get(number) or next(guarded(arrival.name, partial(keep, member, record)))


def _put_together(
    call: Call, arrival: Arrival, read: Sequence[tuple[Member, ReadRecord | InputError]], siblings: Siblings
) -> dict[int, Outcome]:
    """Store the catalogue records whose place is in no doubt, and return their outcomes by their number.

    Nothing in the archive has a claim on such a record, or else only an untouched earlier version has.
    """
    if not read:
        return {}
    head, members = call.store.head(), [member for member, _ in read]
    names, originals = _names_in_use(call, members), _originals(call, members, siblings)
    claimed = known.digests_in_use(call.store.database, {each for one in members for each in one.digests})
    claimed.update(_with_traces(call, read))
    puts: dict[str, Put] = {}
    outcomes = {}
    for number, (member, record) in enumerate(read):
        source, digests = member.source, member.digests
        is_new = claimed.isdisjoint(digests) and names.isdisjoint((member.id, *member.names))
        original = originals.get(source.digest) if claimed.isdisjoint(source.digests) else None
        claimed.update(digests)
        id = original.id if original else member.id
        if (is_new or original) and id not in puts and source.identity and isinstance(record, ReadRecord):
            source = replace(source, layer=layer_for(source, record.programme))
            puts[id] = Put(id, (original and original.made) or 0, record.prepared, source)
            notices = (*record.notices, *access_notices(Description(), record.programme))
            replaced = replacing([original], source) if original else None
            outcomes[number] = Outcome(
                arrival.name, "updated" if original else "added", id, replaced, notices
            )
    try:
        if puts:
            call.store.put_many(list(puts.values()), unseen_since=head, **call.signed("add", arrival))
    except ConflictError:  # another writer has been at some of them meanwhile
        return {}
    call.written.update((put.id, put.source.layer) for put in puts.values())
    call.made.update(puts)
    return outcomes


def _with_traces(call: Call, read: Sequence[tuple[Member, ReadRecord | InputError]]) -> list[str]:
    """The digests of those that may be programmes that are gone."""
    database = call.store.database
    if not traces.exist(database):
        return []
    signs = {
        one.source.digest: [*traces.proofs_of(one.source), *returnees.names_of(record.prepared, one.id)]
        for one, record in read
        if isinstance(record, ReadRecord)
    }
    every = {each for some in signs.values() for each in some}
    found = {each for sort in get_args(traces.Sort) for each in traces.among(database, sort, every)}
    return [digest for digest, own in signs.items() if not found.isdisjoint(own)]


def _originals(call: Call, members: Sequence[Member], siblings: Siblings) -> dict[str, HeldSource]:
    """By a record's digest, its earlier version, if that is still all that a description says."""
    new = {
        identity.key: member.source
        for member in members
        if (identity := member.source.identity) and identity.identifiers and not identity.address
        if siblings.identities[identity.key] == 1
    }
    held = sources.untouched(call.store.database, new)
    closed = {entry.id for entry in closed_by_people(call.store, [one.id for one in held])}
    pairs = (
        (new[one.source.identity.key], one) for one in held if one.source.identity and one.id not in closed
    )
    return {
        source.digest: one
        for source, one in pairs
        if one.source.format == source.format and is_same_record(one, source, is_alone=False)
        if (one.id, one.source.layer) not in call.written
    }


def _told(member: Member, outcome: Outcome) -> Outcome:
    if member.changes and outcome.status == "updated":
        outcome = replace(outcome, message=member.changes)
    return replace(outcome, notices=(*member.notices, *outcome.notices)) if member.notices else outcome
