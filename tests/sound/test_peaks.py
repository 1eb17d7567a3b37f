from fractions import Fraction

import numpy as np
import pytest

from tests.sound.signals import measured, noise, samples_of
from tocai.extractors.sound.peaks import find_peaks
from tocai.extractors.sound.reading import analyze_sound


def peaks_of(*parts):
    return find_peaks(measured(*parts, rate=16_000, channels=("FC",)))


def crowd(*parts):
    return [noise(level, seconds, seed=seed) for seed, (level, seconds) in enumerate(parts)]


def times(peaks):
    return [float(edge) for peak in peaks for edge in (peak.span.start, peak.span.end)]


def test_the_roar_after_a_real_goal(shared):
    loudest = max(find_peaks(analyze_sound(shared / "soccer/goal_02.mp4")), key=lambda peak: peak.loudness)
    assert abs(loudest.span.start - Fraction("8.6")) < 1
    assert loudest.rise > 6


@pytest.mark.parametrize("gain", [0, -20, -50])
def test_a_roar_is_found_at_any_gain(gain):
    (peak,) = peaks_of(*crowd((gain - 30, 20), (gain - 20, 4), (gain - 30, 20)))
    assert times([peak]) == pytest.approx([20, 24], abs=0.3)
    assert (peak.rise, peak.loudness) == pytest.approx((10, gain - 17), abs=0.4)


@pytest.mark.parametrize("seconds", [0.5, 1, 2, 3, 5])
def test_each_of_several_rises_is_found(seconds):
    peaks = peaks_of(*crowd(*[(-35, 12 - seconds), (-20, seconds)] * 5, (-35, 3)))
    assert times(peaks)[1::2] == pytest.approx([12, 24, 36, 48, 60], abs=0.5)
    assert [peak.id for peak in peaks] == ["p1", "p2", "p3", "p4", "p5"]


def test_a_roar_may_last_to_the_end():
    assert times(peaks_of(*crowd((-30, 8), (-22, 3.03)))) == pytest.approx([8, 11.03], abs=0.3)


@pytest.mark.parametrize(
    "parts",
    [
        [(-20, 30)],
        [(-20, 0.05)],
        [(-300, 10), (-20, 20)],
        [(-80, 10), (-20, 20)],
        [(-20, 9), (-300, 4), (-20, 9)],
    ],
)
def test_steady_sound_and_its_start_are_no_peaks(parts):
    assert peaks_of(*crowd(*parts)) == ()


@pytest.mark.parametrize("pause_s", [0.5, 3, 10])
def test_speech_with_pauses_is_no_string_of_peaks(shared, pause_s):
    voices = map(samples_of, sorted(shared.glob("audio/speech/libri*"))[100:110])
    parts = [
        part for voice in voices for part in (voice * np.float32(0.05 / voice.std()), noise(-60, pause_s))
    ]
    assert len(peaks_of(*parts)) <= 1
