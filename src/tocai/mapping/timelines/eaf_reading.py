"""ELAN's annotations as segments. Those with no time of their own share out the time around them evenly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from tocai.mapping.adapter.markup import attribute, each, first
from tocai.mapping.adapter.source import Found, Source
from tocai.mapping.plain.from_plain import RawSegment, found_rows
from tocai.mapping.syntax.xml import Element
from tocai.mapping.timelines.elan_tiers import annotated
from tocai.model import Description, Media, Segment, Span
from tocai.model.layering import Timeline
from tocai.model.segment import MATCH_FIELDS

NOTE_TYPE = "tocai-note"  # of a tier that holds the words of the tier above
FIELD_TYPE = "tocai-field"  # of one that holds the field that ends its name, as in `event #team`

_TICKS = {"milliseconds": Fraction(1000), "PAL-frames": Fraction(25), "NTSC-frames": Fraction(30000, 1001)}


class _Annotation(NamedTuple):
    id: str
    element: Element
    tier: Element

    @property
    def slots(self) -> tuple[str, str]:
        return self.element.get("TIME_SLOT_REF1", ""), self.element.get("TIME_SLOT_REF2", "")

    @property
    def value(self) -> str | None:
        return first(self.element, "ANNOTATION_VALUE")

    def row(self, span: Span, parent: str | None) -> RawSegment:
        tier, participant = attribute(self.tier, "TIER_ID"), attribute(self.tier, "PARTICIPANT")
        placed = {"id": self.id, "start": span.start, "end": span.end, "parent": parent}
        return RawSegment(_place(self.element), annotated(tier or "", self.value, participant) | placed)


def read(source: Source) -> Iterator[Found]:
    media = next(iter(each(source.root, "HEADER/MEDIA_DESCRIPTOR")), None)
    url = attribute(media, "RELATIVE_MEDIA_URL", "MEDIA_URL")
    name = url and PurePosixPath(unquote(url).replace("\\", "/")).name
    slots = _Slots(source, Fraction(_integer(source, media, "TIME_ORIGIN") or 0, 1000))
    rows: dict[str, RawSegment] = {}
    aligned: dict[str | None, list[Segment]] = {}
    referring: dict[str, dict[Element, list[_Annotation]]] = {}
    for tier, annotations in _tiers(source):
        own = []
        for annotation in annotations:
            if target := annotation.element.get("ANNOTATION_REF"):
                referring.setdefault(target, {}).setdefault(tier, []).append(annotation)
            else:
                own.append(annotation)
        # Time_Subdivision and Included_In name no annotation: the parent is the one that holds their time.
        above = Timeline(aligned.get(tier.get("PARENT_REF", ""), ()) if own else ())
        for annotation, span in zip(own, slots.spans(own), strict=True):
            parent = next((one.id for around, one in above.around(span) if around.covers(span)), None)
            rows[annotation.id] = annotation.row(span, parent)
            aligned.setdefault(tier.get("TIER_ID"), []).append(Segment(annotation.id, "segment", span))
    _add_referring(rows, referring)
    if lost := [one for tiers in referring.values() for group in tiers.values() for one in group]:
        cause = f"annotations that refer to one that is gone were not read: {len(lost)}"
        source.notices.append(f"{_place(lost[0].element)}: {cause}")
    yield found_rows(source, Description(media=Media(name or None)), rows.values())


def _tiers(source: Source) -> Iterator[tuple[Element, list[_Annotation]]]:
    """Each tier after the one that it depends on."""
    tiers = each(source.root, "TIER")
    names = {tier.get("TIER_ID", "") for tier in tiers}
    below: dict[str | None, list[Element]] = {}
    for tier in tiers:
        below.setdefault(tier.get("PARENT_REF") if tier.get("PARENT_REF") in names else None, []).append(tier)
    ordered = below.pop(None, [])
    for tier in ordered:  # which grows
        ordered.extend(below.pop(tier.get("TIER_ID", ""), ()))
    ids = Counter[str]()
    for tier in (*ordered, *(looped for group in below.values() for looped in group)):
        annotations = [
            _Annotation(attribute(element, "ANNOTATION_ID") or "", element, tier)
            for element in each(tier, "ANNOTATION/*")
        ]
        ids.update(annotation.id for annotation in annotations)
        if bad := next((one for one in annotations if not one.id or ids[one.id] > 1), None):
            raise source.error(_place(bad.element), "its ANNOTATION_ID is missing or used twice; correct it")
        yield tier, annotations


def _add_referring(
    rows: dict[str, RawSegment], referring: dict[str, dict[Element, list[_Annotation]]]
) -> None:
    """Symbolic_Association gives an annotation its parent's time, and Symbolic_Subdivision a share of it."""
    known = list(rows)
    for id in known:  # which grows
        above = rows[id].values
        for tier, group in referring.pop(id, {}).items():
            if tier.get("LINGUISTIC_TYPE_REF") == NOTE_TYPE:
                above["text"] = "\n".join(filter(None, (one.value for one in group)))
                continue
            field = tier.get("TIER_ID", "").rpartition("#")[2]
            if tier.get("LINGUISTIC_TYPE_REF") == FIELD_TYPE and field in MATCH_FIELDS:
                above[field] = group[0].value
                continue
            times = _evenly(above["start"], above["end"], len(group))
            for annotation, start, end in zip(_chained(group), times, times[1:], strict=False):
                rows[annotation.id] = annotation.row(Span(start, end), id)
                known.append(annotation.id)


def _chained(group: list[_Annotation]) -> list[_Annotation]:
    """In the order of PREVIOUS_ANNOTATION, or where that is broken, of the file."""
    following = {one.element.get("PREVIOUS_ANNOTATION"): one for one in group}
    chain: list[_Annotation] = []
    while one := following.pop(chain[-1].id if chain else None, None):
        chain.append(one)
    return chain if len(chain) == len(group) else group


def _evenly(start: Fraction, end: Fraction, parts: int) -> list[Fraction]:
    """The bounds of equal parts. Those within fall on milliseconds, as all of ELAN's times do."""
    within = (round(start + (end - start) * part / parts, 3) for part in range(1, parts))
    return [start, *(min(max(time, start), end) for time in within), end]


class _Slots:
    def __init__(self, source: Source, origin: Fraction) -> None:
        header = next(iter(each(source.root, "HEADER")), None)
        ticks = _TICKS.get(attribute(header, "TIME_UNITS") or "", _TICKS["milliseconds"])
        values = {
            slot.get("TIME_SLOT_ID", ""): _integer(source, slot, "TIME_VALUE")
            for slot in each(source.root, "TIME_ORDER/TIME_SLOT")
        }
        self._source = source
        self._times = {id: origin + value / ticks for id, value in values.items() if value is not None}
        self._by_order = dict(self._times)
        if len(self._times) < len(values):
            source.notices.append("annotations that are not aligned share the time around them evenly")
            run, last = list[str](), origin
            for id in values:
                if id in self._times:
                    self._by_order.update(
                        zip(run, _evenly(last, self._times[id], len(run) + 1)[1:-1], strict=True)
                    )
                    run, last = [], self._times[id]
                else:
                    run.append(id)
            self._by_order.update(dict.fromkeys(run, last))

    def spans(self, tier: Sequence[_Annotation]) -> Iterator[Span]:
        """A slot with no time lies along its tier's chain of annotations, or else along the TIME_ORDER."""
        following = dict(annotation.slots for annotation in tier)
        for aligned in [slot for slot in following if slot in self._times]:
            chain = [following[aligned]]
            while chain[-1] not in self._times and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 1 and chain[-1] in self._times:
                times = _evenly(self._times[aligned], self._times[chain[-1]], len(chain))
                self._times.update(zip(chain, times[1:], strict=True))
        for annotation in tier:
            place = _place(annotation.element)
            if not all(slot in self._by_order for slot in annotation.slots):
                raise self._source.error(place, "its time slots are missing; align it in ELAN")
            start, end = (self._times.setdefault(slot, self._by_order[slot]) for slot in annotation.slots)
            if end < start:
                raise self._source.error(place, "it ends before it starts; align it in ELAN")
            yield Span(start, end)


def _place(element: Element) -> str:
    return f"line {element.sourceline}"


def _integer(source: Source, element: Element | None, name: str) -> int | None:
    if element is None or (text := attribute(element, name)) is None:
        return None
    if not re.fullmatch(r"-?\d{1,15}", text, re.ASCII):
        raise source.error(_place(element), f"{name} must be a whole number; correct it")
    return int(text)
