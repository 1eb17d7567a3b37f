"""What the browser shows of a programme. A long one takes seconds to read, so that is done ahead and kept."""

import gzip
import time
from contextlib import suppress
from pathlib import Path

import orjson

from tocai import __version__
from tocai.api.files import replacing
from tocai.api.recent import RecentDocuments
from tocai.archive.entries import Entry
from tocai.archive.fingerprints import digest_of
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError
from tocai.mapping.syntax.collector import collector_paused

_LONG_XML_BYTES = 2 << 20  # about 0.2 s of work
_MOST_AHEAD = 200  # of the long ones, those changed last; any other is kept from its first visit


class PageCache:
    def __init__(self, store: Store, recent: RecentDocuments) -> None:
        self._store, self._recent = store, recent
        self._seen = 0  # the change up to which `prepare` has looked
        self._last_head: int | None = None

    def gzipped_json(self, entry: Entry) -> bytes:
        from tocai.api.views import page_view

        if kept := self._kept(entry):
            return kept
        with self._recent.describing(entry.id, entry.revision) as description:
            if kept := self._kept(entry):  # by the thread that this one waited for
                return kept
            with collector_paused():
                data = gzip.compress(orjson.dumps(page_view(description, entry.id)), 1, mtime=0)
            if entry.xml_size >= _LONG_XML_BYTES:
                self._keep(entry, data)
        return data

    def prepare(self) -> None:
        """The long programmes that have changed, in half of a core's time.

        One that has changed since the last call waits for the next, as somebody may still be correcting it.
        """
        head = self._store.head()
        settled, self._last_head = head if self._last_head is None else self._last_head, head
        if settled == self._seen:
            return
        changed = self._store.entries(order="change", after=self._seen, least_xml_size=_LONG_XML_BYTES)
        for entry in reversed([each for each in changed if each.change <= settled][-_MOST_AHEAD:]):
            began = time.thread_time()
            with suppress(NotFoundError):
                self.gzipped_json(entry)
            time.sleep(time.thread_time() - began)
        self._seen = settled

    def _path(self, entry: Entry) -> Path:
        version = digest_of(entry.revision, entry.xml_sha256, __version__)[:32]
        return self._store.cache_dir / "pages" / digest_of(entry.id)[:32] / f"{version}.json.gz"

    def _kept(self, entry: Entry) -> bytes | None:
        with suppress(OSError):
            return self._path(entry).read_bytes() if entry.xml_size >= _LONG_XML_BYTES else None
        return None

    def _keep(self, entry: Entry, data: bytes) -> None:
        """Under the lock by which a purge clears the folder, so that nothing erased comes back."""
        from tocai.archive.locks import locked

        path = self._path(entry)
        with suppress(OSError, InputError, NotFoundError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked(path.parent.parent):
                if self._path(self._store.entry(entry.id)) != path:
                    return
                for older in path.parent.glob("*.gz"):
                    older.unlink()
                with replacing(path) as partial:
                    partial.write_bytes(data)
