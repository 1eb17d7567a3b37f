"""Kinds of music that the recordings lack: solo instruments, sparse beats and singing."""

import tempfile

import numpy as np
import tinysoundfont
from scipy.ndimage import gaussian_filter1d
from scipy.signal import istft, stft

from tocai.extractors.sound.features import RATE, Floats
from training.sound_corpus import sources

_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10))
# General MIDI's pitched programs, with the piano, guitars, strings, voices and winds counted more than once.
_PROGRAMS = [*range(96), *range(104, 112), *[0] * 12, *[24, 25, 26, 40, 41, 42, 52, 53, 56, 65, 66, 73] * 2]
_APPLAUSE = 126
_SECONDS = 6


class Band:
    """Plays random tunes on a General MIDI sound font."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._synth = tinysoundfont.Synth(gain=-10, samplerate=2 * RATE)
        with tempfile.NamedTemporaryFile() as file:
            file.write(sources("tools")[0].contents()[0][1])
            file.flush()
            self._font = self._synth.sfload(file.name)

    def play(self, *, drums: bool) -> Floats:
        rng, synth = self._rng, self._synth
        synth.sounds_off()
        parts = rng.integers(0 if drums else 1, 4)
        for part in range(parts):
            bass = drums and part == 0
            synth.program_select(
                part, self._font, 0, int(rng.integers(32, 40) if bass else rng.choice(_PROGRAMS))
            )
        synth.program_select(9, self._font, 0, int(rng.choice([0, 8, 16, 24, 25, 25, 32, 40])), True)
        tick_s, notes = 15 / rng.uniform(70, 160), _scale(rng)
        pattern = rng.random((16, 4)) < (0.15, 0.05, rng.random(), 0.1)
        pattern[:: rng.choice([4, 8, 16]), 0] = pattern[4::8, 1] = True
        kit = (36, rng.choice([38, 39, 40]), rng.choice([42, 44, 51, 70]), rng.integers(37, 76))
        degrees = [
            len(notes) // 6 if drums and part == 0 else rng.integers(8, len(notes) - 6)
            for part in range(parts)
        ]
        paces, chords, due = rng.choice([1, 2, 2, 4, 4, 8], 3), rng.choice([1, 1, 2, 3], 3), [0] * parts
        pieces = []
        for tick in range(int(_SECONDS / tick_s) + 1):
            for key in np.array(kit)[pattern[tick % 16] & drums]:
                synth.noteon(9, int(key), int(rng.integers(80, 127)))
            for part in range(parts):
                if tick < due[part]:
                    continue
                synth.notes_off(part)
                due[part] = tick + paces[part] * rng.choice([1, 1, 1, 2])
                degrees[part] = np.clip(degrees[part] + rng.integers(-3, 4), 0, len(notes) - 5)
                for key in notes[degrees[part] :: 2][: chords[part] * (rng.random() < 0.9)]:
                    synth.noteon(part, int(key), int(rng.integers(50, 115)))
            pieces.append(self._heard(tick_s * (1 if drums else rng.uniform(0.9, 1.1))))
        return np.concatenate(pieces)

    def applaud(self) -> Floats:
        """The font's recording of applause, near its own pitch."""
        self._synth.sounds_off()
        self._synth.program_select(0, self._font, 0, _APPLAUSE)
        self._synth.noteon(0, int(self._rng.integers(55, 68)), 110)
        return self._heard(_SECONDS + 2)[2 * RATE :]  # it swells at first

    def _heard(self, seconds: float) -> Floats:
        stereo = np.frombuffer(self._synth.generate(2 * int(seconds * RATE)), np.float32)
        return stereo.reshape(-1, 4) @ np.full(4, 0.25, np.float32)


def sing(speech: Floats, rng: np.random.Generator) -> Floats:
    """A vocoder: the words' spectral envelope, with vowels drawn out, on a melody with glides and vibrato."""
    count = _SECONDS * RATE
    spoken = np.abs(stft(speech, nperseg=512, noverlap=384)[2]) ** 2
    envelope = np.sqrt(gaussian_filter1d(spoken, 4, axis=0))
    voiced = spoken[:40].sum(axis=0) > np.maximum(spoken[40:].sum(axis=0), 0.15 * spoken.sum(axis=0).mean())
    slowed = np.repeat(np.arange(len(voiced)), np.where(voiced, rng.integers(1, 6), 1))

    notes = _scale(rng)
    notes = notes[(notes > 46) & (notes < 78)]
    melody = notes[np.clip(rng.integers(len(notes)) + rng.integers(-2, 3, 60).cumsum(), 0, len(notes) - 1)]
    held = np.repeat(melody, rng.choice([1, 1, 2, 2, 3, 4], 60) * rng.integers(12, 30))[: _SECONDS * 100]
    steps = np.arange(len(held)) / 100
    pitch = gaussian_filter1d(held.astype(float), rng.uniform(1.5, 6))
    pitch += rng.uniform(0, 0.7) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * steps)
    pitch += gaussian_filter1d(rng.normal(0, rng.uniform(0.3, 3), len(held)), 6)
    hertz = 440 * 2 ** ((np.interp(np.arange(count) / RATE, steps, pitch) - 69) / 12)
    phase, harmonics = np.pi * hertz.cumsum() / RATE, 2 * int(RATE / 2 / hertz.max()) + 1
    buzz = np.sin(harmonics * phase) / (np.sin(phase) + 1e-9) - 1
    noise = stft(rng.normal(size=count), nperseg=512, noverlap=384)[2]
    source = stft(buzz / buzz.std(), nperseg=512, noverlap=384)[2]
    frames = np.resize(slowed, source.shape[1])
    source = np.where(voiced[frames], source + rng.uniform(0.03, 0.3) * noise, noise)
    return np.asarray(istft(source * envelope[:, frames], nperseg=512, noverlap=384)[1], np.float32)


def _scale(rng: np.random.Generator) -> np.ndarray:
    return (np.arange(28, 88, 12)[:, None] + rng.integers(6) + _SCALES[rng.integers(len(_SCALES))]).ravel()
