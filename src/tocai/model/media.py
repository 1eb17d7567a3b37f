"""Technical facts about a media file."""

from dataclasses import dataclass
from fractions import Fraction

from tocai.model.timecode import Timecode


@dataclass(frozen=True, slots=True)
class VideoTrack:
    codec: str | None = None
    width: int | None = None  # as coded, before rotation and pixel aspect
    height: int | None = None
    rate: Fraction | None = None  # frames a second; nominal where the rate varies
    display_aspect: Fraction | None = None  # width over height on screen, after rotation
    rotation: int = 0  # degrees anticlockwise
    scan: str | None = None  # `progressive`, `top-first`, `bottom-first` or `interlaced`
    bits: int | None = None


@dataclass(frozen=True, slots=True)
class AudioTrack:
    codec: str | None = None
    channels: int | None = None
    sample_rate: int | None = None
    language: str | None = None
    analysed: bool = False  # whether the sound layers were measured on this track


@dataclass(frozen=True, slots=True)
class Media:
    """The media is named by file name and hash; its local path stays in the archive."""

    name: str | None = None  # a file name, or an imported document's locator, which is only text
    sha256: str | None = None
    size: int | None = None
    format: str | None = None
    bit_rate: int | None = None
    video: VideoTrack | None = None
    audio: tuple[AudioTrack, ...] = ()
    timecode: Timecode | None = None
