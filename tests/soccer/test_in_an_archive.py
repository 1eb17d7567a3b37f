"""The demo's match, its score graphic read later, and what users then ask and export."""

import shutil
from dataclasses import replace
from importlib.util import find_spec

import pytest

import tocai
from tests.soccer.made import span
from tests.support import require
from tocai.model import Description, Layer, Segment
from tocai.model.layering import replace_layers


@pytest.fixture(scope="module")
def archive(match, tmp_path_factory):
    require(find_spec("rapidocr") and find_spec("onnxruntime"), "the extra `content`")
    with tocai.Archive(
        shutil.copytree(match.archive, tmp_path_factory.mktemp("read") / "archive")
    ) as archive:
        archive.edit("match").remove("r1")
        archive.edit("match").change("e1", review="accepted")
        [outcome] = archive.add(match.path, with_layers="screen-text")
        assert outcome.status == "updated"
        yield archive


@pytest.mark.parametrize(
    ("changes", "then"),
    [
        ({"span": span(12, 14)}, ("ARS", "1-0", "23")),
        ({"team": "Arsenal"}, ("Arsenal", "1-0", "23")),
        ({"match_minute": None}, ("ARS", "1-0", None)),
        ({"span": span(60, 62)}, (None, None, "23")),
        ({"label": "miss"}, (None, None, "23")),
    ],
)
def test_a_corrected_goal_gains_only_what_it_never_had(changes, then):
    layer = Layer("events", "detected")
    first = Segment("e1", "event", span(10, 12), "goal", layer="events", match_minute="23")
    kept = replace(first, review="corrected", **changes), replace(first, id="e1-was", review="rejected")
    again = replace(first, team="ARS", score="1-0")
    description, _ = replace_layers(Description(layers=(layer,), segments=kept), [layer], [again])
    assert [(each.team, each.score, each.match_minute) for each in description.standing] == [then]


def facts(archive):
    return [(e.team, e.score, e.match_minute) for e in archive.description("match").of_kind("event")]


def test_events_are_found_again_and_a_correction_stays(archive):
    description = archive.description("match")
    assert facts(archive) == [("RED", "1-0", "1")]
    assert [each.review for each in description.segments if each.label == "replay"] == ["rejected"]
    assert "text" in {description.by_id[id_].kind for id_ in description.of_kind("event")[0].evidence}


def test_the_stored_lines_serve_a_later_analysis(archive, match):
    assert archive.add(match.path, genre="soccer", with_layers="screen-text")[0].status == "skipped"
    [outcome] = archive.add(match.path, genre="soccer", settings={"set-pieces": "all"})
    assert "events" in outcome.message
    assert "screen-text" not in outcome.message
    test_events_are_found_again_and_a_correction_stays(archive)


@pytest.mark.parametrize("language", ["sparql", "xpath"])
def test_questions_give_team_score_and_minute(archive, language):
    [row] = archive.queries.answer("goals", {}, language)
    assert (row["team"], row["score"], row["minute"]) == ("RED", "1-0", "1")


@pytest.mark.parametrize("format", ["webvtt", "srt", "iiif", "otio"])
def test_timelines_show_them_and_come_back_unchanged(archive, tmp_path, format):
    data = archive.export("match", format).data
    assert b"goal (RED, 1-0, 1')" in data
    (file := tmp_path / f"match.{format}").write_bytes(data)
    if format != "srt":  # it has no place for our mark
        assert archive.add(file)[0].status == "skipped"


@pytest.mark.parametrize("format", ["eaf", "pbcore", "ebucore"])
def test_records_and_annotations_carry_them_as_fields(archive, tmp_path, format):
    (file := tmp_path / "match.xml").write_bytes(archive.export("match", format).data)
    [goal] = tocai.read(file).description.of_kind("event")
    assert (goal.team, goal.score, goal.match_minute) == ("RED", "1-0", "1")


def test_a_log_by_match_clock_needs_no_kickoff(archive, tmp_path):
    (log := tmp_path / "log.csv").write_text("Half,Time,Event\n1,0:13,Shot\n")
    archive.add(log, into="match")
    [shot] = (each for each in archive.description("match").of_kind("event") if each.label != "goal")
    assert float(shot.span.start) == pytest.approx(13, abs=1)
    archive.undo("match")
