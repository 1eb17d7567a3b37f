import csv
from datetime import date, time, timedelta
from fractions import Fraction

import pytest
from fastapi.testclient import TestClient
from openpyxl import Workbook

import tocai
from tocai.cli.main import main
from tocai.errors import InputError
from tocai.mapping.editing import apply
from tocai.model import Description, Layer
from tocai.model.match_clock import stating
from tocai.model.merging import with_analysis
from tocai.server.app import create_app
from tocai.server.settings import ServerSettings

LOG = "Half,Time,Event,Team,Score,Assist\n1,23:10,Goal,Rovers,1-0,Okafor\n2,47:12,Goal,United,1-1,\n"
KICKOFF = "1=3:10,2=1:05:00"


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "final.json").write_text('{"title": "Final", "duration": 7200}')
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "final.json")
        yield archive


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


def starts(archive):
    return [event.span.start for event in archive.description("final").of_kind("event")]


def add(archive, path, **options):
    [outcome] = archive.add(path, into="final", **options)
    return outcome.status


def test_other_kickoffs_make_a_new_version_and_the_same_ones_none(archive, log):
    assert add(archive, log, kickoff=KICKOFF) == "merged"
    assert starts(archive) == [1580, 4032]
    revision = archive.entry("final").revision
    assert add(archive, log, kickoff={1: 190, 2: "65:00"}) == add(archive, log) == "skipped"
    assert [outcome.status for outcome in archive.add(log)] == ["skipped"]
    assert archive.entry("final").revision == revision
    assert add(archive, log, kickoff="2=1:06:00") == "merged"
    assert starts(archive) == [1580, 4092]
    assert add(archive, log, kickoff=KICKOFF) == "merged"
    assert starts(archive) == [1580, 4032]


def test_kickoffs_are_remembered_for_the_next_version_and_other_logs(archive, log, tmp_path):
    log.write_text("Time,Event\n23:10,Goal\n")
    add(archive, log, kickoff=KICKOFF)
    log.write_text("Time,Event\n23:10,Goal\n67:00,Goal\n")
    add(archive, log)
    (tmp_path / "cards.csv").write_text("Half,Time,Event\n2,1:00,Card\n")
    add(archive, tmp_path / "cards.csv")
    assert starts(archive) == [1580, 3960, 5220]
    add(archive, log, kickoff="2=1:06:00")
    add(archive, tmp_path / "cards.csv")
    assert starts(archive) == [1580, 4020, 5280]


def test_kickoffs_that_move_nothing_are_reported_and_a_dry_run_keeps_none(archive, log):
    assert add(archive, log, kickoff=KICKOFF, dry_run=True) == "merged"
    assert archive.entry("final").revision == 1
    log.write_text("Half,Video time,Event\n2,47:12,Goal\n")
    [outcome] = archive.add(log, into="final", kickoff=KICKOFF)
    assert starts(archive) == [2832] and "from the recording's start" in outcome.notices[0]


def test_a_refused_log_leaves_nothing(archive, log):
    for options, words in (({}, "no kick-off is known"), ({"kickoff": "1=3:10"}, "row 3.*second half")):
        with pytest.raises(InputError, match=words):
            add(archive, log, **options)
    with pytest.raises(InputError, match="--into"):
        archive.add(log, kickoff=KICKOFF)
    assert archive.entry("final").revision == 1


def test_its_columns_are_searched_queried_and_exported(archive, log, tmp_path):
    place = ["--into", "final", "--archive", str(tmp_path / "archive")]
    assert main(["add", str(log), "--kickoff", "1=3:10", "--kickoff", "2=1:05:00", *place]) == 0
    assert [[hit.start for hit in archive.search(word).hits] for word in ("united", "okafor")] == [
        [4032],
        [1580],
    ]
    rows = archive.sparql('SELECT ?s ?m { ?e tocai:team "United" ; tocai:score ?s ; tocai:matchMinute ?m }')
    assert list(rows) == [{"s": "1-1", "m": "48"}]
    for format in ("csv", "json", "otio", "eaf", "mpeg7"):
        (back := tmp_path / f"back.{format}").write_bytes(archive.export("final", format).data)
        assert add(archive, back) == "skipped"
    resaved = archive.export("final", "csv").data.replace(b",1-1,", b",01-Jan,").replace(b"Rovers", b"City")
    (tmp_path / "edited.csv").write_bytes(resaved)
    assert add(archive, tmp_path / "edited.csv") == "updated"
    goals = archive.description("final").of_kind("event")
    assert [(goal.team, goal.score) for goal in goals] == [("City", "1-0"), ("United", "1-1")]


def test_an_upload_with_other_kickoffs_replaces_itself(archive):
    with TestClient(
        create_app(archive, ServerSettings(token="t")),
        base_url="http://127.0.0.1",
        headers={"Authorization": "Bearer t"},
    ) as client:
        for kickoff in (KICKOFF, "1=3:00"):
            given = {"name": "log.csv", "into": "final", "kickoff": kickoff}
            assert client.post("/api/descriptions", params=given, content=LOG).status_code == 200
    assert starts(archive) == [1570, 4032]


@pytest.mark.parametrize("first", [KICKOFF, None])
def test_verdicts_follow_their_rows_and_a_time_that_a_person_set_stays(archive, log, first):
    log.write_text("Time,Event\n10:00,Goal\n20:00,Foul\n30:00,Corner\n70:00,Card\n")
    add(archive, log, kickoff=first)
    editor = archive.edit("final")
    editor.change("e1", label="own goal")
    editor.remove("e2")
    editor.change("e3", start=2000, end=2000)
    editor.change("e4", review="accepted")
    add(archive, log, kickoff="1=3:00,2=1:06:00")
    events = archive.description("final").of_kind("event")
    assert [(each.label, each.span.start, each.review) for each in events] == [
        ("own goal", 780, "corrected"),
        ("corner", 2000, "corrected"),
        ("Card", 5460, "accepted"),
    ]


def test_other_logs_follow_the_kickoffs_unless_they_count_from_the_start(archive, log, tmp_path):
    add(archive, log, kickoff=KICKOFF)
    for name, text in (
        ("cards", "Half,Time,Event\n2,95:00,Card\n"),
        ("tape", "Video time,Event\n70:00,Flare\n"),
    ):
        (tmp_path / f"{name}.csv").write_text(text)
        add(archive, tmp_path / f"{name}.csv")
    add(archive, log, kickoff="2=1:06:00")
    assert starts(archive) == [1580, 4092, 4200, 6960]
    with pytest.raises(InputError, match=r"Card .* of cards\.csv would lie outside"):
        add(archive, log, kickoff="2=1:15:00")
    assert starts(archive) == [1580, 4092, 4200, 6960]


def test_logs_follow_the_kickoffs_that_an_analysis_reads(archive, log):
    def analysed(description, kickoffs):
        layer = stating(Layer("events", "detected"), kickoffs)
        return with_analysis(description, Description(duration=description.duration, layers=(layer,)))

    seen = {1: Fraction(190), 2: Fraction(3900)}
    archive.store.edit("final", lambda document: apply(document, lambda old: analysed(old, seen), "final"))
    add(archive, log)
    again = analysed(archive.description("final"), seen | {2: Fraction(3901)})
    assert [event.span.start for event in again.of_kind("event")] == [1580, 4033]


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title.replace("_", " "))
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_as_its_csv_would_be(archive, tmp_path):
    # A spreadsheet takes a typed 23:10 for hours and minutes.
    rows = [["Cup final"], [], ["Half", "Time", "Event"], [1, time(23, 10), "Goal"], [1, "45+2", "Corner"]]
    rows.append([2, timedelta(hours=47, minutes=12), "Goal"])
    book = workbook(tmp_path / "log.xlsx", Teams=[["No", "Name"], [9, "Sam"]], Log=rows)
    assert add(archive, book, kickoff=KICKOFF) == "merged"
    assert starts(archive) == [1580, 2950, 4032]
    assert [outcome.status for outcome in archive.add(workbook(book, Saved_again=rows))] == ["skipped"]
    with pytest.raises(InputError, match=r"row 7: .* is no half"):
        add(archive, workbook(book, Log=[*rows, [7, "1:00", "Goal"]]))
    with pytest.raises(InputError, match="row 2: a spreadsheet has made a date of the score"):
        add(archive, workbook(book, Log=[["Time", "Event", "Score"], ["1:00", "Goal", date(2020, 1, 1)]]))


def test_a_workbook_may_have_a_sheet_for_each_half(archive, tmp_path):
    half = [["Cup final"], ["Time", "Event"], ["2:00", "Goal"]]
    add(archive, workbook(tmp_path / "log.xlsx", First_half=half, Second_half=half), kickoff=KICKOFF)
    assert starts(archive) == [310, 4020]


def test_an_export_that_was_saved_as_a_workbook_comes_back_as_corrections(archive, log, tmp_path):
    add(archive, log, kickoff=KICKOFF)
    lines = archive.export("final", "csv").data.decode().replace("Rovers", "City").splitlines()
    [outcome] = archive.add(workbook(tmp_path / "edited.xlsx", Sheet1=csv.reader(lines)))
    assert (outcome.status, outcome.id) == ("updated", "final")
    assert [goal.team for goal in archive.description("final").of_kind("event")] == ["City", "United"]
