"""The shots and scenes in which words are said, written or shown. They have few words of their own."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, or_, select

from tocai.archive.hints import unindexed
from tocai.archive.tables import segment_words, segments
from tocai.archive.word_rows import BESIDE, partners_of
from tocai.errors import LimitError
from tocai.queries.search.filters import Filters, fetched
from tocai.queries.search.query import MOST_HITS, RANGES, RELATIONS, SearchQuery
from tocai.queries.search.ranking import ROW_TEXT, best, most_relevant
from tocai.queries.search.text import TextMatch
from tocai.queries.search.totals import ArchiveTotals

_CONTAINERS = frozenset({"shot", "scene"})
_FURTHER = 8  # times as many matches are read, when too few of their containers pass the filters
_OF_ANY_SEGMENT: dict[str, Any] = {
    **dict.fromkeys(("kinds", "labels", "colours", "origins"), ()),
    **dict.fromkeys((*RANGES, *RELATIONS, "shows", "order")),
    "offset": 0,
}

_s, _w = segments.c, segment_words.c


def are_asked_for(query: SearchQuery) -> bool:
    return bool(query.kinds) and _CONTAINERS.issuperset(query.kinds)


def containing(
    connection: Connection, totals: ArchiveTotals, query: SearchQuery, filters: Filters, counted: int
) -> tuple[dict[int, int], bool]:
    """Each one's key with that of its best match, the best first, and whether they are all.

    `filters` are the query's, less its words. If relevance is the order, a few over `counted` will do.
    """
    if not filters.kinds:
        return {}, True
    reach = min(counted + 1, MOST_HITS) if query.is_ranked and not query.shows else MOST_HITS
    while True:
        worded = Filters(connection, totals, replace(query, **_OF_ANY_SEGMENT, limit=reach), reach)
        assert worded.text
        first = worded.select(worded.key, by="key").order_by(worded.key).limit(reach + 1)
        keys = list(connection.scalars(first))
        is_all = len(keys) <= reach
        if not is_all and reach == MOST_HITS:
            raise LimitError(f"the words are in over {MOST_HITS:,} segments; add one, or choose programmes")
        if not is_all and worded.text.terms:
            keys = most_relevant(connection, worded, None)
        sources = _containing(connection, worded.text, filters, keys[:reach])
        if is_all or len(sources) > counted:
            return sources, is_all
        reach = min(_FURTHER * reach, MOST_HITS)


def _containing(connection: Connection, text: TextMatch, filters: Filters, keys: list[int]) -> dict[int, int]:
    is_content = or_(
        unindexed(_s.kind).in_([*filters.kinds, "depiction", "text"]), unindexed(_s.label) == "caption"
    )
    content = select(_s.key, ROW_TEXT, _w.partners, _s.kind).where(is_content, _w.rowid == unindexed(_s.key))
    rows = fetched(connection, content, _s.key, keys)
    texts = {key: words for key, words, _, _ in rows}
    matches = best(texts, text.merits() if text.terms else (), len(texts))
    beside = {key: partners_of(key, named, BESIDE) for key, _, named, _ in rows if len(text.terms) > 1}
    others = sorted({key for partners in beside.values() for key in partners} - texts.keys())
    texts |= dict(fetched(connection, select(_w.rowid, ROW_TEXT), _w.rowid, others))
    held = defaultdict(set, {key: {key} for key, _, _, kind in rows if kind in filters.kinds})
    for key, container in filters.sharing_time(matches + others):
        held[key].add(container)
    found = {key: set(held[key]) for key in matches}
    # A caption may run over a cut, and only one of its shots show the thing.
    for borrowers, holders in text.borrowings(texts):
        for key in borrowers & beside.keys():
            found[key] &= {each for other in beside[key] if other in holders for each in held[other]}
    sources: dict[int, int] = {}
    for key in matches:
        for container in sorted(found[key]):
            sources.setdefault(container, key)
    passed = set(filters.passing(list(sources)))
    return {container: key for container, key in sources.items() if container in passed}
