"""`tocai clips` beside ffmpeg, on real broadcasts: frame-exact H.264 clips with stereo AAC.

    python -m benchmarks.clips [ROUNDS]

Each side is timed as whole processes: tocai once for all clips, ffmpeg once for each, two at a time. PSNR is
against the source, frame by frame, so a clip that is a frame off shows there. It needs `ffmpeg`.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from math import log10
from pathlib import Path
from statistics import mean

import av
import numpy as np

import tocai
from benchmarks.harness import SHARED, TOCAI, Cost, print_table, race, run

LENGTH_S = 8
# All have 25 frames a second. The encoder's settings were chosen on other clips: goal_101 and goal_104.
CLIPS = [
    (SHARED / "soccer" / name, start)
    for name, starts in (("play_06.mp4", (3, 19)), ("goal_06.mp4", (1, 7)), ("more/goal_113.mp4", (9, 27)))
    for start in starts
]
FFMPEG = {
    "ffmpeg, its default preset, CRF 22": ["-crf", "22"],
    "ffmpeg, veryfast, CRF 19": ["-preset", "veryfast", "-crf", "19"],
    "ffmpeg, superfast, CRF 20": ["-preset", "superfast", "-crf", "20"],
    "ffmpeg, ultrafast, CRF 20": ["-preset", "ultrafast", "-crf", "20"],
}
QUESTION = "SELECT ?e { ?e tocai:start ?start ; tocai:label ?n FILTER (STRSTARTS(?n, 'clip')) } ORDER BY ?n"


def fill(folder: Path) -> None:
    with tocai.Archive(folder) as archive:
        ids = {}
        for number, (source, start) in enumerate(CLIPS):
            if source not in ids:
                [outcome] = archive.add(source, only=["peaks"])
                ids[source] = outcome.id
            times = {"start": start, "end": start + LENGTH_S}
            archive.edit(ids[source]).add(kind="event", label=f"clip {number}", **times)


def by_ffmpeg(folder: Path, settings: list[str]) -> Cost:
    def cut(number: int) -> None:
        source, start = CLIPS[number]
        stretch = ["-ss", str(start), "-i", source, "-t", str(LENGTH_S)]
        sound = ["-c:a", "aac", "-ac", "2", "-ar", "48000"]
        output = ["-c:v", "libx264", *settings, *sound, "-movflags", "+faststart", folder / f"{number}.mp4"]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *stretch, *output], check=True)

    folder.mkdir(exist_ok=True)
    cpu, started = sum(os.times()[2:4]), time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(cut, range(len(CLIPS))))
    return Cost(time.perf_counter() - started, sum(os.times()[2:4]) - cpu)


def psnrs(source: Path, start: int, clips: list[Path]) -> list[float]:
    """Of each clip's brightness, on every fifth frame. One with too few or too many frames raises."""
    errors = []
    original = (frame for frame in av.open(source).decode(video=0) if frame.time > start - 0.001)
    streams = [islice(original, LENGTH_S * 25), *(av.open(clip).decode(video=0) for clip in clips)]
    for frames in islice(zip(*streams, strict=True), 0, None, 5):
        wanted, *found = (frame.to_ndarray()[: frame.height].astype(np.float32) for frame in frames)
        errors.append([np.square(each - wanted).mean() for each in found])
    return [10 * log10(255**2 / error) for error in np.mean(errors, axis=0)]


def main(rounds: int = 1) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        fill(work / "archive")
        question = ["--sparql", QUESTION, "--before", "0", "--after", "0", "--archive", work / "archive"]
        sides = {"tocai": partial(run, [*TOCAI, "clips", *question, "-o", work / "tocai"])}
        sides |= {name: partial(by_ffmpeg, work / name, settings) for name, settings in FFMPEG.items()}
        costs = race(sides, rounds)
        files = [sorted((work / name).iterdir()) for name in sides]
        scores = [psnrs(*clip, made) for clip, *made in zip(CLIPS, *files, strict=True)]
        rows = [
            (
                *(name, cost.wall_s, cost.cpu_s, cost.wall_s / costs["tocai"].wall_s),
                *(mean(psnr), min(psnr), sum(file.stat().st_size for file in made) / 1e6),
            )
            for (name, cost), made, psnr in zip(costs.items(), files, zip(*scores, strict=True), strict=True)
        ]
    print(f"{len(CLIPS)} clips of {LENGTH_S} s, from 360 to 720 lines\n")
    print_table(["", "Seconds", "CPU seconds", "Against tocai", "PSNR, dB", "Worst clip", "MB"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
