"""Exports that the formats' own libraries, or a spreadsheet, have edited and saved again."""

import copy
import csv
import io
import json
import re
from dataclasses import replace

import opentimelineio as otio
import pympi
import pytest
import srt
import webvtt
from opentimelineio.opentime import RationalTime, TimeRange

from tests.returning.films import CAPTIONED, FILM, RATE, back, difference, exported, span
from tocai import model as m


@pytest.fixture
def elan(tmp_path):
    """Edits the film's export with pympi, and saves it with new ids as ELAN may."""

    def save(edit, film=FILM):
        (path := tmp_path / "film.eaf").write_bytes(exported(film, "eaf"))
        edit(eaf := pympi.Eaf(str(path)))
        eaf.to_file(str(tmp_path / "saved.eaf"))
        return re.sub(r'"a(\d+)"', lambda id: f'"a{900 - int(id[1])}"', (tmp_path / "saved.eaf").read_text())

    return save


def test_elan_saves_it_again(elan):
    assert back(elan(lambda eaf: None, CAPTIONED), CAPTIONED) == (CAPTIONED, (), ())


def test_two_shots_are_merged_in_elan(elan):
    def merge(eaf):
        eaf.remove_annotation("shot", 5000)
        eaf.remove_annotation("shot", 15000)
        eaf.add_annotation("shot", 0, 19987)

    result = back(elan(merge), FILM)
    shot = result.description.by_id["s1"]
    assert (shot.span, shot.review, result.changes) == (span(0, 20), "corrected", ("merged shots s1, s2",))
    assert difference(result, FILM)[0] == [
        *(("shot", 0, 10.01, "", ""), ("shot", 10.01, 19.99, "", ""), ("transition", 10.01, 10.01, "cut", ""))
    ]


def test_a_new_tier_and_a_deleted_event_with_its_text_left_behind(elan):
    def edit(eaf):
        eaf.remove_annotation("event", 45000)
        eaf.add_tier("gesture", "tocai-words")
        eaf.add_annotation("gesture", 1000, 2000, "wave")

    result = back(elan(edit), FILM)
    assert difference(result, FILM) == (
        [("event", 44.01, 47.01, "penalty", "1-0\nSam")],
        [("segment", 1, 2, "gesture", "wave")],
    )


def test_a_tier_that_was_dropped_is_kept_and_reported(elan):
    result = back(elan(lambda eaf: eaf.remove_tier("transition")), FILM)
    assert result.description == FILM and "no transition left" in result.refusals[0]


def test_one_end_that_is_dragged_takes_the_neighbours_with_it(elan):
    def drag(time):
        def edit(eaf):
            eaf.timeslots[next(iter(eaf.tiers["shot"][0].values()))[1]] = time

        shots = back(elan(edit), FILM).description.of_kind("shot")
        return shots[0].span.end, shots[1].span.start

    assert drag(9000) == (9, 9)
    assert drag(11000) == (11, 11)


@pytest.mark.parametrize(
    ("offset", "shots_gained"), [(-0.4, 0), (0.4, 0), (-4, 1), (4, 1), (-9.6, 0), (9.6, 0)]
)
def test_a_scene_that_is_dragged_into_a_shot_leaves_none_out(elan, offset, shots_gained):
    def edit(eaf):
        eaf.timeslots[next(iter(eaf.tiers["scene"][0].values()))[1]] += round(offset * 1000)

    film = back(elan(edit), FILM).description
    scenes, shots = film.of_kind("scene"), sorted(film.of_kind("shot"), key=m.time_order)
    assert len(shots) == len(FILM.of_kind("shot")) + shots_gained
    assert all(film.by_id[shot.parent].span.covers(shot.span) for shot in shots)
    assert scenes[0].span.end == scenes[1].span.start in {shot.span.start for shot in shots}
    meant = offset if abs(offset) < 9 else round(offset)
    assert scenes[0].span.end - FILM.of_kind("scene")[0].span.end == pytest.approx(meant, abs=0.02)


def frames(start, length):
    return TimeRange(RationalTime(start, float(RATE)), RationalTime(length, float(RATE)))


def in_an_editor(edit, film=FILM):
    timeline = otio.adapters.read_from_string(exported(film, "otio").decode())
    edit(timeline)
    return back(otio.adapters.write_to_string(timeline), film)


def test_the_otio_library_saves_it_again():
    off_the_frames = m.Segment("e9", "event", m.Span(m.exact(1.234), m.exact(1.241)), "blink")
    film = replace(CAPTIONED, segments=(*CAPTIONED.segments, off_the_frames))
    assert in_an_editor(lambda timeline: None, film) == (film, (), ())


def test_an_instant_between_two_frames_is_not_added_again():
    film = replace(FILM, segments=(*FILM.segments, m.Segment("x", "scene", m.Span(RATE / 90, RATE / 90))))
    assert back(exported(film, "otio"), film).changes == ()


def test_a_ripple_delete_removes_that_shot_alone():
    result = in_an_editor(lambda timeline: timeline.tracks[0].pop(1))
    assert difference(result, FILM) == ([("shot", 10.01, 19.99, "", "")], [])


def test_a_clip_is_cut_in_two_and_markers_are_renamed_and_added():
    def edit(timeline):
        track = timeline.tracks[0]
        track.insert(1, copy.deepcopy(track[0]))
        track[0].source_range, track[1].source_range = frames(0, 120), frames(120, 180)
        track[2].name = "The quay"
        track[2].markers.append(otio.schema.Marker("gull", frames(330, 30)))
        next(each for each in timeline.tracks.markers if each.name == "goal").name = "save: low"

    assert difference(in_an_editor(edit), FILM)[1] == [
        ("event", 11.01, 12.01, "gull", ""),
        ("event", 21.99, 23.99, "save", "low"),
        ("shot", 0, 4, "", ""),
        ("shot", 4, 10.01, "", ""),
        ("shot", 10.01, 19.99, "", "The quay"),
        ("transition", 4, 4, "cut", ""),
    ]


def in_a_spreadsheet(edit, places=8, without=()):
    """Saved where the comma is the decimal mark, sorted anew, with a score made into a date."""
    film = replace(
        CAPTIONED,
        segments=(*CAPTIONED.segments, m.Segment("e4", "event", span(1, 2), "goal", notes=(m.Note("2-1"),))),
    )
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(exported(film, "csv").decode("utf-8-sig")))}
    edit(rows)

    def cell(text):
        is_number = re.fullmatch(r"-?[\d.]+", text)
        return (
            f"{round(float(text), places):.10g}".replace(".", ",")
            if is_number
            else text.replace("2-1", "02. Jan")
        )

    columns = [name for name in rows["s1"] if name not in without]
    writer = csv.writer(text := io.StringIO(), delimiter=";")
    writer.writerows(
        [columns, *([cell(row.get(name, "")) for name in columns] for row in reversed(rows.values()))]
    )
    return back(text.getvalue().encode("utf-16"), film), film


@pytest.mark.parametrize(
    ("places", "without"), [(8, ()), (3, ("export",)), (2, ("text", "confidence", "parent"))]
)
def test_a_spreadsheet_saves_it_again(places, without):
    result, film = in_a_spreadsheet(lambda rows: None, places, without)
    assert result == (film, (), ())


def test_rows_are_copied_typed_and_deleted_in_a_spreadsheet():
    def edit(rows):
        rows["copy"] = rows["s6"] | {"start": "55"}
        rows["s6"]["end"] = "55"
        rows["typed"] = {"kind": "event", "label": "Foul", "start": "0:07", "end": "8.5"}
        rows["e3"]["confidence"] = "0.9"
        del rows["e2"]

    result, film = in_a_spreadsheet(edit)
    assert difference(result, film) == (
        [("event", 35, 35, "corner", ""), ("shot", 50.02, 59.99, "", "")],
        [
            ("event", 7, 8.5, "Foul", ""),
            ("shot", 50.02, 55, "", ""),
            ("shot", 55, 59.99, "", ""),
            ("transition", 55, 55, "cut", ""),
        ],
    )
    assert result.description.by_id["e3"].confidence == 0.9


def test_captions_are_saved_again_by_their_libraries():
    cues = list(srt.parse(exported(CAPTIONED, "srt").decode()))
    assert back(srt.compose(cues), CAPTIONED) == (CAPTIONED, (), ())
    file = webvtt.from_string(exported(CAPTIONED, "webvtt").decode())
    file[3].text = "Come in, do."
    assert back(file.content, CAPTIONED).changes == ("changed the text of caption g4 to 'Come in, do.'",)


def test_subrip_has_no_mark_so_only_its_numbers_tell_a_deletion_from_an_excerpt():
    cues = list(srt.parse(exported(CAPTIONED, "srt").decode()))
    del cues[2]
    assert back(srt.compose(cues, reindex=False), CAPTIONED).description.by_id["g3"].review == "rejected"
    renumbered = back(srt.compose(cues), CAPTIONED)
    assert renumbered.description == CAPTIONED and "may be an excerpt" in renumbered.refusals[0]
    assert back(srt.compose(cues), CAPTIONED, insist=True).description.by_id["g3"].review == "rejected"


def test_a_verdict_and_a_new_layer_come_back_from_json():
    plain = json.loads(exported(FILM, "json"))
    next(each for each in plain["segments"] if each["id"] == "e1")["review"] = "accepted"
    plain["layers"].append({"name": "faces", "origin": "detected"})
    plain["segments"].append({"id": "f1", "kind": "segment", "start": 1, "end": 2, "layer": "faces"})
    result = back(json.dumps(plain), FILM).description
    assert (result.by_id["e1"].review, result.origin(result.by_id["f1"])) == ("accepted", "detected")
