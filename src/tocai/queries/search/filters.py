"""A search's filters as SQL.

Building a statement takes longer than running most, so each is kept for the next search of the same shape.
`Filters.values` are bound afresh each time. Whatever else a statement depends on must be in its shape.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import (
    ColumnCollection,
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    exists,
    false,
    or_,
    select,
    true,
    union_all,
)

from tocai.archive.database import in_parts
from tocai.archive.demands import ANYTHING, Demand, WordToken, all_of, any_of
from tocai.archive.entries import access_state_on, has_fact
from tocai.archive.hints import in_turn, unindexed
from tocai.archive.index import owner
from tocai.archive.tables import descriptions, links, segment_words, segments
from tocai.archive.word_queries import IndexQuery
from tocai.archive.word_rows import kind_token, label_token
from tocai.model import KINDS, NEAR_S
from tocai.model.links import NEAR_PEAK_KINDS
from tocai.model.words import fold
from tocai.queries.search.query import FACT_FIELDS, RANGES, RELATIONS, SearchQuery
from tocai.queries.search.text import FEW_PROGRAMMES, PROGRAMME_WORDS, WORDS, TextMatch, in_few
from tocai.queries.search.totals import ArchiveTotals

SqlCondition = ColumnElement[bool]
FetchedRows = Sequence[Sequence[Any]]
SqlSeconds = float | ColumnElement[float]
SqlColumns = ColumnCollection[str, Any]

_SLACK_S = 1e-7  # above a float's error in a day's seconds, and below every clock's tick
_NUMBERS = (*RANGES, "within", "year_from", "year_to")
_GIVEN_KEYS = "given keys"  # as `by`: no index is used, since the rows will be named
_s = segments.c


class Filters:
    def __init__(
        self, connection: Connection, totals: ArchiveTotals, query: SearchQuery, counted: int
    ) -> None:
        self.query, self._connection, self._totals, self._counted = query, connection, totals, counted
        self.labels = totals.spellings(query.labels) if query.labels else None
        self.choices = (query.kinds or None, self.labels, query.colours or None, query.origins or None)
        self.tallies = totals.having(*self.choices)
        self.kinds = sorted({tally[0] for tally in self.tallies})
        self.count = sum(tally[4] for tally in self.tallies)  # before text, numbers and programmes narrow it
        self.of_these_kinds = sum(tally[4] for tally in totals.having(self.kinds))
        self.has_text = bool(query.only or (query.text and query.text.strip()))
        self.text = TextMatch(connection, totals, query) if self.has_text else None
        self.key: ColumnElement[int] = segment_words.c.rowid if self.text else _s.key
        self.values: dict[str, Any] = {
            **{name: value for name in _NUMBERS if (value := getattr(query, name)) is not None},
            "within": min(query.within, 1e12),
            "ids": [id for id in query.descriptions if id.isprintable()],
        }
        self._narrowing = self._known_to_index() if self.text else ANYTHING
        self._asked: dict[Demand, IndexQuery] = {}
        self._shape = (
            tuple(
                (vars(query) | dict.fromkeys(("text", "descriptions", "like", "shows", *_NUMBERS))).values()
            ),
            tuple(self.values),
            (bool(query.descriptions), query.start == query.end, query.within == NEAR_S, counted),
            self.text and self.text.of_programmes.shape,
        )

    def rows(
        self, name: Hashable, build: Callable[[], Any], also: Demand = ANYTHING, **values: Any
    ) -> FetchedRows:
        """Run what `build` makes. `name` must tell it from all else that a search of this shape may run.

        `also` is what `build` gives to `select`.
        """
        if self.text:
            asked = self._words(self.text, also)
            name = name, asked.shape
            values |= {WORDS: asked.sought, PROGRAMME_WORDS: self.text.of_programmes.sought}
        statement = self._totals.statement((self._shape, name), build)
        return self._connection.execute(statement, self.values | values).all()

    def select(
        self,
        *columns: Any,
        kinds: Sequence[str] | None = None,
        by: str | None = None,
        also: Demand = ANYTHING,
    ) -> Select[Any]:
        """The matching segments, whose words `also` meet a demand.

        With `by`, only an index in the order of that column is used.
        """
        query, bound = self.query, self._bound

        def ranged(name: str) -> ColumnElement[float]:
            return unindexed(_s[name], by not in (None, name))

        kinds = kinds or self.kinds
        # Read in order of key, several kinds are quicker to find in the table than in an index.
        kind = unindexed(_s.kind, self.has_text or by == _GIVEN_KEYS or (by == "key" and len(kinds) > 1))
        conditions = [_among(kind, kinds)]
        for column, values in zip((_s.label, _s.colour, _s.origin), self.choices[1:], strict=True):
            if values is not None:
                conditions.append(_among(unindexed(column, self.has_text or by not in (None, "key")), values))
        for name in ("loudness", "duration", "confidence"):
            if f"min_{name}" in self.values:
                conditions.append(ranged(name) >= bound(f"min_{name}"))
            if f"max_{name}" in self.values:
                conditions.append(ranged(name) <= bound(f"max_{name}"))
        if query.start is not None:
            start = bound("start")
            conditions.append(ranged("start") >= start - self._longest(kinds))
            conditions.append(or_(_s.end > start, unindexed(_s.start) == start))
        if query.end is not None:
            end = bound("end")
            conditions.append(ranged("start") <= end if query.end == query.start else ranged("start") < end)
        if query.asks_of_programme:
            description = owner(segment_words) if self.has_text else _s.description
            conditions.append(description.in_(self.programme_keys()))
        conditions += [self._related(name) for name in RELATIONS if getattr(query, name)]
        if not self.text:
            return select(*columns).select_from(segments).where(*conditions)
        asked = self._words(self.text, also)
        if asked.unsure != ANYTHING:  # to read a row's words takes thirty times as long as to try a filter
            conditions = [in_turn(and_(*conditions), asked.confirmed(segment_words))]
        source = segment_words.join(segments, _s.key == unindexed(self.key))
        return select(*columns).select_from(source).where(asked.found(segment_words, WORDS), *conditions)

    def passing(self, keys: Sequence[int], kinds: Sequence[str] | None = None) -> list[int]:
        """Those of the segments that match."""
        chosen = self.select(_s.key, kinds=kinds, by=_GIVEN_KEYS)
        return [key for [key] in fetched(self._connection, chosen, _s.key, keys)]

    def sharing_time(self, keys: Sequence[int]) -> list[tuple[int, int]]:
        """Pairs each of these segments with those of our kinds that share its time, or its still image."""
        ours = segments.alias().c
        in_still = [_s.start.is_(None), ours.start.is_(None), ours.description == unindexed(_s.description)]
        ways = [[*in_still, _among(ours.kind, self.kinds)]]
        ways += [[*_paired("during", _s, ours), *self._around(_s, ours, kind, 0.0)] for kind in self.kinds]
        pairs = select(_s.key, ours.key).where(unindexed(ours.kind) != _s.kind)
        return [pair for way in ways for pair in fetched(self._connection, pairs.where(*way), _s.key, keys)]

    def programme_keys(self) -> Select[Any]:
        return select(descriptions.c.key).where(*self.of_programme).correlate(None)

    def of_whole_programme(self) -> list[SqlCondition]:
        """The conditions for a programme to be a result itself."""
        if not self.text:
            return self.of_programme
        return [*self.of_programme, descriptions.c.key.in_(self.text.whole_programmes())]

    @cached_property
    def of_programme(self) -> list[SqlCondition]:
        c, query = descriptions.c, self.query
        conditions = [
            has_fact(fact, values) for name, fact in FACT_FIELDS.items() if (values := getattr(query, name))
        ]
        if query.descriptions:
            conditions.append(c.id.in_(bindparam("ids", self.values["ids"], expanding=True)))
        if query.title:
            title = fold(query.title)
            conditions.append(c.sort_title.contains(title) if title else false())
        if query.year_from is not None:
            conditions.append(c.year >= self._bound("year_from"))
        if query.year_to is not None:
            conditions.append(c.year <= self._bound("year_to"))
        if query.access:
            conditions.append(access_state_on(self._totals.day) == query.access)
        if query.open_rights is not None:
            conditions.append(c.open_rights == query.open_rights)
        return conditions

    def _bound(self, name: str) -> ColumnElement[Any]:
        return bindparam(name, self.values[name])

    def _words(self, text: TextMatch, also: Demand) -> IndexQuery:
        if also not in self._asked:
            self._asked[also] = text.of_segments(all_of([also, self._narrowing]))
        return self._asked[also]

    def _known_to_index(self) -> Demand:
        """Filters that the text index can apply too, so that a common word is not read in every segment."""
        demands = []
        if self.query.asks_of_programme:
            first = self.programme_keys().limit(FEW_PROGRAMMES + 1)
            demands.append(in_few(self._connection.scalars(first).all()))
        if self.query.kinds:
            demands.append(any_of(WordToken(kind_token(kind)) for kind in self.kinds))
        if self.labels:
            demands.append(any_of(WordToken(label_token(label)) for label in self.labels))
        return all_of(demands)

    def _related(self, relation: str) -> SqlCondition:
        named, labels = self._named(getattr(self.query, relation))
        tallies = self._totals.having(named, labels)
        kinds, theirs = sorted({tally[0] for tally in tallies}), sum(tally[4] for tally in tallies)
        if not (kinds and self.kinds):
            return false()
        is_linked = (relation, kinds, labels, self.query.within) == ("near", ["peak"], None, NEAR_S)
        if is_linked and NEAR_PEAK_KINDS.issuperset(self.kinds):
            return exists().where(links.c.source == _s.key, links.c.relation == "nearPeak")
        reach = 0.0 if relation == "during" else self._bound("within") + _SLACK_S
        # Asking of each of our segments stops once enough are found. Starting from theirs visits all of
        # them, and finds about three of each of our kinds.
        asked = min(self.count, self._counted * self.count / (3 * theirs))
        other = segments.alias().c
        if self.has_text or asked <= 3 * theirs * len(self.kinds):
            pair = [
                *_paired(relation, _s, other),
                *([_among(unindexed(other.label), labels)] if labels else []),
            ]
            near = (self._around(_s, other, kind, reach) for kind in kinds)
            # The offset keeps PostgreSQL from making a join of it, which would not stop early.
            probes = (
                select(other.start).where(*pair, *around).correlate(segments).offset(0) for around in near
            )
            return or_(*(probe.exists() for probe in probes))
        one = segments.alias().c
        pair = [
            *_paired(relation, one, other),
            _among(other.kind, kinds),
            *([_among(other.label, labels)] if labels else []),
        ]
        found = (select(one.key).where(*pair, *self._around(other, one, kind, reach)) for kind in self.kinds)
        return _s.key.in_(union_all(*found))

    def _around(
        self, known: SqlColumns, sought: SqlColumns, kind: str, reach: SqlSeconds
    ) -> list[SqlCondition]:
        """The segments of a kind within reach of a known one, as one range of an index."""
        return [
            sought.description == unindexed(known.description),
            sought.kind == kind,
            sought.start.between(known.start - (reach + self._longest([kind])), known.end + reach),
            sought.end >= known.start - reach,
        ]

    def _named(self, name: str) -> tuple[list[str] | None, list[str] | None]:
        """The kinds and labels that `kind`, `label` or `kind:label` stands for."""
        kind, _, label = name.partition(":")
        if kind.strip().lower() in KINDS:
            return [kind.strip().lower()], self._totals.spellings([label]) if label else None
        return None, self._totals.spellings([name])

    def _longest(self, kinds: Sequence[str]) -> float:
        """No segment of these kinds starts more than this long before it ends."""
        return max(map(self._totals.longest.__getitem__, kinds), default=0.0) + _SLACK_S


def fetched(connection: Connection, chosen: Select[Any], column: Any, values: Sequence[int]) -> list[Any]:
    """The rows with one of the values in a column, sorted. Both databases limit a statement's values."""
    chosen, rows = chosen.where(column.in_(bindparam("some", expanding=True))), list[Any]()
    for some in in_parts(values):
        rows += map(tuple, connection.execute(chosen, {"some": some}).all())
    return sorted(rows)


def _paired(relation: str, one: SqlColumns, other: SqlColumns) -> list[SqlCondition]:
    """What a relation asks of two segments, beyond being within reach."""
    start, end = unindexed(one.start), unindexed(one.end)
    placed = {
        "near": true(),
        "during": or_(start == unindexed(other.start), (start < other.end) & (end > unindexed(other.start))),
        "before": end <= unindexed(other.start),
        "after": start >= other.end,
    }
    return [one.key != other.key, one.timeline.is_not_distinct_from(other.timeline), placed[relation]]


def _among(column: ColumnElement[str], values: Sequence[str]) -> SqlCondition:
    return column == values[0] if len(values) == 1 else column.in_(values)
