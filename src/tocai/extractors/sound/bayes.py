"""Speech, music or other sound from zero-crossing statistics, by a Bayes classifier with Gaussian classes.

Speech alternates vowels, which cross zero seldom, with consonants, which cross it often, so its rate is
spread and skewed. This is the paper's first method; the choice of statistics is ours.
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tocai.extractors.sound.features import CROSSINGS, LEVEL_DB, STEP_FRAMES, Floats
from tocai.extractors.spool import ArraySource

CLASSES = ("speech", "music", "other")
_CLIP_FRAMES = 76


def statistics(frames: ArraySource[np.float16]) -> Floats:
    """A row for each `STEP_FRAMES` frames, from the 1.5 s around them. The sound is mirrored at its ends."""
    margin = (_CLIP_FRAMES - STEP_FRAMES) // 2
    margins = (margin, margin + -len(frames) % STEP_FRAMES)
    rate, level = (
        sliding_window_view(
            np.pad(frames[:][:, column].astype(np.float32), margins, "reflect"), _CLIP_FRAMES
        )[::STEP_FRAMES]
        for column in (CROSSINGS, LEVEL_DB)
    )
    mean = rate.mean(axis=1) + 1e-3
    deviation = rate - mean[:, None]
    spread = deviation.std(axis=1) + 1e-4
    amplitude = 10 ** (level / 20)
    columns = [
        np.log(mean),
        np.log(spread / mean),
        np.arcsinh((deviation * deviation * deviation).mean(axis=1) / spread**3),
        (deviation > 0).mean(axis=1),
        np.log(np.abs(np.diff(rate)).mean(axis=1) / spread + 0.01),
        (amplitude < 0.5 * amplitude.mean(axis=1, keepdims=True)).mean(axis=1),
    ]
    return np.column_stack(columns).astype(np.float32)


def logits(frames: ArraySource[np.float16], arrays: Mapping[str, Floats]) -> Floats:
    """The log of each class's prior times its likelihood."""
    offsets = statistics(frames) - arrays["bayes_means"][:, None]
    whitened = offsets @ arrays["bayes_whitening"]
    return np.asarray(arrays["bayes_offsets"] - 0.5 * np.vecdot(whitened, whitened).T)
