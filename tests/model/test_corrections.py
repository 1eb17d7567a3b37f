from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.programmes import analysis, span, times
from tocai.model import Move, Segment, Series
from tocai.model import corrections as correct
from tocai.model.merging import with_analysis


def moved(description, id_, start, end):
    segment = description.by_id[id_]
    return correct.changed(description, segment, replace(segment, span=span(start, end)))


def test_a_moved_boundary_takes_the_neighbour_the_scenes_and_the_cut_with_it():
    result = moved(analysis(), "s3", 20, 31)
    assert times(result, "shot")[2:4] == [(20, 31), (31, 40)]
    assert times(result, "scene") == [(0, 31), (31, 60)]
    assert [start for start, _ in times(result, "transition")] == [10, 20, 31, 40, 50]


def test_a_boundary_cannot_swallow_a_neighbour():
    with pytest.raises(ValueError, match="nothing of the shot 's2'"):
        moved(analysis(), "s1", 0, 25)


def test_merging_across_scenes_moves_the_scene_boundary():
    before = analysis()
    result = correct.merged_with_next(before, before.by_id["s3"])
    assert times(result, "scene") == [(0, 40), (40, 60)]
    assert result.by_id["s3"].loudness == -26.5
    assert (30, 30) not in times(result, "transition")


@pytest.mark.parametrize("start", [23, 50])
def test_a_moved_goal_is_not_found_again(start):
    again = with_analysis(moved(analysis(), "e1", start, start + 2), analysis())
    assert times(again, "event") == [(start, start + 2)]


def test_a_removed_goal_stays_removed_and_an_added_one_stays():
    before = analysis()
    edited = correct.removed(before, before.by_id["e1"])
    edited = correct.added(edited, Segment("e1", "event", span(50, 51), "corner"))
    again = with_analysis(edited, analysis(goals=(23, 40)))
    assert [(e.label, e.span.start, again.origin(e)) for e in again.of_kind("event")] == [
        ("goal", 40, "detected"),
        ("corner", 50, "logged"),
    ]


def test_a_segment_cannot_be_put_inside_its_own_child():
    before = analysis()
    with pytest.raises(ValueError, match="inside itself"):
        correct.changed(before, before.by_id["sc1"], replace(before.by_id["sc1"], parent="s1"))


def assert_sound(description):
    for kind in ("shot", "scene"):
        spans = times(description, kind)
        assert (spans[0][0], spans[-1][1]) == (0, 60)
        assert all(one[1] == other[0] for one, other in pairwise(spans))
    assert len(description.by_id) == len(description.segments)
    for segment in description.segments:
        assert set(segment.evidence) <= description.by_id.keys()
        assert segment.parent is None or description.by_id[segment.parent].span.covers(segment.span)


steps = st.tuples(st.sampled_from(["split", "merge", "move"]), st.integers(0, 20), st.integers(1, 59))


@settings(max_examples=150)
@given(st.lists(steps, max_size=8))
def test_shots_tile_through_any_edits_and_analysing_again_undoes_none(edits):
    description = analysis()
    for action, index, at in edits:
        shots = description.of_kind("shot")
        shot = shots[index % len(shots)]
        try:
            if action == "split":
                description = correct.split(description, shot, Fraction(at))
            elif action == "merge":
                description = correct.merged_with_next(description, shot)
            elif at <= shot.span.end or shot is not shots[-1]:
                description = moved(description, shot.id, shot.span.start, at)
        except ValueError:
            continue
    again = with_analysis(description, analysis())
    for result in (description, again, with_analysis(description, analysis(cuts=(7, 30, 45)))):
        assert_sound(result)
    for kind in ("shot", "scene", "transition"):
        assert times(again, kind) == times(description, kind)
    assert [start for start, _ in times(again, "transition")] == [start for start, _ in times(again, "shot")][
        1:
    ]


def test_a_goal_relabelled_and_then_moved_is_not_found_again():
    before = analysis()
    saved = correct.changed(before, before.by_id["e1"], replace(before.by_id["e1"], label="save"))
    assert times(with_analysis(moved(saved, "e1", 50, 52), analysis()), "event") == [(50, 52)]


@pytest.mark.parametrize(("id_", "verdicts"), [("s1", ["accepted", None]), ("e1", ["rejected", None])])
def test_taking_back_a_verdict_leaves_a_correction(id_, verdicts):
    description = moved(analysis(), id_, 0, 11)
    for verdict in verdicts:
        description = correct.reviewed(description, description.by_id[id_], verdict)
    assert description.by_id[id_].review == "corrected"


@pytest.mark.parametrize(("quiet", "expected"), [(-45.0, -48.0), (-70.0, None)])
def test_the_parts_of_a_split_shot_get_their_own_loudness(quiet, expected):
    curve = Series("momentary", Fraction(1), (-26.0,) * 5 + (quiet,) * 55)
    before = replace(analysis(), series=(curve,))
    result = correct.split(before, before.by_id["s1"], Fraction(5))
    assert [shot.loudness for shot in result.of_kind("shot")[:2]] == [-29.0, expected]


def test_the_parts_of_a_split_shot_get_their_own_camera_moves():
    moves = (Move("static", 0.6), Move("pan-left", 0.4, 0.8))
    shot = Segment("s", "shot", span(0, 10), moves=moves, speed=0.08)
    still = Segment("c1", "camera", span(0, 6), "static", speed=0.0)
    pan = Segment("c2", "camera", span(6, 10), "pan-left", speed=0.2)
    before = replace(analysis(), segments=(shot, still, pan))

    def parts(at):
        return [
            (each.moves, each.speed) for each in correct.split(before, shot, Fraction(at)).of_kind("shot")
        ]

    assert parts(6) == [((Move("static", 1),), 0), ((Move("pan-left", 1, 0.8),), 0.2)]
    assert parts(8) == [
        ((Move("static", 0.75), Move("pan-left", 0.25, 0.4)), 0.05),
        ((Move("pan-left", 1, 0.4),), 0.2),
    ]


@pytest.mark.parametrize("id_, start, end", [("s1", 2, 10), ("s6", 50, 57), ("sc1", 2, 30), ("sc2", 30, 57)])
def test_what_is_trimmed_off_the_programmes_ends_stays_in_a_shot_and_a_scene(id_, start, end):
    result = moved(analysis(), id_, start, end)
    for description in (result, with_analysis(result, analysis())):
        assert_sound(description)
        assert description.by_id[id_].span == span(start, end)
        assert [start for start, _ in times(description, "transition")] == [
            start for start, _ in times(description, "shot")[1:]
        ]
