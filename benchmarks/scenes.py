"""Scene types on programmes assembled from real shots and sound."""

import argparse
import json
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

from benchmarks.harness import CACHE, SHARED, print_table
from tocai.extractors.analysis import analyze_media
from tocai.model import LABELS, Segment, Span

RATE, SAMPLE_RATE, SIZE = 24, 16_000, (192, 108)
SHOT_FRAMES = 48
# No two of these hold the same footage.
CLIPS = ("bbb_middle.mp4", "bbb_apple.mp4", "bbb_opening.mp4", "bbb_revenge.mp4", "cityCC0.mpg")
CLIPS += ("oa4_launch.webm", "nasa_13013.mp4", "tos_battle.webm", "tos_vp9.webm", "llama_av1.webm")
# Each type's classes of sound and patterns of shots.
RECIPES = {
    "dialogue": [("speech", pattern) for pattern in ("ABABAB", "ABABABAB", "CABABAB", "ABCABCAB")],
    "story": [("speech", pattern) for pattern in ("ABCADEFAG", "ABACADA", "ABCADEA")],
    "action": [(sound, pattern) for sound in ("music", "other") for pattern in ("ABCDEF", "ABCDEFGH")],
    "generic": [("music", "ABABAB"), ("other", "ABCABC"), ("speech", "ABCDEF")],
}


def assemble(file: Path, types: list[str], chance: random.Random) -> list[Span]:
    """Write a programme and return its scenes' spans. A look that returns shows another part of its shot."""
    unused = chance.sample(_shots(), len(_shots()))
    pictures, sounds, ends = [], [], [Fraction(0)]
    for kind in types:
        sound, pattern = chance.choice(RECIPES[kind])
        sources = {letter: unused.pop() for letter in sorted(set(pattern))}
        for letter in pattern:
            first = chance.randrange(min(len(sources[letter]) - SHOT_FRAMES, SHOT_FRAMES) + 1)
            pictures += list(sources[letter][first : first + SHOT_FRAMES])
        sounds.append(_sound(sound, len(pattern) * SHOT_FRAMES * SAMPLE_RATE // RATE, chance))
        ends.append(Fraction(len(pictures), RATE))
    _write(file, pictures, np.concatenate(sounds))
    return [Span(*pair) for pair in pairwise(ends)]


def _write(file: Path, pictures: list[np.ndarray], samples: np.ndarray) -> None:
    with av.open(str(file), "w") as container:
        video = container.add_stream("libx264", RATE, {"preset": "ultrafast", "threads": "1"})
        video.width, video.height = SIZE
        audio = container.add_stream("flac", SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*audio.encode(frame), *audio.encode(None)])
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
        container.mux(video.encode(None))


def type_at(scenes: tuple[Segment, ...], span: Span) -> str:
    """The type of the scene found that covers most of a span."""
    return max(scenes, key=lambda scene: scene.span.shared(span)).label


@cache
def _shots() -> list[np.ndarray]:
    shots = []
    for name in CLIPS:
        clip = SHARED / "video" / name
        if not (kept := CACHE / "scenes" / f"{clip.stem}.npy").exists():
            with av.open(str(clip)) as container:
                frames = container.decode(video=0)
                np.save(
                    kept,
                    [frame.reformat(*SIZE, "yuv420p", interpolation="AREA").to_ndarray() for frame in frames],
                )
        frames, labels = np.load(kept, mmap_mode="r"), json.loads(clip.with_suffix(".json").read_text())
        breaks = sorted([[part["start"], part["end"]] for part in labels["transitions"]] + labels["ignore"])
        for (_, start), (end, _) in pairwise([(0, 0), *breaks, (len(frames), 0)]):
            if end - start >= SHOT_FRAMES + 12:
                shots.append(frames[start + 1 : end - 1])
    return shots


def _sound(kind: str, count: int, chance: random.Random) -> np.ndarray:
    files, parts = sorted((SHARED / "audio" / kind).iterdir()), []
    while sum(map(len, parts)) < count:
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        with av.open(str(chance.choice(files))) as container:
            for frame in container.decode(audio=0):
                parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
                if frame.time * SAMPLE_RATE > count:
                    break
    return np.concatenate(parts)[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="0 made the programmes that were tuned on")
    parser.add_argument("--programmes", type=int, default=40, help="of each length")
    options = parser.parse_args()
    (CACHE / "scenes").mkdir(parents=True, exist_ok=True)
    types, confusion, rows = LABELS["scene"], Counter(), []
    for length in (1, 3):
        right = exact = 0
        for number in range(options.programmes):
            chance = random.Random(f"{options.seed} {length} {number}")
            wanted = [types[number % len(types)]] if length == 1 else chance.sample(types, length)
            file = CACHE / "scenes" / f"{options.seed}-{length}-{number}.mkv"
            spans = assemble(file, wanted, chance)
            scenes = analyze_media(file, only="scenes", workers=1).description.of_kind("scene")
            found = [type_at(scenes, span) for span in spans]
            confusion.update(zip(wanted, found, strict=True))
            right += found == wanted
            exact += sum(any(_same(scene.span, span) for scene in scenes) for span in spans)
        rows.append((length, f"{right} of {options.programmes}", f"{exact} of {length * options.programmes}"))
    print_table(
        ("Scenes in a programme", "Programmes with every type right", "Scenes with both ends right"), rows
    )
    print_table(
        ("True type", *types), [(true, *(confusion[true, found] for found in types)) for true in types]
    )


def _same(one: Span, other: Span) -> bool:
    return max(abs(one.start - other.start), abs(one.end - other.end)) < 0.5


if __name__ == "__main__":
    main()
