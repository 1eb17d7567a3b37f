"""Telling SQLite's planner how many rows each test will keep. No hint changes an answer.

Left to itself it takes `kind = 'shot'` to keep ten rows, and any range to be worth its index. So each test of
an indexed column is first tried on a small sample, with the query's own constants, as PostgreSQL would.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log2

from tocai.archive.keys import KEY_SPAN
from tocai.model import KINDS
from tocai.queries.sparql.sql.relations import SqlRelation

CATEGORIES, RANGES = ("label", "colour"), ("start", "duration", "loudness", "confidence", "rise")

_COLUMN = re.compile(rf'(s\d+)\."?(kind|end|{"|".join(CATEGORIES + RANGES)})"?')
_VARIES = re.compile(r"\b[a-z]\d+\.")
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MARK = re.compile(r"@(plus|share|sort)(\d+)")
_OWN = re.compile(r"@own\[(\w+)\.key (.*?)\]")
_OWNER = re.compile(r"(s\d+)\.description")
# A row costs 1.1 µs through an index and 0.2 µs in the order of keys.
_WORTH_AN_INDEX = 0.2
# Sorting the rows that a range leaves costs as much as passing over this many times more in order.
_SORT_COST = 4
_LINKS_TO_ONE = 4  # each of which is followed back, if a join starts at their target
# Reading in the order asked for fills a page of 50 within 10,000 rows, if this share of them pass.
_WORTH_LEAVING_THE_ORDER = 0.005


@dataclass
class PlannerHints:
    is_wanted: bool
    tests: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by alias and column
    kinds: dict[str, str] = field(default_factory=dict)  # by alias, where all of its rows are of one kind
    paged_by: tuple[str, ...] | None = None
    linked_to: set[str] = field(default_factory=set)  # aliases
    grouped: list[str] = field(default_factory=list)  # aliases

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

    def ranges_of_keys(self, a: str, b: str) -> list[str]:
        """What it implies that these are equal, if one is a segment's programme. More indexes hold keys."""
        return [
            f"@own[{found[1]}.key {key}]"
            for column, key in ((a, b), (b, a))
            if self.is_wanted and (found := _OWNER.fullmatch(column))
        ]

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

    def group(self, relation: SqlRelation, key: str) -> str:
        """The key to group by. To spare a sort, SQLite would read all of the index that starts with it.

        Given the key's values, it seeks each one's rows of one kind. If a range leaves few rows, it sorts.
        """
        alias, _, column = key.replace('"', "").partition(".")
        is_alone = [(each.table, each.alias) for each in relation.sources] == [("segments", alias)]
        if not (self.is_wanted and is_alone and column in ("description", "label")):
            return key
        if any(
            f"{alias}.description" in each or f'{alias}."label" =' in each for each in relation.conditions
        ):
            return key
        marked = key
        if column == "label":
            self.grouped.append(alias)
            marked = f"@sort{len(self.grouped) - 1} {key}"
        if alias in self.kinds and column == "description":
            relation.conditions.append(f"{key} IN (SELECT key FROM descriptions)")
        elif alias in self.kinds and f"{key} IS NOT NULL" in relation.conditions:
            labels = f"SELECT label FROM totals WHERE kind = {self.kinds[alias]}"
            relation.conditions.append(f"{marked} IN ({labels})")
        return marked

    def finish(self, sql: str) -> str:
        # As a range, IS NOT NULL would make an index look useful.
        sql = re.sub(r'(s\d+\."(?:start|duration)" IS NOT NULL)', r"+\1", sql) if self.is_wanted else sql
        by_keys: set[str] = set()
        for alias in {alias for alias, _ in _OWN.findall(sql)}:
            if self._is_named(alias):
                sql = re.sub(rf"\b{alias}\.description", r"+\g<0>", sql)  # so that the keys are used
            elif alias in self.kinds or self._is_ranged(alias):
                continue  # the index by programme is better
            # The usual test of all keys would pass for the start of the range.
            kinds = _any_kind(alias) if self._is_named(alias) and alias not in self.kinds else "TRUE"
            sql = sql.replace(f"@all({alias}.key)", kinds)
            by_keys.add(alias)
        sql = _OWN.sub(lambda found: self._within(*found.groups()) if found[1] in by_keys else "TRUE", sql)
        sql = sql if self.tests else re.sub(r"@sort\d+", "", sql)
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
        words = {f"@sort{number}": "" for number in range(len(self.grouped))}
        for number, ((alias, column), share) in enumerate(zip(self.tests, shares, strict=True)):
            most = (
                _WORTH_LEAVING_THE_ORDER if self.paged_by and self.paged_by[0] == alias else _WORTH_AN_INDEX
            )
            is_spurned = column in RANGES and share > most and (alias, column) != self.paged_by
            if column in RANGES and alias in self.linked_to:
                share = min(1, share * _LINKS_TO_ONE)
            if column in RANGES and share * _SORT_COST < 1 and alias in self.grouped:
                words[f"@sort{self.grouped.index(alias)}"] = "+"
            words[f"@plus{number}"] = "+" * is_spurned
            words[f"@share{number}"] = f"{2.0 ** round(log2(share)):.6f}"
        return _MARK.sub(lambda found: words[found[0]], sql)

    def _within(self, alias: str, programme: str) -> str:
        """SQLite takes a programme to have ten rows. Told the truth, it narrows them by label or colour."""
        first, share = f"{programme} * {KEY_SPAN}", 0.05 if self._is_named(alias) else 0.003
        tests = (f">= {first}", f"< {first} + {KEY_SPAN}")
        return " AND ".join(f"likelihood({alias}.key {test}, {share})" for test in tests)

    def _is_named(self, alias: str) -> bool:
        return any((alias, column) in self.tests for column in CATEGORIES)

    def _is_ranged(self, alias: str) -> bool:
        return any((alias, column) in (*self.tests, self.paged_by) for column in RANGES)

    def _all(self, alias: str) -> str:
        if alias.startswith("d"):
            return f"likelihood({alias}.name > '', 0.002)"  # SQLite takes every table for a million rows
        in_key_order = (
            f"likelihood({alias}.key > 0, 0.8)"  # of indexes that are otherwise alike, take that one
        )
        if alias in self.kinds or not self._is_ranged(alias):
            return in_key_order
        # The indexes of ranges start with the kind.
        return f"{in_key_order} AND {_any_kind(alias)}"


def _any_kind(alias: str) -> str:
    return f"likelihood({alias}.kind IN {KINDS}, 1.0)"
