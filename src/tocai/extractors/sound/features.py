"""What one pass over the sound keeps, and how the features of each short frame are measured."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.spool import ArraySource, Spool

Floats = NDArray[np.float32]

TICKS_PER_S = 100  # fine enough that a shot's loudness takes nothing from its neighbours
FRAMES_PER_S = 50
STEP_FRAMES = 10  # that are given one class together
RATE = 16_000
HOP = RATE // FRAMES_PER_S
WINDOW = 512
MELS = 24

# Harmonics are followed in 128 bins, from 62 Hz to 4 kHz, which a telephone line also carries.
_FIRST_BIN, _BINS = 2, 128
_BAND_EDGES = (0, 16, 36, 68, 128)
_LAGS = (1, 3, 8)  # frames: a vowel's harmonics last for the first, a note's for the last
_PERIODS = np.arange(24, 232, 2)  # samples: pitches from 667 Hz down to 70 Hz
_BANDS = len(_BAND_EDGES) - 1

# The columns of `SoundFeatures.frames`. Only the first two groups change with the gain.
MEL_DB = slice(0, MELS)
LEVEL_DB = MELS
CROSSINGS = MELS + 1
COLUMNS = MELS + 5 + _BANDS * (2 + len(_LAGS))
SILENT_DB = -120.0


class MonoSamples:
    """Sound at `RATE` from time 0, full scale 1. It waits in a temporary file, and is read by slices."""

    def __init__(self) -> None:
        self._spool = Spool(np.float16)  # 115 MB an hour, with its noise 66 dB under the sound

    def __len__(self) -> int:
        return len(self._spool)

    def __getitem__(self, which: slice, /) -> Floats:
        return self._spool[which].astype(np.float32)

    def append(self, samples: Floats) -> None:
        self._spool.append(samples)

    def resize(self, count: int) -> None:
        """Cut it short, or fill it up with silence."""
        self._spool.truncate(count)
        while missing := count - len(self):
            self.append(np.zeros(min(missing, 60 * RATE), np.float32))


@dataclass(frozen=True, eq=False)
class SoundFeatures:
    """Arrays from time 0 to `end`. Where the file has no sound they hold silence."""

    end: Fraction
    energy: Floats  # a tick's K-weighted mean square, summed over the weighted channels
    power: Floats  # a tick's plain mean square, averaged over the channels
    frames: ArraySource[np.float16]  # (frames, COLUMNS)
    tracks: tuple[int, ...] = (0,)  # among the file's audio tracks
    warnings: tuple[str, ...] = ()
    samples: MonoSamples | None = None  # kept only on request


def silent_frames(count: int) -> NDArray[np.float16]:
    frames = np.zeros((count, COLUMNS), np.float16)
    frames[:, : LEVEL_DB + 1] = SILENT_DB
    return frames


class FrameMeter:
    """Features of mono sound at `RATE`, fed in pieces of any size. Each frame is centred on its hop."""

    def __init__(self) -> None:
        self._unread = np.zeros((WINDOW - HOP) // 2, np.float32)
        self._ripple = np.zeros((max(_LAGS), _BINS), np.float32)
        self._strength = np.zeros((max(_LAGS), _BANDS), np.float32)
        self._pitch = np.zeros(1, np.float32)

    def feed(self, samples: Floats) -> NDArray[np.float16]:
        samples = np.concatenate([self._unread, samples])
        count = max(0, (len(samples) - WINDOW) // HOP + 1)
        self._unread = samples[count * HOP :]
        if not count:
            return silent_frames(0)
        windows = sliding_window_view(samples, WINDOW)[::HOP]
        spectrum = np.abs(np.fft.rfft(windows * _hann(), norm="forward"))
        spectrum *= spectrum
        hops = samples[(WINDOW - HOP) // 2 :][: count * HOP].reshape(count, HOP)
        hops = hops - hops.mean(axis=1, keepdims=True)  # an offset would hide the crossings of quiet sound
        negative = hops < 0
        columns = [
            _decibels(spectrum @ _mel_filters()),
            _decibels(np.vecdot(hops, hops) / HOP),
            (negative[:, 1:] != negative[:, :-1]).sum(axis=1, dtype=np.uint16) / np.float32(HOP),
            *self._harmonics(spectrum[:, _FIRST_BIN : _FIRST_BIN + _BINS]),
        ]
        return np.column_stack(columns).astype(np.float16)

    def finish(self) -> NDArray[np.float16]:
        return self.feed(np.zeros(WINDOW - HOP // 2, np.float32))

    def _harmonics(self, spectrum: Floats) -> list[Floats]:
        """How strong the harmonics are in each band, how long they stay, how they glide, and their pitch.

        None of this depends on the voice, the instrument or the microphone, which shape only the envelope.
        """
        count, past = len(spectrum), max(_LAGS)
        floor = spectrum.sum(axis=1, keepdims=True) * np.float32(1e-6) + np.float32(1e-20)
        ripple = np.log(spectrum + floor) @ _envelope_remover()
        strength = np.sqrt((ripple * ripple) @ _band_means() + np.float32(0.01))
        ripples = np.concatenate([self._ripple, ripple])
        strengths = np.concatenate([self._strength, strength])
        self._ripple, self._strength = ripples[count:], strengths[count:]

        def likeness(now: Floats, lag: int) -> Floats:
            then = slice(past - lag, past - lag + count)
            shared = (now * ripples[then]) @ _band_means()
            return np.asarray(shared / (strength * strengths[then] + np.float32(0.1)))

        slope = np.zeros_like(ripple)
        np.subtract(ripple[:, :-2], ripple[:, 2:], out=slope[:, 1:-1])
        cepstrum = ripple @ _combs()
        best = cepstrum.argmax(axis=1)
        pitch = np.log2(160 / _PERIODS[best]).astype(np.float32)  # octaves above 100 Hz
        change = np.diff(pitch, prepend=self._pitch)
        self._pitch = pitch[-1:]
        return [
            strength,
            *(likeness(ripple, lag) for lag in _LAGS),
            likeness(slope, 1),
            cepstrum[np.arange(count), best],
            pitch,
            np.minimum(np.abs(change), 0.25),
        ]


def _decibels(power: Floats) -> Floats:
    return np.asarray(np.float32(10 / np.log(10)) * np.log(power + np.float32(10 ** (SILENT_DB / 10))))


@cache
def _hann() -> Floats:
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def _mel_filters() -> Floats:
    """Triangles of height 1 from 40 Hz to 7 kHz, evenly spaced on HTK's mel scale."""
    corners = np.geomspace(700 + 40, 700 + 7000, MELS + 2) - 700
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [np.interp(hertz, corners[band : band + 3], (0, 1, 0)) for band in range(MELS)]
    return np.stack(triangles, axis=1).astype(np.float32)


@cache
def _envelope_remover() -> Floats:
    bins = np.arange(_BINS)
    blur = np.exp(-0.5 * ((bins[:, None] - bins) / 4) ** 2)
    return np.asarray(np.eye(_BINS) - blur / blur.sum(axis=0), np.float32)


@cache
def _band_means() -> Floats:
    member = np.digitize(np.arange(_BINS), _BAND_EDGES[1:])[:, None] == np.arange(_BANDS)
    return np.asarray(member / member.sum(axis=0), np.float32)


@cache
def _combs() -> Floats:
    """A comb for each period. Low harmonics count most, since they are the ones that the window resolves."""
    bins = np.arange(_BINS) + _FIRST_BIN
    taper = np.linspace(1, 0.1, _BINS)
    combs = np.cos(2 * np.pi * np.outer(bins, _PERIODS) / WINDOW) * (taper / taper.sum())[:, None]
    return np.asarray(combs, np.float32)
