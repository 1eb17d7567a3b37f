import shutil
from fractions import Fraction

import pytest

import tocai
from benchmarks import sections as tape
from benchmarks.sections import Part, record, sections_of, unmatched
from tests.support import require
from tocai.extractors.passes.readings import read_media
from tocai.extractors.sections.marking import find_sections
from tocai.model import Note, Segment, Span


def pictures(seconds):
    return Part(None, seconds, "testsrc2=s=320x240:r=25", "anoisesrc=r=16000:a=0.2")


def recorded(path, *parts):
    require(shutil.which("ffmpeg"), "the ffmpeg program")
    return record(path, list(parts))


def line(words, start, end, label=None):
    return Segment(words, "text", Span(Fraction(start), Fraction(end)), label, notes=(Note(words),))


def test_a_tape_shows_where_its_programme_is_when_stored_and_in_search(tmp_path):
    line_up = tape.bars(2), tape.slate(2), tape.countdown(4, sweep=False), tape.black(1)
    truth = recorded(tmp_path / "tape.mp4", *line_up, pictures(4), tape.rolling(5), tape.black(2))
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "tape.mp4")
        found = archive.description("tape").of_kind("section")
        stored = [(each.label, float(each.span.start), float(each.span.end)) for each in found]
        assert unmatched(truth, stored) == unmatched(stored, truth) == []
        assert ("programme", 9, 18) in stored
        assert [hit.start for hit in archive.search("countdown").hits] == [4]


def test_an_opening_title_after_the_line_up_is_no_slate(tmp_path):
    truth = recorded(
        tmp_path / "tape.mp4", tape.bars(2, "pal75bars"), tape.black(2), tape.title(2), pictures(2)
    )
    assert sorted(sections_of(tmp_path / "tape.mp4")) == sorted(truth)


def test_the_words_on_screen_tell_a_slate_and_credits_over_pictures(tmp_path):
    recorded(path := tmp_path / "tape.mp4", tape.slate(2), pictures(13))
    video = read_media(path, {"picture"}, workers=1, progress=None, sha256=None).video
    shots = [line("s1", 0, 2), line("s2", 2, 15)]
    assert find_sections(video, None, shots, []) == []
    slate = [line(words, 0, 2) for words in ("Title: Harbour", "Date: 4 May", "TRT 28:10")]
    subtitle = line("I will direct the music myself, and you can produce it", 9, 11)
    crafts = [line("Camera", 11, 13), line("Directed by", 13, 15)]
    found = find_sections(video, None, shots, [*slate, subtitle, *crafts])
    assert [(each.label, each.span.start, each.span.end) for each in found] == [
        ("slate", 0, 2),
        ("programme", 2, 15),
        ("credits", pytest.approx(11, abs=0.2), 15),
    ]
    assert found[0].text == "Title: Harbour\nDate: 4 May\nTRT 28:10"


@pytest.mark.parametrize("name", ["dark_trailer", "slides", "abomb_1950s"])
def test_dark_shots_slides_and_signs_are_no_sections(name, shared):
    assert sections_of(shared / "footage" / f"{name}.mp4") == []
