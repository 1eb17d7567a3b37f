"""What speech is about: its names, and the words that it dwells on, as they were spelt in the captions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from math import log
from typing import NamedTuple

from tocai.model.description import Description, time_order
from tocai.model.segment import Segment
from tocai.model.stems import stem, stemmed_language
from tocai.model.words import fold

_ASIDES = re.compile(r"\[[^\]]{0,200}\]|\([^)]{0,200}\)")  # such as [music]
_SENTENCE_END = re.compile(r"[.!?…:>♪“\"«]|(^|\s)[-–—]")
_WORD = re.compile(r"[^\s.,;:!?…\"“”«»/()\[\]<>♪—–。、，！？]+")
_CLITICS = re.compile(r"^\w['’]|['’]\w{1,2}$|^[\W_]+|[-'’*_]+$")  # l'Europe, Korea's
_SHORTEST, _LONGEST, _LONGEST_NAME = 4, 30, 4  # letters of a word; words of a name
_NAME_WEIGHT = 2.0
_GUESSED_FROM = 100  # captions

_folded = lru_cache(maxsize=20_000)(fold)


class Mention(NamedTuple):
    key: str  # the same for all forms of a word
    spelling: str
    is_name: bool
    caption: Segment


def spoken_captions(description: Description) -> list[Segment]:
    """One track, in order of time: the first that people made, or else the transcript."""
    tracks: dict[str | None, list[Segment]] = {}
    for segment in description.standing:
        if segment.label == "caption" and segment.span and segment.timeline is None:
            tracks.setdefault(segment.layer, []).append(segment)
    # A few captions added by hand are no track.
    longest = max(map(len, tracks.values()), default=0)
    names = (*(layer.name for layer in description.layers), *tracks)
    whole = [tracks[name] for name in names if name in tracks and 2 * len(tracks[name]) >= longest]
    chosen = min(whole, key=lambda track: description.origin(track[0]) == "detected", default=[])
    return sorted(chosen, key=time_order)


def mentions_in(captions: Sequence[Segment]) -> list[Mention]:
    """The names and the words that carry meaning, in order."""
    if not captions:
        return []
    language = _language(captions)
    common, stemmed = common_words(language), stemmed_language(language)
    found = list(_phrases(captions, common))
    # A capital proves nothing at the start of a sentence, so a name is known by its other mentions.
    longer = {
        word: _folded(name) for name, is_name, _ in found if is_name for word in _folded(name).split()[-1:]
    }
    mentions = []
    for spelling, is_name, caption in found:
        key = _folded(spelling)
        if is_name or (spelling[0].isupper() and key in longer):
            mentions.append(Mention(longer[key.split()[-1]], spelling, True, caption))
        elif len(spelling) >= _SHORTEST:
            mentions.append(Mention(stem(key, stemmed) if stemmed else key, spelling, False, caption))
    return mentions


def key_words(parts: Sequence[Sequence[Mention]], most: int) -> list[list[list[Mention]]]:
    """For each part of a programme, the mentions of what sets it apart from the others, weightiest first."""
    spread = Counter(key for part in parts for key in {mention.key for mention in part})

    def weight(same: list[Mention]) -> tuple[float, int]:
        first = same[0]
        rarity = log(1 + len(parts) / spread[first.key])
        return (1 + log(len(same))) * rarity * (_NAME_WEIGHT if first.is_name else 1), len(first.key)

    return [sorted(_grouped(part), key=weight, reverse=True)[:most] for part in parts]


def usual_spelling(same: Sequence[Mention]) -> str:
    """A name in full; another word as it is most often spelt."""
    spellings = Counter(mention.spelling for mention in same)
    return max(spellings, key=len) if same[0].is_name else spellings.most_common(1)[0][0]


def without_asides(text: str) -> str:
    return " ".join(_ASIDES.sub(" ", text).split())


@cache
def common_words(language: str) -> frozenset[str]:
    from stopwordsiso import stopwords

    return frozenset(map(fold, stopwords(language)))


def _grouped(mentions: Iterable[Mention]) -> list[list[Mention]]:
    groups: dict[str, list[Mention]] = {}
    for mention in mentions:
        groups.setdefault(mention.key, []).append(mention)
    return list(groups.values())


def _language(captions: Sequence[Segment]) -> str:
    """The one whose common words they use most. Files often state none, or a wrong one."""
    from stopwordsiso import langs, stopwords

    sample = captions[:: 1 + len(captions) // _GUESSED_FROM]
    words = Counter(word for caption in sample for word in _WORD.findall((caption.text or "").lower()))
    return max(sorted(langs()), key=lambda code: sum(words[word] for word in stopwords(code) & words.keys()))


def _phrases(captions: Sequence[Segment], common: frozenset[str]) -> Iterator[tuple[str, bool, Segment]]:
    """Each run of capitalised words, and each other word that is not common, with whether it is a name."""
    opens_sentence = True
    for caption in captions:
        text = _ASIDES.sub(".", caption.text or "")
        has_case, end, name = not text.isupper(), 0, list[str]()
        for found in _WORD.finditer(text):
            gap, end, word = text[end : found.start()], found.end(), _CLITICS.sub("", found[0])
            opens_sentence = opens_sentence or bool(_SENTENCE_END.search(gap + found[0][0]))
            if name and (gap.strip() or not word[:1].isupper()):
                yield from _named(name, common, caption)
                name = []
            if not (1 < len(word) <= _LONGEST and word[0].isalpha() and _folded(word)):
                continue
            is_common = _folded(word) in common or _folded(found[0]) in common
            if has_case and word[0].isupper() and not (opens_sentence and is_common):
                name += ["", word] if opens_sentence else [word]
            elif not is_common:
                yield word, False, caption
            opens_sentence = False
        yield from _named(name, common, caption)
        opens_sentence = opens_sentence or bool(_SENTENCE_END.search(text[end:]))


def _named(
    run: Sequence[str], common: frozenset[str], caption: Segment
) -> Iterator[tuple[str, bool, Segment]]:
    """`run` begins with an empty word if it opens a sentence."""
    words = [word for word in run if word][-_LONGEST_NAME:]
    if not common.issuperset(map(_folded, words)):
        yield " ".join(words), len(run) > 2 or bool(run[0]), caption
