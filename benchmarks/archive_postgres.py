"""Search, the flagship question and adding on PostgreSQL, at 1,000 and 10,000 programmes.

`python -m benchmarks.archive_postgres` starts a server of its own and needs 8 GB of disk. The first thousand
are the corpus, moved in by `backup`. The rest are nine copies of those, made row by row in SQL under new ids,
so every value is ten times as frequent and no more varied.
"""

import argparse
import statistics
from contextlib import ExitStack
from functools import partial

import psycopg
from sqlalchemy import make_url

from benchmarks import corpus
from benchmarks.archive_growth import SEARCHES, add_costs, median_ms
from benchmarks.harness import call, print_table
from tests.databases import Postgres
from tocai.archive import index, tables
from tocai.archive.backup import backup
from tocai.archive.database import create_tables
from tocai.archive.maintenance import recount
from tocai.archive.store import Store
from tocai.queries.limits import Limits
from tocai.queries.sparql.engine import SparqlEngine

SIZE, COPIES = 1000, 10
SETTINGS = ("shared_buffers=2GB", "random_page_cost=1.1", "maintenance_work_mem=1GB", "max_wal_size=8GB")
FLAGSHIP = """SELECT ?goal ?start (MAX(?level) AS ?lufs) WHERE {
  ?goal a tocai:Event ; tocai:label "goal" ; tocai:start ?start ; tocai:nearPeak/tocai:loudness ?level
} GROUP BY ?goal ?start ORDER BY DESC(?lufs)"""

_SEGMENT_KEYS = f"+ copy * {SIZE * tables.KEY_SPAN}"
_SHIFTS = {
    **dict.fromkeys(["description", "descriptions.key", "descriptions.change"], f"+ copy * {SIZE}"),
    **dict.fromkeys(["changes.number", "programme_words.rowid"], f"+ copy * {SIZE}"),
    **dict.fromkeys(["segments.key", "parent", "source", "target", "segment_words.rowid"], _SEGMENT_KEYS),
}


def multiply(store):
    """Indexes are built afterwards, which is far quicker and leaves them more compact than use would."""
    with store.database.write() as connection:
        for table in (tables.segments, tables.links):
            for dropped in table.indexes:
                dropped.drop(connection)
        for table in (tables.descriptions, tables.revisions, tables.changes, *index.DERIVED):
            values = ", ".join(_copied(table.name, column.name) for column in table.c)
            copies = f"generate_series(1::bigint, {COPIES - 1}) copy"
            connection.exec_driver_sql(
                f"INSERT INTO {table.name} SELECT {values} FROM {copies}, {table.name} ORDER BY 1"
            )
        connection.exec_driver_sql(f"SELECT setval('descriptions_key_seq', {SIZE * COPIES})")
        recount(connection)
        create_tables(connection)


def _copied(table, column):
    if f"{table}.{column}" in ("descriptions.id", "descriptions.name", "changes.id", "segments.name"):
        return f"copy || {column}"
    return f'"{column}" {_SHIFTS.get(f"{table}.{column}", _SHIFTS.get(column, ""))}'


def archives(server):
    """The two archives, made unless the server has them."""
    small, large = (make_url(server).set(database=f"tocai_{size}") for size in (SIZE, SIZE * COPIES))
    stores = [Store(url.render_as_string(hide_password=False)) for url in (small, large)]
    with psycopg.connect(server, autocommit=True) as admin:
        present = {name for (name,) in admin.execute("SELECT datname FROM pg_database")}
        if small.database not in present:
            admin.execute(f"CREATE DATABASE {small.database}")
            cost = call(partial(backup, Store(corpus.archive(SIZE)), stores[0].location))
            print(f"Moving {SIZE:,} programmes from SQLite took {cost.wall_s:.0f} s.\n")
        if large.database not in present:
            admin.execute(f"CREATE DATABASE {large.database} TEMPLATE {small.database}")
            multiply(stores[1])
    for store in stores:
        with psycopg.connect(store.location, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
    return stores


def flagship_ms(store, ending):
    with SparqlEngine(store, Limits(rows=100_000)) as engine:
        ask = partial(engine.query, FLAGSHIP + ending)
        assert ask().engine == "sql" and not ask().truncated
        return 1000 * statistics.median(call(ask).wall_s for _ in range(5))


def gigabytes(store):
    with store.read() as connection:
        return connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar() / 1e9


def main(server):
    stores = archives(server)
    measures = {
        **{
            f"search: {name}, ms": partial(median_ms, question=question)
            for name, question in SEARCHES.items()
        },
        "flagship in SPARQL, every row, ms": partial(flagship_ms, ending=""),
        "flagship in SPARQL, first 50, ms": partial(flagship_ms, ending=" LIMIT 50"),
        "database, GB": gigabytes,
    }
    rows = [(name, *map(measure, stores)) for name, measure in measures.items()]
    rows.append(("adding one hour, ms", *(wall for wall, _ in add_costs(stores))))
    # The next tenfold is taken to cost what the last did, or the same where it cost less.
    estimated = [(name, small, large, large * max(1, large / small)) for name, small, large in rows]
    print_table(["", "1,000 programmes", "10,000 programmes", "100,000 hours (estimate)"], estimated)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", metavar="URL", help="a PostgreSQL of yours, where the archives are kept")
    with ExitStack() as stack:
        main(
            parser.parse_args().server
            or stack.enter_context(Postgres(*SETTINGS, durable=True)).url("postgres")
        )
