"""A synthetic inventory of 100,000 rows going in and out, and what the archive then takes to answer.

python -m benchmarks.inventory [ROWS]
"""

import csv
import html
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.harness import TOCAI, TOKEN, call, print_table, run, serving

HEADER = "Item No,Title,Series,TX Date,Length,Description,Subjects,Place,Rights,Access,Shelf,Filename,Donor"
REQUESTS = {
    "A page of the list": "/api/descriptions",
    "The same, by title": "/api/descriptions?order=title",
    "The archive page's search": "/api/search?limit=24&facets=true",
    "Search for a rare word": "/api/search?text=word4321&facets=true",
    "Search for a word in every row": "/api/search?text=report&facets=true",
    "Search by subject": "/api/search?subject=Topic+7&facets=true",
}


def write_sheet(path: Path, rows: int) -> None:
    chance = random.Random(1)

    def words(count: int) -> str:
        return " ".join(f"word{chance.randrange(20_000)}" for _ in range(count))

    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(HEADER.split(","))
        for number in range(rows):
            pick = chance.randrange
            writer.writerow(
                [
                    *(f"EX-{number:06}", words(3), f"Series {pick(300)}"),
                    f"{pick(1930, 2020)}-{pick(1, 13):02}-{pick(1, 29):02}",
                    f"00:{pick(60):02}:{pick(1, 60):02}",
                    f"A report on {words(15)}",
                    *(f"Topic {pick(2000)}; Topic {pick(50)}", f"Town {pick(500)}", "In copyright"),
                    chance.choice(["Public"] * 8 + ["Listed", "Private"]),
                    *(f"S{number // 40}", f"EX_{number:06}.mxf", f"Donor {pick(100)}"),
                ]
            )


def harvest(client: httpx2.Client) -> None:
    query = {"metadataPrefix": "oai_dc"}
    while query:
        page = client.get("/oai", params={"verb": "ListRecords"} | query).raise_for_status().text
        token = re.search(r"<resumptionToken[^>]*>([^<]+)<", page[-2000:])
        query = {"resumptionToken": html.unescape(token[1])} if token else {}


def commands(folder: Path, rows: int) -> Iterator[list[object]]:
    sheet, archive = folder / "holdings.csv", ("--archive", folder / "archive")
    write_sheet(sheet, rows)
    for name, arguments in {
        "Add the sheet": ["add", sheet],
        "Add it again": ["add", sheet],
        "Export it as CSV": ["export", "--all", "-o", folder / "all.csv"],
        "Add the export": ["add", folder / "all.csv"],
        "`tocai list`": ["list"],
    }.items():
        cost = run([*TOCAI, *arguments, *archive], memory=True)
        yield [name, cost.wall_s, cost.cpu_s, cost.memory_mb]


def await_public_view(visitor: httpx2.Client) -> None:
    """Harvesters are told to come back until every view is made."""
    for _ in range(40):
        if (response := visitor.get("/oai?verb=ListSets")).status_code != 503:
            break
    response.raise_for_status()


def requests(archive: Path, rows: int) -> Iterator[list[object]]:
    with serving(archive, "--public") as server:
        client = partial(httpx2.Client, base_url=server.url, timeout=1200)
        with client(headers={"Authorization": f"Bearer {TOKEN}"}) as staff, client() as visitor:
            for name, ask_first in {
                "The first request after the import": lambda: visitor.get(
                    "/api/descriptions"
                ).raise_for_status(),
                "A late row, by its id": lambda: visitor.get(f"/api/descriptions/ex-{rows - 2:06}"),
                "From then until every view is made": partial(await_public_view, visitor),
            }.items():
                yield [name, "", 1000 * call(ask_first).wall_s]
            for name, path in REQUESTS.items():
                ask = [
                    lambda who=who, path=path: who.get(path).raise_for_status() for who in (staff, visitor)
                ]
                yield [name, *(1000 * min(call(each).wall_s for _ in range(3)) for each in ask)]
            yield [
                "A whole harvest",
                *(1000 * call(partial(harvest, who)).wall_s for who in (staff, visitor)),
            ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = int(sys.argv[1]) if sys.argv[1:] else 100_000
        print_table([f"{rows:,} rows", "Seconds", "CPU seconds", "Peak MB"], commands(Path(folder), rows))
        print_table(["Request", "Staff, ms", "Visitor, ms"], requests(Path(folder, "archive"), rows))


if __name__ == "__main__":
    main()
