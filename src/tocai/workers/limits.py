"""What one query may cost."""

from dataclasses import dataclass

from tocai.errors import InputError

ALL_ROWS = 10**9  # more than any memory holds, so that only time and memory bound the answer


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 30.0
    memory_mb: int = 1024  # of the worker that runs the query, its caches included
    rows: int = ALL_ROWS

    def __post_init__(self) -> None:
        for name in ("seconds", "memory_mb", "rows"):
            if not getattr(self, name) > 0:
                raise InputError(f"the query limit '{name}' must be above zero, not {getattr(self, name)}")


UNLIMITED = Limits(seconds=10 * 24 * 3600, memory_mb=1 << 30)  # for our own work, which is no query
