"""Rows that may be earlier ones under new identifiers.

They may as well be other tapes or episodes, so both are kept. As namesakes, they share their restrictions.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import orjson

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.many import Member
from tocai.api.ingest.namesakes import is_stricter, share
from tocai.api.ingest.outcomes import Outcome
from tocai.archive import known
from tocai.archive.sources import MOST_NAMESAKES
from tocai.archive.words import fact_key
from tocai.mapping.inventory.cells import Cells, parts_of
from tocai.mapping.inventory.tables import cells_from

_TITLES = ("title", "series", "other_titles")
_NAMING = (*_TITLES, "date")  # all of which must be the same
_TELLING = ("date", "description", "duration", "file")  # none of which may differ
_RESEMBLING = ("title", "description", "file")  # any of which two versions of a row may still share


class _Former(NamedTuple):
    id: str
    sheet: str
    cells: Cells
    is_dropped: bool  # from a sheet of which this one has most other rows


class FormerRows:
    """The stored rows that are none of this sheet's, but have a title of its or were in it before."""

    def __init__(self, call: Call, arrival: Arrival, members: Sequence[Member]) -> None:
        self._call, self._arrival = call, arrival
        self._rows: defaultdict[bytes, list[_Former]] = defaultdict(list)
        identities = [one.source.identity for one in members if one.source.identity]
        titles, keys = {one.title for one in identities if one.title}, {one.key for one in identities}
        database = call.store.database
        sheets = known.earlier_sheets(database, arrival.label, keys)
        found = (*known.rows_titled(database, titles, keys), *known.rows_of_sheets(database, sheets, keys))
        for id, sheet, record in dict.fromkeys(found):
            former = _Former(id, sheet, cells_from(orjson.loads(record)), sheets.get(sheet, False))
            for likeness in _likenesses(former.cells):
                self._rows[likeness].append(former)

    def settle(self, member: Member, outcome: Outcome) -> Outcome:
        """Once the row is stored."""
        if not self._rows or outcome.status in ("skipped", "failed"):
            return outcome
        cells = cells_from(orjson.loads(member.source.records[0][1]))
        groups = (self._rows.get(likeness, ()) for likeness in _likenesses(cells))
        alike = [one for few in groups if len(few) <= MOST_NAMESAKES for one in few if one.id != outcome.id]
        likely = {one.id for one in alike if self._may_be_one(one, cells)}
        possible = {one.id for one in alike if one.is_dropped or _dates_agree(one.cells, cells)}
        if not (likely or possible) or (own := self._call.entry(outcome.id)) is None:
            return outcome
        entries, is_new = self._call.store.entries(ids=sorted(likely | possible)), outcome.status == "added"
        others = [one for one in entries if one.id in likely]
        apart = [f"kept apart from {one.id}; if that is this row renumbered, remove one" for one in others]
        shared = share(self._call, self._arrival, own, others, is_new=is_new)
        still_open = (
            f"access: {one.id} is like it and stays {one.access}; if that is this row renumbered, remove it"
            for one in entries
            if one.id not in likely and is_stricter(own, one)
        )
        return replace(outcome, notices=(*outcome.notices, *(apart if is_new else ()), *shared, *still_open))

    def _may_be_one(self, former: _Former, now: Cells) -> bool:
        """Many sheets have an "Interview", so in another a title is not enough."""
        before = former.cells
        if former.is_dropped and _dates_agree(before, now):
            return True
        telling = [field for field in before.keys() & now.keys() if parts_of(field)[0] in _TELLING]
        return (
            _name(before) == _name(now)
            and bool(telling or former.sheet == self._arrival.label)
            and all(before[field] == now[field] for field in telling)
        )


def _name(cells: Cells) -> bytes:
    return orjson.dumps(sorted(values for field, values in cells.items() if parts_of(field)[0] in _NAMING))


def _likenesses(cells: Cells) -> Iterator[bytes]:
    """A series may have one title throughout, so its episodes are also found by their whole names."""
    if any(parts_of(field)[0] in _TITLES for field in cells):
        yield _name(cells)
    for field in _RESEMBLING:
        yield from (orjson.dumps((field, fact_key(value))) for value in cells.get(field, ()))


def _dates_agree(before: Cells, now: Cells) -> bool:
    """As 1948 does with 1948-05-03, and no date with any."""
    old, new = (
        [value for field, values in cells.items() if parts_of(field)[0] == "date" for value in values]
        for cells in (before, now)
    )
    return not (old and new) or any(a.startswith(b) or b.startswith(a) for a in old for b in new)
