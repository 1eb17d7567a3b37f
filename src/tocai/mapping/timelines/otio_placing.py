"""Where each item of an OpenTimelineIO composition lies on its timeline, by the library's rules."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from tocai.model import Span, exact

_ZERO = Fraction(0)
_ROUNDING_S = Fraction(1, 10)
_COMPOSITIONS = ("Stack", "Track", "Sequence")  # `Sequence` is what early files call a track
_GAPS = ("Gap", "Filler")


class PlacedItem(NamedTuple):
    item: Any  # a clip, a transition or a marker
    span: Span | None  # None for a marker on a part that is trimmed away
    is_sound: bool
    shift: Fraction  # from its own time, which for a clip and its markers is the media's, to the timeline's
    clip: Any = None  # itself, or the one that it marks


def schema(item: Any) -> str:
    return str(item["OTIO_SCHEMA"].partition(".")[0])


def seconds(time: Any) -> Fraction:
    return exact(float(time["value"])) / exact(float(time["rate"]))


def reference(clip: Any) -> Any:
    """Newer files list several, and name the one in use."""
    listed = clip.get("media_references") or {}
    return clip.get("media_reference") or listed.get(clip.get("active_media_reference_key")) or {}


def placed(root: Any) -> Iterator[PlacedItem]:
    """All that is enabled and not trimmed away."""
    return _within(root, -_trimmed(root).start, None, False)


def is_rearranged(clips: Sequence[PlacedItem]) -> bool:
    """Whether any clip plays another time of its media than the timeline's own, as in a cut."""
    for each in clips:
        available = reference(each.item).get("available_range")
        in_place = -_range(available).start if available else clips[0].shift
        if abs(each.shift - in_place) > _ROUNDING_S:
            return True
    return False


def _within(item: Any, shift: Fraction, window: Span | None, is_sound: bool) -> Iterator[PlacedItem]:
    """`window` is the part of the timeline that the trims of the items above let through."""
    if item.get("enabled") is False:
        return
    is_clip = schema(item) not in (*_COMPOSITIONS, *_GAPS)
    is_sound = item["kind"] == "Audio" if item.get("kind") else is_sound
    if is_clip or item.get("source_range"):
        window = _cut(_moved(_trimmed(item), shift), window)
        if window is None:
            return
        if is_clip:
            yield PlacedItem(item, window, is_sound, shift, item)
    for marker in item.get("markers") or ():
        span = _cut(_moved(_range(marker.get("marked_range") or marker["range"]), shift), window)
        yield PlacedItem(marker, span, is_sound, shift, item if is_clip else None)
    reached = shift
    for child in item.get("children") or ():
        if schema(child) != "Transition":
            used = _trimmed(child)
            yield from _within(child, reached - used.start, window, is_sound)
            if schema(item) != "Stack":
                reached += used.duration
        elif child.get("enabled") is not False:
            around = Span(reached - seconds(child["in_offset"]), reached + seconds(child["out_offset"]))
            if span := _cut(around, window):
                yield PlacedItem(child, span, is_sound, shift)


def _trimmed(item: Any) -> Span:
    """The part of its own time that an item shows."""
    if item.get("source_range"):
        return _range(item["source_range"])
    if schema(item) in _GAPS:
        return Span(_ZERO, _ZERO)
    if schema(item) not in _COMPOSITIONS:
        return _range(reference(item)["available_range"])
    children = item.get("children") or []
    lengths = [_trimmed(child).duration for child in children if schema(child) != "Transition"]
    if schema(item) == "Stack":
        return Span(_ZERO, max(lengths, default=_ZERO))
    # A transition at either end of a track reaches beyond it.
    ends = zip(children[:1] + children[-1:], ("in_offset", "out_offset"), strict=False)
    lengths += [seconds(child[offset]) for child, offset in ends if schema(child) == "Transition"]
    return Span(_ZERO, sum(lengths, _ZERO))


def _range(range: Any) -> Span:
    start = seconds(range["start_time"])
    return Span(start, start + seconds(range["duration"]))


def _moved(span: Span, shift: Fraction) -> Span:
    return Span(span.start + shift, span.end + shift)


def _cut(span: Span, window: Span | None) -> Span | None:
    if window is None or window.covers(span):
        return span
    start, end = max(span.start, window.start), min(span.end, window.end)
    return Span(start, end) if start < end else None
