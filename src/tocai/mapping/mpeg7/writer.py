"""A description as a whole MPEG-7 document, or as an annex to somebody else's."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from fractions import Fraction

from tocai.errors import InputError
from tocai.mapping.mpeg7.spelling import field_xml, term_xml, text_xml, to_id, to_uri, wrap
from tocai.mapping.mpeg7.times import period, point_xml, span_xml
from tocai.mapping.mpeg7.write_catalogue import agent_xml, metadata_xml
from tocai.mapping.mpeg7.write_context import (
    HEADER,
    is_audio_power,
    layer_xml,
    media_xml,
    series_xml,
)
from tocai.mapping.mpeg7.write_index import collection_xml, index_xml
from tocai.mapping.mpeg7.write_segments import AUDIO, STILL, VIDEO, SegmentWriter, note_xml
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Clip, ClipSummary, Description, Entity, Span
from tocai.schemas.terms import MPEG7, STRUCTURE, TOOL, XSI, term_iri

PROFILE_VERSION = 1
REJECTED = "Rejected segments"
ENTITY_TYPES = {
    "object": "Object",
    "event": "Event",
    "place": "SemanticPlace",
    "time": "SemanticTime",
    "state": "SemanticState",
    "concept": "Concept",
}
_PICTURE_FILES = (".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".bmp", ".webp")


def opening(namespace: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<Mpeg7 xmlns="{namespace}" xmlns:mpeg7="{namespace}" xmlns:xsi="{XSI}">'
    )


@collector_paused()
def document_xml(description: Description) -> bytes:
    ids = unique_ids(description)
    instrument = wrap("Instrument", term_xml("Tool", "tocai", TOOL))
    parts = [
        opening(MPEG7),
        wrap("DescriptionMetadata", f"<Version>{PROFILE_VERSION}</Version>", instrument),
        *_descriptions_xml(description, ids, "programme", ()),
        *index_xml(description),
    ]
    return ("\n  ".join(filter(None, parts)) + "\n</Mpeg7>\n").encode()


def annex_xml(additions: Description, ids: Container[str], withdrawn: Iterable[str]) -> str:
    """Descriptions that add to the first programme of the document that they are put in."""
    return "".join(_descriptions_xml(additions, ids, "annex", withdrawn))


def unique_ids(description: Description) -> set[str]:
    listed = [each.id for each in description.segments] + [each.id for each in description.entities]
    ids = set(listed)
    if len(ids) < len(listed):
        ((repeated, _),) = Counter(listed).most_common(1)
        raise InputError(f"two segments or entities have the id {repeated!r}; give each its own")
    return ids


def _descriptions_xml(
    description: Description, ids: Container[str], role: str, withdrawn: Iterable[str]
) -> list[str]:
    sound_only = description.media.video is None and bool(description.media.audio)
    writer = SegmentWriter(description.start, ids, sound_only, in_foreign_document=role == "annex")
    # Outside every decomposition, a rejected segment is no part of the programme to any other tool.
    rejected = sorted(
        (each for each in description.segments if each.review == "rejected"), key=lambda s: s.id
    )
    summaries = [_summary_xml(summary, description.start) for summary in description.summaries]
    return [
        _programme_xml(description, writer, role, withdrawn),
        collection_xml(REJECTED, *(writer.alone(each, "Segment", writer.tag(each)) for each in rejected)),
        _semantics_xml(description, writer),
        wrap('Description xsi:type="SummaryDescriptionType"', wrap("Summarization", *summaries)),
    ]


def _is_still(description: Description) -> bool:
    if description.duration is not None or description.start or description.series or description.media.audio:
        return False
    return (description.media.name or "").lower().endswith(_PICTURE_FILES) and not any(
        each.span or each.mask or each.moves or each.key_frame is not None for each in description.segments
    )


def _programme_xml(
    description: Description, writer: SegmentWriter, role: str, withdrawn: Iterable[str]
) -> str:
    duration, still = description.duration, _is_still(description)
    live = [segment for segment in description.segments if segment.review != "rejected"]
    whole = None if duration is None else Span(Fraction(0), duration)
    tracks = replace(writer, still=still).tracks(live, whole)
    power = [series_xml(series) for series in description.series if is_audio_power(series)]
    loudness = None if description.loudness is None else float(description.loudness)
    stated = [("id", description.id), ("loudness", loudness)]
    stated += [("warning", warning) for warning in description.warnings]
    stated += [("withdrawn", id_) for id_ in withdrawn]
    context = [
        *map(layer_xml, description.layers),
        media_xml(description.media),
        *metadata_xml(description.metadata),
        *(field_xml(name, value) for name, value in stated if value is not None),
        *(series_xml(series) for series in description.series if not is_audio_power(series)),
    ]
    if role == "annex" and not (any(context) or live or power or whole):
        return ""
    context.insert(len(description.layers) + 1, f'<StructuralUnit href="{STRUCTURE}{role}"/>')
    time = ""
    if duration is not None or (description.start and role != "annex"):
        length = "" if duration is None else f"<MediaDuration>{period(duration)}</MediaDuration>"
        time = f"<MediaTime>{point_xml(description.start, Fraction(0))}{length}</MediaTime>"
    sound = "".join(power) + tracks.get(AUDIO, "")
    if still:
        tag, content = "Image", tracks.get(STILL, "")
    elif writer.sound_only and VIDEO not in tracks:
        tag, content = "Audio", sound
    else:
        mark = (
            f'<StructuralUnit href="{STRUCTURE}track"/>{span_xml(whole, description.start) if whole else ""}'
        )
        bodies = ((VIDEO, tracks.get(VIDEO)), (AUDIO, sound))
        written = [f"\n{' ' * 10}<{name}>{mark}{body}\n{' ' * 10}</{name}>" for name, body in bodies if body]
        tag, content = (
            "AudioVisual",
            wrap('MediaSourceDecomposition criteria="modalities" overlap="true"', *written),
        )
    lines = "".join(f"\n        {part}" for part in (*context, time, content) if part)
    return (
        f'<Description xsi:type="ContentEntityType">\n    <MultimediaContent xsi:type="{tag}Type">\n      '
        f"<{tag}>{lines}\n      </{tag}>\n    </MultimediaContent>\n  </Description>"
    )


def _semantics_xml(description: Description, writer: SegmentWriter) -> str:
    if not description.entities and not description.relations:
        return ""
    relations = [
        f'\n    <Relation type="{to_uri(relation.type)}" source="{writer.reference(relation.source)}"'
        f' target="{writer.reference(relation.target)}"/>'
        for relation in description.relations
    ]
    label = term_xml("Label", None, f"{STRUCTURE}entities")
    semantics = wrap("Semantics", label, *map(_entity_xml, description.entities), wrap("Graph", *relations))
    return wrap('Description xsi:type="SemanticDescriptionType"', semantics)


def _entity_xml(entity: Entity) -> str:
    kind, more = ENTITY_TYPES.get(entity.kind), ""
    if entity.kind in ("person", "organisation"):
        kind, more = "AgentObject", agent_xml(entity.name or "", organisation=entity.kind != "person")
    elif entity.kind == "state":
        more = "<AttributeValuePair><Attribute/><BooleanValue>true</BooleanValue></AttributeValuePair>"
    elif kind is None:
        kind, more = "Concept", term_xml("Property", None, term_iri("entity", entity.kind))
    return "\n    " + wrap(
        f'SemanticBase xsi:type="{kind}Type" id="{to_id(entity.id)}"',
        term_xml("Label", entity.name, None),
        wrap("Definition", *map(note_xml, entity.notes)),
        more,
    )


def _summary_xml(summary: ClipSummary, origin: Fraction) -> str:
    clips = [_clip_xml(clip, order, origin) for order, clip in enumerate(summary.clips, 1)]
    return "\n    " + wrap(
        'Summary xsi:type="HierarchicalSummaryType" components="keyAudioVisualClips keyFrames"'
        ' hierarchy="independent"',
        wrap(HEADER, text_xml("PrivateIdentifier", summary.id)),
        "" if summary.name is None else text_xml("Name", summary.name),
        wrap("SummarySegmentGroup", *clips or ["<SummarySegment/>"]),
    )


def _clip_xml(clip: Clip, order: int, origin: Fraction) -> str:
    return "\n      " + wrap(
        f'SummarySegment order="{order}"',
        "" if clip.name is None else text_xml("Name", clip.name),
        wrap("KeyAudioVisualClip", span_xml(clip.span, origin)),
        "" if clip.key_frame is None else wrap("KeyFrame", point_xml(clip.key_frame, origin)),
    )
