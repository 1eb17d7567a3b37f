"""Exports added to the archive that they came from: through the library, the command line and HTTP."""

import re

import pytest

import tocai
from tests.returning.films import CAPTIONED, FILM, stated
from tests.server.serving import WRITER, client_of
from tests.support import told
from tocai.cli.main import main
from tocai.errors import InputError
from tocai.mapping.document import Document
from tocai.mapping.formats import FORMATS
from tocai.model import Description, Identifier, Metadata, Span, Title

WITH_SEGMENTS = [name for name in FORMATS if name not in ("dc", "inventory", "mods")]


@pytest.fixture
def archive(tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.store.put("film", Document.from_description(CAPTIONED))
        yield archive


def saved(path, data, old=b"", new=b""):
    assert old in data
    path.write_bytes(data.replace(old, new, 1) if old else data)
    return path


@pytest.mark.parametrize("format", WITH_SEGMENTS)
def test_an_export_under_any_name_makes_no_revision(archive, tmp_path, format):
    path = saved(tmp_path / "notes.txt", archive.export("film", format).data)
    archive.edit("film").merge_with_next("s1")
    for options in ({"into": "film"}, {})[: 1 if format == "opencast" else 2]:  # that one names no programme
        assert told(archive.add(path, **options)) == [("skipped", "film")]
    assert (len(archive.list()), len(archive.history("film"))) == (1, 2)


def test_a_file_is_edited_again_undone_and_added_again(location, tmp_path):
    with tocai.Archive(location) as archive:
        archive.store.put("film", Document.from_description(FILM))
        data = archive.export("film", "csv").data
        (folder := tmp_path / "desk").mkdir()

        def label():
            return archive.description("film").by_id["e2"].label

        [outcome] = archive.add(saved(folder / "a.csv", data, b"corner", b"foul"))
        assert (outcome.status, outcome.notices) == ("updated", ("changed the label of event e2 to 'foul'",))
        archive.add(saved(folder / "a.csv", data, b"corner", b"throw"))
        assert (label(), len(archive.history("film"))) == ("throw", 3)

        [outcome] = archive.add(saved(tmp_path / "another's.csv", data, b"corner", b"save"))
        assert (label(), outcome.status) == ("throw", "skipped") and "since the export" in outcome.notices[0]

        archive.restore("film", 1)
        assert told(archive.add(folder)) == [("skipped", "film")] and label() == "corner"
        assert told(archive.add(folder / "a.csv")) == [("updated", "film")] and label() == "throw"
        archive.add(tmp_path / "another's.csv", replace=True)
        assert label() == "save"


def test_a_segment_that_was_added_and_then_removed_stays_removed(archive, tmp_path):
    data = archive.export("film", "csv").data + b"x1,event,foul,3,4\r\n"
    archive.add(saved(tmp_path / "a.csv", data))
    archive.edit("film").remove("x1")
    assert told(archive.add(tmp_path / "a.csv", saved(tmp_path / "b.csv", data))) == [("skipped", "film")] * 2
    assert stated(archive.description("film")) == stated(CAPTIONED)


def test_a_time_outside_the_media_refuses_the_file(archive, tmp_path):
    data = archive.export("film", "srt").data + b"\n6\n00:02:00,000 --> 00:02:01,000\nLate\n"
    with pytest.raises(InputError, match=r"a\.srt: .* outside the media"):
        archive.add(saved(tmp_path / "a.srt", data), into="film")


def test_another_programmes_export_is_merged_as_a_layer(archive, tmp_path):
    (tmp_path / "other.json").write_text(
        '{"shots": [{"start": 0, "end": 10.01}, {"start": 10.01, "end": 15}]}'
    )
    archive.add(tmp_path / "other.json")
    path = saved(tmp_path / "cuts.csv", archive.export("other", "csv").data)
    assert told(archive.add(path, into="film")) == [("merged", "film")]
    assert [each.layer for each in archive.description("film").of_kind("shot")].count("shots") == 6


def test_an_answers_excerpt_corrects_its_own_segments_and_deletes_none(archive, tmp_path):
    [excerpt] = archive.excerpts([{"description": "film", "segment": "e1"}])
    for format, old, new in (("json", "goal", "save"), ("eaf", "goal", "miss")):
        archive.restore("film", 1)
        archive.add(
            saved(tmp_path / f"a.{format}", tocai.export(excerpt, format).data, old.encode(), new.encode())
        )
        film = archive.description("film")
        assert (film.by_id["e1"].label, len(film.standing)) == (new, len(CAPTIONED.standing))


def test_a_merge_on_the_command_line_outlives_a_new_analysis(match, match_archive, tmp_path, capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--archive", str(match_archive)]) == 0
        return "".join(capsys.readouterr())

    def shots():
        with tocai.Archive(match_archive) as archive:
            return [each.span for each in archive.description("match").of_kind("shot")]

    first, second, *rest = shots()
    run("export", "match", "-o", path := tmp_path / "cut.eaf")
    assert "skipped match" in run("add", path)
    text = path.read_text()
    one, other = re.findall(r"<ANNOTATION>.*</ANNOTATION>", text[text.index('TIER_ID="shot"') :])[:2]
    end = re.compile(r'TIME_SLOT_REF2="\w+"')
    path.write_text(text.replace(one, end.sub(end.search(other)[0], one)).replace(other, ""))
    assert "merged shots s1, s2" in run("add", path)
    run("add", match.path, "--again")
    assert shots() == [Span(first.start, second.end), *rest]


def test_an_upload_with_no_name_is_a_correction(archive):
    with client_of(archive.store.location) as client:
        data = archive.export("film", "otio").data.replace(b'"name":"corner"', b'"name":"foul"', 1)
        for status in ("updated", "skipped"):
            reply = client.post("/api/descriptions", content=data, headers=WRITER)
            assert reply.is_success and status in reply.text, reply.text
    assert (archive.description("film").by_id["e2"].label, len(archive.history("film"))) == ("foul", 2)


@pytest.mark.parametrize("format", ["pbcore", "ebucore"])
def test_a_record_that_is_exported_over_its_source_and_retitled_doubles_no_part(archive, tmp_path, format):
    metadata = Metadata(titles=(Title("Quay"),), identifiers=(Identifier("T-1", "Vault"),))
    path = saved(tmp_path / "record.xml", tocai.export(Description(metadata=metadata), format).data)
    archive.add(path, into="film")
    assert told(archive.add(saved(path, archive.export("film", format).data))) == [("skipped", "film")]
    archive.add(saved(path, path.read_bytes(), b"Quay", b"Pier"))
    film = archive.description("film")
    assert (film.title, stated(film)) == ("Pier", stated(CAPTIONED))


def test_a_folder_of_exports_changes_nothing_and_two_programmes_of_one_film_stay_two(archive, tmp_path):
    archive.store.put("empty", Document.from_description(Description()))
    (folder := tmp_path / "out").mkdir()
    saved(folder / "empty.csv", archive.export("empty", "csv").data)
    saved(folder / "copy.xml", archive.export("film").data)
    assert told(archive.add(folder)) == [("skipped", "film"), ("skipped", "empty")]
    saved(folder / "film.xml", archive.export("film").data)
    saved(folder / "copy.xml", tocai.export(FILM).data)
    assert told(archive.add(folder))[:2] == [("added", "copy"), ("skipped", "film")]


def test_like_captions_that_come_together_are_two_tracks(tmp_path):
    data = tocai.export(CAPTIONED, "srt").data
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.store.put("film", Document.from_description(FILM))
        paths = saved(tmp_path / "us.srt", data), saved(tmp_path / "uk.srt", data, b"Good", b"Fine")
        assert told(archive.add(*paths, into="film")) == [("merged", "film")] * 2
