"""Correcting one segment of a programme with a transcript, at one length and at ten times that.

The argument is the shorter length in hours.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import httpx2
from sqlalchemy import func, select

import tocai
from benchmarks import corpus
from benchmarks.harness import TOKEN, call, print_table, serving, settle
from tocai.archive.tables import revisions
from tocai.model import Description

LATER = 20
ID, WARM_UP = "long", "warm-up"
FIGURES = ("first correction, ms", "later ones, median ms", "later ones, slowest ms", "history, bytes each")

Change = Callable[[str, str, dict[str, object]], object]  # given a programme, a segment and its new fields


@contextmanager
def by_library(folder: Path) -> Iterator[Change]:
    with tocai.Archive(folder) as archive:
        yield lambda id, segment, fields: archive.edit(id).change(segment, **fields)


@contextmanager
def over_http(folder: Path) -> Iterator[Change]:
    headers = {"Authorization": f"Bearer {TOKEN}", "If-Match": "*"}
    with serving(folder) as server, httpx2.Client(base_url=server.url, headers=headers, timeout=60) as client:
        settle(server)
        yield lambda id, segment, fields: client.patch(
            f"/api/descriptions/{id}/segments/{segment}", json=fields
        ).raise_for_status()


def changes(programme: Description) -> Iterator[tuple[str, dict[str, object]]]:
    """In turn a caption's words and a shot's end, all through the programme."""
    captions, shots = (
        [each for each in programme.segments if each.label == "caption"],
        programme.of_kind("shot"),
    )
    for number in range(LATER + 1):
        pool = shots if number % 2 else captions
        one = pool[len(pool) * (number + 1) // (LATER + 3)]
        assert one.span
        yield one.id, {"end": float(one.span.end) + 0.04} if number % 2 else {"text": f"corrected {number}"}


def history_bytes(folder: Path) -> int:
    with tocai.Archive(folder) as archive, archive.store.read() as connection:
        return int(connection.scalar(select(func.sum(func.length(revisions.c.xml)))))


def figures(
    door: Callable[[Path], AbstractContextManager[Change]], programmes: dict[str, Description]
) -> Sequence[float]:
    with tempfile.TemporaryDirectory() as name:
        with tocai.Archive(folder := Path(name)) as archive:
            for id, programme in programmes.items():
                archive.store.put(id, tocai.Document.from_description(programme))
        with door(folder) as change:
            change(WARM_UP, *next(changes(programmes[WARM_UP])))  # which loads the code
            before = history_bytes(folder)
            first, *later = (
                1000 * call(partial(change, ID, *each)).wall_s for each in changes(programmes[ID])
            )
        return first, statistics.median(later), max(later), (history_bytes(folder) - before) / (LATER + 1)


def other_costs(programmes: dict[str, Description]) -> dict[str, float]:
    """In the library: other kinds of correction, and the first of each kind of read after one."""
    with tempfile.TemporaryDirectory() as name, tocai.Archive(name) as archive:
        for id, programme in programmes.items():
            archive.store.put(id, tocai.Document.from_description(programme))
        costs = {}
        for id in (WARM_UP, ID):
            edit, later = archive.edit(id), changes(programmes[id])
            for what, work in {
                "a new title": partial(edit.set_metadata, title="Another"),
                "`set_fields`": partial(archive.set_fields, id, access="listed"),
                "undo": partial(archive.undo, id),
            }.items():
                costs[what] = 1000 * call(work).wall_s
            for what, read in {
                "search": partial(archive.search, "corrected"),
                "SPARQL": partial(archive.sparql, "SELECT ?e { ?e tocai:label 'goal' } LIMIT 9"),
                "the page's changes": lambda id=id, edit=edit: archive.page_changes(id, edit.revision - 1),
                "the contents": partial(archive.contents, id),
                "the description": partial(archive.description, id),
                "MPEG-7": partial(archive.export, id),
                "XPath": partial(archive.xpath, "count(//*[@tocai:label = 'goal'])"),
            }.items():
                read()
                segment, fields = next(later)
                edit.change(segment, **fields)
                costs[f"after a correction, {what}"] = 1000 * call(read).wall_s
        return costs


def main(hours: float = 1) -> None:
    sizes = [
        {ID: corpus.archived(1, length), WARM_UP: corpus.archived(2, 0.1)} for length in (hours, 10 * hours)
    ]
    rows = []
    for name, door in (("Library", by_library), ("HTTP", over_http)):
        for figure, short, long in zip(FIGURES, *(figures(door, size) for size in sizes), strict=True):
            rows.append((f"{name}: {figure}", short, long, f"{long / short:.2f}"))
    short, long = map(other_costs, sizes)
    rows += [
        (f"Library: {what}, ms", short[what], long[what], f"{long[what] / short[what]:.2f}") for what in short
    ]
    print_table(("What", f"{hours:g} h", f"{10 * hours:g} h", "Ratio"), rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
