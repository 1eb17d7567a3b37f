"""Corners and penalties: the machines propose them, and the editing around the kick gives their odds."""

from collections.abc import Iterator

from tocai.extractors.soccer.editing import restart_at, take_at
from tocai.extractors.soccer.machines import CORNER, PENALTY, run
from tocai.extractors.soccer.match import Incident, Match
from tocai.extractors.soccer.odds import fitted_odds

_UNTIL_FAST_S = 0.5  # from the kick, until its move is seen to be fast


def set_pieces(match: Match, *, only_likely: bool) -> Iterator[Incident]:
    """Editing does not tell a penalty from a free kick, of which there are twelve times as many."""
    for label, machine in {"corner": CORNER, **({} if only_likely else {"penalty": PENALTY})}.items():
        for fast, confirmed in run(machine, match.footage.moments):
            kick = max(fast - _UNTIL_FAST_S, 0)
            takes = match.passage_at(kick)
            odds = fitted_odds(label, restart_at(takes, kick))
            if not takes[take_at(takes, kick)].is_replay and (odds > 0 or not only_likely):
                yield Incident(label, kick, confirmed, odds)
