"""Saying in valid MPEG-7 where a programme is published."""

from copy import deepcopy

from lxml import etree

from tocai.mapping.adapter.publication import Publication
from tocai.mapping.document import Document
from tocai.mapping.mpeg7.dialects import children
from tocai.mapping.mpeg7.spelling import term_xml, text_xml, wrap
from tocai.mapping.mpeg7.tree import insert, reach
from tocai.schemas.terms import term_iri


def linked_element(document: Document, publication: Publication) -> str:
    """The root element, with the page, preview and media as the programme's `RelatedMaterial`."""
    root, programme = document.reading.root, document.reading.programme
    # The schema allows no CreationInformation beside a reference to one.
    if programme is not None and not children(programme, "CreationInformationRef"):
        place = root.getroottree().getelementpath(programme)
        [programme] = (root := deepcopy(root)).findall(place)
        links = {"page": publication.page, "preview": publication.preview, "media": publication.media}
        related = (_related_xml(what, link) for what, link in links.items() if link)
        insert(reach(programme, "CreationInformation"), "".join(related))
    return etree.tostring(root, encoding="unicode")


def _related_xml(what: str, link: str) -> str:
    locator = wrap("MediaLocator", text_xml("MediaUri", link))
    return wrap("RelatedMaterial", term_xml("MaterialType", what, term_iri("name", what)), locator)
