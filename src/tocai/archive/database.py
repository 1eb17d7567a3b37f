"""Connections and transactions, to a folder's SQLite file or to PostgreSQL."""

import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    Connection,
    Engine,
    QueuePool,
    TableClause,
    create_engine,
    event,
    exc,
    inspect,
    make_url,
    select,
)

from tocai.archive import read_only, words
from tocai.archive.caches import Caches
from tocai.archive.failures import READ_ONLY, error_code, explained
from tocai.archive.tables import FORMAT, metadata, settings
from tocai.errors import InputError, ReadOnlyError, UnavailableError

FILE_NAME = "archive.sqlite"
REBUILT = "rebuilt"  # a setting while a migration lasts: the last key whose derived rows are there
WAIT_S = 120  # for another writer; the longest write, of a description at the size limit, takes seconds
_CREATION_LOCK, _LOG_LOCK = 0x70CA1_0, 0x70CA1_1  # PostgreSQL's advisory locks are named by numbers
# A host that loses power closes no connection, and the system would wait hours for its answer.
_NETWORK_LIMITS = {
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "4",
    "tcp_user_timeout": "60000",
}
_MAY_WRITE = (
    "SELECT has_table_privilege('changes', 'INSERT') AND current_setting('transaction_read_only') = 'off'"
)
_VALUES_AT_ONCE = 5000  # both databases limit a statement's values: SQLite to 32,766

T = TypeVar("T")


class Database:
    """Nothing is created before the first write: until then, readers see an empty archive."""

    def __init__(self, location: str | os.PathLike[str], migrate: Callable[["Database"], None]) -> None:
        self.location, self._migrate = os.fspath(location), migrate
        self.folder = None if "://" in self.location else Path(self.location).expanduser().absolute()
        self.file = self.folder / FILE_NAME if self.folder else None  # or a copy; see `_open_newer_copy`
        self._caches = Caches(self.folder)
        self._engine = _sqlite(self.file) if self.file else _postgresql(self.location)
        self._stand_in: Engine | None = None
        self._identity: dict[str, str] = {}
        self._lock = threading.Lock()
        self._writing = threading.local()

    @property
    def name(self) -> str:
        """The location, without any password."""
        return (
            self.location
            if self.folder
            else self._engine.url.set(drivername="postgresql", query={}).render_as_string()
        )

    @property
    def identity(self) -> dict[str, str]:
        """The archive's `iri` and `instance`; empty while there is no archive. An older one is migrated."""
        if not self._identity and self._may_exist():
            with explained(), self._engine.connect() as connection:
                identity = self.read_identity(connection)
            if identity and (identity["format"] != str(FORMAT) or REBUILT in identity):
                if self._is_writable():
                    self._migrate(self)
                else:
                    self._open_newer_copy()
                return self.identity
            self._identity = identity
        return self._identity

    @property
    def cache_dir(self) -> Path:
        """Where this host keeps what it derives from the archive. It may be deleted, or not yet made."""
        return self.cache_of(self.identity["instance"]) if self.identity else self._caches.scratch

    def cache_of(self, instance: str) -> Path:
        return self._caches.root / instance

    @property
    def is_read_only(self) -> bool:
        return bool(self.identity) and not self._is_writable()

    def require_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError(READ_ONLY)

    @property
    def engine(self) -> Engine:
        return self._engine if self.identity else self._empty()

    def create(self) -> None:
        if self.identity:
            return
        if self.folder:
            with explained():
                self._create_file(self.folder)
        with self.reshaping() as connection:
            if not self.read_identity(connection):
                create_tables(connection)
                instance = uuid.uuid4()
                values = {"format": FORMAT, "iri": f"urn:tocai:{instance}:", "instance": instance}
                connection.execute(
                    settings.insert(), [{"name": name, "value": str(v)} for name, v in values.items()]
                )

    @contextmanager
    def reshaping(self) -> Iterator[Connection]:
        """A transaction for making or migrating the archive, which one process does at a time."""
        with explained(), self._engine.connect() as connection:
            _begin_writing(connection)
            _lock(connection, _CREATION_LOCK)
            yield connection
            connection.commit()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that sees one moment of the archive, and waits for no writer."""
        with explained(), self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN"
                if connection.dialect.name == "sqlite"
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            driver = connection.connection.driver_connection
            try:
                yield connection
            finally:
                read_only.require_unchanged(driver)

    def latest_change(self) -> Sequence[Any] | None:
        """The last row of the log. Most requests ask, so it skips SQLAlchemy, at a fifth of the cost."""
        engine = self.engine
        failure = engine.dialect.loaded_dbapi.Error
        with explained():
            try:
                with closing(engine.raw_connection()) as driver:
                    (cursor := driver.cursor()).execute("SELECT * FROM changes ORDER BY number DESC LIMIT 1")
                    return next(iter(cursor.fetchall()), None)
            except failure as error:
                raise exc.DBAPIError.instance(None, None, error, failure) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or not at all.

        Inside another of this thread's it is part of that one, which it would otherwise wait for.
        """
        if outer := getattr(self._writing, "connection", None):
            yield outer
            return
        self.create()
        if self.file:  # PostgreSQL says so itself
            self.require_writable()
        with explained(writing=True), self._engine.connect() as connection:
            _begin_writing(connection)
            self._writing.connection = connection
            try:
                yield connection
            finally:
                self._writing.connection = None
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()
        if self._stand_in:
            self._stand_in.dispose()
        self._caches.close()

    def _is_writable(self) -> bool:
        if self.file:
            return self.file.parent == self.folder and read_only.is_writable(self.file)
        with explained(), self._engine.connect() as connection:
            return bool(connection.exec_driver_sql(_MAY_WRITE).scalar())

    def _open_newer_copy(self) -> None:
        """A read-only archive of an older format is read through a migrated copy."""
        if self.folder is None:
            raise ReadOnlyError(
                f"{self.name}: the archive has an older format; open it once with a role that may write"
            )
        folder = read_only.private_copy(self.folder / FILE_NAME, self._caches.root)
        with closing(Database(folder, self._migrate)) as copy:
            copy.create()
        self._engine.dispose()
        self.file = folder / FILE_NAME
        self._engine = _sqlite(self.file)

    def _may_exist(self) -> bool:
        if self.folder is None:
            return True
        try:
            (self.folder / FILE_NAME).stat()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise InputError(
                f"{self.name}: {error.strerror}; give the folder that holds the archive"
            ) from None
        return True

    def read_identity(self, connection: Connection) -> dict[str, str]:
        if not inspect(connection).has_table(settings.name):
            return {}
        wanted = settings.c.name.in_(["format", "iri", "instance", REBUILT])
        identity = {row.name: row.value for row in connection.execute(select(settings).where(wanted))}
        if identity.get("format") not in {str(number) for number in range(1, FORMAT + 1)}:
            raise InputError(
                f"{self.name}: the archive has format {identity.get('format')} and this release reads "
                f"formats up to {FORMAT}; upgrade tocai to open it"
            )
        return identity

    def _create_file(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            sqlite3.connect(folder / FILE_NAME).close()
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", error)
            raise UnavailableError(f"{self.name}: cannot make an archive here ({cause})") from None
        with self._engine.connect() as connection:
            _when_free(connection, "PRAGMA journal_mode = WAL")

    def _empty(self) -> Engine:
        with self._lock:
            if self._stand_in is None:
                self._stand_in = create_engine("sqlite://", creator=_empty_connection, poolclass=QueuePool)
            return self._stand_in


def create_tables(connection: Connection) -> None:
    """Make whichever tables and indexes are missing."""
    indexes = [index for table in metadata.sorted_tables for index in table.indexes]
    for index in indexes:
        index.dialect_options[connection.dialect.name]["where"] = index.info.get("where")
    metadata.create_all(connection)
    for index in indexes:
        index.create(connection, checkfirst=True)
    words.create_indexes(connection)


def lock_log(connection: Connection) -> None:
    """Hold off other writers until the commit, so that changes commit in the order of their numbers."""
    _lock(connection, _LOG_LOCK)


def insert_rows(connection: Connection, table: TableClause, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows by each driver's bulk route, which is several times quicker than SQLAlchemy's."""
    if not rows:
        return
    target = f"""{table.name} ({", ".join(f'"{column.name}"' for column in table.c)})"""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({','.join('?' * len(table.c))})", rows)
        return
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except driver.Error as error:
        raise exc.DBAPIError.instance(None, None, error, driver.Error) from error


def in_parts(values: Sequence[T], size: int = _VALUES_AT_ONCE) -> list[Sequence[T]]:
    """By default, as many as one statement may name."""
    return [values[at : at + size] for at in range(0, len(values), size)]


def printable(text: str) -> str:
    text = text[:300]
    return text if text.isprintable() else "".join(each if each.isprintable() else "?" for each in text)


def _sqlite(file: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        options: dict[str, Any] = {"timeout": WAIT_S, "isolation_level": None, "check_same_thread": False}
        if not read_only.is_writable(file):
            return read_only.connect_to_read(file, **options)
        connection: sqlite3.Connection = sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, **options)
        # An add changes some thousand pages, so the default cache and checkpoint interval are both too small.
        # On macOS only `fullfsync` makes the drive empty its own cache.
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;"
            "PRAGMA secure_delete = FAST; PRAGMA cache_size = -32000;"
            "PRAGMA journal_size_limit = 100000000; PRAGMA wal_autocheckpoint = 10000"
        )
        return connection

    def renew_if_outdated(connection: object, *_: object) -> None:
        if read_only.is_outdated(connection):
            raise exc.DisconnectionError

    # Last in, first out: the connection with the warmest cache serves next.
    engine = create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, pool_size=8, pool_use_lifo=True
    )
    event.listen(engine, "checkout", renew_if_outdated)
    return engine


def _empty_connection() -> Any:
    driver = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with create_engine("sqlite://").begin() as model:
        create_tables(model)
        model.connection.driver_connection.backup(driver)  # type: ignore[union-attr]
    return driver


def _postgresql(location: str) -> Engine:
    if not location.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        scheme = location.partition(":")[0]
        raise InputError(f"an archive is a folder or a postgresql:// address, not {scheme}://")
    try:
        url = make_url(location).set(drivername="postgresql+psycopg")
        # Compiling a query to machine code takes longer than any of ours runs.
        options = f"-c jit=off -c lock_timeout={WAIT_S}s {url.query.get('options', '')}"
        return create_engine(
            url.update_query_dict({**_NETWORK_LIMITS, **url.query, "options": options}),
            connect_args={"client_encoding": "utf8", "prepare_threshold": None},
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=24,
        )
    except (ValueError, exc.ArgumentError):
        raise InputError("the archive's address should read postgresql://USER@HOST:PORT/DATABASE") from None
    except ImportError:
        raise UnavailableError("PostgreSQL needs its driver: pip install 'tocai[postgres]'") from None


def _begin_writing(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        _when_free(connection, "BEGIN IMMEDIATE")
    else:
        connection.begin()


def _lock(connection: Connection, name: int) -> None:
    if connection.dialect.name != "sqlite":  # which has one writer at a time
        # A host that vanishes while it has the lock must not hold the others off for ever.
        limit = f"set_config('idle_in_transaction_session_timeout', '{WAIT_S // 2}s', true)"
        connection.exec_driver_sql(f"SELECT {limit}, pg_advisory_xact_lock({name})")


def _when_free(connection: Connection, statement: str) -> None:
    """Wait for SQLite's write lock in short turns, since Ctrl-C cannot break its own wait."""
    deadline = time.monotonic() + WAIT_S
    connection.exec_driver_sql("PRAGMA busy_timeout = 50")
    try:
        while True:
            try:
                connection.exec_driver_sql(statement)
                return
            except exc.OperationalError as error:
                if not error_code(error).startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_S * 1000}")
