"""What a catalogue says of a programme: ToCAI's context."""

import re
from dataclasses import dataclass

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


@dataclass(frozen=True, slots=True)
class Title:
    text: str
    type: str | None = (
        None  # None for the main title; `alternative`, `series`, `episode` or the source's word
    )
    language: str | None = None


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


@dataclass(frozen=True, slots=True)
class Rights:
    text: str | None = None
    iri: str | None = None
    holder: str | None = None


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

    @property
    def title(self) -> str | None:
        """The main title, or else the first."""
        main = next((title for title in self.titles if title.type is None), None)
        return main.text if main else self.titles[0].text if self.titles else None

    @property
    def year(self) -> int | None:
        """The earliest year among the dates."""
        return min((year for date in self.dates if (year := date.year) is not None), default=None)
