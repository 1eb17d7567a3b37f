"""The loudness of a split or merged segment, from what the description holds."""

import math
from collections.abc import Sequence
from fractions import Fraction
from statistics import fmean

from tocai.model.description import Description
from tocai.model.descriptors import Series
from tocai.model.segment import Segment
from tocai.model.time import Span

_FLOOR_LUFS = -70  # ITU-R BS.1770's absolute gate
_HALF_WINDOW_S = Fraction(1, 5)  # a momentary value hears this far to either side


def loudness_of_part(description: Description, whole: Segment, part: Span) -> float | None:
    """The whole's, shifted by how the part differs from it in the momentary curve. None if it is silent.

    A long programme's curve keeps the highest value of each step, so its own level is too high to use.
    """
    curve = next((series for series in description.series if series.name == "momentary"), None)
    if curve is None or whole.loudness is None or whole.span is None or whole.timeline:
        return whole.loudness
    own, overall = _heard(curve, part), _heard(curve, whole.span)
    if not own or max(overall, default=_FLOOR_LUFS) <= _FLOOR_LUFS:
        return whole.loudness
    if max(own) <= _FLOOR_LUFS:
        return None
    level = max if whole.kind == "peak" else _gated
    return round(whole.loudness + level(own) - level(overall), 1)


def mean_loudness(segments: Sequence[Segment]) -> float | None:
    parts = [(s.loudness, float(s.span.duration)) for s in segments if s.span and s.loudness is not None]
    return round(_mean(*zip(*parts, strict=True)), 1) if any(duration for _, duration in parts) else None


def _heard(curve: Series, span: Span) -> Sequence[float]:
    """The values that hear nothing outside the span or, in a span too short for that, its middle one."""
    first = max(math.ceil((span.start + _HALF_WINDOW_S) / curve.hop), 0)
    stop = max(math.floor((span.end - _HALF_WINDOW_S) / curve.hop), 0)
    middle = max(math.floor((span.start + span.end) / 2 / curve.hop), 0)
    return curve.values[first:stop] or curve.values[middle : middle + 1]


def _gated(levels: Sequence[float]) -> float:
    audible = [level for level in levels if level > _FLOOR_LUFS]
    gate = _mean(audible) - 10
    return _mean([level for level in audible if level > gate])


def _mean(levels: Sequence[float], weights: Sequence[float] | None = None) -> float:
    top = max(levels)  # taken out first, since an imported level may be too large to raise ten to
    return top + 10 * math.log10(fmean([10 ** ((level - top) / 10) for level in levels], weights))
