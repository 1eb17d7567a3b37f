"""A feature's four interfaces, and the archive, server and browser that they are called on."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx2
from playwright.sync_api import Page, sync_playwright

import tocai
from benchmarks.harness import TOKEN, serving, settle

_numbers = itertools.count()


@dataclass(frozen=True)
class Feature:
    name: str
    library: Callable[[], object] | None = None
    command: Callable[[], list[object]] | None = None
    http: Callable[[], object] | None = None
    browser: Callable[[], object] | None = None


@dataclass
class Place:
    """One archive, open in this process and behind a server, and a folder for output."""

    archive: tocai.Archive
    client: httpx2.Client
    folder: Path
    stack: ExitStack

    @property
    def option(self) -> list[object]:
        return ["--archive", self.archive.store.location]

    @cached_property
    def page(self) -> Page:
        """Signed in as the owner."""
        chromium = self.stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=str(self.client.base_url), viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(60_000)
        page.goto(f"/#token={TOKEN}")
        page.get_by_role("button", name="Sign out").wait_for()
        return page

    def open(self, address: str, selector: str) -> None:
        """Load a page anew, until it shows this."""
        self.page.goto(f"/?{self.fresh().name}#{address}", wait_until="commit")
        self.until(selector)

    def until(self, selector: str) -> None:
        # A locator's own waiting looks only every 100 ms or more.
        self.page.wait_for_function("selector => document.querySelector(selector)", arg=selector)

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()
        self.until("main[aria-busy=false]")

    def fresh(self, suffix: str = "") -> Path:
        return self.folder / f"n{next(_numbers)}{suffix}"

    def get(self, path: str, **parameters: object) -> httpx2.Response:
        return self.client.get(path, params=parameters).raise_for_status()

    def send(self, method: str, path: str, **more: object) -> httpx2.Response:
        """A write, and its background job to the end."""
        reply = self.client.request(method, path, **more).raise_for_status()
        while (
            reply.status_code == 202
            and (job := self.get(reply.headers["location"]).json())["state"] != "done"
        ):
            assert job["state"] != "failed", job
            time.sleep(0.02)
        return reply

    def upload(self, file: Path, **parameters: object) -> None:
        """As a new description, unless it goes `into` one."""
        named = {"name": file.name} | (
            parameters if "into" in parameters else {"id": self.fresh().name} | parameters
        )
        self.send("POST", "/api/descriptions", params=named, content=file.read_bytes())


@contextmanager
def place(location: Path | None = None, *options: str) -> Iterator[Place]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = stack.enter_context(tocai.Archive(location or folder / "archive"))
        server = stack.enter_context(serving(archive.store.location, *options))
        settle(server)
        headers = {"Authorization": f"Bearer {TOKEN}", "If-Match": "*"}
        client = stack.enter_context(httpx2.Client(base_url=server.url, headers=headers, timeout=900))
        yield Place(archive, client, folder, stack)
