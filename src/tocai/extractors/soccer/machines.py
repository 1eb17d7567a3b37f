"""The finite-state machines that propose goals, corners and penalties.

The goal's is Figure 2 of Adami and others (2001), with time-outs in seconds. The paper says only that the
other two are similar; their tables, and all the times, are ours.
"""

import math
from collections.abc import Iterable, Iterator
from enum import IntFlag, auto
from typing import NamedTuple


class Sign(IntFlag):
    """What the wide view of the pitch does at a moment."""

    BEGINS = auto()  # a cut to it
    ENDS = auto()  # a cut from it to anything else
    STILL = auto()
    FAST = auto()  # a fast pan or zoom, but not out of a goal's area and back up the pitch
    AT_GOAL = auto()  # an end of the pitch is in view
    GOALWARD = auto()  # a fast pan toward that end, level or rising
    ACROSS = auto()  # any other fast move there, as when the ball crosses from a corner


class Rule(NamedTuple):
    """In `state`, on all of `signs` and no sooner than `after_s` into the state, go `to` another."""

    state: str
    signs: Sign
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
        Rule("idle",     Sign.FAST,                 "moving"),
        Rule("moving",   Sign.FAST,                 "moving"),
        Rule("moving",   Sign.STILL,                "still"),
        Rule("moving",   Sign.ENDS,                 "found"),
        Rule("still",    Sign.FAST,                 "moving"),
        Rule("still",    Sign.ENDS,                 "found"),
    ),
    {"moving": 5, "still": 5},
)

# A close-up of the taker, a still view of the goal's area, the ball comes across, and play goes on.
CORNER = Machine(
    (
        Rule("idle",     Sign.ENDS,                 "stoppage"),
        Rule("stoppage", Sign.BEGINS,               "wide",     after_s=2),
        Rule("wide",     Sign.STILL | Sign.AT_GOAL, "waiting"),
        Rule("wide",     Sign.ENDS,                 "stoppage"),
        Rule("waiting",  Sign.FAST | Sign.ACROSS,   "moving",   after_s=1),
        Rule("waiting",  Sign.FAST,                 "idle"),
        Rule("waiting",  Sign.ENDS,                 "stoppage"),
        Rule("moving",   Sign.ENDS,                 "stoppage"),
        Rule("moving",   Sign.AT_GOAL,              "found",    after_s=2),
    ),
    {"stoppage": 90, "wide": 2, "waiting": 15, "moving": 4},
)

# A long stoppage, a still view of the goal's area, one brief move toward the goal, and a cut soon after.
PENALTY = Machine(
    (
        Rule("idle",     Sign.ENDS,                 "stoppage"),
        Rule("stoppage", Sign.BEGINS,               "wide",     after_s=20),
        Rule("stoppage", Sign.BEGINS,               "idle"),
        Rule("wide",     Sign.STILL | Sign.AT_GOAL, "waiting"),
        Rule("wide",     Sign.ENDS,                 "stoppage"),
        Rule("waiting",  Sign.FAST | Sign.GOALWARD, "moving",   after_s=1),
        Rule("waiting",  Sign.FAST,                 "idle"),
        Rule("waiting",  Sign.ENDS,                 "stoppage"),
        Rule("moving",   Sign.GOALWARD,             "idle",     after_s=1.5),
        Rule("moving",   Sign.ENDS,                 "found"),
    ),
    {"stoppage": 300, "wide": 2, "waiting": 30, "moving": 5},
)
# fmt: on


def run(machine: Machine, moments: Iterable[tuple[float, int]]) -> Iterator[Proposal]:
    """Feed a machine times and their signs. The first rule that fits is taken."""
    table: dict[str, list[tuple[int, str, float]]] = {}
    for rule in machine.rules:
        table.setdefault(rule.state, []).append((int(rule.signs), rule.to, rule.after_s))
    state, entered_s, moment_s = "idle", 0.0, 0.0
    for now, seen in moments:
        if now - entered_s > machine.time_outs_s.get(state, math.inf):
            state = "idle"
        for signs, to, after_s in table[state]:
            if seen & signs == signs and now - entered_s >= after_s:
                state, entered_s = to, now
                break
        if state == "moving":
            moment_s = entered_s
        elif state == "found":
            yield Proposal(moment_s, now)
            state = "idle"
