"""What docs/search.md says of words, read plainly, with no index. Its texts are too short to meet a limit."""

from dataclasses import replace
from functools import cached_property

from tocai.archive.rows import key_order
from tocai.model.stems import stem
from tocai.model.words import words_of
from tocai.queries.search.terms import SearchTerm, terms_of


def how(segment):
    if segment.kind == "text":
        return "written"
    return "said" if segment.label == "caption" else "shown" if segment.kind == "shot" else None


def language(segment):
    return segment.notes[0].language if segment.notes else None


def content(segment):
    label = "" if how(segment) in ("said", "written") else segment.label or ""
    return words_of(f"{label} {segment.text or ''}")


def places(term, words, language=None):
    def is_form(word):
        asked, stemmer = term.words[0], language or "en"
        return word in (asked, stem(asked, "en")) or stem(word, stemmer) == stem(asked, stemmer)

    def is_phrase(run):
        *first, last = term.words
        return run[:-1] == first and (run[-1].startswith(last) if term.is_prefix else run[-1] == last)

    size = len(term.words)
    starts = range(len(words) - size + 1)
    return [
        at for at in starts if (is_form(words[at]) if term.forms_of else is_phrase(words[at : at + size]))
    ]


class Reading:
    def __init__(self, description, segment, query):
        self.description, self.segment, self.only = description, segment, query.only
        self.typed = terms_of(query.text, query.only)
        self.terms = list(dict.fromkeys(self.typed))

    @cached_property
    def timed(self):
        worded = [s for s in self.description.standing if s.span and (s.notes or s.kind == "event")]
        return sorted(worded, key=key_order)

    @cached_property
    def following(self):
        one = self.segment
        if how(one) != "said" or one not in self.timed:
            return []
        track = [
            s for s in self.timed if (how(s), s.layer, language(s)) == ("said", one.layer, language(one))
        ]
        run = [one]
        for caption in track[track.index(one) + 1 :]:
            if caption.span.start - run[-1].span.end > 3:
                break
            run.append(caption)
        return run[1:]

    @cached_property
    def same_moment(self):
        def looseness(segment):
            return how(segment) != "said", segment.span.duration, self.timed.index(segment)

        one = self.segment
        others = (
            [s for s in self.timed if how(s) != "said" and s.span.overlaps(one.span)]
            if one in self.timed
            else []
        )
        return [other for other in others if looseness(other) > looseness(one)]

    def own(self, term):
        one = self.segment
        if not term.modalities and places(term, words_of(one.label or ""), language(one)):
            return True
        if term.modalities and how(one) not in term.modalities:
            return False
        words = content(one)
        onward = [word for caption in self.following for word in content(caption)]
        return any(at < len(words) for at in places(term, words + onward, language(one)))

    def next(self, term):
        if term.modalities and "said" not in term.modalities:
            return False
        near = self.following[:1] + [
            s for s in self.following[1:] if s.span.start - self.segment.span.end <= 5
        ]
        return bool(
            places(term, [word for caption in near for word in content(caption)], language(self.segment))
        )

    def beside(self, term):
        others = [s for s in self.same_moment if not term.modalities or how(s) in term.modalities]
        return any(places(term, content(other), language(other)) for other in others)

    def given(self, term):
        return self.beside(term) or (not term.modalities and places(term, words_of(self.description.title)))

    def around(self, term):
        return self.own(term) or self.next(term) or self.beside(term)

    @property
    def is_hit(self):
        own = [term for term in self.terms if self.own(term)]
        if not own:
            return False
        lacking = [term for term in self.terms if term not in own and not self.given(term)]
        adds = any(not self.given(term) and not self.next(term) for term in own)
        return not lacking or (adds and all(map(self.next, lacking)))

    @property
    def rank(self):
        """The least is the best."""
        one, terms = self.segment, self.terms
        words = tuple(word for term in self.typed for word in term.words)
        closeness = [
            self.own(SearchTerm(words, self.typed[-1].is_prefix, modalities=self.only)),
            all(map(self.own, terms)),
            all(self.own(term) or self.next(term) for term in terms),
            all(map(self.around, terms)),
        ]
        as_typed = all(self.around(replace(term, forms_of=None)) for term in terms)
        names = [] if how(one) in ("said", "written") else words_of(one.label or "")
        longest = max(words, key=len)
        holder = next(term for term in terms if longest in term.words)
        weightiest = SearchTerm((longest,), holder.is_prefix and longest == holder.words[-1], holder.forms_of)
        text = words_of(one.text or "")
        roots = [stem(word, language(one) or "en") for word in text]
        times = max((roots.count(roots[at]) for at in places(weightiest, text, language(one))), default=0)
        merits = [
            *(closeness if len(terms) > 1 else []),
            as_typed or not any(term.forms_of for term in terms),
            all(places(term, names, language(one)) for term in terms),
            times >= 3,
            times >= 2,
            *(len(content(one)) <= most for most in (3, 6, 10, 16, 30, 80)),
        ]
        return [not merit for merit in merits]
