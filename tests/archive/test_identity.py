"""A name is a label, never an identity."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from tests.archive.samples import collection, pbcore, write, write_json, write_sound
from tests.archive.test_ingest import write_tape
from tests.support import told
from tocai import Archive
from tocai.api.ingest import files
from tocai.api.ingest.batch import add_data
from tocai.api.jobs import JobRunner, submit_upload
from tocai.archive import uploads
from tocai.archive.commit import Attachments
from tocai.errors import ConflictError, InputError


@pytest.fixture
def sound(archive, tmp_path):
    """The media of the programme `m`."""
    archive.add(path := write_sound(tmp_path / "tapes" / "m.wav", seconds=60))
    return path


def log(*rows):
    return "start,label\n" + "".join(f"{row}\n" for row in rows)


def srt(text):
    return f"1\n00:00:00,500 --> 00:00:01,500\n{text}\n"


def record(title, identifier="A 1", year=1987, rights="CC BY 4.0"):
    more = f"<pbcoreRightsSummary><rightsSummary>{rights}</rightsSummary></pbcoreRightsSummary>"
    dated = pbcore(title, identifier).replace(
        "<pbcoreIdentifier", f"<pbcoreAssetDate>{year}</pbcoreAssetDate><pbcoreIdentifier"
    )
    return dated.replace("</pbcoreDescriptionDocument>", f"{more}</pbcoreDescriptionDocument>")


def events(archive, id="m"):
    return [f"{event.span.start},{event.label}" for event in archive.description(id).of_kind("event")]


def captions(archive, id="m"):
    return sorted(segment.text for segment in archive.description(id).of_kind("segment"))


def ids(archive):
    return [entry.id for entry in archive.list()]


def send(archive, text, name, **options):
    return add_data(archive.store, text.encode(), name=name, **options)


def upload(archive, path, name, *, finish=True):
    submit_upload(archive.store, shutil.copy(path, path.with_name("body")) and path.with_name("body"), name)
    assert not finish or JobRunner(archive.store).run_next()


def test_logs_of_one_name_from_two_folders_are_both_kept_and_each_has_its_versions(archive, sound, tmp_path):
    first = write(tmp_path / "half1" / "goals.csv", log("10,goal", "20,goal"))
    second = write(tmp_path / "half2" / "goals.csv", log("50,goal"))
    archive.add(first, second, into="m")
    assert events(archive) == ["10,goal", "20,goal", "50,goal"]
    [outcome] = archive.add(write(second, log("51,goal")))
    assert (outcome.id, outcome.message) == ("m", "replaced the layer goals.csv-2")
    assert events(archive) == ["10,goal", "20,goal", "51,goal"]


def test_captions_in_two_languages_are_both_kept(archive, sound, tmp_path):
    archive.add(
        write(tmp_path / "de" / "m.srt", srt("Hallo")), write(tmp_path / "fr" / "m.srt", srt("Salut"))
    )
    assert captions(archive) == ["Hallo", "Salut"]


@pytest.mark.parametrize("name", ["log.csv", "upload"])
def test_uploads_of_one_name_are_both_kept_unless_one_replaces_the_other(archive, sound, name):
    send(archive, log("10,goal"), name, into="m")
    [beside] = send(archive, log("10,goal", "20,goal"), name, into="m")
    assert "--replace" in beside.notices[-1] and len(events(archive)) == 3
    assert told(send(archive, log("10,goal"), name, into="m")) == [("skipped", "m")]
    send(archive, log("10,goal", "20,goal"), name, into="m", replace=True)
    assert events(archive) == ["10,goal", "20,goal"]


def test_replace_does_not_guess_between_two_layers(archive, sound):
    for row in ("10,goal", "20,goal"):
        send(archive, log(row), "log.csv", into="m")
    with pytest.raises(ConflictError, match=r"log\.csv, log\.csv-2"):
        send(archive, log("30,goal"), "log.csv", into="m", replace=True)


def test_a_log_that_has_moved_is_followed(archive, sound, tmp_path):
    archive.add(write(tmp_path / "a" / "goals.csv", log("10,goal")), into="m")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert told(archive.add(moved)) == [("skipped", "m")]
    archive.add(write(moved / "goals.csv", log("11,goal")))
    assert events(archive) == ["11,goal"]


def test_a_changed_row_is_not_hidden_by_the_rejection_of_the_old_one(archive, sound, tmp_path):
    archive.add(path := write(tmp_path / "log.csv", log("40,corner")), into="m")
    archive.edit("m").remove(archive.description("m").of_kind("event")[0].id)
    assert told(archive.add(write(path, log("40,goal", "44,corner")), into="m")) == [("merged", "m")]
    assert events(archive) == ["40,goal", "44,corner"]


def test_what_an_earlier_revision_needs_stays(store, tmp_path, monkeypatch):
    with Archive(store.location) as archive:
        upload(archive, original := write_sound(tmp_path / "m.wav", 1), "m.wav")
        archive.store.attach("m", Attachments({Fraction(1): b"original"}))
        [outcome] = archive.add(write_sound(tmp_path / "other.wav", 2), id="m", replace=True)
        assert outcome.message == "replaced m.wav, which stays as revision 1"
        archive.store.attach("m", Attachments({Fraction(1): b"other"}))
        monkeypatch.setattr(uploads, "_ABANDONED_AFTER_S", -5)
        uploads.drop_abandoned(archive.store.database)
        archive.restore("m", 1)
        assert archive.store.media_path("m").read_bytes() == original.read_bytes()
        assert archive.store.thumbnail("m", 1) == b"original"


def test_an_overwritten_file_is_not_played_and_a_touched_one_is(archive, sound):
    os.utime(sound, (1, 1))
    assert archive.store.media_path("m") == sound
    write_sound(sound, 7, seconds=60)
    assert archive.store.media_path("m") is None
    [outcome] = archive.add(sound)
    assert outcome.status == "added" and outcome.notices == ("it has overwritten the media of m",)


def test_captions_follow_the_media_that_overwrote_theirs(archive, sound):
    archive.add(write(sound.with_suffix(".srt"), srt("old")))
    write_sound(sound, 7), write(sound.with_suffix(".srt"), srt("new"))
    new, _ = archive.add(sound.parent)
    assert (captions(archive), captions(archive, new.id)) == (["old"], ["new"])


@pytest.mark.parametrize("together", [True, False])
def test_a_copy_of_media_is_one_more_place(archive, tmp_path, together):
    original = write_sound(tmp_path / "tapes" / "clip.wav")
    copy = shutil.copy(original, tmp_path / "tapes" / "clip (1).wav")
    outcomes = archive.add(original.parent) if together else archive.add(original) + archive.add(copy)
    assert told(outcomes) == [("added", "clip"), ("skipped", "clip")] and "copy" in outcomes[1].message
    original.unlink()
    assert archive.store.media_path("clip") == copy
    assert told(archive.add(copy, id="second")) == [("added", "second")]


@pytest.mark.parametrize("cut_short", [True, False])
def test_a_moved_folder_is_relinked_and_a_damaged_copy_is_called_so(archive, sound, tmp_path, cut_short):
    archive.add(write_sound(sound.with_name("n.wav"), 1))
    moved = sound.parent.rename(tmp_path / "moved")
    data = (moved / "m.wav").read_bytes()
    (moved / "m.wav").write_bytes(
        data[: len(data) // 2] if cut_short else data[:9000] + bytes(9) + data[9009:]
    )
    damaged, relinked = archive.add(moved)
    assert told([damaged, relinked]) == [("failed", "m"), ("relinked", "n")] and "damaged" in damaged.message
    assert (archive.store.media_path("m"), archive.store.media_path("n")) == (None, moved / "n.wav")


def test_only_the_layers_that_are_missing_run(archive, tmp_path, monkeypatch):
    archive.add(tape := write_tape(tmp_path / "tape.mov"), only=["camera"])
    asked, analyse = [], files.analyse
    monkeypatch.setattr(files, "analyse", lambda *given: asked.append(given[1].only) or analyse(*given))
    assert told(archive.add(tape) + archive.add(tape)) == [("updated", "tape"), ("skipped", "tape")]
    assert len(asked) == 1 and "shots" in asked[0] and "camera" not in asked[0]


def test_files_that_come_together_are_matched_among_themselves(archive, tmp_path):
    for number in (1, 2, 3):
        write_sound(tmp_path / f"ep{number}" / "sound" / "interview.wav", number)
        write(tmp_path / f"ep{number}" / "text" / "interview.srt", srt(f"ep{number}"))
        write(tmp_path / f"ep{number}" / "text" / "interview.xml", pbcore(f"ep{number}", f"id {number}"))
    archive.add(tmp_path / "ep1"), archive.add(tmp_path / "ep2", tmp_path / "ep3")
    assert len(ids(archive)) == 3
    for entry in archive.list():
        assert captions(archive, entry.id) == [entry.title] == [archive.store.media_path(entry.id).parts[-3]]


def test_captions_sent_while_their_media_waits_do_not_join_its_namesake(archive, tmp_path):
    for number in (1, 2):
        upload(archive, write_sound(tmp_path / "a.wav", number), "interview.wav", finish=False)
        send(archive, srt(f"ep{number}"), "interview.srt")
        send(archive, pbcore(f"ep{number}", f"id {number}"), "interview.xml")
        assert JobRunner(archive.store).run_next()
    assert [(e.has_media, e.title, captions(archive, e.id)) for e in archive.list()] == [
        (True, "ep1", ["ep1"]),
        (True, "ep2", ["ep2"]),
    ]


def test_files_sent_before_their_media_do_not_change_its_namesake(archive, sound):
    send(archive, srt("first"), "m.srt"), send(archive, pbcore("First", "1"), "m.xml")
    later = send(archive, srt("second"), "m.srt") + send(archive, pbcore("Second", "2"), "m.xml")
    assert all("kept apart" in outcome.notices[-1] for outcome in later)
    assert (archive.list()[0].title, captions(archive)) == ("First", ["first"])


@pytest.mark.parametrize("route", ["same path", "new name", "upload", "batch", "into"])
@pytest.mark.parametrize("since", ["nothing", "edit", "media", "media first"])
def test_a_corrected_record_takes_back_the_old_one(archive, tmp_path, route, since):
    media, path = write_sound(tmp_path / "media" / "A_1.wav"), write(tmp_path / "one.xml", record("Tilte"))
    id = archive.add(media if since == "media first" else path)[0].id
    if since == "edit":
        archive.edit(id).set_metadata(genres=["Sport"])
    elif since != "nothing":
        archive.add(media if since == "media" else path)
    corrected = record("Title", year=1988, rights="All rights reserved")
    if route == "upload":
        outcomes = send(archive, corrected, "upload")
    elif route == "batch":
        outcomes = archive.add(write(tmp_path / "all.xml", collection(corrected, pbcore("Other", "B"))))
    else:
        file = write(path if route == "same path" else tmp_path / "two.xml", corrected)
        outcomes = archive.add(file, into=id if route == "into" else None)
    assert told(outcomes)[0] == ("updated", id) and "'Tilte' from one.xml" in outcomes[0].message
    entry, metadata = archive.store.entry(id), archive.description(id).metadata
    assert (entry.title, entry.year, entry.open_rights) == ("Title", 1988, False)
    assert (len(metadata.titles), len(metadata.dates), len(metadata.genres)) == (1, 1, since == "edit")
    assert [b"1988" in kept.xml for kept in archive.document(id).source_records] == [True]
    archive.restore(id, entry.revision - 1)
    assert [b"1987" in kept.xml for kept in archive.document(id).source_records] == [True]


def test_a_record_that_gains_an_identifier_is_the_same(archive):
    send(archive, pbcore("Ferry", "A 1"), "a.xml")
    assert told(send(archive, pbcore("Ferry", "A 1", "urn:x:1"), "b.xml")) == [("updated", "a")]


def test_two_archives_may_each_have_a_tape_42(archive):
    send(archive, pbcore("Ours", "42"), "a.xml")
    assert told(send(archive, pbcore("Theirs", "42").replace("shelf", "vault"), "b.xml")) == [("added", "b")]


def test_a_renamed_collection_is_known(archive, tmp_path):
    text = collection(*(pbcore(f"Title {n}", f"A {n}") for n in range(5)))
    archive.add(write(tmp_path / "all.xml", text))
    assert {outcome.status for outcome in archive.add(write(tmp_path / "all (1).xml", text))} == {"skipped"}
    assert told(send(archive, pbcore("Title 1", "A 1"), "one.xml")) == [("skipped", "a-1")]


def test_records_that_come_together_under_one_identifier_are_all_kept(archive, tmp_path):
    path = write(tmp_path / "all.xml", collection(pbcore("One", "none"), pbcore("Two", "none")))
    assert "identifiers too" in archive.add(path)[1].notices[-1]
    changed = pbcore("Two", "none").replace("About it", "More")
    outcomes = archive.add(write(path, collection(pbcore("One", "none"), changed, pbcore("Three", "none"))))
    assert [outcome.status for outcome in outcomes] == ["skipped", "updated", "added"]


def test_a_folder_with_an_old_version_does_not_bring_it_back(archive, tmp_path):
    archive.add(write(tmp_path / "records" / "z.xml", record("Old")).parent)
    write(tmp_path / "records" / "a.xml", record("New"))
    for _ in range(2):
        archive.add(tmp_path / "records")
        assert [(entry.title, entry.revision) for entry in archive.list()] == [("New", 2)]


def test_a_folder_does_not_bring_back_what_was_removed_or_undone(archive, sound, tmp_path):
    folder = sound.parent
    write(folder / "m.srt", srt("Hello")), write(folder / "m.pbcore.xml", pbcore("M", "1"))
    write(folder / "all.xml", collection(pbcore("One", "A 1"), pbcore("Two", "A 2")))
    write_json(folder / "alone.json"), write(folder / "lone.csv", log("1,goal"))
    archive.add(folder)
    archive.restore("m", 1)
    for id in ("a-1", "alone", "lone"):
        archive.remove(id)
    for step in (lambda: None, lambda: archive.remove("m"), lambda: write(folder / "m.csv", log("1,goal"))):
        step()
        head = archive.store.head()
        assert {outcome.status for outcome in archive.add(folder)} == {"skipped"}
        assert archive.store.head() == head
    assert {outcome.status for outcome in archive.add(folder.rename(tmp_path / "moved"))} == {"skipped"}
    assert told(archive.add(tmp_path / "moved" / "m.wav")) == [("added", "m")]


def test_a_description_that_was_edited_is_not_overwritten_by_its_files_next_version(
    archive, shared, tmp_path
):
    text = (shared / "example-tocai.xml").read_text()
    archive.add(path := write(tmp_path / "example.xml", text))
    archive.edit("example").set_metadata(genres=["Mine"])
    assert "--replace" in archive.add(write(path, text + "\n"))[0].notices[-1]
    assert archive.store.entry("example").revision == 2


def test_writers_that_bring_the_same_things_at_once_make_one_description_of_each(location, tmp_path):
    def add(number):
        with Archive(location) as archive:
            send(archive, record("One"), f"record{number}.xml")
            archive.add(write_sound(tmp_path / f"copy{number}.wav"), workers=1)

    with ThreadPoolExecutor(4) as pool, Archive(location) as archive:
        list(pool.map(add, range(4)))
        assert len(ids(archive)) == 2


def test_a_refused_version_leaves_the_earlier_one(archive, sound, tmp_path):
    archive.add(path := write(tmp_path / "log.csv", log("40,goal")), into="m")
    with pytest.raises(InputError, match="outside the media"):
        archive.add(write(path, log("4000,goal")))
    archive.add(write(path, log("41,goal")))
    assert events(archive) == ["41,goal"]


@pytest.mark.parametrize("restored", ["before", "after"])
def test_a_log_that_has_moved_is_followed_in_every_revision(archive, sound, tmp_path, restored):
    for rows in ("1,kick-off", "2,corner"):
        archive.add(write(sound.with_suffix(".csv"), log(rows)))
    if restored == "before":
        archive.restore("m", 2)
    archive.add(moved := sound.parent.rename(tmp_path / "moved"))
    if restored == "after":
        archive.restore("m", 2)
    archive.add(write(moved / "m.csv", log("3,goal")))
    assert events(archive) == ["3,goal"]


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,goal", "3,foul"], ["1,goal", "3,foul"]),
        (["1,but", "2,coin"], ["1,but", "1,goal", "2,coin", "2,corner"]),
    ],
)
def test_a_log_that_was_moved_or_copied_and_changed_is_known_by_its_rows(
    archive, sound, tmp_path, how, rows, expected
):
    archive.add(write(sound.with_suffix(".csv"), log("1,goal", "2,corner")))
    how(sound.parent, other := tmp_path / "other")
    if how is shutil.copytree:
        archive.add(other)
    [outcome] = archive.add(write(other / "m.csv", log(*rows)))
    archive.add(other, *[sound.parent] * sound.exists())
    assert sorted(events(archive)) == expected
    assert outcome.message == ("replaced the layer m.csv" if rows == expected else "as the layer m.csv-2")


def test_a_log_is_the_same_through_a_link(archive, sound, tmp_path):
    archive.add(path := write(sound.with_suffix(".csv"), log("1,goal")))
    (tmp_path / "link").symlink_to(sound.parent)
    write(path, log("2,corner"))
    archive.add(tmp_path / "link" / "m.csv")
    assert events(archive) == ["2,corner"]


def test_logs_stay_with_their_media_when_episodes_are_renumbered(archive, tmp_path):
    folder = tmp_path / "series"
    for number in (1, 2):
        write(write_sound(folder / f"ep{number}.wav", number).with_suffix(".csv"), log(f"{number},goal"))
    archive.add(folder, workers=1)
    for path in sorted(folder.iterdir(), reverse=True):
        path.rename(path.with_stem(f"ep{int(path.stem[-1]) + 1}"))
    archive.add(folder, workers=1)
    assert (events(archive, "ep1"), events(archive, "ep2")) == (["1,goal"], ["2,goal"])


def test_a_folder_of_exports_doubles_nothing_and_undoes_no_removal(archive, sound, tmp_path):
    archive.add(write(tmp_path / "goals.csv", log("1,goal")), into="m")
    for format, suffix in {"json": ".json", "mpeg7": ".xml", "turtle": ".ttl", "ebucore": ".b.xml"}.items():
        sound.with_suffix(suffix).write_bytes(archive.export("m", format).data)
    write(sound.with_suffix(".a.xml"), pbcore("Final", "m"))
    archive.add(sound.parent)
    assert (ids(archive), events(archive)) == (["m"], ["1,goal"])
    archive.remove("m")
    assert {outcome.status for outcome in archive.add(sound.parent)} == {"skipped"}


def test_a_record_that_gains_its_first_identifier_is_the_same_and_a_doubt_is_told(archive, tmp_path):
    for text in (pbcore("One"), pbcore("One", "A 1"), pbcore("Two", "B 2")):
        [outcome] = archive.add(write(tmp_path / "record.xml", text))
    assert sorted(entry.title for entry in archive.list()) == ["One", "Two"]
    assert outcome.notices == (
        "kept apart from record; if it is a new version, add it with --into record --replace",
    )


def test_an_export_is_known_where_its_id_can_name_no_file(archive, tmp_path):
    archive.add(write(tmp_path / "goals.csv", log("1,goal")), id=".hidden")
    archive.edit(".hidden").add(label="foul", start=0, end=1)
    archive.export_all("mpeg7").to_folder(tmp_path / "exports")
    assert [(o.status, o.id) for o in archive.add(tmp_path / "exports")] == [("skipped", ".hidden")]
