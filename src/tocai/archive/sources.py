"""Finding descriptions by the files that went into them, and by the names that they go by."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement, bindparam, select, union_all

from tocai.archive.commit import Source, printable
from tocai.archive.entries import Entry, has_media, read_entries
from tocai.archive.store import Store
from tocai.archive.tables import descriptions, facts, sources

# A name that more go by, such as a series' identifier, tells nothing; and weighing all of them for each of
# them would make a catalogue's cost grow with its square.
_MOST_NAMESAKES = 20

_NAMED = union_all(
    select(facts.c.description).where(
        facts.c.name.in_(["file", "identifier"]), facts.c.folded == bindparam("name")
    ),
    select(sources.c.description).where(sources.c.stem == bindparam("name")),
).limit(_MOST_NAMESAKES + 1)
_IDENTIFIED = select(descriptions.c.key).where(
    descriptions.c.id.in_(bindparam("ids", expanding=True))
    | (descriptions.c.media_sha256 == bindparam("sha256"))
)


@dataclass(frozen=True, slots=True)
class Origin:
    """A file that went into a description."""

    id: str
    deleted: bool
    source: Source
    media_path: Path | None


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: Entry
    origins: tuple[Origin, ...]


def with_digest(store: Store, digest: str) -> list[Origin]:
    return _origins(store, sources.c.digest == digest)


def with_stamp(store: Store, stamp: str) -> list[Origin]:
    return _origins(store, sources.c.stamp == stamp)


def of_description(store: Store, id: str) -> list[Origin]:
    return _origins(store, descriptions.c.id == id)


def has_stamp_starting(store: Store, start: str) -> bool:
    query = select(sources.c.stamp).where(sources.c.stamp >= start, sources.c.stamp < start + "~").limit(1)
    with store.read() as connection:
        return connection.scalar(query) is not None


def is_named(origin: Origin, name: str) -> bool:
    return origin.source.name == printable(name)


def candidates(
    store: Store, names: Collection[str], ids: Collection[str], sha256: str | None
) -> list[Candidate]:
    """The live descriptions with one of these folded names or identifiers, these ids or this media."""
    c = descriptions.c
    with store.read() as connection:
        named = (connection.scalars(_NAMED, {"name": name}).all() for name in names)
        found = {key for keys in named if len(keys) <= _MOST_NAMESAKES for key in keys}
        own = {"ids": [id for id in ids if id.isprintable()], "sha256": sha256}
        found.update(connection.scalars(_IDENTIFIED, own))
        if not found:
            return []
        entries = read_entries(
            connection, select(descriptions).where(c.key.in_(found), ~c.deleted).order_by(c.id)
        )
    origins: dict[str, list[Origin]] = {}
    for origin in _origins(store, sources.c.description.in_(found)):
        origins.setdefault(origin.id, []).append(origin)
    return [Candidate(entry, tuple(origins.get(entry.id, ()))) for entry in entries]


def _origins(store: Store, condition: ColumnElement[bool]) -> list[Origin]:
    c = descriptions.c
    query = select(c.id, c.deleted, c.media_path, c.media_upload, c.media_of, c.media_sha256, sources)
    query = query.join_from(sources, descriptions, sources.c.description == c.key).where(condition)
    with store.read() as connection:
        return [
            Origin(
                row.id,
                row.deleted,
                Source(row.name, row.role, row.digest, row.recipe, row.stamp, row.stem),
                Path(os.fsdecode(row.media_path)) if row.media_path and has_media(row) else None,
            )
            for row in connection.execute(query.order_by(c.deleted, c.key))
            # After an undo, the description may no longer be of this media.
            if row.role != "media" or row.digest == row.media_sha256
        ]
