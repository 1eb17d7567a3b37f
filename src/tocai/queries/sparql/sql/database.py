"""A query worker's own read-only connection to the archive."""

import math
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.archive import read_only
from tocai.errors import UnavailableError
from tocai.queries.sparql.sql.address import DatabaseAddress
from tocai.queries.sparql.sql.hints import CATEGORIES, RANGES
from tocai.queries.sparql.sql.values import NotCompilable

if TYPE_CHECKING:
    from tocai.queries.sparql.sql.plans import Plan

SqlRow = tuple[Any, ...]

_RESAMPLE_S = 60
_SAMPLED = "SELECT key FROM descriptions WHERE key % (SELECT max(key) / 16 + 1 FROM descriptions) = 0"
# About 2,500 segments of some sixteen descriptions. That takes 10 ms, and resolves a share of 1 in 2,000.
_SAMPLE = f"""
    DROP TABLE IF EXISTS temp.sample; DROP TABLE IF EXISTS temp.sampled;
    CREATE TEMP TABLE sample AS SELECT kind, {", ".join(CATEGORIES + RANGES)} FROM segments
        WHERE description IN ({_SAMPLED}) AND (key + description) %
            (SELECT max(5, sum(count) / 2500 | 1) FROM tallies WHERE description IN ({_SAMPLED})) = 0
        LIMIT 10000;
    CREATE TEMP TABLE sampled AS SELECT kind, count(*) AS rows FROM sample GROUP BY kind;
    {"".join(f"CREATE INDEX temp.sample_{name} ON sample (kind, {name});" for name in CATEGORIES + RANGES)}
"""


class SQLite:
    dialect = "sqlite"

    def __init__(self, file: Path) -> None:
        self._file = file
        self._connection: sqlite3.Connection | None = None
        self._resample_at = -math.inf

    def statement(self, plan: "Plan", parameters: Mapping[str, Any]) -> str:
        """The plan's SQL, with hints for these constants."""
        if not (estimate := plan.hints.estimate()):
            return _for_sqlite(plan.sql)
        with self._connected() as connection:
            if time.monotonic() > self._resample_at:
                connection.executescript(_SAMPLE)
                self._resample_at = time.monotonic() + _RESAMPLE_S
            shares = connection.execute(_for_sqlite(estimate), parameters).fetchone()
        return _for_sqlite(plan.hints.apply(plan.sql, shares))

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[SqlRow]:
        with self._connected() as connection:
            rows = connection.execute(sql, parameters).fetchall()
            read_only.require_unchanged(connection)
            return rows

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._connection is None or read_only.is_outdated(self._connection):
                self._connection, self._resample_at = self._connect(), -math.inf
            yield self._connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_ERROR", "SQLITE_TOOBIG"):
                raise NotCompilable(str(error)) from None  # an overflow, or too many joins
            self._connection = None
            raise UnavailableError(f"the archive's database failed: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        connection = connect_to_sqlite(self._file)
        # Mapped pages are shared by all workers, and stay warm when a write empties SQLite's own cache.
        # Mapping more gains little, and a busy server would come to hold two thirds of the file.
        connection.execute("PRAGMA mmap_size = 160000000")
        connection.create_function("regexp", 2, matches, deterministic=True)
        return connection


class PostgreSQL:
    dialect = "postgresql"

    def __init__(self, parameters: Mapping[str, Any], seconds: float) -> None:
        # Killing the worker would not stop the server's work, so the server keeps time too, a moment later.
        options = f"-c statement_timeout={round(seconds * 1000) + 500} -c default_transaction_read_only=on"
        self._parameters = {**parameters, "options": f"{parameters.get('options', '')} {options}"}
        self._connection: Any = None

    def statement(self, plan: "Plan", parameters: Mapping[str, Any]) -> str:
        return _for_psycopg(plan.sql)

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[SqlRow]:
        import psycopg

        while True:
            is_fresh = self._connection is None
            try:
                if is_fresh:
                    self._connection = psycopg.connect(
                        **self._parameters, autocommit=True, prepare_threshold=None
                    )
                    # A cancelled query then ends with its worker. Old servers, and Windows, refuse this.
                    with suppress(psycopg.ProgrammingError, psycopg.DataError):
                        self._connection.execute("SET client_connection_check_interval = 250")
                return list(self._connection.execute(sql, parameters).fetchall())
            except psycopg.OperationalError as error:
                self._connection = None
                if is_fresh:  # a connection from before the server's restart deserves another try
                    raise UnavailableError("the archive's database does not answer; retry later") from error
            except psycopg.Error as error:
                raise NotCompilable(str(error)) from None  # an overflow, or a server built without ICU


def connect(address: DatabaseAddress, seconds: float) -> SQLite | PostgreSQL:
    return SQLite(address.file) if address.file else PostgreSQL(dict(address.server), seconds)


def connect_to_sqlite(file: Path, **options: Any) -> sqlite3.Connection:
    connection = read_only.connect_to_read(file, cached_statements=512, **options)
    connection.execute("PRAGMA cache_size = -16000")
    connection.execute("PRAGMA temp_store = MEMORY")  # sorting counts towards the query's limit of memory
    for name, change in (("lower", str.lower), ("upper", str.upper)):
        connection.create_function(
            f"unicode_{name}", 1, lambda text, change=change: text and change(text), deterministic=True
        )
    return connection


def _for_sqlite(sql: str) -> str:
    return sql.replace("strpos(", "instr(")


@lru_cache(512)
def _for_psycopg(sql: str) -> str:
    return re.sub(r"@(\w+)", r"%(\1)s", sql.replace("@base", "CAST(@base AS TEXT)"))


_pattern = lru_cache(64)(re.compile)


def matches(pattern: str, text: str | None) -> bool | None:
    return None if text is None else _pattern(pattern).search(text) is not None
