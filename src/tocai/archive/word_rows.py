"""What the text indexes hold of a description. It needs no database.

A row's `words` are tokens between spaces. `s:strikes` is a word in the zone `s`, and `sen:strike` its English
stem. A zone says where the word is: in the segment, in the captions after it, or in another segment of the
same moment. So a search across segments is a condition on one row, and so is its rank.
`onward` is not indexed: it holds enough of the next captions, or of the lines below, to finish a phrase.
`partners` names the segments whose words the row has, by their zone and by how far their key is from its own.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from tocai.model import NEAR_S, Description, Segment
from tocai.model.moments import (
    SAID,
    SHOWN,
    WRITTEN,
    TimedPlace,
    coincidences,
    lines_below,
    modality,
    successions,
    timed,
)
from tocai.model.stems import ENGLISH, stem, stemmed_language
from tocai.model.words import joined_words, words_of
from tocai.schemas.field_types import Trait
from tocai.schemas.fields import FIELDS

WordRow = tuple[int, str, str, str]  # a segment's place, its words, onward and partners
Tokens = tuple[str, str]  # the stems, then the words in their order, so that a phrase is found and can run on

# The zones. A segment's text is in that of its modality.
ZONE_OF = {SAID: "s", WRITTEN: "w", SHOWN: "p", None: "t"}
NOTED = ZONE_OF[None]
NAMED = "n"  # its label, and the names of its entities
INTERNAL = "i"  # notes for staff, which count for nothing in other rows, nor in a rank
NEXT = ">"  # the captions that carry on from it
BESIDE = "+"  # before a modality's zone: a segment of the same moment
LAST = "$"  # the last word of a caption, or a line on screen, that runs on
REPEATED = {3: "3", 2: "2"}  # words that its text has so often
BREAK = "|"

SIGNS = f":#@{NEXT}{BESIDE}{LAST}"  # part of a token, like any letter
LENGTHS = (3, 6, 10, 16, 30, 80)  # in words; texts up to each of these rank alike
MOST_ONWARD = 40  # words

VOCABULARY = "vocabulary"  # the fact that lists the zones and languages of a description's rows
LONGEST_ROW = 1_000_000  # bytes that a tsvector is sure to hold
TOO_LONG = "!"  # stands for all the tokens of a longer row

_SEARCHED = [field.value for field in FIELDS[Segment] if Trait.SEARCHED in field.traits]
_MOST_BORROWED = 300  # words, so that long notes do not multiply by the captions under them
_MOST_WORDS_A_MENTION = 20  # rarer than this, a repeated word is not what a text is about


def word_token(zone: str, word: str) -> str:
    return f"{zone}:{word}"


def stem_token(zone: str, language: str, root: str) -> str:
    return f"{zone}{language}:{root}"


def zone_token(zone: str) -> str:
    return f"#{zone}"


def kind_token(kind: str) -> str:
    return f"#{kind}"


@lru_cache(maxsize=1000)
def label_token(label: str) -> str:
    """Labels that differ may share one, so it only narrows a search."""
    return f"#:{''.join(words_of(label)[:3])}"


def length_token(length: int) -> str:
    return f"#{length}"


def programme_token(key: int) -> str:
    return f"@{key}"


def partners_of(key: int, partners: str, zone: str) -> list[int]:
    """The keys of those of a row's `partners` that are in this zone."""
    return [key + int(each[1:]) for each in partners.split() if each[0] == zone]


def programme_words(text: str, language: str = ENGLISH) -> str:
    return " " + "".join(_tokens(NOTED, words_of(text), _joined(text), language))


def _joined(*texts: str) -> list[str]:
    return [word for text in texts for word, _, _ in joined_words(text)]


def _tokens(zone: str, words: Sequence[str], joined: Sequence[str], language: str) -> Tokens:
    # An English word that is its own stem needs no second token, since every search asks for that word.
    stems = [root for word in words if (root := stem(word, language)) != word or language != ENGLISH]
    stems += [stem(word, language) for word in joined]  # "email" is a form of "e-mail"
    return _prefixed(stem_token(zone, language, ""), stems), _prefixed(word_token(zone, ""), words)


def _prefixed(prefix: str, words: Sequence[str]) -> str:
    return f"{prefix}{f' {prefix}'.join(words)} " if words else ""


def _searched(segment: Segment) -> str:
    """What finds a segment besides its notes, such as its label."""
    return " ".join([str(value) for get in _SEARCHED if (value := get(segment)) is not None])


class _OwnWords:
    """A segment's own words."""

    def __init__(self, segment: Segment, entities: Sequence[str], programme_language: str) -> None:
        how, notes = modality(segment), segment.notes
        languages = (stemmed_language(note.language) for note in notes if not note.internal)
        self.language = next(filter(None, languages), programme_language)
        self.zone, self.kind, self.label = ZONE_OF[how], segment.kind, segment.label
        self.text = words_of(segment.text) if notes and segment.text else []
        self.internal = words_of(" ".join(note.text for note in notes if note.internal)) if notes else []
        # That a caption is one, and who speaks it, is not said.
        is_verbatim, label = how in (SAID, WRITTEN), _searched(segment)
        self.asides = words_of(" ".join((label, *segment.speakers))) if is_verbatim else []
        names = entities if is_verbatim else (label, *entities)
        self.names = words_of(" ".join(names)) if names else []
        self.content = self.text if is_verbatim else self.names + self.text
        self.joined_asides = _joined(*segment.speakers) if is_verbatim else []
        self.joined_names = _joined(*names)
        joined_text = _joined(segment.text or "") if self.text else []
        self.joined = joined_text if is_verbatim else self.joined_names + joined_text


class WordRows:
    def __init__(
        self, description: Description, standing: Mapping[int, Segment], about: Sequence[str]
    ) -> None:
        """`standing` is by place, in order, and `about` has the texts that find the programme itself."""
        languages = map(stemmed_language, description.metadata.languages)
        language = next(filter(None, languages), ENGLISH)
        self._used = {NOTED, ENGLISH, language}
        self._wordings: dict[int, _OwnWords] = {}
        self._next: dict[int, TimedPlace] = {}
        self._beside: dict[int, list[TimedPlace]] = {}
        self._lent: dict[tuple[int, str, int], Tokens] = {}
        self._own = cache(self._own_tokens)
        self.of_programme = programme_words(" ".join(about), language)
        moments = self._read(description, standing, language)
        self.of_segments = [self._row(place, moments.get(place)) for place in self._wordings]
        texts = (self.of_programme, *(row[1] for row in self.of_segments))
        if any(len(text) > LONGEST_ROW // 5 for text in texts):  # a character has up to 4 bytes
            self._used.add(TOO_LONG)
        self.vocabulary = " ".join(sorted(self._used))

    def _read(
        self, description: Description, standing: Mapping[int, Segment], language: str
    ) -> dict[int, TimedPlace]:
        entities, moments = _entity_names(description), {}
        # Most segments have only a label, and labels repeat.
        alike: dict[tuple[str | None, ...], _OwnWords] = {}
        for place, segment in standing.items():
            if segment.notes or segment.id in entities or segment.kind in ("event", "depiction"):
                wording = _OwnWords(segment, entities.get(segment.id, ()), language)
                if wording.content and (moment := timed(place, segment)):
                    moments[place] = moment
            elif not (searched := _searched(segment)):
                continue
            elif (sort := (searched, segment.kind, segment.layer)) in alike:
                wording = alike[sort]
            else:
                wording = alike[sort] = _OwnWords(segment, (), language)
            if wording.content or wording.asides or wording.names or wording.internal:
                self._wordings[place] = wording
        in_order = list(moments.values())
        pairs = list(coincidences(in_order))
        self._next = {one.place: following for one, following in successions(in_order)} | lines_below(pairs)
        for one, other in pairs:
            self._beside.setdefault(one.place, []).append(other)
        return moments

    def _row(self, place: int, moment: TimedPlace | None) -> WordRow:
        wording = self._wordings[place]
        if moment is None:
            return place, f" {self._own(wording)}", "", ""
        tokens: list[str] = []
        onward: list[str] = []
        partners, next_words = [], []
        for other, count in self._companions(place):
            tokens += [*self._borrowed(other, BESIDE + self._wordings[other].zone, count), f"{BREAK} "]
            partners.append(f"{BESIDE}{other - place}")
        following = self._next.get(place)
        while following and len(onward) < MOST_ONWARD:
            # The separate words of other lines on screen are there already, as those of its moment.
            if moment.is_caption and (not onward or round(following.start - moment.end, 6) <= NEAR_S):
                stems, words = self._borrowed(following.place, NEXT, _MOST_BORROWED)
                tokens.append(stems)
                next_words.append(words)
            onward += self._wordings[following.place].text[: MOST_ONWARD - len(onward)]
            partners.append(f"{NEXT}{following.place - place}")
            following = self._next.get(following.place)
        if onward:
            self._used.add(LAST)
            tokens += [*next_words, f"{word_token(LAST, wording.text[-1])} "]
        words_on = f"{BREAK} {' '.join(onward)} " if onward else ""
        return place, f" {''.join(tokens)}{self._own(wording)}", words_on, " ".join(partners)

    def _companions(self, place: int) -> Iterator[tuple[int, int]]:
        """The segments of the same moment, the briefest first, and how many words of each fit."""
        room = _MOST_BORROWED
        for other in sorted(
            self._beside.get(place, ()), key=lambda each: len(self._wordings[each.place].content)
        ):
            if count := min(room, len(self._wordings[other.place].content)):
                room -= count
                yield other.place, count

    def _borrowed(self, place: int, zone: str, count: int) -> Tokens:
        if (tokens := self._lent.get((place, zone, count))) is None:
            wording = self._wordings[place]
            tokens = self._spelt(zone, wording.content[:count], wording.joined[:count], wording.language)
            self._lent[place, zone, count] = tokens
        return tokens

    def _own_tokens(self, wording: _OwnWords) -> str:
        content, language = wording.content, wording.language
        marks = [zone_token(wording.zone), kind_token(wording.kind)]
        if wording.label:
            marks.append(label_token(wording.label))
        if (at := bisect_left(LENGTHS, len(content))) < len(LENGTHS):
            marks.append(length_token(LENGTHS[at]))
        zones = [
            (INTERNAL, wording.internal, []),
            (NOTED, wording.asides, wording.joined_asides),
            (NAMED, wording.names, wording.joined_names),
        ]
        roots = [stem(word, language) for word in wording.text]
        if len(set(roots)) < len(roots):
            counts = Counter(roots)
            forms = dict(zip(wording.text, roots, strict=True))
            for times, zone in REPEATED.items():
                least = max(times, len(roots) / _MOST_WORDS_A_MENTION)
                zones.append((zone, [word for word, root in forms.items() if counts[root] >= least], []))
        zones.append((wording.zone, content, wording.joined))
        spelt = (self._spelt(zone, words, joined, language) for zone, words, joined in zones if words)
        return _prefixed("", marks) + "".join(map("".join, spelt))

    def _spelt(self, zone: str, words: Sequence[str], joined: Sequence[str], language: str) -> Tokens:
        self._used.update((zone, language))
        return _tokens(zone, words, joined, language)


def _entity_names(description: Description) -> dict[str, list[str]]:
    """By the id of what they are related to."""
    names = {entity.id: entity.name for entity in description.entities if entity.name}
    related: dict[str, list[str]] = {}
    for relation in description.relations:
        for one, other in ((relation.source, relation.target), (relation.target, relation.source)):
            if other in names:
                related.setdefault(one, []).append(names[other])
    return related
