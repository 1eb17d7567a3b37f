"""A hit's matching words in their context, as plain text and places in it.

A speaker, an entity or an internal note finds its segment, but is not in the snippet.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from tocai.archive.tables import segment_words, segments
from tocai.archive.word_rows import BESIDE, NEXT, partners_of, stem_token
from tocai.model.moments import SHOWN, Classed, modality
from tocai.model.stems import ENGLISH, stem
from tocai.model.words import joined_words, placed_words
from tocai.queries.search.filters import fetched
from tocai.queries.search.query import Hit
from tocai.queries.search.terms import SearchTerm
from tocai.queries.search.text import TextMatch

_LONGEST_WHOLE = 200  # characters of a text that is shown uncut
_MARGIN = 60  # characters on either side of a match in a longer one
_BETWEEN, _CUT = " · ", "…"

_w, _s = segment_words.c, segments.c
_ROWS = select(_w.rowid, _w.words, _w.partners).where(_w.rowid.in_(bindparam("keys", expanding=True)))
_TEXTS = select(_s.key, _s.kind, _s.label, func.coalesce(_s.text, ""))


class _TermHit(NamedTuple):
    start: int
    end: int
    term: SearchTerm


class Snippet(NamedTuple):
    text: str
    marks: list[tuple[int, int]]


class _Wording(NamedTuple):
    kind: str
    label: str | None
    text: str


Finder = Callable[[str, str | None], list[_TermHit]]  # in a text of a modality
_Placed = list[tuple[str, int, int]]  # words, with their starts and ends
Marked = tuple[str, list[_TermHit]]


def with_snippets(connection: Connection, hits: dict[int, Hit], match: TextMatch) -> dict[int, Hit]:
    if not match.terms:
        return hits
    rows = connection.execute(_ROWS, {"keys": list(hits)}).all()
    is_spread = len(match.terms) > 1 or len(match.terms[0].words) > 1
    partners = {
        (key, zone): partners_of(key, named, zone) if is_spread else []
        for key, _, named in rows
        for zone in (NEXT, BESIDE)
    }
    keys = sorted({key for each in partners.values() for key in each})
    found = fetched(connection, _TEXTS, _s.key, keys) if keys else []
    others = {key: _Wording(*values) for key, *values in found}
    shown = {}
    for key, words, _ in rows:
        hit = hits[key]
        following = [others[other].text for other in partners[key, NEXT]]
        beside = [others[other] for other in partners[key, BESIDE]]
        text, marks = _joined(_parts(hit, following, beside, _finder(match.terms, match.languages, words)))
        shown[key] = hit._replace(snippet=text or None, marks=marks)
    return shown


def marked(match: TextMatch, texts: Sequence[str]) -> list[Snippet | None]:
    """The snippet of each text that has a term, wherever that was to be looked for."""
    find = _finder([replace(term, modalities=()) for term in match.terms], match.languages)
    return [_joined([(text, found)]) if (found := find(text, None)) else None for text in texts]


def _finder(terms: Sequence[SearchTerm], languages: Sequence[str], row: str | None = None) -> Finder:
    """Finds the terms in a text. Given a row of the index, it uses only the stemmers that found that."""
    roots = {
        term: [
            (language, root)
            for language in languages
            for root in [stem(term.forms_of, language)]
            if row is None or f"{stem_token('', language, root)} " in row
        ]
        for term in terms
        if term.forms_of
    }

    def places(term: SearchTerm, placed: _Placed, joined: _Placed) -> Iterator[tuple[int, int]]:
        *first, last = term.words
        for at, (word, _, end) in enumerate(placed[len(first) :]):
            is_last = word.startswith(last) if term.is_prefix else word == last
            if is_last and [each[0] for each in placed[at : at + len(first)]] == first:
                yield placed[at][1], end
        if term.forms_of:
            english = stem(term.forms_of, ENGLISH)
            for word, start, end in placed + joined:
                if word == english or any(stem(word, language) == root for language, root in roots[term]):
                    yield start, end

    def find(text: str, how: str | None) -> list[_TermHit]:
        placed, joined = placed_words(text), joined_words(text)
        found = [
            _TermHit(start, end, term)
            for term in terms
            if not term.modalities or how in term.modalities
            for start, end in places(term, placed, joined)
        ]
        return sorted(found, key=lambda each: each[:2])

    return find


def _parts(hit: Hit, following: Sequence[str], beside: Sequence[_Wording], find: Finder) -> Iterator[Marked]:
    """The hit's own text, and whatever else has a term that it lacks."""
    text, matches = _passage(hit, following, find)
    seen = {each.term for each in matches}

    def adding(words: str | None, how: str | None) -> Iterator[Marked]:
        found = find(words, how) if words else []
        if words and (terms := {each.term for each in found} - seen):
            seen.update(terms)
            yield words, found

    yield from adding(hit.label, _modality_of_label(hit))
    if text:
        yield text, matches
    for other in beside:
        yield from adding(other.text, modality(other))
        yield from adding(other.label, _modality_of_label(other))


def _modality_of_label(segment: Classed) -> str | None:
    """A depiction's label is shown, but the word "caption" is not said."""
    return SHOWN if modality(segment) == SHOWN else None


def _passage(hit: Hit, following: Sequence[str], find: Finder) -> Marked:
    """A text, and as many of the next captions as finish its phrases and bring the other terms."""
    own = hit.text or ""
    whole = " ".join((own, *following))
    matches = find(whole, modality(hit))
    needed = {each.term: each.end for each in reversed(matches)}
    reach, end = max(needed.values(), default=0), len(own)
    for caption in following:
        if end < reach:
            end += 1 + len(caption)
    return whole[:end], [each for each in matches if each.end <= end]


def _joined(parts: Iterable[Marked]) -> Snippet:
    snippet = ""
    marks: list[tuple[int, int]] = []
    for text, matches in parts:
        snippet += _BETWEEN if snippet else ""
        for start, end in _windows(text, matches):
            snippet += _CUT if start and not snippet.endswith(_CUT) else ""
            shift = len(snippet) - start
            for each in (each for each in matches if start <= each.start and each.end <= end):
                if marks and each.start + shift <= marks[-1][1]:
                    marks[-1] = (marks[-1][0], max(marks[-1][1], each.end + shift))
                else:
                    marks.append((each.start + shift, each.end + shift))
            snippet += text[start:end].replace("\n", " ") + _CUT * (end < len(text))
    return Snippet(snippet, marks)


def _windows(text: str, matches: Sequence[_TermHit]) -> list[tuple[int, int]]:
    """The stretches to show of a text: around the first match of each term, cut between words."""
    if len(text) <= _LONGEST_WHOLE:
        return [(0, len(text))]
    firsts = sorted(each[:2] for each in {each.term: each for each in reversed(matches)}.values())
    windows: list[tuple[int, int]] = []
    for first, last in firsts or [(0, _MARGIN)]:
        start, end = max(first - _MARGIN, 0), min(last + _MARGIN, len(text))
        if start and (space := text.find(" ", start, first)) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", last, end)) >= 0:
            end = space
        if windows and start <= windows[-1][1] + 1:
            start, earlier_end = windows.pop()
            end = max(end, earlier_end)
        windows.append((start, end))
    return windows
