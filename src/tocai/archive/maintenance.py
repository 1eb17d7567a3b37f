"""Checking an archive against its XML, and rebuilding what is derived. Both are safe while it is in use."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, TableClause, exists, func, select

from tocai.archive import index, seals, slices, tables, words
from tocai.archive.commit import log_change
from tocai.archive.database import create_tables, lock_log
from tocai.archive.history import damaged_revisions
from tocai.archive.rebuilding import recount, rederive, rewrite, sums
from tocai.archive.rows import Prepared
from tocai.archive.store import Store
from tocai.archive.tables import changes, descriptions, places, totals, upload_parts, uploads
from tocai.errors import InputError, NotFoundError, ReadOnlyError, TocaiError, UnavailableError
from tocai.mapping.syntax.collector import collector_paused
from tocai.workers.limits import UNLIMITED
from tocai.workers.pool import WorkerPool

_BYTES_WORTH_A_WORKER = 4 << 20  # of XML, which takes as long to inspect as a worker to start
_MOST_WORKERS = 8
_SEALED_SHARE = 0.1  # of the time that deriving takes


def check(store: Store, cores: int = 1) -> list[str]:
    """A line for each problem; none if every revision is whole and every index equals a rebuild."""
    require_archive(store)
    with store.read() as connection:
        if connection.dialect.name == "sqlite":
            damage = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars().all()
            if damage != ["ok"]:
                return [f"the database is damaged: {' '.join(line.split())}" for line in damage]
        problems = list(_shared_problems(connection))
    with suppress(ReadOnlyError), store.database.write() as connection:  # SQLite counts this test as a write
        problems += [f"the text index {name} is damaged" for name in words.damaged_indexes(connection)]
    return problems + _of_each(store, "check", cores)


def reindex(store: Store, cores: int = 1) -> int:
    """Rebuild whatever differs from the XML, and return how many descriptions there are."""
    require_archive(store)
    with store.database.write() as connection:
        create_tables(connection)
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("REINDEX")
        words.rebuild_indexes(connection)
    unreadable = _of_each(store, "mend", cores)
    with store.database.write() as connection:
        lock_log(connection)
        for table in index.DERIVED:
            connection.execute(table.delete().where(_is_stray(table)))
        recount(connection)
    if unreadable:
        raise UnavailableError(f"{len(unreadable)} could not be indexed, the rest were: {unreadable[0]}")
    return store.count()


def require_archive(store: Store) -> None:
    if not store.exists:
        raise NotFoundError(f"{store.database.name}: there is no archive here; check --archive")


class _Finding(NamedTuple):
    stale: Sequence[str] = ()  # the parts that differ from a rebuild
    rebuilt: Prepared | None = None
    proven: str | None = None  # a seal that it has earned and lacks


class Inspector:
    """Works on one description at a time, here or in a worker. Each method gives a line for each problem."""

    def __init__(self, store: Store | str) -> None:
        self._store = Store(store) if isinstance(store, str) else store

    @collector_paused()
    def check(self, key: int) -> list[str]:
        with self._store.read() as connection:
            row = _row(connection, key)
            damaged = damaged_revisions(connection, row)
            problems = [*_log_problems(connection, row), *damaged.values()]
            try:
                found = _Finding() if row.revision in damaged else _compared(connection, row)
            except (InputError, NotFoundError, UnavailableError) as error:
                return [*problems, str(error)]
        if found.stale:
            stale = ", ".join(found.stale)
            problems.append(f"{row.id}: its {stale} differ from its XML; `tocai reindex` mends that")
        self._seal(key, found.proven)
        return problems

    @collector_paused()
    def mend(self, key: int) -> list[str]:
        with self._store.read() as connection:  # parsing takes longest, so other writers go on meanwhile
            row = _row(connection, key)
            try:
                stale, prepared, proven = _compared(connection, row)
            except TocaiError as error:
                return [str(error)]
        if not stale:
            self._seal(key, proven)
            return []
        with self._store.database.write() as connection:
            # Or it has just been indexed anew. Its revision would not tell: a purge counts from 1 again.
            if _row(connection, key, lock=True).change == row.change:
                growth = rewrite(connection, row, prepared)
                change, now = log_change(connection, row.id, row.revision, deleted=row.deleted)
                index.add_to_totals(connection, growth)
                own = descriptions.update().where(descriptions.c.key == key)
                connection.execute(own, {"change": change, "changed": now})
        return []

    def _seal(self, key: int, digest: str | None) -> None:
        if digest:
            with suppress(ReadOnlyError), self._store.database.write() as connection:
                seals.put(connection, key, digest)


def _of_each(store: Store, method: Literal["check", "mend"], cores: int) -> list[str]:
    with store.read() as connection:
        c, has_seal = descriptions.c, exists().where(tables.seals.c.description == descriptions.c.key)
        rows = connection.execute(select(c.key, func.coalesce(c.xml_size, 0), has_seal)).all()
    keys = sorted(key for key, *_ in rows)
    work = sum(size * _SEALED_SHARE if is_sealed else size for _, size, is_sealed in rows)
    size = min(cores, _MOST_WORKERS, int(work // _BYTES_WORTH_A_WORKER))
    if size < 2:
        return list(chain.from_iterable(map(getattr(Inspector(store), method), keys)))
    # The processes are killed first, so that the threads have nothing to wait for.
    with (
        ThreadPoolExecutor(size) as threads,
        WorkerPool(
            f"{__name__}:Inspector", store.location, limits=UNLIMITED, size=size, trusted=True
        ) as workers,
    ):
        return list(chain.from_iterable(threads.map(partial(workers.call, method), keys)))


def _row(connection: Connection, key: int, *, lock: bool = False) -> Row[Any]:
    query = select(descriptions).where(descriptions.c.key == key)
    return connection.execute(query.with_for_update() if lock else query).one()


def _is_stray(table: TableClause) -> ColumnElement[bool]:
    return ~exists().where(descriptions.c.key == index.owner(table)).correlate(table)


def _shared_problems(connection: Connection) -> Iterator[str]:
    count, head = connection.execute(select(func.count(), func.max(changes.c.number))).one()
    if count != (head or 0):
        yield f"the change log lacks {head - count} of its {head} changes"
    for table in index.DERIVED:
        if strays := connection.scalar(select(func.count()).select_from(table).where(_is_stray(table))):
            yield f"{table.name} has {strays} rows of no description"
    if set(connection.execute(select(totals))) != set(connection.execute(sums())):
        yield "the totals of segments differ from a recount"
    stored = select(func.sum(func.length(upload_parts.c.data))).where(upload_parts.c.upload == uploads.c.id)
    whole = select(uploads.c.id).where(uploads.c.size == stored.scalar_subquery())
    lacking = select(descriptions.c.id).where(
        descriptions.c.key == places.c.description,
        places.c.upload.is_not(None),
        places.c.upload.not_in(whole),
    )
    for id in connection.scalars(lacking):
        yield f"{id}: its uploaded media is not whole"


def _log_problems(connection: Connection, row: Row[Any]) -> Iterator[str]:
    logged = select(changes.c.id, changes.c.revision, changes.c.deleted).where(changes.c.number == row.change)
    if connection.execute(logged).first() != (row.id, row.revision, row.deleted):
        yield f"{row.id}: the change log lacks its latest change"


def _compared(connection: Connection, row: Row[Any]) -> _Finding:
    stored = seals.Derived.stored(connection, row)
    digest = (
        stored.digest(seals.record_of(connection, row))
        if stored.rows[tables.segments] and not row.deleted
        else None
    )
    if seals.is_sealed(connection, row.key, digest):
        return _Finding()
    prepared = rederive(connection, row, was_sliced=bool(stored.slices))
    wanted = index.derived_rows(connection, row.key, row.id, prepared)
    stale = [table.name for table, rows in wanted.items() if set(rows) != set(stored.rows[table])]
    if prepared and not prepared.columns.items() <= stored.columns.items():
        stale.insert(0, "list entry's fields")
    if prepared and not slices.are_alike(prepared.slices, stored.slices):
        stale.append(tables.slices.name)
    return _Finding(stale, prepared, None if stale else digest)
