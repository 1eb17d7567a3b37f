"""Erasing descriptions, and clearing a host's cache of what was erased here or on another host."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from tocai.api.playback import proxies_of
from tocai.api.public_side import FOLDER, PublicSide
from tocai.archive import places, purging, uploads
from tocai.archive.locks import locked
from tocai.archive.store import Store

_CLEARED = "purged"  # a file in the cache: the last purge that it was cleared after
# Slow to make again, or in use. All other folders are indexes, and go whole.
_SPARED = (FOLDER, "uploads", "proxies", "incoming")


def purge(
    store: Store, public: PublicSide, ids: Sequence[str], author: str | None, publish: Callable[[], None]
) -> list[Path]:
    """`publish` tells an external SPARQL store."""
    for id in ids:
        store.entry(id, deleted=True)
    paths = [held.place.path for id in ids for held in places.of_description(store.database, id)]
    for id in ids:
        purging.purge(store, id, author)
    publish()
    purging.scrub(store.database)
    clear_cache(store, public)
    return list(dict.fromkeys(filter(None, paths)))


def clear_cache(store: Store, public: PublicSide) -> None:
    """It does nothing if there has been no purge since it last ran."""
    last, note = store.value(purging.LAST_PURGE), store.cache_dir / _CLEARED
    if last is None or (note.exists() and note.read_text() == last):
        return
    uploads.drop_cached_strays(store.database)
    for id in purging.purged_ids(store.database):
        for proxy in proxies_of(store, id):
            proxy.unlink(missing_ok=True)
    _delete_indexes(store.cache_dir)
    if public.root.exists():
        views = public.complete().store
        purging.scrub(views.database)
        _delete_indexes(views.cache_dir)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(last)


def _delete_indexes(cache: Path) -> None:
    for folder in cache.glob("*"):
        while folder.is_dir() and folder.name not in _SPARED:
            # The lock waits for a build, which would put old bytes back. A sweep may delete files meanwhile.
            with suppress(FileNotFoundError), locked(folder):
                shutil.rmtree(folder)
