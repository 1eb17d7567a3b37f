"""Opening an archive, and reading its descriptions, their revisions and the change log."""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, Engine, Row, func, select

from tocai.archive import places, sources
from tocai.archive.commit import find, require
from tocai.archive.database import Database
from tocai.archive.entries import (
    Change,
    Entry,
    EntrySelection,
    OaiEntry,
    Order,
    Revision,
    moment,
    page,
    read_entries,
    read_listed,
)
from tocai.archive.history import Lineage, cached_xml, lineage_of, parse, patches_since, read_xml
from tocai.archive.slices import UnusableSlicesError
from tocai.archive.tables import (
    changes,
    descriptions,
    facts,
    revisions,
    settings,
)
from tocai.archive.thumbnails import nearest_thumbnail
from tocai.mapping.source_record import SourceRecord

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.model import Description
    from tocai.model.excerpts import Patch


class StoreReader:
    """The base of `Store`. Until the first write there is no archive on disk, and it reads as empty."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.database = Database(location, _migrate)
        self.location = str(self.database.folder or self.database.location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def exists(self) -> bool:
        return bool(self.database.identity)

    @property
    def engine(self) -> Engine:
        return self.database.engine

    def read(self) -> AbstractContextManager[Connection]:
        """A connection that sees one moment of the archive. Failures become `UnavailableError`."""
        return self.database.read()

    @property
    def iri(self) -> str:
        """The base of its descriptions' IRIs, which a backup keeps."""
        return self.database.identity.get("iri", "urn:tocai:description:")

    @property
    def cache_dir(self) -> Path:
        return self.database.cache_dir

    def xml(self, id: str, revision: int | None = None) -> bytes:
        """The stored bytes. A removed description's can be read by naming a revision."""
        with self.read() as connection:
            return self._xml(connection, self._row(connection, id, deleted=revision is not None), revision)

    def _xml(self, connection: Connection, row: Row[Any], revision: int | None) -> bytes:
        if revision in (None, row.revision):
            return cached_xml(connection, row, self.cache_dir)
        return read_xml(connection, row, revision)

    def document(self, id: str, revision: int | None = None) -> "Document":
        """With the catalogue records that stand in that revision."""
        with self.read() as connection:
            row = self._row(connection, id, deleted=revision is not None)
            xml = self._xml(connection, row, revision)
            records = sources.records_of(connection, row.key, revision or row.revision)
        document = parse(xml, id)
        document.source_records = records
        return document

    def source_records(self, id: str, revision: int) -> tuple[SourceRecord, ...]:
        with self.read() as connection:
            return sources.records_of(connection, self._row(connection, id, deleted=True).key, revision)

    def description(self, id: str, revision: int | None = None) -> "Description":
        """The description under its id in the archive, which its XML need not hold."""
        return replace(parse(self.xml(id, revision), id).description, id=id)

    def excerpt(self, id: str, segment_ids: Collection[str] = ()) -> "Description":
        """The latest description with at least these of its segments. A long one need not be read whole."""
        from tocai.archive.excerpts import Excerpts

        with self.read() as connection, suppress(UnusableSlicesError):
            return replace(Excerpts(connection, self._row(connection, id)).excerpt(segment_ids), id=id)
        return self.description(id)

    def lineage(self, id: str, revision: int) -> Lineage | None:
        """None for a revision that is stored whole."""
        c = revisions.c
        with self.read() as connection:
            row = self._row(connection, id, deleted=True)
            is_known = 1 <= revision <= row.revision
            base = is_known and connection.scalar(
                select(c.base).where(c.description == row.key, c.number == revision)
            )
            return lineage_of(connection, row, revision) if base else None

    def patches_since(self, id: str, revision: int) -> "tuple[int, list[Patch]] | None":
        """The latest revision and the patches that lead there, if a few patches are all that has happened."""
        with self.read() as connection:
            row = self._row(connection, id)
            stored = patches_since(connection, row, revision)
        return (row.revision, [patch.read(id) for patch in stored]) if stored else None

    def __contains__(self, id: str) -> bool:
        return bool(self.count(ids=[id]))

    def entry(self, id: str, *, deleted: bool = False, programme: bool = False) -> Entry:
        """With `deleted`, a removed description is found too; `programme` loads `Entry.programme`."""
        with self.read() as connection:
            key = self._row(connection, id, deleted=deleted).key
            query = select(descriptions).where(descriptions.c.key == key)
            return read_entries(connection, query, programme=programme)[0]

    def _row(self, connection: Connection, id: str, *, deleted: bool = False) -> Row[Any]:
        return require(find(connection, id), id, deleted=deleted)

    def entries(
        self,
        *,
        order: Order = "id",
        after: str | int | None = None,
        limit: int | None = None,
        programme: bool = False,
        **selection: Any,
    ) -> list[Entry]:
        """A page of the entries that the fields of `EntrySelection` choose.

        `after` is the id that the page before ended on or, in the order of `change`, its change number.
        """
        with self.read() as connection:
            return read_entries(
                connection, page(EntrySelection(**selection), order, after, limit), programme=programme
            )

    def listed(self, *, after: str | None = None, limit: int, **selection: Any) -> list[OaiEntry]:
        """A page for a harvester, in the order added. It costs a fraction of `entries`."""
        with self.read() as connection:
            return read_listed(connection, page(EntrySelection(**selection), "added", after, limit))

    def count(self, **selection: Any) -> int:
        query = (
            select(func.count()).select_from(descriptions).where(*EntrySelection(**selection).conditions())
        )
        with self.read() as connection:
            return connection.execute(query).scalar_one()

    def collections(self) -> list[str]:
        """The names of all collections, those of removed descriptions too."""
        query = select(func.min(facts.c.value)).where(facts.c.name == "collection")
        with self.read() as connection:
            return list(connection.scalars(query.group_by(facts.c.folded).order_by(facts.c.folded)))

    def history(self, id: str) -> list[Revision]:
        """Its revisions, oldest first."""
        c = revisions.c
        with self.read() as connection:
            key = self._row(connection, id, deleted=True).key
            query = select(c.number, c.time, c.author, c.action, c.xml.is_(None)).where(c.description == key)
            rows = connection.execute(query.order_by(c.number))
            return [
                Revision(number, moment(time), author, action, gone)
                for number, time, author, action, gone in rows
            ]

    def head(self) -> int:
        """The number of the latest change; 0 in an empty archive."""
        latest = self.database.latest_change()
        return latest[0] if latest else 0

    def changes(self, since: int = 0, limit: int | None = None) -> list[Change]:
        """The changes after `since`. None commits before an earlier one, so a follower can miss none."""
        query = select(changes).where(changes.c.number > since).order_by(changes.c.number).limit(limit)
        with self.read() as connection:
            rows = connection.execute(query)
            return [Change(row.number, row.id, row.revision, row.deleted, moment(row.time)) for row in rows]

    def listing_all(self) -> AbstractContextManager[None]:
        """A block whose reads leave out no description, or else an `UnavailableError`."""
        return nullcontext()

    def as_of(self) -> datetime:
        """A time by which a read that follows has every change."""
        return datetime.now(UTC)

    def earliest_change(self) -> datetime | None:
        return next((change.time for change in self.changes(limit=1)), None)

    def thumbnail(self, id: str, time: Fraction | float) -> bytes | None:
        """The JPEG of the key frame at this time, or else of the shot that holds it, or else the nearest."""
        with self.read() as connection:
            return nearest_thumbnail(connection, self._row(connection, id), time)

    def media_path(self, id: str) -> Path | None:
        """A file that was added or uploaded and still holds the media. Never a locator from a document."""
        with self.read() as connection:
            self._row(connection, id)
        return places.media_path(self.database, id)

    def value(self, name: str) -> str | None:
        """A small value kept in the archive, such as how far a harvest got."""
        with self.read() as connection:
            row = connection.execute(select(settings).where(settings.c.name == f"value:{name}")).first()
        return row.value if row else None


def _migrate(database: Database) -> None:
    from tocai.archive.migrations import migrate

    migrate(database)
