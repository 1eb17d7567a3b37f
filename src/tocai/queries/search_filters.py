"""A search's filters as SQL.

`+ 0` and `|| ''` keep a planner from using an index on that column, where another is known to be better.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Select, exists, false, or_, select

from tocai.archive import words
from tocai.archive.entries import Selection, has_fact
from tocai.archive.tables import descriptions, programme_words, segment_words, segments
from tocai.errors import LimitError
from tocai.model import KINDS
from tocai.model.words import fold
from tocai.queries.search_census import Census
from tocai.queries.search_query import FACT_FIELDS, RELATIONS, SearchQuery

Condition = ColumnElement[bool]

_MOST_PHRASES = 32
_SLACK_S = 1e-7  # above a float's error in a day's seconds, and below every clock's tick
_s = segments.c


class Filters:
    def __init__(self, connection: Connection, census: Census, query: SearchQuery, counted: int) -> None:
        self.query, self._connection, self._census, self._counted = query, connection, census, counted
        self.labels = census.spellings(query.labels) if query.labels else None
        self.choices = (query.kinds or None, self.labels, query.colours or None, query.origins or None)
        self.tallies = census.having(*self.choices)
        self.kinds = sorted({tally[0] for tally in self.tallies})
        self.phrases = words.phrases_of(query.text or "")
        if len(self.phrases) > _MOST_PHRASES:
            raise LimitError(f"a search has at most {_MOST_PHRASES} words; quote them as a phrase")
        self.of_programme = _of_programme(query)
        self.has_text = bool(query.text and query.text.strip())
        self.source: FromClause = segments
        self.key: ColumnElement[int] = _s.key
        self._others = self._text() + [self._related(name) for name in RELATIONS if getattr(query, name)]

    def select(self, *columns: Any, kinds: Sequence[str] | None = None, by: str | None = None) -> Select[Any]:
        """The matching segments. With `by`, no index is used for a range on any other column."""
        query = self.query

        def ranged(name: str) -> ColumnElement[float]:
            return _s[name] if by in (None, name) else _s[name] + 0

        kinds = kinds or self.kinds
        # Read in order of key, several kinds are quicker to find in the table than in an index.
        kind = _s.kind.concat("") if self.phrases or (by == "key" and len(kinds) > 1) else _s.kind
        conditions = [_among(kind, kinds), *self._others]
        for column, values in zip((_s.label, _s.colour, _s.origin), self.choices[1:], strict=True):
            if values is not None:
                conditions.append(_among(column.concat("") if self.phrases else column, values))
        for name in ("loudness", "duration", "confidence"):
            if (least := getattr(query, f"min_{name}")) is not None:
                conditions.append(ranged(name) >= least)
            if (most := getattr(query, f"max_{name}", None)) is not None:
                conditions.append(ranged(name) <= most)
        if query.start is not None:
            conditions.append(ranged("start") >= query.start - self._longest(kinds))
            conditions.append(or_(_s.end > query.start, _s.start + 0 == query.start))
        if query.end is not None:
            conditions.append(
                ranged("start") <= query.end if query.end == query.start else ranged("start") < query.end
            )
        if self.of_programme:
            description = _s.description + 0 if self.phrases else _s.description
            conditions.append(description.in_(self.programme_keys()))
        return select(*columns).select_from(self.source).where(*conditions)

    def programme_keys(self) -> Select[Any]:
        return select(descriptions.c.key).where(*self.of_programme).correlate(None)

    def of_whole_programme(self) -> list[Condition]:
        """The conditions for a programme to be a result itself."""
        if not self.phrases:
            return [*self.of_programme, false()] if self.has_text else self.of_programme
        found = words.matching(self._connection, programme_words, self.phrases)
        return [*self.of_programme, descriptions.c.key.in_(found)]

    def _text(self) -> list[Condition]:
        """Each phrase is in the segment or in its programme, and at least one is in the segment."""
        connection, phrases = self._connection, self.phrases
        if not phrases:
            return [false()] if self.has_text else []
        self.source = segment_words.join(segments, _s.key == segment_words.c.rowid + 0)
        self.key = segment_words.c.rowid
        programmes = {phrase: words.matching(connection, programme_words, [phrase]) for phrase in phrases}
        either = [p for p in programmes if len(programmes) > 1 and connection.scalar(programmes[p].limit(1))]
        own = [phrase for phrase in phrases if phrase not in either]
        return [
            words.holds(connection, segment_words, own or either, any_one=not own),
            *(
                or_(
                    (_s.description + 0).in_(programmes[phrase]),
                    (_s.key + 0).in_(words.matching(connection, segment_words, [phrase])),
                )
                for phrase in either
            ),
        ]

    def _related(self, relation: str) -> Condition:
        kinds, labels = self._named(getattr(self.query, relation))
        tallies = self._census.having(kinds, labels)
        kinds = sorted({tally[0] for tally in tallies})
        reach = 0.0 if relation == "during" else min(self.query.within, 1e12) + _SLACK_S
        other = segments.alias()
        ours, theirs = sum(tally[4] for tally in self.tallies), sum(tally[4] for tally in tallies)
        # Asking of each of our segments stops once enough are found; starting from theirs visits all of them.
        from_theirs = not self.phrases and 3 * theirs < min(ours, self._counted * ours / (3 * theirs + 1))
        one = segments.alias() if from_theirs else segments
        a, b = one.c, other.c
        outer, inner, inner_kinds = (b, a, self.kinds) if from_theirs else (a, b, kinds)
        conditions = [
            inner.description == outer.description + 0,
            inner.start.between(outer.start - (reach + self._longest(inner_kinds)), outer.end + reach),
            inner.end >= outer.start - reach + 0,
            a.key != b.key,
            a.timeline.is_not_distinct_from(b.timeline),
            _among(b.kind, kinds),
        ]
        if labels is not None:
            conditions.append(_among(b.label if from_theirs else b.label.concat(""), labels))
        if relation == "during":
            conditions.append(or_(a.start + 0 == b.start + 0, (a.start + 0 < b.end) & (b.start + 0 < a.end)))
        elif relation != "near":
            conditions.append(a.end + 0 <= b.start + 0 if relation == "before" else a.start + 0 >= b.end + 0)
        if from_theirs:
            return _s.key.in_(select(a.key).where(_among(a.kind, self.kinds), *conditions))
        return exists().where(*conditions).correlate(segments)

    def _named(self, name: str) -> tuple[list[str] | None, list[str] | None]:
        """The kinds and labels that `kind`, `label` or `kind:label` stands for."""
        kind, _, label = name.partition(":")
        if kind.strip().lower() in KINDS:
            return [kind.strip().lower()], self._census.spellings([label]) if label else None
        return None, self._census.spellings([name])

    def _longest(self, kinds: Sequence[str]) -> float:
        """No segment of these kinds starts more than this long before it ends."""
        return max(map(self._census.longest.__getitem__, kinds), default=0.0) + _SLACK_S


def _among(column: ColumnElement[str], values: Sequence[str]) -> Condition:
    return column == values[0] if len(values) == 1 else column.in_(values)


def _of_programme(query: SearchQuery) -> list[Condition]:
    c = descriptions.c
    conditions = [
        has_fact(fact, values) for name, fact in FACT_FIELDS.items() if (values := getattr(query, name))
    ]
    if query.descriptions:
        conditions += Selection(deleted=None, ids=query.descriptions).conditions()
    if query.title:
        title = fold(query.title)
        conditions.append(c.sort_title.contains(title) if title else false())
    if query.year_from is not None:
        conditions.append(c.year >= query.year_from)
    if query.year_to is not None:
        conditions.append(c.year <= query.year_to)
    if query.open_rights is not None:
        conditions.append(c.open_rights == query.open_rights)
    return conditions
