"""What becomes of one harvested record. Nothing that was done to it here is overwritten."""

import re
from dataclasses import replace
from urllib.parse import unquote

from tocai.api.files import slug
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.files import ReadRecord
from tocai.api.ingest.matching import sort_of
from tocai.api.ingest.outcomes import Outcome, failed
from tocai.api.ingest.records import keep_harvested
from tocai.archive import sources, traces
from tocai.archive.database import printable
from tocai.archive.entries import Revision
from tocai.archive.fingerprints import digest_of
from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError
from tocai.mapping import formats
from tocai.mapping.catalogues.oai_response import HarvestedRecord
from tocai.mapping.document import Document
from tocai.model import Description
from tocai.model.access import access_notices
from tocai.model.merging import with_revision

# The actions of a whole description's revisions: as it came, or merged with edits.
_TAKEN, _MERGED = "harvest", "merge harvest"


def keep_listed(store: Store, repository: str, listed: HarvestedRecord) -> Outcome:
    name = listed.identifier or repository
    try:
        if listed.damage:
            raise InputError(f"{name}: a record is {listed.damage}")
        if not listed.identifier or not name.isprintable():
            raise InputError(f"{repository}: the record {listed.identifier!r} has no usable identifier")
        id, history = _place(store, name)
        if listed.is_deleted:
            return _delete(store, name, id, history)
        if not history and (gone := traces.purged_as(store.database, name)):
            return Outcome(name, "skipped", gone, "purged here")
        record = formats.read(listed.metadata or b"", name=name).records[0]
        # Edits to one that came whole, or that archive format 1 took as if it had, cannot be told by layer.
        is_layered = _is_untouched(name, history) or sources.with_address(store.database, name)
        if sort_of(record.format) == "catalogue" and is_layered:
            outcome = _keep_catalogued(store, name, id, history, record)
        elif history:
            outcome = _update(store, name, id, history, record.document)
        else:
            store.put(id, record.document, expected_revision=0, author=name, action=_TAKEN)
            outcome = Outcome(
                name,
                "added",
                id,
                notices=(*record.notices, *access_notices(Description(), record.description)),
            )
        return replace(outcome, notices=(*listed.notices, *outcome.notices))
    except (InputError, ConflictError) as error:
        return failed(name, error)


def _keep_catalogued(
    store: Store, name: str, id: str, history: list[Revision], record: formats.Record
) -> Outcome:
    is_as_taken = bool(history) and _is_untouched(name, history)
    lacks_source = is_as_taken and not sources.with_address(store.database, name)
    call = Call(store, id=id if lacks_source else None, replace=lacks_source, author=name)
    # One that its repository deleted may come back; one that was removed here may not.
    return keep_harvested(call, Arrival(name, in_bulk=not is_as_taken), ReadRecord.of(record), id)


def _place(store: Store, identifier: str) -> tuple[str, list[Revision]]:
    """The record's id here, and its history if it has come before."""
    for held in sources.with_address(store.database, identifier):
        return held.id, store.history(held.id)
    stem = slug(unquote(re.split(r":(?!//)", identifier)[-1]))
    for id in (stem, f"{stem}-{digest_of(identifier)[:10]}"):
        history = store.history(id) if store.count(ids=[id], deleted=None) else []
        if not history or history[0].author == printable(identifier):
            return id, history
    raise ConflictError(f"{identifier}: another description has its id, {id}")


def _is_untouched(identifier: str, history: list[Revision]) -> bool:
    return all(
        revision.author == printable(identifier) and revision.action != _MERGED for revision in history
    )


def _delete(store: Store, name: str, id: str, history: list[Revision]) -> Outcome:
    if not history or history[-1].deleted:
        return Outcome(name, "skipped", message="deleted at its source, and not here")
    if not _is_untouched(name, history):
        return Outcome(name, "skipped", id, notices=("deleted at its source, but kept for its local edits",))
    store.remove(id, expected_revision=history[-1].number, author=name, action=_TAKEN)
    return Outcome(name, "removed", id)


def _update(store: Store, name: str, id: str, history: list[Revision], theirs: Document) -> Outcome:
    latest = history[-1]
    if _is_untouched(name, history):
        if not latest.deleted and store.xml(id) == theirs.to_bytes():
            return Outcome(name, "skipped", id, "unchanged")
        before = store.entry(id, deleted=True, programme=True).programme or Description()
        store.put(id, theirs, expected_revision=latest.number, author=name, action=_TAKEN)
        return Outcome(name, "updated", id, notices=access_notices(before, theirs.description))
    if latest.deleted:
        return Outcome(name, "skipped", id, "removed here")
    # A merged revision is not the record as it came, so that is kept beside it for the next merge.
    key = f"harvested {name}"
    taken = max((r.number for r in history if r.action == _TAKEN and not r.deleted), default=1)
    kept = store.value(key)
    base = Document.parse(kept.encode("latin-1")) if kept else store.document(id, taken)
    if base.description == theirs.description:
        return Outcome(name, "skipped", id, "unchanged")
    before = store.document(id).description
    merged, clashes = with_revision(before, base.description, theirs.description)
    store.edit(
        id, lambda ours: ours.rewrite(merged), expected_revision=latest.number, author=name, action=_MERGED
    )
    store.set_value(key, theirs.to_bytes().decode("latin-1"))
    notices = tuple(f"its {part} changed both here and at its source; ours stand" for part in clashes)
    return Outcome(name, "merged", id, notices=(*notices, *access_notices(before, merged)))
