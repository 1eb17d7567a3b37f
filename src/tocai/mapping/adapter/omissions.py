"""What a format leaves out. A writer names the fields that it keeps; whatever else there is gets reported.

A field is named by its path in the table of fields: `duration`, `media.name`, `segments.parent`, and with no
`metadata.` before it, `agents` and `agents.iri`. Keeping a list keeps its records' implied fields.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import repeat
from operator import ne
from typing import Any

from tocai.mapping.syntax.iris import is_iri, is_language_tag
from tocai.model import KIND_FACTS, Description, Media, Metadata, Segment
from tocai.schemas.field_types import Field, Trait
from tocai.schemas.fields import FIELDS

# These may be kept too, though they are no fields.
MAIN_TITLE = "title"
INSTANTS = "segments.instants"  # segments of no length
MALFORMED = "malformed"  # links and language tags that are not well formed


def paths(names: str) -> frozenset[str]:
    """Paths between spaces, each of which must be in the table."""
    wanted = frozenset(names.split())
    if unknown := wanted - {MAIN_TITLE, INSTANTS, MALFORMED} - _all_paths():
        raise KeyError(min(unknown))
    return wanted


@cache
def _all_paths() -> frozenset[str]:
    def under(prefix: str, record_type: type) -> Iterator[str]:
        for field in FIELDS.get(record_type, ()):
            yield prefix + field.name
            yield from under(f"{prefix}{field.name}.", field.type)

    return frozenset({*under("", Description), *under("", Metadata)})


# What simple Dublin Core statements hold, what a technical record holds, and what a log holds.
DUBLIN_CORE = paths(
    "title titles identifiers notes agents dates subjects genres places rights languages collections"
)
TECHNICAL = paths("media.sha256 media.size media.format media.bit_rate media.timecode")
OF_A_MATCH = paths("segments.team segments.score segments.match_minute")
LOG = paths(
    "segments.id segments.kind segments.label segments.parent segments.confidence segments.loudness "
    "segments.instants"
)


def left_out(
    description: Description, keeps: Collection[str], written: Collection[Segment] = (), *, ticks: int = 0
) -> tuple[str, ...]:
    """`written` are the segments in the output; `ticks` is how many steps a second its times have."""
    lost = [*_missing_segments(description, written), *_of_metadata(description.metadata, keeps)]
    media = _lost([description.media], Media, "media.", keeps)
    is_partly_kept = not TECHNICAL.isdisjoint(keeps)
    lost += [f"some {name}" if is_partly_kept and name == "technical details" else name for name in media]
    lost += _lost([description], Description, "", keeps)
    lost += _of_segments(written, keeps)
    if ticks and any(ticks % denominator for denominator in _denominators(description, written, keeps)):
        lost.append(f"time finer than {1000 / ticks:g} ms")
    return tuple(dict.fromkeys(lost))


@cache
def _reported(record_type: type) -> tuple[Field, ...]:
    fields = FIELDS.get(record_type, ())
    return tuple(field for field in fields if not field.is_derived and Trait.IMPLIED not in field.traits)


def _is_set(field: Field, records: Collection[Any]) -> bool:
    return any(map(ne, map(field.value, records), repeat(field.default)))


def _lost(records: Collection[Any], record_type: type, prefix: str, keeps: Collection[str]) -> Iterator[str]:
    """A detail is not named once the whole is."""
    for field in _reported(record_type) if records else ():
        path = prefix + field.name
        if path not in keeps:
            if _is_set(field, records):
                yield field.notice
        elif field.many and _reported(field.type):
            inner = [item for items in map(field.value, records) for item in items]
            yield from _lost(inner, field.type, f"{path}.", keeps)


def _of_metadata(metadata: Metadata, keeps: Collection[str]) -> list[str]:
    lost = list(dict.fromkeys(_lost([metadata], Metadata, "", keeps)))
    if metadata.titles and "titles" not in keeps:  # so the first loss is that of the other titles
        if MAIN_TITLE not in keeps:
            lost[0] = "the title"
        elif len(metadata.titles) == 1:
            lost[:1] = ["title types"] if metadata.titles[0].type else []
    if len(lost) > 2 and "titles" not in keeps:
        return ["catalogue metadata"]
    if "rights" in keeps and MALFORMED not in keeps and _has_malformed(metadata):
        lost.append("malformed links and language tags")
    return lost


def _has_malformed(metadata: Metadata) -> bool:
    terms = (*metadata.subjects, *metadata.genres, *metadata.places)
    worded: Sequence[Any] = (*metadata.titles, *metadata.notes, *terms)
    linked: Sequence[Any] = (*terms, *metadata.agents, *metadata.rights)
    return any(each.language and not is_language_tag(each.language) for each in worded) or any(
        each.iri and not is_iri(each.iri) for each in linked
    )


def _of_segments(segments: Collection[Segment], keeps: Collection[str]) -> Iterator[str]:
    """Every format has a segment's text, and knows a caption or a chapter by where it stands."""
    keeps = {*keeps, "segments.notes.role"}
    if all(each.kind == "segment" and each.label in ("caption", "chapter") for each in segments):
        keeps |= {"segments.kind", "segments.label"}
    if all(segment.has_plain_text for segment in segments if segment.notes):
        keeps.add("segments.notes")
    yield from _lost(segments, Segment, "segments.", keeps)
    if INSTANTS not in keeps and any(each.span and each.span.start == each.span.end for each in segments):
        yield "instants, which are given a length"


def _denominators(description: Description, written: Collection[Segment], keeps: Collection[str]) -> set[int]:
    spans = [segment.span for segment in written if segment.span]
    times = [span.start for span in spans] + [span.end for span in spans]
    if description.duration and "duration" in keeps:
        times.append(description.duration)
    return {time.denominator for time in times}


def _missing_segments(description: Description, written: Collection[Segment]) -> Iterator[str]:
    if len(written) == len(description.segments):
        return
    ids = {segment.id for segment in written}
    counts = Counter(_plural(segment) for segment in description.standing if segment.id not in ids)
    counts["rejected or superseded segments"] = len(description.segments) - len(description.standing)
    for plural, count in counts.items():
        if count:
            yield f"{count} {plural if count > 1 else plural[:-1]}"


def _plural(segment: Segment) -> str:
    if segment.kind == "segment" and segment.label in ("caption", "chapter"):
        return f"{segment.label}s"
    return KIND_FACTS[segment.kind].plural
