import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tocai.archive.store import Store
from tocai.errors import NotFoundError, QueryError, QueryLimitError
from tocai.mapping.document import Document
from tocai.model import Description, Metadata, Note, Segment, Span, Title
from tocai.queries.xpath import index
from tocai.queries.xpath.engine import XPathEngine
from tocai.queries.xpath.seals import is_sealed
from tocai.workers.limits import Limits

FLAGSHIP = """for $g in //*[@tocai:kind = 'event'][@tocai:label = 'goal']
return $g[//*[@tocai:kind = 'peak'][@tocai:start <= $g/@tocai:end + 5][@tocai:end >= $g/@tocai:start - 5]]"""
SECRET = "the-secret"


def document(title, peak_at=12):
    def span(start):
        return Span(Fraction(start), Fraction(start + 2))

    segments = (
        Segment("near", "event", span(9), "goal", notes=(Note("1-0 <é>"),)),
        Segment("far", "event", span(100), "goal"),
        Segment("rejected", "event", span(11), "goal", review="rejected"),
        Segment("roar", "peak", span(peak_at), loudness=-9.5),
    )
    metadata = Metadata(titles=(Title(title),))
    return Document.from_description(
        Description(duration=Fraction(200), metadata=metadata, segments=segments)
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("archive")) as store:
        store.put("b", document("Quiet", peak_at=50))
        store.put("a", document("Final"))
        yield store


@pytest.fixture(scope="module")
def engine(store):
    with XPathEngine(store) as engine:
        yield engine


def values(engine, query, **options):
    return [hit.value for hit in engine.query(query, **options).results]


@pytest.mark.parametrize("shortcuts", [True, False])
def test_the_flagship_names_description_and_segment(engine, shortcuts):
    (hit,) = engine.query(FLAGSHIP, shortcuts=shortcuts).results
    assert (hit.description, hit.segment, hit.start, hit.end) == ("a", "near", 9, 11)
    assert hit.value.startswith('<VideoSegment xmlns="urn:mpeg:mpeg7:schema:2004"')


def test_a_node_inside_a_segment_names_that_segment(engine):
    result = engine.query("//FreeTextAnnotation[contains(., 'é')]/text()", descriptions=["b"])
    assert json.loads(result.to_json()) == {
        "results": [{"description": "b", "segment": "near", "value": "1-0 <é>", "start": 9, "end": 11}],
        "truncated": False,
    }


def test_an_unknown_description_is_refused(engine):
    with pytest.raises(NotFoundError, match="'c'"):
        engine.query("1", descriptions=["a", "c"])


def test_every_dialect_answers_one_query(shared, tmp_path):
    paths = [path for path in (shared / "awkward" / "mpeg7").glob("*.xml") if "nonsense" not in path.name]
    with Store(tmp_path) as store, XPathEngine(store) as engine:
        for number, path in enumerate(paths):
            store.put(f"d{number}", Document.parse(path.read_bytes(), name=path.name))
        hits = engine.query("//VideoSegment[@tocai:start = 2.52]").results
    assert [hit.end for hit in hits] == [3.72] * len(paths)
    assert len(paths) >= 12


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("$text", ["é' or '1"]),
        ("$whole + 1, $real * 2, not($flag)", [2**40 + 1, 3.0, False]),
        ("count($none), string-join($several, '+')", [0, "x+y"]),
        ("let $text := //Title return string($text)", ["Final"]),
        ("1e0 div 0", ["INF"]),
        ("0.1 + 0.2", [0.3]),
        ("map { 'title': string(//Title), 'none': () }", [{"title": "Final", "none": None}]),
        ("[1, (2, 3), map { 4: xs:date('1998-07-12') }]", [[1, [2, 3], {"4": "1998-07-12"}]]),
        ("parse-xml-fragment('<x>y</x>')/*", ["<x>y</x>"]),
        ("format-dateTime(current-dateTime(), '[MNn]', 'en', (), 'Europe/Rome') != ''", [True]),
        ("compare('é', 'E', 'http://www.w3.org/2013/collation/UCA?strength=primary')", [0]),
        ("normalize-unicode('e\u0301'), matches('é', '\\p{Ll}')", ["é", True]),
        ("//Title/(if (. = 'Final') then true() else 0)", [True]),
    ],
)
def test_values_come_back_plain(engine, query, expected, shortcuts):
    variables = {
        "text": "é' or '1",
        "whole": 2**40,
        "real": 1.5,
        "flag": True,
        "none": None,
        "several": ["x", "y"],
    }
    assert values(engine, query, descriptions=["a"], variables=variables, shortcuts=shortcuts) == expected


@pytest.mark.parametrize(
    ("query", "cause", "line", "column"),
    [
        ("//Title[\n  . = = 1]", "unexpected", 2, 7),
        ("//absent/\n nonsense(.)", "nonsense", 2, 2),
        ("//absent[. = $unbound]", r"\$unbound", 1, 14),
        ("//q:Title", "prefix", 1, None),
        ("1), (2", "unexpected", 1, 2),
    ],
)
def test_an_error_says_what_and_where(engine, query, cause, line, column):
    with pytest.raises(QueryError, match=cause) as caught:
        engine.query(query)
    assert caught.value.line == line
    assert caught.value.column == column if column else caught.value.column
    assert f"line {line}, column" in str(caught.value)


@pytest.mark.parametrize("query", ["//Title + 1", "//Title[. > 3]", "xs:double(//Title)"])
def test_a_value_of_the_wrong_type_is_named(engine, query):
    with pytest.raises(QueryError, match='"Final"'):
        engine.query(query)


@pytest.mark.parametrize("query", ["", "'\0'", "'\ud800'", "1" + " " * 100_000, "count#1"])
def test_what_is_no_query_is_refused(engine, query):
    with pytest.raises(QueryError):
        engine.query(query)


@pytest.mark.parametrize("query", ["//*", "reverse(//*)", "1 to 2000000000"])
def test_a_result_that_is_cut_short_says_so(engine, query):
    result = engine.query(query, rows=3)
    assert (len(result.results), result.truncated) == (3, True)


def test_a_result_that_just_fits_is_whole(engine):
    assert not engine.query("//Title", rows=2).truncated


def test_a_runaway_is_stopped_and_the_next_query_answered(store):
    with XPathEngine(store, Limits(seconds=3)) as engine:
        with pytest.raises(QueryLimitError):
            engine.query("let $f := function($f) { $f($f) + 1 } return $f($f)")
        assert values(engine, "string(//Title)") == ["Final", "Quiet"]


@pytest.fixture(scope="module")
def mock_server():
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/secret.xml", requests
        server.shutdown()


@pytest.mark.parametrize(
    "query",
    [
        "doc('URI')",
        "doc-available('URI')",
        "unparsed-text('URI')",
        "unparsed-text-lines('URI')",
        "unparsed-text-available('URI')",
        "xs:string(unparsed-text('URI'))",
        "json-doc('URI')",
        "collection('URI')",
        "uri-collection('URI/..')",
        "doc('jar:URI!/a')",
        "'URI' => doc()",
        "for-each('URI', doc#1)",
        """parse-xml('<!DOCTYPE a [<!ENTITY e SYSTEM "URI">]><a>&e;</a>')""",
        """parse-xml-fragment('<!DOCTYPE a SYSTEM "URI"><a/>')""",
        "transform(map { 'stylesheet-location': 'URI', 'source-node': . })",
        "Q{http://saxon.sf.net/}doc('URI', map {})",
        "Q{ http://saxon.sf.net/ }doc#2('URI', map {})",
        "saxon:doc('URI', map {})",
        "fn:transform (: :) #1",
        "load-xquery-module('urn:a', map { 'location-hints': 'URI' })",
        "function-lookup(xs:QName('fn:doc'), 1)('URI')",
    ],
)
def test_no_file_or_address_is_reached(engine, mock_server, tmp_path, query):
    url, requests = mock_server
    requests.clear()
    (file := tmp_path / "secret.xml").write_text(f"<a>{SECRET}</a>")
    for uri in (url, file.as_uri(), str(file)):
        try:
            answer = values(engine, query.replace("URI", uri), descriptions=["a"])
        except QueryError as error:
            assert SECRET not in str(error)
        else:
            assert answer == [False]
    assert not requests


def test_neither_the_environment_nor_a_local_path_shows(store, monkeypatch):
    monkeypatch.setenv("TOCAI_TOKEN", SECRET)
    query = "environment-variable('TOCAI_TOKEN'), available-environment-variables(), static-base-uri()"
    with XPathEngine(store) as engine:
        assert set(values(engine, query)) <= {"", "file:/"}


def test_an_archive_that_does_not_exist_is_empty(tmp_path):
    with Store(tmp_path / "none") as store, XPathEngine(store) as engine:
        assert values(engine, "//*") == []
        store.put("a", document("Now"))
        assert values(engine, "string(//Title)") == ["Now"]


def test_the_index_follows_writes_and_can_be_lost_damaged_and_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_MOST_BYTES", 3 * index._LEAST_WEIGHT)
    titles = {f"d{number}": f"Title {number}" for number in range(8)}

    def shards():
        return set(store.cache_dir.glob("xpath/*/*.shard"))

    def assert_current(engine):
        assert {hit.description: hit.value for hit in engine.query("string(//Title)").results} == titles

    with Store(tmp_path) as store, XPathEngine(store) as engine:
        for id, title in titles.items():
            store.put(id, document(title))
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(assert_current, [engine] * 2))
        before = shards()
        titles["d4"] = "Edited"
        store.put("d4", document("Edited"))
        assert_current(engine)
        assert (len(before), len(shards()), len(shards() - before)) == (3, 3, 1)

        removal = f"from tocai.archive.store import Store; Store({str(tmp_path)!r}).remove('d7')"
        subprocess.run([sys.executable, "-c", removal], check=True)
        del titles["d7"]
        assert_current(engine)
        assert sorted(map(is_sealed, shards())) == [False, False, True]  # two were made from older shards
        assert engine.check() == []
        assert all(map(is_sealed, shards()))

        changed = max(shards(), key=lambda path: b"Edited" in path.read_bytes())
        changed.write_bytes(changed.read_bytes().replace(b"Edited", b"Broken"))
        assert engine.check() == ["the XPath index of d3 to d5 differs from a rebuild"]
        engine.rebuild()
        assert engine.check() == []
        assert_current(engine)

        with XPathEngine(store) as restarted:
            changed.write_bytes(changed.read_bytes()[:1000])
            assert_current(restarted)
        shutil.rmtree(store.cache_dir)
        assert_current(engine)
