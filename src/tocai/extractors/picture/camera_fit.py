"""Pan, tilt and zoom between two thumbnails, by robust least squares.

The model is the paper's: what lies at `p` from the centre moves by `shift + zoom * p`. Where the codec gives
motion vectors they are fitted first; elsewhere phase correlation finds the shift. Vectors do not say how far
back they point and each encoder chooses them differently, so the pixels always have the last word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import cast

import av
import numpy as np
from av.sidedata.motionvectors import MotionVectors
from av.sidedata.sidedata import SideDataContainer, Type

from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Floats, Indexes, Thumbs
from tocai.extractors.picture.background import is_at_rest, say_of_points
from tocai.extractors.picture.pixels import inside_bars

# FFmpeg's AVMotionVector. PyAV would build this type anew for each frame, which takes longer than the fit.
_RECORD = np.dtype(
    {
        "names": ["source", "w", "h", "src_x", "src_y", "x", "y", "flags", "motion_x", "motion_y", "scale"],
        "formats": ["i4", "u1", "u1", "i2", "i2", "i2", "i2", "u8", "i4", "i4", "u2"],
    },
    align=True,
)
_OPAQUE = np.dtype((np.void, _RECORD.itemsize))
_VECTORS = 96  # of each field
_SCATTER = np.arange(_VECTORS) * 0.6180339887 % 1  # the golden ratio covers a field evenly at any size
_VECTOR_TOLERANCES = (4.0, 1.0, 0.4)  # thumbnail pixels; each round of the fit is stricter

# These were chosen on the camera benchmark. Lengths are thumbnail pixels.
_BLUR = 1.1  # enough to hide the thumbnail's aliasing
_SUBPIXELS = 64
_RIM = (1, 2)  # down and across: analogue video and film have a dark rim, too uneven to pass for bars
_TOLERANCE = 0.3  # how far a point may stray from the model and still count
_FIRST_SLACK = 4  # times the tolerance, for a rough start
_NOISE = 2.0  # levels of luminance: fainter gradients have less say
_OVERSHOOT = 1.4  # reweighted steps fall short
_ROUNDS, _SETTLED = 4, 0.025
_REACH = np.array([1, 1, THUMB_WIDTH / 3], np.float32)  # how far a unit of each parameter moves a point
_PEAKS, _ZOOMS = 2, (-0.06, 0.06)
# Shares of points that fit. Nine in ten pairs of unrelated pictures stay below the second.
_SURE, _LEAST_AGREEMENT = 0.5, 0.13
_VECTORS_LEAD = 1.4  # a fit that straddles several moving things can pass the true one, but not by this much


@dataclass(frozen=True, slots=True)
class VectorField:
    records: bytes
    size: tuple[int, int]
    seconds: float  # back to the frame that most of them point into


def vector_field(frame: av.VideoFrame, seconds: float) -> VectorField | None:
    """Some of a predicted frame's vectors, if its decoder exports them."""
    # `frame.side_data` would make a cycle that keeps the frame until the next garbage collection.
    exported = SideDataContainer(frame).get(Type.MOTION_VECTORS)  # type: ignore[call-arg]
    if not isinstance(exported, MotionVectors) or len(exported) < _VECTORS // 4:
        return None
    records = np.frombuffer(cast(bytes, exported), _OPAQUE).take((_SCATTER * len(exported)).astype(np.intp))
    return VectorField(records.tobytes(), (frame.width, frame.height), seconds)


def fit_vectors(fields: Sequence[VectorField], seconds: Floats) -> Floats:
    """(n, 3): shift across and down in thumbnail pixels, and zoom, over so many seconds."""
    vectors = np.frombuffer(b"".join(field.records for field in fields), _RECORD)
    vectors = vectors.reshape(len(fields), _VECTORS)
    # Complex numbers hold the two axes.
    across, down = ((THUMB_WIDTH, THUMB_HEIGHT) / np.array([field.size for field in fields])).T[:, :, None]
    places = vectors["x"] * across + 1j * vectors["y"] * down - complex(THUMB_WIDTH, THUMB_HEIGHT) / 2
    stretch = (seconds / [field.seconds for field in fields])[:, None] / vectors["scale"].clip(min=1)
    moves = -(vectors["motion_x"] * across + 1j * vectors["motion_y"] * down) * stretch
    areas = vectors["w"] * (vectors["h"] / 256)
    middle = np.sort(np.stack([moves.real, moves.imag]))[:, :, _VECTORS // 2, None]
    shift, zoom = middle[0] + 1j * middle[1], np.zeros((len(fields), 1))
    for tolerance in _VECTOR_TOLERANCES:
        weights = areas / (1 + abs(moves - shift - zoom * places) ** 2 / tolerance**2) ** 2 + 1e-12
        weights /= weights.sum(axis=1, keepdims=True)
        centre, mean = ((weights * values).sum(axis=1, keepdims=True) for values in (places, moves))
        arms = places - centre
        leverage = (weights * abs(arms) ** 2).sum(axis=1, keepdims=True) + 1
        zoom = (weights * (arms.conj() * moves).real).sum(axis=1, keepdims=True) / leverage
        shift = mean - zoom * centre
    return np.hstack([shift.real, shift.imag, zoom]).astype(np.float32)


def fit_pixels(lumas: Thumbs, guesses: Floats) -> Floats:
    """(n - 1, 4) for n thumbnails: shift across and down, zoom, and the pixels moved by all else.

    `guesses` is (n - 1, 3), NaN where there is none. So is the camera's part of the result where the two
    pictures have nothing in common.
    """
    # Bars are black, or of the shade that the corner has throughout.
    high, low = lumas.max(axis=0).astype(np.int16), lumas.min(axis=0).astype(np.int16)
    off_shade = 2 * np.maximum(high - low[0, 0], high[0, 0] - low)
    rows, columns = inside_bars(np.minimum(high - 16, off_shade).clip(0, 255).astype(np.uint8))
    rows = slice(max(rows.start, _RIM[0]), min(rows.stop, THUMB_HEIGHT - _RIM[0]))
    columns = slice(max(columns.start, _RIM[1]), min(columns.stop, THUMB_WIDTH - _RIM[1]))
    pictures = lumas[:, rows, columns].astype(np.float32)
    centre = (THUMB_WIDTH - 1) / 2 - columns.start, (THUMB_HEIGHT - 1) / 2 - rows.start
    pairs = _Pairs(pictures, centre)
    guessed = np.flatnonzero(~np.isnan(guesses[:, 0]))
    pairs.improve(guessed, guesses[None, guessed])
    doubtful = np.flatnonzero(pairs.agreements < _SURE)
    if len(doubtful):
        pairs.improve(doubtful, _correlate(pictures[doubtful], pictures[doubtful + 1]), _VECTORS_LEAD)
    # A camera keeps moving much as it did, so a pair may do better with its neighbour's answer.
    for side in (-1, 1):
        models, agreements = (np.roll(values, side, axis=0) for values in (pairs.models, pairs.agreements))
        differs = abs(models - pairs.models) @ _REACH > 2 * _TOLERANCE
        trailing = np.flatnonzero(differs & (pairs.agreements < np.minimum(agreements, _SURE)))
        pairs.improve(trailing, models[None, trailing])
    pairs.stop_following_subjects()
    zoom = pairs.models[:, 2:].clip(-0.5, 1)
    fits = np.column_stack([pairs.models[:, :2] / (1 + zoom / 2), np.log1p(zoom), pairs.unexplained])
    fits[pairs.agreements < _LEAST_AGREEMENT, :3] = np.nan
    return fits


class _Pairs:
    """Gauss-Newton steps that bring each picture's successor onto it, at every other row and column."""

    def __init__(self, pictures: Floats, centre: tuple[float, float]) -> None:
        self._pictures = pictures
        height, width = pictures.shape[1:]
        self._across, self._down = (np.arange(1.5, size - 2, 2, dtype=np.float32) for size in (width, height))
        self._x, self._y = self._across - np.float32(centre[0]), self._down - np.float32(centre[1])
        rows, columns = _kernels(height, self._down), _kernels(width, self._across).T
        row_slopes, column_slopes = _slope_kernels(height, self._down), _slope_kernels(width, self._across).T
        bands = rows @ pictures
        blurred = bands @ columns
        self._before, self._change = blurred[:-1], np.square(np.diff(blurred, axis=0))
        gx, gy = bands[:-1] @ column_slopes, row_slopes @ pictures[:-1] @ columns
        # The last column stands for a change of brightness, as in a fade.
        slopes = np.stack([gx, gy, gx * self._x + gy * self._y[:, None], np.ones_like(gx)], axis=1)
        self._slopes = slopes.reshape(len(gx), 4, -1)
        self._texture = gx * gx + gy * gy
        self._say = say_of_points(self._change, self._texture + _NOISE**2)
        self._errors = self._change.copy()  # squared, of each pair's model
        self.models = np.zeros((len(gx), 3), np.float32)
        self.unexplained = np.zeros(len(gx), np.float32)
        self.agreements = np.zeros(len(gx), np.float32)  # the share of points that fit

    def improve(self, which: Indexes, starts: Floats, margin: float = 1) -> None:
        """Follow the likeliest of each pair's starts, (starts, n, 3), and keep what fits better."""
        if not len(which):
            return
        tried = np.zeros((len(starts) * len(which), 4), np.float32)
        tried[:, :3] = starts.reshape(-1, 3)
        slack = _FIRST_SLACK if len(starts) > 1 else 1
        step, scores, errors = self._step(np.tile(which, len(starts)), tried, slack)
        best = scores[:, 1].reshape(len(starts), -1).argmax(axis=0) * len(which) + np.arange(len(which))
        model, step, scores, errors = tried[best] + step[best], step[best], scores[best], errors[best]
        active = np.flatnonzero((abs(step[:, :3]) @ _REACH > _SETTLED) | (len(starts) > 1))
        for _ in range(_ROUNDS):
            if not len(active):
                break
            step, scores[active], errors[active] = self._step(which[active], model[active], 1)
            model[active] += step
            active = active[abs(step[:, :3]) @ _REACH > _SETTLED]
        better = scores[:, 1] > margin * self.agreements[which]
        self.models[which[better]] = model[better, :3]
        self.unexplained[which[better]], self.agreements[which[better]] = scores[better].T
        self._errors[which[better]] = errors[better]

    def stop_following_subjects(self) -> None:
        """Where the background stands still, so does the camera. What moved instead stays unexplained."""
        moved = abs(self.models) @ _REACH
        which = np.flatnonzero(moved > _TOLERANCE / 3)
        which = which[
            is_at_rest(self._change[which], self._errors[which], self._texture[which], moved[which])
        ]
        if len(which):
            self.models[which] = 0
            self.unexplained[which] = self._step(which, np.zeros((len(which), 4), np.float32), 1)[1][:, 0]

    def _step(self, which: Indexes, model: Floats, slack: float) -> tuple[Floats, Floats, Floats]:
        """The next step, the share unexplained and the agreement, and the squared errors."""
        height, width = self._pictures.shape[1:]
        across = self._across + model[:, 0:1] + model[:, 2:3] * self._x
        down = self._down + model[:, 1:2] + model[:, 2:3] * self._y
        after = _kernels(height, down) @ self._pictures[which + 1] @ _kernels(width, across).swapaxes(1, 2)
        seen = (abs(down - (height - 1) / 2) < height / 2 - 1)[:, :, None] & (
            abs(across - (width - 1) / 2) < width / 2 - 1
        )[:, None]
        errors = (self._before[which] - after).reshape(len(which), -1) - model[:, 3:]
        texture, slopes = self._texture[which].reshape(len(which), -1), self._slopes[which]
        # An error over its gradient is a distance, so a faint line counts as much as a bright caption.
        scale = texture + _NOISE**2
        squares = errors * errors
        strays = squares / scale
        votes = (seen * self._say[which]).reshape(len(which), -1) / scale
        weighted = slopes * (votes / np.square(1 + strays / (slack * _TOLERANCE) ** 2))[:, None]
        normal = weighted @ slopes.swapaxes(1, 2) + np.diag(np.array([0.1, 0.1, 30, 0.1], np.float32))
        step = np.linalg.solve(normal, weighted @ errors[:, :, None])[:, :, 0] * _OVERSHOOT
        votes *= texture
        total = votes.sum(axis=1) + 1
        unexplained = np.sqrt((votes * np.minimum(strays, 16)).sum(axis=1) / total)
        agreement = ((votes * (strays < (1.5 * slack * _TOLERANCE) ** 2)).sum(axis=1) + 1) / total
        left = np.where(seen, squares.reshape(seen.shape), self._change[which])
        return step.astype(np.float32), np.stack([unexplained, agreement], axis=1), left


def _correlate(before: Floats, after: Floats) -> Floats:
    """(starts, n, 3): the highest peaks of the phase correlation, and a zoom each way, which has no peak."""
    height, width = before.shape[1:]
    both = np.stack([before, after])
    both -= both.mean(axis=(2, 3), keepdims=True)
    # The window also quietens logos and scores, which sit near the edges.
    both *= np.sqrt(np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1])).astype(np.float32)
    spectra = np.fft.rfft2(both)
    cross = spectra[1] * spectra[0].conj()
    surface = np.fft.irfft2(cross * (abs(cross) + 1) ** -0.8, (height, width))
    rows, columns = (np.fft.fftfreq(size, 1 / size) for size in (height, width))
    starts = np.zeros((_PEAKS + len(_ZOOMS), len(before), 3), np.float32)
    for start in starts[:_PEAKS]:
        down, across = np.divmod(surface.reshape(len(before), -1).argmax(axis=1), width)
        start[:, 0], start[:, 1] = columns[across], rows[down]
        surface[(abs(rows - start[:, 1:2]) < 2)[:, :, None] & (abs(columns - start[:, :1]) < 2)[:, None]] = -1
    starts[_PEAKS:, :, 2] = np.array(_ZOOMS)[:, None]
    return starts


def _kernels(size: int, places: Floats) -> Floats:
    """For each place on a line of pixels, the weights that read a blurred value there."""
    return _kernel_table(size).take((places * _SUBPIXELS + 0.5).astype(np.intp), axis=0, mode="clip")


def _slope_kernels(size: int, places: Floats) -> Floats:
    half = np.float32(0.5)
    slopes: Floats = np.subtract(_kernels(size, places + half), _kernels(size, places - half))
    return slopes


@cache
def _kernel_table(size: int) -> Floats:
    offsets = np.arange((size - 1) * _SUBPIXELS + 1)[:, None] / _SUBPIXELS - np.arange(size)
    weights = np.exp(-0.5 * np.minimum(offsets**2 / _BLUR**2, 40))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
