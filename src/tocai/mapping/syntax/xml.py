"""The one XML parser. It opens nothing but the bytes that it is given."""

import re

from lxml import etree

from tocai.errors import InputError, LimitError
from tocai.mapping.syntax.limits import MAX_XML_BYTES, UNWRITABLE

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MAX_DEPTH = 256  # libxml2's own limit, as is 10 MB for one run of text

_LIMITS = {
    "Excessive depth": f"elements nest more than {MAX_DEPTH} deep",
    "amplification": "its entities expand to far more than the file holds",
    "entity reference loop": "its entities refer to each other without end",
    "too long": "one name or run of text is past the limit of 10 MB",
    "Resource limit": "one name or run of text is past the limit of 10 MB",
}
_PLACE = re.compile(r", line \d+, column \d+$")


class MalformedError(InputError):
    """Bytes that are not well-formed XML. `line` counts from 1."""

    def __init__(self, message: str, line: int = 1, cause: str = "") -> None:
        super().__init__(message)
        self.line = line
        self.cause = cause


def parse_xml(data: bytes, name: str, *, keep_layout: bool = True) -> Element:
    """The root element, with its comments. `name` is what messages call the file."""
    if len(data) > MAX_XML_BYTES:
        raise LimitError(f"{name}: larger than the limit of {MAX_XML_BYTES // 2**20} MB for XML; split it")
    if not data or data.isspace():
        raise MalformedError(f"{name}: the file is empty; export it again", 1, "the file is empty")
    # Leave collect_ids alone: turning it off makes libxml2 load an external DTD in spite of load_dtd.
    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]  # the stubs predate this value
        load_dtd=False,
        no_network=True,
        strip_cdata=False,
        remove_blank_text=not keep_layout,
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        line = error.lineno or 1
        cause = " ".join(_PLACE.sub("", error.msg).split()).rstrip(".")
        for wording, limit in _LIMITS.items():
            if wording in cause:
                raise LimitError(f"{name}, line {line}: {limit}; simplify the document") from None
        message = f"{name}, line {line}: not well-formed XML ({cause}); correct it or export it again"
        raise MalformedError(message, line, cause) from None


def local_name(element: Element) -> str:
    """An element's name without its namespace; empty for a comment or processing instruction."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def namespace_of(element: Element) -> str:
    return etree.QName(element).namespace or ""


def all_words(element: Element) -> str:
    """All the text inside an element, with one space between words."""
    return " ".join(" ".join(map(str, element.itertext())).split())


def writable(text: str) -> str:
    """Text with U+FFFD in place of each character that XML cannot hold."""
    return text if text.isprintable() else UNWRITABLE.sub("\ufffd", text)


def escape(text: str) -> str:
    """Text as it may stand in an element or between double quotes, with its white space intact."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    if text.isprintable():
        return text
    return writable(text).replace("\r", "&#13;").replace("\n", "&#10;").replace("\t", "&#9;")
