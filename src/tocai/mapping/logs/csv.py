"""Segments as spreadsheet rows: ours, a logger's, or PySceneDetect's scene list."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from tocai.mapping.adapter.marks import mark
from tocai.mapping.adapter.omissions import LOG, OF_A_MATCH, left_out
from tocai.mapping.adapter.source import Found, Job, Source, Written
from tocai.mapping.logs.doubts import Logged, check_times
from tocai.mapping.logs.elan import elan_rows
from tocai.mapping.logs.match_times import by_match_clock
from tocai.mapping.logs.rows import RATE_KEYS, log_rows, notes_of
from tocai.mapping.logs.tables import NUMERIC, read_tables
from tocai.mapping.plain import spellings
from tocai.mapping.plain.from_plain import Loader, RawSegment, at, found_rows, in_file
from tocai.mapping.plain.typed_values import Notation, decimal_mark, frame_rate
from tocai.mapping.syntax.spreadsheet import csv_text
from tocai.model import Description, Segment
from tocai.model.merging import within_media
from tocai.model.segment import MATCH_FIELDS
from tocai.model.tape_times import from_first_frame
from tocai.schemas.fields import FIELDS

_FIELDS = ("label", "start", "end", "duration", "parent", "layer", "confidence", "loudness", "colour", "text")
_VALUES = {field.name: field.value for field in FIELDS[Segment]}
_KEEPS = LOG | OF_A_MATCH

_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[-. ]+[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")
_STATED_RATE = re.compile(
    r"(?:fps|frame ?rate)\W{1,4}(\d+(?:[.,/]\d+)?)|(\d+(?:[.,]\d+)?) ?fps", re.IGNORECASE
)


def write(job: Job) -> Written:
    description = job.description
    timecode, export = description.media.timecode, mark(job)
    names = (*_FIELDS, *(name for name in MATCH_FIELDS if any(map(_VALUES[name], description.standing))))
    values = [_VALUES[name] for name in names]
    rows = (
        (
            segment.id,
            segment.kind,
            *[value(segment) for value in values],
            description.origin(segment),
            *([segment.span and timecode.label(segment.span.start)] if timecode else []),
            export,
        )
        for segment in description.standing
    )
    text = csv_text(("id", "kind", *names, "origin", *(["timecode"] if timecode else []), "export"), rows)
    # The byte-order mark is what makes Excel read accents properly.
    data = text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
    return Written(data, left_out(description, _KEEPS, description.standing))


def read(source: Source) -> Iterator[Found]:
    if (annotations := elan_rows(source)) is not None:
        yield found_rows(source, Description(), annotations)
        return
    delimiter, above, tables = read_tables(source)
    records = [record for table in tables for record in log_rows(source, table)]
    rows = [record.segment for record in records]
    numeric = {column.given for table in tables for column in table.columns if column.name in NUMERIC}
    decimal = decimal_mark(row.values[name] for row in rows for name in numeric if name in row.values)
    with in_file(source):
        notation = Notation.of(source.target, _stated_rate(above, rows))
        loader = Loader(replace(notation, mark=decimal, usual_mark=_usual_mark(delimiter)))
        placed = by_match_clock(source, records, loader.notation)
        records = placed or records
        description = loader.with_segments(Description(), (record.segment for record in records))
    pairs = list(zip(records, description.segments, strict=True))
    noted = (replace(s, notes=s.notes + notes_of(record)) if record.others else s for record, s in pairs)
    description = replace(description, segments=tuple(noted))
    if not description.segments and "kind" not in tables[0].header:
        raise source.error(None, "there are no rows under the header; add some")
    log = [
        Logged(row.place, start, row.values[start.given], segment.span.start, part)
        for (row, start, part, *_), segment in pairs
        if start and segment.span
    ]
    check_times(source, log)
    for record, segment in pairs:
        if not tables[0].is_ours and _DATE.fullmatch(segment.score or ""):
            cause = f"a spreadsheet has made a date of the score, {segment.score}"
            raise source.error(record.segment.place, f"{cause}; format the column as text and type it again")
    if source.target:  # merging would refuse these too, but cannot name their rows
        description = description if placed else from_first_frame(description, source.target)
        for row, segment in zip(rows, description.segments, strict=True):
            with in_file(source), at(row.place):
                within_media(segment, source.target)
    unread = loader.unread - {*RATE_KEYS, "scene_number"}
    notices = (f"columns not read: {', '.join(sorted(unread)[:12])}",) if unread else ()
    yield Found(description, notices, is_by_match_clock=bool(placed))


def _usual_mark(delimiter: str) -> str:
    """Semicolons are what spreadsheets use where the comma is the decimal mark."""
    return "," if delimiter == ";" else "."


def _stated_rate(above: str, rows: list[RawSegment]) -> Fraction | None:
    """A frame rate in a column, or in the lines above the header."""
    rates = {cell for row in rows for name, cell in row.values.items() if spellings.key(name) in RATE_KEYS}
    if not rates and (match := _STATED_RATE.search(above[:10_000])):
        rates = {match[1] or match[2]}
    with at("fps"):
        if len(rates) > 1:
            raise ValueError("the rows give different frame rates; make a file for each")
        return frame_rate(rates.pop()) if rates else None
