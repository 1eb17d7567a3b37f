"""What a catalogue says of a programme: ToCAI's context."""

import re
from dataclasses import dataclass
from fractions import Fraction

_YEAR = re.compile(r"^\d{4}(?!\d)|(?<!\d)(1[89]|20)\d\d(?!\d)", re.ASCII)  # `1998-07`, or `summer 1998`


@dataclass(frozen=True, slots=True)
class Note:
    """Words about a programme or a segment.

    `role` is `text` for free text. Others are `title`, `keyword`, and the parts of a structured annotation:
    `who`, `what-object`, `what-action`, `where`, `when`, `why` and `how`.
    """

    text: str
    role: str = "text"
    language: str | None = None
    term: str | None = None  # the IRI of a classification-scheme term
    type: str | None = None  # the source's word, such as `admin`; None for a plain abstract
    internal: bool = False  # for staff: it is never offered as a description


@dataclass(frozen=True, slots=True)
class Title:
    text: str
    type: str | None = None  # None if main; `alternative`, `series`, `episode` or the source's word
    language: str | None = None
    part_number: str | None = None
    part_name: str | None = None

    @property
    def whole(self) -> str:
        """With its part, as a catalogue shows it: `Coast. 3. The harbour`."""
        *leading, last = [each for each in (self.text, self.part_number, self.part_name) if each] or [""]
        return " ".join([*(each if each[-1] in ".?!:," else f"{each}." for each in leading), last])


@dataclass(frozen=True, slots=True)
class Identifier:
    value: str
    source: str | None = None


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    role: str | None = None  # such as `director`
    part: str = "creator"  # `creator`, `contributor` or `publisher`
    organisation: bool = False
    iri: str | None = None  # in an authority file, such as VIAF or Wikidata
    scheme: str | None = None  # the name of that authority file


@dataclass(frozen=True, slots=True)
class Date:
    value: str  # ISO 8601, whole or partial (`1998`, `1998-07`), or the source's words if they name no date
    type: str | None = None  # `created`, `issued`, `broadcast` or the source's word

    @property
    def year(self) -> int | None:
        match = _YEAR.search(self.value)
        return int(match[0]) if match else None


@dataclass(frozen=True, slots=True)
class Term:
    name: str
    iri: str | None = None
    scheme: str | None = None
    language: str | None = None
    type: str | None = None  # None for a topic; `person`, `organisation`, `period` or the source's word
    latitude: float | None = None  # degrees, WGS 84
    longitude: float | None = None
    earliest: str | None = None  # a period's bounds: ISO 8601, whole or partial
    latest: str | None = None


@dataclass(frozen=True, slots=True)
class Rights:
    text: str | None = None
    iri: str | None = None
    holder: str | None = None
    type: str | None = None  # `access` (a restriction on it), `use` (and reproduction) or the source's word
    applies_to: str | None = None  # None or `content`; `metadata`; or the source's word for a part
    cleared: bool | None = None
    valid_from: str | None = None  # ISO 8601, whole or partial
    valid_until: str | None = None


@dataclass(frozen=True, slots=True)
class Copy:
    """A tape, reel or file that holds the programme: what PBCore calls an instantiation."""

    carrier: str | None = None  # physical, such as `Betacam SP`
    format: str | None = None  # digital, such as `video/mp4`
    identifiers: tuple[Identifier, ...] = ()
    generation: str | None = None  # such as `Master`
    location: str | None = None
    shelf_mark: str | None = None
    duration: Fraction | None = None
    size: int | None = None  # bytes
    media_type: str | None = None  # such as `Moving Image`
    standard: str | None = None  # such as `PAL`
    colour: str | None = None
    extent: str | None = None  # such as `1 videocassette (30 min.)`
    date: str | None = None
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Metadata:
    titles: tuple[Title, ...] = ()
    identifiers: tuple[Identifier, ...] = ()
    notes: tuple[Note, ...] = ()  # abstracts, and annotations of the whole programme
    agents: tuple[Agent, ...] = ()
    dates: tuple[Date, ...] = ()
    subjects: tuple[Term, ...] = ()
    genres: tuple[Term, ...] = ()
    places: tuple[Term, ...] = ()
    rights: tuple[Rights, ...] = ()
    languages: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    copies: tuple[Copy, ...] = ()
    # Sources may differ, so each of these is a list, in which the strictest holds. See `model.access`.
    access: tuple[str, ...] = ()  # `public`, `listed`, `private` or the source's words
    embargo: tuple[str, ...] = ()  # the day on which it lifts

    @property
    def abstracts(self) -> tuple[Note, ...]:
        """The notes that may be offered as descriptions."""
        return tuple(note for note in self.notes if not note.internal)

    @property
    def own_identifiers(self) -> tuple[Identifier, ...]:
        """Without its copies' barcodes and file names, which readers add so that files find it."""
        of_copies = {identifier for copy in self.copies for identifier in copy.identifiers}
        own = [each for each in self.identifiers if "barcode" not in (each.source or "").casefold()]
        return (*(own or self.identifiers)[:1], *(each for each in own[1:] if each not in of_copies))

    @property
    def title(self) -> str | None:
        """The main title, or else the first."""
        main = next((title for title in self.titles if title.type is None), None)
        return main.whole if main else self.titles[0].whole if self.titles else None

    @property
    def year(self) -> int | None:
        """The earliest year among the dates."""
        return min((year for date in self.dates if (year := date.year) is not None), default=None)
