"""A description as lines for a person to read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from tocai.cli.contents_wording import ContentsWording, brief, joined
from tocai.model import Description, Media, Note, Span, Timecode, clock
from tocai.model.access import Access, access_of, today
from tocai.model.contents import Heading, KeyItem, OrderingKey, analytical_index, table_of_contents
from tocai.model.highlights import highlights

_FIRST_OF_AN_ITEM = 5
_CATEGORIES = {"name": "on screen", "object": "shown"}
_UNITS = {
    "loudness": "{:.1f} LUFS",
    "motion": "{:.2f} widths/s",
    "duration": "{:.1f} s",
    "confidence": "{:.2f}",
}


def outline(
    description: Description,
    copies: Mapping[str, datetime | None],
    order: OrderingKey | None,
    highlights_s: float | None,
    *,
    with_shots: bool = True,
) -> Iterator[str]:
    yield f"{description.id}: {description.title}" if description.title else f"{description.id}"
    yield from (f"  {name + ':':13}{value}" for name, value in _facts(description) if value)
    for file, verified in copies.items():
        when = f"verified {verified:%Y-%m-%d %H:%M} UTC" if verified else "not verified"
        yield f"  {'file:':13}{file} ({when})"
    if contents := table_of_contents(description):
        yield from ("", "Table of Contents")
        yield from _headings(contents, ContentsWording(description), description.media.timecode, with_shots)
    if items := analytical_index(description, order):
        yield from ("", "Analytical Index")
        for item in items:
            yield from _key_item(item, description, is_listed=bool(order) or item.category != "colour")
    if peaks := description.of_kind("peak"):
        yield from ("", "Loudness peaks")
        for peak in peaks:
            words = joined(f"peak {peak.id}", _measure(peak.loudness, "loudness"), brief(peak.text))
            yield f"  {_times(peak.span, description.media.timecode)}  {words}"
    for summary in (highlights(description, highlights_s),) if highlights_s else description.summaries:
        yield from ("", summary.name or "Summary")
        yield from (f"  {_times(c.span, description.media.timecode)}  {c.name or ''}" for c in summary.clips)


def _facts(description: Description) -> Iterator[tuple[str, str | None]]:
    metadata = description.metadata
    yield from _technical(description.media)
    yield "duration", None if description.duration is None else clock(description.duration)
    shots = description.of_kind("shot")
    if (monochrome := sum(bool(shot.monochrome) for shot in shots)) > 0:
        yield "monochrome", f"{monochrome:,} of {len(shots):,} shots"
    yield "loudness", None if description.loudness is None else f"{description.loudness:.1f} LUFS"
    yield "identifiers", "; ".join(identifier.value for identifier in metadata.identifiers)
    yield (
        "also called",
        "; ".join(title.whole for title in metadata.titles if title.text != description.title),
    )
    yield "by", "; ".join(f"{a.name} ({a.role})" if a.role else a.name for a in metadata.agents)
    yield "dates", "; ".join(date.value for date in metadata.dates)
    yield "genres", "; ".join(term.name for term in metadata.genres)
    yield "subjects", "; ".join(term.name for term in metadata.subjects)
    yield "places", "; ".join(term.name for term in metadata.places)
    yield "collections", "; ".join(metadata.collections)
    yield from (("copy", joined(c.carrier, c.format, c.location, c.shelf_mark)) for c in metadata.copies)
    if (access := access_of(description)) != Access():
        yield "access", access.in_words(today())
    yield "rights", "; ".join(rights.text or rights.iri or rights.holder or "" for rights in metadata.rights)
    yield from (("internal" if note.internal else "about", _noted(note)) for note in metadata.notes)
    counts = Counter("caption" if s.label == "caption" else s.kind for s in description.standing)
    yield "segments", ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    yield "layers", ", ".join(f"{layer.name} ({layer.origin})" for layer in description.layers)
    yield from (("warning", warning) for warning in description.warnings)


def _noted(note: Note) -> str:
    return joined(note.internal and note.type, note.text, between=": ")


def _technical(media: Media) -> Iterator[tuple[str, str | None]]:
    yield "media", joined(media.name, media.format, media.size and _size(media.size))
    if video := media.video:
        size, rate = (
            video.width and f"{video.width}x{video.height}",
            video.rate and f"{float(video.rate):.5g} fps",
        )
        yield "picture", joined(video.codec, size, rate, video.scan)
    for track in media.audio:
        channels = track.channels and f"{track.channels} ch"
        hertz = track.sample_rate and f"{track.sample_rate} Hz"
        yield "sound", joined(track.codec, channels, hertz, track.language)
    yield "timecode", media.timecode.label() if media.timecode else None


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _headings(
    headings: Sequence[Heading],
    wording: ContentsWording,
    timecode: Timecode | None,
    with_shots: bool,
    depth: int = 0,
) -> Iterator[str]:
    for heading in headings:
        segment = heading.segment
        if with_shots or segment.kind != "shot":
            yield f"  {_times(segment.span, timecode)}  {'  ' * depth}{wording.of(heading)}"
        if segment.kind != "section":  # nobody reads the shots of colour bars
            yield from _headings(heading.children, wording, timecode, with_shots, depth + 1)


def _key_item(item: KeyItem, description: Description, *, is_listed: bool) -> Iterator[str]:
    title = f"  {item.name} ({_CATEGORIES.get(item.category, item.category)}): {len(item.segments):,}"
    if not is_listed:
        yield title
        return
    yield f"{title}, by {item.order}" if len(item.segments) > 1 else title
    for segment, value in list(zip(item.segments, item.values, strict=True))[:_FIRST_OF_AN_ITEM]:
        origin = description.origin(segment) if segment.kind == "event" else None
        text = None if segment.text == item.name else brief(segment.text)
        words = joined(segment.id, _measure(value, item.order), origin, text)
        yield f"    {_times(segment.span, description.media.timecode)}  {words}"
    if len(item.segments) > _FIRST_OF_AN_ITEM:
        yield f"    and {len(item.segments) - _FIRST_OF_AN_ITEM:,} more"


def _measure(value: float | None, key: OrderingKey) -> str | None:
    return None if value is None else _UNITS[key].format(value)


def _times(span: Span | None, timecode: Timecode | None) -> str:
    if span is None:
        return "(no time)".ljust(27)
    spell = timecode.label if timecode else clock
    return f"{spell(span.start)} - {spell(span.end)}"
