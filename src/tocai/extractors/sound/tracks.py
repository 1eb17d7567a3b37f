"""Which mono tracks are the channels of one mix. Broadcast files keep each channel in a track of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import av
import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.technical import language
from tocai.extractors.sound import loudness
from tocai.extractors.sound.audio_classes import SPEECH, class_chances
from tocai.extractors.sound.features import (
    FRAMES_PER_S,
    MEL_DB,
    MELS,
    STEP_FRAMES,
    TICKS_PER_S,
    Floats,
    MonoSamples,
    SoundFeatures,
    silent_frames,
)
from tocai.extractors.sound.weighting import FIVE_ONE, channel_weights
from tocai.extractors.spool import Spool

AUDIBLE_LUFS = -60  # above the hiss of an unused track on tape
_WINDOW = 2 * FRAMES_PER_S
_MIXED_SAMPLES = 1 << 18  # at a time
_SMOOTHED = 5  # frames: this evens out noise, which differs between the sides of any wide recording
_DEPTH_DB = 35  # anything further below the loudest band is noise
_MOST_IMBALANCE_LU = 9.0  # beyond this the quieter track would add under 0.5 LU
# In 32 stereo recordings the median correlation of the sides was 0.59 or more. For two languages over the
# same music or crowd it was 0.26 or less, with spectra 3 dB or more apart.
_LEAST_CORRELATION, _CLOSE_DB = 0.5, 2.0
_WIDE_DB = 4.0  # the sides of wide stereo music lie up to this far apart, and two pieces of music about 6 dB
_MOST_UNLIKE_SPEECH = 0.2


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


def mix_around(
    chosen: int, tracks: Mapping[int, TrackFormat], read: Callable[[int], SoundFeatures | None]
) -> dict[int, str]:
    """The tracks that are heard together with `chosen`, and the channel of each; none if it stands alone."""
    if not (neighbours := _mono_neighbours(chosen, tracks)):
        return {}
    if named := _named_mix(chosen, {track: tracks[track].channels[0] for track in neighbours}):
        return named
    six = neighbours[: len(FIVE_ONE)]
    if len(six) == len(FIVE_ONE) and chosen in six and _only_bass(read(six[FIVE_ONE.index("LFE")])):
        return dict(zip(six, FIVE_ONE, strict=True))
    for pair in zip(neighbours[::2], neighbours[1::2], strict=False):
        if chosen in pair and (left := read(pair[0])) and (right := read(pair[1])) and _alike(left, right):
            return dict(zip(pair, ("FL", "FR"), strict=True))
    return {}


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


def _only_bass(sound: SoundFeatures | None) -> bool:
    """Whether it sounds, but hardly above 300 Hz, as only the LFE channel does."""
    if not sound or loudness.momentary(sound).max() <= AUDIBLE_LUFS:
        return False
    bands = (10 ** (sound.frames[::_SMOOTHED, MEL_DB].astype(np.float32) / 10)).sum(axis=0)
    return bool(bands[3:].sum() < 0.01 * bands.sum())


def _alike(left: SoundFeatures, right: SoundFeatures) -> bool:
    """Whether they agree for most of the time, and nearly always where either holds speech.

    Two languages, or a mix and its music and effects, may be the same for minutes, but never in their words.
    """
    count = min(len(left.frames), len(right.frames))
    size = min(_WINDOW, count // STEP_FRAMES * STEP_FRAMES)
    one, other = loudness.integrated(left), loudness.integrated(right)
    if not size or one is None or other is None or abs(one - other) > _MOST_IMBALANCE_LU:
        return False
    windows = count // size
    levels = np.stack([_band_levels(side, windows, size) for side in (left, right)])
    loudest = levels.max(axis=(0, 2, 3))
    heard = loudest >= np.quantile(loudest, 0.95) - _DEPTH_DB
    np.maximum(levels, loudest[:, None, None] - _DEPTH_DB, out=levels)
    in_step, apart_db = _in_step(levels), np.abs(levels[0] - levels[1]).mean(axis=(1, 2))
    steps = windows * size // STEP_FRAMES
    speech = np.maximum(*(class_chances(side, "mlp")[:steps, SPEECH] for side in (left, right)))
    spoken = heard & (speech.reshape(windows, -1).mean(axis=1) > 0.5)
    other_words = spoken & ~in_step & (apart_db > _CLOSE_DB)
    related = (in_step | (apart_db < _WIDE_DB))[heard].mean() > 0.5
    return bool(related and other_words.sum() <= max(1, _MOST_UNLIKE_SPEECH * spoken.sum()))


def _in_step(levels: Floats) -> NDArray[np.bool_]:
    """For each window, whether the two spectra rise and fall together. Steady ones do not."""
    one, other = (levels - levels.mean(axis=2, keepdims=True)).reshape(*levels.shape[:2], -1)
    most = np.sqrt(np.vecdot(one, one) * np.vecdot(other, other))
    return np.asarray(np.vecdot(one, other) > _LEAST_CORRELATION * most + 1)


def _band_levels(sound: SoundFeatures, windows: int, size: int) -> Floats:
    """In dB, as (windows, tenths of a second, bands)."""
    power = 10 ** (sound.frames[: windows * size, MEL_DB].astype(np.float32) / 10)
    return np.asarray(10 * np.log10(power.reshape(windows, -1, _SMOOTHED, MELS).mean(axis=2)))
