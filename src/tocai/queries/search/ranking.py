"""The most relevant hits, without reading all that match.

Hits are ordered by their first merit, then by the next, and at last by time. The index can answer each merit,
so it narrows a million matches to the best page as surely as sorting them would.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from tocai.archive.demands import ANYTHING, Demand, all_of, beyond, meeting
from tocai.archive.tables import segment_words
from tocai.queries.search.filters import FetchedRows, Filters

_MOST_READ_WHOLE = 1200

_w = segment_words.c
ROW_TEXT = _w.words.concat(_w.onward)
_TEXTS = select(_w.rowid, ROW_TEXT).where(_w.rowid.in_(bindparam("keys", expanding=True)))


def most_relevant(connection: Connection, filters: Filters, all_keys: list[int] | None) -> list[int]:
    """The keys up to the page's end, at least. `all_keys` are those of every match, if they are known."""
    assert filters.text
    merits, reach = filters.text.merits(), filters.query.offset + filters.query.limit
    if all_keys is not None and len(all_keys) <= _MOST_READ_WHOLE:
        texts = _by_key(connection.execute(_TEXTS, {"keys": all_keys}).all())
    else:
        texts = _contenders(filters, merits, reach)
    return best(texts, merits, reach)


def _contenders(filters: Filters, merits: Sequence[Demand], reach: int) -> dict[int, str]:
    """Rows among which the best are. A merit that more than a page has becomes a requirement."""

    def having(demand: Demand, *, in_order: bool = False) -> Select[Any]:
        found = filters.select(filters.key, ROW_TEXT, by="key", also=demand).limit(reach + 1)
        return found.order_by(filters.key) if in_order else found

    texts: dict[int, str] = {}
    required: Demand = ANYTHING
    for merit in merits:
        if (more := beyond(merit, required)) == ANYTHING:
            continue
        demand = all_of([beyond(required, more), more])
        rows = filters.rows("having", partial(having, demand), demand)
        if len(rows) > reach:
            required = demand
            continue
        texts |= _by_key(rows)
        if len(texts) >= reach:
            return texts
    rows = filters.rows("earliest", partial(having, required, in_order=True), required)
    return texts | _by_key(rows)


def _by_key(rows: FetchedRows) -> dict[int, str]:
    return {row[0]: row[1] for row in rows}


def best(texts: dict[int, str], merits: Sequence[Demand], count: int) -> list[int]:
    if not merits or len(texts) < 2:
        return sorted(texts)
    better = meeting(merits[0], texts)
    keys = best({key: texts[key] for key in better}, merits[1:], count)
    if len(keys) < count:
        keys += best({key: texts[key] for key in texts.keys() - better}, merits[1:], count - len(keys))
    return keys
