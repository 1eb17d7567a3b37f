"""What unnamed mono tracks are to each other, by their sound."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.sound import loudness
from tocai.extractors.sound.audio_classes import SPEECH, STEP, class_chances
from tocai.extractors.sound.features import (
    FRAMES_PER_S,
    MEL_DB,
    MELS,
    STEP_FRAMES,
    TICKS_PER_S,
    Floats,
    SoundFeatures,
)

Reader = Callable[[int], SoundFeatures | None]  # from a track's number

AUDIBLE_LUFS = -60  # above the hiss of an unused track on tape
_LOUDEST_HISS_LUFS = -50
_WINDOW = 2 * FRAMES_PER_S
_SMOOTHED = 5  # frames: this evens out noise, which differs between the sides of any wide recording
_DEPTH_DB = 35  # anything further below the loudest band is noise
_MOST_IMBALANCE_LU = 9.0  # beyond this the quieter track would add under 0.5 LU
# In 32 stereo recordings the median correlation of the sides was 0.59 or more. For two languages over the
# same music or crowd it was 0.26 or less, with spectra 3 dB or more apart.
_LEAST_CORRELATION, _CLOSE_DB = 0.5, 2.0
_WIDE_DB = 4.0  # the sides of wide stereo music lie up to this far apart, and two pieces of music about 6 dB
_MOST_UNLIKE_SPEECH = 0.2
_FAINT_LU = 12  # a voice this far under its track is a pause, and this far under the other track a spill
# Shares of the time with speech. People in conversation overlap for about a tenth of it, and a dub for most.
_LEAST_TURN, _MOST_OVERLAP, _LEAST_DUBBED = 0.05, 0.2, 0.4
_CENTRED_LU = 4  # by which a centre's dialogue is louder than in any other channel; a mixdown's is 3 at most


class Kinship(Enum):
    ONE_MIX = auto()
    APART = auto()
    UNCLEAR = auto()


def of_six(tracks: Sequence[int], read: Reader) -> Kinship:
    """Whether they are 5.1 in the order of EBU R 123: L, R, C, LFE, Ls, Rs.

    With the fourth empty they may also be two pairs and a mono track, but then the pairs have words too.
    """
    left, right, centre, fourth, *rear = tracks
    if (bass := read(fourth)) and _is_audible(bass):
        if _only_bass(bass):
            return Kinship.ONE_MIX
        if loudness.momentary(bass).max() > _LOUDEST_HISS_LUFS:
            return Kinship.APART
    sounds = []
    for track in (
        centre,
        *rear,
        left,
        right,
    ):
        if not ((sound := read(track)) and _is_audible(sound)):
            return Kinship.APART
        sounds.append(sound)
    levels, speaking = _voices(sounds)
    syllables = sliding_window_view(np.pad(levels[0], 2, "edge"), 5).max(axis=1)
    outside = (speaking[1:] & (levels[1:] > syllables - _CENTRED_LU)).any(axis=0)
    is_centred = outside.sum() <= max(_MOST_UNLIKE_SPEECH * speaking.any(axis=0).sum(), 0.05 * len(outside))
    return Kinship.ONE_MIX if is_centred else Kinship.UNCLEAR


def of_pair(tracks: Sequence[int], read: Reader) -> Kinship:
    """One mix agrees for most of the time and nearly always in its words, or has voices that take turns.

    Two languages, or a mix and its music and effects, may be the same for minutes, but never in their words.
    """
    left, right = map(read, tracks)
    if not (left and right):
        return Kinship.APART
    count = min(len(left.frames), len(right.frames))
    size = min(_WINDOW, count // STEP_FRAMES * STEP_FRAMES)
    one, other = loudness.integrated(left), loudness.integrated(right)
    if not size or one is None or other is None or abs(one - other) > _MOST_IMBALANCE_LU:
        return Kinship.APART
    windows = count // size
    levels = np.stack([_band_levels(side, windows, size) for side in (left, right)])
    loudest = levels.max(axis=(0, 2, 3))
    heard = loudest >= np.quantile(loudest, 0.95) - _DEPTH_DB
    np.maximum(levels, loudest[:, None, None] - _DEPTH_DB, out=levels)
    in_step, apart_db = _in_step(levels), np.abs(levels[0] - levels[1]).mean(axis=(1, 2))
    step_levels, speaking = _voices([left, right])
    either = speaking[0] | speaking[1]
    spoken = heard & (either[: windows * size // STEP_FRAMES].reshape(windows, -1).mean(axis=1) > 0.3)
    other_words = spoken & ~in_step & (apart_db > _CLOSE_DB)
    related = in_step | (apart_db < _WIDE_DB)
    if related[heard].mean() > 0.5 and other_words.sum() <= max(1, _MOST_UNLIKE_SPEECH * spoken.sum()):
        return Kinship.ONE_MIX
    speaking &= step_levels > step_levels[::-1] - _FAINT_LU
    overlap = speaking.all(axis=0).sum() / max(either.sum(), 1)
    least_turn = (speaking & ~speaking[::-1]).sum(axis=1).min() / max(either.sum(), 1)
    if least_turn >= _LEAST_TURN and overlap <= _MOST_OVERLAP:
        return Kinship.ONE_MIX
    between_words = related[heard & ~spoken]
    shares_its_bed = other_words.any() and 2 * between_words.sum() > len(between_words)
    is_dubbed = overlap >= _LEAST_DUBBED and 2 * other_words.sum() > spoken.sum()
    return Kinship.APART if is_dubbed or shares_its_bed or not _is_audible(left) else Kinship.UNCLEAR


def _voices(sounds: Sequence[SoundFeatures]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """For each track and `STEP`, its level, and whether it speaks."""
    levels = [loudness.lufs(loudness.means(sound.energy, int(STEP * TICKS_PER_S))) for sound in sounds]
    count, speaking = min(map(len, levels)), []
    for sound, level in zip(sounds, levels, strict=True):
        floor = max((loudness.integrated(sound) or 0) - _FAINT_LU, AUDIBLE_LUFS)
        speaking.append((class_chances(sound, "mlp")[:count, SPEECH] > 0.5) & (level[:count] > floor))
    return np.array([level[:count] for level in levels]), np.array(speaking)


def _is_audible(sound: SoundFeatures) -> bool:
    return bool(loudness.momentary(sound).max() > AUDIBLE_LUFS)


def _only_bass(sound: SoundFeatures) -> bool:
    """Whether it has hardly anything above 300 Hz, like no channel but the LFE."""
    bands = (10 ** (sound.frames[::_SMOOTHED, MEL_DB].astype(np.float32) / 10)).sum(axis=0)
    return bool(bands[3:].sum() < 0.01 * bands.sum())


def _in_step(levels: Floats) -> NDArray[np.bool_]:
    """For each window, whether the two spectra rise and fall together. Steady ones do not."""
    one, other = (levels - levels.mean(axis=2, keepdims=True)).reshape(*levels.shape[:2], -1)
    most = np.sqrt(np.vecdot(one, one) * np.vecdot(other, other))
    return np.asarray(np.vecdot(one, other) > _LEAST_CORRELATION * most + 1)


def _band_levels(sound: SoundFeatures, windows: int, size: int) -> Floats:
    """In dB, as (windows, tenths of a second, bands)."""
    power = 10 ** (sound.frames[: windows * size, MEL_DB].astype(np.float32) / 10)
    return np.asarray(10 * np.log10(power.reshape(windows, -1, _SMOOTHED, MELS).mean(axis=2)))
