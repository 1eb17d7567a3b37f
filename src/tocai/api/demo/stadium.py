"""Draws the demo's stadium and players. A picture is an array of RGBA pixels, each packed in a uint32."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Picture = NDArray[np.uint32]
Rgb = tuple[int, int, int]

# The main camera, in metres: behind the near touchline and above it. `x` runs along the pitch from the
# halfway line, `y` across it from the near touchline.
_BACK, _HEIGHT, _FOCAL = 45.0, 22.0, 1300.0
_HALF_WIDTH, _ROWS = 1900, 860
GOAL_LINE, MIDDLE = 52.5, 34.0

HOME, AWAY, KEEPER = (214, 32, 42), (240, 242, 248), (250, 140, 20)
_SKIN, _HAIR, _DARK, _WHITE = (226, 172, 136), (62, 40, 28), (24, 28, 52), (245, 245, 245)
_CROWD = (HOME, HOME, AWAY, _SKIN, _DARK, _DARK, _DARK, (60, 84, 150), (70, 70, 80))
_BOARDS = ((22, 70, 170), (236, 236, 240), (22, 70, 170), (250, 196, 30), (30, 30, 44), (200, 36, 44))
POSES = 6


def project(x: float, y: float, z: float = 0.0) -> tuple[float, float, float]:
    """A point's column and row in the panorama, and the pixels that a metre takes there."""
    scale = _FOCAL / (y + _BACK)
    return _HALF_WIDTH + x * scale, (_HEIGHT - z) * scale, scale


@cache
def panorama() -> Picture:
    """All that the main camera can turn to."""
    scale = (np.arange(_ROWS, dtype=np.float32)[:, None] + 1) / _HEIGHT
    x, y = np.arange(_HALF_WIDTH, dtype=np.float32) / scale, _FOCAL / scale - _BACK
    grain = np.random.default_rng(1).integers(0, 5, (_ROWS // 4, _HALF_WIDTH // 10))
    greens = pack(np.array([(62, 128, 50), (74, 143, 58)])[:, None] + np.arange(5)[:, None]).ravel()
    half = greens[(x / 5.25).astype(np.int32) % 2 * 5 + grain.repeat(4, 0).repeat(10, 1)]
    boards = (x > 57) | (y > 72) | (y < -4)
    np.copyto(half, pack(_BOARDS)[(np.where(y > 72, x, y) / 5).astype(np.int32) % len(_BOARDS)], where=boards)
    np.copyto(half, _stands(half.shape), where=(x > 59.5) | (y > 78) | (y < -5))
    for line in _markings():
        _draw_line(half, line, thickness=2)
    for line in _net():
        _draw_line(half, line, thickness=1)
    posts = [(GOAL_LINE, MIDDLE + side, z) for side, z in ((-3.7, 0), (-3.7, 2.4), (3.7, 2.4), (3.7, 0))]
    _draw_line(half, np.array(posts), thickness=3)
    return np.hstack([half[:, ::-1], half])


@cache
def backdrop() -> Picture:
    """The stands out of focus, as behind a close-up."""
    random = np.random.default_rng(2)
    colours = np.array(_CROWD, np.float32)[random.integers(len(_CROWD), size=(14, 40))] * 0.45 + (18, 22, 40)
    rows, columns = (
        np.maximum(1 - abs(np.linspace(0, count - 1, count * 32)[:, None] - np.arange(count)), 0)
        for count in colours.shape[:2]
    )
    return pack(np.moveaxis(rows @ np.moveaxis(colours, 2, 0) @ columns.T, 0, 2))


@cache
def figure(shirt: Rgb, height: int, pose: int, cheering: bool = False) -> Picture:
    """A running player; pixels outside the body are zero."""
    swing = float(np.sin(2 * np.pi * pose / POSES))
    limbs: list[tuple[float, float, float, float, float, Rgb]] = []
    for side in (-1, 1):
        knee, foot = side * (0.05 + 0.05 * swing), side * (0.05 + 0.11 * swing)
        hand = (side * (0.24 + 0.03 * swing), 0.04) if cheering else (side * (0.15 - 0.06 * swing), 0.5)
        elbow = (side * 0.19, 0.2) if cheering else (side * 0.15, 0.39)
        limbs += [
            (side * 0.045, 0.6, knee, 0.77, 0.04, _SKIN),
            (knee, 0.8, foot, 0.95, 0.036, shirt),
            (foot, 0.97, foot + 0.03, 0.97, 0.026, _DARK),
            (side * 0.045, 0.56, (knee + side * 0.045) / 2, 0.66, 0.055, _DARK),
            (*elbow, *hand, 0.027, _SKIN),
            (side * 0.08, 0.28, *elbow, 0.036, shirt),
        ]
    limbs += [
        (0, 0.18, 0, 0.25, 0.028, _SKIN),
        (0, 0.325, 0, 0.48, 0.1, shirt),
        (-0.07, 0.34, 0.07, 0.34, 0.012, _WHITE),
        (0, 0.11, 0, 0.12, 0.062, _HAIR),
        (0, 0.138, 0, 0.155, 0.053, _SKIN),
        (-0.02, 0.135, -0.02, 0.137, 0.006, _DARK),
        (0.02, 0.135, 0.02, 0.137, 0.006, _DARK),
        (-0.011, 0.175, 0.011, 0.175, 0.012 if cheering else 0.004, (130, 44, 44)),
    ]
    sprite = np.zeros((height, int(height * 0.64)), np.uint32)
    for x0, y0, x1, y1, radius, colour in limbs:
        start, end = complex(x0 + 0.32, y0) * height, complex(x1 + 0.32, y1) * height
        _draw_capsule(sprite, start, end, radius * height, colour)
    return sprite


@cache
def ball(size: int) -> Picture:
    sprite = np.zeros((size, size), np.uint32)
    centre = complex(size - 1, size - 1) / 2
    _draw_capsule(sprite, centre, centre + 0.01, size / 2, (255, 255, 255))
    return sprite


def stamp(picture: Picture, sprite: Picture, column: float, row: float) -> None:
    """Draw a sprite with its feet at a point."""
    height, width = sprite.shape
    top, left = round(row) - height, round(column) - width // 2
    target = picture[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    part = sprite[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    np.copyto(target, part, where=part != 0)


def pack(rgb: ArrayLike) -> Picture:
    red, green, blue = np.moveaxis(np.asarray(rgb).astype("<u4"), -1, 0)
    return np.asarray(red | green << 8 | blue << 16 | np.uint32(255 << 24), "<u4")


def _stands(shape: tuple[int, ...]) -> Picture:
    random = np.random.default_rng(3)
    rows, columns = shape[0] // 4, shape[1] // 4
    people = np.array(_CROWD)[random.integers(len(_CROWD), size=(rows, columns))]
    blocks = random.uniform(0.35, 0.9, (rows // 9 + 1, columns // 16 + 1)).repeat(9, 0).repeat(16, 1)
    blocks[::9] = blocks[:, ::16] = 0.15
    return pack(people * blocks[:rows, :columns, None] * 0.8 + (26, 24, 36)).repeat(4, 0).repeat(4, 1)


def _markings() -> list[NDArray[np.float64]]:
    outlines: list[list[tuple[float, float]]] = [[(0, 0), (GOAL_LINE, 0), (GOAL_LINE, 68), (0, 68), (0, 0)]]
    for depth, reach in ((16.5, 20.2), (5.5, 9.2)):
        corners = ((0, -reach), (depth, -reach), (depth, reach), (0, reach))
        outlines.append([(GOAL_LINE - back, MIDDLE + side) for back, side in corners])
    for centre, first, last in ((0, -1.57, 1.57), (GOAL_LINE - 11, 2.22, 4.06)):
        angles = np.linspace(first, last, 24)
        outlines.append(
            list(zip(centre + 9.15 * np.cos(angles), MIDDLE + 9.15 * np.sin(angles), strict=True))
        )
    return [np.array([(x, y, 0) for x, y in outline], float) for outline in outlines]


def _net() -> list[NDArray[np.float64]]:
    back = GOAL_LINE + 2
    ribs = [[(GOAL_LINE, y, 2.4), (back, y, 2.2), (back, y, 0)] for y in MIDDLE + np.linspace(-3.7, 3.7, 9)]
    sides = ((GOAL_LINE, -3.7), (back, -3.7), (back, 3.7), (GOAL_LINE, 3.7))
    hoops = [[(x, MIDDLE + side, z) for x, side in sides] for z in np.linspace(0, 2.2, 6)]
    return [np.array(line) for line in ribs + hoops]


def _draw_line(half: Picture, points: NDArray[np.float64], thickness: int) -> None:
    corners = np.array([project(*point)[:2] for point in points]) - (_HALF_WIDTH, 0)
    along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    columns, rows = (np.interp(np.arange(0, along[-1], 0.5), along, axis).astype(int) for axis in corners.T)
    for down in range(thickness):
        for across in range(thickness):
            half[rows + down, columns + across] = pack((226, 234, 226))


def _draw_capsule(sprite: Picture, start: complex, end: complex, radius: float, colour: Rgb) -> None:
    def reach(one: float, other: float, size: int) -> slice:
        return slice(max(int(min(one, other) - radius), 0), min(int(max(one, other) + radius) + 2, size))

    area = reach(start.imag, end.imag, sprite.shape[0]), reach(start.real, end.real, sprite.shape[1])
    rows, columns = np.ogrid[area]
    places = columns + 1j * rows - start
    offset = (places - np.clip((places / (end - start)).real, 0, 1) * (end - start)) / radius
    inside = abs(offset) <= 1
    light = 0.9 - 0.1 * offset[inside].real
    sprite[area][inside] = pack(light[:, None] * colour)
