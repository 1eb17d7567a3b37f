"""Words across segments, their forms, ranks and snippets, on both databases."""

import random
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import pytest

from tests.archive.samples import segment
from tests.archive.text_reference import Reading
from tocai.archive.maintenance import check
from tocai.archive.rows import key_order
from tocai.errors import LimitError
from tocai.mapping.document import Document
from tocai.model import Box, Description, Layer, Metadata, Note, Title
from tocai.model.words import placed_words, words_of
from tocai.queries.search import containers, engine, ranking, text
from tocai.queries.search.engine import SearchQuery, search

LAYERS = tuple(Layer(name, "detected", "tocai") for name in ("transcript", "subtitles", "screen-text"))


def said(id, start, end, words, language=None, layer="transcript", notes=()):
    caption = segment(id, "segment", start, end, "caption", layer=layer)
    return replace(caption, notes=(*notes, Note(words, language=language)))


def written(id, start, end, words):
    return segment(id, "text", start, end, None, words, layer="screen-text")


def put(store, *segments, id="x", title="Evening", **metadata):
    metadata = Metadata(titles=(Title(title),), **metadata)
    store.put(id, Document.from_description(Description(metadata=metadata, layers=LAYERS, segments=segments)))


def found(store, text, **fields):
    return [hit.segment for hit in search(store, SearchQuery(text, **fields)).hits]


def shown(store, text):
    """The first hit's snippet, and the words that it marks."""
    hit = search(store, SearchQuery(text)).hits[0]
    return hit.snippet, [hit.snippet[start:end] for start, end in hit.marks]


def test_words_run_on_across_captions_of_one_layer_and_language(store):
    put(
        store,
        said("a", 0, 2, "They opened the new"),
        said("b", 2.5, 4, "harbour bridge on", notes=[Note("Mayor", "who")]),
        said("c", 4, 6, "Monday, in the rain."),
        said("d", 30, 32, "Then came the old"),
        said("e", 40, 42, "ferry"),
        said("fr", 42, 44, "port", "fr"),
        said("other", 42, 44, "boat", layer="subtitles"),
    )
    answers = {
        '"new harbour bridge"': ["a"],
        '"the new harbour bridge on monday in"': ["a"],
        '"new harb"*': ["a"],
        '"harbour bridge"': ["b"],
        '"new bridge"': [],
        "bridges opening": ["a"],
        "rain harbour": ["b"],
        "harbour the": ["b"],
        'opened "bridge on monday"': ["a"],
        "bridge": ["b"],
        "mayor bridge": ["b"],
        '"old ferry"': [],
        "old ferry": [],
        '"ferry port"': [],
        "ferry boat": [],
        "port boat": [],
    }
    assert {text: found(store, text, order="time") for text in answers} == answers
    assert shown(store, '"new harbour bridge"') == (
        "They opened the new harbour bridge on",
        ["new harbour bridge"],
    )
    assert shown(store, "opens") == ("They opened the new", ["opened"])


def test_a_correction_reaches_the_captions_before_it(store):
    put(store, said("a", 0, 2, "the new"), said("b", 2, 4, "arbour"))
    store.edit("x", lambda document: document.change_segment(said("b", 2, 4, "harbour")))
    assert (found(store, '"new harbour"'), found(store, '"new arbour"')) == (["a"], [])
    assert not check(store)


def test_one_search_spans_what_is_said_written_and_shown(store):
    put(
        store,
        written("logo", 0, 600, "NEWS 24"),
        segment("seen", "depiction", 8, 20, "ship"),
        written("name", 10, 14, "Ada Marsh"),
        said("cue", 11, 16, "The harbour is closed"),
        said("later", 100, 104, "Ada Marsh on the harbour"),
    )
    answers = {
        "ship harbour": ["cue"],
        'written:"ada marsh" said:harbour shown:ships': ["cue"],
        '"ada marsh" harbour': ["later", "cue"],
        "ship marsh": ["name"],
        "news closed": ["cue"],
        "SAID:marsh": ["later"],
        "written:harbour": [],
        "said:caption": [],
        "said:evening harbour": [],
    }
    assert {text: found(store, text) for text in answers} == answers
    assert found(store, "marsh", only="written") == ["name"]
    assert found(store, "marsh harbour", only="said") == ["later"]
    assert found(store, None, only="written") == ["logo", "name"]
    assert shown(store, "ship closed") == ("The harbour is closed · ship", ["closed", "ship"])


def test_a_snippet_marks_a_word_only_where_it_was_asked_for(store):
    seen, name = segment("seen", "depiction", 0, 9, "ship"), written("name", 0, 9, "Ship Inn")
    put(store, seen, name, said("cue", 1, 3, "A ship is in"))
    assert shown(store, "said:in shown:ship") == ("A ship is in · ship", ["in", "ship"])
    assert shown(store, "said:in written:ship") == ("A ship is in · Ship Inn", ["in", "Ship"])


def test_words_find_the_shots_and_scenes_in_which_they_are_said_written_or_shown(store):
    put(
        store,
        segment("scene", "scene", 0, 30),
        segment("quay", "shot", 0, 12),
        segment("town", "shot", 12, 20),
        segment("aerial", "shot", 20, 30, text="Harbour"),
        segment("seen", "depiction", 8, 12, "ship"),
        said("cue", 11, 16, "The old harbour is closed"),
        written("name", 17, 20, "Ada Marsh"),
        segment("noted", "event", 1, 2, "storm"),
    )
    answers = {
        "ship": ["quay"],
        "harbour": ["aerial", "quay", "town"],
        "ship harbour": ["quay"],
        "shown:ship said:harbour evening": ["quay"],
        "written:marsh": ["town"],
        "ship marsh": [],
        "storm": [],
    }
    assert {text: found(store, text, kinds="shot") for text in answers} == answers
    assert found(store, "ship harbour", kinds="scene") == ["scene"]
    assert found(store, None, kinds="shot", only="said") == ["quay", "town"]
    assert found(store, "harbour", kinds="shot", order="duration", max_duration=10) == ["town", "aerial"]
    assert found(store, "harbour", kinds="shot", descriptions="other") == []
    result = search(store, SearchQuery("closed", kinds="shot", descriptions="x", limit=1, facets=True))
    assert (result.total, result.facets["kind"]) == (2, [("shot", 2)])
    assert (result.hits[0].snippet, result.hits[0].marks) == ("The old harbour is closed", [(19, 25)])


def test_the_shots_of_a_common_word_are_read_only_as_far_as_the_page(store, monkeypatch):
    shots = [segment(f"s{n}", "shot", 10 * n, 10 * n + 5 + (n == 3)) for n in range(12)]
    put(store, *shots, *(said(f"c{n}", 10 * n, 10 * n + 2, "ship" + "s" * (n < 9)) for n in range(12)))
    monkeypatch.setattr(engine, "COUNTED", 0)
    result = search(store, SearchQuery("ship", kinds="shot", offset=2, limit=2))
    assert ([hit.segment for hit in result.hits], result.exact) == (["s11", "s0"], False)
    assert found(store, "ship", kinds="shot", min_duration=6, limit=1) == ["s3"]
    assert found(store, "ship", kinds="shot", order="-duration", limit=1) == ["s3"]
    monkeypatch.setattr(containers, "MOST_HITS", 11)
    with pytest.raises(LimitError, match="over 11 segments"):
        found(store, "ship", kinds="shot", order="duration")


def line(id, words, x, y, start=None, end=None):
    timed = written(id, start or 0, end or 0, words)
    return replace(timed, kind="text", label=None, span=end and timed.span, region=Box(x, y, 100, 20))


def test_a_phrase_runs_on_into_the_line_below(store):
    put(
        store,
        line("second", "Harbour", 20, 34, 1, 5),
        line("first", "The New", 0, 10, 2, 5),
        line("third", "Bridge", 10, 58, 2, 5),
        line("aside", "Live", 300, 34, 2, 5),
        line("far", "Tonight", 10, 200, 2, 5),
        line("later", "Ferry", 10, 82, 5, 9),
    )
    answers = {
        '"new harbour bridge"': ["first"],
        'written:"harbour bridge"': ["second"],
        **{text: [] for text in ('said:"new harbour"', '"new live"', '"bridge tonight"', '"bridge ferry"')},
        '"harbour the"': [],
        "new said:harbour": [],
    }
    assert {text: found(store, text) for text in answers} == answers
    assert shown(store, '"new harbour"') == ("The New Harbour", ["New Harbour"])


def test_all_that_a_still_shows_is_one_moment(store):
    shot, seen = (replace(segment(*each, 0, 0), span=None) for each in (("s", "shot"), ("d", "depiction")))
    put(store, shot, replace(seen, label="slide"), line("a", "Path", 0, 0), line("b", "Semantics", 0, 90))
    assert found(store, "path semantics") == ["a"]
    assert found(store, "shown:slide written:semantics") == ["d"]
    assert found(store, "slide path", kinds="shot") == ["s"]


def test_an_internal_note_finds_its_own_segment_and_shows_nowhere(store):
    secret = Note("embargoed", internal=True)
    put(store, said("a", 0, 2, "one"), said("b", 2, 4, "two", notes=[secret]))
    assert found(store, "embargoed") == ["b"]
    assert found(store, "one embargoed") == found(store, "said:embargoed") == []
    assert shown(store, "embargoed") == ("two", [])


def test_words_are_found_in_their_forms_by_their_own_language(store):
    texts = {
        "en": ("The miners were striking", "en-GB"),
        "fr": ("Les chevaux sont arrivés", "fre"),
        "de": ("In den Häusern", None),
        "es": ("Las canciones", "es"),
        "ru": ("Перед новой забастовкой", "ru"),
        "ja": ("東京の新しい", "ja"),
    }
    captions = [said(id, n * 10, n * 10 + 2, *text) for n, (id, text) in enumerate(texts.items())]
    put(store, *captions, said("on", 52, 54, "橋です", "ja"), title="Brücken", languages=("ger",))
    answers = {
        "strikes miner": ["en"],
        '"strikes"': [],
        '"striking"': ["en"],
        "cheval arrivée": ["fr"],
        "cheval arrivee": ["fr"],
        "haus": ["de"],
        "canción": ["es"],
        "новая забастовка": ["ru"],
        "新しい橋": ["ja"],
    }
    assert {text: found(store, text) for text in answers} == answers
    assert search(store, SearchQuery("brücke")).programme_total == 1
    assert shown(store, "HAUS") == ("In den Häusern", ["Häusern"])


def test_the_most_relevant_come_first(store):
    texts = {
        "form": "harbours",
        "passing": "and so after a long day we all went down to the harbour for a while",
        "brief": "the harbour bridge",
        "apart": "bridge over this old harbour",
        "repeated": "harbour lights and harbour walls",
    }
    put(store, *(said(id, n * 10, n * 10 + 2, text) for n, (id, text) in enumerate(texts.items())))
    assert found(store, "harbour") == ["repeated", "brief", "apart", "passing", "form"]
    assert found(store, "bridge over") == ["apart"]
    assert found(store, "harbour bridge") == ["brief", "apart"]
    assert found(store, "harbour", order="time") == list(texts)


def test_a_snippet_is_plain_text_around_the_matches(store):
    filler = " and so on" * 40
    put(store, said("a", 0, 2, f"{filler} 🚢 <b>Straße</b>\ncafe\u0301s{filler} ferry"))
    snippet, marked = shown(store, "strasse cafe ferries")
    assert marked == ["Straße", "cafe\u0301s", "ferry"]
    assert snippet.startswith("…") and "🚢 <b>Straße</b> caf" in snippet and len(snippet) < 250


def test_placed_words_are_the_words():
    chance = random.Random(3)
    for _ in range(300):
        text = "".join(
            chance.choices(["a", "É", "ß", " ", "-", "東", "が", "ﬁ", "\u0301", "\u00ad", "🚢", "한"], k=12)
        )
        assert [word for word, _, _ in placed_words(text)] == words_of(text)
        assert all(word in words_of(text[start:end]) for word, start, end in placed_words(text))


WORDS = ["the", "strike", "strikes", "striking", "harbour", "new", "news", "chevaux", "cheval", "東"]


def random_segments(chance):
    def words(most):
        return " ".join(chance.choices(WORDS, [6, *[1] * 9], k=chance.randint(1, most)))

    for track, (layer, language) in enumerate(
        [("transcript", None), ("transcript", "fr"), ("subtitles", "en")]
    ):
        start = 0
        for n in range(12):
            end = start + chance.randint(1, 4)
            yield said(f"c{track}-{n}", start, end, words(7), language, layer)
            start = end + chance.choice([0, 0, 1, 3, 4, 20])
    for n in range(6):
        starts = [chance.randrange(80) for _ in range(3)]
        spans = [(start, start + chance.choice([0, 3, 12])) for start in starts]
        yield written(f"w{n}", *spans[0], words(3))
        yield segment(f"s{n}", "shot", *spans[1], text=words(2))
        yield segment(f"e{n}", "event", *spans[2], "strike")


def random_query(chance):
    def term():
        word, phrase = chance.choice(WORDS), " ".join(chance.choices(WORDS[:5], k=chance.randint(1, 3)))
        typed = chance.choice(
            [word, word, word, f'"{phrase}"', f'"the {word}"', f'"{phrase}"*', f"{word[:3]}*"]
        )
        return chance.choice([*[""] * 9, "said:", "written:", "shown:"]) + typed

    return SearchQuery(
        " ".join(term() for _ in range(chance.randint(1, 3))),
        only=chance.choice([(), (), (), "said", ("written", "shown")]),
        offset=chance.choice([0, 0, 4]),
        limit=chance.choice([2, 10, 200]),
    )


def test_random_searches_give_the_hits_and_order_of_a_plain_reading(store):
    chance = random.Random(17)
    for id, title in {"x": "Evening", "y": "The news", "z": "Harbour news"}.items():
        put(store, *random_segments(chance), id=id, title=title)
    descriptions = [store.description(id) for id in "xyz"]
    for _ in range(50):
        query = random_query(chance)
        readings = [Reading(d, s, query) for d in descriptions for s in sorted(d.standing, key=key_order)]
        wanted = sorted((each for each in readings if each.is_hit), key=lambda each: each.rank)
        page = [(each.description.id, each.segment.id) for each in wanted][query.offset :][: query.limit]

        counted = search(store, replace(query, facets=True))
        assert [(hit.description, hit.segment) for hit in counted.hits] == page, query
        assert (counted.total, counted.exact) == (len(wanted), True)
        assert dict(counted.facets["kind"]) == Counter(each.segment.kind for each in wanted)
        assert all(hit.marks for hit in counted.hits)

        with (  # as in a large archive
            patch.object(engine, "COUNTED", 0),
            patch.object(ranking, "_MOST_READ_WHOLE", 0),
            patch.object(text, "FEW_PROGRAMMES", 1),
        ):
            assert search(store, query).hits == counted.hits, query
