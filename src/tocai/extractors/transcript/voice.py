"""Where somebody may be speaking, by Silero's voice detector, and the windows that Whisper hears of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.runs import runs_of
from tocai.extractors.sound.features import RATE

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Window = NDArray[np.intp]  # the frames that are heard together, in order; what lies between them is cut out

FRAME = 512  # samples
FRAME_S = Fraction(FRAME, RATE)
# 28.8 s, where Whisper takes 30. The attention of `base` then fits a block that `allocator` can keep, and the
# errors in 1,800 words stayed as they were.
WINDOW_FRAMES = 900

# The detector grows deaf under music that goes on: it found 2.7 s of a trailer's speech, and 5.7 s when it
# began afresh this often. But it then also takes 3% of music for speech.
_AFRESH_FRAMES = 125
_VOICED, _FAINT = 0.5, 0.15
_USUAL_PEAK_RMS, _MOST_GAIN = 0.1, 100


def frames(seconds: float) -> int:
    return round(seconds / FRAME_S)


@dataclass(frozen=True, eq=False)
class Voice:
    """For each frame, the probability of speech."""

    strict: Floats  # nearly never high without speech
    lenient: Floats  # nearly never low with it

    @classmethod
    def of(cls, samples: Floats, lead: int) -> Self:
        """The first `lead` samples only let the detector settle."""
        detect, whole = get_vad_model(), audible(samples)
        strict = detect(whole.copy()).ravel()  # it writes to what it is given
        lenient = strict.copy()
        for start in range(lead // FRAME, len(strict), _AFRESH_FRAMES):
            stop = start + _AFRESH_FRAMES
            if np.mean(strict[start:stop] > _VOICED) < 0.6:  # or else it is not deaf
                afresh = detect(whole[start * FRAME : stop * FRAME]).ravel()
                lenient[start:stop] = np.maximum(strict[start:stop], afresh)
        return cls(strict[lead // FRAME :], lenient[lead // FRAME :])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(np.concatenate([p.strict for p in parts]), np.concatenate([p.lenient for p in parts]))

    def sure(self, which: Window | slice = slice(None)) -> Flags:
        return self.strict[which] > _VOICED

    def likely(self, which: Window | slice = slice(None)) -> Flags:
        return self.lenient[which] > _VOICED

    def faint(self, which: Window | slice = slice(None)) -> Flags:
        return self.lenient[which] > _FAINT

    def worth_hearing(self) -> Flags:
        """Of doubtful speech the detector marks only the loudest syllables, so that gets wider margins."""
        wanted = np.zeros(len(self.strict), bool)
        for start, stop in runs_of(self.faint()):
            if self.likely(slice(start, stop)).sum() >= frames(0.1):
                margin = frames(0.3 if self.sure(slice(start, stop)).mean() > 0.5 else 1)
                wanted[max(0, start - margin) : stop + margin] = True
        return wanted

    def windows(self, wanted: Flags) -> Iterator[Window]:
        """Each costs the same however little it holds, so they are filled, and end in a late pause."""
        left = np.flatnonzero(wanted)
        while len(left) > WINDOW_FRAMES:
            cut = self.best_pause(left, WINDOW_FRAMES - frames(6), WINDOW_FRAMES, lateness=0.3)
            yield left[:cut]
            left = left[cut:]
        if len(left):
            yield left

    def best_pause(self, window: Window, first: int, stop: int, *, lateness: float = 0) -> int:
        """The place in a window, from `first` to before `stop`, that is deepest in silence."""
        around = np.arange(first, stop)[:, None] + np.arange(-frames(0.25), frames(0.25) + 1)
        voiced = self.lenient[window[around.clip(0, len(window) - 1)]].mean(axis=1)
        is_seam = window[first:stop] - window[first - 1 : stop - 1] > 1
        return first + int(np.argmin(voiced - 0.1 * is_seam - np.linspace(0, lateness, stop - first)))


def audible(samples: Floats) -> Floats:
    """Whole frames, with faint passages amplified: Whisper skips a voice that is far below its neighbours."""
    framed = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)

    def around(values: Floats, reach: int) -> Floats:
        return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)

    loudest = around(framed.std(axis=1), frames(0.75)).max(axis=1)
    gain = np.clip(_USUAL_PEAK_RMS / (around(loudest, frames(0.25)).mean(axis=1) + 1e-9), 1, _MOST_GAIN)
    return np.asarray(framed * gain[:, None], np.float32).ravel()


def pieces(window: Window) -> list[Window]:
    """Its unbroken stretches."""
    return np.split(window, np.flatnonzero(np.diff(window) > 1) + 1)
