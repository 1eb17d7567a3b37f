"""Search, for those who know neither SPARQL nor XPath.

Matches are counted only up to a limit. Few are fetched through the filters' indexes and sorted; many are read
in the order asked for, until the page is full. Either way a page costs about the same in any archive.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    case,
    exists,
    func,
    null,
    or_,
    select,
    true,
)

from tocai.archive.database import in_parts
from tocai.archive.entries import Entry, entries_of
from tocai.archive.store import Store
from tocai.archive.tables import FACETS, descriptions, segments, tallies
from tocai.model import Segment
from tocai.queries.search import containers
from tocai.queries.search.filters import FetchedRows, Filters, fetched
from tocai.queries.search.query import Hit, SearchQuery, SearchResult
from tocai.queries.search.ranking import most_relevant
from tocai.queries.search.snippets import Snippet, marked, with_snippets
from tocai.queries.search.text import TextMatch
from tocai.queries.search.totals import (
    ArchiveTotals,
    FacetCounts,
    count_facts,
    count_years,
    programme_facets,
    segment_facets,
    totals_of,
)

if TYPE_CHECKING:
    from tocai.queries.search.shown import Embeddings

__all__ = ["Hit", "SearchQuery", "SearchResult", "search"]

COUNTED = 1000
COUNTED_FOR_FACETS = 5000

_s, _d = segments.c, descriptions.c
_HITS = (
    select(
        *(_s.key, _d.id, _d.title, _s.id, _s.kind, _s.label, _s.start, _s.end, _s.loudness, _s.confidence),
        *(_s.colour, _s.origin, _s.text),
        case((_d.cover.is_not(None), func.coalesce(_s.key_frame, _s.start))),
        *(null(), _s.layer),
    )
    .join_from(segments, descriptions, _s.description == _d.key)
    .where(_s.key.in_(bindparam("keys", expanding=True)))
)


@dataclass(frozen=True, slots=True)
class _MatchCount:
    total: int
    tallies: FetchedRows  # of the facets' values
    sample: FetchedRows | None = None  # where counting took reading: key, value to order by, description


def search(store: Store, query: SearchQuery, embeddings: "Embeddings | None" = None) -> SearchResult:
    counted = query.offset + query.limit + (COUNTED_FOR_FACETS if query.facets else COUNTED)
    with store.read() as connection:
        totals = totals_of(store, connection)
        filters = Filters(connection, totals, query, counted)
        if query.like:
            return _alike(connection, filters, query.like, embeddings)
        if query.shows or (filters.text and containers.are_asked_for(query)):
            return _listed(connection, totals, filters, counted, embeddings)
        count = _count(filters, counted + 1)
        exact = count.sample is None or count.total <= counted
        if count.total <= query.offset or not query.limit:
            keys = []
        elif query.is_ranked and filters.text and filters.text.terms:
            keys = most_relevant(
                connection, filters, [row[0] for row in count.sample or ()] if exact else None
            )
        elif count.total <= counted:
            keys = _sorted(query, count.sample or _sample(filters, counted))
        else:
            keys = _read_in_order(filters, count.total)
        hits = _hits(connection, filters, keys[query.offset : query.offset + query.limit])
        programmes, programme_total = ([], 0) if query.asks_of_segments else _programmes(connection, filters)
        facets = _facets(totals, filters, count) if query.facets else {}
        return SearchResult(hits, count.total, exact, programmes, programme_total, facets)


def snippets(store: Store, text: str, others: Sequence[str]) -> list[Snippet | None]:
    """Where the words of a search are in other texts, such as titles."""
    with store.read() as connection:
        return marked(TextMatch(connection, totals_of(store, connection), SearchQuery(text)), others)


def _alike(
    connection: Connection, filters: Filters, like: str | Segment, embeddings: "Embeddings | None"
) -> SearchResult:
    from tocai.queries.search.likeness import most_alike

    query = filters.query
    nearest, total = most_alike(connection, filters, like, query.offset + query.limit, embeddings)
    page = nearest[query.offset :]
    hits = [
        hit._replace(
            distance=round(one.distance, 4), thumbnail=hit.thumbnail if one.frame is None else one.frame
        )
        for hit, one in zip(_hits(connection, filters, [one.key for one in page]), page, strict=True)
    ]
    return SearchResult(hits, total)


def _listed(
    connection: Connection,
    totals: ArchiveTotals,
    filters: Filters,
    counted: int,
    embeddings: "Embeddings | None",
) -> SearchResult:
    """For the hits that no one statement gives: by what is shown, and shots by the words in them."""
    query, worded, sources, exact = filters.query, filters, None, True
    if worded.text and containers.are_asked_for(query):
        filters = Filters(connection, totals, replace(query, text=None, only=()), counted)
        sources, exact = containers.containing(connection, totals, query, filters, counted)
    keys, ranking = list(sources or ()), None
    if query.shows:
        from tocai.queries.search.shown import showing

        ranking = showing(connection, totals, filters, embeddings)
        keys = ranking.keys.tolist()
        keys = keys if sources is None else [key for key in keys if key in sources]
    sample = []
    if query.facets or not query.is_ranked:
        columns = (_s.key, _s[query.ordering[0]], _s.description, *(_s[name] for name in FACETS))
        sample = fetched(connection, select(*columns), _s.key, keys)
    page = (keys if query.is_ranked else _sorted(query, sample))[query.offset : query.offset + query.limit]
    hits = _hits(connection, filters, page)
    if sources:
        matches = _hits(connection, worded, [sources[key] for key in page])
        hits = [
            hit._replace(snippet=match.snippet or match.text, marks=match.marks)
            for hit, match in zip(hits, matches, strict=True)
        ]
    if ranking:
        views = ranking.of(page)
        hits = [
            hit._replace(score=round(views[key][0], 2), thumbnail=views[key][1])
            for key, hit in zip(page, hits, strict=True)
        ]
    facets = _facets(totals, worded, _tallied(sample)) if query.facets else {}
    return SearchResult(hits, len(keys), exact, facets=facets)


def _tallied(sample: FetchedRows) -> _MatchCount:
    values = Counter(row[3:] for row in sample)
    return _MatchCount(len(sample), [(*each, count) for each, count in values.items()], sample)


def _count(filters: Filters, most: int) -> _MatchCount:
    counts: FetchedRows = filters.tallies
    if counts and (filters.has_text or filters.query.measures):
        sample = _sample(filters, most)
        return _tallied(sample) if filters.query.facets else _MatchCount(len(sample), [], sample)
    if counts and filters.query.asks_of_programme:
        counts = filters.rows("tallies", lambda: _summed_tallies(filters))
    return _MatchCount(sum(int(count[-1]) for count in counts), counts)


def _summed_tallies(filters: Filters) -> Select[Any]:
    columns = [tallies.c[name] for name in FACETS]
    sums = select(*columns, func.sum(tallies.c["count"])).group_by(*columns)
    return sums.where(tallies.c.description.in_(filters.programme_keys()), *_tally_choices(filters))


def _sample(filters: Filters, most: int) -> FetchedRows:
    query = filters.query
    more = [_s.description, *(_s[name] for name in FACETS)] if query.facets else []
    # A rare label or colour is read whole, where a planner would take any range to be narrower.
    is_rare = filters.count < min(4 * most, filters.of_these_kinds / 2) and (query.labels or query.colours)
    columns, by = (_s.key, _s[query.ordering[0]], *more), "key" if is_rare else None
    return filters.rows(("sample", most), lambda: filters.select(*columns, by=by).limit(most))


def _tally_choices(filters: Filters) -> list[ColumnElement[bool]]:
    chosen = zip(FACETS, filters.choices, strict=True)
    return [tallies.c[name].in_(values) for name, values in chosen if values is not None]


def _sorted(query: SearchQuery, rows: FetchedRows) -> list[int]:
    """The rows' keys in the order asked for. Those without the value to order by come last."""
    is_reversed = query.ordering[1]
    valued = sorted([(row[1], row[0]) for row in rows if row[1] is not None], reverse=is_reversed)
    rest = (
        sorted([row[0] for row in rows if row[1] is None], reverse=is_reversed)
        if len(valued) < len(rows)
        else []
    )
    return [key for _, key in valued] + rest


def _read_in_order(filters: Filters, at_least: int) -> list[int]:
    """The keys up to the page's end, where there are many more."""
    query = filters.query
    (name, is_reversed), reach = query.ordering, query.offset + query.limit
    value = _s[name]

    def first(found: Select[Any], *order: ColumnElement[Any]) -> Select[Any]:
        return found.order_by(*(column.desc() if is_reversed else column for column in order)).limit(reach)

    def by_key() -> Select[Any]:
        leading = [_s.description] if query.asks_of_programme and not filters.has_text else []
        return first(filters.select(_s.key, by="key"), *leading, filters.key)

    def valued(kinds: list[str], by: str | None) -> Select[Any]:
        return first(
            filters.select(_s.key, value, kinds=kinds, by=by).where(value.is_not(None)), value, _s.key
        )

    def unvalued() -> Select[Any]:
        return first(filters.select(_s.key, value, by="key").where(value.is_(None)), filters.key)

    if name == "key":
        return [row[0] for row in filters.rows("by_key", by_key)]
    # Walking the value's index passes other labels and colours; that pays if ours are common enough.
    by = name if reach * filters.of_these_kinds / at_least < filters.count else None
    # Each kind has its own run in that index.
    runs = [filters.kinds] if filters.has_text else [[kind] for kind in filters.kinds]
    rows = [row for kinds in runs for row in filters.rows(("valued", by, *kinds), partial(valued, kinds, by))]
    if len(rows) < reach:
        rows += filters.rows("unvalued", unvalued)
    return _sorted(query, rows)


def _hits(connection: Connection, filters: Filters, keys: list[int]) -> list[Hit]:
    found: dict[int, Hit] = {}
    for some in in_parts(keys):
        rows = connection.execute(_HITS, {"keys": some}).all()
        hits = {key: Hit(*values) for key, *values in rows}
        found |= with_snippets(connection, hits, filters.text) if filters.text else hits
    return [found[key] for key in keys]


def _programmes(connection: Connection, filters: Filters) -> tuple[list[Entry], int]:
    def matching(*columns: Any) -> Select[Any]:
        return select(*columns).select_from(descriptions).where(~_d.deleted, *filters.of_whole_programme())

    query = filters.query
    [[total]] = filters.rows("programmes", lambda: matching(func.count()))
    if total <= query.offset:
        return [], total
    page = filters.rows(
        "page", lambda: matching(descriptions).order_by(_d.key.desc()).offset(query.offset).limit(query.limit)
    )
    return entries_of(connection, page), total


def _facets(totals: ArchiveTotals, filters: Filters, count: _MatchCount) -> FacetCounts:
    """Counts of the hits, and of the programmes that hold a hit or are results themselves."""
    query = filters.query
    is_everything = not (filters.has_text or query.asks_of_segments or query.asks_of_programme)
    is_tallied = count.sample is None and count.total > 0
    sampled = list({row[2] for row in count.sample or ()})

    def holders() -> ColumnElement[bool]:
        if is_everything:
            return true()
        if is_tallied and query.asks_of_segments:
            has_hit = exists().where(tallies.c.description == _d.key, *_tally_choices(filters))
            return and_(*filters.of_programme, has_hit)
        results = [] if query.asks_of_segments else [and_(*filters.of_whole_programme())]
        return or_(_d.key.in_(bindparam("sampled", expanding=True)), *results)

    def counted() -> FacetCounts:
        return programme_facets(
            filters.rows(("years", is_tallied), lambda: count_years(holders(), totals.day), sampled=sampled),
            filters.rows(("facts", is_tallied), lambda: count_facts(holders()), sampled=sampled),
        )

    if is_everything:
        totals.programme_facets = totals.programme_facets or counted()
        return segment_facets(count.tallies) | totals.programme_facets
    return segment_facets(count.tallies) | counted()
