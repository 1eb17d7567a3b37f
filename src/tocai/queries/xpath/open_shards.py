"""The shard files that a worker has open, and how much of them it keeps in its memory."""

import mmap
import os
import sys
from collections.abc import Generator, Iterable
from functools import cache
from pathlib import Path

from tocai.queries.xpath.protocol import MissingShardError
from tocai.queries.xpath.shard import Shard

# Of files' pages in this process, 60 MB of them libraries'. The system's cache keeps them anyway.
_MAPPED_BUDGET = 200 << 20
_MAX_OPEN = 200  # each holds a file descriptor, and macOS allows 256


class OpenShards:
    def __init__(self) -> None:
        self._shards: dict[str, tuple[int, Shard]] = {}

    def keep_only(self, paths: Iterable[str]) -> None:
        self._shards = {path: self._shards[path] for path in paths if path in self._shards}

    def each(self, paths: Iterable[str]) -> Generator[Shard, None, None]:
        """Linux maps up to 2 MB around each byte that is read, so one query can map a gigabyte."""
        is_too_much = False
        for path in paths:
            shard = self._open(path)
            try:
                yield shard
            finally:
                if is_too_much:
                    shard.release()
                elif is_too_much := _mapped_bytes() > _MAPPED_BUDGET:
                    for _, other in self._shards.values():
                        other.release()

    def _open(self, path: str) -> Shard:
        try:
            # A rebuild gives a mended file its old name. Making a Path would take longer than the call.
            written = os.stat(path).st_mtime_ns  # noqa: PTH116
            if path in self._shards and self._shards[path][0] == written:
                return self._shards[path][1]
            shard = Shard(Path(path))
        except (OSError, ValueError):
            raise MissingShardError(path) from None
        if len(self._shards) < _MAX_OPEN:
            self._shards[path] = written, shard
        return shard


def _mapped_bytes() -> int:
    """psutil would take a tenth of a quick query's time."""
    if sys.platform != "linux":
        return 0
    return int(os.pread(_status(), 100, 0).split()[2]) * mmap.PAGESIZE


@cache
def _status() -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)
