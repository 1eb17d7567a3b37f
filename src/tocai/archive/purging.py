"""Erasing a description for good. Its id stays, as a deletion for harvesters and for the indexes."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, exists, or_, select

from tocai.archive import index, tables, traces, words
from tocai.archive.commit import commit_revision, find, require
from tocai.archive.database import Database
from tocai.archive.entries import BLANK
from tocai.archive.failures import explained
from tocai.archive.store import Store
from tocai.archive.tables import descriptions, facts, jobs, places, revisions, settings, upload_parts, uploads
from tocai.errors import UnavailableError

LAST_PURGE = "last purge"  # a value of the store, by which every host learns that it must clear its cache

_c = descriptions.c


def purge(store: Store, id: str, author: str | None) -> None:
    """The bytes may linger in the database's free space until `scrub`."""
    with store.database.write() as connection:
        row = require(find(connection, id, lock=True), id, deleted=True)
        its_uploads = _forget_jobs(connection, row)
        _forget_harvests(connection, row)
        traces.leave_of_purged(connection, row)
        for table in tables.metadata.sorted_tables:
            if "description" in table.c and table not in index.DERIVED:
                connection.execute(table.delete().where(table.c.description == row.key))
        unused = select(uploads.c.id).where(
            uploads.c.id.in_(its_uploads), ~exists().where(places.c.locator == uploads.c.id)
        )
        connection.execute(upload_parts.delete().where(upload_parts.c.upload.in_(unused)))
        connection.execute(uploads.delete().where(uploads.c.id.in_(unused)))
        own = descriptions.update().where(_c.key == row.key)
        connection.execute(own, {"revision": 0})  # so its one revision will be this removal
        commit_revision(connection, find(connection, id), id, None, author, "purge")
        _leave_lone_sets(connection, row.key)
        name, change = f"value:{LAST_PURGE}", connection.scalar(select(_c.change).where(_c.key == row.key))
        connection.execute(own, BLANK | {"last_purge": change})
        connection.execute(settings.delete().where(settings.c.name == name))
        connection.execute(settings.insert(), {"name": name, "value": str(change)})


def purged_ids(database: Database) -> list[str]:
    with database.read() as connection:
        return list(connection.scalars(select(_c.id).where(_c.last_purge.is_not(None))))


def scrub(database: Database) -> None:
    """Rewrite a SQLite file without what was deleted from it. PostgreSQL can only free the space."""
    with database.write() as connection:
        words.merge_indexes(connection)
    with explained(writing=True), database.engine.connect() as connection:
        if connection.dialect.name != "sqlite":
            names = ", ".join({table.name for table in (*tables.metadata.sorted_tables, *index.DERIVED)})
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"VACUUM {names}")
            return
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise UnavailableError("a long read keeps the erased bytes in the database's log; purge it again")


def _forget_jobs(connection: Connection, row: Row[Any]) -> set[str]:
    """Returns the uploads of the description, and those that were on their way to it."""
    own = select(places.c.upload).where(places.c.description == row.key, places.c.upload.is_not(None))
    found = set(connection.scalars(own))
    for job in connection.execute(select(jobs)).all():
        arguments, result = json.loads(job.arguments), json.loads(job.result or "null")
        parts = (part for part in (arguments, arguments.get("options"), result) if isinstance(part, dict))
        named = [part.get(name) for part in parts for name in ("id", "into")]
        if row.id in named or arguments.get("upload") in found:
            found.update(filter(None, [arguments.get("upload")]))
            connection.execute(jobs.delete().where(jobs.c.id == job.id))
    return found


def _forget_harvests(connection: Connection, row: Row[Any]) -> None:
    """A harvested revision is signed with its record's identifier, by which the harvester keeps its state."""
    authors: Collection[str] = set(
        connection.scalars(select(revisions.c.author).filter_by(description=row.key))
    )
    name = settings.c.name
    connection.execute(
        settings.delete().where(or_(False, *(name == f"value:harvested {a}" for a in authors)))
    )
    for setting, value in connection.execute(select(settings).where(name.like("value:members of %"))).all():
        kept = json.dumps([member for member in json.loads(value) if member not in authors])
        connection.execute(settings.update().where(name == setting), {"value": kept})


def _leave_lone_sets(connection: Connection, key: int) -> None:
    """It stays in a collection, for those who harvest that, only if the name is there in any case."""
    others = facts.alias()
    is_shared = exists().where(
        others.c.name == facts.c.name, others.c.folded == facts.c.folded, others.c.description != key
    )
    connection.execute(facts.delete().where(facts.c.description == key, ~is_shared))
