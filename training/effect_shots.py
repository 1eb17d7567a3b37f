"""Shots to edit together: real ones and drawn ones, filmed anew and disturbed by what is no transition.

Pictures are arrays of (frames, height, width, 3) in limited-range Y, U and V.
"""

import json
from collections import defaultdict
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Floats
from tocai.extractors.media.probe import open_media

Footage = NDArray[np.uint8]

WIDTH, HEIGHT = 2 * THUMB_WIDTH, 2 * THUMB_HEIGHT
BLACK, WHITE = np.float32([16, 128, 128]), np.float32([235, 128, 128])
DOWN, ACROSS = np.meshgrid(
    *(np.linspace(-1, 1, n, dtype="f4") for n in (THUMB_HEIGHT, THUMB_WIDTH)), indexing="ij"
)
FILMS = ("bbb", "sintel", "tos", "other")
_SAFE_FRAMES = 8  # the labelled ends of a gradual transition are this uncertain


def film_of(clip: Path) -> str:
    return next((film for film in FILMS if clip.name.startswith(film)), "other")


def labelled_clips(folder: Path) -> list[tuple[Path, dict]]:
    clips = [path for path in sorted(folder.iterdir()) if path.suffix not in (".json", ".tsv")]
    return [(clip, json.loads(clip.with_suffix(".json").read_text())) for clip in clips]


def real_shots(folder: Path) -> dict[str, list[Footage]]:
    """For each film, its shots in order, with no frame of a labelled transition."""
    films = defaultdict(list)
    for clip, labels in labelled_clips(folder):
        frames = _decode(clip)
        edits = [(edit["start"], edit["end"]) for edit in labels["transitions"]] + labels["ignore"]
        start = 0
        for first, last in [*sorted(map(tuple, edits)), (len(frames), len(frames))]:
            margin = _SAFE_FRAMES if last > first else 0
            if first - margin - start >= 10:
                films[film_of(clip)].append(frames[start : first - margin])
            start = last + margin + 1
    return films


def _decode(clip: Path) -> Footage:
    scaler = av.video.reformatter.VideoReformatter()
    with open_media(clip) as container:
        small = (
            scaler.reformat(f, WIDTH, HEIGHT, "yuv444p", interpolation="AREA")
            for f in container.decode(video=0)
        )
        return np.array([np.moveaxis(frame.to_ndarray(), 0, -1) for frame in small], order="C")


def any_colour(rng: Generator) -> Floats:
    return np.float32([rng.uniform(20, 230), *rng.normal(128, 25, 2).clip(40, 215)])


def drawn_pitch(rng: Generator, grass: Floats) -> Footage:
    """A field with stripes, lines, a crowd and running players: views of one ground differ in little."""
    ground = np.zeros((HEIGHT, WIDTH, 3), np.float32) + grass
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    ground[..., 0] += rng.uniform(0, 5) * np.sign(np.sin((columns + rows * rng.normal()) / rng.uniform(2, 9)))
    for _ in range(rng.integers(4)):
        cv2.line(ground, *rng.integers(-20, WIDTH, (2, 2)).tolist(), (float(grass[0]) + 45, 125, 125))
    stand = rows < rng.uniform(-10, 30) + columns * rng.normal(0, 0.1)
    crowd = cv2.GaussianBlur(
        rng.normal((80, 128, 128), (60, 12, 12), ground.shape), None, rng.uniform(0.5, 2)
    )
    ground[stand] = crowd[stand]
    size = float(np.exp(rng.uniform(0, 2.8)))
    players = [
        (rng.uniform((0, 20), (WIDTH, HEIGHT)), any_colour(rng).tolist()) for _ in range(int(2 + 12 / size))
    ]
    runs = np.cumsum(np.cumsum(rng.normal(0, 0.02 * size, (60, len(players), 2)), 0) * (1, 0.3), 0)
    frames = np.repeat(ground.clip(16, 235).astype(np.uint8)[None], len(runs), 0)
    for frame, moved in zip(frames, runs, strict=True):
        for (place, shirt), step in zip(players, moved, strict=True):
            cv2.ellipse(frame, ((place + step).tolist(), (1.5 * size, 4 * size), 0), shirt, -1)
    return frames


def drawn_card(rng: Generator) -> Footage:
    """A title, an intertitle or a slide."""
    paper, ink = (BLACK, WHITE) if rng.random() < 0.6 else (any_colour(rng), any_colour(rng))
    card = (np.zeros((2 * HEIGHT, 2 * WIDTH, 3)) + paper).astype(np.uint8)
    scale, lines = rng.uniform(0.4, 1.2), rng.integers(1, 4)
    for line in range(lines):
        words = "".join(rng.choice(list("ABCDEHKMNORSTW  aeinorst"), int(rng.uniform(6, 12) / scale)))
        place = int(rng.integers(10, 60)), int(HEIGHT + (line + 0.8 - lines / 2) * 34 * scale)
        cv2.putText(card, words, place, cv2.FONT_HERSHEY_SIMPLEX, scale, ink.tolist(), 2)
    return cv2.resize(card, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)[None]


def drawn_pattern(rng: Generator) -> Footage:
    """A plain colour, bars, a repeating texture or clouds: what graphics and line-up signals are made of."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    a, b, c = rng.normal(0, 0.35, 3)
    clouds = cv2.GaussianBlur(rng.normal(size=rows.shape), None, rng.uniform(0.7, 8))
    shares = (
        np.zeros(rows.shape),
        rng.random(8)[columns * 8 // WIDTH],
        0.5 + np.sin(columns * a + rows * c) * np.cos(rows * b) / 2,
        (clouds - clouds.min()) / np.ptp(clouds),
    )
    ground = BLACK if rng.random() < 0.15 else any_colour(rng)
    return mix(ground, (ground + any_colour(rng)) / 2, shares[rng.integers(len(shares))][None]).astype(
        np.uint8
    )


def film(rng: Generator, footage: Footage, count: int, *, pace: float, zoom: float, mirror: bool) -> Floats:
    """`count` thumbnails of the footage, played to and fro, through a camera that may move."""
    speed = pace * rng.choice([0, 0.5, 1, 1, 1, 1, 1.5, 2.5]) * rng.choice([-1, 1])
    period = max(2 * len(footage) - 2, 1)
    played = (rng.integers(period) + np.arange(count) * speed).astype(int) % period
    played = np.minimum(played, period - played)
    velocity = _camera_velocity(rng, count) * pace
    path = np.cumsum(velocity, axis=0)
    path[:, :2] += rng.uniform(-0.5, 0.5, 2) * (WIDTH, HEIGHT) * (1 - 1 / zoom) - path[count // 2, :2]
    scales = np.exp((path[:, 2] - path[:, 2].max()).clip(-1.2)) / zoom
    shutter = rng.choice([0, 0.5, 0.9])
    frames = np.empty((count, THUMB_HEIGHT, THUMB_WIDTH, 3), np.uint8)
    for index, (scale, (x, y, _)) in enumerate(zip(scales, path, strict=True)):
        wide = -scale if mirror else scale
        view = np.float32([[wide, 0, x + WIDTH / 2 * (1 - wide)], [0, scale, y + HEIGHT / 2 * (1 - scale)]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(footage[played[index]], view, (WIDTH, HEIGHT), None, flags, cv2.BORDER_REFLECT)
        if (blur := (np.abs(velocity[index, :2]) * shutter).astype(int) | 1).max() > 1:
            seen = cv2.blur(seen, blur.tolist())
        frames[index] = cv2.resize(seen, (THUMB_WIDTH, THUMB_HEIGHT), interpolation=cv2.INTER_AREA)
    return frames.astype(np.float32)


def _camera_velocity(rng: Generator, count: int) -> Floats:
    """Pixels a frame across and down, and the rate of zoom."""
    velocity = np.zeros((count, 3))
    if rng.random() < 0.25:
        velocity += rng.normal(0, (1.0, 0.25, 0.003)) * rng.choice([0.15, 0.4, 1, 3])
    if rng.random() < 0.35:  # a new framing, which like a dissolve leads smoothly from one picture to another
        move = rng.normal(0, (1.2, 0.5, 0.012)) * rng.choice([0.3, 1, 2]) * (rng.random(3) < 0.7)
        velocity += _bump(rng, count, rng.uniform(6, 35))[:, None] * move
    if rng.random() < 0.15:  # hand-held
        velocity += cv2.blur(rng.normal(0, (1.5, 1.5, 0.003), (count, 3)), (1, 3)) * rng.uniform(0.2, 2)
    if rng.random() < 0.15:  # a whip pan or a crash zoom
        move = rng.normal(0, (14, 4, 0.01) if rng.random() < 0.65 else (1, 1, 0.06))
        velocity += _bump(rng, count, rng.uniform(2, 12))[:, None] * move
    return velocity


def _bump(rng: Generator, count: int, width: float) -> Floats:
    return np.exp(-(((np.arange(count) - rng.integers(count)) / width) ** 2)).astype(np.float32)


def mix(under: Floats, over: Floats, share: Floats) -> Floats:
    """`share` is for each frame, or each pixel of each frame."""
    return under + (over - under) * share.astype(np.float32).reshape(share.shape + (1,) * (4 - share.ndim))


def disturb(rng: Generator, shot: Floats, other: Floats) -> Floats:
    """Perhaps add one thing that a careless detector would take for a transition. `other` is any picture."""
    disturbances = (_flashes, _flashes, _relight, _cross, _cross, _caption, _defocus)
    return disturbances[rng.integers(len(disturbances))](rng, shot, other) if rng.random() < 0.4 else shot


def glow(rng: Generator) -> Floats:
    x, y = rng.uniform(-1, 1, 2)
    return np.exp(-((ACROSS - x) ** 2 + (DOWN - y) ** 2) / rng.choice([0.4, 1.5, 30, 30])).astype(np.float32)


def _flashes(rng: Generator, shot: Floats, _: Floats) -> Floats:
    for start in rng.integers(len(shot), size=rng.integers(1, 5)):
        lit = shot[start : start + rng.choice([1, 1, 1, 2, 2, 3, 5])]
        strength = (rng.uniform(0.3, 1.2) * rng.uniform(0.4, 1) ** np.arange(len(lit)))[:, None, None] * glow(
            rng
        )
        if rng.random() < 0.5:
            lit[..., 0] += (lit[..., 0] - 10) * strength * 2
        else:
            lit[:] = mix(lit, WHITE + np.float32([0, *rng.normal(0, 8, 2)]), strength.clip(0, 1))
    return shot


def foreground(rng: Generator, shot: Floats, subject: Floats) -> Floats:
    """Parallax: parts of the picture are of another scene, and move their own way."""
    shapes = cv2.GaussianBlur(rng.standard_normal(shot.shape[1:3], np.float32), None, rng.uniform(3, 10))
    cover = ((shapes - np.quantile(shapes, rng.uniform(0.4, 0.85))) / shapes.std() * 6).clip(0, 1)
    drift = np.cumsum(_camera_velocity(rng, len(shot))[:, :2], axis=0) / 2
    views = (np.float32([[1, 0, x], [0, 1, y]]) for x, y in drift)
    covers = [cv2.warpAffine(cover, view, cover.shape[::-1], borderMode=cv2.BORDER_REFLECT) for view in views]
    return mix(shot, subject, np.array(covers))


def _relight(rng: Generator, shot: Floats, _: Floats) -> Floats:
    """A lamp is switched or dimmed, or the exposure changes."""
    ramp = ((np.arange(len(shot)) - rng.integers(len(shot))) / rng.choice([1, 4, 12, 30])).clip(0, 1)
    lit = (shot - BLACK) * np.exp(rng.uniform(-0.7, 0.7)) + BLACK + rng.normal(0, (4, 5, 5))
    return mix(shot, lit.astype(np.float32), ramp[:, None, None] * glow(rng))


def _cross(rng: Generator, shot: Floats, other: Floats) -> Floats:
    """Something passes close to the lens."""
    speed, wide, tall = (
        np.exp(rng.uniform(-3.8, -0.6)) * rng.choice([-1, 1]),
        rng.uniform(0.2, 1.4),
        rng.uniform(0.7, 3),
    )
    centres = ((np.arange(len(shot)) - rng.integers(len(shot))) * speed).astype(np.float32)
    near = np.flatnonzero(np.abs(centres) < 1.3 + wide)
    distance = np.hypot((ACROSS - centres[near, None, None]) / wide, (DOWN - rng.uniform(0, 0.7)) / tall)
    body = mix(cv2.blur(other, (int(rng.integers(1, 12)), 3))[None], any_colour(rng), rng.uniform(0, 0.8, 1))[
        0
    ]
    moving = np.array([np.roll(body, int(centre * THUMB_WIDTH / 2), axis=1) for centre in centres[near]])
    shot[near] = mix(shot[near], moving, ((1 - distance) * rng.uniform(3, 12)).clip(0, 1))
    return shot


def _caption(rng: Generator, shot: Floats, other: Floats) -> Floats:
    """A name, a score or an inset picture comes or goes."""
    shown = ((np.arange(len(shot)) - rng.integers(len(shot))) / rng.choice([1, 1, 8, 16])).clip(0, 1)
    tall, wide = (
        (rng.integers(3, 9), rng.integers(24, 64)) if rng.random() < 0.7 else rng.integers((8, 12), (17, 28))
    )
    top, left = rng.integers(THUMB_HEIGHT - tall + 1), rng.integers(THUMB_WIDTH - wide + 1)
    box = shot[:, top : top + tall, left : left + wide]
    graphic = (cv2.resize(other, (int(wide), int(tall))) + any_colour(rng)) / 2
    box[:] = mix(box, graphic, shown if rng.random() < 0.5 else 1 - shown)
    return shot


def _defocus(rng: Generator, shot: Floats, _: Floats) -> Floats:
    for frame, sigma in zip(shot, _bump(rng, len(shot), rng.uniform(4, 20)) * rng.uniform(1, 3), strict=True):
        if sigma > 0.2:
            frame[:] = cv2.GaussianBlur(frame, None, float(sigma))
    return shot
