"""The files and records, other than media, that stand in each revision of a description."""

import os
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from tocai.archive.database import Database, insert_rows, printable
from tocai.archive.fingerprints import digest_of
from tocai.archive.places import locator_of
from tocai.archive.tables import descriptions, sources
from tocai.mapping.source_record import SourceRecord

if TYPE_CHECKING:
    from tocai.model import Metadata

_c, _d = sources.c, descriptions.c
_HELD = (
    select(*(column for column in _c if column is not _c.records), _d.id, _d.deleted)
    .add_columns(_c.records.is_not(None).label("is_kept"))
    .join_from(sources, descriptions, _c.description == _d.key)
)
# What more descriptions go by, such as a series' identifier, tells nothing; and weighing all of them for
# each of them would make a catalogue's cost grow with its square.
MOST_NAMESAKES = 20
ROW = "row"  # the format under which an inventory's row keeps its cells among the records


@dataclass(frozen=True, slots=True)
class RecordIdentity:
    """What a catalogue record is known by, under any file name and by any route."""

    identifiers: frozenset[tuple[str, str]]  # each value, and who gave it or ''
    title: str | None
    address: str | None = None  # its identifier in the OAI-PMH repository that it came from
    of_copies: frozenset[str] = frozenset()  # those of the values that change when a tape is replaced

    @classmethod
    def of(cls, metadata: "Metadata", address: str | None = None) -> "RecordIdentity":
        given = {(one.value.strip(), one.source or "") for one in metadata.identifiers}
        address = address or next((value for value, giver in given if giver == "oai"), None)
        # The address belongs to the route, and serves only a record that has no other identifier.
        own = {pair for pair in given if pair[1] != "oai"} or ({(address, "oai")} if address else set())
        of_copies = {value for value, _ in own} - {one.value.strip() for one in metadata.own_identifiers}
        return cls(frozenset(own), metadata.title, address, frozenset(of_copies - {address}))

    @classmethod
    def from_json(cls, text: str) -> "RecordIdentity":
        given = orjson.loads(text)
        identifiers = frozenset(map(tuple, given["identifiers"]))
        return cls(identifiers, given["title"], given["address"], frozenset(given["of_copies"]))

    @property
    def values(self) -> frozenset[str]:
        return frozenset(value for value, _ in self.identifiers)

    @property
    def own_values(self) -> frozenset[str]:
        return self.values - self.of_copies or self.values

    @property
    def key(self) -> str:
        return digest_of(sorted(self.values) or self.title)


@dataclass(frozen=True, slots=True)
class AddedSource:
    """See `tables.sources`."""

    name: str
    format: str | None
    digest: str
    layer: str | None = None
    path: Path | None = None
    stem: str | None = None
    identity: RecordIdentity | None = None
    # To store, as formats and XML; `records_of` reads them back.
    records: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    file_digest: str | None = None  # not stored: archive format 1 knew a record or a match log by this

    @property
    def digests(self) -> tuple[str, ...]:
        return (self.digest, self.file_digest) if self.file_digest else (self.digest,)


@dataclass(frozen=True, slots=True)
class HeldSource:
    id: str
    deleted: bool
    number: int
    is_latest: bool  # False once it was replaced or undone
    is_undone: bool
    is_kept: bool  # whether its record is stored
    made: int | None  # the revision that is this file and nothing else, if the description began so
    source: AddedSource


def with_digest(database: Database, *digests: str) -> list[HeldSource]:
    return _held(database, _c.digest.in_(digests))


def at_path(database: Database, path: Path) -> list[HeldSource]:
    """Those that stand. A file of many records gives only a few of them."""
    return _held(database, _c.locator == locator_of(path), _c.until.is_(None), most=MOST_NAMESAKES + 1)


def with_identity(database: Database, identity: RecordIdentity) -> list[HeldSource]:
    return _held(database, _c.identity == identity.key, _c.until.is_(None), most=MOST_NAMESAKES + 1)


def with_address(database: Database, address: str) -> list[HeldSource]:
    return _held(database, _c.address == digest_of(address), _c.until.is_(None))


def untouched(database: Database, identities: Collection[str]) -> list[HeldSource]:
    """The records that alone have one of these identities, and are all that their description says."""
    other = sources.alias()
    rivals = select(other.c.number).where(
        other.c.identity == _c.identity, other.c.until.is_(None), other.c.description != _c.description
    )
    is_all = _c.made == _d.revision, _c.until.is_(None), ~_d.has_media
    return _held(database, _c.identity.in_(identities), *is_all, ~rivals.exists()) if identities else []


def of_descriptions(database: Database, ids: Collection[str]) -> list[HeldSource]:
    return _held(database, _d.id.in_(ids), _c.until.is_(None)) if ids else []


def ever_in(connection: Connection, key: int) -> list[AddedSource]:
    return [_held_source(row).source for row in connection.execute(_HELD.where(_c.description == key))]


def records_of(connection: Connection, key: int, revision: int) -> tuple[SourceRecord, ...]:
    """The catalogue records in a revision, oldest first."""
    query = select(_c.records).where(*_standing_in(key, revision), _c.records.is_not(None))
    kept = map(unpacked, connection.scalars(query.order_by(_c.number)))
    return tuple(SourceRecord(format, xml) for records in kept for format, xml in records if format != ROW)


def kept_of(database: Database, held: HeldSource) -> list[tuple[str, bytes]]:
    """As `AddedSource.records`."""
    query = select(_c.records).where(_c.description == _d.key, _d.id == held.id, _c.number == held.number)
    with database.read() as connection:
        return unpacked(connection.scalar(query))


def unpacked(data: bytes | None) -> list[tuple[str, bytes]]:
    return (
        [(format, text.encode("latin-1")) for format, text in orjson.loads(zlib.decompress(data))]
        if data
        else []
    )


def have_come_since(
    connection: Connection, keys: Collection[int], given: Sequence[AddedSource], change: int
) -> bool:
    """Whether another description has been given one of these files, or a version, after that change."""
    identities = [one.identity.key for one in given if one.identity and one.identity.identifiers]
    same = _c.digest.in_([one.digest for one in given]) | _c.identity.in_(identities)
    changed = select(_c.description, _d.change).join_from(sources, descriptions, _c.description == _d.key)
    own = set(keys)
    return any(row.change > change and row[0] not in own for row in connection.execute(changed.where(same)))


def add(
    connection: Connection, key: int, source: AddedSource, revision: int, *, made: int | None = None
) -> None:
    insert_rows(connection, sources, [_row(key, _next_number(connection, key), source, revision, made)])


def add_wholes(connection: Connection, made: Sequence[tuple[int, int, AddedSource]]) -> None:
    """For each key, a revision and the source that it is made of, which takes the place of any other."""
    numbers: dict[int, int] = {}
    if later := [{"own": key, "until": revision} for key, revision, _ in made if revision > 1]:
        connection.execute(
            sources.update().where(_c.description == bindparam("own"), _c.until.is_(None)), later
        )
        last = select(_c.description, func.max(_c.number)).group_by(_c.description)
        numbers.update(
            map(tuple, connection.execute(last.where(_c.description.in_([each["own"] for each in later]))))
        )
    rows = [_row(key, numbers.get(key, 0) + 1, source, revision, revision) for key, revision, source in made]
    insert_rows(connection, sources, rows)


def _row(key: int, number: int, source: AddedSource, revision: int, made: int | None) -> tuple[Any, ...]:
    path, identity = source.path, source.identity
    known_by = identity and orjson.dumps(identity, default=sorted).decode()
    records = [(format, xml.decode("latin-1")) for format, xml in source.records]
    return (
        *(key, number, revision, None, False, made),
        *(printable(source.name), source.format, source.digest, source.layer),
        *(path and os.fsencode(path), path and locator_of(path), source.stem),
        *(
            identity and identity.key,
            identity and identity.address and digest_of(identity.address),
            known_by,
            zlib.compress(orjson.dumps(records)) if records else None,
        ),
    )


def withdraw(connection: Connection, key: int, revision: int, numbers: Collection[int] | None = None) -> None:
    """From this revision on, these no longer stand; by default, none does."""
    chosen = [] if numbers is None else [_c.number.in_(numbers)]
    standing = sources.update().where(_c.description == key, _c.until.is_(None), *chosen)
    connection.execute(standing, {"until": revision})


def restore(connection: Connection, key: int, earlier: int, revision: int) -> None:
    """Let those of an earlier revision stand from this one on."""
    rows = connection.execute(select(sources).where(*_standing_in(key, earlier)).order_by(_c.number)).all()
    standing = sources.update().where(_c.description == key, _c.until.is_(None))
    connection.execute(standing, {"until": revision, "undone": True})
    numbered = enumerate(rows, _next_number(connection, key))
    insert_rows(
        connection, sources, [(key, number, revision, None, False, *row[5:]) for number, row in numbered]
    )


def follow(connection: Connection, key: int, number: int, path: Path) -> None:
    """The file has moved, and its next version will come from here, whichever revision is restored."""
    moved = select(_c.locator, _c.layer).where(_c.description == key, _c.number == number)
    locator, layer = connection.execute(moved).one()
    versions = _c.locator == locator if locator else _c.locator.is_(None) & (_c.layer == layer)
    own = sources.update().where(_c.description == key, versions)
    connection.execute(own, {"path": os.fsencode(path), "locator": locator_of(path)})


def _standing_in(key: int, revision: int) -> tuple[ColumnElement[bool], ...]:
    return _c.description == key, _c.since <= revision, _c.until.is_(None) | (_c.until > revision)


def _next_number(connection: Connection, key: int) -> int:
    return (connection.scalar(select(func.max(_c.number)).where(_c.description == key)) or 0) + 1


def _held(database: Database, *conditions: ColumnElement[bool], most: int | None = None) -> list[HeldSource]:
    with database.read() as connection:
        found = map(_held_source, connection.execute(_HELD.where(*conditions).limit(most)))
        return sorted(found, key=lambda held: (held.deleted, held.id, held.number))


def _held_source(row: Row[Any]) -> HeldSource:
    identity = RecordIdentity.from_json(row.known_by) if row.known_by else None
    path = Path(os.fsdecode(row.path)) if row.path else None
    source = AddedSource(row.name, row.format, row.digest, row.layer, path, row.stem, identity)
    state = (row.until is None, row.undone, bool(row.is_kept))
    return HeldSource(row.id, row.deleted, row.number, *state, row.made, source)
