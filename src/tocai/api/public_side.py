"""The archive as visitors have it: the store of public views, kept in step, with engines of its own."""

from __future__ import annotations

import errno
import logging
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.api.ingest.pool import Task, completed, processes
from tocai.archive.database import FILE_NAME, WAIT_S
from tocai.archive.locks import locked
from tocai.archive.public_store import BEHIND, Batch, Position, PublicStore, latest_position
from tocai.errors import TocaiError, UnavailableError
from tocai.model import access
from tocai.workers.cores import cores

if TYPE_CHECKING:
    from tocai.api.services import Services

FOLDER = "public"  # in the cache

_WORTH_PROCESSES = 3  # batches

_log = logging.getLogger(__name__)


class PublicSide:
    def __init__(self, staff: Services) -> None:
        self._staff, self._source = staff, staff.store
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._opened: tuple[PublicStore, Services] | None = None
        self._reached: Position | None = None
        self._completed: tuple[PublicStore, Position] | None = None
        self.is_made_in_background = False

    @property
    def root(self) -> Path:
        return self._source.cache_dir / FOLDER

    def current(self) -> Services:
        """It never has an outdated view. If they are made in the background, it may still lack some."""
        return self._followed()[1] if self.is_made_in_background else self.complete()

    def if_current(self) -> Services | None:
        """What `current` gives, or None if that means waiting. PostgreSQL is too far away to ask."""
        reached, opened = self._reached, self._opened
        if not (opened and self.is_made_in_background and self._source.database.file):
            return None
        is_current = reached == latest_position(self._source, access.today()) and opened[0].folder.exists()
        return opened[1] if is_current else None

    def complete(self) -> Services:
        """With every write so far, and every embargo that has lifted."""
        store, services, position = self._followed()
        if (store, position) != self._completed:
            while store.owed_batches():
                self._make_owed(store)
            self._completed = store, position
        return services

    def rebuild(self) -> None:
        """From nothing, if this host has ever had visitors."""
        if self.root.exists():
            with self._alone():
                self._close_store()
                for folder in self.root.iterdir():
                    _delete(folder)
            self.complete()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._close_store()

    def warm(self) -> None:
        try:
            self.complete().warm()
        except TocaiError as error:
            _log.info("the first visitors will have to wait: %s", error)

    def _followed(self) -> tuple[PublicStore, Services, Position]:
        now = datetime.now(UTC)
        wanted, reached, opened = latest_position(self._source, access.today()), self._reached, self._opened
        if not (opened and wanted == reached and opened[0].folder.exists()):
            with self._alone():
                wanted = latest_position(self._source, access.today())
                opened = self._open(wanted)
                if opened[0].position() != wanted:
                    opened[0].follow(wanted)
                self._reached = wanted
        store, services = opened
        store.checked = max(store.checked, now)
        return store, services, wanted

    def _open(self, wanted: Position) -> tuple[PublicStore, Services]:
        """Each store has a folder of a new name, so that other processes can tell when theirs has gone."""
        while True:
            if not (self._opened and self._opened[0].folder.exists()):
                self._close_store()
                folder = min(self.root.iterdir(), default=self.root / uuid.uuid4().hex)
                store = PublicStore(self._source, folder).create()
                self._opened = store, self._staff.for_visitors(store)
            if self._opened[0].can_reach(wanted):
                return self._opened
            folder = self._opened[0].folder
            self._close_store()
            _delete(folder)

    def _close_store(self) -> None:
        opened, self._opened, self._reached = self._opened, None, None
        if opened:
            opened[1].close()

    def _make_owed(self, store: PublicStore) -> None:
        """Or wait a moment for whoever is at it."""
        with _writing(), ExitStack() as stack:
            if not _try_lock(stack, store.folder / FILE_NAME):
                if self._closed.wait(0.05):
                    raise UnavailableError(BEHIND)
                return
            tasks: Iterator[tuple[Batch, Task]] = ((batch, batch.making) for batch in store.batches())
            if cores() > 1 and store.owed_batches() >= _WORTH_PROCESSES:
                tasks = completed(stack.enter_context(processes(min(cores(), 8))), tasks, in_order=True)
            for batch, views in tasks:
                if self._closed.is_set():
                    raise UnavailableError(BEHIND)
                store.keep(batch, views())
        store.settle()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Among threads, and among the processes that share the cache."""
        deadline = time.monotonic() + WAIT_S
        if self._closed.is_set() or not self._lock.acquire(timeout=WAIT_S):
            raise UnavailableError(BEHIND)
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            stack.enter_context(_writing())
            self.root.mkdir(parents=True, exist_ok=True)
            while not _try_lock(stack, self.root):
                if self._closed.wait(0.02) or time.monotonic() > deadline:
                    raise UnavailableError(BEHIND)
            yield


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"the public view cannot be written ({error.strerror}); set TOCAI_CACHE elsewhere"
        ) from None


def _delete(folder: Path) -> None:
    """A server may be making and deleting the files of its indexes there."""
    while folder.exists():
        try:
            shutil.rmtree(folder)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise


def _try_lock(stack: ExitStack, path: Path) -> bool:
    try:
        stack.enter_context(locked(path, wait=False))
    except BlockingIOError:
        return False
    return True
