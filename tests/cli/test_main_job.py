import csv
import json
import subprocess
import sys
from pathlib import Path

import av
import opentimelineio
import pytest
import rdflib
from SPARQLWrapper import JSON, SPARQLWrapper

import tocai
from benchmarks.harness import serving
from tests.mpeg7.support import assert_iso_valid
from tocai.mapping.formats import FORMATS

FLAGSHIP_SPARQL = """SELECT ?goal ?start (MAX(?level) AS ?lufs) WHERE {
  ?goal a tocai:Event ; tocai:label "goal" ; tocai:start ?start ; tocai:nearPeak/tocai:loudness ?level
} GROUP BY ?goal ?start ORDER BY DESC(?lufs)"""
FLAGSHIP_XPATH = """for $g in //*[@tocai:kind = 'event'][@tocai:label = 'goal']
return $g[//*[@tocai:kind = 'peak'][@tocai:start <= $g/@tocai:end + 5][@tocai:end >= $g/@tocai:start - 5]]"""


def log_goal(at):
    Path("goals.json").write_text(
        json.dumps({"segments": [{"kind": "event", "label": "goal", "start": at, "end": at}]})
    )


def test_a_logged_goal_in_real_footage_is_found_in_every_language_and_over_http(cli, shared, tmp_path):
    cli("add", shared / "soccer/goal_02.mp4", "--id", "match")
    log_goal(8.6)
    cli("add", "goals.json", "--into", "match")
    [row] = json.loads(cli("query", "goals-with-loudness-peaks", "--format", "json").out)
    assert (row["start"], row["origin"]) == (8.6, "logged")
    assert -30 < row["lufs"] < 0
    assert "00:00:08.600" in cli("query", "goals-with-loudness-peaks").out

    by_sparql = json.loads(cli("query", "--sparql", FLAGSHIP_SPARQL, "--format", "json").out)
    by_xpath = json.loads(cli("query", "--xpath", FLAGSHIP_XPATH, "--format", "json").out)
    assert [found["goal"]["value"] for found in by_sparql["results"]["bindings"]] == [row["goal"]]
    assert [(hit["description"], hit["segment"]) for hit in by_xpath["results"]] == [
        ("match", row["segment"])
    ]

    with serving(tmp_path / "archive") as server:
        client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=JSON)
        client.setQuery(FLAGSHIP_SPARQL)
        assert client.queryAndConvert() == by_sparql
        curl = ["curl", "-sfG", f"{server.url}/xpath", "--data-urlencode", f"query={FLAGSHIP_XPATH}"]
        assert json.loads(subprocess.check_output(curl)) == by_xpath
        cli("remove", "match")
        assert client.queryAndConvert()["results"]["bindings"] == []
        assert json.loads(subprocess.check_output(curl))["results"] == []
        cli("restore", "match")
        assert client.queryAndConvert() == by_sparql


def test_the_demo_finds_its_goal_with_no_log(cli):
    out = cli("demo").out
    assert "detected" in out.partition("Goals with loudness peaks")[2]
    assert "tocai serve" in out


def test_every_format_exports_and_converts_back(cli, match_archive, shared):
    for name, format in FORMATS.items():
        file = f"out{format.extensions[0]}"
        cli("export", "match", "-o", file)
        assert Path(file).read_bytes().decode() == cli("export", "match", "--to", name).out
        assert json.loads(cli("convert", file, "--to", "json").out)["tocai"]
    assert_iso_valid(shared, Path("out.xml").read_bytes())
    assert len(rdflib.Graph().parse("out.ttl")) > 100
    assert tocai.read("out.json").description.by_id == tocai.read("out.xml").description.by_id
    cli("schemas", "add", shared / "xsd/mpeg7/mpeg7-v2.xsd")
    assert "2004" in cli("schemas").out
    assert json.loads(cli("validate", "out.xml", "--format", "json").out)[0]["valid"]


def test_analyze_gives_what_add_stored(cli, match, match_archive):
    cli("analyze", match.path, "--genre", "soccer", "-o", "match.xml")
    with tocai.Archive() as archive:
        assert tocai.read("match.xml").description.segments == archive.description("match").segments


def test_show_list_history_and_search(cli, match, match_archive):
    shown = cli("show", "match", "--highlights", "10").out
    for heading in ("Table of Contents", "Analytical Index", "goal (event)", "Highlights"):
        assert heading in shown
    assert [row["id"] for row in json.loads(cli("list", "--format", "json").out)] == ["match"]
    assert len(cli("history", "match").out.splitlines()) == 2
    shots = list(csv.DictReader(cli("search", "--kind", "shot", "--format", "csv").out.splitlines()))
    assert [float(shot["start"]) for shot in shots[1:]] == [float(cut) for cut in match.truth.cuts]
    assert json.loads(cli("search", "--like", "match#s1", "--format", "json").out)["hits"]


def test_an_answer_becomes_clips_a_timeline_and_a_plot(cli, match, match_archive):
    [goal] = json.loads(cli("query", "goals-with-loudness-peaks", "--format", "json").out)
    [clip] = cli("clips", "goals-with-loudness-peaks", "--before", "1", "--after", "0").out.split()
    with av.open(clip) as container:
        assert container.duration / 1e6 == pytest.approx(goal["end"] - goal["start"] + 1, abs=0.1)
        assert container.streams.audio
    cli("query", "goals-with-loudness-peaks", "-o", "goals.otio")
    [picture], [sound] = opentimelineio.adapters.read_from_file("goals.otio").tracks
    assert picture.media_reference.target_url.startswith("file://") and picture.duration() == sound.duration()
    [item] = picture.markers
    assert item.marked_range.start_time.to_seconds() == pytest.approx(goal["start"], abs=0.04)
    cli("plot", "match")
    assert Path("match.png").read_bytes().startswith(b"\x89PNG")


def test_export_all_backup_reindex_and_check(cli, match_archive, shared):
    cli("add", shared / "catalog/pbcore/simple_description_document.xml", "--id", "MATCH")
    cli("export", "--all", "--to", "dc", "-o", "all")
    assert len({path.name.lower() for path in Path("all").glob("*.xml")}) == 2
    assert (
        len(
            set(
                rdflib.Dataset()
                .parse(data=cli("export", "--all", "--to", "nquads").out, format="nquads")
                .graphs()
            )
        )
        > 2
    )
    cli("backup", "copy")
    cli("reindex", "--archive", "copy")
    assert "no problem" in cli("check", "--archive", "copy").out


@pytest.mark.parametrize("content", [None, b"", b"\x00\x01 not media", b"<Mpeg7><a></Mpeg7>"])
@pytest.mark.parametrize("name", ["bad.mp4", "bad.xml"])
@pytest.mark.parametrize("command", ["add", "analyze", "convert"])
def test_bad_input_gives_one_line_and_changes_nothing(cli, tmp_path, command, name, content):
    if content is not None:
        Path(name).write_bytes(content)
    result = cli(command, name, status=1)
    assert result.out == ""
    [line] = result.err.splitlines()
    assert name in line
    assert not (tmp_path / "archive").exists()


def test_an_output_never_replaces_its_input(cli, match_archive):
    cli("export", "match", "-o", "match.xml")
    before = Path("match.xml").read_bytes()
    cli("convert", "match.xml", "--repair", "--to", "opencast", "-o", "./match.xml", status=1)
    assert Path("match.xml").read_bytes() == before


def test_text_cannot_steer_the_terminal_or_a_spreadsheet(cli):
    Path("a.json").write_text(json.dumps({"title": "=1+1\u009b2J\nred", "duration": 1}))
    cli("add", "a.json")
    assert "\u009b" not in cli("list").out + cli("show", "a").out
    assert ",\"'=1+1" in cli("list", "--format", "csv").out


@pytest.mark.parametrize(
    "call", [[], ["export"], ["export", "a", "--to", "docx"], ["query", "a", "-p", "b"], ["clips"]]
)
def test_a_wrong_call_has_status_2(cli, call):
    assert "usage" in cli(*call, status=2).err


@pytest.mark.parametrize(("call", "spared"), [("--help", {"sqlalchemy"}), ("list", set())])
def test_quick_commands_load_no_heavy_library(match_archive, call, spared):
    command = [sys.executable, "-X", "importtime", "-m", "tocai", call, "--archive", match_archive]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "tocai.cli.main" in loaded
    assert not loaded & {"numpy", "av", "lxml", "rdflib", "fastapi", *spared}


def test_a_pile_of_segments_at_one_time_is_refused_whole_or_in_parts(cli, monkeypatch):
    monkeypatch.setattr("tocai.model.links.MOST_LINKS", 1000)
    events, peaks = ([{"kind": kind, "start": 0, "end": 9}] * 30 for kind in ("event", "peak"))
    for name, segments in {"events": events, "peaks": peaks, "both": events + peaks}.items():
        Path(f"{name}.json").write_text(json.dumps({"segments": segments}))
    cli("add", "events.json")
    for call in (["both.json"], ["peaks.json", "--into", "events"]):
        assert "limit of 1,000" in cli("add", *call, status=1).err


def test_an_event_that_two_people_logged_is_pointed_out(cli, tmp_path):
    logs = {"ann": "0:11,Goal\n0:40,Corner", "bo": "0:12,Corner\n0:30,Goal", "cy": "0:12,Goal"}
    for name, rows in logs.items():
        (tmp_path / f"{name}.csv").write_text(f"Time,Event\n{rows}\n")
    cli("add", "ann.csv")
    assert "one event" not in cli("add", "bo.csv", "--into", "ann").err
    told = cli("add", "cy.csv", "--into", "ann").err
    assert "at 00:00:12.000" in told and "may be one event" in told
