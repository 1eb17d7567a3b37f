"""SoccerNet-v2's labelled shots and events, from the shared folder.

The labels stand in for the picture analysis. The main cameras are the wide view, and the events say when play
ended at a goal or restarted there.
"""

import csv
import gzip
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.harness import SHARED
from tocai.extractors.soccer.editing import Take, take_at

FOLDER = SHARED / "soccer" / "more" / "annotations"
_AT_GOAL = {"Goal", "Shots on target", "Shots off target", "Corner", "Offside", "Direct free-kick", "Penalty"}
_RESTARTS_AT_GOAL = {"Corner", "Clearance", "Direct free-kick", "Penalty"}  # a clearance is a goal kick
_KICKS = {"Corner": "corner", "Penalty": "penalty", "Direct free-kick": "free kick"}
_CUT_WITHIN_S = 10  # as the goal's machine allows
_SAME_GOAL_S = 2  # some goals are listed twice, a moment apart
_SLACK_S = 1  # a label may lie just after its cut


@dataclass(frozen=True)
class Half:
    shots: list[Take]  # as they were labelled
    events: list[tuple[float, str]]  # those that the broadcast showed
    attacks: list[float]  # when play was at a goal

    def takes(self, missed: float = 0.0) -> list[Take]:
        """With this share of the wipes and dissolves taken for cuts."""
        chance = random.Random(len(self.shots))
        joins = ["cut", *("cut" if chance.random() < missed else shot.ends_with for shot in self.shots)]
        return [Take(*shot[:3], *ends) for shot, ends in zip(self.shots, pairwise(joins), strict=True)]

    def times_of(self, label: str) -> list[float]:
        times = [time for time, each in self.events if each == label]
        if label != "Goal":
            return times
        return times[:1] + [time for before, time in pairwise(times) if time - before > _SAME_GOAL_S]

    def stoppages(self, takes: list[Take]) -> Iterator[tuple[int, bool]]:
        """The wide takes that end at a goal, and whether a goal was scored."""
        goals = self.times_of("Goal")
        for index, take in enumerate(takes[:-1]):
            is_live = take.is_wide and not take.is_replay
            if is_live and _ends_on(take, self.attacks):
                yield index, _ends_on(take, goals)

    def kicks(self, takes: list[Take], machine: str) -> Iterator[tuple[float, bool]]:
        """The set pieces near a goal that fit a machine's times, and whether each is of its kind."""
        for time, label in self.events:
            index = take_at(takes, time)
            take, waited_s, cut_s = takes[index], time - takes[index].start, takes[index].end - time
            fits = waited_s <= 17 and cut_s >= 2 if machine == "corner" else waited_s <= 32 and cut_s <= 6.5
            if label in _KICKS and take.is_wide and fits:
                yield time, _KICKS[label] == machine


def halves(*, set_aside: bool) -> list[Half]:
    """Of the matches with every shot labelled, those whose name has an odd checksum are set aside."""
    shots, events = defaultdict(list), defaultdict(list)
    for row in _rows("soccernet_shots"):
        if row["all_shots_labelled"] == "1" and zlib.crc32(row["game"].encode()) % 2 == set_aside:
            ending = {"logo": "wipe", "smooth": "dissolve"}.get(row["transition_at_end"], "cut")
            shot = Take(float(row["start"]), float(row["end"]), row["camera"].startswith("Main camera"))
            shot = shot._replace(ends_with=ending, is_replay=row["replay"] != "real-time")
            shots[row["game"], row["half"]].append(shot)
    for row in _rows("soccernet_events"):
        event = float(row["seconds"]), row["label"], row["visibility"] == "visible"
        events[row["game"], row["half"]].append(event)
    return [_half(shots[key], sorted(events[key])) for key in shots]


def _half(shots: list[Take], events: list[tuple[float, str, bool]]) -> Half:
    shown = [(time, label) for time, label, is_shown in events if is_shown]
    attacks = [time for time, label in shown if label in _AT_GOAL]
    flow = [event for event in events if "card" not in event[1] and event[1] != "Substitution"]
    attacks += [
        time
        for (time, label, _), (_, restart, _) in pairwise(flow)
        if label in ("Ball out of play", "Foul") and restart in _RESTARTS_AT_GOAL
    ]
    return Half(shots, shown, attacks)


def _ends_on(take: Take, times: list[float]) -> bool:
    return any(max(take.start, take.end - _CUT_WITHIN_S) <= time <= take.end + _SLACK_S for time in times)


def _rows(name: str) -> Iterator[dict[str, str]]:
    with gzip.open(FOLDER / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        yield from csv.DictReader(file, delimiter="\t")
