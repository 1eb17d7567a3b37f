"""Homogeneous segments of speech, music, cheering, applause, other sound and silence."""

import math
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from tocai.errors import InputError
from tocai.extractors.layers import SETTINGS
from tocai.extractors.runs import runs_of
from tocai.extractors.sound import bayes, loudness, mlp
from tocai.extractors.sound.features import FRAMES_PER_S, STEP_FRAMES, TICKS_PER_S, SoundFeatures
from tocai.extractors.sound.loudness import Doubles
from tocai.model import Segment, Span

METHODS = SETTINGS["audio"]
STEP = Fraction(STEP_FRAMES, FRAMES_PER_S)
STATES = (*mlp.CLASSES, "silence")
SPEECH, MUSIC, OTHER, CHEERING, APPLAUSE, SILENCE = range(len(STATES))

_SILENT_BELOW_LU = 40  # under the programme's loudness
_HISS_LUFS = -60  # below this, whatever is neither speech nor music is silence
# Evidence is in nats a step. With these, another class, or a pause, must hold for about 1.5 s.
_MOST_EVIDENCE, _PAUSE_EVIDENCE, _SOUND_EVIDENCE, _SWITCH = 3.5, 4.0, 14.0, 14.0
# In nats, for each class: programmes hold much more music that is like noise than noise like music, and more
# rain than applause. With speech's, 2.2% of the benchmark's `check` music is called speech; without, 3.3%.
_HANDICAPS = {"mlp": (0.5, 0, 1.0, 0, 1.0), "bayes": (0, 0, 1.0)}
_LONGEST_BREATH = 3 / STEP  # steps; less of other sound, with speech on both sides, is the speaker's pause
_LINE_CHANCE, _LINE_EVIDENCE = 0.4, 6  # speech's least chance all through a line, and its nats in all
# Characters a second. A trailer's lines came at 17 to 23, and two songs' at 7 to 12.
_SPOKEN_PACE, _PACELESS_S = 13, 1.7  # a briefer caption is mostly its margins


def classify_audio(
    sound: SoundFeatures, *, method: str = "mlp", captions: Sequence[Segment] = ()
) -> tuple[Segment, ...]:
    """Segments that tile the sound's time. `hmm` adapts the MLP's classes to the programme.

    `captions` are the transcript's, which hears speech that the classifiers miss.
    """
    if method not in METHODS:
        raise InputError(f"audio={method}: no such method; choose one of {', '.join(METHODS)}")
    chances = class_chances(sound, "bayes" if method == "bayes" else "mlp")
    quiet = _quiet(sound, chances)
    evidence = np.maximum(np.log(chances / chances.max(axis=1, keepdims=True)), -_MOST_EVIDENCE)
    evidence[quiet] = -_PAUSE_EVIDENCE
    spoken = _spoken(captions, len(chances)) * ~quiet
    is_said = spoken > 0
    if method != "bayes":
        is_said |= _lines(chances[:, SPEECH]) & ~quiet
    chances[:, SPEECH] = np.maximum(chances[:, SPEECH], spoken)
    words = np.outer(is_said, _SOUND_EVIDENCE * np.eye(len(STATES))[SPEECH])
    states = best_path(np.column_stack([evidence, np.where(quiet, 0, -_SOUND_EVIDENCE)]) + words, _SWITCH)
    if method == "hmm":
        from tocai.extractors.hmm import adapt

        heard = states != SILENCE
        clips = np.hstack([np.log(chances), bayes.statistics(sound.frames)])
        states[heard] = adapt(clips[heard], states[heard], stay=1 - math.exp(-_SWITCH))[0]
        # It does not see the pauses, and may leave a sliver of the next class before one.
        states = best_path(_PAUSE_EVIDENCE * np.eye(len(STATES))[states] + words, _SWITCH)
    for first, stop in runs_of(states == OTHER):
        is_inner = first > 0 and stop < len(states)
        if is_inner and stop - first < _LONGEST_BREATH and states[first - 1] == states[stop] == SPEECH:
            states[first:stop] = SPEECH
    starts = np.flatnonzero(np.diff(states, prepend=-1)).tolist()
    segments = []
    for number, (first, stop) in enumerate(zip(starts, [*starts[1:], len(states)], strict=True), 1):
        state, span = states[first], Span(first * STEP, min(stop * STEP, sound.end))
        support = quiet[first:stop] if state == SILENCE else chances[first:stop, state]
        segments.append(
            Segment(
                f"a{number}",
                "audio",
                span,
                STATES[state],
                confidence=round(float(support.mean()), 2),
                loudness=loudness.integrated(sound, span),
            )
        )
    return tuple(segments)


def class_chances(sound: SoundFeatures, method: str) -> Doubles:
    """For each `STEP`, the probabilities of `mlp.CLASSES`, before any smoothing."""
    classifier = bayes.logits if method == "bayes" else mlp.logits
    scores = classifier(sound.frames, mlp.weights()).astype(float) - _HANDICAPS[method]
    scores = np.pad(scores, ((0, 0), (0, len(mlp.CLASSES) - scores.shape[1])), constant_values=-np.inf)
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -10))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def best_path(evidence: Doubles, switch: float) -> NDArray[np.intp]:
    """Viterbi's algorithm, where every change of state costs `switch`."""
    totals, history = [0.0] * evidence.shape[1], []
    for row in evidence.tolist():
        floor = max(totals) - switch
        totals = [(total if total > floor else floor) + gain for total, gain in zip(totals, row, strict=True)]
        history.append(totals)
    state, path = totals.index(max(totals)), []
    for totals in reversed(history):
        if totals[state] < (best := max(totals)) - switch:
            state = totals.index(best)
        path.append(state)
    return np.array(path[::-1], np.intp)


def _lines(chances: Doubles) -> NDArray[np.bool_]:
    """Runs of speech that are too brief to pay for two changes of class, but leave no doubt."""
    odds, lines = np.log(chances / (1 - chances)), np.zeros(len(chances), bool)
    for first, stop in runs_of(chances > _LINE_CHANCE):
        lines[first:stop] = np.minimum(odds[first:stop], _MOST_EVIDENCE).clip(0).sum() >= _LINE_EVIDENCE
    return lines


def _spoken(captions: Sequence[Segment], count: int) -> Doubles:
    """For each `STEP`, the confidence of its caption; zero where there is none, or the pace is a song's."""
    confidences = np.zeros(count)
    for caption in captions:
        if not (caption.span and caption.text):
            continue
        # A wide character is a whole syllable.
        length = sum(3 if unicodedata.east_asian_width(sign) == "W" else 1 for sign in caption.text)
        if caption.span.duration <= max(length / _SPOKEN_PACE, _PACELESS_S):
            steps = slice(round(caption.span.start / STEP), round(caption.span.end / STEP))
            confidences[steps] = caption.confidence or 1
    return confidences


def _quiet(sound: SoundFeatures, chances: Doubles) -> NDArray[np.bool_]:
    level = loudness.lufs(loudness.means(sound.energy, int(STEP * TICKS_PER_S)))
    programme = loudness.integrated(sound)
    if programme is None:
        return np.ones(len(level), bool)
    inaudible = level < min(programme - _SILENT_BELOW_LU, _HISS_LUFS)
    room_tone = level < max(_HISS_LUFS, min(programme - 25, _HISS_LUFS + 10))
    return np.asarray(inaudible | (room_tone & (chances.argmax(axis=1) >= OTHER)))
