"""The frames of stored media from some time on, and the times at which they are shown."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av

from tocai.extractors.media.probe import open_media
from tocai.extractors.media.technical import USUAL_RATE, Survey, packets_of, survey
from tocai.extractors.passes.full_frames import frames_from
from tocai.model import Description, Span

TimedFrame = tuple[Fraction, av.VideoFrame]

# A seek in a broadcast stream lands on any packet, and the next key frame may come after the wanted time.
_SEEK_MARGINS_S = (0, 2, 12, None)
_REORDERED_S = 2  # no packet is stored further than this from where it is shown


def surveyed(source: Path, programme: Description) -> Survey:
    """`programme` is what the analysis found. It says how fast a sequence runs, and how long the media is."""
    video, duration = programme.media.video, programme.duration
    with open_media(source) as container:
        facts = survey(container, source, video.rate if video else None)
    if facts.clock_may_jump and duration and abs(duration - (facts.declared_s or 0)) > 1:
        return replace(facts, can_seek=False)  # joined recordings, in which a stamp may occur twice
    return facts


def frames_around(facts: Survey, start: Fraction) -> Iterator[TimedFrame]:
    """Every frame, from one at or before `start` if there is such a one.

    A file whose streams or clock change cannot be sought, and is read from its start.
    """
    for margin in _SEEK_MARGINS_S:
        seek = start - margin if margin is not None and facts.stamped and start > margin else None
        timed = _decoded(facts, seek) if facts.can_seek else frames_from(facts, start)
        first = next(timed, None)
        if seek is None or not facts.can_seek or (first and first[0] <= start):
            break
    return chain([first] if first else [], timed)


def frame_times(facts: Survey, span: Span) -> list[Fraction]:
    """Of the frames that begin in the span, and of the one on each side. Nothing is decoded.

    Empty if the packets cannot tell: they have no stamps, cannot be sought, or are single fields.
    """
    if not (facts.media.video and facts.stamped and facts.can_seek):
        return []
    times = set()
    with open_media(facts.path) as container, suppress(av.FFmpegError):
        stream = container.streams[facts.streams.picture[0].index]
        if span.start > _REORDERED_S:
            container.seek(int((facts.origin + span.start - _REORDERED_S) / facts.tick), stream=stream)
        for packet in packets_of(container, stream):
            if not packet.size or packet.is_discard:
                continue
            if packet.pts is None:
                return []
            times.add(time := facts.seconds(packet.pts))
            if time > span.end + _REORDERED_S:
                break
    shown = sorted(time for time in times if time >= 0)
    inside = [time for time in shown if span.holds(time)]
    frames_due = span.duration * (facts.video.rate or USUAL_RATE)
    if facts.video.scan != "progressive" and len(inside) > 1 + frames_due * 3 / 2:
        return []
    return [*[t for t in shown if t < span.start][-1:], *inside, *[t for t in shown if t >= span.end][:1]]


def _decoded(facts: Survey, seek: Fraction | None) -> Iterator[TimedFrame]:
    step = 1 / (facts.video.rate or Fraction(USUAL_RATE))
    with open_media(facts.path) as container, suppress(av.FFmpegError):
        stream = cast(av.VideoStream, container.streams[facts.streams.picture[0].index])
        stream.thread_type = "AUTO"
        tick, origin, due = facts.tick, facts.origin, Fraction(0)
        if seek is not None:
            container.seek(int((origin + seek) / tick), stream=stream)
        for packet in packets_of(container, stream):
            with suppress(av.FFmpegError):
                for frame in stream.decode(packet):
                    time = frame.pts * tick - origin if facts.stamped and frame.pts is not None else due
                    if time < due - 1 and due:  # joined recordings: the clock starts again, and time goes on
                        origin, time = origin + time - due, due
                    due = time + step
                    yield time, frame
