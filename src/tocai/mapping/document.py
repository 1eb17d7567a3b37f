"""An MPEG-7 document: the record that every other form of a description comes from."""

from dataclasses import replace

from tocai.errors import InputError, NotFoundError
from tocai.mapping.mpeg7.query_view import query_view
from tocai.mapping.mpeg7.reader import read
from tocai.mapping.mpeg7.reading import DocumentReading
from tocai.mapping.mpeg7.writer import document_xml, unique_ids
from tocai.mapping.source_record import SourceRecord
from tocai.mapping.syntax.xml import Element, parse_xml
from tocai.model import Description, Segment
from tocai.schemas.profile import profile_fault

_NEW = "the description"


class Document:
    """The XML and, as `description`, a read-only view of it.

    Writes are gathered, and reach the XML when it or the description is next asked for. A document that
    nobody edited gives back the bytes that it came as; an edit changes only what was edited.
    """

    def __init__(self, data: bytes, root: Element, name: str) -> None:
        self.name = name
        # The catalogue records that it was made from, oldest first. They are no part of the XML.
        self.source_records: tuple[SourceRecord, ...] = ()
        self._data = data
        self._root = root
        self._read: DocumentReading | None = None
        self._draft: Description | None = None
        self._changed: dict[str, Segment] = {}  # segments that take the place of the draft's
        self._is_as_written: bool | None = None

    @classmethod
    def parse(cls, data: bytes, *, name: str = "the document", root: Element | None = None) -> "Document":
        """Read any dialect. `root` is `data` already parsed, if the caller has that."""
        document = cls(data, parse_xml(data, name) if root is None else root, name)
        document._read = read(document._root, name)
        return document

    @classmethod
    def from_description(cls, description: Description) -> "Document":
        """A new document. It has passed the profile's schema."""
        document = cls(*_created(description), _NEW)
        document._is_as_written = True
        return document

    @property
    def reading(self) -> DocumentReading:
        self._flush()
        if self._read is None:
            self._read = read(self._root, self.name)
        return self._read

    @property
    def description(self) -> Description:
        """Its segments are in the order of the document."""
        return self.reading.description

    @property
    def notices(self) -> tuple[str, ...]:
        """What the reader had to assume, or could not use."""
        return () if self._is_as_written else self.reading.notices

    @property
    def is_as_written(self) -> bool:
        """Whether the XML is just what the writer makes of the description, and so holds nothing more."""
        self._flush()
        if self._is_as_written is None:
            self._is_as_written = self.reading.ours and document_xml(self.description) == self._data
        return self._is_as_written

    def to_bytes(self) -> bytes:
        self._flush()
        return self._data

    def query_view(self) -> bytes:
        """What XPath runs on. See docs/questions.md."""
        return query_view(self.reading, self._data)

    def rewrite(self, description: Description) -> None:
        """Make this the document's description, changing only what differs."""
        unique_ids(description)
        self._draft, self._changed = description, {}

    def change_segment(self, segment: Segment) -> None:
        """Put `segment` in the place of the one with its id."""
        self._draft = self._draft or self.description
        if segment.id not in self._draft.by_id:
            raise NotFoundError(f"{self.name} has no segment {segment.id!r}")
        self._changed[segment.id] = segment

    def _flush(self) -> None:
        """Write the draft. If that fails, the document stays as it was."""
        if self._draft is None:
            return
        wanted, changed, self._draft, self._changed = self._draft, self._changed, None, {}
        if changed:
            wanted = replace(wanted, segments=tuple(changed.get(each.id, each) for each in wanted.segments))
        if wanted == self.description:
            return
        if self.is_as_written:
            self._data, self._root = _created(wanted)
        else:
            from tocai.mapping.mpeg7.patching import patched  # most runs never need it

            # What is new must be what the profile allows, wherever it goes.
            _created(replace(wanted, segments=tuple(set(wanted.segments) - set(self.description.segments))))
            self._data = patched(self._data, self.name, wanted)
            self._root = parse_xml(self._data, self.name)
        self._read = None


def _created(description: Description) -> tuple[bytes, Element]:
    data = document_xml(description)
    root = parse_xml(data, _NEW)
    if fault := profile_fault(root):
        raise InputError(f"{description.id or _NEW} cannot be written as MPEG-7: {fault}; correct that value")
    return data, root
