"""Which lines on screen are titles or names, and which are subtitles, tickers, addresses or misreadings."""

import re
from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

from tocai.model.description import Description
from tocai.model.key_words import common_words
from tocai.model.segment import Segment
from tocai.model.time import Span
from tocai.model.words import fold

# Places and sizes are shares of the picture. They were chosen on the news, slides and titles of the tests.
_SURE = 0.9
_ADDRESS = re.compile(r"[/@©]|\w\.[a-z]{2,4}\b|www\.", re.IGNORECASE)
_MARGIN, _CORNER = 0.08, 0.3
_SMALLEST_TITLE = 0.04
_LOWER_THIRD, _CENTRED, _LONGEST_SUBTITLE_S = 0.66, 0.03, 8
_SAME_START_S, _SAME_END_S = 0.5, 1.5
_LONGEST_TITLE = 80  # letters
_LONG_LINE, _WIDER = 20, 1.3  # letters whose mean width is telling; a heading's against theirs
_NAME = re.compile(r"[^\W\d_]{1,16}(?:[-'’. ]{1,2}[^\W\d_]{1,16}){1,4}(?<! \w)")
_PARTICLES = frozenset({"al", "bin", "da", "de", "del", "den", "der", "di", "du", "la", "le", "van", "von"})


class ScreenTitle(NamedTuple):
    """One line, or several of one size that stand and stay together."""

    text: str
    span: Span
    left: float
    top: float
    right: float
    bottom: float
    size: float  # the height of a line
    pitch: float  # the mean width of a letter

    @property
    def prominence(self) -> float:
        """Height alone misleads, since a bracket or a "g" makes a line of small letters as high."""
        return sqrt(self.size * self.pitch)

    @property
    def is_centred(self) -> bool:
        return abs(self.left + self.right - 1) < 2 * _CENTRED

    @property
    def is_low(self) -> bool:
        return self.top > _LOWER_THIRD

    @property
    def is_subtitle(self) -> bool:
        return self.is_low and self.is_centred and self.span.duration < _LONGEST_SUBTITLE_S

    @property
    def is_aside(self) -> bool:
        """Where logos, scores, tickers and footers stand."""
        middle = (self.top + self.bottom) / 2
        is_in_corner = middle < 2 * _MARGIN and (self.left > 1 - _CORNER or self.right < _CORNER)
        return is_in_corner or not _MARGIN < middle < 1 - _MARGIN


def screen_titles(description: Description) -> list[ScreenTitle]:
    """In order of time."""
    still = (line for segment, line in _legible(description) if segment.label != "rolling")
    lines = [
        line for line in still if line.size >= _SMALLEST_TITLE and not (line.is_aside or line.is_subtitle)
    ]
    titles: list[ScreenTitle] = []
    for together in _coming_together(lines):
        blocks: list[ScreenTitle] = []
        for line in sorted(together, key=lambda line: (round(line.bottom / _SMALLEST_TITLE), line.left)):
            if (at := next((n for n, block in enumerate(blocks) if _runs_on(block, line)), None)) is None:
                blocks.append(line)
            else:
                blocks[at] = _joined(blocks[at], line)
        titles += [block for block in blocks if len(block.text) <= _LONGEST_TITLE]
    return sorted(titles, key=lambda title: title.span)


def names_on_screen(description: Description) -> Iterator[tuple[str, Segment]]:
    """Lines of a few capitalised words, alone or before a comma, low in the picture or in rolling credits."""
    for segment, line in _legible(description):
        name = re.split(r",| [-–|] ", line.text)[0].strip()
        if (line.top > 0.5 or segment.label == "rolling") and _NAME.fullmatch(name):
            words = [word for word in name.split() if word not in _PARTICLES]
            is_plain = name.isupper() and any(len(w) > 1 and fold(w) in common_words("en") for w in words)
            if len(words) > 1 and all(word[0].isupper() for word in words) and not is_plain:
                yield name, segment


def _legible(description: Description) -> Iterator[tuple[Segment, ScreenTitle]]:
    video = description.media.video
    if not (video and video.width and video.height):
        return
    width, height = (video.height, video.width) if video.rotation % 180 else (video.width, video.height)
    width = round(height * video.display_aspect) if video.display_aspect else width
    for segment in description.of_kind("text"):
        box, text = segment.region, " ".join((segment.text or "").split())
        if not (box and segment.span) or segment.label in ("logo", "clock", "crawling"):
            continue
        is_doubtful = not segment.review and (segment.confidence or 1) < _SURE
        if is_doubtful or _ADDRESS.search(text) or sum(map(str.isalpha, text)) <= max(len(text) / 2, 1):
            continue
        edges = box.x / width, box.y / height, (box.x + box.width) / width, (box.y + box.height) / height
        pitch = box.width / width / len(text)
        yield segment, ScreenTitle(text, segment.span, *edges, box.height / height, pitch)


def _coming_together(lines: list[ScreenTitle]) -> Iterator[list[ScreenTitle]]:
    together: list[ScreenTitle] = []
    for line in lines:
        if together and line.span.start - together[0].span.start > _SAME_START_S:
            yield together
            together = []
        together.append(line)
    yield together


def _runs_on(block: ScreenTitle, line: ScreenTitle) -> bool:
    if abs(block.span.end - line.span.end) > _SAME_END_S or not 0.8 < line.size / block.size < 1.25:
        return False
    if line.top < block.bottom - line.size / 2:
        return abs(line.left - block.right) < line.size / 2
    if len(line.text) >= _LONG_LINE and block.pitch > _WIDER * line.pitch:
        return False
    return line.top - block.bottom < 0.7 * line.size and line.left < block.right and block.left < line.right


def _joined(block: ScreenTitle, line: ScreenTitle) -> ScreenTitle:
    return block._replace(
        text=f"{block.text} {line.text}",
        left=min(block.left, line.left),
        right=max(block.right, line.right),
        bottom=max(block.bottom, line.bottom),
    )
