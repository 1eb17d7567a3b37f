"""Cutting and mixing recordings, and degrading them into what people's files hold."""

import io

import av
import numpy as np
from scipy import fft

from tocai.extractors.sound.features import RATE, Floats
from training.sound_corpus import decode, sources

LENGTH = 32 * RATE // 5
SAMPLES = np.arange(LENGTH, dtype=np.float32)
_CODECS = (("libopus", "ogg", 12, 32), ("libmp3lame", "mp3", 16, 40), ("mp2", "mp2", 24, 48))  # kb/s
_BINS = LENGTH // 2 + 1
_BINS_ALIKE = 32  # a channel's response is smooth, so it is computed only this often
_HERTZ = np.maximum(fft.rfftfreq(LENGTH, 1 / RATE)[::_BINS_ALIKE], 1)


class Studio:
    """Pools of recordings by their label, and rooms and noises to put them in. Every choice is by chance."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._pools: dict[str, list[tuple[float, list[Floats]]]] = {}
        for source in sources("train"):
            self.add(source.label, source.weight, source.clips())
        self._noises = [_noise(rng) for _ in range(200)]
        self._rooms = [_room(rng, rng.uniform(0.15, 1.1), rng.uniform(-15, 4)) for _ in range(200)]
        self._halls = [_room(rng, rng.uniform(1, 3.5), rng.uniform(0, 15)) for _ in range(50)]

    def add(self, pool: str, weight: float, clips: list[Floats]) -> None:
        self._pools.setdefault(pool, []).append((weight, clips))

    def take(self, pool: str, pause_s: float = 0, pitch: float = 1) -> Floats:
        """An excerpt at another speed and pitch, with a mean square of 1. Short clips are joined."""
        rng = self.rng
        shares = np.array([weight for weight, _ in self._pools[pool]])
        clips = self._pools[pool][rng.choice(len(shares), p=shares / shares.sum())][1]
        places = SAMPLES * np.float32(pitch * np.exp(rng.normal(0, 0.13)))
        before, needed = places.astype(np.intp), int(places[-1]) + 2
        while True:
            parts = [self._one_of(clips)]
            while (length := sum(map(len, parts))) < needed + RATE:
                pause = np.zeros(int(rng.uniform(0, pause_s) * RATE), np.float32)
                parts += [pause, parts[0] if pool == "music" else self._one_of(clips)]
            clip = parts[0] if len(parts) == 1 else np.concatenate(parts)
            excerpt = clip[rng.integers(length - needed) :][:needed]
            if excerpt @ excerpt > 1e-7 * needed:
                left = excerpt.take(before)
                return unit(left + (excerpt[1:].take(before) - left) * (places - np.floor(places)))

    def over(self, front: Floats, back: Floats, least_db: float, most_db: float) -> Floats:
        return unit(front + back * 10 ** (-self.rng.uniform(least_db, most_db) / 20))

    def noise(self) -> Floats:
        fading = 1 - SAMPLES * (self.rng.uniform(0, 0.7) / LENGTH)
        return unit(self.shifted(self._one_of(self._noises)) * fading[:: self.rng.choice([-1, 1])])

    def shifted(self, sound: Floats) -> Floats:
        return np.roll(sound, self.rng.integers(LENGTH))

    def echo(self, sound: np.ndarray) -> Floats:
        return unit(fft.irfft(fft.rfft(unit(sound)) * self._one_of(self._halls)))

    def degrade(self, sound: Floats) -> Floats:
        """A room, a microphone, a channel, its noise and a codec, each by chance; then any gain."""
        rng = self.rng
        response = 10 ** (np.interp(np.log2(_HERTZ), np.arange(5, 14), rng.normal(0, 4, 9)) / 20)
        band = rng.random()
        if band < 0.35:
            top = rng.uniform(3200, 4000) if band < 0.2 else rng.uniform(4000, 7500)
            response /= 1 + np.minimum(_HERTZ / top, 2) ** 60
        if band < 0.13 or band > 0.9:
            response /= 1 + np.minimum(rng.uniform(120, 380) / _HERTZ, 4) ** rng.uniform(3, 24)
        if rng.random() < 0.4:
            sound = self.over(sound, self.noise(), 10, 50)
        if rng.random() < 0.08:  # two microphones, whose sum has evenly spaced peaks like a note's
            sound = self.over(sound, np.roll(sound, rng.integers(30, 500)), 0, 8)
        spectrum = fft.rfft(sound) * np.repeat(response.astype(np.float32), _BINS_ALIKE)[:_BINS]
        sound = unit(fft.irfft(spectrum * self._one_of(self._rooms) if rng.random() < 0.35 else spectrum))
        if rng.random() < 0.1:
            sound = np.tanh(sound * rng.uniform(0.3, 1.5))
        sound /= np.abs(sound).max()
        if rng.random() < 0.06:
            sound = recode(sound * np.float32(0.8), rng)
        steps = 2 ** rng.uniform(7, 15)  # from 8-bit sound to 16-bit at full scale
        return np.asarray(np.round(sound * steps) / 32768, np.float32)

    def _one_of(self, arrays: list[np.ndarray]) -> np.ndarray:
        return arrays[self.rng.integers(len(arrays))]


def recode(sound: Floats, rng: np.random.Generator) -> Floats:
    codec, format_, least, most = _CODECS[rng.integers(len(_CODECS))]
    file = io.BytesIO()
    with av.open(file, "w", format_) as container:
        options = {"compression_level": "1" if codec == "libopus" else "7"}
        stream = container.add_stream(codec, RATE, options, layout="mono")
        stream.bit_rate = 8000 * int(rng.integers(least // 8, most // 8 + 1))
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return np.resize(decode("", file.getvalue(), len(sound)), len(sound))


def compress(sound: Floats, rng: np.random.Generator) -> Floats:
    """Even out the level, as a broadcast chain does."""
    level = np.convolve(sound.reshape(-1, 160).var(axis=1), np.hanning(rng.integers(7, 30)), "same")
    gain = (level + 0.01 * level.mean()) ** -rng.uniform(0.15, 0.4)
    return unit(sound * np.repeat(gain.astype(np.float32), 160))


def unit(sound: np.ndarray) -> Floats:
    sound = np.asarray(sound, np.float32)
    return sound / (np.sqrt(sound @ sound / len(sound)) + np.float32(1e-9))


def _noise(rng: np.random.Generator) -> Floats:
    """From white to brown, sometimes with mains hum."""
    spectrum = rng.standard_normal(2 * _BINS, np.float32).view(np.complex64)
    spectrum *= (np.arange(_BINS, dtype=np.float32) + 300) ** -rng.uniform(0, 1)
    if rng.random() < 0.2:
        mains = rng.choice([50, 60]) * LENGTH // RATE
        spectrum[mains : mains * rng.integers(2, 12) : mains] *= rng.uniform(10, 80)
    return unit(fft.irfft(spectrum))


def _room(rng: np.random.Generator, decay_s: float, echo_db: float) -> np.ndarray:
    """Its frequency response."""
    count = int(decay_s * RATE)
    response = rng.standard_normal(count, np.float32) * np.exp(-6.9 * SAMPLES[:count] / count)
    response *= 10 ** (echo_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fft.rfft(response, LENGTH))
