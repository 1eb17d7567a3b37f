"""A visitor's requests beside the owner's, on one public server, and the cost of the first public view.

Times are the CPU of the server and its workers. The arguments are the count of programmes and their minutes.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

import httpx2
import psutil

import tocai
from benchmarks import corpus
from benchmarks.harness import CACHE, TOKEN, cpu_s, print_table, serving, settle

ROUNDS, ROUND_S = 5, 0.4
GOALS = "SELECT ?e ?start { ?e a tocai:Event ; tocai:label 'goal' ; tocai:start ?start }"
REQUESTS = {
    "A page of the list": ("/api/descriptions", {}),
    "One summary": (f"/api/descriptions/{corpus.programme_id(1)}/summary", {}),
    "Search, with facets": ("/api/search", {"text": "goal", "facets": "true"}),
    "SPARQL, compiled": ("/sparql", {"query": GOALS}),
    "SPARQL, in Oxigraph": ("/sparql", {"query": "SELECT (COUNT(*) AS ?n) { ?e tocai:evidence+ ?peak }"}),
    "XPath": ("/xpath", {"query": "//*[@tocai:label = 'goal']/@tocai:start"}),
    "OAI-PMH, a page": ("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"}),
}


def built_archive(count: int, minutes: float) -> Path:
    """All are public, so that both sides have the same answers to give."""
    with tocai.Archive(folder := CACHE / f"visitors-{count}-{minutes:g}") as archive:
        for number in range(archive.count(), count):
            document = tocai.Document.from_description(corpus.programme(number, hours=minutes / 60))
            archive.store.put(corpus.programme_id(number), document)
    return folder


def cpu_ms_each(client: httpx2.Client, pid: int, path: str, parameters: dict[str, str]) -> float:
    before, count = cpu_s(pid), 0
    while (used := cpu_s(pid) - before) < ROUND_S:
        for _ in range(10):
            client.get(path, params=parameters).raise_for_status()
        count += 10
    return 1000 * used / count


def main(count: int = 1000, minutes: float = 3) -> None:
    folder, own = built_archive(count, minutes), psutil.Process().pid
    shutil.rmtree(folder / "cache", ignore_errors=True)
    for start in ("first", "next"):
        before, began = cpu_s(own), time.perf_counter()
        with tocai.Archive(folder) as archive:
            archive.as_visitor().count()
        print(f"The {start} start: {time.perf_counter() - began:.2f} s, {cpu_s(own) - before:.2f} s of CPU")
    with (
        serving(folder, "--public") as server,
        httpx2.Client(
            base_url=server.url, timeout=3600, headers={"Authorization": f"Bearer {TOKEN}"}
        ) as owner,
        httpx2.Client(base_url=server.url, timeout=3600) as visitor,
    ):
        for path, parameters in REQUESTS.values():
            for client in (owner, visitor):
                client.get(path, params=parameters).raise_for_status()
        settle(server)
        rows = []
        for name, request in REQUESTS.items():
            rounds = [
                [cpu_ms_each(each, server.process.pid, *request) for each in (owner, visitor)]
                for _ in range(ROUNDS)
            ]
            owners, visitors = map(statistics.median, zip(*rounds, strict=True))
            rows.append((name, owners, visitors, f"{visitors / owners:.2f}"))
    print_table(("Request", "Owner, ms", "Visitor, ms", "Ratio"), rows)


if __name__ == "__main__":
    main(*(kind(given) for kind, given in zip((int, float), sys.argv[1:], strict=False)))
