"""The browser in Chromium: a three-hour programme with 3,000 shots, and the archive page at two sizes.

Each time runs from the start of the navigation, with an empty browser cache, until the page can be used.
"""

import shutil
import statistics
import tempfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import tocai
from benchmarks import corpus
from benchmarks.harness import print_table, serving, settle
from tocai.model import Series

ROUNDS = 5
SHOTS, HOURS = 3000, 3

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


def long_programme(number: int) -> tocai.Description:
    """The corpus has 600 shots an hour, so five of its hours are squeezed into three."""
    whole, factor = corpus.programme(number, hours=SHOTS / 600), Fraction(HOURS * 600, SHOTS)
    segments = tuple(
        replace(
            segment, key_frame=None, span=tocai.Span(segment.span.start * factor, segment.span.end * factor)
        )
        for segment in whole.segments
    )
    levels = tuple(np.round(np.random.default_rng(number).normal(-23, 4, HOURS * 3600 * 2), 1).tolist())
    series = tuple(Series(name, Fraction(1, 2), levels) for name in ("momentary", "short-term"))
    return replace(whole, duration=whole.duration * factor, segments=segments, series=series)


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
    with tocai.Archive(folder) as archive:
        for number in range(ROUNDS):
            archive.store.put(f"long{number}", tocai.Document.from_description(long_programme(number)))
    with serving(folder) as server:
        settle(server)
        # Another programme each round, so that the server has never read it before.
        urls = [f"{server.url}/#/programme/long{number}" for number in range(ROUNDS)]
        rows: list[list[object]] = [
            ["Programme of 3 hours and 3,000 shots, first visit", load_ms(browser, urls, ".track canvas")]
        ]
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
