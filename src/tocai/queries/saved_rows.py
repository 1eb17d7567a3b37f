"""Rows for a saved question, alike in both languages, that a player or a cutter can use."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tocai.archive.store import Store
from tocai.errors import InputError
from tocai.mapping.rdf.names import programme_iri, split_iri
from tocai.queries.answer import IDS, STAND_IN, ids_in
from tocai.queries.moments import segments_held

if TYPE_CHECKING:
    from tocai.queries.xpath.engine import XPathHit

AnswerRow = dict[str, Any]


def sparql_rows(store: Store, rows: Iterable[AnswerRow]) -> list[AnswerRow]:
    """A row is about its `segment` column or else its first segment's IRI, or failing those a programme's."""
    base = programme_iri(store.iri, "")
    pairs = []
    for row in rows:
        named = {
            column: ids
            for column, value in row.items()
            if isinstance(value, str) and value.startswith(base) and (ids := split_iri(base, value))
        }
        best = min(named, key=lambda column: (named[column][1] is None, column != "segment"), default=None)
        about = {} if best is None else {k: id for k, id in zip(IDS, named[best], strict=True) if id}
        own = dict(row)
        if best == "segment" and "segment" in about:
            own["segment"] = about["segment"]
        if named.get("description") == (about.get("description"), None):
            own["description"] = about["description"]
        pairs.append((own, about))
    return _with_ids(pairs)


def xpath_rows(hits: "Iterable[XPathHit]") -> list[AnswerRow]:
    """A map's entries become columns; anything else is the column `value`."""
    pairs = []
    for hit in hits:
        place = (
            {"segment": hit.segment, "start": hit.start, "end": hit.end} if hit.segment is not None else {}
        )
        values = hit.value if isinstance(hit.value, dict) else {"value": hit.value}
        pairs.append((place | values, {"description": hit.description}))
    return _with_ids(pairs)


def _with_ids(pairs: Sequence[tuple[AnswerRow, dict[str, str]]]) -> list[AnswerRow]:
    """Where the query has a column of the same name for something else, the id goes under its stand-in."""
    taken = {key for own, about in pairs for key, id in about.items() if own.get(key, id) != id}
    return [
        own | {STAND_IN[key] if key in taken else key: id for key, id in about.items()}
        for own, about in pairs
    ]


def with_times(store: Store, rows: list[AnswerRow]) -> list[AnswerRow]:
    """Give each row that names a segment the times that the question did not ask for."""
    lacking = [(row, ids_in(row)) for row in rows if not {"start", "end"} <= row.keys()]
    held = segments_held(store, (ids for _, ids in lacking))
    for row, ids in lacking:
        if all(ids):
            row.setdefault("start", held[ids].start if ids in held else None)
            row.setdefault("end", held[ids].end if ids in held else None)
    return rows


def in_order(rows: list[AnswerRow], order: str) -> list[AnswerRow]:
    """By columns such as `-lufs, label`. Numbers come before text, and blanks last in either direction."""
    for key in reversed(order.replace(",", " ").split()):
        column = key.removeprefix("-")
        if rows and not any(column in row for row in rows):
            raise InputError(f"the comment orders the rows by {column!r:.60}, but they have no such column")
        filled = [row for row in rows if row.get(column) is not None]
        filled.sort(key=lambda row: _rank(row[column]), reverse=key != column)
        rows = filled + [row for row in rows if row.get(column) is None]
    return rows


def _rank(value: object) -> tuple[bool, Any]:
    if isinstance(value, int | float) or value in ("INF", "-INF"):
        return False, float(value) if isinstance(value, str) else value
    return True, str(value)
