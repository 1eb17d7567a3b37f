"""A cut: parts of programmes, one after another, with their picture and sound."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import orjson

from tocai.mapping.adapter.source import HANDLE_S
from tocai.mapping.plain.to_plain import Plain
from tocai.mapping.syntax.xml import writable
from tocai.mapping.timelines.addresses import address_of
from tocai.mapping.timelines.otio_frames import FrameGrid
from tocai.mapping.timelines.outline import TimedSegment, heading, timed
from tocai.model import Description, Media

_LONGEST_NAME = 120


class CutSource(NamedTuple):
    """A programme's media, as an editor finds it."""

    id: str
    media: Media
    address: str
    grid: FrameGrid
    has_known_end: bool

    @classmethod
    def of(cls, id: str, description: Description, address: str | None = None) -> "CutSource":
        """With no `address`, the editor relinks the media by its name."""
        grid, media = FrameGrid.of(description, timed(description)), description.media
        return cls(id, media, address or address_of(media.name or id), grid, bool(description.duration))

    @property
    def has_picture(self) -> bool:
        return bool(self.media.video or not self.media.audio)

    @property
    def sound_channels(self) -> int:
        """Two at most. Media of which nothing is known is taken to be in stereo."""
        if self.media.video and not self.media.audio:
            return 0
        return min(sum(track.channels or 2 for track in self.media.audio) or 2, 2)


class Take(NamedTuple):
    """Its frames count from the programme's first."""

    source: CutSource
    name: str
    start: int
    end: int
    moment: tuple[int, int] | None = None  # the segment itself, without the handles

    @classmethod
    def of(
        cls,
        source: CutSource,
        item: TimedSegment,
        before: Fraction = Fraction(0),
        after: Fraction = Fraction(0),
    ) -> "Take":
        """The handles stop at the media's ends, and an instant lasts a frame."""
        grid = source.grid
        last = max(grid.total, 1) if source.has_known_end else grid.total + 1
        first = min(grid.frame(item.span.start), last - 1)
        stop = max(min(grid.frame(item.span.end), last), first)
        start, end = max(first - grid.frame(before), 0), max(stop + grid.frame(after), first + 1)
        end = min(end, last) if source.has_known_end else end
        moment = (first, stop) if before or after else None
        return cls(source, one_line(heading(item.segment)), start, end, moment)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())[:_LONGEST_NAME]


def takes_of_programme(id: str, description: Description) -> tuple[list[Take], list[TimedSegment]]:
    """Its shots, or else its events with handles, or else the whole of it; and those segments."""
    source, items = CutSource.of(id, description), timed(description)
    for kind, handle in (("shot", Fraction(0)), ("event", Fraction(HANDLE_S))):
        if chosen := [item for item in items if item.segment.kind == kind]:
            return [Take.of(source, item, handle, handle) for item in chosen], chosen
    whole = Take(source, one_line(description.title or id), 0, source.grid.total)
    return [whole] if source.grid.total else [], []


def clip(take: Take, metadata: Plain) -> Plain:
    grid = take.source.grid
    markers = [
        {"OTIO_SCHEMA": "Marker.2", "name": take.name, "color": "RED", "marked_range": grid.source_range(*at)}
        for at in filter(None, [take.moment])
    ]
    reaching = grid._replace(total=max(grid.total, take.end))
    return {
        "OTIO_SCHEMA": "Clip.1",
        "name": take.name,
        "metadata": metadata,
        "source_range": grid.source_range(take.start, take.end),
        "media_reference": reaching.reference(take.source.address),
        "markers": markers,
    }


def track(name: str, takes: Sequence[Take], clip_of: Callable[[int, Take], Plain | None]) -> Plain:
    """`V1`, `A1` or `A2`. A take that has nothing for it leaves a gap."""
    children = [
        clip_of(number, take)
        or {"OTIO_SCHEMA": "Gap.1", "source_range": take.source.grid.range(0, take.end - take.start)}
        for number, take in enumerate(takes)
    ]
    kind = "Video" if name.startswith("V") else "Audio"
    return {"OTIO_SCHEMA": "Track.1", "name": name, "kind": kind, "children": children}


def tracks_of(source: CutSource) -> list[str]:
    return ["V1"] * source.has_picture + [f"A{n + 1}" for n in range(source.sound_channels)]


def sequence_grid(takes: Sequence[Take]) -> FrameGrid:
    """That of the fastest source."""
    return max((take.source.grid for take in takes), default=FrameGrid(Fraction(25)))


def timeline(title: str, grid: FrameGrid, tracks: Sequence[Plain], metadata: Plain) -> bytes:
    stack = {"OTIO_SCHEMA": "Stack.1", "name": "tracks", "children": tracks}
    named = {"OTIO_SCHEMA": "Timeline.1", "name": one_line(title), "metadata": metadata}
    whole = {**named, "global_start_time": grid.time(0), "tracks": stack}
    return orjson.dumps(whole, option=orjson.OPT_APPEND_NEWLINE)
