"""Editing effects, as runs of decoded frames, from what the two networks make of the changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.effects import networks
from tocai.extractors.effects.changes import Changes
from tocai.extractors.effects.cuts import cut_probabilities
from tocai.extractors.effects.gradual import KINDS
from tocai.extractors.effects.networks import REACH, gradual_logits, sigmoid
from tocai.extractors.media.frames import Floats
from tocai.extractors.runs import runs_of
from tocai.extractors.spool import ArraySource

# These levels were chosen on the benchmark's real clips. A gradual effect is a run of steps above _INSIDE
# that reaches its kind's level. Whatever crosses the lens resembles a wipe or a fade.
_CUT, _SURE_CUT, _INSIDE = 0.62, 0.99, 0.4
_ENDS = 0.6  # of its peak: the network errs on the side of a longer effect
_LEVELS = {"dissolve": 0.7, "fade": 0.95, "wipe": 0.9}
_LONGEST_BLANK_S = 4.0  # a longer pause between a fade out and a fade in is a shot of its own
_NEIGHBOURS_S = 0.09  # changes this close together are one cut: between two fields, or softened
_BESIDE = 3  # frames by which the two networks may differ on one cut
_CARD_STEPS = (6, 60)  # half a second to five
_SHORTEST_SLIDE_S, _SLIDE_CONFIDENCE = 1.2, 0.8
_FAINT_FRAMES = 6
_STEPS_AT_ONCE = 2048


class Effect(NamedTuple):
    label: str
    start: int  # the first frame that is not purely of the old shot
    stop: int  # the first that is purely of the new one; for a cut, the same frame
    confidence: float


def boundary(effect: Effect, changes: Changes) -> int:
    """The first frame that counts as the new shot's: where a fade is deepest, or else halfway."""
    if effect.label != "fade":
        return (effect.start + effect.stop) // 2
    contrast = changes.contrast[effect.start : effect.stop]
    return effect.start + int(median(np.flatnonzero(contrast <= contrast.min() + 0.5).tolist()))


def find_effects(changes: Changes) -> list[Effect]:
    """In order, and apart. Each lies between two shots, so a fade that opens or ends the file is none."""
    cuts = list(_cuts(changes))
    cuts = sorted([*cuts, *_new_slides(changes, cuts)], key=attrgetter("start"))
    gradual = [effect for effect in _gradual(changes) if not _is_cut(effect, cuts)]
    effects: list[Effect] = []
    for effect in sorted([*cuts, *gradual], key=lambda effect: (effect.start, -effect.stop)):
        if effects and (joined := _joined(effects[-1], effect, changes)):
            effects[-1] = joined
        else:
            effects.append(effect)
    return [effect for effect in effects if _between_pictures(effect, changes)]


def _cuts(changes: Changes) -> Iterator[Effect]:
    if not len(changes.sudden):
        return
    chances = cut_probabilities(changes.sudden_features)
    frames, chances = changes.sudden[chances > _CUT / 2], chances[chances > _CUT / 2]
    apart = (np.diff(frames) > 1) | (np.diff(changes.pairs.times[frames]) > _NEIGHBOURS_S)
    for run in np.split(np.arange(len(frames)), np.flatnonzero(apart) + 1):
        if (confidence := float(chances[run].max(initial=0))) > _CUT:
            strong = frames[run][chances[run] > confidence / 2]
            # One frame that holds both shots is where the cut is; more make a brief dissolve.
            label, stop = ("cut", strong[0]) if len(strong) < 3 else ("dissolve", strong[-1])
            yield Effect(label, int(strong[0]), int(stop), confidence)


def _new_slides(changes: Changes, cuts: list[Effect]) -> Iterator[Effect]:
    """A slide stays to be read. What changes more often is a cartoon, a countdown or somebody typing."""
    times, found = changes.pairs.times, {cut.start for cut in cuts}
    frames = sorted({*found, *changes.reprinted.tolist()})
    pauses = np.diff([-np.inf, *times[frames], np.inf])
    for frame, before_s, after_s in zip(frames, pauses, pauses[1:], strict=False):
        if frame not in found and min(before_s, after_s) > _SHORTEST_SLIDE_S:
            yield Effect("cut", frame, frame, _SLIDE_CONFIDENCE)


def _gradual(changes: Changes) -> Iterator[Effect]:
    logits, steps = _step_logits(changes.step_features), changes.steps
    inside = sigmoid(logits[:, 0])
    for begin, finish in runs_of((inside > _INSIDE) & ~_cards(changes)):
        confidence = float(inside[begin:finish].max())
        first, stop = begin + np.flatnonzero(inside[begin:finish] > _ENDS * confidence)[[0, -1]] + (0, 1)
        kind = KINDS[int((inside[first:stop] @ logits[first:stop, 1:]).argmax())]
        # Each end lies halfway between the steps on its two sides.
        start, end = (steps.take([[first - 1, first], [stop - 1, stop]], mode="clip").sum(axis=1) + 1) // 2
        if confidence > _LEVELS[kind] and end > start:
            # Briefer than a step, it is a cut that motion hid from the other network.
            brief = changes.pairs.times[end] - changes.pairs.times[start] <= _NEIGHBOURS_S
            yield Effect("cut" if brief else kind, int(start), int(start if brief else end), confidence)


def _cards(changes: Changes) -> NDArray[np.bool_]:
    """The steps at which a picture between two blank screens is at its full strength.

    A small title on black is so nearly blank that the network may take the fades on its two sides for one.
    """
    contrast, full = changes.contrast[changes.steps], np.zeros(len(changes.steps), bool)
    for first, stop in runs_of(~changes.blank[changes.steps]):
        if first > 0 and stop < len(full) and _CARD_STEPS[0] <= stop - first <= _CARD_STEPS[1]:
            steady = contrast[first:stop] > 0.95 * contrast[first:stop].max()
            full[first:stop] = steady & (np.count_nonzero(steady) >= _CARD_STEPS[0])
    return full


def _is_cut(effect: Effect, cuts: list[Effect]) -> bool:
    """Motion on both sides of a cut can pass for a dissolve or a wipe. A fade may truly end in a cut."""
    start, reach = attrgetter("start"), _BESIDE if effect.label == "cut" else 0
    first, stop = (
        bisect_left(cuts, effect.start - reach, key=start),
        bisect_right(cuts, effect.stop + reach, key=start),
    )
    if effect.label == "cut":
        return stop > first
    surest = max((cut.confidence for cut in cuts[first:stop] if cut.label == "cut"), default=0)
    return effect.label != "fade" and surest > min(effect.confidence, _SURE_CUT)


def _step_logits(features: ArraySource[np.float16]) -> Floats:
    blocks = []
    for first in range(0, len(features), _STEPS_AT_ONCE):
        rows = np.arange(first - REACH, min(first + _STEPS_AT_ONCE, len(features)) + REACH)
        block = features[rows.clip(0, len(features) - 1)].astype(np.float32)
        blocks.append(gradual_logits(block, networks.weights()))
    return np.concatenate(blocks)


def _joined(first: Effect, second: Effect, changes: Changes) -> Effect | None:
    """The one effect that two make up, if they touch or have only a blank screen between them."""
    if first.label == second.label == "cut":
        return None
    times = changes.pairs.times
    pause_s = times[second.start] - times[first.stop]
    are_two = first.label != second.label and "cut" not in (first.label, second.label)
    if pause_s <= (0 if are_two else _NEIGHBOURS_S):
        label = max(first, second, key=lambda effect: effect.stop - effect.start).label
    elif pause_s <= _LONGEST_BLANK_S and _blank(changes, first.stop, second.start):
        label = "fade"
    else:
        return None
    return Effect(label, first.start, max(first.stop, second.stop), max(first.confidence, second.confidence))


def _between_pictures(effect: Effect, changes: Changes) -> bool:
    if effect.label == "cut":
        return effect.start > 0
    return not _blank(changes, 0, effect.start) and not _blank(changes, effect.stop + 1, len(changes.blank))


def _blank(changes: Changes, start: int, stop: int) -> bool:
    """Whether there is next to no picture in these frames; the ends of a fade are faint, not blank."""
    return bool(
        np.count_nonzero(~changes.blank[start:stop]) <= min(max(0.3 * (stop - start), 1), _FAINT_FRAMES)
    )
