import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from threadpoolctl import threadpool_info

from tests.decoder.clips import encode, ffmpeg, shot
from tests.support import require
from tocai.errors import InputError
from tocai.extractors.analysis import analyze_media
from tocai.extractors.media.embedded import read_subtitles
from tocai.model import Note, Span

CAPTIONS = """1
00:00:00,500 --> 00:00:01,750
<i>Città</i> & più

2
00:00:04,000 --> 00:00:05,000
Two
lines
"""
TAGS = """;FFMETADATA1
title=Three colours
artist=A film unit
date=1968
[CHAPTER]
TIMEBASE=1/1000
START=0
END=2000
title=Red
[CHAPTER]
TIMEBASE=1/1000
START=2000
END=6000
title=The rest
"""


@pytest.fixture(scope="module")
def whole(clip):
    return analyze_media(clip)


def test_every_segment_has_an_author_and_every_shot_its_descriptors(whole):
    description = whole.description
    names = [layer.name for layer in description.layers]
    assert names == ["scenes", "shots", "transitions", "camera", "sections", "audio", "peaks"]
    assert all(layer.author.startswith("tocai ") and layer.version for layer in description.layers)
    assert {segment.layer for segment in description.segments} <= set(names)
    assert len(description.by_id) == len(description.segments)
    for part in description.of_kind("shot"):
        assert description.by_id[part.parent].kind == "scene"
        assert part.loudness == pytest.approx(description.loudness, abs=0.2)
        assert part.span.holds(part.key_frame) and whole.thumbnails[part.key_frame].startswith(b"\xff\xd8")


@pytest.mark.parametrize("only", ["transitions", "Audio, camera", ["scenes"]])
def test_only_gives_the_same_layers_as_the_whole(only, clip, whole):
    description = analyze_media(clip, only=only).description
    names = {layer.name for layer in description.layers}
    assert len(names) == str(only).count(",") + 1
    assert description.segments == tuple(part for part in whole.description.segments if part.layer in names)
    assert description.duration == whole.description.duration


def test_shots_alone_name_no_scene(clip):
    assert [part.parent for part in analyze_media(clip, only="shots").description.segments] == [None] * 3


def test_a_layer_records_its_settings(clip):
    description = analyze_media(clip, genre="Soccer", settings={"audio": "bayes"}).description
    layers = {layer.name: dict(layer.settings) for layer in description.layers}
    assert (layers["audio"], layers["events"]["genre"]) == ({"audio": "bayes"}, "soccer")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"only": "shot"}, "no layer 'shot'; choose from scenes, shots"),
        ({"only": "events"}, "give the genre soccer"),
        ({"genre": "opera"}, "no genre 'opera'"),
        ({"settings": {"audio": "ear"}}, "no audio method 'ear'"),
        ({"settings": {"colour": "x"}}, "no setting 'colour'"),
        ({"workers": 0}, "1 or more"),
    ],
)
def test_a_wrong_choice_is_named(choice, message, clip):
    with pytest.raises(InputError, match=message):
        analyze_media(clip, **choice)


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "srt"), ("mkv", "ass"), ("mp4", "mov_text")])
def test_tags_chapters_and_subtitles_are_kept(suffix, codec, clip, tmp_path):
    (tmp_path / "a.srt").write_text(CAPTIONS, encoding="utf-8")
    (tmp_path / "tags.txt").write_text(TAGS)
    inputs = ("-i", clip, "-i", tmp_path / "a.srt", "-i", tmp_path / "tags.txt")
    options = f"-an -map_metadata 2 -map_chapters 2 -c copy -c:s {codec} -metadata:s:s language=ita"
    description = analyze_media(ffmpeg(tmp_path / f"words.{suffix}", *inputs, options)).description
    metadata = description.metadata
    assert (metadata.title, metadata.year, metadata.agents[0].name) == ("Three colours", 1968, "A film unit")
    assert [
        (part.label, part.span, part.notes) for part in description.segments if part.kind == "segment"
    ] == [
        ("chapter", Span(0, 2), (Note("Red", "title"),)),
        ("chapter", Span(2, 6), (Note("The rest", "title"),)),
        ("caption", Span(Fraction(1, 2), Fraction(7, 4)), (Note("Città & più", language="ita"),)),
        ("caption", Span(4, 5), (Note("Two\nlines", language="ita"),)),
    ]


SPOKEN = {
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann Lee><c.red>Fish</c> &amp; chips\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<v Ann Lee><i>Fish</i> &amp; chips\n",
    "ass": "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann Lee,0,0,0,,{\\i1}Fish{\\i0} & chips\n",
}


@pytest.mark.parametrize("suffix", SPOKEN)
def test_subtitles_lose_their_markup_and_keep_their_speakers(suffix, clip, tmp_path):
    (tmp_path / f"a.{suffix}").write_text(SPOKEN[suffix])
    path = ffmpeg(tmp_path / "words.mkv", "-i", clip, "-i", tmp_path / f"a.{suffix}", "-an -c copy")
    (caption,) = read_subtitles(path, Fraction(0), lambda: None)
    assert (caption.text, caption.speaker) == ("Fish & chips", "Ann Lee")


@pytest.mark.parametrize(
    ("suffix", "encoding", "title", "artist"),
    [
        ("avi", "cp1252", "Café Müller", "Pina"),
        ("wav", "cp1252", "L’été à Besançon", "Hélène"),
        ("wav", "cp1252", "Déjà vu", "Björk"),
        ("wav", "cp1252", "España", "Ana"),
        ("wav", "cp1250", "Příliš žluťoučký kůň úpěl", "Jiří Menzel"),
        ("wav", "cp1251", "Летят журавли", "Михаил Калатозов"),
        ("aiff", "cp932", "東京物語の予告編", "小津安二郎"),
        ("avi", "utf-8", "Łódź", "Żółć"),
    ],
)
def test_old_tags_keep_their_accents(suffix, encoding, title, artist, tmp_path):
    tags = [
        b"-metadata",
        f"title={title}".encode(encoding),
        b"-metadata",
        f"author={artist}".encode(encoding),
    ]
    tags += [b"-metadata", f"artist={artist}".encode(encoding)]
    path = ffmpeg(tmp_path / f"old.{suffix}", "-f lavfi -i sine=d=0.2 -c:a pcm_u8", tags)
    metadata = analyze_media(path, only="peaks").description.metadata
    assert (metadata.title, [agent.name for agent in metadata.agents]) == (title, [artist])


@pytest.mark.parametrize("suffix", ["png", "jpeg", "tiff", "gif", "bmp"])
def test_a_still_image_is_one_shot_with_no_time(suffix, tmp_path):
    description = analyze_media(encode(tmp_path / f"still.{suffix}", shot("green", 1))).description
    (still,) = description.segments
    assert (still.kind, still.span, still.colour, description.duration) == ("shot", None, "green", None)
    assert (description.media.format, description.media.video.width) == (suffix, 320)
    assert description.media.video.rate is None


def test_progress_rises_to_one_on_the_callers_thread(clip):
    reports = []
    analyze_media(clip, progress=lambda done: reports.append((threading.get_ident(), done)))
    threads, fractions = zip(*reports, strict=True)
    assert set(threads) == {threading.get_ident()}
    assert list(fractions) == sorted(fractions) and fractions[0] < 0.5 and fractions[-1] == 1


def test_threads_of_a_server_can_analyse_at_once(clip, whole):
    before = threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(analyze_media, [clip] * 3)) == [whole] * 3
    assert threadpool_info() == before


def test_a_daemon_process_can_analyse(clip, whole):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(analyze_media, [clip]) == whole


def test_ctrl_c_stops_an_unguarded_script_and_leaves_no_thread(clip, tmp_path):
    require(sys.platform != "win32", "POSIX signals")
    long = ffmpeg(tmp_path / "long.mp4", "-stream_loop 300 -i", clip, "-c copy")
    script = """
import signal, sys, threading
from tocai.extractors.analysis import analyze_media
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits none
try:
    analyze_media(sys.argv[1], progress=lambda done: print(done, flush=True))
except KeyboardInterrupt:
    print("threads", threading.active_count())
"""
    with subprocess.Popen([sys.executable, "-c", script, long], stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        *fractions, last = process.stdout.read().splitlines()
    assert (last, process.returncode) == ("threads 1", 0)
    assert all(float(done) < 0.5 for done in fractions)


def test_a_picture_that_ends_long_before_the_sound_is_a_warning(tmp_path):
    inputs = "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=8:r=8000 -c:v mpeg4 -c:a pcm_s16le"
    description = analyze_media(ffmpeg(tmp_path / "short.mkv", inputs)).description
    assert description.warnings == ("The picture ends at 00:00:01.000, and the sound goes on without it.",)
