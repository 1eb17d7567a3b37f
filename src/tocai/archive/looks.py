"""Segments' picture descriptors, packed so that a whole archive's can be compared at once."""

from collections.abc import Sequence

from tocai.model import Segment

PLACE_BYTES = 4
COEFFICIENTS = (6, 3, 3)  # of Y, Cb and Cr: the standard's default
EDGE_BINS = 80
ABSENT = 255


def pack_look(segment: Segment) -> bytes | None:
    """The colour layout's coefficients and then the edge histogram's bins, a byte each."""
    layout, edges = segment.colour_layout, segment.edge_histogram
    has_edges = len(edges) == EDGE_BINS and min(edges) >= 0 and max(edges) < 8
    channels = (layout.y, layout.cb, layout.cr) if layout else ((), (), ())
    parts = [
        bytes(value if 0 <= value < ABSENT else ABSENT for value in values[:count]).ljust(count, b"\xff")
        for values, count in zip(channels, COEFFICIENTS, strict=True)
    ]
    return (
        b"".join(parts) + (bytes(edges) if has_edges else b"\xff" * EDGE_BINS)
        if layout or has_edges
        else None
    )


def pack_looks(standing: Sequence[Segment]) -> bytes:
    """For each segment that has descriptors, its place in time order and its look."""
    return b"".join(
        place.to_bytes(PLACE_BYTES, "little") + look
        for place, segment in enumerate(standing, 1)
        if (segment.colour_layout or segment.edge_histogram) and (look := pack_look(segment))
    )
