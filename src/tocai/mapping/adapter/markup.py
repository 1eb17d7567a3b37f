"""Small helpers for the XML formats other than MPEG-7. Writing builds text; reading ignores namespaces."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import cache

from lxml import etree

from tocai.mapping.syntax.iris import is_iri, is_language_tag
from tocai.mapping.syntax.xml import Element, escape

_TYPE_PREFIX = re.compile(r':type="\s*([^\s":]+):')


def leaf(name: str, text: object, **attributes: object) -> str:
    """An element with text, or nothing if `text` is None. `a__b` is the attribute `a:b`."""
    return "" if text is None else f"<{name}{_attributes(attributes)}>{escape(str(text))}</{name}>"


def branch(name: str, children: Iterable[str] = (), **attributes: object) -> str:
    """An element with its children indented. Empty children and attributes that are None are passed over."""
    inner = "\n".join(filter(None, children)).replace("\n", "\n  ")
    opening = f"<{name}{_attributes(attributes)}"
    return f"{opening}>\n  {inner}\n</{name}>" if inner else f"{opening}/>"


def document(root: str) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'.encode()


def cut_out(element: Element) -> bytes:
    """An element as a document of its own, which declares the namespaces that it uses and no others."""
    xml = etree.tostring(element, encoding="unicode", with_tail=False)
    # Copying loses a prefix that only a value uses, as in `xsi:type="dcterms:W3CDTF"`.
    in_values = set(_TYPE_PREFIX.findall(xml)) if ":type=" in xml else set()
    alone = etree.fromstring(xml) if in_values else deepcopy(element)
    etree.cleanup_namespaces(alone, keep_ns_prefixes=in_values)
    remarks = element.itersiblings(etree.Comment, preceding=True) if element.getparent() is None else ()
    above = "".join(f"{remark}\n" for remark in reversed(list(remarks)))
    return document(above + etree.tostring(alone, encoding="unicode", with_tail=False))


def language_tag(language: str | None) -> str | None:
    """The language, if a schema would take it as one."""
    return language if language and is_language_tag(language) else None


def link(iri: str | None) -> str | None:
    return iri if iri and is_iri(iri) else None


def _attributes(attributes: dict[str, object]) -> str:
    if not attributes:
        return ""
    return "".join(
        [f' {name.replace("__", ":")}="{escape(str(v))}"' for name, v in attributes.items() if v is not None]
    )


def each(element: Element, path: str) -> list[Element]:
    return element.findall(_anywhere(path))


def filled(element: Element, path: str) -> Iterator[tuple[Element, str]]:
    """The elements on a path that have text, each with its text."""
    return ((found, text) for found in each(element, path) if (text := text_of(found)))


def first(element: Element, *paths: str) -> str | None:
    """The first text on any of the paths."""
    return next((text for path in paths for _, text in filled(element, path)), None)


def text_of(element: Element) -> str:
    text = "".join(map(str, element.itertext())) if len(element) else element.text or ""
    return unicodedata.normalize("NFC", text.strip())


def attribute(element: Element | None, *names: str) -> str | None:
    """The first of these attributes that is not blank."""
    values = ((element.get(name) or "").strip() for name in names if element is not None)
    return next(filter(None, values), None)


@cache
def _anywhere(path: str) -> str:
    return "/".join(step if step in (".", "") else f"{{*}}{step}" for step in path.split("/"))
