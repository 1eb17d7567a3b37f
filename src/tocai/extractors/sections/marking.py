"""The layer `sections`.

Bars and black are known by sight. A slate or a countdown looks like many a title, so it counts only in the
company of the line-up. The programme is what lies between one line-up and the next.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress, pairwise
from typing import NamedTuple

from tocai.extractors.passes.video import VideoFeatures
from tocai.extractors.picture.features import seconds_of
from tocai.extractors.sections import cards, signals
from tocai.extractors.sections.credits import credit_stretches
from tocai.extractors.sections.signals import Stretch, bridged
from tocai.extractors.sound.features import SoundFeatures
from tocai.model import Note, Segment, Span

_SHORTEST_S = 1.9  # two seconds, less a frame or two: briefer black or bars are the editor's
_BESIDE_S = 1.5  # what is no further apart than this belongs to one line-up
_SLATE_S = (1.5, 90.0)
_SLATE_LINES, _SLATE_FIELDS = 3, 3
_SHORTEST_PROGRAMME_S = 4.0  # less is what an earlier recording left on the tape
_FIELDS = re.compile(
    r"\b(title|series|episode|prog(?:ram(?:me)?)?|client|agency|producer|director|date|duration|length|trt|dur"
    r"|running time|reel|tape|take|roll|version|master|audio|stereo|aspect|air|tx|rec(?:orded)?|isci)\b",
    re.IGNORECASE,
)


class Section(NamedTuple):
    start_s: float
    end_s: float
    label: str


def find_sections(
    video: VideoFeatures, sound: SoundFeatures | None, shots: Sequence[Segment], lines: Sequence[Segment]
) -> list[Segment]:
    """`lines` are the lines on screen, if they were read."""
    whole = float(video.span.start), float(video.span.end)
    breaks = [*seconds_of(shots)[1:, 0].tolist(), *(start for start, _ in signals.blank_stretches(video))]
    counts = [Section(*each, "countdown") for each in cards.countdowns(video, breaks)]
    blacks = signals.black_stretches(video, besides=[count[:2] for count in counts])
    bars = [Section(*each, "bars") for each in signals.bar_stretches(video) if _lasts(each)]
    marks = [*bars, *(Section(*each, "black") for each in blacks if _lasts(each))]
    slates = _SlateFinder(video, sound, shots, lines, blacks)
    marks += slates.among([*marks, *counts])
    marks += [count for count in counts if _follows_line_up(count, marks, whole[0])]
    signs = [mark for mark in marks if mark.label != "black"]
    marks += [Section(*each, "black") for each in blacks if not _lasts(each) and _adjoins(each, signs)]
    line_ups = [
        (start, end)
        for start, end in bridged([mark[:2] for mark in marks], _BESIDE_S)
        if start - whole[0] < _BESIDE_S / 3
        or whole[1] - end < _BESIDE_S / 3
        or any(start <= sign.start_s < end for sign in signs)
    ]
    programmes = _between(line_ups, whole)
    for stretch in line_ups if sound else ():
        assert sound is not None
        marks += [Section(*each, "tone") for each in signals.tone_stretches(sound, stretch)]
    for stretch in programmes:
        credits = [Section(*each, "credits") for each in credit_stretches(video, stretch, lines)]
        marks = [*(mark for mark in marks if not _within(mark, credits)), *credits]
    marks += [Section(*each, "programme") for each in programmes if line_ups]
    marks.sort(key=lambda mark: (mark.start_s, -mark.end_s, mark.label))
    return [_segment(number, mark, video, lines) for number, mark in enumerate(marks, 1)]


class _SlateFinder:
    def __init__(
        self,
        video: VideoFeatures,
        sound: SoundFeatures | None,
        shots: Sequence[Segment],
        lines: Sequence[Segment],
        blacks: list[Stretch],
    ) -> None:
        self._picture, self._sound, self._lines, self._blacks = video.picture, sound, lines, blacks
        self._shots, self._start_s = seconds_of(shots), float(video.span.start)

    def among(self, marks: list[Section]) -> list[Section]:
        """The slates that open the file, or follow bars or another slate with at most black between."""
        signs = [mark for mark in marks if mark.label != "black"]
        taken = bridged([*self._blacks, *(sign[:2] for sign in signs)], 0.5)
        slates: list[Section] = []
        for after_s in [self._start_s, *(sign.end_s for sign in signs if sign.label == "bars")]:
            after_bars = after_s > self._start_s
            pages: list[Stretch] = []
            while page := self._card_after(pages[-1][1] if pages else after_s, taken):
                pages.append(page)
            enclosed = pages and any(_only_black(pages[-1][1], sign.start_s, self._blacks) for sign in signs)
            for number, page in enumerate(pages):
                if (
                    enclosed
                    or self._reads_as_slate(page)
                    or (not number and self._is_slate(page, after_bars))
                ):
                    slates.append(Section(*page, "slate"))
        return list(dict.fromkeys(slates))

    def _card_after(self, time_s: float, taken: list[Stretch]) -> Stretch | None:
        """The first picture that is no other section, if it stands still for as long as a slate does."""
        start = next((b for a, b in taken if a - _BESIDE_S / 3 <= time_s < b), time_s)
        if not _only_black(time_s, start, self._blacks):
            return None
        shot = min(int(self._shots[:, 1].searchsorted(start + _SLATE_S[0] / 2)), len(self._shots) - 1)
        end = min([float(self._shots[shot, 1]), *(a for a, _ in taken if a > start)])
        if not _SLATE_S[0] <= end - start <= _SLATE_S[1] or end >= self._shots[-1, 1]:
            return None
        return (start, end) if cards.stands_still(cards.samples_in(self._picture, (start, end))) else None

    def _is_slate(self, card: Stretch, after_bars: bool) -> bool:
        """An opening title looks the same, but has the programme's sound and runs on into it."""
        count = max(map(cards.lines_of_text, cards.keys_in(self._picture, card)[:3]), default=0)
        quiet = self._sound is None or signals.is_quiet(self._sound, card)
        before_black = any(abs(a - card[1]) < 0.5 and b - a > 0.9 for a, b in self._blacks)
        after_black = any(abs(b - card[0]) < 0.5 for _, b in self._blacks)
        if after_bars:
            signs = quiet + before_black + (not after_black) + (count >= _SLATE_LINES)
            return count > 0 and signs >= 2
        return count >= _SLATE_LINES and quiet and before_black

    def _reads_as_slate(self, card: Stretch) -> bool:
        words = " ".join(line.text or "" for line in _lines_in(card, self._lines))
        return len({field.lower() for field in _FIELDS.findall(words)}) >= _SLATE_FIELDS


def _lasts(stretch: Stretch) -> bool:
    return stretch[1] - stretch[0] >= _SHORTEST_S


def _only_black(start_s: float, end_s: float, blacks: list[Stretch]) -> bool:
    """Whether the one time is the other, or is parted from it by black alone."""
    dark_s = sum(max(0, min(b, end_s) - max(a, start_s)) for a, b in blacks)
    return -0.5 < end_s - start_s <= dark_s + _BESIDE_S


def _follows_line_up(count: Section, marks: list[Section], start_s: float) -> bool:
    return any(abs(count.start_s - end) <= _BESIDE_S for end in (start_s, *(mark.end_s for mark in marks)))


def _adjoins(stretch: Stretch, signs: list[Section]) -> bool:
    gaps = (gap for sign in signs for gap in (stretch[0] - sign.end_s, sign.start_s - stretch[1]))
    return stretch[1] - stretch[0] > 0.4 and any(-0.1 < gap <= _BESIDE_S for gap in gaps)


def _within(mark: Section, others: list[Section]) -> bool:
    return any(other.start_s <= mark.start_s and mark.end_s <= other.end_s for other in others)


def _between(line_ups: list[Stretch], whole: Stretch) -> list[Stretch]:
    edges = [whole[0], *(edge for line_up in line_ups for edge in line_up), whole[1]]
    gaps = list(pairwise(edges))[::2]
    longest_s = max(end - start for start, end in gaps)
    return [(a, b) for a, b in gaps if b - a >= max(min(_SHORTEST_PROGRAMME_S, longest_s), _BESIDE_S / 3)]


def _lines_in(stretch: Stretch, lines: Sequence[Segment]) -> Iterator[Segment]:
    middles = seconds_of(lines).mean(axis=1)
    return compress(lines, (stretch[0] <= middles) & (middles < stretch[1]))


def _segment(number: int, mark: Section, video: VideoFeatures, lines: Sequence[Segment]) -> Segment:
    def on_a_frame(time_s: float) -> Fraction:
        return video.time(int(video.changes.pairs.times.searchsorted(time_s - 1e-4)))

    def exact(time_s: float) -> Fraction:
        return Fraction(round(100 * time_s), 100) if mark.label == "tone" else on_a_frame(time_s)

    read = list(_lines_in(mark[:2], lines)) if mark.label == "slate" else []
    words = "\n".join(dict.fromkeys(line.text for line in read if line.text and line.label != "clock"))
    return Segment(
        f"se{number}",
        "section",
        Span(exact(mark.start_s), exact(mark.end_s)),
        mark.label,
        notes=(Note(words),) if words else (),
    )
