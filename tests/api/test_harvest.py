import asyncio
import time
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

import tocai
from tests.archive.samples import pbcore, write
from tests.server.serving import TOKEN, app_on_loopback, client_of
from tocai.api.oai import client
from tocai.api.oai.requests import OAI
from tocai.errors import InputError, UnavailableError
from tocai.mapping import formats
from tocai.mapping.adapter.oai_formats import OAI_FORMATS


def statuses(outcomes):
    return Counter(outcome.status for outcome in outcomes)


def test_from_a_second_tocai_with_edits_on_both_sides(match_archive, tmp_path):
    with tocai.Archive(match_archive) as theirs, tocai.Archive(tmp_path / "ours") as ours:
        for id in ("kept", "gone", "dropped"):
            theirs.store.put(id, theirs.document("match"))
        with client_of(match_archive, host="0.0.0.0") as server:

            def harvest():
                return ours.harvest(f"{server.base_url}/oai", token=TOKEN)

            assert statuses(harvest()) == {"added": 4}
            assert ours.description("match").segments == theirs.description("match").segments
            assert statuses(harvest()).keys() == {"skipped"}

            ours.edit("match").set_metadata(title="Ours")
            ours.edit("kept").change("e1", review="rejected")
            ours.remove("dropped")
            theirs.edit("match").set_metadata(title="Theirs", genres=["Sport"])
            theirs.edit("dropped").set_metadata(title="Theirs")
            theirs.remove("kept")
            theirs.remove("gone")
            harvest()
            assert [entry.id for entry in ours.list()] == ["kept", "match"]
            theirs.edit("match").set_metadata(genres=["Soccer"])
            harvest()
            metadata = ours.description("match").metadata
            assert (metadata.title, [genre.name for genre in metadata.genres]) == ("Ours", ["Soccer"])


@pytest.mark.parametrize("prefix", [each.prefix for each in OAI_FORMATS.values()])
def test_every_format_gives_every_record_and_no_purged_one(prefix, tmp_path):
    sheet = write(tmp_path / "sheet.csv", "Item No,Title,Date\nA1,One,1950\nA2,Two,1951\nA3,Two,1951\n")
    with tocai.Archive(tmp_path / "theirs") as theirs, tocai.Archive(tmp_path / "ours") as ours:
        theirs.add(sheet)
        with client_of(tmp_path / "theirs", host="0.0.0.0") as server:

            def harvest():
                return statuses(ours.harvest(f"{server.base_url}/oai", token=TOKEN, prefix=prefix, full=True))

            assert harvest() == {"added": 3}
            ours.purge("a1")
            theirs.set_fields(["a1", "a2"], title="Corrected")
            assert harvest() == {"skipped": 2, "updated": 1}
            assert [entry.title for entry in ours.list()] == ["Corrected", "Two"]


class Mock:
    """Three pages of two records; `faults` says how each request for a later page goes wrong."""

    def __init__(self, *faults):
        self.faults, self.asked = list(faults), []
        self.app = Starlette(routes=[Route("/oai", self.respond)])

    async def respond(self, request):
        query = dict(request.query_params)
        if query["verb"] != "ListRecords":
            return self.answer("<Identify><granularity>YYYY-MM-DD</granularity></Identify>")
        self.asked.append((time.monotonic(), query))
        page = int(query.get("resumptionToken", 0))
        match self.faults.pop(0) if page and self.faults else None:
            case "busy":
                return Response(status_code=503, headers={"Retry-After": "1"})
            case "dated":
                return Response(status_code=429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})
            case "broken":
                return Response("<OAI-PMH><ListRecords>")
            case "stall":
                await asyncio.sleep(2.2)
            case "down":
                return Response("down", 500)
            case "expired":
                return self.answer('<error code="badResumptionToken"/>')
        records = "".join(self.record(2 * page + n) for n in range(2))
        return self.answer(
            f"<ListRecords>{records}<resumptionToken>{(page + 1) % 3 or ''}</resumptionToken></ListRecords>"
        )

    @staticmethod
    def record(number):
        title = f'<dc xmlns="http://purl.org/dc/elements/1.1/"><title>Film {number}</title></dc>'
        header = f"<header><identifier>oai:mock:{number}</identifier></header>"
        return f"<record>{header}<metadata>{'' if number == 3 else title}</metadata></record>"

    @staticmethod
    def answer(body):
        return Response(
            f'<OAI-PMH xmlns="{OAI}"><responseDate>2020-05-05T12:00:00Z</responseDate>{body}</OAI-PMH>'
        )


def test_it_waits_as_told_and_outlasts_faults(tmp_path):
    mock = Mock("busy", "dated", None, "stall", "broken")
    with app_on_loopback(mock.app) as url, tocai.Archive(tmp_path) as archive:
        assert statuses(archive.harvest(f"{url}/oai", timeout_s=2)) == {"added": 5, "failed": 1}
        assert mock.asked[2][0] - mock.asked[1][0] >= 1
        mock.asked.clear()
        archive.harvest(f"{url}/oai")
        assert mock.asked[0][1]["from"] == "2020-05-05"


@pytest.mark.parametrize("later", [(), ("expired",)])
def test_it_goes_on_where_it_broke_off(tmp_path, later):
    mock = Mock(None, "down", *later)
    with app_on_loopback(mock.app) as url, tocai.Archive(tmp_path) as archive:
        with pytest.raises(UnavailableError, match="status 500"):
            archive.harvest(f"{url}/oai", retries=0)
        mock.asked.clear()
        assert statuses(archive.harvest(f"{url}/oai"))["added"] == 2
        assert mock.asked[0][1]["resumptionToken"] == "2"
        assert len(archive.list()) == 5
        with pytest.raises(InputError, match="status 404"):
            archive.harvest(f"{url}/elsewhere")


def dc(identifier, title=None):
    if isinstance(identifier, bytes):
        return identifier
    return b"<record><header><identifier>oai:x:%b</identifier></header><metadata>%b</metadata></record>" % (
        identifier.encode(),
        b'<dc xmlns="http://purl.org/dc/elements/1.1/"><title>%b</title></dc>' % (title or b"Film"),
    )


def response(body):
    start = f'<?xml version="1.0"?>\n<OAI-PMH xmlns="{OAI}"><responseDate>2020-05-05T12:00:00Z</responseDate>'
    return start.encode() + body + b"</OAI-PMH>"


def page(*records, token=b""):
    return response(b"<ListRecords>%b%b</ListRecords>" % (b"".join(map(dc, records)), token))


MORE = b"<resumptionToken>more</resumptionToken>"
NO_RECORDS = response(b'<error code="noRecordsMatch"/>')


class Scripted:
    """A repository, at any path, that gives the answers it is handed."""

    def __init__(self):
        self.app = Starlette(routes=[Route("/{path}", self.respond)])

    async def respond(self, request):
        if request.query_params["verb"] != "ListRecords":
            return Response(response(b"<Identify/>"))
        answer = self.answers.pop(0)
        return answer if isinstance(answer, Response) else Response(answer)


@pytest.fixture(scope="module")
def scripted():
    repository = Scripted()
    with app_on_loopback(repository.app) as repository.url:
        yield repository


@pytest.fixture
def ours(tmp_path):
    with tocai.Archive(tmp_path / "ours") as archive:
        yield archive


@pytest.fixture
def harvest(scripted, ours):
    def run(*answers, path="oai", retries=0, **options):
        scripted.answers = list(answers)
        return ours.harvest(f"{scripted.url}/{path}", retries=retries, **options)

    return run


def ids(archive):
    return "".join(sorted(entry.id for entry in archive.list()))


@pytest.mark.parametrize(
    ("title", "mended"),
    [
        (b"Reel\x0b2", "Reel 2"),
        (b"Reel&#11;2&#x0;&#xD800;&#233;", "Reel 2  é"),
        (b"Caf\xe9 \xc3\xa9", "Caf\ufffd é"),
        (b"R&D &amp; caf&eacute;<![CDATA[ & ]]>&lt;", "R&D & café & <"),
    ],
)
def test_a_bad_character_is_mended(harvest, ours, title, mended):
    first = page("a", dc("b", title), "c", token=MORE)
    outcomes = harvest(first, page("d"))
    assert [bool(outcome.notices) for outcome in outcomes] == [False, True, False, False]
    assert (ids(ours), ours.description("b").title) == ("abcd", mended)
    assert formats.read(first, name="saved").records[1].description.title == mended


BROKEN = [
    dc("b", b"<i>Reel"),
    dc("b", b"1 < 2"),
    dc("b", b"<x:y/>"),
    dc("b", b"<![CDATA[Reel"),
    dc("b", b"<a>" * 300 + b"</a>" * 300),
    dc("b").removesuffix(b"</metadata></record>"),
    dc("b").replace(b"</identifier>", b""),
]


@pytest.mark.parametrize("broken", BROKEN, ids=range(len(BROKEN)))
def test_a_broken_record_costs_that_record(harvest, ours, broken, tmp_path):
    outcomes = harvest(page(broken, "a", token=MORE), page("c", broken, token=MORE + b" "), page("d"))
    assert (ids(ours), statuses(outcomes)["failed"]) == ("acd", 2)
    (tmp_path / "saved.xml").write_bytes(page("e", broken, "f"))
    assert statuses(ours.adding([tmp_path / "saved.xml"])) == {"added": 2, "failed": 1}


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.integers(20, len(dc("b"))), st.integers(0, 30), st.lists(st.sampled_from(list(b'<>&/"\0\xff x'))))
def test_any_damage_inside_a_record_spares_the_others(place, length, junk):
    damaged = dc("b")[:place] + bytes(junk) + dc("b")[place + length :]
    records = formats.read(page("a", damaged, "c"), name="f").records
    assert {"oai:x:a", "oai:x:c"} <= {record.description.id for record in records}


def test_a_page_that_is_cut_short_is_asked_for_again(harvest, ours, monkeypatch):
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=lambda _: None))
    whole = page("a", "b", token=MORE)
    harvest(whole[: whole.index(MORE)], whole, page("c"), retries=1)
    assert ids(ours) == "abc"


@pytest.mark.parametrize("status", [503, 429])
@pytest.mark.parametrize("body", [b"", b"<html>Busy", NO_RECORDS], ids=["empty", "html", "oai"])
@pytest.mark.parametrize(
    ("told", "wait_s"),
    [("7", 7), ("Thu, 01 Jan 2015 00:00:00 GMT", 0), ("soon", 0.5)],
)
def test_it_waits_as_told_whatever_the_body(harvest, ours, monkeypatch, status, body, told, wait_s):
    waits = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=waits.append, time=time.time))
    harvest(Response(body, status, {"Retry-After": told}, "text/xml"), page("a"), retries=1)
    assert (waits, ids(ours)) == ([wait_s], "a")


def test_a_date_to_wait_for_counts_by_the_repository_s_clock():
    headers = {"date": "Thu, 01 Jan 2015 00:00:00 GMT", "retry-after": "Thu, 01 Jan 2015 01:00:30 +0100"}
    assert client._retry_after(headers, 1) == 30


def test_the_protocol_s_errors_count_under_any_other_status(harvest):
    assert harvest(Response(NO_RECORDS, 422)) == []
    with pytest.raises(InputError, match="says badArgument no such set"):
        harvest(Response(response(b'<error code="badArgument">no such set</error>'), 400))


def test_a_full_harvest_removes_what_has_vanished_and_keeps_local_edits(harvest, ours):
    harvest(page("a", "b", token=MORE), page("c"))
    harvest(page("d"))
    ours.edit("b").set_metadata(title="Ours")
    assert ids(ours) == "abcd"
    outcomes = {outcome.id: outcome for outcome in harvest(page("a"), full=True)}
    assert ids(ours) == "ab"
    assert (outcomes["c"].status, outcomes["d"].status) == ("removed", "removed")
    assert "kept for its local edits" in outcomes["b"].notices[0]
    assert len(harvest(page("a"), full=True)) == 1
    harvest(page("c"))
    assert ids(ours) == "abc"


@pytest.mark.parametrize(
    "answers",
    [
        [NO_RECORDS],
        [page()],
        [page("a", token=MORE), NO_RECORDS],
        [page("a", token=b'<resumptionToken completeListSize="2"/>')],
        [page("a", BROKEN[0])],
        [page("a", BROKEN[-1])],
    ],
    ids=["no match", "empty", "lost", "short", "broken", "nameless"],
)
def test_a_doubtful_list_removes_nothing(harvest, ours, answers):
    harvest(page("a", "b"))
    harvest(*answers, full=True)
    assert ids(ours) == "ab"


def test_a_harvest_that_broke_off_or_began_at_a_date_removes_nothing(harvest, ours):
    harvest(page("a", "b", "c"))
    with pytest.raises(UnavailableError):
        harvest(page("a", token=MORE), Response(status_code=500), full=True)
    harvest(page("b"))
    harvest(page("a"), since="2020-01-01")
    assert ids(ours) == "abc"


def test_other_sets_and_repositories_keep_their_records(harvest, ours):
    harvest(page("a", "b", "c", "d"), set_spec="news")
    harvest(page("b", "e"), set_spec="sport")
    harvest(page("c", "f"), path="mirror")
    harvest(page("a"), set_spec="news", full=True)
    assert ids(ours) == "abcef"
    harvest(page("e"), set_spec="sport", full=True)
    assert ids(ours) == "acef"
    harvest(page("a"), full=True)
    assert ids(ours) == "acf"


def test_a_record_is_one_programme_by_any_route_and_is_kept_whole(tmp_path):
    def listed(number, title, identifier):
        header = f"<header><identifier>oai:x:{number}</identifier></header>"
        record = pbcore(title, identifier).replace("<pbcoreTitle>", '<pbcoreTitle annotation="from the can">')
        return f"<record>{header}<metadata>{record}</metadata></record>".encode()

    records = []

    async def respond(request):
        is_list = request.query_params["verb"] == "ListRecords"
        return Response(page(*records) if is_list else response(b"<Identify/>"))

    with (
        app_on_loopback(Starlette(routes=[Route("/oai", respond)])) as url,
        tocai.Archive(tmp_path / "archive") as archive,
    ):

        def harvest(*listing):
            records[:] = listing
            return [(o.status, o.id) for o in archive.harvest(f"{url}/oai", prefix="pbcore", full=True)]

        archive.add(write(tmp_path / "ferry.xml", pbcore("Fery", "A 1")))
        archive.edit("ferry").set_metadata(genres=["News"])
        # The repository's second record shares the identifier, and is another.
        both = listed(1, "Ferry", "A 1"), listed(2, "Ferry, part two", "A 1")
        assert harvest(*both) == [("updated", "ferry"), ("added", "2")]
        assert [b"from the can" in kept.xml for kept in archive.document("ferry").source_records] == [True]
        assert harvest(listed(1, "The ferry", "B 7")) == [("updated", "ferry"), ("removed", "2")]
        assert [title.text for title in archive.description("ferry").metadata.titles] == ["The ferry"]
        assert harvest(*both) == [("updated", "ferry"), ("added", "2")]
