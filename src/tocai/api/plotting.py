"""One picture of some programmes: their scenes, shots, colours, sound, loudness and events."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from tocai.errors import InputError, UnavailableError
from tocai.model import KINDS, LABELS, Description, Kind, Segment, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# By a label's place among its kind's. The fourth is for dull labels, and for those that we do not know.
_INKS = ("#3b6fb6", "#d9822b", "#8a63b8", "#b8bec7", "#2f9e6e", "#d4628f")
_PLAIN_INKS = ("#4a5568", "#a0aec0")
_EVENT_INK = "#c53030"
_LOUDNESS = "Loudness\n(LUFS)"
_LOUDNESS_RANGE_LU = 45
_LETTERS_ACROSS = 150  # of an event's label, in the width of the plot
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_TICKS = 10


class _PlottedSegment(NamedTuple):
    start: float
    end: float
    segment: Segment


class _Lane(NamedTuple):
    title: str
    height: int
    fill: Callable[["Axes"], None]


def plot(description: Description, *others: Description) -> "Figure":
    """A matplotlib figure, which a notebook shows and `savefig` writes. A lane with nothing is left out.

    Several programmes stand one under another, on one scale of time and one of loudness.
    """
    programmes = (description, *others)
    end = max(map(_end, programmes)) or 1
    blocks = [(each, _lanes(each, end)) for each in programmes]
    lanes = [lane for _, own in blocks for lane in own]
    heights = [lane.height for lane in lanes]
    figure = _figure(0.5 + 0.4 * len(blocks) + 0.42 * sum(heights))
    rows = figure.subplots(len(lanes), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, lane in zip(rows, lanes, strict=True):
        axes.set_ylabel(lane.title, rotation=0, ha="right", va="center")
        axes.spines[:].set_visible(False)
        axes.tick_params(bottom=False, left=False, labelleft=False)
        lane.fill(axes)
    first = 0
    for programme, own in blocks:
        rows[first].set_title(_name(programme), parse_math=False)
        first += len(own)
    loud = [axes for axes, lane in zip(rows, lanes, strict=True) if lane.title == _LOUDNESS]
    levels = [level for axes in loud for level in axes.get_ylim()]
    for axes in loud:
        axes.set_ylim(min(levels), max(levels))
    _time_axis(rows[-1], end)
    return figure


def _name(description: Description) -> str:
    return description.title or description.id or description.media.name or ""


def _end(description: Description) -> float:
    ends = (part.end for kind in KINDS for part in _timed(description, kind))
    return max([float(description.duration or 0), *ends])


def _lanes(description: Description, end: float) -> list[_Lane]:
    found = {kind: _timed(description, kind) for kind in KINDS}
    curves = {series.name: series for series in description.series if series.values}
    curve = curves.get("momentary") or curves.get("short-term")
    coloured = [shot for shot in found["shot"] if shot.segment.colours]
    peaks = [peak for peak in found["peak"] if peak.segment.loudness is not None]
    lanes = [
        _Lane(title, height, partial(draw, parts))
        for title, height, parts, draw in (
            ("Scenes", 1, found["scene"], partial(_labelled, "scene")),
            ("Shots", 1, found["shot"], _alternating),
            ("Colours", 3, coloured, _colours),
            ("Sound", 1, found["audio"], partial(_labelled, "audio")),
            ("Other", 1, found["segment"], _alternating),
            ("Events", 1, found["event"], partial(_events, end)),
        )
        if parts
    ]
    if curve or peaks:
        lanes.append(_Lane(_LOUDNESS, 5, partial(_loudness, curve, peaks)))
    if not lanes:
        name = _name(description) or "the description"
        raise InputError(f"{name}: has nothing with a time, so there is nothing to plot")
    return lanes


def _figure(inches: float) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise UnavailableError("plots need matplotlib: install tocai with its extra, [plot]") from None

    class ShownFigure(Figure):
        def _repr_png_(self) -> bytes:
            """Notebooks show a figure by themselves only once pyplot is loaded."""
            self.savefig(png := BytesIO(), format="png")
            return png.getvalue()

    return ShownFigure(figsize=(12, inches), dpi=110, layout="constrained")


def _timed(description: Description, kind: Kind) -> list[_PlottedSegment]:
    return [
        _PlottedSegment(float(segment.span.start), float(segment.span.end), segment)
        for segment in description.of_kind(kind)
        if segment.span and not segment.timeline
    ]


def _bars(axes: "Axes", bars: Sequence[tuple[_PlottedSegment, float, float, str]], edge: float = 0) -> None:
    """Each bar goes from one height to another, in an ink."""
    from matplotlib.collections import PolyCollection

    corners = [[(t.start, low), (t.end, low), (t.end, high), (t.start, high)] for t, low, high, _ in bars]
    inks = [ink for *_, ink in bars]
    axes.add_collection(PolyCollection(corners, facecolors=inks, edgecolors="white", linewidths=edge))
    axes.set_ylim(0, 1)


def _alternating(parts: Sequence[_PlottedSegment], axes: "Axes") -> None:
    _bars(axes, [(part, 0, 1, _PLAIN_INKS[number % 2]) for number, part in enumerate(parts)])


def _colours(shots: Sequence[_PlottedSegment], axes: "Axes") -> None:
    bars = []
    for shot in shots:
        low, total = 0.0, sum(colour.share for colour in shot.segment.colours) or 1
        for colour in shot.segment.colours:
            bars.append((shot, low, low := low + colour.share / total, colour.hex))
    _bars(axes, bars)


def _labelled(kind: Kind, parts: Sequence[_PlottedSegment], axes: "Axes") -> None:
    from matplotlib.patches import Patch

    inks = dict(zip(LABELS[kind], _INKS, strict=False))
    _bars(axes, [(part, 0, 1, inks.get(part.segment.label or "", _INKS[3])) for part in parts], edge=0.5)
    present = {part.segment.label for part in parts}
    if keys := [Patch(color=ink, label=label) for label, ink in inks.items() if label in present]:
        axes.legend(
            handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), ncols=2, frameon=False, fontsize=8
        )


def _events(end: float, events: Sequence[_PlottedSegment], axes: "Axes") -> None:
    """A mark for each, and its label where there is room before the next."""
    starts = [event.start for event in events]
    axes.vlines(starts, 0, 1, color=_EVENT_INK)
    for event, following in zip(events, [*starts[1:], 1.1 * end], strict=True):
        label = f" {event.segment.label or 'event'}"
        if len(label) < _LETTERS_ACROSS * (following - event.start) / end:
            axes.text(event.start, 0.5, label, va="center", color=_EVENT_INK, fontsize=9, parse_math=False)


def _loudness(curve: Series | None, peaks: Sequence[_PlottedSegment], axes: "Axes") -> None:
    if curve:
        times = [(number + 0.5) * float(curve.hop) for number in range(len(curve.values))]
        axes.plot(times, curve.values, color=_INKS[0], linewidth=0.8, label=curve.name)
    if peaks:
        starts, ends, segments = zip(*peaks, strict=True)
        levels = [segment.loudness for segment in segments]
        axes.hlines(levels, starts, ends, color=_INKS[1], linewidth=3, capstyle="round", label="peak")
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom=max(bottom, top - _LOUDNESS_RANGE_LU))
    axes.tick_params(labelleft=True)
    axes.grid(axis="y", linewidth=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)


def _time_axis(axes: "Axes", end: float) -> None:
    from matplotlib.ticker import MultipleLocator

    step = next((step for step in _TICKS_S if end <= _MOST_TICKS * step), 3600 * (end // 36_000 + 1))
    axes.set_xlim(0, end)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(lambda seconds, _: str(timedelta(seconds=round(max(seconds, 0)))))
    axes.tick_params(bottom=True)
