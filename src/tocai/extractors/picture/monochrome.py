"""Telling footage in black and white, or in one tint such as sepia, from dull colour footage."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from tocai.extractors.picture.pixels import Pixels, lab

# `flat` is a card, a slide or darkness, which says nothing of the film stock.
Tones = Literal["flat", "grey", "tinted", "coloured"]

_FLAT_SHARE, _FLAT_RANGE = 0.8, 12  # so much of the picture lies within so much lightness
# In a*b*, off the curve that one dye would give. Black and white film measures under 1 in the tuning clips,
# a snowstorm 3, and all else over 6. A twentieth of the picture may be a logo.
_STRAY, _STRAY_SHARE = 2.5, 0.05
# The most mean chroma of a clean transfer, a poor one, and a toned print.
_NEUTRAL, _CAST, _SEPIA = 1.2, 7, 20
_NEIGHBOURS = 4  # either side


def tones_of(pixels: Pixels) -> Tones:
    values = lab(pixels.reshape(-1, 3))
    lightness, chroma = values[:, 0], values[:, 1:]
    ordered, spanned = np.sort(lightness), round(_FLAT_SHARE * (len(values) - 1))
    if (ordered[spanned:] - ordered[: len(values) - spanned]).min() < _FLAT_RANGE:
        return "flat"
    powers = np.vander(lightness / 100, 3)
    dye = powers @ np.linalg.lstsq(powers, chroma)[0]
    if np.mean(np.hypot(*(chroma - dye).T) > _STRAY) > _STRAY_SHARE:
        return "coloured"
    strength, (redness, yellowness) = np.hypot(*dye.T).mean(), dye.mean(axis=0)
    if strength > (_SEPIA if yellowness > redness >= 0 else _CAST):
        return "coloured"
    return "grey" if strength < _NEUTRAL else "tinted"


def monochrome_among(shots: Sequence[Tones]) -> list[bool]:
    """Fog or a sunset has one tint too, so a tint counts only where the shots around have one."""
    pictures = [number for number, tones in enumerate(shots) if tones != "flat"]
    marks = [tones == "grey" for tones in shots]
    for place, number in enumerate(pictures):
        if shots[number] == "tinted":
            around = [shots[n] for n in pictures[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]]
            marks[number] = around.count("coloured") < len(around) / 4
    return marks
