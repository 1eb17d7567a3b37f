from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tests.model.programmes import analysis
from tocai.model import Description, Entity, Relation, Segment
from tocai.model.contents import analytical_index, table_of_contents
from tocai.model.highlights import highlights


def index(description, order=None):
    return {item.name: [s.id for s in item.segments] for item in analytical_index(description, order)}


def test_shots_stand_under_their_scenes():
    contents = table_of_contents(analysis())
    assert [[shot.segment.id for shot in scene.children] for scene in contents] == [
        ["s1", "s2", "s3"],
        ["s4", "s5", "s6"],
    ]


def test_each_ordering_key_puts_its_highest_first():
    description = analysis(goals=(2, 22, 52))
    assert index(description)["goal"] == ["e2", "e3", "e1"]
    assert index(description, "motion")["goal"] == ["e1", "e2", "e3"]
    assert index(description, "loudness")["green"][0] == "s6"


def test_people_are_key_items_of_the_segments_that_show_them():
    description = replace(
        analysis(),
        entities=(Entity("who", "person", "The referee"),),
        relations=(Relation("who", "in", "s4"),),
    )
    assert index(description)["The referee"] == ["s4"]


@given(st.integers(1, 70))
def test_highlights_fill_their_length_with_the_goal_first_and_nothing_twice(seconds):
    clips = highlights(analysis(), Fraction(seconds)).clips
    assert min(seconds, 45) - 2 < sum(clip.span.duration for clip in clips) <= seconds
    assert any(clip.span.holds(22) for clip in clips)
    assert all(one.span.end <= other.span.start for one, other in pairwise(clips))


def test_contents_of_any_depth_list_every_segment():
    chain = [Segment(f"s{n}", "segment", None, parent=f"s{n - 1}" if n else None) for n in range(3000)]
    headings, depth = table_of_contents(Description(segments=tuple(chain))), 0
    while len(headings) == 1:
        headings, depth = headings[0].children, depth + 1
    assert depth + len(headings) == 3000
