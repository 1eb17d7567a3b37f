"""Search, for those who know neither SPARQL nor XPath.

Matches are counted only up to a limit. Few are fetched through the filters' indexes and sorted; many are read
in the order asked for, until the page is full. Either way a page costs about the same in any archive.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, case, func, select

from tocai.archive.entries import Entry, read_entries
from tocai.archive.store import Store
from tocai.archive.tables import FACETS, descriptions, segments, tallies
from tocai.queries.search_census import Census, Facets, census_of, programme_facets, segment_facets
from tocai.queries.search_filters import Filters
from tocai.queries.search_query import Hit, SearchQuery, SearchResult

__all__ = ["Hit", "SearchQuery", "SearchResult", "search"]

COUNTED = 1000
COUNTED_FOR_FACETS = 5000

_s, _d = segments.c, descriptions.c
_HITS = (
    select(
        *(_s.key, _d.id, _d.title, _s.id, _s.kind, _s.label, _s.start, _s.end, _s.loudness, _s.confidence),
        *(_s.colour, _s.origin, _s.text),
        case((_d.cover.is_not(None), func.coalesce(_s.key_frame, _s.start))),
    )
    .join_from(segments, descriptions, _s.description == _d.key)
    .where(_s.key.in_(bindparam("keys", expanding=True)))
)


def search(store: Store, query: SearchQuery) -> SearchResult:
    reach = query.offset + query.limit
    counted = reach + (COUNTED_FOR_FACETS if query.facets else COUNTED)
    with store.read() as connection:
        census = census_of(store, connection)
        filters = Filters(connection, census, query, counted)
        if query.like:
            from tocai.queries.search_likeness import most_alike

            nearest, total = most_alike(connection, filters, query.like, reach)
            distances = dict(nearest[query.offset :])
            hits = zip(_hits(connection, list(distances)), distances.values(), strict=True)
            return SearchResult([hit._replace(distance=round(distance, 4)) for hit, distance in hits], total)
        counts, exact = _counts(connection, filters, counted)
        total = sum(int(count[-1]) for count in counts)
        keys = (
            _page(connection, filters, is_dense=total > counted)
            if query.limit and total > query.offset
            else []
        )
        programmes, programme_total = ([], 0) if query.asks_of_segments else _programmes(connection, filters)
        facets = (
            segment_facets(counts) | _programme_facets(connection, census, filters, counted)
            if query.facets
            else {}
        )
        return SearchResult(_hits(connection, keys), total, exact, programmes, programme_total, facets)


def _counts(connection: Connection, filters: Filters, counted: int) -> tuple[Sequence[Sequence[Any]], bool]:
    """Rows that end in a count, after the facets' values if those are wanted; and whether that is all."""
    query = filters.query
    if not filters.tallies:
        return [], True
    if filters.has_text or query.measures:
        found = (
            filters.select(_s.key, *(_s[name] for name in FACETS if query.facets))
            .limit(counted + 1)
            .subquery()
        )
        values = list(found.c)[1:]
        counts = connection.execute(select(*values, func.count()).select_from(found).group_by(*values)).all()
        return counts, sum(count[-1] for count in counts) <= counted
    if not filters.of_programme:
        return filters.tallies, True
    columns = [tallies.c[name] for name in FACETS]
    sums = select(*columns, func.sum(tallies.c["count"])).where(*_tally_conditions(filters))
    return connection.execute(sums.group_by(*columns)).all(), True


def _tally_conditions(filters: Filters) -> list[ColumnElement[bool]]:
    chosen = zip(FACETS, filters.choices, strict=True)
    conditions = [tallies.c[name].in_(values) for name, values in chosen if values is not None]
    return [
        *conditions,
        *([tallies.c.description.in_(filters.programme_keys())] if filters.of_programme else []),
    ]


def _page(connection: Connection, filters: Filters, *, is_dense: bool) -> list[int]:
    """The keys of the page's segments. Those without the value to order by come last."""
    query = filters.query
    name, is_reversed = (query.order or "time").removeprefix("-"), (query.order or "").startswith("-")

    def ordered(*columns: ColumnElement[Any]) -> list[ColumnElement[Any]]:
        return [column.desc() if is_reversed else column for column in columns]

    if name == "time" and is_dense:
        leading = [_s.description] if filters.of_programme and not filters.phrases else []
        page = filters.select(_s.key, by="key").order_by(*ordered(*leading, filters.key))
    elif name == "time":
        page = filters.select(_s.key).order_by(*ordered(_s.key + 0))
    elif not is_dense or filters.phrases or name == "confidence":
        page = filters.select(_s.key).order_by(_s[name].is_(None), *ordered(_s[name], _s.key + 0))
    else:
        # Each kind has its own run in the index.
        reach, value = query.offset + query.limit, _s[name]
        runs = (
            filters.select(value, _s.key, kinds=[kind], by=name)
            .where(value.is_not(None))
            .order_by(*ordered(value, _s.key))
            for kind in filters.kinds
        )
        rows = sorted(
            (tuple(row) for run in runs for row in connection.execute(run.limit(reach))), reverse=is_reversed
        )
        keys = [key for _, key in rows]
        if len(keys) < reach:
            rest = filters.select(_s.key, by="key").where(value.is_(None)).order_by(*ordered(_s.key))
            keys += connection.scalars(rest.limit(reach - len(keys)))
        return keys[query.offset : reach]
    return list(connection.scalars(page.offset(query.offset).limit(query.limit)))


def _hits(connection: Connection, keys: list[int]) -> list[Hit]:
    found: dict[int, Hit] = {}
    for at in range(0, len(keys), 10_000):  # both databases limit a statement's values
        rows = connection.execute(_HITS, {"keys": keys[at : at + 10_000]}).all()
        found |= {row[0]: Hit(*row[1:]) for row in rows}
    return [found[key] for key in keys]


def _programmes(connection: Connection, filters: Filters) -> tuple[list[Entry], int]:
    query, conditions = filters.query, (~_d.deleted, *filters.of_whole_programme())
    total = connection.execute(select(func.count()).select_from(descriptions).where(*conditions)).scalar_one()
    if total <= query.offset:
        return [], total
    page = select(descriptions).where(*conditions).order_by(_d.key.desc())
    return read_entries(connection, page.offset(query.offset).limit(query.limit)), total


def _programme_facets(connection: Connection, census: Census, filters: Filters, counted: int) -> Facets:
    """Of the programmes that hold a hit, or are results themselves."""
    query = filters.query
    if not (filters.has_text or query.asks_of_segments or filters.of_programme):
        census.programme_facets = census.programme_facets or programme_facets(connection, [])
        return census.programme_facets
    if filters.has_text or query.measures:
        holders = filters.select(_s.description).limit(counted + 1)
    else:
        holders = select(tallies.c.description).where(*_tally_conditions(filters))
    if not query.asks_of_segments:
        whole = select(_d.key).where(*filters.of_whole_programme())
        holders = select(holders.subquery()).union(whole) if filters.has_text else whole
    return programme_facets(connection, [_d.key.in_(set(connection.scalars(holders)))])
