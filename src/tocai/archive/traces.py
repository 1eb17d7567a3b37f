"""Digests by which a purged programme, or a closed one that was removed, is known when its files come again.

Nothing can be read from them. A *proof* is of the same file or record. Other programmes may have a *name*.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from tocai.archive import sources
from tocai.archive.database import Database, in_parts, insert_rows
from tocai.archive.fingerprints import digest_of
from tocai.archive.sources import AddedSource
from tocai.archive.tables import descriptions, facts, places, revisions, settings
from tocai.archive.words import fact_key

Sort = Literal["proof", "purged name", "removed name"]

NAMING_FACTS = ("file", "identifier")
_PREFIX = "trace:"  # of their names among the settings


def proofs_of(source: AddedSource) -> list[object]:
    """Other proofs are media's hash, a harvested record's address, and an id with its title."""
    identity = source.identity
    return [source.digest, *([(identity.key, identity.title)] if identity and identity.identifiers else [])]


def dated_title(columns: Mapping[Any, Any]) -> object:
    """The name that outlasts a renumbering."""
    return columns["sort_title"] and columns["year"] and (columns["sort_title"], columns["year"])


def leave_of_purged(connection: Connection, row: Row[Any]) -> None:
    """Before the description's rows are erased."""
    proofs: list[object] = [(row.id, row.title), row.media_sha256]
    for source in sources.ever_in(connection, row.key):
        proofs += [*proofs_of(source), source.identity and source.identity.address]
    # The size tells which files are worth hashing.
    for place in connection.execute(select(places.c.sha256, places.c.size).filter_by(description=row.key)):
        proofs += place
    proofs += connection.scalars(select(revisions.c.author).filter_by(description=row.key, action="harvest"))
    _leave(connection, "proof", proofs, row.id)
    _leave(connection, "purged name", _names(connection, row), row.id)


def leave_of_removed(connection: Connection, row: Row[Any]) -> None:
    if row.access != "public" or row.embargo:
        _leave(connection, "removed name", _names(connection, row), row.id)


def exist(database: Database) -> bool:
    with database.read() as connection:
        return bool(
            connection.scalar(select(settings.c.name).where(settings.c.name.startswith(_PREFIX)).limit(1))
        )


def among(database: Database, sort: Sort, values: Iterable[Any]) -> dict[Any, str]:
    """For each of these that has left a trace, the programme's id."""
    wanted = {_trace(sort, value): value for value in values if value}
    with database.read() as connection:
        queries = (select(settings).where(settings.c.name.in_(some)) for some in in_parts(list(wanted)))
        return {wanted[name]: id for query in queries for name, id in connection.execute(query)}


def purged_as(database: Database, *proofs: object) -> str | None:
    return min(among(database, "proof", proofs).values(), default=None)


def _names(connection: Connection, row: Row[Any]) -> list[object]:
    """Folded. One that other programmes go by, as by a series' identifier, tells nothing."""
    from tocai.archive.rows import file_stem

    naming = select(facts.c.folded).where(facts.c.name.in_(NAMING_FACTS))
    files = [row.media_name, *connection.scalars(select(places.c.name).filter_by(description=row.key))]
    identities = filter(None, (source.identity for source in sources.ever_in(connection, row.key)))
    words = [row.id, *map(file_stem, filter(None, files)), *(v for each in identities for v in each.values)]
    names = {*map(fact_key, words), *connection.scalars(naming.filter_by(description=row.key))}
    shared = naming.where(facts.c.folded.in_(names), facts.c.description != row.key).distinct()
    alike = select(descriptions.c.key).filter_by(sort_title=row.sort_title, year=row.year, deleted=False)
    is_series = connection.scalar(alike.where(descriptions.c.key != row.key).limit(1))
    own = names - set(connection.scalars(shared))
    return [*own, row.media_sha256, None if is_series else dated_title(row._asdict())]


def _leave(connection: Connection, sort: Sort, values: Collection[object], id: str) -> None:
    names = {_trace(sort, value) for value in values if value}
    connection.execute(settings.delete().where(settings.c.name.in_(names)))
    insert_rows(connection, settings, [(name, id) for name in names])


def _trace(sort: Sort, value: object) -> str:
    return _PREFIX + digest_of(sort, value)
