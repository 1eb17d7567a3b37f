"""What the catalogue formats share: namespaces, numbers, and segments as nested parts."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import TypeVar, get_args

from tocai.mapping.adapter.oai_formats import OAI_FORMATS
from tocai.mapping.adapter.omissions import DUBLIN_CORE, LOG, OF_A_MATCH, TECHNICAL, paths
from tocai.mapping.plain.typed_values import frame_rate
from tocai.model import Agent, Description, Segment
from tocai.model.segment import MATCH_FIELDS, Origin
from tocai.schemas.terms import XSI

Built = TypeVar("Built")

OWN = "tocai"  # the source of an identifier that is a description's or a segment's id
AGENT_PARTS = ("creator", "contributor", "publisher")
MEASURES = ("confidence", "loudness", "origin", *MATCH_FIELDS)  # of a segment; written as typed annotations

# The fields that PBCore, EBUCore and MODS all have a place for, and those that formats with parts add.
KEEPS = DUBLIN_CORE | paths(
    "titles.type identifiers.source notes.role notes.type notes.internal dates.type media.name duration "
    "agents.organisation agents.iri agents.scheme access embargo "
    "rights.type rights.applies_to rights.cleared rights.valid_from rights.valid_until "
    "copies copies.carrier copies.format copies.identifiers copies.identifiers.source copies.generation "
    "copies.location copies.shelf_mark copies.duration copies.size copies.media_type copies.standard "
    "copies.colour copies.extent copies.date copies.notes copies.notes.type copies.notes.internal "
    + " ".join(
        f"{terms}.{name}"
        for terms in ("subjects", "genres", "places")
        for name in ("iri", "scheme", "type", "latitude", "longitude", "earliest", "latest")
    )
)
PARTS_KEEP = (
    LOG | OF_A_MATCH | TECHNICAL | paths("segments.notes segments.notes.type segments.notes.internal")
)

_MAX_NESTING = 32  # far more than any programme has, and far less than XML parsers allow


def namespaces(format: str, default: str = "xmlns") -> dict[str, str]:
    """The attributes of a root element that name its namespace and schema."""
    oai = OAI_FORMATS[format]
    return {default: oai.namespace, "xmlns__xsi": XSI, "xsi__schemaLocation": f"{oai.namespace} {oai.schema}"}


def part_of(agent: Agent) -> str:
    return agent.part if agent.part in AGENT_PARTS else "contributor"


def is_link(text: str) -> bool:
    return bool(re.fullmatch(r"(https?://|urn:)\S+", text))


def whole(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"\d{1,18}", text, re.ASCII) else None


def rate_or_none(value: object) -> Fraction | None:
    with suppress(ValueError):
        return frame_rate(value)
    return None


def nested(description: Description, part: Callable[[Segment, list[Built]], Built]) -> list[Built]:
    """Each standing segment as `part(segment, its children's parts)`. Loops and endless chains are cut."""
    children: dict[str | None, list[Segment]] = {}
    for segment in description.standing:
        children.setdefault(segment.parent, []).append(segment)
    waiting = {segment.id for segment in description.standing}
    tops = [segment for segment in description.standing if segment.parent not in waiting]

    def parts(segments: Iterable[Segment], depth: int) -> list[Built]:
        made = []
        for segment in segments:
            if segment.id in waiting:
                waiting.remove(segment.id)
                inner = children.get(segment.id) if depth < _MAX_NESTING else None
                made.append(part(segment, parts(inner, depth + 1) if inner else []))
        return made

    return parts((*tops, *description.standing), 1)


def is_measure(type: str, text: str, kind: str | None) -> bool:
    """A cataloguer's own note may be of such a type too, as in `origin: satellite feed`."""
    if type in MATCH_FIELDS:
        return kind == "event"
    if type == "origin":
        return text in get_args(Origin)
    with suppress(ValueError):
        number = float(text)
        return 0 <= number <= 1 if type == "confidence" else type == "loudness" and math.isfinite(number)
    return False


def measures(segment: Segment, description: Description) -> list[tuple[str, object]]:
    origin = description.origin(segment)
    facts = (getattr(segment, name) for name in MATCH_FIELDS)
    values = (segment.confidence, segment.loudness, None if origin == "imported" else origin, *facts)
    return [(name, value) for name, value in zip(MEASURES, values, strict=True) if value is not None]
