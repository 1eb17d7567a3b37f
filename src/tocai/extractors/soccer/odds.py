"""The odds that editing gives an event, as `training.train_soccer` fitted them. All odds are logarithmic."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np

from tocai.extractors.soccer.editing import Restart, Stoppage

TABLE = Path(__file__).with_name("odds.json")
KNOTS = (0, 3, 6, 10, 15, 20, 30, 45, 60, 90, 150)  # of every measure; the odds are linear between them

Curves = dict[str, list[float]]  # for each measure, what it adds at each knot


def fitted_odds(label: str, measures: Stoppage | Restart) -> float:
    curves = _table()[label]
    return float(sum(np.interp(value, KNOTS, curves[name]) for name, value in measures._asdict().items()))


def probability(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


@cache
def _table() -> dict[str, Curves]:
    table: dict[str, Curves] = json.loads(TABLE.read_bytes())
    return table
