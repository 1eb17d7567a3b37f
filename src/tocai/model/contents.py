"""ToCAI proper: the Table of Contents and the Analytical Index of a description (Adami and others, 2001)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

from tocai.model.description import Description, time_order
from tocai.model.key_words import key_words, mentions_in, spoken_captions, usual_spelling
from tocai.model.links import temporal_links
from tocai.model.screen_words import names_on_screen
from tocai.model.segment import Segment
from tocai.model.titles import Evidence, sections_holding, titles_of

OrderingKey = Literal["loudness", "motion", "duration", "confidence"]

Category = Literal["event", "person", "name", "keyword", "subject", "object", "audio", "colour"]
CATEGORIES: tuple[Category, ...] = get_args(Category)

_DEEPEST = 32  # whatever nests deeper is listed at this level
_CONTENTS_KINDS = frozenset({"scene", "shot", "section", "segment"})
_MOST_SUBJECTS = 40
_SOUNDS = {"speech": 0, "music": 1}  # before the other classes
_LABEL_CATEGORIES: dict[str, Category] = {"event": "event", "audio": "audio", "depiction": "object"}
_NOTE_CATEGORIES: dict[str, Category] = {"keyword": "keyword", "who": "person", "what-object": "object"}
_ENTITY_CATEGORIES: dict[str, Category] = {
    "person": "person",
    "organisation": "person",
    "object": "object",
    "event": "event",
}


@dataclass(frozen=True, slots=True)
class Heading:
    """A line of the Table of Contents, with the lines under it."""

    segment: Segment
    children: tuple["Heading", ...] = ()
    title: str | None = None  # in the programme's own words
    title_from: Evidence | None = None


@dataclass(frozen=True, slots=True)
class KeyItem:
    """An entry of the Analytical Index. `values[i]` is what `segments[i]` was ordered by, highest first."""

    category: Category
    name: str
    order: OrderingKey
    segments: tuple[Segment, ...]
    values: tuple[float | None, ...]


def table_of_contents(description: Description) -> tuple[Heading, ...]:
    """Scenes, shots, sections, chapters and other parts as a tree in order of time, without captions."""
    listed = {
        segment.id: segment
        for segment in description.standing
        if segment.kind in _CONTENTS_KINDS and segment.label != "caption"
    }
    titles = titles_of(description)
    holders = {scene.id: section.id for scene, section in sections_holding(description)}
    children: dict[str | None, list[Segment]] = {}
    for segment in sorted(listed.values(), key=lambda each: (time_order(each), each.kind != "section")):
        parent = segment.parent if segment.parent in listed else holders.get(segment.id)
        children.setdefault(parent, []).append(segment)

    def line(segment: Segment, below: tuple[Heading, ...] = ()) -> Heading:
        return Heading(segment, below, *titles.get(segment.id, (None, None)))

    def under(parent: str | None, depth: int) -> tuple[Heading, ...]:
        segments = list(children.get(parent, ()))
        if depth < _DEEPEST:
            return tuple(line(segment, under(segment.id, depth + 1)) for segment in segments)
        for segment in segments:  # which grows, until it holds all that lie deeper
            segments.extend(children.get(segment.id, ()))
        return tuple(map(line, sorted(segments, key=time_order)))

    return under(None, 1)


def analytical_index(
    description: Description, order: OrderingKey | None = None, *, with_words: bool = True
) -> tuple[KeyItem, ...]:
    """Key items by category and name. With no `order`, events go by loudness and the rest by duration.

    `with_words` adds the names on screen and the subjects of speech, which are guessed from other segments.
    """
    members: dict[tuple[Category, str], dict[str, Segment]] = {}
    spellings: dict[tuple[Category, str], str] = {}
    for category, name, segment in chain(_stated(description), _guessed(description) if with_words else ()):
        key = (category, name.casefold())
        spellings.setdefault(key, name)
        members.setdefault(key, {})[segment.id] = segment
    measures = Measures(description)
    items = []
    for key in sorted(members, key=_place):
        chosen = order or ("loudness" if key[0] == "event" else "duration")
        valued = [(measures.of(segment, chosen), segment) for segment in members[key].values()]
        valued.sort(key=lambda pair: (pair[0] is None, -(pair[0] or 0), time_order(pair[1]), pair[1].id))
        values, segments = zip(*valued, strict=True)
        items.append(KeyItem(key[0], spellings[key], chosen, segments, values))
    return tuple(items)


class Measures:
    """The value of each ordering key for a segment.

    An event has no loudness or motion of its own: it takes the highest of the peaks near it, or else of the
    shots that it overlaps.
    """

    def __init__(self, description: Description) -> None:
        self._description = description
        self._linked: dict[tuple[str, str], list[Segment]] | None = None

    def of(self, segment: Segment, key: OrderingKey) -> float | None:
        match key:
            case "duration":
                return float(segment.span.end) - float(segment.span.start) if segment.span else None
            case "confidence":
                return segment.confidence
            case "loudness":
                return self._own_or_linked(segment, lambda other: other.loudness, ("nearPeak", "overlaps"))
            case "motion":
                return self._own_or_linked(segment, lambda other: other.speed, ("overlaps",))

    def _own_or_linked(
        self, segment: Segment, read: Callable[[Segment], float | None], relations: tuple[str, ...]
    ) -> float | None:
        if (own := read(segment)) is not None:
            return own
        if self._linked is None:
            self._linked = {}
            for source, name, target in temporal_links(self._description):
                other = self._description.by_id[target]
                if other.kind in ("shot", "peak"):
                    self._linked.setdefault((source, name), []).append(other)
        for relation in relations:
            linked = self._linked.get((segment.id, relation), ())
            if values := [value for other in linked if (value := read(other)) is not None]:
                return max(values)
        return None


def _place(key: tuple[Category, str]) -> tuple[int, int, str]:
    category, name = key
    return CATEGORIES.index(category), _SOUNDS.get(name, len(_SOUNDS)) if category == "audio" else 0, name


def _guessed(description: Description) -> Iterator[tuple[Category, str, Segment]]:
    yield from (("name", name, line) for name, line in names_on_screen(description))
    [subjects] = key_words([mentions_in(spoken_captions(description))], _MOST_SUBJECTS)
    for same in subjects:
        if same[0].is_name or len(same) > 1:
            name = usual_spelling(same)
            yield from (("subject", name, mention.caption) for mention in same)


def _stated(description: Description) -> Iterator[tuple[Category, str, Segment]]:
    for segment in description.standing:
        if segment.label and segment.kind in _LABEL_CATEGORIES:
            yield _LABEL_CATEGORIES[segment.kind], segment.label, segment
        if colour := segment.colour:
            yield "colour", colour, segment
        for note in segment.notes:
            if note.role in _NOTE_CATEGORIES and not note.internal:
                yield _NOTE_CATEGORIES[note.role], note.text, segment
    if not description.relations:
        return
    standing = {segment.id: segment for segment in description.standing}
    entities = {entity.id: entity for entity in description.entities}
    for relation in description.relations:
        for one, other in ((relation.source, relation.target), (relation.target, relation.source)):
            entity = entities.get(one)
            if entity and entity.name and entity.kind in _ENTITY_CATEGORIES and other in standing:
                yield _ENTITY_CATEGORIES[entity.kind], entity.name, standing[other]
