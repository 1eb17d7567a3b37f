"""A document as XPath sees it: in one namespace, with each standing segment's fields as attributes."""

from lxml import etree

from tocai.mapping.mpeg7.dialects import NAMES, XSI_TYPE, is_mpeg7_namespace
from tocai.mapping.mpeg7.reading import DocumentReading
from tocai.mapping.syntax.xml import Element, namespace_of, parse_xml
from tocai.model import Description, Segment
from tocai.schemas.terms import MPEG7, NAMESPACE, XSI

_PREFIXES = {None: MPEG7, "mpeg7": MPEG7, "xsi": XSI, "tocai": NAMESPACE}
_ID, _KIND, _LABEL, _START, _END, _ORIGIN, _LOUDNESS, _CONFIDENCE, _RISE = (
    f"{{{NAMESPACE}}}{name}"
    for name in ("id", "kind", "label", "start", "end", "origin", "loudness", "confidence", "rise")
)
_TEAM, _SCORE, _MATCH_MINUTE = (f"{{{NAMESPACE}}}{name}" for name in ("team", "score", "matchMinute"))


def query_view(reading: DocumentReading, data: bytes) -> bytes:
    """`data` is the XML that was read."""
    description, root = reading.description, reading.root
    copies: dict[Element, Element] = {}
    if reading.ours and root.nsmap.get(None) == MPEG7 and root.prefix is None:
        view = parse_xml(data, "the document", keep_layout=False)
        etree.cleanup_namespaces(view, {"tocai": NAMESPACE}, keep_ns_prefixes=["tocai", "mpeg7", "xsi"])
        tags = {place.element.tag for place in reading.places.values()} or {root.tag}
        copies.update(zip(root.iter(*tags), view.iter(*tags), strict=True))
    else:
        view = renamed(root, None, namespace_of(root), copies)
    standing = {segment.id for segment in description.standing}
    for segment in description.segments:
        place = reading.places[segment.id]
        element = copies[place.element]
        if segment.id in standing:
            if place.derived and (element.get(_ID) is not None or element is view):
                element = etree.SubElement(element, f"{{{MPEG7}}}Segment")
            _annotate(element, segment, description)
    for segment in description.segments:
        place = reading.places[segment.id]
        if segment.id not in standing and not place.derived:
            _hide(copies[place.element])
    return etree.tostring(view, encoding="utf-8", with_tail=False)


def _annotate(element: Element, segment: Segment, description: Description) -> None:
    put = element.set
    put(_ID, segment.id)
    put(_KIND, segment.kind)
    if segment.label is not None:
        put(_LABEL, segment.label)
    if span := segment.span:
        # XPath compares two attributes as strings, so times have one width.
        put(_START, f"{span.start.numerator / span.start.denominator:014.6f}")
        put(_END, f"{span.end.numerator / span.end.denominator:014.6f}")
    put(_ORIGIN, description.origin(segment))
    for name, level in ((_LOUDNESS, segment.loudness), (_RISE, segment.rise)):
        if level is not None:
            put(name, str(level).replace("inf", "INF").replace("nan", "NaN"))
    if segment.confidence is not None:
        put(_CONFIDENCE, str(segment.confidence))
    for name, fact in ((_TEAM, segment.team), (_SCORE, segment.score), (_MATCH_MINUTE, segment.match_minute)):
        if fact is not None:
            put(name, fact)


def _hide(element: Element) -> None:
    """Take out a segment that does not stand, leaving in its place those inside it that do."""
    holder = element.getparent()
    if holder is None:
        element.clear()
        return
    for decomposition in element:
        for inner in list(decomposition):
            if inner.get(_ID) is not None:
                element.addprevious(inner)
    holder.remove(element)


def renamed(source: Element, parent: Element | None, home: str, copies: dict[Element, Element]) -> Element:
    """A copy in the 2004 namespace, without comments, prefixes on types, or white space between elements."""
    namespace, _, local = str(source.tag).lstrip("{").rpartition("}")
    is_ours = (
        not namespace or is_mpeg7_namespace(namespace) or (namespace == home and NAMES[source.tag] == "Mpeg7")
    )
    tag = f"{{{MPEG7}}}{local}" if is_ours else source.tag
    copy = etree.Element(tag, nsmap=_PREFIXES) if parent is None else etree.SubElement(parent, tag)  # type: ignore[arg-type]
    for key, value in source.items():
        space, _, name = str(key).lstrip("{").rpartition("}")
        if name == "type" and "XMLSchema-instance" in space:
            copy.set(XSI_TYPE, str(value).rpartition(":")[2])
        elif space != NAMESPACE:
            copy.set(f"{{{MPEG7}}}{name}" if is_mpeg7_namespace(space) else key, value)
    texts = [source.text or ""]
    for part in source:
        if isinstance(part.tag, str):
            renamed(part, copy, home, copies).tail = part.tail if (part.tail or "").strip() else None
        else:
            texts.append(part.tail or "")
    text = "".join(texts)
    copy.text = text if text.strip() or not len(copy) else None
    copies[source] = copy
    return copy
