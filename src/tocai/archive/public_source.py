"""Reading from the archive what public views are made of."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, exists, select

from tocai.archive import views
from tocai.archive.entries import is_shown, shown_on
from tocai.archive.history import read_xml
from tocai.archive.programme import HAS_SERIES
from tocai.archive.tables import descriptions, facts, programmes
from tocai.errors import TocaiError

_c = descriptions.c


class Original(NamedTuple):
    """A description's XML or, if that is all that visitors get of it, its row of `programmes`."""

    id: str
    data: bytes
    is_xml: bool


class Read(NamedTuple):
    """A description as the archive has it now."""

    row: Row[Any]
    original: Original | None  # None if it is not to be shown
    sets: Sequence[tuple[Any, ...]] = ()  # if not, the facts of those of its collections that visitors know
    embeddings: tuple[Any, ...] | None = None  # its row of `views`, if its pictures are to be shown


def read_source(connection: Connection, keys: Sequence[int], day: date) -> list[Read]:
    rows = connection.execute(select(descriptions).where(_c.key.in_(keys)).order_by(_c.key)).all()
    shown = {row.key: row for row in rows if is_shown(row, day)}
    embeddings = views.for_copying(connection, [key for key, row in shown.items() if row.access == "public"])
    records = _catalogue_records(connection, list(shown))
    return [
        Read(row, _original(connection, row, records.get(row.key)), (), embeddings.get(row.key))
        if row.key in shown
        else Read(row, None, list(_known_sets(connection, row.key, day)) if row.last_public else ())
        for row in rows
    ]


def _catalogue_records(connection: Connection, keys: Sequence[int]) -> dict[int, bytes]:
    """Of those whose view has no segment and no series."""
    has_series = exists().where(facts.c.description == _c.key, facts.c.name == HAS_SERIES)
    is_bare = (_c.access == "listed") | ((_c.counts == "{}") & ~has_series)
    query = select(programmes).where(programmes.c.description == _c.key, _c.key.in_(keys), is_bare)
    # A relation may be to a rejected segment, and is then hidden; only the XML tells.
    return {key: data for key, data in connection.execute(query) if b'"relations":' not in data}


def _original(connection: Connection, row: Row[Any], record: bytes | None) -> Original | None:
    try:
        return Original(row.id, record or read_xml(connection, row), not record)
    except TocaiError:  # it is damaged, which `check` reports
        return None


def _known_sets(connection: Connection, key: int, day: date) -> Iterator[tuple[Any, ...]]:
    """A collection's name is itself hidden, unless some programme in it is not."""
    is_set = facts.c.name == "collection"
    for fact in connection.execute(select(facts).where(facts.c.description == key, is_set)).all():
        members = select(_c.key).where(_c.key == facts.c.description, is_set, facts.c.folded == fact.folded)
        if connection.execute(members.where(shown_on(day)).limit(1)).first():
            yield tuple(fact)
