"""29 awkward media files, and the right answers for them. Any test may call `make(name, tmp_path)`.

Each shows a red, a blue and a green shot. Times are seconds from the start of the presentation, worked out
from the recipes and never from a detector.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av

from tests.decoder.clips import MPEG2, TONE, X264, encode, ffmpeg, shot, three_shots


@dataclass(frozen=True)
class Clip:
    recipe: Callable[[Path], object]
    cuts: tuple[Fraction, ...] = (Fraction(2), Fraction(18, 5))
    end: Fraction = Fraction(6)
    start: Fraction = Fraction(0)  # of the picture
    tolerance_s: float = 0.001
    audio_tracks: int = 0
    audible_track: int = 0
    video: dict | None = field(default_factory=dict)  # fields of the VideoTrack; None if there is no picture
    timecodes: tuple[str, ...] = ()  # of the start and of each cut
    damaged: bool = False
    readable: bool = True


def make(name, folder):
    path = Path(folder) / name
    if not path.exists():
        CLIPS[name].recipe(path)
    return path


def _encoded(*options, frames=(50, 40, 60), **source):
    return lambda path: encode(path, three_shots(*frames), *options, **source)


def _from(name, options, before=""):
    return lambda path: ffmpeg(path, before, "-i", make(name, path.parent), options)


def _rotated(path):
    with av.open(str(make("baseline.mp4", path.parent))) as source, av.open(str(path), "w") as target:
        streams = [target.add_stream_from_template(stream) for stream in source.streams]
        streams[0].set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = streams[packet.stream_index]
                target.mux(packet)


def _resolution_change(path):
    frames, options = three_shots(), f"{X264} -bf 0 {_NO_DELAY}"
    first = encode(path, frames[:70], options, "-output_ts_offset 1").read_bytes()
    larger = "-s 480x360 -output_ts_offset 3.8 -mpegts_flags +initial_discontinuity"
    path.write_bytes(first + encode(path, frames[70:], options, larger).read_bytes())


def _cover_art(path):
    options = "-map 1 -map 0 -c:a libmp3lame -b:a 32k -c:v mjpeg -s 96x96 -disposition:v attached_pic"
    encode(path, shot("red", 1), TONE, options)


def _spoilt(spoil):
    def recipe(path):
        data = encode(path, three_shots(), X264, "-bf 0 -movflags +faststart").read_bytes()
        with av.open(str(path)) as container:
            places = [(packet.pos, packet.pos + packet.size) for packet in container.demux() if packet.size]
        path.write_bytes(spoil(data, places))

    return recipe


def _no_moov(path):
    whole = make("no_audio.mp4", path.parent).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])


def _at_rate(rate, *frames):
    red, blue, green = frames
    return {"cuts": (red / rate, (red + blue) / rate), "end": (red + blue + green) / rate}


_NTSC, _FILM = Fraction(30000, 1001), Fraction(24000, 1001)
_NTSC_SHOTS, _FILM_SHOTS = (60, 48, 72), (47, 38, 59)
_NO_DELAY = "-muxdelay 0 -muxpreload 0"
_INTERLACED = "-flags +ildct+ilme"
_FOUR_TRACKS = (
    f"{TONE} -f lavfi -t 6 -i anullsrc=r=48000:cl=mono -map 0:v -map 2:a -map 2:a -map 1:a -map 2:a"
)
_FLASHES = "-vf eq=brightness=0.6:saturation=0.3:enable='eq(n,25)+between(n,120,121)'"
ODD_NAME = "Città & Søn #1 100%.mp4"

CLIPS = {
    "baseline.mp4": Clip(
        _encoded(TONE, X264, "-c:a aac -b:a 32k"),
        audio_tracks=1,
        video={"codec": "h264", "width": 320, "height": 240, "rate": 25, "scan": "progressive", "bits": 8},
    ),
    "no_audio.mp4": Clip(_encoded(X264)),
    # The first shot keeps one frame in five, so frame number over rate is wrong.
    "vfr.mp4": Clip(_encoded("-vf select='gte(n,50)+not(mod(n,5))' -fps_mode vfr", X264, "-bf 0")),
    "vfr.mkv": Clip(_from("vfr.mp4", "-c copy")),
    "no_duration.webm": Clip(
        _from("vfr.mp4", "-fps_mode vfr -c:v libvpx -deadline realtime -b:v 200k -live 1")
    ),
    "start_offset.ts": Clip(_encoded(MPEG2, _NO_DELAY, "-output_ts_offset 3600")),
    # The 33-bit clock wraps during the second shot.
    "pts_wrap.ts": Clip(_encoded(MPEG2, _NO_DELAY, "-output_ts_offset 95441")),
    "video_late.mkv": Clip(
        _encoded(TONE, "-fps_mode passthrough", X264, "-c:a flac", before="-itsoffset 1"),
        cuts=(Fraction(3), Fraction(23, 5)),
        start=Fraction(1),
        end=Fraction(7),
        audio_tracks=1,
    ),
    "edit_list.mp4": Clip(
        _from("no_audio.mp4", "-c copy", before="-ss 0.4"),
        cuts=(Fraction(8, 5), Fraction(16, 5)),
        end=Fraction(28, 5),
    ),
    # The first cut lands just after the two skipped labels.
    "dropframe.mov": Clip(
        _encoded(X264, "-timecode 01:00:58;00", frames=_NTSC_SHOTS, rate=_NTSC),
        **_at_rate(_NTSC, *_NTSC_SHOTS),
        video={"rate": _NTSC},
        timecodes=("01:00:58;00", "01:01:00;02", "01:01:01;20"),
    ),
    "nondrop.mov": Clip(
        _encoded(X264, "-timecode 01:00:58:00", frames=_NTSC_SHOTS, rate=_NTSC),
        **_at_rate(_NTSC, *_NTSC_SHOTS),
        timecodes=("01:00:58:00", "01:01:00:00", "01:01:01:18"),
    ),
    "film_23976.mp4": Clip(
        _encoded(X264, frames=_FILM_SHOTS, rate=_FILM), **_at_rate(_FILM, *_FILM_SHOTS), video={"rate": _FILM}
    ),
    # A frame may mix fields of two shots.
    "telecine.mkv": Clip(
        _encoded(
            "-vf telecine=pattern=23 -c:v mpeg2video -q:v 6", _INTERLACED, frames=_FILM_SHOTS, rate=_FILM
        ),
        **_at_rate(_FILM, *_FILM_SHOTS),
        tolerance_s=0.034,
    ),
    "interlaced_4mono.mxf": Clip(
        _encoded(
            _FOUR_TRACKS,
            "-vf tinterlace=interleave_top,setfield=tff -r 25 -pix_fmt yuv422p -c:a pcm_s16le",
            f"{MPEG2} {_INTERLACED} -timecode 10:00:00:00",
            frames=(100, 80, 120),
            rate=50,
        ),
        audio_tracks=4,
        audible_track=2,
        video={"codec": "mpeg2video", "scan": "top-first"},
        timecodes=("10:00:00:00", "10:00:02:00", "10:00:03:15"),
    ),
    "rotated.mp4": Clip(_rotated, audio_tracks=1, video={"rotation": 90, "display_aspect": Fraction(3, 4)}),
    "prores10.mov": Clip(
        _encoded("-s 160x120 -c:v prores -profile:v 0 -pix_fmt yuv422p10le"),
        video={"codec": "prores", "bits": 10},
    ),
    "ffv1.mkv": Clip(
        _encoded(TONE, "-s 96x72 -c:v ffv1 -level 3 -g 1 -pix_fmt yuv422p10le -c:a flac"),
        audio_tracks=1,
        video={"codec": "ffv1", "bits": 10},
    ),
    "hevc.mp4": Clip(
        _encoded(
            "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params log-level=none:pools=1 -tag:v hvc1"
        ),
        video={"codec": "hevc"},
    ),
    "anamorphic.mp4": Clip(_encoded("-vf setsar=4/3", X264), video={"display_aspect": Fraction(16, 9)}),
    "letterbox.mp4": Clip(_encoded("-vf crop=320:134,pad=320:240:0:52", X264)),
    "flash.mp4": Clip(_encoded(_FLASHES, X264)),
    "one_shot.mp4": Clip(_encoded("-frames:v 50", X264), cuts=(), end=Fraction(2)),
    # It changes inside the second shot, and that is no cut.
    "resolution_change.ts": Clip(_resolution_change),
    # The header still says 6 s.
    "truncated.mp4": Clip(
        _spoilt(lambda data, places: data[: places[75][0]]),
        cuts=(Fraction(2),),
        end=Fraction(3),
        damaged=True,
    ),
    "corrupt_frame.mp4": Clip(
        _spoilt(
            lambda data, places: data[: places[24][0]].ljust(places[24][1], b"\xff") + data[places[24][1] :]
        ),
        damaged=True,
    ),
    ODD_NAME: Clip(
        _from("baseline.mp4", ["-c", "copy", "-metadata", 'title=Città & <Søn> \x0b"1968"']), audio_tracks=1
    ),
    "audio_only.flac": Clip(lambda path: ffmpeg(path, TONE), cuts=(), audio_tracks=1, video=None),
    "cover_art.mp3": Clip(_cover_art, cuts=(), audio_tracks=1, video=None, tolerance_s=0.06),
    "no_moov.mp4": Clip(_no_moov, readable=False),
}
