"""What a file says of itself, checked against its first picture."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate, islice, pairwise
from math import floor
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags as FormatFlags
from av.stream import Discard, Stream

from tocai.errors import InputError, LimitError
from tocai.extractors.layers import UNDECODABLE_PICTURE
from tocai.extractors.media.mpeg2 import group_timecode
from tocai.extractors.media.probe import open_media
from tocai.extractors.media.streams import StreamSelection, select_streams
from tocai.media_files import exact_rate, frames_of, name_of, size_of
from tocai.model import AudioTrack, Media, Timecode, VideoTrack
from tocai.text_decoding import decode

MOST_PIXELS = 1 << 27  # sixteen times UHD; a larger picture is damage, or would fill the memory
_PACKETS_TO_FIRST_PICTURE = 1000  # a recording may begin in the middle of a long group of pictures
USUAL_RATE = 25
_FASTEST_RATE = 1000
_LONGEST_HOLD_S = 10  # a longer gap in a sequence's numbers is another reel's numbering, and is closed
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how `open_media` keeps such bytes
_TELLING = re.compile(rb"[\x80-\xff]{3}|\A(?:[\0-\x7f]*[\x80-\xff]){7}")
_SCANS = {1: "progressive", 2: "top-first", 3: "bottom-first", 4: "top-first", 5: "bottom-first"}
_STATING_LENGTH = frozenset({"flac", "flv", "matroska", "mov", "mxf"})  # of the others FFmpeg may guess it
_FAMILIES = {
    "mov": ("mp4", "mov", "m4a", "3gp", "3g2", "mj2", "avif"),
    "matroska": ("matroska", "webm"),
}


@dataclass(frozen=True)
class Survey:
    path: Path
    media: Media
    streams: StreamSelection
    origin: Fraction  # the container's time at the start of the presentation
    tick: Fraction  # seconds: the unit of the picture's stamps
    declared_s: Fraction | None  # the length that the header gives or FFmpeg guesses
    promised_s: Fraction | None  # the length, where the header states it for picture and sound
    stamped: bool  # whether packets carry the time at which they are shown
    clock_may_jump: bool
    can_seek: bool  # whether FFmpeg can find a time in it
    still: bool
    revised: bool  # whether the first release read this file otherwise, so that its layers are outdated
    warnings: tuple[str, ...]
    frame_files: Mapping[int, Path] = field(default_factory=dict)  # of a sequence, by stamp

    @property
    def video(self) -> VideoTrack:
        assert self.media.video is not None
        return self.media.video

    def seconds(self, ticks: int) -> Fraction:
        return ticks * self.tick - self.origin


def survey(container: InputContainer, path: Path, frame_rate: Fraction | None = None) -> Survey:
    """This reads packets, so the container serves for nothing else afterwards.

    `frame_rate` is for a sequence, whose frames may state none or a wrong one.
    """
    selection = select_streams(container, path)
    if selection.typical is not None:
        with open_media(path, section=selection.typical) as section:
            facts = _survey(section, path, selection)
        origin = facts.origin if selection.earlier_start is None else selection.earlier_start
        return replace(facts, origin=origin, declared_s=selection.declared_s or None)
    facts = _survey(container, path, selection)
    if frames := frames_of(path):
        if not facts.still:
            raise InputError(f"{path}: these files are not single pictures; give them one by one")
        return _of_sequence(facts, frames, frame_rate or container.streams.video[0].codec_context.framerate)
    return facts


def _of_sequence(first_frame: Survey, frames: Mapping[int, Path], stated_rate: Fraction | None) -> Survey:
    """A frame that is missing keeps its time, so that later ones stay in step with a separate sound track."""
    warnings = []
    if stated_rate and 0 < stated_rate < _FASTEST_RATE:
        rate = exact_rate(stated_rate)
    else:
        rate = Fraction(USUAL_RATE)
        warnings.append(f"The frames state no rate, so {rate} a second is assumed; frame-rate sets another.")
    steps = [later - earlier for earlier, later in pairwise(frames)]
    if gaps := [number + 1 for number, step in zip(frames, steps, strict=False) if step > 1]:
        warnings.append(f"Frames are missing: {sum(steps) - len(steps):,} in all, from number {gaps[0]}.")
    stamps = list(accumulate((step if step <= _LONGEST_HOLD_S * rate else 1 for step in steps), initial=0))
    video = replace(first_frame.video, rate=rate, scan="progressive")
    return replace(
        first_frame,
        media=replace(first_frame.media, video=video, bit_rate=None),
        origin=Fraction(0),
        tick=1 / rate,
        declared_s=(stamps[-1] + 1) / rate,
        stamped=True,
        can_seek=False,
        still=False,
        warnings=tuple(warnings),
        frame_files=dict(zip(stamps, frames.values(), strict=True)),
    )


def _survey(container: InputContainer, path: Path, selection: StreamSelection) -> Survey:
    stream = next((s for s in container.streams.video if s.index == selection.typical_picture), None)
    frame, packets = _first_picture(container, stream, path) if stream else (None, [])
    video = _video_track(stream, frame) if stream and frame else None
    if not video and not container.streams.audio:
        raise InputError(f"{path}: holds no picture or sound that can be decoded; check that it is whole")
    still = len(packets) == 1 and _is_image(container)
    starts = [
        s.start_time * s.time_base
        for s in container.streams.audio
        if s.start_time is not None and s.time_base and (selection.ids is None or s.id in selection.ids)
    ]
    if stream and frame:
        start = (frame.pts or 0) if stream.start_time is None else stream.start_time
        starts.append(start * (stream.time_base or Fraction(0)))
    origin = min(starts, default=Fraction(0))
    # AVI keeps only the order of decoding. MPEG streams may stamp few packets, but FFmpeg works out the rest.
    unstamped = stream and container.format.name == "avi" and frame and stream.codec_context.has_b_frames
    if container.format.name.startswith("matroska"):
        origin = max(origin, Fraction(0))  # what lies before zero there is an encoder's run-in
    if video and still:
        video = replace(video, rate=None, scan=None)
    timecode = None
    if video and video.rate:
        timecode = _tagged_timecode(container, video.rate)
        if timecode is None and video.codec in ("mpeg1video", "mpeg2video"):
            timecode = _coded_timecode(packets, video.rate, origin)
    media = Media(
        name=name_of(path),
        size=size_of(path),
        format=_format_name(container, path),
        bit_rate=container.bit_rate or None,
        video=video,
        audio=tuple(map(_audio_track, container.streams.audio)),
        timecode=timecode,
    )
    declared_s = Fraction(max(container.duration or 0, 0), av.time_base) or None
    return Survey(
        path,
        media,
        selection,
        origin,
        tick=Fraction(stream.time_base or 1) if stream else Fraction(1),
        declared_s=declared_s,
        promised_s=_promised_s(container, declared_s, origin),
        stamped=not unstamped and any(packet.pts is not None for packet in packets),
        clock_may_jump=FormatFlags.ts_discont in FormatFlags(container.format.flags),
        can_seek=selection.typical is None,
        still=still,
        revised=selection.matters or any(map(_is_unlabelled_surround, container.streams.audio)),
        warnings=(UNDECODABLE_PICTURE,) if stream and not video else (),
    )


def tags(source: InputContainer | Stream) -> Mapping[str, str]:
    values = map(str.strip, legible(list(source.metadata.values())))
    return {name.lower(): value for name, value in zip(source.metadata, values, strict=True) if value}


def legible(texts: Sequence[str]) -> list[str]:
    """Old tags are in their computer's encoding, which is told best from all of them together."""
    old = {text: text.encode(errors="surrogateescape") for text in texts if _NOT_UTF8.search(text)}
    together = b"\n".join(old.values())
    # ID3v1 and RIFF prescribe the Western one, and a few scattered accents are no evidence against it.
    encoding = decode(together).encoding if _TELLING.search(together) else "cp1252"
    return [old[text].decode(encoding, "replace") if text in old else text for text in texts]


def language(stream: Stream) -> str | None:
    code = stream.language
    return code if code and code != "und" and code.isprintable() else None


def read_only(container: InputContainer, *wanted: Stream) -> None:
    """Let the demuxer pass over every other stream."""
    indexes = {stream.index for stream in wanted}
    for stream in container.streams:
        if stream.index not in indexes:
            stream.discard = Discard.all


def packets_of(container: InputContainer, *wanted: Stream) -> Iterator["av.Packet[Any]"]:
    read_only(container, *wanted)
    with suppress(IndexError):  # PyAV's, after the last packet, if a stream appeared midway
        yield from container.demux(*wanted)


def _first_picture(
    container: InputContainer, stream: av.VideoStream, path: Path
) -> tuple[av.VideoFrame | None, list["av.Packet[Any]"]]:
    """The first frame that can be decoded, and the packets up to the one after it."""
    if stream.codec_context is None:
        return None, []
    if stream.width * stream.height > MOST_PIXELS:
        raise LimitError(
            f"{path}: {stream.width}x{stream.height} is over {MOST_PIXELS:,} pixels; scale it down"
        )
    decoder = stream.codec_context
    decoder.thread_count = 1
    decoder.skip_frame = "NONREF" if decoder.has_b_frames else "DEFAULT"
    frames: list[av.VideoFrame] = []
    packets = []
    with suppress(av.FFmpegError):
        for packet in islice(packets_of(container, stream), _PACKETS_TO_FIRST_PICTURE):
            if packet.size:
                packets.append(packet)
            if frames:
                break
            with suppress(av.FFmpegError):
                frames = decoder.decode(packet)
    return frames[0] if frames else None, packets


def _promised_s(container: InputContainer, declared_s: Fraction | None, origin: Fraction) -> Fraction | None:
    name, streams = container.format.name.split(",")[0], container.streams
    if name not in _STATING_LENGTH:
        return None
    timed: list[Stream] = [*streams.video[:1], *streams.audio[:1]]
    stated = [stream.duration * stream.time_base for stream in timed if stream.duration and stream.time_base]
    # The whole file's length counts from zero, and a caption may outlast the programme.
    return max(stated, default=declared_s - origin if declared_s and not streams.subtitles else None)


def _is_image(container: InputContainer) -> bool:
    brand = tags(container).get("major_brand")
    return container.format.name.endswith(("_pipe", "image2", "gif", "apng")) or brand in (
        "avif",
        "heic",
        "mif1",
    )


def _video_track(stream: av.VideoStream, frame: av.VideoFrame) -> VideoTrack:
    decoder = stream.codec_context
    aspect = Fraction(frame.width, frame.height) * (stream.sample_aspect_ratio or 1)
    rotation = frame.rotation % 360
    scan = _SCANS.get(decoder.field_order, "progressive")
    rates = (stream.guessed_rate, stream.average_rate)
    return VideoTrack(
        codec=decoder.codec.canonical_name,
        width=frame.width,
        height=frame.height,
        rate=next((Fraction(rate) for rate in rates if rate and 0 < rate < _FASTEST_RATE), None),
        display_aspect=1 / aspect if rotation % 180 == 90 else aspect,
        rotation=rotation,
        scan="interlaced" if frame.interlaced_frame and scan == "progressive" else scan,
        bits=frame.format.components[0].bits or None,
    )


def _audio_track(stream: av.AudioStream) -> AudioTrack:
    if (decoder := stream.codec_context) is None:
        return AudioTrack(language=language(stream))
    return AudioTrack(
        decoder.codec.canonical_name, decoder.channels or None, decoder.sample_rate or None, language(stream)
    )


def _is_unlabelled_surround(stream: av.AudioStream) -> bool:
    channels = stream.codec_context.layout.channels if stream.codec_context else ()
    return len(channels) in (4, 5, 7, 8) and channels[0].name == "NONE"


def _format_name(container: InputContainer, path: Path) -> str:
    """FFmpeg has one reader for a family of formats; the brand or the suffix says which this is."""
    name = container.format.name.split(",")[0].removesuffix("_pipe")
    suffix = path.suffix.lower().removeprefix(".")
    if name == "image2":
        return container.streams.video[0].codec_context.codec.canonical_name.replace("mjpeg", "jpeg")
    if tags(container).get("major_brand") == "qt" and name == "mov":
        return name
    members = _FAMILIES.get(name, (name,))
    return suffix if suffix in members else members[0]


def _tagged_timecode(container: InputContainer, rate: Fraction) -> Timecode | None:
    sources: list[InputContainer | Stream] = [container, *container.streams]
    for source in sources:
        with suppress(ValueError):
            return Timecode.parse(tags(source).get("timecode", ""), rate)
    return None


def _coded_timecode(packets: Sequence["av.Packet[Any]"], rate: Fraction, origin: Fraction) -> Timecode | None:
    """Counted back to the start of the sound. A count that began at zero with a later picture is no label."""
    for packet in packets:
        if packet.is_keyframe and (own := group_timecode(bytes(packet), rate)):
            delay_s = 0 if packet.pts is None else packet.pts * packet.time_base - origin
            first_frame = own.first_frame - floor(delay_s * rate + Fraction(1, 2))
            return replace(own, first_frame=first_frame) if first_frame >= 0 else None
    return None
