"""Segments as spreadsheet rows: ours, a logger's, or PySceneDetect's scene list."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, zip_longest
from typing import NamedTuple

from tocai.errors import InputError, LimitError
from tocai.mapping import spellings
from tocai.mapping.from_plain import Loader, Row, at, in_file
from tocai.mapping.omissions import left_out
from tocai.mapping.rdf.fields import SEGMENT_FIELDS
from tocai.mapping.source import MAX_SEGMENTS, Found, Job, Source, Written
from tocai.mapping.spreadsheet import csv_text, unguarded
from tocai.mapping.typed_values import Notation, decimal_mark, frame_rate
from tocai.model import Description

_FIELDS = ("label", "start", "end", "duration", "parent", "layer", "confidence", "loudness", "colour", "text")
_VALUES = [next(field.value for field in SEGMENT_FIELDS if field.name == name) for name in _FIELDS]
_KEEPS = {
    "segment ids",
    "kinds and labels",
    "nesting",
    "confidence",
    "loudness",
    "instants, which are given a length",
}

_HEADER_ROWS = 100  # how far down the header is looked for
_MAX_ROWS = MAX_SEGMENTS + _HEADER_ROWS
_NUMERIC = ("start", "end", "duration", "confidence", "loudness")
_RATE_KEYS = ("fps", "frame_rate", "framerate")
_STATED_RATE = re.compile(
    r"(?:fps|frame ?rate)\W{1,4}(\d+(?:[.,/]\d+)?)|(\d+(?:[.,]\d+)?) ?fps", re.IGNORECASE
)
_REMARK = re.compile(r"#(?![A-Z/0]{3})|(?i:(grand )?totals?|sum):?$")  # but #REF! is a broken cell
_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b")
_NOTHING = frozenset({"-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan"})


def write(job: Job) -> Written:
    description = job.description
    timecode = description.media.timecode
    rows = (
        (
            segment.id,
            segment.kind,
            *[value(segment) for value in _VALUES],
            description.origin(segment),
            *([segment.span and timecode.label(segment.span.start)] if timecode else []),
        )
        for segment in description.standing
    )
    text = csv_text(("id", "kind", *_FIELDS, "origin", *(["timecode"] if timecode else [])), rows)
    # The byte-order mark is what makes Excel read accents properly.
    data = text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
    return Written(data, left_out(description, _KEEPS, description.standing))


class _Header(NamedTuple):
    delimiter: str
    row: int
    cells: tuple[str, ...]


def read(source: Source) -> Iterator[Found]:
    header = _header(source)
    numbered = list(islice(_rows(source, header.delimiter), _MAX_ROWS + 1))
    if len(numbered) > _MAX_ROWS:
        raise LimitError(f"{source.name}: more than the limit of {MAX_SEGMENTS:,} rows; split it")
    above = " ".join(" ".join(cells) for number, cells in numbered if number < header.row)
    header = _with_units(header, numbered)
    records = list(_records(source, header, numbered))
    numeric = [column.given for column in spellings.columns(header.cells) if column.name in _NUMERIC]
    mark = decimal_mark(values[name] for _, values in records for name in numeric if name in values)
    is_scene_list = {"Scene Number", "Start Frame"} <= set(header.cells)
    with in_file(source):
        notation = Notation.of(source.target, _stated_rate(above, records))
        loader = Loader(replace(notation, mark=mark, usual_mark=_usual_mark(header.delimiter)))
        defaults = {"kind": "shot" if is_scene_list else "event"}
        description = loader.with_segments(Description(), (Row(*record, defaults) for record in records))
    if not description.segments and "kind" not in header.cells:
        raise source.error(None, "there are no rows under the header; add some")
    unread = loader.unread - {*_RATE_KEYS, "scene_number"}
    yield Found(description, (f"columns not read: {', '.join(sorted(unread)[:12])}",) if unread else ())


def _usual_mark(delimiter: str) -> str:
    """Semicolons are what spreadsheets use where the comma is the decimal mark."""
    return "," if delimiter == ";" else "."


def _rows(source: Source, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, numbered as a spreadsheet shows them."""
    # A quote that is never closed swallows the rows after it, and with them this last, empty one.
    lines = io.StringIO(source.text + "\n\n")
    number = 0
    cells: list[str] = []
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped
    except csv.Error:
        raise source.error(f"row {number + 1}", "a cell is past 128 kB; look for an unclosed quote") from None
    if cells:
        raise source.error(f"row {number}", "a quote is never closed; close it or take it out")


def _header(source: Source) -> _Header:
    """The row, under any delimiter, that names a start time and the most other columns that we know."""
    best, most = None, 0
    for delimiter in ",;\t|":
        with suppress(InputError):  # under the wrong delimiter, quotes need not pair up
            for number, cells in islice(_rows(source, delimiter), _HEADER_ROWS):
                names = {
                    column.name for column in spellings.columns(tuple(cell[:80] for cell in cells[:200]))
                }
                known = len(names & set(spellings.SEGMENT_KEYS.values())) + (len(cells) > 1)
                if "start" in names and known > most:
                    best, most = _Header(delimiter, number, tuple(cells)), known
    if best is None:
        advice = "a spreadsheet needs a header row with a `start` or `time` column"
        raise source.error(None, f"it is in no format that tocai reads; {advice}")
    named = [cell for cell in best.cells if cell]
    if len(set(named)) < len(named):
        raise source.error(f"row {best.row}", "two columns have the same name; rename one")
    return best


def _records(
    source: Source, header: _Header, numbered: list[tuple[int, list[str]]]
) -> Iterator[tuple[str, dict[str, str]]]:
    names = {column.given: column.name for column in spellings.columns(header.cells)}
    remarks = []
    for number, cells in numbered:
        if number <= header.row or tuple(cells) == header.cells or _NOTHING.issuperset(filter(None, cells)):
            continue
        values = {
            given: unguarded(cell)
            for given, cell in zip(header.cells, cells, strict=False)
            if given and cell and (names[given] not in _NUMERIC or cell.lower() not in _NOTHING)
        }
        fields = {names[given]: value for given, value in values.items()}
        if _is_remark(cells, fields):
            remarks.append(str(number))
        elif any(cells[len(header.cells) :]):
            advice = f"put quotes around values that hold {header.delimiter!r}"
            raise source.error(f"row {number}", f"it has more cells than the header; {advice}")
        elif "start" not in fields and "origin" not in fields:  # only our own exports hold untimed segments
            raise source.error(f"row {number}", "it has no start time; add one or delete the row")
        else:
            yield f"row {number}", values
    if remarks:
        more = f" and {len(remarks) - 10} more" if remarks[10:] else ""
        source.notices.append(f"rows passed over, as they hold no segment: {', '.join(remarks[:10])}{more}")


def _is_remark(cells: list[str], fields: dict[str, str]) -> bool:
    """A comment, a total, or a heading on a row of its own, such as `Second half`."""
    if any(map(str.isdigit, fields.get("start", "")[:2])) and not _ORDINAL.match(fields["start"]):
        return False
    first, *others = filter(None, cells)
    is_heading = not others and (len(cells) == 1 or fields.keys().isdisjoint(("label", "kind", "name")))
    return is_heading or bool(_REMARK.match(first))


def _with_units(header: _Header, numbered: list[tuple[int, list[str]]]) -> _Header:
    """A row of units under the header, such as `ms,ms`, joins it."""
    number, cells = next((row for row in numbered if row[0] > header.row), (0, [""]))
    if not any(map(spellings.is_unit, cells)) or any(char.isdigit() for char in "".join(cells)):
        return header
    pairs = zip_longest(header.cells, cells[: len(header.cells)], fillvalue="")
    named = (f"{name} ({unit})" if spellings.is_unit(unit) else name for name, unit in pairs)
    return _Header(header.delimiter, number, tuple(named))


def _stated_rate(above: str, records: list[tuple[str, dict[str, str]]]) -> Fraction | None:
    """A frame rate in a column, or in the lines above the header."""
    rates = {cell for _, row in records for name, cell in row.items() if spellings.key(name) in _RATE_KEYS}
    if not rates and (match := _STATED_RATE.search(above[:10_000])):
        rates = {match[1] or match[2]}
    with at("fps"):
        if len(rates) > 1:
            raise ValueError("the rows give different frame rates; make a file for each")
        return frame_rate(rates.pop()) if rates else None
