"""Which attacks were goals. The score graphic confirms, finds, rules out and takes back."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tocai.extractors.soccer.attacks import LONGEST_REPLAY_S, attacks, odds_of_rise
from tocai.extractors.soccer.editing import following, take_at
from tocai.extractors.soccer.match import Incident, Match
from tocai.extractors.soccer.scores import Rise

KEPT = -0.7  # one chance in three: at that, SoccerNet's fitting matches have about one false goal each
_ROAR = 6.0  # LU; no replay raises one
_REPLAYS_S = 75  # after a goal; in SoccerNet nine in ten kick-offs come sooner
_CLEARLY_LIKELIER = 1.5

# What each second since the attack says, if the score has not changed or if it changes just then. In the
# benchmark clips it changes after 3 to 15 s; a review can hold it back for minutes.
_STEADY = (0, 8, 15, 20, 30, 60), (0, -0.3, -1.5, -3.5, -6, -12)
_DELAYED = (-1, 1, 15, 60, 180), (-4, 0, 0, -2.7, -6)
_LOOK_BACK_S = _DELAYED[0][-1]
_USUAL_DELAY_S = 6
_CONFIRMED, _FOUND = 6.0, 2.5  # what a rise adds to an attack's odds, and the least that it leaves
_AT_AN_EDIT = 1.0  # what it adds there
# The odds of a moment that no cut follows, and what each thing adds: an LU, a goal in view, a second's delay.
_UNCUT, _OF_SURGE, _OF_GOAL_IN_VIEW, _OF_A_SECOND_OFF = -5.0, 0.15, 1.5, -0.05
_SURELY_READ_S = 1.5
_ON_A_CUT_S = 0.5  # the screen is looked at four times a second


def goals_in(match: Match) -> list[Incident]:
    tried = list(attacks(match))
    confirmed: list[Incident] = []
    explained: set[float] = set()
    since = 0.0
    for rise in match.board.rises:
        near = [each for each in tried if max(since, _earliest(rise)) <= each.moment <= rise.after.start + 1]
        if goal := _goal_behind(match, rise, near, since):
            since = goal.cut
            first = max(goal.moment - _REPLAYS_S, match.passage_at(goal.moment)[0].start)
            explained.update(each.moment for each in near if each.moment >= first)
            confirmed.append(goal if not rise.is_taken_back else replace(goal, odds=-np.inf))
    others = (
        replace(a, odds=a.odds + _odds_of_steadiness(match, a)) for a in tried if a.moment not in explained
    )
    found = _without_replays(match, [each for each in others if each.odds > KEPT], confirmed)
    return [goal for goal in found if goal.odds > KEPT]


def replays_end(match: Match, goal: Incident) -> float:
    """Until when a wide take is most likely a replay of a goal."""
    takes = match.passage_at(goal.moment)
    later = following(takes, take_at(takes, goal.moment))
    resumed = (take.start for take in later if take.is_play and take.seconds >= LONGEST_REPLAY_S)
    return min(next(resumed, takes[-1].end), goal.cut + _REPLAYS_S)


def _earliest(rise: Rise) -> float:
    return max(rise.before.end - _LOOK_BACK_S, rise.before.start - _USUAL_DELAY_S)


def _goal_behind(match: Match, rise: Rise, near: Sequence[Incident], since: float) -> Incident | None:
    """The likeliest moment for a rise. An edit may skip the goal, so there it must be likely by itself."""
    last_seen, first_seen = rise.before.end, rise.after.start
    takes = match.passage_at(last_seen - 0.5)
    is_at_edit = _is_at_an_edit(match, last_seen, first_seen)
    is_doubtful = min(rise.before.shown_s, rise.after.shown_s) < _SURELY_READ_S
    near = [each for each in near if each.moment >= takes[0].start]
    if is_at_edit or is_doubtful or first_seen - last_seen > _LOOK_BACK_S:
        near = [each for each in near if each.best_odds + _odds_of_steadiness(match, each) > KEPT]
    else:
        near += _uncut(match, max(since, _earliest(rise), takes[0].start), first_seen)
    if not near:
        return None
    likely = [replace(each, odds=each.best_odds) for each in near if each.best_odds > KEPT]
    unreplayed = {each.moment for each in _without_replays(match, likely, [])}

    def likelihood(each: Incident) -> float:
        # While the graphic is hidden, it may change at any time.
        delay = max(last_seen - each.moment, min(first_seen - each.moment, _USUAL_DELAY_S))
        is_replay = each.best_odds > KEPT and each.moment not in unreplayed
        return each.best_odds + float(np.interp(delay, *_DELAYED)) - _CLEARLY_LIKELIER * is_replay

    best = max(near, key=likelihood)
    lines = (*rise.before.readings[-1].row.lines, *rise.after.readings[0].row.lines)
    return replace(
        best,
        odds=best.best_odds + _AT_AN_EDIT if is_at_edit else max(best.best_odds + _CONFIRMED, _FOUND),
        evidence=(*best.evidence, *(line.id for line in lines)),
        team=rise.team,
        score=str(rise.after.score),
    )


def _is_at_an_edit(match: Match, last_seen: float, first_seen: float) -> bool:
    """With no clock to show that play went on, a score that changes on a cut is taken to have been cut to."""
    if match.board.skips_between(last_seen - 1, first_seen + 1):
        return True
    if match.board.clock.runs_through(last_seen - _ON_A_CUT_S, first_seen + _ON_A_CUT_S):
        return False
    since, until, takes = last_seen - _ON_A_CUT_S, first_seen + _ON_A_CUT_S, match.footage.takes
    is_on_a_cut = first_seen - last_seen < _ON_A_CUT_S and take_at(takes, since) != take_at(takes, until)
    return is_on_a_cut or match.passage_at(since) is not match.passage_at(until)


def _uncut(match: Match, since: float, until: float) -> Iterator[Incident]:
    """Moments judged by the sound and the view alone, for a goal that no cut from a wide take follows."""
    for moment in np.arange(until - 1, max(since, until - _REPLAYS_S), -1.0).tolist():
        odds = _UNCUT + odds_of_rise(match.rise(moment)) + _OF_SURGE * min(match.surge(moment), _ROAR)
        odds += _OF_GOAL_IN_VIEW * match.footage.goal_in_view(moment - 1, moment + 1)
        odds += _OF_A_SECOND_OFF * abs(until - moment - _USUAL_DELAY_S)
        yield Incident("goal", moment, moment + 1, odds, best_odds=odds)


def _odds_of_steadiness(match: Match, attack: Incident) -> float:
    if not (standing := match.board.standing_at(attack.moment)):
        return 0.0
    steady_s = min(standing.end, match.passage_at(attack.moment)[-1].end) - attack.moment
    return float(np.interp(steady_s, *_STEADY))


def _without_replays(
    match: Match, likely: Iterable[Incident], confirmed: Sequence[Incident]
) -> list[Incident]:
    """An attack soon after a goal is its replay, unless it raises a roar or is much the likelier."""
    goals = list(confirmed)
    for attack in likely:
        at = bisect_left(goals, attack.moment, key=lambda goal: goal.moment)
        last = goals[at - 1] if at else None
        if not last or attack.moment > replays_end(match, last):
            goals.insert(at, attack)
        elif last.score is None and attack.odds > last.odds + _CLEARLY_LIKELIER:
            goals[at - 1] = attack
        elif (match.rise(attack.moment) or 0) >= _ROAR:
            goals.insert(at, attack)
    return goals
