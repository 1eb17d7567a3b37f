"""Stretches of any media as an MP4 file that plays everywhere: H.264, AAC, square pixels, upright."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from tocai.api.files import replacing
from tocai.api.frames import frames_around, surveyed
from tocai.api.stereo import SAMPLE_RATE, stereo_mix
from tocai.errors import InputError
from tocai.extractors.media.technical import Survey
from tocai.model import Description, Span, VideoTrack, clock

_TICK = Fraction(1, 90_000)
# With deblocking and sub-pixel motion, the fastest preset reaches the PSNR of `superfast` at CRF 20 in half
# its time. `benchmarks.clips` compares them.
_X264 = {"preset": "ultrafast", "x264-params": "deblock=0,0:subme=1"}
_ROUNDING_S = Fraction(1, 1000)  # containers round their stamps, so a frame this near an end counts as at it
_TURNS = {90: [("transpose", "cclock")], 180: [("hflip", ""), ("vflip", "")], 270: [("transpose", "clock")]}

# Where a cut falls between a frame's two fields, only the later one shows the shot that starts there.
_LATER_FIELD = {"top-first": "bff", "bottom-first": "tff"}


def transcode(
    source: Path,
    target: Path,
    spans: Sequence[Span],
    *,
    programme: Description | None = None,
    most_lines: int | None = None,
    progress: Callable[[float], None] = lambda done: None,
) -> None:
    """Write the spans one after another, exact to the frame. The target appears whole or not at all.

    `programme` is what the analysis found. It says which tracks were heard and how fast a sequence runs.
    """
    programme = programme or Description()
    media, facts = programme.media, surveyed(source, programme)
    offered = list(facts.streams.sound)
    heard = [index for index, track in enumerate(media.audio) if track.analysed and index in offered]
    total = float(sum(span.duration for span in spans))
    with (
        replacing(target) as partial,
        av.open(str(partial), "w", "mp4", {"movflags": "+faststart"}) as output,
    ):
        tracks = []
        if facts.media.video:
            tracks.append(_picture(output, facts, spans, most_lines))
        if offered:
            tracks.append(_sound(output, facts, spans, heard or offered[:1]))
        written = 0
        for written, packet in enumerate(heapq.merge(*tracks, key=_decoding_time), 1):  # noqa: B007
            progress(min(max(_decoding_time(packet), 0) / total, 1))
            output.mux(packet)
        if not written:
            raise InputError(f"{source.name}: nothing can be decoded from {clock(spans[0].start)} on")


def _decoding_time(packet: "av.Packet[Any]") -> float:
    return (packet.dts or 0) * float(packet.time_base or 0)


def _picture(
    output: OutputContainer, facts: Survey, spans: Sequence[Span], most_lines: int | None
) -> Iterator["av.Packet[Any]"]:
    track = facts.video
    stream = output.add_stream("h264", track.rate or 25, _X264 | {"crf": "28" if most_lines else "22"})
    (stream.width, stream.height), stream.pix_fmt = _size_on_screen(track, most_lines), "yuv420p"
    stream.codec_context.time_base = _TICK
    stream.codec_context.gop_size = 2 * round(track.rate or 25)  # so that a player's seeks are quick
    stream.codec_context.thread_type = "FRAME"

    def packets() -> Iterator["av.Packet[Any]"]:
        offset, last = Fraction(0), -1
        for span in spans:
            for frame in _upright(_frames(facts, span, offset), track, stream.width, stream.height):
                ticks = round((frame.pts or 0) * (frame.time_base or _TICK) / _TICK)
                frame.pts = last = max(ticks, last + 1)
                frame.time_base, frame.pict_type = _TICK, av.video.frame.PictureType.NONE
                stream.codec_context.colorspace = frame.colorspace
                yield from stream.encode(frame)
            offset += span.duration
        yield from stream.encode(None) if last >= 0 else ()

    return packets()


def _size_on_screen(track: VideoTrack, most_lines: int | None) -> tuple[int, int]:
    lines = (track.width if track.rotation % 180 == 90 else track.height) or 2
    lines = min(lines, most_lines or lines)
    return max(round(lines * (track.display_aspect or 1) / 2), 1) * 2, max(lines // 2, 1) * 2


def _frames(facts: Survey, span: Span, offset: Fraction) -> Iterator[av.VideoFrame]:
    """The frames shown during the span, stamped so that it starts at `offset`."""
    showing, start, end = None, span.start + _ROUNDING_S, span.end - _ROUNDING_S
    shift = offset - span.start
    for time, frame in frames_around(facts, span.start):
        if time < start:
            showing = frame
            continue
        if showing:
            yield _stamped(showing, offset)
            showing = None
        if time > end:
            return
        yield _stamped(frame, time + shift)
    if showing:  # the last frame, which stays on screen
        yield _stamped(showing, offset)


def _stamped(frame: av.VideoFrame, time: Fraction) -> av.VideoFrame:
    frame.pts, frame.time_base = round(time / _TICK), _TICK
    return frame


def _upright(
    frames: Iterator[av.VideoFrame], track: VideoTrack, width: int, height: int
) -> Iterator[av.VideoFrame]:
    kept = _LATER_FIELD.get(track.scan or "", "auto")
    steps = [] if track.scan in (None, "progressive") else [("yadif", f"deint=interlaced:parity={kept}")]
    steps += _TURNS.get(track.rotation, [])
    fitting = [("scale", f"{width}:{height}:out_range=tv"), ("format", "yuv420p")]
    for shape, alike in groupby(frames, _shape):
        if not steps and shape == (width, height, "yuv420p", False):
            yield from alike
            continue
        graph = av.filter.Graph()
        first = graph.add_buffer(
            width=shape[0], height=shape[1], format=av.VideoFormat(shape[2]), time_base=_TICK
        )
        graph.link_nodes(
            first, *(graph.add(*step) for step in steps + fitting), graph.add("buffersink")
        ).configure()
        for frame in chain(alike, [None]):
            yield from _filtered(graph, frame)


def _shape(frame: av.VideoFrame) -> tuple[int, int, str, bool]:
    """Its size, its format, and whether its levels take the full range."""
    return frame.width, frame.height, frame.format.name, frame.color_range == ColorRange.JPEG


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _sound(
    output: OutputContainer, facts: Survey, spans: Sequence[Span], tracks: Sequence[int]
) -> Iterator["av.Packet[Any]"]:
    stream = output.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="stereo")

    def packets() -> Iterator["av.Packet[Any]"]:
        position = 0
        for span in spans:
            for samples in stereo_mix(facts, span, tracks):
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
                frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
                frame.pts = position
                position += frame.samples
                yield from stream.encode(frame)
        yield from stream.encode(None) if position else ()

    return packets()
