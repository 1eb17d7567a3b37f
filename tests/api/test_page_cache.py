import gzip
import json

import tocai
from tocai.api import page_cache
from tocai.archive.store import Store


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


def test_changes_bring_a_page_up_to_date_and_nothing_is_parsed_for_its_contents(match_archive, monkeypatch):
    monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", 0)
    monkeypatch.setattr("tocai.archive.seals._rules", lambda: ("other",))

    def page(archive):
        whole = json.loads(gzip.decompress(archive.page("match")[1]))
        whole["description"]["segments"] = {each["id"]: each for each in whole["description"]["segments"]}
        return whole

    with tocai.Archive(match_archive) as archive, tocai.Archive(match_archive) as elsewhere:
        archive.reindex()  # which slices it
        held, edit = page(archive)["description"]["segments"], archive.edit("match")
        edit.change("e1", end=held["e1"]["end"] + 1, text="A volley")
        edit.change("s5", end=held["s5"]["end"] + 0.04)
        edit.change("e1", review="rejected")
        revision, changes = archive.page_changes("match", 1)
        assert (revision, archive.as_visitor().page_changes("match", 1)) == (4, None)
        parsed = page(elsewhere)
        changed = {each["id"]: each for each in changes["changes"]["segments"]}
        assert len(changed) < len(held) / 2
        assert held | changed == parsed["description"]["segments"]
        assert changes["changes"]["layers"] == parsed["description"]["layers"]
        with monkeypatch.context() as patch:
            patch.setattr(Store, "document", None)
            assert page(archive) == parsed

        elsewhere.edit("match").change("s1", label="wide")
        assert page(archive)["description"]["segments"]["s1"]["label"] == "wide"
        edit.merge_with_next("s5")
        assert [archive.page_changes("match", since) for since in (5, 6, 7)] == [None] * 3
        edit.set_metadata(title="Final")
        assert archive.page_changes("match", edit.revision - 1) is None


def test_a_programme_that_is_being_corrected_is_not_read_ahead_until_a_pause(match_archive, monkeypatch):
    monkeypatch.setattr(page_cache, "_LONG_XML_BYTES", 0)
    with tocai.Archive(match_archive) as archive:

        def is_read_ahead():
            archive.services.pages.prepare()
            return b"Wide" in gzip.decompress(next(match_archive.rglob("*.json.gz")).read_bytes())

        assert not is_read_ahead()
        archive.edit("match").change("s1", label="Wide")
        assert [is_read_ahead(), is_read_ahead()] == [False, True]
