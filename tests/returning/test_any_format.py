"""Exports that come back, in every format that carries segments."""

from dataclasses import replace
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.samples import read
from tests.model.programmes import analysis
from tests.returning.films import (
    ANALYSED,
    CAPTIONED,
    FILM,
    TIMELINES,
    WHOLE,
    back,
    difference,
    edited_as,
    exported,
    on_frames,
    returned,
    span,
    stated,
)
from tests.strategies import descriptions
from tocai import model as m
from tocai.mapping.document import Document
from tocai.model import corrections
from tocai.model.amending.programme import EXCERPT
from tocai.model.layering import renamed
from tocai.model.merging import with_analysis, with_metadata

CUES = ("webvtt", "srt")
ALL = (*TIMELINES, *WHOLE, *CUES, "webvtt-chapters", "iiif", "opencast", "pbcore", "ebucore")


def stored(description):
    return replace(Document.from_description(description).description, id=description.id)


def changed(description, id, **fields):
    return corrections.changed(description, description.by_id[id], replace(description.by_id[id], **fields))


def merged(description, id):
    return corrections.merged_with_next(description, description.by_id[id])


def removed(description, id):
    return corrections.removed(description, description.by_id[id])


def split(description, id, at):
    return corrections.split(description, description.by_id[id], on_frames(at))


def excerpt(description, *ids):
    absent = dict.fromkeys(description.by_id.keys() - set(ids))
    segments = tuple(renamed(description.by_id[id], absent) for id in ids)
    return replace(description, segments=segments, layers=(*description.layers, EXCERPT))


@pytest.mark.parametrize("format", ALL)
def test_an_export_changes_nothing_even_after_later_corrections(format):
    for film in map(stored, (FILM, CAPTIONED)):
        data = exported(film, format)
        assert back(data, film) == (film, (), ())
        later = changed(removed(split(merged(film, "s1"), "s5", 45), "e2"), "sc1", label="story")
        later = with_metadata(later, m.Metadata(titles=(m.Title("Port"),)))
        assert back(data, later, film) == (later, (), ())


@pytest.mark.parametrize("format", [*TIMELINES, "json", "turtle", "iiif", *CUES])
@pytest.mark.parametrize("ids", [("e1", "e3"), ("s1", "s2", "s3", "s5", "s6"), ("g1", "g2", "g4", "g5")])
def test_an_excerpt_deletes_nothing(format, ids):
    assert back(exported(excerpt(CAPTIONED, *ids), format), CAPTIONED).description == CAPTIONED


@settings(max_examples=25)
@given(
    # A sheet's row needs a time, or else an id that can be seen.
    descriptions().filter(lambda each: each.standing and all(s.span or s.id.strip() for s in each.standing)),
    st.sampled_from([*TIMELINES, "json", "iiif", "webvtt"]),
)
def test_any_description_comes_back_unchanged(description, format):
    description = replace(description, id="film", duration=None)
    result = back(exported(description, format), description)
    assert result[1:] == ((), ()) and result.description == description


STRUCTURE = {
    "merge": lambda film: merged(film, "s1"),
    "merge three": lambda film: merged(merged(film, "s4"), "s4"),
    "merge across scenes": lambda film: merged(film, "s3"),
    "move": lambda film: changed(film, "s2", span=span(12, 19)),
    "move a scene's end": lambda film: changed(film, "s3", span=span(20, 33)),
    "split": lambda film: split(split(film, "s2", 17), "s2", 13),
    "delete a shot": lambda film: removed(film, "s2"),
    "say more of a shot": lambda film: changed(film, "s2", label="wide", notes=(m.Note("The quay"),)),
}
EVENTS = {
    "relabel": lambda film: changed(film, "e1", label="save"),
    "reword": lambda film: changed(film, "e3", notes=(m.Note("2-0"), *film.by_id["e3"].notes[1:])),
    "move an event": lambda film: changed(film, "e1", span=span(23, 26)),
    "move an instant": lambda film: changed(film, "e2", span=span(37, 37)),
    "delete": lambda film: removed(film, "e1"),
    "add": lambda film: corrections.added(
        film, m.Segment("new", "event", span(3, 4), "foul", notes=(m.Note("late"),))
    ),
}
SCENES = {
    "merge scenes": lambda film: merged(film, "sc1"),
    "split a scene": lambda film: split(film, "sc1", 10),
    "relabel a scene": lambda film: changed(film, "sc2", label="story"),
}
CAPTIONS = {
    "retype": lambda film: changed(film, "g4", notes=(m.Note("Come in, do.", language="en"),)),
    "retype after a name": lambda film: changed(
        film, "g2", notes=(m.Note("Who's there?", language="en"), m.Note("Sam", "who"))
    ),
    "retime": lambda film: changed(film, "g5", span=span(10.5, 13)),
    "join": lambda film: merged(film, "g3"),
    "part": lambda film: split(film, "g4", 9),
    "add a caption": lambda film: corrections.added(
        film, m.Segment("new", "segment", span(20, 21), "caption", notes=(m.Note("Bye"),))
    ),
}
CASES = [
    *((FILM, name, format) for name in STRUCTURE for format in (*TIMELINES, "json", "iiif")),
    *(
        (FILM, name, format)
        for name in EVENTS
        for format in (*TIMELINES, *WHOLE[:2], "turtle", "iiif", *CUES)
    ),
    *((FILM, name, format) for name in SCENES for format in (*TIMELINES, "iiif", "webvtt-chapters", *CUES)),
    *((CAPTIONED, name, format) for name in CAPTIONS for format in (*TIMELINES, "json", "iiif", *CUES)),
]
EDITS = STRUCTURE | EVENTS | SCENES | CAPTIONS


@pytest.mark.parametrize(
    ("film", "name", "format"), CASES, ids=[f"{name}-{format}" for _, name, format in CASES]
)
def test_an_edit_comes_back_exactly_and_once(film, name, format):
    film = stored(film)
    wanted = EDITS[name](film)
    data = edited_as(film, wanted, format)
    result = back(data, film, insist=(name, format) == ("delete", "srt"))
    assert difference(result, wanted) == ([], []), result[1:]
    assert result.changes and not result.refusals
    for id in ("e3", "g2", "g4"):
        assert id not in wanted.by_id or result.description.by_id[id].notes == wanted.by_id[id].notes
    after = stored(result.description)
    assert back(data, after, film) == (after, (), ())
    assert stated(with_analysis(after, ANALYSED)) == stated(with_analysis(wanted, ANALYSED))


@st.composite
def _corrections(draw, film, first, last):
    """Up to four, each within these seconds."""
    for _ in range(draw(st.integers(1, 4))):
        within = [
            s for s in film.standing if s.kind in ("shot", "event") and span(first, last).covers(s.span)
        ]
        if not within:
            break
        one, time = draw(st.sampled_from(within)), draw(st.integers(2 * first + 1, 2 * last - 1)) / F(2)
        step = draw(st.sampled_from(["merge", "split", "move", "label"]))
        try:
            if step == "label":
                film = changed(film, one.id, label=draw(st.sampled_from(["wide", "close"])))
            elif step == "split" and one.kind == "shot":
                film = split(film, one.id, time)
            elif one.span.end < on_frames(last):
                moved = m.Span(one.span.start, max(one.span.start, on_frames(time)))
                film = merged(film, one.id) if step == "merge" else changed(film, one.id, span=moved)
        except ValueError:  # such as a split outside the shot
            continue
    return film


@settings(max_examples=50)
@given(st.data(), st.sampled_from([*TIMELINES, "json"]))
def test_edits_on_both_sides_are_both_kept(data, format):
    theirs, ours = data.draw(_corrections(FILM, 0, 30)), data.draw(_corrections(FILM, 30, 60))
    result = back(edited_as(FILM, theirs, format), ours, FILM)
    expected = [row for row in stated(theirs) if row[1] < 29.9] + [
        row for row in stated(ours) if row[1] > 29.9
    ]
    assert (stated(result.description), result.refusals) == (sorted(expected), ())


@pytest.mark.parametrize("format", [*TIMELINES, "json", "iiif"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (EDITS["relabel"], lambda film: changed(film, "e1", label="miss")),
        (EDITS["relabel"], EDITS["delete"]),
        (EDITS["delete"], EDITS["relabel"]),
        (EDITS["move"], lambda film: changed(film, "s1", span=span(0, 11))),
        (EDITS["move"], EDITS["merge"]),
        (EDITS["merge"], lambda film: changed(film, "s1", span=span(0, 11))),
    ],
)
def test_a_clash_is_reported_and_ours_stands(format, ours, theirs):
    current = ours(FILM)
    result = back(edited_as(FILM, theirs(FILM), format), current, FILM)
    assert stated(result.description) == stated(current) and "since the export" in result.refusals[0]


@pytest.mark.parametrize("format", [*TIMELINES, "json", "srt"])
def test_a_file_that_is_edited_further_builds_on_its_last_version(format):
    first = edited_as(FILM, changed(FILM, "e1", label="save"), format)
    current = back(first, FILM).description
    second = edited_as(FILM, changed(FILM, "e1", label="miss"), format)
    result = back(second, current, FILM, previous=returned(first, current))
    assert (result.description.by_id["e1"].label, result.refusals) == ("miss", ())
    assert back(second, current, FILM).description == current
    assert back(second, current, FILM, insist=True).description.by_id["e1"].label == "miss"


@pytest.mark.parametrize("format", TIMELINES)
def test_an_edit_finds_its_shot_after_a_new_analysis_has_renumbered_them(format):
    again = replace(with_analysis(FILM, analysis(cuts=(5, 10, 20, 30, 40, 50))), media=FILM.media)
    result = back(edited_as(FILM, changed(FILM, "s2", label="wide"), format), again, FILM)
    assert [(each.id, each.span.start) for each in result.description.standing if each.label == "wide"] == [
        ("s3", 10)
    ]


@pytest.mark.parametrize("format", [*TIMELINES, *WHOLE, "iiif", "webvtt"])
def test_another_programme_with_the_same_ids_is_not_ours(format):
    other = replace(FILM, id="other", media=replace(FILM.media, sha256="cd" * 32))
    assert back(exported(other, format), FILM) is None


def test_files_that_we_did_not_write_are_not_ours():
    shots = "id,kind,start,end,origin\ns1,shot,0,10.01,\ns2,shot,10.01,25,\ns3,shot,25,60,"
    french = (
        replace(each, notes=(m.Note("Bonjour"),)) if each.label == "caption" else each
        for each in CAPTIONED.segments
    )
    translated = [edited_as(CAPTIONED, replace(CAPTIONED, segments=tuple(french)), "webvtt")]
    translated.append(exported(read(translated[0]), "srt"))
    opening = m.Segment("g1", "segment", span(0, 1), "caption", notes=(m.Note("Hello"),))
    converted = exported(m.Description(id="film", segments=(opening,)), "webvtt")
    assert back(converted, FILM) is None
    for data in (
        shots,
        "start,end,label\n22,24,goal",
        '{"id": "film", "goals": [{"start": 22}]}',
        *translated,
    ):
        assert back(data, CAPTIONED) is None


@pytest.mark.parametrize("format", ["json", "turtle", "iiif"])
def test_a_changed_title_comes_back(format):
    wanted = replace(FILM, metadata=m.Metadata(titles=(m.Title("Port"),)))
    result = back(edited_as(FILM, wanted, format), FILM)
    assert (result.description.metadata, result.description.segments) == (wanted.metadata, FILM.segments)
