"""What a soccer shot shows, judged from where its grass lies."""

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.pixels import Pixels

_VOTES = 13  # samples, about 6 s
_SAME_GRASS = 0.1  # in chromaticity, which shadows and mown stripes hardly change
# Of the picture's lower half. Wide shots in the benchmark clips measure over 0.7, under 0.04 and under 0.028.
_LEAST_GRASS = 0.65
_MOST_BODIES = 0.06
_MOST_ROUGHNESS = 0.035  # most meadows are rougher than a striped pitch


def view_of(samples: Pixels) -> tuple[NDArray[np.bool_], Floats]:
    """For each sample of a shot, whether it is a wide view of a pitch, and the slant of its grass."""
    if min(samples.shape[1:3]) < 6:
        return np.zeros(len(samples), bool), np.zeros(len(samples), np.float32)
    grass = _grass(samples)
    return _lasting(_looks_wide(samples, grass)), _slants(grass)


def _looks_wide(samples: Pixels, grass: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Smooth grass in front, and nobody large upon it."""
    rows, columns = samples.shape[1:3]
    other = ~grass[:, rows // 2 :]
    middle = other[:, :, columns // 4 : -(columns // 4)]
    tall = middle[:, :-2] & middle[:, 1:-1] & middle[:, 2:]
    bodies = (tall[:, :, 1:] & tall[:, :, :-1]).mean(axis=(1, 2))
    green = samples[:, rows // 2 :, :, 1] + np.float32(1)
    is_smooth = (abs(np.diff(green)) <= _MOST_ROUGHNESS * green[:, :, 1:]).mean(axis=(1, 2)) >= 0.5
    return np.asarray((other.mean(axis=(1, 2)) <= 1 - _LEAST_GRASS) & (bodies <= _MOST_BODIES) & is_smooth)


def _lasting(wide: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """What most samples about each one say, so that the view can change where no cut was found."""
    reach = min(_VOTES, len(wide))
    majorities = 2 * np.convolve(wide, np.ones(reach), "valid") > reach
    return np.pad(majorities, (reach // 2, (reach - 1) // 2), "edge")


def _slants(grass: NDArray[np.bool_]) -> Floats:
    """How much more of the left side than the right is grass.

    Seen from the main camera, the far touchline is level but a goal line slopes down toward its own side. So
    this is near 0 in midfield, about 0.2 or more at the right-hand goal, and the opposite at the left.
    """
    heights = grass.mean(axis=1, dtype=np.float32)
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
