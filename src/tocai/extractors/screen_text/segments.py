"""From the lines that came and went to segments: the broken ones mended, and a logo made one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from tocai.extractors.screen_text.areas import Area, Size
from tocai.extractors.screen_text.lines import Showing
from tocai.model import Box, Note, Segment, Span

_SHORTEST_S = Fraction(3, 5)  # nobody can read what stays for less
_LONGEST_BREAK_S = 1
_LOGO_LIKENESS = 0.5  # its lettering is often read amiss
_CORNER = 0.25  # of each side
_LOGO_S, _LOGO_SHARE, _SHORTEST_LOGO_S = 60, 0.6, 10  # a logo stays for a minute, or for most of a clip


def timed_segments(showings: Iterable[Showing], look: Size, picture: Size, end: Fraction) -> list[Segment]:
    mended = [each for each in _mended(showings) if each.end - each.start >= _SHORTEST_S]
    mended = [each for each in mended if len(each.wording.key) > 1 or each.wording.text.isdigit()]
    logos = _logos(mended, look, end)
    in_logos = {id(each) for logo in logos for each in logo}
    groups = [*logos, *([each] for each in mended if id(each) not in in_logos)]
    groups.sort(key=lambda group: (group[0].start, *_reading_order(group[0].area)))
    segments = []
    for number, group in enumerate(groups, 1):
        longest = max(group, key=lambda each: each.end - each.start)
        parts = _spans(group)
        segments.append(
            replace(
                _segment(number, longest, look, picture),
                span=Span(parts[0].start, parts[-1].end),
                mask=tuple(parts) if len(parts) > 1 else (),
                label="logo" if id(longest) in in_logos else longest.label,
                key_frame=longest.read_at if longest.read_at and longest.read_at < longest.end else None,
            )
        )
    return segments


def still_segments(showings: Iterable[Showing], look: Size, picture: Size) -> list[Segment]:
    ordered = sorted(showings, key=lambda each: _reading_order(each.area))
    return [_segment(number, each, look, picture) for number, each in enumerate(ordered, 1)]


def _segment(number: int, showing: Showing, look: Size, picture: Size) -> Segment:
    area = showing.area.scaled(look, picture)
    return Segment(
        f"x{number}",
        "text",
        None,
        confidence=round(showing.wording.confidence, 2),
        notes=(Note(showing.wording.text),),
        region=Box(area.left, area.top, area.width, area.height),
    )


def _reading_order(area: Area) -> tuple[int, int]:
    return area.top + area.bottom, area.left


def _mended(showings: Iterable[Showing]) -> list[Showing]:
    """A line that was lost for a moment, or found twice, is one."""
    mended: list[Showing] = []
    recent: list[int] = []
    for showing in sorted(showings, key=lambda each: each.start):
        recent = [at for at in recent if showing.start - mended[at].end <= _LONGEST_BREAK_S]
        at = next((at for at in recent if _continues(mended[at], showing)), None)
        if at is None:
            recent.append(len(mended))
            mended.append(showing)
        else:
            first = mended[at]
            best = max(first, showing, key=_weight)
            label = first.label or showing.label
            mended[at] = replace(best, start=first.start, end=max(first.end, showing.end), label=label)
    return mended


def _weight(showing: Showing) -> float:
    return float(showing.end - showing.start) * showing.wording.confidence**8


def _continues(first: Showing, second: Showing) -> bool:
    if "clock" in (first.label, second.label):
        return False
    return first.area.shares_place(second.area) and first.wording.says_the_same(second.wording)


def _logos(showings: Sequence[Showing], look: Size, end: Fraction) -> list[list[Showing]]:
    """The showings of each word that keeps to a corner."""
    groups: list[list[Showing]] = []
    for showing in showings:
        if showing.label is None and _is_in_a_corner(showing.area, look) and not _is_figures(showing):
            alike = (
                group
                for group in groups
                if group[0].area.shares_place(showing.area)
                and group[0].wording.says_the_same(showing.wording, least_share=_LOGO_LIKENESS)
            )
            if group := next(alike, None):
                group.append(showing)
            else:
                groups.append([showing])
    least = max(min(_LOGO_S, _LOGO_SHARE * end), _SHORTEST_LOGO_S)
    return [group for group in groups if sum(span.duration for span in _spans(group)) >= least]


def _is_figures(showing: Showing) -> bool:
    """A score, unlike the one number in a channel's name."""
    numbers = "".join(c if c.isdigit() else " " for c in showing.wording.text).split()
    return len(numbers) > 1 or showing.wording.key.isdigit()


def _is_in_a_corner(area: Area, look: Size) -> bool:
    middles = (area.left + area.right) / (2 * look[0]), (area.top + area.bottom) / (2 * look[1])
    return area.width < _CORNER * look[0] and all(min(at, 1 - at) < _CORNER for at in middles)


def _spans(showings: Sequence[Showing]) -> list[Span]:
    spans: list[Span] = []
    for showing in showings:
        if spans and showing.start - spans[-1].end <= _LONGEST_BREAK_S:
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, showing.end))
        else:
            spans.append(Span(showing.start, showing.end))
    return spans
