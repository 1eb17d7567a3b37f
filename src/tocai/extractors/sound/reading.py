"""The pass over a file's sound: choose the track, or the tracks of one mix, and measure them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import cast

import av
import numpy as np

from tocai.errors import LimitError
from tocai.extractors.media.probe import open_media
from tocai.extractors.media.streams import Stretch, select_streams
from tocai.extractors.sound import loudness
from tocai.extractors.sound.decoding import SampleBlock, TrackReader
from tocai.extractors.sound.features import SoundFeatures
from tocai.extractors.sound.kinship import AUDIBLE_LUFS
from tocai.extractors.sound.meters import measure
from tocai.extractors.sound.tracks import TrackFormat, mix_around, together

_LONGEST_HOURS = 48
_TRACKS_KEPT = 8  # enough for 7.1


def analyze_sound(
    path: Path,
    candidates: Mapping[int, Sequence[Stretch]] | None = None,
    *,
    origin: Fraction = Fraction(0),
    keep_samples: bool = False,
    progress: Callable[[float], None] | None = None,
) -> SoundFeatures | None:
    """Measure the audible mix; None if none can be decoded. `origin` is the container's time at time 0.

    `candidates` spares selecting the streams again.
    """
    if candidates is None:
        with open_media(path) as container:
            candidates = select_streams(container, path).sound

    @lru_cache(_TRACKS_KEPT)
    def read(track: int) -> SoundFeatures | None:
        reader = TrackReader(path, candidates[track], origin)
        sound = measure(_watched(reader, path, progress), keep_samples=keep_samples)
        return sound and replace(sound, tracks=(track,), warnings=reader.warnings)

    chosen = _audible(filter(None, map(read, candidates)))
    if chosen is None or len(candidates) == 1:
        return chosen
    mix = mix_around(chosen.tracks[0], _formats(path, candidates), read)
    sounds = {channel: sound for track, channel in mix.channels.items() if (sound := read(track))}
    heard = together(list(sounds.values()), list(sounds)) if sounds else chosen
    return replace(heard, warnings=heard.warnings + mix.warnings)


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


def _formats(path: Path, candidates: Mapping[int, Sequence[Stretch]]) -> dict[int, TrackFormat]:
    """As the tracks begin, which all do in the first section that has sound."""
    with open_media(path, section=next(iter(candidates.values()))[0].section) as container:
        return {
            track: TrackFormat.of(cast(av.AudioStream, container.streams[stretches[0].index]))
            for track, stretches in candidates.items()
        }


def _watched(
    reader: TrackReader, path: Path, progress: Callable[[float], None] | None
) -> Iterator[SampleBlock]:
    for block in reader:
        seconds = block.position / block.rate
        if seconds > _LONGEST_HOURS * 3600:
            raise LimitError(f"{path}: the sound runs past {_LONGEST_HOURS} hours; split the file.")
        if progress:
            progress(min(seconds / reader.declared_s, 1.0) if reader.declared_s > 0 else 0.0)
        yield block
