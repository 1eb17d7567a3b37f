"""What visitors read: a second store, in this host's cache, that is given only public views.

Hidden words never enter it, so no query, index or format can let them out. It follows the archive's change
log and the calendar. Keys, revisions and datestamps are the archive's, so all hosts give the same answers.

After a large write the changed views are withdrawn at once, and are owed until their new ones are made.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sqlalchemy import Column, Connection, Integer, MetaData, Row, Table, func, select

from tocai import __version__
from tocai.archive import public_rows
from tocai.archive.commit import find, require
from tocai.archive.database import in_parts, insert_rows
from tocai.archive.failures import explained
from tocai.archive.history import read_xml
from tocai.archive.public_source import Read, read_source
from tocai.archive.public_xml import prepared_views
from tocai.archive.store import Store
from tocai.archive.tables import changes, descriptions, settings
from tocai.errors import NotFoundError, UnavailableError

if TYPE_CHECKING:
    from tocai.archive.rows import Prepared
    from tocai.mapping.document import Document

BEHIND = "the public view of the archive is being brought up to date; try again in a minute"

_POSITION, _LAST_TICKET = "follows", "last ticket"
_BATCH_BYTES, _LEAST_WEIGHT = 4 << 20, 10_000  # of XML
_LONGEST_BATCH = _BATCH_BYTES // _LEAST_WEIGHT
_FEW = 20  # descriptions; visitors wait for the views of so many, however long they are
_HARVESTERS_WAIT_S = 30

_c = descriptions.c
# A description that changes again gets a new ticket, so a view that was begun before that is not kept.
_owed = Table(
    "owed",
    MetaData(),
    Column("ticket", Integer, primary_key=True),
    Column("key", Integer, unique=True),
    Column("weight", Integer),
)


class Position(NamedTuple):
    """Up to here the store shows nothing outdated. The stamp shows another release's, or another history."""

    number: int
    stamp: str
    day: str

    @classmethod
    def of(cls, change: Sequence[Any] | None, day: date | str) -> "Position":
        """From a row of the change log."""
        number, id, revision, _, time = change or (0, "", 0, False, 0)
        return cls(number, f"{__version__} {id} {revision} {time}", str(day))


class Batch(NamedTuple):
    """Owed descriptions, as they were read."""

    tickets: dict[int, int]  # by key
    read: list[Read]
    making: "partial[list[Prepared | None]]"  # gives their views, in any process


def latest_position(source: Store, day: date) -> Position:
    return Position.of(source.database.latest_change(), day)


class PublicStore(Store):
    """One process at a time may make it `follow`. Any may make the views that are owed."""

    def __init__(self, source: Store, folder: Path) -> None:
        super().__init__(folder)
        self.source, self.folder = source, folder
        self.checked = datetime.fromtimestamp(0, UTC)  # when it was last known to be up to date

    def create(self) -> Self:
        with self.database.write() as connection:
            _owed.create(connection, checkfirst=True)
        return self

    @property
    def iri(self) -> str:
        return self.source.iri

    @contextmanager
    def listing_all(self) -> Iterator[None]:
        deadline, ticket = time.monotonic() + _HARVESTERS_WAIT_S, self.value(_LAST_TICKET)
        while self.owed_batches():
            if time.monotonic() > deadline:
                raise UnavailableError(BEHIND)
            time.sleep(0.1)
            ticket = self.value(_LAST_TICKET)
        try:
            yield
        except NotFoundError:  # one that was listed has just changed
            raise UnavailableError(BEHIND) from None
        finally:
            if ticket != self.value(_LAST_TICKET):
                raise UnavailableError(BEHIND)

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
        with self.read() as connection:
            return _position(connection)

    def can_reach(self, wanted: Position) -> bool:
        """False after an upgrade, or if the archive or the clock has been put back."""
        position = self.position()
        with self.source.read() as connection:
            change = connection.execute(select(changes).filter_by(number=position.number)).first()
        return position.day <= wanted.day and position == Position.of(change, position.day)

    def follow(self, wanted: Position) -> None:
        """Make the views of what has changed or, if that would take long, withdraw them and owe the new."""
        due = self._due(wanted)
        keys, day = list(due), date.fromisoformat(wanted.day)
        is_small = len(due) <= _FEW or sum(due.values()) <= _BATCH_BYTES
        batch = self._batch(dict.fromkeys(keys, 0), day) if is_small else None
        made = batch and list(zip(batch.read, batch.making(), strict=True))
        with self.database.write() as connection:
            for some in in_parts(keys):
                connection.execute(_owed.delete().where(_owed.c.key.in_(some)))
            if made is None:
                public_rows.withdraw(connection, keys)
                first = int(self.value(_LAST_TICKET) or 0) + 1
                insert_rows(connection, _owed, [(at, *each) for at, each in enumerate(due.items(), first)])
                self.set_value(_LAST_TICKET, str(first + len(due)))
            else:
                public_rows.keep(connection, made)
            self.set_value(_POSITION, json.dumps(wanted))

    def owed_batches(self) -> float:
        with self.read() as connection:
            return float(connection.scalar(select(func.total(_owed.c.weight))) or 0) / _BATCH_BYTES

    def batches(self) -> Iterator[Batch]:
        """Of all that is owed, and all that comes to be owed meanwhile."""
        last = 0
        while True:
            with self.read() as connection:
                later = select(_owed).where(_owed.c.ticket > last).order_by(_owed.c.ticket)
                owed, position = connection.execute(later.limit(_LONGEST_BATCH)).all(), _position(connection)
            tickets, room = {}, _BATCH_BYTES
            for ticket, key, weight in owed:
                if room > 0:
                    tickets[key], last, room = ticket, ticket, room - weight
            if not tickets:
                return
            yield self._batch(tickets, date.fromisoformat(position.day))

    def keep(self, batch: Batch, views: "Sequence[Prepared | None]") -> None:
        with self.database.write() as connection:
            own = _owed.delete().where(_owed.c.ticket.in_(batch.tickets.values()))
            still_owed = set(connection.scalars(own.returning(_owed.c.key)))
            made = zip(batch.read, views, strict=True)
            public_rows.keep(connection, [each for each in made if each[0].row.key in still_owed])

    def settle(self) -> None:
        """After many writes. Queries map the file into memory, but not its log."""
        with explained(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def _due(self, wanted: Position) -> dict[int, int]:
        """The weight of each that has changed or whose embargo has lifted, by its key."""
        position = self.position()
        listed = select(_c.key, _c.xml_size)
        lifted = _c.embargo > position.day, _c.embargo <= wanted.day
        with self.source.read() as connection:
            rows = [*connection.execute(listed.where(*lifted))] if position.day != wanted.day else []
            rows += connection.execute(listed.where(_c.change > position.number).order_by(_c.change))
        return {key: max(size or 0, _LEAST_WEIGHT) for key, size in rows}

    def _batch(self, tickets: dict[int, int], day: date) -> Batch:
        with self.source.read() as connection:
            read = read_source(connection, list(tickets), day)
        return Batch(tickets, read, partial(prepared_views, self.iri, [each.original for each in read], day))

    def _row(self, connection: Connection, id: str, *, deleted: bool = False) -> Row[Any]:
        """Visitors are not told why one has gone: it is as if the id had never been used."""
        row = find(connection, id)
        while (row is None or row.deleted) and (batch := self._owed_alone(connection, id)):
            self.keep(batch, batch.making())
            for statement in ("ROLLBACK", "BEGIN"):  # nothing else has been read yet
                connection.exec_driver_sql(statement)
            row = find(connection, id)
        return require(None if row and row.deleted else row, id)

    def _owed_alone(self, connection: Connection, id: str) -> Batch | None:
        """One that is asked for by its id does not wait its turn."""
        if not connection.scalar(select(_owed.c.ticket).limit(1)):
            return None
        with self.source.read() as source:
            row = find(source, id)
        ticket = row and connection.scalar(select(_owed.c.ticket).where(_owed.c.key == row.key))
        if row is None or not ticket:
            return None
        return self._batch({row.key: ticket}, date.fromisoformat(_position(connection).day))


def _position(connection: Connection) -> Position:
    kept = connection.scalar(select(settings.c.value).where(settings.c.name == f"value:{_POSITION}"))
    return Position(*json.loads(kept)) if kept else Position.of(None, date.min)
