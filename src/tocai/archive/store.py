"""Writing descriptions and their revisions to an archive, in a folder or in PostgreSQL."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sqlalchemy import Connection, Row, select, text

from tocai.archive import commit, places, returned, sources, traces
from tocai.archive.commit import Attachments, find, require
from tocai.archive.entries import (
    Entry,
    read_entries,
)
from tocai.archive.history import parse, read_xml
from tocai.archive.store_reader import StoreReader
from tocai.archive.tables import (
    descriptions,
    settings,
)
from tocai.errors import ConflictError

if TYPE_CHECKING:
    from tocai.archive.drafts import Correction
    from tocai.archive.rows import Prepared
    from tocai.mapping.document import Document
    from tocai.model import Description

DocumentEdit = Callable[["Document"], object]  # it writes to the document, and may return `Attachments`
Amendment = Callable[[Entry, "Prepared"], tuple["Prepared", Sequence[str]]]

_SET_VALUE = text(
    "INSERT INTO settings VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
)


class Put(NamedTuple):
    """A description that is one catalogue record and nothing else, and has no media."""

    id: str
    expected_revision: int
    prepared: "Prepared"
    source: sources.AddedSource


class Store(StoreReader):
    """Safe to share between threads, and to open in many processes at once.

    A write may name the `expected_revision` that it builds on (0 for an unused id), and is a `ConflictError`
    if that is stale.
    """

    def create(self) -> Self:
        """Make the archive now, if there is none."""
        self.database.create()
        return self

    def put(
        self,
        id: str,
        document: "Document | Prepared",
        *,
        expected_revision: int | None = None,
        author: str | None = None,
        action: str = "add",
        attachments: Attachments | None = None,
        unseen_since: int | None = None,
    ) -> Entry:
        """Store a document as the next revision of `id`, or as its first.

        It is a conflict if another description was given the same file after the change `unseen_since`.
        """
        from tocai.archive.rows import Prepared, prepare

        commit.check_id(id)
        prepared = document if isinstance(document, Prepared) else prepare(document)
        if not self.exists:
            commit.expect(None, id, expected_revision)
        with self.database.write() as connection:
            row = find(connection, id, lock=True)
            commit.expect(row, id, expected_revision)
            key = commit.commit_revision(connection, row, id, prepared, author, action)
            if (
                attachments
                and unseen_since is not None
                and _has_come_since(connection, key, attachments, unseen_since)
            ):
                raise ConflictError(f"what {id} describes has just been added by somebody else; retry")
            if row:
                sources.withdraw(connection, key, row.revision + 1)
            return _finish(connection, key, attachments, is_whole=True)

    def put_many(self, puts: Sequence[Put], *, author: str | None, action: str, unseen_since: int) -> None:
        """`put` each in one transaction. A conflict of one stores none."""
        with self.database.write() as connection:
            rows = _locked(connection, [put.id for put in puts if put.expected_revision])
            for put in puts:
                commit.expect(rows.get(commit.check_id(put.id)), put.id, put.expected_revision)
            writes = [commit.Write(rows.get(put.id), put.id, put.prepared, action) for put in puts]
            keys = commit.commit_revisions(connection, writes, author)
            if sources.have_come_since(connection, keys, [put.source for put in puts], unseen_since):
                raise ConflictError("one of these records has just been added by somebody else; retry")
            made = [(key, put.expected_revision + 1, put.source) for key, put in zip(keys, puts, strict=True)]
            sources.add_wholes(connection, made)

    def edit(
        self,
        id: str,
        change: DocumentEdit,
        *,
        expected_revision: int | None = None,
        author: str | None = None,
        action: str = "edit",
        attachments: Attachments | None = None,
    ) -> Entry:
        """Let `change` write to the latest Document, and store that as a revision if it differs.

        No other writer changes the description meanwhile. `change` may return the attachments.
        """
        with self._changing(id) as connection:
            row = require(find(connection, id, lock=True), id)
            commit.expect(row, id, expected_revision)
            prepared, attachments = _edited(connection, row, change, attachments)
            if prepared:
                commit.commit_revision(connection, row, id, prepared, author, action)
            return _finish(connection, row.key, attachments)

    def correct(
        self,
        id: str,
        correction: "Correction",
        *,
        expected_revision: int | None = None,
        author: str | None = None,
        action: str = "edit",
    ) -> "tuple[Entry, Description]":
        """As `edit`, but in a long description only what the correction reaches is read and written.

        The description that is returned may hold only the segments around it.
        """
        from tocai.archive.drafts import correcting

        with self._changing(id) as connection:
            row = require(find(connection, id, lock=True), id)
            commit.expect(row, id, expected_revision)
            write, result = correcting(connection, row, correction, action)
            if write:
                commit.commit_revisions(connection, [write], author)
            return _finish(connection, row.key, Attachments(result.thumbnails)), result.description

    def edit_many(self, edits: Mapping[str, DocumentEdit], *, author: str | None, action: str) -> None:
        """`edit` the catalogue fields of each in one transaction. Those that were removed are passed over."""
        with self.database.write() as connection:
            rows = _locked(connection, edits).values()
            edited = [(row, *_edited(connection, row, edits[row.id], None)) for row in rows]
            if writes := [
                commit.Write(row, row.id, prepared, action) for row, prepared, _ in edited if prepared
            ]:
                commit.commit_revisions(connection, writes, author)
            for row, _, attachments in edited:
                if attachments:
                    commit.attach(connection, row.key, attachments, is_whole=False)

    def attach(self, id: str, attachments: Attachments) -> Entry:
        """Store thumbnails or the media's new place, without a revision."""
        with self._changing(id) as connection:
            return _finish(connection, require(find(connection, id, lock=True), id).key, attachments)

    def remove(
        self,
        id: str,
        *,
        expected_revision: int | None = None,
        author: str | None = None,
        action: str = "remove",
    ) -> Entry:
        """Take a description out of every list and query. `restore` undoes it."""
        with self._changing(id) as connection:
            row = require(find(connection, id, lock=True), id)
            commit.expect(row, id, expected_revision)
            traces.leave_of_removed(connection, row)
            return _finish(connection, commit.commit_revision(connection, row, id, None, author, action))

    def restore(
        self,
        id: str,
        revision: int | None = None,
        *,
        expected_revision: int | None = None,
        author: str | None = None,
        action: str | None = None,
        amend: Amendment | None = None,
    ) -> Entry:
        """Make an earlier revision the latest again; by default, undo a removal.

        `amend` is given the present entry and that revision. Its remarks go into the history.
        """
        from tocai.archive.drafts import unpatching

        with self._changing(id) as connection:
            row = require(find(connection, id, lock=True), id, deleted=True)
            commit.expect(row, id, expected_revision)
            latest = row.revision - row.deleted
            revision = latest if revision is None else revision
            if revision != row.revision or row.deleted:
                action = action or f"restore revision {revision}"
                write = None if amend else unpatching(connection, row, revision, action)
                write = write or _restored(connection, row, revision, action, amend)
                commit.commit_revisions(connection, [write], author)
                if revision != latest:
                    sources.restore(connection, row.key, revision, row.revision + 1)
                    returned.restore(connection, row.key, revision)
            return _finish(connection, row.key)

    def _changing(self, id: str) -> AbstractContextManager[Connection]:
        if not self.exists:
            require(None, id)
        return self.database.write()

    def set_value(self, name: str, value: str | None) -> None:
        with self.database.write() as connection:
            if value is None:
                connection.execute(settings.delete().where(settings.c.name == f"value:{name}"))
            else:
                connection.execute(_SET_VALUE, {"name": f"value:{name}", "value": value})


def _locked(connection: Connection, ids: Collection[str]) -> dict[str, Row[Any]]:
    """The live ones, locked in one order and before the log is, so that writers cannot deadlock."""
    c = descriptions.c
    live = select(descriptions).where(c.id.in_(list(ids)), ~c.deleted).order_by(c.key).with_for_update()
    return {row.id: row for row in connection.execute(live)} if ids else {}


def _edited(
    connection: Connection, row: Row[Any], change: DocumentEdit, attachments: Attachments | None
) -> "tuple[Prepared | None, Attachments | None]":
    """Its next revision, if the change makes one, and what is to be stored beside it."""
    from tocai.archive.rows import prepare

    before = read_xml(connection, row)
    document = parse(before, row.id)
    if isinstance(decided := change(document), Attachments):
        attachments = decided
    is_changed = document.to_bytes() != before or (attachments and attachments.is_news)
    return prepare(document) if is_changed else None, attachments


def _restored(
    connection: Connection, row: Row[Any], revision: int, action: str, amend: Amendment | None
) -> commit.Write:
    from tocai.archive.rows import prepare

    earlier = prepare(parse(read_xml(connection, row, revision), row.id))
    prepared, remarks = amend(_entry(connection, row.key), earlier) if amend else (earlier, ())
    base = revision if prepared is earlier else None
    return commit.Write(row, row.id, prepared, "; ".join((action, *remarks)), base)


def _has_come_since(connection: Connection, key: int, attachments: Attachments, change: int) -> bool:
    """Only under the log's lock, when every earlier writer has committed."""
    if attachments.place:
        c = descriptions.c
        same = select(c.key).where(c.media_sha256 == attachments.place.sha256, c.has_media, c.key != key)
        return connection.execute(same.where(c.change > change)).first() is not None
    return bool(
        attachments.source and sources.have_come_since(connection, [key], [attachments.source], change)
    )


def _finish(
    connection: Connection, key: int, attachments: Attachments | None = None, *, is_whole: bool = False
) -> Entry:
    if attachments:
        commit.attach(connection, key, attachments, is_whole=is_whole)
    places.mark(connection, key)
    return _entry(connection, key)


def _entry(connection: Connection, key: int) -> Entry:
    return read_entries(connection, select(descriptions).where(descriptions.c.key == key))[0]
