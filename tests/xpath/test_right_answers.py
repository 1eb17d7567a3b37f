"""Answers worked out from the specifications and the docs, which every route through the engine must give."""

import random

import pytest

from tests.xpath.test_agreement import answer, write
from tocai.errors import QueryError
from tocai.queries.xpath import runner
from tocai.schemas.terms import MPEG7, NAMESPACE

SHOTS = f"""<a xmlns="{MPEG7}" xmlns:tocai="{NAMESPACE}"><b>
<c id="mid" n="9" tocai:loudness="-14.0" tocai:confidence="1e-05" tocai:start="0000009.500000"/>
<c id="loud" n="10" tocai:loudness="-9.5" tocai:confidence="0.5" tocai:start="0000010.000000"/>
<c id="quiet" n="-14" tocai:loudness="-23.0" tocai:confidence="1.0" s="ΟΔΟΣ"/></b><b>
<c id="silent" tocai:loudness="-INF" tocai:confidence="1"/></b></a>""".encode()
MID = "//c[@id = 'mid']"
RISING = ["silent", "quiet", "mid", "loud"]
LEVELS = ["-INF", "-23.0", "-14.0", "-9.5"]


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    return write(tmp_path_factory.mktemp("shards") / "shots", [SHOTS])


@pytest.fixture(params=["arrays", "projected", "whole"])
def ask(request, shots, monkeypatch):
    if request.param == "projected":
        monkeypatch.setattr(runner, "can_evaluate", lambda _: False)
    return lambda query: [hit[2] for hit in answer(shots, query, shortcuts=request.param != "whole")]


def assert_answers(ask, answers):
    assert {query: ask(query) for query in answers} == answers


def test_our_numbers_compare_as_numbers(ask):
    louder = [
        f"//c[@tocai:loudness > {MID}/@tocai:loudness]",
        f"//c[{MID}/@tocai:loudness<@tocai:loudness]",
        f"//c[(: a :) @tocai:loudness (: b :) gt (: c :) {MID}/@*:loudness (: d :)]",
        f"let $a := {MID}/@tocai:loudness return //c[@tocai:loudness > $a]",
        f"let $b := data({MID}/@tocai:loudness) return //c[@tocai:loudness > $b]",
        f"let $b := {MID}/@tocai:loudness => data() return //c[data(@tocai:loudness) gt $b]",
        f"for $l in distinct-values({MID}/@tocai:loudness) return //c[@tocai:loudness[. > $l]]",
        f"let $f := function($a, $b) {{ $a > $b }} return //c[$f(@tocai:loudness, {MID}/@tocai:loudness)]",
        f"//c[map {{ 'is': @tocai:loudness > [{MID}/@tocai:loudness] }}?is]",
        f"//c[@*[local-name() = 'loudness'] > {MID}/@*[local-name() = 'loudness']]",
        f"let $m := map {{ 'k': {MID} }} return //c[@tocai:loudness > $m?k/@tocai:loudness]",
        "//c[every $other in //@tocai:loudness satisfies @tocai:loudness >= $other]",
        "//c[not(@tocai:loudness < //c[@tocai:loudness > ../c/@tocai:loudness]/@tocai:loudness)]",
        "//c[@tocai:loudness = max(//@tocai:loudness)]",
    ]
    assert_answers(ask, {f"({query})/@id": ["loud"] for query in louder})
    assert_answers(
        ask,
        {
            f"//c[@tocai:confidence < {MID}/@tocai:confidence]/@id": [],
            "//c[@tocai:confidence = //c[@id = 'silent']/@tocai:confidence]/@id": ["quiet", "silent"],
            "//c[@tocai:confidence ne //c[@id = 'silent']/@tocai:confidence]/@id": ["mid", "loud"],
            "//c[@tocai:start > @tocai:confidence]/@id": ["mid", "loud"],
            "//c[@tocai:loudness = //@n]/@id": ["mid"],
            "min(//c[@n]/@tocai:loudness)": [-23],
        },
    )


def test_all_else_compares_as_the_standard_says(ask):
    assert_answers(
        ask,
        {
            f"//c[@tocai:loudness][@n < {MID}/@n]/@id": ["loud", "quiet"],
            f"//c[@tocai:loudness][data(@n) < data({MID}/@n)]/@id": ["loud", "quiet"],
            f"//c[data(@tocai:loudness) < 0][data(@n) < data({MID}/@n)]/@id": ["loud", "quiet"],
            f"let $n := {MID}/@n => data(), $l := data({MID}/@tocai:loudness) "
            "return //c[data(@tocai:loudness) > $l][data(@n) < $n]/@id": ["loud"],
            "sort(distinct-values(//c[data(@tocai:loudness) < 0]/@n))": ["-14", "10", "9"],
            "sort(data(//c[@tocai:loudness]/@n)), sort(data(//@tocai:loudness))": ["-14", "10", "9", *LEVELS],
            "//c[@tocai:confidence = '1']/@id": ["silent"],
            "//c[@tocai:loudness = @id]/@id": [],
            "sort(//c[@tocai:loudness]/@n)": ["-14", "10", "9"],
            "'sort(a ! b/c) > @tocai:end' (: sort( (: ' :) :)": ["sort(a ! b/c) > @tocai:end"],
            "let $sort := count#1 return $sort(//@tocai:start)": [2],
        },
    )


def test_an_attribute_is_ordered_against_several_numbers(ask):
    tests = [
        "@tocai:start > (9.7, 20)",
        "(9.7,20)<=@n",
        "@n[. >= (10 to 12)]",
        "data(@n) > [9, 20]",
        "@tocai:start >= //c/(@tocai:start + 0.25)",
        "let $limits := (9.5, 20) return @n > $limits",
    ]
    assert_answers(ask, {f"//c[{test}]/@id": ["loud"] for test in tests})


def test_a_value_parted_from_its_node_compares_as_its_node_does(ask):
    ours, other = f"data({MID}/@tocai:loudness)", f"data({MID}/@n)"
    greater = "let $f := function($a, $b) { $a > $b }"
    loud = f"//c[data(@tocai:loudness) > {ours}]"
    assert_answers(
        ask,
        {
            f"//c[{ours} < @n]/@id": ["mid", "loud"],
            f"//c[@n[data() < {other}]][data(@tocai:loudness) < 0]/@id": ["loud", "quiet"],
            f"{loud}[(data(@n), data(@s)) < {other}]/@id": ["loud"],
            f"{loud}[data((@n | @s)) < (if (@id) then {other} else ())]/@id": ["loud"],
            f"{loud} ! (data(../c/@n) => reverse() => sort())": ["-14", "10", "9"],
            f"sort(//@tocai:loudness ! data(.)), {other}": [*LEVELS, "9"],
            f"(data(//@tocai:loudness) => sort()), {other}": [*LEVELS, "9"],
            "sort(map:keys(map:merge(//c ! map { @tocai:loudness: 1 })))": LEVELS,
            f"{greater} return //c[$f(data(@tocai:loudness), {ours})]/@id": ["loud"],
            f"{greater} return //c[@tocai:loudness][$f({other}, data(@n))]/@id": [*("loud", "quiet")],
            f"let $m := map {{ 'n': {other} }} return {loud}[number(@n) > number($m?n)]/@id": ["loud"],
        },
    )


@pytest.mark.parametrize(
    "query",
    [
        "let $f := function($a, $b) { $a < $b } return $f(data(//c[2]/@n), OTHER)",
        "let $f := function($a as xs:anyAtomicType, $b) { $a < $b } return $f(//c[2]/@n, MID/@n)",
        "map { 'n': data(//c[2]/@n) }?n < OTHER",
        "data(//c[2]/(@n, @tocai:start)) < OTHER",
        "sort(data(//c/(@n, @tocai:start)))",
        "sort(for-each(//@n, data#1))",
    ],
)
def test_a_value_of_unknown_origin_is_refused_where_that_matters(ask, query):
    query = query.replace("OTHER", "data(MID/@n)").replace("MID", MID)
    with pytest.raises(QueryError, match=r"put it in number\(\) or string\(\)"):
        ask(f"({query}), data({MID}/@tocai:loudness)")


def test_our_numbers_sort_as_numbers(ask):
    key = "function($c) { $c/@tocai:loudness }"
    assert_answers(
        ask,
        {
            f"sort(//c, (), {key}) ! @id": RISING,
            f"(//c => fn:sort((), {key})) ! @id": RISING,
            f"array:sort(array {{ //c }}, (), {key})?* ! @id": RISING,
            f"sort#3(//c, (), {key}) ! @id": RISING,
            "sort(//@tocai:loudness)": LEVELS,
            f"sort(sort(//c, (), function($c) {{ -$c/@tocai:loudness }}), (), {key}) ! @id": RISING,
            "//@tocai:loudness => sort()": LEVELS,
            "sort(for $b in //b, $c in $b/c return $c/@tocai:loudness)": LEVELS,
            "sort(let $b := //b, $c := $b/c return $c/@tocai:loudness, ())": LEVELS,
            "sort(distinct-values(//@tocai:loudness))": LEVELS,
            "sort(//c, (), function($c) { ($c/@tocai:start, 9.7)[1], $c/@id }) ! @id": [
                *("mid", "quiet", "silent", "loud")
            ],
        },
    )


def test_maps_and_paths_group_as_the_grammar_says(ask):
    assert_answers(
        ask,
        {
            "count(//c ! ../*[1])": [4],
            "count(sort(//c ! ../*[1]))": [4],
            "count(//c ! ..//c)": [10],
            "count((//c ! ..)/*[1])": [2],
            "count(//c ! .. ! name())": [4],
            "count(//*//name())": [int(ask("count(/a/descendant-or-self::node())")[0])],
            "max(//b//position())": ask("count(//b/descendant-or-self::node())"),
        },
    )


def test_a_word_ends_in_the_final_sigma(ask):
    assert_answers(ask, {"lower-case('ΟΔΟΣ')": ["οδος"], "//c[lower-case(@s) = 'οδος']/@id": ["quiet"]})
    chance = random.Random(1)
    words = ["".join(chance.choices("ΣΣΣΑa1 .’\u0301ªʰ-", k=5)) for _ in range(200)]
    listed = ", ".join(f"'{word}'" for word in words)
    assert ask(f"({listed}) ! fn:lower-case(.)") == [word.lower() for word in words]
    assert ask("for-each('ΟΔΟΣ', lower-case#1)") == ["οδος"]


def test_a_query_too_deep_to_rewrite_is_refused_with_the_remedy(ask):
    def nested(level):
        return f"//c[{'(' * 600}{level} > {MID}/{level}{')' * 600}]/@id"

    with pytest.raises(QueryError, match=r"write number\(@tocai:loudness\)"):
        ask(nested("@tocai:loudness"))
    assert ask(nested("number(@tocai:loudness)")) == ["loud"]
