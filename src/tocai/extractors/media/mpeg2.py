"""The timecode in an MPEG-1 or MPEG-2 group of pictures (ISO/IEC 13818-2, 6.2.2.6)."""

import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from tocai.model import Timecode

# The group's header, and its first picture's.
_HEADERS = re.compile(b"\0\0\1\xb8(.{4}).*?\0\0\1\0(..)", re.DOTALL)


def group_timecode(packet: bytes, rate: Fraction) -> Timecode | None:
    """The label of the picture in a packet that begins a group.

    FFmpeg gives the group's own label, which is that of an earlier picture if the group is open.
    """
    if found := _HEADERS.search(packet):
        bits, place_in_group = int.from_bytes(found[1]), int.from_bytes(found[2]) >> 6
        label = f"{bits >> 26 & 31}:{bits >> 20 & 63:02}:{bits >> 13 & 63:02}:{bits >> 7 & 63:02}"
        with suppress(ValueError):
            first = Timecode.parse(label, rate, drop_frame=bool(bits >> 31))
            return replace(first, first_frame=first.first_frame + place_in_group)
    return None
