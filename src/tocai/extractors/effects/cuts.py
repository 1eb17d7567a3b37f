"""Hard cuts: a cheap test picks out sudden changes, and a small network judges each in its surroundings."""

import numpy as np

from tocai.extractors.effects import networks
from tocai.extractors.effects.likeness import ThumbnailArrays, halve, means
from tocai.extractors.media.frames import Floats, Frames, Indexes

CONTEXT = 6  # frames on each side
# Frames compared, counted from the first of the new shot. The wide pairs tell a flash from a cut.
_LOOKED_AT = np.array([-6, -3, -2, -1, 0, 1, 2, 5])
_PAIRS = ((-1, 0), (-2, -1), (0, 1), (-3, -2), (1, 2), (-2, 1), (-3, 2), (-1, 2), (-3, 0), (-6, 5))
_MATCHED_PAIRS = 3  # the first so many are matched block by block, which costs most
# In mean levels. A frame that fails these is no cut, whatever the network might say.
_LEAST_CHANGE, _LARGE_CHANGE = 1.2, 14.0
# Among strobes no change of level stands out, so there a frame is a candidate if its outlines are new.
_STROBE, _FLASH, _SAME_OUTLINES = 20.0, 15.0, 0.6
_BATCH = 32
# Frames further off than this are no context: a slide that stands for seconds is no flash, though one frame.
NEAR_S = 1.5


def cut_probabilities(features: Floats) -> Floats:
    return networks.sigmoid(networks.cut_logits(features, networks.weights()))


def describe_changes(frames: Frames, *, among: Indexes | None = None) -> tuple[Indexes, Floats]:
    """The sudden changes, and a row of features for each.

    The first and last `CONTEXT` frames are only context, and places are counted from after the first ones.
    """
    times, centres = frames.times, np.arange(CONTEXT, len(frames) - CONTEXT)[:, None]
    earliest = times.searchsorted(times[centres - 1] - NEAR_S)
    latest = times.searchsorted(times[centres] + NEAR_S) - 1
    offsets = np.arange(1 - CONTEXT, CONTEXT)
    near = (centres + offsets).clip(earliest + 1, latest)
    luma = halve(frames.thumbs[:, 0])
    around = _change(luma, frames)[near] * ((near != centres) | (offsets == 0))
    looked_at = (centres + _LOOKED_AT).clip(earliest, latest)
    here, others = around[:, CONTEXT - 1], np.sort(np.delete(around, CONTEXT - 1, axis=1))
    peaks = here >= 0.6 * around[:, CONTEXT - 2 : CONTEXT + 1].max(axis=1)
    stands_out = here > np.where(here > _LARGE_CHANGE, 1.2 * others[:, 4], 1.4 * others[:, -3])
    chosen = peaks & stands_out
    light = means(luma.reshape(len(luma), -1))
    flashes = (abs(np.diff(light, prepend=light[0])) > _FLASH)[near].sum(axis=1)
    if len(strobed := np.flatnonzero((others[:, -2] > _STROBE) & (flashes > 2))):
        pairs = _outlines(luma[centres[strobed] + (-1, 0)])
        chosen[strobed] |= (pairs[:, 0] * pairs[:, 1]).sum(axis=1) < _SAME_OUTLINES
    places = np.flatnonzero(chosen & (here > _LEAST_CHANGE))
    context = (centres + np.arange(-CONTEXT, CONTEXT)).clip(earliest, latest)
    if among is not None:
        places = np.intersect1d(places, among, assume_unique=True)
    batches = [places[first : first + _BATCH] for first in range(0, len(places), _BATCH)]
    rows = [
        np.hstack(
            [_features(frames, at + CONTEXT, looked_at[at], around[at]), _recurrences(luma[context[at]])]
        )
        for at in batches
    ]
    return places, np.concatenate(rows) if rows else np.zeros((0, 0), np.float32)


def _outlines(luma: Floats) -> Floats:
    """(..., 18, 32) to vectors of length 1, or less for a blank picture. The light changes them little."""
    slopes = np.diff(np.sqrt(luma), axis=-1).reshape(*luma.shape[:-2], -1)
    slopes /= np.sqrt(np.abs(slopes) + np.float32(0.05))  # so that a logo does not outvote the rest
    return np.asarray(slopes / np.sqrt(np.vecdot(slopes, slopes) + 1)[..., None])


def _recurrences(luma: Floats) -> Floats:
    """How well the best of the frames on one side match those on either. After a flash the picture returns.

    `luma` is (n, 2 * CONTEXT, 18, 32).
    """
    outlines = _outlines(luma)
    alike = outlines @ outlines.swapaxes(1, 2) * (1 - np.eye(2 * CONTEXT, dtype=np.float32))
    sides = (slice(CONTEXT), slice(CONTEXT, None))
    rows = (*sides, *(slice(at, at + 1) for at in range(CONTEXT - 2, CONTEXT + 2)))
    return np.column_stack([alike[:, row, side].max(axis=(1, 2)) for row in rows for side in sides])


def _change(luma: Floats, frames: Frames) -> Floats:
    """How far each frame is from the one before, in luminance and colour."""
    luma = luma.reshape(len(frames), -1)
    chroma = frames.thumbs[:, 1:, 2::4, 2::4].reshape(len(frames), -1).astype(np.float32)
    change = sum(means(np.abs(np.diff(part, axis=0, prepend=part[:1]))) for part in (luma, chroma))
    return np.asarray(change, np.float32)


def _features(frames: Frames, places: Indexes, looked_at: Indexes, around: Floats) -> Floats:
    count, views = len(places), ThumbnailArrays(frames.thumbs[looked_at.T.ravel()])
    a, b = (
        (np.searchsorted(_LOOKED_AT, side[:, None]) * count + np.arange(count)).ravel()
        for side in np.array(_PAIRS).T
    )
    matched = slice(_MATCHED_PAIRS * count)
    by_pair = np.array([*views.differences(a, b), *views.alignment(a, b)]).reshape(-1, len(_PAIRS), count)
    gaps = np.diff(frames.times[np.arange(-3, 3)[:, None] + places], axis=0)
    columns = [
        by_pair.transpose(1, 0, 2),
        np.array(views.block_matches(a[matched], b[matched])),
        np.log1p([views.contrast, views.sharpness]),
        views.brightness / 255,
        np.log1p(around.T),
        np.log(gaps.clip(0.02, 0.25)),
    ]
    return np.concatenate([np.reshape(part, (-1, count)) for part in columns], dtype=np.float32).T
