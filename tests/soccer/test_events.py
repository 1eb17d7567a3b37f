import json
from collections import Counter

import av
import numpy as np
import pytest

from benchmarks import soccernet, soccernet_editing, soccernet_labels
from benchmarks.soccer import clips, score
from tests.soccer.made import (
    EMERALD,
    GREEN,
    OLIVE,
    STILL,
    attack,
    close_up,
    found,
    goals,
    pitch,
    play,
    scores,
    span,
)
from tocai.api.demo.programme import render_match
from tocai.extractors.analysis import analyze_media
from tocai.extractors.media.frames import FramePairs
from tocai.extractors.soccer.machines import GOAL, ViewCue, run
from tocai.model import Note, Segment


@pytest.mark.parametrize(
    ("moments", "proposed"),
    [
        ([(1, ViewCue.FAST), (2, ViewCue.FAST), (3, ViewCue.ENDS)], [(2, 3)]),
        ([(1, ViewCue.FAST), (4, ViewCue.STILL), (8, ViewCue.ENDS)], [(1, 8)]),
        ([(1, ViewCue.FAST), (7, ViewCue.ENDS)], []),
        ([(1, ViewCue.FAST), (2, ViewCue.STILL), (6, ViewCue.STILL), (8, ViewCue.ENDS)], []),
        ([(1, ViewCue.STILL), (2, ViewCue.ENDS)], []),
        ([(1, ViewCue.FAST), (2, ViewCue.STILL)], []),
    ],
)
def test_the_papers_machine(moments, proposed):
    assert list(run(GOAL, moments)) == proposed


def test_a_whole_match_has_many_stoppages_and_one_goal():
    replay = attack(4)
    miss = [attack(55), close_up(5), replay, close_up(6)]
    injury = [[*play(40), (3, pitch(0), (0.25, 0, 0)), *play(2)], close_up(75)]
    goal = [attack(55), close_up(15), replay, close_up(3), replay, replay, close_up(15)]
    shots = [*miss * 15, *injury, *goal, *miss * 15]
    gasps = [(80 * number + 58, 7, 4) for number in range(15)]
    assert goals(shots, [*gasps, (1378, 9, 15)]) == [1378]


def test_a_second_roar_is_a_second_goal_and_a_replay_is_not():
    shots = [attack(10), close_up(10), attack(20), close_up(10)]
    assert goals([*shots[:2], attack(4), close_up(10)], [(13, 9, 6)]) == [13]
    assert goals(shots, [(13, 9, 6), (48, 9, 6)]) == [13, 48]


def test_a_goal_is_found_though_the_cut_after_it_was_not():
    assert goals([attack(10) + close_up(20), attack(4), close_up(5)], [(13, 9, 6)]) == [13]


def test_a_clearance_is_no_goal():
    clearance = [(5, pitch(0.2), STILL), (3, pitch(0.2), (-0.25, 0, 0))]
    assert goals([clearance, close_up(10)], [(7, 9, 6)]) == []


def test_each_goal_of_a_long_reel_is_found():
    reel = [shot for grass in (GREEN, OLIVE, EMERALD) * 6 for shot in (attack(14, grass), close_up(5))]
    assert goals(reel) == [17 + 24 * number for number in range(18)]


def test_an_attack_that_the_editor_leaves_needs_a_roar():
    reel = [attack(10), [*play(20, OLIVE)]]
    assert goals(reel) == []
    assert goals(reel, [(12, 9, 3)]) == [13]


def test_a_recording_may_end_soon_after_its_goal():
    assert goals([attack(200), close_up(6)]) == [203]


def test_a_glimpse_of_grass_in_a_film_is_no_goal():
    assert goals([close_up(60), attack(1), close_up(60)]) == []


def test_play_that_goes_on_is_no_goal():
    assert goals([attack(10), close_up(4), play(20)]) == []


def test_replays_are_tied_to_their_goal():
    shots = [
        attack(10),
        close_up(12),
        attack(2),
        close_up(6),
        close_up(4),
        play(20),
        close_up(3),
        close_up(5),
        play(9),
    ]
    goal, replay, of_a_foul = found(shots, [(13, 9, 6)], wipes=[27, 40, 67, 72])
    assert (replay.kind, replay.label, replay.span) == ("segment", "replay", span(27, 40))
    assert replay.evidence == (goal.id, "t27", "t40")
    assert replay.id in goal.evidence
    assert (of_a_foul.span, of_a_foul.evidence) == (span(67, 72), ("t67", "t72"))


def test_a_wide_view_straight_after_an_attack_is_no_replay_of_it():
    assert goals([attack(20), attack(5), close_up(8)]) == [33]


def test_long_takes_after_the_celebration_are_replays_unless_the_graphic_is_on():
    shots = [attack(10), close_up(9), close_up(9), close_up(8), close_up(3), attack(2), close_up(3)]
    assert [each.span for each in found(shots)[1:]] == [span(33, 41), span(44, 51)]
    assert found(shots, screen_text=scores(0, "0-0", 19, "1-0", 54))[1:] == []


def test_replays_are_known_by_slow_motion_or_a_missing_graphic():
    shots = [play(20), close_up(4), close_up(6), play(20)]
    times = np.arange(0, 50, 0.04)
    changes = np.where((times > 24) & (times < 30) & (np.arange(len(times)) % 2 == 0), 0.001, 0.02)
    assert found(shots) == []
    assert [each.span for each in found(shots, pairs=FramePairs(times, changes, changes))] == [span(24, 30)]
    hidden = scores(0, "0-0", 24, None, 32, "0-0", 50)
    assert [each.span for each in found(shots, screen_text=hidden)] == [span(24, 30)]


@pytest.mark.parametrize(
    ("layer", "segment", "counts"),
    [
        ("transcript", Segment("w", "segment", span(13, 16), "caption", notes=(Note("¡Goool!"),)), True),
        (
            "transcript",
            Segment("w", "segment", span(13, 16), "caption", notes=(Note("A goal kick."),)),
            False,
        ),
        ("pictures", Segment("w", "depiction", span(17, 19), "embrace", confidence=0.99), True),
        ("pictures", Segment("w", "depiction", span(17, 19), "embrace", confidence=0.7), False),
        ("audio", Segment("w", "audio", span(13, 20), "cheering"), True),
        ("audio", Segment("w", "audio", span(0, 20), "cheering"), False),
    ],
)
def test_other_layers_are_evidence(layer, segment, counts):
    shots = [attack(10), close_up(8)]
    (alone,), (goal,) = found(shots), found(shots, **{layer: [segment]})
    assert (goal.confidence > alone.confidence, "w" in goal.evidence) == (counts, counts)


def test_the_demo_plays_in_browsers_and_its_goal_is_found(match):
    truth = match.truth
    with av.open(str(match.path)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].pix_fmt == "yuv420p"
    description = analyze_media(match.path, genre="soccer").description
    assert tuple(shot.span.start for shot in description.of_kind("shot")[1:]) == truth.cuts
    (goal,) = description.of_kind("event")
    assert goal.label == "goal"
    assert goal.span.holds(truth.goals[0])
    assert goal.confidence > 0.9
    kinds = {description.by_id[id_].kind for id_ in goal.evidence}
    assert kinds >= {"shot", "transition", "camera", "peak", "segment"}


@pytest.mark.parametrize("leftward", [False, True])
def test_corner_and_penalty_among_other_play(tmp_path, leftward):
    plays = ["miss", "corner", "foul", "penalty", "midfield"]
    truth = render_match(tmp_path / "match.mp4", plays, size=(256, 144), rate=12, leftward=leftward)
    kinds = ("corner", "penalty") if leftward else ("corner",)
    settings = {"set-pieces": "all"} if leftward else None
    description = analyze_media(tmp_path / "match.mp4", genre="soccer", settings=settings).description
    expected = {(kind, "found" if kind in kinds else "missed"): 1 for kind in ("corner", "penalty")}
    assert score(description.of_kind("event"), truth.events) == expected


def test_real_clips(shared):
    counts = Counter()
    names = (
        "goal_02",
        "goal_04",
        "goal_05",
        "goal_07",
        "goal_105",
        "goal_113",
        "play_02",
        "play_05",
        "play_102",
    )
    for clip, true in (each for each in clips(set_aside=False) if each[0].stem in names):
        counts += score(analyze_media(clip, genre="soccer").description.of_kind("event"), true)
    assert counts == {("goal", "found"): 6}


def test_whole_matches_from_their_labels(shared):
    scored = soccernet_labels.halves(set_aside=True)[:40]
    true = sum(len(half.times_of("Goal")) for half in scored)
    for has_graphic, least in ((False, 0.75), (True, 0.93)):
        truths = [truth for _, truth in soccernet_editing.goals(scored, has_graphic=has_graphic)]
        assert sum(truths) >= least * true
        assert truths.count(False) <= 1.5 * len(scored) / 2


def test_soccernet_labels_of_both_editions(tmp_path):
    second = [
        {"gameTime": "1 - 12:34", "label": "Goal", "position": "754200", "visibility": "visible"},
        {"gameTime": "1 - 20:00", "label": "Corner", "position": "1200000", "visibility": "not shown"},
        {"gameTime": "2 - 00:09", "label": "Penalty", "position": "9000", "visibility": "visible"},
        {"gameTime": "2 - 01:00", "label": "Throw-in", "position": "60000", "visibility": "visible"},
    ]
    first = [{"gameTime": "2 - 46:05", "label": "soccer-ball", "team": "home"}]
    for match, name, notes, size in (
        ("a", "Labels-v2.json", second, "_720p"),
        ("b", "Labels.json", first, ""),
    ):
        (tmp_path / match).mkdir()
        (tmp_path / match / name).write_text(json.dumps({"annotations": notes}))
        for half in (1, 2):
            (tmp_path / match / f"{half}{size}.mkv").touch()
    assert [(video.name, events) for video, events in soccernet.halves(tmp_path)] == [
        ("1_720p.mkv", [("goal", 754.2)]),
        ("2_720p.mkv", [("penalty", 9.0)]),
        ("1.mkv", []),
        ("2.mkv", [("goal", 2765.0)]),
    ]
