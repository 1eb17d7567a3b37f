"""Credits: lines that roll up the screen, or pages of them at the programme's end. Times are seconds."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from tocai.extractors.passes.video import VideoFeatures
from tocai.extractors.picture.features import PictureFeatures, seconds_of
from tocai.extractors.sections.cards import have_ground, keys_in, lines_of_text, samples_in
from tocai.extractors.sections.signals import Stretch, bridged, stretches_where
from tocai.model import Segment

_SHORTEST_S = 4.0
_PAUSE_S = 5.0  # between two pages, or two blocks of a roll
_ROLLING = (0.008, 0.3)  # widths a second: a line takes from 2 s to over a minute to cross the screen
_LAST_PART = 0.35  # of a programme: pages of text that begin before it, or fill more, are its content
_TAIL_S = 20.0  # for logos and a last joke
_PAGES, _PAGE_S, _DARK = 3, 10.0, 64
_ROLLED_LINES = 5
_ROLES = re.compile(
    r"\b(direct|produc|edit(?:or|ed|ing)|writ(?:er|ten)|screenplay|camera|photograph|music|sound|cast|starring"
    r"|narrat|thanks|copyright|regie|schnitt|kamera|réalis|montage|scénario|guion|montaje|regia)",
    re.IGNORECASE,
)


def credit_stretches(video: VideoFeatures, programme: Stretch, lines: Sequence[Segment]) -> list[Stretch]:
    """`lines` are the lines on screen, if they were read."""
    start, end = programme
    last_part_s = end - _LAST_PART * (end - start)
    found = list(_read(lines, programme, last_part_s))
    for plain in stretches_where(have_ground, video):
        plain = max(plain[0], start), min(plain[1], end)
        if plain[1] - plain[0] >= _SHORTEST_S and plain[1] > last_part_s:
            found += _seen(video.picture, plain, may_be_pages=plain[1] > end - _TAIL_S, since_s=last_part_s)
    joined = bridged([(max(a, start), min(b, end)) for a, b in found], _PAUSE_S)
    return [(a, b) for a, b in joined if b - a >= _SHORTEST_S]


def _seen(picture: PictureFeatures, plain: Stretch, *, may_be_pages: bool, since_s: float) -> list[Stretch]:
    """The credits in a stretch that has a plain background."""
    rolls = _rolls(picture, plain)
    if not rolls and not (may_be_pages and _is_dark(picture, plain)):
        return []
    keys = keys_in(picture, plain)
    lettered = [(key.run_s, count) for key in keys if (count := lines_of_text(key))]
    found = []
    for start, end in bridged([run for run, _ in lettered], _PAUSE_S):
        pages = [run for run, count in lettered if start <= run[0] < end and count > 1]
        rolled = [(a, b) for a, b in rolls if any(a < run[1] and run[0] < b for run in pages)]
        paged = may_be_pages and start >= since_s and len(pages) >= max(_PAGES, (end - start) / _PAGE_S)
        if rolled or paged:
            first, last = min(pages + rolled)[0], max(stop for _, stop in pages + rolled)
            found.append((max(first if start >= since_s else rolled[0][0], plain[0]), min(last, plain[1])))
    return found


def _is_dark(picture: PictureFeatures, stretch: Stretch) -> bool:
    closing = samples_in(picture, (max(stretch[0], stretch[1] - _TAIL_S), stretch[1]))
    return bool(2 * (closing < _DARK).sum() > closing.size)


def _rolls(picture: PictureFeatures, within: Stretch) -> list[Stretch]:
    """Where the picture moves straight up at one speed, as no hand scrolls a page."""
    rows = slice(*picture.steps[:, 1].searchsorted(within, "right"))
    steps, (pan, tilt) = picture.steps[rows], picture.motion[rows, :2].T
    rising = (-tilt > _ROLLING[0]) & (-tilt < _ROLLING[1]) & (abs(pan) < 0.3 * abs(tilt))
    if not rising.any():
        return []
    steady = steps[rising & (abs(tilt / median(tilt[rising].tolist()) - 1) < 0.35)]
    lasting = bridged([(a, b) for a, b in steady.tolist()], 0.8)
    return [(a, b) for a, b in lasting if b - a >= _SHORTEST_S - 1]


def _read(lines: Sequence[Segment], programme: Stretch, last_part_s: float) -> Iterator[Stretch]:
    """Credits over any picture: many lines that roll, or closing ones that name the crafts."""
    timed = [
        ((start, end), line)
        for line, (start, end) in zip(lines, seconds_of(lines).tolist(), strict=True)
        if programme[0] <= (start + end) / 2 < programme[1]
    ]
    rolling = [shown for shown, line in timed if line.label == "rolling"]
    for start, end in bridged(rolling, 1):
        if end > last_part_s and sum(start <= begins < end for begins, _ in rolling) >= _ROLLED_LINES:
            yield start, end
    closing = [(shown, line) for shown, line in timed if shown[0] >= last_part_s and line.label != "logo"]
    # A role stands alone or beside a name; in a longer line it is a subtitle's word.
    roles = [
        (shown, match[1].lower())
        for shown, line in closing
        if len((line.text or "").split()) <= 6 and (match := _ROLES.search(line.text or ""))
    ]
    for start, end in bridged([shown for shown, _ in closing], 2):
        named = [(shown, role) for shown, role in roles if start <= shown[0] < end]
        if len({role for _, role in named}) > 1 and end > programme[1] - _TAIL_S:
            yield min(named)[0][0], end
