"""The time that damage took from a bare stream, whose stamps FFmpeg makes up by counting its frames."""

import mmap
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av

from tocai.extractors.media.probe import open_media
from tocai.extractors.media.technical import packets_of

_BARE_FORMATS = frozenset({"mp3", "aac", "ac3", "eac3"})
_SYNC = re.compile(rb"\xff[\xe0-\xff]|\x0b\x77")
_TAG = re.compile(rb"ID3[\x02-\x04]|APETAGEX|TAG.{125}(\xff|\Z)", re.DOTALL)  # where two files were joined
_LONGEST_FRAME = 8191  # bytes
_HEAD = 16  # bytes, by which a frame is found
_NEIGHBOURS = 200  # frames on each side, whose bit rate the lost ones are taken to have had


class _Loss(NamedTuple):
    stamp: int  # of the first whole frame after it
    ticks: float  # by which that stamp, and all later ones, are early


class _Frame(NamedTuple):
    start: int
    stop: int
    stamp: int
    ticks: int


class Losses:
    """Finding them takes a pass of its own, which waits for a frame that fails. Other formats have none."""

    def __init__(self, path: Path, index: int, format: str) -> None:
        self._path, self._index, self._format = path, index, format
        self._is_unchecked = format in _BARE_FORMATS
        self._ahead: deque[_Loss] = deque()
        self._behind = 0.0

    def check(self) -> None:
        if self._is_unchecked:
            self._is_unchecked, self._ahead = False, deque(_find(self._path, self._index, self._format))

    def total(self) -> float:
        """In ticks."""
        self.check()
        return self._behind + sum(loss.ticks for loss in self._ahead)

    def mended(self, stamp: int) -> float:
        """Stamps must come in order."""
        while self._ahead and self._ahead[0].stamp <= stamp:
            self._behind += self._ahead.popleft().ticks
        return stamp + self._behind


def _find(path: Path, index: int, format: str) -> list[_Loss]:
    """From the bytes that are no frames: exact at a constant bit rate, and otherwise an estimate."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        frames, losses = list(_whole_frames(path, index, data)), []
        if format.endswith("ac3"):
            frames = _of_usual_size(frames)
        for number in range(1, len(frames)):
            before, after = frames[number - 1], frames[number]
            if after.start > before.stop and not _TAG.search(data, before.stop, after.start):
                near = frames[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS]
                pace = sum(frame.ticks for frame in near) / sum(frame.stop - frame.start for frame in near)
                due = before.stamp + before.ticks + (after.start - before.stop) * pace
                if due > after.stamp:
                    losses.append(_Loss(after.stamp, due - after.stamp))
    return losses


def _whole_frames(path: Path, index: int, data: mmap.mmap) -> Iterator[_Frame]:
    """Those that begin with a sync word and end before one. Noise has many of either."""
    stop = 0
    with open_media(path) as container, suppress(av.FFmpegError):
        for packet in packets_of(container, container.streams[index]):
            # AAC's own positions leave out what was skipped, and so may the bytes of a packet.
            if (start := data.find(bytes(packet)[:_HEAD], stop)) < 0:
                continue
            stop = start + packet.size
            is_whole = (
                0 < packet.size <= _LONGEST_FRAME and _SYNC.match(data, start) and _SYNC.match(data, stop)
            )
            if is_whole and packet.pts is not None and packet.duration:
                yield _Frame(start, stop, packet.pts, packet.duration)


def _of_usual_size(frames: list[_Frame]) -> list[_Frame]:
    """An AC-3 packet takes in the damage that follows it. Whole ones are of one size, give or take a word."""
    sizes = [0, *(frame.stop - frame.start for frame in frames), 0]
    return [
        frame
        for frame, before, size, after in zip(frames, sizes, sizes[1:], sizes[2:], strict=False)
        if min(abs(size - before), abs(size - after)) <= 2
    ]
