"""The server's restart time and memory, and 16 clients that ask while descriptions are being added.

`python -m benchmarks.sparql_load 100`. It works on a copy of the cached archive.
"""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import threading
import time
import urllib.request
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from benchmarks import corpus
from benchmarks.harness import CACHE, TOKEN, memory_mb, print_table, serving
from benchmarks.sparql import Client, ask, indexed_corpus, search
from benchmarks.sparql_questions import COMMON, OTHERS, SEARCHES, constants
from tocai.archive.store import Store
from tocai.mapping.document import Document
from tocai.queries.sparql.loader import link_or_copy
from tocai.queries.xpath.engine import XPathEngine

CLIENTS = 16
UNCOMPILED = OTHERS["all about a programme"]
MIX = {
    "SPARQL, compiled": (ask, list(COMMON.values())),
    "SPARQL, Oxigraph": (ask, [UNCOMPILED]),
    "search": (search, list(SEARCHES.values())),
}
XPATHS = [
    "count(//*[@tocai:label = 'corner'][@tocai:start > {time}])",
    "//*[@tocai:label = '{label}'][@tocai:start < 900] ! format-number(@tocai:start, '0.0')",  # on Saxon
]


def keep_asking_xpath(url, seed, size, base, done):
    chance, log = random.Random(seed), []
    with httpx2.Client(base_url=url, timeout=120) as client:
        while not done.is_set():
            query = chance.choice(XPATHS).format(**constants(chance, size, base))
            reply = client.get("/xpath", params={"query": query})
            if reply.is_error:
                print(reply.text)
            log.append(("XPath", reply.elapsed.total_seconds() if reply.is_success else None))
    return log


def keep_asking(url, seed, size, base, done):
    """Each request's sort, and its time or None for an error."""
    chance, client, log = random.Random(seed), Client(url), []
    while not done.is_set():
        sort = chance.choices(list(MIX), [6, 1, 3])[0]
        how, questions = MIX[sort]
        try:
            log.append((sort, how(client, chance.choice(questions), constants(chance, size, base))[0]))
        except (OSError, RuntimeError) as error:
            print(error)
            log.append((sort, None))
            client.reconnect()
    return log


def ingest(url, documents, base):
    """Each description must be in the very next answer of both engines."""
    client, log = Client(url), []
    for id, xml in documents.items():
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/xml"}
        started = time.perf_counter()
        with urllib.request.urlopen(urllib.request.Request(f"{url}/api/descriptions?id={id}", xml, headers)):
            log.append(("adding a description", time.perf_counter() - started))
        for predicate in ("tocai:id", "?any"):
            client.reconnect()
            if not client.sparql(f"SELECT * {{ <{base}{id}> {predicate} ?value }}")[1]:
                raise RuntimeError(f"{id} was acknowledged, and the next query missed it")
    return log


def measure(size, additions, xpath_clients, describe=corpus.archived):
    archive, base = indexed_corpus(size, describe)
    numbers, values = range(size, size + additions), constants(random.Random(0), size, base)
    documents = {corpus.programme_id(n): Document.from_description(describe(n)).to_bytes() for n in numbers}
    with Store(archive) as store, XPathEngine(store) as engine:
        engine.refresh()
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        copy = shutil.copytree(archive, Path(folder, "archive"), copy_function=_link_or_copy)
        started = time.perf_counter()
        with serving(copy) as server:
            facts = []
            for name, question in (("the flagship", COMMON["flagship"]), ("Oxigraph", UNCOMPILED)):
                ask(Client(server.url), question, values)
                facts.append((f"from start to the first answer of {name}, s", time.perf_counter() - started))
            facts.append(("memory then, MB", peak := memory_mb(server.process.pid)))
            done, started = threading.Event(), time.perf_counter()
            with ThreadPoolExecutor(CLIENTS + 1) as threads:
                askers = [keep_asking_xpath if n < xpath_clients else keep_asking for n in range(CLIENTS)]
                logs = [threads.submit(how, server.url, n, size, base, done) for n, how in enumerate(askers)]
                logs.append(threads.submit(ingest, server.url, documents, base))
                logs[-1].add_done_callback(lambda _: done.set())
                while not done.wait(1):
                    peak = max(peak, memory_mb(server.process.pid))
            elapsed = time.perf_counter() - started
    print_table([f"{size:,} programmes", ""], [*facts, ("most memory under load, MB", peak)])
    times = defaultdict(list)
    for sort, seconds in (entry for log in logs for entry in log.result()):
        times[sort].append(seconds)
    print_table(
        [f"{CLIENTS} clients, {elapsed:.0f} s", "requests", "errors", "median ms", "95th percentile ms"],
        [(sort, len(each), each.count(None), *_spread(each)) for sort, each in sorted(times.items())],
    )


def _link_or_copy(source, target):
    (os.link if source.endswith(".shard") else link_or_copy)(source, target)


def _spread(times):
    milliseconds = [1000 * seconds for seconds in times if seconds is not None]
    return statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100)
    parser.add_argument("--additions", type=int, default=10)
    parser.add_argument("--xpath-clients", type=int, default=0, help="of the 16")
    parser.add_argument("--plain", action="store_true", help="programmes of 720 segments, not 2,300")
    arguments = parser.parse_args()
    describe = corpus.programme if arguments.plain else corpus.archived
    measure(arguments.size, arguments.additions, arguments.xpath_clients, describe)
