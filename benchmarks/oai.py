"""A full oai_dc harvest of 10,000 records, beside a minimal provider built on the package oai-repo.

The peer holds the same records' fields in memory, has the same page size and runs on the same web server.
The client only fetches pages and finds the next token, so that the time is the providers'.
A number after the command sets another count of records.
"""

import html
import multiprocessing
import re
import sys
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import httpx2
import oai_repo
import psutil
import uvicorn
from lxml import etree
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

import tocai
from benchmarks import corpus
from benchmarks.harness import CACHE, Cost, free_port, memory_mb, print_table, race, serving
from tocai.mapping.formats import FORMATS
from tocai.model import Description

PAGE, ROUNDS = 500, 7
DC = FORMATS["dc"].oai


def built_archive(count: int) -> Path:
    """Each programme has the corpus's metadata, and none of its segments, since oai_dc does not hold them."""
    with tocai.Archive(folder := CACHE / f"catalogue-{count}") as archive:
        for number in range(archive.store.count(), count):
            whole = corpus.programme(number, hours=1 / 60)
            record = Description(duration=whole.duration, metadata=whole.metadata, media=whole.media)
            document = tocai.Document.from_description(record)
            archive.store.put(corpus.programme_id(number), document)
    return folder


def harvest(url: str) -> tuple[list[bytes], list[float]]:
    pages, seconds, arguments = [], [], {"metadataPrefix": "oai_dc"}
    with httpx2.Client(timeout=600) as client:
        while arguments:
            started = time.perf_counter()
            pages.append(
                client.get(url, params={"verb": "ListRecords", **arguments}).raise_for_status().content
            )
            seconds.append(time.perf_counter() - started)
            token = re.search(rb"<resumptionToken[^>]*>([^<]+)</", pages[-1][-2000:])
            arguments = {"resumptionToken": html.unescape(token[1].decode())} if token else {}
    if b"<record>" not in pages[-1]:  # the peer ends a list of whole pages with an empty one
        return pages[:-1], seconds[:-1]
    return pages, seconds


def records_in(pages: list[bytes]) -> dict[str, list[tuple[str, str]]]:
    return {
        record.findtext("{*}header/{*}identifier"): [
            (field.tag, field.text) for field in record.find("{*}metadata/*")
        ]
        for page in pages
        for record in etree.fromstring(page).iterfind("*/{*}record")
    }


class Minimal(oai_repo.DataInterface):
    limit = PAGE

    def __init__(self, records):
        self.records, self.identifiers = records, list(records)
        self.identify = oai_repo.Identify()
        self.identify.base_url, self.identify.granularity = "http://localhost/oai", "YYYY-MM-DDThh:mm:ssZ"

    def get_identify(self):
        return self.identify

    def get_metadata_formats(self, identifier=None):
        return [oai_repo.MetadataFormat(DC.prefix, DC.schema, DC.namespace)]

    def list_identifiers(
        self, metadataprefix, filter_from=None, filter_until=None, filter_set=None, cursor=0
    ):
        return self.identifiers[cursor : cursor + PAGE], len(self.identifiers), None

    def get_record_header(self, identifier):
        return oai_repo.RecordHeader(identifier, "2020-01-01T00:00:00Z")

    def get_record_metadata(self, identifier, metadataprefix):
        names = {"oai_dc": DC.namespace, "dc": "http://purl.org/dc/elements/1.1/"}
        root = etree.Element(f"{{{DC.namespace}}}dc", nsmap=names)
        for tag, text in self.records[identifier]:
            etree.SubElement(root, tag).text = text
        return root

    def get_record_abouts(self, identifier):
        return []


def serve_peer(records, port: int) -> None:
    repository = oai_repo.OAIRepository(Minimal(records))

    def respond(request):
        return Response(bytes(repository.process(dict(request.query_params))), media_type="text/xml")

    uvicorn.run(Starlette(routes=[Route("/oai", respond)]), host="127.0.0.1", port=port, log_level="error")


def cpu_s(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def wait_until_idle(pids: Iterable[int]) -> None:
    """The peer starts, and our server builds its query indexes, which a harvest does not use."""
    before, servers = -1.0, list(map(psutil.Process, pids))
    while True:
        family = [*servers, *(child for server in servers for child in server.children(recursive=True))]
        now = cpu_s(*family)
        if abs(now - before) < 0.05 and all(each.status() != psutil.STATUS_RUNNING for each in family):
            return
        before = now
        time.sleep(3)


def main(count: int = 10_000) -> None:
    with serving(built_archive(count)) as server:
        records, port = records_in(harvest(f"{server.url}/oai")[0]), free_port()
        peer = multiprocessing.get_context("spawn").Process(
            target=serve_peer, args=(records, port), daemon=True
        )
        peer.start()
        urls = {"tocai": f"{server.url}/oai", "oai-repo": f"http://127.0.0.1:{port}/oai"}
        pids = {"tocai": server.process.pid, "oai-repo": peer.pid}
        wait_until_idle(pids.values())
        assert len(records) == count and records_in(harvest(urls["oai-repo"])[0]) == records
        before_mb = memory_mb(server.process.pid)
        runs: dict[str, list[list[float]]] = {name: [] for name in urls}
        spent = dict.fromkeys(urls, 0.0)

        def timed(name: str) -> Cost:
            provider = psutil.Process(pids[name])
            before = cpu_s(provider)
            runs[name].append(harvest(urls[name])[1])
            spent[name] += cpu_s(provider) - before
            return Cost(sum(runs[name][-1]), 0)

        best = race({name: partial(timed, name) for name in urls}, rounds=ROUNDS)
        growth_mb = memory_mb(server.process.pid) - before_mb
        peer.terminate()
    print_table(
        ["Provider", "Whole harvest (s)", "Server's CPU (s)", "First page (ms)", "Last page (ms)"],
        [
            [
                name,
                cost.wall_s,
                spent[name] / ROUNDS,
                *(min(run[n] for run in runs[name]) * 1000 for n in (0, -1)),
            ]
            for name, cost in best.items()
        ],
    )
    by_clock, by_cpu = best["oai-repo"].wall_s / best["tocai"].wall_s, spent["oai-repo"] / spent["tocai"]
    print(f"{by_clock:.1f}x by the clock, {by_cpu:.1f}x by CPU; memory grew by {growth_mb:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
