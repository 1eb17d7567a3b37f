"""MPEG-7's ColorLayout and EdgeHistogram (ISO/IEC 15938-3)."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats
from tocai.extractors.picture.pixels import Pixels, luminance
from tocai.model import ColourLayout
from tocai.model.likeness import EDGE_LEVELS

_GRID = 8
_ZIGZAG = ((0, 0, 1, 2, 1, 0), (0, 1, 0, 0, 1, 2))  # rows and columns of the first six coefficients
_CHROMA_COEFFICIENTS = 3
_DCT = np.cos(np.pi * np.arange(_GRID)[:, None] * (np.arange(_GRID) + 0.5) / _GRID) / 2
_DCT[0] /= math.sqrt(2)
# BT.601, to the studio range that the quantisers expect.
_YCBCR = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255
_OFFSETS = (16, 128, 128)

# Each quantiser is a broken line: where it bends, and the level there.
_LUMA_DC = ((0, 64, 96, 160, 192, 256), (0, 16, 32, 96, 112, 128))
_CHROMA_DC = ((64, 96, 112, 144, 160, 192), (0, 8, 16, 48, 56, 64))
_AC = ((0, 64, 128, 256), (0, 64, 96, 128))

_IMAGE_BLOCKS = 1100
_EDGE_THRESHOLD = 11
_ROOT2 = math.sqrt(2)
# Vertical, horizontal, 45 degrees, 135 degrees and no direction, over a block's four quarters.
_EDGE_FILTERS = np.array(
    [[1, -1, 1, -1], [1, 1, -1, -1], [_ROOT2, 0, 0, -_ROOT2], [0, _ROOT2, -_ROOT2, 0], [2, -2, -2, 2]],
    np.float32,
)
_EDGE_BOUNDS = (np.array(EDGE_LEVELS)[:, :-1] + np.array(EDGE_LEVELS)[:, 1:]) / 2
_SMALLEST_SIDE = 70  # below this, a block would have no four quarters


def colour_layout(pixels: Pixels) -> ColourLayout:
    """The DCT of the picture's 8 by 8 mean colours: 6 coefficients of Y and 3 each of Cb and Cr."""
    pixels = _enlarged(pixels, _GRID)
    rows, columns = (_averaging(size, _GRID) for size in pixels.shape[:2])
    bands = (rows @ pixels.reshape(len(pixels), -1).astype(np.float32)).reshape(_GRID, -1, 3)
    planes = np.moveaxis(np.rint(columns @ bands @ _YCBCR.T + _OFFSETS), 2, 0)
    coefficients = np.rint(_DCT @ planes @ _DCT.T)[:, *_ZIGZAG]
    coefficients[0, 1:] = np.trunc(coefficients[0, 1:] / 2)
    ac = coefficients[:, 1:].clip(-256, 239)
    y, cb, cr = ((np.sign(ac).astype(int) * _quantised(abs(ac), _AC) + 132) >> 3).tolist()
    dc = coefficients[:, 0] // 8
    cb_dc, cr_dc = _quantised(dc[1:], _CHROMA_DC).clip(max=63).tolist()
    rest = _CHROMA_COEFFICIENTS - 1
    return ColourLayout((int(_quantised(dc[0], _LUMA_DC)) >> 1, *y), (cb_dc, *cb[:rest]), (cr_dc, *cr[:rest]))


def edge_histogram(pixels: Pixels) -> tuple[int, ...]:
    """For each of 4 by 4 parts of the picture, how many blocks hold each of five kinds of edge, 0 to 7."""
    grey = luminance(_enlarged(pixels, _SMALLEST_SIDE))
    quarter = max(1, int(math.sqrt(grey.size / _IMAGE_BLOCKS) / 2))
    side = 2 * quarter
    down, across = (size // side for size in grey.shape)
    rows, columns = (_averaging(count * side, 2 * count) for count in (down, across))
    means = rows @ grey[: rows.shape[1], : columns.shape[1]] @ columns.T
    quarters = means.reshape(down, 2, across, 2).transpose(1, 3, 0, 2).reshape(4, -1)
    strengths = abs(_EDGE_FILTERS @ quarters)
    kinds, edged = strengths.argmax(axis=0), strengths.max(axis=0) >= _EDGE_THRESHOLD
    part_row, part_column = (np.arange(size // side) * side * 4 // size for size in grey.shape)
    parts = (4 * part_row[:, None] + part_column).ravel()
    counts = np.bincount((5 * parts + kinds)[edged], minlength=80).reshape(16, 5)
    shares = counts / np.bincount(parts, minlength=16).clip(min=1)[:, None]
    return tuple((shares[:, :, None] > _EDGE_BOUNDS).sum(axis=2).ravel().tolist())


@lru_cache(maxsize=32)
def _averaging(lines: int, cells: int) -> Floats:
    """The matrix that averages the lines of each cell."""
    members: Floats = (np.arange(lines) * cells // lines == np.arange(cells)[:, None]).astype(np.float32)
    members /= members.sum(axis=1, keepdims=True)
    return members


def _quantised(values: NDArray[np.float64], line: tuple[tuple[int, ...], ...]) -> NDArray[np.int_]:
    bends, levels = line
    return np.floor(np.interp(values, bends, levels)).astype(int)


def _enlarged(pixels: Pixels, side: int) -> Pixels:
    if min(pixels.shape[:2]) >= side:
        return pixels
    down, across = (math.ceil(side / size) for size in pixels.shape[:2])
    return pixels.repeat(down, axis=0).repeat(across, axis=1)
