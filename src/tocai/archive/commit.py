"""One revision: its XML, its derived rows and its line in the change log, in the caller's transaction."""

import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, bindparam, exc, select

from tocai.archive import index
from tocai.archive.database import insert_rows, lock_log
from tocai.archive.tables import changes, descriptions, revisions, sources, thumbnails
from tocai.errors import ConflictError, InputError, NotFoundError
from tocai.mapping.rdf.names import escape_id

if TYPE_CHECKING:
    from tocai.archive.rows import Prepared

LONGEST_ID = 200

_FOUND = select(descriptions).where(descriptions.c.id == bindparam("id"))
_LOCKED = _FOUND.with_for_update()


@dataclass(frozen=True, slots=True)
class Source:
    """A file that went into a description. See `tables.sources`."""

    name: str
    role: str
    digest: str
    recipe: str | None = None
    stamp: str | None = None
    stem: str | None = None


@dataclass(frozen=True, slots=True)
class Attachments:
    """What is stored with a revision, beside its XML."""

    thumbnails: Mapping[Fraction, bytes] = field(default_factory=dict)  # by key-frame time
    media_path: Path | None = None
    media_upload: str | None = None
    source: Source | None = None


def check_id(id: str) -> str:
    """An id must be able to name a file and stand in a URL's path."""
    if not (0 < len(id) <= LONGEST_ID and id.isprintable() and id == id.strip()) or (
        {"/", "\\"} & set(id) or not id.strip(".")
    ):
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
    """Write the next revision of a locked row, or the first; with no document, a removal. Returns the key."""
    key, number = (row.key, row.revision + 1) if row else (_new_row(connection, id), 1)
    rows = index.derived_rows(connection, key, id, prepared)
    growth = index.replace_rows(connection, key, rows, is_new=row is None)
    change, now = log_change(connection, id, number, deleted=prepared is None)
    index.add_to_totals(connection, growth)
    insert_rows(
        connection,
        revisions,
        [(key, number, now, author and printable(author), printable(action), prepared and prepared.xml)],
    )
    values = {"revision": number, "deleted": prepared is None, "change": change, "changed": now}
    values |= {} if row else {"created": now}
    values |= prepared.columns if prepared else {}
    connection.execute(descriptions.update().where(descriptions.c.key == key), values)
    return key


def log_change(connection: Connection, id: str, revision: int, *, deleted: bool) -> tuple[int, int]:
    """The new change's number and time. The log stays locked until the commit, so do this late."""
    lock_log(connection)
    last = connection.execute(select(changes).order_by(changes.c.number.desc()).limit(1)).first()
    # Harvesters ask by time, so it never runs backwards, whichever host's clock is wrong.
    number, now = (last.number if last else 0) + 1, max(int(time.time()), last.time if last else 0)
    insert_rows(connection, changes, [(number, id, revision, deleted, now)])
    return number, now


def attach(connection: Connection, key: int, attachments: Attachments) -> None:
    # Earlier thumbnails stay, for the revisions that name them.
    pictures = {millisecond(at): jpeg for at, jpeg in attachments.thumbnails.items()}
    if pictures:
        held = select(thumbnails.c.millisecond).where(thumbnails.c.description == key)
        if again := pictures.keys() & set(connection.scalars(held)):
            replaced = (thumbnails.c.description == key, thumbnails.c.millisecond.in_(again))
            connection.execute(thumbnails.delete().where(*replaced))
        insert_rows(connection, thumbnails, [(key, at, jpeg) for at, jpeg in sorted(pictures.items())])
    if attachments.media_path or attachments.media_upload:
        path = attachments.media_path and os.fsencode(attachments.media_path.absolute())
        place = {"media_path": path, "media_upload": attachments.media_upload}
        c = descriptions.c
        own = descriptions.update().where(c.key == key).values(media_of=c.media_sha256, **place)
        sha256 = connection.scalar(own.returning(c.media_of))
        if path:  # the file that lay there has been overwritten, and its description must not play this one
            overwritten = descriptions.update().where(c.media_path == path, c.media_of != sha256)
            connection.execute(overwritten, {"media_path": None})
    if source := attachments.source:
        name = printable(source.name)
        # A description has one media file and one record of its own, and any number of merged files.
        same = [sources.c.description == key, sources.c.role == source.role]
        same += [sources.c.name == name] if source.role == "merged" else []
        connection.execute(sources.delete().where(*same))
        connection.execute(sources.insert(), asdict(source) | {"description": key, "name": name})


def forget_sources(connection: Connection, key: int, *roles: str) -> None:
    """What these files gave may be gone, so adding them again must not be skipped."""
    connection.execute(sources.delete().where(sources.c.description == key, sources.c.role.in_(roles)))


def millisecond(seconds: Fraction | float) -> int:
    return round(float(seconds) * 1000)


def _new_row(connection: Connection, id: str) -> int:
    blank = {
        "id": id,
        "name": escape_id(id),
        "revision": 0,
        "deleted": False,
        "change": 0,
        "created": 0,
        "changed": 0,
    }
    try:
        return int(
            connection.execute(descriptions.insert().returning(descriptions.c.key), blank).scalar_one()
        )
    except exc.IntegrityError:  # another host took the id since it was looked up
        raise _taken(id) from None


def _taken(id: str) -> ConflictError:
    return ConflictError(f"the id {id!r} is taken; choose another")


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text[:300])
