"""Fit the odds that editing gives goals, corners and penalties: `python -m training.train_soccer`.

Each is a logistic regression with a broken line for every measure. It reads SoccerNet-v2's labels from the
shared folder beside the checkout, and never the matches that are set aside.
"""

import json
from collections.abc import Sequence

import numpy as np

from benchmarks.soccernet_labels import halves
from tocai.extractors.soccer.editing import (
    Restart,
    Stoppage,
    restart_at,
    stoppage_after,
    with_bracketed_replays,
)
from tocai.extractors.soccer.odds import KNOTS, TABLE, Curves

MISSED_WIPES = (0, 0, 0.3, 1)  # each half is seen so many times, since the picture analysis misses some
SMOOTHING, SHRINKING = 1.0, 0.01


def fitted(examples: Sequence[tuple[Stoppage | Restart, bool]]) -> Curves:
    measures, truths = (np.array(column, float) for column in zip(*examples, strict=True))
    corners = np.eye(len(KNOTS))
    shares = np.column_stack(
        [np.interp(values, KNOTS, corner) for values in measures.T for corner in corners]
    )
    steps = np.kron(np.eye(measures.shape[1]), np.diff(corners, axis=0))
    penalty = SMOOTHING * steps.T @ steps + SHRINKING * np.eye(shares.shape[1])
    weights = np.zeros(shares.shape[1])
    for _ in range(25):  # Newton's method
        chances = 1 / (1 + np.exp(-shares @ weights))
        curvature = shares.T * (chances * (1 - chances)) @ shares + penalty
        weights += np.linalg.solve(curvature, shares.T @ (truths - chances) - penalty @ weights)
    return dict(zip(examples[0][0]._fields, weights.reshape(-1, len(KNOTS)).round(2).tolist(), strict=True))


def main() -> None:
    seen = [
        (half, with_bracketed_replays(half.takes(missed)))
        for half in halves(set_aside=False)
        for missed in MISSED_WIPES
    ]
    goals = [
        (stoppage_after(takes, at), truth) for half, takes in seen for at, truth in half.stoppages(takes)
    ]
    table = {"goal": fitted(goals)}
    for label in ("corner", "penalty"):
        table[label] = fitted(
            [(restart_at(takes, at), truth) for half, takes in seen for at, truth in half.kicks(takes, label)]
        )
    text = json.dumps(table).replace("], ", "],\n    ").replace("}, ", "},\n ").replace(": {", ": {\n    ")
    TABLE.write_text(text + "\n")


if __name__ == "__main__":
    main()
