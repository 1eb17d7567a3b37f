"""IIIF Presentation 3: the Table of Contents as nested Ranges, and events and captions as annotations."""

import html
import mimetypes
import re
from dataclasses import replace
from fractions import Fraction
from typing import Any

import orjson

from tocai.mapping.adapter.marks import mark
from tocai.mapping.adapter.omissions import DUBLIN_CORE, left_out, paths
from tocai.mapping.adapter.source import Job, Written
from tocai.mapping.catalogues.common import nested
from tocai.mapping.catalogues.statements import dublin_core
from tocai.mapping.plain.to_plain import Plain
from tocai.mapping.syntax.fragments import media_fragment
from tocai.mapping.syntax.iris import escape_id, is_iri
from tocai.mapping.timelines.iiif_reading import read
from tocai.mapping.timelines.outline import heading, is_labelled, length, timed
from tocai.model import Description, Segment, Span
from tocai.model.contents import Heading, table_of_contents

__all__ = ["read", "write"]

DEFAULT_URL = "http://127.0.0.1:8000"  # where `tocai serve` answers unless told otherwise

_KEEPS = DUBLIN_CORE | paths("duration segments.id segments.parent segments.instants")
_LICENCE = re.compile(
    r"https?(://(creativecommons\.org/(licenses|publicdomain)|rightsstatements\.org/vocab)/\S+)"
)
_SHORTEST_RANGE_S = Fraction(1, 1000)  # a start with no end would play on to the end of the canvas


def write(job: Job) -> Written:
    description = job.description
    server, id = job.base_url or DEFAULT_URL, escape_id(job.id)
    writer = _ManifestWriter(
        description, f"{server}/iiif/{id}", f"{server}/api/descriptions/{id}", bool(job.base_url)
    )
    manifest = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "id": f"{writer.home}/manifest",
        "type": "Manifest",
        "label": _words(description.title or job.id),
        **_described(description),
        "seeAlso": [{"id": f"{writer.api}#{mark(job)}", "type": "Dataset", "format": "application/json"}],
        "items": [writer.canvas()],
    }
    if ranges := writer.ranges(table_of_contents(_shallow(description))):
        contents = {
            "id": f"{writer.home}/contents",
            "type": "Range",
            "label": _words("Table of Contents", "en"),
        }
        manifest["structures"] = [contents | {"items": ranges}]
    omitted = left_out(description, _KEEPS, writer.written, ticks=10**6)
    return Written(orjson.dumps(manifest, option=orjson.OPT_APPEND_NEWLINE), omitted)


def _shallow(description: Description) -> Description:
    """The description, with loops and endless chains of parents cut."""
    cut = {segment.id for segment in nested(description, lambda segment, _: segment)}
    if not any(description.by_id[id].parent for id in cut):
        return description
    segments = (replace(each, parent=None) if each.id in cut else each for each in description.segments)
    return replace(description, segments=tuple(segments))


def _words(text: str, language: str | None = None) -> Plain:
    return {language if language and re.fullmatch("[a-zA-Z-]+", language) else "none": [text]}


def _not_html(text: str) -> str:
    """Viewers take a value that starts with `<` for HTML."""
    return f"<span>{html.escape(text)}</span>" if text.lstrip().startswith("<") else text


def _described(description: Description) -> Plain:
    said = list(dublin_core(description.metadata))
    pairs = [
        {"label": _words(element.title(), "en"), "value": _words(_not_html(text), language)}
        for element, text, language in said
    ]
    described: Plain = {"metadata": pairs} if pairs else {}
    for element, text, language in said:
        if element == "description":
            described.setdefault("summary", _words(_not_html(text), language))
        elif element == "rights" and (match := _LICENCE.fullmatch(text)) and is_iri(text):
            described.setdefault("rights", f"http{match[1]}")
    return described


class _ManifestWriter:
    def __init__(self, description: Description, home: str, api: str, is_served: bool) -> None:
        self.description, self.home, self.api, self.is_served = description, home, api, is_served
        self.canvas_id = f"{home}/canvas"
        self.written: list[Segment] = []

    def canvas(self) -> Plain:
        media, items = self.description.media, timed(self.description)
        extent: Plain = {}
        if media.video and media.video.width and media.video.height:
            aspect = media.video.display_aspect
            upright = media.video.width if media.video.rotation % 180 else media.video.height
            extent = {
                "width": max(1, round(upright * aspect)) if aspect else media.video.width,
                "height": upright if aspect else media.video.height,
            }
        if duration := float(length(self.description, items)):
            extent["duration"] = duration
        canvas = {"id": self.canvas_id, "type": "Canvas", **extent}
        if extent:
            painting = self._annotation("media", "painting", self._media(extent), self.canvas_id)
            canvas["items"] = [
                {"id": f"{self.home}/page/media", "type": "AnnotationPage", "items": [painting]}
            ]
        else:  # a catalogue record alone: a canvas must have an extent, though nothing is painted on it
            canvas |= {"width": 640, "height": 360, "items": []}
        noted = [
            item.segment
            for item in items
            if item.segment.kind == "event" or is_labelled(item.segment, "caption")
        ]
        if noted:
            self.written += noted
            page = {
                "id": f"{self.home}/page/notes",
                "type": "AnnotationPage",
                "items": list(map(self._note, noted)),
            }
            canvas["annotations"] = [page]
        return canvas

    def _media(self, extent: Plain) -> Plain:
        media = self.description.media
        name = media.name or ""
        is_elsewhere = name.startswith(("http://", "https://")) and is_iri(name) and not media.sha256
        type = (
            "Image" if "duration" not in extent else "Sound" if media.audio and not media.video else "Video"
        )
        body = {"id": name if is_elsewhere else f"{self.api}/media", "type": type, **extent}
        return body | ({"format": format} if (format := mimetypes.guess_type(name)[0]) else {})

    def _annotation(self, path: str, motivation: str, body: Any, target: str) -> Plain:
        id = f"{self.home}/annotation/{path}"
        return {"id": id, "type": "Annotation", "motivation": motivation, "body": body, "target": target}

    def _note(self, segment: Segment) -> Plain:
        body = {"type": "TextualBody", "format": "text/plain", "value": heading(segment)}
        motivation = "commenting" if segment.kind == "event" else "supplementing"
        return self._annotation(_path(segment), motivation, body, self._target(segment))

    def _target(self, segment: Segment) -> str:
        return f"{self.canvas_id}#{media_fragment(segment)}"

    def ranges(self, headings: tuple[Heading, ...]) -> list[Plain]:
        ranges = []
        for line in headings:
            segment = line.segment
            if segment.timeline is not None:
                continue
            items = self.ranges(line.children)
            spans = [child.segment.span for child in line.children if child.segment.span]
            # A Range's time is that of what it holds, so it names its own unless its children fill it.
            if (span := segment.span) and not (
                items and spans and (spans[0].start, spans[-1].end) == (span.start, span.end)
            ):
                played = replace(
                    segment, span=Span(span.start, max(span.end, span.start + _SHORTEST_RANGE_S))
                )
                items.insert(0, {"id": self._target(played), "type": "Canvas"})
            if items:
                self.written.append(segment)
                entry: Plain = {"id": f"{self.home}/range/{_path(segment)}", "type": "Range"}
                if self.is_served and segment.key_frame is not None:
                    picture = f"{self.api}/thumbnails/{escape_id(segment.id)}"
                    entry["thumbnail"] = [{"id": picture, "type": "Image", "format": "image/jpeg"}]
                ranges.append(entry | {"label": _words(line.title or heading(segment)), "items": items})
        return ranges


def _path(segment: Segment) -> str:
    return f"{segment.kind}/{escape_id(segment.id)}"
