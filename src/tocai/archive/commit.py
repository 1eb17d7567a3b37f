"""One revision: its XML, its derived rows and its line in the change log, in the caller's transaction."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, exc, select

from tocai.archive import index, places, returned, seals, slices, sources, views
from tocai.archive.database import insert_rows, lock_log, printable
from tocai.archive.entries import is_shown
from tocai.archive.tables import changes, descriptions, revisions, thumbnails
from tocai.errors import ConflictError, InputError, NotFoundError
from tocai.mapping.rdf.names import escape_id
from tocai.model import access
from tocai.model.views import Views

if TYPE_CHECKING:
    from tocai.archive.in_place import LocalChange
    from tocai.archive.rows import Prepared

LONGEST_ID = 200

_FOUND = select(descriptions).where(descriptions.c.id == bindparam("id"))
_LOCKED = _FOUND.with_for_update()
_UPDATE = descriptions.update().where(descriptions.c.key == bindparam("own"))


@dataclass(frozen=True, slots=True)
class Attachments:
    """What is stored with a revision, beside its XML."""

    thumbnails: Mapping[Fraction, bytes] = field(default_factory=dict)  # by key-frame time
    place: places.MediaPlace | None = None
    left_places: Sequence[places.MediaPlace] = ()
    source: sources.AddedSource | None = None
    returned_file: returned.Returned | None = None
    withdrawn: Sequence[int] = ()  # the numbers of the sources that `source` replaces
    moved_source: tuple[int, Path] | None = None  # its number, and where it lies now
    views: Views | None = None

    @property
    def is_news(self) -> bool:
        """Whether they make a revision by themselves: embeddings and parts of a record are not in the XML."""
        return bool(self.views or (self.source and self.source.records))


class Write(NamedTuple):
    """The next revision of a locked row, or with no row the first; with no document, a removal."""

    row: Row[Any] | None
    id: str
    prepared: "Prepared | None"
    action: str
    base: int | None = None  # the revision that it repeats or patches
    patch: "LocalChange | None" = None


def is_id(text: str) -> bool:
    """An id must be able to name a file and stand in a URL's path."""
    is_plain = 0 < len(text) <= LONGEST_ID and text.isprintable() and text == text.strip()
    return is_plain and not {"/", "\\"} & set(text) and bool(text.strip("."))


def check_id(id: str) -> str:
    if not is_id(id):
        raise InputError(
            f"{id[:LONGEST_ID]!r} cannot be an id; use 1 to {LONGEST_ID} printable characters, "
            "with no slash and no space at either end"
        )
    return id


def find(connection: Connection, id: str, *, lock: bool = False) -> Row[Any] | None:
    """A description's row, removed or not. With `lock`, no other writer changes it until the commit."""
    return connection.execute(_LOCKED if lock else _FOUND, {"id": id}).first() if id.isprintable() else None


def require(row: Row[Any] | None, id: str, *, deleted: bool = False) -> Row[Any]:
    if row is None:
        raise NotFoundError(f"no description has the id {id!r}; `tocai list` shows them")
    if row.deleted and not deleted and row.last_purge == row.change:
        raise NotFoundError(f"{id} was purged")
    if row.deleted and not deleted:
        raise NotFoundError(f"{id} was removed; `tocai restore {id}` brings it back")
    return row


def expect(row: Row[Any] | None, id: str, revision: int | None) -> None:
    """Revision 0 stands for an id that was never used."""
    actual = row.revision if row else 0
    if revision == 0 and actual:
        raise _taken(id)
    if revision is not None and revision != actual:
        raise ConflictError(
            f"{id} is at revision {actual}, not {revision}: it was changed meanwhile; read it again and retry"
        )


def commit_revision(
    connection: Connection,
    row: Row[Any] | None,
    id: str,
    prepared: "Prepared | None",
    author: str | None,
    action: str,
) -> int:
    """One `Write`. Returns the description's key."""
    return commit_revisions(connection, [Write(row, id, prepared, action)], author)[0]


def commit_revisions(connection: Connection, writes: Sequence[Write], author: str | None) -> list[int]:
    """Of different descriptions, with one statement a table. Removals come alone. Returns their keys."""
    new_keys = _new_rows(connection, [write.id for write in writes if write.row is None])
    keys = [write.row.key if write.row else new_keys[write.id] for write in writes]
    numbers = [write.row.revision + 1 if write.row else 1 for write in writes]
    growth, new_rows = Counter[tuple[str, ...]](), list[index.RowsByTable]()
    for key, write in zip(keys, writes, strict=True):
        rows = index.derived_rows(connection, key, write.id, write.prepared)
        if write.patch:
            before = index.derived_rows(connection, key, write.id, write.patch.before)
            growth.update(index.patch_rows(connection, key, before, rows))
        elif write.row:
            growth.update(index.replace_rows(connection, key, rows))
        else:
            new_rows.append(rows)
        _keep_slices_and_seal(connection, key, write, rows)
    growth.update(index.add_rows(connection, new_rows))
    logged = [(w.id, number, w.prepared is None) for w, number in zip(writes, numbers, strict=True)]
    first_change, now = log_changes(connection, logged)
    index.add_to_totals(connection, growth)
    today = access.today()
    author, stored, summaries = author and printable(author), [], []
    for change, (key, number, write) in enumerate(zip(keys, numbers, writes, strict=True), first_change):
        prepared = write.prepared
        xml = b"" if write.base and not write.patch else prepared and prepared.xml
        stored.append(
            (
                key,
                number,
                now,
                author,
                printable(write.action),
                xml,
                write.base,
                write.patch and write.patch.dropped,
            )
        )
        summaries.append(
            {"own": key, "revision": number, "deleted": prepared is None, "change": change, "changed": now}
            | {"created": write.row.created if write.row else now}
            | {"last_public": write.row and (now if is_shown(write.row, today) else write.row.last_public)}
            | (prepared.columns if prepared else {})
        )
    insert_rows(connection, revisions, stored)
    connection.execute(_UPDATE, summaries)
    return keys


def _keep_slices_and_seal(connection: Connection, key: int, write: Write, rows: index.RowsByTable) -> None:
    """Only what was derived from the very bytes that are stored is sealed. `check` seals the rest."""
    prepared, digest = write.prepared, None
    own, xml_sha256 = (prepared.slices, prepared.columns["xml_sha256"]) if prepared else ({}, "")
    had_segments = write.row and write.row.counts != "{}"
    if write.patch:
        slices.change(connection, key, own)
    elif own or write.row:
        slices.replace_all(connection, key, own, xml_sha256)
    if prepared and prepared.segments and not write.base:  # a catalogue record is as quickly derived again
        digest = seals.Derived(prepared.columns, rows, own).digest([xml_sha256])
    if digest or had_segments:
        seals.put(connection, key, digest)


def log_change(connection: Connection, id: str, revision: int, *, deleted: bool) -> tuple[int, int]:
    return log_changes(connection, [(id, revision, deleted)])


def log_changes(connection: Connection, logged: Sequence[tuple[str, int, bool]]) -> tuple[int, int]:
    """The first one's number, and their time. The log stays locked until the commit, so do this late."""
    lock_log(connection)
    last = connection.execute(select(changes).order_by(changes.c.number.desc()).limit(1)).first()
    # Harvesters ask by time, so it never runs backwards, whichever host's clock is wrong.
    first, now = (last.number if last else 0) + 1, max(int(time.time()), last.time if last else 0)
    insert_rows(connection, changes, [(number, *line, now) for number, line in enumerate(logged, first)])
    return first, now


def attach(connection: Connection, key: int, attachments: Attachments, *, is_whole: bool) -> None:
    """To the latest revision, which with `is_whole` is the source and nothing else."""
    c = descriptions.c
    revision, media = connection.execute(select(c.revision, c.media_sha256).where(c.key == key)).one()
    # Earlier thumbnails stay, for the revisions that name them.
    if pictures := {millisecond(at): jpeg for at, jpeg in attachments.thumbnails.items()}:
        own = (thumbnails.c.description == key, thumbnails.c.media == (media or ""))
        if again := pictures.keys() & set(connection.scalars(select(thumbnails.c.millisecond).where(*own))):
            connection.execute(thumbnails.delete().where(*own, thumbnails.c.millisecond.in_(again)))
        insert_rows(connection, thumbnails, [(key, media or "", *pair) for pair in sorted(pictures.items())])
    if attachments.views:
        views.keep(connection, key, media or "", attachments.views)
    places.forget(connection, key, attachments.left_places)
    if attachments.place:
        places.remember(connection, key, attachments.place)
    if attachments.moved_source:
        sources.follow(connection, key, *attachments.moved_source)
    if attachments.returned_file:
        returned.add(connection, key, revision, attachments.returned_file)
    if attachments.withdrawn:
        sources.withdraw(connection, key, revision, attachments.withdrawn)
    if attachments.source:
        sources.add(connection, key, attachments.source, revision, made=revision if is_whole else None)


def millisecond(seconds: Fraction | float) -> int:
    return round(float(seconds) * 1000)


def _new_rows(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The key that each id is given."""
    if not ids:
        return {}
    blank = {"revision": 0, "deleted": False, "has_media": False, "change": 0, "created": 0, "changed": 0}
    insert = descriptions.insert().returning(descriptions.c.id, descriptions.c.key)
    try:
        made = connection.execute(insert, [blank | {"id": id, "name": escape_id(id)} for id in ids])
        return {id: key for id, key in made.all()}  # noqa: C416 (rows are no pairs to a type checker)
    except exc.IntegrityError:  # another host took an id since it was looked up
        raise _taken(ids[0]) from None


def _taken(id: str) -> ConflictError:
    return ConflictError(f"the id {id!r} is taken; choose another")
