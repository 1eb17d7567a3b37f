"""What the archive knows already of many catalogue records, asked in one statement for all of them."""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, func, select

from tocai.archive.database import Database, in_parts
from tocai.archive.sources import MOST_NAMESAKES, ROW, RecordIdentity, unpacked
from tocai.archive.tables import descriptions, facts, sources
from tocai.archive.words import LONGEST_FACT
from tocai.model.words import fold

_c, _d = sources.c, descriptions.c
_VALUES = bindparam("values", expanding=True)  # type: ignore[var-annotated]
_STANDING = (_c.description == _d.key, _c.until.is_(None), ~_d.deleted)


def _among(column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Any:
    return select(column).where(column.in_(_VALUES), *conditions)


def _among_few(column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Any:
    return _among(column, *conditions).group_by(column).having(func.count() <= MOST_NAMESAKES)


_NAMES = (
    _among_few(facts.c.folded, facts.c.name.in_(["file", "identifier"])),
    _among(_c.stem),
    _among(_d.id),
)
_SHARED_NAMES = _NAMES[0].having(func.count(facts.c.description.distinct()) > 1)
_DIGESTS = (_among(_c.digest), _among(_c.address), _among_few(_c.identity, _c.until.is_(None)))
_TWINS = select(_c.digest, _d.id).where(_c.digest.in_(_VALUES), _c.records.is_not(None), *_STANDING)
_KEPT = (_c.name, _c.known_by, _c.records)
_ROWS = select(_c.identity, *_KEPT).where(_c.identity.in_(_VALUES), *_STANDING)
_IDENTIFIERS = _among_few(facts.c.folded, facts.c.name == "identifier")
_ROWS_NAMED = select(facts.c.folded, *_KEPT).where(
    facts.c.name == "identifier", facts.c.folded.in_(_VALUES), facts.c.description == _d.key, *_STANDING
)
_ALL_ROWS = select(_d.id, _c.identity, _c.name, _c.records).where(*_STANDING)
_SHEETS = select(_c.name, func.count()).where(_c.format == "inventory", *_STANDING).group_by(_c.name)


class KeptRow(NamedTuple):
    """A row of an inventory that stands in a description."""

    sheet: str
    identity: RecordIdentity
    cells: bytes


def names_in_use(database: Database, names: Collection[str]) -> set[str]:
    """Those of these ids and folded names by which a description would be found."""
    return {row[0] for query in _NAMES for row in _rows(database, query, names)}


def shared_names(database: Database, names: Collection[str]) -> set[str]:
    """Those of these folded names by which several descriptions go."""
    return {row[0] for row in _rows(database, _SHARED_NAMES, names)}


def digests_in_use(database: Database, digests: Collection[str]) -> set[str]:
    """Those that are the digest of a source, of its identity or of its address."""
    return {row[0] for query in _DIGESTS for row in _rows(database, query, digests)}


def holders(database: Database, digests: Collection[str]) -> dict[str, str]:
    """For each of these records that stands in a description, that one's id."""
    return dict(sorted(map(tuple, _rows(database, _TWINS, digests)), reverse=True))


def kept_rows(database: Database, identities: Collection[str]) -> dict[str, list[KeptRow]]:
    return _kept(_rows(database, _ROWS, identities))


def kept_rows_named(database: Database, identifiers: Collection[str]) -> dict[str, list[KeptRow]]:
    """By each of these folded identifiers, the rows of the descriptions that have it."""
    in_use = [row[0] for row in _rows(database, _IDENTIFIERS, identifiers)]
    return _kept(_rows(database, _ROWS_NAMED, in_use))


def rows_titled(
    database: Database, titles: Collection[str], but: Container[str]
) -> Iterator[tuple[str, str, bytes]]:
    """The id, sheet and cells of each row under one of these titles, `but` for those identities."""
    return _rows_where(database, _d.sort_title, [fold(title)[:LONGEST_FACT] for title in titles], but)


def rows_of_sheets(
    database: Database, sheets: Collection[str], but: Container[str]
) -> Iterator[tuple[str, str, bytes]]:
    """As `rows_titled`."""
    return _rows_where(database, _c.name, list(sheets), but)


def earlier_sheets(database: Database, name: str, identities: Collection[str]) -> dict[str, bool]:
    """The sheets that one with these rows may be a new version of, and whether it has half of their rows."""
    among = Counter({name: 0})
    for sheet, count in _rows(database, _SHEETS.where(_c.identity.in_(_VALUES)), identities):
        among[sheet] += count
    return {
        sheet: size <= 2 * among[sheet]
        for sheet, size in _rows(database, _SHEETS.where(_c.name.in_(_VALUES)), among)
        if among[sheet] < size <= 2 * (len(identities) if sheet == name else among[sheet])
    }


def _rows_where(
    database: Database, column: ColumnElement[Any], values: Sequence[str], but: Container[str]
) -> Iterator[tuple[str, str, bytes]]:
    query = _ALL_ROWS.where(column.in_(_VALUES))
    for some in in_parts(values):
        for id, identity, sheet, records in _rows(database, query, some):
            if identity not in but:
                yield from ((id, sheet, cells) for cells in _cells_in(records))


def _cells_in(records: bytes | None) -> list[bytes]:
    return [cells for format, cells in unpacked(records) if format == ROW]


def _kept(rows: list[Any]) -> dict[str, list[KeptRow]]:
    found: dict[str, list[KeptRow]] = {}
    for key, sheet, known_by, records in rows:
        for cells in _cells_in(records):
            found.setdefault(key, []).append(KeptRow(sheet, RecordIdentity.from_json(known_by), cells))
    return found


def _rows(database: Database, query: Any, values: Collection[str]) -> list[Any]:
    wanted = [value for value in values if value.isprintable()]
    with database.read() as connection:
        return [row for part in in_parts(wanted) for row in connection.execute(query, {"values": part})]
