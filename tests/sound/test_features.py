from functools import cache
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sound.signals import noise, tone
from tocai.extractors.sound.features import CROSSINGS, HOP, LEVEL_DB, MEL_DB, MELS, RATE, WINDOW, FrameMeter

TIMES = np.arange(RATE) / RATE
SAMPLES = noise(-40, 1) + (0.3 * TIMES * np.sin(2 * np.pi * (200 + 3000 * TIMES) * TIMES)).astype("f4")


def frames_of(*pieces):
    meter = FrameMeter()
    return np.concatenate([*map(meter.feed, pieces), meter.finish()]).astype(float)


@pytest.fixture
def librosa(monkeypatch):
    """With each kernel compiled when it is first called; compiling all of them on import takes 15 s."""
    import numba

    def deferred(decorator):
        def with_options(*signatures, **options):
            def wrap(function):
                compiled = cache(lambda: decorator(*signatures, **options)(function))
                return lambda *arguments, **more: compiled()(*arguments, **more)

            return wrap

        return with_options

    for name in "jit", "vectorize", "guvectorize":
        monkeypatch.setattr(numba, name, deferred(getattr(numba, name)))
    return import_module("librosa")


def test_features_agree_with_librosa(librosa):
    frames = frames_of(SAMPLES)
    mel = librosa.feature.melspectrogram(
        y=np.pad(SAMPLES, (WINDOW - HOP) // 2), sr=RATE, n_fft=WINDOW, hop_length=HOP, center=False,
        n_mels=MELS, fmin=40, fmax=7000, htk=True, norm=None,
    )  # fmt: skip
    hops = {"frame_length": HOP, "hop_length": HOP, "center": False}
    assert frames[:, MEL_DB] == pytest.approx(10 * np.log10(mel.T / WINDOW**2), abs=0.05)
    assert frames[:, LEVEL_DB] == pytest.approx(
        20 * np.log10(librosa.feature.rms(y=SAMPLES, **hops)[0]), abs=0.1
    )
    centred = SAMPLES - SAMPLES.reshape(-1, HOP).mean(axis=1).repeat(HOP)
    assert frames[:, CROSSINGS] == pytest.approx(
        librosa.feature.zero_crossing_rate(centred, **hops)[0], abs=1e-3
    )


@given(st.lists(st.integers(0, RATE), max_size=6))
def test_the_size_of_the_pieces_changes_nothing(cuts):
    assert np.allclose(frames_of(*np.split(SAMPLES, sorted(cuts))), frames_of(SAMPLES), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("hertz", [110, 220, 330])
def test_the_pitch_of_a_harmonic_sound(hertz):
    buzz = sum(tone(-30, 1, hertz=hertz * harmonic, rate=RATE) for harmonic in range(1, 12)) + noise(-50, 1)
    assert 100 * 2 ** np.median(frames_of(buzz)[:, -2]) == pytest.approx(hertz, rel=0.03)
