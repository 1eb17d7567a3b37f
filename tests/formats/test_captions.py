import io
from fractions import Fraction as F

import pytest
import srt
import webvtt
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.samples import CAPTIONED, MATCH, caption, read, rows, through
from tocai import model as m
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.model.cue_text import CueLine, from_notes, to_notes

SEEDED = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def text_of(description, format):
    return formats.write(description, format).data.decode()


def cues(description, format):
    return [(c.start, c.end, c.text) for c in webvtt.from_buffer(io.StringIO(text_of(description, format)))]


def blocks(*cues):
    return "".join(f"\n{m.clock(start)} --> {m.clock(end)}\n{text}\n" for start, end, text in cues)


def vtt(*cues, header=""):
    return f"WEBVTT\n{header}{blocks(*cues)}"


def subrip(*cues):
    return "".join(
        f"{number}\n{m.clock(start)} --> {m.clock(end)}\n".replace(".", ",") + f"{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def said(text):
    return [row[2:] for row in rows(read(text))]


def notices(text):
    return formats.read(text.encode(), name="f").records[0].notices


def test_webvtt_holds_captions_or_else_chapters_and_events():
    assert cues(CAPTIONED, "webvtt")[1] == ("00:00:03.000", "00:00:04.000", "Goal!")
    assert [cue[2] for cue in cues(CAPTIONED, "webvtt-chapters")] == [
        "Goal, more",
        "Scene sc2 (story)",
    ]
    assert cues(MATCH, "webvtt")[1] == ("00:00:08.600", "00:00:11.000", "goal: 1-0")


def test_captions_and_chapters_read_back():
    first, second = through(CAPTIONED, "webvtt").segments
    assert (first.text, second) == ("Zoë: 1 < 2 & more\n42", CAPTIONED.by_id["g2"])
    assert rows(through(CAPTIONED, "srt"))[0] == ("segment", "caption", 1, 2.5, "Zoë: 1 < 2 & more\n42")
    assert rows(through(MATCH, "webvtt-chapters"))[1] == ("segment", "chapter", 41.2, 60, "Scene sc2 (story)")


def test_a_score_is_not_a_timing_and_old_line_ends_are_read():
    assert rows(read("1\r00:00:01,000 --> 00:00:02,000\r1:0 -> 2:0\r"))[0][4] == "1:0 -> 2:0"


def test_srt_is_read_by_its_own_library():
    second = list(srt.parse(text_of(CAPTIONED, "srt")))[1]
    assert (second.start.total_seconds(), second.end.total_seconds(), second.content) == (3, 4, "Sam: Goal!")


@pytest.mark.parametrize(
    "data",
    [
        "1\n00:00:01,000 --> 00:00:02,500\nZoë\n\n2\n00:01:03,000 --> 00:01:04,000\n7\n".encode(),
        "1\r\n0:00:01.0-->0:00:02.5\r\n<i>Zoë</i>\r\n2\r\n0:01:03,000 --> 0:01:04,000 X1:4\r\n7".encode(
            "cp1252"
        ),
        "\n1\n\n00:00:01:000 --> 00:00:02:500\n\n{\\an8}Zoë\n\n\n"
        "2\n\n00:01:03,000 --> 00:01:04,000\n\n7".encode("utf-16"),
        "00:00:01,000 --> 00:00:02,500\nZoë\n00:01:03,000 --> 00:01:04,000\n7\n".encode(),
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue {}\n\n00:01.000 --> 00:02.500 line:0\n<c.a>Zo&euml;</c>\n\n"
        "NOTE a remark\nof two lines\n\nlast\n01:03.000 --> 01:04.000\n<00:01:03.500>7\n".encode("utf-8-sig"),
        "WEBVTT\n1\n00:00:01,000 --> 00:00:02,500\nZoë\n\n2\n1:03 --> 1:04\n7\n".encode(),
        "WEBVTT\n\nREGION\nid:a\n\nNOTE\ncut 0:10 --> 0:20?\n\n00:01.000 --> 00:02.500 region:a\nZoë\n\n"
        "NOTE 0:05 --> 0:06\n\n01:03.000 --> 01:04.000\n7\n\nNOTE\nthe end\n".encode(),
    ],
    ids=["clean", "windows", "spaced", "packed", "webvtt", "typed", "comments"],
)
def test_cues_as_people_save_them(data):
    assert rows(read(data)) == [("segment", "caption", 1, 2.5, "Zoë"), ("segment", "caption", 63, 64, "7")]


BAD_TIMINGS = [
    "00:00:04.000 --> 00:00:03.900",
    "00:00:04.000 --> later",
    "00:00:04.000 00:00:04.500",
    "00:00:04.000",
    "00:00:64.000 --> 00:01:05.000",
    "-00:00:04.000 --> 00:00:04.500",
    "00:00:04:10 --> 00:00:04:20",
]


@pytest.mark.parametrize("timing", BAD_TIMINGS)
@pytest.mark.parametrize(("file", "line"), [(subrip, 6), (vtt, 6)])
def test_a_bad_cue_costs_that_cue(file, line, timing):
    good = file((1, 2, "One"), (3, 4, "Two"), (5, 6, "Three"))
    text = good.replace(good.split("\n")[line - 1], timing)
    assert said(text) == [(1, 2, "One"), (5, 6, "Three")]
    (notice,) = notices(text)
    assert f"line {line} is left out" in notice


def test_a_cue_with_a_damaged_arrow_is_not_taken_for_text():
    cues = "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\n00:00:03,000 {} 00:00:04,000\nTwo\n"
    for arrow in ("–>", "-- >", "→"):
        assert said(cues.format(arrow)) == [(1, 2, "One"), (3, 4, "Two")]
    assert said(cues.format("-")) == [(1, 2, "One")]


def test_two_digits_after_a_cues_last_colon_are_a_frame():
    cue = "1\n10:00:01:05 --> 10:00:02:00\nOne\n"
    assert rows(read(cue, target=MATCH))[0][2:4] == (1.2, 2)


@pytest.mark.parametrize("rest", ["00:00:0", "Two\n"], ids=["cut short", "no times"])
def test_a_numbered_cue_without_times_is_not_taken_for_text(rest):
    text = subrip((1, 2, "One")) + f"2\n{rest}"
    assert (said(text), len(notices(text))) == ([(1, 2, "One")], 1)


def test_a_file_with_no_good_cue_is_refused():
    with pytest.raises(InputError, match=r"^f, line 2: it ends before it starts"):
        read(subrip((5, 4, "Words")), "f")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<font color="#fff"><B>Fish</B> &amp; chips</font>', "Fish & chips"),
        ("{\\an8}<c.yellow>It&#39;s</c> <00:00:01.500><lang fr>l&agrave;</lang>", "It's là"),
        ("one<br>two<br/>three", "one\ntwo\nthree"),
        ("R&D at ?a=1&copy=2, 1 < 2 > 0 &lt;i&gt;", "R&D at ?a=1&copy=2, 1 < 2 > 0 <i>"),
        ("<ruby>漢<rt>かん</rt>字<rt>じ</ruby>", "漢字"),
        ("Leeds --> York", "Leeds --> York"),
        ("Lunch\n12:30 --> 13:15\nthen on", "Lunch\n12:30 --> 13:15\nthen on"),
        ("NOTE the time", "NOTE the time"),
    ],
)
@pytest.mark.parametrize("file", [subrip, vtt])
def test_markup_goes_and_words_stay(file, markup, text):
    assert said(file((1, 2, markup), (3, 4, "Next"))) == [(1, 2, text), (3, 4, "Next")]


def test_srt_keeps_brackets_that_are_no_tag_and_writes_an_arrow_as_it_is():
    text = subrip((1, 2, "<inaudible> a<b and c>d {sic}\nLeeds --> York"))
    assert text_of(read(text), "srt") + "\n" == text


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        ("<v\xa0Ann\xa0Lee>Hello\nthere", [CueLine("Hello", ("Ann Lee",)), CueLine("there", ("Ann Lee",))]),
        ("<v.loud Ann>Hi</v> <v B&amp;B>Bye</v>", [CueLine("Hi", ("Ann",)), CueLine("Bye", ("B&B",))]),
        ("- <v Ann>Hi\n- <v Bo>Bye", [CueLine("- Hi", ("Ann",)), CueLine("- Bye", ("Bo",))]),
        ("[door]\n<v Ann>Hi</v>\n[rain]", [CueLine("[door]"), CueLine("Hi", ("Ann",)), CueLine("[rain]")]),
        ("<v Ann><v Bo>Yes!", [CueLine("Yes!", ("Ann", "Bo"))]),
    ],
)
@pytest.mark.parametrize("format", ["webvtt", "mpeg7", "json", "turtle"])
def test_speakers_stay_with_their_words(markup, lines, format):
    (segment,) = through(read(vtt((1, 2, markup))), format).segments
    assert list(from_notes(segment.notes)) == lines
    assert segment.text == "\n".join(line.text for line in lines)


def test_a_speaker_is_written_as_a_voice():
    description = m.Description(segments=(caption("a", 1, 2, m.Note("Sam", "who"), m.Note("Goal!")),))
    (cue,) = webvtt.from_string(text_of(description, "webvtt"))
    assert (cue.voice, cue.text) == ("Sam", "Goal!")
    assert formats.write(description, "webvtt").omitted == ()


@pytest.mark.parametrize("format", ["webvtt", "srt"])
def test_an_internal_note_is_no_part_of_a_cue(format):
    notes = (m.Note("Goal!"), m.Note("Sam", "who"), m.Note("Check with legal", internal=True))
    export = formats.write(m.Description(segments=(caption("a", 1, 2, *notes),)), format)
    assert b"legal" not in export.data
    assert export.omitted


@pytest.mark.parametrize(
    ("name", "start", "label"),
    [
        ("chapter-3.vtt", "WEBVTT\n\n", "caption"),
        ("book_chapters_1-4.vtt", "WEBVTT - Chapter 3\n\n", "caption"),
        ("chapters/a.vtt", "WEBVTT\n\nNOTE two chapters\n\n", "caption"),
        ("lost-chapters.vtt", "WEBVTT\nKind: captions\n\n", "caption"),
        ("a.chapters.vtt", "WEBVTT\n\n", "chapter"),
        ("a_chapters.en.vtt", "WEBVTT\n\n", "chapter"),
        ("a.vtt", "WEBVTT - Chapters\n\n", "chapter"),
        ("a.vtt", "WEBVTT\nKind: chapters\n\n", "chapter"),
        ("a.vtt", "WEBVTT\n\nChapter 1\n", "chapter"),
    ],
)
def test_what_makes_a_file_chapters(name, start, label):
    assert rows(read(f"{start}00:01.000 --> 00:02.000\nOpening\n", name)) == [
        ("segment", label, 1, 2, "Opening")
    ]


def test_the_user_can_say_that_a_file_is_chapters():
    assert read(vtt((1, 2, "Opening")), format="webvtt-chapters").segments[0].label == "chapter"


def test_youtube_s_rolling_captions_give_each_line_once():
    text = vtt(
        (0.1, 2, " \nthe<00:00:00.500><c> ferry</c><00:00:01.000><c> left</c>"),
        (2, 2.01, "the ferry left\n "),
        (2.01, 4, "the ferry left\nat<00:00:02.500><c> noon</c>"),
        (4, 4.01, "at noon\n "),
    )
    assert said(text) == [(0.1, 2, "the ferry left"), (2.01, 4, "at noon")]
    assert "each is kept once" in notices(text)[0]


def test_roll_up_that_comes_word_by_word_among_ordinary_cues():
    ordinary = [(n, n + 1, f"Line {n}") for n in range(10)]
    live = ["THE", "THE FERRY", "THE FERRY\nLEFT", "THE FERRY\nLEFT AT", "LEFT AT\nNOON"]
    text = subrip(*ordinary, *((n, n + 1, lines) for n, lines in enumerate(live, 10)))
    assert said(text) == [*ordinary, (10, 12, "THE FERRY"), (12, 14, "LEFT AT"), (14, 15, "NOON")]


@pytest.mark.parametrize(
    "lines",
    [
        ["No.", "No.", "No."],
        ["No", "No way"],
        ["- Ready?\n- Yes.", "- Yes."],
        ["Is it you?", "Hello?", "Hello?\nAnyone there?", "Nobody.", "Let's go."],
    ],
)
def test_words_that_are_said_again_stay(lines):
    cues = [(n, n + 1, text) for n, text in enumerate(lines)]
    assert said(vtt(*cues)) == cues


@SEEDED
@given(st.lists(st.sampled_from(["yes", "no", "[music]", "go on"]), min_size=2, max_size=12))
def test_any_words_roll_and_come_back(lines):
    cues = []
    for n, line in enumerate(lines):
        cues += [(n + 0.01, n + 1, f"{lines[n - 1] if n else ' '}\n{line}"), (n + 1, n + 1.01, f"{line}\n ")]
    assert [text for *_, text in said(vtt(*cues))] == lines


@pytest.mark.parametrize("height", [2, 3, 4])
def test_roll_up_of_any_height(height):
    lines = [f">> LINE {n}" for n in range(7)]
    cues = [(n, n + 0.966, "\n".join(lines[: n + 1][-height:])) for n in range(7)]
    assert said(subrip(*cues)) == [(n, n + 0.966, lines[n]) for n in range(7)]


def piece(ticks, local, *cues):
    return vtt(*cues, header=f"X-TIMESTAMP-MAP=MPEGTS:{ticks % 2**33},LOCAL:{m.clock(local)}\n")


@pytest.mark.parametrize("first", [0, 900_000, 2**33 - 90_000])
@pytest.mark.parametrize("joint", ["", "\n", "\n\ufeff"])
def test_the_pieces_of_a_stream_make_one_timeline(first, joint):
    pieces = [
        piece(first, 0, (1, 2, "One"), (5, 7, "Two")),
        piece(first + 6 * 90_000, 6, (5, 7, "Two"), (11, 12, "Three")),
        piece(first + 12 * 90_000, 0, (0, 1, "Three"), (2, 3, "One")),
        piece(first + 18 * 90_000, 0),
    ]
    assert said(joint.join(pieces)) == [(1, 2, "One"), (5, 7, "Two"), (11, 13, "Three"), (14, 15, "One")]


def test_pieces_joined_without_their_headers():
    cues = [(1, 7, "One"), (5, 8, "Two")]
    assert said(vtt(*cues, *cues, (9, 10, "One"))) == [*cues, (9, 10, "One")]


_AWKWARD = ["-->", "<i>", "</v>", "<v A>", "&amp;", "&", "<", "{\\an8}", "{i}", "NOTE", "WEBVTT", "7", "é e"]
_TIMES = ["00:00:01,000 --> 00:00:02,000", "00:01.000", "1:30 --> 2:00", "X-TIMESTAMP-MAP"]
words = st.lists(st.sampled_from(_AWKWARD + _TIMES), min_size=1, max_size=3).map("".join)
voices = st.lists(st.sampled_from(["Ann", "B & <b>", "Dr. Ó"]), max_size=2, unique=True).map(tuple)


def captions(speakers):
    """With a line of its own first, so that no caption seems to roll on from another."""
    lines = st.lists(st.builds(CueLine, words, speakers), max_size=3)
    drafts = st.lists(st.tuples(st.integers(1, 10**7), lines), min_size=1, max_size=4)
    return drafts.map(
        lambda drafts: tuple(
            caption(f"g{n}", n, n + F(length, 1000), *to_notes([CueLine(str(n)), *lines]))
            for n, (length, lines) in enumerate(drafts)
        )
    )


@SEEDED
@given(captions(voices))
def test_any_captions_come_back_from_webvtt(segments):
    description = m.Description(segments=segments)
    assert through(description, "webvtt").segments == segments
    assert len(cues(description, "webvtt")) == len(segments)


@SEEDED
@given(captions(st.just(())))
def test_any_captions_come_back_from_srt(segments):
    description = m.Description(segments=segments)
    assert rows(through(description, "srt")) == rows(description)
    assert len(list(srt.parse(text_of(description, "srt")))) == len(segments)


def _by_its_library(path):
    if path.suffix == ".srt":
        found = srt.parse(path.read_text("utf-8"))
        cues = [(cue.start.total_seconds(), cue.end.total_seconds(), cue.content) for cue in found]
    else:
        cues = [(_seconds(cue.start), _seconds(cue.end), cue.text) for cue in webvtt.read(str(path))]
    # The specification's own tests say `invalid` in each cue that it rejects; webvtt-py takes some of them.
    # It also takes cues that end before they start, which the specification's syntax forbids.
    return [
        (start, end, "\n".join(map(str.strip, text.strip().split("\n"))))
        for start, end, text in cues
        if text != "invalid" and start <= end
    ]


def _seconds(time):
    hours, minutes, seconds = map(F, time.split(":"))
    return float(hours * 3600 + minutes * 60 + seconds)


def test_real_files_are_read_as_their_formats_libraries_read_them(shared):
    paths = [path for path in (shared / "public").rglob("*") if path.suffix in (".vtt", ".srt")]
    assert len(paths) >= 16
    for path in paths:
        expected = _by_its_library(path)
        if "youtube" in path.name:  # the library gives rolling lines as often as they are shown
            (first, second, third, held) = expected
            expected = [first, (*second[:2], "what"), (third[0], held[1], third[2])]
        if expected:
            assert said(path.read_bytes()) == expected, path.name
        else:
            with pytest.raises(InputError, match="not two times"):
                read(path.read_bytes())


def test_the_end_of_file_mark_of_dos_is_no_text():
    assert read("1\n00:00:01,000 --> 00:00:02,000\nGoal\n\x1a").segments[0].text == "Goal"
