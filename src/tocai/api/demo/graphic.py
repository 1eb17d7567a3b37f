"""Draws the demo's score graphic, in letters of its own, since the base install has no fonts."""

from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tocai.api.demo.stadium import Picture, pack

TEAMS = ("RED", "WHT")
_PLATE, _INK = np.array((20, 26, 60)), np.array((250, 250, 250))
# Each character's strokes. A point is two figures: across from 0 to 4, and down from 0 to 8.
_STROKES = {
    "0": "20 30 42 46 38 18 06 02 10 20",
    "1": "12 30 38",
    "2": "01 10 30 41 43 08 48",
    "3": "01 10 30 41 43 34 24, 34 45 47 38 18 07",
    "4": "38 30 06 46",
    "5": "40 10 04 13 33 44 47 38 18 07",
    "6": "41 30 20 02 07 18 38 47 45 34 14 05",
    "7": "00 40 18",
    "8": "14 03 01 10 30 41 43 34 14 05 07 18 38 47 45 34",
    "9": "07 18 28 46 41 30 10 01 03 14 34 43",
    ":": "23 23, 27 27",
    "-": "15 35",
    "D": "00 20 42 46 28 08 00",
    "E": "40 00 08 48, 04 34",
    "H": "00 08, 40 48, 04 44",
    "R": "08 00 30 41 43 34 04, 24 48",
    "T": "00 40, 20 28",
    "W": "00 18 23 38 40",
    " ": "",
}
_CELL, _THICKNESS = (7, 14), 1.3  # in the strokes' units


@lru_cache(maxsize=1)
def plate(seconds: int, goals: int, height: int) -> Picture:
    text = f" {seconds // 60:02}:{seconds % 60:02}  {TEAMS[0]} {goals}-0 {TEAMS[1]} "
    ink = np.hstack([_character(each, height) for each in text])[..., None]
    return pack(_PLATE + ink * (_INK - _PLATE))


@cache
def _character(character: str, height: int) -> NDArray[np.float64]:
    """How much of each pixel its strokes cover."""
    unit = height / _CELL[1]
    rows, columns = np.indices((height, round(_CELL[0] * unit)))
    places = (columns + 0.5 + 1j * (rows + 0.5)) / unit - complex(_CELL[0] - 4, _CELL[1] - 8) / 2
    distances = np.full(places.shape, np.inf)
    for stroke in _STROKES[character].split(","):
        for start, end in pairwise(complex(int(x), int(y)) for x, y in map(tuple, stroke.split())):
            along = np.clip(((places - start) / (end - start or 1)).real, 0, 1)
            distances = np.minimum(distances, abs(places - start - along * (end - start)))
    return np.asarray(np.clip((_THICKNESS / 2 - distances) * unit + 0.5, 0, 1))
