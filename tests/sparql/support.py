"""A small archive with awkward values, and answers in a form that can be compared."""

import json
import random
from fractions import Fraction

from tocai.mapping.document import Document
from tocai.model import (
    Agent,
    Date,
    Description,
    Entity,
    Layer,
    Media,
    Metadata,
    Note,
    Rights,
    Segment,
    Span,
    Term,
    Title,
)
from tocai.queries.sparql.tokens import TokenizedQuery

IDS = ("final", "Zoë 1", "empty")
LABELS = ("goal", "Goal", "corner", "dialogue", "é")
TEXTS = ("Goal by Zoë", 'a "quoted"\\ line\nand more', "ÉCOLE ſ K İ", "100% sure_", "goal", "ΟΔΟΣ 🎬")
SUBJECTS = (("goal", "it"), ("goal", None), ("goal", "en-GB"), ("goal", "en-GB"), ("ΟΔΟΣ", "el"), ("é", None))

FLAGSHIP = """SELECT ?goal ?start (MAX(?level) AS ?lufs) WHERE {
  ?goal a tocai:Event ; tocai:label "goal" ; tocai:start ?start ; tocai:nearPeak/tocai:loudness ?level
} GROUP BY ?goal ?start ORDER BY DESC(?lufs)"""
RUNAWAY = "SELECT (COUNT(*) AS ?n) { " + " . ".join(f"?s{n} tocai:start ?t{n}" for n in range(9)) + " }"


def programme(id):
    """Numbers are quarters, so that a sum is the same in any order."""
    chance = random.Random(id)

    def maybe(value):
        return value if chance.random() < 0.7 else None

    def segment(id, kind):
        start = Fraction(chance.randrange(120), 4)
        return Segment(
            id,
            kind,
            None if id == "e0" else Span(start, start + Fraction(chance.randrange(24), 4)),
            label=maybe(chance.choice(LABELS)),
            parent=maybe(chance.choice(["sc0", "sc1"])) if kind == "shot" else None,
            layer="log",
            loudness=maybe(-chance.randrange(1, 12) * 2.25),
            activity=maybe(chance.randint(1, 5)) if kind == "shot" else None,
            notes=tuple(filter(None, [maybe(Note(chance.choice(TEXTS)))])),
            review="rejected" if id == "e1" else None,
        )

    kinds = {"sc": "scene", "s": "shot", "p": "peak", "e": "event", "a b#": "segment"}
    if id == "empty":
        return Description()
    return Description(
        duration=Fraction(40),
        metadata=Metadata(
            titles=(Title(f"Cup {id}", language="en"),),
            subjects=tuple(Term(name, language=tag) for name, tag in SUBJECTS[id == "final" :]),
            genres=(Term(chance.choice(LABELS)), Term("goal")),
            agents=(
                Agent("Zoë", "director", iri=f"http://viaf.org/viaf/{len(id)}"),
                Agent(chance.choice(LABELS), iri="no IRI"),
            ),
            languages=("en", "it"),
            dates=(Date(str(chance.randint(1990, 1999))),),
            rights=(Rights("Public domain"),) if id == "final" else (),
        ),
        layers=(Layer("log", "logged", "a log"),),
        entities=(Entity("win", "event", "A win"),),
        segments=(
            *(segment(f"{stem}{n}", kind) for stem, kind in kinds.items() for n in range(3)),
            Segment("blank", "segment", Span(Fraction(35), Fraction(36)), label="", layer="log"),
        ),
    )


def match(*goals):
    """A programme with a goal and a peak at each of these seconds."""
    segments = []
    for at in goals:
        span = Span(Fraction(at), Fraction(at + 2))
        segments += [
            Segment(f"e{at}", "event", span, "goal"),
            Segment(f"p{at}", "peak", span, loudness=-at / 4),
        ]
    return Document.from_description(
        Description(duration=Fraction(1000), media=Media(size=5 << 30), segments=tuple(segments))
    )


def fill(store):
    for id in (*IDS, "removed"):
        store.put(id, Document.from_description(programme(id)))
    store.remove("removed")
    return store


def rewritten(text):
    """A query that is written out again from its tokens, as one with bound values is."""
    query = TokenizedQuery(text)
    query.is_bound = True
    return query


def solutions(data):
    """The columns and rows of a JSON answer, with zero unsigned."""
    document = json.loads(data)
    if "boolean" in document:
        return [], [document["boolean"]]
    rows = [
        sorted(
            (name, term["type"], term.get("datatype", ""), _unsigned(term["value"]))
            for name, term in row.items()
        )
        for row in document["results"]["bindings"]
    ]
    return document["head"]["vars"], rows


def _unsigned(text):
    return "0" if text == "-0" else text


def starts(engine):
    """The goals' times, as the RDF store has them."""
    text = "SELECT ?t { ?s a tocai:Event ; tocai:start ?t } ORDER BY ?t"
    return [float(line) for line in engine.query(text, accept="text/csv", compile=False).data.split()[1:]]
