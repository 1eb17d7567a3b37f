"""The finite-state machines that propose goals, corners and penalties.

The goal's is Figure 2 of Adami and others (2001), with time-outs in seconds. The paper says only that the
other two are similar; their tables, and all the times, are ours.
"""

import math
from collections.abc import Iterable, Iterator
from enum import IntFlag, auto
from typing import NamedTuple


class ViewCue(IntFlag):
    """What the wide view of the pitch does at a moment."""

    BEGINS = auto()  # a cut to it
    ENDS = auto()  # a cut from it to anything else
    STILL = auto()
    FAST = auto()  # a fast pan or zoom, but not out of a goal's area and back up the pitch
    LEAVING = auto()  # such a move back up the pitch
    AT_GOAL = auto()  # an end of the pitch is in view
    GOALWARD = auto()  # a fast pan toward that end, level or rising
    ACROSS = auto()  # any other fast move there, as when the ball crosses from a corner


Moment = tuple[float, int]  # a time and its cues


class Rule(NamedTuple):
    """In `state`, on all of `cues` and no sooner than `after_s` into the state, go `to` another."""

    state: str
    cues: ViewCue
    to: str
    after_s: float = 0.0


class Machine(NamedTuple):
    """It starts in `idle`, returns there at a state's time-out, and proposes an event on reaching `found`."""

    rules: tuple[Rule, ...]
    time_outs_s: dict[str, float]


class Proposal(NamedTuple):
    moment_s: float  # when the machine last entered `moving`
    confirmed_s: float


# fmt: off
GOAL = Machine(
    (
        Rule("idle",     ViewCue.FAST,                 "moving"),
        Rule("moving",   ViewCue.FAST,                 "moving"),
        Rule("moving",   ViewCue.STILL,                "still"),
        Rule("moving",   ViewCue.ENDS,                 "found"),
        Rule("still",    ViewCue.FAST,                 "moving"),
        Rule("still",    ViewCue.ENDS,                 "found"),
    ),
    {"moving": 5, "still": 5},
)

# A close-up of the taker, a still view of the goal's area, the ball comes across, and play goes on.
CORNER = Machine(
    (
        Rule("idle",     ViewCue.ENDS,                 "stoppage"),
        Rule("stoppage", ViewCue.BEGINS,               "wide",     after_s=2),
        Rule("wide",     ViewCue.STILL | ViewCue.AT_GOAL, "waiting"),
        Rule("wide",     ViewCue.ENDS,                 "stoppage"),
        Rule("waiting",  ViewCue.FAST | ViewCue.ACROSS,   "moving",   after_s=1),
        Rule("waiting",  ViewCue.FAST,                 "idle"),
        Rule("waiting",  ViewCue.ENDS,                 "stoppage"),
        Rule("moving",   ViewCue.ENDS,                 "stoppage"),
        Rule("moving",   ViewCue.AT_GOAL,              "found",    after_s=2),
    ),
    {"stoppage": 90, "wide": 2, "waiting": 15, "moving": 4},
)

# A long stoppage, a still view of the goal's area, one brief move toward the goal, and a cut soon after.
PENALTY = Machine(
    (
        Rule("idle",     ViewCue.ENDS,                 "stoppage"),
        Rule("stoppage", ViewCue.BEGINS,               "wide",     after_s=20),
        Rule("stoppage", ViewCue.BEGINS,               "idle"),
        Rule("wide",     ViewCue.STILL | ViewCue.AT_GOAL, "waiting"),
        Rule("wide",     ViewCue.ENDS,                 "stoppage"),
        Rule("waiting",  ViewCue.FAST | ViewCue.GOALWARD, "moving",   after_s=1),
        Rule("waiting",  ViewCue.FAST,                 "idle"),
        Rule("waiting",  ViewCue.ENDS,                 "stoppage"),
        Rule("moving",   ViewCue.GOALWARD,             "idle",     after_s=1.5),
        Rule("moving",   ViewCue.ENDS,                 "found"),
    ),
    {"stoppage": 300, "wide": 2, "waiting": 30, "moving": 5},
)
# fmt: on


def run(machine: Machine, moments: Iterable[Moment]) -> Iterator[Proposal]:
    """Feed a machine times and their cues. The first rule that fits is taken."""
    table: dict[str, list[tuple[int, str, float]]] = {}
    for rule in machine.rules:
        table.setdefault(rule.state, []).append((int(rule.cues), rule.to, rule.after_s))
    state, entered_s, moment_s = "idle", 0.0, 0.0
    for now, seen in moments:
        if now - entered_s > machine.time_outs_s.get(state, math.inf):
            state = "idle"
        for cues, to, after_s in table[state]:
            if seen & cues == cues and now - entered_s >= after_s:
                state, entered_s = to, now
                break
        if state == "moving":
            moment_s = entered_s
        elif state == "found":
            yield Proposal(moment_s, now)
            state = "idle"
