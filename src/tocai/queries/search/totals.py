"""What an archive holds in all, read once for each change of it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Connection, Select, func, select

from tocai.archive.entries import access_state_on
from tocai.archive.store import Store
from tocai.archive.tables import FACETS, descriptions, facts, segments, totals
from tocai.archive.word_rows import VOCABULARY
from tocai.archive.words import fact_key
from tocai.model import KINDS, access

FacetCounts = dict[str, list[tuple[Any, int]]]
SegmentCount = tuple[str, str, str, str, int]  # kind, label, colour, origin, count

_MOST_FACET_VALUES = 30
_MOST_STATEMENTS = 500
_FACT_FACETS = ("collection", "genre", "subject", "creator", "language")

_latest: "WeakKeyDictionary[Store, ArchiveTotals]" = WeakKeyDictionary()


class ArchiveTotals:
    def __init__(self, connection: Connection, head: int | None) -> None:
        self.head, self.day = head, access.today()  # embargoes lift with no change
        self.tallies: list[SegmentCount] = [tuple(row) for row in connection.execute(select(totals))]
        longest = (select(func.max(segments.c.duration)).where(segments.c.kind == kind) for kind in KINDS)
        row = connection.execute(select(*(query.scalar_subquery() for query in longest))).one()
        self.longest: dict[str, float] = {kind: value or 0.0 for kind, value in zip(KINDS, row, strict=True)}
        self.programme_facets: FacetCounts | None = None
        self._vocabulary: frozenset[str] | None = None
        self._statements: dict[Hashable, Select[Any]] = {}

    def statement(self, key: Hashable, build: Callable[[], Select[Any]]) -> Select[Any]:
        """Statements are planned by these counts, so they are kept no longer than the counts."""
        if (statement := self._statements.get(key)) is None:
            if len(self._statements) >= _MOST_STATEMENTS:
                self._statements.clear()
            statement = self._statements[key] = build()
        return statement

    def vocabulary(self, connection: Connection) -> frozenset[str]:
        """The zones and languages that the text indexes use. Asking for others would only take longer."""
        if self._vocabulary is None:
            used = connection.scalars(select(facts.c.folded).where(facts.c.name == VOCABULARY).distinct())
            self._vocabulary = frozenset(" ".join(used).split())
        return self._vocabulary

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for label in sorted({tally[1] for tally in self.tallies} - {""}):
            spellings.setdefault(fact_key(label), []).append(label)
        return spellings

    def spellings(self, labels: Iterable[str]) -> list[str]:
        """The stored labels that differ from these only in case, accents or punctuation."""
        return [spelling for label in labels for spelling in self._spellings.get(fact_key(label), ())]

    def having(self, *choices: Sequence[str] | None) -> list[SegmentCount]:
        """The tallies whose kind, label, colour and origin are among these. None stands for any."""
        found = self.tallies
        for place, values in enumerate(choices):
            if values is not None:
                found = [tally for tally in found if tally[place] in values]
        return found


def totals_of(store: Store, connection: Connection) -> ArchiveTotals:
    head = connection.exec_driver_sql("SELECT max(number) FROM changes").scalar()
    known = _latest.get(store)
    if known is None or (known.head, known.day) != (head, access.today()):
        known = _latest[store] = ArchiveTotals(connection, head)
    return known


def segment_facets(tallies: Iterable[Sequence[Any]]) -> FacetCounts:
    counts: list[Counter[str]] = [Counter() for _ in FACETS]
    for *values, count in tallies:
        for counter, value in zip(counts, values, strict=True):
            if value:
                counter[value] += int(count)
    return {name: _commonest(counter.items()) for name, counter in zip(FACETS, counts, strict=True)}


def count_years(chosen: ColumnElement[bool], day: date) -> Select[Any, Any, str, int]:
    c = descriptions.c
    counts = select(c.year, c.open_rights, access_state_on(day), func.count()).where(~c.deleted, chosen)
    return counts.group_by(c.year, c.open_rights, c.access, c.embargo)


def count_facts(chosen: ColumnElement[bool]) -> Select[Any, Any, int]:
    keys = select(descriptions.c.key).where(~descriptions.c.deleted, chosen)
    values = select(facts.c.name, func.min(facts.c.value), func.count())
    wanted = facts.c.description.in_(keys), facts.c.name.in_(_FACT_FACETS)
    return values.where(*wanted).group_by(facts.c.name, facts.c.folded)


def programme_facets(
    year_counts: Iterable[Sequence[Any]], fact_counts: Iterable[Sequence[Any]]
) -> FacetCounts:
    """How many programmes have each value, from the rows of `count_years` and `count_facts`."""
    years: Counter[int] = Counter()
    rights: Counter[bool] = Counter()
    states: Counter[str] = Counter()
    for year, is_open, state, count in year_counts:
        states[state] += count
        years[year] += count
        rights[is_open] += count
    found: FacetCounts = {name: [] for name in _FACT_FACETS}
    for name, value, count in fact_counts:
        found[name].append((value, count))
    return {
        "year": sorted((year, count) for year, count in years.items() if year is not None),
        "open_rights": _commonest(rights.items()),
        "access": _commonest(states.items()),
        **{name: _commonest(counts) for name, counts in found.items()},
    }


def _commonest(counts: Iterable[tuple[Any, int]]) -> list[tuple[Any, int]]:
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:_MOST_FACET_VALUES]
