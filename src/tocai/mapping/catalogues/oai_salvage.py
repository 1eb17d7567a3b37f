"""Parsing an OAI-PMH response in which some records are not well-formed XML.

Repositories paste their records into a page unchecked, and give the same page however often they are asked.
"""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tocai.errors import InputError
from tocai.mapping.syntax.limits import MAX_XML_BYTES, UNWRITABLE
from tocai.mapping.syntax.xml import Element, MalformedError, escape, parse_xml

_PREFIX = rb"(?:[\w.-]{1,50}:)?"
_RECORD = re.compile(rb"<%brecord\b[^<>]*>\s*<%bheader\b" % (_PREFIX, _PREFIX))  # MARC's has no header
_LIST_END = re.compile(rb"<%bresumptionToken\b|</%b(?:ListRecords|GetRecord)\b" % (_PREFIX, _PREFIX))
_HEADER_END = re.compile(rb"</%bheader\s*>" % _PREFIX)
_OTHER_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"'](?!utf-?8)", re.IGNORECASE)
_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:#(\d{1,7});|#x([\da-fA-F]{1,6});|\w+;)?", re.DOTALL
)


class Salvaged(NamedTuple):
    """A response that holds some of a page's records."""

    root: Element
    was_mended: bool = False
    damage: str | None = None  # why it holds no more than a record's header, or not even that


def parts(data: bytes, name: str) -> Iterator[Salvaged]:
    """The whole response; or else the response without its records, and then one for each record.

    A response that is cut short, or damaged around its records, is an error.
    """
    try:
        yield Salvaged(parse_xml(data, name))
    except InputError:
        if len(data) > MAX_XML_BYTES or b"<!ENTITY" in data:  # entities would expand for each record anew
            raise
        yield from _record_by_record(data.lstrip(), name)


def _record_by_record(data: bytes, name: str) -> Iterator[Salvaged]:
    starts = [record.start() for record in _RECORD.finditer(data)]
    end = _LIST_END.search(data, starts[-1]) if starts else None
    bounds = [*starts, end.start()] if end else [len(data)]
    before, after = data[: bounds[0]], data[bounds[-1] :]
    envelope = _parsed(before + after, name)
    yield envelope
    if envelope.was_mended:
        before, after = _mended(before), _mended(after, like=before)
    for start, stop in pairwise(bounds):
        record = data[start:stop]
        try:
            yield _parsed(before + record + after, name)
        except InputError as error:
            cause = error.cause if isinstance(error, MalformedError) else "it is past a limit"
            damage = f"not well-formed XML ({cause}); ask the repository to correct it"
            yield Salvaged(_header_alone(before, record, after), damage=damage)


def _header_alone(before: bytes, record: bytes, after: bytes) -> Element:
    end = _HEADER_END.search(record)
    closing = b"</%b>" % re.split(rb"[\s>]", record[1:], maxsplit=1)[0]
    try:
        return _parsed(before + record[: end.end() if end else 0] + closing + after, "").root
    except InputError:
        return parse_xml(before + after, "")


def _parsed(data: bytes, name: str) -> Salvaged:
    try:
        return Salvaged(parse_xml(data, name))
    except InputError:
        return Salvaged(parse_xml(_mended(data), name), was_mended=True)


def _mended(data: bytes, like: bytes | None = None) -> bytes:
    """Without the characters that XML forbids, and with bare ampersands and HTML's entities spelt as XML."""
    encoding = "latin-1" if _OTHER_ENCODING.match(like or data) else "utf-8"  # Latin-1 keeps any byte
    text = _AMPERSAND.sub(_reference, data.decode(encoding, "replace"))
    return UNWRITABLE.sub(" ", text).encode(encoding, "xmlcharrefreplace")


def _reference(found: re.Match[str]) -> str:
    cdata, decimal, hexadecimal = found.groups()
    if decimal or hexadecimal:
        code = int(decimal) if decimal else int(hexadecimal, 16)
        return " " if code > 0x10FFFF or UNWRITABLE.match(chr(code)) else found[0]
    return cdata or escape(html.unescape(found[0]))
