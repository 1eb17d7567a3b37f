"""Soccer events found, missed and invented: on real clips, on rendered matches, or on SoccerNet."""

import argparse
import json
import random
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import soccernet
from benchmarks.harness import CACHE, SHARED, print_table
from benchmarks.soccernet import Events
from tocai.api.demo.programme import render_match
from tocai.extractors.analysis import analyze_media
from tocai.model import LABELS, Segment

TOLERANCE_S = 3
PASSAGES = (("goal", "replay"), ("miss",), ("miss", "replay"), ("foul",), ("corner",), ("penalty",))

_H264 = "-c:v libx264 -preset ultrafast"
ALTERATIONS = {  # how many times as fast each plays, and FFmpeg's options
    "Mirrored, cropped to 4:3, MPEG-2": (
        1,
        "-vf hflip,crop=ih*4/3:ih,scale=352:288,fps=25 -c:v mpeg2video -q:v 5",
    ),
    "A fifth faster": (1.2, f"-vf setpts=PTS/1.2,fps=25 -af atempo=1.2 {_H264}"),
    "Dull, 144 lines, 15 frames a second, no sound": (
        1,
        f"-vf hue=s=0.6,eq=brightness=-0.06,scale=256:144,fps=15 -an {_H264}",
    ),
}


def score(found: Iterable[Segment], true: Events) -> Counter:
    """Counts by label and outcome. An event is right when all of it lies near an unclaimed true one."""
    counts, unclaimed = Counter(), list(true)
    for event in found:
        earliest, latest = event.span.end - TOLERANCE_S, event.span.start + TOLERANCE_S
        near = [
            (label, time) for label, time in unclaimed if label == event.label and earliest <= time <= latest
        ]
        counts[event.label, "found" if near else "false"] += 1
        if near:
            unclaimed.remove(near[0])
    return counts + Counter((label, "missed") for label, _ in unclaimed)


def labelled(folder: Path) -> Iterator[tuple[Path, Events]]:
    for labels in sorted(folder.glob("*.json")):
        events = json.loads(labels.read_text()).get("events", ())
        for clip in set(folder.glob(f"{labels.stem}.*")) - {labels}:
            yield clip, [(event["kind"], event["time"]) for event in events]


def altered(name: str) -> Iterator[tuple[Path, Events]]:
    speed, options = ALTERATIONS[name]
    for clip, events in labelled(SHARED / "soccer"):
        if not (file := CACHE / "soccer" / f"{clip.stem}-{list(ALTERATIONS).index(name)}.mkv").exists():
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", clip, *options.split(), "-c:a", "flac", file], check=True
            )
        yield file, [(label, time / speed) for label, time in events]


def rendered(count: int) -> Iterator[tuple[Path, Events]]:
    """Each match holds every passage once, in its own order, with open play between."""
    for seed in range(count):
        passages = random.Random(seed).sample(PASSAGES, len(PASSAGES))
        plays = [play for passage in passages for play in (*passage, "midfield")]
        file, rate = CACHE / "soccer" / f"{seed}.mp4", (25, 30, 15)[seed % 3]
        truth = render_match(
            file, ["midfield", *plays], size=(384, 216), rate=rate, leftward=seed % 2 == 1, seed=seed
        )
        yield file, list(truth.events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soccernet", type=Path, metavar="FOLDER", help="score these matches instead")
    folder = parser.parse_args().soccernet
    (CACHE / "soccer").mkdir(parents=True, exist_ok=True)
    sets = {
        "Broadcast clips": labelled(SHARED / "soccer"),
        **{name: altered(name) for name in ALTERATIONS},
        "Other video": labelled(SHARED / "video"),
        "Rendered matches": rendered(6),
    }
    rows = []
    for name, programmes in ({"SoccerNet": soccernet.halves(folder)} if folder else sets).items():
        counts, files = Counter(), 0
        for file, true in programmes:
            counts += score(analyze_media(file, genre="soccer").description.of_kind("event"), true)
            files += 1
        for label in LABELS["event"]:
            outcomes = [counts[label, outcome] for outcome in ("found", "missed", "false")]
            if label == "goal" or any(outcomes):
                rows.append((name, files, label, *outcomes))
    print_table(("Set", "Files", "Event", f"Found within {TOLERANCE_S} s", "Missed", "False"), rows)


if __name__ == "__main__":
    main()
