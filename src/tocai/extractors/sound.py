"""The one pass over a file's sound: choose the track, and measure it in bounded memory."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition
from numpy.typing import NDArray

from tocai.errors import LimitError
from tocai.extractors import loudness
from tocai.extractors.probe import open_media
from tocai.extractors.sound_decoding import Block, TrackReader
from tocai.extractors.sound_features import (
    FRAMES_PER_S,
    RATE,
    TICKS_PER_S,
    Floats,
    FrameMeter,
    SoundFeatures,
    silent_frames,
)
from tocai.extractors.sound_weighting import KFilter, channel_weights

_LONGEST_HOURS = 48
_AUDIBLE_LUFS = -60  # above the hiss of an unused track on tape


def analyze_sound(
    path: Path, *, origin: Fraction = Fraction(0), progress: Callable[[float], None] | None = None
) -> SoundFeatures | None:
    """Measure the audible track; None if there is none to decode. `origin` is the container's time at time 0.

    The default track is taken unless it is mostly silent and another sounds for twice as long.
    """
    with open_media(path) as container:
        tracks = sorted(
            (Disposition.default not in stream.disposition, track)
            for track, stream in enumerate(container.streams.audio)
            if stream.codec_context is not None
        )
    best, best_s = None, 0.0
    for _, track in tracks:
        sound = _read_track(path, track, origin, progress)
        if sound is None:
            continue
        if len(tracks) == 1:
            return sound
        audible_s = np.count_nonzero(loudness.momentary(sound) > _AUDIBLE_LUFS) / loudness.STEPS_PER_S
        if best is None or audible_s > 2 * best_s:
            best, best_s = sound, audible_s
        if 2 * best_s >= best.end:
            break
    return best


def _read_track(
    path: Path, track: int, origin: Fraction, progress: Callable[[float], None] | None
) -> SoundFeatures | None:
    with open_media(path) as container:
        reader = TrackReader(container, track, origin)
        declared_s = (container.duration or 0) / av.time_base

        def blocks() -> Iterable[Block]:
            for block in reader:
                seconds = block.position / block.rate
                if seconds > _LONGEST_HOURS * 3600:
                    raise LimitError(f"{path}: the sound runs past {_LONGEST_HOURS} hours; split the file.")
                if progress:
                    progress(min(seconds / declared_s, 1.0) if declared_s > 0 else 0.0)
                yield block

        sound = measure(blocks())
    return sound and replace(sound, track=track, warnings=reader.warnings)


def measure(blocks: Iterable[Block]) -> SoundFeatures | None:
    runs: list[_Run] = []
    for block in blocks:
        if not block.continues:
            if runs:
                runs[-1].finish()
            runs.append(_Run(block))
        runs[-1].feed(block)
    if not runs:
        return None
    runs[-1].finish()
    end = max(run.end for run in runs)
    squares = np.zeros((2, math.ceil(end * TICKS_PER_S)), np.float32)
    frames = silent_frames(math.ceil(end * FRAMES_PER_S))
    for run in runs:
        for tick, sums in run.squares:
            squares[:, tick : tick + sums.shape[1]] += sums
        first = run.first_frame
        for piece in run.frames:
            room = frames[first : first + len(piece)]
            room[:] = piece[: len(room)]
            first += len(piece)
    return SoundFeatures(0, end, squares[0], squares[1], frames)


class _Run:
    """The measurements of a stretch of sound with no gap and no change of format."""

    def __init__(self, first: Block) -> None:
        self.squares: list[tuple[int, Floats]] = []
        self.frames: list[NDArray[np.float16]] = []
        self.first_frame = round(first.position * FRAMES_PER_S / first.rate)
        self.end = Fraction(0)
        self._weights = channel_weights(first.channels)
        self._filter = KFilter(first.rate, len(first.channels))
        self._meter = FrameMeter()
        # Half FFmpeg's usual filter: the features stop at 7 kHz, and this halves the cost.
        self._resampler = av.AudioResampler("fltp", "mono", RATE, options={"filter_size": "16"}, threads=1)

    def feed(self, block: Block) -> None:
        samples, rate, stop = block.samples, block.rate, block.position + block.samples.shape[1]
        self.end = Fraction(stop, rate)
        ticks = np.arange(block.position * TICKS_PER_S // rate, (stop - 1) * TICKS_PER_S // rate + 1)
        starts = np.maximum(-(-ticks * rate // TICKS_PER_S) - block.position, 0)
        weighted = self._filter(samples)
        energy = self._weights @ np.add.reduceat(np.square(weighted, out=weighted), starts, axis=1)
        power = np.add.reduceat(np.square(samples, out=weighted), starts, axis=1)
        sums = np.stack([energy, power.mean(axis=0)]) * np.float32(TICKS_PER_S / rate)
        self.squares.append((int(ticks[0]), sums))
        mono = av.AudioFrame.from_ndarray(self._mix(samples, power.sum(axis=1))[None], "fltp", "mono")
        mono.sample_rate = rate
        self._describe(mono)

    def finish(self) -> None:
        self._describe(None)
        self.frames.append(self._meter.finish())
        del self._resampler, self._meter, self._filter

    def _mix(self, samples: Floats, power: Floats) -> Floats:
        levels = np.sqrt(power) * (self._weights > 0) + np.float32(1e-12)
        shares = levels / levels.sum()  # so that empty channels do not thin the mix
        mix = shares @ samples
        # Channels wired out of phase cancel in the mix; one of them alone still says what the sound is.
        return np.asarray(samples[shares.argmax()] if mix @ mix < 0.05 * (shares @ power) else mix)

    def _describe(self, mono: av.AudioFrame | None) -> None:
        for frame in self._resampler.resample(mono):
            self.frames.append(self._meter.feed(np.asarray(frame.to_ndarray()[0], np.float32)))
