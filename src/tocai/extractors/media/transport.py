"""Following one service through a transport stream, by the tables of ISO/IEC 13818-1.

FFmpeg reads these tables too, but PyAV neither says which service a stream belongs to nor reads a stream
that appears after the file was opened.
"""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import BinaryIO

_SYNC, _PACKET = 0x47, 188
_STRIDES = (188, 192, 204)  # plain, with Blu-ray's clock, and with error correction
_PAT, _PMT = 0, 2  # table ids
_VIDEO_TYPES = frozenset({0x01, 0x02, 0x10, 0x1B, 0x21, 0x24, 0x33, 0x42, 0xD1, 0xEA})
_BLOCK = 1 << 15
_TABLES_WITHIN = 8 << 20  # bytes: they are repeated twice a second at least, in up to 80 Mb/s
# The tables are looked up at this many places, and all is read only between two that differ.
# So a brief move to other PIDs and back can be missed, and reads as a gap.
_PLACES = 256
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class ServiceMap:
    """One occurrence of a service's Program Map Table."""

    offset: int  # in the file, of the list of services before it: FFmpeg can begin there
    service: int
    streams: Mapping[int, bytes]  # by PID, the stream's type and descriptors
    on_air: frozenset[int]  # all services of the multiplex

    def differs(self, other: "ServiceMap") -> bool:
        return (self.service, self.streams) != (other.service, other.streams)

    def succeeds(self, earlier: "ServiceMap") -> bool:
        """Whether a viewer of the earlier service now gets this one."""
        if earlier.service in self.on_air:
            return self.service == earlier.service
        return len(self.on_air) == 1 or self.has_video == earlier.has_video

    @property
    def has_video(self) -> bool:
        return any(entry[0] in _VIDEO_TYPES for entry in self.streams.values())


def follow_service(file: BinaryIO, size: int, pid: int) -> list[ServiceMap]:
    """The first map of the service that carries `pid`, and each that changes it. Empty without tables."""
    firsts: dict[int, ServiceMap] = {}
    for table in _maps(file, 0, _TABLES_WITHIN):
        firsts.setdefault(table.service, table)
        if pid in table.streams:
            first: ServiceMap | None = firsts[table.service]
            break
    else:
        first = next(iter(firsts.values()), None)
    if first is None:
        return []
    changes, checked, step = [first], first.offset, max(size // _PLACES, _BLOCK)

    def read_closely(stop: int) -> None:
        for table in _maps(file, checked, stop):
            if table.succeeds(changes[-1]) and table.differs(changes[-1]):
                changes.append(table)

    place = checked + step
    while place < size:
        later = (t for t in _maps(file, place, place + _TABLES_WITHIN) if t.succeeds(changes[-1]))
        if (sample := next(later, None)) is None:
            place += max(step, _TABLES_WITHIN)
            continue
        if sample.differs(changes[-1]):
            read_closely(sample.offset + 1)
        checked, place = sample.offset, sample.offset + step
    read_closely(min(size, checked + step + _TABLES_WITHIN))
    return changes


def _maps(file: BinaryIO, start: int, stop: int) -> Iterator[ServiceMap]:
    """The maps that follow the lists of services which begin between two offsets."""
    pids: set[int] = {0}
    on_air: frozenset[int] = frozenset()
    listed_at = 0
    for offset, section in _sections(file, start, stop + _TABLES_WITHIN * (start > 0), pids):
        body = section[8:-4]
        if section[0] == _PAT:
            if offset >= stop:
                return
            entries = {int.from_bytes(body[at : at + 2]): _pid(body, at + 2) for at in range(0, len(body), 4)}
            entries.pop(0, None)  # the network's own table
            pids.update(entries.values())
            on_air, listed_at = frozenset(entries), offset
        elif section[0] == _PMT and (service := int.from_bytes(section[3:5])) in on_air:
            streams, at = {}, 4 + _length(body, 2)
            while at + 5 <= len(body):
                end = at + 5 + _length(body, at + 3)
                streams[_pid(body, at + 1)] = body[at : at + 1] + body[at + 5 : end]
                at = end
            yield ServiceMap(listed_at, service, streams, on_air)


def _sections(file: BinaryIO, start: int, stop: int, pids: set[int]) -> Iterator[tuple[int, bytes]]:
    """The sound sections that are in force, each with the offset of its last packet."""
    unfinished: dict[int, bytes] = {}
    for offset, pid, packet in _packets(file, start, stop, pids):
        payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
        runs = [unfinished.pop(pid, b"") + payload]
        if packet[1] & 0x40 and payload:  # a section begins, where the first byte points
            begins = len(runs[0]) - len(payload)
            runs = [runs[0][:begins] + payload[1 : 1 + payload[0]], payload[1 + payload[0] :]]
        for run in runs:
            while len(run) >= 3 and len(run) >= (end := 3 + _length(run, 1)):
                section, run = run[:end], run[end:]
                # MPEG's checksum is zlib's with the bits in the other order.
                if (
                    end >= 12
                    and section[5] & 1
                    and zlib.crc32(section.translate(_REVERSED_BITS)) == 2**32 - 1
                ):
                    yield offset, section
            unfinished[pid] = run


def _packets(file: BinaryIO, start: int, stop: int, pids: set[int]) -> Iterator[tuple[int, int, bytes]]:
    """The packets of `pids`, a set that may grow meanwhile, each with its offset and PID."""
    stride = _PACKET
    while start < stop:
        file.seek(start)
        block, at = file.read(_BLOCK), 0
        if len(block) <= max(_STRIDES):
            return
        last = len(block) - max(_STRIDES)
        while at < last:
            if block[at] != _SYNC or block[at + stride] != _SYNC:
                fitting = [other for other in _STRIDES if block[at] == block[at + other] == _SYNC]
                if not fitting:
                    at = found if (found := block.find(_SYNC, at + 1)) > 0 else last
                    continue
                stride = fitting[0]
            if (pid := (block[at + 1] & 0x1F) << 8 | block[at + 2]) in pids:
                yield start + at, pid, block[at : at + _PACKET]
            at += stride
        start += at


def _pid(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2]) & 0x1FFF


def _length(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2]) & 0xFFF
