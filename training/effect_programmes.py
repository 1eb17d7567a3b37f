"""Programmes with known editing effects, aged and sampled as real files are."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Floats, Frames, Indexes
from training.effect_shots import (
    ACROSS,
    BLACK,
    DOWN,
    WHITE,
    Footage,
    any_colour,
    disturb,
    drawn_card,
    drawn_pattern,
    drawn_pitch,
    film,
    foreground,
    glow,
    mix,
)

_SHOTS = 8
_GRAIN = np.random.default_rng(0).standard_normal((256, THUMB_HEIGHT, THUMB_WIDTH), np.float32)


class Edit(NamedTuple):
    kind: str
    start: int  # the first frame that is not purely of the old shot
    stop: int  # the first that is purely of the new one


class Programme(NamedTuple):
    frames: Frames
    numbers: Indexes  # of the frames that a decoder would have seen
    edits: list[Edit]


def programme(rng: Generator, shots: list[Footage]) -> Programme:
    rate = rng.choice([12.5, 18, 24, 24, 25, 25, 25, 30, 30, 50])
    camera = _Camera(rng, shots, pace=25 / rate)
    parts, edits, length = [], [], 0
    tail = None
    plans = [(kind, _length(rng, kind, rate)) for kind in rng.choice(list(_JOINS), _SHOTS - 1, p=_SHARES)]
    for (kind, lead), (_, trail) in zip([("", 0), *plans], [*plans, ("", 0)], strict=True):
        body = max(5, int(np.exp(rng.uniform(-1.1, 2.1)) * min(rate, 30)))
        shot = camera.shoot(lead + body + trail, may_stay=kind == "cut" or (kind == "dissolve" and lead < 12))
        if kind:
            joined = _JOINS[kind](rng, tail, shot[:lead])
            edits.append(Edit(kind, length, length + lead))
            parts.append(joined)
        parts.append(shot[lead : lead + body])
        tail, length = shot[lead + body :], length + lead + body
    pictures = _age(rng, _strobe(rng, np.concatenate(parts), rate))
    numbers = _decoded(rng, length, edits, rate)
    shown = numbers
    if rng.random() < 0.15:  # drawn on twos, or converted from a lower rate
        step = rng.choice([1.25, 2, 3]) if rate > 20 else 1.25
        held = (np.arange(length) // step * step).astype(int)
        edits = [Edit(kind, *held.searchsorted([start, stop]).tolist()) for kind, start, stop in edits]
        shown = held[numbers]
    thumbs = np.moveaxis(pictures[shown].clip(14, 240).round().astype(np.uint8), -1, 1)
    return Programme(Frames(numbers / rate, np.ascontiguousarray(thumbs)), numbers, edits)


class _Camera:
    """Chooses each next shot: mostly from the same place as the last, as an editor would."""

    def __init__(self, rng: Generator, shots: list[Footage], pace: float) -> None:
        self._rng, self._shots, self._pace = rng, shots, pace
        self._grass = np.float32(rng.normal((110, 100, 115), (20, 8, 6))) if rng.random() < 0.16 else None
        self._index, self._zoom, self._mirror = int(rng.integers(len(shots))), 1.0, rng.random() < 0.5
        self._was_real = False
        self._pattern_share = 0.9 if rng.random() < 0.06 else 0.02

    def shoot(self, count: int, *, may_stay: bool) -> Floats:
        rng, shots, luck = self._rng, self._shots, self._rng.random()
        if luck < 0.07:
            self._was_real = False
            return film(
                rng, drawn_card(rng), count, pace=self._pace * rng.choice([0, 0, 0.2]), zoom=1, mirror=False
            )
        if rng.random() < self._pattern_share:
            footage, self._zoom, self._was_real = drawn_pattern(rng), 1.0, False
        elif self._grass is not None and luck < 0.85:
            footage, self._zoom, self._was_real = drawn_pitch(rng, self._grass), 1.0, False
        elif luck < 0.2 and may_stay and self._was_real:  # another camera on the same set
            footage, self._zoom = shots[self._index], rng.uniform(1.7, 2.4) if self._zoom < 1.25 else 1.0
            self._mirror ^= 1.25 <= self._zoom < 1.5 or rng.random() < 0.5
        else:
            leap = rng.choice([-1, 1]) if rng.random() < 0.5 else rng.integers(1, len(shots))
            self._index = (self._index + leap) % len(shots)
            footage, self._zoom, self._was_real = shots[self._index], rng.choice([1, 1, 1.1, 1.2, 1.6]), True
        shot = film(rng, footage, count, pace=self._pace, zoom=self._zoom, mirror=self._mirror)
        other = shots[rng.integers(len(shots))]
        if rng.random() < 0.15:
            shot = foreground(rng, shot, film(rng, other, count, pace=self._pace, zoom=1.5, mirror=False))
        return disturb(rng, shot, film(rng, other, 1, pace=0, zoom=1.5, mirror=False)[0])


def _length(rng: Generator, kind: str, rate: float) -> int:
    if kind == "cut":
        return int(rng.random() < 0.12)
    if kind == "dissolve" and rng.random() < 0.25:  # a vision mixer's, as between the replays of a match
        return max(2, int(rate * rng.uniform(0.15, 0.45)))
    shortest_s, longest_s = {"dissolve": (0.12, 2.6), "fade": (0.3, 3.2), "wipe": (0.25, 1.8)}[kind]
    return max(2, int(rate * rng.uniform(shortest_s**0.5, longest_s**0.5) ** 2))


def _ramp(rng: Generator, count: int) -> Floats:
    share = np.arange(1, count + 1, dtype=np.float32) / (count + 1)
    shapes = (share, share, share * share * (3 - 2 * share), share ** rng.uniform(0.6, 1.7))
    return shapes[rng.integers(len(shapes))]


def _cut(rng: Generator, old: Floats, new: Floats) -> Floats:
    """No frame, or one whose two fields are of the two shots."""
    return mix(old, new, rng.uniform(0.45, 0.55, len(old)))


def _dissolve(rng: Generator, old: Floats, new: Floats) -> Floats:
    share = _ramp(rng, len(old))
    mixed = mix(old, new, share)
    if rng.random() < 0.25:  # an optical printer adds light, not signal
        mixed[..., :1] = np.sqrt(mix(old[..., :1] ** 2, new[..., :1] ** 2, share))
    if (luck := rng.random()) < 0.06:  # through a glare
        return mix(mixed, WHITE, np.sin(np.pi * share)[:, None, None] * glow(rng) * rng.uniform(0.5, 1))
    if luck < 0.16:  # through a blur, or a mosaic that coarsens and clears
        enlarging = rng.choice([cv2.INTER_LINEAR, cv2.INTER_NEAREST, cv2.INTER_NEAREST])
        for frame, cell in zip(mixed, 1 + np.sin(np.pi * share) * rng.uniform(2, 9), strict=True):
            coarse = cv2.resize(frame, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
            frame[:] = cv2.resize(coarse, (THUMB_WIDTH, THUMB_HEIGHT), interpolation=enlarging)
    return mixed


def _fade(rng: Generator, old: Floats, new: Floats) -> Floats:
    count, colour = len(old), BLACK if rng.random() < 0.8 else WHITE
    hold = int(count * rng.uniform(0, 0.4)) + 1
    # One side may be a cut.
    out = int((count - hold) * rng.choice([rng.uniform(0.3, 0.7), 0, 1], p=[0.7, 0.15, 0.15]))
    up = count - hold - out
    shown = np.concatenate([1 - _ramp(rng, out), np.zeros(hold), _ramp(rng, up)])
    pictures = np.concatenate([old[: out + hold], new[out + hold :]])
    if colour is BLACK and rng.random() < 0.25:  # on film the shadows go first
        pictures[..., 0] = np.maximum(pictures[..., 0] - 60 * (1 - shown[:, None, None]), 16)
    return mix(pictures, colour, 1 - shown)


def _wipe(rng: Generator, old: Floats, new: Floats) -> Floats:
    share, style = _ramp(rng, len(old)), rng.random()
    if style < 0.12:  # the new picture slides in, and may push the old one out
        axis, pushes = rng.choice([0, 1, 1]), rng.random() < 0.5
        moved = (share * old.shape[axis + 1]).astype(int)
        kept = [np.roll(a, -by * pushes, axis) for a, by in zip(old, moved, strict=True)]
        slid = [np.roll(b, -by, axis) for b, by in zip(new, moved, strict=True)]
        covered = (ACROSS if axis else DOWN) > 1 - 2 * share[:, None, None]
        return mix(np.array(kept), np.array(slid), covered)
    if style > 0.9:
        return _zoom_in(rng, old, new, share) if rng.random() < 0.5 else _zoom_in(rng, new, old, 1 - share)
    if style > 0.8:
        return _behind_a_logo(rng, old, new, share)
    angle = rng.integers(8) * np.pi / 4
    along = ACROSS * np.cos(angle) + DOWN * np.sin(angle)
    patterns = (
        *[along] * 4,
        np.abs(along),
        np.hypot(ACROSS * 1.5, DOWN),
        np.maximum(np.abs(ACROSS), np.abs(DOWN)),
        np.arctan2(ACROSS, DOWN),
        along * rng.integers(2, 7) % 1,
        *(_tiles(rng) + along * slant for slant in (0, 0, 0, 0.5)),
    )
    order = patterns[rng.integers(len(patterns))] * rng.choice([-1, 1])
    ahead = share[:, None, None] - (order - order.min()) / np.ptp(order)
    wiped = mix(old, new, (0.5 + ahead * rng.choice([5, 15, 60, 60])).clip(0, 1))
    if style < 0.35:  # a band or a graphic hides the edge, as around a replay
        band = np.abs(ahead) < rng.uniform(0.03, 0.6) * np.sin(np.pi * share)[:, None, None]
        stripes = np.sin(ahead * rng.uniform(0, 30)) / 2 + 0.5
        wiped = mix(wiped, mix(np.zeros_like(old) + any_colour(rng), any_colour(rng), stripes), band)
    return wiped


def _tiles(rng: Generator) -> Floats:
    """A mosaic: each tile has its own moment."""
    across = int(np.exp(rng.uniform(1.4, 3.5)))
    moments = rng.random((max(2, across * 2 // 3), across), np.float32)
    return cv2.resize(moments, (THUMB_WIDTH, THUMB_HEIGHT), interpolation=cv2.INTER_NEAREST)


def _zoom_in(rng: Generator, under: Floats, over: Floats, sizes: Floats) -> Floats:
    """One picture grows from a point or a line until it covers the other."""
    frames, grows = under.copy(), np.array([(1, 1), (1, 1), (1, 0), (0, 1)][rng.integers(4)])
    anchor, turn = rng.choice([0, 0.5, 0.5, 1], 2) * (THUMB_WIDTH, THUMB_HEIGHT), rng.choice([0, 0, 1.0])
    for frame, picture, size in zip(frames, over, sizes, strict=True):
        cos, sin = np.cos(turn * (1 - size)), np.sin(turn * (1 - size))
        scaling = np.array([[cos, -sin], [sin, cos]]) * size**grows
        view = np.column_stack([scaling, anchor - scaling @ anchor])
        cv2.warpAffine(picture, view, (THUMB_WIDTH, THUMB_HEIGHT), frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frames


def _behind_a_logo(rng: Generator, old: Floats, new: Floats, share: Floats) -> Floats:
    """A badge flies at the viewer, and the shot changes behind it."""
    badge = mix(any_colour(rng), any_colour(rng), (_tiles(rng) > 0.5)[None])[0] + np.zeros_like(old)
    if rng.random() < 0.5:
        covered = _zoom_in(rng, old, badge, np.minimum(share * 1.4, 1))
        return mix(covered, new, ((share - 0.7) / 0.3).clip(0, 1))
    switched = mix(old, new, ((share - 0.5) * rng.choice([4, 50]) + 0.5).clip(0, 1))
    return _zoom_in(rng, switched, badge, (np.sin(np.pi * share) * rng.uniform(0.7, 1.3)).clip(0.02, 1))


def _strobe(rng: Generator, pictures: Floats, rate: float) -> Floats:
    """Perhaps some seconds under stage lights or press cameras, which flash through the cuts."""
    if rng.random() > 0.15:
        return pictures
    lit = pictures[rng.integers(len(pictures) // 2) :][: int(rate * rng.uniform(4, 16))]
    beat, period = np.arange(len(lit)), rng.uniform(2, 8)
    on = (
        beat % period < rng.uniform(1, period / 2)
        if rng.random() < 0.5
        else rng.random(len(lit)) < 1 / period
    )
    lamps = np.array([glow(rng) for _ in range(4)])[rng.integers(rng.choice([1, 4]), size=len(lit))]
    light = lamps * (on * rng.uniform(0.5, 1, len(lit)))[:, None, None]
    dim, bright = rng.choice([0.15, 0.4, 0.7, 1]), rng.uniform(1.2, 3)
    lit[:] = (lit - BLACK) * (dim + (bright - dim) * light[..., None]) + BLACK
    haze = WHITE + rng.normal(0, (0, 1, 1), (len(lit), 1, 1, 3)).astype(np.float32) * rng.choice([0, 5, 35])
    lit[:] = mix(lit.clip(16, 240), haze, light * rng.choice([0, 0.2, 0.6]))
    return pictures


_JOINS = {"cut": _cut, "dissolve": _dissolve, "fade": _fade, "wipe": _wipe}
_SHARES = (0.53, 0.25, 0.09, 0.13)


def _age(rng: Generator, pictures: Floats) -> Floats:
    """The marks of film stock, tape, transfer and broadcast, which run through shots and effects alike."""
    count, old_film = len(pictures), rng.random() < 0.3
    planes = np.ascontiguousarray(np.moveaxis(pictures, -1, 0))
    pictures, luma, chroma = np.moveaxis(planes, 0, -1), planes[0], planes[1:]
    luma[:] = ((luma - 16).clip(0.01, 219) / 219) ** np.float32(np.exp(rng.normal(0, 0.2))) * 219
    luma *= rng.choice([1, 1, 1, 0.7, 0.35]) * np.exp(
        rng.normal(0, rng.uniform(0, 0.07) * old_film, (count, 1, 1))
    )
    luma += 16 + rng.choice([0, 0, 0, 10, 30])
    luma += _GRAIN[rng.integers(len(_GRAIN), size=count)] * np.float32(
        max(rng.uniform(-0.4, 3 if old_film else 0.8), 0)
    )
    chroma -= 128
    chroma *= 0 if old_film or rng.random() < 0.05 else rng.uniform(0.4, 1.3)
    chroma += rng.normal(128, 3, (2, 1, 1, 1)).astype(np.float32)
    if old_film:
        for frame in rng.integers(count, size=rng.integers(count // 8)):  # dirt, and jumps in the gate
            x, y = rng.uniform(-1, 1, 2)
            luma[frame][np.hypot(ACROSS - x, DOWN - y) < rng.exponential(0.07)] = rng.choice([20, 220])
            luma[frame] = np.roll(luma[frame], rng.choice([-1, 0, 0, 1]), axis=0)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):  # a logo, a score or a ticker
        tall, wide = rng.integers(2, 9), rng.choice([5, 8, 16, 24, THUMB_WIDTH])
        top, left = rng.choice([1, THUMB_HEIGHT - tall - 1]), rng.integers(THUMB_WIDTH - wide + 1)
        pictures[:, top : top + tall, left : left + wide] = rng.normal(
            any_colour(rng), (rng.uniform(20, 60), 3, 3), (tall, wide, 3)
        )
    if (luck := rng.random()) < 0.3:
        pictures[
            :, np.abs(DOWN if luck < 0.18 else ACROSS) > rng.uniform(0.35 if luck > 0.28 else 0.55, 0.9)
        ] = BLACK
    elif luck < 0.45:  # the blanking of analogue video
        pictures[:, :, : rng.integers(1, 3)] = pictures[:, :, -rng.integers(1, 3) :] = BLACK
    return pictures


def _decoded(rng: Generator, count: int, edits: list[Edit], rate: float) -> Indexes:
    """The frames left when those that nothing refers to are passed over, and some are gone back for."""
    patterns = ([1], [1], [2], [3], [1, 2, 2], [1, 2, 3]) if rate > 20 else ([1], [1, 2])
    numbers = np.cumsum(rng.choice(patterns[rng.integers(len(patterns))], count)) - 1
    kept = np.isin(np.arange(count), numbers)
    sudden = [frame for edit in edits if edit.stop - edit.start < 4 for frame in (edit.start, edit.stop)]
    for frame in [*sudden, *rng.integers(count, size=6)] if rng.random() < 0.7 else ():
        place = numbers.searchsorted(frame)
        kept[numbers[max(place - 1, 0)] : numbers[min(place, count - 1)]] = True
    return np.flatnonzero(kept)
