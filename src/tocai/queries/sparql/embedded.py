"""Embedded Oxigraph, for any number of processes though it admits one writer and no reader beside it.

Queries read snapshots, which never change and which share their files by hard links. A process that finds
the newest snapshot behind the archive takes the lock, brings a draft of its own up to date and publishes
that by a rename. So a kill at any moment leaves only whole snapshots, and litter for the next sweep.
"""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tocai.archive.locks import locked, sweep_locks
from tocai.archive.store import Store
from tocai.errors import UnavailableError
from tocai.queries.sparql.mirror import LogPosition, Mirror
from tocai.queries.sparql.results import DamagedError, SparqlRequest, SparqlResult
from tocai.queries.sparql.seals import Seal, checksums
from tocai.workers.limits import Limits

_T = TypeVar("_T")


class EmbeddedStore(Mirror):
    def __init__(self, store: Store, limits: Limits) -> None:
        super().__init__(store, limits, "tocai.queries.sparql.reader:SnapshotReader")
        self._root = store.cache_dir / "sparql"
        self._current: Path | None = None

    def query(self, request: SparqlRequest) -> SparqlResult:
        result: SparqlResult = self._using(lambda snapshot: self.readers.call("answer", request, snapshot))
        return result

    def sync(self, *, afresh: bool = False) -> None:
        self._snapshot(afresh=afresh)

    def check(self) -> list[str]:
        if not self._published():
            return []  # nothing has been derived that could be wrong
        return self._using(lambda snapshot: self._faults(snapshot, Seal.of(snapshot)))

    def mend(self) -> None:
        def is_sound(snapshot: Path) -> bool:
            seal = Seal.of(snapshot)
            return seal is not None and not self._faults(snapshot, seal)

        if self._published() and not self._using(is_sound):
            self.sync(afresh=True)

    def _faults(self, snapshot: Path, seal: Seal | None) -> list[str]:
        number = _position(snapshot).number
        standing = self.standing_at(number)
        faults = [
            f"{change.id}: its RDF in the SPARQL index differs from a rebuild"
            for change in standing
            if not (seal and change.number <= seal.proven)
            if (xml := self.xml_after(change)) and not self.loader.call("is_true", snapshot, change.id, xml)
        ]
        faults += self.loader.call("other_faults", snapshot, [change.id for change in standing])
        if not (faults or (seal and seal.proven == number)):
            Seal(seal.files if seal else checksums(snapshot, {}), number).put_on(snapshot)
        return faults

    def close(self) -> None:
        super().close()
        with suppress(OSError), locked(self._root, wait=False):
            self._sweep()

    def _using(self, work: Callable[[Path], _T]) -> _T:
        """Work on an up-to-date snapshot, held against the sweep. If gone or damaged, it is made again."""
        while True:
            try:
                with suppress(FileNotFoundError), locked(snapshot := self._snapshot(), shared=True):
                    return work(snapshot)
            except DamagedError:
                with locked(snapshot := self._snapshot(afresh=True), shared=True):
                    return work(snapshot)

    def _snapshot(self, *, afresh: bool = False) -> Path:
        current = self._current
        if current and not afresh and _position(current).number == self.store.head() and current.is_dir():
            return current
        with self._writing():
            try:
                self._current = self._advance(None if afresh else next(reversed(self._published()), None))
            except DamagedError:
                self._current = self._advance(None)
            return self._current

    def _advance(self, snapshot: Path | None) -> Path:
        if snapshot is None or not self.is_ours(_position(snapshot)):
            snapshot = self._publish("advance", LogPosition.of(None), None, [], 0, 0)
        since, batches = _position(snapshot).number, 0
        for batch, position in self.batches(since):
            reached = _position(snapshot).number
            snapshot = self._publish("advance", position, snapshot, batch, reached, position.number)
            batches += 1
        # Each batch adds a file to every index, and a lookup tries them all. Merging rewrites the whole
        # store, so it is left to RocksDB unless most of the store is new.
        if batches > 1 and _position(snapshot).number >= 2 * since:
            return self._publish("compact", _position(snapshot), snapshot)
        return snapshot

    def _publish(self, method: str, position: LogPosition, *arguments: object) -> Path:
        serial = 1 + max((int(each.name.split("-")[1]) for each in self._published()), default=0)
        # The random part tells workers that a snapshot made after the cache was deleted is another one.
        target = (
            self._root / f"snapshot-{serial:012}-{position.number}-{position.stamp}-{secrets.token_hex(4)}"
        )
        try:
            self.loader.call(method, target, *arguments)
        finally:
            self._sweep()
        return target

    def _published(self) -> list[Path]:
        return sorted(self._root.glob("snapshot-*"))

    def _sweep(self) -> None:
        newest = self._published()[-1:]
        for folder in list(self._root.iterdir()):
            if folder not in newest and folder.is_dir():
                with suppress(OSError), locked(folder, wait=False):
                    shutil.rmtree(folder.rename(self._root / f"litter-{secrets.token_hex(8)}"))
        sweep_locks(self._root)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            with locked(self._root):
                yield
        except OSError as error:
            raise UnavailableError(
                f"the SPARQL index cannot be written ({error.strerror}); set TOCAI_CACHE to a folder that can"
            ) from None


def _position(snapshot: Path) -> LogPosition:
    _, _, number, stamp, _ = snapshot.name.split("-")
    return LogPosition(int(number), stamp)
