"""Copying an archive whole, as it is at one moment, to a folder or to PostgreSQL."""

import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from tocai.archive import index, tables
from tocai.archive.database import FILE_NAME, insert_rows
from tocai.archive.maintenance import require_archive
from tocai.archive.rebuilding import recount, rederive, rewrite
from tocai.archive.store import Store
from tocai.archive.tables import descriptions, settings
from tocai.errors import ConflictError, UnavailableError

# The facts are derived too, but those of removed descriptions cannot be derived again.
_COPIED = [
    table for table in tables.metadata.sorted_tables if table is tables.facts or table not in index.DERIVED
]


def backup(
    store: Store, destination: str | os.PathLike[str], progress: Callable[[float], None] | None = None
) -> int:
    """Return how many descriptions the copy has. Writers go on meanwhile; a copy that fails leaves none."""
    require_archive(store)
    with Store(destination) as copy:
        folder = copy.database.folder
        if copy.exists and (folder or copy.head()):
            raise ConflictError(
                f"{copy.database.name}: holds an archive already; give a new folder or an empty database"
            )
        if folder is None:
            _copy_rows(store, copy, progress)
            return copy.count()
        with _staging(folder) as staging:
            if store.database.folder:
                _copy_questions(store.database.folder, folder)
                _copy_file(store, staging / FILE_NAME)
            with Store(staging) as staged:
                if not store.database.folder:
                    _copy_rows(store, staged, progress)
                with staged.database.write() as connection:
                    _renew_instance(connection)
                return staged.count()


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A place to build the file, from which it moves into the folder once it is whole."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as staging:
            yield Path(staging)
            with (Path(staging) / FILE_NAME).open("r+b") as file:
                os.fsync(file.fileno())
            (Path(staging) / FILE_NAME).rename(folder / FILE_NAME)
    except OSError as error:
        raise UnavailableError(f"{folder}: cannot write the backup ({error.strerror or error})") from None


def _copy_questions(source: Path, folder: Path) -> None:
    """The saved questions that users keep in the archive's folder."""
    if (source / "questions").is_dir():
        shutil.copytree(source / "questions", folder / "questions", dirs_exist_ok=True)


def _copy_file(store: Store, file: Path) -> None:
    with store.read() as connection, closing(sqlite3.connect(file)) as target:
        connection.execute(select(settings)).all()  # from here on, the snapshot holds
        source: Any = connection.connection.driver_connection
        try:
            source.backup(target, pages=4096, progress=lambda *_: None)  # the callback lets Ctrl-C in
        except sqlite3.Error as error:
            raise UnavailableError(f"{file.parents[1]}: cannot write the backup ({error})") from None


def _copy_rows(store: Store, copy: Store, progress: Callable[[float], None] | None) -> None:
    with store.read() as source, copy.database.write() as target:
        for table in _COPIED:
            target.execute(table.delete())
            # A few at a time, since a row may hold megabytes.
            rows = source.execute(select(table).execution_options(yield_per=_rows_at_once(table)))
            for some in rows.partitions():
                insert_rows(target, table, list(map(tuple, some)))
        listed = source.execute(select(descriptions).order_by(descriptions.c.key)).all()
        for done, row in enumerate(listed, 1):
            rewrite(target, row, rederive(source, row))
            if progress:
                progress(done / len(listed))
        recount(target)
        _renew_instance(target)
        if listed and target.dialect.name == "postgresql":
            target.execute(
                select(func.setval(func.pg_get_serial_sequence("descriptions", "key"), listed[-1].key))
            )


def _rows_at_once(table: Table) -> int:
    return 8 if table in (tables.upload_parts, tables.revisions, tables.views) else 1000


def _renew_instance(connection: Connection) -> None:
    """The copy keeps the IRIs, but its changes will be its own, so no cache may serve both."""
    connection.execute(settings.update().where(settings.c.name == "instance"), {"value": str(uuid.uuid4())})
