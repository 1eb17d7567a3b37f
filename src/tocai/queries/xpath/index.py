"""Which shard holds which description, kept in step with the archive's change log.

A shard's file is named after the XML that it holds. So processes share one folder without locks, a stale
file is never read, and any file may be deleted at any time.
"""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tocai import __version__
from tocai.archive.entries import Entry
from tocai.archive.store import Store
from tocai.queries.xpath.seals import is_sealed
from tocai.workers.limits import Limits
from tocai.workers.pool import WorkerPool

_FORMAT = 4
# Larger shards save array calls in every query; smaller ones are rewritten sooner after an edit.
_USUAL_BYTES, _MOST_BYTES = 24 << 20, 28 << 20
_LEAST_WEIGHT = 20_000  # so that a shard of tiny descriptions holds about a thousand
_BUILD_LIMITS = Limits(seconds=3600, memory_mb=16_384)
_BUILDERS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class ShardPlan:
    """Descriptions that are neighbours in the order of their ids."""

    folder: Path
    entries: tuple[Entry, ...]
    building: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def ids(self) -> list[str]:
        return [entry.id for entry in self.entries]

    @cached_property
    def keys(self) -> list[str]:
        return [entry.xml_sha256 for entry in self.entries]

    @cached_property
    def path(self) -> Path:
        return self.folder / f"{hashlib.sha256(' '.join(self.keys).encode()).hexdigest()[:32]}.shard"

    @cached_property
    def name(self) -> str:
        """The path as text, which is many times quicker to look up."""
        return str(self.path)


class ShardIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pool = WorkerPool(
            "tocai.queries.xpath.builder:ShardBuilder", limits=_BUILD_LIMITS, size=_BUILDERS
        )
        self._lock = threading.Lock()
        self._name = f"{_FORMAT}-{__version__}"  # the query view may change with any release
        self._cache = self._folder = Path()
        self._head = 0
        self._entries: dict[str, Entry] = {}
        self._plans: list[ShardPlan] = []
        self._present: set[str] = set()
        self._stale: list[Path] = []
        self._in_use: dict[object, Sequence[ShardPlan]] = {}

    def close(self) -> None:
        self._pool.close()

    def plans(self) -> list[ShardPlan]:
        """The archive as it is now. Their files exist only after `build`."""
        head, cache = self._store.head(), self._store.cache_dir
        with self._lock:
            if cache != self._cache:
                self._cache, self._folder = cache, cache.absolute() / "xpath" / self._name
                self._head, self._entries, self._plans = 0, {}, []
            if head > self._head:
                self._follow()
            return self._plans

    def _follow(self) -> None:
        # Listed first: a file made after this may belong to a change that another process has seen.
        files = [*self._folder.glob("*"), *self._folder.parent.glob("*")]
        for entry in self._store.entries(order="change", after=self._head, deleted=None):
            self._head = entry.change
            self._entries[entry.id] = entry
        live = [entry for _, entry in sorted(self._entries.items()) if not entry.deleted]
        locks = {plan.path: plan.building for plan in self._plans}
        plans = [ShardPlan(self._folder, group) for group in _groups(live)]
        self._plans = [
            ShardPlan(plan.folder, plan.entries, locks.get(plan.path, plan.building)) for plan in plans
        ]
        paths = {plan.path for plan in self._plans}
        self._present &= {plan.name for plan in self._plans}
        self._stale = [
            path for path in files if path.with_suffix(".shard") not in paths and path != self._folder
        ]

    @contextmanager
    def keeping(self, plans: Sequence[ShardPlan]) -> Iterator[None]:
        """Their files outlive later writes until the block ends, since a query may wait long for a worker."""
        with self._lock:
            self._in_use[user := object()] = plans
        try:
            yield
        finally:
            with self._lock:
                del self._in_use[user]

    def build(self, plans: Sequence[ShardPlan]) -> None:
        if missing := [plan for plan in plans if plan.name not in self._present]:
            with ThreadPoolExecutor(_BUILDERS) as threads:
                list(threads.map(self._build, missing))
        if self._stale:
            self._sweep()

    def _build(self, plan: ShardPlan) -> None:
        with plan.building:
            if not plan.path.exists():
                sources: dict[str, tuple[str, bytes]] = {}
                while lacking := self._pool.call("build", plan.path, plan.keys, sources):
                    sources |= self._sources(entry for entry in plan.entries if entry.xml_sha256 in lacking)
            self._present.add(plan.name)

    def _sources(self, entries: Iterable[Entry]) -> dict[str, tuple[str, bytes]]:
        return {entry.xml_sha256: (entry.id, self._store.xml(entry.id, entry.revision)) for entry in entries}

    def _sweep(self) -> None:
        """Delete old files, once no new one is still to be made from them."""
        with self._lock:
            if not all(plan.name in self._present for plan in self._plans):
                return
            used = {plan.path for plans in self._in_use.values() for plan in plans}
            stale = [path for path in self._stale if path not in used]
            self._stale = [path for path in self._stale if path in used]
        for path in stale:
            with suppress(OSError):
                if path.is_file():
                    path.unlink()
                elif time.time() - path.stat().st_mtime > _BUILD_LIMITS.seconds:  # nobody is writing there
                    shutil.rmtree(path)

    def forget(self, damaged: Path) -> None:
        """A worker could not open this file, and others may have gone with it."""
        with suppress(OSError):
            damaged.unlink()
        self._present = set()

    def mend(self) -> None:
        plans = self.plans()
        if self._folder.parent.exists():
            proven = {plan.path for plan in plans if is_sealed(plan.path)}
            for path in set(self._folder.glob("*.shard")) - proven:
                self.forget(path)
            self.build(plans)

    def check(self) -> list[str]:
        def is_wrong(plan: ShardPlan) -> bool:
            if not plan.path.exists() or is_sealed(plan.path):  # a missing one is made when it is needed
                return False
            return not self._pool.call("is_right", plan.path, plan.keys, self._sources(plan.entries))

        plans = self.plans()
        with ThreadPoolExecutor(_BUILDERS) as threads:
            wrong = [
                plan.entries for plan, bad in zip(plans, threads.map(is_wrong, plans), strict=True) if bad
            ]
        return [
            f"the XPath index of {group[0].id} to {group[-1].id} differs from a rebuild" for group in wrong
        ]


def _groups(entries: Sequence[Entry]) -> Iterator[tuple[Entry, ...]]:
    """Cut where an id's hash says, so that one write changes one group and leaves the others' bounds."""
    group: list[Entry] = []
    size = 0
    for entry in entries:
        group.append(entry)
        weight = max(entry.xml_size, _LEAST_WEIGHT)
        size += weight
        lot = int.from_bytes(hashlib.sha256(entry.id.encode()).digest()[:8]) % _USUAL_BYTES
        if lot < weight or size >= _MOST_BYTES:
            yield tuple(group)
            group, size = [], 0
    if group:
        yield tuple(group)
