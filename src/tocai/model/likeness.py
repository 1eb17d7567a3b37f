"""How alike two pictures look, by MPEG-7's matching of ColorLayout and EdgeHistogram (ISO/IEC 15938-8)."""

import math
from typing import TYPE_CHECKING

from tocai.model.segment import Segment

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The share of blocks that each of a bin's eight values stands for, for each of the five kinds of edge.
EDGE_LEVELS = (
    (0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128),
    (0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319),
    (0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960),
    (0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745),
    (0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972),
)

# A bin stands for a 4 by 4 grid's part; the standard also compares rows, columns, quarters and the centre.
_GROUPS = (
    *(tuple(range(4 * row, 4 * row + 4)) for row in range(4)),
    *(tuple(range(column, 16, 4)) for column in range(4)),
    *((corner, corner + 1, corner + 4, corner + 5) for corner in (0, 2, 8, 10, 5)),
)
_GLOBAL_WEIGHT = 5
_LAYOUT_WEIGHTS = (2, 2, 2, 1, 1, 1, 2, 1, 1, 4, 2, 2)  # of Y, Cb and Cr

# The median between shots of the benchmark clips, so that the two descriptors weigh alike.
_USUAL_LAYOUT_DISTANCE = 64.0
_USUAL_EDGE_DISTANCE = 15.0

_Y, _CHROMA, _BINS = 6, 3, 80
_LAYOUT = _Y + 2 * _CHROMA
PACKED_SIZE = _LAYOUT + _BINS
_FLAT = 16  # an AC coefficient of zero
_ABSENT = 255
_BATCH = 1024  # rows that fit the processor's cache


def pack(segment: Segment) -> bytes | None:
    """A segment's two descriptors in `PACKED_SIZE` bytes; None if it has neither.

    Other tools keep more coefficients than the usual twelve, or fewer; the first twelve are compared.
    """
    layout = edges = b""
    if found := segment.colour_layout:
        kept = zip((found.y, found.cb, found.cr), (_Y, _CHROMA, _CHROMA), strict=True)
        values = [value for channel, count in kept for value in (*channel, *[_FLAT] * count)[:count]]
        layout = bytes(values) if 0 <= min(values) <= max(values) < 64 else b""
    if len(bins := segment.edge_histogram) == _BINS and 0 <= min(bins) <= max(bins) < 8:
        edges = bytes(bins)
    absent = bytes([_ABSENT])
    return layout.ljust(_LAYOUT, absent) + edges.ljust(_BINS, absent) if layout or edges else None


def distances(wanted: bytes, packed: "NDArray[np.uint8]") -> "NDArray[np.float32]":
    """From one packed segment to each row of many: 0 for the same picture, about 1 for unrelated ones.

    Only the descriptors that both have count; with none in common the distance is infinite.
    """
    import numpy as np

    target = np.frombuffer(wanted, np.uint8)
    layout_weights = np.zeros((_LAYOUT, 3), np.float32)
    layout_weights[range(_LAYOUT), [0] * _Y + [1] * _CHROMA + [2] * _CHROMA] = _LAYOUT_WEIGHTS
    pools = np.array([[part in group for group in _GROUPS] for part in range(16)]) / 4
    pools = np.kron(np.hstack([pools, np.full((16, 1), _GLOBAL_WEIGHT / 16)]), np.eye(5)).astype(np.float32)
    levels, kinds = np.array(EDGE_LEVELS, np.float32).ravel(), np.arange(_BINS, dtype=np.uint8) % 5 * 8
    target_shares = levels.take(target[_LAYOUT:] + kinds, mode="clip")
    found = np.full(len(packed), np.inf, np.float32)
    for first in range(0, len(packed), _BATCH):
        rows = packed[first : first + _BATCH]
        steps = rows[:, :_LAYOUT].astype(np.float32) - target[:_LAYOUT]
        layout = np.sqrt(steps * steps @ layout_weights).sum(axis=1) / _USUAL_LAYOUT_DISTANCE
        local = levels.take(rows[:, _LAYOUT:] + kinds, mode="clip") - target_shares
        edges = (
            np.einsum("ij->i", abs(local)) + np.einsum("ij->i", abs(local @ pools))
        ) / _USUAL_EDGE_DISTANCE
        has_layout, has_edges = ((rows[:, at] != _ABSENT) & (target[at] != _ABSENT) for at in (0, _LAYOUT))
        count = has_layout.astype(np.float32) + has_edges
        np.divide(
            layout * has_layout + edges * has_edges, count, found[first : first + _BATCH], where=count > 0
        )
    return found


def distance(one: Segment, other: Segment) -> float:
    import numpy as np

    ours, theirs = pack(one), pack(other)
    return float(distances(ours, np.frombuffer(theirs, np.uint8)[None])[0]) if ours and theirs else math.inf
