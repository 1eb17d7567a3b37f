"""A row is a catalogue record."""

import pytest
from xlsxwriter import Workbook

import tocai
from tests.decoder.clips import encode, three_shots
from tests.inventory.sheets import HERE, HOLDINGS, notices, saved
from tests.support import told
from tocai.api.ingest import many
from tocai.errors import InputError
from tocai.mapping.inventory.cells import cells_of

IDS = ["ex-0001", "ex-0003", "ex-0006"]


def cells(archive, id):
    return cells_of(archive.description(id))


def test_each_row_is_a_programme_once_under_any_name(holdings, tmp_path):
    shown = [cells(holdings, id) for id in IDS]
    assert [each["access"] for each in shown] == [["public"], ["private"], ["private"]]
    assert shown[1]["embargo"] == ["2035-01-01"]
    assert told(holdings.add(saved(tmp_path, HOLDINGS))) == [("skipped", id) for id in IDS]
    assert (holdings.latest_change(), holdings.check()) == (3, [])
    assert b"Weekly news" in holdings.export("ex-0001", "pbcore").data


def test_it_says_how_it_read_each_column_and_takes_other_readings(archive, tmp_path):
    path = saved(tmp_path, "Nr,What,Donor,Place,Mins,Junk\nA1,News,Smith,Vault 2,30,x\n")
    columns = {
        "nr": "identifier",
        "What": "title",
        "Place": "staff",
        "Mins": "duration:minutes",
        "Junk": "ignore",
    }
    said = notices(archive.add(path, columns=columns))
    assert "'What': title" in said and "'Donor': kept for staff only" in said and "'Junk': not read" in said
    assert cells(archive, "a1") == {
        "identifier": ["A1"],
        "title": ["News"],
        "access": ["public"],
        "duration": ["00:30:00"],
        "staff:Donor": ["Smith"],
        "staff:Place": ["Vault 2"],
    }
    for wrong, cause in [
        ({"What": "titel2x"}, "there is no field"),
        ({"What": "title", "Wat": "date"}, "no column 'Wat'"),
    ]:
        with pytest.raises(InputError, match=cause):
            archive.add(path, columns=wrong)


def test_a_corrected_row_takes_back_the_old_one_and_edits_stay(holdings, tmp_path):
    holdings.edit("ex-0003").set_metadata(genres=["Sitcom"])
    corrected = HOLDINGS.replace("Harbours; Trade", "Ports").replace("Never shown", "")
    outcomes = holdings.add(saved(tmp_path, corrected))
    assert [outcome.status for outcome in outcomes] == ["updated", "updated", "skipped"]
    assert outcomes[0].message == "subjects: 'Harbours; Trade' to 'Ports'"
    assert cells(holdings, "ex-0001")["subjects"] == ["Ports"]
    assert (cells(holdings, "ex-0003")["genres"], cells(holdings, "ex-0003").get("description")) == (
        ["Sitcom"],
        None,
    )
    assert holdings.check() == []


def test_a_sheet_with_few_columns_leaves_the_others(holdings, tmp_path):
    before = cells(holdings, "ex-0003")
    path = saved(tmp_path, "Item No,Genre,Shelf\nEX-0003,Sitcom,C9\n")
    assert told(holdings.add(path)) == [("updated", "ex-0003")]
    assert cells(holdings, "ex-0003") == before | {"genres": ["Sitcom"], "shelf_mark": ["C9"]}
    assert told(holdings.add(path)) == [("skipped", "ex-0003")]
    assert told(holdings.add(saved(tmp_path, "id,title\nex-0003,Pilot\n"))) == [("updated", "ex-0003")]
    assert (holdings.entry("ex-0003").title, holdings.count()) == ("Pilot", 3)


def test_rows_that_only_look_alike_are_all_kept(archive, tmp_path):
    archive.add(saved(tmp_path, "ID,Title\n1,Film one\n2,Film two\n", "films.csv"))
    archive.add(saved(tmp_path, "ID,Title\n1,Tape one\nA,Side A\nA,Side B\n", "tapes.csv"))
    archive.add(saved(tmp_path, "Title,Date\nNews,1950\nNews,1951\nNews,1951\n", "news.csv"))
    outcomes = archive.add(saved(tmp_path, "ID,Title,Date\n2,Film two,1960\n", "later.csv"))
    assert told(outcomes) == [("updated", "2")]
    titles = ["Film one", "Film two", "News", "News", "Side A", "Side B", "Tape one"]
    assert sorted(entry.title for entry in archive.list()) == titles


@pytest.mark.parametrize("order", ["media first", "sheet first", "together"])
def test_media_joins_its_row_by_file_name_or_identifier(archive, tmp_path, order):
    (folder := tmp_path / "in").mkdir()
    media = [
        encode(folder / name, three_shots(frames, 5, 5))
        for name, frames in [("reel.mp4", 10), ("EX_7.mp4", 12)]
    ]
    sheet = saved(
        folder, "Ref,Title,File\nEX-1,By name,D:\\video\\REEL.mp4\nEX-7,By identifier,\nEX-9,No media,\n"
    )
    for paths in {"media first": [media, [sheet]], "sheet first": [[sheet], media], "together": [[folder]]}[
        order
    ]:
        archive.add(*paths, only=["shots"])
    found = {entry.title: entry.has_media for entry in archive.list()}
    assert (found, archive.count()) == ({"By name": True, "By identifier": True, "No media": False}, 3)


def test_a_dry_run_says_the_same_and_writes_nothing(archive, tmp_path):
    assert told(archive.add(HERE / "inventory.csv", dry_run=True)) == [("added", id) for id in IDS]
    assert not (tmp_path / "archive").exists()
    archive.add(HERE / "inventory.csv")
    archive.edit("ex-0006").set_metadata(genres=["Talk"])
    path = saved(tmp_path, HOLDINGS.replace("Rotterdam", "Hull").replace("York", "Leeds") + "EX-9,New\n")
    rehearsed = archive.add(path, dry_run=True)
    assert archive.latest_change() == 4
    assert rehearsed == archive.add(path)


def test_a_long_sheet_goes_on_where_it_was_stopped(location, tmp_path, monkeypatch):
    monkeypatch.setattr(many, "TOGETHER", 10)
    path = saved(tmp_path, "Ref,Title\n" + "".join(f"R-{number},Reel {number}\n" for number in range(35)))
    with tocai.Archive(location) as archive, tocai.Archive(location) as other:
        adding = archive.adding([path])
        assert next(adding).id in other
        adding.close()
        shares = []
        outcomes = archive.add(path, progress=lambda _, done: shares.append(done))
        assert [outcome.status for outcome in outcomes] == ["skipped"] * 10 + ["added"] * 25
        assert (shares == sorted(shares), len(shares) > 4, shares[-1], archive.check()) == (True, True, 1, [])


def test_two_writers_of_one_sheet_double_nothing(location, monkeypatch):
    with tocai.Archive(location) as archive, tocai.Archive(location) as other:
        put_many = archive.store.put_many

        def overtaken(*arguments, **options):
            other.add(HERE / "inventory.csv")
            put_many(*arguments, **options)

        monkeypatch.setattr(archive.store, "put_many", overtaken)
        assert told(archive.add(HERE / "inventory.csv")) == [("skipped", id) for id in IDS]


def test_workers_prepare_a_long_sheet(archive, monkeypatch):
    monkeypatch.setattr(many, "_WORTH_PROCESSES", 0)
    assert told(archive.add(HERE / "inventory.csv", workers=2)) == [("added", id) for id in IDS]
    assert archive.check() == []


def test_an_edit_that_overtakes_a_corrected_sheet_is_not_lost(holdings, tmp_path, monkeypatch):
    put_many = holdings.store.put_many

    def overtaken(*arguments, **options):
        holdings.set_fields("ex-0001", genres="News")
        put_many(*arguments, **options)

    monkeypatch.setattr(holdings.store, "put_many", overtaken)
    holdings.add(saved(tmp_path, HOLDINGS.replace("Rotterdam", "Hull")))
    assert [cells(holdings, "ex-0001")[field] for field in ("genres", "places")] == [["News"], ["Hull"]]


def test_sheets_that_are_given_together_add_to_the_same_programmes(archive, tmp_path):
    closures = saved(tmp_path, "Item No,Access\nEX-0001,Private\nEX-0003,Private\n")
    archive.add(HERE / "inventory.csv", HERE / "with_time.csv", closures)
    assert [(entry.id, entry.access) for entry in archive.list()] == [(id, "private") for id in IDS]


@pytest.mark.parametrize("header", ["Item No,Barcode", "Barcode,Item No"])
def test_a_barcode_is_for_staff_unless_it_is_the_only_identifier(archive, tmp_path, header):
    rows = [{"Item No": "A-1", "Barcode": "B001"}, {"Item No": "", "Barcode": "B002"}]
    lines = (",".join(map(row.get, header.split(","))) + ",News" for row in rows)
    outcomes = archive.add(saved(tmp_path, "\n".join([f"{header},Title", *lines])))
    shown = [cells(archive.as_visitor(), outcome.id)["identifier"] for outcome in outcomes]
    assert shown == [["A-1"], ["B002"]]
    assert sorted(cells(archive, "a-1")["identifier"]) == ["A-1", "B001"]
    assert [outcome.id for outcome in outcomes] == ["a-1", "b002"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Zugangsbeschränkung", "gesperrt"), ("Sperrvermerk", "ja"), ("Conditions d'accès", "Sur demande")],
)
def test_a_restriction_under_a_heading_in_another_language_holds(archive, tmp_path, heading, cell):
    archive.add(saved(tmp_path, f"Ref,Title,{heading}\nA1,News,{cell}\nA2,Sport,\n"))
    assert [entry.access for entry in archive.list()] == ["private", "public"]


@pytest.mark.parametrize(
    ("words", "access"),
    [
        ("Restricted", "private"),
        ("RESTRICTED - ask the donor", "private"),
        ("Digitised. Do not publish until the family agrees", "private"),
        ("Item is closed", "private"),
        ("The family objects - do not publish", "private"),
        ("Confidential", "private"),
        ("Confidential - do not publish", "private"),
        ("Reading room only", "listed"),
        ("Digitised", "public"),
        ("Closed captions", "public"),
        ("Private collection", "public"),
        ("Queues during the oil embargo", "public"),
        ("Confidential: the donor lives in York", "public"),
        ("No embargo", "public"),
        ("Do not publish the donor's name", "public"),
    ],
)
def test_a_restriction_in_an_unknown_column_holds(archive, tmp_path, words, access):
    path = saved(tmp_path, f"Ref,Title,Status of item\nA1,News,{words}\n")
    assert ("--column 'Status of item=staff'" in notices(archive.add(path))) == (access != "public")
    assert archive.list()[0].access == access
    assert cells(archive, "a1")["staff:Status of item"] == [words]
    archive.add(path, columns={"Status of item": "staff"})
    assert archive.list()[0].access == "public"


def test_an_embargo_in_an_unknown_column_lifts_on_its_day(archive, tmp_path):
    archive.add(saved(tmp_path, "Ref,Title,Status\nA1,News,Under embargo until 1 May 2090\n"))
    assert cells(archive, "a1")["embargo"] == ["2090-05-01"]


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("Identifier,Barcode", "T1,111", "T1,999"),
        ("Barcode,Identifier", "111,T1", "999,T1"),
        ("Identifier,Barcode", "T1,", "T1,999"),
        ("Identifier,Barcode", ",111", "T1,111"),
        ("Identifier,Cat No", "T1,C-1", "T1,C-2"),
    ],
)
def test_a_row_whose_further_identifier_changes_is_the_same(archive, tmp_path, header, before, after):
    [first] = archive.add(saved(tmp_path, f"{header},Title,Access\n{before},Ferry,Public\n"))
    path = saved(tmp_path, f"{header},Title,Access\n{after},Ferry (corrected),Private\n")
    assert told(archive.add(path)) == [("updated", first.id)]
    assert [(entry.title, entry.access) for entry in archive.list()] == [("Ferry (corrected)", "private")]
    assert set(archive.list()[0].identifiers) == set(after.split(","))
    assert told(archive.add(path)) == [("skipped", first.id)]


def test_a_second_tape_or_a_second_programme_on_one_is_another_row(archive, tmp_path):
    sheet = "Identifier,Barcode,Title\nT1,111,Ferry\n"
    archive.add(saved(tmp_path, sheet))
    outcomes = archive.add(saved(tmp_path, f"{sheet}T1,112,Ferry again\nT2,111,Bridge\n"))
    assert [outcome.status for outcome in outcomes] == ["skipped", "added", "added"]


def workbook(path, **tabs):
    with Workbook(path) as book:
        for name, text in tabs.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(text.split("\n")):
                sheet.write_row(number, 0, line.split(","))
    return path


def test_one_identifier_on_two_tabs_is_one_programme(archive, tmp_path):
    tabs = {
        "Holdings": "Ref,Title,Shelf\nT1,Ferry,A1\nT2,Bridge,A2",
        "Closed": "Ref,Access,Shelf\nT1,Private,B9",
    }
    path = workbook(tmp_path / "all.xlsx", **tabs)
    assert told(archive.add(path)) == [("added", "t1"), ("added", "t2")]
    assert [entry.access for entry in archive.list()] == ["private", "public"]
    assert (cells(archive, "t1")["shelf_mark"], cells(archive, "t1")["staff:Closed shelf_mark"]) == (
        ["A1"],
        ["B9"],
    )
    archive.add(workbook(path, **tabs | {"Closed": "Ref,Access,Shelf\nT2,Private,A2"}))
    assert cells(archive, "t2")["access"] == ["private"]


@pytest.mark.parametrize(("ref", "other"), [("T1", "private"), ("1", "public")])
def test_rows_of_two_tabs_that_may_be_one_programme_share_their_restrictions(archive, tmp_path, ref, other):
    tabs = {"Open": f"Ref,Title\n{ref},Ferry", "Closed": f"Ref,Title,Access\n{ref},The ferry,Private"}
    archive.add(workbook(tmp_path / "all.xlsx", **tabs))
    assert {entry.title: entry.access for entry in archive.list()} == {"Ferry": other, "The ferry": "private"}


def test_a_number_that_its_format_pads_is_read_as_it_shows(archive, tmp_path):
    with Workbook(tmp_path / "all.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["Ref", "Title", "Year"])
        for row, spelling in enumerate(["0000", '"EX-"000', r"\T\-00"], 2):
            sheet.write(row, 1, 40 + row, book.add_format({"num_format": spelling}))
            sheet.write_row(row, 2, ["Ferry", 1948])
    archive.add(tmp_path / "all.xlsx")
    assert [(entry.identifiers, entry.year) for entry in archive.list(order="added")] == [
        ((each,), 1948) for each in ("0042", "EX-043", "T-44")
    ]


PBCORE = """<pbcoreDescriptionDocument xmlns="http://www.pbcore.org/PBCore/PBCoreNamespace.html">
<pbcoreIdentifier source="Station">T1</pbcoreIdentifier><pbcoreTitle>{}</pbcoreTitle>
<pbcoreDescription>A crossing</pbcoreDescription>
<pbcoreRightsSummary><rightsSummary>{}</rightsSummary></pbcoreRightsSummary>
<pbcoreInstantiation><instantiationIdentifier source="Vault">{}</instantiationIdentifier>
<instantiationLocation>A1</instantiationLocation></pbcoreInstantiation></pbcoreDescriptionDocument>"""


def test_a_catalogue_record_whose_copy_is_replaced_is_the_same(archive, tmp_path):
    [first] = archive.add(saved(tmp_path, PBCORE.format("Ferry", "In copyright", "V-111"), "may.xml"))
    later = saved(tmp_path, PBCORE.format("Ferry (corrected)", "Restricted", "V-999"), "june.xml")
    assert told(archive.add(later)) == [("updated", first.id)]
    assert [(entry.title, entry.access) for entry in archive.list()] == [("Ferry (corrected)", "private")]


@pytest.mark.parametrize("naming", ["Ref\nA-1", "Cat No\nC-7", "Barcode\nB001"])
def test_one_of_several_identifiers_finds_the_row(location, tmp_path, naming):
    header, row = naming.split("\n")
    with tocai.Archive(location) as archive:
        archive.add(saved(tmp_path, "Ref,Cat No,Barcode,Title\nA-1,C-7,B001,News\nA-2,C-8,B002,Sport\n"))
        closures = saved(tmp_path, f"{header},Access\n{row},Private\n")
        assert told(archive.add(closures)) + told(archive.add(closures)) == [
            ("updated", "a-1"),
            ("skipped", "a-1"),
        ]
        assert [(entry.title, entry.access) for entry in archive.list()] == [
            ("News", "private"),
            ("Sport", "public"),
        ]
        assert len(cells(archive, "a-1")["identifier"]) == 3


def test_an_identifier_that_episodes_share_finds_none_of_them(archive, tmp_path):
    archive.add(saved(tmp_path, "Ref,Cat No,Title\nA-1,C-7,One\nA-2,C-7,Two\n"))
    assert told(archive.add(saved(tmp_path, "Cat No,Title\nC-7,The series\n"))) == [("added", "c-7")]
