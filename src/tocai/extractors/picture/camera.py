"""Camera moves, MPEG-7's CameraMotion and its MotionActivity, from the measured pan, tilt and zoom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tocai.extractors.media.frames import Floats, Indexes, SecondsArray
from tocai.extractors.picture.features import PictureFeatures, seconds_of, span_of
from tocai.model import Move, Segment, Span

# Static, then each axis forward and backward.
_LABELS = ("static", "pan-right", "pan-left", "tilt-up", "tilt-down", "zoom-in", "zoom-out")
_AT_THE_EDGE = np.array([1, 1, 0.5], np.float32)  # a zoom counts by how fast it moves the picture's sides
_MOVING = 0.012  # widths a second: the picture would take over a minute to pass
_MINOR = 0.3  # an axis slower than this part of the fastest is only its wobble
# An encoder skips the blocks of a slow move and then catches up, so steps this uneven are not wild.
_UNEVEN = 0.3
_SHORTEST_MOVE_S = 0.6
_STEADIED = 2  # steps on each side, whose median says which way the camera is going
_LEAST_TRAVEL = 0.025  # widths; a tripod's correction or a hand's sway is less
_MOST_AMOUNT = 2047 / 1024
# Widths a second. The standard leaves extraction open; these put a talking head at 1 or 2 and a chase at 5.
_ACTIVITY_LIMITS = (0.015, 0.045, 0.1, 0.2)


@dataclass(frozen=True)
class CameraPath:
    """The measurements that lie wholly within a shot, freed of single wild ones."""

    shots: Indexes  # (n,), rising: the shot of each
    steps: SecondsArray  # (n, 2)
    motion: Floats  # (n, 3): pan, tilt and zoom as in `PictureFeatures`

    @property
    def velocities(self) -> Floats:
        """(n, 3): pan, tilt and zoom, all in widths a second."""
        return self.motion * _AT_THE_EDGE

    @property
    def speeds(self) -> Floats:
        speeds: Floats = np.linalg.norm(self.velocities, axis=1)
        return speeds


def camera_path(shots: Sequence[Segment], picture: PictureFeatures) -> CameraPath:
    owners = _owners(shots, picture)
    kept = (owners >= 0) & ~np.isnan(picture.motion[:, 0])
    owners, motion = owners[kept], picture.motion[kept, :3]
    inner = np.flatnonzero(owners[:-2] == owners[2:]) + 1
    usual = np.sort([motion[inner - 1], motion[inner], motion[inner + 1]], axis=0)[1]
    motion[inner] = np.where(abs(motion[inner] - usual) <= _UNEVEN * abs(usual), motion[inner], usual)
    return CameraPath(owners, picture.steps[kept], motion)


def with_motion(shots: Sequence[Segment], picture: PictureFeatures) -> tuple[Segment, ...]:
    """The shots with `moves`, `speed` and `activity`. What could not be measured is left out."""
    path = camera_path(shots, picture)
    seconds = np.diff(path.steps)
    directed = _noticed(path)
    present = (directed > 0) & (directed >= _MINOR * directed.max(axis=1, keepdims=True))
    rates = _directed(path.motion * (1, picture.aspect, 1)) * present
    sums = np.zeros((len(shots), 15))
    values = np.column_stack([np.ones(len(seconds)), path.speeds, ~present.any(axis=1), present, rates])
    np.add.at(sums, path.shots, values * seconds)
    means = sums / sums[:, :1].clip(min=1e-9)
    amounts = means[:, 9:] * np.diff(seconds_of(shots))
    amounts[:, 4:] = -np.expm1(-2 * amounts[:, 4:])  # the area that a zoom leaves out or takes in
    amounts = np.pad(amounts, ((0, 0), (1, 0))).round(3).clip(max=_MOST_AMOUNT)
    described = []
    rows = zip(
        shots, means[:, :9].round(3).tolist(), amounts.tolist(), _activities(shots, picture), strict=True
    )
    for shot, (measured, speed, *presences), amount, activity in rows:
        moves = [Move(*move) for move in zip(_LABELS, presences, amount, strict=True) if move[1]]
        moves.sort(key=lambda move: -move.presence)
        described.append(
            replace(shot, moves=tuple(moves), speed=speed if measured else None, activity=activity)
        )
    return tuple(described)


def find_camera_moves(shots: Sequence[Segment], picture: PictureFeatures) -> tuple[Segment, ...]:
    """Each measured shot, tiled by its stretches of one leading move."""
    path = camera_path(shots, picture)
    labels = np.pad(_noticed(path), ((0, 0), (1, 0))).argmax(axis=1)
    edges = path.shots.searchsorted(np.arange(len(shots) + 1)).tolist()
    steps, speeds, leading = path.steps.tolist(), path.speeds.tolist(), labels.tolist()
    moves: list[Segment] = []
    for shot, first, last in zip(shots, edges, edges[1:], strict=False):
        start = span_of(shot).start
        for label, begin, end in _stretches(leading, steps, first, last):
            stop = span_of(shot).end if end == last else Fraction(steps[end][0]).limit_denominator(200_000)
            moves.append(
                Segment(
                    f"c{len(moves) + 1}",
                    "camera",
                    Span(start, stop),
                    _LABELS[label],
                    confidence=round(leading[begin:end].count(label) / (end - begin), 2),
                    speed=round(sum(speeds[begin:end]) / (end - begin), 3),
                )
            )
            start = stop
    return tuple(moves)


def frame_motion(picture: PictureFeatures, times: SecondsArray) -> Floats:
    """The speed of camera and subject together at each time, in widths a second."""
    if not len(picture.steps):
        return np.zeros(len(times), np.float32)
    return np.interp(times, picture.steps.mean(axis=1), _all_motion(picture)).astype(np.float32)


def _all_motion(picture: PictureFeatures) -> Floats:
    speeds: Floats = np.linalg.norm(np.nan_to_num(picture.motion) * (*_AT_THE_EDGE, 1), axis=1)
    return speeds


def _owners(shots: Sequence[Segment], picture: PictureFeatures) -> Indexes:
    """The shot of each measurement; -1 for one that spans a boundary."""
    first, last = (seconds_of(shots)[:, 0].searchsorted(picture.steps + 1e-6, "right") - 1).T
    return np.where(first == last, first, -1)


def _activities(shots: Sequence[Segment], picture: PictureFeatures) -> list[int | None]:
    owners, seconds = _owners(shots, picture) + 1, np.diff(picture.steps)[:, 0]
    moved, lasted = (
        np.bincount(owners, w, len(shots) + 1)[1:] for w in (seconds * _all_motion(picture), seconds)
    )
    levels = (np.searchsorted(_ACTIVITY_LIMITS, moved / lasted.clip(min=1e-9)) + 1).tolist()
    return [level if time else None for level, time in zip(levels, lasted, strict=True)]


def _noticed(path: CameraPath) -> Floats:
    """(n, 6): the speed of each move that a viewer would notice. Shake and a film's weave go nowhere."""
    places = np.arange(len(path.shots))
    first, stop = (path.shots.searchsorted(path.shots, side)[:, None] for side in ("left", "right"))
    around = places[:, None] + np.arange(-_STEADIED, _STEADIED + 1)
    mirrored = np.where(around < first, 2 * first - around, np.minimum(around, 2 * (stop - 1) - around))
    speeds = _directed(np.sort(path.velocities[mirrored.clip(first, stop - 1)], axis=1)[:, _STEADIED])
    moving, seconds = speeds >= _MOVING, np.diff(path.steps)
    begins = (moving != np.roll(moving, 1, axis=0)) | (first == places[:, None])
    moves = np.cumsum(begins.T).reshape(6, -1).T  # a number for each run on each axis
    travelled = np.bincount(moves.ravel(), (speeds * seconds).ravel())[moves]
    return np.asarray(speeds * (moving & (travelled >= _LEAST_TRAVEL)))


def _directed(velocities: Floats) -> Floats:
    """(n, 6): each axis forward, then backward."""
    return np.stack([velocities, -velocities], axis=2).reshape(-1, 6).clip(min=0)


def _stretches(labels: list[int], steps: list[list[float]], first: int, last: int) -> list[list[int]]:
    """Runs of one label as [label, begin, end]. A brief run goes to the one before it, if there is one."""
    runs: list[list[int]] = []
    for index in range(first, last):
        if runs and runs[-1][0] == labels[index]:
            runs[-1][2] += 1
        else:
            runs.append([labels[index], index, index + 1])
    lasting = [run for run in runs if steps[run[2] - 1][1] - steps[run[1]][0] >= _SHORTEST_MOVE_S]
    stretches: list[list[int]] = []
    for label, begin, _ in lasting or sorted(runs, key=lambda run: run[1] - run[2])[:1]:
        if not stretches:
            stretches.append([label, first, last])
        elif stretches[-1][0] != label:
            stretches[-1][2] = begin
            stretches.append([label, begin, last])
    return stretches
