"""Joins real clips into a reel, or into a whole half under a drawn score and clock."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import SHARED
from benchmarks.soccernet import Events

_SAMPLE_RATE = 16_000
TEAMS = ("NOR", "SOU")
KICKOFF_S, _LENGTH_S = 20, 46 * 60
_OPEN_PLAY = ("play_06", "play_03", "play_01", "play_05", "play_02", "play_04")


class Format(NamedTuple):
    size: tuple[int, int]
    rate: int


class Scored(NamedTuple):
    clip: str
    after_s: int  # it is put at the first join after this time
    side: int
    shown_after_s: int
    taken_back_after_s: int | None = None


REEL, HALF = Format((640, 360), 25), Format((384, 216), 10)
GOALS = (
    Scored("goal_02", 400, 0, 5),
    Scored("goal_07", 1000, 1, 50),
    Scored("goal_06", 1600, 1, 8, taken_back_after_s=100),
    Scored("goal_03", 2100, 0, 25),
    Scored("goal_04", 2725, 0, 10),  # in added time
)


def events_of(clip: Path) -> Events:
    labels = json.loads(clip.with_suffix(".json").read_text())
    return [(event["kind"], event["time"]) for event in labels.get("events", ())]


def reel(file: Path, clips: Sequence[Path]) -> Events:
    starts = np.cumsum([0, *(_seconds(clip, REEL) for clip in clips)]).tolist()
    if not file.exists():
        _write(file, REEL, ((_pictures(clip, REEL), _sound(clip, REEL)) for clip in clips))
    return [
        (label, at + time) for clip, at in zip(clips, starts, strict=False) for label, time in events_of(clip)
    ]


def half(file: Path) -> list[tuple[float, str, str]]:
    """Returns the goals that stood: when, by whom, and the new score. The graphic is off during a replay."""
    clips, goals, now = list[Path](), list[tuple[float, Scored]](), 0.0
    waiting, fillers = list(GOALS), cycle(_OPEN_PLAY)
    while now < KICKOFF_S + _LENGTH_S:
        goal = waiting.pop(0) if waiting and now >= waiting[0].after_s else None
        clips.append(SHARED / "soccer" / f"{goal.clip if goal else next(fillers)}.mp4")
        if goal:
            goals.append((now + events_of(clips[-1])[0][1], goal))
        now += _seconds(clips[-1], HALF)
    if not file.exists():
        _write(file, HALF, _under_a_graphic(clips, goals))
    stood = [(at, goal) for at, goal in goals if not goal.taken_back_after_s]
    return [(at, TEAMS[goal.side], _score(stood, at + goal.shown_after_s)) for at, goal in stood]


def _score(goals: Sequence[tuple[float, Scored]], time: float) -> str:
    shown = [
        g.side for at, g in goals if at + g.shown_after_s <= time < at + (g.taken_back_after_s or np.inf)
    ]
    return f"{shown.count(0)}-{shown.count(1)}"


def _under_a_graphic(clips: Sequence[Path], goals: Sequence[tuple[float, Scored]]) -> Iterator[tuple]:
    (replayed,) = (at for at, goal in goals if goal.clip == "goal_07")
    decoded, count = {clip: list(_pictures(clip, HALF)) for clip in set(clips)}, 0
    for clip in clips:
        pictures = [picture.copy() for picture in decoded[clip]]
        for picture in pictures:
            time, count = count / HALF.rate, count + 1
            if time >= KICKOFF_S and not replayed + 18 <= time < replayed + 45:
                plate = _plate(int(time - KICKOFF_S), _score(goals, time))
                picture[6 : 6 + len(plate), 8 : 8 + plate.shape[1]] = plate
        yield pictures, _sound(clip, HALF)


@lru_cache(maxsize=1)
def _plate(played: int, score: str) -> np.ndarray:
    """The clock stops at 45:00, and another counts the added time."""
    plate, font = Image.new("RGB", (230, 22), (16, 24, 64)), ImageFont.load_default(15)
    clocks = ["{:02}:{:02}".format(*divmod(seconds, 60)) for seconds in (min(played, 2700), played - 2700)]
    words = {
        6: f"{TEAMS[0]}  {score}  {TEAMS[1]}",
        122: clocks[0],
        178: f"+{clocks[1][1:]}" * (played > 2700),
    }
    for left, text in words.items():
        ImageDraw.Draw(plate).text((left, 2), text, "white", font)
    return np.asarray(plate)


def _write(file: Path, format: Format, parts: Iterable[tuple[Iterable[np.ndarray], np.ndarray]]) -> None:
    with av.open(str(partial := file.with_suffix(".part")), "w", format="matroska") as container:
        video = container.add_stream(
            "libx264", format.rate, {"preset": "ultrafast", "crf": "26", "threads": "1"}
        )
        video.width, video.height = format.size
        audio = container.add_stream("pcm_s16le", _SAMPLE_RATE, layout="mono")
        written, per_frame = 0, _SAMPLE_RATE // format.rate
        for pictures, samples in parts:
            for picture, heard in zip(pictures, samples.reshape(-1, 1, per_frame), strict=True):
                frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                sound = av.AudioFrame.from_ndarray(heard, "s16", "mono")
                frame.pts, sound.pts, sound.sample_rate = written, written * per_frame, _SAMPLE_RATE
                container.mux([*video.encode(frame), *audio.encode(sound)])
                written += 1
        container.mux([*video.encode(None), *audio.encode(None)])
    partial.rename(file)


@cache
def _seconds(clip: Path, format: Format) -> float:
    with av.open(str(clip)) as container:
        video = container.streams.video[0]
        return int(video.duration * video.time_base * format.rate - 1) / format.rate


def _pictures(clip: Path, format: Format) -> Iterator[np.ndarray]:
    """Fitted between black bars."""
    with av.open(str(clip)) as container:
        frames = container.decode(video=0)
        frame = next(frames)
        first, scale = frame.time, min(format.size[0] / frame.width, format.size[1] / frame.height)
        width, height = round(frame.width * scale), round(frame.height * scale)
        left, top = (format.size[0] - width) // 2, (format.size[1] - height) // 2
        for index in range(round(_seconds(clip, format) * format.rate)):
            while frame.time - first < (index - 0.5) / format.rate and (later := next(frames, None)):
                frame = later
            picture = np.zeros((*format.size[::-1], 3), np.uint8)
            picture[top : top + height, left : left + width] = frame.to_ndarray(
                width=width, height=height, format="rgb24", interpolation="AREA"
            )
            yield picture


@cache
def _sound(clip: Path, format: Format) -> np.ndarray:
    samples = np.zeros(round(_seconds(clip, format) * _SAMPLE_RATE), np.int16)
    with av.open(str(clip)) as container:
        if container.streams.audio:
            resampler = av.AudioResampler("s16", "mono", _SAMPLE_RATE)
            parts = (part for frame in container.decode(audio=0) for part in resampler.resample(frame))
            heard = np.hstack([part.to_ndarray()[0] for part in parts])[: len(samples)]
            samples[: len(heard)] = heard
    return samples
