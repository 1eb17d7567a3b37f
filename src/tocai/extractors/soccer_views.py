"""What a soccer shot shows, judged from where its grass lies."""

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.frames import Floats
from tocai.extractors.pixels import Pixels, spread

_SAMPLES = 9
_SAME_GRASS = 0.1  # in chromaticity, which shadows and mown stripes hardly change
# Of the picture's lower half. Wide shots in the benchmark clips measure over 0.7, under 0.04 and under 0.022.
_LEAST_GRASS = 0.65
_MOST_BODIES = 0.06
_MOST_ROUGHNESS = 0.026  # a meadow is rougher than a pitch


def is_wide(samples: Pixels) -> bool:
    """Whether a shot is mostly a wide view of a pitch: smooth grass in front, and nobody large upon it."""
    samples = spread(samples, _SAMPLES)
    rows, columns = samples.shape[1:3]
    other = ~_grass(samples)[:, rows // 2 :]
    if rows < 6 or columns < 6 or np.median(other.mean(axis=(1, 2))) > 1 - _LEAST_GRASS:
        return False
    middle = other[:, :, columns // 4 : -(columns // 4)]
    tall = middle[:, :-2] & middle[:, 1:-1] & middle[:, 2:]
    bodies = (tall[:, :, 1:] & tall[:, :, :-1]).mean(axis=(1, 2))
    green = samples[:, rows // 2 :, :, 1] + np.float32(1)
    roughness = np.median(abs(np.diff(green)) / green[:, :, 1:])
    return bool(np.median(bodies) <= _MOST_BODIES and roughness <= _MOST_ROUGHNESS)


def slants(samples: Pixels) -> Floats:
    """For each sample, how much more of its left side than its right is grass.

    Seen from the main camera, the far touchline is level but a goal line slopes down toward its own side. So
    this is near 0 in midfield, about 0.2 or more at the right-hand goal, and the opposite at the left.
    """
    heights = _grass(samples).mean(axis=1, dtype=np.float32)
    side = heights.shape[1] // 4
    slant: Floats = heights[:, :side].mean(axis=1) - heights[:, -side:].mean(axis=1)
    return slant


def _grass(samples: Pixels) -> NDArray[np.bool_]:
    """The pixels of the shot's usual green, which may be anything from olive to emerald."""
    red, green, blue = np.moveaxis(samples, -1, 0).astype(np.float32)
    grass: NDArray[np.bool_] = (green >= red - 6) & (green > blue + 12) & (green > 30)
    if grass.any():
        total = red + green + blue + 1
        strays = [abs(share - np.median(share[grass])) for share in (red / total, blue / total)]
        grass &= strays[0] + strays[1] < _SAME_GRASS
    return grass
