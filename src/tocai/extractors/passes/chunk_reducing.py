"""Reducing one chunk of video to features: from as few frames as will do, and those beside each cut."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from tocai.extractors.effects.changes import suspected_cuts
from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Frames, Thumbs
from tocai.extractors.media.technical import Survey
from tocai.extractors.passes.packets import Chunk, Packet, stamp
from tocai.extractors.passes.stream_decoding import StreamDecoder, runs_to
from tocai.extractors.picture.features import PictureFeatures
from tocai.extractors.picture.reducer import PictureReducer

_LONGEST_SKIP_S = 0.22  # a short dissolve or a flash could hide in more
_INTRA_STEP_S = 0.085  # where each frame stands alone, one in two at 24 a second is enough
# Where the picture changes by this many levels in this long, a cut stands out only among all the frames.
_VIOLENT, _VIOLENT_S = 20, 0.1
_HALFWAY = (4 * THUMB_WIDTH, 4 * THUMB_HEIGHT)


@dataclass(frozen=True)
class ChunkFeatures:
    frames: Frames
    stamps: NDArray[np.int64]  # of the frames, in the stream's ticks
    picture: PictureFeatures | None  # None if no frame could be decoded
    damaged: list[int]


class ChunkReducer:
    """Reduces a chunk and those that follow it. `check` is called often, and stops the work by raising."""

    def __init__(self, survey: Survey, first: Chunk, check: Callable[[], None], threads: int) -> None:
        self._survey, self._check = survey, check
        self._decoder = StreamDecoder(survey, first, check, rough=True, vectors=True, threads=threads)
        self._scalers = VideoReformatter(), VideoReformatter()
        self._earliest = first.earliest(survey)
        self._recent: tuple[float, NDArray[np.int16]] | None = None
        self._violent = False

    def reduce(self, chunk: Chunk) -> ChunkFeatures:
        survey, decoder = self._survey, self._decoder
        reducer = PictureReducer(
            aspect=float(survey.video.display_aspect or 1), rotation=survey.video.rotation
        )
        alone = chunk.stands_alone(survey)
        wanted = self._worth_decoding(chunk.packets) if alone else [True] * len(chunk.packets)
        thumbs: dict[int, Thumbs] = {}
        first = self._earliest
        as_it_goes = (want or self._violent for want in wanted)
        for ticks, frame in decoder.frames(chunk.packets, as_it_goes, flush=not chunk.leads):
            if ticks >= self._earliest and (chunk.stop is None or ticks <= chunk.stop):
                self._earliest = ticks + 1
                thumbs[ticks] = self._thumb(frame)
                time = survey.seconds(ticks)
                reducer.add(frame, time, thumbs[ticks])
                self._watch(float(time), thumbs[ticks])
        if not all(wanted):
            self._fill_in(chunk, thumbs)
        damaged, decoder.damaged = [ticks for ticks in decoder.damaged if ticks >= first], []
        stamps = np.array(sorted(thumbs), np.int64)
        return ChunkFeatures(self._in_order(thumbs), stamps, reducer.finish() if thumbs else None, damaged)

    def _watch(self, now: float, thumb: Thumbs) -> None:
        if self._recent is None or now - self._recent[0] >= _VIOLENT_S:
            luma = thumb[0, 1::3, 1::3].astype(np.int16)
            change = np.add.reduce(abs(luma - self._recent[1]), None) if self._recent else 0
            self._recent, self._violent = (now, luma), change > _VIOLENT * luma.size

    def _worth_decoding(self, packets: Sequence[Packet]) -> list[bool]:
        """False for each packet that may be passed over if no other refers to it."""
        per_second = float(1 / self._survey.tick)
        if self._decoder.intra_only:
            step = max(1, int((self._survey.video.rate or 1) * _INTRA_STEP_S))
            return [index % step == 0 or index == len(packets) - 1 for index in range(len(packets))]
        wanted, latest, eager = [], stamp(packets[0]) - 1, False
        key_size = last_size = packets[0].size
        for packet in packets:
            ahead = stamp(packet) - latest
            if ahead > 0:
                # A predicted frame that costs nearly as much as a key frame has a cut before it. To decode
                # the frames in between now is cheaper than to come back for them.
                grew = not packet.is_keyframe and packet.size > max(2 * last_size, 0.4 * key_size)
                eager = grew or ahead > _LONGEST_SKIP_S * per_second
                latest += ahead
                key_size, last_size = (
                    (packet.size, last_size) if packet.is_keyframe else (key_size, packet.size)
                )
            wanted.append(ahead > 0 or eager)
        return wanted

    def _fill_in(self, chunk: Chunk, thumbs: dict[int, Thumbs]) -> None:
        """Go back for the frames that were passed over where there may be a cut."""
        packets, seen = chunk.packets, sorted(thumbs)
        # Each absent frame, under the place in `seen` of the frame after it.
        absent: dict[int, list[int]] = {}
        for index, packet in enumerate(packets):
            if stamp(packet) not in thumbs and 0 < (place := bisect_left(seen, stamp(packet))) < len(seen):
                absent.setdefault(place, []).append(index)
        places = suspected_cuts(self._in_order(thumbs), among=np.array(list(absent), np.intp))
        for run, wanted in runs_to(packets, [index for place in places for index in absent[place]]):
            sought = set(map(stamp, compress(run, wanted)))
            decoder = StreamDecoder(self._survey, chunk, self._check, rough=True)
            for ticks, frame in decoder.frames(run, wanted):
                if ticks in sought:
                    thumbs[ticks] = self._thumb(frame)
            self._decoder.damaged += decoder.damaged

    def _thumb(self, frame: av.VideoFrame) -> Thumbs:
        if frame.width > 2 * _HALFWAY[0]:
            # Sixteen samples for each pixel average well enough, at a third of the cost of them all.
            # Single lines could all fall in one field, so those of interlaced pictures are taken in pairs.
            sampling = Interpolation.FAST_BILINEAR if frame.interlaced_frame else Interpolation.POINT
            frame = self._scalers[0].reformat(frame, *_HALFWAY, interpolation=sampling, threads=1)
        small = self._scalers[1].reformat(
            frame,
            THUMB_WIDTH,
            THUMB_HEIGHT,
            "yuv444p",
            dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb or frame.format.has_palette else None,
            interpolation=Interpolation.AREA,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        planes = np.frombuffer(b"".join(small.planes), np.uint8)
        return planes.reshape(3, THUMB_HEIGHT, -1)[:, :, :THUMB_WIDTH]

    def _in_order(self, thumbs: dict[int, Thumbs]) -> Frames:
        stamps = sorted(thumbs)
        times = np.array(stamps, np.float64) * float(self._survey.tick) - float(self._survey.origin)
        pictures = np.array([thumbs[ticks] for ticks in stamps], np.uint8)
        return Frames(times, pictures.reshape(-1, 3, THUMB_HEIGHT, THUMB_WIDTH))
