"""What was closed or purged is not opened by any of its files, in any order."""

import pytest

from tests.archive.samples import pbcore, write, write_sound

SHEET = "Item No,Title,Access,Filename\nEX-1,News,Public,{}\nEX-2,Other,Public,\n"


def public(archive):
    return [entry.id for entry in archive.as_visitor().list()]


def take_down(archive, id, how):
    if how == "purge":
        archive.purge(id)
    else:
        archive.set_fields(id, access="private")
        archive.remove(id)


@pytest.mark.parametrize("how", ["purge", "remove"])
@pytest.mark.parametrize("name", ["EX_1.wav", "reel 9.wav"])
@pytest.mark.parametrize("had", ["row", "tape", "row and tape"])
def test_its_row_and_its_tape_stay_closed(archive, tmp_path, how, name, had):
    (tapes := tmp_path / "tapes").mkdir()
    sheet = write(tmp_path / "sheet.csv", SHEET.format(name))
    write_sound(tapes / name)
    first, *_ = archive.add(*(path for part, path in (("row", sheet), ("tape", tapes)) if part in had))
    take_down(archive, first.id, how)
    write_sound(tapes / name, seed=1)  # digitised again
    for paths in ([sheet], [tapes], [sheet, tapes]):
        archive.add(*paths)
        assert public(archive) == ["ex-2"]


@pytest.mark.parametrize("how", ["purge", "remove"])
@pytest.mark.parametrize("format", ["mpeg7", "json", "turtle"])
def test_an_old_export_stays_closed(archive, tmp_path, how, format):
    archive.add(write(tmp_path / "sheet.csv", SHEET.format("tape.wav")), write_sound(tmp_path / "tape.wav"))
    archive.export_all(format).to_folder(folder := tmp_path / "exports")
    take_down(archive, "ex-1", how)
    assert {outcome.status for outcome in archive.add(folder)} == {"skipped"}
    for paths in (folder.glob("ex-1.*"), [tmp_path / "tape.wav"], [tmp_path / "sheet.csv"], [folder]):
        archive.add(*paths)
        assert public(archive) == ["ex-2"]


@pytest.mark.parametrize("format", ["mpeg7", "json", "pbcore"])
def test_insisting_on_an_old_export_opens_nothing(archive, tmp_path, format):
    archive.add(write(tmp_path / "sheet.csv", SHEET.format("")))
    old = write(
        tmp_path / f"ex-1.{'json' if format == 'json' else 'xml'}",
        archive.export("ex-1", format).data.decode(),
    )
    archive.set_fields("ex-1", access="private")
    archive.add(old, replace=True)
    assert public(archive) == ["ex-2"]


def test_a_rows_mpeg7_export_is_known_as_ours(archive, tmp_path):
    archive.add(write(tmp_path / "sheet.csv", SHEET.format("")))
    old = write(tmp_path / "ex-2.xml", archive.export("ex-2").data.decode())
    archive.add(write(tmp_path / "sheet.csv", SHEET.format("").replace("Other", "Corrected")))
    assert archive.add(old)[0].status == "skipped"
    assert [title.text for title in archive.description("ex-2").metadata.titles] == ["Corrected"]


@pytest.mark.parametrize("is_removed", [False, True])
def test_closed_media_is_closed_under_another_id(archive, tmp_path, is_removed):
    archive.add(tape := write_sound(tmp_path / "tape.wav"))
    archive.set_fields("tape", access="private")
    if is_removed:
        archive.remove("tape")
    [outcome] = archive.add(tape, id="other")
    assert public(archive) == [] and "tape" in outcome.notices[-1]


def test_a_corrected_record_stays_closed_after_a_removal(archive, tmp_path):
    archive.add(write(path := tmp_path / "r.xml", pbcore("News", "EX-1")))
    archive.set_fields("r", access="private")
    archive.add(write(path, pbcore("The news", "EX-1")))
    archive.remove("r")
    assert archive.add(path)[0].status == "added" and public(archive) == []


@pytest.mark.parametrize("how", ["purge", "remove"])
def test_other_episodes_of_its_series_are_not_closed(archive, tmp_path, how):
    for name in "ab":
        archive.add(write(tmp_path / f"{name}.xml", pbcore(name, "SERIES", f"EP-{name}")))
    take_down(archive, "a", how)
    archive.add(write(tmp_path / "c.xml", pbcore("c", "SERIES", "EP-c")))
    assert public(archive) == ["b", "c"]


@pytest.mark.parametrize("how", ["purge", "remove"])
def test_a_renumbered_row_stays_closed(archive, tmp_path, how):
    sheet = "Item No,Title,Date\n{},Harbour scandal,1948-05-03\nA2,Other,1948\n"
    archive.add(write(tmp_path / "sheet.csv", sheet.format("A1")))
    take_down(archive, "a1", how)
    archive.add(write(tmp_path / "sheet.csv", sheet.format("B7")))
    assert public(archive) == ["a2"]


@pytest.mark.parametrize("how", ["purge", "remove"])
def test_later_episodes_with_no_identifiers_come_in(archive, tmp_path, how):
    sheet = "Title,Date\nWeekly news,1948-05-03\nWeekly news,1948-05-10\n"
    first, _ = archive.add(write(tmp_path / "sheet.csv", sheet))
    take_down(archive, first.id, how)
    outcomes = archive.add(write(tmp_path / "sheet.csv", f"{sheet}Weekly news,1948-05-17\n"))
    assert [outcome.status for outcome in outcomes] == ["skipped", "skipped", "added"]
    assert len(public(archive)) == 2


def test_purged_media_closes_the_row_that_it_joins(archive, tmp_path):
    archive.add(tape := write_sound(tmp_path / "tape.wav"))
    archive.purge("tape")
    archive.add(write(tmp_path / "sheet.csv", SHEET.format("tape.wav")))
    archive.set_fields("ex-1", access="public")
    assert archive.add(tape)[0].id == "ex-1" and public(archive) == ["ex-2"]


def test_a_restriction_on_a_part_of_a_copy_holds(archive, tmp_path):
    rights = "<instantiationRights><rightsSummary>Staff only</rightsSummary></instantiationRights>"
    copy = f"<pbcoreInstantiation><instantiationPart>{rights}</instantiationPart></pbcoreInstantiation>"
    end = "</pbcoreDescriptionDocument>"
    archive.add(write(tmp_path / "r.xml", pbcore("News", "EX-1").replace(end, copy + end)))
    assert archive.entry("r").access == "private"
