"""Telling SQLite's planner how many rows each test will keep. No hint changes an answer.

Left to itself it takes `kind = 'shot'` to keep ten rows, and any range to be worth its index. So each test of
an indexed column is first tried on a small sample, with the query's own constants, as PostgreSQL would.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log2

from tocai.model import KINDS
from tocai.queries.sparql.sql.relations import SqlRelation

CATEGORIES, RANGES = ("label", "colour"), ("start", "duration", "loudness", "confidence")

_COLUMN = re.compile(rf'(s\d+)\."?(kind|end|{"|".join(CATEGORIES + RANGES)})"?')
_VARIES = re.compile(r"\b[a-z]\d+\.")
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MARK = re.compile(r"@(plus|share)(\d+)")
# A row costs 1.1 µs through an index and 0.2 µs in the order of keys.
_WORTH_AN_INDEX = 0.2
# Reading in the order asked for fills a page of 50 within 10,000 rows, if this share of them pass.
_WORTH_LEAVING_THE_ORDER = 0.005


@dataclass
class PlannerHints:
    is_wanted: bool
    tests: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by alias and column
    kinds: dict[str, str] = field(default_factory=dict)  # by alias, where all of its rows are of one kind
    paged_by: tuple[str, ...] | None = None

    def compare(self, left: str, operator: str, right: str) -> str:
        if operator in _MIRRORED and _COLUMN.fullmatch(right) and not _COLUMN.fullmatch(left):
            left, operator, right = right, _MIRRORED[operator], left
        found, test = _COLUMN.fullmatch(left), f"{left} {operator} {right}"
        if not (self.is_wanted and found) or operator == "!=":
            return test
        alias, column = found.groups()
        if column == "end":
            return " AND ".join([test, *self._of_start(alias, operator, right)])
        if _VARIES.search(right):
            return test
        tests = self.tests.setdefault((alias, column), [])
        tests.append(test)
        number = list(self.tests).index((alias, column))
        share = "1.0" if len(tests) > 1 else f"@share{number}"  # the first speaks for both ends of a range
        return f"likelihood(@plus{number} {test}, {share})"

    def _of_start(self, alias: str, operator: str, end: str) -> list[str]:
        """What a limit on a segment's end implies for its start, which has an index."""
        start = f'{alias}."start"'
        if operator in ("<", "<="):
            return [self.compare(start, "<=", end)]
        if operator in (">", ">=") and alias in self.kinds:
            longest = f"(SELECT max(duration) FROM segments WHERE kind = {self.kinds[alias]})"
            return [self.compare(start, ">=", f"{end} - {longest} - 1")]  # a second for rounding
        return []

    def rows(self, alias: str) -> list[str]:
        """Conditions that all of a table's rows meet."""
        return [f"@all({alias}.key)"] if self.is_wanted else []

    def page(self, relation: SqlRelation, keys: list[str], reach: str) -> None:
        """Only the first `reach` rows in the order of these keys are wanted."""
        first, _, direction = keys[0].partition(" ")
        found = _COLUMN.fullmatch(first)
        if not (self.is_wanted and found and found[2] in RANGES and "NULLS" not in direction):
            return
        self.paged_by = found.groups()
        if len(keys) > 1 and found[1] not in self.kinds:
            # SQLite merges the kinds' runs of an index only for a single key, so that finds where to stop.
            last = f"({relation.select([first])} ORDER BY {keys[0]} LIMIT 1 OFFSET {reach})"
            bound = f">= COALESCE({last}, -9e999)" if direction else f"<= COALESCE({last}, 9e999)"
            relation.conditions.append(f"likelihood({first} {bound}, 0.0001)")

    def group(self, relation: SqlRelation, key: str) -> None:
        """To spare a sort, SQLite would read all of the index that starts with the key, for one kind's rows.

        Given the key's values, it seeks each one's rows of that kind.
        """
        alias, _, column = key.replace('"', "").partition(".")
        is_alone = [(each.table, each.alias) for each in relation.sources] == [("segments", alias)]
        if not (self.is_wanted and is_alone and alias in self.kinds):
            return
        if any(
            f"{alias}.description" in each or f'{alias}."label" =' in each for each in relation.conditions
        ):
            return
        if column == "description":
            relation.conditions.append(f"{key} IN (SELECT key FROM descriptions)")
        elif column == "label" and f"{key} IS NOT NULL" in relation.conditions:
            relation.conditions.append(
                f"{key} IN (SELECT label FROM totals WHERE kind = {self.kinds[alias]})"
            )

    def finish(self, sql: str) -> str:
        # As a range, IS NOT NULL would make an index look useful.
        sql = re.sub(r'(s\d+\."(?:start|duration)" IS NOT NULL)', r"+\1", sql) if self.is_wanted else sql
        return re.sub(r"@all\((\w+)\.key\)", lambda found: self._all(found[1]), sql)

    def estimate(self) -> str | None:
        """A query of the sample for each column's share of rows, among those of the same kind."""
        shares = []
        for (alias, column), tests in self.tests.items():
            given = [f"kind = {self.kinds[alias]}"] if alias in self.kinds and column != "kind" else []
            passing = f"SELECT count(*) + 0.5 FROM sample AS {alias} WHERE {' AND '.join(given + tests)}"
            total = f"SELECT total(rows) + 1 FROM sampled AS {alias} WHERE {' AND '.join(given) or 1}"
            shares.append(f"({passing}) / ({total})")
        return f"SELECT {', '.join(shares)}" if shares else None

    def apply(self, sql: str, shares: Sequence[float]) -> str:
        """Shares are rounded to powers of two, so that few statements need preparing."""
        words = {}
        for number, ((alias, column), share) in enumerate(zip(self.tests, shares, strict=True)):
            most = (
                _WORTH_LEAVING_THE_ORDER if self.paged_by and self.paged_by[0] == alias else _WORTH_AN_INDEX
            )
            is_spurned = column in RANGES and share > most and (alias, column) != self.paged_by
            words[f"@plus{number}"] = "+" * is_spurned
            words[f"@share{number}"] = f"{2.0 ** round(log2(share)):.6f}"
        return _MARK.sub(lambda found: words[found[0]], sql)

    def _all(self, alias: str) -> str:
        if alias.startswith("d"):
            return f"likelihood({alias}.name > '', 0.002)"  # SQLite takes every table for a million rows
        in_key_order = (
            f"likelihood({alias}.key > 0, 0.8)"  # of indexes that are otherwise alike, take that one
        )
        is_ranged = any((alias, column) in (*self.tests, self.paged_by) for column in RANGES)
        if alias in self.kinds or not is_ranged:
            return in_key_order
        # The indexes of ranges start with the kind.
        return f"{in_key_order} AND likelihood({alias}.kind IN {KINDS}, 1.0)"
