"""The archive as visitors have it: the store of public views, kept in step, with engines of its own."""

from __future__ import annotations

import logging
import shutil
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.api.ingest.pool import Task, completed, processes
from tocai.archive.database import WAIT_S
from tocai.archive.locks import locked
from tocai.archive.public_store import Due, Position, PublicStore, Read, latest_position
from tocai.archive.public_xml import prepared_views
from tocai.errors import TocaiError, UnavailableError
from tocai.model import access
from tocai.workers.cores import cores

if TYPE_CHECKING:
    from tocai.api.services import Services

FOLDER = "public"  # in the cache

_BATCH_BYTES, _LEAST_WEIGHT = 4 << 20, 10_000  # of XML; so a batch has 400 descriptions at most
_WORTH_PROCESSES = 3  # batches
_BEHIND = "the public view of the archive is being brought up to date; try again in a few minutes"

_log = logging.getLogger(__name__)


class PublicSide:
    def __init__(self, staff: Services) -> None:
        self._staff, self._source = staff, staff.store
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._opened: tuple[PublicStore, Services] | None = None
        self._reached: Position | None = None

    @property
    def root(self) -> Path:
        return self._source.cache_dir / FOLDER

    def current(self) -> Services:
        """With every write so far, and every embargo that has lifted. An older view is never given."""
        now = datetime.now(UTC)
        wanted, opened = latest_position(self._source, access.today()), self._opened
        if not (opened and wanted == self._reached and opened[0].folder.exists()):
            with self._alone():
                wanted = latest_position(self._source, access.today())
                opened = self._open(wanted)
                if opened[0].position() != wanted:
                    self._catch_up(opened[0], wanted)
                self._reached = wanted
        store, services = opened
        store.checked = max(store.checked, now)
        return services

    def rebuild(self) -> None:
        """From nothing, if this host has ever had visitors."""
        if self.root.exists():
            with self._alone():
                self._close_store()
                for folder in self.root.iterdir():
                    shutil.rmtree(folder)
            self.current()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._close_store()

    def warm(self) -> None:
        try:
            self.current().warm()
        except TocaiError as error:
            _log.info("the first visitors will have to wait: %s", error)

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
            shutil.rmtree(folder)

    def _close_store(self) -> None:
        opened, self._opened, self._reached = self._opened, None, None
        if opened:
            opened[1].close()

    def _catch_up(self, store: PublicStore, wanted: Position) -> None:
        day, reached = date.fromisoformat(wanted.day), store.position().number
        batches = list(_batches(due := store.due(wanted)))
        if len(batches) >= _WORTH_PROCESSES:
            _log.warning("making the public view of %s descriptions; visitors wait for it", f"{len(due):,}")

        def task(batch: Sequence[Due]) -> tuple[tuple[int, list[Read]], Task]:
            read = store.read_source([each.key for each in batch], day)
            stored = [(each.row.id, each.xml) for each in read]
            return (batch[-1].change, read), partial(prepared_views, store.iri, stored, day)

        with ExitStack() as stack:
            tasks: Iterator[tuple[tuple[int, list[Read]], Task]] = map(task, batches)
            if cores() > 1 and len(batches) >= _WORTH_PROCESSES:
                tasks = completed(stack.enter_context(processes(min(cores(), 8))), tasks, in_order=True)
            for (change, read), views in tasks:
                if self._closed.is_set():
                    raise UnavailableError(_BEHIND)
                store.keep(list(zip(read, views(), strict=True)))
                if change > reached:  # so the lifted embargoes are all done
                    store.reach(reached := change, wanted.day)
        store.reach(max(reached, wanted.number), wanted.day)
        if len(batches) > 1:
            store.settle()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Among threads, and among the processes that share the cache."""
        deadline = time.monotonic() + WAIT_S
        if self._closed.is_set() or not self._lock.acquire(timeout=WAIT_S):
            raise UnavailableError(_BEHIND)
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            try:
                self.root.mkdir(parents=True, exist_ok=True)
                while not _try_lock(stack, self.root):
                    if self._closed.wait(0.02) or time.monotonic() > deadline:
                        raise UnavailableError(_BEHIND)
                yield
            except OSError as error:
                raise UnavailableError(
                    f"the public view cannot be written ({error.strerror}); set TOCAI_CACHE elsewhere"
                ) from None


def _try_lock(stack: ExitStack, path: Path) -> bool:
    try:
        stack.enter_context(locked(path, wait=False))
    except BlockingIOError:
        return False
    return True


def _batches(due: Sequence[Due]) -> Iterator[list[Due]]:
    batch: list[Due] = []
    size = 0
    for each in due:
        batch.append(each)
        size += max(each.size, _LEAST_WEIGHT)
        if size >= _BATCH_BYTES or each is due[-1]:
            yield batch
            batch, size = [], 0
