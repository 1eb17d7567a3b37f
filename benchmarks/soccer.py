"""Soccer events found, missed and invented: in clips and reels, rendered matches, or SoccerNet's video."""

import argparse
import random
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path

from benchmarks import soccer_reels, soccernet
from benchmarks.harness import CACHE, SHARED, print_table
from benchmarks.soccernet import Events
from tocai.api.demo.programme import render_match
from tocai.extractors.analysis import analyze_media
from tocai.model import LABELS, Segment
from tocai.model.match_clock import kickoffs_of

TOLERANCE_S = 3
SET_ASIDE = ("goal_101", "goal_107", "goal_110", "amateur_04", "play_104")
ENDING_EARLY = ("goal_104", "goal_107", "goal_110", "amateur_01", "amateur_04")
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
        for clip in set(folder.glob(f"{labels.stem}.*")) - {labels}:
            yield clip, soccer_reels.events_of(clip)


def clips(*, set_aside: bool) -> Iterator[tuple[Path, Events]]:
    every = chain(labelled(SHARED / "soccer"), labelled(SHARED / "soccer" / "more"))
    return (clip for clip in every if (clip[0].stem in SET_ASIDE) == set_aside)


def reels(*, with_play: bool) -> Iterator[tuple[Path, Events]]:
    """Of the broadcast clips, less those that end within a few seconds of their goal."""
    chosen = [
        clip
        for clip, events in chain(clips(set_aside=False), clips(set_aside=True))
        if (events or with_play) and clip.stem not in ENDING_EARLY
    ]
    random.Random(0).shuffle(chosen)
    file = CACHE / "soccer" / f"reel-{len(chosen)}.mkv"
    yield file, soccer_reels.reel(file, chosen)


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


def print_half() -> None:
    true = soccer_reels.half(file := CACHE / "soccer" / "half.mkv")
    description = analyze_media(file, genre="soccer", with_layers="screen-text").description
    goals = (event for event in description.of_kind("event") if event.label == "goal")
    rows = [("found", goal.span.start + 1, goal.team, goal.score, goal.match_minute) for goal in goals]
    rows += [("true", *goal, "") for goal in true]
    rows += [("found", time, "kick-off", "", "") for time in kickoffs_of(description).values()]
    rows += [("true", soccer_reels.KICKOFF_S, "kick-off", "", "")]
    ordered = [(source, f"{float(at):.1f}", *rest) for source, at, *rest in sorted(rows, key=itemgetter(1))]
    print_table(("", "Seconds", "Team", "Score", "Minute"), ordered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soccernet", type=Path, metavar="FOLDER", help="score these matches instead")
    parser.add_argument("--half", action="store_true", help="analyse the assembled half instead")
    parser.add_argument("--with", dest="layers", metavar="LAYERS", help="optional layers, or all")
    options = parser.parse_args()
    (CACHE / "soccer").mkdir(parents=True, exist_ok=True)
    if options.half:
        print_half()
        return
    sets = {
        "Clips, set aside": clips(set_aside=True),
        "Clips, tuned on": clips(set_aside=False),
        "A reel of goals": reels(with_play=False),
        "A reel of goals and play": reels(with_play=True),
        **{name: altered(name) for name in ALTERATIONS},
        "Other video": labelled(SHARED / "video"),
        "Rendered matches": rendered(6),
    }
    if options.soccernet:
        sets = {"SoccerNet": soccernet.halves(options.soccernet)}
    rows = []
    for name, programmes in sets.items():
        counts, files = Counter(), 0
        for file, true in programmes:
            description = analyze_media(file, genre="soccer", with_layers=options.layers).description
            counts += score(description.of_kind("event"), true)
            files += 1
        for label in LABELS["event"]:
            outcomes = [counts[label, outcome] for outcome in ("found", "missed", "false")]
            if label == "goal" or any(outcomes):
                rows.append((name, files, label, *outcomes))
    print_table(("Set", "Files", "Event", f"Found within {TOLERANCE_S} s", "Missed", "False"), rows)


if __name__ == "__main__":
    main()
