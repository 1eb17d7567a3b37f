"""Fit the weights that divide shots into scenes: `python -m training.train_scenes`.

It joins programmes from the openly licensed clips of the shared folder beside the checkout, and needs the
extra `content` for the weights that apply with `pictures`.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.scene_clips import Joined, clips_of, joined
from tocai.extractors.scenes.division import brevity, shot_sizes
from tocai.extractors.scenes.evidence import Evidence, evidence_in
from tocai.extractors.scenes.grouping import WEIGHTS
from tocai.extractors.scenes.scene_types import AudioTimeline

PROGRAMMES = 500
SHRINKING = 0.1  # with less, programmes joined from other clips get more false boundaries


class Example(NamedTuple):
    """Every run of a programme's shots, in the order of `np.triu_indices`."""

    shots: int
    measures: dict[str, np.ndarray]
    given: np.ndarray  # the nats that are not fitted
    is_scene: np.ndarray


def example_of(evidence: Evidence, firsts: Sequence[int]) -> Example:
    spans, sizes = evidence.spans, shot_sizes(evidence.spans)
    first, stop = np.triu_indices(len(spans) + 1, 1)
    masses, measures = np.append(0, sizes.cumsum()), {}
    for name, vectors in evidence.traits.items():
        pairs = np.linalg.norm(vectors[:, None] - vectors, axis=2) * sizes * sizes[:, None] / 2
        sums = np.pad(pairs.cumsum(axis=0).cumsum(axis=1), (1, 0))
        spreads = sums[first, first] + sums[stop, stop] - 2 * sums[first, stop]
        measures[name] = spreads / (masses[stop] - masses[first])
    measures |= {name: sign[first] * (first > 0) for name, sign in evidence.signs.items()}
    scenes = set(pairwise([*firsts, len(spans)]))
    is_scene = np.array([run in scenes for run in zip(first, stop, strict=True)])
    return Example(len(spans), measures, -brevity(spans[stop - 1, 1] - spans[first, 0]), is_scene)


def fitted(examples: Sequence[Example]) -> dict[str, float]:
    """The weights under which the true divisions are likeliest."""
    names, by_length = list(examples[0].measures), defaultdict(list)
    for each in examples:
        by_length[each.shots].append((np.column_stack([*each.measures.values()]), each.given, each.is_scene))
    batches = {
        shots: [np.array(part) for part in zip(*some, strict=True)] for shots, some in by_length.items()
    }

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slopes = SHRINKING * weights @ weights / 2, SHRINKING * weights
        for shots, (measures, given, is_scene) in batches.items():
            scores = measures @ weights + given
            chances, logs_of_sums = _chances(scores, shots)
            total += logs_of_sums.sum() - scores[is_scene].sum()
            slopes = slopes + np.tensordot(chances - is_scene, measures)
        return total, slopes

    weights = minimize(loss, np.zeros(len(names)), jac=True, method="BFGS", options={"gtol": 0.05}).x
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def _chances(scores: np.ndarray, shots: int) -> tuple[np.ndarray, np.ndarray]:
    """That each run is a scene, by the forward and backward sums; and the logarithm of each whole sum."""
    first, stop = np.triu_indices(shots + 1, 1)
    table = np.zeros((len(scores), shots + 1, shots + 1))
    table[:, first, stop] = scores
    forward, backward = np.zeros((2, len(scores), shots + 1))
    for end in range(1, shots + 1):
        start = shots - end
        forward[:, end] = np.logaddexp.reduce(forward[:, :end] + table[:, :end, end], axis=1)
        backward[:, start] = np.logaddexp.reduce(
            backward[:, start + 1 :] + table[:, start, start + 1 :], axis=1
        )
    return np.exp(forward[:, first] + scores + backward[:, stop] - forward[:, -1:]), forward[:, -1]


def _examples(programmes: Iterable[Joined]) -> list[Example]:
    return [
        example_of(evidence_in(known, AudioTimeline(known.description.of_kind("audio"))), firsts)
        for _, known, firsts in programmes
    ]


def main() -> None:
    clips, tables = [name for name in clips_of("tuning") if name.startswith("video/")], {}
    for name, pictures in (("plain", False), ("pictures", True)):
        tables[name] = fitted(_examples(joined(clips, PROGRAMMES, pictures=pictures)))
    WEIGHTS.write_text(json.dumps(tables, indent=2) + "\n")


if __name__ == "__main__":
    main()
