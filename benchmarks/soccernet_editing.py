"""The decision on whole matches, from SoccerNet-v2's labelled shots and events: no picture, no sound."""

import argparse
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np

from benchmarks.harness import print_table
from benchmarks.soccernet_labels import Half, halves
from tocai.extractors.soccer.editing import restart_at, take_at, with_bracketed_replays
from tocai.extractors.soccer.footage import Footage
from tocai.extractors.soccer.goals import goals_in
from tocai.extractors.soccer.machines import ViewCue
from tocai.extractors.soccer.match import Match
from tocai.extractors.soccer.odds import fitted_odds, probability
from tocai.extractors.soccer.views import PitchView
from tocai.model import Box, Note, Segment, Span

TOLERANCE_S = 10  # the labels say nothing of the camera, so only the choice of the shot is tested
Judged = list[tuple[float, bool]]  # the confidence of each event that was reported, and whether it was right


def match_of(half: Half, missed: float, *, has_graphic: bool) -> Match:
    """The camera moves fast, with a goal in view, at each attack and at the end of each wide replay."""
    takes = half.takes(missed)
    times = np.arange(0, takes[-1].end, 0.5)
    view = PitchView.of_no_pitch(len(times))
    fast = [*half.attacks, *(shot.end - 1 for shot in half.shots if shot.is_wide and shot.is_replay)]
    moves = []
    for time in fast:
        if (take := takes[take_at(takes, time - 1)]).is_wide:
            moment = min(time, take.end - 0.1)
            view.slants[(max(take.start, time - 2) <= times) & (times < min(take.end, time + 10))] = 0.3
            moves += [(moment, ViewCue.FAST), (min(moment + 4, take.end - 0.05), ViewCue.STILL)]
    return Match(
        Footage(takes, times, view, moves), {"screen-text": list(_graphic(half))} if has_graphic else {}
    )


def _graphic(half: Half) -> Iterator[Segment]:
    """A faultless one, which is off during replays and shows a goal 5 to 60 s late, but before the end."""
    chance = random.Random(len(half.shots))
    last = max(shot.end for shot in half.shots if not shot.is_replay) - 3
    rises = [min(time + chance.uniform(5, 60), last) for time in half.times_of("Goal")]
    for shot in half.shots:
        inside = sorted(time for time in rises if shot.start < time < shot.end)
        for start, end in (
            () if shot.is_replay or not shot.seconds > 0 else pairwise([shot.start, *inside, shot.end])
        ):
            minutes, seconds = divmod(int(start), 60)
            words = f"NOR {sum(time <= start for time in rises)}-0 SOU {minutes}:{seconds:02}"
            span, box = Span(Fraction(start), Fraction(end)), Box(20, 20, 200, 20)
            yield Segment(f"x{start}", "text", span, "clock", notes=(Note(words),), region=box)


def goals(scored: list[Half], missed: float = 0.0, *, has_graphic: bool = False) -> Judged:
    judged = []
    for half in scored:
        unclaimed = half.times_of("Goal")
        for goal in goals_in(match_of(half, missed, has_graphic=has_graphic)):
            near = [time for time in unclaimed if abs(time - goal.moment) <= TOLERANCE_S]
            judged.append((probability(goal.odds), bool(near)))
            unclaimed = [time for time in unclaimed if time not in near[:1]]
    return judged


def kicks(scored: list[Half], label: str) -> Judged:
    seen = ((half, with_bracketed_replays(half.takes())) for half in scored)
    proposed = (
        (restart_at(takes, at), truth) for half, takes in seen for at, truth in half.kicks(takes, label)
    )
    return [
        (probability(odds), truth) for restart, truth in proposed if (odds := fitted_odds(label, restart)) > 0
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fitted", action="store_true", help="score the matches that the odds were fitted on"
    )
    scored = halves(set_aside=not parser.parse_args().fitted)
    by_editing, rows = goals(scored), []
    for title, label, judged in (
        ("Goals, by editing alone", "Goal", by_editing),
        ("The same, with 3 in 10 wipes and dissolves missed", "Goal", goals(scored, 0.3)),
        ("The same, with all missed", "Goal", goals(scored, 1)),
        ("Goals, with a simulated score graphic", "Goal", goals(scored, has_graphic=True)),
        ("Corners", "Corner", kicks(scored, "corner")),
        ("Penalties", "Penalty", kicks(scored, "penalty")),
    ):
        right, true = sum(truth for _, truth in judged), sum(len(half.times_of(label)) for half in scored)
        false = 2 * (len(judged) - right) / len(scored)
        rows.append((title, f"{right} of {true} ({right / true:.0%})", f"{false:.2f}"))
    print_table((f"In {len(scored)} halves", "Found", "False a match"), rows)
    bands = [
        [goal for goal in by_editing if low < goal[0] <= high] for low, high in pairwise((0, 0.5, 0.75, 1))
    ]
    means = [(len(band), *(f"{mean:.2f}" for mean in np.mean(band, axis=0))) for band in bands if band]
    print_table(("Goals by editing alone", "Mean confidence", "Right"), means)


if __name__ == "__main__":
    main()
