"""What arrives is as closed as a purged or removed programme that it may be, or as one with its media."""

from collections.abc import Iterator, Sequence

from tocai.api.ingest.restricting import at_least
from tocai.archive import places, traces
from tocai.archive.rows import Prepared
from tocai.archive.sources import AddedSource
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.model.access import Access, today


def proofs_of(prepared: Prepared, source: AddedSource | None, id: str | None) -> list[object]:
    """`id` is the one that it would be given, by which an export is known."""
    title, is_record = prepared.columns["title"], source and source.identity
    as_export = [(id, title)] if title and not is_record else []
    return [*(traces.proofs_of(source) if source else ()), prepared.columns["media_sha256"], *as_export]


def names_of(prepared: Prepared, id: str | None) -> list[object]:
    """An id that is only the title says no more than that, and a series' episodes may all have it."""
    title, year = prepared.columns["title"], prepared.columns["year"]
    is_title = title and year and id and fact_key(id) == fact_key(title)
    named = (key for fact, key, _ in prepared.facts if fact in traces.NAMING_FACTS)
    return [*named, traces.dated_title(prepared.columns), None if is_title or not id else fact_key(id)]


def former_access(
    store: Store, media: str | None, proofs: Sequence[object] = (), names: Sequence[object] = ()
) -> Iterator[tuple[Access, str]]:
    """Each restriction that is due, with a notice."""

    def told(access: Access, other: str) -> tuple[Access, str]:
        return (
            access,
            f"access: {access.in_words(today())}, since it may be {other}; `tocai edit` changes that",
        )

    database = store.database
    purged = traces.among(database, "proof", proofs) | traces.among(database, "purged name", [media, *names])
    if purged:
        yield told(Access("private"), f"the purged {min(purged.values())}")
    removed = list(traces.among(database, "removed name", [media, *names]).values())
    twins = [held.id for held in places.with_hash(database, media) if held.is_latest] if media else []
    for entry in store.entries(ids=[*removed, *twins], deleted=None) if removed or twins else ():
        if not entry.is_purged and (entry.deleted or entry.id in twins):
            yield told(Access(entry.access, entry.embargo), "the removed " * entry.deleted + entry.id)


def as_closed_as_before(
    store: Store, prepared: Prepared, source: AddedSource | None, id: str | None
) -> tuple[Prepared, tuple[str, ...]]:
    """With no `id` if that was chosen for it, since an id may be used again."""
    signs = prepared.columns["media_sha256"], proofs_of(prepared, source, id), names_of(prepared, id)
    notices = []
    for least, notice in former_access(store, *signs):
        prepared, is_closed = at_least(least, prepared, id or "the new description")
        notices += [notice] if is_closed else []
    return prepared, tuple(notices)
