"""Locks on folders, which the system lifts when their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(folder: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Raises FileNotFoundError if the folder is gone, and BlockingIOError rather than wait."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        folder.stat()  # the holder that we waited for may have deleted it
        yield
    finally:
        os.close(descriptor)
