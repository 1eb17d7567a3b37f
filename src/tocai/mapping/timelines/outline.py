"""What timelines show of a description: which segments, under which names, for how long."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from tocai.model import Description, Note, Segment, Span, time_order
from tocai.model.cue_text import CueLine, from_notes, to_notes, to_plain_text
from tocai.schemas.fields import seconds


class TimedSegment(NamedTuple):
    segment: Segment
    span: Span


def timed(description: Description) -> list[TimedSegment]:
    """The standing segments on the programme's own timeline, in order of time."""
    own = (segment for segment in description.standing if segment.timeline is None)
    ordered = sorted(own, key=time_order)
    return [TimedSegment(each, each.span) for each in ordered if each.span and each.span.start.numerator >= 0]


def is_labelled(segment: Segment, label: str) -> bool:
    return segment.kind == "segment" and segment.label == label


def length(description: Description, items: Iterable[TimedSegment]) -> Fraction:
    """The duration, or else the end of the last segment."""
    return description.duration or max((item.span.end for item in items), default=Fraction(0))


def milliseconds(span: Span, at_least: int) -> tuple[int, int]:
    """For formats whose end must be after the start: an instant lasts `at_least` milliseconds."""
    start, end = round(seconds(span.start) * 1000), round(seconds(span.end) * 1000)
    return start, end if end > start else start + at_least


def heading(segment: Segment) -> str:
    """Its title; or else its label and text; or else its kind and id."""
    if title := next((note.text for note in segment.notes if note.role == "title"), None):
        return title
    if segment.speakers and segment.text:
        return to_plain_text(from_notes(segment.notes))
    if segment.kind == "segment" and segment.label in ("chapter", "caption") and segment.text:
        return segment.text
    name = segment.label + _match_facts(segment) if segment.kind == "event" and segment.label else None
    name = name or f"{segment.kind.title()} {segment.id}" + (f" ({segment.label})" if segment.label else "")
    return f"{name}: {segment.text}" if segment.text else name


def with_heading(segment: Segment, edited: str) -> Segment:
    """The segment whose `heading` is `edited`."""
    titles = [note for note in segment.notes if note.role == "title"]
    if titles:
        notes = (replace(note, text=edited) if note is titles[0] else note for note in segment.notes)
        return replace(segment, notes=tuple(note for note in notes if note.text))
    label, words = segment.label, edited
    if segment.speakers:
        return replace(segment, notes=to_notes(list(_spoken(edited, segment))))
    # A copy of a segment, such as the second part of a split, still shows the id of the first.
    id = re.escape(segment.id) if segment.kind in ("segment", "event") else r"\S+?"
    if match := re.fullmatch(rf"(?s){segment.kind.title()} {id}(?: \((.*?)\))?(?:: (.*))?", edited):
        label, words = match[1], match[2]
    elif segment.kind == "event":
        label, _, words = edited.replace(_match_facts(segment), "", 1).partition(": ")
    elif segment.kind != "segment":
        return replace(segment, notes=(Note(edited, "title"),) if edited else ())
    return replace(segment, label=label or None, notes=(Note(words),) if words else ())


def _match_facts(event: Segment) -> str:
    facts = ", ".join(
        filter(None, (event.team, event.score, event.match_minute and f"{event.match_minute}'"))
    )
    return f" ({facts})" if facts else ""


def _spoken(text: str, caption: Segment) -> Iterator[CueLine]:
    """A name counts where the caption had one: on its first line, or as one of its speakers."""
    known = {", ".join(line.speakers): line.speakers for line in from_notes(caption.notes)}
    speakers: tuple[str, ...] = ()
    for number, line in enumerate(text.splitlines()):
        name, colon, words = line.partition(": ")
        if colon and (name in known or (number == 0 and "" not in known)):
            speakers, line = known.get(name, (name,)), words
        yield CueLine(line, speakers)
