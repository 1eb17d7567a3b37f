"""Opening an archive that an earlier release wrote.

One transaction reshapes the tables that hold the record, and empties the derived ones. Those are then
filled in short transactions, each of which notes how far it got. So a process may be killed at any point, and
any number may start at once: whoever opens the archive next takes up the work.
"""

import logging
import shutil
import time
import uuid
from collections.abc import Callable

from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.schema import CreateColumn

from tocai.archive import index, places
from tocai.archive.database import REBUILT, Database, create_tables
from tocai.archive.history import parse, read_xml
from tocai.archive.migrations import from_format_1
from tocai.archive.rebuilding import recount, rewrite
from tocai.archive.rows import prepare
from tocai.archive.tables import FORMAT, descriptions, revisions, settings, totals
from tocai.errors import TocaiError

# By the format that each begins from. A step needs to look after no derived table or column.
STEPS: dict[int, Callable[[Connection], None]] = {1: from_format_1.reshape}

_TURN_S = 1  # of rebuilding in one transaction

_log = logging.getLogger(__name__)


def migrate(database: Database) -> None:
    with database.reshaping() as connection:
        identity = database.read_identity(connection)
        is_older = int(identity["format"]) < FORMAT
        if is_older:
            count = connection.scalar(select(func.count()).select_from(descriptions))
            _log.warning(
                "bringing the archive from format %s to %d, once; it has %s descriptions",
                *(identity["format"], FORMAT, f"{count:,}"),
            )
            _reshape(connection, int(identity["format"]))
    if is_older:
        shutil.rmtree(database.cache_of(identity["instance"]), ignore_errors=True)
    is_done = False
    while not is_done:
        with database.reshaping() as connection:
            is_done = _rebuild_some(connection)


def _reshape(connection: Connection, format: int) -> None:
    for table in (*index.DERIVED, totals):
        connection.exec_driver_sql(f"DROP TABLE IF EXISTS {table.name}")
    for kept in (descriptions, revisions):
        present = {column["name"] for column in inspect(connection).get_columns(kept.name)}
        for column in (column for column in kept.c if column.name not in present):
            connection.exec_driver_sql(
                f"ALTER TABLE {kept.name} ADD {CreateColumn(column).compile(connection)}"
            )
    for number in range(format, FORMAT):
        STEPS[number](connection)
    create_tables(connection)
    # A new instance, so that no host's cache of the old indexes is used.
    values = {"format": FORMAT, "instance": uuid.uuid4(), REBUILT: 0}
    connection.execute(settings.delete().where(settings.c.name.in_(values)))
    connection.execute(settings.insert(), [{"name": name, "value": str(v)} for name, v in values.items()])


def _rebuild_some(connection: Connection) -> bool:
    """True once all is rebuilt."""
    own = settings.c.name == REBUILT
    if (done := connection.scalar(select(settings.c.value).where(own))) is None:
        return True
    deadline = time.monotonic() + _TURN_S
    rest = select(descriptions).where(descriptions.c.key > int(done)).order_by(descriptions.c.key)
    rows = connection.execute(rest.limit(1000)).all()
    for row in rows:
        try:
            # A removed description stays in the collections of its last revision.
            rewrite(
                connection, row, prepare(parse(read_xml(connection, row, row.revision - row.deleted), row.id))
            )
        except TocaiError as error:  # its bytes stay as they are, and `check` reports it
            _log.warning("%s could not be indexed: %s", row.id, error)
        if row.deleted:
            rewrite(connection, row, None)
        places.mark(connection, row.key)
        if row is rows[-1] or time.monotonic() > deadline:
            connection.execute(settings.update().where(own), {"value": str(row.key)})
            return False
    recount(connection)
    connection.execute(settings.delete().where(own))
    return True
