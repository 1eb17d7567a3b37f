"""Every feature through the library, the command line and HTTP: small, usual, and ten times the usual.

    python -m benchmarks.everything [media] [formats] [editing] [questions] [upkeep] [browser]

A cell is milliseconds at the three sizes. Memory is the command's peak at the largest, workers included.
"""

# ruff: noqa: B023 (each feature is timed before its loop goes on)

import inspect
import itertools
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

import tocai
from benchmarks import analysis, browser, corpus
from benchmarks.harness import SHARED, TOCAI, TOKEN, call, print_table, run, serving, settle
from tocai.extractors.layers import EXTRACTORS
from tocai.mapping.formats import FORMATS

_WORTH_REPEATING_S = 1
_numbers = itertools.count()


@dataclass(frozen=True)
class Feature:
    name: str
    library: Callable[[], object] | None = None
    command: Callable[[], list[object]] | None = None
    http: Callable[[], object] | None = None


@dataclass(frozen=True)
class Place:
    """One archive, open in this process and behind a server, and a folder for output."""

    archive: tocai.Archive
    client: httpx2.Client
    folder: Path

    def fresh(self, suffix: str = "") -> Path:
        return self.folder / f"n{next(_numbers)}{suffix}"

    def get(self, path: str, **parameters: object) -> httpx2.Response:
        return self.client.get(path, params=parameters).raise_for_status()

    def send(self, method: str, path: str, **more: object) -> httpx2.Response:
        """A write, and its background job to the end."""
        reply = self.client.request(method, path, **more).raise_for_status()
        while (
            reply.status_code == 202
            and (job := self.get(reply.headers["location"]).json())["state"] != "done"
        ):
            assert job["state"] != "failed", job
            time.sleep(0.02)
        return reply

    def upload(self, file: Path) -> None:
        self.send(
            "POST",
            "/api/descriptions",
            params={"name": file.name, "id": self.fresh().name},
            content=file.read_bytes(),
        )


@contextmanager
def place(location: Path | None = None) -> Iterator[Place]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        archive = stack.enter_context(tocai.Archive(location or folder / "archive"))
        server = stack.enter_context(serving(archive.store.location))
        settle(server)
        headers = {"Authorization": f"Bearer {TOKEN}", "If-Match": "*"}
        yield Place(
            archive,
            stack.enter_context(httpx2.Client(base_url=server.url, headers=headers, timeout=900)),
            folder,
        )


def media(size: int) -> Iterator[Feature]:
    """AV1 of a few seconds; then 1 and 10 minutes of MPEG-4 part 2 at 50 frames a second, with MP3."""
    options = "-vf scale=1024:576,fps=50 -c:v mpeg4 -q:v 5 -bf 2 -g 100 -c:a libmp3lame -ar 44100"
    usual = analysis.made("mpeg4.mkv", SHARED / "video/tos_battle.webm", 60, options)
    file = (
        SHARED / "video/llama_av1.webm",
        usual,
        analysis.made("tenfold-mpeg4.mkv", usual, 600, "-c copy"),
    )[size]
    with place() as at:
        yield Feature(
            "analyze",
            lambda: tocai.analyze(file, genre="soccer"),
            lambda: ["analyze", file, "--genre", "soccer"],
        )
        for layer in EXTRACTORS:
            yield Feature(f"analyze, only {layer}", lambda: tocai.analyze(file, genre="soccer", only=layer))
        yield Feature(
            "add media",
            lambda: at.archive.add(file, id="film", again=True),
            lambda: ["add", file, "--archive", at.fresh()],
            lambda: at.upload(file),
        )
        tenth = [*("--highlights", "film", "--length", at.archive.store.entry("film").duration / 10)]
        yield Feature("clips, a tenth of it", command=lambda: ["clips", *tenth, "-o", at.fresh(), *_on(at)])
        yield Feature(
            "search like one of its shots",
            lambda: at.archive.search(like="film#s1"),
            lambda: ["search", "--like", "film#s1", *_on(at)],
            lambda: at.get("/api/search", like="film#s1"),
        )
        if size < 2:
            yield Feature("viewing copy", http=lambda: _proxy(at))


def _proxy(at: Place) -> None:
    shutil.rmtree(at.archive.store.cache_dir / "proxies", ignore_errors=True)
    at.send("POST", "/api/descriptions/film/proxy")


def _on(at: Place) -> list[object]:
    return ["--archive", at.archive.store.location]


def _stored(at: Place, size: int) -> None:
    at.archive.store.put(
        "one", tocai.Document.from_description(corpus.programme(7777, (1 / 60, 1, 10)[size]))
    )


def formats(size: int) -> Iterator[Feature]:
    """Synthetic descriptions of a minute, an hour and ten hours. Reading over HTTP also stores.
    The library and the server keep the revision that they read last, so only the command parses it first.
    """
    with place() as at:
        _stored(at, size)
        files = {name: at.fresh(format.extensions[0]) for name, format in FORMATS.items()}
        for name, file in files.items():
            file.write_bytes(at.archive.export("one", name).data)
            yield Feature(
                f"write {name}",
                lambda: at.archive.export("one", name),
                lambda: ["export", "one", "--to", name, *_on(at)],
                lambda: at.get("/api/descriptions/one", format=name),
            )
        foreign = files["mpeg7-2001"]
        yield Feature("validate", lambda: tocai.validate(foreign), lambda: ["validate", foreign])
        yield Feature(
            "repair",
            lambda: tocai.export(tocai.read(foreign), repair=True),
            lambda: ["convert", foreign, "--repair"],
        )
        for name, file in files.items():
            yield Feature(f"read {name}", lambda: tocai.read(file), lambda: ["convert", file])
        for name, file in files.items():
            yield Feature(f"read {name}", http=lambda: at.upload(file))


def editing(size: int) -> Iterator[Feature]:
    """The same three descriptions."""
    with place() as at:
        _stored(at, size)
        one, log = "/api/descriptions/one", at.fresh(".csv")

        def logged() -> Path:
            log.write_text(f"label,start,text\ngoal,12,{next(_numbers)}\n")
            return log

        yield Feature(
            "contents and index",
            lambda: tocai.analytical_index(at.archive.document("one").description),
            lambda: ["show", "one", *_on(at)],
            lambda: at.get(f"{one}/contents"),
        )
        yield Feature(
            "plot",
            lambda: tocai.plot(at.archive.description("one")).savefig(at.fresh(".png")),
            lambda: ["plot", "one", "-o", at.fresh(".png"), *_on(at)],
        )
        yield Feature(
            "merge a log",
            lambda: at.archive.add(logged(), into="one"),
            lambda: ["add", logged(), "--into", "one", *_on(at)],
            lambda: at.send(
                "POST",
                "/api/descriptions",
                params={"name": log.name, "into": "one"},
                content=logged().read_bytes(),
            ),
        )
        shot = at.archive.description("one").of_kind("shot")[1].id
        yield Feature(
            "correct a segment",
            lambda: at.archive.edit("one").change(shot, label=at.fresh().name),
            http=lambda: at.send("PATCH", f"{one}/segments/{shot}", json={"label": at.fresh().name}),
        )
        yield Feature(
            "restore a revision",
            lambda: at.archive.restore("one", 1),
            lambda: ["restore", "one", 1, *_on(at)],
            lambda: at.send("POST", f"{one}/restore?revision=1"),
        )
        yield Feature(
            "history",
            lambda: at.archive.history("one"),
            lambda: ["history", "one", *_on(at)],
            lambda: at.get(f"{one}/history"),
        )


_QUERIES = {
    "SPARQL, compiled": (
        "sparql",
        "SELECT ?c (AVG(?d) AS ?mean) { ?s a tocai:Shot ; tocai:colour ?c ; tocai:duration ?d } GROUP BY ?c",
    ),
    "SPARQL, on Oxigraph": ("sparql", "SELECT ?p ?o { ?x tocai:id 'p0003' ; ?p ?o }"),
    "XPath, on arrays": ("xpath", "count(//*[@tocai:label = 'corner'][@tocai:start > 1800])"),
    "XPath, on Saxon": ("xpath", "//*[@tocai:label = 'penalty'] ! format-number(@tocai:start, '0.0')"),
}


def questions(size: int) -> Iterator[Feature]:
    """Archives of 10, 100 and 1,000 synthetic one-hour programmes, with their indexes built."""
    with place(corpus.archive((10, 100, 1000)[size])) as at:
        archive, flagship = at.archive, "goals-with-loudness-peaks"
        yield Feature("list", archive.list, lambda: ["list", *_on(at)], lambda: at.get("/api/descriptions"))
        yield Feature(
            "the flagship question",
            lambda: archive.ask(flagship),
            lambda: ["query", flagship, *_on(at)],
            lambda: at.get(f"/api/queries/{flagship}"),
        )
        for name, (language, text) in _QUERIES.items():
            yield Feature(
                name,
                lambda: getattr(archive, language)(text),
                lambda: ["query", f"--{language}", text, *_on(at)],
                lambda: at.get(f"/{language}", query=text),
            )
        for name, fields in {
            "by text": {"text": corpus.WORDS[3]},
            "near": {"near": "corner"},
        }.items():
            [(field, value)] = fields.items()
            yield Feature(
                f"search {name}",
                lambda: archive.search(**fields),
                lambda: ["search", *([] if field == "text" else [f"--{field}"]), value, *_on(at)],
                lambda: at.get("/api/search", **fields),
            )
        yield Feature(
            "an OAI-PMH page", http=lambda: at.get("/oai", verb="ListRecords", metadataPrefix="oai_dc")
        )


def upkeep(size: int) -> Iterator[Feature]:
    """Archives of 1, 5 and 50 such programmes."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(corpus.archive((1, 5, 50)[size]), copy := Path(folder, "archive"))
        with place(copy) as at:
            files = at.fresh()
            yield Feature(
                "export --all", command=lambda: ["export", "--all", "--to", "json", "-o", files, *_on(at)]
            )
            yield Feature("add a folder", command=lambda: ["add", files, "--archive", at.fresh()])
            yield Feature(
                "harvest",
                command=lambda: ["harvest", at.client.base_url.join("/oai"), "--archive", at.fresh()],
            )
            yield Feature("backup", command=lambda: ["backup", at.fresh(), *_on(at)])
            yield Feature("check", command=lambda: ["check", *_on(at)])
            yield Feature("reindex", command=lambda: ["reindex", *_on(at)])


def _best_ms(work: Callable[[], object]) -> float:
    """A quick call is taken a second time, warm."""
    first = call(work).wall_s
    return 1000 * min(first, call(work).wall_s if first < _WORTH_REPEATING_S else first)


def measure(part: Callable[[int], Iterator[Feature]]) -> None:
    cells: dict[str, dict[str, list[float]]] = {}
    memory: dict[str, float] = {}
    for size in range(3):
        for feature in part(size):
            times = cells.setdefault(feature.name, {"library": [], "command": [], "http": []})
            if feature.library:
                times["library"].append(_best_ms(feature.library))
            if feature.command:
                cost = run([*TOCAI, *feature.command()], memory=size == 2)
                times["command"].append(1000 * cost.wall_s)
                memory[feature.name] = cost.memory_mb
            if feature.http:
                times["http"].append(_best_ms(feature.http))
    print(f"### {part.__name__.capitalize()}\n\n{inspect.getdoc(part)}\n")
    print_table(
        ["Feature", "Library", "Command line", "HTTP", "MB"],
        (
            [
                name,
                *(" / ".join(f"{ms:,.0f}" for ms in times) for times in sides.values()),
                memory.get(name, ""),
            ]
            for name, sides in cells.items()
        ),
    )


def main() -> None:
    parts = {part.__name__: part for part in (media, formats, editing, questions, upkeep)}
    for name in sys.argv[1:] or [*parts, "browser"]:
        browser.main() if name == "browser" else measure(parts[name])


if __name__ == "__main__":
    main()
