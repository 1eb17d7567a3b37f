"""Loudness after ITU-R BS.1770-4 and EBU Tech 3341, in LUFS, from the K-weighted energy of each tick."""

import math
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from tocai.extractors.sound.features import TICKS_PER_S, Floats, SoundFeatures
from tocai.model import Series, Span

Doubles = NDArray[np.float64]

STEPS_PER_S = 10
FLOOR_LUFS = -70.0  # the absolute gate
_STEP = TICKS_PER_S // STEPS_PER_S
_MOMENTARY_STEPS, _SHORT_TERM_STEPS = 4, 30
_MOST_VALUES = 1800  # in a series: one for each pixel across a wide screen
_HOPS = tuple(Fraction(steps, STEPS_PER_S) for steps in (1, 2, 5, 10, 20, 50, 100, 300, 600, 1200))


def lufs(energy: ArrayLike) -> Doubles:
    return np.asarray(-0.691 + 10 * np.log10(np.maximum(energy, 1e-20), dtype=np.float64))


def integrated(sound: SoundFeatures, span: Span | None = None) -> float | None:
    """The gated loudness of the programme or a span of it; None where all is below the absolute gate.

    A span shorter than the standard's 400 ms block is measured as one block.
    """
    ticks = _ticks(sound, span)
    if len(ticks) >= _MOMENTARY_STEPS * _STEP:
        steps = means(ticks[: len(ticks) // _STEP * _STEP], _STEP)
        blocks = np.convolve(steps, np.full(_MOMENTARY_STEPS, 1 / _MOMENTARY_STEPS), "valid")
    else:
        blocks = means(ticks, _MOMENTARY_STEPS * _STEP)
    blocks = blocks[lufs(blocks) > FLOOR_LUFS]
    if not len(blocks):
        return None
    return round(float(lufs(blocks[blocks > blocks.mean() / 10].mean())), 2)


def highest_momentary(sound: SoundFeatures, span: Span) -> float:
    """The loudest 400 ms within the span, wherever they begin."""
    ticks = _ticks(sound, span)
    windows = sliding_window_view(ticks, min(len(ticks), _MOMENTARY_STEPS * _STEP))
    return round(float(lufs(windows.mean(axis=1).max())), 2)


def momentary(sound: SoundFeatures) -> Doubles:
    """A value for each 0.1 s, of the 400 ms around it, and no lower than `FLOOR_LUFS`."""
    return np.maximum(lufs(moving_mean(step_energy(sound), _MOMENTARY_STEPS)), FLOOR_LUFS)


def short_term(sound: SoundFeatures) -> Doubles:
    """A value for each 0.1 s, of the 3 s around it, and no lower than `FLOOR_LUFS`."""
    return np.maximum(lufs(moving_mean(step_energy(sound), _SHORT_TERM_STEPS)), FLOOR_LUFS)


def series(sound: SoundFeatures) -> tuple[Series, ...]:
    """Curves to store. Within a hop, power is the mean, momentary the highest and short-term the middle."""
    hop = next((hop for hop in _HOPS if sound.end <= hop * _MOST_VALUES), _HOPS[-1])
    steps, fast, slow = int(hop * STEPS_PER_S), momentary(sound), short_term(sound)
    starts = np.arange(0, len(fast), steps)
    middles = np.minimum(starts + steps // 2, len(slow) - 1)
    return (
        Series("power", hop, tuple(float(f"{value:.3g}") for value in means(sound.power, steps * _STEP))),
        Series("momentary", hop, tuple(np.maximum.reduceat(fast, starts).round(1).tolist())),
        Series("short-term", hop, tuple(slow[middles].round(1).tolist())),
    )


def step_energy(sound: SoundFeatures) -> Doubles:
    return means(sound.energy, _STEP)


def means(values: Floats | Doubles, size: int) -> Doubles:
    """The mean of each `size` values in turn, and of those left over."""
    starts = np.arange(0, len(values), size)
    return np.asarray(np.add.reduceat(values, starts, dtype=np.float64) / np.diff(starts, append=len(values)))


def moving_mean(values: Doubles, size: int) -> Doubles:
    """The mean of the `size` values around each; near the ends, of those that there are."""
    centred, kernel = slice(size // 2, size // 2 + len(values)), np.ones(size)
    return np.asarray(
        np.convolve(values, kernel)[centred] / np.convolve(np.ones(len(values)), kernel)[centred]
    )


def _ticks(sound: SoundFeatures, span: Span | None) -> Floats:
    """Those wholly inside, so that a loud neighbour adds nothing."""
    span = span or Span(Fraction(0), sound.end)
    first, stop = math.ceil(span.start * TICKS_PER_S), math.floor(min(span.end, sound.end) * TICKS_PER_S)
    return sound.energy[max(first, 0) : max(stop, 0)]
