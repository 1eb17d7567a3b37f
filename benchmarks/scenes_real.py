"""Scene boundaries, looks and colour names on real clips, against benchmarks/scene_labels.json."""

import argparse
import json
from collections import Counter
from itertools import combinations
from pathlib import Path

from matplotlib.colors import XKCD_COLORS

from benchmarks.harness import SHARED, print_table
from tocai.extractors.analysis import analyze_media
from tocai.model import Description
from tocai.model.colour_names import COLOUR_NAMES, colour_name

CLIPS = json.loads(Path(__file__).with_name("scene_labels.json").read_text())["clips"]
NEAR_S, NEAR_SHOTS = 2, 24


def scored(description: Description, labels: dict) -> Counter:
    shots, counts = description.of_kind("shot"), Counter()

    def shot_at(time):
        return next(shot for shot in shots if shot.span.end > time)

    def is_near(time, others):
        return any(abs(time - other) <= NEAR_S for other in others)

    if (true := labels.get("boundaries")) is not None:
        found = [scene.span.start for scene in description.of_kind("scene")[1:]]
        counts["boundaries"] = len(true)
        counts["found"] = sum(is_near(time, found) for time in true)
        counts["false"] = sum(not is_near(time, true + labels["doubtful"]) for time in found)
    set_ups = {shot_at(time).id: name for name, times in labels["set-ups"].items() for time in times}
    for (first, one), (second, other) in combinations(enumerate(shots), 2):
        names = set_ups.get(one.id), set_ups.get(other.id)
        is_same = all(names) and names[0] == names[1]
        if second - first <= NEAR_SHOTS and (is_same or not (all(names) and names[0][0] == names[1][0])):
            counts["returns" if is_same else "others"] += 1
            counts["returns joined" if is_same else "others joined"] += one.look == other.look
    for names, times in labels["colours"].items():
        kind = "monochrome" if names == "monochrome" else "colours"
        counts[kind] += len(times)
        counts[f"{kind} right"] += sum(shot_at(time).colour in names.split("/") for time in times)
    return counts


def row(part: str, counts: Counter) -> tuple:
    def of(some, whole):
        return f"{counts[some]} of {counts[whole]}"

    return (
        *(part, of("found", "boundaries"), counts["false"]),
        *(of("returns joined", "returns"), of("others joined", "others")),
        *(of("colours right", "colours"), of("monochrome right", "monochrome")),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--with", dest="layers", help="optional layers, such as `all`")
    layers, totals = parser.parse_args().layers, {"tuning": Counter(), "set aside": Counter()}
    for name, labels in CLIPS.items():
        description = analyze_media(SHARED / name, only="scenes,shots", with_layers=layers).description
        totals[labels["part"]].update(scored(description, labels))
    columns = (
        "Clips",
        "Boundaries",
        "False",
        "Returns to a set-up",
        "Set-ups confused",
        "Colours",
        "Monochrome",
    )
    print_table(columns, [row(*each) for each in totals.items()])
    named = [(name[5:].split(), rgb) for name, rgb in sorted(XKCD_COLORS.items())]
    set_aside = [(words, rgb) for words, rgb in named if words[-1] in COLOUR_NAMES][1::2]
    right = sum(colour_name(tuple(bytes.fromhex(rgb[1:]))) in words for words, rgb in set_aside)
    print(f"xkcd survey, the half set aside: {right} of {len(set_aside)} get a word of their name")


if __name__ == "__main__":
    main()
