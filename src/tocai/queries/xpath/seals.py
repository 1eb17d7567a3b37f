"""What spares `check` a rebuild: beside a shard that has once equalled one, the checksum that it had then."""

from contextlib import suppress
from pathlib import Path

from tocai.media_files import hash_file


def seal(shard: Path) -> None:
    """A torn or missing seal only makes the next check a slow one."""
    with suppress(OSError):
        shard.with_suffix(".seal").write_bytes(hash_file(shard).encode())


def is_sealed(shard: Path) -> bool:
    with suppress(OSError):
        return shard.with_suffix(".seal").read_bytes() == hash_file(shard).encode()
    return False
