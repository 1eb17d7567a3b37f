"""Training examples: a background that may change, speech over some or all of it, and each step's class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing

from tocai.extractors.sound.features import HOP, STEP_FRAMES, Floats
from tocai.extractors.sound.mlp import CLASSES
from training.sound_crowds import Crowds
from training.sound_mixing import LENGTH, Studio, compress, unit
from training.sound_synthesis import Band, sing

_STEP = STEP_FRAMES * HOP
_STEPS = LENGTH // _STEP
_PAUSE_STEPS = 5  # a pause of up to a second belongs to the speech
_CLEAR_DB = 6


class Background(NamedTuple):
    label: str
    share: float
    spoken_over: float  # how often
    least_db: float = 0  # of the speech above it
    most_db: float = 0


_BACKGROUNDS = {
    "quiet": Background("other", 0.1, 0.95, 25, 60),
    "score": Background("music", 0.42, 0.5, -5, 20),
    "beat": Background("music", 0.03, 0.3, 4, 20),
    "song": Background("music", 0.12, 0.1, 3, 20),
    "rap": Background("music", 0.03, 0),
    "effects": Background("other", 0.13, 0.3, -2, 24),
    "crowd": Background("cheering", 0.13, 0.45, -4, 18),
    "applause": Background("applause", 0.04, 0.25, -2, 18),
}


class Example(NamedTuple):
    sound: Floats
    classes: NDArray[np.int8]  # of each step
    is_plain: bool  # of one class throughout, and no speech in it is buried


class Examples:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._studio = rng, Studio(rng)
        studio, band, crowds = self._studio, Band(rng), Crowds(self._studio)
        studio.add("beat", 3, [band.play(drums=True) for _ in range(200)])
        studio.add("music", 5, [band.play(drums=False) for _ in range(500)])
        studio.add("song", 8, [sing(studio.take("speech"), rng) for _ in range(350)])
        studio.add("applause", 2, [band.applaud() for _ in range(20)])
        studio.add("applause", 4, [crowds.applause() for _ in range(150)])
        studio.add("babble", 3, [crowds.babble(rng.uniform(0.9, 1.1)) for _ in range(40)])
        studio.add("cry", 1, [crowds.cry() for _ in range(60)])
        studio.add("cheering", 10, [crowds.stands() for _ in range(350)])

    def make(self) -> Example:
        rng, studio = self._rng, self._studio
        name, sound = self._background()
        background = _BACKGROUNDS[name]
        classes = np.full(_STEPS, CLASSES.index(background.label), np.int8)
        above_db = np.inf
        if rng.random() < background.spoken_over:
            # Low ratios are drawn most, since that is where there is something to learn.
            above_db = rng.triangular(background.least_db, background.least_db + 3, background.most_db)
            voice, spoken = self._voice(is_commentary=name == "crowd")
            sound = voice + sound * 10 ** (-above_db / 20)
            classes[spoken] = CLASSES.index("speech")
        if rng.random() < 0.2:
            (name, other), step = self._background(), rng.integers(3, _STEPS - 3)
            part = slice(step) if rng.random() < 0.5 else slice(step, None)
            gain_db = -rng.uniform(25, 90) if name == "quiet" else rng.normal(0, 5)
            sound.reshape(_STEPS, -1)[part] = other.reshape(_STEPS, -1)[part] * 10 ** (gain_db / 20)
            classes[part] = CLASSES.index(_BACKGROUNDS[name].label)
        return Example(studio.degrade(unit(sound)), classes, above_db >= _CLEAR_DB and np.ptp(classes) == 0)

    def _voice(self, *, is_commentary: bool) -> tuple[Floats, NDArray[np.bool_]]:
        """Speech with a mean square of 1 while it lasts, and the steps that it fills."""
        rng, studio = self._rng, self._studio
        pitch = rng.uniform(1, 1.5) if is_commentary else rng.choice([0.8, 0.9, 1, 1, 1, 1, 1.15, 1.4])
        voice = studio.take("speech", rng.choice([0.1, 0.4, 1.2]), pitch)
        if is_commentary and rng.random() < 0.2:
            start = rng.integers(-LENGTH // 2, LENGTH * 2 // 3)
            held = slice(max(0, start), start + LENGTH)
            voice[held] = studio.take("cry")[held] * rng.uniform(1, 2)
        elif rng.random() < 0.05:
            voice = studio.over(voice, studio.take("speech"), 2, 15)
        if rng.random() < (0.8 if is_commentary else 0.35):
            voice = compress(voice, rng)
        if rng.random() < 0.15:
            voice = studio.over(voice, studio.echo(voice), 3, 15)
        steps = voice.reshape(_STEPS, -1)
        spoken = np.vecdot(steps, steps) > 0.02 * _STEP
        spoken = grey_closing(spoken, _PAUSE_STEPS + 2, mode="nearest")
        voice *= float(np.sqrt(spoken.mean()))
        if rng.random() < 0.4:  # a single line
            since = np.arange(_STEPS) - rng.integers(-4, _STEPS - 4)
            outside = (since < 0) | (since >= rng.integers(6, 24))
            steps[outside], spoken[outside] = 0, False
        return voice, spoken

    def _background(self) -> tuple[str, Floats]:
        name = str(self._rng.choice(list(_BACKGROUNDS), p=[each.share for each in _BACKGROUNDS.values()]))
        return name, getattr(self, f"_{name}")()

    def _quiet(self) -> Floats:
        return self._studio.noise()

    def _score(self) -> Floats:
        """At times echoing or among noise, so that neither is taken as the mark of a crowd."""
        studio, draw = self._studio, self._rng.random()
        music = studio.take("music")
        if draw < 0.08:
            return studio.echo(music)
        if draw < 0.12:
            return studio.over(music, studio.take("cheering"), 3, 15)
        if draw < 0.3:
            return studio.over(music, studio.take("other", 0.4), 2, 20)
        return studio.over(music, studio.take("music"), 0, 10) if draw < 0.36 else music

    def _beat(self) -> Floats:
        return self._studio.over(self._studio.take("beat"), self._studio.take("music"), -8, 20)

    def _song(self) -> Floats:
        studio, draw = self._studio, self._rng.random()
        voice = studio.take("song")
        if draw < 0.08:
            return voice
        return studio.over(voice, self._beat() if draw < 0.25 else studio.take("music"), -5, 14)

    def _rap(self) -> Floats:
        """It differs from a voice-over in that it never pauses, and the beat is as loud as the voice."""
        pieces = self._studio.take("speech").reshape(-1, HOP)
        words = np.resize(pieces[pieces.var(axis=1) > 0.02], LENGTH)
        return self._studio.over(compress(words, self._rng), self._beat(), -8, 2)

    def _effects(self) -> Floats:
        studio, draw = self._studio, self._rng.random()
        if draw < 0.05:
            return studio.noise()
        sound = studio.take("babble" if draw < 0.1 else "other", 0.4)
        return studio.over(sound, studio.take("other", 0.4), 0, 15) if draw > 0.7 else sound

    def _crowd(self) -> Floats:
        studio, draw = self._studio, self._rng.random()
        sound = studio.take("cheering")
        if draw < 0.4:
            sound = studio.over(sound, studio.take("cheering"), 0, 12)
        return studio.over(sound, studio.noise(), 2, 18) if self._rng.random() < 0.6 else sound

    def _applause(self) -> Floats:
        studio, draw = self._studio, self._rng.random()
        sound = studio.take("applause")
        if draw < 0.25:
            return studio.over(sound, studio.take("cheering"), 7, 20)
        return studio.over(sound, studio.take("applause"), 0, 12) if draw < 0.5 else sound
