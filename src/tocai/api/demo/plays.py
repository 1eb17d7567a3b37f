"""The scripts of the demo's passages of play: where ball and camera go, and when the crowd roars."""

from dataclasses import dataclass
from typing import Literal

from tocai.api.demo.stadium import AWAY, HOME, KEEPER, Rgb

Play = Literal["midfield", "foul", "miss", "goal", "replay", "corner", "penalty"]
Track = tuple[tuple[float, ...], ...]  # rows of a time in seconds and the values at that time


@dataclass(frozen=True)
class Wide:
    """A shot from the main camera. Lengths are metres on the pitch."""

    seconds: float
    camera: Track  # x and y aimed at, and the width seen there
    ball: Track  # x, y and height
    event: tuple[str, float] | None = None
    roar: tuple[float, float, float] | None = None  # when, how many decibels, and for how many seconds


@dataclass(frozen=True)
class Close:
    """A close-up of one player or more."""

    seconds: float
    shirts: tuple[Rgb, ...]
    cheering: bool = False


@dataclass(frozen=True)
class Crowd:
    seconds: float


Take = Wide | Close | Crowd

_ATTACK = ((0, 2, 42, 46), (1.5, 6, 42, 46), (4.6, 36, 41, 42), (6, 46, 39, 32), (7.5, 46.2, 39, 32))
_RUN = ((0, 0, 30, 0), (1.5, 8, 40, 0), (3, 24, 26, 0), (4.4, 35, 36, 0), (5.3, 39, 35, 0))

PLAYS: dict[Play, tuple[Take, ...]] = {
    "midfield": (
        Wide(
            5.6,
            camera=((0, -10, 42, 48), (5.6, -2, 42, 48)),
            ball=((0, -14, 30, 0), (1.8, -6, 44, 0), (3.6, -9, 26, 0), (5.6, 0, 32, 0)),
        ),
        Close(2, (AWAY,)),
    ),
    "foul": (
        Wide(
            6,
            camera=((0, -18, 42, 46), (2, -17, 42, 46), (4.5, 6, 42, 46), (6, 6, 42, 46)),
            ball=((0, -20, 30, 0), (2, -15, 36, 0), (4.5, 7, 33, 0), (6, 8, 33, 0)),
            roar=(4.5, 4, 2),
        ),
        Close(4, (HOME,)),
        Close(3, (AWAY, HOME)),
    ),
    "miss": (
        Wide(7.6, _ATTACK, (*_RUN, (6, 56, 42, 2), (7.6, 57, 43, 0)), roar=(5.8, 7, 1.5)),
        Close(3, (KEEPER,)),
    ),
    "goal": (
        Wide(7.6, _ATTACK, (*_RUN, (6, 53.6, 35.5, 1.4), (6.6, 54, 35.5, 0)), ("goal", 6), (6, 12, 9)),
        Close(4, (HOME,), cheering=True),
        Crowd(3),
        Close(3.4, (HOME, HOME, HOME), cheering=True),
    ),
    "replay": (
        Wide(
            4,
            camera=((0, 33, 38, 30), (2.8, 47, 38, 24), (4, 47.2, 38, 24)),
            ball=((0, 34, 36, 0), (1.4, 39, 35, 0), (2.8, 53.6, 35.5, 1.4), (4, 54, 35.5, 0)),
        ),
    ),
    "corner": (
        Close(4, (HOME,)),
        Wide(
            10,
            camera=((0, 47, 52, 46), (3.5, 47, 52, 46), (5.2, 45, 39, 32), (7, 44, 39, 32), (10, 34, 41, 42)),
            ball=((0, 52, 67.5, 0), (3.5, 52, 67.5, 0), (4.4, 49, 50, 6), (5.2, 46, 35, 2), (10, 28, 30, 0)),
            event=("corner", 3.5),
        ),
    ),
    "penalty": (
        Close(8, (AWAY, AWAY)),
        Close(8, (HOME,)),
        Close(8, (KEEPER,)),
        Wide(
            6.4,
            camera=((0, 45, 38, 30), (4, 45, 38, 30), (4.9, 47.5, 38, 27), (6.4, 47.5, 38, 27)),
            ball=((0, 41.5, 34, 0), (4, 41.5, 34, 0), (4.5, 52, 35, 1), (6.4, 48, 44, 0)),
            event=("penalty", 4),
            roar=(4.5, 7, 1.5),
        ),
        Close(3, (KEEPER,), cheering=True),
    ),
}
