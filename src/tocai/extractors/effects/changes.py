"""Reduces the stream of thumbnails, in bounded memory, to what editing effects are found from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.effects import cuts, gradual
from tocai.extractors.effects.likeness import histograms
from tocai.extractors.effects.slides import slide_changes
from tocai.extractors.media.frames import Floats, FramePairs, Frames, Indexes, SecondsArray
from tocai.extractors.spool import Spool

_BLOCK = 192  # frames or steps measured at once: enough to hide numpy's cost per call, few for the cache
_LONGEST_HOLD_S = 1.0  # a picture that stands for longer, or a gap in the stream, gets no more steps
_BINS = 32
_FAINT, _BLACK, _WHITE = 8, 40, 215  # levels, loose enough for black from tape or film
_DIRT = 3  # pixels
_SUSPECT = 0.05  # a doubt this large is worth decoding the frames in between


@dataclass(frozen=True)
class Changes:
    pairs: FramePairs
    contrast: Floats  # (n,): the spread of luminance in the middle of each frame
    blank: NDArray[np.bool_]  # (n,): whether each frame is plain black or white
    sudden: Indexes  # the frames that differ suddenly from the one before
    sudden_features: Floats  # a row for each of them
    reprinted: Indexes  # the frames at which the print on a still page is replaced
    steps: Indexes  # the frame that is on screen at each step
    step_features: Spool[np.float16]  # a row for each step


class ChangeMeter:
    """`add` the decoded frames in order. The result does not depend on how they are split."""

    def __init__(self) -> None:
        self._frames, self._steps = _Blocks(cuts.CONTEXT), _Blocks(gradual.CONTEXT)
        self._times: list[SecondsArray] = []
        self._measures: list[Floats] = []
        self._sudden: list[tuple[Indexes, Floats]] = []
        self._reprinted: list[Indexes] = []
        self._step_frames: list[Indexes] = []
        self._step_features = Spool(np.float16)
        self._added = self._measured = self._stepped = 0
        self._clock = 0.0  # time, less the long holds
        self._last: Frames | None = None

    def add(self, frames: Frames) -> None:
        self._times.append(frames.times)
        self._measure_frames(self._frames.add(frames))
        known = Frames.join([self._last or frames[:1], frames])
        clock = np.cumsum([self._clock, *np.minimum(np.diff(known.times), _LONGEST_HOLD_S)])
        due = np.arange(self._stepped, int(clock[-1] * gradual.STEPS_PER_S) + 1) / gradual.STEPS_PER_S
        nearest = ((clock[:-1] + clock[1:]) / 2).searchsorted(due - 1e-4)
        self._step_frames.append(np.maximum(self._added - 1 + nearest, 0))
        self._measure_steps(self._steps.add(known[nearest]))
        self._clock, self._last = clock[-1], frames[np.array([-1])]
        self._added += len(frames)
        self._stepped += len(due)

    def finish(self) -> Changes:
        self._measure_frames(self._frames.finish())
        self._measure_steps(self._steps.finish())
        histogram, pixels, contrast, blank = np.concatenate(self._measures, axis=1)
        places, features = zip(
            *self._sudden or [(np.zeros(0, np.intp), np.zeros((0, 0), np.float32))], strict=True
        )
        return Changes(
            FramePairs(np.concatenate(self._times), histogram, pixels),
            contrast,
            blank > 0,
            np.concatenate(places),
            np.concatenate(features),
            np.concatenate(self._reprinted),
            np.concatenate(self._step_frames),
            self._step_features,
        )

    def _measure_frames(self, blocks: Iterator[Frames]) -> None:
        for block in blocks:
            places, features = cuts.describe_changes(block)
            if len(places):
                self._sudden.append((places + self._measured, features))
            self._reprinted.append(slide_changes(block) + self._measured)
            coarse = block.thumbs[cuts.CONTEXT - 1 : -cuts.CONTEXT, 0, 1::3, 1::3]
            luma = coarse.reshape(len(coarse), -1).astype(np.float32)
            shares = histograms((luma * (_BINS / 256)).astype(np.intp), _BINS)
            histogram = np.abs(np.diff(shares, axis=0)).sum(axis=1) / 2
            pixels = np.abs(np.diff(luma, axis=0)).mean(axis=1) / 255
            self._measures.append(
                np.array([histogram, pixels, *_plainness(block[cuts.CONTEXT : -cuts.CONTEXT])])
            )
            self._measured += len(pixels)

    def _measure_steps(self, blocks: Iterator[Frames]) -> None:
        for block in blocks:
            self._step_features.append(gradual.describe_steps(block))


def suspected_cuts(frames: Frames, *, among: Indexes) -> list[int]:
    """Those of the frames `among` that may begin a shot."""
    if not len(among):
        return []
    padded = frames[np.arange(-cuts.CONTEXT, len(frames) + cuts.CONTEXT).clip(0, len(frames) - 1)]
    places, features = cuts.describe_changes(padded, among=among)
    suspects = places[cuts.cut_probabilities(features) > _SUSPECT] if len(places) else places
    return sorted({*suspects.tolist(), *slide_changes(padded).tolist()} & {*among.tolist()})


def _plainness(frames: Frames) -> tuple[Floats, NDArray[np.bool_]]:
    """The contrast of each frame, and whether it is blank."""
    # The middle alone, which black bars and a logo leave clear. A few marks are dirt; more are a title.
    luma = frames.thumbs[:, 0, 8:-8, 10:-10].reshape(len(frames), -1).astype(np.float32)
    level = luma.mean(axis=1)
    marks = np.count_nonzero(np.abs(luma - level[:, None]) > _FAINT, axis=1)
    grey = np.abs(frames.thumbs[:, 1:, 8:-8:4, 10:-10:4].mean(axis=(2, 3)) - 128).max(axis=1) < _FAINT
    return luma.std(axis=1), (marks <= _DIRT) & grey & ((level < _BLACK) | (level > _WHITE))


class _Blocks:
    """Deals frames out in blocks with `context` more on each side; the first and last frames are repeated."""

    def __init__(self, context: int) -> None:
        self._context = context
        self._held: Frames | None = None

    def add(self, frames: Frames) -> Iterator[Frames]:
        if len(frames):
            self._held = Frames.join([self._held or frames[np.zeros(self._context, np.intp)], frames])
        while self._held and len(self._held) >= _BLOCK + 2 * self._context:
            yield self._held[: _BLOCK + 2 * self._context]
            self._held = self._held[_BLOCK:]

    def finish(self) -> Iterator[Frames]:
        if self._held:
            yield Frames.join([self._held, self._held[np.full(self._context, -1)]])
