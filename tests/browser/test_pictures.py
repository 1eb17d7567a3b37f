"""Searching by what a picture shows, on made-up embeddings."""

from playwright.sync_api import expect

from tests.archive.test_search_shown import MEANINGS, put
from tocai.api.ingest.recipe import Recipe
from tocai.api.querying import Queries
from tocai.archive.store import Store
from tocai.model import Segment, Span
from tocai.model.embeddings import text_probe
from tocai.queries.search.shown import Embeddings


def test_the_search_box_finds_pictures_where_the_archive_has_them(visit, tmp_path, monkeypatch):
    def embeddings(queries, shows, _):
        return Embeddings(queries._services.views, lambda *_: text_probe(MEANINGS[shows], scale=100, floor=5))

    monkeypatch.setattr(Queries, "_embeddings", embeddings)
    monkeypatch.setattr(Recipe, "offered_layers", lambda _: {"pictures": False})
    with Store(tmp_path / "archive") as store:
        put(
            store, "p", [[("dog", 0.9)], [("ship", 0.9)]], more=[Segment("d", "depiction", Span(0, 2), "dog")]
        )
    with visit(tmp_path / "archive", expected=["404"]) as page:  # it has no thumbnails
        page.get_by_role("searchbox").fill("ship")
        page.get_by_label("Look in").select_option("shown")
        expect(page.get_by_role("heading", name="1 moment")).to_be_visible()
        expect(page.locator(".card")).to_contain_text("0:02")
        assert page.url.endswith("#/?shows=ship")
