"""Training examples: recordings mixed and degraded into what people's files hold."""

import io

import av
import numpy as np
from scipy import fft

from tocai.extractors.sound.features import RATE, Floats
from training.sound_corpus import decode, sources
from training.sound_synthesis import Band, sing

LENGTH = 3 * RATE
_CODECS = (("libopus", "ogg", 12, 32), ("libmp3lame", "mp3", 16, 40), ("mp2", "mp2", 24, 48))  # kb/s


class Recordings:
    """The training sources, and ways to cut and mix them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._pools: dict[str, list[tuple[float, list[Floats]]]] = {}
        for source in sources("train"):
            self._pools.setdefault(source.label, []).append((source.weight, source.clips()))

    def _applause(self) -> Floats:
        claps = (self._rng.random(LENGTH) < self._rng.uniform(10, 300) / RATE) * self._rng.normal(size=LENGTH)
        clap = self._rng.normal(size=300) * np.exp(-np.arange(300) / self._rng.uniform(20, 80))
        return self._over(unit(np.convolve(claps, clap, "same")), self._noise(), 5, 25)

    def _noise(self) -> Floats:
        return unit(
            noise(self._rng) * np.interp(np.arange(LENGTH), (0, LENGTH), self._rng.uniform(0.3, 1, 2))
        )

    def _over(self, front: Floats, back: Floats, least_db: float, most_db: float) -> Floats:
        return unit(front + back * 10 ** (-self._rng.uniform(least_db, most_db) / 20))

    def _take(self, pool: str, pause_s: float = 0.4, pitch: float = 1) -> Floats:
        """An excerpt at another speed and pitch, with a mean square of 1. Short clips are joined."""
        rng = self._rng
        shares = np.array([weight for weight, _ in self._pools[pool]])
        clips = self._pools[pool][rng.choice(len(shares), p=shares / shares.sum())][1]
        speed = pitch * np.exp(rng.normal(0, 0.1 if pool == "speech" else 0.14))
        needed = int(LENGTH * speed) + 2
        while True:
            clip = clips[rng.integers(len(clips))]
            while len(clip) < needed + RATE // 2:
                pause = np.zeros(0 if pool == "music" else int(rng.uniform(0, pause_s) * RATE), np.float32)
                clip = np.concatenate(
                    [clip, pause, clip if pool == "music" else clips[rng.integers(len(clips))]]
                )
            excerpt = clip[rng.integers(len(clip) - needed) :][:needed]
            if excerpt[needed // 3 : -needed // 3].std() > 0.3 * excerpt.std() > 1e-4:
                return unit(np.interp(np.arange(LENGTH) * speed, np.arange(needed), excerpt))


class Examples(Recordings):
    SHARES = (0.37, 0.45, 0.18)  # of speech, music and other sound

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        band = Band(rng)
        self._pools["beat"] = [(1, [band.play(drums=True) for _ in range(300)])]
        self._pools["music"] += [
            (5, [band.play(drums=False) for _ in range(700)]),
            (2, self._pools["beat"][0][1]),
        ]
        self._pools["song"] = [(1, [sing(self._take("speech"), rng) for _ in range(400)])]

    def make(self, label: str) -> Floats:
        return degrade(
            {"speech": self._speech, "music": self._music, "other": self._other}[label](), self._rng
        )

    def _speech(self) -> Floats:
        voice, draw = self._take("speech"), self._rng.random()
        if self._rng.random() < 0.3:
            voice = compress(voice, self._rng)
        if draw < 0.25:
            return self._over(voice, self._take("music"), 6, 24)
        if draw < 0.45:
            return self._over(voice, self._take("other"), 3, 24)
        if draw < 0.55:
            return self._over(voice, self._crowd(), 1, 18)
        if draw < 0.62:  # a commentator: high, unbroken and little above the crowd
            excited = self._take("speech", pause_s=0, pitch=self._rng.uniform(1, 1.6))
            return self._over(compress(excited, self._rng), self._crowd(), 0, 12)
        return self._over(voice, self._take("speech"), 2, 15) if draw < 0.66 else voice

    def _music(self) -> Floats:
        music, draw = self._take("music"), self._rng.random()
        if draw < 0.24:
            return self._over(self._take("song"), music, -5, 12)
        if draw < 0.255:
            return self._take("song")
        if draw < 0.38:  # rap: it differs from a voice-over in that the beat is as loud as the voice
            backing = self._over(self._take("beat"), music, -8, 15)
            return self._over(compress(self._take("speech", pause_s=0), self._rng), backing, -8, 1)
        return self._over(music, self._take("other"), 6, 24) if draw < 0.48 else music

    def _other(self) -> Floats:
        draw = self._rng.random()
        if draw < 0.15:
            return self._crowd()
        if draw < 0.19:
            return self._applause()
        if draw < 0.23:
            return self._noise()
        sound = self._take("other")
        return self._over(sound, self._take("other"), 0, 15) if draw < 0.45 else sound

    def _crowd(self) -> Floats:
        pitch = self._rng.uniform(1, 1.8)
        voices = [self._take("speech", pitch=pitch) for _ in range(3)]
        babble = sum(
            np.roll(voice, self._rng.integers(LENGTH)) for voice in voices * self._rng.integers(3, 12)
        )
        return self._over(unit(np.asarray(babble)), self._noise(), -6, 25)


def degrade(sound: Floats, rng: np.random.Generator) -> Floats:
    """A room, a microphone, a channel, its noise and a codec, each by chance; then any gain."""
    hertz = np.maximum(fft.rfftfreq(LENGTH, 1 / RATE), 1).astype(np.float32)
    response = 10 ** (np.interp(np.log2(hertz), np.arange(5, 14), rng.normal(0, 4, 9)) / 20).astype(
        np.float32
    )
    if rng.random() < 0.35:
        decay = np.exp(-6.9 * np.arange(RATE) / (RATE * rng.uniform(0.15, 1.1)))
        room = rng.normal(size=RATE) * decay
        room *= 10 ** (rng.uniform(-15, 4) / 20) / np.linalg.norm(room)
        room[0] = 1
        response = response * fft.rfft(room.astype(np.float32), LENGTH)
    if rng.random() < 0.4:
        sound = sound + noise(rng) * 10 ** (-rng.uniform(8, 50) / 20)
    band = rng.random()
    if band < 0.4:
        top = rng.uniform(3200, 4000) if band < 0.27 else rng.uniform(4000, 7500)
        response = response / (1 + np.minimum(hertz / top, 2) ** 60)
    if band < 0.16 or band > 0.9:
        response = response / (1 + np.minimum(rng.uniform(120, 380) / hertz, 4) ** rng.uniform(3, 24))
    sound = unit(fft.irfft(fft.rfft(sound.astype(np.float32)) * response))
    if rng.random() < 0.1:
        sound = unit(np.tanh(sound * rng.uniform(0.3, 1.5)))
    if rng.random() < 0.1:  # sound that starts or stops within the example
        sound[: rng.integers(LENGTH * 0.42)] = 0
        sound[LENGTH - rng.integers(LENGTH * 0.2) :] = 0
    sound = sound / np.abs(sound).max()
    if rng.random() < 0.12:
        sound = recode(sound * np.float32(0.8), rng)
    steps = 2 ** rng.uniform(7, 15)  # from 8-bit sound to 16-bit at full scale
    return np.asarray(np.round(sound * steps) / 32768, np.float32)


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
    return unit(sound * np.interp(np.arange(len(sound)) / 160, np.arange(len(gain)), gain))


def noise(rng: np.random.Generator) -> Floats:
    """From white to brown, sometimes with mains hum."""
    bins = LENGTH // 2 + 1
    spectrum = rng.standard_normal(2 * bins, np.float32).view(np.complex64)
    spectrum *= (np.arange(bins, dtype=np.float32) + 150) ** -rng.uniform(0, 1)
    if rng.random() < 0.2:
        mains = rng.choice([50, 60]) * LENGTH // RATE
        spectrum[mains : mains * rng.integers(2, 12) : mains] *= rng.uniform(10, 80)
    return unit(fft.irfft(spectrum))


def unit(sound: np.ndarray) -> Floats:
    sound = sound.astype(np.float32)
    return sound / (np.sqrt(sound @ sound / len(sound)) + np.float32(1e-9))
