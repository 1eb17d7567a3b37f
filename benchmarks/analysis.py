"""The whole analysis beside PySceneDetect, FFmpeg and its own decoding alone, as whole processes.

    python -m benchmarks.analysis [speed] [memory] [--rounds N] [--clips NAME,...]

Needs the `ffmpeg` program, to make the files once and as a peer.
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import CACHE, SHARED, TOCAI, print_table, race, run
from tocai.extractors.analysis import analyze_media
from tocai.extractors.passes.stream_decoding import StreamDecoder

_FILM, _BATTLE = SHARED / "video" / "bbb_middle.mp4", SHARED / "video" / "tos_battle.webm"
_AAC = "-c:a aac -b:a 128k -ar 48000 -ac 2"
_X264 = f"-c:v libx264 -preset veryfast -b:v 3M -pix_fmt yuv420p {_AAC}"
_PAL = "-vf scale=720:576,fps=50,tinterlace=interleave_top,setfield=tff -flags +ildct+ilme -aspect 16:9"
# The file's name, its source, its seconds and how it is encoded.
CLIPS = {
    "720p.mp4": (_FILM, 300, _X264),
    "576i.ts": (_FILM, 300, f"{_PAL} -c:v mpeg2video -b:v 5M -g 12 -bf 2 -c:a mp2 -b:a 192k -ar 48000 -ac 2"),
    "720p-default.mp4": (_FILM, 60, f"-c:v libx264 {_AAC}"),
    "720p-no-b-frames.mp4": (_FILM, 60, f"{_X264} -bf 0"),
    "10s.mp4": (_FILM, 10, _X264),
    "1080p-hevc.mp4": (_BATTLE, 30, f"-s 1920x1080 -c:v libx265 -preset ultrafast -b:v 4M {_AAC}"),
    "1080p-prores.mov": (_BATTLE, 20, "-s 1920x1080 -c:v prores -profile:v 2 -c:a pcm_s24le"),
}


def made(name: str, source: Path, seconds: int, options: str) -> Path:
    path = CACHE / "media" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_stem("draft")
        command = ["ffmpeg", "-v", "error", "-y", "-stream_loop", "-1", "-i", source, "-t", str(seconds)]
        subprocess.run([*command, *options.split(), draft], check=True, capture_output=True)
        draft.replace(path)
    return path


def clip(name: str) -> Path:
    return made(name, *CLIPS[name])


def decoding_plan(path: Path) -> Path:
    """What an analysis decodes and what it passes over, written down for `bare_decoding`."""
    runs, frames = [], StreamDecoder.frames

    def noted(decoder, packets, wanted, flush=True):
        runs.append(noting := [])

        def choices():
            for packet, want in zip(packets, wanted, strict=True):
                noting.append((packet.pts, want))
                yield want

        return frames(decoder, packets, choices(), flush)

    with patch.object(StreamDecoder, "frames", noted):
        analyze_media(path, only="transitions")
    plan = CACHE / f"{path.name}.plan.json"
    plan.write_text(json.dumps(runs))
    return plan


def speed(names: list[str], rounds: int) -> None:
    rows = []
    for name in names:
        path = clip(name)
        commands = {
            "tocai": [*TOCAI, "analyze", path],
            "peer": [sys.executable, "-m", "scenedetect", "-q", "-i", path, "detect-adaptive"],
            "ffmpeg": ["ffmpeg", "-nostdin", "-v", "error", "-i", path, "-f", "null", "-"],
            "floor": [sys.executable, "-m", "benchmarks.bare_decoding", path, decoding_plan(path)],
        }
        costs = race({side: partial(run, command) for side, command in commands.items()}, rounds)
        cells = [f"{cost.wall_s:.2f} ({cost.cpu_s:.2f})" for cost in costs.values()]
        ours, peer, floor = (costs[side].wall_s for side in ("tocai", "peer", "floor"))
        rows.append([name, CLIPS[name][1], *cells, f"{peer / ours:.2f}x", f"{ours / floor:.2f}x"])
    sides = ("`tocai analyze`", "`scenedetect detect-adaptive`", "`ffmpeg -f null`", "Its decoding alone")
    ratios = ("Speed-up", "Over its decoding")
    print_table(["File", "Seconds", *(f"{side}, s (CPU s)" for side in sides), *ratios], rows)


def memory(names: list[str]) -> None:
    rows = []
    for name in names:
        paths = clip(name), made(f"tenfold-{name}", clip(name), 10 * CLIPS[name][1], "-c copy")
        costs = [run([*TOCAI, "analyze", path], memory=True) for path in paths]
        rows.append([name, *(cost.memory_mb for cost in costs), costs[1].cpu_s / costs[0].cpu_s])
    print_table(["File", "Peak MB", "Peak MB at ten times the length", "CPU time grows by"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["speed", "memory"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--clips", type=lambda names: names.split(","))
    arguments = parser.parse_args()
    if "speed" in arguments.parts:
        speed(arguments.clips or list(CLIPS), arguments.rounds)
    if "memory" in arguments.parts:
        memory(arguments.clips or list(CLIPS)[:2])


if __name__ == "__main__":
    main()
