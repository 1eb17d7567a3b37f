"""The parts of a document that follow from the rest: titles, the Analytical Index and a view of events."""

from dataclasses import replace
from itertools import groupby

from tocai.mapping.mpeg7.descriptors import kept_colours
from tocai.mapping.mpeg7.spelling import term_xml, to_id, wrap
from tocai.mapping.syntax.xml import escape
from tocai.model import Description, Segment
from tocai.model.contents import KeyItem, analytical_index
from tocai.model.titles import SegmentTitle, titles_of
from tocai.schemas.terms import DEPICTED_BY, STRUCTURE, term_iri

INDEX = f"{STRUCTURE}index"
# The reader passes over a Description with this mark, and every write renews it.
_MARK = f"<DescriptionMetadata><PrivateIdentifier>{INDEX}</PrivateIdentifier></DescriptionMetadata>"
# A Field's path may hold no predicate, so `semantics` says which of the annotations is meant.
_ANNOTATION = "mpeg7:TextAnnotation/mpeg7:FreeTextAnnotation"
_KEYS = {
    "loudness": ("Loudest first: the loudness annotation, or that of the nearest peaks", _ANNOTATION),
    "motion": ("Fastest camera first: the speed annotation", _ANNOTATION),
    "duration": ("Longest first", "mpeg7:MediaTime/mpeg7:MediaDuration"),
    "confidence": ("Surest first", "mpeg7:TextAnnotation/@confidence"),
}


def collection_xml(name: str, *members: str, header: str = "") -> str:
    """A Description that holds one collection of segments."""
    collection = wrap(f'Collection xsi:type="SegmentCollectionType" name="{name}"', *members)
    content = wrap('MultimediaContent xsi:type="MultimediaCollectionType"', collection)
    return content and wrap('Description xsi:type="ContentEntityType"', header, content)


def index_xml(description: Description) -> list[str]:
    description = replace(description, segments=_as_read_back(description.segments))
    items = analytical_index(description, with_words=False)
    keys = "".join(map(_key_xml, sorted({item.order for item in items})))
    categories = [
        wrap(f'SegmentCollection name="{category}"', *map(_item_xml, group))
        for category, group in groupby(items, key=lambda item: item.category)
    ]
    events = [_event_xml(event, event.label) for event in description.of_kind("event") if event.label]
    view = wrap("Semantics", term_xml("Label", "Events", None), *events)
    return [
        _contents_xml(description),
        collection_xml("Analytical Index", *categories, header=_MARK + keys),
        wrap('Description xsi:type="SemanticDescriptionType"', _MARK, view) if events else "",
    ]


def _contents_xml(description: Description) -> str:
    """Titles stand apart from their scenes, where they would be read back as stated, and then go stale."""
    scenes = description.of_kind("scene")
    titles = titles_of(description) if scenes else {}
    lines = [_title_xml(scene, titles[scene.id]) for scene in scenes if scene.id in titles]
    return collection_xml("Table of Contents", *lines, header=_MARK) if lines else ""


def _title_xml(scene: Segment, title: SegmentTitle) -> str:
    source = wrap("TextAnnotation", wrap("FreeTextAnnotation", f"Title from: {title.evidence}"))
    reference = f'<SegmentRef idref="{to_id(scene.id)}"/>'
    return "\n    " + wrap(f'SegmentCollection name="{escape(title.text)}"', source, reference)


def _as_read_back(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """Rounding the shares can change which colour leads, and the index must agree with what is stored."""
    kept = []
    for segment in sorted(segments, key=lambda segment: segment.id):
        colours = segment.colours
        # Rounding moves each share by at most half of a 31st, and a share counts at least by half.
        margin = 1.5 * colours[0].share - sum([colour.share for colour in colours]) if colours else 1
        leads_clearly = len(colours) <= 8 and margin > len(colours) / 62
        if not leads_clearly and (rounded := kept_colours(colours)) != colours:
            segment = replace(segment, colours=rounded)
        kept.append(segment)
    return tuple(kept)


def _key_xml(key: str) -> str:
    semantics, field = _KEYS[key]
    return (
        f'<OrderingKey name="{key}" semantics="{semantics}" direction="descending">'
        f'<Selector xpath="//mpeg7:VideoSegment|//mpeg7:AudioSegment"/><Field xpath="{field}"/></OrderingKey>'
    )


def _item_xml(item: KeyItem) -> str:
    references = [f'<SegmentRef idref="{to_id(segment.id)}"/>' for segment in item.segments]
    opening = f'SegmentCollection name="{escape(item.name)}"'
    order = wrap("TextAnnotation", wrap("FreeTextAnnotation", f"Ordered by {item.order}"))
    return "\n    " + wrap(opening, order, *references)


def _event_xml(event: Segment, label: str) -> str:
    strength = "" if event.confidence is None else f' strength="{float(event.confidence)}"'
    relation = f'<Relation type="{DEPICTED_BY}" target="#{to_id(event.id)}"{strength}/>'
    return "\n    " + wrap(
        'SemanticBase xsi:type="EventType"', term_xml("Label", label, term_iri("event", label)), relation
    )
