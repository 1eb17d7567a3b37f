"""Full-size frames for the extractors that ask for them.

They come from the packets that the pass has read, but from a decoder of their own. So they are exact, with no
filter skipped, and asking for them changes nothing in any other layer.

Two frames a second add a third to the default analysis's CPU time on 576-line MPEG-2, and three fifths on
H.264.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from typing import Protocol

import av
import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.technical import Survey
from tocai.extractors.passes.packets import Chunk, Chunker, stamp
from tocai.extractors.passes.stream_decoding import StampedFrame, StreamDecoder, runs_to, starts_afresh
from tocai.extractors.picture.pixels import Pixels
from tocai.model import VideoTrack


@dataclass(frozen=True, slots=True)
class FullFrame:
    """It is converted only on request, so a look at a small copy costs little."""

    time: Fraction  # from which it is on screen
    _decoded: av.VideoFrame
    _track: VideoTrack

    @property
    def aspect(self) -> float:
        """Of the upright picture."""
        return float(self._track.display_aspect or 1)

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height when upright, with square pixels and all of its lines."""
        lines, aspect = self._decoded.height, self._track.display_aspect or Fraction(1)
        if self._track.rotation // 90 % 2:
            return lines, max(1, round(lines / aspect))
        return max(1, round(lines * aspect)), lines

    def pixels(self, size: tuple[int, int] | None = None) -> Pixels:
        """Upright RGB, at its own size or scaled to a width and a height."""
        return self._upright(size or self.size, "rgb24")

    def grey(self, size: tuple[int, int]) -> NDArray[np.uint8]:
        return self._upright(size, "gray")

    def _upright(self, size: tuple[int, int], format: str) -> NDArray[np.uint8]:
        turns = self._track.rotation // 90
        width, height = (size[1], size[0]) if turns % 2 else size
        scaling = "AREA" if width < self._decoded.width else "BICUBIC"
        scaled = self._decoded.reformat(width, height, format, interpolation=scaling, threads=1)
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns), np.uint8)


class FrameSubscriber(Protocol):
    def next_time(self, time: Fraction) -> Fraction | None:
        """The first time, from this one on, at which it wants to see what is on screen.

        Any thread may ask, in any order, so the answer must not depend on what it has seen.
        """

    def see(self, frame: FullFrame) -> None:
        """Called on the caller's thread, in order of time, and once for a frame however long it stays."""


SubscribedFrame = tuple[FullFrame, Sequence[FrameSubscriber]]


class FramePicker:
    """Finds the frames that are asked for in a chunk, and in those that follow it."""

    def __init__(
        self, survey: Survey, first: Chunk, subscribers: Sequence[FrameSubscriber], check: Callable[[], None]
    ) -> None:
        self._survey, self._subscribers = survey, subscribers
        self._new_decoder = partial(StreamDecoder, survey, first, check)
        self._decoder = self._new_decoder()
        self._earliest = first.earliest(survey)
        self._showing: StampedFrame | None = None
        # The first frame of all also stands for the time before it.
        self._since = Fraction(0) if first.start is None else survey.seconds(first.start)

    def pick(self, chunk: Chunk) -> Iterator[SubscribedFrame]:
        for ticks, frame in self._frames(chunk):
            if self._earliest <= ticks < chunk.end or (chunk.leads and self._earliest <= ticks):
                if self._showing:
                    yield from self._delivery(self._showing, until=ticks)
                self._showing, self._earliest = (ticks, frame), ticks + 1
        if self._showing and not chunk.leads:
            yield from self._delivery(self._showing, until=chunk.end)
            self._showing = None

    def _frames(self, chunk: Chunk) -> Iterator[StampedFrame]:
        packets = chunk.packets
        if not chunk.stands_alone(self._survey):
            return self._decoder.frames(packets, [True] * len(packets), flush=not chunk.leads)
        shown = {stamp(p): index for index, p in enumerate(packets) if self._earliest <= stamp(p) < chunk.end}
        stamps = sorted(shown)
        times = pairwise([self._since, *map(self._survey.seconds, [*stamps[1:], chunk.end])])
        sought = [shown[ticks] for ticks, span in zip(stamps, times, strict=False) if self._asking(*span)]
        return chain.from_iterable(self._new_decoder().frames(*run) for run in runs_to(packets, sought))

    def _delivery(self, showing: StampedFrame, until: int) -> Iterator[SubscribedFrame]:
        since, self._since = self._since, self._survey.seconds(until)
        if asking := self._asking(since, self._since):
            yield FullFrame(self._survey.seconds(showing[0]), showing[1], self._survey.video), asking

    def _asking(self, start: Fraction, end: Fraction) -> list[FrameSubscriber]:
        return [one for one in self._subscribers if (time := one.next_time(start)) is not None and time < end]


def frames_from(survey: Survey, start: Fraction) -> Iterator[tuple[Fraction, av.VideoFrame]]:
    """Every frame with its time, from a key frame at or before `start`. It needs no seeking."""
    with ExitStack() as containers:
        decoder = None
        for chunk in Chunker(survey, containers, partial(starts_afresh, survey)):
            if not chunk.follows:
                is_past = not chunk.leads and chunk.stop is not None and survey.seconds(chunk.stop) <= start
                decoder, earliest = None if is_past else StreamDecoder(survey, chunk), chunk.earliest(survey)
            wanted = [True] * len(chunk.packets)
            for ticks, frame in decoder.frames(chunk.packets, wanted, not chunk.leads) if decoder else ():
                if earliest <= ticks and (chunk.leads or ticks < chunk.end):
                    yield survey.seconds(ticks), frame
