"""Neither a sheet's layout, a bad cell, a log's column nor going back shows visitors what is for staff."""

import csv
import io
import zipfile

import pytest

from tests.inventory.sheets import notices, saved
from tocai.cli.main import main

TWO = "Item No,Title,Access\nE1,One,Public\nE2,Two,Public\n"


def public(archive):
    return sorted(entry.id for entry in archive.as_visitor().list())


def ods(path, *rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    body = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>' + "".join(
        f"<table:table-row>{margin}{''.join(row)}</table:table-row>" for row in rows
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def cell(text, value=None, rows=1):
    typed = f'office:value-type="float" office:value="{value}"' if value else 'office:value-type="string"'
    spanned = f'table:number-rows-spanned="{rows}"'
    return f"<table:table-cell {typed} {spanned}><text:p>{text}</text:p></table:table-cell>"


def test_ods_is_read_as_it_is_shown(archive, tmp_path):
    rows = [
        map(cell, ("Item No", "Access", "Title")),
        (cell("0042", 42), cell("Private", rows=2), cell("One")),
        (cell("EX-0043", 43), "<table:covered-table-cell/>", cell("Two")),
        (cell("1,044", 1044), "<table:table-cell/>", cell("Three")),
    ]
    archive.add(ods(tmp_path / "list.ods", *rows))
    found = {entry.title: (*entry.identifiers, entry.access) for entry in archive.list()}
    assert found == {"One": ("0042", "private"), "Two": ("EX-0043", "private"), "Three": ("1044", "public")}


def test_a_logs_unknown_column_is_for_staff(archive, tmp_path):
    archive.add(saved(tmp_path, '{"title": "Match", "duration": 100}', "match.json"))
    log = "Time,Event,Player,Assist,Medical note,Comment (internal)\n0:10,Foul,Sam,Jo,torn ligament,lawsuit\n"
    archive.add(saved(tmp_path, log, "log.csv"), into="match")
    visitor = archive.as_visitor()
    assert [segment.text for segment in visitor.description("match").segments] == ["Sam\nAssist: Jo"]
    for word in ("ligament", "lawsuit"):
        assert archive.search(word).hits
        assert not visitor.search(word).hits


@pytest.mark.parametrize(
    ("changes", "slipped", "still_public"),
    [
        ({"access": "private", "date": "#REF!"}, [], ["e2"]),
        ({"embargo": "2999-01-01", "date": "#REF!"}, [], ["e2"]),
        ({"access": "Staff only", "date": "#REF!"}, [], ["e2"]),
        ({"access": "private"}, ["more"], ["e2"]),
        ({"date": "#REF!"}, [], ["e1", "e2"]),
    ],
)
def test_the_restriction_of_a_bad_exported_row_holds(archive, tmp_path, changes, slipped, still_public):
    archive.add(saved(tmp_path, TWO, "list.csv"))
    rows = {
        row["id"]: row for row in csv.DictReader(io.StringIO(archive.inventory().data.decode("utf-8-sig")))
    }
    edited, text = rows["e1"] | changes | {"title": "Changed"}, io.StringIO()
    csv.writer(text).writerows([edited, [*edited.values(), *slipped], rows["e2"].values()])
    outcomes = archive.add(saved(tmp_path, text.getvalue(), "all.csv"))
    assert [outcome.status for outcome in outcomes].count("failed") == 1
    assert ("its restriction holds" in str(notices(outcomes))) == ("e1" not in still_public)
    assert public(archive) == still_public
    assert archive.entry("e1").title == "One"


@pytest.mark.parametrize("is_removed", [False, True])
@pytest.mark.parametrize("closing", [{"access": "private"}, {"embargo": "2999-01-01"}])
def test_restoring_keeps_the_stricter_access(archive, tmp_path, closing, is_removed):
    archive.add(saved(tmp_path, TWO, "list.csv"))
    list(archive.set_fields(["e1"], title="Changed", **closing))
    if is_removed:
        archive.remove("e1")
    assert archive.restore("e1", 1).title == "One"
    assert public(archive) == ["e2"]
    assert "access: still" in archive.history("e1")[-1].action
    assert archive.check() == []


def test_undoing_a_change_of_access_opens_it(archive, tmp_path):
    archive.add(saved(tmp_path, TWO, "list.csv"))
    list(archive.set_fields(["e1"], access="private"))
    archive.undo("e1")
    assert public(archive) == ["e1", "e2"]


def test_the_command_says_that_access_was_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TOCAI_ARCHIVE", str(tmp_path / "kept"))
    main(["add", str(saved(tmp_path, TWO, "list.csv"))])
    main(["edit", "e1", "--set", "access=private"])
    main(["restore", "e1", "1"])
    assert "in place of revision 2; access: still private" in "".join(capsys.readouterr())
