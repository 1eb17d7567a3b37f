"""Features that read, write or change one description."""

# ruff: noqa: B023 (each feature is timed before its loop goes on)

from collections.abc import Iterator
from pathlib import Path

import tocai
from benchmarks import corpus
from benchmarks.everything.place import Feature, Place, place
from tocai.mapping.formats import FORMATS


def _stored(at: Place, size: int) -> None:
    at.archive.store.put("one", tocai.Document.from_description(corpus.archived(7777, (1 / 60, 1, 10)[size])))


def formats(size: int) -> Iterator[Feature]:
    """Synthetic descriptions of a minute, an hour and ten hours, with a transcript.

    Reading over HTTP also stores.
    The library and the server keep the revision that they read last, so only the command parses it first.
    """
    with place() as at:
        _stored(at, size)
        too_long = ("edl", "fcp-xml") if size == 2 else ()  # for their limits
        files = {name: at.fresh(f.extensions[0]) for name, f in FORMATS.items() if name not in too_long}
        for name, file in files.items():
            file.write_bytes(at.archive.export("one", name).data)
            yield Feature(
                f"write {name}",
                lambda: at.archive.export("one", name),
                lambda: ["export", "one", "--to", name, *at.option],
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
            log.write_text(f"half,time,event,text\n1,0:12,goal,{at.fresh().name}\n")
            return log

        def edited() -> Path:
            file = at.fresh(".eaf")
            file.write_bytes(exported.replace(b">goal<", f">{file.stem}<".encode(), 1))
            return file

        yield Feature(
            "contents and index",
            lambda: tocai.analytical_index(at.archive.document("one").description),
            lambda: ["show", "one", *at.option],
            lambda: at.get(f"{one}/contents"),
        )
        yield Feature(
            "plot",
            lambda: tocai.plot(at.archive.description("one")).savefig(at.fresh(".png")),
            lambda: ["plot", "one", "-o", at.fresh(".png"), *at.option],
        )
        yield Feature(
            "merge a log by match clock",
            lambda: at.archive.add(logged(), into="one", kickoff={1: 3}),
            lambda: ["add", logged(), "--into", "one", "--kickoff", "1=3", *at.option],
            lambda: at.upload(logged(), into="one", kickoff="1=3", replace=True),
        )
        exported = at.archive.export("one", "eaf").data
        yield Feature(
            "take back an edited ELAN file",
            lambda: at.archive.add(edited()),
            lambda: ["add", edited(), *at.option],
            lambda: at.upload(edited(), into="one"),
        )
        shot = at.archive.description("one").of_kind("shot")[1].id
        yield Feature(
            "open its page", browser=lambda: at.open(f"/programme/one?segment={shot}", ".track canvas")
        )

        def relabel() -> None:
            at.page.get_by_role("textbox", name="Label", exact=True).fill(at.fresh().name)
            at.press("Save")

        yield Feature("correct a segment", browser=relabel)
        yield Feature(
            "correct a segment",
            lambda: at.archive.edit("one").change(shot, label=at.fresh().name),
            http=lambda: at.send("PATCH", f"{one}/segments/{shot}", json={"label": at.fresh().name}),
        )
        yield Feature("undo", lambda: at.archive.undo("one"), http=lambda: at.send("POST", f"{one}/undo"))
        yield Feature(
            "set its title",
            lambda: at.archive.edit("one").set_metadata(title=at.fresh().name),
            lambda: ["edit", "one", "--set", f"title={at.fresh().name}", *at.option],
            lambda: at.send("PATCH", f"{one}/fields", json={"title": [at.fresh().name]}),
        )
        for format in ("otio", "edl"):
            yield Feature(
                f"its goals as a cut, {format}",
                lambda: at.archive.cut(at.archive.ask("goals"), format),
                lambda: ["query", "goals", "-o", at.fresh(f".{format}"), *at.option],
                lambda: at.get("/api/queries/goals", format=format),
            )
        yield Feature(
            "restore a revision",
            lambda: at.archive.restore("one", 1),
            lambda: ["restore", "one", 1, *at.option],
            lambda: at.send("POST", f"{one}/restore?revision=1"),
        )
        yield Feature(
            "history",
            lambda: at.archive.history("one"),
            lambda: ["history", "one", *at.option],
            lambda: at.get(f"{one}/history"),
        )
