import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.serving import TOKEN, client_of
from tests.support import require

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page on a server of its own. A console error, or a request to another host, fails the test."""

    @contextmanager
    def visiting(archive, *, signed_in=True, expected=(), context=None, **settings):
        faults = []
        with client_of(archive, **settings) as client:
            url = str(client.base_url)
            with browser.new_context(
                base_url=url, **{"viewport": {"width": 1360, "height": 1000}} | (context or {})
            ) as window:
                page = window.new_page()
                page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
                page.on("pageerror", lambda error: faults.append(error.stack))
                page.on(
                    "request",
                    lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url),
                )
                page.goto(f"/#token={TOKEN}" if signed_in else "/")
                page.get_by_role("heading", level=1).wait_for(state="attached")
                yield page
        # Chromium logs every refused request, even one that the page asked for and explains.
        assert [
            fault for fault in faults if not any(f"status of {status}" in fault for status in expected)
        ] == []

    return visiting
