"""Debian's Virtuoso and Oxigraph's server as the archive's store."""

import socket

import pytest
import rdflib

from benchmarks.stores import OXIGRAPH, VIRTUOSO, Oxigraph, Virtuoso
from tests.sparql.support import FLAGSHIP, RUNAWAY, match, starts
from tests.support import require
from tocai.archive.store import Store
from tocai.errors import InputError, QueryError, QueryLimitError, UnavailableError
from tocai.queries.sparql import external
from tocai.queries.sparql.engine import SparqlEngine
from tocai.queries.sparql.reading import read_solutions
from tocai.workers.limits import Limits

FOREIGN = "urn:x:the-institutions-own"


class Setup:
    def __init__(self, server, store, engine):
        self.server, self.store, self.engine = server, store, engine

    def rows(self, text, **options):
        return read_solutions(self.engine.query(text, compile=False, **options)).rows

    def put_behind_our_back(self, graph):
        self.engine._mirror()._write(graph, b'<urn:x:a> <urn:x:b> "private" .\n')


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def setup(request, tmp_path_factory):
    is_virtuoso, folder = request.param == "virtuoso", tmp_path_factory.mktemp("external")
    require(VIRTUOSO if is_virtuoso else OXIGRAPH, request.param)
    with (
        (Virtuoso if is_virtuoso else Oxigraph)(folder / "server") as server,
        Store(folder / "archive") as store,
    ):
        address = server.url.replace("//", "//dba:dba@") if is_virtuoso else server.url
        store.put("cup", match(10, 40, 70))
        with SparqlEngine(store, Limits(rows=8), address) as engine:
            engine.sync()
            setup = Setup(server, store, engine)
            setup.address = address
            setup.put_behind_our_back(FOREIGN)
            yield setup


def test_all_forms_answer_as_the_embedded_engine_does(setup):
    assert setup.rows(FLAGSHIP) == setup.engine.select(FLAGSHIP).rows != []
    assert setup.rows("ASK { GRAPH ?g { ?s tocai:label ?l } }", bindings={"l": "goal"}) == [{"answer": True}]
    text = "BASE <urn:tocai:ns> CONSTRUCT WHERE { ?s a <#Event> } # three"
    assert len(rdflib.Graph().parse(data=setup.engine.query(text).data, format="turtle")) == 3
    described = setup.engine.query(f"DESCRIBE <{setup.store.iri}cup#e10>")
    assert b"cup#e10" in described.data and described.truncated
    assert len(setup.rows("SELECT * { ?s ?p ?o }")) == 8


def test_it_catches_up_after_an_outage(setup):
    store, engine = setup.store, setup.engine
    setup.server.kill()
    store.put("league", match(20))
    store.put("friendly", match(30))
    assert len(engine.select(FLAGSHIP).rows) == 5  # compiled queries need no store
    with pytest.raises(UnavailableError, match="does not answer") as raised:
        starts(engine)
    assert "127.0.0.1" not in str(raised.value)
    setup.server.start()
    assert starts(engine) == [10, 20, 30, 40, 70]
    store.remove("league")
    store.remove("friendly")
    assert starts(engine) == [10, 40, 70]


def test_check_finds_what_a_rebuild_mends(setup, monkeypatch):
    monkeypatch.setattr(external, "_PAGE", 20)
    assert setup.engine.check() == []
    setup.put_behind_our_back(setup.store.iri + "cup")
    assert setup.engine.check() == ["cup: its RDF in the external SPARQL store differs from a rebuild"]
    setup.engine.rebuild()
    assert setup.engine.check() == []


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?o { ?s <urn:x:b> ?o }",
        "SELECT ?o { GRAPH ?g { ?s <urn:x:b> ?o } }",
        f"SELECT ?o {{ GRAPH <{FOREIGN}> {{ ?s ?p ?o }} }}",
        f"SELECT ?o FROM <{FOREIGN}> {{ ?s ?p ?o }}",
        f"SELECT ?o FROM NAMED <{FOREIGN}> {{ GRAPH ?g {{ ?s ?p ?o }} }}",
        "SELECT ?o { <urn:x:a> <urn:x:b>+ ?o }",
        "SELECT ?o { { SELECT ?o { ?s <urn:x:b> ?o } } }",
        "SELECT ?o { ?s <urn:x:b> ?o.GRAPH?g{} }",
        "DESCRIBE <urn:x:a>",
    ],
)
def test_other_graphs_of_the_store_stay_unseen(setup, monkeypatch, text):
    monkeypatch.setattr(external, "_FEW_GRAPHS", 0)
    assert b"private" not in setup.engine.query(text, compile=False).data


def test_extensions_and_addresses_are_refused(setup):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for text in (
            f"ASK {{ SERVICE <{url}> {{}} }}",
            f"SELECT (<bif:http_get>('{url}') AS ?x) {{}}",
            f"BASE <bif:x> SELECT (<\\u0068ttp_get>('{url}') AS ?x) {{}}",
            "PREFIX b: <bi> ASK { ?s ?p ?o . ?o b:f:contains 'x' }",
            f"DEFINE get:soft 'soft' ASK FROM <{url}> {{}}",
            f"SELECT * FROMNAMED <{FOREIGN}> {{ GRAPH ?g {{ ?s ?p ?o }} }}",
        ):
            with pytest.raises(QueryError, match=r"^line 1"):
                setup.rows(text)
        assert setup.rows(f"SELECT ?s FROM <{url}> {{ ?s ?p ?o }}") == []
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_limit_of_time_holds(setup):
    text = RUNAWAY.replace("tocai:start", "?p").replace(
        "}", "FILTER(STR(?t0) < CONCAT(STR(?t7), STR(?t8))) }"
    )
    with (
        SparqlEngine(setup.store, Limits(seconds=0.5), setup.address) as engine,
        pytest.raises(QueryLimitError),
    ):
        engine.query(text)
    if isinstance(setup.server, Oxigraph):  # it has no limit of its own unless started with one
        setup.server.kill()
        setup.server.start()


def test_a_store_of_our_own_is_asked_without_a_list_of_graphs(store, tmp_path, monkeypatch):
    require(OXIGRAPH, "oxigraph")
    monkeypatch.setattr(external, "_FEW_GRAPHS", 0)
    store.put("cup", match(10))
    with (
        Oxigraph(tmp_path / "server", "--union-default-graph") as server,
        SparqlEngine(store, endpoint=server.url) as engine,
    ):
        assert starts(engine) == [10]
        setup = Setup(server, store, engine)
        marker = f"ASK {{ <{store.iri}/position> ?p ?o }}"
        assert setup.rows(marker) == [{"answer": True}]
        setup.put_behind_our_back(FOREIGN)
        assert setup.rows(marker) == setup.rows("ASK { <urn:x:a> ?p ?o }") == [{"answer": False}]


def test_a_wrong_setting_is_named(tmp_path):
    with pytest.raises(InputError, match="should read http"):
        SparqlEngine(Store(tmp_path), endpoint="localhost:8890")
