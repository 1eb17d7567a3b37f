"""What the browser tests do to a page."""

from axe_playwright_python.sync_playwright import Axe


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def until_video(page, condition):
    page.locator("video").evaluate(
        f"""video => new Promise((done, fail) => {{
            setInterval(() => ({condition}) && done(), 20);
            setTimeout(() => fail(new Error(`stuck at ${{video.currentTime}}`)), 30000);
        }})"""
    )


def sign_in(page, token):
    page.get_by_role("button", name="Sign in").first.click()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def assert_accessible(page):
    """Axe finds no serious fault, and nothing scrolls sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
