"""All that the archive derives from a description. It needs no database, so any process can do it."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import orjson

from tocai.archive.keys import KEY_SPAN
from tocai.archive.looks import looks_of
from tocai.archive.programme import HAS_SERIES, dump_programme
from tocai.archive.slices import packed
from tocai.archive.slicing import slices_of
from tocai.archive.tables import STALE_ON
from tocai.archive.views import model_facts
from tocai.archive.word_rows import VOCABULARY, WordRow, WordRows
from tocai.archive.words import LONGEST_FACT, fact_key
from tocai.errors import LimitError
from tocai.mapping.rdf.fields import PROGRAMME_FIELDS, SEGMENT_FIELDS
from tocai.mapping.rdf.names import escape_id
from tocai.mapping.rdf.properties import PropertyRow, property_rows
from tocai.mapping.syntax.collector import collector_paused
from tocai.media_files import sequence_stem
from tocai.model import KINDS, Description, Segment, time_order
from tocai.model.access import access_of
from tocai.model.licences import next_change_of_rights
from tocai.model.links import temporal_links
from tocai.model.words import fold
from tocai.schemas.field_types import Field, Trait
from tocai.schemas.fields import FIELDS

if TYPE_CHECKING:
    from tocai.mapping.document import Document

LEAST_SLICED_BYTES = 2**17  # of XML, about five minutes' worth. Less is as quickly corrected whole
LONGEST_NAME = 600  # characters of an indexed value: PostgreSQL indexes 2,700 bytes at most
_EXTENSION = re.compile(r"(?<=.)\.(?!\d+$)[A-Za-z0-9]{2,5}$")

SegmentRow = tuple[
    int, str, int | None, int | None, tuple[Any, ...]
]  # place, name, parent, timeline, the rest

_PLACES_A_SECOND = 32
_LAST_SECOND, _FIRST_UNTIMED = KEY_SPAN // 2 // _PLACES_A_SECOND, KEY_SPAN * 3 // 4
_KIND_ORDER = {kind: number for number, kind in enumerate(KINDS)}

_FILE = Field("file", traits=Trait.SEARCHED, fact="file")  # a name by which files find the programme
_SEGMENT_VALUES = [field.value for field in SEGMENT_FIELDS if field.type != "segment"]


@dataclass(frozen=True, slots=True)
class Prepared:
    """A document made ready to store. Segments are named by their places; see `_placed`."""

    xml: bytes  # compressed
    columns: dict[str, Any]
    programme: bytes
    programme_words: str
    facts: list[tuple[str, str, str]]
    properties: list[PropertyRow]
    segments: list[SegmentRow]
    segment_words: list[WordRow]
    links: list[tuple[int, str, int]]
    tallies: dict[tuple[str, str, str, str], int]
    looks: bytes
    slices: Mapping[str, bytes]  # packed
    dublin_core: tuple[str, str] | None = None  # an id, and the element for it; see `index.for_id`


@collector_paused()
def prepare(document: "Document", *, was_sliced: bool = False) -> Prepared:
    """A patch is to the model, so a document that holds more, as another tool's may, gets no slices."""
    prepared = prepare_xml(xml := document.to_bytes(), document.description)
    if was_sliced or (len(xml) >= LEAST_SLICED_BYTES and document.is_as_written):
        return replace(prepared, slices=packed(slices_of(document.description)))
    return prepared


def prepare_xml(xml: bytes, description: Description) -> Prepared:
    placed = _placed(description)
    standing = list(placed.values())
    places: dict[str | None, int] = {segment.id: place for place, segment in placed.items()}
    _refuse_long_names(standing)
    said = [*_said_of(description), *((_FILE, file_stem(name)) for name in _file_names(description))]
    words = WordRows(description, placed, [text for field, text in said if Trait.SEARCHED in field.traits])
    return Prepared(
        xml=zlib.compress(xml, 3),  # the higher levels are several times slower, for little gain
        columns=_columns(description, standing)
        | {"xml_sha256": sha256(xml).hexdigest(), "xml_size": len(xml)},
        programme=dump_programme(description),
        programme_words=words.of_programme,
        facts=[
            *_facts(said),
            (VOCABULARY, words.vocabulary, ""),
            *model_facts(description),
            *([(HAS_SERIES, "", "")] if description.series else ()),
            *_stale_on(description),
        ],
        properties=property_rows(description.metadata),
        segments=[
            (
                place,
                escape_id(s.id),
                places.get(s.parent),
                places.get(s.timeline),
                _segment_row(description, s),
            )
            for place, s in placed.items()
        ],
        segment_words=words.of_segments,
        links=sorted((places[a], relation, places[b]) for a, relation, b in temporal_links(description)),
        tallies=Counter((s.kind, s.label or "", s.colour or "", description.origin(s)) for s in standing),
        looks=looks_of(placed),
        slices={},
    )


def counts_column(counts: Counter[Any]) -> str:
    return orjson.dumps({kind: counts[kind] for kind in KINDS if counts[kind]}).decode()


def key_order(segment: Segment) -> tuple[bool, float, float, int, str]:
    """Time order, in which ties do not depend on the order of the document."""
    tie = (_KIND_ORDER[segment.kind], segment.id) if segment.span else (0, "")
    return (*time_order(segment), *tie)


def _placed(description: Description) -> dict[int, Segment]:
    """Those that stand, in order. A place follows from a start, so a new segment moves few others."""
    placed, place = {}, 0
    for segment in sorted(description.standing, key=key_order):
        span = segment.span
        least = min(int(span.start), _LAST_SECOND) * _PLACES_A_SECOND if span else _FIRST_UNTIMED
        place = max(place, least) + 1
        placed[place] = segment
    return placed


def file_stem(locator: str) -> str:
    """A file's name without its folders, on any system, and without its extension."""
    return sequence_stem(locator) or _EXTENSION.sub("", re.split(r"[/\\]", locator)[-1])


def _file_names(programme: Description) -> Iterator[str]:
    """Its media's name, and the identifiers that may be names of files."""
    yield from filter(None, [programme.media.name])
    yield from filter(_EXTENSION.search, (identifier.value for identifier in programme.metadata.identifiers))


def _refuse_long_names(standing: list[Segment]) -> None:
    for segment in standing:
        if max(len(segment.id), len(segment.label or "")) > LONGEST_NAME:
            raise LimitError(
                f"segment {segment.id[:40]!r}: an id or a label has at most {LONGEST_NAME} characters; "
                "put longer words in its text"
            )


def _columns(description: Description, standing: list[Segment]) -> dict[str, Any]:
    counts, access = Counter(segment.kind for segment in standing), access_of(description)
    return {field.name: field.value(description) for field in PROGRAMME_FIELDS if field.name != "id"} | {
        "sort_title": fold(description.title or "")[:LONGEST_FACT],
        "access": access.level,
        "embargo": access.embargo and str(access.embargo),
        "cover": _cover(standing),
        "media_name": description.media.name,
        "media_sha256": description.media.sha256,
        "counts": counts_column(counts),
    }


def _stale_on(description: Description) -> list[tuple[str, str, str]]:
    day = next_change_of_rights(description)
    return [(STALE_ON, str(day), "")] if day else []


def _cover(standing: list[Segment]) -> float | None:
    """The key frame a third of the way in, past the titles, and not a black one if there is a choice."""
    framed = [segment for segment in standing if segment.key_frame is not None]
    later = framed[len(framed) // 3 :]
    chosen = next((segment for segment in later + framed if segment.colour != "black"), later and later[0])
    return float(chosen.key_frame or 0) if isinstance(chosen, Segment) else None


def _segment_row(description: Description, segment: Segment) -> tuple[Any, ...]:
    key_frame = None if segment.key_frame is None else float(segment.key_frame)
    values = [value(segment) for value in _SEGMENT_VALUES]
    return (segment.id, segment.kind, description.origin(segment), key_frame, *values)


def _said_of(record: Any) -> Iterator[tuple[Field, str]]:
    """The values in a programme, its segments apart, that search finds or filters by."""
    for field in _indexed_fields(record.__class__):
        value = field.value(record)
        for item in value if field.many else () if value is None else [value]:
            if field.type in FIELDS:
                yield from _said_of(item)
                item = FIELDS[field.type][0].value(item) if field.fact else None
            if item is not None:
                yield field, str(item)


@cache
def _indexed_fields(record_type: type) -> list[Field]:
    return [
        field
        for field in FIELDS.get(record_type, ())
        if field.type is not Segment
        if field.fact or Trait.SEARCHED in field.traits or _indexed_fields(field.type)
    ]


def _facts(said: list[tuple[Field, str]]) -> list[tuple[str, str, str]]:
    found = {(field.fact, fact_key(text)): text[:LONGEST_FACT] for field, text in said if field.fact}
    return sorted((name, key, value) for (name, key), value in found.items() if key)
