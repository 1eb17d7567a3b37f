"""Catalogue records that an archive exported, added back as they were or edited."""

from dataclasses import replace
from fractions import Fraction

import pytest

import tocai
from tests.returning.films import CAPTIONED
from tests.returning.test_adding_back import saved
from tests.support import told
from tocai.mapping.document import Document
from tocai.model import Agent, Description, Identifier, Metadata, Note, Segment, Span, Term, Title

METADATA = Metadata(
    titles=(Title("Quay"), Title("Coast", "series")),
    notes=(Note("Boats at dawn"), Note("Donor unknown", internal=True)),
    agents=(Agent("Harbour Board", part="contributor"), Agent("Film Unit", "director")),
    subjects=(Term("Fishing", scheme="local"), Term("Weather", scheme="local")),
)
PROGRAMMES = {
    "analysed": replace(CAPTIONED, metadata=METADATA),
    "catalogued": Description(metadata=replace(METADATA, identifiers=(Identifier("T-1", "Vault"),))),
}
SERVED = {"base_url": "https://archive.example", "provider": "Coast Archive"}
every_record = pytest.mark.parametrize("format", ["dc", "mods", "edm", "pbcore", "ebucore"])


@pytest.fixture(params=PROGRAMMES)
def archive(tmp_path, request):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.store.put("film", Document.from_description(PROGRAMMES[request.param]))
        yield archive


@every_record
@pytest.mark.parametrize("how", [{}, SERVED])
def test_a_record_changes_only_what_was_edited_and_undoes_nothing(archive, tmp_path, format, how):
    path, data = tmp_path / "notes.xml", archive.export("film", format, **how).data
    archive.edit("film").set_metadata(genres=["News"])
    before = archive.description("film").metadata
    assert told(archive.add(saved(path, data))) == [("skipped", "film")]
    assert len(archive.history("film")) == 2

    assert told(archive.add(saved(path, data, b"Fishing", b"Fishery"))) == [("updated", "film")]
    subjects = (Term("Fishery", scheme="local"), METADATA.subjects[1])
    assert archive.description("film").metadata == replace(before, subjects=subjects)
    assert told(archive.add(path)) == [("skipped", "film")]


@pytest.mark.parametrize("format", ["dc", "mods", "edm"])
def test_an_edit_is_taken_back_in_the_same_file(archive, tmp_path, format):
    path, data = tmp_path / "a.xml", archive.export("film", format).data
    archive.add(saved(path, data, b"Quay", b"Pier"))
    assert archive.description("film").metadata.titles == (Title("Pier"), METADATA.titles[1])
    archive.add(saved(path, data))
    assert archive.description("film").metadata.titles == METADATA.titles


@every_record
def test_a_served_record_is_known_by_its_link_though_it_is_retitled(archive, tmp_path, format):
    data = archive.export("film", format, **SERVED).data
    assert told(archive.add(saved(tmp_path / "a.xml", data, b"Quay", b"Pier"))) == [("updated", "film")]
    assert archive.description("film").metadata.titles == (Title("Pier"), METADATA.titles[1])


def test_an_edit_that_was_undone_is_no_clash_with_the_next(archive, tmp_path):
    archive.edit("film").set_metadata(title="Pier")
    archive.restore("film", 1)
    archive.add(saved(tmp_path / "a.xml", archive.export("film", "mods").data, b"Quay", b"Wharf"))
    assert archive.description("film").title == "Wharf"


def test_the_agent_that_is_deleted_goes_though_dublin_core_sorts_them(archive, tmp_path):
    lines = archive.export("film", "dc").data.splitlines()
    archive.add(saved(tmp_path / "a.xml", b"".join(line for line in lines if b"Film Unit" not in line)))
    assert archive.description("film").metadata.agents == METADATA.agents[:1]


def test_a_record_from_elsewhere_is_merged_and_deletes_nothing(archive, tmp_path):
    record = b"""<dc xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Quay</dc:title>
        <dc:identifier>film</dc:identifier><dc:subject>Fishing</dc:subject></dc>"""
    assert told(archive.add(saved(tmp_path / "a.xml", record), into="film")) == [("merged", "film")]
    assert archive.description("film").metadata.subjects == METADATA.subjects


every_gain = pytest.mark.parametrize(
    ("format", "gain", "place"),
    [
        ("mods", b"<targetAudience>Schools</targetAudience>", b"<recordInfo>"),
        ("pbcore", b"<pbcoreAudienceLevel>Schools</pbcoreAudienceLevel>", b"<pbcoreCreator>"),
        ("ebucore", b"<version>Schools</version>", b"</coreMetadata>"),
    ],
)


@every_gain
def test_an_export_with_a_gain_brings_back_nothing_removed_since(archive, tmp_path, format, gain, place):
    data = archive.export("film", format).data
    archive.edit("film").set_metadata(title="Pier", notes=[Note("Boats at dawn", internal=True)], subjects=[])
    before = archive.description("film").metadata
    for audience in (b"Schools", b"Adults"):
        archive.add(saved(tmp_path / "a.xml", data, place, gain.replace(b"Schools", audience) + place))
        after, again = archive.description("film").metadata, archive.export("film", format).data
        assert (after.titles, after.notes, after.subjects) == (before.titles, before.notes, ())
        assert audience in again and b"Fishing" not in again


@every_gain
def test_an_export_that_gains_what_the_model_cannot_hold_is_kept(archive, tmp_path, format, gain, place):
    before, data = archive.description("film"), archive.export("film", format).data
    archive.add(path := saved(tmp_path / "a.xml", data, place, gain + place))
    assert told(archive.add(path)) == [("skipped", "film")]
    again = archive.export("film", format).data
    assert b"Schools" in again and again.count(b"Come in") == data.count(b"Come in")
    archive.add(saved(path, again, b"Schools", b"Adults"))
    assert b"Adults" in archive.export("film", format).data
    assert archive.description("film").segments == before.segments


@every_record
@pytest.mark.parametrize("how", [{}, SERVED])
def test_the_export_of_a_corrected_kept_record_changes_nothing(tmp_path, format, how):
    with tocai.Archive(tmp_path / "archive") as archive:
        record = tocai.export(PROGRAMMES["catalogued"], "mods").data
        archive.add(saved(tmp_path / "film.mods.xml", record))
        archive.edit("film").set_metadata(title="Pier")
        path = saved(tmp_path / "out.xml", archive.export("film", format, **how).data)
        assert (told(archive.add(path)), len(archive.history("film"))) == ([("skipped", "film")], 2)


@pytest.mark.parametrize(("source", "format"), [("ebucore", "pbcore"), ("pbcore", "ebucore")])
def test_a_retitled_export_is_a_correction_though_its_parts_came_from_a_record(tmp_path, source, format):
    parts = (Segment("p1", "segment", Span(Fraction(0), Fraction(60)), "Opening"),)
    record = tocai.export(replace(PROGRAMMES["catalogued"], segments=parts), source).data
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(saved(tmp_path / "film.xml", record))
        before = archive.description("film")
        path = saved(tmp_path / "out.xml", archive.export("film", format).data, b"Quay", b"Pier")
        assert told(archive.add(path)) == [("updated", "film")]
        after = archive.description("film")
        assert (after.metadata.titles, after.segments) == (
            (Title("Pier"), METADATA.titles[1]),
            before.segments,
        )
