"""Compiled SQL gives the answers that Oxigraph gives, on both databases."""

import random
from functools import partial

import pyoxigraph as ox
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.sparql.questions import Questions
from tests.sparql.support import FLAGSHIP, IDS, fill, rewritten, solutions
from tests.strategies import descriptions
from tocai.archive.store import Store
from tocai.mapping.document import Document
from tocai.mapping.rdf import fields, properties
from tocai.mapping.rdf.names import PREFIXES
from tocai.mapping.rdf.triples import nquads
from tocai.mapping.rdf.vocabulary import vocabulary_nquads
from tocai.queries.sparql.engine import address_of
from tocai.queries.sparql.graph_scope import with_standard_graphs
from tocai.queries.sparql.results import N_TRIPLES, SparqlRequest
from tocai.queries.sparql.sql.plans import plan_for
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.sql.worker import SqlWorker
from tocai.queries.sparql.syntax import check
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.queries.sparql.writing import write
from tocai.workers.limits import Limits

LIMITS = Limits(rows=2000)
seeds = st.integers(0, 2**32)


class Sides:
    def __init__(self, store, ids):
        self.base, self.sql, self.rdf = store.iri, SqlWorker(address_of(store), LIMITS), ox.Store()
        quads = [nquads(store.description(id), id, store.iri, lean=True) for id in ids]
        self.rdf.load(vocabulary_nquads() + "".join(quads), ox.RdfFormat.N_QUADS)

    def compiled(self, text):
        if result := self.sql.compiled(SparqlRequest(text, [N_TRIPLES])).result:
            return result
        raise NotCompilable(text)

    def agree(self, text, is_ordered=False):
        """The rows, which are the same on both sides."""
        ours = self.compiled(text)
        ask = partial(self.rdf.query, prefixes=PREFIXES, use_default_graph_as_union=True)
        theirs, is_cut = write(
            ask(with_standard_graphs(TokenizedQuery(text), None).text), ours.media_type, LIMITS.rows
        )
        check(rewritten(text), None)
        assert ours.truncated == is_cut
        if is_cut:
            return None
        read = solutions if ours.form != "construct" else lambda data: ([], data.splitlines())
        (our_names, our_rows), (their_names, their_rows) = read(ours.data), read(theirs)
        arrange = list if is_ordered else sorted
        assert (our_names, arrange(our_rows)) == (their_names, arrange(their_rows)), text
        return our_rows


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def sides(request, tmp_path_factory):
    is_file = request.param == "sqlite"
    location = (
        tmp_path_factory.mktemp("archive") if is_file else request.getfixturevalue("postgres").new_database()
    )
    with Store(location) as store:
        yield Sides(fill(store), IDS)


@pytest.mark.parametrize("sort", ["query", "expressions", "window", "graph"])
@settings(max_examples=30)
@given(seed=seeds)
def test_random_queries_get_oxigraphs_answers(sides, sort, seed):
    text, is_ordered = getattr(Questions(random.Random(seed), sides.base), sort)()
    assume(len(text) < 1300)
    try:
        sides.agree(text, is_ordered)
    except NotCompilable:
        assume(False)


def test_a_question_by_authority_iri_is_compiled(sides):
    question = """SELECT ?p ?name { { ?p ma:hasContributor ?who } UNION { ?p dcterms:subject ?who }
        ?who skos:exactMatch %s ; rdfs:label ?name }"""
    assert sides.agree(question % "<http://viaf.org/viaf/5>")
    assert not sides.agree(question % "<http://viaf.org/viaf/0>")
    for link in ("?any", '"no IRI"'):
        with pytest.raises(NotCompilable):
            sides.compiled(question % link)


@settings(max_examples=12)
@given(description=descriptions())
def test_the_tables_hold_what_the_rdf_says_of_any_description(tmp_path_factory, description):
    with Store(tmp_path_factory.mktemp("any")) as store:
        store.put("a é", Document.from_description(description))
        both = Sides(store, ["a é"])
    predicates = [f.predicate for f in fields.SEGMENT_FIELDS + fields.PROGRAMME_FIELDS if f.type != "layer"]
    for predicate in (*predicates, *fields.LINKS.values(), fields.FRAGMENT_OF, fields.ORIGIN):
        both.agree(f"SELECT * {{ GRAPH ?g {{ ?s <{predicate}> ?o }} }}")
    for predicate in (*properties.TAGGED, *properties.PLAIN, *properties.TO_NODES):
        sign = "?s a tocai:Programme ." * (predicate in properties.NOT_ONLY_OF_PROGRAMMES)
        both.agree(f"SELECT * {{ GRAPH ?g {{ {sign} ?s <{predicate}> ?o }} }}")
    for predicate in properties.TO_NODES:
        for said in properties.OF_NODES:
            both.agree(f"SELECT * {{ ?s <{predicate}> ?node . ?node <{said}> ?o }}")
    for iri in (*fields.CLASSES.values(), *fields.PROGRAMME_CLASSES):
        both.agree(f"SELECT * {{ ?s a <{iri}> }}")


@pytest.mark.parametrize(
    "text",
    [
        FLAGSHIP.replace('"goal"', "?label"),
        "SELECT ?s { ?s a tocai:Shot ; tocai:parent [ tocai:start ?t ] FILTER(?t -1*2 > 3) }",
        "PREFIX t: <urn:tocai:ns#> select $s { $s t:text '''goal''' } # a comment with 'a quote",
        "SELECT ?s { ?s tocai:text ?t FILTER(CONTAINS(?t, '\\u00eb') || CONTAINS(?t, \"\\\\ line\\n\")) }",
        "SELECT ?p (GROUP_CONCAT(?o; separator='|') AS ?all) { ?s ma:isFragmentOf ?p ; tocai:origin ?o }"
        " GROUP BY ?p",
        "SELECT ?s (SAMPLE(?l) AS ?any) { ?s tocai:label ?l } GROUP BY ?s",
        "SELECT (SUM(?d) / 60 AS ?minutes) (AVG(?d) AS ?mean) { ?s tocai:duration ?d }",
        "SELECT (?d / 1e9 AS ?tiny) (?d * 1e19 * 1e9 AS ?huge) (2.50 AS ?decimal) { ?s tocai:duration ?d }",
        "SELECT ?s { ?s a tocai:Event OPTIONAL { ?s tocai:nearPeak ?p OPTIONAL { ?p tocai:text ?t } } }",
        "SELECT (COUNT(*) AS ?n) { ?s a tocai:Shot FILTER(false) }",
        "SELECT ?s ?never { ?s a tocai:Shot } VALUES ?spare { 1 2 }",
        "SELECT ?p { ?p tocai:openRights true }",
        "SELECT ?s { [] tocai:start ?t ; ^(tocai:parent/^tocai:parent) ?s, _:b ;; . _:b tocai:end ?e . }",
        "SELECT ?k (COUNT(*) AS ?n) { ?s tocai:start ?t } GROUP BY (ABS(?t) AS ?k) HAVING (?k > 1) (?k < 9)",
        "SELECT ?l (COUNT(*) AS ?n) { ?s tocai:label ?l ; tocai:start ?t FILTER(?t > 34) } GROUP BY ?l",
        "SELECT ?s ?t { ?s tocai:label ?l OPTIONAL { { ?s tocai:start ?t FILTER(BOUND(?l)) } } }",
        "SELECT ?s { ?s tocai:label ?l FILTER isLiteral(?l) ?s tocai:end ?e VALUES (?l ?x) { ('goal' 1) } }",
        "SELECT ?p (COUNT(*) AS ?n) { ?p tocai:year ?y . ?s ma:isFragmentOf ?p ; tocai:label 'goal' ;"
        " tocai:end ?e } GROUP BY ?p",
        "CONSTRUCT { ?s a tocai:Shot ; <urn:x:p> ?t, 1 ; . } WHERE { ?s tocai:start ?t }",
        "SELECT (COUNT(DISTINCT ?s) AS ?n) { ?s a tocai:Shot }",
        "SELECT (COUNT(?s) AS ?n) { ?s tocai:colour ?c }",
        "SELECT ?l ?p (COUNT(?s) AS ?n) { ?s tocai:label ?l ; ma:isFragmentOf ?p } GROUP BY ?l ?p",
        "SELECT ?l (COUNT(?s) AS ?n) { ?s a tocai:Shot OPTIONAL { ?s tocai:label ?l } } GROUP BY ?l",
        "SELECT ?l (COUNT(?s) AS ?n) { ?s a tocai:Segment ; tocai:label ?l } GROUP BY ?l",
        "SELECT ?l (MAX(?t) AS ?last) { ?s a tocai:Segment ; tocai:label ?l ; tocai:end ?t } GROUP BY ?l",
        "SELECT ?p (MAX(?t) AS ?last) { ?s a tocai:Shot ; ma:isFragmentOf ?p ; tocai:end ?t } GROUP BY ?p",
        "SELECT * { { ?s a tocai:Shot } UNION { ?s tocai:nearPeak ?peak } ?s tocai:label ?l }",
        "SELECT ?c ?t (COUNT(?s) AS ?n) { ?s a ?c ; ma:isFragmentOf/dcterms:title ?t } GROUP BY ?c ?t",
        "SELECT ?o (COUNT(*) AS ?n) (COUNT(DISTINCT ?c) AS ?m) { ?s a ?c ; tocai:origin ?o } GROUP BY ?o",
        "SELECT (AVG(?n) AS ?mean) { SELECT ?l (COUNT(*) AS ?n) { ?s tocai:label ?l } GROUP BY ?l }",
        "SELECT (AVG(DISTINCT ?a) AS ?mean) { ?s tocai:activity ?a } HAVING(AVG(?a) > 1)",
        "SELECT ?s ((2 - ?a) / 7 AS ?q) (9999 / (?a - 1) AS ?r) { ?s tocai:activity ?a }",
        "SELECT (STRLEN(GROUP_CONCAT(DISTINCT ?l; separator='--')) AS ?n) { ?s tocai:label ?l }",
        "SELECT*{?s tocai:start?t FILTER(?t<20&&?t>1)}",
        "SELECT ?c (COUNT(*) AS ?n) { ?s a ?c FILTER(?c IN (tocai:Shot, tocai:Event)) } GROUP BY ?c",
        "SELECT * { ?s a ?c VALUES ?c { tocai:Shot tocai:Event } }",
        "SELECT ?s { ?s a tocai:Event ; ma:isFragmentOf [ dc:subject 'goal'@en-gb ; dc:language 'it' ] }",
        "SELECT * { ?p ma:hasContributor [ rdfs:label ?name ; tocai:role 'director' ] }",
        "SELECT * { GRAPH ?g { ?p ma:hasContributor ?a OPTIONAL { ?a tocai:role ?role } } }",
        "SELECT * { { SELECT DISTINCT ?n { ?p dcterms:subject ?n } } ?n rdfs:label ?name }",
        "SELECT * { { ?p dc:subject ?words } UNION { ?p dc:creator ?words } }",
        "SELECT * { ?p dc:subject ?l . ?s tocai:label ?l }",
        "SELECT * { ?p dc:subject ?l FILTER(langMatches(lang(?l), '*') && !langMatches(lang(?l), 'e')) }",
        "SELECT * { ?p dc:date ?date FILTER(?date >= '1990' && ?date < '2000') }",
        "SELECT ?l (GROUP_CONCAT(?l) AS ?all) { ?p dc:subject ?l } GROUP BY ?l",
        "SELECT (STRLEN(GROUP_CONCAT(DISTINCT ?l; separator=', ')) AS ?n) { ?p dc:type ?l }",
    ],
)
def test_these_compile(sides, text):
    assert sides.agree(text)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * { ?s ?p ?o }",
        "SELECT * { ?s a ?class }",  # the vocabulary has classes too
        "SELECT * { ?s tocai:parent+ ?o }",
        "SELECT * { ?s tocai:start 5 }",  # an integer is another term than a double
        "SELECT * { ?s rdfs:label ?name }",  # and so have layers and entities
        "SELECT * { ?s dc:language ?language }",
        "SELECT * { ?p dc:subject ?l FILTER(?l < 'h') }",
        "SELECT * { ?p dc:subject ?l FILTER(CONTAINS(?l, 'g'@en)) }",
        "SELECT (GROUP_CONCAT(DISTINCT ?l) AS ?all) { ?p dc:subject ?l }",  # one word in two languages
        "SELECT * { ?s tocai:activity ?a FILTER(?a / 3 * 3 < ?a) }",
        "SELECT * { ?s tocai:start ?t FILTER(?t / 0 > 1) }",
        "SELECT * { ?s tocai:text ?t FILTER(REGEX(?t, '(a+)+$')) }",
        "SELECT * { ?s tocai:text ?t FILTER(CONTAINS(?t, '\\u0000')) }",
        "SELECT (SUM(?t) AS ?sum) { ?s tocai:label 'none' ; tocai:start ?t }",  # the integer 0
        "SELECT ?s { ?s tocai:label ?l } GROUP BY ?l",
        "SELECT * { ?s tocai:label ?l } GROUP BY ?l",
        "SELECT * { ?s tocai:label|tocai:text ?o }",
        "SELECT * { ?s tocai:label ?l FILTER(<urn:x:f>(?l)) }",
        "SELECT * { ?s tocai:label ?l VALUES ?l {} }",
        "SELECT * { ?s tocai:label (?l) }",
        "CONSTRUCT { [] <urn:x:p> ?l } { ?s tocai:label ?l }",
        "CONSTRUCT WHERE { ?s tocai:label ?l }",
        "DESCRIBE ?s { ?s tocai:label ?l }",
        "SELECT * FROM <urn:x:g> { ?s tocai:label ?l }",
    ],
)
def test_what_sql_would_get_wrong_is_declined(sides, text):
    with pytest.raises(NotCompilable):
        sides.compiled(text)


def test_a_decimal_has_no_negative_zero(sides):
    assert b'"-0"' not in sides.compiled("SELECT (-0.0 AS ?a) (0.0 * -1 AS ?b) (-(0.0) AS ?c) {}").data


def test_new_constants_cost_no_parse(sides):
    text = (
        "SELECT ?s {{ ?s tocai:label '{}' ; ma:isFragmentOf <{}> ; tocai:start ?t FILTER(?t > {}) }} LIMIT {}"
    )
    sides.agree(text.format("goal", sides.base + "final", 1, 50))
    before = plan_for.cache_info().misses
    sides.agree(text.format("é", sides.base + "Zo%C3%AB%201", -7, 60))
    assert plan_for.cache_info().misses == before
