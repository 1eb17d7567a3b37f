"""An hour of audio alone: the whole analysis beside decoding and resampling it, as whole processes."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import CACHE, SHARED, TOCAI, print_table, race, run

FORMATS = {
    "mp3": "-ar 44100 -b:a 128k -compression_level 9",
    "m4a": "-ar 48000 -b:a 128k -aac_coder fast",
    "flac": "-ar 48000 -sample_fmt s16",
    "wav": "-ar 48000",
}
PYAV = """import av, sys
resampler = av.AudioResampler("flt", "mono", 16000)
for frame in av.open(sys.argv[1]).decode(audio=0):
    resampler.resample(frame)"""
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-y"]


def recording(suffix: str, minutes: int) -> Path:
    """A film's stereo sound, encoded once and repeated."""
    path = CACHE / f"sound-{minutes}.{suffix}"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        once, copied = path.with_stem("sound-once"), "flac" not in suffix
        film = SHARED / "video/bbb_middle.mp4"
        subprocess.run([*FFMPEG, "-i", film, "-vn", "-ac", "2", *FORMATS[suffix].split(), once], check=True)
        looped = ["-stream_loop", "-1", "-i", once, "-t", str(60 * minutes), *(["-c", "copy"] * copied)]
        subprocess.run([*FFMPEG, *looped, path], check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(FORMATS))
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    def row(suffix: str) -> list[object]:
        path = recording(suffix, options.minutes)
        commands = {
            "tocai": [*TOCAI, "analyze", path],
            "PyAV": [sys.executable, "-c", PYAV, path],
            "ffmpeg": [*FFMPEG, "-i", path, "-ac", "1", "-ar", "16000", "-f", "null", "-"],
        }
        ours, *peers = race(
            {name: partial(run, words) for name, words in commands.items()}, options.rounds
        ).values()
        times = [f"{cost.wall_s:.2f} ({cost.cpu_s:.2f})" for cost in (ours, *peers)]
        memory_mb = run(commands["tocai"], memory=True).memory_mb
        return [
            suffix,
            *times,
            *(f"{ours.wall_s / p.wall_s:.2f} ({ours.cpu_s / p.cpu_s:.2f})" for p in peers),
            memory_mb,
        ]

    header = ["Format", "tocai, s (CPU)", "PyAV", "ffmpeg", "Over PyAV", "Over ffmpeg", "Memory, MB"]
    print_table(header, map(row, options.formats))


if __name__ == "__main__":
    main()
