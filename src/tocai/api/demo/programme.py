"""Renders a synthetic soccer programme whose shots and events are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from os import PathLike, fspath

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from tocai.api.demo import graphic, stadium
from tocai.api.demo.plays import PLAYS, Close, Crowd, Play, Take, Track, Wide
from tocai.api.demo.stadium import AWAY, HOME, KEEPER, Picture

DEMO: tuple[Play, ...] = ("midfield", "goal", "replay")
_SAMPLE_RATE = 24_000
_OUTFIELD = 12
_SCORE_DELAY_S = 4  # until the graphic shows a goal


@dataclass(frozen=True)
class Truth:
    """What the programme holds, in seconds."""

    duration: Fraction
    cuts: tuple[Fraction, ...]
    events: tuple[tuple[str, float], ...]  # a label and its moment

    @property
    def goals(self) -> tuple[float, ...]:
        return tuple(time for label, time in self.events if label == "goal")


def render_match(
    path: str | PathLike[str],
    plays: Sequence[Play] = DEMO,
    *,
    size: tuple[int, int] = (640, 360),
    rate: int = 25,
    sound: bool = True,
    leftward: bool = False,
    seed: int = 0,
) -> Truth:
    """Write H.264 and AAC to an MP4 file. `seed` places the players; `leftward` attacks the other goal."""
    takes = [take for play in plays for take in PLAYS[play]]
    counts = [round(take.seconds * rate) for take in takes]
    *starts, duration = (Fraction(frames, rate) for frames in accumulate(counts, initial=0))
    wides = [(float(at), take) for at, take in zip(starts, takes, strict=True) if isinstance(take, Wide)]
    events = tuple((take.event[0], at + take.event[1]) for at, take in wides if take.event)
    truth = Truth(duration, tuple(starts[1:]), events)
    random = np.random.default_rng(seed)
    with av.open(fspath(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"preset": "ultrafast", "crf": "28", "g": str(2 * rate), "threads": "1"}
        video = container.add_stream("libx264", rate, options)
        assert isinstance(video, av.VideoStream)
        (video.width, video.height), video.pix_fmt = size, "yuv420p"
        if sound:
            audio = container.add_stream("aac", _SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
            roars = [(at + take.roar[0], *take.roar[1:]) for at, take in wides if take.roar]
            noise = av.AudioFrame.from_ndarray(_crowd(float(duration), roars, random)[None], "fltp", "mono")
            noise.sample_rate, noise.pts, audio.bit_rate = _SAMPLE_RATE, 0, 48_000
            container.mux([*audio.encode(noise), *audio.encode(None)])
        reformatter = VideoReformatter()
        for start, take, count in zip(starts, takes, counts, strict=True):
            for index, picture in enumerate(_pictures(take, np.arange(count) / rate, size, random)):
                shown = np.ascontiguousarray(picture[:, ::-1] if leftward else picture)
                if take not in PLAYS["replay"]:
                    _draw_score(shown, float(start) + index / rate, truth)
                pixels = shown.view(np.uint8)
                frame = av.VideoFrame.from_numpy_buffer(pixels.reshape(size[1], size[0], 4), "rgba")
                frame = reformatter.reformat(frame, format="yuv420p", interpolation="POINT", threads=1)
                frame.pts = int(start * rate) + index
                container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return truth


def _draw_score(picture: Picture, time: float, truth: Truth) -> None:
    height = round(len(picture) / 16)
    plate = graphic.plate(int(time), sum(goal + _SCORE_DELAY_S <= time for goal in truth.goals), height)
    stadium.stamp(picture, plate, height + plate.shape[1] / 2, 1.7 * height)


def _pictures(
    take: Take, times: NDArray[np.floating], size: tuple[int, int], random: np.random.Generator
) -> Iterator[Picture]:
    match take:
        case Wide():
            return _wide(take, times, size, random)
        case Close():
            return _close(take, times, size, random)
        case Crowd():
            return (_view(stadium.panorama(), 1500 + 14 * time, 130, 340, size) for time in times)


def _wide(
    take: Wide, times: NDArray[np.floating], size: tuple[int, int], random: np.random.Generator
) -> Iterator[Picture]:
    width, height = size
    places = random.uniform((-15, -17), (13, 19), (_OUTFIELD, 2))
    phases = random.uniform(0, 2 * np.pi, (_OUTFIELD, 2))
    for time, (x, y, seen), ball in zip(
        times, _follow(take.camera, times), _follow(take.ball, times), strict=True
    ):
        column, row, scale = stadium.project(x, y)
        picture = _view(stadium.panorama(), column, row, seen * scale, size)
        zoom = width / (seen * scale)
        players = places + np.array([min(0.9 * x, 38), stadium.MIDDLE]) + 2.5 * np.sin(0.7 * time + phases)
        players[0] = min(ball[0] - 0.8, 43), min(ball[1], 50)
        cast = [(along, deep, (HOME, AWAY)[n % 2], n) for n, (along, deep) in enumerate(players.tolist())]
        cast.append((stadium.GOAL_LINE - 1.2, stadium.MIDDLE + np.sin(2 * time), KEEPER, 0))
        for along, deep, shirt, number in sorted(cast, key=lambda player: -player[1]):
            across, down, metre = stadium.project(along, deep)
            pose = int(time * 9 + number) % stadium.POSES
            sprite = stadium.figure(shirt, 3 * round(0.7 * metre * zoom + 0.5), pose)
            stadium.stamp(
                picture, sprite, (across - column) * zoom + width / 2, (down - row) * zoom + height / 2
            )
        across, down, metre = stadium.project(*ball)
        sprite = stadium.ball(max(2, round(0.45 * metre * zoom)))
        stadium.stamp(picture, sprite, (across - column) * zoom + width / 2, (down - row) * zoom + height / 2)
        yield picture


def _close(
    take: Close, times: NDArray[np.floating], size: tuple[int, int], random: np.random.Generator
) -> Iterator[Picture]:
    width, height = size
    tall = round(height * (1.7 if len(take.shirts) == 1 else 1.15))
    column, row = random.uniform((300, 170), (700, 270))
    for time in times:
        picture = _view(stadium.backdrop(), column + 25 * time, row, 540, size)
        for number, shirt in enumerate(take.shirts):
            sprite = stadium.figure(shirt, tall, int(take.cheering), take.cheering)
            across = (number + 1) / (len(take.shirts) + 1) + 0.03 * np.sin(1.3 * time + number)
            bounce = (0.05 if take.cheering else 0.01) * abs(np.sin(5 * time + number))
            stadium.stamp(picture, sprite, across * width, tall + (0.08 - bounce) * height)
        yield picture


def _follow(track: Track, times: NDArray[np.floating]) -> list[list[float]]:
    moments, *values = np.array(track).T
    followed: list[list[float]] = np.array([np.interp(times, moments, value) for value in values]).T.tolist()
    return followed


def _view(scene: Picture, column: float, row: float, seen: float, size: tuple[int, int]) -> Picture:
    columns, rows = (
        (centre + (np.arange(count) - count / 2) * seen / size[0]).astype(np.intp)
        for centre, count in zip((column, row), size, strict=True)
    )
    left = max(columns[0], 0)
    band = scene[rows.clip(0, len(scene) - 1), left : columns[-1] + 1]
    return band.take(columns - left, axis=1, mode="clip")


def _crowd(
    seconds: float, roars: list[tuple[float, float, float]], random: np.random.Generator
) -> NDArray[np.float32]:
    """Noise shaped like distant voices, which swells at each roar, and the referee's opening whistle."""
    hertz = np.fft.rfftfreq(2**17, 1 / _SAMPLE_RATE)
    shape = hertz / (hertz + 200) / (1 + (hertz / 900) ** 2)
    voices = np.fft.irfft(shape * np.exp(2j * np.pi * random.random(len(hertz))))
    steps = np.arange(0, seconds + 0.02, 0.01)
    decibels = -30 + 0.7 * np.sin(1.1 * steps) + 0.4 * np.sin(2.9 * steps)
    for at, rise, lasting in roars:
        decibels += np.interp(steps - at, (-0.3, 0.4, lasting / 3, lasting), (0, rise, 0.85 * rise, 0))
    times = np.arange(round(seconds * _SAMPLE_RATE)) / _SAMPLE_RATE
    samples = np.resize(voices / voices.std(), len(times)) * np.interp(times, steps, 10 ** (decibels / 20))
    blast = times[: _SAMPLE_RATE // 2]
    samples[: len(blast)] += (
        0.015 * np.sin(2 * np.pi * blast) * np.sin(17_600 * blast + 4 * np.sin(190 * blast))
    )
    return samples.astype(np.float32)
