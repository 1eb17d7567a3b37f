"""A part of a programme, and the layer that asserts it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

from tocai.model.colour_names import MONOCHROME, leading_name
from tocai.model.descriptors import Box, Colour, ColourLayout, Move
from tocai.model.kinds import Kind
from tocai.model.metadata import Note
from tocai.model.time import Span, clock

Origin = Literal["detected", "logged", "imported"]
Review = Literal["accepted", "corrected", "rejected"]

ORIGINS: tuple[Origin, ...] = get_args(Origin)
REVIEWS: tuple[Review, ...] = get_args(Review)
MATCH_FIELDS = ("team", "score", "match_minute")  # those of an event in a match


@dataclass(frozen=True, slots=True)
class Layer:
    """Who asserted a set of segments: a tool with its version and settings, a person, or another file."""

    name: str
    origin: Origin
    author: str | None = None  # the tool, the person or the source file
    version: str | None = None
    settings: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Segment:
    id: str  # any text, unique in its description
    kind: Kind
    span: Span | None  # None where the source gives no time, as for a region of a still image
    label: str | None = None
    parent: str | None = None
    layer: str | None = None  # None for what a file held without naming an author
    confidence: float | None = None
    loudness: float | None = None  # LUFS: integrated for a shot or scene, the highest momentary for a peak
    notes: tuple[Note, ...] = ()
    review: Review | None = None  # a person's verdict; reviewed segments outlive a new analysis
    evidence: tuple[str, ...] = ()  # ids of the segments that support an event
    rise: float | None = None  # LU above the surroundings
    colours: tuple[Colour, ...] = ()  # largest share first, at most 8
    colour_confidence: float | None = None
    moves: tuple[Move, ...] = ()
    speed: float | None = None  # mean camera speed, in picture widths a second
    activity: int | None = None  # MPEG-7's MotionActivity intensity, 1 to 5
    look: str | None = None  # shots that look alike share one (A, B, A, B); so do scenes of one cluster
    key_frame: Fraction | None = None
    colour_layout: ColourLayout | None = None
    edge_histogram: tuple[int, ...] = ()  # MPEG-7's EdgeHistogram: 80 bins of 0 to 7
    mask: tuple[Span, ...] = ()  # the parts of `span` that a segment with gaps covers
    region: Box | None = None
    timeline: str | None = None  # in a document of several programmes, the segment that its times count from
    team: str | None = None  # whose event it is
    score: str | None = None  # after it, as in `2-1`
    match_minute: str | None = None  # as reports give it: `23`, `45+2`
    monochrome: bool | None = None  # true of a picture in black and white, or in one tint

    def __repr__(self) -> str:
        times = f"{clock(self.span.start)}-{clock(self.span.end)}" if self.span else None
        level = None if self.loudness is None else f"{self.loudness:.1f} LUFS"
        facts = (f"{self.kind} {self.id}", times, self.label, self.colour, level)
        return f"<Segment {', '.join(filter(None, facts))}>"

    @property
    def text(self) -> str | None:
        """Its notes, a line each. Neither an internal note nor a caption's speaker is part of it."""
        if not self.notes:
            return None
        unsaid = "who" if self.label == "caption" else None
        return "\n".join([n.text for n in self.notes if n.role != unsaid and not n.internal]) or None

    @property
    def has_plain_text(self) -> bool:
        """Whether `text` alone says all that the notes do."""
        notes = self.notes
        return not notes or (len(notes) == 1 and notes[0].text != "" and notes[0] == Note(notes[0].text))

    @property
    def speakers(self) -> tuple[str, ...]:
        """Who says a caption's words."""
        notes = self.notes if self.label == "caption" else ()
        return tuple(note.text for note in notes if note.role == "who" and not note.internal)

    @property
    def speaker(self) -> str | None:
        return (", ".join(self.speakers) or None) if self.notes else None

    @property
    def colour(self) -> str | None:
        """The name that a person would give its picture."""
        if not self.colours:
            return None
        return MONOCHROME if self.monochrome else leading_name((c.rgb, c.share) for c in self.colours)
