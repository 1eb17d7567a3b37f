"""Editing a document that holds more than its description.

What is there is changed in place. What has no place there goes into an annex: Descriptions at the end, which
the reader joins to the first programme. One change can bring others, as when a child counts its time from a
parent that moved, so the tree is read again and put right until it says what is wanted.

The tree is written out whole, so quotes and spaces inside tags do not stay as they were.
"""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from lxml import etree

from tocai.errors import InputError
from tocai.mapping.mpeg7 import tree
from tocai.mapping.mpeg7.dialects import NAMES, child, children, descendants, documents_in
from tocai.mapping.mpeg7.outline import is_index, structure_of
from tocai.mapping.mpeg7.patch_check import differences
from tocai.mapping.mpeg7.patch_segments import SegmentPatch
from tocai.mapping.mpeg7.patch_unit import enclose
from tocai.mapping.mpeg7.patch_values import add_metadata, prune_values
from tocai.mapping.mpeg7.read_segments import STATED_FIELDS
from tocai.mapping.mpeg7.reader import read_tree
from tocai.mapping.mpeg7.reading import DocumentReading, referred_id
from tocai.mapping.mpeg7.sense import false_claims
from tocai.mapping.mpeg7.spelling import from_id, to_id
from tocai.mapping.mpeg7.write_catalogue import METADATA_FIELDS
from tocai.mapping.mpeg7.write_index import index_xml
from tocai.mapping.mpeg7.writer import annex_xml
from tocai.mapping.syntax.xml import Element, namespace_of, parse_xml
from tocai.model import Description, Metadata, Segment

_MOST_PASSES = 6  # two or three do; text that reads back trimmed would go on for ever
# Matches nothing in UTF-16, or before a DTD.
_PROLOGUE = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s+|<\?.*?\?>|<!--.*?-->)*+(?=<[A-Za-z][^\0])", re.DOTALL)
_KEYS: dict[str, Callable[[Any], object]] = {
    "layers": lambda layer: layer.name,
    "series": lambda series: series.name,
    "entities": lambda entity: entity.id,
    "summaries": lambda summary: summary.id,
    "relations": lambda relation: relation,
    "warnings": str.strip,
}


def patched(data: bytes, name: str, wanted: Description) -> bytes:
    root = original = parse_xml(data, name)
    host = documents_in(root)[0]
    if NAMES[host.tag] != "Mpeg7":  # a fragment has no place for an annex
        prefixes: Any = root.nsmap
        root = host = etree.Element(etree.QName(namespace_of(root) or None, "Mpeg7"), nsmap=prefixes)
        root.append(copy(original))
    reading = read_tree(root)
    known = set(reading.identified)
    indexes = [each for each in children(host, "Description") if is_index(each)]
    for index in indexes:
        tree.detach(index)
    is_standard = root is original and not children(host, "Description")
    unit = child(host, "DescriptionUnit") if is_standard else None
    retimed: set[Element] = set()
    for number in range(_MOST_PASSES):
        patch = _Pass(reading, wanted, host, retimed, first=number == 0)
        if not patch.apply():
            break
        reading = _read_with_same_ids(reading)
        if claims := list(false_claims(reading, patch.segments.touched)):
            for decomposition, claim in claims:
                decomposition.set(claim, "true")
            reading = read_tree(root)
    gone = known - {from_id(id_) for each in root.iter("*") if (id_ := each.get("id"))}
    _drop_references(root, gone)
    _drop_empty_annexes(host)
    if unit is not None and unit.getparent() is host and children(host, "Description") and not enclose(unit):
        raise _refusal(name, "its DescriptionUnit allows nothing beside it")
    if gone or unit is not None:
        reading = _read_with_same_ids(reading)
    if indexes or reading.ours:
        tree.insert(host, "".join(index_xml(reading.description)))
    if reading.is_empty:
        raise InputError(f"{name}: nothing would be left of it; remove the whole description instead")
    if obstacle := next(differences(reading.description, wanted), None):
        raise _refusal(name, f"{obstacle} would come out otherwise")
    if root is not original and len(root) == 1 and root[0].tag == original.tag:
        root = root[0]
    return _serialised(root, original, data)


def _refusal(name: str, cause: str) -> InputError:
    return InputError(
        f"{name}: its XML cannot take this edit ({cause}); export it with --repair and edit that"
    )


class _Pass:
    def __init__(
        self,
        reading: DocumentReading,
        wanted: Description,
        host: Element,
        retimed: set[Element],
        *,
        first: bool,
    ) -> None:
        self._reading, self._wanted, self._host, self._first = reading, wanted, host, first
        self._present = present = reading.description
        entities = {entity.id for entity in wanted.entities}
        # Only an id that stands in the XML can be pointed at.
        unwritten = {*present.by_id, *reading.entities} - reading.identified.keys()
        self._ids = {*wanted.by_id, *entities} - unwritten
        self.segments = SegmentPatch(reading, host, self._ids, retimed)
        self._withdrawn: list[str] = []
        self._changed = first

    def apply(self) -> bool:
        """Whether anything was changed."""
        fields: dict[str, Any] = {name: self._missing(name) for name in _KEYS}
        more = self._programme_fields() if self._first else {}
        additions = Description(start=self._present.start, segments=self._patch_segments(), **fields, **more)
        annex = annex_xml(additions, self._ids, self._withdrawn)
        tree.insert(self._host, annex)
        return self._changed or bool(annex)

    def _missing(self, name: str) -> tuple[Any, ...]:
        """Remove a list's unwanted values, and return those that it lacks."""
        wanted, sources = getattr(self._wanted, name), self._reading.sources[name]
        if self._first:
            kept = set(wanted)
            for value, element in sources:
                if value not in kept and element is not None:
                    tree.remove(element)
        key = (lambda value: value) if self._first else _KEYS[name]
        present = {key(value) for value, _ in sources}
        return tuple(value for value in wanted if key(value) not in present)

    def _programme_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"metadata": self._patch_metadata()}
        for name in ("id", "loudness", "duration", "media"):
            if getattr(self._present, name) != (value := getattr(self._wanted, name)):
                fields[name] = value
                for _, element in self._reading.sources[name]:
                    holder = None if element is None else element.getparent()
                    # Another tool's account of the media stays; the annex's outweighs it.
                    if (
                        element is not None
                        and holder is not None
                        and (name != "media" or structure_of(holder))
                    ):
                        tree.remove(element)
        return fields

    def _patch_metadata(self) -> Metadata:
        """Returns what the programme's element cannot take."""
        programme, left = self._reading.programme, Metadata()
        for name in METADATA_FIELDS:
            wanted = getattr(self._wanted.metadata, name)
            if wanted == getattr(self._present.metadata, name):
                continue
            missing = prune_values(self._reading.sources[name], wanted)
            if programme is None or child(programme, "CreationInformationRef") is not None:
                values: dict[str, Any] = {name: tuple(value for value, _ in missing)}
                left = replace(left, **values)
            else:
                add_metadata(programme, name, missing)
        return left

    def _patch_segments(self) -> tuple[Segment, ...]:
        """Returns the segments for the annex."""
        present, wanted = self._present.by_id, self._wanted.by_id
        new = [segment for segment in wanted.values() if segment.id not in present]
        # A new segment and its new children stay together.
        together = {each.parent for each in new} & {each.id for each in new}
        left = [
            each for each in new if each.id in together or each.parent in together or not self._added(each)
        ]
        for id_, old in present.items():
            if id_ in wanted and self._differs(old, wanted[id_]):
                self._changed = True
                derived = self._reading.places[id_].derived
                if derived or not self.segments.change(old, wanted[id_], whole=self._first):
                    self._remove(id_)
                    left.append(wanted[id_])
        for id_ in reversed(list(present)):
            if id_ not in wanted:
                self._remove(id_)
        return tuple(left)

    def _added(self, segment: Segment) -> bool:
        self._changed = True
        return self.segments.add(segment)

    def _differs(self, old: Segment, new: Segment) -> bool:
        if self._first:
            return old != new
        return any(getattr(old, name) != getattr(new, name) for name in (*STATED_FIELDS, "mask"))

    def _remove(self, id_: str) -> None:
        self._changed = True
        if self._reading.places[id_].derived:
            self._withdrawn.append(id_)
        else:
            self.segments.remove(id_)


def _read_with_same_ids(before: DocumentReading) -> DocumentReading:
    """Write out each id that the reader made up, if it would now make up another."""

    def ids(reading: DocumentReading) -> dict[Element, str]:
        placed = {place.element: id_ for id_, place in reading.places.items() if not place.derived}
        summaries = {
            element: each.id for each, element in reading.sources["summaries"] if element is not None
        }
        return placed | summaries | {element: id_ for id_, element in reading.entities.items()}

    former, reading = ids(before), read_tree(before.root)
    for _ in range(_MOST_PASSES):
        shifted = [element for element, id_ in ids(reading).items() if former.get(element, id_) != id_]
        if not shifted:
            break
        for element in shifted:
            element.set("id", to_id(former[element]))
        reading = read_tree(before.root)
    return reading


def _drop_references(root: Element, gone: set[str]) -> None:
    if gone:
        for element in [each for each in root.iter("*") if referred_id(each) in gone]:
            tree.remove(element)


def _drop_empty_annexes(host: Element) -> None:
    for element in reversed(
        descendants(host, "AudioVisual", "Audio", "Image", "VideoSegment", "AudioSegment")
    ):
        if len(element) <= 2 and (structure := structure_of(element)) in ("annex", "track"):
            bare = ("StructuralUnit", "MediaTime") if structure == "track" else ("StructuralUnit",)
            if len(children(element, *bare)) == len(element):
                tree.remove(element)


def _serialised(root: Element, original: Element, data: bytes) -> bytes:
    """In the document's encoding and line ends, and with what stood around its root as it was."""
    document: Any = original.getroottree()
    encoding: Any = document.docinfo.encoding or "UTF-8"
    prologue = _PROLOGUE.match(data)
    if prologue is None or original.getnext() is not None:
        whole: Any = etree.tostring(
            document if root is original else root, encoding=encoding, xml_declaration=True
        )
        return bytes(whole)
    body: Any = etree.tostring(root, encoding=encoding, xml_declaration=False, with_tail=False)
    if b"\r\n" in data:
        body = body.replace(b"\n", b"\r\n")
    return prologue[0] + bytes(body) + data[len(data.rstrip()) :]
