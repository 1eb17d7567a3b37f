"""Segments' picture descriptors, packed so that a whole archive's can be compared at once."""

from collections.abc import Sequence

from tocai.model import Segment


def pack_looks(standing: Sequence[Segment]) -> bytes:
    return b"".join(
        place.to_bytes(4, "little")
        + bytes((*layout.y[:6], *layout.cb[:3], *layout.cr[:3], *segment.edge_histogram))
        for place, segment in enumerate(standing, 1)
        if (layout := segment.colour_layout) and len(segment.edge_histogram) == 80
    )
