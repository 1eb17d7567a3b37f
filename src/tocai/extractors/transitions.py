"""Editing effects, as runs of decoded frames, from what the two networks make of the changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors import effect_networks
from tocai.extractors.changes import Changes
from tocai.extractors.cuts import cut_probabilities
from tocai.extractors.effect_networks import REACH, gradual_logits, sigmoid
from tocai.extractors.frames import Floats
from tocai.extractors.gradual import KINDS

_CUT, _SURE_CUT = 0.5, 0.99
_INSIDE, _GRADUAL = 0.4, 0.8  # a gradual effect is a run of steps above the first that reaches the second
_LONGEST_BLANK_S = 4.0  # a longer pause between a fade out and a fade in is a shot of its own
_NEIGHBOURS_S = 0.09  # changes this close together are one cut: between two fields, or softened
_FAINT_FRAMES = 6
_STEPS_AT_ONCE = 2048


class Effect(NamedTuple):
    label: str
    start: int  # the first frame that is not purely of the old shot
    stop: int  # the first that is purely of the new one; for a cut, the same frame
    confidence: float

    @property
    def boundary(self) -> int:
        """The first frame that counts as the new shot's."""
        return (self.start + self.stop) // 2


def find_effects(changes: Changes) -> list[Effect]:
    """In order, and apart. Each lies between two shots, so a fade that opens or ends the file is none."""
    cuts = list(_cuts(changes))
    sure = [cut.start for cut in cuts if cut.label == "cut" and cut.confidence > _SURE_CUT]
    # Motion on both sides of a cut can pass for a dissolve or a wipe. A fade may truly end in a cut.
    gradual = [
        effect
        for effect in _gradual(changes)
        if effect.label == "fade" or bisect_left(sure, effect.start) == bisect_right(sure, effect.stop)
    ]
    effects: list[Effect] = []
    for effect in sorted([*cuts, *gradual], key=lambda effect: (effect.start, -effect.stop)):
        if effects and (joined := _joined(effects[-1], effect, changes)):
            effects[-1] = joined
        else:
            effects.append(effect)
    return [effect for effect in effects if effect.label == "cut" or _between_pictures(effect, changes)]


def _cuts(changes: Changes) -> Iterator[Effect]:
    if not len(changes.sudden):
        return
    chances = cut_probabilities(changes.sudden_features)
    frames, chances = changes.sudden[chances > _CUT], chances[chances > _CUT]
    apart = (np.diff(frames) > 1) | (np.diff(changes.pairs.times[frames]) > _NEIGHBOURS_S)
    for run in np.split(np.arange(len(frames)), np.flatnonzero(apart) + 1) if len(frames) else ():
        first, last, confidence = int(frames[run[0]]), int(frames[run[-1]]), float(chances[run].max())
        # One frame that holds both shots is where the cut is; more make a brief dissolve.
        yield (
            Effect("cut", first, first, confidence)
            if len(run) < 3
            else Effect("dissolve", first, last, confidence)
        )


def _gradual(changes: Changes) -> Iterator[Effect]:
    logits, steps = _step_logits(changes.step_features), changes.steps
    inside = sigmoid(logits[:, 0])
    edges = np.flatnonzero(np.diff(inside > _INSIDE, prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        if (confidence := float(inside[first:stop].max())) > _GRADUAL:
            # Each end lies halfway between the steps on its two sides.
            start, end = (
                (steps[max(step - 1, 0)] + steps[min(step, len(steps) - 1)] + 1) // 2
                for step in (first, stop)
            )
            kind = KINDS[int((inside[first:stop] @ logits[first:stop, 1:]).argmax())]
            if end > start:
                yield Effect(kind, int(start), int(end), confidence)


def _step_logits(features: NDArray[np.float16]) -> Floats:
    blocks = []
    for first in range(0, len(features), _STEPS_AT_ONCE):
        rows = np.arange(first - REACH, min(first + _STEPS_AT_ONCE, len(features)) + REACH)
        blocks.append(
            gradual_logits(
                features.take(rows, axis=0, mode="clip").astype(np.float32), effect_networks.weights()
            )
        )
    return np.concatenate(blocks)


def _joined(first: Effect, second: Effect, changes: Changes) -> Effect | None:
    """The one effect that two make up, if they touch or have only a blank screen between them."""
    if first.label == second.label == "cut":
        return None
    times = changes.pairs.times
    pause_s = times[second.start] - times[first.stop]
    if pause_s <= _NEIGHBOURS_S:
        label = max(first, second, key=lambda effect: effect.stop - effect.start).label
    elif pause_s <= _LONGEST_BLANK_S and _blank(changes, first.stop, second.start):
        label = "fade"
    else:
        return None
    return Effect(label, first.start, max(first.stop, second.stop), max(first.confidence, second.confidence))


def _between_pictures(effect: Effect, changes: Changes) -> bool:
    return not _blank(changes, 0, effect.start) and not _blank(changes, effect.stop + 1, len(changes.blank))


def _blank(changes: Changes, start: int, stop: int) -> bool:
    """Whether there is next to no picture in these frames; the ends of a fade are faint, not blank."""
    return bool(
        np.count_nonzero(~changes.blank[start:stop]) <= min(max(0.3 * (stop - start), 1), _FAINT_FRAMES)
    )
