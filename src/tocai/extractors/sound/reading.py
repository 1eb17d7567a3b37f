"""The pass over a file's sound: choose the track, or the tracks of one mix, and measure them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from tocai.errors import LimitError
from tocai.extractors.media.probe import open_media
from tocai.extractors.sound import loudness
from tocai.extractors.sound.decoding import Block, TrackReader
from tocai.extractors.sound.features import SoundFeatures
from tocai.extractors.sound.meters import measure
from tocai.extractors.sound.tracks import AUDIBLE_LUFS, Track, mix_around, together

_LONGEST_HOURS = 48
_TRACKS_KEPT = 8  # enough for 7.1


def analyze_sound(
    path: Path, *, origin: Fraction = Fraction(0), progress: Callable[[float], None] | None = None
) -> SoundFeatures | None:
    """Measure the audible mix; None if none can be decoded. `origin` is the container's time at time 0."""
    with open_media(path) as container:
        streams = {
            index: stream for index, stream in enumerate(container.streams.audio) if stream.codec_context
        }
        order = sorted(streams, key=lambda track: Disposition.default not in streams[track].disposition)
        tracks = {track: Track.of(stream) for track, stream in streams.items()}
    read = lru_cache(_TRACKS_KEPT)(lambda track: _read_track(path, track, origin, progress))
    chosen = _audible(filter(None, map(read, order)))
    if chosen is None:
        return None
    mix = mix_around(chosen.tracks[0], tracks, read)
    parts = {channel: part for track, channel in mix.items() if (part := read(track))}
    return together(list(parts.values()), list(parts)) if parts else chosen


def _audible(sounds: Iterable[SoundFeatures]) -> SoundFeatures | None:
    """The first, unless it is mostly silent and another sounds for twice as long."""
    best, best_s = None, 0.0
    for sound in sounds:
        audible_s = np.count_nonzero(loudness.momentary(sound) > AUDIBLE_LUFS) / loudness.STEPS_PER_S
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
    return sound and replace(sound, tracks=(track,), warnings=reader.warnings)
