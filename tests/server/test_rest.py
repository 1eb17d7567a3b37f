import io
import json
import os

import av
import pytest
import rdflib

import tocai
from tests.server.serving import WRITER, client_of, finished
from tocai.mapping.formats import FORMATS

MATCH = "/api/descriptions/match"


@pytest.fixture
def client(match_archive):
    with client_of(match_archive) as client:
        yield client


def write(client, method, path, body=None, revision="*"):
    return client.request(method, MATCH + path, json=body, headers=WRITER | {"If-Match": revision})


def events(client):
    return [hit["label"] for hit in client.get("/api/search?kind=event").json()["hits"]]


def test_every_format_goes_out_and_comes_back_in(client):
    for name, format in FORMATS.items():
        reply = client.get(MATCH, params={"format": name})
        assert reply.headers["content-type"].startswith(format.media_type)
        omitted = json.loads(reply.headers.get("x-tocai-omitted", "[]"))
        assert omitted == client.get(f"{MATCH}/omissions", params={"format": name}).json()
        added = client.post("/api/descriptions", params={"id": name}, content=reply.content, headers=WRITER)
        assert (added.status_code, added.json().get("id")) == (201, name), added.text


def test_an_iri_resolves_to_xml_rdf_or_the_page(client):
    [goal] = client.get("/api/queries/goals-with-loudness-peaks").json()
    place = client.get("/resolve", params={"iri": goal["goal"]}).headers["location"]
    assert b"<Mpeg7" in client.get(place).content
    graph = rdflib.Graph().parse(data=client.get(place, headers={"Accept": "text/turtle"}).text)
    assert (rdflib.URIRef(goal["goal"]), None, None) in graph
    page = client.get(place, headers={"Accept": "text/html,application/xml;q=0.9"})
    assert page.headers["location"].endswith("/#/programme/match")


def test_two_editors_get_a_conflict_and_history_undoes(client):
    tag = client.get(MATCH).headers["etag"]
    assert client.patch(f"{MATCH}/segments/e1", json={}, headers=WRITER).status_code == 428
    assert write(client, "PATCH", "/segments/e1", {"label": "save"}, tag).json()["review"] == "corrected"
    assert write(client, "PATCH", "/segments/e1", {"label": "miss"}, tag).status_code == 412
    assert events(client) == ["save"]
    assert write(client, "POST", "/restore?revision=1").json()["revision"] == 3
    assert events(client) == ["goal"]
    assert client.delete(MATCH, headers=WRITER).status_code == 204
    assert client.get(MATCH).status_code == 404
    assert client.post(f"{MATCH}/restore", headers=WRITER).status_code == 200
    assert len(client.get(f"{MATCH}/history").json()) == 5


def test_corrections_show_at_once_and_outlive_a_new_analysis(client, match, match_archive):
    first_cut = float(match.truth.cuts[0])
    for method, path, body in [
        ("PATCH", "/segments/e1", {"review": "rejected"}),
        ("POST", "/segments", {"label": "foul", "start": "0:02", "end": 3}),
        ("PATCH", "/segments/s1", {"end": first_cut + 0.08}),
        ("POST", "/segments/s1/split", {"at": 1}),
        ("POST", "/segments/s3/merge", None),
        ("PATCH", "/metadata", {"title": "The <final>"}),
        ("PUT", "/highlights", {"seconds": 5}),
    ]:
        assert (reply := write(client, method, path, body)).is_success, reply.text
    assert events(client) == ["foul"]
    assert client.get(f"{MATCH}/segments/s2").json()["start"] == pytest.approx(first_cut + 0.08)
    assert "e1" in client.get(f"{MATCH}/contents").json()["hidden"]

    def state(description):
        return (
            description.title,
            description.summaries,
            {(s.kind, s.label, s.span) for s in description.standing},
        )

    with tocai.Archive(match_archive) as archive:
        before = state(archive.description("match"))
        archive.add(match.path, genre="soccer", again=True)
        assert state(archive.description("match")) == before
        tocai.write(archive.document("match"), match_archive / "edited.xml")
    assert tocai.validate(match_archive / "edited.xml").findings == ()


@pytest.mark.parametrize(
    "body",
    [
        {"start": 999, "end": 1000},
        {"start": 3, "end": 2},
        {"start": 1, "parent": "no"},
        {"strat": 1},
        {"start": 1, "id": ".."},
    ],
)
def test_a_bad_segment_is_refused(client, body):
    assert write(client, "POST", "/segments", body).status_code == 400
    assert client.get(f"{MATCH}/summary").json()["revision"] == 1


def test_media_has_ranges_and_a_locator_is_never_opened(client, match):
    part = client.get(f"{MATCH}/media", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, match.path.read_bytes()[10:20])
    still = client.get(f"{MATCH}/thumbnails/s2").content
    assert client.post("/api/search/like", content=still).json()["hits"][0]["distance"] < 0.2
    document = json.dumps({"title": "other", "media": {"name": str(match.path)}})
    client.post("/api/descriptions?id=other", content=document, headers=WRITER).raise_for_status()
    assert client.get("/api/descriptions/other/media").status_code == 404


def test_an_upload_is_analysed_and_gets_a_proxy_and_no_answer_shows_a_path(tmp_path):
    with av.open(film := io.BytesIO(), "w", "mpegts") as container:
        stream = container.add_stream("mpeg2video", 25, width=64, height=48)
        for _ in range(25):
            container.mux(stream.encode(av.VideoFrame.from_bytes(bytes(64 * 48 * 4), 64, 48)))
        container.mux(stream.encode(None))
    with client_of(tmp_path / "archive", background=True) as client:
        job = finished(
            client,
            client.post("/api/descriptions?name=../Tape 7.ts", content=film.getvalue(), headers=WRITER),
        )
        assert job["result"]["id"] == "tape-7"
        tape = "/api/descriptions/tape-7"
        assert client.get(f"{tape}/playback").json()["state"] == "needs-proxy"
        assert finished(client, client.post(f"{tape}/proxy", headers=WRITER))["state"] == "done"
        with av.open(io.BytesIO(client.get(f"{tape}/media").content)) as proxy:
            assert (proxy.streams.video[0].codec.name, proxy.streams.video[0].frames) == ("h264", 25)
        assert client.get(f"{tape}/media?original=true").content == film.getvalue()

        failed = finished(
            client, client.post("/api/descriptions?name=a.mp4", content=b"\0bad", headers=WRITER)
        )
        assert "a.mp4" in failed["error"]
        replies = [
            client.get(path) for path in ("/api/jobs", "/api/descriptions", tape, "/api/search", "/metrics")
        ]
        replies.append(client.post("/api/search/like", content=b"\0bad"))
        assert all(str(tmp_path) not in reply.text for reply in replies)


def test_a_change_is_made_or_refused_and_never_passed_over(client):
    write(
        client,
        "POST",
        "/segments",
        {"id": "x", "start": "1/3000017", "end": "7000003/3000017", "text": "old"},
    )
    whole = client.get(f"{MATCH}/segments/x").json()
    changed = write(client, "PATCH", "/segments/x", whole | {"end": 3, "text": "new"}).json()
    assert (changed["start_exact"], changed["end"], changed["text"]) == ("1/3000017", 3, "new")
    assert write(client, "PATCH", "/segments/x", {"start": 1, "duration": 4}).json()["end"] == 5
    assert write(client, "PATCH", "/segments/x", {"id": "y"}).status_code == 400
    as_form = client.patch(f"{MATCH}/segments/x", data={"label": "y"}, headers=WRITER | {"If-Match": "*"})
    assert as_form.status_code == 415


def test_what_a_killed_server_was_receiving_is_cleared(client, match_archive):
    with tocai.Archive(match_archive) as archive:
        left = archive.store.cache_dir / "incoming" / "old" / "upload.mp4"
    left.parent.mkdir(parents=True)
    left.touch()
    os.utime(left, (0, 0))
    client.post("/api/descriptions", content=b'{"title": "A"}', headers=WRITER).raise_for_status()
    assert list(left.parent.parent.iterdir()) == []


def test_a_posted_xpath_is_read_as_it_was_written(client):
    def posted(body, address=""):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return client.post(f"/xpath?description=match&{address}", content=body, headers=form).json()

    for body, address in (("'é+%ab'", ""), ("query='é%2B%25ab'", ""), ("format=json", "query='é%2B%25ab'")):
        assert [hit["value"] for hit in posted(body, address)["results"]] == ["é+%ab"]
    for body in (b"'caf\xe9'", b"query='caf%E9'"):
        assert "UTF-8" in posted(body)["error"]


def test_an_xpath_error_names_its_description(client):
    for wrong in ("", "query=1&format=xml", "query=%FF"):
        assert client.get(f"/xpath?{wrong}").status_code == 400
    assert "'match'" in client.get("/xpath", params={"query": "//*[@tocai:kind > 3]"}).json()["error"]
