import csv
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

import tocai
from tests.server.serving import TOKEN, WRITER, on_loopback
from tocai.cli.main import main
from tocai.errors import QueryLimitError
from tocai.server.running import configured
from tocai.server.settings import ServerSettings
from tocai.workers.cancelling import cancellation

ROWS = 4
GOAL = "?segment tocai:label 'goal' ; ma:isFragmentOf ?programme"
ENDLESS = {
    "xpath": "sum(for $a in 1 to 2000000, $b in 1 to 2000000 return ($a * $b) mod 7)",
    "sparql": "SELECT (SUM(RAND()) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    with tocai.Archive(folder / "archive") as archive:
        for id, level in (("a", -12), ("b", -6)):
            shots = [{"kind": "shot", "start": n, "end": n + 1, "loudness": level + n} for n in range(5)]
            event = {
                "id": "e1",
                "kind": "event",
                "label": {"a": "goal", "b": "foul"}[id],
                "start": 1,
                "end": 2,
            }
            event |= {"text": "=1+1", "loudness": -20}
            (folder / f"{id}.json").write_text(
                json.dumps({"title": f"Match {id}", "segments": [*shots, event]})
            )
            archive.add(folder / f"{id}.json")
    return folder / "archive"


@pytest.fixture(scope="module")
def client(folder):
    """A query that is not cancelled would outlast the client's patience."""
    with (
        tocai.Archive(folder, limits=tocai.Limits(rows=ROWS, seconds=600)) as archive,
        on_loopback(configured(archive, ServerSettings(token=TOKEN, public=True), lifespan="off")) as url,
        httpx2.Client(base_url=url, headers=WRITER, timeout=90) as client,
    ):
        yield client


def table(client, text, language="sparql", **draft):
    reply = client.post("/api/queries?format=table", json={"language": language, "text": text, **draft})
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sparql", f"SELECT ?segment ('mine' AS ?description) (1998 AS ?start) {{ {GOAL} }}"),
        (
            "xpath",
            "//*[@tocai:label = 'goal'] ! map {'segment': @tocai:id, 'description': 'mine', 'start': 1998}",
        ),
    ],
)
def test_a_column_keeps_its_own_values_whatever_its_name(client, language, text):
    answer = table(client, text, language)
    assert answer["rows"] == [
        {"tocai:description": "a", "description": "mine", "segment": "e1", "start": 1998, "end": 2}
    ]
    assert answer["moments"] == [
        {"description": "a", "segment": "e1", "kind": "event", "label": "goal", "start": 1, "end": 2}
    ]
    assert (answer["times"], answer["titles"]) == (["end"], {"a": "Match a"})


@pytest.mark.parametrize(("start", "times"), [("1.5e0", ["start"]), ("1998", []), ("'1998'", [])])
def test_with_no_segment_only_a_double_is_a_time(client, start, times):
    assert table(client, f"map {{'start': {start}}}", "xpath")["times"] == times


def test_rows_with_a_description_of_their_own_can_be_cut(folder):
    with tocai.Archive(folder) as archive:
        text = f"SELECT ?segment ('b' AS ?description) {{ {GOAL} }}"
        [excerpt] = archive.excerpts(archive.queries.answer_draft(text, "sparql", {}))
    assert [segment.label for segment in excerpt.segments] == ["goal"]


def test_the_command_shows_only_times_as_times_and_rounds_nothing(folder, capfd):
    text = f"SELECT ?segment (1998.5e0 AS ?start) ?end (0.123456789012e0 AS ?n) {{ {GOAL} ; tocai:end ?end }}"
    main(["query", "--archive", str(folder), "--sparql", text])
    assert capfd.readouterr().out.splitlines()[1].split()[1:] == ["1998.5", "00:00:02.000", "0.123456789012"]


def test_values_are_spelt_as_their_language_has_them(client):
    text = "//*[@tocai:label = 'goal'] ! (true(), [1, 'é'], 9007199254740993, 12345678901234567890123)"
    answer = table(client, text, "xpath")
    spelt = ["true", '[1,"é"]', "9007199254740993", "12345678901234567890123"]
    assert [row["value"] for row in answer["rows"]] == [True, [1, "é"], *spelt[2:]]
    for written in (answer["csv"], client.get("/xpath", params={"query": text, "format": "csv"}).text):
        assert [row["value"] for row in csv.DictReader(io.StringIO(written))] == spelt
    [row] = table(client, "SELECT (12345678901234567890123 AS ?long) (1e0 / 0 AS ?endless) {}")["rows"]
    assert row == {"long": spelt[3], "endless": "INF"}
    long = "12345678901234567.5"
    assert table(client, f"SELECT ({long} AS ?a) (1.5 AS ?b) {{}}")["rows"] == [{"a": long, "b": 1.5}]
    rows = table(client, f"//*[@tocai:label = 'goal'] ! ({long}, 1.5, 1e30)", "xpath")["rows"]
    assert [row["value"] for row in rows] == [long, 1.5, 1e30]


@pytest.mark.parametrize(("engine", "extra"), [("sql", ""), ("store", "FILTER(MD5(?x) != '')")])
def test_the_protocols_csv_runs_no_formula(client, engine, extra):
    text = f"SELECT ?x ?lufs {{ ?s tocai:text ?x ; tocai:loudness ?lufs {extra} }} LIMIT 1"
    reply = client.get("/sparql", params={"query": text}, headers={"Accept": "text/csv"})
    [row] = csv.DictReader(io.StringIO(reply.text))
    assert (row["x"], float(row["lufs"]), reply.headers["x-tocai-engine"]) == ("'=1+1", -20, engine)


@pytest.mark.parametrize("language", ["sparql", "xpath"])
def test_a_cut_answer_has_the_first_rows_and_staff_may_have_all(client, language):
    address = f"/api/queries/loud-shots?language={language}"
    first, whole = client.get(address), client.get(f"{address}&all_rows=true")
    assert [row["lufs"] for row in whole.json()] == [-2, -3, -4, -5, -6, -8, -9, -10, -11, -12]
    assert first.json() == whole.json()[:ROWS]
    assert [reply.headers.get("x-tocai-truncated") for reply in (first, whole)] == ["true", None]
    assert httpx2.get(f"{client.base_url}{address}&all_rows=true").status_code == 401


@pytest.mark.parametrize("saved", ["events", None])
def test_a_value_is_bound_though_no_comment_declares_it(client, saved):
    text = "SELECT ?segment { ?segment tocai:label ?label }"
    answer = table(client, text, saved=saved, parameters={"label": "foul", "unused": "1"})
    assert [row["description"] for row in answer["rows"]] == ["b"]


def test_a_form_has_the_units_and_the_archives_own_values(client):
    text = (
        "# title: Mine\n# parameter: id text from programme\n# parameter: side text from left|right = left\n"
        "# parameter: above number in LUFS = -14 -- a level in dB\nASK { ?s tocai:label ?label }"
    )
    form = client.post(
        "/api/queries/form", json={"language": "sparql", "text": text, "saved": "events"}
    ).json()
    assert form["title"] == "Mine"
    assert [
        (one["name"], one["unit"], [name for _, name in one["choices"]]) for one in form["parameters"]
    ] == [
        ("label", None, ["goal", "corner", "penalty", "foul"]),
        ("id", None, ["Match a (a)", "Match b (b)"]),
        ("side", None, ["left", "right"]),
        ("above", "LUFS", []),
    ]


def test_either_database_gives_menus_and_finds_what_rows_are_about(location, folder):
    with tocai.Archive(location) as archive:
        archive.add(folder.with_name("b.json"))
        text = "".join(f"# parameter: {menu} text from {menu}\n" for menu in ("event", "programme", "year"))
        menus = map(archive.queries.choices, archive.queries.draft(text, "sparql").parameters)
        assert [[choice.value for choice in menu][-1:] for menu in menus] == [["foul"], ["b"], []]
        rows = [{"description": id, "segment": "e1"} for id in ("b", "other", "\0")]
        assert [each and each.label for each in archive.queries.context_of(rows).moments] == [
            "foul",
            None,
            None,
        ]


@pytest.mark.parametrize(("language", "workers"), [("xpath", 3), ("sparql", 4)])
def test_abandoned_queries_make_way_for_the_next(client, language, workers):
    def abandon(_):
        with pytest.raises(httpx2.ReadTimeout):
            client.post("/api/queries", json={"language": language, "text": ENDLESS[language]}, timeout=1)

    quick = {"xpath": "1", "sparql": "SELECT (MD5('a') AS ?x) {}"}[language]
    table(client, quick, language)  # builds the index, which is not cancelled
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(abandon, range(workers)))
    assert table(client, quick, language)["rows"]


def test_postgresql_stops_a_cancelled_query(postgres_url, folder):
    import psycopg

    def until_waiting(count):
        waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'segments'::regclass AND NOT granted"
        for _ in range(600):
            if locker.execute(waiting).fetchone() == (count,):
                return
            time.sleep(0.05)
        raise AssertionError(f"never were {count} waiting")

    with (
        tocai.Archive(postgres_url, limits=tocai.Limits(seconds=600)) as archive,
        psycopg.connect(postgres_url) as locker,
        ThreadPoolExecutor(1) as watcher,
        cancellation() as cancelled,
    ):
        archive.add(folder.with_name("b.json"))
        query = "SELECT ?label { ?segment tocai:label ?label }"
        assert len(archive.sparql(query)) == 1
        locker.execute("LOCK segments")
        watcher.submit(until_waiting, 1).add_done_callback(lambda _: cancelled.set())
        with pytest.raises(QueryLimitError, match="cancelled"):
            archive.sparql(query)
        until_waiting(0)
