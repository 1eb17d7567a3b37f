"""Digests by which a purged programme is known when its files come again. Nothing can be read from them."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from tocai.archive import sources
from tocai.archive.database import Database, in_parts, insert_rows
from tocai.archive.fingerprints import digest_of
from tocai.archive.sources import AddedSource
from tocai.archive.tables import places, revisions, settings


def mark(*facts: object) -> str:
    """Of a media file's hash or size, a source's digest, or the address of a harvested record."""
    return f"purged:{digest_of(*facts)}"


def sure_marks(source: AddedSource) -> list[str]:
    """The same file, or a record with the same identifiers and title."""
    identity = source.identity
    return [
        mark(source.digest),
        *([mark(identity.key, identity.title)] if identity and identity.identifiers else []),
    ]


def likely_marks(source: AddedSource) -> list[str]:
    """An identifier may have been given to another programme since."""
    return [mark(source.identity.key)] if source.identity else []


def remember(connection: Connection, key: int, id: str) -> None:
    """Before the description's rows are erased."""
    marks: set[str] = set()
    for source in sources.ever_in(connection, key):
        address = source.identity and source.identity.address
        marks.update(sure_marks(source), likely_marks(source), [mark(address)] if address else [])
    for place in connection.execute(select(places.c.sha256, places.c.size).filter_by(description=key)):
        marks.update(map(mark, place))
    harvests = select(revisions.c.author).filter_by(description=key, action="harvest")
    marks.update(map(mark, connection.scalars(harvests)))
    connection.execute(settings.delete().where(settings.c.name.in_(marks)))
    insert_rows(connection, settings, [(each, id) for each in marks])


def among(database: Database, marks: Collection[str]) -> dict[str, str]:
    """For each of these that a purged programme had, its id."""
    with database.read() as connection:
        queries = (select(settings).where(settings.c.name.in_(some)) for some in in_parts(list(marks)))
        return {name: id for query in queries for name, id in connection.execute(query)}


def known_by(database: Database, marks: Iterable[str]) -> str | None:
    """The id of a purged programme that had one of these."""
    return min(among(database, list(marks)).values(), default=None)
