import threading
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from sqlalchemy import inspect

from tests.archive.samples import match, retitle, write
from tocai.archive import backup as backing_up
from tocai.archive import jobs, maintenance, purging, seals, tables, uploads
from tocai.archive.backup import backup
from tocai.archive.commit import Attachments
from tocai.archive.maintenance import check, reindex
from tocai.archive.places import MediaPlace
from tocai.archive.sources import AddedSource
from tocai.archive.store import Store
from tocai.errors import ConflictError, UnavailableError
from tocai.mapping.document import Document
from tocai.queries.search.engine import SearchQuery, search


def run(store, statement):
    with store.database.write() as connection:
        connection.exec_driver_sql(statement)


def contents(store, chosen=tables.metadata.sorted_tables):
    with store.read() as connection:
        rows = {table.name: set(connection.execute(table.select())) for table in chosen}
    return rows | {"settings": {row for row in rows.get("settings", ()) if row.name != "instance"}}


def test_check_sees_each_damage_and_reindex_mends_it(store):
    store.put("a", match(collections=("Sport",)))
    store.put("b", match())
    for damage in (
        "UPDATE segments SET loudness = 1 WHERE id = 's1'",
        "DELETE FROM links WHERE relation = 'nearPeak'",
        "DELETE FROM segment_words",
        "DELETE FROM programme_words",
        "DELETE FROM facts",
        "DELETE FROM programmes",
        "UPDATE descriptions SET title = 'Wrong'",
        "UPDATE totals SET count = 7",
        "UPDATE tallies SET count = 7",
        "INSERT INTO links VALUES (999999999, 'overlaps', 1)",
    ):
        run(store, damage)
        assert check(store), damage
        assert reindex(store) == 2
        assert check(store) == [], damage
    assert search(store, SearchQuery("zidane")).total == 2
    head = store.head()
    reindex(store)
    assert store.head() == head


def test_check_derives_again_only_what_it_has_not_proven(store, monkeypatch):
    store.put("a", match())
    store.put("b", match())
    derived, rederive = [], maintenance.rederive
    monkeypatch.setattr(
        maintenance, "rederive", lambda *given, **how: derived.append(given[1].id) or rederive(*given, **how)
    )
    assert (check(store), derived) == ([], [])
    run(store, "UPDATE seals SET digest = 'rot' WHERE description = 2")
    assert (check(store), check(store), derived) == ([], [], ["b"])
    monkeypatch.setattr(seals, "_rules", lambda: ("another release",))
    assert (check(store), derived) == ([], ["b", "a", "b"])


def test_a_record_that_is_swapped_for_another_is_seen(store):
    store.put("a", match())
    store.put("b", match(collections=("Sport",)))
    run(store, "UPDATE revisions SET xml = (SELECT xml FROM revisions WHERE description = 2)")
    assert [line[:2] for line in check(store)] == ["a:"]


def test_a_damaged_text_index_is_seen_and_mended(tmp_path):
    with Store(tmp_path) as store:
        store.put("a", match())
        run(store, "DELETE FROM segment_words_data WHERE id > 10")
        assert check(store)
        reindex(store)
        assert (check(store), search(store, SearchQuery("zidane")).total) == ([], 1)


def test_damage_to_the_record_is_reported_and_an_earlier_revision_still_serves(store):
    store.put("a", match())
    store.edit("a", retitle("Second"))
    run(store, "UPDATE revisions SET xml = substr(xml, 1, 99) WHERE number = 2")
    run(store, "DELETE FROM changes WHERE number = 1")
    assert [("change log" in line, "revision 2 of a" in line) for line in check(store)] == [
        (True, False),
        (False, True),
    ]
    with pytest.raises(UnavailableError, match="revision 2 of a"):
        reindex(store)
    assert store.restore("a", 1).title == "Cup final"


def fill(store, tmp_path):
    upload = uploads.keep_upload(store.database, write(tmp_path / "body", "film" * 9), "../clip.mp4")
    store.put(
        "a",
        match(),
        attachments=Attachments(
            {Fraction(1): b"\0\xff"},
            MediaPlace("", "clip.mp4", upload=upload),
            source=AddedSource("x", "dc", "d", records=(("dc", b"<dc>\xff</dc>"),)),
        ),
    )
    store.edit("a", retitle("Été\tback\\slash"), author="ann")
    store.put("gone", match(collections=("Old",)))
    store.remove("gone")
    store.set_value("harvest", "token")
    jobs.add_job(store, "add", {})


def test_a_backup_moves_whole_through_both_databases(tmp_path, postgres_url, monkeypatch):
    monkeypatch.setattr(uploads, "_PART_BYTES", 7)
    places = [tmp_path / "first", tmp_path / "second", postgres_url, tmp_path / "last"]
    first, *copies = stores = [Store(place) for place in places]
    fill(first, tmp_path)
    for source, copy in pairwise(stores):
        assert backup(source, copy.location) == 1
        assert (contents(copy), check(copy), copy.iri) == (contents(first), [], first.iri)
        assert copy.media_path("a").read_text() == "film" * 9 and copy.media_path("a").name == "clip.mp4"
        assert search(copy, SearchQuery("ete")).programme_total == 1
        with pytest.raises(ConflictError):
            backup(source, copy.location)
    assert len({store.cache_dir.name for store in stores}) == 4
    for copy in copies:
        assert copy.put("new", match()).change == 5
        copy.close()


def test_a_backup_taken_while_writing_is_of_one_moment(store, tmp_path):
    store.put("first", match())
    stop = threading.Event()

    def write_on():
        while not stop.is_set():
            store.put(f"n{store.head()}", match())

    writer = threading.Thread(target=write_on)
    writer.start()
    try:
        counts = [backup(store, tmp_path / f"copy{n}") for n in range(2)]
    finally:
        stop.set()
        writer.join()
    for n, count in enumerate(counts):
        with Store(tmp_path / f"copy{n}") as copy:
            assert (copy.head(), check(copy)) == (count, [])


def test_a_backup_has_the_saved_questions(tmp_path):
    with Store(tmp_path / "archive") as store:
        store.put("a", match())
        write(tmp_path / "archive" / "questions" / "mine.rq", "ASK {}")
        backup(store, tmp_path / "copy")
    assert (tmp_path / "copy" / "questions" / "mine.rq").read_text() == "ASK {}"


def test_sparse_indexes_leave_out_rows_without_the_value(store):
    with store.create().read() as connection:
        [found] = (
            i for i in inspect(connection).get_indexes("segments") if i["name"] == "segments_by_colour"
        )
        assert "colour IS NOT NULL" in str(found["dialect_options"][f"{connection.dialect.name}_where"])


def test_a_backup_that_fails_leaves_no_copy(store, tmp_path, monkeypatch):
    def fail(_):
        raise KeyboardInterrupt

    store.put("a", match())
    monkeypatch.setattr(backing_up, "_renew_instance", fail)
    with pytest.raises(KeyboardInterrupt):
        backup(store, tmp_path / "copy")
    assert list((tmp_path / "copy").iterdir()) == []


def test_workers_see_and_mend_what_one_process_does(store, monkeypatch):
    monkeypatch.setattr(maintenance, "_BYTES_WORTH_A_WORKER", 1)
    for id in "abc":
        store.put(id, match())
    run(store, "UPDATE segments SET loudness = 1 WHERE id = 's1'")
    assert check(store, cores=2) == check(store) != []
    assert (reindex(store, cores=2), check(store)) == (3, [])


def test_reindex_brings_back_nothing_that_is_purged_meanwhile(store, monkeypatch):
    store.put("a", Document.from_description(replace(match().description, segments=())))
    run(store, "DELETE FROM facts")
    compared = maintenance._compared

    def purged_meanwhile(connection, row):
        found = compared(connection, row)
        (other := threading.Thread(target=purging.purge, args=(store, "a", None))).start()
        other.join()
        return found

    monkeypatch.setattr(maintenance, "_compared", purged_meanwhile)
    reindex(store)
    assert store.entry("a", deleted=True).title is None
    assert contents(store, [tables.programmes]) == {"programmes": set(), "settings": set()}
