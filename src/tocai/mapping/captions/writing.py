"""Writing captions, or else what stands for them, as cues."""

from tocai.mapping.adapter.marks import mark
from tocai.mapping.adapter.omissions import left_out
from tocai.mapping.adapter.source import Job, Written
from tocai.mapping.captions.cues import is_plain_name, is_timing
from tocai.mapping.timelines.outline import TimedSegment, heading, is_labelled, milliseconds, timed
from tocai.model import Description, Segment, clock
from tocai.model.cue_text import CueLine, from_notes, from_plain_text, to_subrip, to_webvtt
from tocai.model.layering import EDITS
from tocai.model.titles import with_titles

_INSTANT_MS = 1000  # long enough to be read


def write_webvtt(job: Job) -> Written:
    return _webvtt(job, _shown(job.description))


def write_chapters(job: Job) -> Written:
    return _webvtt(job, _chapters(timed(with_titles(job.description))))


def write_srt(job: Job) -> Written:
    cues = _shown(job.description)
    blocks = [
        f"{number}\n{_timing(cue).replace('.', ',')}\n{_guarded(to_subrip(_lines(cue.segment)))}\n"
        for number, cue in enumerate(cues, 1)
    ]
    return _written(job.description, blocks, cues, set())


def _webvtt(job: Job, cues: list[TimedSegment]) -> Written:
    has_captions = bool(cues) and is_labelled(cues[0].segment, "caption")
    blocks = ["WEBVTT\n" if has_captions else "WEBVTT - chapters\n"]
    blocks.append(f"NOTE {mark(job)}\n")
    for cue in cues:
        id = f"{cue.segment.id}\n" if is_plain_name(cue.segment.id) else ""
        blocks.append(f"{id}{_timing(cue)}\n{_guarded(to_webvtt(_lines(cue.segment)))}\n")
    keeps = {"segments.id"} if all(is_plain_name(cue.segment.id) for cue in cues) else set()
    if has_captions and all(note.role in ("text", "who") for cue in cues for note in cue.segment.notes):
        keeps.add("segments.notes")
    return _written(job.description, blocks, cues, keeps)


def _written(
    description: Description, blocks: list[str], cues: list[TimedSegment], keeps: set[str]
) -> Written:
    omitted = left_out(description, keeps, [cue.segment for cue in cues], ticks=1000)
    return Written("\n".join(blocks).encode(errors="replace"), omitted)


def _shown(description: Description) -> list[TimedSegment]:
    """The captions; or else the chapters and events; or else whatever is timed."""
    items = timed(description)
    if captions := [item for item in items if is_labelled(item.segment, "caption")]:
        return _one_track(captions)
    items = timed(with_titles(description))
    chapters = {item.segment.id for item in _chapters(items)}
    return [item for item in items if item.segment.id in chapters or item.segment.kind == "event"] or items


def _one_track(captions: list[TimedSegment]) -> list[TimedSegment]:
    """Beside a track that people made, a transcript would show everything twice."""
    is_alone = all(item.segment.layer in ("transcript", EDITS.name) for item in captions)
    return [item for item in captions if is_alone or item.segment.layer != "transcript"]


def _chapters(items: list[TimedSegment]) -> list[TimedSegment]:
    """The coarsest division that there is."""
    divisions = (
        [item for item in items if is_labelled(item.segment, "chapter")],
        [item for item in items if item.segment.kind == "scene"],
        [item for item in items if item.segment.kind == "shot"],
        [item for item in items if item.segment.kind == "segment" and item.segment.label != "caption"],
    )
    return next(filter(None, divisions), [])


def _timing(cue: TimedSegment) -> str:
    start, end = milliseconds(cue.span, _INSTANT_MS)
    return f"{clock(start / 1000)} --> {clock(end / 1000)}"


def _lines(segment: Segment) -> tuple[CueLine, ...]:
    said = from_notes(segment.notes) if is_labelled(segment, "caption") else ()
    return said or from_plain_text(heading(segment))


def _guarded(markup: str) -> str:
    """Words that would be taken for a cue's times are kept from it by entities."""
    if ":" not in markup:
        return markup
    lines = markup.split("\n")
    return "\n".join(
        line.replace(":", "&#58;").replace("-->", "--&gt;") if is_timing(line, above) else line
        for above, line in zip(["", *lines], lines, strict=False)
    )
