"""The line-up signals: black, colour bars and tone. Times are seconds."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.passes.video import VideoFeatures
from tocai.extractors.picture.pixels import Pixels, brightest
from tocai.extractors.runs import runs_of
from tocai.extractors.sound.features import FRAMES_PER_S, LEVEL_DB, MEL_DB, SoundFeatures

Stretch = tuple[float, float]

_DROPOUT_S = 0.3  # a fault on the tape interrupts no signal
_SAMPLES_AT_ONCE = 1024
_PLAIN = 2.5  # levels of contrast; the darkest real shot of the benchmark's trailer has more
_BLACK = 40  # of 255: a set-up of 7.5 IRE is 19, and worn tape adds to it
_BURNT_IN = 0.05  # the share of the picture that a timecode or a logo may take
# Yellow, cyan, green, magenta, red and blue, as SMPTE and the EBU order them; red is 4, green 2 and blue 1.
_BAR_COLOURS = np.array([6, 3, 2, 5, 4, 1])
_BAR_ROWS = (2, 6)  # of 18. A name may cover the one, and a test card has its bars at the other
_BAR_SATURATION = 50  # a quarter of what 75% bars have, for faded copies
_TONE_PURITY, _TONE_DB = 0.95, -50.0  # line-up is at -20 to -9 dB; a sine falls in two mel bands
_SHORTEST_TONE_S = 1.0  # longer than the pip of a leader
_QUIET_DB = -45.0  # above the hiss of a tape


def blank_stretches(video: VideoFeatures) -> list[Stretch]:
    plain = runs_of(video.changes.blank & (video.changes.contrast < _PLAIN))
    return [(float(video.time(first)), float(video.time(stop))) for first, stop in plain]


def black_stretches(video: VideoFeatures, besides: list[Stretch]) -> list[Stretch]:
    """None begins within `besides`: a leader is black between its figures."""
    picture, found = video.picture, []
    blanks = [each for each in blank_stretches(video) if not any(a <= each[0] < b for a, b in besides)]
    for start, end in bridged(blanks, _DROPOUT_S):
        first, stop = picture.times.searchsorted((start - 1e-6, end - 1e-6))
        middle = (first + stop) // 2
        # A blank frame may be white, and only its middle was looked at.
        if stop > first and (brightest(picture.samples[middle : middle + 1]) > _BLACK).mean() <= _BURNT_IN:
            found.append((start, end))
    return found


def bar_stretches(video: VideoFeatures) -> list[Stretch]:
    return bridged(stretches_where(_show_bars, video), 2 * _DROPOUT_S)


def tone_stretches(sound: SoundFeatures, within: Stretch) -> list[Stretch]:
    """Where one pitch holds. Its level may vary, since stereo line-up drops each channel in turn."""
    first, frames = _sound_frames(sound, within)
    pitch = _pure_pitches(frames)
    if not (pure := pitch[pitch >= 0]).size:
        return []
    held = runs_of((pitch >= 0) & (abs(pitch - np.bincount(pure).argmax()) <= 1))
    stretches = [((first + a) / FRAMES_PER_S, (first + b) / FRAMES_PER_S) for a, b in held if b - a > 5]
    return [(start, end) for start, end in bridged(stretches, _DROPOUT_S) if end - start >= _SHORTEST_TONE_S]


def is_quiet(sound: SoundFeatures, within: Stretch) -> bool:
    """Whether there is little but silence or tone."""
    _, frames = _sound_frames(sound, within)
    heard = (frames[:, LEVEL_DB] > _QUIET_DB) & (_pure_pitches(frames) < 0)
    return bool(heard.sum() <= 0.2 * len(frames))


def bridged(stretches: list[Stretch], gap_s: float) -> list[Stretch]:
    """In order, and joined where no more than the gap lies between them."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start - joined[-1][1] <= gap_s:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def stretches_where(holds: Callable[[Pixels], NDArray[np.bool_]], video: VideoFeatures) -> list[Stretch]:
    """Where a test holds of the samples. Each edge is the greatest change between the samples beside it."""
    picture, pairs = video.picture, video.changes.pairs

    def edge(sample: int) -> float:
        if not 0 < sample < len(picture.times):
            return float(video.span.end if sample else video.span.start)
        first, stop = pairs.times.searchsorted(picture.times[sample - 1 : sample + 1] + 1e-6)
        return float(video.time(first + int(pairs.pixels[first : max(stop, first + 1)].argmax())))

    firsts = range(0, len(picture.times), _SAMPLES_AT_ONCE)
    flags = np.concatenate([holds(picture.samples[first : first + _SAMPLES_AT_ONCE]) for first in firsts])
    return [(edge(first), edge(stop)) for first, stop in runs_of(flags)]


def _show_bars(samples: Pixels) -> NDArray[np.bool_]:
    """Whether a row has the six colours, each wholly to the left of the next."""
    red, green, blue = channels = np.moveaxis(samples[:, _BAR_ROWS], -1, 0).astype(np.int16)
    high, low = np.maximum.reduce(channels), np.minimum.reduce(channels)
    codes = sum(bit * (2 * channel > high + low) for bit, channel in ((4, red), (2, green), (1, blue)))
    members = codes * (high - low > _BAR_SATURATION) == _BAR_COLOURS[:, None, None, None]
    bars = members[..., 1:] & members[..., :-1]  # one pixel alone is the blend of two others
    left, right = bars.argmax(axis=-1), bars.shape[-1] - bars[..., ::-1].argmax(axis=-1)
    return np.asarray((bars.any(axis=-1).all(axis=0) & (right[:-1] <= left[1:]).all(axis=0)).any(axis=1))


def _sound_frames(sound: SoundFeatures, within: Stretch) -> tuple[int, NDArray[np.float16]]:
    first, stop = (max(0, round(time * FRAMES_PER_S)) for time in within)
    return first, sound.frames[first:stop][:, : LEVEL_DB + 1].copy()


def _pure_pitches(frames: NDArray[np.float16]) -> NDArray[np.intp]:
    """For each frame, the first of the two mel bands that hold nearly all its power; or -1."""
    power = 10 ** (frames[:, MEL_DB].astype(np.float32) / 10)
    pairs = power[:, 1:] + power[:, :-1]
    pure = (pairs.max(axis=1) > _TONE_PURITY * power.sum(axis=1)) & (frames[:, LEVEL_DB] > _TONE_DB)
    return np.where(pure & (pairs.argmax(axis=1) > 1), pairs.argmax(axis=1), -1)  # lower down it is hum
