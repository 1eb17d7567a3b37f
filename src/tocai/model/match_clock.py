"""A football match's clock, and the kick-offs that tie it to the recording."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from tocai.model.description import Description
from tocai.model.layering import with_layers, with_rows_moved
from tocai.model.segment import Layer, Segment
from tocai.model.time import Span, clock

Kickoffs = Mapping[int, Fraction]  # for each period, the second of the recording at which it begins


class Period(NamedTuple):
    name: str
    start: int  # seconds, on a clock that runs on from period to period
    end: int  # before added time

    @property
    def length(self) -> int:
        return self.end - self.start


PERIODS = {
    1: Period("the first half", 0, 45 * 60),
    2: Period("the second half", 45 * 60, 90 * 60),
    3: Period("the first half of extra time", 90 * 60, 105 * 60),
    4: Period("the second half of extra time", 105 * 60, 120 * 60),
    5: Period("the shoot-out", 120 * 60, 150 * 60),
}

_GIVEN = Layer("kickoffs", "logged")  # holds those that a person gave
_SETTING = "kickoff-{}"
_BY_MATCH_CLOCK = ("times", "match-clock")  # the setting of a log's layer


def kickoffs_of(description: Description) -> Kickoffs:
    """Those that any layer states. A person's outrank those that an extractor read from the screen."""
    layers = sorted(description.layers, key=lambda layer: layer.origin != "detected")
    return {period: time for layer in layers for period, time in _stated_by(layer).items()}


def stating(layer: Layer, kickoffs: Kickoffs) -> Layer:
    """The layer with these kick-offs among its settings, where `kickoffs_of` finds them."""
    stated = {_SETTING.format(period): str(time) for period, time in sorted(kickoffs.items())}
    return replace(layer, settings=tuple((dict(layer.settings) | stated).items()))


def without_kickoffs(layer: Layer) -> Layer:
    names = {_SETTING.format(period) for period in PERIODS}
    return replace(layer, settings=tuple(setting for setting in layer.settings if setting[0] not in names))


def with_kickoffs(description: Description, given: Kickoffs) -> Description:
    """A person's, beside those of the other periods. Raises ValueError if they cannot be this recording's."""
    layer = stating(next((each for each in description.layers if each.name == _GIVEN.name), _GIVEN), given)
    for period, time in given.items():
        if description.duration is not None and time > description.duration:
            end = clock(description.duration)
            raise ValueError(f"{PERIODS[period].name} would begin after the media ends, at {end}")
    for (earlier, first), (later, second) in pairwise(sorted(_stated_by(layer).items())):
        if second <= first:
            raise ValueError(f"{PERIODS[later].name} would begin before {PERIODS[earlier].name}; give both")
    result = replace(description, layers=with_layers(description.layers, [layer]))
    kickoffs = kickoffs_of(result)
    for row, period, span in _moves(result, kickoffs_of(description)):
        latest = kickoffs.get(period + 1, description.duration)
        if row.review is None and (span.end < 0 or (latest is not None and span.start > latest)):
            raise ValueError(
                f"the {row.label or row.kind} '{row.id}' of {row.layer} would lie outside the recording of "
                f"{PERIODS[period].name}; check the time, or take that row out first"
            )
    return with_logs_moved(result, kickoffs_of(description))


def with_clocked_log(description: Description, name: str) -> Description:
    """Note that a layer's times were by match clock, so that it follows the kick-offs."""
    layers = (
        replace(layer, settings=(*layer.settings, _BY_MATCH_CLOCK)) if layer.name == name else layer
        for layer in description.layers
    )
    return replace(description, layers=tuple(layers))


def with_logs_moved(description: Description, earlier: Kickoffs) -> Description:
    """The logs that were placed by the `earlier` kick-offs, at the present ones, and within the media."""

    def inside(time: Fraction) -> Fraction:
        return max(Fraction(0), min(time, description.duration or time))

    moves = _moves(description, earlier)
    spans = {row.id: Span(inside(to.start), inside(to.end)) for row, _, to in moves if to != row.span}
    return with_rows_moved(description, spans)


def _moves(description: Description, earlier: Kickoffs) -> Iterator[tuple[Segment, int, Span]]:
    """Each row of a log by match clock, with its period and its time under the present kick-offs."""
    kickoffs = kickoffs_of(description)
    logs = {layer.name for layer in description.layers if _BY_MATCH_CLOCK in layer.settings}
    for row in description.segments if logs and earlier else ():
        if row.layer in logs and (span := row.span):
            period = max((n for n, time in earlier.items() if time <= span.start), default=min(earlier))
            shift = kickoffs.get(period, earlier[period]) - earlier[period]
            yield row, period, Span(span.start + shift, span.end + shift)


def match_minute(period: int, played: Fraction) -> str:
    """As reports give it, so long after a period's kick-off: 22:10 is in `23`, and 46:10 in `45+2`."""
    minute, last = (PERIODS[period].start + played) // 60 + 1, PERIODS[period].end // 60
    return f"{last}+{minute - last}" if minute > last else str(minute)


def _stated_by(layer: Layer) -> Kickoffs:
    settings, found = dict(layer.settings), {}
    for period in PERIODS:
        try:
            found[period] = Fraction(settings[_SETTING.format(period)])
        except (KeyError, ValueError, ZeroDivisionError):  # an imported layer's settings may be anything
            continue
    return found
