import re
from fractions import Fraction
from pathlib import Path

import pytest

from benchmarks.corpus import programme
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError
from tocai.mapping.document import Document
from tocai.model import Date, Description, Layer, Metadata, Note, Rights, Segment, Span
from tocai.queries import saved
from tocai.queries.sparql.engine import SparqlEngine
from tocai.queries.xpath.engine import XPathEngine

QUESTIONS = saved.library()
PARAMETERS = {
    "goals-with-open-rights": {"year": "1998"},
    "mentions": {"words": "CROWD"},
    "shown-while-said": {"thing": "Ball", "words": "GOAL"},
    "at-time": {"id": "final", "time": "0:10"},
    "loud-shots": {"above": "-22"},
    "long-shots": {"length": "8"},
    "long-dialogues": {"length": "20"},
}


def segment(id, kind, start, end, label=None, **fields):
    return Segment(
        id, kind, Span(Fraction(str(start)), Fraction(str(end))), label, **{"layer": "found"} | fields
    )


def match(year, rights):
    return Description(
        duration=Fraction(200),
        metadata=Metadata(dates=(Date(year, "created"),), rights=(Rights(rights),)),
        layers=(Layer("found", "detected", "tocai"), Layer("log", "logged", "match log")),
        segments=(
            segment("g1", "event", 9, 11, "goal", layer="log"),
            segment("g2", "event", 60, 63.04, "goal", confidence=0.5),
            segment("quiet", "event", 100, 102, "goal", confidence=0.4),
            segment("wrong", "event", 150, 152, "goal", review="rejected"),
            segment("p1", "peak", 10, 12, loudness=-9.5, rise=12.0),
            segment("p2", "peak", 13, 14, loudness=-8.0, rise=6.0),
            segment("exactly-5-s-later", "peak", 68.04, 69, loudness=-12.0),
            segment("just-too-late", "peak", 107.04, 108, loudness=-7.0),
            segment("p5", "peak", 151, 152, loudness=-6.0),
            segment("t1", "transition", 20, 21, "dissolve"),
            segment("t2", "transition", 30, 30, "cut"),
            segment("c1", "camera", 40, 44, "zoom-in"),
            segment("a1", "audio", 0, 30, "music"),
            segment("s1", "shot", 0, 200),
            segment("d1", "depiction", 8, 12, "ball"),
            segment("x1", "text", 9, 14, notes=(Note("Ada Lovelace"),)),
            segment("said", "segment", 9, 11, "caption", notes=(Note("What a goal!"),)),
        ),
    )


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("archive")) as store:
        for number in range(3):
            store.put(f"p{number}", Document.from_description(programme(number, hours=0.15)))
        store.put("final", Document.from_description(match("1998-07-12", "CC BY 4.0")))
        store.put("closed", Document.from_description(match("1998", "All rights reserved")))
        store.put("later", Document.from_description(match("2002", "CC BY 4.0")))
        with SparqlEngine(store) as sparql, XPathEngine(store) as xpath:
            yield {"store": store, "sparql": lambda: sparql, "xpath": lambda: xpath}


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_question_finds_rows_and_its_languages_agree(engines, name):
    question = QUESTIONS[name]
    first, *others = (
        saved.run(question, PARAMETERS.get(name, {}), language=language, **engines)
        for language in question.languages
    )
    assert first
    assert "description" in first.columns
    if "segment" in first.columns:
        assert all(row["start"] <= row["end"] for row in first)

    def comparable(answer):
        return [{**row, "goal": None} for row in answer]  # an IRI in one language, an id in the other

    def by_id(rows):
        return sorted(
            rows, key=lambda row: (row["description"], row.get("segment") or row.get("label") or "")
        )

    for other in others:
        assert other.columns == first.columns
        assert by_id(comparable(other)) == [pytest.approx(row, abs=1e-5) for row in by_id(comparable(first))]
        for column in re.findall(r"\w+", re.search("order: (.*) :", question.texts["xpath"])[1]):
            assert [row[column] for row in other] == pytest.approx([row[column] for row in first], abs=1e-5)


def test_the_text_of_a_still_is_found_without_a_time(tmp_path):
    line = Segment("x1", "text", None, notes=(Note("Ada Lovelace"),), layer="found")
    still = Description(layers=(Layer("found", "detected", "tocai"),), segments=(line,))
    with Store(tmp_path) as store, SparqlEngine(store) as sparql:
        store.put("still", Document.from_description(still))
        for name, given in (("mentions", {"words": "ada"}), ("names-on-screen", {})):
            [row] = saved.run(QUESTIONS[name], given, store=store, sparql=lambda: sparql, xpath=None)
            assert (row["description"], row["segment"], row["start"]) == ("still", "x1", None)


def test_the_flagship_gives_one_row_a_goal_with_its_loudest_peak(engines):
    rows = saved.run(QUESTIONS["goals-with-loudness-peaks"], {}, **engines)
    own = [row for row in rows if row["description"] == "final"]
    assert [(row["segment"], row["start"], row["end"], row["lufs"], row["origin"]) for row in own] == [
        ("g1", 9, 11, -8, "logged"),
        ("g2", 60, 63.04, -12, "detected"),
    ]
    assert own[0]["goal"].endswith("final#g1")


@pytest.mark.parametrize("language", ["sparql", "xpath"])
@pytest.mark.parametrize(
    ("given", "found"),
    [
        ({"window": "0"}, {"g1": -9.5}),
        ({"window": "4.9"}, {"g1": -8}),
        ({"window": "5.04"}, {"g1": -8, "g2": -12, "quiet": -7}),
        ({"window": "0:50"}, {"g1": -8, "g2": -7, "quiet": -6}),
        ({"rise": "6"}, {"g1": -8}),
        ({"rise": "6.1"}, {"g1": -9.5}),
        ({"rise": "10", "window": "60"}, {"g1": -9.5, "g2": -9.5}),
    ],
)
def test_the_window_and_the_least_rise_choose_the_peaks(engines, language, given, found):
    rows = saved.run(QUESTIONS["goals-with-loudness-peaks"], given, language=language, **engines)
    assert {row["segment"]: row["lufs"] for row in rows if row["description"] == "final"} == found


def test_goals_of_a_year_whose_rights_are_open(engines):
    rows = saved.run(QUESTIONS["goals-with-open-rights"], {"year": 1998}, **engines)
    assert [(row["description"], row["segment"]) for row in rows] == [
        ("final", id) for id in ("g1", "g2", "quiet")
    ]


@pytest.mark.parametrize("language", ["sparql", "xpath"])
@pytest.mark.parametrize("label", ["goal' or '1' = '1", 'x" } UNION { ?segment ?p ?o } #', "$label"])
def test_a_parameter_stays_a_value(engines, language, label):
    assert saved.run(QUESTIONS["events"], {"label": label}, language=language, **engines) == []


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("goals-with-open-rights", {}, "needs the parameter year"),
        ("goals-with-open-rights", {"year": "1998.5"}, "year must be a whole number"),
        ("loud-shots", {"above": "loud"}, "above must be a number"),
        ("loud-shots", {"above": "nan"}, "above must be a number"),
        ("loud-shots", {"over": "1"}, "its parameters are above"),
    ],
)
def test_a_wrong_parameter_is_named(name, given, message):
    with pytest.raises(InputError, match=message):
        QUESTIONS[name].bind(given)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(NotFoundError, match="did you mean loud-shots"):
        QUESTIONS["loud_shot"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_users_add_their_own_and_rows_get_their_times(engines, tmp_path, encoding):
    files = {
        "mine.RQ": "# Title: Café\r\n# parameter: level number = -7.5\r\n"
        "SELECT ?peak { ?peak a tocai:LoudnessPeak ; tocai:loudness ?x FILTER(?x > ?level) }",
        "theirs.xpath": "(: parameter: id text? -- any :)\r\n//*[@tocai:id = $id]/@tocai:kind",
        "broken.rq": "# parameter: level colour\r\nASK {}",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode(encoding))
    questions = saved.library(tmp_path)
    assert questions["mine"].title == "Café"
    rows = saved.run(questions["mine"], {}, **engines)
    assert ("final", "p5", 151, 152) in [tuple(row.values())[:4] for row in rows]
    assert saved.run(questions["theirs"], {"id": "c1"}, **engines)[0] == {
        "description": "closed",
        "segment": "c1",
        "start": 40,
        "end": 44,
        "value": "camera",
    }
    assert saved.run(questions["theirs"], {}, **engines) == []
    with pytest.raises(InputError, match=r"broken\.rq: cannot read the parameter"):
        saved.run(questions["broken"], {}, **engines)


def test_the_manual_lists_the_library():
    page = (Path(__file__).parents[2] / "docs" / "questions.md").read_text("utf-8")
    listed = re.findall(r"^\| `([a-z-]+)` \| (.*) \| (.*) \| (SPARQL.*|XPath) \|$", page, re.MULTILINE)
    assert len(listed) >= 15
    assert [
        (name, title, re.findall(r"`(\w+)`", given), written.lower())
        for name, title, given, written in listed
    ] == [
        (q.name, q.title, [parameter.name for parameter in q.parameters], ", ".join(q.languages))
        for q in QUESTIONS.values()
    ]
