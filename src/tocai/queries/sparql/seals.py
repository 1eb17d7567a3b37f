"""What spares `check` a rebuild: the checksums of a snapshot's files, and how far it is known to be right.

Loading is deterministic. So in files that are as the loader left them, only the graphs that have changed
since the last rebuild or comparison can differ from a rebuild.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import orjson

from tocai.media_files import hash_file

_NAME = "seal.json"
TABLE_SUFFIX = ".sst"  # RocksDB never changes a table file, and appends to all the others


class Seal(NamedTuple):
    files: dict[str, str]
    proven: int  # the number of the change after which it equalled a rebuild

    @classmethod
    def of(cls, snapshot: Path, *, trust_tables: bool = False) -> Self | None:
        """None if it has none, or its files have changed. With `trust_tables`, those are not read."""
        with suppress(OSError, ValueError, TypeError):
            seal = cls(**orjson.loads((snapshot / _NAME).read_bytes()))
            if checksums(snapshot, seal.files if trust_tables else {}) == seal.files:
                return seal
        return None

    def put_on(self, snapshot: Path) -> None:
        """A torn or missing seal only makes the next check a slow one."""
        with suppress(OSError):
            (snapshot / _NAME).write_bytes(orjson.dumps(self._asdict()))


def inherited_seal(snapshot: Path, source: Path | None) -> Seal | None:
    """For a new snapshot, made from `source` or from nothing. None if the source's own seal is broken."""
    seal = Seal.of(source, trust_tables=True) if source else Seal({}, 0)
    return seal and seal._replace(files=checksums(snapshot, seal.files))


def checksums(snapshot: Path, known: dict[str, str]) -> dict[str, str]:
    """A table keeps its `known` checksum, so that damage shows in every snapshot that shares the file."""
    return {
        file.name: known[file.name] if file.suffix == TABLE_SUFFIX and file.name in known else hash_file(file)
        for file in snapshot.iterdir()
        if file.name != _NAME
    }
