"""What a format's module is given, and what it gives back.

A module has `write(job: Job) -> Written` and, if it can be read, `read(source: Source) -> Iterable[Reading]`.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.source_record import SourceRecord
from tocai.text_decoding import decode

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.mapping.syntax.xml import Element
    from tocai.model import Description

MAX_BYTES = 64 * 2**20  # of any other form; the longest, N-Quads, takes 15 MB for ten hours
MAX_SEGMENTS = 200_000  # a ten-hour programme has about 20,000
HANDLE_S = 3.0  # what a cut shows before and after each segment

_HEAD_BYTES = 2**16
_XML_START = re.compile(r"<([?!]|[^\s<>/:]+(:[^\s<>/:]+)?(\s|/>|$)|[^\s<>/:]+>)")
_FIRST_ELEMENT = re.compile(r"(?:<!--.*?-->|<[?!][^>]*>|\s)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)
_JSON_START = re.compile(
    r"(?:(?:```|//).*+\s*+|/\*[^*]*+\*/\s*+)*+(?:\{\s*+(?:[\"'/}]|\w+\s*:|$)|\[\s*+(?:[{\]/]|$))"
)
# Strings, and what people type around JSON that is no part of it: comments, a Markdown fence, a last comma.
_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_NOT_JSON = (
    re.compile(_STRING + r"|(?:```|//)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL),
    re.compile(_STRING + r"|,(?=\s*[}\]])", re.DOTALL),
)
_INFINITY = re.compile(_STRING + r"|\bInf\b")  # as OpenTimelineIO spells it


@dataclass
class Source:
    """A file being read. Each view of it is made at most once."""

    data: bytes
    name: str
    target: "Description | None" = None  # what it is being merged into, which gives timecodes their meaning
    notices: list[str] = field(default_factory=list)
    is_by_match_clock: bool = False  # the user says so, though a log may not show it

    def __post_init__(self) -> None:
        if len(self.data) > MAX_BYTES and not self.is_xml:
            raise LimitError(f"{self.name}: larger than the limit of {MAX_BYTES // 2**20} MB; split it")

    @cached_property
    def head(self) -> str:
        """The ASCII characters at the start, which are enough to tell the format in any encoding."""
        return (
            self.data[:_HEAD_BYTES]
            .replace(b"\0", b"")
            .replace(b"\r", b"\n")
            .decode("ascii", "ignore")
            .lstrip()
        )

    @property
    def is_xml(self) -> bool:
        return bool(_XML_START.match(self.head))

    @property
    def root_name(self) -> str | None:
        """The name of the first element, even of XML that is not well-formed."""
        first = _FIRST_ELEMENT.match(self.head)
        return first[1] if first else None

    @property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.head))

    @cached_property
    def text(self) -> str:
        """The text, with its lines ending in a line feed."""
        decoded = decode(self.data)
        if decoded.is_guess:
            self.notices.append(f"not Unicode, so read as {decoded.encoding}; check the text")
        elif "\ufffd" in decoded.text:
            self.notices.append("it has unreadable characters, shown as \ufffd; check the text")
        return decoded.text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def root(self) -> "Element":
        from tocai.mapping.syntax.xml import parse_xml

        return parse_xml(self.data, self.name)

    @cached_property
    def json(self) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(self.data)
        text = self.text
        for pattern in _NOT_JSON:  # blanked and not removed, so that an error's place is true
            text = pattern.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)
        text = _INFINITY.sub(lambda match: match[1] or "Infinity", text)
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise self.error(
                place, f"not JSON ({error.msg}); check the quotes, commas and brackets"
            ) from None
        except (RecursionError, ValueError):
            raise LimitError(f"{self.name}: a value is nested too deep or is too long; simplify it") from None

    @contextmanager
    def shaped_as(self, format: str) -> Iterator[None]:
        """For walking JSON whose shape another standard lays down."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, ValueError):
            raise self.error(None, f"it does not have the shape of {format}; export it again") from None

    def error(self, place: str | None, cause: object) -> InputError:
        return InputError(f"{self.name}, {place}: {cause}" if place else f"{self.name}: {cause}")


class Found(NamedTuple):
    content: "Description | Document"
    notices: tuple[str, ...] = ()  # what the reader assumed or left unread
    source_records: tuple[SourceRecord, ...] = ()
    is_by_match_clock: bool = False  # so its times depend on the target's kick-offs


FoundOrError = Found | InputError  # one record of a file, or what is wrong with it


@dataclass
class Job:
    """A description being written."""

    content: "Description | Document"
    given_id: str | None
    base_iri: str
    base_url: str | None  # of the server that publishes it, if any
    publication: Publication | None = None

    @property
    def description(self) -> "Description":
        return as_description(self.content)

    @cached_property
    def document(self) -> "Document":
        return as_document(self.content)

    @property
    def id(self) -> str:
        return self.given_id or self.description.id or "untitled"


class Written(NamedTuple):
    data: bytes
    omitted: tuple[str, ...] = ()


def as_description(content: "Description | Document") -> "Description":
    from tocai.model import Description

    return content if isinstance(content, Description) else content.description


def as_document(content: "Description | Document") -> "Document":
    from tocai.mapping.document import Document

    return content if isinstance(content, Document) else Document.from_description(content)


Recogniser = Callable[[Source], bool]


def xml_root(*names: str) -> Recogniser:
    """The root element has one of these names, in any namespace or none."""
    return lambda source: source.is_xml and source.root.tag.rpartition("}")[2] in names


def json_key(*keys: str, also: str | None = None) -> Recogniser:
    """The outer object, or the first of a list, has one of these keys, and the key `also`."""

    def has_key(source: Source) -> bool:
        outer = source.json if source.is_json else None
        first = outer[0] if outer and isinstance(outer, list) else outer
        return isinstance(first, dict) and any(key in first and (also or key) in first for key in keys)

    return has_key


def text_with(pattern: str) -> Recogniser:
    """Neither XML nor JSON, and the pattern is found near the start."""
    return lambda source: not (source.is_xml or source.is_json) and bool(re.search(pattern, source.head))
