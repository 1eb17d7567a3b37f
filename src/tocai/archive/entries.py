"""What lists and harvesters need of a description, read without parsing its XML."""

import json
from collections import namedtuple
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, case, func, select, tuple_

from tocai.archive.database import in_parts
from tocai.archive.hints import unindexed
from tocai.archive.tables import descriptions, dublin_core, facts, programmes
from tocai.archive.words import fact_key
from tocai.errors import InputError
from tocai.model.access import Access
from tocai.model.restrictions import Level

if TYPE_CHECKING:
    from tocai.model import Description

Order = Literal["id", "title", "added", "newest", "change"]

ACCESS_STATES = ("public", "listed", "private", "embargoed")

_c = descriptions.c
# A description's columns when nothing but its id is left.
BLANK: dict[str, Any] = {
    column.name: None for column in _c if column.nullable and column.name != "last_public"
}
BLANK |= {"xml_sha256": "", "xml_size": 0, "open_rights": False, "counts": "{}", "access": "private"}
_ORDERS: dict[str, tuple[ColumnElement[Any], ...]] = {
    "id": (_c.id,),
    "title": (_c.sort_title, _c.key),
    "added": (_c.key,),
    "newest": (_c.key,),
    "change": (_c.change,),
}
_LISTED_FACTS = (
    select(facts.c.description, facts.c.name, facts.c.value)
    .where(facts.c.description.in_(bindparam("keys", expanding=True)))
    .where(unindexed(facts.c.name).in_(["collection", "identifier"]))
    .order_by(*facts.primary_key)
)
# Its fields are read several times quicker than those of SQLAlchemy's rows.
_DescriptionRow: Any = namedtuple("_DescriptionRow", _c.keys())  # type: ignore[misc]


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    revision: int
    change: int  # the number of its last change
    created: datetime
    changed: datetime
    deleted: bool
    xml_sha256: str
    xml_size: int
    title: str | None
    duration: float | None
    loudness: float | None
    year: int | None
    open_rights: bool
    cover: float | None  # a time to ask `Store.thumbnail` for
    counts: Mapping[str, int]  # standing segments by kind
    media_name: str | None
    media_sha256: str | None
    has_media: bool  # whether its media was added or uploaded
    access: Level  # once any embargo has lifted
    embargo: date | None
    collections: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    programme: "Description | None" = None  # all but segments and series; only on request

    @property
    def segments(self) -> int:
        return sum(self.counts.values())

    @property
    def is_purged(self) -> bool:
        return self.deleted and self.revision == 1


class OaiEntry(NamedTuple):
    id: str
    changed: datetime
    deleted: bool
    collections: Sequence[str]
    dublin_core: str | None  # the `oai_dc` element; None once removed
    has_media: bool
    cover: float | None


@dataclass(frozen=True, slots=True)
class Revision:
    number: int
    time: datetime
    author: str | None
    action: str
    deleted: bool


@dataclass(frozen=True, slots=True)
class Change:
    number: int
    id: str
    revision: int
    deleted: bool
    time: datetime


@dataclass(frozen=True, slots=True)
class EntrySelection:
    """Which descriptions to list. The times of change are inclusive."""

    deleted: bool | None = False  # None for both the live and the removed
    collection: str | None = None
    changed_from: datetime | None = None
    changed_until: datetime | None = None
    up_to_change: int | None = None
    least_xml_size: int | None = None
    ids: Sequence[str] | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = []
        if self.deleted is not None:
            found.append(_c.deleted == self.deleted)
        if self.deleted:
            found.append(_c.revision > 1)  # or it was purged
        if self.collection is not None:
            found.append(has_fact("collection", [self.collection]))
        if self.changed_from:
            found.append(unindexed(_c.changed) >= self.changed_from.timestamp())
        if self.changed_until:
            found.append(unindexed(_c.changed) <= self.changed_until.timestamp())
        if self.least_xml_size is not None:
            found.append(_c.xml_size >= self.least_xml_size)
        if self.up_to_change is not None:
            found.append(_c.change <= self.up_to_change)
        if self.ids is not None:
            found.append(_c.id.in_([id for id in self.ids if id.isprintable()]))
        return found


def has_fact(name: str, values: Sequence[str]) -> ColumnElement[bool]:
    """The condition that a description has any one of these values, whatever their case and accents."""
    wanted = facts.c.folded.in_([fact_key(value) for value in values])
    return _c.key.in_(select(facts.c.description).where(facts.c.name == name, wanted))


def access_in(row: Row[Any]) -> Access:
    """Of a row of `descriptions`. One that could not be indexed is private."""
    return Access(row.access or "private", row.embargo and date.fromisoformat(row.embargo))


def is_shown(row: Row[Any], day: date) -> bool:
    """Whether visitors see it on that day."""
    return not row.deleted and access_in(row).on(day) != "private"


def shown_on(day: date) -> ColumnElement[bool]:
    """The same, as a condition."""
    return ~_c.deleted & (_c.access != "private") & (_c.embargo.is_(None) | (_c.embargo <= str(day)))


def access_state_on(day: date) -> ColumnElement[str]:
    """One of `ACCESS_STATES`. What will stay private is not called embargoed."""
    level = func.coalesce(_c.access, "private")
    return case(((_c.embargo > str(day)) & (level != "private"), "embargoed"), else_=level)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def page(selection: EntrySelection, order: Order, after: str | int | None, limit: int | None) -> Select[Any]:
    """Keyset paging: the last page is as quick as the first, and no change of the archive shifts a page."""
    if order not in _ORDERS:
        raise InputError(f"cannot order by {order!r}; choose from {', '.join(_ORDERS)}")
    columns = _ORDERS[order]
    query = select(descriptions).where(*selection.conditions()).limit(limit)
    if isinstance(after, str) and not after.isprintable():
        raise InputError(f"{after!r} is no description's id")
    if after is not None:
        by_value = order == "id" or isinstance(after, int)
        last = (
            tuple_(after)
            if by_value
            else select(*columns).where(_c.id == after).correlate(None).scalar_subquery()
        )
        query = query.where(tuple_(*columns) < last if order == "newest" else tuple_(*columns) > last)
    return query.order_by(*(column.desc() if order == "newest" else column for column in columns))


def read_entries(connection: Connection, query: Select[Any], *, programme: bool = False) -> list[Entry]:
    """The entries for a query that selects rows of `descriptions`."""
    return entries_of(connection, connection.execute(query).all(), programme=programme)


def entries_of(connection: Connection, rows: Sequence[Any], *, programme: bool = False) -> list[Entry]:
    """The entries for whole rows of `descriptions`."""
    found: list[Entry] = []
    for part in in_parts(rows):
        some: list[Any] = list(map(_DescriptionRow._make, part))
        listed: dict[tuple[int, str], list[str]] = {}
        for key, name, value in connection.execute(_LISTED_FACTS, {"keys": [row.key for row in some]}).all():
            listed.setdefault((key, name), []).append(value)
        loaded = _programmes(connection, some) if programme else {}
        found += [_entry(row, listed, loaded.get(row.key)) for row in some]
    return found


def read_listed(connection: Connection, query: Select[Any]) -> list[OaiEntry]:
    """The same query's rows, with no more than a harvester is given."""
    xml = select(dublin_core.c.xml).where(dublin_core.c.description == _c.key).scalar_subquery()
    rows = connection.execute(
        query.with_only_columns(_c.key, _c.id, _c.changed, _c.deleted, xml, _c.has_media, _c.cover)
    ).all()
    collections: dict[int, list[str]] = {}
    wanted = facts.c.description.in_([row[0] for row in rows]), unindexed(facts.c.name) == "collection"
    names = select(facts.c.description, facts.c.value).where(*wanted).order_by(*facts.primary_key)
    for key, name in connection.execute(names).all():
        collections.setdefault(key, []).append(name)
    return [
        OaiEntry(id, moment(changed), deleted, collections.get(key, ()), *rest)
        for key, id, changed, deleted, *rest in rows
    ]


def _programmes(connection: Connection, rows: Sequence[Row[Any]]) -> "dict[int, Description]":
    from tocai.archive.programme import load_programme

    ids = {row.key: row.id for row in rows}
    stored = connection.execute(select(programmes).where(programmes.c.description.in_(ids)))
    return {key: load_programme(data, ids[key]) for key, data in stored}


def _entry(
    row: Row[Any], listed: Mapping[tuple[int, str], list[str]], programme: "Description | None"
) -> Entry:
    return Entry(
        id=row.id,
        revision=row.revision,
        change=row.change,
        created=moment(row.created),
        changed=moment(row.changed),
        deleted=row.deleted,
        xml_sha256=row.xml_sha256,
        xml_size=row.xml_size,
        title=row.title,
        duration=row.duration,
        loudness=row.loudness,
        year=row.year,
        open_rights=row.open_rights,
        cover=row.cover,
        counts=json.loads(row.counts),
        media_name=row.media_name,
        media_sha256=row.media_sha256 or None,
        has_media=bool(row.has_media),
        access=row.access or "private",
        embargo=row.embargo and date.fromisoformat(row.embargo),
        collections=tuple(listed.get((row.key, "collection"), ())),
        identifiers=tuple(listed.get((row.key, "identifier"), ())),
        programme=programme,
    )
