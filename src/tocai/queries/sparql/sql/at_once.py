"""Quick queries, answered in the server's own thread. Going to a worker and back takes longer than they do.

A worker has always been first: it compiled the shape, chose the statement, and found it quick. Here a query
is only tried. It is given up after a few milliseconds, or at any trouble, and then goes to a worker after
all. SQLite can stop a statement only between steps, so no step may be long: statements and values are short,
and regular expressions do not backtrack.
"""

import sqlite3
import threading
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any

from tocai.archive import read_only
from tocai.errors import TocaiError
from tocai.queries.sparql.results import SparqlResult, media_type_for
from tocai.queries.sparql.sql.address import DatabaseAddress
from tocai.queries.sparql.sql.answers import answer_of
from tocai.queries.sparql.sql.database import SqlRow, connect_to_sqlite, matches
from tocai.queries.sparql.sql.known_shapes import LONGEST_KEPT, KnownShapes
from tocai.queries.sparql.sql.plans import Plan
from tocai.queries.sparql.sql.shapes import Constant, QueryShape
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.sql.worker import Report
from tocai.workers.limits import Limits

QUICK_S = 0.004  # all other requests wait for as long
GIVE_UP_S = 0.01
_STEPS_BETWEEN_LOOKS = 2000  # about 50 µs
_LONGEST_VALUE_BYTES = _LONGEST_SQL = 4096
_MOST_CELLS = 10_000
_MOST_SHAPES = 512
_BACKTRACKING = frozenset("?*+{(")


class QuickQueries:
    """Safe to share between threads."""

    def __init__(self, address: DatabaseAddress, limits: Limits) -> None:
        self._base, self._file, self._limits = address.base, address.file, limits
        self._shapes = KnownShapes()
        self._plans: dict[QueryShape, Plan | None] = {}  # None for a shape that needs the RDF store
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._deadline = 0.0

    def learn(self, text: str, report: Report) -> None:
        if not (found := self._shape_of(text)):
            return
        if len(self._plans) >= _MOST_SHAPES:
            self._plans = {}
        plan, is_quick = report.plan, report.result is not None and report.seconds < QUICK_S
        if plan is None or (is_quick and self._file and _has_short_steps(plan)):
            self._plans[found[0]] = plan
        else:
            self._plans.pop(found[0], None)

    def needs_store(self, text: str) -> bool:
        """Whether a query of this shape was sound, and was not compiled."""
        return (found := self._shape_of(text)) is not None and self._plans.get(found[0], False) is None

    def answer(self, text: str, accept: Sequence[str], limit: int) -> SparqlResult | None:
        """None, and no error, unless the answer is at hand."""
        found = self._shape_of(text)
        if not (found and (plan := self._plans.get(found[0])) and self._lock.acquire(blocking=False)):
            return None
        result, began = None, perf_counter()
        self._deadline = began + min(GIVE_UP_S, self._limits.seconds)
        try:
            rows = self._rows(plan, plan.parameters(found[1], self._base, limit))
            result = answer_of(plan, rows, self._base, media_type_for(plan.form, accept), limit)
        except (NotCompilable, TocaiError, sqlite3.Error):
            pass
        finally:
            self._lock.release()
        if result is None or perf_counter() - began > QUICK_S:
            self._plans.pop(found[0], None)
        return result

    def close(self) -> None:
        with self._lock:
            self._file = None
            if self._connection:
                self._connection.close()

    def _shape_of(self, text: str) -> tuple[QueryShape, list[Constant]] | None:
        try:
            return self._shapes.shape_of(text) if len(text) <= LONGEST_KEPT else None
        except (NotCompilable, TocaiError, UnicodeError):
            return None

    def _rows(self, plan: Plan, parameters: Mapping[str, Any]) -> list[SqlRow]:
        if self._connection is None or read_only.is_outdated(self._connection):
            self._connection = self._connect()
        rows, most = [], _MOST_CELLS // (1 + len(plan.columns))
        cursor = self._connection.execute(plan.sql, parameters)
        # After each row this thread may wait for Python's lock, while SQLite takes too few steps to look.
        for row in cursor:
            rows.append(row)
            if perf_counter() > self._deadline or len(rows) > most:
                cursor.close()
                raise NotCompilable("a long answer")
        read_only.require_unchanged(self._connection)
        return rows

    def _connect(self) -> sqlite3.Connection:
        if self._file is None:
            raise NotCompilable("the engine is closed")
        connection = connect_to_sqlite(self._file, timeout=0, check_same_thread=False)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE_BYTES)
        connection.set_progress_handler(lambda: perf_counter() > self._deadline, _STEPS_BETWEEN_LOOKS)
        connection.create_function("regexp", 2, self._matches, deterministic=True)
        return connection

    def _matches(self, pattern: str, text: str | None) -> bool | None:
        if not _BACKTRACKING.isdisjoint(pattern) or perf_counter() > self._deadline:
            raise NotCompilable("a slow regular expression")
        return matches(pattern, text)


def _has_short_steps(plan: Plan) -> bool:
    """Triples and exact quotients are slow to write, and writing cannot be given up."""
    return (
        len(plan.sql) < _LONGEST_SQL and plan.form != "construct" and "quotient" not in plan.columns.values()
    )
