"""What a search asks, and what it answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from tocai.archive.entries import ACCESS_STATES, Entry
from tocai.errors import InputError, LimitError
from tocai.model import KINDS, NEAR_S, ORIGINS, Segment
from tocai.model.colour_names import COLOUR_NAMES, MONOCHROME
from tocai.model.moments import MODALITIES

MOST_HITS = 100_000  # a page's last hit; beyond it, narrow the search
_MOST_VALUES = 1000
_LONGEST_TEXT = 1000

ORDERS = ("relevance", "time", "start", "duration", "loudness", "confidence", "likeness")
RELATIONS = ("near", "during", "before", "after")
# A field of the query, and the fact of `schemas.fields` that it filters by.
FACT_FIELDS = {
    **{f"{name}s": name for name in ("collection", "genre", "subject", "creator", "place", "language")},
    "identifiers": "identifier",
    "entities": "entity",
    "authorities": "authority",
    "carriers": "carrier",
}
RANGES = ("min_loudness", "max_loudness", "min_duration", "max_duration", "min_confidence", "start", "end")
_LISTS = ("only", "kinds", "labels", "colours", "origins", "descriptions", *FACT_FIELDS)
_CHOICES: dict[str, Sequence[str]] = {
    "only": MODALITIES,
    "kinds": KINDS,
    "colours": (*COLOUR_NAMES, MONOCHROME),
    "origins": ORIGINS,
    "access": ACCESS_STATES,
}


@dataclass(frozen=True)
class SearchQuery:
    """All fields must hold; of a field's several values, any one. Case and accents never matter."""

    text: str | None = None  # words, "a phrase", a beginning*, said:word
    # Of the segment:
    kinds: Sequence[str] = ()
    labels: Sequence[str] = ()
    colours: Sequence[str] = ()
    origins: Sequence[str] = ()
    min_loudness: float | None = None
    max_loudness: float | None = None
    min_duration: float | None = None
    max_duration: float | None = None
    min_confidence: float | None = None
    start: float | None = None  # it shares time with the window from `start` to `end`
    end: float | None = None
    # Of another segment, named as `kind`, `label` or `kind:label`:
    near: str | None = None
    during: str | None = None
    before: str | None = None
    after: str | None = None
    within: float = NEAR_S  # the most seconds between the two, for near, before and after
    like: str | Segment | None = None  # `ID#SEGMENT`, or a segment with picture descriptors
    # Of the programme:
    descriptions: Sequence[str] = ()
    title: str | None = None
    year_from: int | None = None
    year_to: int | None = None
    open_rights: bool | None = None
    collections: Sequence[str] = ()
    genres: Sequence[str] = ()
    subjects: Sequence[str] = ()
    creators: Sequence[str] = ()
    places: Sequence[str] = ()
    languages: Sequence[str] = ()
    identifiers: Sequence[str] = ()
    entities: Sequence[str] = ()
    authorities: Sequence[str] = ()  # IRIs of agents, subjects, genres and places
    carriers: Sequence[str] = ()  # physical or digital formats of copies
    # Of the answer:
    order: str | None = None  # one of `ORDERS`, with `-` before it for the greatest first
    offset: int = 0
    limit: int = 50
    facets: bool = False
    only: Sequence[str] = ()  # where the words must be: among `MODALITIES`
    shows: str | None = None  # a plain description of what the picture shows
    access: str | None = None  # of the programme today: one of `ACCESS_STATES`

    def __post_init__(self) -> None:
        for name in _LISTS:
            given = getattr(self, name) or ()
            object.__setattr__(self, name, _values(name, [given] if isinstance(given, str) else given))
        for name in ("text", "title", "shows", *RELATIONS):
            if len(getattr(self, name) or "") > _LONGEST_TEXT:
                raise LimitError(f"{name} has more than {_LONGEST_TEXT:,} characters; shorten it")
        shows = " ".join((self.shows or "").encode(errors="ignore").decode().split())
        object.__setattr__(self, "shows", shows or None)
        if shows and self.like:
            raise InputError("ask for what a picture shows or for what it is like, not for both")
        object.__setattr__(self, "access", self.access and _values("access", [self.access])[0])
        self._check_numbers()
        order = (self.order or "").removeprefix("-")
        if self.order and (order not in ORDERS or self.order == "-likeness"):
            raise InputError(f"cannot order by {self.order!r}; choose from {', '.join(ORDERS)}")
        if self.order and (order == "likeness") != bool(self.like):
            raise InputError("a search for what is like a picture, and no other, is ordered by likeness")

    @property
    def is_ranked(self) -> bool:
        return not self.order or self.order.removeprefix("-") == "relevance"

    @property
    def ordering(self) -> tuple[str, bool]:
        """The column to order by, and whether the greatest comes first. Relevance falls back on time."""
        order = "time" if self.is_ranked else self.order or "time"
        return order.removeprefix("-").replace("time", "key"), order.startswith("-")

    @property
    def asks_of_segments(self) -> bool:
        """Whether it asks for anything that a whole programme cannot have."""
        chosen = (self.only, self.kinds, self.labels, self.colours, self.origins, self.like, self.shows)
        return any(chosen) or self.measures

    @property
    def asks_of_programme(self) -> bool:
        """Whether it narrows the programmes by anything but text."""
        has_values = any(getattr(self, name) for name in ("descriptions", "title", "access", *FACT_FIELDS))
        return has_values or (self.year_from, self.year_to, self.open_rights) != (None, None, None)

    @property
    def measures(self) -> bool:
        """Whether it filters by a number or by a relation in time."""
        has_range = any(getattr(self, name) is not None for name in RANGES)
        return has_range or any(getattr(self, name) for name in RELATIONS)

    def _check_numbers(self) -> None:
        for name in (*RANGES, "within", "year_from", "year_to"):
            if (value := getattr(self, name)) is not None:
                if not (abs(value) < 1e9 or (name == "within" and value == math.inf)):
                    raise InputError(f"{name} is out of range; give a number below 1,000,000,000")
                if not name.startswith("year"):
                    object.__setattr__(self, name, float(value))
        pairs = [(f"min_{name}", f"max_{name}") for name in ("loudness", "duration")]
        for low, high in (*pairs, ("start", "end"), ("year_from", "year_to")):
            least, most = getattr(self, low), getattr(self, high)
            if least is not None and most is not None and least > most:
                raise InputError(f"{low} ({least:g}) is above {high} ({most:g}); swap them")
        if min(self.offset, self.limit, self.within) < 0:
            raise InputError("offset, limit and within cannot be negative")
        if self.offset + self.limit > MOST_HITS:
            raise LimitError(f"a search reaches its first {MOST_HITS:,} hits; narrow it")


class Hit(NamedTuple):
    description: str
    title: str | None  # the programme's
    segment: str
    kind: str
    label: str | None
    start: float | None
    end: float | None
    loudness: float | None
    confidence: float | None
    colour: str | None
    origin: str
    text: str | None
    thumbnail: float | None  # a time to ask `Store.thumbnail` for, if the programme has key frames
    distance: float | None = None  # from `like`: 0 for the same picture, about 1 for an unrelated one
    layer: str | None = None
    snippet: str | None = None  # plain text: the words that matched, in their context
    marks: Sequence[tuple[int, int]] = ()  # the start and end of each match in `snippet`, in code points
    score: float | None = None  # from `shows`: greater is surer


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: Sequence[Hit]
    total: int
    exact: bool = True  # if not, there are more than `total`, and the facets count only those
    programmes: Sequence[Entry] = ()  # those that match as a whole, paged like the hits
    programme_total: int = 0
    facets: Mapping[str, Sequence[tuple[Any, int]]] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "hits": [hit._asdict() for hit in self.hits],
            "total": self.total,
            "exact": self.exact,
            "programmes": [_programme(entry) for entry in self.programmes],
            "programme_total": self.programme_total,
            "facets": {
                name: [{"value": value, "count": count} for value, count in counts]
                for name, counts in self.facets.items()
            },
        }

    def to_json(self) -> bytes:
        import orjson

        return orjson.dumps(self.to_dict())


def _programme(entry: Entry) -> dict[str, Any]:
    return {part.name: getattr(entry, part.name) for part in fields(entry) if part.name != "programme"}


def _values(name: str, given: Sequence[str]) -> tuple[str, ...]:
    if len(given) > _MOST_VALUES:
        raise LimitError(f"more than {_MOST_VALUES:,} {name}; ask in parts")
    if name not in _CHOICES:
        return tuple(given)
    values = tuple(value.strip().lower().replace("gray", "grey") for value in given)
    if unknown := [value for value in values if value not in _CHOICES[name]]:
        what = {"only": "modality", "access": "access"}.get(name, name[:-1])
        raise InputError(f"there is no {what} {unknown[0]!r}; choose from {', '.join(_CHOICES[name])}")
    return values
