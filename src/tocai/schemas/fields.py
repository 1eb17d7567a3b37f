"""The one table of the model's fields: how each is spelt, what notices call it, and who may see it.

MPEG-7, RDF, the archive's columns, search and the exports' notices follow it, in the order of its rows.
"""

from fractions import Fraction

from tocai.model import (
    Agent,
    AudioTrack,
    Clip,
    ClipSummary,
    Copy,
    Date,
    Description,
    Entity,
    Identifier,
    Layer,
    Media,
    Metadata,
    Note,
    Relation,
    Rights,
    Segment,
    Term,
    Title,
    VideoTrack,
)
from tocai.model.licences import has_open_rights
from tocai.schemas.field_types import Field, RecordType, Trait, record

STAFF, PUBLIC, ELEMENT, SEARCHED = Trait.STAFF, Trait.PUBLIC, Trait.ELEMENT, Trait.SEARCHED
IMPLIED, IRI, SEGMENT_ID, LAYER_NAME = Trait.IMPLIED, Trait.IRI, Trait.SEGMENT_ID, Trait.LAYER_NAME
_BASIC = PUBLIC | ELEMENT | IMPLIED
_LINK = PUBLIC | ELEMENT | SEARCHED | IRI


def seconds(time: Fraction) -> float:
    """Several times as fast as `float`."""
    return time.numerator / time.denominator


def _start(segment: Segment) -> float | None:
    return None if segment.span is None else seconds(segment.span.start)


def _end(segment: Segment) -> float | None:
    return None if segment.span is None else seconds(segment.span.end)


def _duration(segment: Segment) -> float | None:
    """`float(span.duration)`, without the cost of making a Fraction."""
    if segment.span is None:
        return None
    (a, b), (c, d) = segment.span.start.as_integer_ratio(), segment.span.end.as_integer_ratio()
    return (c * b - a * d) / (b * d)


def _xywh(segment: Segment) -> str | None:
    box = segment.region
    return None if box is None else f"{box.x},{box.y},{box.width},{box.height}"


def _year(description: Description) -> int | None:
    return description.metadata.year


_SEGMENTS = record(
    Segment,
    None,
    Field("id", None, PUBLIC | ELEMENT, "segment ids"),
    Field("kind", None, PUBLIC | ELEMENT, "kinds and labels"),
    Field("label", "tocai:label", PUBLIC | ELEMENT | SEARCHED, "kinds and labels"),
    Field("span", None, _BASIC),
    Field("start", "tocai:start", PUBLIC, derive=_start),
    Field("end", "tocai:end", PUBLIC, derive=_end),
    Field("duration", "tocai:duration", PUBLIC, derive=_duration),
    Field("loudness", "tocai:loudness", PUBLIC),
    Field("confidence", "tocai:confidence", PUBLIC | ELEMENT),
    Field("notes", "tocai:note", PUBLIC | ELEMENT, "note roles and languages"),
    Field("text", "tocai:text", PUBLIC),
    Field("speaker", "tocai:speaker", PUBLIC),
    Field("parent", "tocai:parent", PUBLIC | ELEMENT | SEGMENT_ID, "nesting"),
    Field("layer", "prov:wasGeneratedBy", _BASIC | LAYER_NAME),
    Field("review", "tocai:review", PUBLIC, "reviews and evidence"),
    Field("evidence", "tocai:evidence", PUBLIC | ELEMENT | SEGMENT_ID, "reviews and evidence"),
    Field("rise", "tocai:rise", PUBLIC, "reviews and evidence"),
    Field("colours", None, PUBLIC | ELEMENT, "colour and texture descriptors"),
    Field("colour", "tocai:colour", PUBLIC),
    Field("monochrome", "tocai:monochrome", PUBLIC, "colour and texture descriptors"),
    Field("moves", None, PUBLIC | ELEMENT, "motion descriptors"),
    Field("speed", "tocai:speed", PUBLIC, "motion descriptors"),
    Field("activity", "tocai:activity", PUBLIC | ELEMENT, "motion descriptors"),
    Field("colour_confidence", None, PUBLIC, "colour and texture descriptors"),
    Field("colour_layout", None, PUBLIC | ELEMENT, "colour and texture descriptors"),
    Field("edge_histogram", None, PUBLIC | ELEMENT, "colour and texture descriptors"),
    Field("look", "tocai:look", PUBLIC, "key frames and looks"),
    Field("key_frame", None, PUBLIC | ELEMENT, "key frames and looks"),
    Field("mask", None, PUBLIC | ELEMENT, "masks and regions"),
    Field("region", None, PUBLIC | ELEMENT, "masks and regions"),
    Field("xywh", "tocai:region", PUBLIC, derive=_xywh),
    Field("timeline", "tocai:timeline", PUBLIC | SEGMENT_ID, "separate timelines"),
    Field("team", "tocai:team", PUBLIC | SEARCHED, "teams, scores and match minutes"),
    Field("score", "tocai:score", PUBLIC | SEARCHED, "teams, scores and match minutes"),
    Field("match_minute", "tocai:matchMinute", PUBLIC, "teams, scores and match minutes"),
)

_CATALOGUE = {
    **record(
        Metadata,
        None,
        Field("titles", "tocai:titled", PUBLIC | ELEMENT, "other titles"),
        Field("identifiers", "tocai:identified", PUBLIC | ELEMENT, fact="identifier"),
        Field("notes", "tocai:note", PUBLIC | ELEMENT, "abstracts"),
        Field("agents", "ma:hasContributor", PUBLIC | ELEMENT, "creators", fact="creator"),
        Field("dates", "tocai:dated", PUBLIC | ELEMENT),
        Field("subjects", "dcterms:subject", PUBLIC | ELEMENT, "subjects, genres and places", fact="subject"),
        Field("genres", "ma:hasGenre", PUBLIC | ELEMENT, "subjects, genres and places", fact="genre"),
        Field("places", "dcterms:spatial", PUBLIC | ELEMENT, "subjects, genres and places", fact="place"),
        Field("rights", "dcterms:rights", PUBLIC | ELEMENT),
        Field("languages", "dc:language", PUBLIC | ELEMENT, fact="language"),
        Field("collections", "tocai:collection", PUBLIC | ELEMENT | SEARCHED, fact="collection"),
        Field("copies", "tocai:copy", PUBLIC, "carriers and copies"),
        Field("access", "tocai:access", PUBLIC, "access and embargo"),
        Field("embargo", "tocai:embargo", STAFF, "access and embargo"),
    ),
    **record(
        Title,
        "tocai:Title",
        Field("text", "rdf:value", _BASIC | SEARCHED),
        Field("type", "tocai:type", PUBLIC | ELEMENT, "title types"),
        Field("language", "dc:language", _BASIC),
        Field("part_number", "tocai:partNumber", PUBLIC | SEARCHED, "parts of titles"),
        Field("part_name", "tocai:partName", PUBLIC | SEARCHED, "parts of titles"),
    ),
    **record(
        Identifier,
        "tocai:Identifier",
        Field("value", "rdf:value", _BASIC | SEARCHED),
        Field("source", "tocai:scheme", PUBLIC | ELEMENT, "identifier sources"),
    ),
    **record(
        Note,
        "oa:Annotation",
        Field("text", "oa:bodyValue", _BASIC | SEARCHED),
        Field("role", "tocai:role", PUBLIC | ELEMENT, "note roles"),
        Field("language", "dc:language", _BASIC),
        Field("term", "tocai:term", PUBLIC | ELEMENT | IRI, "note terms"),
        Field("type", "tocai:type", PUBLIC, "note types"),
        Field("internal", "tocai:isInternal", STAFF, "internal notes"),
        staff_only_if="internal",
    ),
    **record(
        Agent,
        "ma:Agent",
        Field("name", "rdfs:label", _BASIC | SEARCHED),
        Field("role", "tocai:role", _BASIC),
        Field("part", "tocai:part", _BASIC),
        Field("organisation", "tocai:isOrganisation", PUBLIC | ELEMENT, "which creators are organisations"),
        Field("iri", "skos:exactMatch", _LINK, "authority links", "authority"),
        Field("scheme", "tocai:scheme", PUBLIC, "authority links"),
    ),
    **record(
        Date,
        "tocai:Date",
        Field("value", "rdf:value", _BASIC | SEARCHED),
        Field("type", "tocai:type", PUBLIC | ELEMENT, "date types"),
    ),
    **record(
        Term,
        "tocai:Term",
        Field("name", "rdfs:label", _BASIC | SEARCHED),
        Field("iri", "skos:exactMatch", _LINK, "term links and schemes", "authority"),
        Field("scheme", "tocai:scheme", PUBLIC, "term links and schemes"),
        Field("language", "dc:language", _BASIC),
        Field("type", "tocai:type", PUBLIC, "which subjects are people or periods"),
        Field("latitude", "tocai:latitude", PUBLIC, "coordinates"),
        Field("longitude", "tocai:longitude", PUBLIC, "coordinates"),
        Field("earliest", "tocai:earliest", PUBLIC | SEARCHED, "the bounds of periods"),
        Field("latest", "tocai:latest", PUBLIC | SEARCHED, "the bounds of periods"),
    ),
    **record(
        Rights,
        "dcterms:RightsStatement",
        Field("text", "rdfs:label", _BASIC | SEARCHED),
        Field("iri", "dcterms:license", _BASIC | IRI),
        Field("holder", "tocai:holder", PUBLIC | IMPLIED | SEARCHED),
        Field("type", "tocai:type", PUBLIC, "types of rights"),
        Field("applies_to", "tocai:appliesTo", PUBLIC, "what rights apply to"),
        Field("cleared", "tocai:isCleared", PUBLIC, "whether rights are cleared"),
        Field("valid_from", "tocai:validFrom", PUBLIC, "when rights hold"),
        Field("valid_until", "tocai:validUntil", PUBLIC, "when rights hold"),
    ),
    **record(
        Copy,
        "tocai:Copy",
        Field("carrier", "tocai:carrier", PUBLIC | SEARCHED, "carriers", fact="carrier"),
        Field("format", "tocai:format", PUBLIC | SEARCHED, "formats of copies", fact="carrier"),
        Field("identifiers", "tocai:copyIdentifier", STAFF, "identifiers of copies"),
        Field("generation", "tocai:generation", PUBLIC | SEARCHED, "generations"),
        Field("location", "tocai:location", STAFF | SEARCHED, "locations of copies"),
        Field("shelf_mark", "tocai:shelfMark", STAFF | SEARCHED, "shelf marks"),
        Field("duration", "tocai:copyDuration", PUBLIC, "details of copies"),
        Field("size", "tocai:copySize", PUBLIC, "details of copies"),
        Field("media_type", "tocai:mediaType", PUBLIC | SEARCHED, "details of copies"),
        Field("standard", "tocai:standard", PUBLIC | SEARCHED, "details of copies"),
        Field("colour", "tocai:colourMode", PUBLIC | SEARCHED, "details of copies"),
        Field("extent", "tocai:extent", PUBLIC | SEARCHED, "details of copies"),
        Field("date", "tocai:copyDate", PUBLIC | SEARCHED, "details of copies"),
        Field("notes", "tocai:note", STAFF, "notes on copies"),
    ),
}

_PROGRAMME = {
    **record(
        Description,
        None,
        Field("id", "tocai:id", _BASIC),
        Field("title", "dcterms:title", PUBLIC, "the title"),
        Field("metadata", None, _BASIC),
        Field("media", None, _BASIC),
        Field("duration", "ma:duration", PUBLIC | ELEMENT, "the duration"),
        Field("start", None, PUBLIC | ELEMENT, "the programme's start"),
        Field("loudness", "tocai:programmeLoudness", PUBLIC | ELEMENT, "programme loudness"),
        Field("year", "tocai:year", PUBLIC, derive=_year),
        Field("open_rights", "tocai:openRights", PUBLIC, derive=has_open_rights),
        Field("layers", "tocai:layer", PUBLIC | ELEMENT, "who made each layer"),
        Field("segments", None, _BASIC),
        Field("series", None, PUBLIC | ELEMENT, "loudness and power curves"),
        Field("entities", "tocai:entity", PUBLIC | ELEMENT, "entities and relations"),
        Field("relations", "tocai:relation", PUBLIC | ELEMENT, "entities and relations"),
        Field("summaries", "tocai:summary", PUBLIC | ELEMENT),
        Field("warnings", "tocai:warning", STAFF | ELEMENT),
    ),
    **record(
        Media,
        None,
        Field("name", "tocai:fileName", STAFF | ELEMENT, "the file name"),
        Field("sha256", "tocai:sha256", STAFF | ELEMENT, "technical details"),
        Field("size", "tocai:fileSize", PUBLIC | ELEMENT, "technical details"),
        Field("format", "dc:format", PUBLIC | ELEMENT, "technical details"),
        Field("bit_rate", "tocai:bitRate", PUBLIC | ELEMENT, "technical details"),
        Field("video", "ma:hasTrack", PUBLIC | ELEMENT, "technical details"),
        Field("audio", "ma:hasTrack", PUBLIC | ELEMENT, "technical details"),
        Field("timecode", None, PUBLIC | ELEMENT, "technical details"),
    ),
    **record(
        VideoTrack,
        "ma:VideoTrack",
        Field("codec", "tocai:codec", _BASIC),
        Field("width", "ma:frameWidth", _BASIC),
        Field("height", "ma:frameHeight", _BASIC),
        Field("rate", "ma:frameRate", _BASIC),
        *(Field(name, None, _BASIC) for name in ("display_aspect", "rotation", "scan", "bits")),
    ),
    **record(
        AudioTrack,
        "ma:AudioTrack",
        Field("codec", "tocai:codec", _BASIC),
        Field("channels", "tocai:channels", _BASIC),
        Field("sample_rate", "ma:samplingRate", _BASIC),
        Field("language", "dc:language", _BASIC),
        Field("analysed", None, _BASIC),
    ),
    **record(
        Layer,
        "prov:Activity",
        Field("name", "rdfs:label", _BASIC),
        Field("origin", "tocai:layerOrigin", _BASIC),
        Field("author", "tocai:author", STAFF | ELEMENT | IMPLIED),
        Field("version", "tocai:version", _BASIC),
        Field("settings", None, STAFF | ELEMENT | IMPLIED),
        named_by="name",
    ),
    **record(
        Entity,
        "tocai:Entity",
        Field("id", "dc:identifier", _BASIC),
        Field("kind", "tocai:type", _BASIC),
        Field("name", "rdfs:label", _BASIC | SEARCHED, fact="entity"),
        Field("notes", "tocai:note", _BASIC),
        named_by="id",
    ),
    **record(
        Relation,
        "tocai:Relation",
        Field("source", "tocai:source", _BASIC),
        Field("type", "tocai:type", _BASIC),
        Field("target", "tocai:target", _BASIC),
    ),
    **record(
        ClipSummary,
        "tocai:Summary",
        Field("id", "dc:identifier", _BASIC),
        Field("name", "rdfs:label", _BASIC | SEARCHED),
        Field("clips", "tocai:clip", _BASIC),
    ),
    **record(
        Clip,
        "tocai:Clip",
        Field("span", None, _BASIC),
        Field("start", "tocai:clipStart", PUBLIC, derive=_start),
        Field("end", "tocai:clipEnd", PUBLIC, derive=_end),
        Field("name", "rdfs:label", _BASIC | SEARCHED),
        Field("key_frame", None, _BASIC),
    ),
}

RECORD_TYPES: dict[type, RecordType] = _SEGMENTS | _CATALOGUE | _PROGRAMME
FIELDS: dict[type, tuple[Field, ...]] = {cls: each.fields for cls, each in RECORD_TYPES.items()}
