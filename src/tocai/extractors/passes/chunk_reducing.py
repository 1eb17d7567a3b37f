"""Reducing one chunk of video to features: from as few frames as will do, and those beside each cut."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import sub

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.effects.changes import suspected_cuts
from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Frames, Thumbs
from tocai.extractors.media.technical import Survey
from tocai.extractors.passes.packets import Chunk, Packet, stamp
from tocai.extractors.passes.stream_decoding import StreamDecoder, runs_to
from tocai.extractors.passes.thumbs import ThumbMaker
from tocai.extractors.picture.features import PictureFeatures
from tocai.extractors.picture.reducer import PictureReducer

_LONGEST_SKIP_S = 0.22  # a short dissolve or a flash could hide in more
_INTRA_STEP_S = 0.085  # where each frame stands alone, one in two at 24 a second is enough
# Where the picture changes by this many levels in this long, a cut stands out only among all the frames.
_VIOLENT, _VIOLENT_S = 20, 0.1
_WORTH_A_LOOK = 16  # from 8 to 20, the work on 26 clips was the same to a hundredth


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
        self._thumb = ThumbMaker()
        self._earliest = first.earliest(survey)
        self._recent: tuple[float, bytes] | None = None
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
            luma = thumb[0, 1::3, 1::3].tobytes()  # numpy is slow to start on the caches that decoding leaves
            change = sum(map(abs, map(sub, luma, self._recent[1]))) if self._recent else 0
            self._recent, self._violent = (now, luma), change > _VIOLENT * len(luma)

    def _worth_decoding(self, packets: Sequence[Packet]) -> list[bool]:
        """False for each packet that may be passed over if no other refers to it."""
        per_second = float(1 / self._survey.tick)
        if self._decoder.intra_only:
            step = max(1, int((self._survey.video.rate or 1) * _INTRA_STEP_S))
            return [index % step == 0 or index == len(packets) - 1 for index in range(len(packets))]
        wanted, latest, eager = [], stamp(packets[0]) - 1, False
        key_size = last_size = packets[0].size
        since_key = 0  # frames that lead the way
        for packet in packets:
            ahead = stamp(packet) - latest
            if ahead > 0:
                latest += ahead
                eager = ahead > _LONGEST_SKIP_S * per_second
                if packet.is_keyframe:
                    key_size, since_key = packet.size, 0
                else:
                    eager |= _hints_at_cut(packet.size / last_size, packet.size / key_size, since_key)
                    last_size, since_key = packet.size, since_key + 1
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

    def _in_order(self, thumbs: dict[int, Thumbs]) -> Frames:
        stamps = sorted(thumbs)
        times = np.array(stamps, np.float64) * float(self._survey.tick) - float(self._survey.origin)
        pictures = np.array([thumbs[ticks] for ticks in stamps], np.uint8)
        return Frames(times, pictures.reshape(-1, 3, THUMB_HEIGHT, THUMB_WIDTH))


def _hints_at_cut(growth: float, share_of_key: float, since_key: int) -> bool:
    """A predicted frame that suddenly costs nearly as much as a key frame has a cut before it.

    To decode the frames in between now is cheaper than to come back for them. Coming back starts from the
    key frame, so further from that a fainter hint will do.
    """
    return (growth > 2 and share_of_key > 0.4) or (growth - 1) * share_of_key * since_key > _WORTH_A_LOOK
