"""Rows defined here subscribe to the decoding pass as a recogniser of speech, text or pictures would."""

import math
import re
import subprocess
import sys
import threading
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import ClassVar

import numpy as np
import pytest

from tests.decoder.awkward import make
from tests.decoder.clips import HEIGHT, MPEG2, WIDTH, X264, encode, ffmpeg, shot, three_shots
from tests.support import require
from tocai.errors import UnavailableError
from tocai.extractors.analysis import analyze_media
from tocai.extractors.layers import EXTRACTORS, Extra, Extractor
from tocai.extractors.passes import packets, video
from tocai.extractors.recipes import layers_to_run
from tocai.model import Segment, Span

BITS = 8


def numbered(count):
    """Frames of a pan, each with its number in black and white stripes along the top."""
    frames = shot("red", count)
    for number, frame in enumerate(frames):
        frame[:40] = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], WIDTH // BITS)[:, None]
    return frames


def number_of(pixels):
    stripes = pixels[8, pixels.shape[1] // BITS // 2 :: pixels.shape[1] // BITS, 1]
    return sum(int(level > 127) << bit for bit, level in enumerate(stripes[:BITS]))


class Sampler:
    """Asks for a frame every so many seconds: as many as its model is named."""

    seen: ClassVar[list] = []

    def __init__(self, settings):
        self.step = Fraction(settings["sampled"])
        self.seen.clear()

    def next_time(self, time):
        return math.ceil(time / self.step) * self.step

    def see(self, frame):
        assert threading.current_thread() is threading.main_thread()
        self.seen.append((frame.time, frame.pixels()))

    def finish(self, found):
        return [Segment(f"f{n}", "segment", Span(time, time)) for n, (time, _) in enumerate(self.seen)]


heard = []


def listen(found):
    heard[:] = [found.samples[:]]
    found.progress(0.5)
    return []


@pytest.fixture(autouse=True)
def rows(monkeypatch):
    sampled = Extractor("sampler", "1", f"{__name__}:Sampler", ("frames",), model="0.3", optional=True)
    monkeypatch.setitem(EXTRACTORS, "sampled", sampled)
    monkeypatch.setitem(
        EXTRACTORS, "heard", Extractor("ear", "1", f"{__name__}:listen", ("samples",), optional=True)
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pyramid.mp4", f"{X264} -bf 7 -b_strategy 0"),
        ("open_gop.ts", f"{X264} -bf 3 -b_strategy 0 -x264-params open-gop=1"),
        ("refresh.mp4", f"{X264} -x264-params intra-refresh=1:keyint=20"),
        ("one_key_frame.mp4", f"{X264} -g 1000"),
        ("unstamped.avi", X264),
        ("broadcast.mpg", MPEG2),
        ("intra.avi", "-c:v mjpeg"),
    ],
)
def test_each_time_gets_the_frame_then_on_screen(name, options, tmp_path, monkeypatch):
    monkeypatch.setattr(packets, "_MOST_PACKETS", 45)
    monkeypatch.setattr(video, "_WAITING_PIXELS", 1)  # so that workers have to wait for their turn
    path, expected = encode(tmp_path / name, numbered(100), options), [int(n * 7.5) for n in range(14)]
    runs = []
    for workers, only in ((1, "sampled"), (4, "sampled,shots")):
        analyze_media(path, only=only, workers=workers)
        assert [(time * 25, number_of(pixels)) for time, pixels in Sampler.seen] == [(n, n) for n in expected]
        runs.append(np.array([pixels for _, pixels in Sampler.seen]))
    assert runs[0].shape[1:] == (HEIGHT, WIDTH, 3) and np.array_equal(*runs)


def test_a_frame_that_stays_is_seen_once(tmp_path):
    analyze_media(encode(tmp_path / "slides.mp4", numbered(3), X264, rate=Fraction(1, 2)), only="sampled")
    assert [(time, number_of(pixels)) for time, pixels in Sampler.seen] == [(0, 0), (2, 1), (4, 2)]


@pytest.mark.parametrize(("name", "size"), [("rotated.mp4", "240:320"), ("anamorphic.mp4", "427:240")])
def test_frames_are_as_a_player_shows_them(name, size, tmp_path):
    path = make(name, tmp_path)
    analyze_media(path, only="sampled", settings={"sampled": "100"})
    ((_, pixels),) = Sampler.seen
    shown = ffmpeg(tmp_path / "shown.rgb", "-i", path, f"-frames 1 -vf scale={size} -pix_fmt rgb24")
    assert pixels.shape[1::-1] == tuple(map(int, size.split(":")))
    assert np.abs(pixels.ravel().astype(int) - np.fromfile(shown, np.uint8)).mean() < 3


def test_a_still_is_one_frame(tmp_path):
    description = analyze_media(encode(tmp_path / "a.png", numbered(6)[5:]), only="sampled,shots").description
    assert [(time, number_of(pixels)) for time, pixels in Sampler.seen] == [(0, 5)]
    assert [layer.name for layer in description.layers] == ["shots", "sampled"]


def test_subscribers_change_no_other_layer(tmp_path):
    # Wide enough that the other layers are found with the loop filter skipped.
    path = encode(tmp_path / "wide.mp4", three_shots(21, 20, 19), X264, "-s 640x120 -bf 3 -b_strategy 0")
    plain = analyze_media(path, only="scenes,shots,transitions,camera")
    more = analyze_media(path, only="scenes,shots,transitions,camera,sampled")
    assert tuple(s for s in more.description.segments if s.layer != "sampled") == plain.description.segments
    assert more.thumbnails == plain.thumbnails


def test_an_optional_layer_runs_when_named_and_records_its_model(clip):
    stored = analyze_media(clip).description
    assert not {"sampled", "heard"} & {layer.name for layer in stored.layers}
    assert layers_to_run(stored, clip) == []
    assert layers_to_run(stored, clip, only="shots,sampled,heard") == ["sampled", "heard"]
    stored = analyze_media(clip, only="sampled,heard").description
    layer = stored.layers[0]
    assert (layer.author, layer.version, layer.settings) == ("tocai sampler", "1", (("model", "0.3"),))
    assert layers_to_run(stored, clip, only="sampled,heard") == []
    assert layers_to_run(stored, clip, only="sampled,heard", settings={"sampled": "2"}) == ["sampled"]


def test_a_layer_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(EXTRACTORS, "heard", replace(EXTRACTORS["heard"], extra=Extra("ears", ("no_ears",))))
    with pytest.raises(UnavailableError, match=r"the layer heard needs .* pip install 'tocai\[ears\]'"):
        analyze_media("absent.wav", only="heard")


def test_the_extractors_in_the_guide_work_as_written(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs/contributing.md").read_text(encoding="utf-8")
    examples = re.findall(r"# src/tocai/extractors/(\w+)\.py\n(.*?)# its row\n(.*?)```", guide, re.DOTALL)
    for name, code, row in examples:
        module = ModuleType(f"tocai.extractors.{name}")
        vars(module).update(math=math, Fraction=Fraction, Segment=Segment, Span=Span)
        exec(f"from __future__ import annotations\n{code}", vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        monkeypatch.setitem(EXTRACTORS, *eval(f"{{{row}}}").popitem())
    frames = np.concatenate([shot("red", 1)] * 70 + [0 * shot("red", 1)])
    description = analyze_media(encode(tmp_path / "a.mp4", frames, X264, rate=1), only="long-takes,black")
    found = [(event.label, event.span.start) for event in description.description.segments]
    assert found == [("long take", 0), ("black", 70)]


def test_a_subscriber_that_fails_stops_the_pass(clip, monkeypatch):
    monkeypatch.setattr(video, "_WAITING_PIXELS", 1)
    monkeypatch.setattr(Sampler, "see", lambda self, frame: 1 / 0)
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        analyze_media(clip, only="sampled", workers=3)
    assert threading.active_count() <= threads


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stereo.mov", "-map 0 -map 1 -ac 2 -ar 44100 -c:a pcm_f32le"),
        ("second_track.mov", "-map 0 -map 1 -map 1 -filter:a:0 volume=0 -c:a pcm_f32le"),
        (
            "pair.mov",
            "-map 0 -map 1 -map 1 -filter:a:0 channelmap=0:FL -filter:a:1 channelmap=0:FR -c:a pcm_f32le",
        ),
    ],
)
def test_samples_are_the_audible_sound_on_the_pictures_clock(name, options, tmp_path):
    inputs = (
        "-f lavfi -i color=s=32x32:d=9 -itsoffset 1 -f lavfi -i aevalsrc=0.5*sin(600*t+90*t*t):s=48000:d=8"
    )
    path, reports = ffmpeg(tmp_path / name, inputs, "-c:v mpeg4", options), []
    analyze_media(path, only="heard", progress=reports.append)
    (samples,), time = heard, np.arange(8 * 16_000) / 16_000
    sweep = np.sin(600 * time + 90 * time**2)
    assert (samples.dtype, len(samples), samples[:16_000].any()) == (np.float32, 9 * 16_000, False)
    assert np.abs(samples[16_000:] / samples[17_000:-1000].max() - sweep)[50:-50].max() < 0.02
    assert reports == sorted(reports) and reports[-2] == pytest.approx(0.75, abs=0.01)


def test_memory_does_not_grow_with_what_subscribers_ask_for(tmp_path):
    """All of these frames would take 550 MB, and the samples 115 MB."""
    require(sys.platform == "linux", "Linux's account of memory")
    inputs = "-f lavfi -i color=s=1280x720:d=16 -c:v libx264 -preset ultrafast -g 200"
    film = ffmpeg(tmp_path / "film.mp4", inputs)
    silence = ffmpeg(
        tmp_path / "long.mka", "-f lavfi -i sine=d=2 -af asetpts=PTS+gte(T\\,1)*1800/TB -c:a pcm_s16le"
    )
    script = """
import re, sys, time
from tocai.extractors.analysis import analyze_media
from tocai.extractors.layers import EXTRACTORS, Extractor
class Slow:
    def __init__(self, settings): self.count = 0
    def next_time(self, time): return time
    def see(self, frame):
        time.sleep(0 if self.count else 0.5)
        self.count += 1
    def finish(self, found): return print(self.count) or []
def listen(found):
    blocks = (found.samples[at : at + 480_000] for at in range(0, 10**8, 480_000))
    return print(sum(map(len, blocks)) // 16_000) or []
EXTRACTORS["slow"] = Extractor("slow", "1", "__main__:Slow", ("frames",))
EXTRACTORS["ear"] = Extractor("ear", "1", "__main__:listen", ("samples",))
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
before = peak()
for path, only in zip(sys.argv[1:], ("ear", "slow")):
    analyze_media(path, only=only, workers=2)
    print(peak() - before)
"""
    output = subprocess.check_output([sys.executable, "-c", script, silence, film], text=True)
    seconds, for_samples_mb, frames, for_frames_mb = map(int, output.split())
    assert (seconds, frames) == (1802, 400)
    assert for_samples_mb < 90 and for_frames_mb < 200
