"""What one query may cost."""

from dataclasses import dataclass

from tocai.errors import InputError, QueryError

MAX_QUERY_CHARACTERS = 100_000  # the longest saved question has under 2,000


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 30.0
    memory_mb: int = 1024  # of the worker that runs the query, its caches included
    rows: int = 10_000

    def __post_init__(self) -> None:
        for name in ("seconds", "memory_mb", "rows"):
            if not getattr(self, name) > 0:
                raise InputError(f"the query limit '{name}' must be above zero, not {getattr(self, name)}")


def check_query_text(text: str) -> None:
    if not text.strip():
        raise QueryError("the query is empty")
    if len(text) > MAX_QUERY_CHARACTERS:
        raise QueryError(f"the query has {len(text):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}")
