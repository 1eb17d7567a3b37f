"""A kept record, changed only where the description now differs from what the record says."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from copy import deepcopy
from dataclasses import astuple, fields, replace
from difflib import SequenceMatcher
from typing import Any

from lxml import etree

from tocai.mapping.catalogues import copies
from tocai.mapping.catalogues.dialect import TracedRecord
from tocai.mapping.catalogues.grafting import RecordTree
from tocai.mapping.catalogues.patching_parts import patch_parts, readings
from tocai.mapping.syntax.xml import Element, local_name
from tocai.model import Copy, Description, Media, Metadata
from tocai.model.statements import METADATA_FIELDS, joined

StatementEdit = tuple[str, Any, Any]  # a field, an item of it, and what that became

_MOST_PAIRS = 400  # past this many, a list was replaced rather than edited
_MOST_NAMESAKES = 8  # one name has a few roles, but a thousand copies may share a carrier
_ALIKE = 0.75  # a corrected spelling scores above this, and another person's name below
_SAME_DURATION_S = 1  # catalogues round to the second


class RecordPatch:
    """`others` are the programme's other records in this format. Edits in `refused` replace their element."""

    def __init__(
        self,
        record: TracedRecord,
        others: list[TracedRecord],
        wanted: Description,
        refused: Container[StatementEdit] = (),
    ) -> None:
        self.edits: list[StatementEdit] = []
        self.details: list[StatementEdit] = []  # edits that only add, and so never cost the record a value
        self._record, self._others, self._wanted, self._refused = record, others, wanted, refused
        self._readings = readings(record, wanted)
        dialect = record.dialect
        self._is_one_copy = dialect.is_one_copy(record.root)
        root = dialect.as_copy(record.root) if dialect.as_copy and self._is_one_copy else record.root
        self.tree = RecordTree(dialect, root)

    def apply(self, id: str) -> None:
        had = set(map(local_name, self.tree.body))
        claims = Counter(
            element
            for field in METADATA_FIELDS
            for elements in self._record.trace.of(field).values()
            for element in set(elements)
        )
        kept = {
            element
            for field in METADATA_FIELDS
            for item in self._standing(field)
            for element in self._record.trace.of(field).get(item, ())
        }
        edited = {field: self._edit_and_remove(field, claims, kept) for field in METADATA_FIELDS}
        self._add({field: self._missing(field, edited[field]) for field in METADATA_FIELDS})
        patch_parts(self.tree, self._record, self._readings, self._wanted)
        if self.tree.is_changed:
            self.tree.restore_required(self.tree.body, id, None if self._is_one_copy else had)

    def _standing(self, field: str) -> list[Any]:
        """The record's items that are still wanted. Merging makes one of two that differ only in detail."""
        origins, wanted = self._record.trace.of(field), set(getattr(self._wanted.metadata, field))
        same = [item for item in origins if item in wanted]
        return [*same, *_fuller(field, [item for item in origins if item not in wanted], same)]

    def _written(self, field: str, item: Any) -> list[Element]:
        return self.tree.parse(self.tree.dialect.elements(Description(metadata=_only(field, item))))

    def _edit_and_remove(self, field: str, claims: Counter[Element], kept: set[Element]) -> set[Any]:
        """Returns the items that others were edited into."""
        origins, wanted = self._record.trace.of(field), dict.fromkeys(getattr(self._wanted.metadata, field))
        standing = set(self._standing(field))
        gone = [item for item in origins if item not in standing]
        edited = {}
        for old, new in _pairs(field, gone, [item for item in wanted if item not in origins]):
            own = [element for element in origins[old] if claims[element] == 1]
            if (field, old, new) not in self._refused and self._edit(field, old, new, own):
                kept.update(origins[old])
                edited[old] = new
        for item in gone:
            if item not in edited:
                # An element that also states what stays is spared, unless the item has none of its own.
                for element in [each for each in origins[item] if each not in kept] or origins[item]:
                    self.tree.remove(element)
        return set(edited.values())

    def _edit(self, field: str, old: Any, new: Any, elements: list[Element]) -> bool:
        """Change the item where it stands, so that what the model lacks stays beside it."""
        if _fuller(field, [new], [old]) and _fuller(field, [old], [new]):
            return True  # only a code is spelt otherwise, as another source has it
        before, after = self._written(field, old), self._written(field, new)
        if list(map(etree.tostring, before)) == list(map(etree.tostring, after)):
            return True  # the format has no place for what changed
        only_adds = bool(_fuller(field, [old], [new]))
        (self.details if only_adds else self.edits).append((field, old, new))
        outermost = [
            each for each in dict.fromkeys(elements) if not set(each.iterancestors()) & set(elements)
        ]
        found = [(_namesake(own, before), _namesake(own, after), own) for own in outermost]
        for was, becomes, own in found:
            if was is None or becomes is None:
                return only_adds
            self.tree.carry(was, becomes, own, overwrite=not only_adds)
        return only_adds or bool(found)

    def _missing(self, field: str, edited: set[Any]) -> tuple[Any, ...]:
        """What is new, and what stood inside an element that has gone."""
        origins = self._record.trace.of(field)

        def stands(item: Any) -> bool:
            return item in origins and (not origins[item] or any(map(self.tree.holds, origins[item])))

        wanted = dict.fromkeys(getattr(self._wanted.metadata, field))
        return tuple(item for item in wanted if item not in edited and not stands(item))

    def _add(self, missing: dict[str, tuple[Any, ...]]) -> None:
        tree, titles = self.tree, self._wanted.metadata.titles
        main = min(titles, key=lambda title: title.type is not None, default=None)
        if main in missing["titles"]:  # the first title is the one that other systems show
            tree.insert(tree.body, self._written("titles", main), first=True)
            missing["titles"] = tuple(title for title in missing["titles"] if title != main)
        files = dict(self._record.trace.of("media"))
        missing["copies"] = tuple(copy for copy in missing["copies"] if not self._graft(copy, files))
        media = self._patch_file(files) if tree.dialect.parts else self._patch_duration()
        present = {(each.tag, (each.text or "").strip()) for each in tree.body}
        new = tree.parse(tree.dialect.elements(replace(media, metadata=Metadata(**missing))))
        tree.insert(tree.body, (e for e in new if e.attrib or len(e) or (e.tag, e.text) not in present))

    def _graft(self, copy: Copy, files: dict[copies.Instance, list[Element]]) -> bool:
        """A copy that another record of this format describes comes over whole."""
        for other in self._others:
            for instance, (element, *_) in other.trace.of("media").items():
                if instance.copy == copy and element.tag.startswith(
                    str(self.tree.root.tag).partition("}")[0]
                ):
                    graft = deepcopy(element)
                    graft.tag = self._written("copies", copy)[0].tag
                    self.tree.insert(self.tree.body, [graft])
                    files[instance] = [graft]
                    return True
        return False

    def _is_duration_new(self) -> bool:
        stated, wanted = self._record.description.duration, self._wanted.duration
        return wanted is not None and (stated is None or abs(wanted - stated) >= _SAME_DURATION_S)

    def _patch_file(self, files: dict[copies.Instance, list[Element]]) -> Description:
        """Fill in the copy that is the media; if none is, return what a new one should say."""
        media, duration, said = self._wanted.media, self._wanted.duration, self._record.description
        if media in (said.media, Media()) and not self._is_duration_new():
            return Description()
        standing = ((instance, own) for instance, (own, *_) in files.items() if self.tree.holds(own))
        (copy, known), own = next((each for each in standing if _is_file(each[0].media, media)), _NO_FILE)
        if own is None:
            return Description(self._wanted.id, duration, media=media)
        media = replace(media, name=known.name or media.name)
        # The cataloguer's words for formats and codecs stay. Only a plainly different duration gives way.
        old, new = (Description(duration=copy.duration, media=each) for each in (known, media))
        self._carry_copy(old, new, own, overwrite=False)
        if duration is not None and (
            copy.duration is None or abs(duration - copy.duration) >= _SAME_DURATION_S
        ):
            self._carry_copy(new, replace(new, duration=duration), own, overwrite=copy.duration is not None)
        return Description()

    def _carry_copy(self, old: Description, new: Description, own: Element, *, overwrite: bool) -> None:
        # A name, so that there is an element even for a copy of which nothing is known.
        named = (replace(each, media=replace(each.media, name=each.media.name or "-")) for each in (old, new))
        before, after = (self.tree.parse(self.tree.dialect.elements(each))[0] for each in named)
        self.tree.carry(before, after, own, overwrite=overwrite)

    def _patch_duration(self) -> Description:
        """For a format that has no element for the media: return the facts that the record lacks."""
        media, said = self._wanted.media, self._record.description
        if copies.base_name(media.name) == copies.base_name(said.media.name):
            media = replace(media, name=None, format=None if said.media.format else media.format)
        if not self._is_duration_new() or "duration" not in self.tree.dialect.keeps:
            return Description(media=media)
        for element in self._record.trace.of("duration").get(said.duration, ()):
            if element.get("unit") and element.getparent() is not None:
                self.tree.remove(element)
        return Description(duration=self._wanted.duration, media=media)


_NO_FILE = (copies.Instance(Copy(), Media()), None)


def _is_file(known: Media, media: Media) -> bool:
    if known == media or media == Media() or (media.sha256 and known.sha256 == media.sha256):
        return True
    return bool(media.name) and copies.base_name(known.name) == copies.base_name(media.name)


def _namesake(own: Element, written: Iterable[Element]) -> Element | None:
    """The element that a writer made of the same name: the outermost, unless `own` holds only text."""
    found = [each for top in written for each in top.iter(f"{{*}}{local_name(own)}")]
    return found[0 if len(own) else -1] if found else None


def _fuller(field: str, items: list[Any], others: list[Any]) -> dict[Any, Any]:
    """For those of the items that one of `others` states with more detail, that one."""
    alike: dict[object, list[Any]] = {}
    for other in others if items else ():
        alike.setdefault(_main_value(other), []).append(other)
    return {
        item: other
        for item in items
        for other in alike.get(_main_value(item), [])[:_MOST_NAMESAKES]
        if joined(_only(field, other), _only(field, item)) == _only(field, other)
    }


def is_stated(field: str, item: Any, record: TracedRecord) -> bool:
    return bool(_fuller(field, [item], list(record.trace.of(field))))


def _main_value(item: Any) -> object:
    return item if isinstance(item, str) else getattr(item, fields(item)[0].name)


def _only(field: str, item: Any) -> Metadata:
    return replace(Metadata(), **{field: (item,)})


def _pairs(field: str, gone: list[Any], new: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each item that has gone with the new one that is evidently its edited form."""
    scored = [(math.inf, old, each) for old, each in _fuller(field, gone, new).items()]
    if len(gone) * len(new) <= _MOST_PAIRS:
        scored += [(_likeness(field, old, each), old, each) for old in gone for each in new]
    paired = set()
    for score, old, each in sorted(scored, key=lambda pair: -pair[0]):
        if score >= _ALIKE and old not in paired and each not in paired:
            paired |= {old, each}
            yield old, each


def _likeness(field: str, old: Any, new: Any) -> float:
    """Another name is another person or subject, whose predecessor's attributes would be false of it."""
    if isinstance(old, str):
        return 0
    if field == "copies":
        stated = [pair for pair in zip(astuple(old), astuple(new), strict=True) if any(pair)]
        shared = sum(one == other for one, other in stated) / len(stated)
        return _ALIKE + shared if shared >= 0.5 or set(old.identifiers) & set(new.identifiers) else 0
    (old_words, *old_rest), (new_words, *new_rest) = astuple(old), astuple(new)
    words = SequenceMatcher(None, (old_words or "")[:200], (new_words or "")[:200]).ratio()
    is_reworded = field in ("notes", "dates", "identifiers") and old_rest == new_rest
    is_reworded |= field == "titles" and old.type == new.type and new.language in (old.language, None)
    return words + (_ALIKE if is_reworded else 0)
