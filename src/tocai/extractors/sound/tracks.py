"""Which mono tracks are the channels of one mix. Broadcast files keep each channel in a track of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import av
import numpy as np

from tocai.extractors.media.technical import language
from tocai.extractors.sound.features import (
    FRAMES_PER_S,
    TICKS_PER_S,
    MonoSamples,
    SoundFeatures,
    silent_frames,
)
from tocai.extractors.sound.kinship import Kinship, Reader, of_pair, of_six
from tocai.extractors.sound.weighting import FIVE_ONE, channel_weights
from tocai.extractors.spool import Spool

_WINDOW = 2 * FRAMES_PER_S
_MIXED_SAMPLES = 1 << 18  # at a time
_UNCLEAR_SIX = (
    "Sound tracks {first} to {last} have no channel names. The fourth is empty, as in 5.1, but there is "
    "speech outside the third, so they were not measured together. If they are 5.1, the loudness is too low."
)
_UNCLEAR_PAIR = (
    "Sound tracks {first} and {last} have no channel names and differ, so only track {chosen} was measured. "
    "If they are left and right, the loudness is up to 3 LU too low."
)


@dataclass(frozen=True)
class TrackFormat:
    channels: tuple[str, ...]  # FFmpeg's names
    kind: tuple[str, int]  # codec and rate
    language: str | None

    @classmethod
    def of(cls, stream: av.AudioStream) -> "TrackFormat":
        decoder = stream.codec_context
        names = tuple(channel.name for channel in decoder.layout.channels)
        return cls(names, (decoder.name, decoder.sample_rate), language(stream))


class Mix(NamedTuple):
    channels: Mapping[int, str]  # of each track; none if the chosen one stands alone
    warnings: tuple[str, ...] = ()


def mix_around(chosen: int, tracks: Mapping[int, TrackFormat], read: Reader) -> Mix:
    """The tracks that are heard together with `chosen`."""
    if not (neighbours := _mono_neighbours(chosen, tracks)):
        return Mix({})
    if named := _named_mix(chosen, {track: tracks[track].channels[0] for track in neighbours}):
        return Mix(named)
    # EBU R 48 and R 123 begin each pair on an odd track, and put 5.1 first or after a pair.
    pair_start = neighbours.index(chosen) // 2 * 2
    warnings: list[str] = []
    layouts = [(start, FIVE_ONE, of_six, _UNCLEAR_SIX) for start in sorted({0, pair_start}) if start <= 2]
    for start, channels, judge, doubt in (*layouts, (pair_start, ("FL", "FR"), of_pair, _UNCLEAR_PAIR)):
        group = neighbours[start : start + len(channels)]
        kinship = judge(group, read) if len(group) == len(channels) and chosen in group else Kinship.APART
        if kinship is Kinship.ONE_MIX:
            return Mix(dict(zip(group, channels, strict=True)), tuple(warnings))
        if kinship is Kinship.UNCLEAR:
            warnings.append(doubt.format(first=group[0] + 1, last=group[-1] + 1, chosen=chosen + 1))
    return Mix({}, tuple(warnings))


def together(sounds: Sequence[SoundFeatures], channels: Sequence[str]) -> SoundFeatures:
    """Energies add, as BS.1770 has it. The classifiers hear the channel that is loudest at the time."""
    weights = channel_weights(channels)
    energy, power = np.zeros((2, len(sounds), max(len(sound.energy) for sound in sounds)), np.float32)
    for row, sound in enumerate(sounds):
        energy[row, : len(sound.energy)] = sound.energy * weights[row]
        power[row, : len(sound.power)] = sound.power
    frames, count = Spool(np.float16), max(len(sound.frames) for sound in sounds)
    starts = np.arange(0, energy.shape[1], _WINDOW * TICKS_PER_S // FRAMES_PER_S)
    for window, loudest in enumerate(np.add.reduceat(energy, starts, axis=1).argmax(axis=0)):
        first, stop = window * _WINDOW, min((window + 1) * _WINDOW, count)
        frames.append(sounds[loudest].frames[first:stop])
        frames.append(silent_frames(stop - len(frames)))
    return SoundFeatures(
        max(sound.end for sound in sounds),
        energy.sum(axis=0),
        power.mean(axis=0),
        frames,
        tuple(track for sound in sounds for track in sound.tracks),
        tuple(dict.fromkeys(warning for sound in sounds for warning in sound.warnings)),
        _mixed([sound.samples for sound in compress(sounds, weights) if sound.samples is not None]),
    )


def _mixed(channels: Sequence[MonoSamples]) -> MonoSamples | None:
    if not channels:
        return None
    mix, count = MonoSamples(), max(map(len, channels))
    for channel in channels:
        channel.resize(count)
    for first in range(0, count, _MIXED_SAMPLES):
        mix.append(np.mean([channel[first : first + _MIXED_SAMPLES] for channel in channels], axis=0))
    return mix


def _mono_neighbours(chosen: int, tracks: Mapping[int, TrackFormat]) -> list[int]:
    """The unbroken run of mono tracks of one kind, and of no other language, that holds `chosen`."""

    def fits(index: int) -> bool:
        track, ours = tracks.get(index), tracks[chosen]
        if not track or len(track.channels) != 1 or track.kind != ours.kind:
            return False
        return track.language == ours.language or not (track.language and ours.language)

    if not fits(chosen):
        return []
    first = last = chosen
    while fits(first - 1):
        first -= 1
    while fits(last + 1):
        last += 1
    return list(range(first, last + 1))


def _named_mix(chosen: int, names: Mapping[int, str]) -> dict[int, str]:
    """By the file's own names. Plain mono is called FC too, so a centre counts only with surrounds."""
    first = max(
        (track for track in names if track <= chosen and names[track] in ("FL", "DL")), default=chosen
    )
    mix: dict[int, str] = {}
    for track in range(first, max(names) + 1):
        if mix and names[track] in ("FL", "DL", *mix.values()):
            break
        mix[track] = names[track]
    if len(mix) < len(FIVE_ONE) - 1:
        mix = dict(islice(mix.items(), 2))
    return mix if chosen in mix and {"FR", "DR"} & set(mix.values()) and len(mix) > 1 else {}
