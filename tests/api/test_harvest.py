import asyncio
import time
from collections import Counter

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

import tocai
from tests.server.serving import TOKEN, app_on_loopback, client_of
from tocai.api.oai.requests import OAI
from tocai.errors import InputError, UnavailableError


def statuses(outcomes):
    return Counter(outcome.status for outcome in outcomes)


def test_from_a_second_tocai_with_edits_on_both_sides(match_archive, tmp_path):
    with tocai.Archive(match_archive) as theirs, tocai.Archive(tmp_path / "ours") as ours:
        for id in ("kept", "gone", "dropped"):
            theirs.store.put(id, theirs.document("match"))
        with client_of(match_archive, host="0.0.0.0") as client:

            def harvest():
                return ours.harvest(f"{client.base_url}/oai", token=TOKEN)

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
