"""Search on both databases, against a plain reading of each filter in Python."""

import json
import math
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.archive.samples import match, retitle, segment
from tests.archive.text_reference import Reading
from tocai.archive.rows import key_order
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError
from tocai.mapping.document import Document
from tocai.model import (
    Agent,
    Colour,
    ColourLayout,
    Date,
    Description,
    Entity,
    Layer,
    Metadata,
    Note,
    Relation,
    Rights,
    Segment,
    Span,
    Term,
    Title,
)
from tocai.model.likeness import distance
from tocai.model.words import fold
from tocai.queries.search import engine as searching
from tocai.queries.search.engine import SearchQuery, search

WORDS = ["café", "Straße", "header", "crowd", "final"]
RED, GREEN = (200, 20, 20), (20, 200, 20)


def programme(number):
    rng = random.Random(number)

    def some(kind, count, longest, labels=(None,)):
        for n in range(count):
            start = rng.randrange(100)
            yield segment(
                f"{kind}{n}", kind, start, start + rng.randrange(longest), rng.choice(labels),
                " ".join(rng.sample(WORDS, rng.randrange(3))),
                loudness=rng.choice([None, -30.0, -20.0, -10.5]),
                confidence=rng.choice([None, 0.25, 0.75]),
                layer=rng.choice([None, "log"]),
            )  # fmt: skip

    shots = [
        replace(
            shot,
            colours=(Colour(rng.choice([RED, GREEN]), 1.0),),
            colour_layout=ColourLayout(*(tuple(rng.randrange(32) for _ in range(n)) for n in (6, 3, 3))),
            edge_histogram=tuple(rng.randrange(8) for _ in range(80)),
        )
        for shot in some("shot", 30, 8)
    ]
    metadata = Metadata(
        titles=(Title(["Cup final", "Crowd café", "News"][number % 3]),),
        dates=(Date(str(1996 + number)),),
        genres=(Term(["Sport", "Actualités"][number % 2]),),
        rights=(Rights(iri="https://creativecommons.org/licenses/by/4.0/"),) * (number % 2),
    )
    others = (
        *some("event", 4, 3, ["goal", "Goal", "corner"]),
        *some("peak", 5, 2),
        *some("scene", 3, 40, ["story"]),
    )
    return Description(
        duration=Fraction(150),
        metadata=metadata,
        layers=(Layer("log", "logged", "a logger"),),
        segments=(*shots, *others, Segment("untimed", "segment", None, "goal")),
    )


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def library(request, tmp_path_factory):
    is_sqlite = request.param == "sqlite"
    location = (
        tmp_path_factory.mktemp("search") if is_sqlite else request.getfixturevalue("postgres").new_database()
    )
    with Store(location) as store:
        for number in range(5):
            store.put(f"p{number}", Document.from_description(programme(number)))
        store.remove("p2")
        yield store, [store.description(entry.id) for entry in store.entries(order="added")]


def is_related(description, one, relation, name, within):
    kind, _, label = name.rpartition(":")
    for other in description.standing:
        if other is one or not (one.span and other.span):
            continue
        if name != other.kind and not (fold(other.label or "") == label and kind in ("", other.kind)):
            continue
        a, b = one.span, other.span
        near = a.gap(b) <= within
        if {
            "near": near,
            "during": a.overlaps(b),
            "before": near and a.end <= b.start,
            "after": near and a.start >= b.end,
        }[relation]:
            return True
    return False


def is_hit(query, description, one):
    def between(value, least, most):
        if least is None and most is None:
            return True
        return value is not None and (least is None or value >= least) and (most is None or value <= most)

    window = Span(
        Fraction(query.start if query.start is not None else -1),
        Fraction(999 if query.end is None else query.end),
    )
    metadata = description.metadata
    return all(
        [
            not query.text or Reading(description, one, query).is_hit,
            not query.kinds or one.kind in query.kinds,
            not query.labels or fold(one.label or "") in map(fold, query.labels),
            not query.colours or one.colour in query.colours,
            not query.origins or description.origin(one) in query.origins,
            between(one.loudness, query.min_loudness, query.max_loudness),
            between(one.span and one.span.duration, query.min_duration, query.max_duration),
            between(one.confidence, query.min_confidence, None),
            (query.start is None and query.end is None) or (one.span and one.span.overlaps(window)),
            between(metadata.year, query.year_from, None),
            query.open_rights in (None, bool(metadata.rights)),
            not query.genres or fold(metadata.genres[0].name) in map(fold, query.genres),
            not query.descriptions or description.id in query.descriptions,
            *(
                is_related(description, one, relation, name, query.within)
                for relation in ("near", "during", "before", "after")
                if (name := getattr(query, relation))
            ),
        ]
    )


def expected(query, descriptions):
    hits = [(d, s) for d in descriptions for s in sorted(d.standing, key=key_order) if is_hit(query, d, s)]
    if query.is_ranked:
        return sorted(hits, key=lambda hit: Reading(*hit, query).rank) if query.text else hits
    name, is_reversed = query.order.lstrip("-"), query.order.startswith("-")
    hits = hits[::-1] if is_reversed else hits
    if name == "time":
        return hits

    def value(hit):
        found = (
            hit[1].span and getattr(hit[1].span, name)
            if name in ("start", "duration")
            else getattr(hit[1], name)
        )
        return (found is None, (found or 0) * (-1 if is_reversed else 1))

    return sorted(hits, key=value)


def several(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2)


_others = st.sampled_from(["peak", "event:goal", "corner", "shot", "scene", "nothing"])
FILTERS = {
    "text": several("CAFE", "strasse", "crowd", "final", "goal", "cup").map(" ".join),
    "kinds": several("shot", "event", "peak", "segment", "camera"),
    "labels": several("GOAL", "corner", "unheard"),
    "colours": several("red", "green"),
    "origins": several("logged", "imported"),
    "min_loudness": st.sampled_from([-30, -20]),
    "max_loudness": st.sampled_from([-20, -5]),
    "min_duration": st.integers(0, 4),
    "max_duration": st.integers(4, 9),
    "min_confidence": st.just(0.75),
    "start": st.integers(0, 50),
    "end": st.integers(50, 99),
    "near": _others, "during": _others, "before": _others, "after": _others,
    "year_from": st.integers(1996, 2001),
    "open_rights": st.booleans(),
    "genres": several("sport", "actualites"),
    "descriptions": several("p0", "p2", "p4"),
}  # fmt: skip


@st.composite
def queries(draw):
    names = draw(st.lists(st.sampled_from(list(FILTERS)), max_size=3, unique=True))
    return SearchQuery(
        **{name: draw(FILTERS[name]) for name in names},
        within=draw(st.sampled_from([0, 5, math.inf])),
        order=draw(st.sampled_from(["", "-"]))
        + draw(st.sampled_from(["relevance", "time", "start", "duration", "loudness", "confidence"])),
        offset=draw(st.sampled_from([0, 2, 120])),
        limit=draw(st.sampled_from([3, 40])),
    )


@settings(max_examples=150)
@given(query=queries())
def test_every_plan_gives_what_the_filters_mean(library, query):
    store, descriptions = library
    wanted = expected(query, descriptions)
    page = [(d.id, s.id) for d, s in wanted[query.offset : query.offset + query.limit]]

    counted = search(store, replace(query, facets=True))
    assert [(hit.description, hit.segment) for hit in counted.hits] == page
    assert (counted.total, counted.exact) == (len(wanted), True)
    assert dict(counted.facets["kind"]) == Counter(s.kind for _, s in wanted)
    assert dict(counted.facets["label"]) == Counter(s.label for _, s in wanted if s.label)
    if query.asks_of_segments:
        assert dict(counted.facets["year"]) == {d.metadata.year: 1 for d, _ in wanted}

    with patch.object(searching, "COUNTED", 0):  # as in an archive too large to count
        large = search(store, query)
    assert [(hit.description, hit.segment) for hit in large.hits] == page
    assert large.total == len(wanted) if large.exact else large.total <= len(wanted)


def test_searches_of_one_shape_each_get_their_own_answer(library):
    store, descriptions = library
    ids = [description.id for description in descriptions]
    for counted, number in product((0, 1000), range(6)):
        shapes = [
            {"text": WORDS[number % 5], "order": "start"},
            {"text": f"{WORDS[number % 5]} {WORDS[number % 3]}"},
            {"start": number * 10, "end": number * 13, "descriptions": ids[number % 2 : number]},
            {"kinds": "event", "near": "peak", "within": number + 1},
            {"min_loudness": -5 - number * 5, "max_duration": number, "order": "-loudness"},
            {"kinds": "shot", "year_from": 1996 + number, "facets": True},
        ]
        for query in (SearchQuery(**fields, limit=5) for fields in shapes):
            with patch.object(searching, "COUNTED", counted):
                found = [(hit.description, hit.segment) for hit in search(store, query).hits]
            assert found == [(d.id, s.id) for d, s in expected(query, descriptions)[:5]]


def test_the_first_page_lists_programmes_newest_first(library):
    result = search(library[0], SearchQuery(facets=True, limit=3))
    assert [entry.id for entry in result.programmes] == ["p4", "p3", "p1"]
    assert result.programme_total == 4
    assert result.facets["genre"] == [("Actualités", 2), ("Sport", 2)]
    assert json.loads(result.to_json())["programmes"][0]["title"] == "Crowd café"


def test_like_ranks_by_the_models_distance(library):
    store, descriptions = library
    example = descriptions[0].by_id["shot3"]
    shots = [(distance(example, s), d.id, s) for d in descriptions for s in d.of_kind("shot")]
    ranked = sorted(shots, key=lambda shot: shot[0])

    found = search(store, SearchQuery(like="p0#shot3", limit=5, offset=1))
    assert [(hit.description, hit.segment) for hit in found.hits] == [(id, s.id) for _, id, s in ranked[2:7]]
    assert found.total == len(shots) - 1
    assert search(store, SearchQuery(like=example, limit=1)).hits[0].distance == 0
    red = search(store, SearchQuery(like=example, colours="red", descriptions="p3", limit=4))
    assert [hit.segment for hit in red.hits] == [
        s.id for _, id, s in ranked if id == "p3" and s.colour == "red"
    ][:4]


@pytest.mark.parametrize(
    ("like", "error"),
    [("p0", InputError), ("p0#peak1", InputError), ("p0#x", NotFoundError), ("p2#shot1", NotFoundError)],
)
def test_like_says_what_is_wrong(library, like, error):
    with pytest.raises(error):
        search(library[0], SearchQuery(like=like))


def test_programmes_are_found_by_metadata_and_entities(store):
    described = replace(
        match(agents=(Agent("Agnès Varda"),), notes=(Note("A rainy evening"),)).description,
        entities=(Entity("zz", "person", "Thuram"),),
        relations=(Relation("zz", "urn:mpeg:mpeg7:cs:SemanticRelationCS:2001:agentOf", "e1"),),
    )
    store.put("one", Document.from_description(described))
    store.put("two", match("Weather"))
    for query in (
        *map(SearchQuery, ["agnes", "rainy cup", "thuram", "one"]),
        SearchQuery(creators="agnes varda"),
        SearchQuery(entities="THURAM"),
        SearchQuery(title="FIN"),
    ):
        assert [entry.id for entry in search(store, query).programmes] == ["one"]
    assert [hit.segment for hit in search(store, SearchQuery("thuram")).hits] == ["e1"]


def test_the_next_search_sees_each_write(store):
    assert search(store, SearchQuery("goal", facets=True)).total == 0
    store.put("a", match())
    assert search(store, SearchQuery(labels="goal", near="peak")).total == 1
    store.edit("a", retitle("Replay"))
    assert search(store, SearchQuery("cup")).programme_total == 0
    store.edit("a", lambda d: d.change_segment(replace(d.description.by_id["e1"], review="rejected")))
    assert search(store, SearchQuery("zidane")).total == 0
    assert search(store, SearchQuery(facets=True)).facets["kind"] == [("shot", 3), ("peak", 1)]


@pytest.mark.parametrize(
    "wrong",
    [
        {"kinds": "shoe"},
        {"order": "size"},
        {"order": "likeness"},
        {"start": 5, "end": 1},
        {"limit": -1},
        {"offset": 10**9},
        {"min_loudness": math.nan},
        {"year_to": 10**400},
        {"text": "a" * 2000},
    ],
)
def test_a_wrong_query_is_refused(wrong):
    with pytest.raises(InputError):
        SearchQuery(**wrong)
