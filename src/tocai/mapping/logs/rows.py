"""A table's lines as segments to be read: which column gives the time, the label and the half."""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from tocai.mapping.adapter.source import Source
from tocai.mapping.logs.periods import period_column
from tocai.mapping.logs.tables import LogTable
from tocai.mapping.plain import spellings
from tocai.mapping.plain.columns import SEGMENT_KEYS, LogColumn, rivals
from tocai.mapping.plain.from_plain import RawSegment
from tocai.model import Note, Segment

RATE_KEYS = ("fps", "frame_rate", "framerate")
TWO_PLACES = re.compile(r"\d+[.,][0-5]\d")  # a decimal that may also be minutes and seconds

_PART_KEYS = ("half", "period", "quarter", "halbzeit")
_PART = re.compile(rf"\b({'|'.join(_PART_KEYS)})\b", re.IGNORECASE)
_VAGUE_LABELS = ("code", "row", "value")  # Sportscode's and ELAN's words, which others use for numbers
_READ = {*SEGMENT_KEYS.values(), *(field.name for field in fields(Segment)), "origin", *RATE_KEYS}
_ROW_NUMBERS = ("", "no", "nr", "n", "index", "instance_number")
# Headings of what anybody who watches the programme can tell. Nobody has vouched for any other.
_HARMLESS = {*SEGMENT_KEYS, *_PART_KEYS, *_VAGUE_LABELS} | set(
    """assist assists assisted_by scorer goalscorer goal_scorer players player_name player_in player_out
    player_on player_off opponent home away home_team away_team side shirt shirt_number jersey result outcome
    card body_part zone minute min second sec added_time spieler joueur jugador giocatore speakers presenter
    topic topics subject subjects keyword keywords tags summary language scene shot take camera angle
    shot_type shot_size weather""".split()  # noqa: SIM905
)


class LogRow(NamedTuple):
    segment: RawSegment
    start: LogColumn | None  # None in a program's own list, whose times are in no doubt
    part: str | None  # the log's word for its half, quarter or other part
    heading: str | None
    half: tuple[str, str] | None  # the heading of the column of halves, and its cell there
    others: dict[str, str]  # its cells in the columns that give no field


def log_rows(source: Source, table: LogTable) -> Iterator[LogRow]:
    """One column gives every row its start, so that a gap in it is never filled from another clock."""
    is_scene_list = {"Scene Number", "Start Frame"} <= set(table.header)
    is_typed = not (is_scene_list or table.is_ours)
    rows = [line.values for line in table.lines]
    passed_over = rivals(table.columns, rows)
    half = period_column(table.header, rows) if is_typed else None
    if is_typed and (unused := sorted(column.given for column in passed_over if column.given != half)):
        source.notices.append(f"not taken for the time: {', '.join(unused)}")
    starts = [c for c in table.columns if c.name == "start" and c not in passed_over]
    # Of `Minute` and `Second`, it is the minute that a row cannot do without.
    starts = [c for c in starts if c.unit == "min" and _holds_whole_numbers(c, rows)] or starts
    part = next((given for given in table.header if spellings.key(given) in _PART_KEYS), "")
    label = _label_column(table, rows)
    others = _other_columns(table, passed_over) - {label} if is_typed else set()
    dropped = others | {column.given for column in passed_over} | {"export" if table.is_ours else ""}
    ids: set[str | None] = set()
    defaults = {"kind": "shot" if is_scene_list else "event"}
    for place, values, heading in table.lines:
        start = next((column for column in starts if column.given in values), None)
        if start is None and not table.is_ours:  # only our own exports hold untimed segments
            raise source.error(place, "it has no start time; add one or delete the row")
        kept = {
            "label" if given == label else given: v for given, v in values.items() if given not in dropped
        }
        if table.is_ours and kept.get("id") in ids:  # a row that was copied, to split it or to add another
            kept.pop("id", None)
        ids.add(kept.get("id"))
        yield LogRow(
            RawSegment(place, kept, defaults),
            start if is_typed else None,
            values.get(part) if part else heading if _PART.search(heading or "") else None,
            heading,
            (half, values.get(half, "")) if half else None,
            {given: cell for given, cell in values.items() if given in others},
        )


def notes_of(row: LogRow) -> tuple[Note, ...]:
    """Its other cells, each under its heading, as in `Assist: Jo`. Unknown ones are for staff."""
    return tuple(
        Note(f"{heading}: {cell}", internal=spellings.key(heading).rstrip("_0123456789") not in _HARMLESS)
        for heading, cell in row.others.items()
    )


def _other_columns(table: LogTable, passed_over: set[LogColumn]) -> set[str]:
    """Those that give no field, or one that a better column gives."""
    found = {column.given for column in passed_over if column.may_be_no_time or column.is_of_the_match}
    taken: set[str] = set()
    for given, name, _, _ in table.columns:
        is_second = name in taken and name in ("label", "kind", "name", "who", "team", "score")
        if is_second or (name not in _READ and name not in _ROW_NUMBERS):
            found.add(given)
        taken.add(name)
    return found


def _holds_whole_numbers(column: LogColumn, rows: list[dict[str, str]]) -> bool:
    values = [row[column.given] for row in rows if column.given in row]
    return bool(values) and all(map(str.isdecimal, values))


def _label_column(table: LogTable, rows: list[dict[str, str]]) -> str | None:
    """The column that names the events, where none is called so."""
    given = {column.name: column.given for column in reversed(table.columns)}
    if "label" in given:
        return None
    if "kind" in given:
        # Among goals and fouls, a `Shot` with no length is one at goal.
        kinds = {spellings.kind_named(row[given["kind"]]) for row in rows if given["kind"] in row}
        are_plays = {None, "shot"} <= kinds and given.keys().isdisjoint(("end", "duration"))
        return given["kind"] if are_plays else None
    fitting = (given[name] for name in _VAGUE_LABELS if name in given and "name" not in given)
    return next((name for name in fitting if not any(row.get(name, "").isdecimal() for row in rows)), None)
