import re

import pytest
from playwright.sync_api import expect

import tocai
from tests.archive.samples import pbcore
from tests.browser.driving import assert_accessible, press
from tests.decoder.awkward import make
from tests.inventory.sheets import HOLDINGS, rows_of
from tocai.api.ingest.recipe import Recipe
from tocai.api.jobs import JobRunner

RECORD = """<pbcoreDescriptionDocument xmlns="http://www.pbcore.org/PBCore/PBCoreNamespace.html">
<pbcoreIdentifier source="house">{title}</pbcoreIdentifier><pbcoreTitle>{title}</pbcoreTitle>
<pbcoreDescription>An interview</pbcoreDescription><pbcoreInstantiation>
<instantiationIdentifier source="File Name">interview.mp4</instantiationIdentifier>
<instantiationLocation>interview.mp4</instantiationLocation></pbcoreInstantiation></pbcoreDescriptionDocument>"""


def file(name, content):
    data = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def captions(name, words):
    return file(name, f"1\n00:00:00,500 --> 00:00:01,000\n{words}\n")


def choose(page, *files):
    page.locator("input[type=file]").set_input_files(list(files))


def card(page, name):
    return page.locator("#uploads .note").filter(has=page.get_by_text(name, exact=True))


def drop(page, *files):
    """What each file's card says at the end."""
    for dismiss in page.get_by_role("button", name="Dismiss").all()[::-1]:
        dismiss.click()
    choose(page, *files)
    expect(page.locator("#uploads [role=status]")).to_have_count(len(files))
    return [card(page, each["name"]).get_by_role("status").inner_text() for each in files]


def test_files_dropped_together_reach_the_programme_that_their_media_became(visit, tmp_path):
    first, second = (make(name, tmp_path).read_bytes() for name in ("baseline.mp4", "one_shot.mp4"))
    with visit(tmp_path / "archive", background=True) as page, tocai.Archive(tmp_path / "archive") as archive:
        drop(
            page,
            file("interview.mp4", first),
            captions("interview.srt", "One"),
            file("interview.pbcore.xml", RECORD.format(title="First")),
        )
        said = drop(
            page,
            captions("interview.en.srt", "Two"),
            file("record.xml", RECORD.format(title="Second")),
            file("interview.mp4", second),
        )
        [other] = {entry.id for entry in archive.list()} - {"interview"}
        assert said == [f"{verb} {other}. Open" for verb in ("Merged into", "Merged into", "Added as")]
        drop(page, captions("copy (1).srt", "Zwei"), file("copy (1).mp4", second))
        said = drop(page, captions("interview.srt", "Astray"), file("interview.mp4", b"no video"))
        assert said[0] == "Not added, since interview.mp4 was not."
        held = {
            entry.id: (entry.title, {s.text for s in archive.description(entry.id).standing if s.text})
            for entry in archive.list()
        }
    assert held == {"interview": ("First", {"One"}), other: ("Second", {"Two", "Zwei"})}


def test_media_is_restricted_from_the_first_even_if_its_record_must_follow_it(visit, tmp_path):
    def record(title, rights):
        rights = f"<pbcoreRightsSummary><rightsSummary>{rights}</rightsSummary></pbcoreRightsSummary>"
        return RECORD.format(title=title).replace("<pbcoreInstantiation>", f"{rights}<pbcoreInstantiation>")

    def accesses():
        while JobRunner(archive.store).run_next():
            pass
        return {
            each.media_name: (each.access, str(each.embargo)) for each in archive.list() if each.has_media
        }

    video = make("one_shot.mp4", tmp_path).read_bytes()
    padded = [video + b"\0\0\0\x08free" * count for count in range(4)]
    with visit(tmp_path / "archive") as page, tocai.Archive(tmp_path / "archive") as archive:
        page.route("**/api/jobs/*", lambda route: None)  # so no record follows its media
        drop(page, file("old.xml", record("First", "Public")))
        choose(page, file("new.xml", record("First", "Private")), file("interview.mp4", padded[0]))
        expect(card(page, "interview.mp4")).to_contain_text("Waiting for its turn")
        assert accesses() == {"interview.mp4": ("private", "None")}
        assert len(archive.list()) == 1

        twins = [file("talk.mp4", padded[1]), file("talk.mov", padded[2]), file("other.mp4", padded[3])]
        choose(page, file("talk.pbcore.xml", record("Talk", "Embargoed until 1 March 2135")), *twins)
        expect(card(page, "other.mp4")).to_contain_text("Waiting for its turn")
        assert accesses() == {
            "interview.mp4": ("private", "None"),
            **dict.fromkeys(("talk.mp4", "talk.mov"), ("public", "2135-03-01")),
            "other.mp4": ("public", "None"),
        }


def test_a_corrected_log_is_kept_beside_the_first_until_it_is_told_to_replace_it(visit, match_archive):
    def logged():
        labels = (event.label for event in archive.description("match").of_kind("event"))
        return sorted(label for label in labels if label in ("foul", "offside"))

    with visit(match_archive) as page, tocai.Archive(match_archive) as archive:
        record = file("match.pbcore.xml", pbcore("Final", "match"))
        drop(page, record, file("match.csv", "start,label\n1,foul\n"))
        drop(page, record, file("match.csv", "start,label\n1,offside\n"))
        expect(card(page, "match.csv")).not_to_contain_text("--replace")
        page.goto("/#/programme/match")
        assert logged() == ["foul", "offside"]
        page.get_by_role("button", name="Replace the earlier one").click()
        expect(page.get_by_text("replaced the layer match.csv")).to_be_visible()
        assert logged() == ["offside"]
        page.get_by_role("tab", name="Details").click()
        expect(page.get_by_text("Verified")).to_be_visible()


def test_a_reload_or_a_cut_network_hides_no_job_and_loses_no_file_in_silence(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(Recipe, "offered_layers", lambda _: {"screen-text": True})
    video = make("one_shot.mp4", tmp_path).read_bytes()
    with visit(tmp_path / "archive", expected=[0]) as page, tocai.Archive(tmp_path / "archive") as archive:
        press(page, "Analysis +1")
        expect(page.get_by_label("Transcript")).to_be_disabled()
        page.get_by_label("Text on screen").uncheck()
        page.get_by_label("Find soccer events").check()
        press(page, "Done")

        page.route(re.compile("/api/descriptions"), lambda route: route.abort())
        choose(page, file("good.mp4", video), file("bad.mp4", "no video"), captions("good.srt", "Words"))
        expect(card(page, "good.mp4")).to_contain_text("The upload broke off")
        page.unroute_all()
        press(page, "Try again")
        expect(card(page, "bad.mp4")).to_contain_text("Waiting for its turn")
        options = archive.jobs.latest()[0].arguments["options"]
        assert (options["genre"], options["with_layers"]) == ("soccer", [])

        assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
        page.on("dialog", lambda warning: warning.accept())
        page.reload()
        expect(card(page, "good.srt")).to_contain_text("The page was left before it was sent")
        expect(card(page, "good.mp4")).to_contain_text("Waiting for its turn")

        page.route("**/api/jobs/*", lambda route: route.abort())
        expect(card(page, "good.mp4")).to_contain_text("Still trying")
        while JobRunner(archive.store).run_next():
            pass
        page.unroute_all()
        expect(card(page, "good.mp4")).to_contain_text("Added as good")
        expect(page.locator(".card strong")).to_have_text(["good.mp4"])

        page.reload()
        expect(page.locator("#uploads .note.error strong")).to_have_text(["bad.mp4"])
        press(page, "Dismiss")
        with page.expect_response("**/api/jobs?*"):
            page.reload()
        expect(page.locator(".card")).to_have_count(1)
        expect(page.locator("#uploads .note")).to_have_count(0)


def test_a_folder_goes_in_without_its_clutter_and_its_private_media_is_never_public(visit, browser, tmp_path):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be made to drop a folder")
    folder = tmp_path / "box" / "tapes"
    folder.mkdir(parents=True)
    make("one_shot.mp4", tmp_path).rename(folder / "interview.mp4")
    rights = "<pbcoreRightsSummary><rightsSummary>Private</rightsSummary></pbcoreRightsSummary>"
    record = RECORD.format(title="Secret").replace("<pbcoreInstantiation>", f"{rights}<pbcoreInstantiation>")
    (folder / "interview.pbcore.xml").write_text(record)
    (folder / "interview.csv").write_text("start,label\n0.5,cough\n")
    (folder / "Thumbs.db").write_text("clutter")
    with visit(tmp_path / "archive", background=True) as page, tocai.Archive(tmp_path / "archive") as archive:
        dragging, dragged = (
            page.context.new_cdp_session(page),
            {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1},
        )
        for step in ("dragEnter", "dragOver", "drop"):
            dragging.send("Input.dispatchDragEvent", {"type": step, "x": 500, "y": 500, "data": dragged})
        expect(card(page, "box/tapes/interview.csv")).to_contain_text("Merged into interview")
        expect(card(page, "1 file")).to_contain_text("Thumbs.db: neither media nor named as a description")
        press(page, "Clear finished")
        expect(page.locator("#uploads .tray")).to_be_hidden()
        [entry] = archive.list()
        assert (entry.has_media, entry.access, entry.counts["event"]) == (True, "private", 1)
        assert archive.description("interview", 1).segments == ()  # the record came first


def test_an_inventory_is_previewed_read_otherwise_imported_and_exported(visit, tmp_path):
    with visit(tmp_path / "archive") as page, tocai.Archive(tmp_path / "archive") as archive:
        sheet = HOLDINGS.replace("Series", "Reeks") + "EX-9,Bad,,1948-02-31\n"
        choose(page, file("holdings.csv", sheet))
        preview = page.get_by_role("dialog")
        expect(preview).to_contain_text("there is no day 1948-02-31")
        expect(page.get_by_label("Read TX Date as")).to_have_value("date:broadcast")
        page.get_by_label("Read Reeks as").select_option("series")
        expect(preview).to_contain_text("3 new")
        assert_accessible(page)
        assert archive.list() == []
        press(page, "Import")
        expect(page.locator(".card")).to_have_count(3)

        press(page, "Inventory")
        address = page.get_by_role("link", name="Export as CSV").get_attribute("href")
        export = page.evaluate("address => fetch(address).then(reply => reply.text())", address)
        assert rows_of(export.encode())["ex-0001"]["series"] == "Newsreel"
        archive.set_fields(["ex-0001"], title="Theirs")
        preview.locator("input[type=file]").set_input_files(
            file("all.csv", export.replace("Weekly news", "Mine"))
        )
        expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
        expect(preview).not_to_contain_text("--replace")
        page.get_by_label("Overwrite what others have changed").check()
        expect(preview).to_contain_text("'Theirs' to 'Mine'")
        press(page, "Import")
        expect(page.get_by_role("link", name="Mine")).to_be_visible()
