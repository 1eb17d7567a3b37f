import csv
import io
import itertools
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import tocai
from tests.browser.driving import assert_accessible, press, until_video
from tests.server.serving import TOKEN
from tests.xpath import test_saved
from tocai.mapping.document import Document

TITLE = "Cup final <b>1998</b>, first half: a long title that has to be shown whole in every row"
OWN = "SELECT ?segment { ?segment tocai:label ?label }"
VISITS = itertools.count()  # only a new address builds the page anew


@pytest.fixture(scope="module")
def archive(match, tmp_path_factory):
    with tocai.Archive(
        shutil.copytree(match.archive, tmp_path_factory.mktemp("asked") / "archive")
    ) as archive:
        archive.edit("match").set_metadata(title=TITLE)
        archive.edit("match").add(label="corner", start=3, end=4)
        archive.store.put("final", Document.from_description(test_saved.match("1998", "CC BY 4.0")))
        yield archive


@pytest.fixture(scope="module")
def page(visit, archive):
    with visit(archive.store.database.folder, expected=[0, 400]) as page:
        yield page


def open_query(page, address):
    page.evaluate("document.querySelector('.query')?.remove(), localStorage.clear()")
    page.evaluate("address => location.hash = address", f"#/query?{address}&unknown={next(VISITS)}")
    page.locator(".query-editor").wait_for()


def write(page, text):
    page.get_by_role("textbox", name="Query").press("Control+a")
    page.keyboard.insert_text(text)


def run(page):
    with page.expect_response(re.compile(r"/api/queries\?")) as reply:
        page.locator(".query-editor textarea").press("Control+Enter")
    page.get_by_text("Running…").wait_for(state="detached")
    return reply.value


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.suggested_filename, started.value.path().read_text("utf-8")


def test_every_saved_question_answers_in_each_of_its_languages(page, archive):
    for name, question in archive.queries.saved().items():
        values = test_saved.PARAMETERS.get(name, {})
        given = "".join(f"&p.{key}={value}" for key, value in values.items())
        expected = [row["description"] for row in archive.ask(name, **values)]
        open_query(page, f"saved={name}{given}")
        for language in question.languages:
            page.locator(".asking-head select").select_option(language)
            assert run(page).ok, (name, language)
            shown = page.locator("tbody a").evaluate_all("links => links.map(link => link.hash)")
            assert [re.split("[/?]", each)[2] for each in shown] == expected[:200], (name, language)


def test_a_link_that_is_followed_just_as_the_address_is_updated_leads_where_it_says(page):
    open_query(page, "saved=events")
    page.locator(".asking-head select").evaluate(
        """select => {
            const [real, due] = [setTimeout, []];
            window.setTimeout = (work) => due.push(work);
            Object.assign(select, {value: "xpath"}).dispatchEvent(new Event("change"));
            window.setTimeout = real;
            location.hash = "#/query?saved=loud-shots";
            for (const work of due) work();
        }"""
    )
    expect(page.get_by_role("heading", name="Shots above a loudness")).to_be_visible()


def test_a_shared_address_has_the_chosen_value_and_a_click_on_a_row_plays_it(visit, page):
    open_query(page, "saved=events")
    page.get_by_label("Label", exact=True).select_option("corner")
    expect(page).to_have_url(re.compile("corner"))
    narrow = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"}
    with visit.beside(page, token=None, context=narrow) as other:
        other.goto(page.url)
        run(other)
        expect(other.locator("tbody tr")).to_have_text([re.compile(f"{TITLE}matchEventcorner")])
        assert_accessible(other)
        other.get_by_role("cell", name="logged").click()
        until_video(other, "video.currentTime > 1")


def test_an_unrun_query_outlives_a_reload_and_a_saved_question(page):
    open_query(page, "saved=events&p.label=corner")
    write(page, OWN[:9])
    expect(page).to_have_url(re.compile("text=SELECT"))
    page.keyboard.insert_text(OWN[9:])  # which the address does not have yet
    page.reload()
    expect(page.locator(".query-editor .ace_content")).to_have_text(OWN)
    expect(page.get_by_role("heading", name="Your query", exact=True)).to_be_visible()
    page.get_by_role("link", name="Shots above a loudness").click()
    expect(page.locator(".parameters")).to_contain_text("LUFS")
    page.get_by_role("link", name=OWN).click()
    expect(page.get_by_label("Label", exact=True)).to_have_value("corner")
    assert len(run(page).json()["rows"]) == 1
    press(page, "Drop them")
    assert len(run(page).json()["rows"]) > 1
    expect(page.get_by_label("Label", exact=True)).to_have_count(0)


def test_a_new_declaration_gets_a_field_and_an_error_is_shown_in_its_place(page):
    open_query(page, "new=1&language=xpath")
    write(page, "(: title: Mine\nparameter: n integer in goals = 2 :)\n$n +\n  nonsense(1)")
    run(page)
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()
    expect(page.get_by_label("N", exact=True)).to_have_value("2")
    expect(page.locator("mark")).to_have_text("nonsense(1)")


def test_names_are_completed_and_listed(page):
    open_query(page, "new=1")
    page.get_by_role("textbox", name="Query").press_sequentially("tocai:nearP")
    page.locator(".ace_autocomplete").get_by_text("tocai:nearPeak").wait_for()
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.get_by_text("Classes and properties").click()
    page.get_by_label("Find a name").fill("unbroken")
    press(page, "tocai:Shot")
    expect(page.locator(".query-editor .ace_content")).to_have_text("tocai:nearPeaktocai:Shot")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Run")).to_be_focused()


def test_a_cut_network_loses_nothing_and_downloads_are_of_the_rows_shown(page):
    open_query(page, "new=1")
    page.route("**/api/**", lambda route: route.abort())
    own = "('mine' AS ?description) (1998 AS ?start) (9007199254740993 AS ?n) (RAND() AS ?chance)"
    write(page, f"SELECT ?segment {own} {{ ?segment tocai:label 'corner' }}")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.unroute("**/api/**")
    run(page)
    cells = dict(zip(*(page.locator(tag).all_inner_texts() for tag in ("th", "td")), strict=True))
    assert [cells[key] for key in ("description", "start", "end")] == ["mine", "1998", "0:04.00"]
    [in_csv] = csv.DictReader(io.StringIO(download(page, "CSV")[1]))
    [in_json] = json.loads(download(page, "JSON")[1])
    for row in (cells, in_csv, in_json):
        assert (row["n"], float(row["chance"])) == ("9007199254740993", float(cells["chance"]))
    for format, file, sign in [
        ("otio", "answer.otio", "Timeline."),
        ("edl", "answer.edl", "00:00:02:00 00:00:07:00"),
        ("fcp-xml", "answer.xml", "<xmeml"),
    ]:
        press(page, "Cut")
        page.get_by_label("Format").select_option(format)
        page.get_by_label("Seconds before each").fill("1")
        name, text = download(page, "Download")
        assert (name, sign in text) == (file, True)


def test_a_query_is_cancelled_and_one_that_is_cut_short_gives_the_rest(page):
    open_query(page, "new=1&language=xpath")
    write(page, "sum(for $a in 1 to 2000000, $b in 1 to 2000000 return ($a * $b) mod 7)")
    press(page, "Run")
    press(page, "Cancel")
    expect(page.get_by_text("The query was cancelled")).to_be_visible()
    write(page, "1 to 5001")
    run(page)
    assert download(page, "CSV")[0] == "answer-first-10000-rows.csv"
    press(page, "Get all rows")
    expect(page.get_by_role("heading", name=re.compile("^10,002 rows"))).to_be_visible()
    assert len(download(page, "CSV")[1].splitlines()) == 10_003


def test_the_reference_sends_the_token_and_shows_the_answer(visit, page):
    with visit.beside(page, token=None) as reader:
        reader.get_by_role("link", name="API").click()
        press(reader, "Authorize")
        reader.get_by_label("auth-bearer-value").press_sequentially(TOKEN)
        press(reader, "Apply credentials")
        press(reader, "Close")
        call = reader.locator(".opblock-get", has_text="/api/users")
        call.locator(".opblock-summary-control").click()
        expect(call).to_contain_text('"role": "editor"')
        call.get_by_text("Try it out").click()
        call.get_by_text("Execute").click()
        expect(call.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
        # The other sections are built alike, and axe would take seconds over them.
        others = reader.locator(".opblock-tag-section:not(:has(.live-responses-table))")
        others.evaluate_all("sections => sections.forEach(section => section.remove())")
        assert_accessible(reader)
