from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.programmes import analysis, span, times
from tocai.model import Description, Entity, Metadata, Relation, Rights, Segment, Term, Title
from tocai.model import corrections as correct
from tocai.model.merging import with_analysis, with_metadata, with_source


def log(*starts):
    return Description(
        segments=tuple(Segment(f"e{n}", "event", span(t, t), "goal") for n, t in enumerate(starts, 1))
    )


def record(title="Cup final", rights="Closed"):
    return Description(
        metadata=Metadata(titles=(Title(title),), rights=(Rights(rights),), genres=(Term("Sport"),))
    )


def test_a_logged_goal_supersedes_the_detected_one_near_it_and_gets_its_own_id():
    result = with_source(analysis(goals=(22, 50)), log(20), "goals.csv")
    assert [(e.id, result.origin(e)) for e in result.of_kind("event")] == [
        ("e1-2", "logged"),
        ("e2", "detected"),
    ]


def test_a_source_again_replaces_its_own_layer_alone():
    result = with_source(with_source(analysis(goals=()), log(5), "a.csv"), log(15), "b.csv")
    assert times(with_source(result, log(40), "a.csv"), "event") == [(15, 15), (40, 40)]
    assert set(with_source(result, log(5), "a.csv").segments) == set(result.segments)


def test_a_source_named_like_a_machine_layer_leaves_that_layer():
    assert len(with_source(analysis(), log(5), "shots").of_kind("shot")) == 6


@pytest.mark.parametrize("start", [-1, 61])
def test_a_time_outside_the_media_is_refused(start):
    with pytest.raises(ValueError, match="outside the media"):
        with_source(analysis(), log(start), "goals.csv")


def test_a_new_version_of_a_record_takes_back_its_own_statements_only():
    start = replace(analysis(), metadata=Metadata(titles=(Title("tape 7"),), genres=(Term("Sport"),)))
    first = with_source(start, record(), "record.xml")
    second = with_source(first, Description(metadata=Metadata(rights=(Rights("Open"),))), "record.xml")
    assert first.title == "Cup final"
    assert second.metadata == replace(start.metadata, rights=(Rights("Open"),))


def test_a_persons_title_outlives_the_record_and_the_analysis():
    tagged = replace(analysis(), metadata=Metadata(titles=(Title("tape 7"),)))
    merged = with_source(tagged, record(), "record.xml")
    edited = with_metadata(merged, replace(merged.metadata, titles=(Title("The 1998 final"),)))
    assert with_analysis(with_source(edited, record(), "record.xml"), tagged).metadata == edited.metadata
    assert with_source(edited, record("Final"), "record.xml").title == "The 1998 final"


def test_relations_follow_renamed_segments_and_are_not_doubled():
    incoming = replace(
        log(5), entities=(Entity("s1", "person", "Number 9"),), relations=(Relation("s1", "in", "e1"),)
    )
    result = with_source(with_source(analysis(), incoming, "log.json"), incoming, "log.json")
    assert result.relations == (Relation("s1-2", "in", "e1-2"),)
    assert [entity.id for entity in result.entities] == ["s1-2"]


def busy_log():
    """Entries that overlap, nest or lie close together."""
    return Description(
        segments=(
            Segment("half", "segment", span(0, 30), "chapter"),
            Segment("a", "segment", span(0, 10), "caption", parent="half"),
            Segment("b", "segment", span(10, 30), "caption", parent="half"),
            Segment("act", "scene", span(30, 60)),
            Segment("part", "scene", span(30, 40), parent="act"),
            Segment("f1", "event", span(5, 6), "foul"),
            Segment("f2", "event", span(8, 9), "foul"),
            Segment("card", "event", span(5, 6), "card"),
            Segment("e1", "segment", None, "still"),
        )
    )


edits = st.tuples(
    st.sampled_from(["accept", "remove", "relabel", "nudge", "split", "merge"]),
    st.integers(0, 20),
    st.integers(-9, 9),
)


@settings(max_examples=100)
@given(st.lists(edits, max_size=5))
def test_after_any_corrections_the_same_source_again_changes_nothing(steps):
    description = with_source(analysis(), busy_log(), "log.json")
    for action, index, by in steps:
        own = [segment for segment in description.standing if segment.layer == "log.json"]
        one = own[index % len(own)]
        with suppress(ValueError):
            if action in ("accept", "remove"):
                description = correct.reviewed(
                    description, one, "accepted" if action == "accept" else "rejected"
                )
            elif action == "relabel":
                description = correct.changed(description, one, replace(one, label="foul"))
            elif action == "merge":
                description = correct.merged_with_next(description, one)
            elif one.span and action == "split":
                description = correct.split(description, one, one.span.start + abs(by))
            elif one.span:
                moved = span(one.span.start + by, one.span.end + by)
                description = correct.changed(description, one, replace(one, span=moved))

    def findings(description):
        return Counter((s.kind, s.label, s.span) for s in description.standing)

    assert findings(with_source(description, busy_log(), "log.json")) == findings(description)


def test_an_accepted_entry_keeps_its_children_and_admits_a_new_neighbour():
    description = with_source(analysis(), busy_log(), "log.json")
    for id_ in ("half", "f1"):
        description = correct.reviewed(description, description.by_id[id_], "accepted")
    longer = Description(segments=(*busy_log().segments, Segment("f3", "event", span(6, 7), "foul")))
    result = with_source(description, longer, "log.json")
    assert result.by_id.keys() == {*description.by_id, "f3"}
    assert result.by_id["a"].parent == "half"


def test_a_source_may_lengthen_a_programme_whose_length_only_it_gave():
    first = with_source(Description(), replace(log(5), duration=10), "log.json")
    assert with_source(first, replace(log(15), duration=20), "log.json").duration == 20
    with pytest.raises(ValueError, match="outside the media"):
        with_source(first, replace(log(15), duration=20), "other.json")
