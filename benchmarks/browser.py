"""The browser in Chromium: a three-hour programme with 3,000 shots, and the archive page at two sizes.

Each time runs from the start of the navigation, with an empty browser cache, until the page can be used.
"""

import random
import shutil
import statistics
import tempfile
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import tocai
from benchmarks import corpus
from benchmarks.harness import SHARED, print_table, serving, settle
from tocai.archive.commit import Attachments
from tocai.archive.rows import prepare
from tocai.extractors.analysis import analyze_media
from tocai.model import Analysis, Layer, Note, Segment, Span

ROUNDS = 5
SHOTS, HOURS = 3000, 3
CLIP = SHARED / "video/bbb_apple.mp4"

_WHEN_SHOWN = """selector => new Promise(done => {
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())))
        : setTimeout(look, 2);
    look();
})"""
_PAN = """async () => {
    const canvas = document.querySelector("canvas"), stamps = [];
    for (let step = 0; step < 180; step++) {
        canvas.dispatchEvent(new WheelEvent("wheel", {deltaX: 4, cancelable: true}));
        stamps.push(await new Promise(requestAnimationFrame));
    }
    return stamps;
}"""


def long_programme(clip: Analysis) -> Analysis:
    """A real clip's analysis over and over, with a line of transcript for every shot."""
    found, chance = clip.description, random.Random(0)
    times = round(SHOTS / len(found.of_kind("shot")))
    length = Fraction(HOURS * 3600, times)

    def moved(time: Fraction, turn: int) -> Fraction:
        return Fraction(round((turn + time / found.duration) * length * corpus.RATE), corpus.RATE)

    segments = [
        replace(
            segment,
            id=f"{segment.id}-{turn}",
            parent=segment.parent and f"{segment.parent}-{turn}",
            span=Span(moved(segment.span.start, turn), moved(segment.span.end, turn)),
            key_frame=segment.key_frame and moved(segment.key_frame, turn),
        )
        for turn in range(times)
        for segment in found.segments
    ]
    for number, shot in enumerate([segment for segment in segments if segment.kind == "shot"]):
        words = Note(" ".join(chance.choices(corpus.WORDS, k=10)))
        segments.append(
            Segment(f"w{number}", "segment", shot.span, "caption", layer="transcript", notes=(words,))
        )
    whole = replace(
        found,
        duration=times * length,
        layers=(*found.layers, Layer("transcript", "detected", "tocai speech-recognition")),
        segments=tuple(segments),
        series=tuple(
            replace(one, values=tuple(islice(cycle(one.values), int(times * length / one.hop))))
            for one in found.series
        ),
    )
    return Analysis(
        whole, {moved(at, turn): jpeg for at, jpeg in clip.thumbnails.items() for turn in range(times)}
    )


def opened(browser: Browser, url: str, selector: str) -> tuple[Page, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 1000})
    page.goto(url, wait_until="commit")
    return page, page.evaluate(_WHEN_SHOWN, selector)


def load_ms(browser: Browser, urls: list[str], selector: str) -> float:
    times = []
    for url in urls:
        page, milliseconds = opened(browser, url, selector)
        times.append(milliseconds)
        page.context.close()
    return statistics.median(times)


def programme_rows(browser: Browser, folder: Path) -> list[list[object]]:
    long = long_programme(analyze_media(CLIP))
    prepared = prepare(tocai.Document.from_description(long.description))
    with tocai.Archive(folder) as archive:
        for number in range(ROUNDS):
            archive.store.put(f"long{number}", prepared, attachments=Attachments(long.thumbnails))
        pages = archive.store.cache_dir / "pages"
    with serving(folder) as server:
        settle(server)
        # Another programme each round, so that nobody has asked for it before.
        urls = [f"{server.url}/#/programme/long{number}" for number in range(ROUNDS)]
        rows: list[list[object]] = [
            ["Programme of 3 hours and 3,000 shots, first visit", load_ms(browser, urls, ".track canvas")]
        ]
        shutil.rmtree(pages)
        rows.append(
            ["The same, if the server has not read it ahead", load_ms(browser, urls[::-1], ".track canvas")]
        )
        page, _ = opened(browser, urls[0], ".track canvas")
        for zoom, clicks in ((2, 1), (32, 4)):
            for _ in range(clicks):
                page.get_by_role("button", name="Zoom in").click()
            gaps = np.diff(page.evaluate(_PAN))
            rows.append(
                [f"A frame while panning at {zoom}x zoom, 95th percentile", float(np.percentile(gaps, 95))]
            )
    return rows


def archive_rows(browser: Browser, count: int) -> list[list[object]]:
    with serving(corpus.archive(count)) as server:
        settle(server)
        searches = [f"{server.url}/#/?text={word}" for word in corpus.WORDS[:ROUNDS]]
        return [
            [f"Archive page, {count:,} programmes", load_ms(browser, [f"{server.url}/"] * ROUNDS, ".card")],
            [f"Search for a common word, {count:,} programmes", load_ms(browser, searches, ".card")],
        ]


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [
            *programme_rows(browser, Path(folder)),
            *archive_rows(browser, 10),
            *archive_rows(browser, 1000),
        ]
    print_table(["What", "Time (ms)"], rows)


if __name__ == "__main__":
    main()
