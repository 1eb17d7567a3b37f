"""Purging leaves nothing of a programme but its id."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from sqlalchemy import select

import tocai
from tests.access.hidden import MARKER, RECORD
from tests.access.test_visitors import harvest
from tests.archive.samples import write, write_json, write_sound
from tocai.api.jobs import JobRunner
from tocai.api.purging import clear_cache
from tocai.archive import index, tables
from tocai.archive.locks import locked
from tocai.cli.main import main
from tocai.errors import NotFoundError


def use_every_index(archive):
    for reader in (archive, archive.as_visitor()):
        reader.description("gone")
        reader.xpath("/*")
        reader.sparql("SELECT * { ?s tocai:label/tocai:label* ?o }")
    assert archive.media.original("gone").exists()


def files_with(words, *folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file for file in files if any(word in file.read_bytes() + file.name.encode() for word in words)]


def test_nothing_is_left_in_any_table_or_file_on_any_host(archive, location, tmp_path, monkeypatch):
    (given := tmp_path / "given").mkdir()
    sound = write_sound(given / "sound.wav").read_bytes()[5000:5040]
    archive.add(write_json(given / "stays.json"))
    archive.jobs.submit_upload(given / "sound.wav", f"{MARKER}.wav", id="gone", only=["peaks"])
    JobRunner(archive.store).run_next()
    archive.jobs.submit_upload(write_sound(given / "b.wav", seed=1), f"{MARKER}-waiting.wav", into="gone")
    archive.add(write(given / "record.xml", RECORD), into="gone")
    archive.edit("gone").set_metadata(title=MARKER, collections=[MARKER])
    archive.edit("gone").add(label=MARKER, start=1, text=MARKER)
    archive.add(
        write(given / "gone.csv", archive.export("gone", "csv").data.decode().replace(MARKER, MARKER * 2))
    )
    use_every_index(archive)
    monkeypatch.setenv("TOCAI_CACHE", str(tmp_path / "another host"))
    with tocai.Archive(location) as elsewhere:
        use_every_index(elsewhere)
        shutil.rmtree(given)
        assert files_with([MARKER.encode(), sound], tmp_path / "another host")
        assert archive.purge("gone") == []
        clear_cache(elsewhere.store, elsewhere.services.public)  # as its server does every few seconds
        assert files_with([MARKER.encode(), sound], tmp_path) == []
        assert harvest(elsewhere)["gone"] is None
    with archive.store.read() as connection:
        rows = {
            table.name: connection.execute(select(table)).all()
            for table in (*tables.metadata.sorted_tables, *index.DERIVED)
        }
    assert MARKER not in repr(rows)
    assert [
        name for name in ("uploads", "upload_parts", "jobs", "places", "returned_files") if rows[name]
    ] == []
    for way_back in (archive.restore, archive.history, lambda id: archive.description(id, 1)):
        with pytest.raises(NotFoundError):
            way_back("gone")
    assert archive.check() == archive.list(deleted=True) == []
    assert [entry.id for entry in archive.as_visitor().list()] == ["stays"]


def test_an_index_that_is_being_built_meanwhile_goes_too(tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive, ThreadPoolExecutor() as threads:
        archive.add(write_json(tmp_path / "a.json"))
        (folder := archive.store.cache_dir / "sparql").mkdir(parents=True)
        with locked(folder):  # as a build does, which read the programme before the purge
            wait([purged := threads.submit(archive.purge, "a")], timeout=1)
            folder.mkdir(exist_ok=True)
            write(folder / "built", MARKER)
        purged.result()
    assert files_with([MARKER.encode()], tmp_path) == []


def test_a_table_that_belongs_to_descriptions_says_so():
    """Purging finds it by its column `description`."""
    apart = {
        table.name
        for table in tables.metadata.sorted_tables
        if "description" not in table.c and table not in index.DERIVED
    }
    assert apart == {
        "changes",
        "descriptions",
        "jobs",
        "settings",
        "totals",
        "upload_parts",
        "uploads",
        "users",
    }


def test_the_command_asks_first_and_the_id_can_be_used_again(tmp_path, monkeypatch):
    def purge(answer):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        return main(["purge", "a", "--archive", str(tmp_path / "archive")])

    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(write_json(tmp_path / "a.json"))
        archive.edit("a").set_metadata(title="Old")
        assert (purge(""), purge("\n"), archive.description("a").title) == (1, 1, "Old")
        assert purge("y\n") == 0 and "a" not in archive
        archive.add(write_json(tmp_path / "b.json", title="New"), id="a")
        assert archive.description("a").title == archive.as_visitor().description("a").title == "New"


SHEET = "Item No,Title,Filename\nA1,One,tape.wav\nA2,Two,\n"


@pytest.fixture
def taken_down(archive, tmp_path):
    """The folder from which `a1` came."""
    (folder := tmp_path / "given").mkdir()
    write(folder / "sheet.csv", SHEET)
    write_sound(folder / "tape.wav")
    write(folder / "tape.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    assert {outcome.id for outcome in archive.add(folder)} == {"a1", "a2"}
    write(tmp_path / "export.csv", archive.inventory().data.decode())
    archive.purge("a1")
    return folder


def test_no_folder_or_sheet_brings_it_back(archive, taken_down, tmp_path):
    with_more = write(tmp_path / "next.csv", "Item No,Title,Date\nA1,One,1950\nA2,Two,1951\n")
    outcomes = archive.add(taken_down, tmp_path / "export.csv", with_more)
    told = [outcome.message for outcome in outcomes if outcome.id == "a1"]
    assert len(told) == 5 and all("a1 was purged" in message for message in told)
    assert [entry.id for entry in archive.list()] == ["a2"]


def test_what_is_named_alone_or_has_changed_comes_back_private(archive, taken_down, tmp_path):
    retitled = write(tmp_path / "next.csv", "Item No,Title\nA1,Uno\nA2,Two\n")
    for path in (taken_down / "tape.wav", retitled, write_sound(tmp_path / "A1.wav", seed=2, seconds=9)):
        archive.add(path)
        assert [entry.id for entry in archive.as_visitor().list()] == ["a2"]
    assert archive.count() == 3


def test_a_row_is_known_though_its_id_was_its_tapes(archive, tmp_path):
    archive.add(write_sound(tmp_path / "tape.wav"))
    archive.add(sheet := write(tmp_path / "sheet.csv", SHEET))
    archive.purge("tape")
    assert [outcome.status for outcome in archive.add(sheet)] == ["skipped", "skipped"]
    [outcome, _] = archive.add(write(sheet, SHEET.replace("One", "Uno")))
    assert archive.entry(outcome.id).access == "private" and "the purged tape" in outcome.notices[-1]
    archive.add(write(sheet, SHEET.replace("One", "Eins")))
    assert (archive.entry(outcome.id).title, archive.entry(outcome.id).access) == ("Eins", "private")
