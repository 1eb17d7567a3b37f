"""ELAN annotation documents. A tier holds one kind, or one label of plain segments, and no overlaps."""

import heapq
import mimetypes
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from tocai.mapping.adapter.marks import mark
from tocai.mapping.adapter.markup import branch, document, leaf
from tocai.mapping.adapter.omissions import OF_A_MATCH, left_out, paths
from tocai.mapping.adapter.source import Job, Written
from tocai.mapping.plain import spellings
from tocai.mapping.timelines.addresses import address_of
from tocai.mapping.timelines.eaf_reading import FIELD_TYPE, NOTE_TYPE, read
from tocai.mapping.timelines.elan_tiers import kind_of_tier, tier_label, tier_of_kind
from tocai.mapping.timelines.outline import TimedSegment, milliseconds, timed
from tocai.model import Media, Note, Segment
from tocai.model.segment import MATCH_FIELDS
from tocai.schemas.terms import XSI

__all__ = ["read", "write"]

# The linguistic types of our tiers say what a value is: a label, words, or a field of the tier above.
_TYPES = [
    branch("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="tocai-label", TIME_ALIGNABLE="true"),
    branch("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="tocai-words", TIME_ALIGNABLE="true"),
    *(
        branch(
            "LINGUISTIC_TYPE",
            LINGUISTIC_TYPE_ID=type,
            TIME_ALIGNABLE="false",
            CONSTRAINTS="Symbolic_Association",
        )
        for type in (NOTE_TYPE, FIELD_TYPE)
    ),
    branch(
        "CONSTRAINT",
        STEREOTYPE="Symbolic_Association",
        DESCRIPTION="One annotation for one of the parent tier",
    ),
]
_KEEPS = OF_A_MATCH | paths("segments.kind segments.label media.name")
_is_tier_name = re.compile(r"[^\s#]+( [^\s#]+)*").fullmatch
_NO_DATE = "1970-01-01T00:00:00Z"  # the schema needs one, and the same description must give the same bytes

_Lane = list[tuple[int, int, Segment]]


def write(job: Job) -> Written:
    description = job.description
    items = timed(description)
    lanes = _lanes(items)
    # ELAN ties together the annotations that share a slot, so each has two of its own.
    times = sorted(time for lane in lanes.values() for start, end, _ in lane for time in (start, end))
    slots: dict[int, list[int]] = {}
    for number, time in reversed(list(enumerate(times, 1))):
        slots.setdefault(time, []).append(number)
    numbers = count(1)
    tiers = [tier for name, lane in lanes.items() for tier in _tiers(name, lane, slots, numbers)]
    header = [
        _media(description.media),
        leaf("PROPERTY", mark(job), NAME="export"),
        leaf("PROPERTY", next(numbers) - 1, NAME="lastUsedAnnotationId"),
    ]
    order = [f'<TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{time}"/>' for n, time in enumerate(times, 1)]
    root = branch(
        "ANNOTATION_DOCUMENT",
        [branch("HEADER", header, TIME_UNITS="milliseconds"), branch("TIME_ORDER", order), *tiers, *_TYPES],
        AUTHOR="tocai",
        DATE=_NO_DATE,
        FORMAT="3.0",
        VERSION="3.0",
        xmlns__xsi=XSI,
        xsi__noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    )
    written = [item.segment for item in items]
    omitted = left_out(description, _KEEPS, written, ticks=1000)
    return Written(document(root), omitted)


def _media(media: Media) -> str:
    if not media.name:
        return ""
    url = address_of(media.name)
    type = mimetypes.guess_type(media.name)[0] or ("video/*" if media.video else "audio/*")
    relative = None if ":" in url else f"./{url}"
    return branch("MEDIA_DESCRIPTOR", MEDIA_URL=url, RELATIVE_MEDIA_URL=relative, MIME_TYPE=type)


def _is_words(segment: Segment) -> bool:
    """Whether it goes on a tier named after its label, with its text as the value."""
    label = segment.label or ""
    means_more = kind_of_tier(label) or spellings.event_named(label) or tier_label(label) != label
    is_name = _is_tier_name(label) and not means_more
    return segment.kind == "segment" and bool(is_name)


def _participant(segment: Segment) -> str | None:
    """As it is read from a tier: a `who` note after the words. A caption's speakers are left out."""
    if not segment.notes or segment.speakers or not _is_words(segment):
        return None
    last = segment.notes[-1]
    return last.text if last == Note(last.text, "who") else None


def _lanes(items: list[TimedSegment]) -> dict[str, _Lane]:
    """Segments that overlap, or are of other participants, go on further tiers: `event`, `event #2`."""
    lanes: dict[str, _Lane] = {}
    busy: dict[tuple[str, str | None], list[tuple[int, int]]] = {}
    free: dict[tuple[str, str | None], list[int]] = {}
    counts = Counter[str]()
    for segment, span in items:
        name = str(segment.label) if _is_words(segment) else tier_of_kind(segment.kind)
        start, end = milliseconds(span, 1)
        sort = name, _participant(segment)
        taken, idle = busy.setdefault(sort, []), free.setdefault(sort, [])
        while taken and taken[0][0] <= start:
            heapq.heappush(idle, heapq.heappop(taken)[1])
        counts[name] += not idle
        number = heapq.heappop(idle) if idle else counts[name]
        heapq.heappush(taken, (end, number))
        lanes.setdefault(name if number == 1 else f"{name} #{number}", []).append((start, end, segment))
    return lanes


def _tiers(name: str, lane: _Lane, slots: dict[int, list[int]], numbers: Iterator[int]) -> Iterator[str]:
    is_words, participant = _is_words(lane[0][2]), _participant(lane[0][2])
    aligned = []
    below: dict[str, list[str]] = {field: [] for field in (*([] if is_words else ["text"]), *MATCH_FIELDS)}
    for start, end, segment in lane:
        id = f"a{next(numbers)}"
        text = (replace(segment, notes=segment.notes[:-1]) if participant else segment).text
        where = f'TIME_SLOT_REF1="ts{slots[start].pop()}" TIME_SLOT_REF2="ts{slots[end].pop()}"'
        aligned.append(_annotation("ALIGNABLE", id, where, text if is_words else segment.label))
        for field, values in below.items():
            if value := getattr(segment, field):
                values.append(_annotation("REF", f"a{next(numbers)}", f'ANNOTATION_REF="{id}"', value))
    type = "tocai-words" if is_words else "tocai-label"
    yield branch("TIER", aligned, TIER_ID=name, LINGUISTIC_TYPE_REF=type, PARTICIPANT=participant)
    for field, values in below.items():
        if values:
            type = NOTE_TYPE if field == "text" else FIELD_TYPE
            yield branch(
                "TIER", values, TIER_ID=f"{name} #{field}", LINGUISTIC_TYPE_REF=type, PARENT_REF=name
            )


def _annotation(type: str, id: str, where: str, value: str | None) -> str:
    name, inner = f"{type}_ANNOTATION", leaf("ANNOTATION_VALUE", value or "")
    return f'<ANNOTATION><{name} ANNOTATION_ID="{id}" {where}>{inner}</{name}></ANNOTATION>'
