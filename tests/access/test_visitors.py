"""The visitors' view follows the archive and the calendar, on every host alike."""

import json
import os
import re
import shutil
from contextlib import closing
from dataclasses import astuple, replace
from datetime import UTC, datetime
from fractions import Fraction

import pytest

import tocai
from tests.access.hidden import MARKER, RECORD, staff_fields
from tests.archive.samples import write, write_sound
from tests.archive.test_migrations import thaw
from tests.archive.test_search_shown import asker, put
from tocai.api.publishing import Publisher
from tocai.archive import public_store
from tocai.errors import ForbiddenError, NotFoundError, UnavailableError
from tocai.mapping.formats import FORMATS
from tocai.model import Description, Series, Title


@pytest.fixture
def add(archive, tmp_path):
    def add(id, **fields):
        said = {"title": id, "events": [{"label": "goal", "start": 1}]} | fields
        return archive.add(write(tmp_path / f"{id}.json", json.dumps(said)), id=id, replace=True)[0]

    return add


def harvest(archive, **arguments):
    """Each id's datestamp, or None for a deletion."""
    arguments = {"verb": "ListIdentifiers", "metadataPrefix": "oai_dc"} | arguments
    repository = archive.as_visitor().oai_repository(
        Publisher("http://localhost", "An archive"), "a@example.org"
    )
    reply = repository.respond(list(arguments.items())).decode()
    headers = re.findall(r"<header( status)?.*?:([\w.-]+)</identifier><datestamp>([\d-]+)", reply)
    return {id: None if is_deleted else day for is_deleted, id, day in headers}


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)  # the view is in SQLite either way
def test_every_engine_sees_a_change_of_access_at_once(archive, add):
    add("a")
    add("b", access="listed")
    visitor = archive.as_visitor()

    def goals():
        compiled = visitor.sparql("SELECT ?e { ?e tocai:label 'goal' }")
        embedded = visitor.sparql("SELECT ?e { ?e tocai:label|tocai:label/tocai:label* 'goal' } GROUP BY ?e")
        by_xpath = visitor.xpath("//*[@tocai:label = 'goal']")
        return {len(compiled), len(embedded), len(by_xpath), visitor.search("goal").total}

    assert goals() == {1}
    archive.edit("b").set_metadata(access="public")
    assert goals() == {2}
    for id in "ab":
        archive.edit(id).set_metadata(access="private")
    assert goals() == {0}
    assert visitor.count() == 0 and archive.check() == []


def test_harvesters_hear_of_a_withdrawal_and_of_an_embargo_that_lifts(
    archive, add, set_day, tmp_path, monkeypatch
):
    add("withdrawn", collections=["News"])
    add("never", access="private")
    add("later", embargo="2135-03-01")
    assert harvest(archive).keys() == {"withdrawn"}
    archive.edit("withdrawn").set_metadata(access="private")
    assert harvest(archive) == harvest(archive, set="news") == {"withdrawn": None}
    set_day("2135-02-28")
    assert harvest(archive, **{"from": "2135-01-01"}) == {}
    set_day("2135-03-01")
    assert harvest(archive, **{"from": "2135-01-01"}) == {"later": "2135-03-01"}
    monkeypatch.setenv("TOCAI_CACHE", str(tmp_path / "another host"))
    with tocai.Archive(archive.store.location) as elsewhere:
        assert harvest(elsewhere) == harvest(archive) == {"withdrawn": None, "later": "2135-03-01"}
    set_day("2135-02-28")  # a clock that was wrong
    assert harvest(archive) == {"withdrawn": None}


@pytest.fixture
def behind(archive, monkeypatch):
    """As under a server, if every write to two programmes were a large one and no view got made."""
    monkeypatch.setattr(public_store, "_FEW", 1)
    monkeypatch.setattr(public_store, "_BATCH_BYTES", 1)
    monkeypatch.setattr(public_store, "_HARVESTERS_WAIT_S", 0)
    monkeypatch.setattr("tocai.api.public_side.cores", lambda: 1)
    archive.create()
    archive.services.public.is_made_in_background = True
    return archive.services.public


def test_visitors_are_served_while_views_are_owed_and_harvesters_wait(archive, add, behind):
    visitor = archive.as_visitor()
    for id in "abc":
        add(id, title=f"old {id}", collections=["News"])
    add("never", access="private")
    assert behind.complete().store.count() == 3
    archive.set_fields("a", access="private")
    archive.set_fields(["b", "c", "never"], title="new")
    assert visitor.count() == visitor.search("old").total == len(visitor.xpath("//*[@tocai:label]")) == 0
    add("small")
    assert [entry.id for entry in visitor.list()] == ["small"]
    assert visitor.description("b").title == "new"
    for id in ("a", "never"):
        with pytest.raises(NotFoundError):
            visitor.entry(id)
    with pytest.raises(UnavailableError):
        harvest(archive)
    behind.complete()
    assert {id: not day for id, day in harvest(archive, set="news").items()} == {
        id: id == "a" for id in "abc"
    }
    assert visitor.search("goal").total == len(visitor.xpath("//*[@tocai:label]")) == 3
    assert (
        visitor.search(facets=True).facets["kind"]
        == archive.search(access="public", facets=True).facets["kind"]
    )


@pytest.mark.parametrize("closed", ["a", "ab"], ids=["small write", "large write"])
def test_a_view_that_was_begun_before_its_programme_closed_is_not_kept(archive, add, behind, closed):
    add("a")
    add("b")
    views = archive.as_visitor().store
    begun = next(views.batches())
    archive.set_fields(list(closed), access="private")
    behind.current()
    views.keep(begun, begun.making())
    assert begun.read[0].row.id == "a" and "a" not in views
    assert "a" not in behind.complete().store


def test_a_harvest_during_which_views_are_withdrawn_is_refused(archive, add, behind):
    with pytest.raises(UnavailableError), behind.current().store.listing_all():
        add("a")
        add("b")
        behind.complete()


def test_a_harvest_during_which_a_listed_record_changes_is_asked_to_come_back(archive, add):
    add("a")
    views = archive.as_visitor().store
    with pytest.raises(UnavailableError), views.listing_all():
        archive.set_fields("a", title="new")
        archive.as_visitor().store.document("a", 1)


def test_a_withdrawn_record_is_a_deletion_when_it_is_asked_for_alone(archive, add):
    add("withdrawn")
    add("never", access="private")
    archive.set_fields("withdrawn", access="private")
    asked = (harvest(archive, verb="GetRecord", identifier=archive.iri + id) for id in ("withdrawn", "never"))
    assert list(asked) == [{"withdrawn": None}, {}]


def test_a_view_without_segments_keeps_its_series(archive):
    curve = Series("momentary", Fraction(1), (-20.0, -21.0))
    archive.store.put("a", tocai.Document.from_description(Description(series=(curve,))))
    assert archive.as_visitor().description("a").series == (curve,)


def test_a_response_is_dated_before_any_change_that_it_lacks(archive, add):
    add("a")
    views = archive.as_visitor().store
    changed = datetime.now(UTC)
    add("b")
    assert views.count() == 1 and views.as_of() <= changed <= archive.as_visitor().store.as_of()
    assert views.earliest_change() == archive.entry("a").changed


def test_the_view_may_be_deleted_and_an_old_one_is_never_shown(archive, add, monkeypatch):
    add("a")
    visitor = archive.as_visitor()
    assert visitor.count() == 1
    shutil.rmtree(archive.store.cache_dir)
    assert visitor.count() == 1
    archive.edit("a").set_metadata(access="private")
    with closing(archive.services.public), monkeypatch.context() as patch:
        patch.setattr("tocai.api.public_side.locked", full_disk)
        with pytest.raises(UnavailableError, match="No space"):
            visitor.description("a")


def full_disk(*_, **__):
    raise OSError(28, "No space left on device")


def test_a_visitor_has_no_past_and_cannot_write(archive, add):
    add("a")
    visitor = archive.as_visitor()
    assert visitor.description("a", 1).title == "a"
    archive.edit("a").set_metadata(title="Now")
    assert [(each.number, each.author) for each in visitor.history("a")] == [(2, None)]
    with pytest.raises(NotFoundError):
        visitor.export("a", "json", revision=1)
    for write_to in (visitor.edit, visitor.remove, visitor.purge, visitor.add, visitor.backup):
        with pytest.raises(ForbiddenError):
            write_to("a")


def test_replacing_a_programme_does_not_open_it(archive, add):
    add("a")
    archive.edit("a").set_metadata(access="listed", embargo="2135-01-01")
    assert "still embargoed until 2135-01-01, and listed" in add("a", title="Another").notices[-1]
    assert archive.as_visitor().count() == 0


@pytest.mark.parametrize("access", ["public", "listed"])
def test_a_visitors_export_takes_nothing_away_when_it_comes_back(tmp_path, access):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(write(tmp_path / "record.xml", RECORD))
        tocai.write(staff_fields(), tmp_path / "staff-fields.json")
        archive.add(tmp_path / "staff-fields.json")
        for id in ("record", "staff-fields"):
            archive.edit(id).set_metadata(access=access)
            before = archive.description(id)
            assert MARKER in archive.export(id).data.decode()
            for name, format in FORMATS.items():
                file = tmp_path / f"{id}{format.extensions[0]}"
                file.write_bytes(archive.as_visitor().export(id, name).data.replace(b"Boats", b"Ships"))
                list(archive.adding([file], format=name))
                after = archive.description(id)
                assert set(before.segments) <= set(after.segments), name
                assert repr(astuple(after)).count(MARKER) >= repr(astuple(before)).count(MARKER), name


def test_a_visitors_inventory_changes_its_changed_cells_alone(archive, tmp_path):
    archive.add(write(tmp_path / "record.xml", RECORD))
    archive.edit("record").set_metadata(access="listed", embargo="2001-01-01")
    before, sheet = archive.description("record").metadata, archive.as_visitor().inventory().data.decode()
    assert archive.add(write(tmp_path / "sheet.csv", sheet))[0].status == "skipped"
    archive.add(write(tmp_path / "sheet.csv", sheet.replace("The harbour", "The quay")))
    assert archive.description("record").metadata == replace(before, titles=(Title("The quay"),))


def test_an_archive_that_cannot_be_written_has_visitors_too(tmp_path, monkeypatch):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(write(tmp_path / "record.xml", RECORD))
    monkeypatch.setenv("TOCAI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("tocai.archive.read_only.is_writable", lambda file: "public" in file.parts)
    with tocai.Archive(tmp_path / "archive") as archive:
        assert archive.is_read_only
        assert archive.as_visitor().description("record").metadata.copies[0].location is None


def test_pictures_are_searched_in_public_programmes_alone(archive):
    for id in ("public", "listed", "private"):
        put(archive.store, id, [[("ship", 0.9)]])

    def found():
        return [hit.description for hit in asker(archive.as_visitor().store)("ship").hits]

    assert len(found()) == 3
    for id in ("listed", "private"):
        archive.edit(id).set_metadata(access=id)
    assert found() == ["public"]


def test_what_the_first_release_stored_stays_public(location):
    with tocai.Archive(
        thaw(f"format-1-used.{'postgresql.sql' if '://' in location else 'sqlite'}.gz", location)
    ) as archive:
        entries = archive.list(deleted=None)
        expected = {each.id: None if each.deleted else f"{each.changed:%Y-%m-%d}" for each in entries}
        assert harvest(archive) == expected and None in expected.values()


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("all.csv", "Item No,Title,Access,Filename\nEX-1,A talk,Private,talk.wav\n"),
        ("talk.xml", RECORD.replace('"Internal note">', '"Level of User Access">')),
    ],
    ids=["inventory", "record"],
)
def test_media_that_comes_with_its_restriction_is_never_public(tmp_path, name, record):
    files = write_sound(tmp_path / "talk.wav"), write(tmp_path / name, record)
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(*files, only=["peaks"])
        assert [(entry.has_media, entry.access) for entry in archive.list()] == [(True, "private")]
        assert harvest(archive) == {}


def test_the_views_are_rebuilt_while_a_server_writes_in_their_folder(tmp_path, monkeypatch):
    (tmp_path / "log.csv").write_text("start,label\n1,goal\n")
    remove, late = os.rmdir, ["draft"]

    def remove_too_late(path, **where):
        if late:
            os.mkdir(f"{path}/{late.pop()}", **where)  # noqa: PTH102
        remove(path, **where)

    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "log.csv")
        assert "log" in archive.as_visitor()
        monkeypatch.setattr(os, "rmdir", remove_too_late)
        archive.services.public.rebuild()
        assert not late
        assert "log" in archive.as_visitor()
