"""A server answers quick queries itself, just as a worker would, and leaves all others to a worker."""

import json
import random
import time
from datetime import date
from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocai
from tests.sparql.questions import Questions
from tests.sparql.support import RUNAWAY, match
from tocai.errors import InputError, TocaiError
from tocai.queries.sparql.engine import address_of
from tocai.queries.sparql.results import TABLE_TYPES, SparqlRequest
from tocai.queries.sparql.sql import at_once
from tocai.queries.sparql.sql.known_shapes import KnownShapes
from tocai.queries.sparql.sql.shapes import shape_of
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.sql.worker import SqlWorker
from tocai.queries.sparql.tokens import LITERALS, TokenizedQuery
from tocai.server.plain_routes import fields_of
from tocai.workers.limits import Limits

GOALS = "SELECT ?s ?t { ?s tocai:label 'goal' ; tocai:start ?t FILTER(?t > %s) } ORDER BY ?t"
STAND_INS = (
    *("5", "-5", "+5", "2.5", ".5", "1e1", "9" * 30, "", "5.", "true"),
    *("'a b'", '"é\\n"', '""', "'''x'y'''", "'\\u0000'", "'#>'", "'open"),
    *("<urn:x:a>", "<urn:tocai:ns#label>", "<urn:tocai:ns#Shot>", "<relative>", "<5&&?a>"),
)


class Server:
    def __init__(self, store):
        self.worker = SqlWorker(address_of(store), Limits())
        self.quick = at_once.QuickQueries(address_of(store), Limits())

    def teach(self, text):
        self.quick.learn(text, self.worker.report(SparqlRequest(text)))

    def at_once(self, text, accept=(), limit=100):
        return self.quick.answer(text, accept, limit)


@pytest.fixture
def location(tmp_path):
    return tmp_path / "archive"  # PostgreSQL is asked by workers alone


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    for name in ("QUICK_S", "GIVE_UP_S"):  # a busy machine must not matter
        monkeypatch.setattr(at_once, name, 60)


@pytest.fixture
def server(store):
    store.put("cup", match(*range(10, 100, 10)))
    server = Server(store)
    yield server
    server.quick.close()


def outcome(read, text):
    try:
        shape, constants = read(text)
    except (NotCompilable, TocaiError) as error:
        return type(error)
    return shape, list(map(repr, constants))


def test_a_remembered_shape_is_the_one_that_reading_each_token_gives():
    chance, shapes = random.Random(0), KnownShapes()
    texts = [Questions(chance, "urn:x:").query()[0] for _ in range(25)] + [
        "PREFIX t: <urn:tocai:ns#> ASK { ?s t:end ?a FILTER(?a<5&&?a -1>2||?a<'x') } # 5 'x'\nLIMIT 5",
        "SELECT (GROUP_CONCAT(?l; separator='|') AS ?a) { ?s <urn:x:p> 'a'@en, '1'^^<urn:x:t> } OFFSET -1",
        "ASK { ?s tocai:label 'a'@en, '1'^^xsd:integer, 'b'^^xsd:string, 1. } LIMIT 1",
    ]
    for text in texts:
        query = TokenizedQuery(text)
        for token in (each for each in query.prologue + query.body if each.kind in LITERALS):
            for other in chance.sample(STAND_INS, 3) if len(text) > 120 else STAND_INS:
                outcome(shapes.shape_of, text)
                changed = text[: token.start] + other + text[token.start + len(token.text) :]
                exact = outcome(lambda text: shape_of(TokenizedQuery(text)), changed)
                assert outcome(shapes.shape_of, changed) == exact, changed


@pytest.mark.parametrize("limit", [2, 100])
def test_it_gives_a_workers_answer_for_new_constants(server, limit):
    for text in (GOALS, "ASK { ?s tocai:start ?t FILTER(?t > %s) }"):
        assert server.at_once(text % 1) is None
        server.teach(text % 1)
        for media_type in TABLE_TYPES:
            expected = server.worker.answer(SparqlRequest(text % 45, [media_type], rows=limit))
            assert server.at_once(text % 45, [media_type], limit) == expected


def test_it_sees_every_write(server, store):
    server.teach(GOALS % 1)
    assert len(json.loads(server.at_once(GOALS % 85).data)["results"]["bindings"]) == 1
    store.put("league", match(200, 300))
    assert len(json.loads(server.at_once(GOALS % 85).data)["results"]["bindings"]) == 3


def test_a_visitor_gets_the_public_view_and_never_an_outdated_one(store, location, monkeypatch):
    def goals(archive):
        for _ in range(1000):  # the server warms up in the background
            if result := archive.sparql_at_once(GOALS % 0, ["text/csv"]):
                return len(result.data.split()[1:])
            archive.queries.sparql_result(GOALS % 0, ())
            time.sleep(0.01)
        return None

    store.put("cup", match(10, 20))
    store.put("league", match(30))
    with tocai.Archive(location) as archive, archive.serving(0, has_visitors=True):
        visitor = archive.as_visitor()
        assert (goals(archive), goals(visitor)) == (3, 3)
        archive.edit("cup").set_metadata(embargo="2135-01-01")
        assert (goals(visitor), goals(archive)) == (1, 3)
        monkeypatch.setattr("tocai.model.access.today", lambda: date(2135, 1, 1))
        assert goals(visitor) == 3
        archive.edit("cup").set_metadata(access="private")
        assert (goals(visitor), goals(archive)) == (1, 3)


def test_constants_that_make_a_quick_shape_slow_are_given_up(server, monkeypatch):
    text = RUNAWAY.replace("}", "FILTER(?t0 > %s) }")
    server.teach(text % 1000)
    assert server.at_once(text % 2000)
    monkeypatch.setattr(at_once, "GIVE_UP_S", 0.001)
    assert server.at_once(text % 0) is None
    assert server.at_once(text % 2000) is None  # until a worker finds it quick again


@pytest.mark.parametrize(
    ("text", "harmless", "costly"),
    [
        ("ASK { ?s tocai:label ?l FILTER(REGEX(?l, '%s')) }", "goa", "g.*a.*x"),
        ("SELECT (GROUP_CONCAT('%s') AS ?all) { ?s tocai:start ?t }", "a", "a" * 1000),
        ("SELECT ?a { ?a tocai:start ?t . ?b tocai:start ?u . ?c tocai:end ?v FILTER(?t > %s) }", "999", "0"),
    ],
    ids=["backtracking", "a long value", "many rows"],
)
def test_no_step_is_long(server, text, harmless, costly):
    server.teach(text % harmless)
    assert server.at_once(text % harmless)
    assert server.at_once(text % costly, limit=10**6) is None


def test_only_a_shape_that_never_compiles_skips_the_worker(server):
    divided = "SELECT * { ?s tocai:start ?t FILTER(?t / %s > 1) }"
    server.teach(divided % 0)
    server.teach("SELECT * { <urn:x:a> ?p ?o }")
    assert server.quick.needs_store("SELECT * { <urn:x:b> ?p ?o }")
    assert not server.quick.needs_store(divided % 2)


@given(
    st.lists(st.sampled_from([*"ab=&+%\\xué", "%41", "%5C", "%C3%A9", "%ff", "%2", "\\N", "\n"])).map("".join)
)
def test_fields_are_read_as_urllib_reads_them(encoded):
    try:
        expected = parse_qs(encoded, errors="strict")
    except UnicodeDecodeError:
        with pytest.raises(InputError):
            fields_of(encoded.encode())
    else:
        assert fields_of(encoded.encode()) == expected
