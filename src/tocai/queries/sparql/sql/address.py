"""Where the archive is, for a worker."""

from pathlib import Path
from typing import NamedTuple


class DatabaseAddress(NamedTuple):
    """A worker has no environment, so PostgreSQL's parameters are given in full."""

    base: str
    file: Path | None = None
    server: tuple[tuple[str, str], ...] = ()
