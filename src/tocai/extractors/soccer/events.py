"""Goals, corners, penalties and their replays, as segments that name their evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from tocai.extractors.soccer.editing import LONGEST_STOPPAGE_S, Take, following, take_at
from tocai.extractors.soccer.goals import goals_in, replays_end
from tocai.extractors.soccer.match import Incident, Match
from tocai.extractors.soccer.odds import probability
from tocai.extractors.soccer.replays import replays_in
from tocai.extractors.soccer.set_pieces import set_pieces
from tocai.model import NEAR_S, Segment, Span

_HALF_EVENT_S = 1
_SUREST = 0.99
_KICK_S = 10  # from a set piece to its goal
# In SoccerNet's fitting matches, five in six takes that last this long, this long after a goal, are replays.
_USUAL_REPLAY_S, _REPLAYS_DUE_S = 5, (20, 45)


def find_events(match: Match, end: Fraction, *, only_likely: bool = True) -> list[Segment]:
    """The events in order of time, and then the replays. Each of those names the event that it shows."""
    goals = goals_in(match)
    aftermaths = [(goal.cut, replays_end(match, goal)) for goal in goals]
    kicks = list(set_pieces(match, only_likely=only_likely))
    # The replays of a goal from a set piece show the kick again.
    repeating = [
        times
        for goal, times in zip(goals, aftermaths, strict=True)
        if any(0 <= goal.moment - kick.moment < _KICK_S for kick in kicks)
    ]
    kicks = [kick for kick in kicks if not any(since < kick.moment < until for since, until in repeating)]
    incidents = sorted([*goals, *kicks], key=lambda incident: incident.moment)
    events = {each: _event(f"e{number}", each, match, end) for number, each in enumerate(incidents, 1)}
    replays: list[Segment] = []
    for start, stop in _replays(match, aftermaths):
        name, shown = f"r{len(replays) + 1}", _shown_again(match, incidents, start)
        edges = [
            each for time in (start, stop) for each in match.during("transitions", time - 0.01, time + 0.01)
        ]
        evidence = [each.id for each in edges if each.label != "cut"]
        if shown:
            evidence.insert(0, events[shown].id)
            events[shown] = replace(events[shown], evidence=(*events[shown].evidence, name))
        span = Span(_exact(start), min(_exact(stop), end))
        replays.append(Segment(name, "segment", span, "replay", evidence=tuple(evidence)))
    return [*events.values(), *replays]


def _event(name: str, incident: Incident, match: Match, end: Fraction) -> Segment:
    moment = Fraction(round(incident.moment * 100), 100)
    span = Span(max(moment - _HALF_EVENT_S, Fraction(0)), min(moment + _HALF_EVENT_S, end))
    start, stop = float(span.start), float(span.end)
    passage = start + 0.01, max(stop, incident.cut + 0.01)
    support = [
        *match.during("shots", *passage),
        *match.during("transitions", *passage),
        *(move for move in match.during("camera", start, stop) if move.label != "static"),
        *match.during("peaks", start - NEAR_S, stop + NEAR_S),
    ]
    rise = match.rise(incident.moment)
    return Segment(
        name,
        "event",
        span,
        incident.label,
        confidence=min(round(probability(incident.odds), 2), _SUREST),
        evidence=tuple(dict.fromkeys([*(segment.id for segment in support), *incident.evidence])),
        rise=None if rise is None else round(rise, 1),
        team=incident.team,
        score=incident.score,
        match_minute=match.minute_at(incident.moment),
    )


def _replays(match: Match, aftermaths: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    repeats = {take for cut, until in aftermaths for take in _repeats(match, cut, until)}
    for takes in match.passages:
        yield from replays_in([take._replace(is_replay=take.is_replay or take in repeats) for take in takes])


def _repeats(match: Match, cut: float, until: float) -> Iterator[Take]:
    """Between a goal and the kick-off, a take without the graphic needs little else to be a replay."""
    takes = match.passage_at(cut)
    between = [take for take in takes if cut <= take.start and take.end <= until]
    are_marked = any(take.is_replay for take in between)
    for take in between:
        is_due = _REPLAYS_DUE_S[0] <= (take.start + take.end) / 2 - cut <= _REPLAYS_DUE_S[1]
        is_usual = is_due and take.seconds >= _USUAL_REPLAY_S and take is not takes[-1]  # that may be a title
        has_graphic = match.board.shown_s(take.start, take.end) > take.seconds / 2
        if not has_graphic and (match.footage.ends_at_goal(take) or (is_usual and not are_marked)):
            yield take


def _shown_again(match: Match, incidents: Sequence[Incident], start: float) -> Incident | None:
    """The last event, if play has not resumed since."""
    takes = match.passage_at(start)
    since = max(takes[0].start, start - LONGEST_STOPPAGE_S)
    if not (last := next((each for each in reversed(incidents) if since <= each.moment < start), None)):
        return None
    if last.label == "goal":
        return last if start <= replays_end(match, last) else None
    at = take_at(takes, last.moment)
    has_resumed = any(take.is_play and take.start < start for take in following(takes, at))
    return None if has_resumed or takes[at].end - last.moment > _KICK_S else last


def _exact(time: float) -> Fraction:
    """The time of a shot's boundary, as it was before it became a float."""
    return Fraction(time).limit_denominator(200_000)
