"""The odds that a wide take ended in a goal, on all evidence but the score graphic. They are logarithmic.

Those of a broadcast's editing are fitted. The rest were set by hand on the benchmark's tuning clips, unless a
comment gives their source.
"""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from tocai.extractors.soccer.editing import USUAL_GOAL_S, Take, following, stoppage_after, take_at
from tocai.extractors.soccer.machines import GOAL, ViewCue, run
from tocai.extractors.soccer.match import Incident, Match
from tocai.extractors.soccer.odds import fitted_odds
from tocai.extractors.soccer.score_text import says_goal
from tocai.model import Segment

# In SoccerNet, four in five cuts come 1.5 to 4.1 s after the goal, though the camera may still be moving.
_SOONEST_CUT_S, _USUAL_CUT_S, _LATEST_CUT_S = 2.0, 2.5, 4.5
_SHORTEST_TAKE_S = 1.5
LONGEST_REPLAY_S = 14  # of one wide take with nothing else to mark it
_UNPROPOSED, _CLEARED, _IN_MIDFIELD, _REPLAYED = -2.2, -3.0, -3.5, -4.0
# In an excerpt: seconds from the cut, and the odds at each.
_CLOSE_UPS = (0, 0.5, 5), (-1, 0.3, 1.2)
_RESUMED = (3, 8, 20, 35), (-4, -2.5, 0, 1)
_NOT_RESUMED = (6, 20), (0, 1)
# A meadow may pass for a pitch for a moment. The odds at each share of wide views, in the minutes around.
_AROUND_S, _SELDOM_WIDE = 120, ((0.06, 0.12), (-3, 0))
_LEFT_AT_ONCE, _DISSOLVED = -2.5, -1.2
_LONGEST_EXCERPT_S = 900  # a longer passage ends with a whistle, and not where an editor chose
_WHEN_SCORED = 5.0  # lifts a broadcast's odds, where goals are rare, to an excerpt's; chosen on SoccerNet
_ANY_EDITING = -2.0  # a goal that is known to have been scored may be cut in any way
_CELEBRATION_S = 25
_SURE_EMBRACE = 0.97  # players who merely stand close get less
_EMBRACE, _CROWD, _CHEERING = 1.5, 0.5, 0.5
# In SoccerNet-Echoes the word is said at 41% of goals, and at 12% of other shots.
_SAID, _UNSAID = math.log(41 / 12), math.log(59 / 88)
_NO_GOAL = re.compile(r"\b(no|not a|on|at|for|of|towards?) goal\b|\bgoal[ -](kick|line|post|keeper)", re.I)


def attacks(match: Match) -> Iterator[Incident]:
    """Every wide take's end. One that the paper's machine does not propose needs more evidence."""
    proposed = {cut: fast for fast, cut in run(GOAL, match.footage.moments)}
    for takes in match.passages:
        for index, take in enumerate(takes):
            if take.is_wide and take.seconds >= _SHORTEST_TAKE_S:
                yield _judged(match, takes, index, proposed.get(take.end))


def odds_of_rise(rise: float | None) -> float:
    """A flat level says little, since commentary, limiting or music can hide a roar."""
    return 0.0 if rise is None else min(max((rise - 1) / 3, -1), 2.5)


def _judged(match: Match, takes: Sequence[Take], index: int, fast: float | None) -> Incident:
    take, footage = takes[index], match.footage
    moment = take.end - _USUAL_CUT_S if fast is None else fast
    moment = max(min(moment, take.end - _SOONEST_CUT_S), take.end - _LATEST_CUT_S, take.start)
    others = (
        _of_words(match, moment, takes[-1].end),
        _of_cheers(match, moment),
        _of_pictures(match, takes, index),
    )
    odds = sum(added for added, _ in others) + odds_of_rise(match.rise(moment)) + _REPLAYED * take.is_replay
    odds += _IN_MIDFIELD * (1 - footage.goal_in_view(max(moment - 1.5, take.start), take.end))
    if fast is None:
        odds += _UNPROPOSED + _CLEARED * footage.sees(ViewCue.LEAVING, moment, take.end)
    broadcast, excerpt = (
        fitted_odds("goal", stoppage_after(takes, index)),
        _odds_in_an_excerpt(match, takes, index),
    )
    share = _likeness_to_broadcast(match, takes, index)
    return Incident(
        "goal",
        moment,
        take.end,
        odds + share * broadcast + (1 - share) * excerpt,
        evidence=tuple(segment.id for _, segments in others for segment in segments),
        best_odds=odds + max(broadcast + _WHEN_SCORED if share else -math.inf, excerpt, _ANY_EDITING),
    )


def _likeness_to_broadcast(match: Match, takes: Sequence[Take], index: int) -> float:
    """A stoppage that an editor has cut short cannot be judged by its length."""
    start, cut, end = takes[0].start, takes[index].end, takes[-1].end
    has_resumed = any(take.is_play for take in following(takes, index))
    if not has_resumed and end - cut < USUAL_GOAL_S and end - start < _LONGEST_EXCERPT_S:
        return 0.0
    return match.footage.likeness_to_broadcast(cut, start, end)


def _odds_in_an_excerpt(match: Match, takes: Sequence[Take], index: int) -> float:
    """An editor chooses goals and shortens what follows, until it is as brief as after a miss."""
    take, later = takes[index], following(takes, index)
    if not later:
        return _LEFT_AT_ONCE
    away_until = next((each.start for each in later if each.is_wide and not each.is_replay), later[-1].end)
    odds = float(np.interp(away_until - take.end, *_CLOSE_UPS))
    played = (each for each in later if each.is_play)
    unrepeated = (each for each in played if each is takes[-1] or not _may_replay(match, take, each))
    if resumed := next(unrepeated, None):
        odds += float(np.interp(resumed.start - take.end, *_RESUMED))
    else:
        odds += float(np.interp(later[-1].end - take.end, *_NOT_RESUMED))
    around = takes[take_at(takes, take.end - _AROUND_S) : take_at(takes, take.end + _AROUND_S) + 1]
    wide_share = sum(each.seconds for each in around if each.is_wide) / (around[-1].end - around[0].start)
    odds += float(np.interp(wide_share, *_SELDOM_WIDE))
    # Live play is cut from, and a replay is dissolved from. Nor does a goal follow its celebration.
    follows_close_ups = index > 0 and not any(earlier.is_wide for earlier in takes[:index])
    return odds + _DISSOLVED * (take.ends_with != "cut") * (1 + follows_close_ups)


def _may_replay(match: Match, attack: Take, later: Take) -> bool:
    """It is brief and ends at a goal as the attack did, but follows neither it nor a wait for a set piece."""
    footage = match.footage
    is_set_piece = footage.sees(ViewCue.STILL | ViewCue.AT_GOAL, later.start, later.start + 1.5)
    is_alike = footage.ends_at_goal(attack) and footage.ends_at_goal(later)
    return later.start > attack.end and later.seconds < LONGEST_REPLAY_S and is_alike and not is_set_piece


def _of_words(match: Match, moment: float, end: float) -> tuple[float, list[Segment]]:
    captions = match.during("transcript", moment - 1, min(moment + 8, end - 0.5))
    cries = [caption for caption in captions if says_goal(_NO_GOAL.sub("", caption.text or ""))]
    return _SAID if cries else _UNSAID * bool(captions), cries


def _of_cheers(match: Match, moment: float) -> tuple[float, list[Segment]]:
    """A crowd that is always heard says nothing."""
    heard = [
        each for each in match.during("audio", moment, moment + 5) if each.label in ("cheering", "applause")
    ]
    begun = [each for each in heard if each.span and each.span.start > max(moment - 3, 0)]
    return _CHEERING * bool(begun), begun


def _of_pictures(match: Match, takes: Sequence[Take], index: int) -> tuple[float, list[Segment]]:
    cut = takes[index].end
    end = next((take.start for take in following(takes, index) if take.is_play), takes[-1].end)
    shown = match.during("pictures", cut + 0.1, min(cut + _CELEBRATION_S, end) - 0.1) if end > cut else []
    embraces = [each for each in shown if each.label == "embrace" and (each.confidence or 0) >= _SURE_EMBRACE]
    crowds = [each for each in shown if each.label == "crowd"]
    return _EMBRACE * bool(embraces) + _CROWD * bool(crowds), embraces + crowds
