import itertools
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocai
from tests.sound.signals import measured, noise, samples_of, tone, write_wav
from tocai.errors import InputError
from tocai.extractors.sound import mlp
from tocai.extractors.sound.audio_classes import METHODS, STATES, best_path, class_chances, classify_audio
from tocai.extractors.sound.reading import analyze_sound
from tocai.model import LABELS, Note, Segment, Span


def mono(*parts):
    return measured(*parts, rate=16_000, channels=("FC",))


@pytest.fixture(scope="module")
def programme(shared):
    """Twelve seconds each of speech, music and water that training never heard, and silence between."""

    def turn(pattern):
        paths = sorted(shared.glob(f"audio/{pattern}*"))[:5]
        samples = np.concatenate([samples_of(path) for path in paths])[: 12 * 16_000]
        return samples * np.float32(0.05 / samples.std())

    return np.concatenate(
        [turn("speech/fillets-cs"), turn("music/wesnoth"), noise(-100, 12), turn("other/lincity_Water")]
    )


@pytest.mark.parametrize(("method", "gain"), [("mlp", 1), ("mlp", 0.03), ("mlp", 4), ("hmm", 1)])
def test_four_classes_and_their_boundaries(programme, method, gain):
    segments = classify_audio(mono(programme * np.float32(gain)), method=method)
    assert [segment.label for segment in segments[:4]] == ["speech", "music", "silence", "other"]
    assert [float(segment.span.end) for segment in segments[:3]] == pytest.approx([12, 24, 36], abs=0.7)
    assert segments[3].span.duration > 6  # the end of the water passes for music


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I have been waiting here since the morning.", "speech"),
        ("我从早上起就一直在这里等着你们回来", "speech"),
        ("Moon river", "music"),
    ],
)
def test_a_transcripts_line_is_speech_unless_it_has_a_songs_pace(programme, method, text, label):
    caption = Segment("tc1", "segment", Span(Fraction(16), Fraction(19)), "caption", notes=(Note(text),))
    segments = classify_audio(mono(programme[: 24 * 16_000]), method=method, captions=[caption])
    labels = [next(s.label for s in segments if s.span.holds(second)) for second in (15, 16.1, 18.9, 21)]
    assert labels == ["music", label, label, "music"]


def test_a_speakers_pauses_are_no_other_sound(shared):
    segments = classify_audio(analyze_sound(shared / "content/speech/mfa_spontaneous.opus"))
    assert [segment.label for segment in segments] == ["speech"]


def test_bayes_tells_speech_from_music(programme):
    segments = classify_audio(mono(programme), method="bayes")
    labels = [next(s.label for s in segments if s.span.holds(second)) for second in (6, 18, 30)]
    assert labels == ["speech", "music", "silence"]


@pytest.mark.parametrize(
    "output", ["-ar 8000 -af highpass=300 -c:a pcm_alaw a.wav", "-ar 44100 -ac 2 -b:a 32k a.mp3"]
)
def test_telephone_and_codecs(programme, tmp_path, ffmpeg, output):
    write_wav(tmp_path / "in.wav", [programme[: 24 * 16_000]], 16_000)
    ffmpeg(f"-i in.wav {output}")
    assert [s.label for s in classify_audio(analyze_sound(tmp_path / output.split()[-1]))] == [
        "speech",
        "music",
    ]


@pytest.mark.parametrize("method", METHODS)
@given(st.integers(1, 60_000), st.sampled_from([-300, -65, -20]))
def test_segments_tile_sound_of_any_length(method, count, level):
    sound = mono(noise(level, count / 16_000), tone(level, count // 2 / 16_000, rate=16_000))
    segments = classify_audio(sound, method=method)
    assert (segments[0].span.start, segments[-1].span.end) == (0, sound.end)
    assert all(a.span.end == b.span.start and a.label != b.label for a, b in pairwise(segments))
    assert all(0 <= segment.confidence <= 1 and segment.span.duration > 0 for segment in segments)


def test_working_in_pieces_leaves_no_seams(programme, monkeypatch):
    sound = mono(programme)
    whole = class_chances(sound, "mlp")
    monkeypatch.setattr(mlp, "_STEPS_AT_ONCE", 70)
    assert class_chances(sound, "mlp") == pytest.approx(whole, abs=1e-3)


@given(st.lists(st.tuples(*[st.integers(-9, 0)] * 3), min_size=1, max_size=5), st.integers(0, 9))
def test_no_path_is_better_than_viterbis(rows, switch):
    def score(path):
        gained = sum(row[state] for row, state in zip(rows, path, strict=True))
        return gained - switch * sum(a != b for a, b in pairwise(path))

    best = max(map(score, itertools.product(range(3), repeat=len(rows))))
    assert score(best_path(np.array(rows, float), switch)) == best


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="mlp, bayes, hmm"):
        classify_audio(mono(noise(-20, 1)), method="svm")


def test_the_default_loads_no_heavy_library(tmp_path):
    path = write_wav(tmp_path / "a.wav", [tone(-20, 1)])
    script = """import sys
from tocai.extractors.analysis import analyze_media
assert analyze_media(sys.argv[1]).description.of_kind("audio")
assert not {"scipy", "hmmlearn", "sklearn", "librosa"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, path], check=True)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("soccer/more/audio/crowd_cheer_onset.mp3", "cheering"),
        ("soccer/play_06.mp4", "speech"),  # commentary over a crowd
        ("soccer/goal_05.mp4", "music"),
        ("content/speech/nasa_webb.opus", "speech"),  # over music
    ],
)
def test_real_mixes(shared, name, label):
    assert [segment.label for segment in classify_audio(analyze_sound(shared / name))] == [label]


def test_a_line_that_is_barely_above_the_score_is_speech(programme):
    speech, mixed = programme[: 5 * 16_000], programme[12 * 16_000 : 24 * 16_000].copy()
    mixed[4 * 16_000 : 9 * 16_000] += speech * np.float32(10 ** (2 / 20) * mixed.std() / speech.std())
    segments = classify_audio(mono(mixed))
    assert [segment.label for segment in segments] == ["music", "speech", "music"]
    assert (segments[1].span.start, segments[1].span.end) == pytest.approx((4, 9), abs=0.7)


def test_the_short_lines_of_a_trailer_are_speech(shared):
    segments = classify_audio(analyze_sound(shared / "video/sintel_trailer.mp4"))
    speech = [segment.span for segment in segments if segment.label == "speech"]
    seconds = (8, 13, 16.5, 19.4, 28, 43, 48)
    assert [second for second in seconds if any(span.holds(second) for span in speech)] == [13, 19.4, 43]


def test_every_state_is_a_label_of_the_model():
    assert sorted(STATES) == sorted(LABELS["audio"])


def test_a_crowd_is_stored_asked_for_and_found(shared, tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(shared / "soccer/more/audio/crowd_cheer_onset.mp3", id="crowd")
        assert len(archive.ask("sound-passages", sound="cheering", length=5)) == 1
        assert len(archive.search("cheering", kinds="audio").hits) == 1
        for format_ in ("mpeg7", "turtle"):
            assert b"cheering" in archive.export("crowd", format_).data


def test_logged_applause_is_an_event(tmp_path):
    (log := tmp_path / "log.csv").write_text("start,kind\n12,applause\n")
    assert [(each.kind, each.label) for each in tocai.read(log).description.segments] == [
        ("event", "applause")
    ]
