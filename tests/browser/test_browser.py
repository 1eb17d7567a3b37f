import json
import re
from fractions import Fraction

import pytest
from PIL import Image
from playwright.sync_api import expect

import tocai
from tests.browser.driving import assert_accessible, press, until_video
from tests.decoder.awkward import make
from tests.server.serving import TOKEN
from tocai.model import Timecode

MARKUP = "<img src=x onerror=alert(1)>"


def test_upload_a_format_that_needs_a_proxy_and_watch_it(visit, tmp_path):
    with visit(tmp_path / "archive", background=True) as page:
        expect(page.get_by_text("The archive is empty")).to_be_visible()
        page.locator("input[type=file]").set_input_files(make("interlaced_4mono.mxf", tmp_path))
        page.get_by_role("link", name=re.compile("interlaced_4mono")).click()
        press(page, "Make a viewing copy")
        until_video(page, "video.readyState > 1")
        page.get_by_role("treeitem", name=re.compile("Shot s3")).click()
        expect(page.locator(".now")).to_have_text("10:00:03:15")
        press(page, "Add event")
        expect(page.get_by_role("textbox", name="End")).to_have_value("10:00:05:15")
        page.get_by_role("dialog").get_by_label("Label").fill("flash")
        press(page, "Add")
        expect(page.locator(".inspector")).to_contain_text("10:00:03:15 \u2013 10:00:05:15")
        page.keyboard.press("k")
        until_video(page, "video.currentTime > 3.8")


def test_a_dropped_description_browses_without_media_and_its_text_stays_text(visit, tmp_path):
    segments = [
        {"kind": kind, "label": MARKUP, "text": MARKUP, "start": 1, "end": 5} for kind in ("shot", "event")
    ]
    with visit(tmp_path / "archive") as page:
        page.evaluate(
            """text => { const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "a #1.json"));
            dispatchEvent(new DragEvent("drop", {dataTransfer})); }""",
            json.dumps({"title": MARKUP, "duration": 9, "segments": segments}),
        )
        page.get_by_role("link", name="Open", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect(page.get_by_text("No media here")).to_be_visible()
        page.get_by_role("treeitem").click()
        expect(page.locator(".now")).to_have_text("0:01.00")
        assert page.locator("img[src=x]").count() == 0


def test_search_leads_to_the_moment_and_the_contents_seek(visit, match, match_archive):
    with visit(match_archive) as page:
        page.get_by_role("searchbox").fill("GOAL")
        page.keyboard.press("Enter")
        page.get_by_role("link", name=re.compile("^event")).click()
        expect(page.get_by_role("link", name="Remove the filter Kind: event")).to_be_visible()
        page.locator(".card").click()
        until_video(page, f"Math.abs(video.currentTime - {match.truth.goals[0]}) < 3")
        page.locator("video").evaluate("video => video.pause()")

        shot = page.get_by_role("treeitem", name=re.compile("Shot s2"))
        shot.press("Enter")
        until_video(page, f"Math.abs(video.currentTime - {float(match.truth.cuts[0])}) < 0.01")
        expect(shot).to_have_attribute("aria-current", "true")

        timeline = page.get_by_role("slider", name="Timeline", exact=True)
        timeline.click(position={"x": timeline.bounding_box()["width"] * 0.1, "y": 10})
        until_video(page, f"Math.abs(video.currentTime - {float(match.truth.duration) * 0.1}) < 0.1")
        press(page, "Share moment")
        page.reload()
        until_video(page, f"Math.abs(video.currentTime - {float(match.truth.duration) * 0.1}) < 0.1")

        press(page, "Download")
        page.get_by_label("Format").select_option("srt")
        expect(page.get_by_text("This format leaves out")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert "-->" in download.value.path().read_text()
        page.get_by_role("link", name="More like this").click()
        expect(page.get_by_role("heading", name="Shots that look alike")).to_be_visible()


def test_a_still_has_a_thumbnail_and_no_timeline(visit, tmp_path):
    Image.new("RGB", (90, 61), "red").save(tmp_path / "red.png")
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "red.png")
    with visit(tmp_path / "archive") as page:
        expect(page.locator(".card img")).to_have_js_property("naturalWidth", 90)
        page.locator(".card").click()
        expect(page.get_by_role("link", name="More like this")).to_be_visible()
        expect(page.get_by_role("slider")).to_have_count(0)


def test_a_private_archive_asks_for_the_token_and_then_plays(visit, match_archive):
    with visit(match_archive, signed_in=False, host="0.0.0.0") as page:
        page.get_by_role("main").get_by_role("button", name="Sign in").click()
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.locator(".card").click()
        until_video(page, "video.readyState > 0")


def test_a_visitor_sees_what_is_public_and_a_reader_the_rest(visit, match_archive):
    with tocai.Archive(match_archive) as archive:
        token = archive.users.add("ana", "reader")
        with visit(match_archive, signed_in=False, public=True) as page:
            page.locator(".card").click()
            until_video(page, "video.readyState > 0")
            archive.edit("match").set_metadata(access="listed")
            page.reload()
            page.get_by_role("heading", level=1, name="match").wait_for()
            expect(page.locator("video, [role=treeitem]")).to_have_count(0)
            press(page, "Sign in")
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            until_video(page, "video.readyState > 0")
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_the_page_spells_timecodes_as_the_library_does(visit, tmp_path):
    timecode = Timecode.parse("00:59:58;00", Fraction(30000, 1001))
    times = [frame / timecode.rate for frame in range(0, 40_000, 599)]
    with visit(tmp_path) as page:
        labels = page.evaluate(
            "([zero, times]) => import('./static/words.js').then(m => times.map(t => m.timecode(zero, t)))",
            [
                {"first_frame": timecode.first_frame, "rate": float(timecode.rate), "drop_frame": True},
                list(map(float, times)),
            ],
        )
    assert labels == list(map(timecode.label, times))


@pytest.mark.parametrize(
    "context",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": {"width": 375, "height": 740}}],
)
def test_no_page_has_a_serious_accessibility_fault_or_scrolls_sideways(visit, match_archive, context):
    with visit(match_archive, context=context) as page:
        for address, act, sign in [
            ("?kind=shot", None, ".chip"),
            ("programme/match?segment=s2", None, ".inspector h2"),
            (
                "programme/match?segment=e1",
                lambda: page.get_by_role("tab", name="Index").click(),
                ".key-item .entry",
            ),
        ]:
            page.goto(f"/#/{address}")
            page.reload()
            if act:
                act()
            page.locator(sign).first.wait_for()
            assert_accessible(page)
