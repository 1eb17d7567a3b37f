"""Dominant colours from the colour histogram, with the paper's confidence (Adami and others, 2001)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.features import PictureFeatures, span_of
from tocai.extractors.picture.monochrome import monochrome_among, tones_of
from tocai.extractors.picture.pixels import Pixels, lab, squared_distances
from tocai.model import Colour, Segment

_MOST_COLOURS = 8  # MPEG-7's limit
_SAME_COLOUR = 16  # in L*a*b*: a pitch's mown stripes are one colour, red and orange are two
_LEAST_SHARE = 1 / 31  # MPEG-7's smallest percentage
_CANDIDATES = 32  # only the fullest cells can be modes
_SAMPLES = 4  # of a shot

# The histogram has 16 levels a channel.
_CELL_LAB = lab((np.indices((16, 16, 16)).reshape(3, -1).T * 16 + 8).astype(np.uint8))


def with_colours(shots: Sequence[Segment], picture: PictureFeatures) -> tuple[Segment, ...]:
    described, tones = [], []
    for shot in shots:
        samples = picture.lit_samples_of(span_of(shot), _SAMPLES)
        colours, confidence = dominant_colours(samples)
        described.append(replace(shot, colours=colours, colour_confidence=confidence))
        tones.append(tones_of(samples[_SAMPLES // 2]))
    marks = monochrome_among(tones)
    return tuple(replace(s, monochrome=True) if mark else s for s, mark in zip(described, marks, strict=True))


def dominant_colours(pixels: Pixels) -> tuple[tuple[Colour, ...], float]:
    """The modes of the histogram, largest share first, and the confidence in the first.

    Every pixel counts toward the share of the mode nearest to it. The confidence is the share of pixels that
    really have the first colour: high where they are the majority, and low in a picture of many colours.
    """
    channels = np.ascontiguousarray(pixels.reshape(-1, 3).T)
    red, green, blue = (channels >> 4).astype(np.uint16)
    cell_of_pixel = (red << 8 | green << 4 | blue).astype(np.intp)
    counts = np.bincount(cell_of_pixel, minlength=len(_CELL_LAB))
    cells = np.flatnonzero(counts > 0)
    shares = (counts[cells] / len(cell_of_pixel)).astype(np.float32)
    places = _CELL_LAB.take(cells, axis=0)
    distances = squared_distances(places[np.argsort(-shares, kind="stable")[:_CANDIDATES]], places)
    distances = distances[_modes(distances <= _SAME_COLOUR**2, shares)]
    members = distances.argmin(axis=0) == np.arange(len(distances))[:, None]
    cores = members & (distances <= _SAME_COLOUR**2)
    totals, core_totals = members @ shares, cores @ shares
    sums = np.array([np.bincount(cell_of_pixel, channel)[cells] for channel in channels])
    means = np.rint(cores @ sums.T / (core_totals[:, None] * len(cell_of_pixel))).astype(int).tolist()
    order = np.argsort(-totals, kind="stable").tolist()
    colours = tuple(Colour(tuple(means[mode]), round(float(totals[mode]), 3)) for mode in order)
    return colours, round(float(core_totals[order[0]]), 3)


def _modes(near: NDArray[np.bool_], shares: Floats) -> list[int]:
    """Again and again, the candidate with most unclaimed pixels near it."""
    reach, unclaimed = near.astype(np.float32), shares.copy()
    modes: list[int] = []
    while len(modes) < _MOST_COLOURS:
        masses = reach @ unclaimed
        best = int(masses.argmax())
        if modes and masses[best] < _LEAST_SHARE:
            break
        modes.append(best)
        unclaimed[near[best]] = 0
    return modes
