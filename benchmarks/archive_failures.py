"""Kill a server, a Dask worker, the SPARQL store and PostgreSQL in turn, in the middle of an ingest.

`python -m benchmarks.archive_failures`. Two servers on one PostgreSQL take 200 descriptions, while
`tocai add` spreads 20 videos over two Dask workers. Like real clients, both try again after an error.
"""

import argparse
import http.client
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

from distributed import Client, LocalCluster

from benchmarks.archive_kills import request
from benchmarks.corpus import programme
from benchmarks.harness import TOCAI, environment, print_table, serving
from benchmarks.stores import Oxigraph
from tests.databases import Postgres
from tocai.api.demo.programme import render_match
from tocai.archive.store import Store
from tocai.mapping.document import Document

COUNT = urlencode({"query": "SELECT (COUNT(*) AS ?n) { ?p a <urn:tocai:ns#Programme> }"})
PATIENCE_S = 300


def wait_for(find, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return found


class Drill:
    def __init__(self, stack, folder):
        self.stack, self.videos = stack, folder / "videos"
        self.postgres = stack.enter_context(Postgres(durable=True))
        self.triples = stack.enter_context(Oxigraph(folder / "oxigraph"))
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=50,
        )
        self.dask = stack.enter_context(Client(stack.enter_context(cluster)))
        self.location = self.postgres.new_database()
        self.variables = {"TOCAI_SPARQL_STORE": self.triples.url, "TOCAI_CACHE": str(folder / "cache")}
        self.servers = [self.serve(), self.serve()]
        self.posted, self.analysed, self.retries = {}, {}, 0
        self.adding, self.adder, self.has_failed = None, None, False

    def serve(self):
        return self.stack.enter_context(serving(self.location, **self.variables))

    def tocai(self, *arguments):
        command = [*TOCAI, *map(str, arguments), "--archive", self.location]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment(**self.variables))

    def post(self, number):
        data = Document.from_description(programme(number, 0.1)).to_bytes()
        deadline = time.monotonic() + PATIENCE_S
        for turn in cycle([number % 2, 1 - number % 2]):
            assert not self.has_failed
            with suppress(OSError, http.client.HTTPException):
                url = f"{self.servers[turn].url}/api/descriptions?name=d{number}.xml"
                self.posted[request(url, "POST", data)["id"]] = data
                return
            assert time.monotonic() < deadline, "no server takes the description"
            self.retries += 1
            time.sleep(0.2)

    def add_videos(self):
        deadline = time.monotonic() + 2 * PATIENCE_S
        while time.monotonic() < deadline and not self.has_failed:
            with self.tocai("add", self.videos, "--scheduler", self.dask.scheduler.address) as process:
                self.adder = process
                for line in process.stdout:
                    self.analysed.setdefault(line.split()[1], line)
            if process.returncode == 0:
                return
            self.retries += 1
        raise RuntimeError("the videos were never all added")

    def kill_server(self):
        self.servers[0].process.kill()
        self.servers[0] = self.serve()

    def kill_dask_worker(self):
        def busy_workers():
            if self.adding.done():
                self.adding.result()
                raise RuntimeError("the videos were added before a worker could be killed; give more")
            return [worker for worker, tasks in self.dask.processing().items() if tasks]

        busy = wait_for(busy_workers, "a busy Dask worker")
        os.kill(self.dask.run(os.getpid, workers=busy[:1])[busy[0]], signal.SIGKILL)

    def kill_sparql_store(self):
        self.triples.kill()
        time.sleep(2)
        self.triples.start()

    def kill_postgres(self):
        self.postgres.kill()
        self.postgres.start()

    def run(self, descriptions, videos):
        self.videos.mkdir()
        for number in range(videos):
            render_match(self.videos / f"v{number}.mp4", size=(320, 180), seed=number)
        kills = [self.kill_dask_worker, self.kill_server, self.kill_postgres, self.kill_sparql_store]
        with ThreadPoolExecutor(5) as pool:
            self.adding = pool.submit(self.add_videos)
            try:
                for turn, kill in enumerate(kills):
                    posts = [pool.submit(self.post, n) for n in range(turn, descriptions, len(kills))]
                    for post in posts[: len(posts) // 4 if turn else 0]:
                        post.result()
                    print(kill.__name__.replace("_", " "), file=sys.stderr)
                    kill()
                    for post in posts:
                        post.result()
                self.adding.result(PATIENCE_S)
            except BaseException:
                self.give_up()  # or leaving this block would wait for every retry
                raise

    def give_up(self):
        self.has_failed = True
        if self.adder:
            self.adder.kill()

    def report(self):
        with Store(self.location) as store:
            entries = {entry.id: entry for entry in store.entries()}
            lost = [id for id in self.analysed if id not in entries]
            lost += [id for id, data in self.posted.items() if id not in entries or store.xml(id) != data]
        doubled = [id for id in entries if entries[id].revision > 1 or id not in self.posted | self.analysed]
        answers = [request(f"{server.url}/sparql?{COUNT}") for server in self.servers]
        counts = [int(answer["results"]["bindings"][0]["n"]["value"]) for answer in answers]
        with self.tocai("check") as check:
            verdict = check.stdout.read().strip()
        print_table(
            ["descriptions", "videos", "retries", "lost", "doubled", "each server counts", "tocai check"],
            [[len(self.posted), len(self.analysed), self.retries, len(lost), len(doubled), counts, verdict]],
        )
        return not (lost or doubled or check.returncode) and counts == [len(entries)] * 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--descriptions", type=int, default=200)
    parser.add_argument("--videos", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as exits:
        drill = Drill(exits, Path(scratch))
        drill.run(arguments.descriptions, arguments.videos)
        is_sound = drill.report()
    raise SystemExit(not is_sound)
