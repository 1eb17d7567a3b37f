"""One call of `add`: its options, what it has met so far, and the making of a new description."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.ingest.matching import Companions
from tocai.api.ingest.outcomes import Outcome, RaceError
from tocai.api.ingest.recipe import Recipe
from tocai.api.ingest.restricting import with_restrictions_of
from tocai.api.ingest.returnees import as_closed_as_before, proofs_of
from tocai.archive import traces
from tocai.archive.commit import Attachments, check_id
from tocai.archive.entries import Entry
from tocai.archive.fingerprints import digest_of
from tocai.archive.rows import Prepared
from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError
from tocai.mapping.formats import format_named
from tocai.model import Description
from tocai.model.access import Access

if TYPE_CHECKING:
    from tocai.mapping.logs.periods import GivenKickoffs


@dataclass(frozen=True, slots=True)
class Arrival:
    """A file that was given to be added."""

    name: str  # what messages call it
    path: Path | None = None  # in full; an upload has none
    in_bulk: bool = False  # it came in a folder or a batch, which undoes nobody's removal

    @property
    def label(self) -> str:
        return Path(self.name).name

    def skipped(self, id: str, why: str = "already in the archive") -> Outcome:
        return Outcome(self.name, "skipped", id, why)

    def left_removed(self, id: str) -> Outcome:
        return self.skipped(id, f"{id} was removed; `tocai restore {id}` brings it back")

    def left_purged(self, id: str) -> Outcome:
        return self.skipped(id, f"{id} was purged, and only a file that is added by itself brings it back")

    def left_undone(self, id: str) -> Outcome:
        return self.skipped(id, f"it was taken out of {id}; add it by itself to bring it back")


@dataclass(frozen=True)
class Call:
    store: Store
    id: str | None = None
    into: str | None = None
    recipe: Recipe = Recipe()  # noqa: RUF009 (frozen)
    format: str | None = None
    replace: bool = False
    again: bool = False
    author: str | None = None
    upload: str | None = None
    kickoff: "GivenKickoffs | None" = None
    least_access: Access | None = None  # for new media, whose record is still to come
    companions: Companions = field(default_factory=Companions)
    # Each description that it has given a record or made of a file, with that source's layer.
    written: set[tuple[str, str | None]] = field(default_factory=set)
    made: set[str] = field(default_factory=set)  # of those, the ones that are nothing but that file

    def __post_init__(self) -> None:
        if self.id is not None and self.into is not None:
            raise InputError("--id names a new description and --into an existing one; give one of them")
        if self.kickoff is not None and self.into is None:
            raise InputError("--kickoff gives times in one recording; name its description with --into")
        if self.id is not None:
            check_id(self.id)
        if self.into is not None:
            self.store.entry(self.into)
        if self.format is not None:
            format_named(self.format)
        self.store.head()  # an archive that cannot be opened fails the call, not each file

    @property
    def target(self) -> str | None:
        return self.id if self.into is None else self.into

    def entry(self, id: str | None, *, deleted: bool | None = False) -> Entry | None:
        return next(iter(self.store.entries(ids=[id], deleted=deleted)), None) if id else None

    def with_kickoffs(self, description: Description) -> Description:
        if self.kickoff is None:
            return description
        from tocai.mapping.logs.periods import with_given_kickoffs

        return with_given_kickoffs(description, self.kickoff)

    def signed(self, verb: str, arrival: Arrival) -> dict[str, Any]:
        return {"author": self.author, "action": f"{verb} {arrival.label}"}

    def put(
        self,
        id: str,
        revision: int,
        arrival: Arrival,
        prepared: Prepared,
        attachments: Attachments,
        head: int | None = None,
    ) -> None:
        how = {"expected_revision": revision, "attachments": attachments, **self.signed("add", arrival)}
        try:
            self.store.put(id, prepared, unseen_since=head, **how)
        except ConflictError:
            raise RaceError(id) from None

    def put_under(self, id: str, arrival: Arrival, prepared: Prepared, attachments: Attachments) -> Outcome:
        """As the next revision of an id that was asked for, or that this file had before its removal."""
        held = self.entry(id, deleted=None)
        if held and not held.deleted and not self.replace:
            raise taken(arrival, id) if self.id else RaceError(id)
        revision = held.revision if held else 0
        prepared, notices = with_restrictions_of(held, prepared)
        if held is None or held.deleted:
            prepared, more = as_closed_as_before(self.store, prepared, attachments.source, None)
            notices += more
        self.put(id, revision, arrival, prepared, attachments)
        if held is None or held.deleted:
            return Outcome(arrival.name, "added", id, notices=notices)
        was = (held.has_media and held.media_name) or held.title or "all that it held"
        return Outcome(
            arrival.name, "updated", id, f"replaced {was}, which stays as revision {revision}", notices
        )

    def put_new(
        self, ids: Sequence[str], arrival: Arrival, prepared: Prepared, attachments: Attachments, head: int
    ) -> Outcome:
        """Under the first unused one of `ids`. `head` is the change at which the file was unknown."""
        proofs = proofs_of(prepared, attachments.source, ids[0])
        if arrival.in_bulk and (gone := traces.purged_as(self.store.database, *proofs)):
            return arrival.left_purged(gone)
        prepared, notices = as_closed_as_before(self.store, prepared, attachments.source, ids[0])
        spare = f"{ids[-1]}-{digest_of(arrival.name, head)[:8]}"
        for id in (*ids, spare):
            if self.entry(id, deleted=None) is None:
                self.put(id, 0, arrival, prepared, attachments, head)
                return Outcome(arrival.name, "added", id, notices=notices)
        raise RaceError(spare)


def taken(arrival: Arrival, id: str) -> ConflictError:
    return ConflictError(
        f"{arrival.name}: the id {id!r} is taken; choose another, merge with --into, or use --replace"
    )
