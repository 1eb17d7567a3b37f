"""Features that decode media."""

# ruff: noqa: B023 (each feature is timed before its loop goes on)

import shutil
from collections.abc import Iterator

import tocai
from benchmarks import analysis
from benchmarks.everything.place import Feature, Place, place
from benchmarks.harness import SHARED
from tocai.extractors.layers import EXTRACTORS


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
        for layer in (name for name, row in EXTRACTORS.items() if not row.optional):
            yield Feature(f"analyze, only {layer}", lambda: tocai.analyze(file, genre="soccer", only=layer))
        yield Feature(
            "add media",
            lambda: at.archive.add(file, id="film", again=True),
            lambda: ["add", file, "--archive", at.fresh()],
            lambda: at.upload(file),
        )
        tenth = [*("--highlights", "film", "--length", at.archive.store.entry("film").duration / 10)]
        yield Feature("clips, a tenth of it", command=lambda: ["clips", *tenth, "-o", at.fresh(), *at.option])
        yield Feature(
            "search like one of its shots",
            lambda: at.archive.search(like="film#s1"),
            lambda: ["search", "--like", "film#s1", *at.option],
            lambda: at.get("/api/search", like="film#s1"),
        )
        yield Feature(
            "check --media", lambda: at.archive.check(media=True), lambda: ["check", "--media", *at.option]
        )
        yield Feature("split a shot", lambda: _split(at))
        if size < 2:
            yield Feature("viewing copy", http=lambda: _proxy(at))


def _proxy(at: Place) -> None:
    shutil.rmtree(at.archive.store.cache_dir / "proxies", ignore_errors=True)
    at.send("POST", "/api/descriptions/film/proxy")


def _split(at: Place) -> None:
    shot = max(at.archive.description("film").of_kind("shot"), key=lambda shot: shot.span.duration)
    at.archive.edit("film").split(shot.id, at=shot.span.start + shot.span.duration / 2)


def content(size: int) -> Iterator[Feature]:
    """2, 12 and 120 seconds of real news. The library keeps its models loaded."""
    seconds = (2, 12, 120)[size]
    file = analysis.made(f"news-{seconds}.mp4", SHARED / "footage/ccu_news.mp4", seconds, "-c copy")
    with place() as at:
        for layer in (name for name, row in EXTRACTORS.items() if row.optional):
            yield Feature(
                f"add --with {layer}",
                lambda: at.archive.add(file, id=layer, with_layers=layer, again=True),
                lambda: ["add", file, "--with", layer, "--archive", at.fresh()],
                lambda: at.upload(file, **{"with": layer}),
            )
        yield Feature(
            "search --shows",
            lambda: at.archive.search(shows=f"a newsreader {at.fresh().name}"),
            lambda: ["search", "--shows", "a newsreader", *at.option],
            lambda: at.get("/api/search", shows=f"a newsreader {at.fresh().name}"),
        )
