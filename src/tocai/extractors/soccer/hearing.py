"""What a match's sound says: where the crowd roars, and where an editor has cut it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.soccer.editing import Take
from tocai.extractors.sound.features import FRAMES_PER_S, MEL_DB
from tocai.extractors.spool import ArraySource

_LEVELS_A_SECOND = 10
_SIDE_FRAMES, _CLEAR_FRAMES = round(1.5 * FRAMES_PER_S), 2
_FAINTEST_DB = -90
_SILENT_LUFS = -65  # sound that begins out of silence is no roar


@dataclass(frozen=True)
class Hearing:
    loudness: NDArray[np.floating]  # momentary, in LUFS
    frames: ArraySource[np.float16]  # as in `SoundFeatures`

    def rise(self, moment: float, since: float, until: float) -> float | None:
        """LU by which the next seconds pass those before the attack, leaving out pauses in speech."""
        before = self._levels(max(moment - 25, since), max(moment - 3, min(since + 1.5, moment - 1)))
        after = self._levels(max(moment - 1, since), min(moment + 5, until))
        if min(len(before), len(after)) < _LEVELS_A_SECOND:
            return None
        level = np.percentile(before, 60)
        return float(np.percentile(after, 60) - level) if level > _SILENT_LUFS else None

    def surge(self, moment: float) -> float:
        """LU by which the level steps up just then, as when a roar begins."""
        before, after = self._levels(moment - 3, moment), self._levels(moment, moment + 3)
        return float(after.mean() - before.mean()) if len(before) and len(after) else 0.0

    def break_between(self, earlier: Take, later: Take) -> float:
        """The decibels by which the background's spectrum differs across their cut."""
        first, at, last = (round(time * FRAMES_PER_S) for time in (earlier.start, later.start, later.end))
        before = self.frames[max(at - _SIDE_FRAMES, first, 0) : max(at - _CLEAR_FRAMES, 0)]
        after = self.frames[at + _CLEAR_FRAMES : max(min(at + _SIDE_FRAMES, last), at + _CLEAR_FRAMES)]
        if not (len(before) and len(after)):
            return 0.0
        one, other = (np.percentile(side[:, MEL_DB].astype(float), 25, axis=0) for side in (before, after))
        return float(abs(one.clip(_FAINTEST_DB) - other.clip(_FAINTEST_DB)).mean())

    def _levels(self, start: float, end: float) -> NDArray[np.floating]:
        return self.loudness[max(round(start * _LEVELS_A_SECOND), 0) : max(round(end * _LEVELS_A_SECOND), 0)]
