"""What an answer's rows are about, whatever the query calls its columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import select, text

from tocai.archive.database import in_parts
from tocai.archive.store import Store
from tocai.archive.tables import descriptions
from tocai.mapping.rdf.names import split_iri
from tocai.queries.answer import RowIds, ids_in

_ROUNDING_S = 1e-5  # XPath's times are rounded to the microsecond
_DAY_S = 24 * 3600  # for a programme of unknown length
# One statement for all, given the segments' ids by programme in JSON. SQLite keeps to a CROSS JOIN's order.
_WANTED = {
    "sqlite": "json_each(:ids) AS p CROSS JOIN json_each(p.value) AS wanted",
    "postgresql": "json_each(CAST(:ids AS json)) AS p CROSS JOIN json_array_elements_text(p.value) AS wanted",
}
_HELD = """SELECT d.id, s.id, s.kind, s.label, s.start, s."end"
    FROM {} CROSS JOIN descriptions AS d CROSS JOIN segments AS s
    WHERE d.id = p.key AND s.description = d.key AND s.id = wanted.value"""

Rows = Sequence[Mapping[str, Any]]


class Moment(NamedTuple):
    description: str
    segment: str | None = None
    kind: str | None = None
    label: str | None = None
    start: float | None = None
    end: float | None = None


class _Programme(NamedTuple):
    id: str
    title: str | None
    duration: float | None


class AnswerContext(NamedTuple):
    moments: list[Moment | None]  # one for each row
    titles: dict[str, str | None]  # of the rows' programmes, by id
    times: list[str]  # the columns that hold seconds of a programme


def context_of(store: Store, rows: Rows) -> AnswerContext:
    base = store.iri
    ids = [_ids(base, row) for row in rows]
    programmes, held = _programmes(store, {id for id, _ in ids if id}), segments_held(store, ids)
    moments = [
        held.get((id, segment)) or _stretch(programmes[id], row) if id and id in programmes else None
        for row, (id, segment) in zip(rows, ids, strict=True)
    ]
    times = [column for column in ("start", "end", "duration") if _holds_times(column, rows, moments)]
    return AnswerContext(moments, {id: each.title for id, each in programmes.items()}, times)


def segments_held(store: Store, wanted: Iterable[RowIds]) -> dict[RowIds, Moment]:
    by_programme: dict[str, set[str]] = {}
    for id, segment in wanted:
        if id and segment and "\0" not in id + segment:
            by_programme.setdefault(id, set()).add(segment)
    if not (by_programme and store.exists):
        return {}
    ids = orjson.dumps(by_programme, default=list, option=orjson.OPT_NON_STR_KEYS).decode()
    with store.read() as connection:
        rows = connection.execute(text(_HELD.format(_WANTED[connection.dialect.name])), {"ids": ids})
        return {row[:2]: Moment(*row) for row in rows.all()}


def _programmes(store: Store, ids: set[str]) -> dict[str, _Programme]:
    if not (ids and store.exists):
        return {}
    c = descriptions.c
    with store.read() as connection:
        queries = (
            select(c.id, c.title, c.duration).where(c.id.in_(part), ~c.deleted) for part in _parts(ids)
        )
        return {row.id: _Programme(*row) for query in queries for row in connection.execute(query)}


def _parts(ids: set[str]) -> list[Sequence[str]]:
    listed = [id for id in ids if "\0" not in id]  # a query can make any text, and PostgreSQL takes no NUL
    return in_parts(listed)


def _ids(base: str, row: Mapping[str, Any]) -> RowIds:
    """A bare SPARQL answer has only IRIs."""
    if all(named := ids_in(row)):
        return named
    iris = (value for value in row.values() if isinstance(value, str) and value.startswith(base))
    found = [named, *filter(None, (split_iri(base, iri) for iri in iris))]
    return min((ids for ids in found if ids[0]), key=lambda ids: ids[1] is None, default=(None, None))


def _stretch(programme: _Programme, row: Mapping[str, Any]) -> Moment:
    """With no segment to go by, a time is a double within the programme. Years and counts are integers."""
    last = (programme.duration or _DAY_S) + _ROUNDING_S
    start, end = (
        value if isinstance(value, float) and 0 <= value <= last else None
        for value in (row.get("start"), row.get("end"))
    )
    return Moment(programme.id, start=start, end=end)


def _holds_times(column: str, rows: Rows, moments: Sequence[Moment | None]) -> bool:
    pairs = [(row[column], at) for row, at in zip(rows, moments, strict=True) if row.get(column) is not None]
    return bool(pairs) and all(at and _is_near(value, _time(at, column)) for value, at in pairs)


def _time(moment: Moment, column: str) -> float | None:
    if column != "duration":
        return moment.start if column == "start" else moment.end
    return None if moment.start is None or moment.end is None else moment.end - moment.start


def _is_near(value: object, time: float | None) -> bool:
    return isinstance(value, int | float) and time is not None and abs(value - time) < _ROUNDING_S
