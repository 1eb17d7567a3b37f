"""Reads SoccerNet's label files, for those who have that data.

A match's folder holds `Labels-v2.json` (or the first edition's `Labels.json`) and a video for each half, such
as `1_720p.mkv` and `2_720p.mkv`, or `1_224p.mkv`, or `1.mkv`.
"""

import json
from collections.abc import Iterator
from pathlib import Path

LABELS = {"goal": "goal", "soccer-ball": "goal", "corner": "corner", "penalty": "penalty"}

Events = list[tuple[str, float]]  # a label and its time in seconds


def read_labels(file: Path) -> dict[int, Events]:
    """The events of each half. Those that the broadcast did not show are left out."""
    halves: dict[int, Events] = {1: [], 2: []}
    for note in json.loads(file.read_bytes())["annotations"]:
        label = LABELS.get(note["label"].lower())
        if label and note.get("visibility") != "not shown":
            half, clock = note["gameTime"].split("-")
            minutes, seconds = map(int, clock.split(":"))
            time = int(note["position"]) / 1000 if "position" in note else 60.0 * minutes + seconds
            halves.setdefault(int(half), []).append((label, time))
    return halves


def halves(root: Path) -> Iterator[tuple[Path, Events]]:
    """Each half under a folder that has both video and labels."""
    files = {file.parent: file for name in ("Labels.json", "Labels-v2.json") for file in root.rglob(name)}
    for folder, file in sorted(files.items()):
        for half, events in read_labels(file).items():
            videos = (folder / f"{half}{size}.mkv" for size in ("_224p", "_720p", ""))
            if video := next(filter(Path.exists, videos), None):
                yield video, events
