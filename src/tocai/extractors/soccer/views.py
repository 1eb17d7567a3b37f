"""What a soccer shot shows, judged from where its grass lies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.pixels import Pixels

_VOTES = 13  # samples, about 6 s
_SAME_GRASS = 0.1  # in chromaticity, which shadows and mown stripes hardly change
# Of the picture's lower half. Wide shots in the benchmark clips measure over 0.7, under 0.04 and under 0.037.
_LEAST_GRASS = 0.65
_MOST_BODIES = 0.06
_MOST_ROUGHNESS = 0.045  # most meadows are rougher than a striped pitch
# The share of the picture in tall figures: mostly under 0.01 in wide shots, and over 0.017 in closer ones.
_MOST_FIGURES = 0.015
_FIGURE_CONTRAST = 0.25
_WIDEST_BORDER = 0.2  # of the picture, at each side


class PitchView(NamedTuple):
    """A row for each sample of a shot."""

    is_wide: NDArray[np.bool_]
    slants: Floats
    greens: Floats  # (n, 3): the mean colour of the grass

    @classmethod
    def of_no_pitch(cls, count: int) -> "PitchView":
        return cls(np.zeros(count, bool), np.zeros(count, np.float32), np.zeros((count, 3), np.float32))


def view_of(samples: Pixels) -> PitchView:
    if min(samples.shape[1:3]) < 8:
        return PitchView.of_no_pitch(len(samples))
    grass = _grass(samples)
    inside = _between_borders(grass)
    samples, grass = samples[:, :, inside], grass[:, :, inside]
    is_wide = _looks_wide(samples, grass) & (_figures(samples, grass) <= _MOST_FIGURES)
    sums = samples.sum(axis=(1, 2), where=grass[..., None], dtype=np.float32)
    greens = sums / grass.sum(axis=(1, 2), dtype=np.float32).clip(min=1)[:, None]
    return PitchView(_lasting(is_wide), _slants(grass), greens)


def _between_borders(grass: NDArray[np.bool_]) -> slice:
    """The columns within any bars that are not black, as of a phone's screen."""
    has_grass = np.asarray(grass.any(axis=(0, 1)))
    border = min(int(has_grass.argmax()), int(has_grass[::-1].argmax()), int(_WIDEST_BORDER * len(has_grass)))
    return slice(border, len(has_grass) - border) if len(has_grass) - 2 * border >= 8 else slice(None)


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


def _figures(samples: Pixels, grass: NDArray[np.bool_]) -> Floats:
    """How much stands out from both sides for four rows on end, beside grass. A green shirt does too."""
    planes = np.moveaxis(samples, -1, 0).astype(np.int16)
    left, middle, right = planes[..., :-6], planes[..., 3:-3], planes[..., 6:]
    contrast = np.minimum(abs(middle - left).sum(axis=0), abs(middle - right).sum(axis=0))
    light = (planes.sum(axis=0) * grass).sum(axis=(1, 2)) / grass.sum(axis=(1, 2)).clip(min=1)
    stands = (contrast > _FIGURE_CONTRAST * light[:, None, None]) & (grass[..., :-6] | grass[..., 6:])
    tall = stands[:, :-3] & stands[:, 1:-2] & stands[:, 2:-1] & stands[:, 3:]
    shares: Floats = tall.mean(axis=(1, 2), dtype=np.float32)
    return shares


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
