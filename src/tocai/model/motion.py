"""The camera's motion in a part of a shot, worked out from what is stored of the whole."""

from collections import defaultdict
from dataclasses import replace

from tocai.model.description import Description
from tocai.model.descriptors import Move
from tocai.model.segment import Segment
from tocai.model.time import Span


def with_motion_of_part(description: Description, whole: Segment, part: Segment) -> Segment:
    """By the `camera` segments in it. If the whole has only one, the part moves as the whole does."""
    if not (whole.moves and whole.span and part.span):
        return part
    stretches = [each for each in description.of_kind("camera") if each.timeline == whole.timeline]
    overall, own = _during(stretches, whole.span), _during(stretches, part.span)
    if len(overall) < 2 or not own:
        return part
    lasting, in_all = _seconds_by_label(own), _seconds_by_label(overall)
    amounts, seconds = {move.label: move.amount for move in whole.moves}, sum(lasting.values())
    moves = (
        Move(label, round(time / seconds, 3), round(amounts.get(label, 0) * time / in_all[label], 3))
        for label, time in sorted(lasting.items(), key=lambda each: -each[1])
    )
    speeds = [stretch.speed * time / seconds for stretch, time in own if stretch.speed is not None]
    speed = round(sum(speeds), 3) if len(speeds) == len(own) else whole.speed
    return replace(part, moves=tuple(moves), speed=speed)


def _during(stretches: list[Segment], span: Span) -> list[tuple[Segment, float]]:
    shared = ((each, each.span.shared(span)) for each in stretches if each.span and each.label)
    return [(each, float(time)) for each, time in shared if time]


def _seconds_by_label(timed: list[tuple[Segment, float]]) -> dict[str, float]:
    seconds = defaultdict[str, float](float)
    for stretch, time in timed:
        seconds[stretch.label or ""] += time
    return seconds
