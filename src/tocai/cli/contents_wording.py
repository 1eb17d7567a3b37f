"""The words of each line of the Table of Contents."""

from collections.abc import Iterable

from tocai.model import Description, Segment, Span
from tocai.model.contents import Heading
from tocai.model.key_words import spoken_captions
from tocai.model.kinds import Kind
from tocai.model.layering import Timeline

_LONGEST_TEXT, _MOST_NAMES = 70, 4
_HEARD = 0.25  # of a scene's time, for a class of sound to be named


class ContentsWording:
    def __init__(self, description: Description) -> None:
        kinds: tuple[Kind, ...] = ("transition", "camera", "audio", "event", "depiction")
        self._timelines = {
            kind: Timeline(each for each in description.of_kind(kind) if each.timeline is None)
            for kind in kinds
        }
        self._captions = Timeline(spoken_captions(description))

    def of(self, heading: Heading) -> str:
        """Such as `Dock strike (scene sc2, story, 6 shots, speech)` or `shot s3: dissolve in, pan left`."""
        segment, title = heading.segment, brief(heading.title)
        name, text = f"{segment.kind} {segment.id}", brief(segment.text)
        span = segment.span if segment.timeline is None else None
        if segment.kind == "shot":
            said = text or title or (span and self._first_words(span))
            facts = joined(segment.label, *(self._in_shot(segment, span) if span else ()), segment.colour)
            return joined(joined(name, facts, between=": "), said and f'"{said}"', between="  ")
        if segment.kind == "section":
            return f"{title} ({name})"
        shots = sum(child.segment.kind == "shot" for child in heading.children)
        facts = joined(
            None if segment.label == "generic" else segment.label,
            shots and f"{shots:,} shot{'s' * (shots > 1)}",
            span and segment.kind == "scene" and self._sounds(span),
            segment.colour,
        )
        words = text or title
        return f"{words} ({joined(name, facts)})" if words else joined(name, facts, between=": ")

    def _in_shot(self, shot: Segment, span: Span) -> list[str]:
        """What happens, how the shot comes in, how the camera moves, and what is shown."""
        opening = self._timelines["transition"].around(Span(span.start, span.start))
        moves = self._within("camera", span) or [move.label for move in shot.moves]
        return [
            *_few(self._within("event", span)),
            *(f"{each.label} in" for _, each in opening[:1] if each.label not in (None, "cut")),
            *_few(move.replace("-", " ") for move in moves if move != "static"),
            *_few(self._within("depiction", span)),
        ]

    def _within(self, kind: Kind, span: Span) -> list[str]:
        found = self._timelines[kind].around(span)
        return [each.label for own, each in found if each.label and span.holds((own.start + own.end) / 2)]

    def _sounds(self, span: Span) -> str:
        found = self._timelines["audio"].around(span)
        times = {
            label: sum(own.shared(span) for own, each in found if each.label == label)
            for label in ("speech", "music")
        }
        return " and ".join(label for label, time in times.items() if time > _HEARD * span.duration)

    def _first_words(self, span: Span) -> str:
        found = self._captions.around(span)
        return brief(next((each.text for own, each in found if span.holds((own.start + own.end) / 2)), None))


def brief(text: str | None) -> str:
    line = " ".join((text or "").split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 3]}..."


def joined(*parts: object, between: str = ", ") -> str:
    return between.join(str(part) for part in parts if part)


def _few(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MOST_NAMES]
