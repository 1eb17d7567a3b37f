import json
import re

import pytest
from playwright.sync_api import expect

import tocai
from tests.browser.driving import assert_accessible, press, sign_in
from tocai.api.querying import search_fields

MARKUP = "<img src=x onerror=alert(1)>"
LONG_TITLE = (
    "The harbours of the north, and the people who worked in them between the wars, the city and its citadel"
)
NARROW = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def holdings(tmp_path_factory):
    """Thirty records, one with captions and one known only by its file, and the tokens of two users."""
    folder = tmp_path_factory.mktemp("holdings")
    rows = [f"n{number},News {number},{1990 + number % 10},,,," for number in range(27)]
    rows += [
        f'long,"{LONG_TITLE}",1930,,private,,',
        "late,Late,1930,Harbour pilots at work,public,2135-01-01,",
    ]
    rows += ["reel,,1930,,,,Reel 2 (final).mov"]
    header = "identifier,title,date,description,access,embargo,file"
    (folder / "holdings.csv").write_text("\n".join([header, *rows]))
    segments = [
        {"kind": "segment", "label": "caption", "text": f"🚢 {MARKUP} the new", "start": 1, "end": 3},
        {"kind": "segment", "label": "caption", "text": "harbours", "start": 3, "end": 5},
    ]
    (folder / "words.json").write_text(json.dumps({"segments": segments}))
    with tocai.Archive(folder / "archive") as archive:
        archive.add(folder / "holdings.csv")
        archive.add(folder / "words.json", into="reel")
        return folder / "archive", archive.users.add("ana", "editor"), archive.users.add("ben", "reader")


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")


def test_results_say_why_they_match_and_filters_what_they_count(visit, holdings):
    with visit(holdings[0], expected=[400]) as page:
        search(page, "harbour")
        expect(page.locator(".card mark")).to_have_text(["Harbour", "harbours", "harbours"])
        late, long, said = page.locator(".card").all()
        expect(late).to_contain_text(re.compile("Embargoed until 2135-01-01.*Harbour pilots at work"))
        expect(long).to_contain_text(f"Private{LONG_TITLE}")
        expect(said).to_contain_text("Reel 2 (final).mov")
        assert_accessible(page)

        search(page, "cities")  # whose stem is no beginning of the word in the title
        expect(page.locator(".card strong mark")).to_have_text(["city"])

        search(page, "new harbour")
        expect(page.locator(".snippet")).to_have_text([f"🚢 {MARKUP} the new harbours"])
        page.get_by_label("Look in").select_option("written")
        expect(page.get_by_text("Nothing matches")).to_be_visible()

        page.goto("/#/?utm_source=mail&limit=x")
        expect(page.get_by_role("link", name="caption 2 moments")).to_be_visible()
        page.get_by_role("searchbox").fill("half typed")
        page.get_by_role("link", name="Embargoed 1 programme").press("Enter")
        expect(page.locator(".card strong")).to_have_text(["Late"])
        expect(page.get_by_role("link", name="Embargoed 1 programme")).to_be_focused()
        expect(page.get_by_role("searchbox")).to_have_value("half typed")

        page.goto("/#/?shows=ship&kind=nonsense")
        expect(page.get_by_text("There is no kind 'nonsense'")).to_be_visible()
        page.get_by_role("link", name="Remove the filter Kind: nonsense").click()
        expect(page.get_by_text("No programme has the layer pictures yet", exact=True)).to_be_visible()

        known = page.evaluate("import('./static/archive/address.js').then(m => Object.keys(m.FILTERS))")
    assert len(known) - 1 == len(
        search_fields().keys() - {"text", "shows", "only", "order", "offset", "limit", "facets"}
    )


def test_back_a_reload_an_upload_and_a_cut_network_leave_the_user_in_place(visit, holdings, tmp_path):
    def assert_in_place(cards):
        expect(page.locator(".card")).to_have_count(cards)
        expect(page.get_by_role("searchbox")).to_have_value("half typed")
        assert page.evaluate("scrollY") == pytest.approx(scroll, abs=2)

    with tocai.Archive(holdings[0]) as archive:
        archive.backup(tmp_path / "archive")
    with visit(tmp_path / "archive", expected=[0]) as page:
        page.get_by_role("searchbox").fill("half typed")
        press(page, "Show more")
        card = page.get_by_role("link", name="News 4 ")
        card.focus()
        scroll = page.evaluate("scrollY")
        assert scroll > 300
        card.press("Enter")
        page.get_by_role("heading", level=1, name="News 4").wait_for()
        page.go_back()
        assert_in_place(30)
        expect(card).to_be_focused()
        page.reload()
        assert_in_place(30)

        page.clock.install()
        (tmp_path / "new.json").write_text('{"title": "New"}')
        page.locator("input[type=file]").set_input_files(tmp_path / "new.json")
        expect(page.get_by_role("heading", name="31 programmes")).to_be_attached()
        assert_in_place(30)
        expect(page.locator("#uploads")).to_contain_text("Added as new")
        page.clock.fast_forward("11")
        expect(page.locator("#uploads .note")).to_have_count(0, timeout=5000)

        page.route("**/api/**", lambda route: route.abort())
        search(page, "late")
        expect(page.get_by_text("The server does not answer")).to_be_visible()
        page.unroute("**/api/**")
        press(page, "Try again")
        expect(page.locator(".card strong")).to_have_text(["Late"])


def test_a_visitor_a_reader_and_an_editor_each_get_what_they_can_use(visit, holdings):
    folder, editor, reader = holdings
    with tocai.Archive(folder) as archive:
        archive.remove("n1")
    narrow = {"viewport": NARROW, "color_scheme": "dark"}
    with visit(folder, token="outdated", public=True, context=narrow) as page:
        expect(page.get_by_text("does not know that link's token")).to_be_visible()
        press(page, "Dismiss")
        tools = page.locator(".page-head :is(a, button):visible")
        expect(page.get_by_role("heading", name="27 programmes")).to_be_visible()
        expect(tools.or_(page.get_by_role("heading", name="Access", include_hidden=True))).to_have_count(0)

        sign_in(page, "wrong")
        expect(page.get_by_text("This server knows no such token")).to_be_visible()
        page.keyboard.press("Escape")
        sign_in(page, reader)
        expect(page.locator(".viewer")).to_have_text("benreader")
        expect(tools).to_have_text(["Removed", "Inventory"])
        assert_accessible(page)
        page.get_by_role("link", name="Removed").click()
        expect(page.locator(".removed li")).to_contain_text("News 1")
        expect(page.locator(".removed button")).to_have_count(0)

        with visit.beside(page, token=editor) as hers:
            tab = hers.context.new_page()  # it gets the token from the first
            tab.goto("/#/removed")
            press(tab, "Restore News 1")
            expect(tab.get_by_role("link", name="Open News 1")).to_be_focused()
            press(tab, "Sign out")
            expect(hers.get_by_role("heading", name="28 programmes")).to_be_visible()
            expect(hers.get_by_role("button", name="Sign in")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Nothing has been removed")).to_be_visible()
    with tocai.Archive(folder) as archive:
        assert archive.history("n1")[-1].author == "ana"
