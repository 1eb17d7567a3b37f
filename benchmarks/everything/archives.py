"""Features of a whole archive."""

# ruff: noqa: B023 (each feature is timed before its loop goes on)

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import httpx2

import tocai
from benchmarks import corpus, inventory
from benchmarks.everything.place import Feature, place

_QUERIES = {
    "SPARQL, compiled": (
        "sparql",
        "SELECT ?c (AVG(?d) AS ?mean) { ?s a tocai:Shot ; tocai:colour ?c ; tocai:duration ?d } GROUP BY ?c",
    ),
    "SPARQL, on Oxigraph": ("sparql", "SELECT ?p ?o { ?x tocai:id 'p0000' ; ?p ?o }"),
    "XPath, on arrays": ("xpath", "count(//*[@tocai:label = 'corner'][@tocai:start > 1800])"),
    "XPath, on Saxon": ("xpath", "//*[@tocai:label = 'penalty'] ! format-number(@tocai:start, '0.0')"),
}


def questions(size: int) -> Iterator[Feature]:
    """Archives of 1, 10 and 100 synthetic one-hour programmes, with their indexes built."""
    with place(corpus.archive((1, 10, 100)[size], corpus.archived)) as at:
        archive, flagship = at.archive, "goals-with-loudness-peaks"

        def ask_on_page() -> None:
            at.open(f"/query?saved={flagship}", ".query-editor")
            at.page.get_by_role("button", name="Run").click()
            at.until("tbody tr")

        yield Feature(
            "list",
            archive.list,
            lambda: ["list", *at.option],
            lambda: at.get("/api/descriptions"),
            lambda: at.open("/", ".card"),
        )
        yield Feature(
            "the flagship question",
            lambda: archive.ask(flagship),
            lambda: ["query", flagship, *at.option],
            lambda: at.get(f"/api/queries/{flagship}"),
            ask_on_page,
        )
        for name, (language, text) in _QUERIES.items():
            yield Feature(
                name,
                lambda: getattr(archive, language)(text),
                lambda: ["query", f"--{language}", text, *at.option],
                lambda: at.get(f"/{language}", query=text),
            )
        for name, fields in {
            "by text": {"text": corpus.WORDS[3]},
            "for a phrase": {"text": '"the river"'},
            "near": {"near": "corner"},
        }.items():
            [(field, value)] = fields.items()
            yield Feature(
                f"search {name}",
                lambda: archive.search(**fields),
                lambda: ["search", *([] if field == "text" else [f"--{field}"]), value, *at.option],
                lambda: at.get("/api/search", **fields),
                lambda: at.open(f"/?{urlencode(fields)}", ".card"),
            )
        yield Feature(
            "an OAI-PMH page", http=lambda: at.get("/oai", verb="ListRecords", metadataPrefix="oai_dc")
        )


def upkeep(size: int) -> Iterator[Feature]:
    """Archives of 1, 5 and 50 such programmes."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(corpus.archive((1, 5, 50)[size], corpus.archived), copy := Path(folder, "archive"))
        with place(copy) as at:
            files = at.fresh()
            yield Feature(
                "export --all", command=lambda: ["export", "--all", "--to", "json", "-o", files, *at.option]
            )
            yield Feature("add a folder", command=lambda: ["add", files, "--archive", at.fresh()])
            yield Feature(
                "harvest",
                command=lambda: ["harvest", at.client.base_url.join("/oai"), "--archive", at.fresh()],
            )
            yield Feature("backup", command=lambda: ["backup", at.fresh(), *at.option])
            yield Feature("check", at.archive.check, lambda: ["check", *at.option])
            yield Feature("reindex", at.archive.reindex, lambda: ["reindex", *at.option])
            yield Feature("purge one", command=lambda: ["purge", "p0000", "--yes", *at.option])


def catalogue(size: int) -> Iterator[Feature]:
    """Synthetic inventories of 50, 500 and 5,000 rows, behind a public server."""
    rows = (50, 500, 5000)[size]
    with place(None, "--public") as at, httpx2.Client(base_url=at.client.base_url, timeout=900) as visitor:
        archive, ids = at.archive, [f"ex-{number:06}" for number in range(rows // 10)]
        inventory.write_sheet(sheet := at.fresh(".csv"), rows)

        def send(file: Path, **parameters: object) -> None:
            at.send(
                "POST", "/api/inventory", params={"name": file.name} | parameters, content=file.read_bytes()
            )

        def preview() -> None:
            at.open("/", "input[type=file]")
            at.page.locator("input[type=file]").first.set_input_files(sheet)
            at.until("dialog select")

        def add_elsewhere() -> None:
            with tocai.Archive(at.fresh()) as other:
                other.add(sheet)

        yield Feature(
            "preview a sheet",
            lambda: archive.add(sheet, dry_run=True),
            lambda: ["add", sheet, "--dry-run", *at.option],
            lambda: send(sheet, dry_run=True),
            preview,
        )
        yield Feature("add a sheet", add_elsewhere, lambda: ["add", sheet, "--archive", at.fresh()])
        archive.add(sheet)
        yield Feature("a visitor's list", http=lambda: visitor.get("/api/descriptions").raise_for_status())
        yield Feature(
            "add it again",
            lambda: archive.add(sheet),
            lambda: ["add", sheet, *at.option],
            lambda: send(sheet),
        )
        yield Feature(
            "export as XLSX",
            lambda: archive.inventory(workbook=True),
            lambda: ["export", "--all", "--to", "inventory", "-o", at.fresh(".xlsx"), *at.option],
            lambda: at.get("/api/inventory", format="xlsx"),
        )
        (workbook := at.fresh(".xlsx")).write_bytes(archive.inventory(workbook=True).data)
        yield Feature(
            "add that export",
            lambda: archive.add(workbook),
            lambda: ["add", workbook, *at.option],
            lambda: send(workbook),
        )
        yield Feature(
            "set a field on a tenth",
            lambda: archive.set_fields(ids, genres=at.fresh().name),
            lambda: ["edit", *ids, "--set", f"genres={at.fresh().name}", *at.option],
            lambda: at.send(
                "PATCH", "/api/descriptions", json={"ids": ids, "set": {"genres": at.fresh().name}}
            ),
        )
        yield Feature("a visitor's harvest", http=lambda: inventory.harvest(visitor))
        yield Feature("check --for europeana", lambda: archive.check_for("europeana"))
        yield Feature(
            "add a user",
            lambda: archive.users.add(at.fresh().name, "reader"),
            lambda: ["users", "add", at.fresh().name, "--role", "reader", *at.option],
            lambda: at.send("POST", "/api/users", json={"name": at.fresh().name, "role": "reader"}),
        )
