"""No programme that its latest row or record closes is public, however loosely that names it."""

import shutil
from dataclasses import replace

import pytest
from openpyxl import Workbook

from tests.inventory.sheets import notices, saved

HEADER = "Item No,Title,Date,Access\n"
OPEN = f"{HEADER}EX-1,News,1948,Public\n"
WITH_BARCODE = "Item No,Barcode,Title,File\nEX-1,390001,News,a.mp4\n"
PRIVATE = '<accessCondition type="restriction on access">Private</accessCondition>'


def mods(title, *identifiers, more=""):
    given = "".join(f"<identifier>{each}</identifier>" for each in identifiers)
    return f'<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>{title}</title></titleInfo>{given}{more}</mods>'


def add_each(archive, folder, *texts):
    named = (saved(folder, text, f"{n}.{'xml' if text[0] == '<' else 'csv'}") for n, text in enumerate(texts))
    return [outcome for path in named for outcome in archive.add(path)]


def public(archive):
    return sorted(entry.title for entry in archive.as_visitor().list())


@pytest.mark.parametrize(
    "texts",
    [
        (OPEN, f"{HEADER}ex 1,News,1948,Private\n"),
        (OPEN + "EX-1,News,1948,Private\n",),
        (f"{HEADER}0042,News,1948,\n", f"{HEADER}42,News,1948,Private\n"),
        (f"{HEADER}EX-1,Reel 1,1948,\nEX-1,Reel 2,1948,\n", "Item No,Access\nEX-1,Private\n"),
        (WITH_BARCODE, "Ref,Access\nEX-1,Private\n"),
        ("Ref,Access\nEX-1,Private\n", WITH_BARCODE),
        (WITH_BARCODE, "Filename,Access\na.mp4,Private\n"),
        ("Item No,Title,Restricted\nEX-1,News,Yes\n", "Item No,Title,Sensitivity\nEX-1,News,\n"),
        (mods("News", "EX-1", "ark:/1"), mods("News", "EX-1", "ark:/2", more=PRIVATE)),
        (OPEN, "Item No,Restrictions\nEX-1,Closed\n", OPEN),
        (mods("News", "EX-1", "ark:/1"), "Item No,Access\nEX-1,Private\n"),
        (OPEN, f"{HEADER}EX-1,News,31/02/1948,Private\n"),
        (OPEN, f"{HEADER}EX-1,News, the weekly,1948,Private\n"),
    ],
)
def test_it_is_closed(archive, tmp_path, texts):
    add_each(archive, tmp_path, *texts)
    assert archive.count()
    assert public(archive) == []


def test_a_namesake_takes_an_embargo_and_a_person_can_lift_it(archive, tmp_path):
    closing = "Ref,Embargo\nEX-1,2135-01-01\n"
    assert "ex-1 is now embargoed until 2135-01-01" in notices(
        add_each(archive, tmp_path, WITH_BARCODE, closing)
    )
    archive.edit("ex-1").set_metadata(embargo=None)
    add_each(archive, tmp_path, WITH_BARCODE, closing)
    assert public(archive) == ["News"]


@pytest.mark.parametrize(
    "texts",
    [
        (mods("News", "SERIES", "EP-1"), mods("Sport", "SERIES", "EP-2", more=PRIVATE)),
        ("Item No,Barcode,Title,Access\nEX-1,390001,News,\nEX-2,390001,News,Private\n",),
        ("Item No,File,Title,Access\nEX-1,video.mp4,News,\nEX-2,video.mp4,Sport,Private\n",),
        (f"{HEADER}1,News,1948,\n", f"{HEADER}1,Sport,1950,Private\n"),
    ],
)
def test_another_programme_stays_open(archive, tmp_path, texts):
    add_each(archive, tmp_path, *texts)
    assert public(archive) == ["News"]


def test_every_copy_of_a_restricted_tape_is_closed(archive, tmp_path, match):
    copies = [shutil.copy(match.path, tmp_path / name) for name in ("EX-1.mp4", "EX-1.mov")]
    with copies[1].open("ab") as copy:
        copy.write(b"\0\0\0\x08free")
    add_each(archive, tmp_path, f"{HEADER}EX-1,News,1948,Private\n")
    for copy in copies:
        archive.add(copy, only=["peaks"])
    assert [entry.access for entry in archive.list()] == ["private", "private"]


def test_restrictions_anywhere_in_a_workbook(archive, tmp_path):
    book = Workbook()
    book.active.append(["Item No", "Barcode", "Title", "Access"])
    for number, title in enumerate("ABCDEFG", 1):
        book.active.append([f"EX-{number}", f"39000{number}", title, "Private" if number == 1 else None])
    book.active.merge_cells("D2:D3")
    tabs = {
        "Review": [["Item No", "Status"], ["EX-3", "Restricted"], ["EX-7", "Digitised"]],
        "Old": [["Item No", "Access"], ["EX-4", "Private"], ["EX-8", "Public"]],
        "Restricted": [["Item No", "Title"], ["EX-5", "E"]],
        "Tapes": [["Barcode", "Access"], ["390006", "Private"]],
    }
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "holdings.xlsx")
    archive.add(tmp_path / "holdings.xlsx")
    assert public(archive) == ["G"]
    assert {outcome.status for outcome in archive.add(tmp_path / "holdings.xlsx")} == {"skipped"}


def test_forgetting_a_columns_field_opens_nothing(archive, tmp_path):
    sheet = saved(tmp_path, "Item No,Title,Geheim\nEX-1,News,ja\n")
    archive.add(sheet, columns={"Geheim": "access:closed"})
    for _ in range(2):
        assert "give --column again" in notices(archive.add(sheet))
        assert public(archive) == []
    archive.add(sheet, columns={"Geheim": "staff"})
    assert public(archive) == ["News"]


@pytest.mark.parametrize("name", ["holdings.csv", "holdings-2.csv"])
@pytest.mark.parametrize("steps", [["Private"], ["Public", "Private"]])
def test_a_renumbered_row_closes_its_former_self_and_no_other_episode(archive, tmp_path, name, steps):
    archive.add(saved(tmp_path, f"{OPEN}EX-2,News,1949,Public\n"))
    told = [notices(archive.add(saved(tmp_path, f"{HEADER}N-7,News,1948,{each}\n", name))) for each in steps]
    assert "kept apart from ex-1;" in told[0] and "ex-1 is now private too" in told[-1]
    assert [entry.id for entry in archive.as_visitor().list()] == ["ex-2"]


def test_a_renumbered_row_does_not_open_what_was_closed(archive, tmp_path):
    archive.add(saved(tmp_path, "Item No,Title,Access\nEX-1,News,Private\n"))
    archive.add(saved(tmp_path, "Item No,Title\nN-7,News\n"))
    archive.add(saved(tmp_path, "Item No,Title\nR-1,News\n", "radio.csv"))
    assert [entry.id for entry in archive.as_visitor().list()] == ["r-1"]


TOLD = "Item No,Title,Date,Description,Access\n"
QUAY, OTHER = "EX-1,Harbour,1948,The quay,Public\n", "EX-2,Mills,1950,A loom,Public\n"


@pytest.mark.parametrize("name", ["holdings.csv", "holdings-2.csv"])
@pytest.mark.parametrize(
    "row",
    [
        "Harbour,1948,The quay. Withdrawn by the donor",
        "Harbour day,1948,The quay",
        "HARBOUR,1948-05-03,",
        ",,The quay",
    ],
)
def test_a_row_that_is_renumbered_and_corrected_closes_its_former_self(archive, tmp_path, name, row):
    archive.add(saved(tmp_path, TOLD + QUAY + OTHER))
    told = notices(archive.add(saved(tmp_path, f"{TOLD}N-7,{row},Private\n{OTHER}", name)))
    assert "ex-1 is now private too" in told and public(archive) == ["Mills"]


def test_a_renumbered_row_finds_its_former_self_under_a_persons_title(archive, tmp_path):
    archive.add(saved(tmp_path, TOLD + QUAY))
    archive.set_fields("ex-1", title="The port")
    archive.add(saved(tmp_path, f"{TOLD}N-7,Harbour,1948,The quay,Private\n"))
    assert public(archive) == []


@pytest.mark.parametrize(
    "rows", [f"N-7,Harbour,1949,The quay,Private\n{OTHER}", "N-7,Harbour,1948,Ships,Private\n"]
)
def test_a_row_that_may_as_well_be_another_stays_public_and_is_named(archive, tmp_path, rows):
    archive.add(saved(tmp_path, TOLD + QUAY + OTHER))
    assert "ex-1 is like it and stays public" in notices(archive.add(saved(tmp_path, TOLD + rows)))
    assert public(archive) == ["Harbour", "Mills"]


def test_a_records_next_version_shows_nothing_that_a_person_kept_back(archive, tmp_path):
    more = "<abstract>Names a minor</abstract><accessCondition>In copyright</accessCondition>"
    [added] = archive.add(saved(tmp_path, mods("One", "T-1", more=more), "record.xml"))
    said = archive.description(added.id).metadata
    notes, rights = (replace(said.notes[0], internal=True),), (replace(said.rights[0], cleared=False),)
    archive.edit(added.id).set_metadata(notes=notes, rights=rights)
    archive.add(saved(tmp_path, mods("Two", "T-1", more=more), "record.xml"))
    now = archive.description(added.id).metadata
    assert (now.title, now.notes, now.rights) == ("Two", notes, rights)
    assert archive.entry(added.id).access == "listed"


def test_a_record_that_came_back_after_a_removal_stays_closed_in_its_next_version(archive, tmp_path):
    archive.add(sheet := saved(tmp_path, OPEN))
    archive.set_fields("ex-1", access="private")
    archive.remove("ex-1")
    archive.add(sheet)
    archive.add(saved(tmp_path, OPEN.replace("1948", "1949")))
    assert (archive.entry("ex-1").year, public(archive)) == (1949, [])
