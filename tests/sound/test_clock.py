import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from tests.sound.signals import RATE, noise, tone, write_stamped, write_wav
from tocai.errors import LimitError
from tocai.extractors.media.probe import open_media
from tocai.extractors.media.streams import select_streams
from tocai.extractors.runs import runs_of
from tocai.extractors.sound import loudness
from tocai.extractors.sound.decoding import TrackReader
from tocai.extractors.sound.features import LEVEL_DB
from tocai.extractors.sound.meters import measure
from tocai.extractors.sound.reading import analyze_sound

LOUD, QUIET = tone(-10, 0.1), tone(-60, 0.1)
BEEP = "-f lavfi -i aevalsrc=0.3*sin(2*PI*997*t)*between(t\\,{}\\,{}):d={}:s={}"
HISS_AND_BEEP = "-f lavfi -i aevalsrc=0.01*random(0)+0.3*sin(2*PI*997*t)*between(t\\,8\\,9):d=10:s=48000"


def loud_times(sound):
    """Where it is loud, which the loudness and the classifiers' frames must agree on."""
    by_energy = [edge / 100 for run in runs_of(sound.energy > 0.005) for edge in run]
    by_frames = [edge / 50 for run in runs_of(sound.frames[:, LEVEL_DB] > -23) for edge in run]
    assert by_frames == pytest.approx(by_energy, abs=0.031)
    return pytest.approx(by_energy, abs=0.04)


def from_its_start(path):
    with open_media(path) as container:
        origin = Fraction(container.start_time, 1_000_000)
    return analyze_sound(path, origin=origin)


@pytest.mark.parametrize(("origin", "times"), [("0", [2, 3]), ("1.5", [0.5, 1.5]), ("2.25", [0, 0.75])])
def test_time_counts_from_the_origin(tmp_path, origin, times):
    path = write_stamped(tmp_path / "late.mka", [(2 + i / 10, LOUD) for i in range(10)])
    sound = analyze_sound(path, origin=Fraction(origin))
    assert (loud_times(sound), sound.end, sound.warnings) == (times, times[1], ())


def test_a_gap_is_silence(tmp_path):
    sound = analyze_sound(write_stamped(tmp_path / "gap.mka", [(time, LOUD) for time in (0, 0.1, 60, 60.1)]))
    assert loud_times(sound) == [0, 0.2, 60, 60.2]
    assert sound.warnings == ("The sound has a gap at 00:00:00.200.",)


@pytest.mark.parametrize("wrong", [0.2, 1.9, 2.5, 500, 90_000])
def test_one_wrong_stamp_shifts_nothing(tmp_path, wrong):
    pieces = [(wrong if i == 22 else i / 10, LOUD if i >= 40 else QUIET) for i in range(50)]
    sound = analyze_sound(write_stamped(tmp_path / "wrong.mka", pieces))
    assert (loud_times(sound), sound.end) == ([4, 5], 5)


@pytest.mark.parametrize("pace", [0.098, 0.102])
def test_stamps_win_over_the_count_of_samples(tmp_path, pace):
    sound = analyze_sound(write_stamped(tmp_path / "drift.mka", [(i * pace, LOUD) for i in range(300)]))
    assert float(sound.end) == pytest.approx(300 * pace, abs=0.1)


def test_samples_that_are_no_numbers_spoil_nothing(tmp_path):
    broken = LOUD.copy()
    broken[5:8] = np.nan, np.inf, 1e30
    sound = analyze_sound(write_stamped(tmp_path / "nan.mka", [(i / 10, broken) for i in range(9)]))
    assert loudness.integrated(sound) == pytest.approx(-13, abs=0.1)
    assert np.isfinite(sound.frames).all()
    assert "out of range" in sound.warnings[0]


def test_days_of_sound_are_refused(tmp_path):
    with pytest.raises(LimitError, match="48 hours"):
        analyze_sound(write_stamped(tmp_path / "days.mka", [(i * 3000, LOUD) for i in range(70)]))


@pytest.mark.parametrize(("offset", "warnings"), [(14.03, 0), (5, 1)])
def test_recordings_joined_with_another_rate_and_layout(tmp_path, ffmpeg, offset, warnings):
    ffmpeg(f"{BEEP.format(1, 2, 4, 48000)} -c:a mp2 -ac 2 -output_ts_offset 10 a.ts")
    ffmpeg(f"{BEEP.format(1, 2, 3, 32000)} -c:a mp2 -output_ts_offset {offset} b.ts")
    (tmp_path / "joined.ts").write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    sound = from_its_start(tmp_path / "joined.ts")
    assert loud_times(sound) == [1, 2, 5.03, 6.03]
    assert len(sound.warnings) == warnings


def test_damage_gives_a_warning_and_no_later_shift(tmp_path, ffmpeg):
    ffmpeg(f"{BEEP.format(4, 5, 6, 48000)} -c:a aac a.m4a")
    data = bytearray((tmp_path / "a.m4a").read_bytes())
    with open_media(tmp_path / "a.m4a") as container:
        for packet in list(container.demux())[50:52]:
            data[packet.pos : packet.pos + packet.size] = b"\x21" * packet.size
    (tmp_path / "a.m4a").write_bytes(data)
    sound = analyze_sound(tmp_path / "a.m4a")
    assert loud_times(sound) == [4, 5]
    assert sound.warnings == ("The sound could not be decoded at 00:00:01.045 (2 times in all).",)


def overwritten(path, junk):
    """A tenth of the file, from a third of the way in."""
    data = bytearray(path.read_bytes())
    start, count = len(data) // 3, len(data) // 10
    data[start : start + count] = bytes(count) if junk == "zeros" else np.random.default_rng(1).bytes(count)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("junk", ["zeros", "noise"])
@pytest.mark.parametrize("output", ["a.mp3", "-q:a 4 a.mp3", "a.aac", "a.ac3", "a.eac3", "-c:a mp3 a.avi"])
def test_damage_in_a_stream_with_no_stamps_keeps_its_length(tmp_path, ffmpeg, output, junk):
    ffmpeg(f"{HISS_AND_BEEP} {output}")
    sound = analyze_sound(overwritten(tmp_path / output.split()[-1], junk))
    assert list(runs_of(sound.energy > 0.02))[-1] == pytest.approx((802, 902), abs=5)
    assert any("has a gap at 00:00:0" in warning for warning in sound.warnings)


def test_a_seek_past_damage_finds_the_same_time(tmp_path, ffmpeg):
    ffmpeg(f"{HISS_AND_BEEP} a.mp3")
    path = overwritten(tmp_path / "a.mp3", "zeros")
    with open_media(path) as container:
        stretches = select_streams(container, path).sound[0]
    sound = measure(TrackReader(path, stretches, Fraction(7), seek=True))
    assert loud_times(sound) == [1.02, 2.02]


def test_the_tag_between_joined_files_is_no_lost_time(tmp_path, ffmpeg):
    ffmpeg(f"{HISS_AND_BEEP} -metadata comment={'x' * 20_000} a.mp3")
    (tmp_path / "both.mp3").write_bytes(2 * (tmp_path / "a.mp3").read_bytes())
    assert analyze_sound(tmp_path / "both.mp3").end == pytest.approx(20.1, abs=0.1)


@pytest.mark.parametrize("lost", [0, 1000, 3500])
def test_an_avi_is_read_to_its_end_whatever_is_left_of_its_index(tmp_path, ffmpeg, lost):
    ffmpeg(f"{HISS_AND_BEEP} -f lavfi -i color=s=32x32:d=10 -c:a mp3 a.avi")
    data = (tmp_path / "a.avi").read_bytes()
    (tmp_path / "a.avi").write_bytes(data[: len(data) - lost])
    assert analyze_sound(tmp_path / "a.avi").end == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize(
    "output",
    [
        *(
            "-c:a pcm_u8 a.wav",
            "-c:a pcm_s24le a.wav",
            "-c:a pcm_s64le a.wav",
            "-c:a pcm_f64le a.wav",
            "-ar 8000 -c:a pcm_mulaw a.wav",
        ),
        *("a.flac", "a.mp3", "a.ogg", "a.opus", "a.ac3", "a.wv", "a.aiff", "-c:a alac a.m4a"),
        *("-af pan=7.1|FL=c0 -c:a aac a.m4a", "-af pan=16c|c1=c0 a.wav"),
    ],
)
def test_every_format_reads_the_same(tmp_path, ffmpeg, output):
    ffmpeg(f"{BEEP.format(1, 3, 4, 44100)} {output}")
    sound = analyze_sound(tmp_path / output.split()[-1], origin=Fraction(0))
    assert (loud_times(sound), sound.warnings) == ([1, 3], ())
    assert loudness.short_term(sound).max() == pytest.approx(-15.2, abs=0.5)


@pytest.mark.parametrize(
    ("levels", "default", "track"),
    [
        ([-200, -200, -20, -200], 0, 2),
        ([-72, -20], 0, 1),
        ([-30, -10], 0, 0),
        ([-20, -30], 1, 1),
        ([-200] * 2, 0, 0),
    ],
)
def test_the_audible_track_is_chosen(tmp_path, ffmpeg, levels, default, track):
    for index, level in enumerate(levels):
        write_wav(tmp_path / f"{index}.wav", [tone(level, 1)])
    inputs, maps = (" ".join(form.format(i) for i in range(len(levels))) for form in ("-i {}.wav", "-map {}"))
    ffmpeg(f"{inputs} {maps} -c copy -disposition:{default} default tracks.mka")
    assert analyze_sound(tmp_path / "tracks.mka").tracks == (track,)


def test_no_samples_no_features(tmp_path):
    assert analyze_sound(write_wav(tmp_path / "empty.wav", [np.zeros(0)])) is None


def test_channels_out_of_phase_are_still_heard(tmp_path):
    sound = analyze_sound(write_wav(tmp_path / "phase.wav", [tone(-10, 1), -tone(-10, 1)]))
    assert loud_times(sound) == [0, 1]


def test_samples_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tocai.extractors.sound.meters._WORKING_BYTES", 0)  # never touched, but traced
    path = write_wav(tmp_path / "long.wav", [np.tile(noise(-20, 1, rate=RATE), 240)])
    fractions = []
    tracemalloc.start()
    analyze_sound(path, progress=fractions.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2
    assert fractions == sorted(fractions) and fractions[-1] > 0.95


@pytest.mark.parametrize("output", ["a.flac", "-movflags +faststart a.m4a"])
def test_a_file_cut_short_gives_what_is_there_and_a_warning(tmp_path, ffmpeg, output):
    ffmpeg(f"-f lavfi -i anoisesrc=d=8:seed=1 {output}")
    path = tmp_path / output.split()[-1]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    sound = analyze_sound(path)
    assert 3.5 < sound.end < 4.2
    assert "ends before the header says" in sound.warnings[-1]


def test_an_impossible_rate_is_no_sound(tmp_path):
    assert analyze_sound(write_wav(tmp_path / "slow.wav", [tone(-20, 1)], rate=1)) is None
