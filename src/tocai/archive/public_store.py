"""What visitors read: a second store, in this host's cache, that is given only public views.

Hidden words never enter it, so no query, index or format can let them out. It follows the archive's change
log and the calendar. Keys, revisions and datestamps are the archive's, so all hosts give the same answers.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Row, select

from tocai import __version__
from tocai.archive import index, tables, views
from tocai.archive.commit import find, log_changes, require
from tocai.archive.database import insert_rows
from tocai.archive.entries import BLANK, access_in, is_shown, shown_on
from tocai.archive.failures import explained
from tocai.archive.history import read_xml
from tocai.archive.store import Store
from tocai.archive.tables import changes, descriptions, facts, revisions
from tocai.errors import NotFoundError, TocaiError

if TYPE_CHECKING:
    from tocai.archive.rows import Prepared
    from tocai.mapping.document import Document

_POSITION = "follows"

_c = descriptions.c


class Position(NamedTuple):
    """How far the store has got. The stamp shows one made by another release, or of another history."""

    number: int
    stamp: str
    day: str

    @classmethod
    def of(cls, change: Sequence[Any] | None, day: date | str) -> "Position":
        """From a row of the change log."""
        number, id, revision, _, time = change or (0, "", 0, False, 0)
        return cls(number, f"{__version__} {id} {revision} {time}", str(day))


class Due(NamedTuple):
    """A description whose view has to be made."""

    key: int
    change: int
    size: int


class Read(NamedTuple):
    """A description as the archive has it now."""

    row: Row[Any]
    xml: bytes | None  # None if it is not to be shown
    sets: Sequence[tuple[Any, ...]]  # if not, the facts of those of its collections that visitors know
    embeddings: tuple[Any, ...] | None = None  # its row of `views`, if its pictures are to be shown


def latest_position(source: Store, day: date) -> Position:
    return Position.of(source.database.latest_change(), day)


class PublicStore(Store):
    """One process at a time may write to it."""

    def __init__(self, source: Store, folder: Path) -> None:
        super().__init__(folder)
        self.source, self.folder = source, folder
        self.checked = datetime.fromtimestamp(0, UTC)  # when it was last known to be up to date

    @property
    def iri(self) -> str:
        return self.source.iri

    def as_of(self) -> datetime:
        return self.checked

    def earliest_change(self) -> datetime | None:
        return self.source.earliest_change()

    def xml(self, id: str, revision: int | None = None) -> bytes:
        with self.read() as connection:
            row = self._row(connection, id)
            if revision not in (None, row.revision):
                raise NotFoundError(f"only the latest revision of {id} is public")
            return read_xml(connection, row)

    def document(self, id: str, revision: int | None = None) -> "Document":
        from tocai.mapping.document import Document

        return Document.parse(self.xml(id, revision), name=id)

    def position(self) -> Position:
        kept = self.value(_POSITION)
        return Position(*json.loads(kept)) if kept else Position.of(None, date.min)

    def can_reach(self, wanted: Position) -> bool:
        """False after an upgrade, or if the archive or the clock has been put back."""
        position = self.position()
        return position.day <= wanted.day and position == self._position_at(position.number, position.day)

    def due(self, wanted: Position) -> list[Due]:
        """Those whose embargo has lifted, and then those that have changed, in the order of the log."""
        position = self.position()
        listed = select(_c.key, _c.change, _c.xml_size).order_by(_c.change)
        lifted = _c.embargo > position.day, _c.embargo <= wanted.day, _c.change <= position.number
        with self.source.read() as connection:
            rows = [*connection.execute(listed.where(*lifted))] if position.day != wanted.day else []
            rows += connection.execute(listed.where(_c.change > position.number))
        return [Due(key, change, size or 0) for key, change, size in rows]

    def read_source(self, keys: Sequence[int], day: date) -> list[Read]:
        with self.source.read() as connection:
            rows = connection.execute(select(descriptions).where(_c.key.in_(keys))).all()
            pictured = [row.key for row in rows if is_shown(row, day) and row.access == "public"]
            embeddings = views.for_copying(connection, pictured)
            return [_read(connection, row, day)._replace(embeddings=embeddings.get(row.key)) for row in rows]

    def keep(self, made: Sequence[tuple[Read, "Prepared | None"]]) -> None:
        """One that was never public leaves no trace. Any other that has no view is a deletion."""
        with self.database.write() as connection:
            keys = [read.row.key for read, _ in made]
            held = set(connection.scalars(select(_c.key).where(_c.key.in_(keys))))
            made = [(r, view) for r, view in made if view or r.row.last_public or r.row.key in held]
            if not made:
                return
            logged = [(read.row.id, read.row.revision, view is None) for read, view in made]
            first_change, _ = log_changes(connection, logged)
            connection.execute(descriptions.delete().where(_c.key.in_(keys)))
            connection.execute(revisions.delete().where(revisions.c.description.in_(keys)))
            connection.execute(tables.views.delete().where(tables.views.c.description.in_(keys)))
            insert_rows(connection, tables.views, [r.embeddings for r, view in made if view and r.embeddings])
            listed, stored, new = [], [], []
            for change, (read, view) in enumerate(made, first_change):
                row, rows = read.row, _derived_rows(connection, read, view)
                if row.key in held:
                    index.add_to_totals(connection, index.replace_rows(connection, row.key, rows))
                else:
                    new.append(rows)
                columns = _columns(row, view) | {"change": change}
                listed.append(tuple(map(columns.get, _c.keys())))
                stored.append(
                    (
                        row.key,
                        row.revision,
                        columns["changed"],
                        None,
                        "publish",
                        view and view.xml,
                        None,
                        None,
                    )
                )
            index.add_to_totals(connection, index.add_rows(connection, new))
            insert_rows(connection, descriptions, listed)
            insert_rows(connection, revisions, stored)

    def reach(self, number: int, day: str) -> None:
        self.set_value(_POSITION, json.dumps(self._position_at(number, day)))

    def settle(self) -> None:
        """After many writes. Queries map the file into memory, but not its log."""
        with explained(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def _row(self, connection: Connection, id: str, *, deleted: bool = False) -> Row[Any]:
        """Visitors are not told why one has gone: it is as if the id had never been used."""
        row = find(connection, id)
        return require(None if row and row.deleted else row, id)

    def _position_at(self, number: int, day: str) -> Position:
        with self.source.read() as connection:
            return Position.of(connection.execute(select(changes).filter_by(number=number)).first(), day)


def _read(connection: Connection, row: Row[Any], day: date) -> Read:
    if is_shown(row, day):
        try:
            return Read(row, read_xml(connection, row), ())
        except TocaiError:  # it is damaged, which `check` reports
            return Read(row, None, ())
    return Read(row, None, list(_known_sets(connection, row.key, day)) if row.last_public else ())


def _known_sets(connection: Connection, key: int, day: date) -> Iterator[tuple[Any, ...]]:
    """A collection's name is itself hidden, unless some programme in it is not."""
    is_set = facts.c.name == "collection"
    for fact in connection.execute(select(facts).where(facts.c.description == key, is_set)).all():
        members = select(_c.key).where(_c.key == facts.c.description, is_set, facts.c.folded == fact.folded)
        if connection.execute(members.where(shown_on(day)).limit(1)).first():
            yield tuple(fact)


def _derived_rows(connection: Connection, read: Read, view: "Prepared | None") -> index.RowsByTable:
    rows = index.derived_rows(connection, read.row.key, read.row.id, view)
    if view is None:  # it stays in the sets that it was shown in, for those who harvest them
        shown = [] if read.row.last_purge == read.row.change else rows[facts]
        rows[facts] = list({fact[2]: fact for fact in (*shown, *read.sets)}.values())
    elif read.embeddings:
        rows[facts].append(views.fact_naming(read.embeddings))
    return rows


def _columns(row: Row[Any], view: "Prepared | None") -> dict[str, Any]:
    own = {"key": row.key, "id": row.id, "name": row.name, "revision": row.revision, "deleted": view is None}
    if view is None:
        withdrawn = row.last_public or row.changed
        return BLANK | own | {"created": withdrawn, "changed": withdrawn}
    access = access_in(row)
    # To harvesters it is new on the day that its embargo lifts.
    lifted = datetime.combine(access.embargo, datetime.min.time(), UTC).timestamp() if access.embargo else 0
    times = {"created": row.created, "changed": max(row.changed, int(lifted))}
    shown = {"access": access.level, "embargo": None, "has_media": row.has_media and access.level == "public"}
    return view.columns | own | times | shown | {"media_sha256": ""}
