"""A title for each scene, from the best evidence at hand. Its words are the programme's own.

Titles are worked out when they are asked for, so they follow every correction and every layer added later.

Search and RDF have only the words that a title came from.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from tocai.model.description import Description
from tocai.model.key_words import (
    Mention,
    key_words,
    mentions_in,
    spoken_captions,
    usual_spelling,
    without_asides,
)
from tocai.model.layering import Timeline
from tocai.model.metadata import Note
from tocai.model.screen_words import ScreenTitle, screen_titles
from tocai.model.segment import Segment
from tocai.model.time import Span

Evidence = Literal["stated", "section", "chapter", "screen", "speech", "pictures"]

_MOST_WORDS, _LONGEST_LIST = 3, 60  # in a list of key words; its letters
_WITHIN = 0.8  # the share of a scene that lies in sections, if one is to name it
_HELD = 0.4  # a line that stays for this share of a scene is its headline
_OPENING_S, _CARD_SIZE = 6, 0.06  # a title card comes this soon, and is centred or has lines this high
_OUTLASTS_S, _TIMING_S = (
    2,
    0.5,
)  # a headline stays so much longer than lettering behind it; the reader's error
_KINDS_OF_PICTURE = frozenset({"animation", "title card", "logo"})  # which say nothing of the subject


class SegmentTitle(NamedTuple):
    text: str
    evidence: Evidence


Part = tuple[Segment, Span]
Found = Iterator[tuple[Segment, str]]


def titles_of(description: Description) -> dict[str, SegmentTitle]:
    """By id: of scenes, sections, shots that bring a new card or slide, and all with a stated title."""
    titles = {s.id: SegmentTitle(text, "stated") for s in description.standing if (text := _stated(s))}
    for section in description.of_kind("section"):
        titles.setdefault(section.id, SegmentTitle(_section_title(section), "section"))
    scenes = [part for part in _parts(description, "scene") if not part[0].text or part[0].id in titles]
    on_screen = _without_backdrops(screen_titles(description), description)
    sources: dict[Evidence, Found] = {
        "section": ((s, titles[held.id].text) for s, held in sections_holding(description)),
        "chapter": _chapters(scenes, description),
        "screen": _headlines(scenes, on_screen),
        "speech": _key_words(scenes, description),
        "pictures": _things_shown(scenes, description.of_kind("depiction")),
    }
    for evidence, found in sources.items():
        if all(scene.id in titles for scene, _ in scenes):
            break
        for scene, text in found:
            if text:
                titles.setdefault(scene.id, SegmentTitle(text, evidence))
    shots = [part for part in _parts(description, "shot") if not part[0].text] if on_screen else []
    said = {(id, title.text) for id, title in titles.items()}
    for shot, text in _headlines(shots, [title for title in on_screen if not title.is_low]):
        if (shot.parent or "", text) not in said:
            said.add((shot.parent or "", text))
            titles.setdefault(shot.id, SegmentTitle(text, "screen"))
    return titles


def with_titles(description: Description) -> Description:
    """As if each title had been stated: for the formats that give a segment one line of words."""
    found = {id: title.text for id, title in titles_of(description).items() if title.evidence != "stated"}
    if not found:
        return description
    titled = (
        replace(s, notes=(Note(found[s.id], "title"),)) if s.id in found else s for s in description.segments
    )
    return replace(description, segments=tuple(titled))


def sections_holding(description: Description) -> Iterator[tuple[Segment, Segment]]:
    """Each scene that is no more than bars, black, a slate or credits, with its longest section.

    Credits that roll off into black are one shot, and so one scene.
    """
    sections = [each for each in description.of_kind("section") if each.label not in ("programme", "tone")]
    timeline = Timeline(sections)
    for scene, span in _parts(description, "scene") if sections else ():
        covered = sum(own.shared(span) for own, _ in timeline.around(span))
        if covered >= _WITHIN * span.duration and (held := timeline.best(span)):
            yield scene, held


def _stated(segment: Segment) -> str | None:
    if not segment.notes:
        return None
    title = next((note.text for note in segment.notes if note.role == "title" and not note.internal), None)
    return title or (segment.text if segment.label == "chapter" else None)


def _section_title(section: Segment) -> str:
    name = (section.label or section.kind).capitalize()
    return f"{name}: {'; '.join(section.text.splitlines())}" if section.text else name


def _parts(description: Description, kind: Literal["scene", "shot"]) -> list[Part]:
    return [(each, each.span) for each in description.of_kind(kind) if each.span and each.timeline is None]


def _chapters(scenes: Sequence[Part], description: Description) -> Found:
    """A chapter names the first of its scenes. The later ones are told apart by other evidence."""
    chapters = Timeline(each for each in description.of_kind("segment") if each.label == "chapter")
    used = set()
    for scene, span in scenes:
        if (chapter := chapters.best(span)) and chapter.id not in used:
            used.add(chapter.id)
            yield scene, " ".join((_stated(chapter) or "").split())


def _without_backdrops(titles: Sequence[ScreenTitle], description: Description) -> list[ScreenTitle]:
    """Lettering that comes and goes in a moving picture while a headline stays was filmed, and is no card."""
    headlines = [title.span for title in titles if title.is_low]
    if not headlines:
        return list(titles)
    starts, shots = [float(span.start) for span in headlines], Timeline(description.of_kind("shot"))
    latest = list(accumulate(((span.end, span) for span in headlines), max))  # of those begun so far

    def is_filmed(span: Span) -> bool:
        if not (count := bisect_right(starts, span.start + _TIMING_S)):
            return False
        _, headline = latest[count - 1]
        stays = headline.end + _TIMING_S >= span.end and headline.duration >= span.duration + _OUTLASTS_S
        return stays and (shot := shots.best(span)) is not None and (shot.activity or 1) > 1

    return [title for title in titles if title.is_low or not is_filmed(title.span)]


def _headlines(parts: Sequence[Part], titles: Sequence[ScreenTitle]) -> Found:
    """The largest and longest shown of the titles that open a part or stay through it."""
    starts, best = [span.start for _, span in parts], dict[int, tuple[float, str]]()
    for title in titles if parts else ():
        first, last = (bisect_right(starts, time) for time in (title.span.start, title.span.end))
        for index in range(max(first - 1, 0), last):
            span = parts[index][1]
            shared = float(title.span.shared(span))
            share = shared / float(span.duration) if shared else 0.0
            is_card = not title.is_low and (title.is_centred or title.size >= _CARD_SIZE)
            opens = is_card and shared >= 1 and abs(title.span.start - span.start) <= _OPENING_S
            if opens or share >= _HELD:
                # What other parts show too, such as a series' name, says less of this one.
                own = shared / float(title.span.duration)
                merit = title.prominence * (share * own) ** 0.25 * min(len(title.text), 12) ** 0.5
                best[index] = max(best.get(index, (0.0, "")), (merit, title.text))
    return ((parts[index][0], best[index][1]) for index in sorted(best))


def _key_words(scenes: Sequence[Part], description: Description) -> Found:
    starts, parts = [float(span.start) for _, span in scenes], [list[Mention]() for _ in scenes]
    for caption, mentions in groupby(mentions_in(spoken_captions(description)), lambda each: each.caption):
        assert caption.span
        middle = (float(caption.span.start) + float(caption.span.end)) / 2
        if (index := bisect_right(starts, middle) - 1) >= 0 and middle < scenes[index][1].end:
            parts[index] += mentions
    for (scene, _), words in zip(scenes, key_words(parts, _MOST_WORDS), strict=True):
        yield scene, _telling_line(words) or _listed(list(map(usual_spelling, words)))


def _telling_line(words: Sequence[Sequence[Mention]]) -> str | None:
    """Where no word is a name or comes twice, a list of them says less than the line of the weightiest.

    A line that starts within a sentence will not do.
    """
    if not words or any(len(same) > 1 or same[0].is_name for same in words):
        return None
    lines = (without_asides(same[0].caption.text or "").rstrip(",;: ") for same in words)
    return next((line for line in lines if len(line) <= _LONGEST_LIST and not line[:1].islower()), None)


def _things_shown(scenes: Sequence[Part], depictions: Sequence[Segment]) -> Found:
    """Those that take most of each scene's time, less those that another of them contains."""
    timeline = Timeline(each for each in depictions if each.label not in _KINDS_OF_PICTURE)
    for scene, span in scenes if depictions else ():
        times = Counter[str]()
        for own, segment in timeline.around(span):
            if segment.label and span.holds((own.start + own.end) / 2):
                times[segment.label] += 1 + round(own.duration)
        names = [name for name, _ in times.most_common(2 * _MOST_WORDS)]
        distinct = [name for name in names if not any({*name.split()} < {*other.split()} for other in names)]
        yield scene, _listed(distinct[:_MOST_WORDS])


def _listed(words: Sequence[str]) -> str:
    text = ", ".join(words)
    if len(text) > _LONGEST_LIST and len(words) > 1:
        return _listed(words[:-1])
    return text[:1].upper() + text[1:]
