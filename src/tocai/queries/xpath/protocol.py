"""What passes between the engine and its workers. The engine's process needs neither numpy nor Saxon."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tocai.errors import QueryError, UnavailableError

Scalar = str | bool | int | float


class ShardHits(NamedTuple):
    """A list for each column, since tuples take longer to make and to send than most queries take."""

    places: list[int]  # each one's document, by its place in the shard
    values: list[Any]
    segments: list[str | None]
    starts: list[float | None]
    ends: list[float | None]


class XPathRequest(NamedTuple):
    text: str
    variables: Mapping[str, tuple[Scalar, ...]]
    shards: Sequence[tuple[str, Sequence[int] | None]]  # each file, and the places in it; None for all
    rows: int
    shortcuts: bool


class DocumentError(QueryError):
    """The query fails on the document with this `key`."""

    key = ""


class MissingShardError(UnavailableError):
    """The file named in the message is gone or incomplete."""
