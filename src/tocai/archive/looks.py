"""A description's looks as one value: in order, the place and the descriptors of each segment with any."""

from bisect import bisect_left
from collections.abc import Mapping

from tocai.model import Segment
from tocai.model.likeness import PACKED_SIZE, pack

_PLACE = 4  # bytes
_RECORD = _PLACE + PACKED_SIZE


def looks_of(placed: Mapping[int, Segment]) -> bytes:
    looks = ((place, pack(segment)) for place, segment in placed.items())
    return b"".join(place.to_bytes(_PLACE, "little") + look for place, look in looks if look)


def spliced(whole: bytes, before: bytes, after: bytes) -> bytes:
    """The whole, changed as the looks of an excerpt changed."""
    result = bytearray(whole)
    old, new = ({some[at : at + _RECORD] for at in range(0, len(some), _RECORD)} for some in (before, after))

    def offset(record: bytes) -> int:
        starts = range(0, len(result), _RECORD)
        return _RECORD * bisect_left(starts, _place(record), key=lambda at: _place(result[at : at + _PLACE]))

    for record in old - new:
        del result[(at := offset(record)) : at + _RECORD]
    for record in new - old:
        result[(at := offset(record)) : at] = record
    return bytes(result)


def _place(record: bytes | bytearray) -> int:
    return int.from_bytes(record[:_PLACE], "little")
