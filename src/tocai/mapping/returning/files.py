"""Whether a file is an export of a programme, of which revision, and what was edited in it since."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from tocai.mapping.adapter.marks import ExportMark, marks_in, media_of, state_of
from tocai.mapping.adapter.source import as_document
from tocai.mapping.rdf.names import DEFAULT_BASE
from tocai.mapping.returning.records import (
    RECORD_FORMATS,
    CatalogueXml,
    Exporter,
    is_written_by_us,
    record_applied,
)
from tocai.mapping.returning.resaving import with_known_cells, with_known_times
from tocai.mapping.returning.views import CUES, WHOLE_MODEL, Meaning, as_read, cue_view, view
from tocai.model import Description, Metadata, Segment
from tocai.model.amending.pairing import is_alike, paired, share_an_end
from tocai.model.amending.programme import EXCERPT, with_programme_edits
from tocai.model.amending.three_way import VALUES, Amended, Versions, amended

# What shows that tocai wrote a file, where its mark is gone or its format has no place for one.
_SHAPES = {
    "csv": rb"\bid\W{1,4}kind\b.*\borigin\b",
    "eaf": rb'"tocai-(label|words)"',
    "otio": rb'"tocai"\s*:',
    "iiif": rb"/iiif\\?/[^/\"]+/canvas\"",
    "json": rb'"tocai"\s*:\s*\d',
    **dict.fromkeys((*CUES, *WHOLE_MODEL - {"json"}, "pbcore", "ebucore"), b""),
}
_MARKED = frozenset({"csv", "eaf", "otio", "iiif", "webvtt", "webvtt-chapters"})
_CATALOGUES = frozenset({"pbcore", "ebucore"})
_WITH_METADATA = WHOLE_MODEL | _CATALOGUES | {"iiif"}
_CUE_NUMBER = re.compile(rb"(?m)^(\d{1,9})\s+\d+:\d\d")
_HEADER = re.compile(rb"(?i)[^\r\n]*\b(?:start|kind)\b[^\r\n]*\b(?:start|end|duration)\b[^\r\n]*")
_LATER = 10**6
_VIEWS_KEPT = 4
_SAME_WORDS = 0.6  # difflib's own line between a close match and another text


class _StartingState(NamedTuple):
    """A state that the file may have started from."""

    exported: Description  # as the format shows it
    segments: Sequence[Segment]  # the file's, with what a tool has respelt put back
    pairs: dict[str, Segment]
    is_whole: bool
    format: str
    distance: int


@dataclass(frozen=True)
class ReturnedFile:
    data: bytes
    format: str
    description: Description  # as it was read

    @cached_property
    def _ascii(self) -> bytes:
        return self.data.replace(b"\0", b"")

    @cached_property
    def _marks(self) -> set[ExportMark]:
        return marks_in(self.data) if self.format in _MARKED else set()

    @cached_property
    def mark(self) -> ExportMark | None:
        """Rows pasted together from several exports are of none of their states."""
        if len({mark[:2] for mark in self._marks}) != 1:
            return None
        mark, *others = self._marks
        return mark._replace(state="") if others else mark

    @cached_property
    def _segments(self) -> tuple[Segment, ...]:
        if self.format in WHOLE_MODEL - {"mpeg7"}:  # an analysis gives finer values than MPEG-7 stores
            return as_read(as_document(self.description).description, self.format).segments
        return as_read(self.description, self.format).segments

    @property
    def could_be_ours(self) -> bool:
        if self._marks:
            return self.mark is not None
        if self._is_bare_record:
            return True
        if self.format in CUES and not self.description.segments:
            return False
        return self.format in _SHAPES and bool(re.search(_SHAPES[self.format], self._ascii))

    @property
    def _is_bare_record(self) -> bool:
        """A catalogue record with no parts, which only its metadata can show to be an export."""
        return self.format in RECORD_FORMATS and not self.description.segments

    def _view(self, revision: Description, format: str) -> Description:
        """It is slow to make, and the file's starting state is usually the current one too."""
        for seen, seen_format, shown in self._views:
            if seen_format == format and seen == revision:
                return shown
        is_record = format in _CATALOGUES
        publication = CatalogueXml(self.data, format).publication(revision) if is_record else None
        self._views.append((revision, format, shown := view(revision, format, publication)))
        return shown

    @cached_property
    def _views(self) -> deque[tuple[Description, str, Description]]:
        return deque(maxlen=_VIEWS_KEPT)

    @property
    def programme(self) -> str | None:
        """The id that it was exported under, if it says."""
        return self.mark.programme if self.mark else self.description.id

    @property
    def media(self) -> str | None:
        """How the SHA-256 of its programme's media begins."""
        return self.mark.media if self.mark else media_of(self.description)

    def applied(
        self,
        current: Description,
        earlier: Iterable[Description] = (),
        *,
        previous: "ReturnedFile | None" = None,
        insist: bool = False,
        needs_proof: bool = False,
        catalogued: Collection[str | None] = (),
        exporter: Exporter | None = None,
    ) -> Amended | None:
        """`current` with the file's edits, or None if the file is no export of it.

        `earlier` are the programme's former revisions, the latest first, and `previous` is this file as it
        was last added. With `insist`, whatever differs from `current` counts as edited. With
        `needs_proof`, it is an export only if its mark names a revision. A catalogue record whose parts
        are all from the layers `catalogued`, which records have brought, must show that we wrote it.
        Raises ValueError for a time outside the media.
        """
        if not self.could_be_ours or self._is_of_another(current):
            return None
        record, exporter = CatalogueXml(self.data, self.format), exporter or Exporter(DEFAULT_BASE)
        if self.format in RECORD_FORMATS:
            result = record_applied(
                record,
                current,
                earlier,
                exporter,
                previous=CatalogueXml(previous.data, previous.format) if previous else None,
                insist=insist,
                needs_proof=needs_proof or not self._is_bare_record,
            )
            if result or self._is_bare_record:
                return result
        origin = self._origin(current, earlier, previous)
        if origin is None or not self._is_from(origin, current):
            return None
        if self.format in _CATALOGUES:
            parts = (current.by_id.get(old.id) for old in origin.pairs.values())
            is_analysed = any(each and each.layer and each.layer not in catalogued for each in parts)
            if not is_analysed and (needs_proof or not is_written_by_us(record, current, exporter)):
                return None
        elif needs_proof and not (self.mark and origin.is_whole):
            return None
        if insist:
            is_whole = origin.is_whole or not self._is_known_excerpt
            origin = self._nearest(current, is_whole) or origin
        if origin.format in CUES:
            known = (current.by_id[old.id] for old in origin.exported.segments if old.id in current.by_id)
            now = cue_view(current, origin.format, origin.exported.segments, known)
        else:
            now = self._view(current, origin.format)
        if origin.format in CUES and not (self.mark or now.segments):
            return None  # all that it was like is gone, so it is news
        stored = [current.by_id[each.id] for each in now.segments]
        meaning = Meaning(origin.format, stored, origin.segments)
        result = Amended(current)
        if origin.format in _WITH_METADATA:
            returned = self.description
            if origin.format == "iiif":
                returned = _with_hidden_identifiers(returned, origin.exported, current)
            result = with_programme_edits(current, origin.exported, now, returned, origin.is_whole)
        is_in_doubt = not self._is_known_excerpt
        versions = Versions(
            origin.exported.segments, now.segments, origin.segments, origin.is_whole, is_in_doubt, meaning
        )
        description, changes, refusals = amended(result.description, versions)
        return Amended(description, result.changes + changes, result.refusals + refusals)

    @property
    def _is_known_excerpt(self) -> bool:
        """Of a file that is not whole. A mark that names no revision is an excerpt's."""
        return self.mark is not None or EXCERPT in self.description.layers

    def _is_of_another(self, current: Description) -> bool:
        if self.media and media_of(current):
            return self.media != media_of(current)
        return self.mark is not None and self.mark.programme != current.id

    def _origin(
        self, current: Description, earlier: Iterable[Description], previous: "ReturnedFile | None"
    ) -> _StartingState | None:
        """The state most like the file. Of equals the oldest, so that a doubt is a clash and no undoing."""
        best = None
        if previous and (previous.format, previous.mark) == (self.format, self.mark):
            shown = () if self.format in CUES else self._view(current, self.format).segments
            last = replace(previous.description, segments=tuple(previous._tidied(previous._segments, shown)))
            is_whole = self.mark is not None or (self.format in WHOLE_MODEL and not self._is_known_excerpt)
            best = self._compared(last, is_whole, self.format)
            if self.mark:
                return best
        favourite = best
        revisions, is_marked = self._revisions(current, earlier)
        for revision in revisions:
            if best and not best.distance:
                break
            found = self._nearest(revision, is_marked or None)
            if found and (not best or found.distance < best.distance + (best is not favourite)):
                best = found
        return best

    def _revisions(
        self, current: Description, earlier: Iterable[Description]
    ) -> tuple[Iterable[Description], bool]:
        """Those that the mark names, if any; or else all."""
        revisions = _distinct(current, earlier)
        if not self.mark:
            return revisions, False
        passed: list[Description] = []
        named: list[Description] = []
        for revision in revisions:
            if state_of(revision.standing) == self.mark.state:
                named.append(revision)
            elif named:
                break
            else:
                passed.append(revision)
        return named or passed, bool(named)

    def _nearest(self, revision: Description, is_whole: bool | None) -> _StartingState | None:
        """Of the exports that read as this format. With None, the file must show whether it is whole."""
        layers = self.description.layers
        recipes = {layer.name: layer for layer in revision.layers if layer.origin == "detected"}
        if self.format in WHOLE_MODEL and any(recipes.get(layer.name, layer) != layer for layer in layers):
            return None  # it comes from another analysis
        if self.format in CUES and is_whole is None:
            is_whole = self._numbers_all_of(view(revision, self.format))
        if self.format in CUES and not is_whole:
            return self._compared(cue_view(revision, self.format, self._segments), False, self.format)
        if self.format in WHOLE_MODEL and is_whole is None:
            names = {layer.name for layer in layers}
            is_excerpt = EXCERPT in layers and EXCERPT not in revision.layers
            is_whole = not is_excerpt and names >= {each.layer for each in revision.segments if each.layer}
        formats = [self.format]
        if self.format.startswith("webvtt"):
            formats = ["webvtt-chapters", "webvtt"]
        elif self.format == "mpeg7" and not layers and revision.layers:
            formats.append("opencast")
        found = (self._compared(self._view(revision, format), bool(is_whole), format) for format in formats)
        return min(found, key=lambda origin: origin.distance)

    def _numbers_all_of(self, exported: Description) -> bool:
        """SubRip cues that were deleted by hand leave gaps in numbers that still run to the export's last."""
        numbers = _CUE_NUMBER.findall(self._ascii) if self.format == "srt" else []
        return bool(numbers) and len(numbers) < int(numbers[-1]) == len(exported.segments)

    def _tidied(self, segments: Sequence[Segment], exported: Sequence[Segment]) -> Sequence[Segment]:
        if self.format == "csv" and (header := _HEADER.search(self._ascii[:10_000])):
            segments = with_known_cells(
                segments, exported, re.findall(r"\w+", header[0].decode("latin-1").lower())
            )
        return segments if self.format in WHOLE_MODEL else with_known_times(segments, exported)

    def _compared(self, exported: Description, is_whole: bool, format: str) -> _StartingState:
        segments = self._tidied(self._segments, exported.segments)
        pairs = paired(exported.segments, segments, is_whole=is_whole)
        unpaired = len(segments) - len(pairs) + is_whole * (len(exported.segments) - len(pairs))
        distance = 2 * unpaired + sum(_differences(pairs[new.id], new) for new in segments if new.id in pairs)
        if format in _WITH_METADATA:
            ours, theirs = exported.metadata, self.description.metadata
            distance += sum(
                getattr(ours, each.name) != getattr(theirs, each.name) for each in fields(Metadata)
            )
        if format in WHOLE_MODEL:  # the first correction brings a layer, which outlasts the correction
            names = {layer.name for layer in (*exported.layers, EXCERPT)}
            distance += 3 * any(layer.name not in names for layer in self.description.layers)
        return _StartingState(exported, segments, pairs, is_whole, format, distance)

    def _is_from(self, origin: _StartingState, current: Description) -> bool:
        """Ids prove nothing. It takes the programme's name or media, or else most of what the file says."""
        pairs = [(origin.pairs.get(new.id), new) for new in origin.segments]
        has_media = self.media is not None and self.media == media_of(current)
        if self.mark and (origin.is_whole or has_media):
            captions = {each.id for each in current.segments if each.label == "caption"}
            said = [(old, new) for old, new in pairs if old and old.id in captions]
            return not (self.format in CUES and _is_translation(said))
        meeting = sum(old is not None and share_an_end(old, new) for old, new in pairs)
        alike = sum(is_alike(old, new) for old, new in pairs)
        if self.format in WHOLE_MODEL and has_media:
            return 2 * meeting >= len(pairs)
        if self.format in WHOLE_MODEL and self.programme == current.id and meeting == len(pairs):
            return alike > 0 or _shares_a_name(origin.exported.metadata, self.description.metadata)
        if self.format in WHOLE_MODEL and not (pairs or self.programme):  # MPEG-7 has no place for the id
            return origin.exported.metadata == self.description.metadata != Metadata()
        if self.format == "csv" and not pairs:
            return True  # with no row it has no mark, and nothing to merge
        if 0 < 2 * alike == len(pairs):
            return all(is_alike(old, new) or _is_reworded(old, new) for old, new in pairs)
        return 2 * alike > len(pairs)


def _with_hidden_identifiers(
    returned: Description, exported: Description, current: Description
) -> Description:
    """A visitor's manifest has no mark of being one, and lacks the identifiers of copies."""
    stated, shown = current.metadata.identifiers, current.metadata.own_identifiers
    hidden = {each.value for each in stated if each not in shown}
    given, before = returned.metadata.identifiers, exported.metadata.identifiers
    whole = dict.fromkeys((*given, *(each for each in before if each.value in hidden)))
    identifiers = before if whole.keys() == set(before) else tuple(whole)
    return replace(returned, metadata=replace(returned.metadata, identifiers=identifiers))


def _distinct(current: Description, earlier: Iterable[Description]) -> Iterator[Description]:
    yield (last := current)
    for revision in earlier:
        if (revision.segments, revision.metadata) != (last.segments, last.metadata):
            yield (last := revision)


def _differences(old: Segment, new: Segment) -> int:
    """A reference that the file lacks does not count, as an excerpt drops them."""
    if old.review == "corrected" and new.review is None:
        return _LATER  # a correction is never taken back, so the file is older than this one
    names = (name for name in ("span", *VALUES) if name not in ("parent", "evidence", "timeline"))
    has_other_parent = new.parent not in (None, old.parent)
    return 0 if old == new else has_other_parent + sum(getattr(old, n) != getattr(new, n) for n in names)


def _shares_a_name(one: Metadata, other: Metadata) -> bool:
    return not {*one.titles, *one.identifiers}.isdisjoint((*other.titles, *other.identifiers))


def _is_translation(pairs: Sequence[tuple[Segment, Segment]]) -> bool:
    """A translator keeps an export's times and its mark, and makes another track of it."""
    same_times = [(old, new) for old, new in pairs if old.span == new.span and new.text != old.text]
    return 2 * len(same_times) > len(pairs) > 2 and (
        2 * sum(not _is_reworded(old, new) for old, new in same_times) > len(pairs)
    )


def _is_reworded(old: Segment | None, new: Segment) -> bool:
    if not (old and old.text and new.text and share_an_end(old, new)):
        return False
    return old.text in new.text or SequenceMatcher(None, old.text[:500], new.text[:500]).ratio() > _SAME_WORDS
