"""Pictures that were drawn or typed rather than filmed, told without reading them. Times are seconds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

from tocai.extractors.passes.video import VideoFeatures
from tocai.extractors.picture.features import KeyFrame, PictureFeatures
from tocai.extractors.picture.pixels import Pixels
from tocai.extractors.runs import runs_of
from tocai.extractors.sections.signals import Stretch

_SAME = 16  # levels, of 255
_GROUND = 0.5  # the share of a card that its background takes at least
_STROKE, _LEAST_STROKES = 40, 6  # levels between two pixels of a key frame, and such steps along one row
_LINE_ROWS = (2, 0.2)  # of a key frame: so many rows at least, and this share of them at most
# SMPTE's leader and a studio's clock count seconds, and the Academy's counts feet, which take 16 frames.
_COUNTS_S, _COUNT_SLACK_S = (1.0, 2 / 3), 0.14
_COUNTS = (3, 15)
_AROUND_S = 0.52  # over half the longer count, and under the shorter
_TICK_LEAD = 2  # over most of the changes around it, which a sweeping hand makes
_FEW_COLOURS = 40  # the spread of the colour differences: a leader has a ground and an ink
_LEAST_TICK = 0.15 / 255  # a figure of a twentieth of the picture's height changes it by as much


def have_ground(samples: Pixels) -> NDArray[np.bool_]:
    """Whether most of each picture is of one shade."""
    green = samples[..., 1].reshape(len(samples), -1).astype(np.int16)
    middle = np.sort(green[:, ::7])[:, green.shape[1] // 14, None]
    return np.asarray(np.count_nonzero(abs(green - middle) <= _SAME, axis=1) >= _GROUND * green.shape[1])


def samples_in(picture: PictureFeatures, stretch: Stretch) -> Pixels:
    return picture.samples[slice(*picture.times.searchsorted(np.array(stretch) - 1e-6))]


def keys_in(picture: PictureFeatures, stretch: Stretch) -> list[KeyFrame]:
    return [key for key in picture.key_frames if stretch[0] <= key.time < stretch[1]]


def stands_still(samples: Pixels) -> bool:
    """Whether all but a clock's hand or a running timecode stays as it is."""
    if len(samples) < 2:
        return False
    moved = abs(samples[..., 1].astype(np.int16) - samples[len(samples) // 2, ..., 1]) > _SAME
    return bool((moved.mean(axis=(1, 2)) < 0.08).mean() > 0.6)


def lines_of_text(key: KeyFrame) -> int:
    """Counts the bands that are full of strokes. None counts unless they hold nearly all the strokes."""
    (frame,) = av.CodecContext.create("mjpeg", "r").decode(av.Packet(bytes(key.jpeg)))
    plane = frame.planes[0]
    luma = np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
    steps = abs(luma[:, 2:].astype(np.int16) - luma[:, :-2]) > _STROKE
    strokes = np.count_nonzero(steps[:, 1:] & ~steps[:, :-1], axis=1)
    lines = [
        strokes[top:bottom].sum()
        for top, bottom in runs_of(strokes >= _LEAST_STROKES)
        if _LINE_ROWS[0] <= bottom - top <= _LINE_ROWS[1] * len(luma)
    ]
    return len(lines) if sum(lines) > 0.7 * strokes.sum() else 0


def countdowns(video: VideoFeatures, breaks: Sequence[float]) -> Iterator[Stretch]:
    """Where the figure in the middle of one design changes to a steady beat, up to one of the `breaks`."""
    ticks = _ticks(video)
    for count_s in _COUNTS_S:
        for first, stop in runs_of(abs(np.diff(ticks) - count_s) < _COUNT_SLACK_S):
            beats = ticks[first : stop + 1].tolist()
            if not _COUNTS[0] <= stop - first <= _COUNTS[1]:
                continue
            counts = [samples_in(video.picture, count) for count in pairwise(beats)]
            for begin, end in runs_of(np.array([_counts_on(*pair) for pair in pairwise(counts)])):
                # The last figure may be cut short.
                ends = [time for time in breaks if -_COUNT_SLACK_S < time - beats[end + 1] < 1.2 * count_s]
                if end - begin + 1 >= _COUNTS[0] and ends:
                    yield beats[begin], min(ends)


def _ticks(video: VideoFeatures) -> NDArray[np.float64]:
    """The times of the changes that stand out among those around, and the picture's start."""
    times, change = video.changes.pairs.times, video.changes.pairs.pixels
    peaks, lesser, near_count = change > _LEAST_TICK, np.zeros(len(times)), np.zeros(len(times))
    for lag in range(1, min(len(times), 32)):
        near = times[lag:] - times[:-lag] < _AROUND_S
        for here, there in ((slice(lag, None), slice(-lag)), (slice(-lag), slice(lag, None))):
            peaks[here] &= (change[here] >= change[there]) | ~near
            lesser[here] += near & (change[here] > _TICK_LEAD * change[there])
            near_count[here] += near
    beats = times[peaks & (lesser >= near_count / 2)]
    return np.append(float(video.span.start), beats[np.diff(beats, prepend=-1) > _AROUND_S])


def _counts_on(one: Pixels, following: Pixels) -> bool:
    """Whether the pictures of two counts share a plain design, and differ in the middle."""
    if any(not part.size or np.ptp(part[..., 1]) <= 2 * _SAME for part in (one, following)):
        return False
    a, b = (part[..., 1].astype(np.int16) for part in (one, following))
    apart = abs(a[:, None] - b)
    shared = (apart <= _SAME).mean(axis=(2, 3)).max()
    rows, columns = (slice(size // 3, size - size // 3) for size in a.shape[1:])
    figure = apart[..., rows, columns].max(axis=(2, 3)).max()
    plain = (abs(np.diff(a, axis=2)) <= _SAME / 4).mean()
    colours = np.diff(one.astype(np.int16), axis=-1).std(axis=(0, 1, 2)).max()
    return bool(shared > 0.6 and figure > 2 * _SAME and plain > 0.5 and colours < _FEW_COLOURS)
