"""The revisions that were read last. A page asks for the same one several times."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from tocai.archive.history import parse
from tocai.archive.store import Store

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.model import Description

_KEPT = 3  # a three-hour programme's tree and model take about 30 MB


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    document: "Document | None" = None
    patched: "Description | None" = None


class RecentDocuments:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._slots = lru_cache(_KEPT)(lambda id, revision, change: _Slot())
        self._parsed: deque[tuple[bytes, Description]] = deque(maxlen=_KEPT)

    @contextmanager
    def reading(self, id: str, revision: int | None) -> Iterator["Document"]:
        """A document that must not be changed. Threads take turns, so it is parsed once and never shared."""
        with self._turn(id, revision) as (slot, number):
            yield self._document(slot, id, number)

    @contextmanager
    def describing(self, id: str, revision: int | None) -> Iterator["Description"]:
        """As `reading`, for the description alone. After a correction only the patches need parsing, but
        the segments may be in another order than the XML's.
        """
        with self._turn(id, revision) as (slot, number):
            if not (slot.patched or slot.document) and (lineage := self._store.lineage(id, number)):
                whole = next((each for xml, each in list(self._parsed) if xml == lineage.xml), None)
                if whole is None:
                    self._parsed.append((lineage.xml, whole := parse(lineage.xml, id).description))
                slot.patched = lineage.description(id, whole)
            yield slot.patched or self._document(slot, id, number).description

    @contextmanager
    def _turn(self, id: str, revision: int | None) -> Iterator[tuple[_Slot, int]]:
        entry = self._store.entry(id, deleted=revision is not None)
        revision = entry.revision if revision is None else revision
        # A later change may have purged the revision, or taken it from visitors.
        slot = self._slots(id, revision, entry.change)
        with slot.lock:
            yield slot, revision

    def _document(self, slot: _Slot, id: str, revision: int) -> "Document":
        if slot.document is None:
            slot.document = self._store.document(id, revision)
            self._parsed.append((slot.document.to_bytes(), slot.document.description))
        return slot.document
