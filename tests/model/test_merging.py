from dataclasses import replace

import pytest

from tests.model.programmes import analysis, span, times
from tocai.model import Description, Entity, Metadata, Relation, Rights, Segment, Term, Title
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
