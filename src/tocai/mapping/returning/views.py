"""A description as a format shows it, found by writing it and reading that back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.timelines.outline import heading, is_labelled, with_heading
from tocai.model import Description, Note, Segment, Span
from tocai.model.amending.pairing import is_alike, paired, sort_of
from tocai.model.layering import Timeline, renamed
from tocai.model.titles import with_titles

WHOLE_MODEL = frozenset({"mpeg7", "json", "turtle", "ntriples", "nquads", "jsonld", "rdfxml"})
CUES = frozenset({"webvtt", "webvtt-chapters", "srt"})
_HEADED = CUES | {"iiif"}  # these run a segment's label and text together
_ELAN_INSTANT_S = Fraction(1, 1000)
_WITHOUT_IDS = frozenset({"eaf", "srt"})


def as_read(description: Description, format: str) -> Description:
    """What a reader made of a file, less what it made up and what no person edits."""
    segments = [each for each in description.segments if each.review != "rejected"]
    if format in _WITHOUT_IDS:
        ids = {each.id: f"#{number}" for number, each in enumerate(segments)}
        segments = [replace(renamed(each, ids), id=ids[each.id]) for each in segments]
    if format not in WHOLE_MODEL:
        segments = [_comparable(each, format) for each in segments]
    return replace(description, segments=tuple(segments))


def _comparable(segment: Segment, format: str) -> Segment:
    if format == "eaf" and segment.span and segment.span.duration == _ELAN_INSTANT_S:
        segment = replace(segment, span=Span(segment.span.start, segment.span.start))
    if format not in _HEADED:
        return replace(segment, loudness=None) if segment.loudness else segment
    is_caption = is_labelled(segment, "caption")
    notes = segment.notes if is_caption and format in CUES else (Note(heading(segment)),)
    if format in CUES:
        return Segment(segment.id, "segment", segment.span, notes=notes)
    label = "caption" if is_caption else None
    return Segment(segment.id, segment.kind, segment.span, label, segment.parent, notes=notes)


def view(description: Description, format: str, publication: Publication | None = None) -> Description:
    """The export, read back, under the description's own ids."""
    if format in WHOLE_MODEL:
        return as_read(description, format)
    try:
        data = formats.write(description, format, publication=publication).data
        read = as_read(formats.read(data, name="export", target=description).records[0].description, format)
    except InputError:  # it has nothing that the format can hold
        return Description()
    standing = (with_titles(description) if format in _HEADED else description).standing
    written = [_comparable(replace(each, span=_rounded(each.span)), format) for each in standing]
    own = paired(written, read.segments)
    # An instant that the format has moved to a frame meets nothing, but has its id.
    taken = {each.id for each in own.values()}
    free = {each.id.strip(): each for each in written if each.id not in taken}
    own |= {s.id: free.pop(s.id.strip()) for s in read.segments if s.id not in own and s.id.strip() in free}
    ids = {each.id: own[each.id].id if each.id in own else None for each in read.segments}
    segments = (replace(renamed(each, ids), id=own[each.id].id) for each in read.segments if each.id in own)
    return replace(read, segments=tuple(segments))


def cue_view(
    description: Description, format: str, cues: Sequence[Segment], known: Iterable[Segment] = ()
) -> Description:
    """The sorts of segment that these cues show, and those of `known`, though an export would show others."""
    sorts: dict[object, list[Segment]] = {}
    for segment in with_titles(description).standing:
        sorts.setdefault(sort_of(segment), []).append(segment)
    views = (view(replace(description, segments=tuple(sort)), format) for sort in sorts.values())
    shown = [segment for each in views for segment in each.segments]
    pairs = paired(shown, cues, is_whole=False)
    found = [pairs[cue.id] for cue in cues if is_alike(pairs.get(cue.id), cue)] or pairs.values()
    wanted = {*map(sort_of, known), *(sort_of(description.by_id[each.id]) for each in found)}
    return Description(
        segments=tuple(each for each in shown if sort_of(description.by_id[each.id]) in wanted)
    )


def _rounded(span: Span | None) -> Span | None:
    return span and Span(*(Fraction(round(float(time) * 1000), 1000) for time in (span.start, span.end)))


class Meaning:
    """Puts what a file shows of a segment into the model's terms."""

    def __init__(self, format: str, stored: Iterable[Segment], returned: Sequence[Segment]) -> None:
        """`stored` are the description's segments that the file shows."""
        self._format, self._returned = format, Timeline(returned if format in CUES else ())
        self._division = next((sort_of(each) for each in stored if each.kind != "event"), None)

    def __call__(self, own: Segment | None, shown: Segment) -> Segment:
        segment = self._new(shown) if own is None else own
        if self._format not in _HEADED:
            return shown if own else segment
        if any(note.role == "who" for note in shown.notes):
            return replace(segment, notes=shown.notes)
        return replace(with_heading(segment, shown.text or ""), parent=shown.parent)

    def _new(self, shown: Segment) -> Segment:
        if self._format in CUES:
            # Chapters, scenes and shots do not overlap, so a cue within one is an event.
            others = self._returned.around(shown.span) if shown.span else []
            overlaps = any(other is not shown and span.shared(shown.span or span) for span, other in others)
            is_event = not self._division or (overlaps and self._division != ("segment", "caption"))
            kind, label = ("event", None) if is_event or not self._division else self._division
            shown = Segment(shown.id, kind, shown.span, label)
        elif self._format in _HEADED and sort_of(shown) == ("segment", None):
            shown = replace(shown, label="chapter")
        id = shown.kind if self._format in _WITHOUT_IDS else shown.id
        return replace(shown, id=id, layer=shown.layer if self._format in WHOLE_MODEL else None)
