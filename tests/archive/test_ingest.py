from pathlib import Path

import av
import numpy as np
import pytest

from tests.archive.samples import collection, pbcore, retitle, write, write_json, write_sound
from tests.support import told
from tocai.api.files import slug
from tocai.api.ingest import batch as ingest
from tocai.api.ingest import files as ingest_files
from tocai.api.ingest.batch import add_data
from tocai.archive.maintenance import check
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError

SRT = "1\n00:00:00,500 --> 00:00:01,500\nHello there\n"


@pytest.fixture
def archive(tmp_path):
    with Store(tmp_path / "archive") as store:
        yield store


def add(store, *paths, workers=1, **options):
    return list(ingest.add(store, paths, workers=workers, **options))


def test_media_then_a_log_into_it(store, tmp_path):
    sound, done = write_sound(tmp_path / "Cup Final.wav"), []
    assert told(add(store, sound, progress=lambda _, part: done.append(part))) == [("added", "cup-final")]
    assert done == sorted(done) and done[-1] == 1
    log = write_json(tmp_path / "goals.json")
    assert told(add(store, log, into="cup-final")) == [("merged", "cup-final")]
    assert told(add(store, log, into="cup-final")) == [("skipped", "cup-final")]
    add(store, write_json(log, "corner"), into="cup-final")
    assert [event.label for event in store.description("cup-final").of_kind("event")] == ["corner"]
    assert store.media_path("cup-final") == sound
    assert str(tmp_path).encode() not in store.xml("cup-final")
    assert check(store) == []


@pytest.mark.parametrize("workers", [1, 2])
def test_a_folder_with_bad_files_and_its_rerun(archive, tmp_path, workers):
    folder = tmp_path / "tapes"
    write_sound(folder / "a" / "clip.wav", 1, seconds=20)
    write_sound(folder / "b" / "clip.wav", 2)
    write(folder / "broken.mp4", "not a film")
    write(folder / "broken.xml", "<Mpeg7>")
    write(folder / "notes.txt", "remember, the milk\n")
    write(folder / ".hidden.json", "{"), write(folder / "._log.json", "{")
    write_json(folder / "log.json")
    first = {Path(o.source).relative_to(folder).as_posix(): o for o in add(archive, folder, workers=workers)}
    assert {name: outcome.status for name, outcome in first.items()} == {
        **dict.fromkeys(["a/clip.wav", "b/clip.wav", "log.json"], "added"),
        **dict.fromkeys(["broken.mp4", "broken.xml"], "failed"),
        **dict.fromkeys(["notes.txt", ".hidden.json"], "skipped"),
    }
    assert first["a/clip.wav"].id == "clip" and first["b/clip.wav"].id.startswith("clip-")
    assert all(first[name].message.startswith(str(folder / name)) for name in ("broken.mp4", "broken.xml"))
    head = archive.head()
    assert {outcome.status for outcome in add(archive, folder)} == {"skipped", "failed"}
    assert archive.head() == head


def test_a_rerun_does_not_read_media_again(archive, tmp_path, monkeypatch):
    sound = write_sound(tmp_path / "a.wav")
    add(archive, sound)
    monkeypatch.setattr("tocai.api.ingest.media.hash_file", None)
    monkeypatch.setattr(ingest_files, "analyse", None)
    assert told(add(archive, tmp_path)) == [("skipped", "a")]  # the archive itself lies in this folder


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "empty.xml", "bad.json", "nothing"])
def test_a_failed_add_creates_nothing(archive, tmp_path, name):
    for empty in ("empty.mp4", "empty.xml"):
        write(tmp_path / empty, "")
    write(tmp_path / "bad.json", '{"segments": [')
    (tmp_path / "nothing").mkdir()
    [outcome] = add(archive, tmp_path / name)
    assert outcome.status == "failed" and name in outcome.message and "\n" not in outcome.message
    assert not (tmp_path / "archive").exists()


def test_a_wrong_call_is_refused_before_any_work(archive, tmp_path):
    one, two = write_json(tmp_path / "1.json"), write_json(tmp_path / "2.json")
    for options in (
        {"id": "x", "into": "y"},
        {"id": "../x"},
        {"id": "x"},
        {"genre": "chess"},
        {"format": "x"},
    ):
        with pytest.raises(InputError):
            add(archive, one, two, **options)
    with pytest.raises(NotFoundError):
        add(archive, one, into="absent")
    assert not archive.exists


def test_a_different_file_never_replaces_its_namesake(archive, tmp_path):
    log = write_json(tmp_path / "log.json")
    add(archive, log)
    original = archive.xml("log")
    [other] = add(archive, namesake := write_json(tmp_path / "b" / "log.json", "corner"))
    assert other.status == "added" and other.id != "log"
    assert told(add(archive, namesake, id="log")) == [("failed", None)]
    assert told(add(archive, write_sound(tmp_path / "x.wav"), id="log")) == [("failed", None)]
    assert archive.xml("log") == original
    archive.remove("log")
    assert add(archive, write_json(tmp_path / "c" / "log.json", "penalty"))[0].id != "log"
    assert told(add(archive, log)) == [("added", "log")]
    assert told(add(archive, write_json(namesake, "foul"), id="log", replace=True)) == [("updated", "log")]
    assert archive.xml("log", 1) == original


def test_renamed_media_is_followed_though_another_file_took_its_name(archive, tmp_path):
    add(archive, sound := write_sound(tmp_path / "a.wav"))
    old = sound.rename(tmp_path / "old.wav")
    kept, new = add(archive, write_sound(sound, 1, seconds=4), old)
    assert (kept.status, kept.id, new.status) == ("relinked", "a", "added")
    assert (archive.media_path("a"), archive.media_path(new.id)) == (old, sound)


def test_analysing_again_keeps_what_people_did(archive, tmp_path):
    sound = write_sound(tmp_path / "a.wav")
    add(archive, sound, only=["peaks"])
    add(archive, write_json(tmp_path / "goals.json"), into="a")
    archive.edit("a", retitle("Mine"))
    assert told(add(archive, sound)) == [("updated", "a")]
    description = archive.description("a")
    assert description.title == "Mine" and description.of_kind("event") and description.of_kind("audio")
    assert told(add(archive, sound, again=True)) == [("updated", "a")]
    assert told(add(archive, write_sound(tmp_path / "b.wav", 1), into="a")) == [("failed", None)]


def test_an_undone_merge_is_not_skipped_and_undone_media_is_not_served(archive, tmp_path):
    add(archive, write_json(tmp_path / "a.json"))
    sound, captions = write_sound(tmp_path / "b.wav"), write(tmp_path / "b.srt", SRT)
    assert told(add(archive, sound, into="a") + add(archive, captions)) == [("merged", "a")] * 2
    archive.restore("a", 2)
    assert told(add(archive, captions)) == [("merged", "a")]
    archive.restore("a", 1)
    assert archive.media_path("a") is None and not archive.entry("a").has_media


@pytest.mark.parametrize("media_first", [True, False])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("export.xml", pbcore("Final", "tape/0042")),
        ("export.xml", pbcore("Final", "X-1", "TAPE_0042.mxf")),
        ("Tape_0042.pbcore.xml", pbcore("Final", "unrelated")),
        ("tape_0042.en.srt", SRT),
    ],
)
def test_files_find_each_other_in_either_order(archive, tmp_path, media_first, name, text):
    add(archive, write_sound(tmp_path / "other.wav", 1))
    paths = [write_sound(tmp_path / "media" / "TAPE_0042.wav"), write(tmp_path / name, text)]
    first, second = (add(archive, path)[0] for path in (paths if media_first else paths[::-1]))
    assert (first.status, second.status, second.id) == ("added", "merged", first.id)
    description = archive.description(first.id)
    assert description.title == "Final" or "Hello there" in [s.text for s in description.standing]
    assert archive.media_path(first.id) == paths[0]
    assert {outcome.status for outcome in add(archive, *paths)} == {"skipped"}


def test_a_doubtful_match_is_not_made(archive, tmp_path):
    add(archive, write_sound(tmp_path / "a" / "clip.wav", 1), write_sound(tmp_path / "b" / "clip.wav", 2))
    add(archive, write_sound(tmp_path / "tape.wav", 3))
    records = collection(pbcore("One", "clip"), pbcore("Two", "2", "tape"), pbcore("Three", "3", "tape"))
    outcomes = add(archive, write(tmp_path / "records.xml", records))
    assert [outcome.status for outcome in outcomes] == ["added"] * 3
    assert all("--into" in outcome.notices[-1] for outcome in outcomes)
    assert [archive.entry(id).revision for id in ("clip", "tape")] == [1, 1]


def test_one_record_is_not_given_either_of_two_files(archive, tmp_path):
    add(archive, write(tmp_path / "record.xml", pbcore("One", "clip")))
    outcomes = add(
        archive, write_sound(tmp_path / "a" / "clip.wav", 1), write_sound(tmp_path / "b" / "clip.wav", 2)
    )
    assert [outcome.status for outcome in outcomes] == ["added", "added"]


def test_episodes_that_share_an_identifier_stay_apart(archive, tmp_path):
    add(archive, write_sound(tmp_path / "ep1.wav"), write(tmp_path / "1.xml", pbcore("One", "SERIES", "ep1")))
    assert told(add(archive, write(tmp_path / "2.xml", pbcore("Two", "SERIES", "ep2")))) == [("added", "2")]
    assert archive.entry("ep1").title == "One"


@pytest.mark.parametrize("most_namesakes", [1, 20])
def test_a_sidecar_belongs_with_the_media_beside_it(archive, tmp_path, monkeypatch, most_namesakes):
    monkeypatch.setattr("tocai.archive.sources.MOST_NAMESAKES", most_namesakes)
    for number, folder in enumerate("ab"):
        write_sound(tmp_path / folder / "clip.wav", number)
        write(tmp_path / folder / "clip.srt", SRT.replace("Hello there", folder))
    add(archive, tmp_path / "a", tmp_path / "b")
    for entry in archive.entries():
        [caption] = archive.description(entry.id).of_kind("segment")
        assert caption.text == archive.media_path(entry.id).parent.name


def test_a_batch_goes_in_record_by_record_and_follows_changes(archive, tmp_path):
    batch = write(tmp_path / "all.xml", collection(pbcore("One", "A 1"), pbcore("Two", "A 2")))
    assert told(add(archive, batch)) == [("added", "a-1"), ("added", "a-2")]
    write(batch, collection(pbcore("One", "A 1"), pbcore("Second", "A 2"), pbcore("Three", "A 3")))
    assert told(add(archive, batch)) == [("skipped", "a-1"), ("updated", "a-2"), ("added", "a-3")]
    assert archive.entry("a-2").title == "Second"
    assert told(add(archive, batch, id="one")) == [("failed", None)]


def test_descriptions_are_read_in_worker_processes_too(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "_WORTH_PROCESSES_BYTES", 0)
    paths = [write_json(tmp_path / f"{n}.json", start=n) for n in range(6)]
    assert told(add(archive, *paths, workers=2)) == [("added", str(n)) for n in range(6)]
    assert check(archive) == []


def test_data_from_memory_is_stored_as_it_came(archive, shared):
    data = (shared / "example-tocai.xml").read_bytes()
    assert told(add_data(archive, data, name="example.xml")) == [("added", "example")]
    assert archive.xml("example") == data
    with pytest.raises(InputError, match=r"bad\.xml"):
        add_data(archive, b"<a>", name="bad.xml")


def test_a_file_name_need_not_be_text(store, tmp_path):
    sound = write_sound(tmp_path / "caf\udce9.wav")
    assert told(add(store, sound)) == [("added", "caf")]
    assert store.media_path("caf") == sound
    assert told(add(store, sound)) == [("skipped", "caf")]


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("Été 98 (final)", "ete-98-final"),
        ("e\u0301te\u0301", "ete"),
        ("bbb_middle", "bbb_middle"),
        ("東京 夜", "東京-夜"),
        ("...", "untitled"),
    ],
)
def test_slugs(name, id):
    assert slug(name) == id


def write_tape(path):
    """Three seconds of video, whose timecode starts at 10:00:00:00."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=64, height=48)
        stream.metadata["timecode"] = "10:00:00:00"
        for _ in range(75):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 90, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("media_first", [True, False])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tape.csv", "start,end,label\n10:00:01,10:00:02,goal\n"),
        ("tape.csv", "start,end,label,fps\n10:00:01:00,10:00:02:00,goal,25\n"),
        ("tape.csv", "start,end,label\n1,2,goal\n"),
        ("tape.srt", "1\n10:00:01,000 --> 10:00:02,000\ngoal\n"),
    ],
)
def test_a_log_in_tape_time_and_its_next_version_in_either_order(archive, tmp_path, media_first, name, text):
    def logged():
        description = archive.description("tape")
        own = (s for s in description.standing if description.origin(s) == "logged")
        assert not [s for s in description.standing if description.origin(s) == "imported"]
        return [(s.span.start, s.span.end, s.text or s.label) for s in own]

    paths = [write_tape(tmp_path / "tape.mov"), log := write(tmp_path / name, text)]
    outcomes = [add(archive, path)[0] for path in (paths if media_first else paths[::-1])]
    assert told(outcomes) == [("added", "tape"), ("merged", "tape")]
    assert logged() == [(1, 2, "goal")]
    assert told(add(archive, write(log, text.replace("goal", "corner")))) == [("merged", "tape")]
    assert logged() == [(1, 2, "corner")]


def test_media_does_not_join_a_log_that_lies_past_its_end(archive, tmp_path):
    add(archive, write(tmp_path / "logs" / "a.csv", "start,label\n00:45:00,goal\n"))
    sound = write_sound(tmp_path / "a.wav")
    [refused] = add(archive, sound, into="a")
    assert refused.status == "failed" and "outside the media" in refused.message
    [apart] = add(archive, sound)
    assert apart.status == "added" and "kept apart from a: " in apart.notices[-1]
    assert archive.entry("a").revision == 1


@pytest.mark.parametrize("together", [True, False])
def test_a_sidecar_that_came_first_waits_for_the_media_beside_it(archive, tmp_path, together):
    own, other = write_sound(tmp_path / "a" / "clip.wav", 1), write_sound(tmp_path / "b" / "clip.wav", 2)
    add(archive, write(tmp_path / "a" / "clip.srt", SRT))
    outcomes = add(archive, other, own) if together else add(archive, other) + add(archive, own)
    assert [outcome.status for outcome in outcomes] == ["added", "merged"]
    assert archive.media_path("clip") == own


def test_a_description_does_not_play_the_file_that_overwrote_its_own(store, tmp_path):
    add(store, sound := write_sound(tmp_path / "a.wav", 1))
    [new] = add(store, write_sound(sound, 2))
    assert (store.media_path("a"), store.media_path(new.id)) == (None, sound)
    assert told(add(store, write_sound(tmp_path / "kept" / "a.wav", 1))) == [("relinked", "a")]
    assert store.media_path("a") == tmp_path / "kept" / "a.wav"
