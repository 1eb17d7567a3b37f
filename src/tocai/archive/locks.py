"""Locks on paths, which the system lifts when their holder dies.

Windows can neither lock a folder nor rename one that has a file open, so a lock is a file beside its path.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import portalocker
from portalocker import LockFlags


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Raises FileNotFoundError if the path is gone, and BlockingIOError rather than wait."""
    flags = LockFlags.SHARED if shared else LockFlags.EXCLUSIVE
    descriptor = os.open(path.with_name(f".{path.name}.lock"), os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        try:
            portalocker.lock(descriptor, flags if wait else flags | LockFlags.NON_BLOCKING)
        except portalocker.LockException as error:
            kind = BlockingIOError if isinstance(error, portalocker.AlreadyLocked) else OSError
            raise kind(None, "it cannot be locked") from error
        path.stat()  # the holder that we waited for may have deleted it
        yield
    finally:
        os.close(descriptor)


def sweep_locks(parent: Path) -> None:
    """Delete the locks of paths that are gone. Their names must never be used again."""
    for file in parent.glob(".*.lock"):
        if not (parent / file.stem[1:]).exists():
            with suppress(OSError):
                file.unlink()
