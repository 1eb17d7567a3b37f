"""Arrays, pruning and projection against Saxon on whole documents, and against elementpath."""

import random

import elementpath
import numpy as np
import pytest
from elementpath.xpath31 import XPath31Parser
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.xpath.generators import Queries, document
from tocai.errors import QueryError
from tocai.queries.xpath import axes, conditions, open_shards, runner, sequences
from tocai.queries.xpath.evaluator import evaluate
from tocai.queries.xpath.protocol import XPathRequest
from tocai.queries.xpath.pruning import Projection, could_match
from tocai.queries.xpath.shard import Shard, shard_bytes
from tocai.queries.xpath.syntax import NAMESPACES, DoubtfulSyntax, parse
from tocai.queries.xpath.tree import parse_tree

chances = st.randoms(use_true_random=True)
CODE_POINTS = "http://www.w3.org/2005/xpath-functions/collation/codepoint"  # elementpath follows the locale
OPEN = f'<a xmlns="{NAMESPACES[""]}">'


def write(path, documents):
    path.write_bytes(
        b"".join(shard_bytes(list(map(str, range(len(documents)))), list(map(parse_tree, documents))))
    )
    return path


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("shards") / "awkward", [document(random.Random(n)) for n in range(5)]
    )


def answer(path, query, *, shortcuts=True, places=None):
    found, _ = runner.XPathRunner().run(XPathRequest(query, {}, [(str(path), places)], 100_000, shortcuts))
    return [
        (place, segment, pytest.approx(value) if isinstance(value, float) and not shortcuts else value)
        for _, hits in found
        for place, value, segment, _, _ in zip(*hits, strict=True)
    ]


def assert_agrees(path, query, places=None):
    try:
        expected = answer(path, query, shortcuts=False, places=places)
    except QueryError:
        return  # XPath lets an engine skip the part of a query that would fail
    assert answer(path, query, places=places) == expected, query


@settings(max_examples=150)
@given(chances)
def test_arrays_give_saxons_answer(awkward, chance):
    with pytest.MonkeyPatch.context() as patch:  # as if the documents were of any size
        patch.setattr(conditions, "_START_NS", chance.choice((20_000, 20_000, -3000, -(10**9))))
        patch.setattr(axes, "_LOOKS_A_SEARCH", chance.choice((0, 8)))
        patch.setattr(sequences, "_WORTH_GROUPING", chance.choice((0, 100)))
        assert_agrees(awkward, Queries(chance).query(), chance.choice((None, [1, 3])))


@settings(max_examples=100)
@given(chances)
def test_pruned_and_projected_documents_give_the_whole_ones_answer(awkward, chance):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "can_evaluate", lambda _: False)
        assert_agrees(awkward, Queries(chance, exotic=True).query())


@settings(max_examples=60)
@given(chances)
def test_paths_give_elementpaths_answer(tmp_path_factory, chance):
    xml, queries = document(chance, awkward=False), Queries(chance)
    test = chance.choice(
        ("@s = §word§", "n §relation§ §numeral§", "contains(@s, §word§)", "count(*) > 1", "§child§/@n")
    )
    query = queries.pick(
        0, (f"//§child§[{test}]/§child§[§place§]/name()", f"count(//§child§[{test}]//§child§)"), ()
    )
    expected = elementpath.select(
        etree.fromstring(xml).getroottree(),
        query,
        NAMESPACES,
        parser=XPath31Parser,
        default_collation=CODE_POINTS,
    )
    found = [hit[2] for hit in answer(write(tmp_path_factory.mktemp("shard") / "one", [xml]), query)]
    assert sorted(found) == sorted(expected if isinstance(expected, list) else [expected]), query


def test_most_generated_queries_run_on_arrays_and_find_something(awkward):
    """Otherwise the tests above would compare Saxon with itself, or nothing with nothing."""
    found = 0
    for seed in range(100):
        try:
            found += bool(
                len(evaluate(Shard(awkward), parse(Queries(random.Random(seed)).query(), {}), np.arange(5)))
            )
        except (sequences.NeedsSaxon, DoubtfulSyntax, QueryError):
            continue
    assert found > 50


def test_a_join_too_large_for_memory_is_split(awkward, monkeypatch):
    query = "for $e in //* return count(//*[@n > $e/@n])"
    expected = answer(awkward, query, shortcuts=False)
    for most in (1500, 10):
        monkeypatch.setattr(sequences, "MAX_ITEMS", most)
        assert answer(awkward, query) == expected


def test_documents_that_cannot_match_are_skipped_and_the_rest_cut_down(tmp_path):
    documents = [
        f'{OPEN}<b s="{word}"><c>keep</c><n>1</n></b><b s="z"><c>drop</c></b></a>'.encode() for word in "xyx"
    ]
    shard, query = Shard(write(tmp_path / "s", documents)), parse("//b[@s = 'x']/translate(c, 'k', 'K')", {})
    assert could_match(shard, query, np.arange(3)).tolist() == [True, False, True]
    assert Projection(shard, query, np.array([0, 2])).xml(2) == f'{OPEN}<b s="x"><c>keep</c></b></a>'.encode()


@given(chances)
def test_a_shard_rebuilt_from_another_equals_one_built_from_xml(tmp_path_factory, chance):
    documents = [document(chance), f"{OPEN}</a>".encode(), document(chance)]
    shard = Shard(write(tmp_path_factory.mktemp("shard") / "all", documents))
    chosen = chance.sample(range(3), chance.randint(1, 3))
    keys = list(map(str, chosen))
    reused = b"".join(shard_bytes(keys, [shard.tree(n) for n in chosen]))
    assert reused == b"".join(shard_bytes(keys, [parse_tree(documents[n]) for n in chosen]))


@given(chances)
def test_each_element_stands_alone_as_the_same_xml(tmp_path_factory, chance):
    xml = document(chance)
    found = answer(write(tmp_path_factory.mktemp("shard") / "one", [xml]), "//*")
    for (_, _, markup), element in zip(found, etree.fromstring(xml).iter("{*}*"), strict=True):
        alone = etree.tostring(element, with_tail=False)
        assert etree.tostring(etree.fromstring(markup), method="c14n") == etree.tostring(
            etree.fromstring(alone), method="c14n"
        )


@pytest.mark.parametrize(
    "query",
    [
        "1e0 div ceiling(-0.4)",
        r"matches('e', '[\d-f]')",
        "(//*[@s] ! map{'s': string(@s), 'e': .})[?s != '']?e/../name()",
        "//* ! [name(), @n]?*",
        "//* ! map{'x': 1, 'y': 2}?(string(@s))",
        "for-each(//@s, concat(?, 'x'))",
    ],
)
def test_rare_shapes_give_saxons_answer(awkward, query):
    assert answer(awkward, query) == answer(awkward, query, shortcuts=False)


@pytest.mark.parametrize(
    "query",
    [
        "//*[count(*) = 200]/*[last()]",
        "//b/../*[position() mod 50 = 0]/text()",
        "//*[count(node()) > 1] ! name()",
        "count(//*[count(c) != 1]), count(//*[count(c) >= 1]), count(//*[count(c) < 1])",
        *(f"//b[{test}(., '{text}')]" for test in ("contains", "ends-with") for text in ("7é", "é1", "11")),
    ],
)
def test_many_children_and_many_texts_give_saxons_answer(tmp_path, query):
    children = "".join(f"<b n='{n}'>{n}é{'<c/>' * (n % 60 == 0)}</b>" for n in range(200))
    shard = write(tmp_path / "wide", [f"{OPEN}{children}</a>".encode()] * 2)
    assert answer(shard, query) == answer(shard, query, shortcuts=False)


def test_a_query_that_reads_many_shards_keeps_few_in_memory(awkward, monkeypatch):
    released = []
    monkeypatch.setattr(Shard, "release", lambda shard: released.append(shard))
    request = XPathRequest("count(//*)", {}, [(str(awkward), None)] * 4, 100, True)
    monkeypatch.setattr(open_shards, "_MAPPED_BUDGET", 1 << 40)
    expected = runner.XPathRunner().run(request)
    assert not released
    monkeypatch.setattr(open_shards, "_MAPPED_BUDGET", -1)
    assert (runner.XPathRunner().run(request), len(released)) == (expected, 4)


def test_queries_of_one_shape_keep_their_own_constants(awkward):
    shapes = ("//*[@s = {}]/@n", "//b[{}]", "{} (: 'x' 1 :)", "count(//*[@n > -{}]), map {{ 'k': 1 }}?k")
    for shape in shapes:
        for constant in ("'x'", '"y"', "'x''y'", "''", "1", "2", "1.5", "2.", "1e1", "1 0", "'"):
            assert_agrees(awkward, shape.format(constant))
    for length in (1, 9):
        with pytest.raises(QueryError, match=f"column {length + 5}"):
            answer(awkward, f"'{'x' * length}', $unbound")


def test_a_node_names_the_innermost_segment_around_it(tmp_path):
    inner = '<b t:id="in" t:start="2"><c n="1">x</c></b>'
    xml = f'{OPEN}<b xmlns:t="{NAMESPACES["tocai"]}" t:id="out" t:start="1" t:end="3"><c>{inner}</c></b></a>'
    request = XPathRequest(
        "/, //*, //@n, //text()", {}, [(str(write(tmp_path / "s", [xml.encode()])), None)], 99, True
    )
    ((_, hits),), _ = runner.XPathRunner().run(request)
    assert list(zip(hits.segments, hits.starts, hits.ends, strict=True)) == [
        *[(None, None, None)] * 2,
        *[("out", 1, 3)] * 2,
        *[("in", 2, None)] * 4,
    ]


def test_what_a_projection_leaves_out_causes_no_error(tmp_path):
    xml = f'{OPEN}<b n="1"><c>1</c><b n="2" s="x"><c>2</c></b></b></a>'.encode()
    query = "//b[exactly-one(c) and exactly-one(@n)][@s = 'x']/@n"
    assert answer(write(tmp_path / "s", [xml] * 3), query) == [(n, None, "2") for n in range(3)]


def test_a_lookup_does_not_need_whole_documents(tmp_path):
    shard = Shard(write(tmp_path / "s", [f"{OPEN}<b>keep</b><c>drop</c></a>".encode()]))
    query = parse("(//b ! map{'text': string()})[?text != '']?text", {})
    assert Projection(shard, query, np.array([0])).xml(0) == f"{OPEN}<b>keep</b></a>".encode()
