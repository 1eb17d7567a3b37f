"""Export, change and add again; and setting fields."""

import csv
import io
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocai
from tests.archive.samples import pbcore
from tests.inventory.sheets import HERE, edited, notices, rows_of, saved
from tests.support import require, told
from tocai.errors import ConflictError, InputError, NotFoundError
from tocai.mapping.document import Document
from tocai.mapping.inventory.cells import FIELDS, cells_of, text_of, values_in
from tocai.model import Agent, Copy, Date, Description, Identifier, Metadata, Note, Rights, Term, Title

RICH = Description(
    duration=Fraction(2087, 25),
    metadata=Metadata(
        titles=(Title("Côte", language="fr", part_number="3"), Title("Coast", "translated", "en")),
        identifiers=(Identifier("0042", "BBC"),),
        notes=(
            Note("=1+1\nTwo lines"),
            Note("Second", type="Synopsis"),
            Note("TRUE", type="Paid", internal=True),
        ),
        agents=(Agent("Ivens, Joris", "director", iri="http://viaf.org/viaf/1"),),
        dates=(Date("1998-07-03", "broadcast"),),
        subjects=(
            Term("Harbours", "http://example.org/harbours"),
            Term("Trade; Dutch", "http://example.org/trade"),
        ),
        rights=(Rights("In copyright", holder="NOS", type="use"), Rights("On site", type="access")),
        copies=(Copy("16 mm", shelf_mark="1234567890123456789", size=7), Copy("VHS")),
    ),
)


@pytest.fixture
def rich(archive):
    archive.store.put("007", Document.from_description(RICH))
    return archive


@given(st.sampled_from(FIELDS), st.lists(st.text("a;|\\\n ,").map(str.strip).filter(bool), unique=True))
def test_any_values_survive_a_cell(field, values):
    values = values[:1] if values_in(field, "a||b") == ["a||b"] else values
    assert values_in(field, text_of(field, values)) == values


@pytest.mark.parametrize("name", ["all.csv", "all.xlsx"])
def test_an_unchanged_sheet_makes_no_revision(rich, tmp_path, name):
    rich.add(HERE / "inventory.csv")
    rich.export_all("inventory").joined(tmp_path / name)
    rich.set_fields("ex-0001", title="Changed meanwhile")
    assert {outcome.status for outcome in rich.add(tmp_path / name)} == {"skipped"}
    assert rich.latest_change() == 5
    with tocai.Archive(tmp_path / "other") as other:
        other.add(tmp_path / name)
        assert cells_of(other.description("007")) == cells_of(RICH)


def test_text_is_never_a_formula(rich, tmp_path):
    assert rows_of(rich.inventory().data)["007"]["description"].startswith("'=1+1")
    (path := tmp_path / "all.xlsx").write_bytes(rich.inventory(workbook=True).data)
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    assert ">=1+1" in sheet and ">0042<" in sheet and "<f>" not in sheet and "<v>" not in sheet


def test_exactly_the_changed_cells_change(rich, tmp_path):
    changes = {
        "title": "Rivage. 3",
        "subjects": "harbours; Fishing",
        "date": "4 July 1998",
        "rights": "All rights reserved",
        "carrier": "35 mm",
        "Checked by": "AB",
    }
    [outcome] = rich.add(edited(tmp_path / "all.csv", rich.inventory().data, **{"007": changes}))
    was = RICH.metadata
    assert rich.description("007").metadata == replace(
        was,
        titles=(Title("Rivage", language="fr", part_number="3"), was.titles[1]),
        subjects=(Term("harbours", "http://example.org/harbours"), Term("Fishing")),
        dates=(Date("1998-07-04", "broadcast"),),
        rights=(replace(was.rights[0], text="All rights reserved"), was.rights[1]),
        copies=(replace(was.copies[0], carrier="35 mm"), was.copies[1]),
        notes=(*was.notes, Note("AB", type="Checked by", internal=True)),
    )
    assert (outcome.status, rich.description("007").duration) == ("updated", RICH.duration)


def test_what_excel_respells_is_no_change(rich, tmp_path):
    respelt = {
        "id": "7",
        "identifier": "42",
        "date": "7/3/1998",
        "duration": "01:23.5",
        "shelf_mark": "1.23457E+18",
    }
    assert told(rich.add(edited(tmp_path / "all.csv", rich.inventory().data, **{"007": respelt}))) == [
        ("skipped", "007")
    ]


@pytest.mark.parametrize(("ours", "theirs"), [("csv", ["xlsx", "csv"]), ("xlsx", ["ods"])])
def test_a_round_trip_through_libreoffice_changes_nothing(rich, tmp_path, ours, theirs):
    require(shutil.which("soffice"), "LibreOffice")
    rich.export_all("inventory").joined(path := tmp_path / f"all.{ours}")
    for suffix in theirs:
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        utf8 = ["--infilter=CSV:44,34,76,1,,0,false,true"] if path.suffix == ".csv" else []
        to = "csv:Text - txt - csv (StarCalc):44,34,76" if suffix == "csv" else suffix
        subprocess.run(
            ["soffice", profile, "--headless", *utf8, "--convert-to", to, path], cwd=tmp_path, check=True
        )
        path = path.with_suffix(f".{suffix}")
        assert [outcome.message for outcome in rich.add(path)] == ["nothing in its row was changed"]


def test_a_cell_that_somebody_else_has_changed_is_a_conflict(holdings, tmp_path):
    data = holdings.inventory().data
    holdings.set_fields("ex-0001", title="Theirs", series="Their series")
    path = edited(
        tmp_path / "all.csv", data, ex_0001={"title": "Mine", "places": "Hull"}, ex_0006={"access": "Public"}
    )
    outcomes = holdings.add(path)
    [conflict] = [outcome for outcome in outcomes if outcome.error]
    assert isinstance(conflict.error, ConflictError)
    assert "row 2: a conflict in ex-0001: title was changed to 'Theirs' meanwhile" in conflict.message
    rows = rows_of(holdings.inventory().data)
    assert [rows["ex-0001"][field] for field in ("title", "series", "places")] == [
        "Theirs",
        "Their series",
        "Hull",
    ]
    assert rows["ex-0006"]["access"] == "public"
    holdings.add(path, replace=True)
    assert (holdings.entry("ex-0001").title, holdings.check()) == ("Mine", [])


def test_a_visitors_export_clears_nothing_that_it_did_not_show(holdings, tmp_path):
    data = holdings.as_visitor().inventory().data
    assert [(id, row["shelf_mark"], row["file"]) for id, row in rows_of(data).items()] == [
        ("ex-0001", "", "")
    ]
    before = cells_of(holdings.description("ex-0001"))
    holdings.add(edited(tmp_path / "public.csv", data, ex_0001={"title": "News"}))
    assert cells_of(holdings.description("ex-0001")) == before | {"title": ["News"]}


def test_one_sheet_may_be_edited_and_added_again_and_again(holdings, tmp_path):
    data = holdings.inventory().data
    for title in ["First", "Second", "Weekly news"]:
        outcomes = holdings.add(edited(tmp_path / "all.csv", data, ex_0001={"title": title}))
        assert (holdings.entry("ex-0001").title, [o.error for o in outcomes]) == (title, [None] * 3)


def test_a_copied_row_is_a_new_programme_once_it_has_its_own_identifier(rich, tmp_path):
    data, path = rich.inventory().data, tmp_path / "all.csv"
    with pytest.raises(InputError, match="it has the identifier of 007"):
        rich.add(edited(path, data, **{"007": {"id": "", "title": "Copy"}}))
    assert told(rich.add(edited(path, data, **{"007": {"id": "", "identifier": "0043"}}))) == [
        ("added", "0043")
    ]


def test_fields_are_set_on_many_and_outlive_the_sheet(holdings, tmp_path):
    ids = ["ex-0003", "ex-0006"]
    outcomes = holdings.set_fields(
        ids, access="listed", embargo=None, genre="Talk; Radio", date=date(1976, 1, 2)
    )
    assert told(outcomes) == [("updated", id) for id in ids]
    assert holdings.description("ex-0006").metadata.dates == (Date("1976-01-02", "broadcast"),)
    holdings.add(saved(tmp_path, "Item No,Title\nEX-0003,Pilot\n"))
    row = rows_of(holdings.inventory().data)["ex-0003"]
    assert [row[name] for name in ("title", "access", "embargo", "genres")] == [
        "Pilot",
        "listed",
        "",
        "Talk; Radio",
    ]
    assert told(holdings.set_fields("ex-0006", access="listed")) == [("skipped", "ex-0006")]


@pytest.mark.parametrize(
    ("ids", "fields", "error", "cause"),
    [
        (["007", "gone"], {"title": "x"}, NotFoundError, "gone"),
        (["007"], {"titel2x": "x"}, InputError, "there is no field"),
        (["007"], {"access": "secret"}, InputError, "public, listed or private"),
        (["007"], {"embargo": "01/02/2035"}, InputError, "2035"),
        (["007"], {"date": "01/02/1998"}, InputError, "could be"),
        (["007"], {"id": "x"}, InputError, "keeps its id"),
    ],
)
def test_a_wrong_call_changes_nothing(rich, ids, fields, error, cause):
    with pytest.raises(error, match=cause):
        rich.set_fields(ids, **fields)
    assert rich.latest_change() == 1


def test_set_metadata_takes_our_own_objects_and_every_field(archive):
    archive.store.put("a", Document.from_description(Description()))
    editor = archive.edit("a")
    editor.set_metadata(RICH.metadata)
    assert archive.description("a").metadata == RICH.metadata
    editor.set_metadata(
        title=Title("Kust", language="nl"),
        subjects=(Term("Ports", "http://example.org/ports"), "Ships"),
        creators=[Agent("Haanstra, Bert", "director")],
        series="Coasts; and more",
        embargo=date(2035, 1, 1),
        duration=Fraction(181, 2),
    )
    after = archive.description("a")
    assert after.metadata.titles[0] == Title("Kust", language="nl")
    assert after.metadata.agents == (Agent("Haanstra, Bert", "director"),)
    assert after.metadata.subjects == (Term("Ports", "http://example.org/ports"), Term("Ships"))
    shown = cells_of(after)
    assert (shown["series"], shown["embargo"], after.duration) == (["Coasts; and more"], ["2035-01-01"], 90.5)


def test_what_an_export_has_no_room_for_is_reported_and_outlives_an_edit(archive, tmp_path):
    long = "Harbor " + " ".join(map(str, range(9000)))
    rare = tuple(Note("x", type=f"Type {n}", internal=True) for n in range(205))
    archive.store.put(
        "a", Document.from_description(Description(metadata=Metadata(notes=(Note(long), *rare))))
    )
    export = archive.inventory()
    assert {"the ends of very long texts", "notes of rare types"} <= set(export.omitted)
    shown = rows_of(export.data)["a"]["description"]
    with pytest.raises(InputError, match="too long to export whole"):
        archive.add(edited(tmp_path / "a.csv", export.data, a={"description": shown[:-3]}))
    archive.add(edited(tmp_path / "a.csv", export.data, a={"description": shown.replace("Harbor", "Port")}))
    assert told(archive.add(tmp_path / "a.csv")) == [("skipped", "a")]
    assert set(archive.description("a").metadata.notes) == {Note(long.replace("Harbor", "Port")), *rare}


def test_an_export_with_no_id_column_is_known_by_its_marks(holdings, tmp_path):
    holdings.set_fields([entry.id for entry in holdings.list()], access="private")
    before = [entry.revision for entry in holdings.list()]
    rows = csv.reader(io.StringIO(holdings.inventory().data.decode("utf-8-sig"), newline=""))
    csv.writer(cut := io.StringIO()).writerows(row[1:] for row in rows)
    assert [outcome.status for outcome in holdings.add(saved(tmp_path, cut.getvalue()))] == ["skipped"] * 3
    assert [entry.revision for entry in holdings.list()] == before


@pytest.mark.parametrize("field", ["title", "date", "description", "shelf_mark", "staff:Donor"])
def test_where_a_person_and_the_sheet_correct_one_cell_the_persons_stands_alone(archive, tmp_path, field):
    def add(value, subject):
        sheet = saved(tmp_path, f"Item No,Cell,Subjects\nA1,{value},{subject}\n")
        return archive.add(sheet, columns={"Cell": field})

    add(1951, "Ships")
    archive.set_fields("a1", **{field: "1960"})
    assert "both corrected" not in notices(add(1951, "Ports"))
    for value in (1955, 1956):
        assert "both corrected" in notices(add(value, "Trade"))
        assert "both corrected" not in notices(add(value, "Docks"))
        cells = cells_of(description := archive.description("a1"))
        assert (cells[field], cells["subjects"]) == (["1960"], ["Docks"])
        assert len(description.metadata.copies) == (field == "shelf_mark")


def test_a_date_that_a_person_added_does_not_hold_up_the_sheets(archive, tmp_path):
    archive.add(saved(tmp_path, "Item No,Title,Date\nA1,One,1951\n"))
    archive.set_fields("a1", date=["1951", "1960"])
    archive.add(saved(tmp_path, "Item No,Title,Date\nA1,One,1955\n"))
    assert cells_of(archive.description("a1"))["date"] == ["1960", "1955"]


def test_the_sheet_changes_the_rest_of_a_copy_that_a_person_has_moved(archive, tmp_path):
    def add(shelf, carrier):
        return notices(
            archive.add(saved(tmp_path, f"Item No,Title,Shelf,Carrier\nA1,One,{shelf},{carrier}\n"))
        )

    add("A1", "VHS")
    archive.set_fields("a1", shelf_mark="Mine")
    assert "both corrected" not in add("A1", "U-matic")
    assert "both corrected the shelf_mark;" in add("B2", "Betacam")
    assert archive.description("a1").metadata.copies == (Copy("Betacam", shelf_mark="Mine"),)


def test_a_cell_that_a_person_cleared_or_filled_in_stays_so(archive, tmp_path):
    archive.add(saved(tmp_path, "Item No,Title,Description,Date\nA1,One,Wrong,\n"))
    archive.set_fields("a1", description=None, date="1960")
    outcomes = archive.add(saved(tmp_path, "Item No,Title,Description,Date\nA1,Uno,Wrong again,1955\n"))
    cells = cells_of(archive.description("a1"))
    assert (cells["title"], cells["date"], cells.get("description")) == (["Uno"], ["1960"], None)
    assert "both corrected the dates, notes;" in notices(outcomes)


def test_one_of_a_records_copies_is_not_doubled_by_a_clash(archive, tmp_path):
    def record(*places):
        copies = "".join(
            f"<pbcoreInstantiation><instantiationPhysical>{carrier}</instantiationPhysical>"
            f"<instantiationLocation>{place}</instantiationLocation></pbcoreInstantiation>"
            for carrier, place in zip(("VHS", "DVD"), places, strict=True)
        )
        end = "</pbcoreDescriptionDocument>"
        return saved(tmp_path, pbcore("News", "EX-1").replace(end, copies + end), "news.xml")

    [added] = archive.add(record("Vault", "Office"))
    archive.set_fields(added.id, location="Mine")
    assert "both corrected the location;" in notices(archive.add(record("Cellar", "Attic")))
    copies = archive.description(added.id).metadata.copies
    assert [(copy.carrier, copy.location) for copy in copies] == [("VHS", "Mine"), ("DVD", "Attic")]


def test_a_clash_leaves_out_the_corrected_note_and_no_other(archive, tmp_path):
    archive.add(saved(tmp_path, "Item No,Description\nA1,Cows in a feild\n"))
    archive.set_fields("a1", description="Cows in a field")
    archive.add(saved(tmp_path, "Item No,Description\nA1,Silent film || Cows in a meadow\n"))
    assert cells_of(archive.description("a1"))["description"] == ["Cows in a field", "Silent film"]


def test_a_value_on_which_both_agreed_is_not_doubled_by_the_next(archive, tmp_path):
    archive.add(saved(tmp_path, "Item No,Title,Date,Shelf\nA1,Farm,1951,S1\n"))
    archive.set_fields("a1", title="Farms", date="1961", shelf_mark="S2")
    for row in ("Farms,1961,S2", "Farmland,1962,S3"):
        outcomes = archive.add(saved(tmp_path, f"Item No,Title,Date,Shelf\nA1,{row}\n"))
    metadata = archive.description("a1").metadata
    assert [len(each) for each in (metadata.titles, metadata.dates, metadata.copies)] == [1, 1, 1]
    assert "both corrected the titles, dates" in notices(outcomes)
