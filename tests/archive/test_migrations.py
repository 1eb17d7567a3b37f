"""The samples are what the first release stored. Never make them again."""

import gzip
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.archive.samples import collection, pbcore, write, write_sound
from tocai import Archive
from tocai.archive import jobs, migrations, uploads
from tocai.archive.database import Database
from tocai.archive.maintenance import check, reindex
from tocai.archive.store import Store
from tocai.queries.search.engine import SearchQuery, search

# Opens the archive, and ends the process without warning before the second statement that starts so.
DYING = """
import itertools, os, sys
from sqlalchemy import Engine, event
from tocai.archive import migrations
from tocai.archive.store import Store
migrations._TURN_S, statements = 0, itertools.count(1)
die = lambda _, __, sql, *___: sql.startswith(sys.argv[2]) and next(statements) == 2 and os._exit(9)
event.listen(Engine, "before_cursor_execute", die)
Store(sys.argv[1]).head()
"""


def thaw(name, location):
    data = gzip.decompress(Path(__file__).with_name(name).read_bytes())
    if "://" in str(location):
        import psycopg

        with psycopg.connect(location) as connection:
            connection.execute(data)
    else:
        Path(location).mkdir(exist_ok=True)
        (Path(location) / "archive.sqlite").write_bytes(data)
    return location


@pytest.fixture
def used(location):
    """Media with a log and a record, a batch of records, uploads, a replacement, edits and a removal."""
    return thaw(f"format-1-used.{'postgresql.sql' if '://' in location else 'sqlite'}.gz", location)


def the_record(location):
    """Read without migrating."""
    database = Database(location, migrate=None)
    tables = ("changes", "uploads", "upload_parts", "jobs")
    with database._engine.connect() as connection:
        rows = {table: set(connection.execute(text(f"SELECT * FROM {table}"))) for table in tables}
        kept = "SELECT description, number, time, author, action, xml FROM revisions"
        rows["revisions"] = set(connection.execute(text(kept)))
        rows["ids"] = set(
            connection.execute(text("SELECT key, id, name, revision, changed FROM descriptions"))
        )
        rows["iri"] = connection.scalar(text("SELECT value FROM settings WHERE name = 'iri'"))
    database.close()
    return rows


def assert_whole(location, before):
    with Store(location) as store:
        assert [line for line in check(store) if "media" not in line] == []
        assert the_record(location) == before and store.iri == before["iri"]
        ids = {key: id for key, id, *_ in before["ids"]}
        for key, number, *_, xml in before["revisions"]:
            assert xml is None or store.xml(ids[key], number) == zlib.decompress(xml)
        assert search(store, SearchQuery("zidane", near="peak")).total == 1
        assert (store.thumbnail("match", 1), store.collections()) == (b"\0\xff", ["Old", "Sport"])
        assert store.media_path("sent").name == "sent.wav"


def test_the_first_sample_opens_whole(tmp_path):
    with Store(thaw("format-1.sqlite.gz", tmp_path)) as store:
        assert store.entry("a", programme=True).programme.title == "Été\tback\\slash"
        assert [revision.author for revision in store.history("a")] == [None, "ann"]
        assert store.description("a", 1).title == "Cup final"
        assert (store.thumbnail("a", 1), store.value("harvest")) == (b"\0\xff", "token")
        assert store.media_path("a").read_text() == "film" * 9
        assert [job.state for job in jobs.list_jobs(store)] == ["queued"]
        assert store.restore("gone").collections == ("Old",)
        assert search(store, SearchQuery("zidane", near="peak")).total == 2
        assert (check(store), reindex(store), check(store)) == ([], 2, [])


def test_every_revision_iri_and_upload_is_kept(used):
    assert_whole(used, the_record(used))


def test_an_upload_that_only_an_earlier_revision_needs_is_rescued(used, tmp_path):
    with Store(used) as store:
        uploads.drop_abandoned(store.database)
        store.restore("first", 1)
        assert store.media_path("first").read_bytes() == write_sound(tmp_path / "a.wav", 3, 1).read_bytes()


def test_its_files_are_known_when_they_are_added_again(used, tmp_path):
    tapes = tmp_path / "tapes"
    write_sound(tapes / "tape.wav", 1)
    log = write(tapes / "tape.csv", "start,label\n1,goal\n2,corner\n")
    write(tapes / "tape.pbcore.xml", pbcore("Tape one", "T-1"))
    write(tapes / "all.xml", collection(pbcore("First", "A 1"), pbcore("Two", "A 2")))
    with Archive(used) as archive:
        assert [(o.status, o.id) for o in archive.add(tapes)] == [
            ("updated", "tape"),  # its sound is classified anew
            *(("updated", id) for id in ("a-1", "a-2", "tape")),  # the records, which are now kept whole
            ("skipped", "tape"),
        ]
        metadata = archive.description("a-1").metadata
        assert ([title.text for title in metadata.titles], metadata.genres[0].name) == (["First"], "Sport")
        assert len(archive.document("tape").source_records) == 1
        assert {outcome.status for outcome in archive.add(tapes)} == {"skipped"}
        archive.add(write(log, "start,label\n1.5,goal\n2,corner\n"))
        assert [(e.span.start, e.label) for e in archive.description("tape").of_kind("event")] == [
            (1.5, "goal")
        ]


def opening(location, dies_at="never"):
    command = [sys.executable, "-c", DYING, location, dies_at]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def test_a_migration_that_is_killed_again_and_again_loses_nothing(used):
    before = the_record(used)
    for statement in ("DROP TABLE", "ALTER TABLE descriptions DROP", "UPDATE settings", "UPDATE settings"):
        assert opening(used, statement).wait() == 9
    assert_whole(used, before)


def test_processes_may_migrate_at_once(used):
    before = the_record(used)
    assert [process.wait() for process in [opening(used) for _ in range(3)]] == [0, 0, 0]
    assert_whole(used, before)


def test_there_is_a_step_from_every_earlier_format():
    assert set(migrations.STEPS) == set(range(1, migrations.FORMAT))


@pytest.fixture
def doubled(tmp_path):
    """Two edited programmes of one sound, a batch that came twice, and two versions of a log and a record."""
    with Archive(thaw("format-1-doubled.sqlite.gz", tmp_path / "archive")) as archive:
        yield archive


def labels(archive, id):
    return [event.label for event in archive.description(id).of_kind("event")]


@pytest.mark.parametrize("rows", [["goal", "corner"], ["goal", "penalty"]])
def test_a_log_whose_path_was_not_kept_is_known_by_its_name_and_rows(doubled, tmp_path, rows):
    doubled.add(write(tmp_path / "m.csv", "start,label\n1,{}\n2,{}\n".format(*rows)), into="m")
    assert labels(doubled, "m") == rows
    doubled.add(write(tmp_path / "half2" / "m.csv", "start,label\n2.5,foul\n"), into="m")
    assert labels(doubled, "m") == [*rows, "foul"]


def test_records_that_were_doubled_or_have_no_name_are_not_stored_once_more(doubled, tmp_path):
    before = doubled.list()
    for name in ("renamed.xml", "all.xml", "copy.xml"):
        doubled.add(write(tmp_path / name, collection(pbcore("A", "a"), pbcore("B", "b"))))
    doubled.add(write(tmp_path / "blank.xml", pbcore("")))
    assert {entry.id for entry in doubled.list()} == {entry.id for entry in before}


@pytest.mark.parametrize("text", [pbcore("Second", "r 1"), pbcore("Third", "r 1", "r 2")])
def test_each_revision_has_its_own_version_of_a_record(doubled, tmp_path, text):
    doubled.restore("r", 1)
    [outcome] = doubled.add(write(tmp_path / "r.xml", text))
    [title] = doubled.description("r").metadata.titles
    assert title.text in text and outcome.message == "replaced the record 'First' from r.xml"


def test_two_programmes_of_one_sound_keep_their_own_copies_and_logs(doubled, tmp_path):
    tapes = tmp_path / "tapes"
    for name, rows in (("m", "1,goal\n2,corner\n"), ("n", "1,foul\n")):
        write(write_sound(tapes / f"{name}.wav", 1).with_suffix(".csv"), f"start,label\n{rows}")
    outcomes = [(outcome.status, outcome.id) for outcome in doubled.add(tapes, workers=1)]
    assert outcomes == [("updated", "m"), ("updated", "n"), ("skipped", "m"), ("skipped", "n")]
    doubled.remove("n")
    doubled.add(tapes, workers=1)
    assert labels(doubled, "m") == ["goal", "corner"]
