"""One picture of a programme: its scenes and shots, their colours, the sound's classes and its loudness."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from tocai.errors import UnavailableError
from tocai.model import LABELS, Description, Kind, Segment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INKS = ("#3b6fb6", "#d9822b", "#8a63b8", "#b8bec7")  # by a label's place among its kind's
_SHOT_INKS = ("#4a5568", "#a0aec0")
_EVENT_INK = "#c53030"
_MOST_NAMED_EVENTS = 30


def plot(description: Description) -> "Figure":
    """A matplotlib figure, which a notebook shows and `savefig` writes."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise UnavailableError("plots need matplotlib: install tocai with its extra, [plot]") from None

    class ShownFigure(Figure):
        def _repr_png_(self) -> bytes:
            """Notebooks show a figure by themselves only once pyplot is loaded."""
            from io import BytesIO

            self.savefig(png := BytesIO(), format="png")
            return png.getvalue()

    figure = ShownFigure(figsize=(12, 5.5), dpi=110, layout="constrained")
    scenes, shots, colours, audio, loudness = figure.subplots(5, sharex=True, height_ratios=(1, 1, 3, 1, 5))
    figure.suptitle(description.title or description.id or description.media.name or "", parse_math=False)
    _labelled(scenes, description, "scene")
    _bars(shots, [(shot, 0, 1, _SHOT_INKS[n % 2]) for n, shot in enumerate(description.of_kind("shot"))])
    _bars(colours, [bar for shot in description.of_kind("shot") for bar in _colour_stack(shot)])
    _labelled(audio, description, "audio")
    for axes, name in ((scenes, "Scenes"), (shots, "Shots"), (colours, "Colours"), (audio, "Sound")):
        axes.set(yticks=[], ylim=(0, 1))
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
        axes.spines[:].set_visible(False)
        axes.tick_params(bottom=False)
    _loudness(loudness, description)
    return figure


_Bar = tuple[Segment, float, float, str]  # from which height to which, in which ink


def _bars(axes: "Axes", bars: Sequence[_Bar], edge: float = 0) -> None:
    from matplotlib.collections import PolyCollection

    corners, inks = [], []
    for segment, low, high, ink in bars:
        if segment.span and not segment.timeline:
            start, end = float(segment.span.start), float(segment.span.end)
            corners.append([(start, low), (end, low), (end, high), (start, high)])
            inks.append(ink)
    axes.add_collection(PolyCollection(corners, facecolors=inks, edgecolors="white", linewidths=edge))


def _colour_stack(shot: Segment) -> list[_Bar]:
    total = sum(colour.share for colour in shot.colours) or 1
    bars, low = [], 0.0
    for colour in shot.colours:
        bars.append((shot, low, low := low + colour.share / total, colour.hex))
    return bars


def _labelled(axes: "Axes", description: Description, kind: Kind) -> None:
    from matplotlib.patches import Patch

    inks = dict(zip(LABELS[kind], _INKS, strict=True))
    segments = description.of_kind(kind)
    _bars(axes, [(segment, 0, 1, inks.get(segment.label or "", _INKS[-1])) for segment in segments], edge=0.5)
    present = {segment.label for segment in segments}
    if keys := [Patch(color=ink, label=label) for label, ink in inks.items() if label in present]:
        axes.legend(
            handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), ncols=2, frameon=False, fontsize=8
        )


def _loudness(axes: "Axes", description: Description) -> None:
    curves = {series.name: series for series in description.series}
    if curve := curves.get("momentary") or curves.get("short-term"):
        times = [(n + 0.5) * float(curve.hop) for n in range(len(curve.values))]
        axes.plot(times, curve.values, color=_INKS[0], linewidth=0.8, label=curve.name)
        axes.set_ylim(bottom=max(min(curve.values, default=0) - 2, max(curve.values, default=0) - 45))
    peaks = [
        (float(p.span.start + p.span.end) / 2, p.loudness) for p in description.of_kind("peak") if p.span
    ]
    if peaks:
        axes.plot(*zip(*peaks, strict=True), "v", color=_INKS[1], label="peak")
    events = [(float(e.span.start), e.label or "event") for e in description.of_kind("event") if e.span]
    for time, label in events:
        axes.axvline(time, color=_EVENT_INK, linewidth=0.8)
        if len(events) <= _MOST_NAMED_EVENTS:
            axes.text(
                time,
                0.02,
                f" {label}",
                transform=axes.get_xaxis_transform(),
                color=_EVENT_INK,
                parse_math=False,
            )
    if curve or peaks:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    ends = (segment.span.end for segment in description.standing if segment.span)
    axes.set(xlim=(0, float(description.duration or max(ends, default=0) or 1)), ylabel="Loudness (LUFS)")
    axes.xaxis.set_major_formatter(lambda seconds, _: str(timedelta(seconds=round(seconds))))
    axes.spines[["top", "right"]].set_visible(False)
