"""Writing views to the public store, and taking them out of it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, select

from tocai.archive import index, tables, views
from tocai.archive.commit import log_changes
from tocai.archive.database import in_parts, insert_rows
from tocai.archive.entries import BLANK, access_in
from tocai.archive.public_source import Read
from tocai.archive.tables import descriptions, facts, revisions

if TYPE_CHECKING:
    from tocai.archive.rows import Prepared

_c = descriptions.c
_NAMES = tuple(_c.keys())


def keep(connection: Connection, made: Sequence[tuple[Read, "Prepared | None"]]) -> None:
    """One that was never public leaves no trace. Any other that has no view is a deletion."""
    keys = [read.row.key for read, _ in made]
    held = {row.key: row.counts for row in connection.execute(select(descriptions).where(_c.key.in_(keys)))}
    made = [(read, view) for read, view in made if view or read.row.last_public or read.row.key in held]
    if not made:
        return
    first_change, _ = log_changes(connection, [(r.row.id, r.row.revision, view is None) for r, view in made])
    listed, stored, new = [], [], []
    for change, (read, view) in enumerate(made, first_change):
        row, rows = read.row, _derived_rows(connection, read, view)
        if held.get(row.key, "{}") == "{}":
            new.append(rows)
        else:  # most rows of its segments will stay
            index.add_to_totals(connection, index.replace_rows(connection, row.key, rows))
        columns = _columns(row, view) | {"change": change}
        listed.append(tuple(map(columns.get, _NAMES)))
        stored.append(
            (row.key, row.revision, columns["changed"], None, "publish", view and view.xml, None, None)
        )
    index.remove_rows(connection, [key for key, counts in held.items() if counts == "{}"])
    _drop_records(connection, list(held))
    index.add_to_totals(connection, index.add_rows(connection, new))
    insert_rows(connection, tables.views, [r.embeddings for r, view in made if view and r.embeddings])
    insert_rows(connection, descriptions, listed)
    insert_rows(connection, revisions, stored)


def withdraw(connection: Connection, keys: Sequence[int]) -> None:
    """Until `keep` decides, these are deletions to the indexes. Harvesters must not be shown them."""
    for some in in_parts(keys):
        live = select(_c.key, _c.id, _c.name, _c.revision).where(_c.key.in_(some), ~_c.deleted)
        if not (rows := connection.execute(live).all()):
            continue
        own = [row.key for row in rows]
        first_change, now = log_changes(connection, [(row.id, row.revision, True) for row in rows])
        sets = select(facts).where(facts.c.description.in_(own), facts.c.name == "collection")
        kept = list(map(tuple, connection.execute(sets)))
        index.add_to_totals(connection, index.remove_rows(connection, own))
        _drop_records(connection, own)
        insert_rows(connection, facts, kept)
        blank = BLANK | {"deleted": True, "created": now, "changed": now}
        listed = (blank | row._asdict() | {"change": change} for change, row in enumerate(rows, first_change))
        insert_rows(connection, descriptions, [tuple(map(columns.get, _NAMES)) for columns in listed])


def _drop_records(connection: Connection, keys: Sequence[int]) -> None:
    for table in (descriptions, revisions, tables.views) if keys else ():
        connection.execute(table.delete().where(table.c[0].in_(keys)))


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
