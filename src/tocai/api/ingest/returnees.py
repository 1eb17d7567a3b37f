"""A new description is as closed as a purged or removed programme that it may be, or one with its media."""

from tocai.api.ingest.restricting import at_least, with_restrictions_of
from tocai.archive import places, traces
from tocai.archive.commit import Attachments
from tocai.archive.rows import Prepared
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.model.access import Access, today

_REMEDY = "`tocai edit` changes that"


def purged_as(store: Store, prepared: Prepared, attachments: Attachments, id: str | None) -> str | None:
    """The purged programme that it surely is. `id` is the one that it would be given."""
    of_source = traces.proofs_of(attachments.source) if attachments.source else []
    title, media = prepared.columns["title"], prepared.columns["media_sha256"]
    return traces.purged_as(store.database, *of_source, media, title and (id, title))


def as_closed_as_before(
    store: Store, prepared: Prepared, attachments: Attachments, id: str | None
) -> tuple[Prepared, tuple[str, ...]]:
    """With no `id` if that was chosen for it, since an id may be used again."""
    database, media = store.database, prepared.columns["media_sha256"]
    names = [
        media,
        id and fact_key(id),
        *(key for fact, key, _ in prepared.facts if fact in traces.NAMING_FACTS),
    ]
    purged = traces.among(database, "purged name", names).values()
    if gone := purged_as(store, prepared, attachments, id) or min(purged, default=None):
        prepared, _ = at_least(Access("private"), prepared, gone)
        return prepared, (f"access: private, since it may be the purged {gone}; {_REMEDY}",)
    removed = list(traces.among(database, "removed name", names).values())
    twins = [held.id for held in places.with_hash(database, media) if held.is_latest] if media else []
    notices = []
    for entry in store.entries(ids=[*removed, *twins], deleted=None) if removed or twins else ():
        if entry.deleted or entry.id in twins:
            prepared, is_closed = with_restrictions_of(entry, prepared)
            state = Access(entry.access, entry.embargo).in_words(today())
            other = f"the removed {entry.id}" if entry.deleted else entry.id
            notices += [f"access: {state}, since it may be {other}; {_REMEDY}"] if is_closed else []
    return prepared, tuple(notices)
