"""Putting elements into somebody else's tree, and taking them out, so that it stays as valid as it was."""

from lxml import etree

from tocai.mapping.mpeg7.dialects import NAMES, SEGMENTS, STRUCTURED_ROLES, XSI_TYPE, children, names
from tocai.mapping.mpeg7.named_values import named_values_after
from tocai.mapping.mpeg7.spelling import wrap
from tocai.mapping.mpeg7.write_catalogue import UNTITLED
from tocai.mapping.mpeg7.write_context import HEADER
from tocai.mapping.syntax.xml import Element, escape, namespace_of, parse_xml
from tocai.schemas.terms import MPEG7, STRUCTURE, XSI

_ORDERS = {
    "Segment": """Header MediaInformation MediaInformationRef MediaLocator StructuralUnit CreationInformation
        CreationInformationRef UsageInformation UsageInformationRef TextAnnotation Semantic SemanticRef
        MatchingHint PointOfView Relation SpatialLocator SpatialMask SpatioTemporalLocator SpatioTemporalMask
        MediaTimePoint MediaRelTimePoint MediaRelIncrTimePoint MediaTime TemporalMask VisualDescriptor
        VisualDescriptionScheme VisualTimeSeriesDescriptor GofGopFeature AudioDescriptor
        AudioDescriptionScheme MultipleView Mosaic SpatialDecomposition SpatioTemporalDecomposition
        MediaSourceDecomposition TemporalDecomposition""",
    "CreationInformation": "Header Creation Classification RelatedMaterial",
    "Creation": "Header Title TitleMedia Abstract Creator CreationCoordinates CreationTool CopyrightString",
    "Classification": "Header Form Genre Subject Purpose Language CaptionLanguage SignLanguage Release",
    "Header": "Confidence Version LastUpdate Comment PublicIdentifier",
}
_RANKS = {
    holder: {name: rank for rank, name in enumerate(order.split())} for holder, order in _ORDERS.items()
}
SEGMENT_RANKS = _RANKS["Segment"]
# Elements that mean nothing, or are not allowed, once they are empty.
_HOLDERS = frozenset(STRUCTURED_ROLES) | names(
    """TextAnnotation KeywordAnnotation StructuredAnnotation Subject Abstract Definition CreationCoordinates
    MediaIdentification Rights Graph Relationships Summarization Description MultimediaContent Content
    Collection SegmentCollection Affective"""
)
_BLANKS = {
    "CreationInformation": wrap("CreationInformation", wrap("Creation", UNTITLED)),
    "Header": f"<{HEADER}/>",
}
_TRIMMINGS = frozenset({"", "Header", "DescriptionMetadata", "OrderingKey", "Type"})


def fragments(xml: str, beside: Element) -> list[Element]:
    """Our text as elements in the namespace, and with the prefix, of `beside`."""
    namespace = escape(namespace_of(beside))
    opening = f'<Mpeg7 xmlns="{namespace}" xmlns:mpeg7="{namespace or MPEG7}" xmlns:xsi="{XSI}">'
    if beside.prefix:
        xml = xml.replace(' xsi:type="', f' xsi:type="{beside.prefix}:')
    return list(parse_xml(f"{opening}{xml}</Mpeg7>".encode(), "the edit"))


def retype(element: Element, name: str, type_: str | None) -> None:
    element.tag = etree.QName(namespace_of(element) or None, name).text
    if type_:
        element.set(XSI_TYPE, f"{element.prefix}:{type_}Type" if element.prefix else f"{type_}Type")
    elif XSI_TYPE in element.attrib:
        del element.attrib[XSI_TYPE]


def put_after(anchor: Element, element: Element) -> None:
    indent = _indent(anchor)
    element.tail, anchor.tail = anchor.tail, indent
    anchor.addnext(element)


def put_before(anchor: Element, element: Element) -> None:
    element.tail = _indent(anchor)
    anchor.addprevious(element)


def put_last(holder: Element, element: Element) -> None:
    if len(holder):
        put_after(holder[-1], element)
    else:
        holder.append(element)


def _indent(element: Element) -> str | None:
    previous, holder = element.getprevious(), element.getparent()
    space = previous.tail if previous is not None else None if holder is None else holder.text
    return space if space and space.isspace() else None


def insert(holder: Element, xml: str) -> list[Element]:
    """Add elements where the schema wants them."""
    name = NAMES[holder.tag]
    ranks = _RANKS.get("Segment" if name in SEGMENTS or name == "DescriptionUnit" else name)
    added = fragments(xml, holder)
    for element in added:
        rank = ranks.get(NAMES[element.tag]) if ranks else None
        if ranks is None or rank is None or not len(holder):
            put_last(holder, element)
            continue
        anchor = next(
            (part for part in reversed(holder) if ranks.get(NAMES[part.tag], rank + 1) <= rank), None
        )
        if anchor is None:
            put_before(holder[0], element)
        else:
            put_after(anchor, element)
    return added


def reach(holder: Element, path: str) -> Element:
    """The element at the end of a path, made if need be."""
    for name in filter(None, path.split("/")):
        holder = (children(holder, name) or insert(holder, _BLANKS.get(name, f"<{name}/>")))[0]
    return holder


def detach(element: Element) -> None:
    holder, previous = element.getparent(), element.getprevious()
    if holder is None:
        return
    before = (holder.text if previous is None else previous.tail) or ""
    space = (before if before.strip() else "") + (element.tail or "")
    if previous is None:
        holder.text = space
    else:
        previous.tail = space
    holder.remove(element)


def remove(element: Element) -> None:
    """Take an element out, with whatever held only it. One that the schema requires is emptied."""
    holder, name = element.getparent(), NAMES[element.tag]
    if holder is None:
        return
    for sibling in named_values_after(element):
        detach(sibling)
    if name in ("Title", "Label", "EntityIdentifier") and len(children(holder, name)) == 1:
        tail = element.tail
        element.clear()
        element.tail = tail
        if name == "Title":
            element.set("type", f"{STRUCTURE}untitled")
        return
    detach(element)
    outer = NAMES[holder.tag]
    is_holder = outer in _HOLDERS or outer.endswith("Decomposition")
    if is_holder and all(NAMES[part.tag] in _TRIMMINGS for part in holder):
        remove(holder)
