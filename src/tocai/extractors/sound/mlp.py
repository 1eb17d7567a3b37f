"""The class of a sound, by a multilayer perceptron over the 4 s around it.

Each layer sees a few neighbouring rows at a time, with the same weights everywhere (a time-delay network),
which needs far less training sound than one layer over the whole window.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.sound.features import LEVEL_DB, MEL_DB, MELS, STEP_FRAMES, Floats
from tocai.extractors.spool import ArraySource


class TimeDelay(NamedTuple):
    """A layer of `units`, which sees `taps` rows that are `spacing` apart, at every `stride`th row."""

    units: int
    taps: int
    stride: int = 1
    spacing: int = 1
    is_residual: bool = False

    @property
    def reach(self) -> int:
        return (self.taps - 1) * self.spacing + 1

    @property
    def padding(self) -> int:
        return (self.reach - self.stride) // 2


CLASSES = ("speech", "music", "other", "cheering", "applause")
# The first three hear syllables and notes, and the rest phrases. The strides multiply to `STEP_FRAMES`.
HIDDEN = (
    TimeDelay(64, 4, stride=2),
    TimeDelay(64, 3, is_residual=True),
    TimeDelay(96, 7, stride=5),
    *(TimeDelay(96, 3, spacing=spacing, is_residual=True) for spacing in (1, 2, 4, 2)),
)
SHAPE = slice(MELS, MELS + MELS // 3)  # among the inputs
_LOCAL_FRAMES = 51
_DEPTH_DB = 55  # anything further below the local level is the recording's noise, or a codec's hole
_STEPS_AT_ONCE, _MARGIN_STEPS = 500, 13  # the margin is all that a step's scores depend on


@cache
def weights() -> Mapping[str, Floats]:
    """Both classifiers' arrays, made by training/train_sound.py."""
    with files(__package__).joinpath("audio_weights.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def logits(frames: ArraySource[np.float16], arrays: Mapping[str, Floats]) -> Floats:
    """A score for each of `CLASSES`, for each `STEP_FRAMES` frames."""
    scores = []
    for first in range(0, -(-len(frames) // STEP_FRAMES), _STEPS_AT_ONCE):
        lead = min(first, _MARGIN_STEPS)
        piece = frames[(first - lead) * STEP_FRAMES : (first + _STEPS_AT_ONCE + _MARGIN_STEPS) * STEP_FRAMES]
        rows = inputs(np.pad(piece, ((0, -len(piece) % STEP_FRAMES), (0, 0)), "reflect"))
        rows -= arrays["mean"]
        rows /= arrays["scale"]
        scores.append(_forward(rows, arrays)[lead:][:_STEPS_AT_ONCE])
    return np.concatenate(scores)


def inputs(frames: NDArray[np.float16]) -> Floats:
    """The frames with the gain taken out, and the spectrum split into its changes and its rough shape."""
    values = frames.astype(np.float32)
    power = 10 ** (values[:, LEVEL_DB, None].astype(float) / 10)
    local_db = (10 * np.log10(np.maximum(_local_mean(power), 1e-12))).astype(np.float32)
    mel = np.maximum(values[:, MEL_DB] - local_db, -_DEPTH_DB)
    usual = _local_mean(mel)
    level = np.maximum(values[:, LEVEL_DB, None] - local_db, -_DEPTH_DB)
    return np.hstack([mel - usual, usual[:, 1::3], level, values[:, LEVEL_DB + 1 :]])


def _forward(rows: Floats, arrays: Mapping[str, Floats]) -> Floats:
    for index, layer in enumerate(HIDDEN):
        padded = np.zeros((len(rows) + 2 * layer.padding, rows.shape[1]), np.float32)
        padded[layer.padding : -layer.padding] = rows
        seen = sliding_window_view(padded, layer.reach, axis=0)[:: layer.stride, :, :: layer.spacing]
        found = np.ascontiguousarray(seen.swapaxes(1, 2)).reshape(len(seen), -1) @ arrays[f"w{index}"]
        found += arrays[f"b{index}"]
        np.maximum(found, 0, out=found)
        rows = np.add(found, rows, out=found) if layer.is_residual else found
    return rows @ arrays["w_out"] + arrays["b_out"]


def _local_mean(values: NDArray[np.floating]) -> NDArray[np.floating]:
    half = _LOCAL_FRAMES // 2
    sums = np.cumsum(np.pad(values, ((half + 1, half), (0, 0)), "reflect"), axis=0)
    return np.asarray((sums[_LOCAL_FRAMES:] - sums[:-_LOCAL_FRAMES]) / _LOCAL_FRAMES)
