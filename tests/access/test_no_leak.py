"""A visitor walks every route of the OpenAPI description, in every format, and meets no hidden word."""

import itertools
import re
from urllib.parse import quote

import pytest

import tocai
from tests.access.hidden import MARKER, SHOWN, plant
from tests.server.serving import WRITER, client_of
from tocai.mapping.formats import FORMATS
from tocai.queries import parameters

EVERY_TRIPLE = "SELECT * { GRAPH ?g { ?s ?p ?o } }"
SPARQL = [
    EVERY_TRIPLE,
    "CONSTRUCT { ?s ?p ?o } { ?s ?p ?o }",
    "SELECT * { ?s tocai:label ?label OPTIONAL { ?s tocai:text ?text } }",
    "SELECT * { ?p dcterms:title ?title }",
    "SELECT * { ?s prov:wasGeneratedBy ?layer }",
]
XPATH = ["/*", "//comment()"]
SEARCHES = [{}, {"text": f"{MARKER[:3]}*"}, {"kind": "event"}, {"kind": "segment"}]
PREFIXES = [format.oai.prefix for format in FORMATS.values() if format.oai]
MENUS = "".join(f"# parameter: a_{menu} text? from {menu}\n" for menu in parameters.MENUS)


@pytest.fixture(scope="module")
def planted(tmp_path_factory, match):
    folder = tmp_path_factory.mktemp("planted")
    with tocai.Archive(folder / "archive", author=f"{MARKER}login") as archive:
        ids = plant(archive, folder, match)
        job, iri = archive.jobs.latest()[0].id, archive.iri
    with client_of(folder / "archive", public=True) as client:
        yield client, ids, job, iri


def choices_in(schema):
    return [value for each in (schema, *schema.get("anyOf", ())) for value in each.get("enum", ())]


def requests_for(client, path, operation, ids, job, iri):
    """Each path that the route can have, with each value of each parameter in turn."""
    questions = [each["name"] for each in client.get("/api/queries").json()]
    known = {
        "id": [job] if "jobs" in path else ids,
        "segment": ["e1", "e2", "e3-was", "s1", "g1"],
        "name": questions if "queries" in path else ["somebody"],
        "revision": [1, 3],
        "iri": [iri + id for id in ids],
        "query": XPATH if "xpath" in path else SPARQL,
        "description": ids,
    }
    in_path = re.findall(r"{(\w+)}", path)
    values = {
        each["name"]: known.get(each["name"])
        or choices_in(each["schema"])
        or (["true"] if "boolean" in str(each["schema"]) else [])
        for each in operation.get("parameters", ())
        if each["in"] == "query"
    }
    needed = [
        each["name"]
        for each in operation.get("parameters", ())
        if each["in"] == "query" and each.get("required")
    ]
    if path == "/oai":
        bases = [{"verb": verb} for verb in ("Identify", "ListSets", "ListMetadataFormats")]
        bases += [
            {"verb": verb, "metadataPrefix": p}
            for verb in ("ListRecords", "ListIdentifiers")
            for p in PREFIXES
        ]
        bases += [{"verb": "GetRecord", "metadataPrefix": "mpeg7", "identifier": iri + id} for id in ids]
    elif path == "/api/search":
        bases = [each | {"facets": "true"} for each in SEARCHES]
    else:
        assert all(values[name] for name in needed), f"give this test values for {needed} of {path}"
        bases = [dict(zip(needed, each, strict=True)) for each in itertools.product(*map(values.get, needed))]
    queries = [
        *bases,
        *(
            base | {name: value}
            for base in bases
            for name in values
            if name not in needed
            for value in values[name]
        ),
    ]
    for parts in itertools.product(*(known[name] for name in in_path)):
        address = path.format_map({name: quote(part) for name, part in zip(in_path, parts, strict=True)})
        yield from ((address, query) for query in queries)


def walk(planted, headers, *, until_marked=False):
    """Each route's answers, less the ids that the request itself gave."""
    client, ids, job, iri = planted
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            if until_marked and method != "get":
                continue
            if {} not in operation["security"]:
                address = re.sub(r"{\w+}", "open", path)
                yield path, until_marked or client.request(method, address).status_code == 401, ""
                continue
            for address, query in requests_for(client, path, operation, ids, job, iri):
                body = {"data": query} if method == "post" else {"params": query}
                if method == "post" and path.startswith("/api/queries"):
                    body = {"json": {"language": "sparql", "text": MENUS + EVERY_TRIPLE}, "params": query}
                elif path == "/api/search/marks":
                    body = {"json": {"search": f"{MARKER[:3]}*", "texts": ["Cup final"]}}
                elif path == "/api/cuts":
                    body = {"json": {"segments": [[id, "e1"] for id in ids]}, "params": query}
                reply = client.request(method, address, headers=headers, **body)
                client.cookies.clear()
                said = f"{reply.headers} {reply.content.decode('latin-1')}".lower()
                for id in (id for id in ids if id in f"{address} {query}"):
                    said = said.replace(id, "") if MARKER in id else said
                yield f"{method} {address} {query}", reply.status_code < 500, said
                if until_marked and (MARKER in said or ("{id}" in path and "open" in address and not query)):
                    break


def test_no_route_lets_a_hidden_word_out(planted):
    answers = list(walk(planted, {}))
    assert [request for request, is_sound, _ in answers if not is_sound] == []
    assert [
        (request, re.findall(rf".{{0,40}}{MARKER}.{{0,20}}", said)[0])
        for request, _, said in answers
        if MARKER in said
    ] == []
    assert sum(SHOWN in said for _, _, said in answers) > 100


def test_the_same_walk_meets_them_with_a_token(planted):
    met = {
        request.split()[1] for request, _, said in walk(planted, WRITER, until_marked=True) if MARKER in said
    }
    assert {"/sparql", "/xpath", "/oai", "/api/search", "/api/descriptions"} <= met


def test_the_visitors_store_holds_no_hidden_word(planted, tmp_path_factory):
    planted[0].get("/api/descriptions")
    files = list(tmp_path_factory.getbasetemp().glob("planted*/archive/cache/*/public/*/archive.sqlite*"))
    stored = b"".join(file.read_bytes() for file in files)
    assert SHOWN.encode() in stored and MARKER.encode() not in stored


def test_media_and_pictures_are_those_of_public_programmes(planted):
    client = planted[0]
    for part in ("media", "media?original=true", "thumbnail", "thumbnails/s1"):
        assert client.get(f"/api/descriptions/open/{part}").status_code == 200
    for id in ("listed", "withdrawn"):
        assert client.get(f"/api/descriptions/{id}/media").status_code == 404
        assert client.get(f"/api/descriptions/{id}/media", headers=WRITER).status_code == 200
    assert client.get("/api/descriptions/listed/playback").json()["state"] == "none"


@pytest.mark.parametrize("hidden", [f"{MARKER}-private", "withdrawn", "removed"])
def test_a_hidden_programme_is_answered_like_one_that_never_was(planted, hidden):
    client = planted[0]
    for part in ("", "/summary", "/history", "/media", "/thumbnail", "?revision=1"):
        private, unknown = (client.get(f"/api/descriptions/{id}{part}") for id in (hidden, "unknown"))
        assert (private.status_code, private.text.replace(hidden, "unknown")) == (404, unknown.text)
    assert client.get("/api/descriptions").json()["total"] == 6


def test_caches_keep_staff_and_visitors_apart(planted):
    client = planted[0]
    for address in ("/api/descriptions/open", "/api/search", "/api/descriptions/open/thumbnail"):
        visitor, staff = client.get(address), client.get(address, headers=WRITER)
        assert all("Authorization, Cookie" in reply.headers["vary"] for reply in (visitor, staff))
        assert "private" in staff.headers["cache-control"]
