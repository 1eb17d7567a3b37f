"""What elements are called, in any namespace, prefix or letter case, and in the drafts."""

import re
from functools import lru_cache

from tocai.mapping.syntax.xml import Element, local_name, namespace_of
from tocai.schemas.terms import XSI

XSI_TYPE = f"{{{XSI}}}type"

STRUCTURED_ROLES = {
    "Who": "who",
    "WhatObject": "what-object",
    "WhatAction": "what-action",
    "Where": "where",
    "When": "when",
    "Why": "why",
    "How": "how",
}
# MPEG-7's camera operations, in the schema's order.
_CAMERA_OPERATIONS = """TrackLeft TrackRight BoomDown BoomUp DollyForward DollyBackward PanLeft PanRight
    TiltDown TiltUp RollClockwise RollAnticlockwise ZoomIn ZoomOut Fixed"""
CAMERA_MOVES = {
    name: "static" if name == "Fixed" else re.sub("(?<=.)([A-Z])", r"-\1", name).lower()
    for name in _CAMERA_OPERATIONS.split()
}


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


PROGRAMMES = names(
    "Video Audio AudioVisual Image Multimedia Signal InkContent AnalyticEditedVideo EditedVideoSegment"
)
VIDEO_SEGMENTS = names(
    """Video VideoSegment AnalyticEditedVideo EditedVideo EditedVideoSegment AnalyticClip
    AnalyticTransition Shot CompositionShot IntraCompositionShot GlobalTransition
    CompositionTransition InternalTransition"""
)
REGIONS = names("StillRegion StillRegion3D ImageText Mosaic MovingRegion EditedMovingRegion VideoText")
SEGMENTS = (
    PROGRAMMES
    | VIDEO_SEGMENTS
    | REGIONS
    | names(
        """Segment AudioSegment AudioVisualSegment AudioVisualRegion MultimediaSegment
        InkSegment TextSegment"""
    )
)
TIME_POINTS = names("MediaTimePoint MediaRelTimePoint MediaRelIncrTimePoint")
DURATIONS = names("MediaDuration MediaIncrDuration")
ENTITIES = names(
    """SemanticBase Object AgentObject Event Concept SemanticPlace SemanticTime SemanticState
    Semantic Semantics"""
)
DESCRIPTORS = names("DominantColor ColorLayout EdgeHistogram CameraMotion MotionActivity AudioPower")

# Every element that the reader takes something from. Repair reports the others as left out.
UNDERSTOOD = (
    SEGMENTS
    | TIME_POINTS
    | DURATIONS
    | ENTITIES
    | DESCRIPTORS
    | frozenset(STRUCTURED_ROLES)
    | names(
        """Mpeg7 Description DescriptionUnit MultimediaContent Content Collection ContentCollection
        SegmentCollection MixedCollection StructuredCollection ConceptCollection
        TemporalDecomposition SpatialDecomposition SpatioTemporalDecomposition
        MediaSourceDecomposition StructuralUnit EvolutionType MediaTime Time TemporalMask
        SubInterval SpatioTemporalLocator SpatioTemporalMask SpatialLocator SpatialMask SubRegion
        FigureTrajectory ParameterTrajectory InitialRegion Box Polygon Poly Coords TextAnnotation
        FreeTextAnnotation KeywordAnnotation Keyword StructuredAnnotation DependencyStructure Text
        Name Term CreationInformation CreationInformationRef Creation Title Abstract Creator Role
        Agent AgentRef GivenName FamilyName LinkingName NameTerm CreationCoordinates Location Date
        GeographicPosition Point
        TimePoint CopyrightString Classification Form Genre Subject Language Release
        UsageInformation Rights RightsID MediaInformation MediaIdentification EntityIdentifier
        MediaProfile ComponentMediaProfile MediaFormat FileFormat FileSize BitRate VisualCoding
        Format Pixel Frame AudioCoding AudioChannels Sample MediaInstance InstanceIdentifier
        MediaLocator MediaUri DescriptionMetadata Header PublicIdentifier Label Definition Property
        MediaOccurrence Mask Relation Relationships Graph Node Summarization Summary
        HierarchicalSummary SequentialSummary SummarySegmentGroup SummarySegment SummaryThemeList
        SummaryTheme KeyAudioVisualClip KeyVideoClip KeyAudioClip KeyFrame VisualSummaryComponent
        AudioSummaryComponent TextualSummaryComponent ComponentSourceTime FreeText VisualDescriptor
        AudioDescriptor Descriptor VSVideoSegment ClassificationSchemeAlias"""
    )
)
_CANONICAL = {name.lower(): name for name in UNDERSTOOD} | {
    "mpeg7main": "Mpeg7",
    "contentdescription": "Description",
    "contentmanagement": "Description",
    "audiovisualcontent": "MultimediaContent",
    "segmentdecomposition": "TemporalDecomposition",
    "mediaurl": "MediaUri",
    "freetextdescription": "FreeTextAnnotation",
    "annotation": "TextAnnotation",
    "creationlocation": "Location",
    "creationdate": "Date",
    "creationmetainformation": "CreationInformation",
    "highlightsummary": "SummarySegmentGroup",
    "highlightchild": "SummarySegmentGroup",
    "highlightsegment": "SummarySegment",
    "keyavclip": "KeyAudioVisualClip",
    "frameproperty": "VisualSummaryComponent",
    "soundproperty": "AudioSummaryComponent",
    "textproperty": "TextualSummaryComponent",
    "coordsi": "Coords",
    "values": "Value",
    # An AudioVisualRegion's names for the parts that other segments have.
    "audiomediatime": "MediaTime",
    "audiotemporalmask": "TemporalMask",
    "visualspatiotemporallocator": "SpatioTemporalLocator",
    "visualspatiotemporalmask": "SpatioTemporalMask",
    "colorvalueindex": "Index",
}


class _StandardNames(dict[object, str]):
    """From an element's tag to its standard name; empty for a comment."""

    def __missing__(self, tag: object) -> str:
        local = tag.rpartition("}")[2] if isinstance(tag, str) else ""
        if len(self) > 10_000:  # a long-lived server meets any number of made-up names
            self.clear()
        name = self[tag] = _CANONICAL.get(local.lower(), local)
        return name


NAMES = _StandardNames()


def is_decomposition(name: str) -> bool:
    return name.endswith("Decomposition")


def is_temporal(name: str) -> bool:
    """Whether a decomposition is in time alone."""
    return name.endswith("TemporalDecomposition") and "Spatio" not in name


def type_of(element: Element) -> str:
    """`Shot` for xsi:type="mpeg7:ShotType", under any spelling of the xsi namespace; else empty."""
    value = element.get(XSI_TYPE)
    if value is None:
        value = next((str(text) for key, text in element.items() if str(key).endswith("}type")), "")
    return _type_name(value)


@lru_cache(maxsize=512)
def _type_name(qualified: str) -> str:
    return qualified.rpartition(":")[2].strip().removesuffix("Type")


def child(element: Element | None, *path: str) -> Element | None:
    """The first element along a path of standard names."""
    for name in path:
        if element is None:
            break
        element = next((inner for inner in element if NAMES[inner.tag] == name), None)
    return element


def children(element: Element | None, *wanted: str) -> list[Element]:
    return [] if element is None else [inner for inner in element if NAMES[inner.tag] in wanted]


def descendants(element: Element, *wanted: str) -> list[Element]:
    return [inner for inner in element.iter() if NAMES[inner.tag] in wanted]


def is_mpeg7_namespace(namespace: str) -> bool:
    return "mpeg7" in namespace.lower().replace("-", "")


def is_mpeg7(root: Element) -> bool:
    """Whether XML is MPEG-7, a fragment of it, or a wrapper around it."""
    if NAMES[root.tag] == "Mpeg7" or any(map(is_mpeg7_namespace, filter(None, root.nsmap.values()))):
        return True
    tags = ("{*}Mpeg7", "{*}MediaTimePoint", "{*}MediaRelTimePoint", "{*}MediaRelIncrTimePoint")
    return next(root.iter(*tags, "{*}MultimediaContent", "{*}FreeTextAnnotation"), None) is not None or any(
        is_mpeg7_namespace(namespace_of(element)) for element in root.iter("*")
    )


def documents_in(root: Element) -> list[Element]:
    """The Mpeg7 elements inside another vocabulary's wrapper, or else the root."""
    if local_name(root) == "Mpeg7" or is_mpeg7_namespace(namespace_of(root)):
        return [root]
    return list(root.iter("{*}Mpeg7")) or [root]
