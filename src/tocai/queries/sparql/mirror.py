"""Keeping a copy of the archive's RDF in step with its change log."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tocai import __version__
from tocai.archive.entries import Change
from tocai.archive.store import Store
from tocai.errors import NotFoundError
from tocai.queries.sparql.results import SparqlRequest, SparqlResult
from tocai.workers.limits import Limits
from tocai.workers.pool import WorkerPool

LOADING = Limits(seconds=24 * 3600, memory_mb=8192)  # loading is our own work, and no query's
_BATCH_BYTES = 12 << 20  # of XML: about 300,000 triples, which load in 200 MB

ChangeBatch = list[tuple[str, bytes | None]]  # descriptions' ids and XML; None for a removed one


class LogPosition(NamedTuple):
    """How far a copy has got. The stamp shows a copy made by another release, or of another history."""

    number: int
    stamp: str

    @classmethod
    def of(cls, change: Change | None) -> "LogPosition":
        facts = (__version__, change and (change.id, change.revision, change.time.timestamp()))
        return cls(change.number if change else 0, hashlib.sha256(repr(facts).encode()).hexdigest()[:12])


class Mirror(ABC):
    """An RDF store that holds one graph for each description, and one for the vocabulary."""

    def __init__(self, store: Store, limits: Limits, reader: str) -> None:
        self.store, self.base = store, store.iri
        self.readers = WorkerPool(reader, limits, limits=limits, cancellable=True)
        self.loader = WorkerPool("tocai.queries.sparql.loader:GraphLoader", self.base, limits=LOADING, size=1)

    @abstractmethod
    def query(self, request: SparqlRequest) -> SparqlResult:
        """Catch up, and then answer."""

    @abstractmethod
    def sync(self, *, afresh: bool = False) -> None:
        """Catch up with every write so far; with `afresh`, from nothing."""

    @abstractmethod
    def check(self) -> list[str]:
        """How the copy differs from a rebuild."""

    def mend(self) -> None:
        """Make the copy equal a rebuild."""
        self.sync(afresh=True)

    def close(self) -> None:
        self.readers.close()
        self.loader.close()

    def is_ours(self, position: LogPosition | None) -> bool:
        if position is None:
            return False
        found = self.store.changes(position.number - 1, limit=1) if position.number else []
        return position == LogPosition.of(found[0] if found else None)

    def batches(self, since: int) -> Iterator[tuple[ChangeBatch, LogPosition]]:
        """What has changed, each description once, and where a copy stands after each batch."""
        latest = {change.id: change for change in self.store.changes(since)}
        changes = sorted(latest.values(), key=lambda change: change.number)
        batch: ChangeBatch = []
        size = 0
        for change in changes:
            xml = self.xml_after(change)
            batch.append((change.id, xml))
            size += len(xml or b"")
            if size > _BATCH_BYTES or change is changes[-1]:
                yield batch, LogPosition.of(change)
                batch, size = [], 0

    def standing_at(self, number: int) -> list[Change]:
        """The latest change of each description that stood after that one."""
        latest = {change.id: change for change in self.store.changes(limit=number)}
        return [change for _, change in sorted(latest.items()) if not change.deleted]

    def xml_after(self, change: Change) -> bytes | None:
        """Purging, and the store of public views, leave no old revision. The latest then stands in."""
        for revision in () if change.deleted else (change.revision, None):
            with suppress(NotFoundError):
                return self.store.xml(change.id, revision)
        return None
