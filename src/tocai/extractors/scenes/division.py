"""The likeliest division of the shots into scenes, by a semi-Markov random field (Sarawagi and Cohen, 2004).

A scene pays for how far its shots lie apart, and a boundary for what speaks against it. The sound's
spectrum is left out: it changed no more at real boundaries than at other cuts.
"""

from collections.abc import Mapping

import numpy as np

from tocai.extractors.media.frames import SecondsArray
from tocai.extractors.scenes.cues import Cue
from tocai.extractors.scenes.evidence import Evidence

_TYPICAL_SHOT_S, _LONGEST_SHOT_S = 4, 60
_BY_LENGTH = 0.4  # the power of its length that a shot weighs: a long one has only one key frame too
_BRIEF = (1.5, 2, 8), (100, 5, 0)  # seconds, and the nats that so short a scene pays
_MOST_SHOTS = 400  # in a scene, which keeps the work linear


def first_shots(evidence: Evidence, weights: Mapping[str, float]) -> list[int]:
    """Of each scene. `weights` are in nats, for each trait's spread and each sign."""
    spans, count = evidence.spans, len(evidence.spans)
    prices = -evidence.rules - sum(weights[name] * sign for name, sign in evidence.signs.items())
    traits = [(-weights[name], each, np.square(each).sum(axis=1)) for name, each in evidence.traits.items()]
    sizes = shot_sizes(spans)
    # For the run from each shot to the latest: its size, and the sum of its pairs' distances by their sizes.
    masses, spreads = np.zeros(count), np.zeros(count)
    costs, firsts = np.zeros(count + 1), np.zeros(count + 1, int)  # of the best division before each shot
    costs[0] = -prices[0]
    for last in range(count):
        run = slice(max(last + 1 - _MOST_SHOTS, 0), last + 1)
        distances = sum(
            weight * np.sqrt(abs(squares[run] + squares[last] - 2 * (vectors[run] @ vectors[last])))
            for weight, vectors, squares in traits
        )
        spreads[run] += (distances * sizes[run] * sizes[last])[::-1].cumsum()[::-1]
        masses[run] += sizes[last]
        totals = (
            costs[run] + prices[run] + spreads[run] / masses[run] + brevity(spans[last, 1] - spans[run, 0])
        )
        firsts[last + 1], costs[last + 1] = run.start + totals.argmin(), totals.min()
    starts = [int(firsts[count])]
    while starts[-1]:
        starts.append(int(firsts[starts[-1]]))
    return starts[::-1]


def shot_sizes(spans: SecondsArray) -> Cue:
    return np.asarray((np.diff(spans)[:, 0].clip(1e-3, _LONGEST_SHOT_S) / _TYPICAL_SHOT_S) ** _BY_LENGTH)


def brevity(seconds: SecondsArray) -> Cue:
    return np.asarray(np.interp(seconds, *_BRIEF))
