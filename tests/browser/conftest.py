import asyncio
import os
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.launching import BROWSERS
from tests.server.serving import TOKEN, client_of

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def launched():
    """One browser for the whole run: Chromium, unless `TOCAI_TEST_BROWSER` is `firefox`."""
    launch = BROWSERS[os.environ.get("TOCAI_TEST_BROWSER", "chromium")]
    with sync_playwright() as playwright, launch(playwright) as browser:
        loop = asyncio.get_running_loop()
        yield browser, loop
        asyncio._set_running_loop(loop)
        browser.close()


@pytest.fixture(scope="module")
def browser(launched):
    """Playwright leaves its event loop marked as running, which would keep other tests from running one."""
    browser, loop = launched
    asyncio._set_running_loop(loop)
    yield browser
    asyncio._set_running_loop(None)


class Visits:
    """Opens pages. A console error, or a request to another host, fails the test."""

    def __init__(self, browser):
        self._browser = browser

    @contextmanager
    def __call__(self, archive, *, signed_in=True, token=TOKEN, expected=(), context=None, **settings):
        """On a server of its own. `expected` has the statuses that the test provokes, and 0 for no answer."""
        with (
            client_of(archive, **settings) as client,
            self._opened(str(client.base_url), signed_in and token, expected, context) as page,
        ):
            yield page

    def beside(self, page, *, token=TOKEN, expected=(), context=None):
        """Another person, on the same server."""
        return self._opened(urljoin(page.url, "/"), token, expected, context)

    @contextmanager
    def _opened(self, url, token, expected, context):
        faults = []
        options = {"viewport": {"width": 1360, "height": 1000}} | (context or {})
        with self._browser.new_context(base_url=url, **options) as window:
            page = window.new_page()
            page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on(
                "request",
                lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url),
            )
            page.goto(f"/#token={token}" if token else "/")
            page.get_by_role("heading", level=1).wait_for(state="attached")
            yield page
        # Chromium logs every refused request, even one that the page asked for and explains.
        # Firefox logs that it may not fetch an icon of its own accord.
        signs = [f"status of {status}" if status else "net::ERR_" for status in expected]
        signs.append("/favicon.ico")
        assert [fault for fault in faults if not any(sign in fault for sign in signs)] == []


@pytest.fixture(scope="module")
def visit(browser):
    return Visits(browser)
