"""OpenTimelineIO: shots are the clips of one track, and every other segment is a marker."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any
from urllib.parse import unquote

import orjson

from tocai.mapping.adapter.marks import cut_mark, cut_programmes, mark
from tocai.mapping.adapter.omissions import LOG, OF_A_MATCH, left_out, paths
from tocai.mapping.adapter.source import Found, Job, Source, Written
from tocai.mapping.plain.from_plain import RawSegment, found_rows
from tocai.mapping.plain.to_plain import Plain
from tocai.mapping.syntax.xml import writable
from tocai.mapping.timelines import cuts
from tocai.mapping.timelines.addresses import address_of, name_at
from tocai.mapping.timelines.cuts import Take
from tocai.mapping.timelines.otio_frames import FrameGrid, between_frames
from tocai.mapping.timelines.otio_placing import PlacedItem, is_rearranged, placed, reference, schema, seconds
from tocai.mapping.timelines.outline import heading, timed, with_heading
from tocai.model import KINDS, Description, Media, Metadata, Note, Segment, Title
from tocai.model.segment import MATCH_FIELDS

_FIELDS = ("id", "kind", "label", "parent", "confidence", "loudness", "text", "speaker", *MATCH_FIELDS)
_KEEPS = LOG | paths("title media.name duration start") | OF_A_MATCH
_COLOURS = {"event": "RED", "peak": "ORANGE", "scene": "BLUE", "audio": "GREEN", "camera": "CYAN"}


def write(job: Job) -> Written:
    description = job.description
    media, items = description.media, timed(description)
    grid = FrameGrid.of(description, items)
    available = grid.reference(address_of(media.name) if media.name else None)

    def clip(start: int, end: int, named: Plain) -> Plain:
        used = grid.source_range(start, end)
        return {"OTIO_SCHEMA": "Clip.1", **named, "source_range": used, "media_reference": available}

    clips, markers, reached = [], [], 0
    for segment, extent in items:
        start, end = grid.frame(extent.start), grid.frame(extent.end)
        if segment.kind == "shot" and reached <= start < end:
            if reached < start:
                clips.append({"OTIO_SCHEMA": "Gap.1", "source_range": grid.range(reached, start)})
            clips.append(clip(start, end, _named(segment)))
            reached = end
        else:
            marked = {"color": _COLOURS.get(segment.kind, "PURPLE"), "marked_range": grid.range(start, end)}
            markers.append({"OTIO_SCHEMA": "Marker.2", **_named(segment), **marked})
    if not clips and grid.total:
        whole = {"name": media.name or job.id, "metadata": {"tocai": {"whole": True}}}
        clips.append(clip(0, grid.total, whole))
    kind = "Audio" if media.audio and not media.video else "Video"
    track = {"OTIO_SCHEMA": "Track.1", "name": kind, "kind": kind, "children": clips}
    timeline = {
        "OTIO_SCHEMA": "Timeline.1",
        "name": description.title or job.id,
        "metadata": {"tocai": {"export": mark(job), "first_frame": grid.time(grid.first)}},
        "global_start_time": grid.time(grid.first),
        "tracks": {"OTIO_SCHEMA": "Stack.1", "name": "tracks", "markers": markers, "children": [track]},
    }
    omitted = left_out(description, _KEEPS, [item.segment for item in items])
    if between_frames(items, grid.rate):
        omitted += (f"time finer than a frame at {float(grid.rate):.5g} a second",)
    return Written(orjson.dumps(timeline, option=orjson.OPT_APPEND_NEWLINE), omitted)


def write_cut(title: str, takes: Sequence[Take]) -> bytes:
    """One sound track carries all of a source's channels."""

    def filled(name: str) -> Plain:
        def clip_of(_: int, take: Take) -> Plain | None:
            return (
                cuts.clip(take, {"cut": cut_mark(take.source.id)})
                if name in cuts.tracks_of(take.source)
                else None
            )

        return cuts.track(name, takes, clip_of)

    used = {name for take in takes for name in cuts.tracks_of(take.source)}
    tracks = [filled(name) for name in ("V1", "A1") if name in used]
    return cuts.timeline(title, cuts.sequence_grid(takes), tracks, {})


def _named(segment: Segment) -> Plain:
    """The name is given twice, so that a reader can tell whether it or the fields have been edited."""
    own = {name: value for name in _FIELDS if (value := getattr(segment, name)) is not None}
    name = heading(segment)
    return {"name": name, "metadata": {"tocai": own | {"name": name}}}


def read(source: Source) -> Iterator[Found]:
    """A record for each timeline. A track, a stack or a clip by itself counts as one."""
    return timelines_in(source, source.json, is_cut=bool(cut_programmes(source.data)))


def timelines_in(source: Source, outer: Any, *, is_cut: bool) -> Iterator[Found]:
    """A cut describes what is made of its media, and never that media itself."""
    with source.shaped_as("an OpenTimelineIO timeline"):
        timelines = [_timeline(timeline) for timeline in _collected(outer)]
        is_cut = is_cut or any(map(_is_unmarked_cut, _collected(outer)))
        if is_cut and source.target and _plays(outer, source.target.media.name):
            raise source.error(None, "it is a cut of that programme, and its times are not the programme's")
    for description, rows, notices in timelines:
        whole = replace(description, media=Media()) if is_cut else description
        yield found_rows(source, whole, rows)._replace(notices=notices)


def _is_unmarked_cut(timeline: Any) -> bool:
    """An editor may have dropped our marks. A whole export's clips keep their times wherever they slide."""
    clips = _clips(timeline)
    pictures = [each for each in clips if not each.is_sound]
    return not _own(timeline).get("first_frame") and is_rearranged(pictures or clips)


def _clips(timeline: Any) -> list[PlacedItem]:
    root = timeline["tracks"] if schema(timeline) == "Timeline" else timeline
    return [each for each in placed(root) if each.item is each.clip]


def _plays(outer: Any, media_name: str | None) -> bool:
    """An EDL may name the media only as its clip's name."""
    clips = (each.item for timeline in _collected(outer) for each in _clips(timeline))
    names = (name for clip in clips for name in (clip.get("name"), reference(clip).get("target_url")) if name)
    return any(unquote(name).rpartition("/")[2] == media_name for name in names)


def _collected(outer: Any) -> Iterator[Any]:
    if isinstance(outer, list) or schema(outer) in ("SerializableCollection", "SerializeableCollection"):
        for child in outer if isinstance(outer, list) else outer["children"]:
            yield from _collected(child)
    else:
        yield outer


def _timeline(timeline: Any) -> tuple[Description, list[RawSegment], tuple[str, ...]]:
    items = list(placed(timeline["tracks"] if schema(timeline) == "Timeline" else timeline))
    clips = [each for each in items if each.item is each.clip]
    pictures = [each for each in clips if not each.is_sound]
    urls = {reference(each.item).get("target_url") for each in pictures or clips}
    title, url = (timeline.get("name") or "").strip(), urls.pop() if len(urls) == 1 else None
    description = Description(
        metadata=Metadata(titles=(Title(writable(title)),) if title else ()),
        media=Media(writable(name_at(url.strip())) if url else None),
    )
    origin = _own(timeline).get("first_frame")
    rows, ids = [], set()
    for each in items:
        if each.span is None or _own(each.item).get("whole"):
            continue
        # Our clips are parts of one programme, and stay the same parts wherever an editor slides them.
        is_of_programme = origin and each.clip and (url or _own(each.clip))
        back = each.shift + seconds(origin) if is_of_programme else 0
        start, end = (max(time - back, Fraction(0)) for time in (each.span.start, each.span.end))
        values = _ours(each.item) or _foreign(each, has_pictures=bool(pictures))
        if values.get("id") in ids:  # both halves of a clip that was cut in two carry its metadata
            values.pop("id", None)
        ids.add(values.get("id"))
        rows.append(RawSegment(f"the item at {float(start):g} s", values | {"start": start, "end": end}))
    hidden = sum(each.span is None for each in items)
    return description, rows, (f"markers on parts that are trimmed away: {hidden}",) if hidden else ()


def _own(item: Any) -> Plain:
    return dict((item.get("metadata") or {}).get("tocai", {}))


def _ours(item: Any) -> Plain:
    """The fields that we wrote, under the name and with the comment that an editor has given since."""
    own = _own(item)
    written = own.pop("name", None)
    if written is not None and (item.get("name") or "") != written and own.get("kind") in KINDS:
        notes = (Note(own["text"]),) if own.get("text") else ()
        segment = Segment(own.get("id", ""), own["kind"], None, own.get("label"), notes=notes)
        segment = replace(segment, **{name: own[name] for name in MATCH_FIELDS if name in own})
        if own.get("speaker"):
            segment = replace(segment, notes=(*notes, Note(own["speaker"], "who")))
        segment = with_heading(segment, item.get("name") or "")
        own |= {"label": segment.label, "text": segment.text, "speaker": segment.speaker}
    if own and item.get("comment"):
        own["text"] = "\n".join(dict.fromkeys(filter(None, (own.get("text"), item["comment"]))))
    return own


def _foreign(each: PlacedItem, *, has_pictures: bool) -> Plain:
    item, name = each.item, each.item.get("name")
    if schema(item) == "Marker":
        return {"kind": "event", "label": name, "text": item.get("comment")}
    if each.is_sound and has_pictures:
        return {"kind": "segment", "label": f"sound {schema(item).lower()}", "text": name}
    if schema(item) == "Transition":
        label = "dissolve" if item.get("transition_type") == "SMPTE_Dissolve" else None
        return {"kind": "transition", "label": label, "text": name}
    return {"kind": "shot", "text": name}
