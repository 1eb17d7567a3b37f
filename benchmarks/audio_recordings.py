"""The classes of sound in whole real recordings, as they were mixed, against audio_recordings.tsv.

A row's `spans` are in seconds; with none, it is the whole file. The rows are model-labelled: from a file's
name or notes, and for speech from the times of its captions or transcript. Thresholds were chosen on `check`.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import SHARED, print_table
from tocai.extractors.sound.audio_classes import METHODS, classify_audio
from tocai.extractors.sound.reading import analyze_sound
from tocai.model import LABELS, Segment
from training.sound_corpus import unpacked


def rows(use: str) -> Iterator[tuple[str, Path, str]]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", restval=""):
            if row["use"] == use:
                root = SHARED if row["package"] == "shared" else unpacked(row["package"])
                yield from ((row["truth"], path, row["spans"]) for path in sorted(root.glob(row["files"])))


def seconds_by_class(segments: Sequence[Segment], spans: str) -> Counter[str | None]:
    seconds: Counter[str | None] = Counter()
    for span in spans.split() or ["0-inf"]:
        start, end = map(float, span.split("-"))
        for segment in segments:
            seconds[segment.label] += max(0, min(end, segment.span.end) - max(start, segment.span.start))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--use", choices=("test", "check"), default="test")
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    arguments, totals = parser.parse_args(), defaultdict(Counter)
    for truth, path, spans in rows(arguments.use):
        totals[truth] += seconds_by_class(classify_audio(analyze_sound(path), method=arguments.method), spans)
    print_table(
        ["Seconds, by answer", *LABELS["audio"]],
        ([truth, *(round(seconds[label]) for label in LABELS["audio"])] for truth, seconds in totals.items()),
    )


if __name__ == "__main__":
    main()
