"""The clips of benchmarks/scene_labels.json, and programmes joined from their scenes without encoding any."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from benchmarks.harness import CACHE, SHARED
from tocai.extractors import pretrained
from tocai.extractors.findings import Findings
from tocai.extractors.passes.readings import read_media
from tocai.extractors.picture.features import PictureFeatures, seconds_of
from tocai.extractors.picture.key_frames import jpeg_of
from tocai.extractors.picture.looks import with_looks
from tocai.extractors.picture.pixels import luminance
from tocai.extractors.recipes import choose_settings
from tocai.model import Analysis, Description, Segment, Span
from tocai.model.embeddings import packed
from tocai.model.views import PICTURES, Views

CLIPS = json.loads(Path(__file__).with_name("scene_labels.json").read_text())["clips"]
SAME_FILM = ("bbb", "sintel", "tos")  # how the names of their excerpts begin

Sounds = list[tuple[str, Fraction]]  # each class, and how long it lasts


class Take(NamedTuple):
    """A shot, with times from its own start."""

    shot: Segment
    times: np.ndarray
    samples: np.ndarray
    jpeg: bytes
    sounds: Sounds


class Joined(NamedTuple):
    kind: str
    known: Analysis
    firsts: list[int]  # the first shot of each scene


def path_of(name: str) -> Path:
    return (CACHE if "package" in CLIPS[name] else SHARED) / name


def clips_of(part: str) -> list[str]:
    return [name for name, labels in CLIPS.items() if labels["part"] == part and path_of(name).exists()]


def joined(names: Sequence[str], count: int, *, pictures: bool = False) -> Iterator[Joined]:
    """One to three scenes with plain cuts between them, and with their own sound, another or none."""
    scenes = [(_film(name), takes) for name in names for takes in _scenes(name)]
    if len({film for film, _ in scenes}) == len(scenes):
        raise SystemExit(f"no film has two scenes to join; put the clips with a `package` under {CACHE}")
    for number in range(count):
        chance, is_monochrome, is_one_film = random.Random(number), number % 3 == 2, number % 5 >= 3
        length = 2 if is_one_film else chance.choice([1, 2, 2, 3])
        while True:
            chosen = chance.choices(scenes, [len(takes) ** 0.7 for _, takes in scenes], k=length)
            films, runs = zip(*chosen, strict=True)
            if len(set(map(id, runs))) == length and len(set(films)) == (1 if is_one_film else length):
                break
        sound = chance.choice(["own", "own", "own", "changing", "speech", "music", None])
        runs = [_some(run, chance) for run in runs]
        if sound == "changing":
            heard = _changing(chance)
            runs = [[take._replace(sounds=heard(take.shot.span.duration)) for take in run] for run in runs]
        elif sound != "own":
            runs = [[_with_sound(take, sound) for take in run] for run in runs]
        if is_monochrome:
            runs = [list(map(_in_monochrome, run)) for run in runs]
        kind = ("One film" if is_one_film else "Several films") + ", black and white" * is_monochrome
        yield _programme(kind, runs, pictures)


def _film(name: str) -> str:
    return next((film for film in SAME_FILM if Path(name).name.startswith(film)), name)


def _some(takes: list[Take], chance: random.Random) -> list[Take]:
    count = chance.choice([chance.randint(5, 12), len(takes)])
    first = chance.randint(0, max(len(takes) - count, 0))
    return takes[first : first + count]


def _with_sound(take: Take, sound: str | None) -> Take:
    return take._replace(sounds=[(sound, take.shot.span.duration)] if sound else [])


def _changing(chance: random.Random) -> Callable[[Fraction], Sounds]:
    """The next stretch of a sound in which speech and music take turns, whatever the picture does."""
    classes, left = cycle(chance.sample(["speech", "music"], 2)), Fraction(0)
    label = ""

    def heard(seconds: Fraction) -> Sounds:
        nonlocal label, left
        sounds = []
        while seconds:
            if not left:
                label, left = next(classes), Fraction(chance.randint(5, 40))
            sounds.append((label, part := min(left, seconds)))
            left, seconds = left - part, seconds - part
        return sounds

    return heard


def _in_monochrome(take: Take) -> Take:
    shot = replace(take.shot, monochrome=True)
    return take._replace(shot=shot, samples=_grey(take.samples), jpeg=_grey_jpeg(take.jpeg))


def _grey(pixels: np.ndarray) -> np.ndarray:
    return luminance(pixels).round().astype(np.uint8)[..., None].repeat(3, axis=-1)


@cache
def _grey_jpeg(jpeg: bytes) -> bytes:
    return jpeg_of(_grey(_pixels(jpeg)))


def _pixels(jpeg: bytes) -> np.ndarray:
    return av.CodecContext.create("mjpeg", "r").decode(av.Packet(jpeg))[0].to_ndarray(format="rgb24")


@cache
def _embedding(jpeg: bytes) -> bytes:
    from tocai.extractors.views.siglip import Siglip

    [vectors] = pretrained.load(PICTURES, choose_settings(None), Siglip).of_pictures(iter([_pixels(jpeg)]))
    return packed(vectors, np.zeros(1)).tobytes()


def _programme(kind: str, runs: Sequence[Sequence[Take]], pictures: bool) -> Joined:
    takes, shots, audio, start = [take for run in runs for take in run], [], [], Fraction(0)
    for take in takes:
        span = Span(start, start + take.shot.span.duration)
        shots.append(replace(take.shot, id=f"s{len(shots)}", span=span, key_frame=start))
        for label, seconds in take.sounds:
            audio.append(Segment(f"a{len(audio)}", "audio", Span(start, start + seconds), label))
            start += seconds
        start = span.end
    spans, views = seconds_of(shots), None
    times = np.concatenate([take.times + at for take, at in zip(takes, spans[:, 0], strict=True)])
    samples = np.concatenate([take.samples for take in takes])
    shots = with_looks(shots, PictureFeatures(times, samples, np.empty((0, 2)), np.empty((0, 4)), (), 16 / 9))
    if pictures:
        moments = (spans @ [[1000, 500, 0], [0, 500, 1000]]).astype("<i8")
        views = Views("", "", moments.tobytes(), b"".join(_embedding(take.jpeg) for take in takes))
    jpegs = {shot.key_frame: take.jpeg for shot, take in zip(shots, takes, strict=True)}
    firsts = np.cumsum([0, *map(len, runs[:-1])]).tolist()
    return Joined(kind, Analysis(Description(segments=(*shots, *audio)), jpegs, views), firsts)


@cache
def _scenes(name: str) -> list[list[Take]]:
    if not (stretches := CLIPS[name].get("scenes")):
        return []
    readings = read_media(path_of(name), {"picture", "sound"}, workers=1, progress=None, sha256=None)
    found = Findings(readings, choose_settings(None), {}, lambda _: None)

    def take_of(shot: Segment) -> Take:
        picture, span = found.video.picture, shot.span
        rows = picture.rows_of(span)
        sounds = [(each.label, shared) for each in found["audio"] if (shared := each.span.shared(span))]
        times = (picture.times[rows] - float(span.start)).clip(min=0)
        return Take(shot, times, np.array(picture.samples[rows]), found.thumbnails[shot.key_frame], sounds)

    return [
        [take_of(shot) for shot in found["shots"] if start < (shot.span.start + shot.span.end) / 2 < end]
        for start, end in stretches
    ]
