"""Scenes, looks and colour names on real clips, alone and joined, against benchmarks/scene_labels.json."""

import argparse
from collections import Counter, defaultdict
from itertools import combinations

from matplotlib.colors import XKCD_COLORS

from benchmarks.harness import print_table
from benchmarks.scene_clips import CLIPS, clips_of, joined, path_of
from tocai.extractors.analysis import analyze_media
from tocai.extractors.scenes.grouping import find_scenes
from tocai.model import Description
from tocai.model.colour_names import COLOUR_NAMES, colour_name

PARTS = ("tuning", "set aside")
NEAR_S, NEAR_SHOTS = 2, 24
JOINED = 300


def boundaries(found: list, true: list, doubtful: list) -> Counter:
    def is_near(time, others):
        return any(abs(time - other) <= NEAR_S for other in others)

    return Counter(
        boundaries=len(true),
        found=sum(is_near(time, found) for time in true),
        false=sum(not is_near(time, true + doubtful) for time in found),
    )


def scored(description: Description, labels: dict) -> Counter:
    shots, counts = description.of_kind("shot"), Counter()

    def shot_at(time):
        return next(shot for shot in shots if shot.span.end > time)

    scenes = description.of_kind("scene")
    if (true := labels.get("boundaries")) is not None:
        counts += boundaries([scene.span.start for scene in scenes[1:]], true, labels["doubtful"])
    talks = labels.get("dialogues", [])
    called = [(scene.span.start + scene.span.end) / 2 for scene in scenes if scene.label == "dialogue"]
    counts["dialogues"] = len(talks)
    counts["dialogues found"] = sum(any(start < time < end for time in called) for start, end in talks)
    counts["dialogues false"] = sum(not any(start < time < end for start, end in talks) for time in called)
    set_ups = {shot_at(time).id: name for name, times in labels.get("set-ups", {}).items() for time in times}
    for (first, one), (second, other) in combinations(enumerate(shots if "set-ups" in labels else ()), 2):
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
        *(of("dialogues found", "dialogues"), counts["dialogues false"]),
        *(of("returns joined", "returns"), of("others joined", "others")),
        *(of("colours right", "colours"), of("monochrome right", "monochrome")),
    )


def joined_rows(part: str, *, pictures: bool) -> list[tuple]:
    totals = defaultdict(Counter)
    for kind, known, firsts in joined(clips_of(part), JOINED, pictures=pictures):
        scenes, shots = find_scenes(known)
        true = [shots[first].span.start for first in firsts[1:]]
        totals[kind] += boundaries([scene.span.start for scene in scenes[1:]], true, [])
    return [
        (part, kind, f"{n['found']} of {n['boundaries']}", n["false"]) for kind, n in sorted(totals.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--with", dest="layers", help="optional layers, such as `all`")
    layers, totals = parser.parse_args().layers, defaultdict(Counter)
    for part in PARTS:
        for name in clips_of(part):
            description = analyze_media(path_of(name), only="scenes,shots", with_layers=layers).description
            totals[part].update(scored(description, CLIPS[name]))
    columns = (
        "Clips",
        "Boundaries",
        "False",
        "Dialogues",
        "False",
        "Returns to a set-up",
        "Set-ups confused",
        "Colours",
        "Monochrome",
    )
    print_table(columns, [row(*each) for each in totals.items()])
    pictures = layers is not None and not {"all", "pictures"}.isdisjoint(layers.split(","))
    rows = [each for part in PARTS for each in joined_rows(part, pictures=pictures)]
    print_table(("Clips", "Scenes joined from", "Boundaries", "False"), rows)
    named = [(name[5:].split(), rgb) for name, rgb in sorted(XKCD_COLORS.items())]
    set_aside = [(words, rgb) for words, rgb in named if words[-1] in COLOUR_NAMES][1::2]
    right = sum(colour_name(tuple(bytes.fromhex(rgb[1:]))) in words for words, rgb in set_aside)
    print(f"xkcd survey, the half set aside: {right} of {len(set_aside)} get a word of their name")


if __name__ == "__main__":
    main()
