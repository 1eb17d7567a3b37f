"""Soccer events found, missed and invented: on real clips, on rendered matches, or on SoccerNet."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import soccernet
from benchmarks.harness import CACHE, SHARED, print_table
from benchmarks.soccernet import Events
from tocai.api.demo_programme import render_match
from tocai.extractors.analysis import analyze_media
from tocai.model import LABELS, Segment

TOLERANCE_S = 3
PASSAGES = (("goal", "replay"), ("miss",), ("miss", "replay"), ("foul",), ("corner",), ("penalty",))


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


def rendered(count: int) -> Iterator[tuple[Path, Events]]:
    """Each match holds every passage once, in its own order, with open play between."""
    (CACHE / "soccer").mkdir(parents=True, exist_ok=True)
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
    sets = {"Broadcast clips": labelled(SHARED / "soccer"), "Other video": labelled(SHARED / "video")}
    sets = {"SoccerNet": soccernet.halves(folder)} if folder else sets | {"Rendered matches": rendered(6)}
    rows = []
    for name, programmes in sets.items():
        counts, files = Counter(), 0
        for file, true in programmes:
            counts += score(analyze_media(file, genre="soccer").description.of_kind("event"), true)
            files += 1
        for label in LABELS["event"]:
            rows.append(
                (name, files, label, *(counts[label, outcome] for outcome in ("found", "missed", "false")))
            )
    print_table(("Set", "Files", "Event", f"Found within {TOLERANCE_S} s", "Missed", "False"), rows)


if __name__ == "__main__":
    main()
