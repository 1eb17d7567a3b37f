"""The layer `pictures`: choosing views, reading a vocabulary, and the whole of it with the real model."""

import json
import shutil
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest
from lxml import etree

import tocai
from tests.server.serving import client_of
from tests.support import official_schema, require
from tocai.cli.main import main
from tocai.errors import InputError, ModelError, UnavailableError
from tocai.extractors import pretrained, recipes
from tocai.extractors.recipes import choose_settings
from tocai.extractors.spool import Spool
from tocai.extractors.views.choice import views_of
from tocai.extractors.vocabulary import Concept, as_list, concepts_in
from tocai.model import Segment, Span
from tocai.model.layering import Timeline


def picture(seed):
    return np.random.default_rng(seed).integers(0, 256, (18, 32, 3), np.uint8)


def views_in(pictures, *gradual):
    grids = Spool(np.uint8)
    grids.append(np.array(pictures))
    times = [Fraction(n, 2) for n in range(len(pictures))]
    transitions = Timeline(Segment("t", "transition", span) for span in gradual)
    return views_of(Span(0, times[-1] + Fraction(1, 2)), times, grids, transitions)


def test_a_shot_has_a_view_for_each_picture_that_stays():
    views = views_in([picture(0)] * 200 + [picture(1)] * 6 + [picture(2)] * 10)
    assert [view.span for view in views] == [Span(0, 100), Span(100, 103), Span(103, 108)]


def test_ceaseless_change_costs_a_bounded_number_of_views():
    assert len(views_in([picture(n) for n in range(120)])) == 40


def test_a_flash_a_dissolve_or_a_blank_stands_for_no_view():
    [view] = views_in([picture(0), picture(0), picture(1)])
    assert view.sample < 2
    [view] = views_in([picture(0), picture(0), picture(1)], Span(0, Fraction(3, 5)))
    assert view.sample == 2
    assert views_in([np.full((18, 32, 3), 16, np.uint8)] * 9) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_vocabulary_reads_the_same_however_it_is_saved(tmp_path, encoding):
    file = tmp_path / "concepts.txt"
    text = "# Ours\r\n[Boats]\r\n ferry ,ark\r\n\r\ncafé terrace:\tthe terrace of a café\r\n-: a queue\r\n"
    file.write_bytes(text.encode(encoding))
    found = concepts_in(str(file))
    assert found == [
        Concept(("ferry",), "a ferry", "[boats]"),
        Concept(("ark",), "an ark", "[boats]"),
        Concept(("café terrace",), "the terrace of a café"),
        Concept((), "a queue"),
    ]
    assert as_list(found) == as_list(found[::-1]) and set(concepts_in(as_list(found))) == set(found)


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "names none"), (b"ship\n: x", "line 2"), (None, "cannot read")]
)
def test_a_bad_vocabulary_is_refused_before_anything_is_decoded(tmp_path, data, message):
    if data is not None:
        (tmp_path / "concepts.txt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        tocai.analyze(tmp_path / "absent.mp4", settings={"concepts": str(tmp_path / "concepts.txt")})


@pytest.fixture(scope="module")
def clips(shared):
    require(find_spec("torch"), "the extra content")
    return [shared / "content/pictures" / name for name in ("dev_04.mp4", "dev_06.mp4")]


@pytest.fixture(scope="module")
def analysed(clips, tmp_path_factory):
    """A camel and a reef. The layer comes later for the one, and at once for the other."""
    folder = tmp_path_factory.mktemp("pictures") / "archive"
    with tocai.Archive(folder) as archive:
        archive.add(clips[0])
        assert [each.status for each in archive.add(*clips, with_layers="pictures", workers=1)] == [
            "updated",
            "added",
        ]
    return folder


@pytest.fixture
def archive(analysed, tmp_path):
    with tocai.Archive(shutil.copytree(analysed, tmp_path / "archive")) as archive:
        yield archive


def test_a_description_finds_its_picture_and_an_absent_thing_nothing(archive, capsys):
    found = archive.search(shows="Someone swimming under water")
    assert {hit.description for hit in found.hits} == {"dev_06"}
    assert archive.search(shows="an aeroplane").total == 0
    main(["search", "--shows", "a dromedary", "--format", "json", "--archive", archive.store.location])
    hit = json.loads(capsys.readouterr().out)["hits"][0]
    assert (hit["description"], hit["kind"]) == ("dev_04", "shot")
    assert hit["start"] <= hit["thumbnail"] < hit["end"]
    with client_of(archive.store.location, public=True) as client:
        assert client.get("/api/search", params={"shows": "a dromedary"}).json()["hits"][0] == hit
        assert client.get("/api/descriptions/dev_04/thumbnail", params={"t": hit["thumbnail"]}).is_success


def test_concepts_are_valid_annotations_that_search_and_sparql_find(archive, shared):
    assert {hit.description for hit in archive.search("camel").hits} == {"dev_04"}
    things = {
        row["thing"] for row in archive.sparql("SELECT * { ?shot a tocai:Shot ; tocai:depicts ?thing }")
    }
    assert {"camel", "coral reef"} <= things <= {"camel", "desert", "sunset", "coral reef", "diver", "fish"}
    official_schema(shared, "mpeg7/mpeg7-v2.xsd").assertValid(etree.fromstring(archive.store.xml("dev_04")))


def test_an_own_concept_is_found_and_a_rejection_outlives_it(archive, clips, tmp_path):
    before = archive.description("dev_04").of_kind("depiction")
    for segment in before:
        if segment.label == "camel":
            archive.edit("dev_04").remove(segment.id)
    assert archive.add(clips[0], with_layers="pictures")[0].status == "skipped"
    (tmp_path / "own.txt").write_text("Karawane: a caravan of camels in the desert")
    archive.add(clips[0], with_layers="pictures", settings={"concepts": str(tmp_path / "own.txt")})
    after = archive.description("dev_04").of_kind("depiction")
    assert {s.label for s in after} == {s.label for s in before} - {"camel"} | {"Karawane"}
    assert archive.add(clips[0], with_layers="pictures")[0].status == "skipped"
    (tmp_path / "own.txt").unlink()
    archive.add(clips[0], with_layers="pictures", again=True)
    assert b"caravan" not in archive.as_visitor().export("dev_04").data
    assert archive.description("dev_04").of_kind("depiction") == after


def test_an_exported_layer_gets_the_same_embeddings_back_from_its_media(archive, clips, tmp_path):
    (tmp_path / "reef.xml").write_bytes(archive.store.xml("dev_06"))
    with tocai.Archive(tmp_path / "other") as other:
        other.add(tmp_path / "reef.xml", id="dev_06")
        other.add(clips[1])
        other.add(clips[1], with_layers="pictures", workers=2)
        assert other.search(shows="a reef").hits == archive.search(shows="a reef").hits != []


def test_a_still_is_embedded_and_an_image_finds_what_is_like_it(archive, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(archive.media.thumbnail("dev_06", 1))
    archive.add(tmp_path / "photo.jpg", with_layers="pictures")
    assert ("photo", 0) in [(hit.description, hit.thumbnail) for hit in archive.search(shows="coral").hits]
    assert "coral reef" in {s.label for s in archive.description("photo").of_kind("depiction")}
    alike = [hit.description for hit in archive.search(like=tmp_path / "photo.jpg").hits]
    assert (alike[:2], alike[-1]) == (["photo", "dev_06"], "dev_04")


def test_a_model_in_a_folder_is_found_again_after_it_has_moved(clips, tmp_path, monkeypatch):
    from tocai.extractors.views import probes

    held, folder = pretrained.fetch("pictures", choose_settings(None)), tmp_path / "model"
    folder.mkdir()
    for file in held.iterdir():
        (folder / file.name).symlink_to(file)
    name = pretrained.public_name(str(folder))
    moved = folder.rename(tmp_path / "moved")
    pretrained.public_name.cache_clear()
    with pytest.raises(ModelError, match="TOCAI_PICTURE_MODEL") as refusal:
        probes.of_text("a ship", name, (str(folder),))
    assert str(tmp_path) not in str(refusal.value)
    monkeypatch.setenv("TOCAI_PICTURE_MODEL", str(moved))
    hub = choose_settings(None)["pictures"]
    found, expected = probes.of_text("a ship", name, (str(folder),)), probes.of_text("a ship", hub, (hub,))
    assert np.array_equal(found.vector, expected.vector)


def test_without_the_extra_a_description_is_refused_and_likeness_still_works(match_archive, monkeypatch):
    monkeypatch.setattr(recipes, "find_spec", lambda name: None)
    with tocai.Archive(match_archive) as archive:
        with pytest.raises(UnavailableError, match=r"tocai\[content\]"):
            archive.search(shows="a ship")
        assert archive.search(like=f"{archive.list()[0].id}#s1").hits
