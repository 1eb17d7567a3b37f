import json
import re
from fractions import Fraction

import pytest
from playwright.sync_api import expect

import tocai
from tests.browser.driving import assert_accessible, press, until_video

LOSE_THE_ANSWER = """() => {
    const real = fetch;
    window.fetch = (path, options) => real(path, options).then(reply =>
        options.method === "PATCH" ? Promise.reject(new TypeError("cut off")) : reply);
}"""


@pytest.fixture
def archive(match_archive):
    with tocai.Archive(match_archive) as opened:
        yield opened


def open_at(page, address, heading):
    page.goto(f"/#/programme/{address}")
    expect(page.get_by_role("heading", name=heading)).to_be_visible()


def saved(page, name):
    press(page, name)
    expect(page.get_by_role("main")).to_have_attribute("aria-busy", "false")


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def merge(page, *files):
    page.locator(".actions input[type=file]").set_input_files(files)
    return page.get_by_role("dialog")


def test_two_people_keep_each_others_fields_and_see_both_texts_of_a_clash(visit, match_archive, archive):
    token = archive.users.add("ben", "editor")
    with visit(match_archive, expected=[412]) as ana, visit.beside(ana, token=token, expected=[412]) as ben:
        for page in (ana, ben):
            open_at(page, "match?segment=s1", "Shot s1")
        saved(ana, "End a frame earlier")
        box(ana, "Label").fill("wide")
        saved(ana, "Save")
        box(ben, "Note").fill("Ben's")
        ben.get_by_role("tab", name="Index").click()
        ben.get_by_label("Order by").select_option("duration")
        saved(ben, "Save")
        expect(box(ben, "Label")).to_have_value("wide")
        shot = archive.description("match").by_id["s1"]
        assert (shot.label, shot.text) == ("wide", "Ben's")

        box(ana, "Note").fill("Ana's")
        saved(ana, "Save")
        expect(ana.locator(".clash q")).to_have_text("Ben's")
        expect(box(ana, "Note")).to_have_value("Ana's")
        assert archive.description("match").by_id["s1"].text == "Ben's"
        assert_accessible(ana)
        saved(ana, "Save mine")
        assert archive.description("match").by_id["s1"].text == "Ana's"

        saved(ana, "End a frame later")
        revision = archive.entry("match").revision
        saved(ben, "End a frame later")
        expect(ben.get_by_text("somebody else has just changed Wide")).to_be_visible()
        press(ben, "Undo")
        expect(ben.get_by_role("dialog")).to_contain_text("The latest change is not yours")
        saved(ben, "Cancel")
        assert archive.entry("match").revision == revision

        for page in (ana, ben):
            press(page, "Edit fields and access")
        box(ana, "Title").fill("Cup final")
        box(ana, "Subjects").fill("Football\nCups; and shields")
        ana.keyboard.press("Tab")
        ana.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(ana.get_by_role("heading", level=1)).to_have_text("Cup final")
        ben.get_by_role("combobox", name="Access").select_option("listed")
        ben.get_by_label("Private until").fill("2099-01-01")
        assert_accessible(ben)
        ben.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(ben.locator(".page-head")).to_contain_text("Private until 2099-01-01")
        entry, subjects = archive.entry("match"), archive.description("match").metadata.subjects
        assert (entry.title, entry.access) == ("Cup final", "listed")
        assert [term.name for term in subjects] == ["Football", "Cups; and shields"]


def test_a_typed_note_outlasts_corrections_a_reload_and_a_cut_network(visit, match, match_archive, archive):
    with visit(match_archive, expected=[0, 400]) as page:
        page.on("dialog", lambda warning: warning.accept())
        open_at(page, "match?segment=s1&t=2", "Shot s1")
        box(page, "Note").fill("Half a thought")
        saved(page, "Split at playhead")
        page.get_by_role("button", name="End a frame later").click(click_count=10)
        expect(page.locator(".inspector")).to_contain_text("0:00.00 \u2013 0:02.40")
        assert archive.description("match").by_id["s1-2"].span.start == Fraction(12, 5)
        saved(page, "Split at playhead")
        expect(page.locator("#messages")).to_have_text("0:02.40 is not inside the shot 's1'")
        saved(page, "Merge with next")
        assert archive.description("match").by_id["s1"].span.end == match.truth.cuts[0]

        page.get_by_role("treeitem", name=re.compile("Shot s2")).click()
        expect(box(page, "Note")).to_have_value("")
        page.locator(".unsaved").get_by_role("button", name="Shot s1").click()
        page.reload()
        expect(box(page, "Note")).to_have_value("Half a thought")

        page.route("**/api/**", lambda route: route.abort())
        saved(page, "Save")
        expect(page.locator("#messages")).to_contain_text("The server does not answer")
        page.unroute("**/api/**")
        page.evaluate(LOSE_THE_ANSWER)
        saved(page, "Save")
        revision = archive.entry("match").revision
        page.reload()
        expect(box(page, "Note")).to_have_value("Half a thought")
        expect(page.get_by_role("button", name="Discard")).to_be_hidden()
        assert archive.description("match", revision).by_id["s1"].text == "Half a thought"


def test_of_a_long_programme_only_the_changes_come_and_the_contents_follow(
    visit, match_archive, archive, monkeypatch
):
    monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", 0)
    monkeypatch.setattr("tocai.archive.seals._rules", lambda: ("other",))
    archive.reindex()  # which slices it
    with visit(match_archive, expected=[412]) as page:
        open_at(page, "match?segment=e1", "Goal e1")
        archive.edit("match").add(label="foul", start=1, end=2)
        with page.expect_response("**/page?since=2") as reply:
            saved(page, "Reject")
        assert reply.value.json().keys() == {"changes"}
        expect(page.locator(".inspector-head .rejected")).to_be_visible()
        page.get_by_role("tab", name="Index").click()
        expect(page.locator(".key-item .name", has_text=re.compile("^(Foul|Goal)$")).first).to_have_text(
            "Foul"
        )
        expect(page.locator(".key-item summary", has_text="Goal")).to_have_count(0)

        page.get_by_role("tab", name="Contents").click()
        shot = page.get_by_role("treeitem", name=re.compile("Shot s5"))
        shot.click()
        saved(page, "Merge with next")
        expect(page.get_by_role("treeitem", name=re.compile("Shot s6"))).to_have_count(0)
        box(page, "Note").fill("Wide")
        saved(page, "Save")
        shot.focus()
        expect(shot).to_contain_text("Wide")
        expect(shot).to_be_focused()


def test_merging_says_what_it_replaces_and_going_back_takes_it_away(visit, match_archive, archive, tmp_path):
    (log := tmp_path / "log.csv").write_text("Half,Match clock,Event,Player,Score\n1,0:05,Goal,No. 9,1-0\n")
    (words := tmp_path / "words.srt").write_text("1\n00:00:04,000 --> 00:00:06,000\nA long ball\n")
    with visit(match_archive, expected=[400, 404]) as page:
        open_at(page, "match?t=9", "match")
        dialog = merge(page, log, words)
        expect(dialog).to_contain_text("no kick-off is known; give the kick-offs below")
        dialog.get_by_label("First half").first.fill("0:02")
        page.keyboard.press("Enter")
        expect(dialog.get_by_text("Nothing is replaced")).to_have_count(2)
        assert archive.entry("match").revision == 1
        assert_accessible(page)
        saved(page, "Merge")
        expect(page.locator(".score")).to_have_text("1-0")
        page.get_by_role("tab", name="Index").click()
        page.locator(".key-item").first.get_by_role("button", name=re.compile("1-0 · logged")).click()
        box(page, "Note").fill("A volley")
        saved(page, "Save")
        (goal,) = [event for event in archive.description("match").of_kind("event") if event.span.start == 7]
        assert {(note.role, note.text) for note in goal.notes} == {("who", "No. 9"), ("text", "A volley")}

        words.write_text("1\n00:00:04,000 --> 00:00:06,000\nA short pass\n")
        dialog = merge(page, words)
        dialog.get_by_label("replace the earlier one").check()
        expect(dialog).to_contain_text("It replaces the layer words.srt")
        expect(dialog).not_to_contain_text("--")
        saved(page, "Merge")
        page.get_by_role("tab", name="Text").click()
        expect(page.locator(".line")).to_have_text(["0:04A short pass"])

        press(page, "History")
        saved(page, "Restore revision 1")
        expect(page.get_by_role("tab", name="Text")).to_be_hidden()
        saved(page, "Undo")
        expect(page.locator(".line")).to_have_text(["0:04A short pass"])
        saved(page, "Undo")
        expect(page.locator(".line")).to_have_text(["0:04A long ball"])

        press(page, "Remove")
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.get_by_text("This programme was removed")).to_be_visible()
        assert "match" not in archive
        page.reload()
        press(page, "Restore")
        expect(page.locator(".line")).to_have_text(["0:04A long ball"])


def test_media_and_a_layer_are_added_and_the_player_follows_the_history(visit, match, tmp_path):
    (tmp_path / "tape.json").write_text(json.dumps({"title": "Tape"}))
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "tape.json")
        with visit(tmp_path / "archive", background=True) as page:
            open_at(page, "tape", "Tape")
            expect(merge(page, match.path)).to_contain_text("It becomes this programme's media")
            press(page, "Merge")
            press(page, "Add a layer")
            page.get_by_role("dialog").get_by_label("Soccer events").check()
            press(page, "Analyse")
            expect(page.locator(".page-head")).to_contain_text("1 event")
            assert len(archive.media.last_verified("tape")) == 1

            page.goto("/#/programme/tape?segment=e1")
            saved(page, "Reject")
            assert archive.description("tape").by_id["e1"].review == "rejected"
            press(page, "History")
            saved(page, "Restore revision 1")
            expect(page.get_by_text("No media here")).to_be_visible()
            expect(page.get_by_role("slider", name="Timeline", exact=True)).to_be_hidden()
            saved(page, "Undo")
            until_video(page, "video.readyState > 0")
            expect(page.get_by_role("button", name="Reject")).to_have_attribute("aria-pressed", "true")
