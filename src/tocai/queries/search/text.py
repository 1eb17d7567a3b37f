"""What the words of a search demand of the text indexes, to match and to rank high."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any

from sqlalchemy import Connection, Select, select

from tocai.archive.demands import (
    ANYTHING,
    NOTHING,
    Demand,
    Outside,
    TokenRun,
    WordToken,
    all_of,
    any_of,
    beyond,
    meeting,
    without,
)
from tocai.archive.index import owner
from tocai.archive.tables import programme_words, segment_words
from tocai.archive.word_queries import IndexQuery, index_query
from tocai.archive.word_rows import (
    BESIDE,
    BREAK,
    INTERNAL,
    LAST,
    LENGTHS,
    MOST_ONWARD,
    NAMED,
    NEXT,
    NOTED,
    REPEATED,
    TOO_LONG,
    ZONE_OF,
    length_token,
    programme_token,
    stem_token,
    word_token,
    zone_token,
)
from tocai.model.moments import SAID, WRITTEN
from tocai.model.stems import ENGLISH, stem
from tocai.queries.search.query import SearchQuery
from tocai.queries.search.terms import SearchTerm, terms_of
from tocai.queries.search.totals import ArchiveTotals

WORDS, PROGRAMME_WORDS = "words", "programme_words"  # parameters: what the two indexes are asked
FEW_PROGRAMMES = 40  # more than these are quicker to check than to look up, since they hold many hits
_MOST_LOOKED_UP = 6  # words of a phrase


class TextMatch:
    def __init__(self, connection: Connection, totals: ArchiveTotals, query: SearchQuery) -> None:
        self._connection, self._totals, self._query = connection, totals, query
        self._vocabulary = totals.vocabulary(connection)
        self._typed = terms_of(query.text or "", query.only)
        self.terms = list(dict.fromkeys(self._typed))
        self.languages = sorted(name for name in self._vocabulary if len(name) > 1 and name.isalpha())
        self.of_programmes = self._of_programmes(self.terms)  # that they hold every term themselves

    def of_segments(self, also: Demand) -> IndexQuery:
        return self._asking(all_of([beyond(self._demand, also), also]))

    def whole_programmes(self) -> Select[Any]:
        return _programme_keys(self.of_programmes, PROGRAMME_WORDS)

    def merits(self) -> list[Demand]:
        """What makes a hit relevant. Each counts for more than all that come after it."""
        terms = self.terms
        merits = []
        if len(terms) > 1:
            typed = tuple(word for term in self._typed for word in term.words)
            side_by_side = SearchTerm(typed, self._typed[-1].is_prefix, modalities=tuple(self._query.only))
            merits += [
                self._own(side_by_side),
                all_of(map(self._own, terms)),
                all_of(any_of([self._own(term), self._next(term)]) for term in terms),
                all_of(map(self._around, terms)),
            ]
        if any(term.forms_of for term in terms):
            merits.append(all_of(self._around(replace(term, forms_of=None)) for term in terms))
        merits.append(all_of(self._within([NAMED], term) for term in terms))
        # How rare a word is would depend on other programmes. Its length is a fair guess that does not.
        longest = max((word for term in terms for word in term.words), key=len)
        weightiest = next(term for term in terms if longest in term.words)
        is_prefix = weightiest.is_prefix and longest == weightiest.words[-1]
        repeated = SearchTerm((longest,), is_prefix, weightiest.forms_of)
        merits += [self._within([zone], repeated) for zone in REPEATED.values()]
        merits += [WordToken(length_token(length)) for length in LENGTHS]
        return [merit for merit in dict.fromkeys(merits) if merit != NOTHING]

    def borrowings(self, texts: dict[int, str]) -> Iterator[tuple[set[int], set[int]]]:
        """For each term, the rows that have it only from another of their moment, and those that hold it."""
        for term in self.terms:
            holders = meeting(self._own(term), texts)
            yield meeting(self._beside(term), texts) - holders - meeting(self._next(term), texts), holders

    @cached_property
    def _demand(self) -> Demand:
        """Each term is in the segment, around it or in its programme, and at least one is in the segment."""
        if not self.terms:
            is_blank = not (self._query.text or "").strip()
            return any_of(WordToken(zone_token(ZONE_OF[each])) for each in self._query.only if is_blank)
        own = [any_of([self._own(term), self._internal(term)]) for term in self.terms]
        if len(own) == 1:
            return own[0]
        given = [any_of([self._beside(term), self._in_programme(term)]) for term in self.terms]
        here = [any_of(pair) for pair in zip(own, given, strict=True)]
        later = [self._next(term) for term in self.terms]
        if all(each == NOTHING for each in later):
            return all_of([*here, any_of(own)])
        # A caption that adds nothing to the next ones leaves the hit to them.
        adds = (without(one, any_of(others)) for one, *others in zip(own, given, later, strict=True))
        anywhere = map(any_of, zip(here, later, strict=True))
        return all_of([*anywhere, any_of(own), any_of([all_of(here), *adds])])

    def _own(self, term: SearchTerm) -> Demand:
        zones = _zones(term) if term.modalities else [*_zones(term), NAMED]
        return any_of([self._within(zones, term), *self._running_on(term)])

    def _internal(self, term: SearchTerm) -> Demand:
        return NOTHING if term.modalities else self._within([INTERNAL], term)

    def _next(self, term: SearchTerm) -> Demand:
        return self._within([NEXT], term) if ZONE_OF[SAID] in _zones(term) else NOTHING

    def _beside(self, term: SearchTerm) -> Demand:
        return self._within([BESIDE + zone for zone in _zones(term)], term)

    def _around(self, term: SearchTerm) -> Demand:
        return any_of([self._own(term), self._next(term), self._beside(term)])

    def _in_programme(self, term: SearchTerm) -> Demand:
        asked, name = self._of_programmes([term]), f"term_{self.terms.index(term)}"
        holders = partial(_programme_keys, asked, name)
        first = self._totals.statement((name, asked.shape), lambda: holders().limit(FEW_PROGRAMMES + 1))
        few = in_few(self._connection.scalars(first, {name: asked.sought}).all())
        return Outside((name, term), owner(segment_words).in_(holders())) if few == ANYTHING else few

    def _of_programmes(self, terms: list[SearchTerm]) -> IndexQuery:
        each = [NOTHING if term.modalities else self._within([NOTED], term) for term in terms]
        return self._asking(all_of(each) if each else NOTHING)

    def _within(self, zones: Iterable[str], term: SearchTerm) -> Demand:
        return any_of(form for zone in zones if zone in self._vocabulary for form in self._forms(zone, term))

    def _forms(self, zone: str, term: SearchTerm) -> Iterator[Demand]:
        tokens = _tokens(zone, term.words, term.is_prefix)
        yield tokens[0] if len(tokens) == 1 else TokenRun(_spaced(tokens), _looked_up(tokens))
        if word := term.forms_of:
            yield WordToken(word_token(zone, stem(word, ENGLISH)))
            yield from (WordToken(stem_token(zone, each, stem(word, each))) for each in self.languages)

    def _running_on(self, term: SearchTerm) -> Iterator[Demand]:
        """A phrase that starts in this caption or line and ends in a later one, wherever it may be cut."""
        zones = [ZONE_OF[how] for how in (SAID, WRITTEN) if ZONE_OF[how] in _zones(term)]
        cuts = range(max(1, len(term.words) - MOST_ONWARD), len(term.words))
        for zone, cut in product(zones, cuts):
            if not {zone, NEXT if zone == ZONE_OF[SAID] else LAST} <= self._vocabulary:
                continue
            before, after = _tokens(zone, term.words[:cut], False), term.words[cut:]
            rest = WordToken(" ".join((BREAK, *after)), term.is_prefix)
            ends = [WordToken(word_token(LAST, term.words[cut - 1]))]
            ends += _tokens(NEXT, after, term.is_prefix)[:1] if zone == ZONE_OF[SAID] else []
            yield TokenRun(_spaced([*before, rest]), all_of([*ends, _looked_up(before)]), goes_on=True)

    def _asking(self, demand: Demand) -> IndexQuery:
        return index_query(self._connection.dialect.name, demand, has_long_rows=TOO_LONG in self._vocabulary)


def in_few(programmes: Sequence[int]) -> Demand:
    """That a row is of these programmes, if they are few enough to look up. If not, anything."""
    if len(programmes) > FEW_PROGRAMMES:
        return ANYTHING
    return any_of(WordToken(programme_token(key)) for key in programmes)


def _programme_keys(asked: IndexQuery, parameter: str) -> Select[Any]:
    keys = select(programme_words.c.rowid).correlate(None)
    return keys.where(asked.found(programme_words, parameter), asked.confirmed(programme_words))


def _zones(term: SearchTerm) -> list[str]:
    return [ZONE_OF[each] for each in term.modalities or ZONE_OF]


def _tokens(zone: str, phrase: tuple[str, ...], is_prefix: bool) -> list[WordToken]:
    return [
        WordToken(word_token(zone, word), is_prefix and at == len(phrase))
        for at, word in enumerate(phrase, 1)
    ]


def _spaced(tokens: list[WordToken]) -> str:
    return WordToken(" ".join(token.text for token in tokens), tokens[-1].is_prefix).spaced


def _looked_up(tokens: list[WordToken]) -> Demand:
    return all_of(sorted(dict.fromkeys(tokens), key=lambda token: -len(token.text))[:_MOST_LOOKED_UP])
