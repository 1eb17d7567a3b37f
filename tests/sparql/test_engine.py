"""What a caller of the engine sees: formats, bindings, errors, limits and guards."""

import io
import json
import socket

import pytest
import rdflib
from rdflib.query import Result

from tests.sparql.support import FLAGSHIP, RUNAWAY, match, rewritten
from tocai.archive.store import Store
from tocai.errors import QueryError, QueryLimitError
from tocai.queries.sparql.engine import SparqlEngine
from tocai.queries.sparql.results import GRAPH_TYPES, TABLE_TYPES, Iri
from tocai.queries.sparql.syntax import check
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.workers.limits import Limits

ROWS = 5
both_ways = pytest.mark.parametrize("compile", [True, False], ids=["sql", "store"])


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("archive")) as store:
        store.put("cup", match(40, 80, 120))
        store.put("league", match(20, 60))
        yield store


@pytest.fixture(scope="module")
def engine(archive):
    with SparqlEngine(archive, Limits(rows=ROWS)) as engine:
        yield engine


@both_ways
@pytest.mark.parametrize(
    ("media_type", "format"), [*zip(TABLE_TYPES, ["json", "xml", "csv", "tsv"], strict=True)]
)
def test_tables_in_each_format(engine, compile, media_type, format):
    answer = engine.query(FLAGSHIP, accept=media_type, compile=compile)
    assert (answer.media_type, answer.engine) == (media_type, "sql" if compile else "store")
    rows = Result.parse(io.BytesIO(answer.data), format=format)
    assert [(float(row.start), float(row.lufs)) for row in rows] == [
        (at, -at / 4) for at in (20, 40, 60, 80, 120)
    ]
    assert not answer.truncated  # exactly at the limit


@both_ways
@pytest.mark.parametrize("media_type", GRAPH_TYPES)
def test_graphs_in_each_format_and_cut_at_the_limit(engine, compile, media_type):
    answer = engine.query(
        "CONSTRUCT { ?s <urn:x:at> ?t } { ?s tocai:start ?t }", accept=media_type, compile=compile
    )
    assert len(rdflib.Graph().parse(data=answer.data, format=media_type)) == ROWS
    assert answer.truncated


@both_ways
def test_a_cut_table_says_so(engine, compile):
    answer = engine.query("SELECT ?s { ?s tocai:start ?t } LIMIT 100", compile=compile)
    document = json.loads(answer.data)
    assert (answer.truncated, document["truncated"], len(document["results"]["bindings"])) == (
        True,
        True,
        ROWS,
    )


def test_rows_of_python_values(engine, archive):
    rows = engine.select(
        "SELECT ?s ?t ?x (1 AS ?n) { ?s a tocai:Event ; tocai:start ?t } ORDER BY ?t LIMIT 1"
    )
    assert rows.rows == [{"s": f"{archive.iri}league#e20", "t": 20.0, "x": None, "n": 1}]
    assert engine.select("\ufeffASK { ?s a ?c, tocai:Shot ; ?p 1 }").rows == [{"answer": False}]
    said = engine.select(f"DESCRIBE <{archive.iri}cup#p40>")
    assert {row["subject"] for row in said.rows} == {f"{archive.iri}cup#p40"}


def test_datasets(engine, archive):
    def goals(clause="", pattern="?s a tocai:Event", **dataset):
        answer = engine.query(
            f"SELECT (COUNT(*) AS ?n) {clause} {{ {pattern} }}", accept="text/csv", **dataset
        )
        return int(answer.data.split()[1])

    cup, league, in_graph = archive.iri + "cup", archive.iri + "league", "GRAPH ?g { ?s a tocai:Event }"
    assert (goals(), goals(f"FROM <{cup}>"), goals(f"FROM NAMED <{cup}>")) == (5, 3, 0)
    assert goals(f"FROM <{cup}>", default_graphs=[league, league]) == 2
    assert goals(pattern=in_graph, named_graphs=[league]) == 2
    assert goals(pattern=in_graph, default_graphs=[league]) == 0


@both_ways
def test_bindings_are_values_wherever_the_variable_stands(engine, archive, compile):
    text = """SELECT ?label (COUNT(*) AS ?n) { ?s tocai:label ?label ; tocai:start ?t ; ma:isFragmentOf ?p
        FILTER(?t -?least > 0 && (!BOUND(?most) || ?t < ?most)) }
        GROUP BY ?label ORDER BY ?label LIMIT ?rows"""

    def count(**bindings):
        answer = engine.query(text, bindings={"rows": 1} | bindings, accept="text/csv", compile=compile)
        return answer.data.decode().split()[1:]

    assert count(label="goal", least=-1, most=None) == ["goal,5"]
    assert count(label="goal", least=30.5, most=100, p=Iri(archive.iri + "cup")) == ["goal,2"]
    for hostile in ('goal" } #', "goal\\u0022 . ?a ?b ?c", "goal\n", "' OR 1=1 --"):
        assert count(label=hostile, least=0) == []
    with pytest.raises(QueryError, match=r"value of \?p"):
        count(p=Iri("urn:x> . ?a ?b <urn:y"))
    with pytest.raises(QueryError, match=r"\?lest, which the query does not have"):
        count(lest=0)


def test_an_iri_from_one_answer_can_be_bound_in_the_next(engine):
    (row,) = engine.select("SELECT ?p { ?p tocai:id 'league' }").rows
    assert len(engine.select("SELECT ?s { ?s ma:isFragmentOf ?p }", bindings=row).rows) == 4


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("SELECT ?s {\n  ?s ?p ?o\n  FILTR(?s) }", 3, 3, "unexpected 'FILTR'"),
        ("SELECT ?s { ?s foaf:name ?o }", 1, 16, "prefix foaf: is not declared"),
        ("SELECT ?s { ?s ?p 'open }", 1, 19, "never closed"),
        ("SELECT ?s { ?s ?p ?o\n", 1, 21, "ends too soon; a bracket is left open"),
        ("SELECT ?s { ?s ?p ?o } ORDER BY", 1, 32, "ends too soon$"),
        ("SELECT ?l ?s (COUNT(?t) AS ?n) {\n?s tocai:label ?l } GROUP BY ?l", 1, 11, r"put \?s in GROUP BY"),
        # SQL could answer these three.
        ("PREFIX x: <http://[x> ASK { ?s a tocai:Shot }", 1, 11, "unexpected"),
        ("ASK { ?s ma:isFragmentOf <a:b#c#d> }", 1, 26, "unexpected"),
        ("ASK { _:a tocai:start ?t OPTIONAL { _:a tocai:end ?e } }", 1, 37, "unexpected '_:a'"),
        ("PREFIX a: <urn:a>\nINSERT DATA { a:a a:a a:a }", 2, 1, "/api/descriptions"),
        ("PREFIX t <urn:t> ASK {}", 1, 1, "PREFIX name: <iri>"),
        ("PREFIX a:b: <urn:t> ASK {}", 1, 1, "PREFIX name: <iri>"),
        ("PREFIX a.: <urn:t> ASK {}", 1, 1, "PREFIX name: <iri>"),
        ("LOAD <urn:x:file>", 1, 1, "Update is not accepted"),
        ("ASK " + "{" * 5000, 1, 105, "nest deeper"),
    ],
)
def test_errors_name_their_place(engine, text, line, column, words):
    with pytest.raises(QueryError, match=words) as raised:
        engine.query(text)
    assert (raised.value.line, raised.value.column) == (line, column)


@both_ways
def test_no_query_reaches_an_address_or_a_file(engine, compile, tmp_path):
    (file := tmp_path / "private.nt").write_text("<urn:x:a> <urn:x:b> 'private' .")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for call in (
            f"SERVICE <{url}>",
            f".sErViCe SILENT<{url}>",
            "FILTER(1<2)SERVICE:x#>\n",
            "; ?p trueSERVICE:x",
        ):
            with pytest.raises(QueryError):
                engine.query(f"PREFIX : <{url}> ASK {{ ?s ?p ?o {call} {{ ?a ?b ?c }} }}", compile=compile)
        for source in (url, file.as_uri()):
            answer = engine.query(f"ASK FROM <{source}> {{ ?s ?p ?o }}", compile=compile)
            assert json.loads(answer.data)["boolean"] is False
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_every_construct_survives_being_written_out_from_tokens():
    text = """SELECT REDUCED ?s (GROUP_CONCAT(DISTINCT ?o;separator=",") AS ?all) (COUNT(*) AS ?n)
        FROM NAMED <x:g> {
        ?s (tocai:a|^tocai:b)*/!(a|^tocai:c)/tocai:d?/tocai:e+ ?o, "a"@en-GB,
        "1"^^xsd:int, -1.5e3, [], (), (1 _:b).
        VALUES (?a ?b) { (1 UNDEF) } FILTER(!isIRI(?o)&&-?a<+2||?o NOT IN(1,2)||?o IN()
        ||NOT EXISTS{}||BOUND(?a))
        BIND(IF(?a,COALESCE(?b),CONCAT(SUBSTR(?o,1),REPLACE(?o,"a","b"),
        xsd:string(NOW()),BNODE(),MD5(?o))) AS ?c)
    } GROUP BY ?s (STR(?a) AS ?k) HAVING(SUM(?a)>1) ORDER BY ASC(?s) DESC(?n) OFFSET 1"""
    check(rewritten(text), None)


def test_the_word_service_is_harmless_elsewhere():
    check(
        TokenizedQuery(
            "PREFIX service: <urn:service> ASK { ?service service:SERVICE 'SERVICE <x> {}' } # SERVICE"
        ),
        None,
    )


@both_ways
def test_a_runaway_is_stopped_and_the_engine_goes_on(store, compile):
    store.put("cup", match(*range(10, 100, 10)))
    with SparqlEngine(store, Limits(seconds=1)) as engine:
        with pytest.raises(QueryLimitError, match="1 s"):
            engine.query(RUNAWAY, compile=compile)
        assert engine.query("ASK { ?s a tocai:Event }", accept="text/csv", compile=compile).data == b"true"


def test_sorting_is_held_to_the_limit_of_memory(archive):
    text = RUNAWAY.replace("(COUNT(*) AS ?n)", "(GROUP_CONCAT(?x) AS ?n)").replace(
        "}", f"BIND('{'x' * 5000}' AS ?x) }}"
    )
    with (
        SparqlEngine(archive, Limits(memory_mb=150)) as engine,
        pytest.raises(QueryLimitError, match="150 MB"),
    ):
        engine.query(text)
