import gzip
import json

import tocai
from tocai.api import page_cache


def test_a_long_programmes_page_is_kept_for_its_viewer_and_revision_until_a_purge(match_archive, monkeypatch):
    monkeypatch.setattr(page_cache, "_LONG_XML_BYTES", 0)

    def kept():
        return [gzip.decompress(path.read_bytes()) for path in match_archive.rglob("*.json.gz")]

    def notes(archive):
        page = json.loads(gzip.decompress(archive.page("match")[1]))
        return [note["text"] for note in page["description"].get("metadata", {}).get("notes", [])]

    with tocai.Archive(match_archive) as archive:
        archive.services.pages.prepare()
        assert kept() == [gzip.decompress(archive.page("match")[1])]
        archive.edit("match").set_fields({"staff": ["The donor's address"]})
        assert (notes(archive), notes(archive.as_visitor())) == (["The donor's address"], [])
        assert sorted(b"donor" in page for page in kept()) == [False, True]
        archive.purge("match")
        assert kept() == []
