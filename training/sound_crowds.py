"""Crowds, of which few recordings are openly licensed: applause, babble, roars, chants, horns and whistles.

A chant has pitch and rhythm, and so passes for music. But thousands never sing in tune:
each harmonic is a band of noise, and wider the higher it is.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import istft, lfilter
from scipy.special import i0e

from tocai.extractors.sound.features import RATE, Floats
from training.sound_mixing import LENGTH, Studio, unit

_WINDOW, _HOP = 1024, 512
_FRAMES = LENGTH // _HOP + 2
_HERTZ = np.maximum(fft.rfftfreq(_WINDOW, 1 / RATE), 20).astype(np.float32)[:, None]
_TIMES = np.arange(LENGTH) / RATE


class Crowds:
    def __init__(self, studio: Studio) -> None:
        self._studio, self._rng = studio, studio.rng

    def applause(self) -> Floats:
        """Up to a hallful of people, each at their own pace, in a few groups whose hands ring alike."""
        rng, spectrum = self._rng, np.zeros(LENGTH // 2 + 1, np.complex64)
        people = np.exp(rng.uniform(0.3, 4))
        for _ in range(5):
            hits = np.zeros(LENGTH, np.float32)
            for _ in range(int(people)):
                times = rng.normal(1, 0.06, 48).cumsum() * rng.uniform(0.17, 0.4) - rng.uniform(0, 0.5)
                places = (times[(times >= 0) & (times < _TIMES[-1])] * RATE).astype(int)
                hits[places] += rng.lognormal(0, 0.7) * rng.lognormal(0, 0.25, len(places))
            pole = rng.uniform(0.6, 0.93) * np.exp(2j * np.pi * rng.uniform(700, 2800) / RATE)
            burst = rng.normal(size=400) * np.exp(-np.arange(400) / rng.uniform(15, 70))
            clap = unit(lfilter([1, -0.8], np.poly([pole, pole.conjugate()]), burst))
            spectrum += fft.rfft(hits) * fft.rfft(clap, LENGTH)
        claps = unit(fft.irfft(spectrum))
        return self._studio.over(claps, self._studio.echo(claps), -6, 12)

    def babble(self, pitch: float) -> Floats:
        voices = [self._studio.take("speech", pitch=pitch) for _ in range(4)]
        return unit(sum(map(self._studio.shifted, voices * self._rng.integers(3, 10))))

    def cry(self) -> Floats:
        """A commentator's vowel, held for seconds while its pitch sinks."""
        rng = self._rng
        octaves = np.linspace(0, -rng.uniform(0, 0.6), _FRAMES) + rng.normal(0, 0.008, _FRAMES)
        hertz = np.repeat(rng.uniform(250, 520) * 2**octaves, _HOP)[:LENGTH]
        sound = (hertz.cumsum() / RATE) % 1 - 0.5 + rng.normal(0, 0.01, LENGTH)
        for low, high in ((450, 850), (900, 1500), (2400, 3200)):
            pole = rng.uniform(0.9, 0.97) * np.exp(2j * np.pi * rng.uniform(low, high) / RATE)
            sound = lfilter([1, -0.6], np.poly([pole, pole.conjugate()]), sound)
        return unit(sound)

    def stands(self) -> Floats:
        rng = self._rng
        if rng.random() < 0.25:
            sound = self._studio.echo(self.babble(rng.uniform(1.3, 1.9)))
        else:
            sound = self._voices(scatter=rng.uniform(0.06, 0.25), singing=False)
        for chance, layer, least_db, most_db in (
            (0.45, lambda: self._voices(scatter=np.exp(rng.uniform(-4.2, -2.8)), singing=True), -15, 3),
            (0.4, self._shouts, -3, 12),
            (0.3, self._whistles, -3, 18),
            (0.25, self._horns, -3, 15),
            (0.25, self._beats, 0, 12),
            (0.3, lambda: self._studio.take("applause"), 2, 15),
        ):
            if rng.random() < chance:
                sound = self._studio.over(sound, layer(), least_db, most_db)
        return sound

    def _voices(self, *, scatter: float, singing: bool) -> Floats:
        """Countless voices on the same vowels, their pitches `scatter` apart as a share of the mean."""
        rng = self._rng
        syllable = np.repeat(np.arange(_FRAMES), rng.integers(5, rng.integers(12, 40), _FRAMES))[:_FRAMES]

        def held(values: np.ndarray) -> np.ndarray:
            return gaussian_filter1d(values[syllable], rng.uniform(1, 4) if singing else 12).astype(
                np.float32
            )

        pitch = rng.uniform(170, 420) * 2 ** held(rng.normal(0, rng.uniform(0.03, 0.22), _FRAMES))
        harmonic = np.maximum(_HERTZ / pitch, 0.5)
        sharpness = (2 * np.pi * scatter * harmonic) ** -2
        comb = np.exp(sharpness * (np.cos(2 * np.pi * harmonic) - 1)) / i0e(sharpness)
        vowel = sum(
            gain
            / (1 + ((_HERTZ - held(rng.uniform(low, high, _FRAMES))) / (width * rng.uniform(0.7, 2))) ** 2)
            ** 2
            for low, high, width, gain in (
                (400, 850, 180, 1),
                (900, 1900, 280, 10 ** rng.uniform(-1.2, 0)),
                (2400, 3100, 500, 10 ** rng.uniform(-2.5, -1)),
            )
        )
        power = (comb + 0.02) * vowel * 10 ** held(rng.normal(0, rng.uniform(0.1, 0.6), _FRAMES))
        kept = rng.uniform(0.5, 0.88)  # of the power, from one frame to the next: the stands' echo
        power = lfilter([1], [1, -kept], power, zi=power[:, :1] * kept / (1 - kept))[0]
        spectrum = np.sqrt(power) * rng.standard_normal((len(_HERTZ), 2 * _FRAMES)).view(complex)
        return unit(istft(spectrum, nperseg=_WINDOW)[1][:LENGTH])

    def _shouts(self) -> Floats:
        voices = [self._studio.take("speech", pitch=self._rng.uniform(1.1, 1.9)) for _ in range(2)]
        copies = voices * self._rng.integers(2, 5)
        return self._studio.echo(sum(map(self._studio.shifted, copies)))

    def _whistles(self) -> Floats:
        count = self._rng.integers(1, 7)
        return self._studio.echo(
            sum(self._blast(self._rng.uniform(1500, 3800), 0.07, np.sin) for _ in range(count))
        )

    def _horns(self) -> Floats:
        pitch, bite = self._rng.uniform(220, 600), self._rng.uniform(1, 6)
        pitches = pitch * self._rng.normal(1, 0.04, self._rng.integers(1, 5))
        return self._studio.echo(
            sum(self._blast(p, 0.008, lambda phase: np.sin(phase + bite * np.sin(phase))) for p in pitches)
        )

    def _blast(self, hertz: float, waver: float, wave: Callable[[Floats], Floats]) -> Floats:
        rng = self._rng
        knots = rng.integers(8, 32)
        glide = np.interp(_TIMES, np.linspace(0, _TIMES[-1], knots), rng.normal(1, waver, knots))
        start = rng.uniform(-0.5, 5.5)
        gate = np.interp(_TIMES, start + np.cumsum([0, 0.05, rng.uniform(0.5, 2.5), 0.1]), [0, 1, 1, 0])
        return wave((2 * np.pi * hertz / RATE * glide.cumsum()).astype(np.float32)) * gate

    def _beats(self) -> Floats:
        """Clapping in time, or one drum."""
        rng = self._rng
        beat, since = np.divmod(_TIMES + rng.random(), rng.uniform(0.22, 0.6))
        struck = (rng.random(40) < 0.8)[beat.astype(int)] * np.exp(-since / rng.uniform(0.03, 0.1))
        body = (
            self._studio.noise() if rng.random() < 0.6 else np.sin(2 * np.pi * rng.uniform(60, 180) * since)
        )
        return self._studio.echo(struck * body)
