"""Writing the rows that are derived from a description."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, Select, TableClause, bindparam, select, text

from tocai.archive import tables
from tocai.archive.database import insert_rows
from tocai.archive.keys import KEY_SPAN
from tocai.archive.looks import spliced
from tocai.archive.tables import FACETS, tallies, totals
from tocai.archive.word_rows import programme_token, programme_words
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.rdf.names import escape_id

if TYPE_CHECKING:
    from tocai.archive.rows import Prepared
    from tocai.model import Description

RowsByTable = dict[TableClause, list[tuple[Any, ...]]]
Tally = Mapping[tuple[str, ...], int]

_BY_SPAN = (tables.segments, tables.links, tables.segment_words, tables.properties)
DERIVED: tuple[TableClause, ...] = (
    *(tables.programmes, tables.dublin_core, tables.programme_words, tables.facts, tables.looks, tallies),
    *_BY_SPAN,
)

_ADD_TO_TOTALS = text(
    f"INSERT INTO totals VALUES ({', '.join(':' + name for name in FACETS)}, :count) "
    f"ON CONFLICT ({', '.join(FACETS)}) DO UPDATE SET count = totals.count + excluded.count"
)


def owner(table: TableClause) -> ColumnElement[int]:
    """The key of the description that a derived row belongs to."""
    return table.c[0] // KEY_SPAN if table in _BY_SPAN else table.c[0]


def _is_owned(table: TableClause) -> ColumnElement[bool]:
    """The condition on the rows of the description whose key is given as `owner`."""
    first, key = table.c[0], bindparam("owner", type_=tables.descriptions.c.key.type)
    return first.between(key * KEY_SPAN, (key + 1) * KEY_SPAN - 1) if table in _BY_SPAN else first == key


@cache
def _own_rows(table: TableClause) -> Select[Any]:
    return select(table).where(_is_owned(table))


def derived_rows(connection: Connection, key: int, id: str, prepared: "Prepared | None") -> RowsByTable:
    """The rows of each derived table. A removed description stays in its collections, for harvesters."""
    if prepared is None:
        kept = [row for row in stored_rows(connection, tables.facts, key) if row[1] == "collection"]
        return {table: kept if table is tables.facts else [] for table in DERIVED}
    base, prefix = key * KEY_SPAN, f"{escape_id(id)}#"
    own = f" {programme_token(key)}"
    made_for, element = prepared.dublin_core or (None, "")
    return {
        tables.programmes: [(key, prepared.programme)],
        tables.dublin_core: [(key, element if made_for == id else _dublin_core(prepared, id))],
        tables.programme_words: [(key, programme_words(id) + prepared.programme_words[1:], "", "")],
        tables.facts: [(key, *fact) for fact in prepared.facts],
        tables.properties: [
            (base + place, key, predicate, node and prefix + node, *rest)
            for place, (predicate, node, *rest) in enumerate(prepared.properties, 1)
        ],
        tables.looks: [(key, prepared.looks)] if prepared.looks else [],
        tallies: [(key, *values, count) for values, count in prepared.tallies.items()],
        tables.segments: [
            (base + place, key, prefix + name, parent and base + parent, timeline and base + timeline, *rest)
            for place, name, parent, timeline, rest in prepared.segments
        ],
        tables.links: [(base + source, name, base + target) for source, name, target in prepared.links],
        tables.segment_words: [
            (base + place, own + words, *rest) for place, words, *rest in prepared.segment_words
        ],
    }


def for_id(prepared: "Prepared", id: str, description: "Description | None" = None) -> "Prepared":
    """With the work done that depends on its likely id, so that the writer holds its lock for less long."""
    return replace(prepared, dublin_core=(id, _dublin_core(prepared, id, description)))


def _dublin_core(prepared: "Prepared", id: str, description: "Description | None" = None) -> str:
    from tocai.archive.programme import load_programme
    from tocai.mapping.catalogues.dublin_core import record_of
    from tocai.mapping.catalogues.publishing import dublin_core_additions
    from tocai.mapping.formats import Export
    from tocai.model.licences import rights_iri

    # `formats.write` would also name what is left out, and parse the record again.
    description = description or load_programme(prepared.programme, id)
    statements, *end = Export(record_of(description, id), "application/xml").element.rpartition("</")
    iri = rights_iri(description.metadata.rights)
    added = dublin_core_additions(Publication(), iri) if iri and f">{iri}<" not in statements else ()
    return "".join([statements, *added, *end])


def stored_rows(connection: Connection, table: TableClause, key: int) -> list[tuple[Any, ...]]:
    return list(map(tuple, connection.execute(_own_rows(table), {"owner": key}).all()))


def add_rows(connection: Connection, of_each: Sequence[RowsByTable]) -> Tally:
    """Insert the derived rows of new descriptions, and return what that adds to the totals."""
    for table in DERIVED:
        insert_rows(connection, table, [row for rows in of_each for row in rows[table]])
    return sum((_tally(rows[tallies]) for rows in of_each), Counter())


def remove_rows(connection: Connection, keys: Sequence[int]) -> Tally:
    """Delete the derived rows of these descriptions, and return what that adds to the totals."""
    growth = Counter[tuple[str, ...]]()
    if keys:
        for row in connection.execute(select(tallies).where(tallies.c.description.in_(keys))):
            growth[tuple(row[1:-1])] -= row[-1]
        for table in DERIVED:
            if table not in _BY_SPAN:
                connection.execute(table.delete().where(table.c[0].in_(keys)))
            elif growth or table is tables.properties:
                connection.execute(table.delete().where(_is_owned(table)), [{"owner": key} for key in keys])
    return growth


def replace_rows(connection: Connection, key: int, rows: RowsByTable) -> Tally:
    """Make a description's derived rows these, and return what that adds to the totals."""
    growth = _tally(rows.get(tallies, ()))
    for table, wanted in rows.items():
        stored = stored_rows(connection, table, key)
        if table is tallies:
            growth.subtract(_tally(stored))
        # An edit changes few rows, and reading a row costs a tenth of rewriting it in every index.
        stale = {row[0] for row in set(stored).symmetric_difference(wanted)} if stored else None
        if stale:
            gone = [{"first": first} for first in sorted(stale.intersection(row[0] for row in stored))]
            if gone:
                connection.execute(table.delete().where(table.c[0] == bindparam("first")), gone)
        insert_rows(connection, table, wanted if stale is None else [r for r in wanted if r[0] in stale])
    return {values: count for values, count in growth.items() if count}


def patch_rows(connection: Connection, key: int, before: RowsByTable, after: RowsByTable) -> Tally:
    """Change a description's derived rows as those of an excerpt changed."""
    whole = {table: rows for table, rows in after.items() if rows != before[table] or table is tables.facts}
    for table in (tables.segments, tables.links, tables.segment_words):
        if (rows := whole.pop(table, None)) is not None:
            naming = list(table.c) if table is tables.links else [table.c[0]]
            gone = [
                {c.name: value for c, value in zip(naming, row, strict=False)}
                for row in set(before[table]) - set(rows)
            ]
            if gone:
                connection.execute(table.delete().where(*(c == bindparam(c.name) for c in naming)), gone)
            insert_rows(connection, table, list(set(rows) - set(before[table])))
    if tallies in whole:
        counts = (
            _tally(stored_rows(connection, tallies, key)) + _tally(after[tallies]) - _tally(before[tallies])
        )
        whole[tallies] = [(key, *values, count) for values, count in counts.items()]
    if tables.looks in whole:
        stored, old, new = (
            _looks(rows)
            for rows in (
                stored_rows(connection, tables.looks, key),
                before[tables.looks],
                after[tables.looks],
            )
        )
        data = spliced(stored, old, new)
        whole[tables.looks] = [(key, data)] if data else []
    return replace_rows(connection, key, whole)


def _tally(rows: Sequence[tuple[Any, ...]]) -> Counter[tuple[str, ...]]:
    return Counter({row[1:-1]: row[-1] for row in rows})


def _looks(rows: Sequence[tuple[Any, ...]]) -> bytes:
    return bytes(rows[0][1]) if rows else b""


def add_to_totals(connection: Connection, growth: Tally) -> None:
    """Only under the log's lock, since all descriptions share these rows."""
    if growth:
        rows = [dict(zip(FACETS, values, strict=True), count=count) for values, count in growth.items()]
        connection.execute(_ADD_TO_TOTALS, rows)
    if any(count < 0 for count in growth.values()):
        connection.execute(totals.delete().where(totals.c["count"] == 0))
