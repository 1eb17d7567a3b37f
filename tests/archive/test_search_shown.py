"""Search by embeddings, on made-up ones: filters, counts and pages, and the index as a cache."""

import random
import shutil
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from tocai.archive import views
from tocai.archive.backup import backup
from tocai.archive.commit import Attachments
from tocai.archive.maintenance import check
from tocai.archive.store import Store
from tocai.errors import InputError
from tocai.mapping.document import Document
from tocai.model import ColourLayout, Description, Layer, Media, Note, Segment, Span
from tocai.model.embeddings import packed, text_probe
from tocai.model.views import Views
from tocai.queries.search import view_index
from tocai.queries.search.engine import SearchQuery, search
from tocai.queries.search.shown import Embeddings
from tocai.queries.search.view_index import ViewIndex

THINGS = ("ship", "dog", "tree")


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


*_MEANINGS, NOTHING = np.linalg.qr(np.random.default_rng(0).normal(size=(768, 4)))[0].T.astype(np.float32)
MEANINGS = dict(zip(THINGS, _MEANINGS, strict=True))


def programme(shots, *, model="m", media="a", more=()):
    """`shots` lists each shot's views as a thing and how clear it is, from 0 to 1. A view lasts 2 seconds."""
    seen = [view for shot in shots for view in shot]
    edges = [2 * int(count) for count in np.cumsum([0, *map(len, shots)])]
    layout = ColourLayout((9,) * 6, (9,) * 3, (9,) * 3)
    segments = [
        Segment(f"s{n}", "shot", Span(*edges[n - 1 : n + 1]), colour_layout=layout)
        for n in range(1, len(edges))
    ]
    description = Description(
        duration=Fraction(edges[-1]),
        media=Media(sha256=media * 64),
        layers=(Layer("pictures", "detected", "tocai", settings=(("model", model),)),) if model else (),
        segments=(*segments, *more),
    )
    vectors = np.array([clear * MEANINGS[thing] + (1 - clear**2) ** 0.5 * NOTHING for thing, clear in seen])
    times = (2000 * np.arange(len(seen))[:, None] + [0, 1000, 2000]).astype("<i8").tobytes()
    found = Views(model, model, times, packed(vectors, np.full(len(seen), 0.1, np.float32)).tobytes())
    return Document.from_description(description), Attachments(views=found if model else None)


def put(store, id, shots, **options):
    document, attachments = programme(shots, **options)
    store.put(id, document, attachments=attachments)


def asker(store):
    index = ViewIndex(store)

    def ask(shows=None, text=None, **fields):
        prober = shows and (lambda *_: text_probe(MEANINGS[shows], scale=100, floor=5))
        return search(store, SearchQuery(text, shows=shows, **fields), Embeddings(index, prober))

    return ask


def places(result):
    return [(hit.description, hit.segment, hit.thumbnail) for hit in result.hits]


def test_packing_keeps_the_likeness_above_the_background():
    chance = np.random.default_rng(1)
    spiked = unit(chance.normal(size=(50, 768)) + 20 * np.eye(768)[7])  # as the model's vectors are
    backgrounds = chance.uniform(-0.1, 0.2, 49).astype(np.float32)
    probe = text_probe(spiked[0], scale=100, floor=0)
    scores = packed(spiked[1:], backgrounds).astype(int) @ probe.vector * probe.unit
    assert scores == pytest.approx(100 * (spiked[1:] @ spiked[0] - backgrounds), abs=0.3)


def test_hits_counts_and_pages_are_those_of_a_plain_scan(store, monkeypatch):
    monkeypatch.setattr(view_index, "_SHARD_VIEWS", 40)
    chance = random.Random(0)
    strengths = iter(chance.sample([n / 100 for n in range(17, 100)] + [0.05] * 70, 153))
    archive = {
        f"p{n}": [
            [(chance.choice(THINGS), next(strengths)) for _ in range(chance.randint(1, 3))] for _ in range(7)
        ]
        for n in range(7)
    }
    for id, shots in archive.items():
        put(store, id, shots)

    def scan(wanted=lambda id, shot: True):
        found = []
        for id, shots in archive.items():
            for number, shot in enumerate(shots, 1):
                before = sum(map(len, shots[: number - 1]))
                ships = [
                    (clear, 2 * n + 1) for n, (thing, clear) in enumerate(shot, before) if thing == "ship"
                ]
                if ships and max(ships)[0] > 0.15 and wanted(id, shot):
                    found.append((-max(ships)[0], id, f"s{number}", max(ships)[1]))
        return [each[1:] for each in sorted(found)]

    ask = asker(store)
    assert len(scan()) > 10
    assert places(ask("ship")) == scan()
    assert places(ask("ship", min_duration=4)) == scan(lambda _, shot: len(shot) > 1)
    assert places(ask("ship", descriptions=["p1", "p5"])) == scan(lambda id, _: id in ("p1", "p5"))
    assert places(ask("ship", order="time")) == sorted(scan())
    page = ask("ship", offset=4, limit=3, facets=True)
    assert (places(page), page.total, page.exact) == (scan()[4:7], len(scan()), True)
    assert page.facets["kind"] == [("shot", len(scan()))]


def test_words_are_found_only_while_the_thing_is_shown(store):
    said = [
        Segment(f"c{at}", "segment", Span(at, at + 1), "caption", notes=(Note(words),))
        for at, words in ((0, "the harbour"), (6, "another harbour"), (9, "hello"))
    ]
    put(store, "p", [[("dog", 0.9)] * 3, [("ship", 0.5), ("ship", 0.7)]], more=said)
    assert places(asker(store)("ship", "harbour")) == [("p", "c6", 7)]
    assert places(asker(store)("ship", "harbour", kinds="shot")) == places(asker(store)("ship"))
    assert places(asker(store)("dog", "hello", kinds="shot")) == []


def test_a_concept_is_found_where_it_is_depicted_though_its_views_fall_short(store):
    depicted = [
        Segment("d1", "depiction", Span(0, 2), "Ship"),
        Segment("d2", "depiction", Span(4, 6), "Ship"),
    ]
    put(store, "p", [[("ship", 0.12)], [("dog", 0.9)], [("ship", 0.9)]], more=depicted)
    ask = asker(store)
    assert places(ask("ship")) == [("p", "s3", 5), ("p", "s1", 0)]
    assert places(ask("ship", end=3)) == [("p", "s1", 0)]


def test_a_cut_that_is_moved_a_little_brings_in_nothing_from_the_next_shot(store):
    document, attachments = programme([[("dog", 0.9)], [("ship", 0.9)]])
    store.put("p", document, attachments=attachments)
    ask = asker(store)
    assert places(ask("ship")) == [("p", "s2", 3)]
    cut = Fraction(21, 10)
    shots = (Segment("first", "shot", Span(0, cut)), Segment("second", "shot", Span(cut, 4)))
    store.put("p", Document.from_description(replace(document.description, segments=shots)))
    assert places(ask("ship")) == [("p", "second", 3)]


def test_each_revision_finds_the_views_of_its_own_media_and_model(store, tmp_path):
    put(store, "other", [[("tree", 0.5)]])
    ask = asker(store)

    def shown(ask=ask):
        return [thing for thing in THINGS if ask(thing, descriptions=["p"]).total]

    put(store, "p", [[("ship", 0.9)]])
    put(store, "p", [[("dog", 0.9)]], media="b")
    put(store, "p", [[("tree", 0.9)]], model="newer")
    put(store, "p", [[("tree", 0.9)]], model=None)
    assert shown() == []
    for revision, thing in enumerate(THINGS, 1):
        store.restore("p", revision)
        assert shown() == [thing]
    assert places(ask("tree")) == [("p", "s1", 1), ("other", "s1", 1)]
    backup(store, tmp_path / "copy")
    store.remove("p")
    assert (shown(), check(store)) == ([], [])
    with Store(tmp_path / "copy") as copy:
        assert shown(asker(copy)) == ["tree"]


def test_views_that_come_after_their_layer_reach_those_who_follow_the_log(store):
    document, attachments = programme([[("ship", 0.9)]])
    store.put("p", document)
    ask = asker(store)
    assert views.are_lacking(store.database, store.description("p"))
    with pytest.raises(InputError, match="--with pictures"):
        ask("ship")
    store.edit("p", lambda _: None, attachments=attachments)
    assert not views.are_lacking(store.database, store.description("p"))
    assert ask("ship").total == 1


def test_the_cache_may_be_damaged_or_deleted_and_keeps_nothing_stale(store):
    put(store, "p", [[("ship", 0.9)]])
    assert asker(store)("ship").total == 1
    [file] = (store.cache_dir / "views").iterdir()
    file.write_bytes(file.read_bytes()[:200])
    assert asker(store)("ship").total == 1
    put(store, "q", [[("ship", 0.9)]])
    assert asker(store)("ship").total == 2
    assert not file.exists()
    shutil.rmtree(store.cache_dir / "views")
    assert asker(store)("ship").total == 2


def test_likeness_goes_by_embeddings_and_still_reaches_programmes_without_them(store):
    put(store, "p", [[("ship", 0.9)], [("dog", 0.9)], [("tree", 0.9), ("ship", 0.8)]])
    put(store, "plain", [[("dog", 0.9)]], model=None)
    found = asker(store)(like="p#s1")
    assert (places(found), found.total) == ([("plain", "s1", None), ("p", "s3", 7), ("p", "s2", 3)], 3)
    assert [hit.distance for hit in found.hits] == pytest.approx([0, 0.037, 1.62], abs=0.01)
