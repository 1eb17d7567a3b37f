"""Rows that may be earlier ones under new identifiers.

They may as well be other tapes or episodes, so both are kept. As namesakes, they share their restrictions.
"""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.many import Member
from tocai.api.ingest.namesakes import share
from tocai.api.ingest.outcomes import Outcome
from tocai.archive import known
from tocai.archive.sources import MOST_NAMESAKES
from tocai.mapping.inventory.cells import Cells, parts_of
from tocai.mapping.inventory.tables import cells_from

_NAMING = ("title", "series", "other_titles", "date")  # all of which must be the same
_TELLING = ("date", "description", "duration", "file")  # none of which may differ


class FormerRows:
    """The stored rows that have a title of this sheet's, and are none of its rows."""

    def __init__(self, call: Call, arrival: Arrival, members: Sequence[Member]) -> None:
        self._call, self._arrival = call, arrival
        self._rows: dict[bytes, list[tuple[str, str, Cells]]] = {}
        identities = [one.source.identity for one in members if one.source.identity]
        titles, keys = {one.title for one in identities if one.title}, {one.key for one in identities}
        for id, sheet, record in known.rows_titled(call.store.database, titles, keys):
            cells = cells_from(orjson.loads(record))
            self._rows.setdefault(_name(cells), []).append((id, sheet, cells))

    def settle(self, member: Member, outcome: Outcome) -> Outcome:
        """Once the row is stored."""
        if not self._rows or outcome.status in ("skipped", "failed"):
            return outcome
        cells = cells_from(orjson.loads(member.source.records[0][1]))
        named = self._rows.get(_name(cells), [])
        ids = {
            id
            for id, sheet, before in (named if len(named) <= MOST_NAMESAKES else ())
            if id != outcome.id and _may_be_one(before, cells, is_same_sheet=sheet == self._arrival.label)
        }
        if not ids or (own := self._call.entry(outcome.id)) is None:
            return outcome
        others, is_new = self._call.store.entries(ids=sorted(ids)), outcome.status == "added"
        alike = [f"kept apart from {one.id}; if that is this row renumbered, remove one" for one in others]
        shared = share(self._call, self._arrival, own, others, is_new=is_new)
        return replace(outcome, notices=(*outcome.notices, *(alike if is_new else ()), *shared))


def _name(cells: Cells) -> bytes:
    return orjson.dumps(sorted(values for field, values in cells.items() if parts_of(field)[0] in _NAMING))


def _may_be_one(before: Cells, now: Cells, *, is_same_sheet: bool) -> bool:
    """Many sheets have an "Interview", so in another a title is not enough."""
    telling = [field for field in before.keys() & now.keys() if parts_of(field)[0] in _TELLING]
    return bool(telling or is_same_sheet) and all(before[field] == now[field] for field in telling)
