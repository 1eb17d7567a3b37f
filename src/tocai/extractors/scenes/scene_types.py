"""The two ways of Adami and others (2001) to classify scenes from audio classes and looks."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, groupby

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import SecondsArray
from tocai.extractors.picture.features import seconds_of, span_of
from tocai.model import LABELS, Segment

Shares = NDArray[np.float64]  # (..., classes): of each audio class; all zero where there is no sound track

_CLASSES = LABELS["audio"]
SPEECH, _MUSIC, _SILENCE = map(_CLASSES.index, ("speech", "music", "silence"))
_PAUSE_WEIGHT = 0.3  # silence counts for less, since speech is full of it
_MOSTLY = 0.5
_MUTE = 0.9  # of silence: a blank track says no more than a missing one
_FEWEST_SHOTS = 4  # that show a pattern
_TALK = 0.2  # of a dialogue's time is speech, at least: pauses, music or a song may take the rest
_EXCHANGE = 0.65  # CABABD is a dialogue; ABCADBEA is a story
_PLAIN_EXCHANGE = 0.4  # where two looks each get a reply; real talk has many entrances, inserts and close-ups
_SHORTEST_TURN_S = 0.8
# In widths a second. A lone ABA with speech is as often football, where the camera follows the ball.
_STEADY = 0.1
_ACTION_NEW = 0.75
_CLUSTER_RADIUS = 0.55


class AudioTimeline:
    def __init__(self, audio: Sequence[Segment]) -> None:
        self._spans = seconds_of(audio)
        weights = np.array([[segment.label == label for label in _CLASSES] for segment in audio], float)
        weights = weights.reshape(-1, len(_CLASSES))
        weights[:, _SILENCE] *= _PAUSE_WEIGHT
        totals = np.cumsum(weights * np.diff(self._spans), axis=0)
        self._totals = np.stack([totals - weights * np.diff(self._spans), totals], axis=1)

    def shares(self, spans: SecondsArray) -> Shares:
        """(n, classes) for n pairs of start and end."""
        if not len(self._spans):
            return np.zeros((len(spans), len(_CLASSES)))
        totals = self._totals.reshape(-1, len(_CLASSES)).T
        heard = np.hstack([np.diff(np.interp(spans, self._spans.ravel(), total)) for total in totals])
        shares: Shares = heard / heard.sum(axis=1, keepdims=True).clip(min=1e-9)
        return shares


def sound_change(before: Shares, after: Shares) -> NDArray[np.float64]:
    """The share of the time that changes class. Noises come and go, so they and silence count as one."""
    speech, music = (after - before)[:, [SPEECH, _MUSIC]].T
    change: NDArray[np.float64] = (abs(speech) + abs(music) + abs(speech + music)) / 2
    return change


def sound_swap(before: Shares, after: Shares) -> NDArray[np.float64]:
    """The share of the time that passes from speech to music, or back."""
    speech, music = (after - before)[:, [SPEECH, _MUSIC]].T
    swap: NDArray[np.float64] = np.sqrt((-speech * music).clip(min=0))
    return swap


def scene_type(shots: Sequence[Segment], sound: Shares) -> tuple[str, float | None]:
    """The paper's first method. The confidence is how fully the sound and the pattern fit the type."""
    share, speech = float(sound.max()), float(sound[SPEECH])
    looks = [shot.look or shot.id for shot in shots]
    _, returning_looks, new = _pattern(looks)
    if speech >= _TALK and (exchange := _exchange(shots)):
        return "dialogue", round(speech**0.5 * exchange, 2)
    if share < _MOSTLY or sound[_SILENCE] > _MUTE or len(looks) < _FEWEST_SHOTS:
        return "generic", None
    if speech < _MOSTLY:
        return ("action", round(share * new, 2)) if new >= _ACTION_NEW else ("generic", None)
    return ("story", round(share / returning_looks**0.5, 2)) if returning_looks else ("generic", None)


def cluster_scenes(looks: Sequence[Sequence[str]], sounds: Shares, durations: SecondsArray) -> list[int]:
    """The paper's second method: groups of scenes with like sound, pattern and pace, with no types given.

    It is k-means in which a scene far from every centre starts a new one. Clusters count from 0 in order.
    """
    patterns = np.array([_pattern(scene) for scene in looks])
    pace = np.log10((durations / [len(scene) for scene in looks]).clip(1, 100)) / 2
    points = np.column_stack([sounds, patterns[:, 0], patterns[:, 1].clip(max=2) / 2, pace])
    centres = points[:1]
    while (gaps := np.linalg.norm(points[:, None] - centres, axis=2).min(axis=1)).max() > _CLUSTER_RADIUS:
        centres = np.vstack([centres, points[gaps.argmax()]])
    for _ in range(5):
        nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1).tolist()
        centres = np.array([points[np.equal(nearest, cluster)].mean(axis=0) for cluster in set(nearest)])
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(nearest))}
    return [numbers[cluster] for cluster in nearest]


def _exchange(shots: Sequence[Segment]) -> float:
    """The share of the shots, or else of the time, in which looks take turns; 0 if it is too small."""
    shots = [shot for shot in shots if span_of(shot).duration >= _SHORTEST_TURN_S]
    looks, durations = [shot.look or shot.id for shot in shots], np.diff(seconds_of(shots))[:, 0]
    turns = [look for look, _ in groupby(looks)]
    returning = {look for look, count in Counter(turns).items() if count > 1}
    exchanges = [(a, b) for a, b, c in zip(turns, turns[1:], turns[2:], strict=False) if a == c]
    askers, replies = {a for a, _ in exchanges}, {b for _, b in exchanges}
    if len(returning) < 2 and len(replies) != 1:  # in ABACA one speaks, and the rest is shown
        return 0.0
    # Who is seen once between two shots of another takes part too.
    in_turn = np.isin(looks, [*returning, *replies])
    is_steady = max(shot.speed or 0 for shot in compress(shots, in_turn)) <= _STEADY
    if len(returning) < 2 and not is_steady:
        return 0.0
    share = float(max(in_turn.mean(), in_turn @ durations / durations.sum()))
    return share if share >= (_PLAIN_EXCHANGE if len(askers) > 1 and is_steady else _EXCHANGE) else 0.0


def _pattern(looks: Sequence[str]) -> tuple[float, int, float]:
    """The share of shots whose look returns after another, how many looks do, and the share that are new."""
    visits = Counter(look for look, _ in groupby(looks))
    returning = [count for count in visits.values() if count > 1]
    return sum(returning) / visits.total(), len(returning), len(visits) / len(looks)
