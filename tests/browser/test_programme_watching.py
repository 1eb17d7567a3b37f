import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import tocai
from tests.browser.driving import assert_accessible, press, until_video
from tests.decoder.clips import HEIGHT, WIDTH, encode
from tocai.api.playback import make_proxy

BITS, CUT = 6, 25

# Each frame carries its number in stripes along its top.
SHOWN_NUMBER = f"""video => {{
    const pen = new OffscreenCanvas(96, 96).getContext("2d");
    pen.drawImage(video, 0, 0, 96, 96);
    let number = 0;
    for (let bit = 0; bit < {BITS}; bit++)
        number |= (pen.getImageData(16 * bit + 8, 3, 1, 1).data[0] > 128) << bit;
    return number;
}}"""


def numbered(path, *options):
    frames = np.zeros((2 * CUT, HEIGHT, WIDTH, 3))
    frames[:CUT], frames[CUT:] = (200, 60, 40), (20, 40, 120)
    bits = np.arange(2 * CUT)[:, None] >> np.arange(WIDTH) * BITS // WIDTH & 1
    frames[:, : HEIGHT // 12] = 255 * bits[:, None, :, None]
    return encode(path, frames, *options, before="-f lavfi -i sine=d=2:r=48000")


def shown_frame(page):
    until_video(page, "video.paused && !video.seeking && video.readyState > 1")
    return page.locator("video").evaluate(SHOWN_NUMBER)


def expect_frame(page, number):
    expect(page.locator(".now")).to_have_text(f"10:00:{number // 25:02}:{number % 25:02}")
    assert shown_frame(page) == number


def test_steps_links_and_cuts_keep_to_the_frames_of_a_picture_that_starts_late(visit, tmp_path):
    late = "-c:v mpeg2video -q:v 2 -bf 2 -gop_timecode 10:00:00:00"  # MP2 sound begins 10 ms early
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(numbered(tmp_path / "tape.ts", late))
        make_proxy(archive.store, {"id": "tape"}, lambda _: None)
        first, _ = archive.description("tape").of_kind("shot")
        assert (first.span.start * 25).denominator > 1
        with visit(tmp_path / "archive") as page:
            page.goto("/#/programme/tape")
            page.get_by_role("treeitem", name=re.compile("Shot s2")).click()
            expect_frame(page, CUT)
            press(page, "Start here")
            expect(page.get_by_role("main")).to_have_attribute("aria-busy", "false")
            assert archive.entry("tape").revision == 1
            for number, key in [(CUT + 1, "."), (CUT + 2, "."), (CUT - 1, ",,,")]:
                page.keyboard.type(key)
                expect_frame(page, number)

            press(page, "Follow the playhead")
            press(page, "Share moment")
            page.reload()
            expect_frame(page, CUT - 1)
            expect(page.get_by_role("heading", name="Shot s1")).to_be_visible()

            page.keyboard.press("k")
            until_video(page, "video.currentTime > 1.1")
            page.keyboard.press("k")
            press(page, "Share moment")
            paused = shown_frame(page)
            page.reload()
            assert shown_frame(page) == paused > CUT


def test_a_file_whose_own_clock_starts_late_and_runs_unevenly_is_stepped_frame_by_frame(visit, tmp_path):
    uneven = r"-an -vf select=lt(mod(n\,5)\,2) -fps_mode vfr -pix_fmt yuv420p -output_ts_offset 0.2"
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(numbered(tmp_path / "phone.mp4", uneven))
    with visit(tmp_path / "archive") as page:
        page.goto("/#/programme/phone?t=0.3")
        assert shown_frame(page) == 6
        for number, key in [(10, "."), (11, "."), (5, ",,,")]:
            page.keyboard.type(key)
            expect(page.locator(".now")).to_have_text(f"0:{number / 25:05.2f}")
            assert shown_frame(page) == number


@pytest.mark.parametrize("viewer", ["visitor", "reader"])
def test_those_who_may_not_edit_follow_the_text_and_see_no_controls(visit, tmp_path, viewer):
    segments = [
        *(
            {"kind": "segment", "label": "caption", "text": f"Line {n}", "start": n, "end": n + 1}
            for n in range(90)
        ),
        {"kind": "shot", "start": 0, "end": 90, "text": "A quay"},
        {"kind": "text", "text": "Ana Ruiz", "start": 2, "end": 6},
        {"kind": "segment", "label": "replay", "start": 20, "end": 30},
        {"kind": "section", "label": "credits", "start": 80, "end": 90},
        {"kind": "depiction", "label": "ship", "start": 0, "end": 9},
    ]
    (tmp_path / "news.json").write_text(json.dumps({"segments": segments}))
    narrow = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"} if viewer == "reader" else {}
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "news.json")
        token = viewer == "reader" and archive.users.add("ana", "reader")
    with visit(tmp_path / "archive", token=token, public=True, context=narrow, expected=[404]) as page:
        page.goto("/programmes/news")
        expect(page.locator(".inspector")).to_contain_text("A quay")
        expect(page.locator(".inspector").get_by_role("button")).to_have_text(["Ship"])
        expect(page.get_by_role("main").get_by_role("textbox")).to_have_count(0)
        expect(page.get_by_role("button", name=re.compile("Undo|Merge|Remove|Edit|Add"))).to_have_count(0)

        lanes = ["", "Replays", "Shots", "Said", "Shown", "Sections", "On screen"]
        expect(page.locator(".lane-names > *")).to_have_text(lanes)
        timeline = page.get_by_role("slider", name="Timeline", exact=True)
        for lane, second, heading in [("Replays", 25, "Replay"), ("Sections", 85, "Credits")]:
            area, row = timeline.bounding_box(), page.locator(".lane-names").get_by_text(lane).bounding_box()
            timeline.click(position={"x": area["width"] * second / 90, "y": row["y"] - area["y"] + 10})
            expect(page.locator(".inspector h2")).to_contain_text(heading)

        page.get_by_role("tab", name="On screen").click()
        expect(page.locator(".line")).to_have_text(["0:02Ana Ruiz"])
        page.get_by_role("tab", name="Text").click()
        expect(page.locator(".line[aria-current]")).to_be_in_viewport()  # it scrolls there a frame later
        line = page.get_by_role("button", name="Line 2").first
        line.scroll_into_view_if_needed()
        expect(line).to_be_in_viewport()  # rows get their height only then, and would move under a click
        line.click()
        expect(page.locator(".line[aria-current]")).to_have_text("0:02Line 2")
        timeline.dispatch_event("keydown", {"key": "PageDown"})
        expect(page.locator(".line[aria-current]")).to_have_text("0:47Line 47")
        expect(page.locator(".line[aria-current]")).to_be_in_viewport()
        page.get_by_role("searchbox").fill("LINE 8")
        expect(page.locator(".line:visible")).to_have_count(11)
        assert_accessible(page)

        page.goto("/programmes/other")
        expect(page.get_by_role("heading", name="Not found")).to_be_visible()
