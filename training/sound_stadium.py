"""Examples from a stadium, which the training sources lack: roars, chants, horns and whistles.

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
from training.sound_examples import LENGTH, Recordings, compress, degrade, unit

_WINDOW, _HOP = 1024, 512
_FRAMES = LENGTH // _HOP + 2
_HERTZ = np.maximum(fft.rfftfreq(_WINDOW, 1 / RATE), 20).astype(np.float32)[:, None]
_TIMES = np.arange(LENGTH) / RATE


class Stadium(Recordings):
    SHARES = (0.2, 0.35, 0.45)  # of speech, music and other sound

    def make(self, label: str) -> Floats:
        return degrade(
            {"speech": self._commentary, "music": self._music, "other": self._stands}[label](), self._rng
        )

    def _commentary(self) -> Floats:
        voice = self._take("speech", pause_s=0.1, pitch=self._rng.uniform(1, 1.6))
        return self._over(compress(voice, self._rng), self._stands(), 0, 15)

    def _music(self) -> Floats:
        """Echoing or among noise, so that neither is taken as the mark of a crowd."""
        music, draw = self._take("music"), self._rng.random()
        if draw < 0.5:
            music = self._echo(music)
        if draw < 0.3:
            return music
        return self._over(music, self._stands() if self._rng.random() < 0.4 else self._take("other"), 3, 15)

    def _stands(self) -> Floats:
        rng = self._rng
        sound = self._voices(scatter=rng.uniform(0.06, 0.25), singing=False)
        for chance, layer, least_db, most_db in (
            (0.55, lambda: self._voices(scatter=np.exp(rng.uniform(-4.2, -2.8)), singing=True), -15, 3),
            (0.4, self._shouts, -3, 12),
            (0.3, self._whistles, -3, 18),
            (0.25, self._horns, -3, 15),
            (0.25, self._beats, 0, 12),
            (0.2, self._applause, -3, 12),
        ):
            if rng.random() < chance:
                sound = self._over(sound, layer(), least_db, most_db)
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
        voices = [self._take("speech", pitch=self._rng.uniform(1.1, 1.9)) for _ in range(2)]
        copies = voices * self._rng.integers(2, 5)
        return self._echo(sum(np.roll(voice, self._rng.integers(LENGTH)) for voice in copies))

    def _whistles(self) -> Floats:
        count = self._rng.integers(1, 7)
        return self._echo(sum(self._blast(self._rng.uniform(1500, 3800), 0.07, np.sin) for _ in range(count)))

    def _horns(self) -> Floats:
        pitch, bite = self._rng.uniform(220, 600), self._rng.uniform(1, 6)
        pitches = pitch * self._rng.normal(1, 0.04, self._rng.integers(1, 5))
        return self._echo(
            sum(self._blast(p, 0.008, lambda phase: np.sin(phase + bite * np.sin(phase))) for p in pitches)
        )

    def _blast(self, hertz: float, waver: float, wave: Callable[[Floats], Floats]) -> Floats:
        rng = self._rng
        knots = rng.integers(4, 16)
        glide = np.interp(_TIMES, np.linspace(0, _TIMES[-1], knots), rng.normal(1, waver, knots))
        start = rng.uniform(-0.5, 2.5)
        gate = np.interp(_TIMES, start + np.cumsum([0, 0.05, rng.uniform(0.5, 2.5), 0.1]), [0, 1, 1, 0])
        return wave((2 * np.pi * hertz / RATE * glide.cumsum()).astype(np.float32)) * gate

    def _beats(self) -> Floats:
        """Clapping in time, or one drum."""
        rng = self._rng
        beat, since = np.divmod(_TIMES + rng.random(), rng.uniform(0.22, 0.6))
        struck = (rng.random(20) < 0.8)[beat.astype(int)] * np.exp(-since / rng.uniform(0.03, 0.1))
        body = self._noise() if rng.random() < 0.6 else np.sin(2 * np.pi * rng.uniform(60, 180) * since)
        return self._echo(struck * body)

    def _echo(self, sound: np.ndarray) -> Floats:
        tail = self._rng.standard_normal(LENGTH) * np.exp(-6.9 * _TIMES / self._rng.uniform(1, 3.5))
        tail[0] = np.linalg.norm(tail) * self._rng.uniform(0, 1)
        return unit(fft.irfft(fft.rfft(unit(sound)) * fft.rfft(tail.astype(np.float32))))
