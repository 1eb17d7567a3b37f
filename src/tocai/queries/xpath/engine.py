"""XPath 3.1 over an archive's descriptions, one after another."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError, QueryError, UnavailableError
from tocai.mapping.syntax.limits import UNWRITABLE
from tocai.queries.limits import check_query_text
from tocai.queries.worker_names import WORKERS
from tocai.queries.xpath.index import ShardIndex, ShardPlan
from tocai.queries.xpath.protocol import DocumentError, MissingShardError, Scalar, ShardHits, XPathRequest
from tocai.workers.limits import Limits
from tocai.workers.pool import WorkerPool

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_WORKERS = 3  # each takes 100 to 150 MB once it has run Saxon
_ATTEMPTS = 5  # each retry follows another process's write or a deleted cache


class XPathHit(NamedTuple):
    """`segment`, `start` and `end` are those of the innermost segment that holds the node, if it is one."""

    description: str
    segment: str | None
    value: Any  # an element's XML, another node's text, or a string, number, boolean, dict or list
    start: float | None
    end: float | None


class XPathResult:
    def __init__(self, found: Sequence[tuple[Sequence[str], ShardHits]], truncated: bool) -> None:
        """Each batch of hits comes with the ids of its shard's descriptions."""
        self._found, self.truncated = found, truncated

    @cached_property
    def results(self) -> tuple[XPathHit, ...]:
        """By description id, then in the query's own order."""
        return tuple(
            XPathHit(ids[place], segment, value, start, end)
            for ids, hits in self._found
            for place, value, segment, start, end in zip(*hits, strict=True)
        )

    def to_json(self) -> bytes:
        results = [
            {"description": ids[place], "segment": segment, "value": value, "start": start, "end": end}
            for ids, hits in self._found
            for place, value, segment, start, end in zip(*hits, strict=True)
        ]
        return orjson.dumps({"results": results, "truncated": self.truncated})


class XPathEngine:
    """Safe to share between threads. Each query sees every write that was committed before it began."""

    def __init__(self, store: Store, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self._index = ShardIndex(store)
        self._pool = WorkerPool(WORKERS["xpath"], limits=self._limits, size=_WORKERS, cancellable=True)

    def query(
        self,
        text: str,
        *,
        descriptions: Iterable[str] | None = None,
        variables: Mapping[str, Scalar | Sequence[Scalar] | None] | None = None,
        rows: int | None = None,
        shortcuts: bool = True,
    ) -> XPathResult:
        """`rows` takes the place of the row limit. Without `shortcuts`, Saxon reads every document whole."""
        check_query_text(text)
        if UNWRITABLE.search(text):
            raise QueryError("XPath: the query holds a control character; remove it")
        if rows is not None and rows < 0:
            raise InputError(f"the number of rows cannot be {rows}")
        bound = {name: _sequence(name, value) for name, value in (variables or {}).items()}
        wanted = (
            None
            if descriptions is None
            else {descriptions}
            if isinstance(descriptions, str)
            else set(descriptions)
        )
        rows = self._limits.rows if rows is None else rows
        for _ in range(_ATTEMPTS):
            chosen = _choose(self._index.plans(), wanted)
            plans = [plan for plan, _ in chosen]
            shards = [(plan.name, places) for plan, places in chosen]
            try:
                with self._index.keeping(plans):
                    self._index.build(plans)
                    found, truncated = self._pool.call(
                        "run", XPathRequest(text, bound, shards, rows, shortcuts)
                    )
            except MissingShardError as error:
                self._index.forget(Path(str(error)))
                continue
            except NotFoundError:  # a revision has been purged, or replaced in the visitors' store
                continue
            except DocumentError as error:
                entries = (entry for plan, _ in chosen for entry in plan.entries)
                id = next(
                    e.id for e in entries if e.xml_sha256 == error.key and (not wanted or e.id in wanted)
                )
                raise QueryError(f"{error} (in the description {id!r})") from None
            return XPathResult([(plans[number].ids, hits) for number, hits in found], truncated)
        raise UnavailableError("the XPath index cannot be read; try again, or run `tocai reindex`")

    def refresh(self) -> None:
        """Index whatever has changed and start a worker, so that the next query need not wait."""
        self.query("()")

    def rebuild(self) -> None:
        """Whatever is not known to equal a rebuild, unless this host has not yet needed the index."""
        self._index.mend()

    def check(self) -> list[str]:
        """Where the index on disk differs from a rebuild."""
        return self._index.check()

    def close(self) -> None:
        self._pool.close()
        self._index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _choose(plans: list[ShardPlan], wanted: set[str] | None) -> list[tuple[ShardPlan, list[int] | None]]:
    if wanted is None:
        return [(plan, None) for plan in plans]
    if unknown := wanted.difference(entry.id for plan in plans for entry in plan.entries):
        raise NotFoundError(f"there is no description {min(unknown)!r}; `tocai list` shows them")
    places = ([index for index, entry in enumerate(plan.entries) if entry.id in wanted] for plan in plans)
    return [(plan, found) for plan, found in zip(plans, places, strict=True) if found]


def _sequence(name: str, value: object) -> tuple[Scalar, ...]:
    if not _VARIABLE.fullmatch(name):
        raise QueryError(f"XPath: {name!r} cannot name a variable; use letters, digits, '-' and '_'")
    items = () if value is None else value if isinstance(value, list | tuple) else (value,)
    return tuple(_scalar(name, item) for item in items)


def _scalar(name: str, value: object) -> Scalar:
    if isinstance(value, str) and not UNWRITABLE.search(value):
        return str(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    raise QueryError(
        f"XPath: ${name} must be text, a number, a boolean or a list of these, not {value!r:.60}"
    )
