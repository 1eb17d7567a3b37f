from fractions import Fraction

import av
import numpy as np
import pytest

from tests.decoder.awkward import make
from tests.decoder.clips import MPEG2, encode, shot
from tocai.api.transcoding import transcode
from tocai.model import AudioTrack, Description, Media, Span


def hearing(*tracks):
    return Description(media=Media(audio=tuple(AudioTrack(analysed=index in tracks) for index in range(4))))


@pytest.mark.parametrize(
    ("name", "cut", "size", "track"),
    [
        ("baseline.mp4", "18/5", (320, 240), 0),
        ("pts_wrap.ts", "18/5", (320, 240), 0),
        ("start_offset.ts", "18/5", (320, 240), 0),
        ("edit_list.mp4", "16/5", (320, 240), 0),
        ("video_late.mkv", "23/5", (320, 240), 0),
        ("rotated.mp4", "18/5", (240, 320), 0),
        ("anamorphic.mp4", "18/5", (426, 240), 0),
        ("resolution_change.ts", "18/5", (320, 240), 0),
        ("interlaced_4mono.mxf", "18/5", (320, 240), 2),
        ("ffv1.mkv", "18/5", (96, 72), 0),
    ],
)
def test_a_clip_across_a_cut_is_exact_to_the_frame(tmp_path, name, cut, size, track):
    span = Span(Fraction(cut) - Fraction(1, 5), Fraction(cut) + Fraction(1, 5))
    transcode(make(name, tmp_path), tmp_path / "clip.mp4", [span, span], programme=hearing(track))
    with av.open(tmp_path / "clip.mp4") as clip:
        frames = list(clip.decode(video=0))
        colours = "".join("rgb"[frame.to_ndarray(format="rgb24").mean((0, 1)).argmax()] for frame in frames)
        assert colours == "bbbbbggggg" * 2
        assert [frame.time for frame in frames] == pytest.approx([n / 25 for n in range(20)])
        assert (frames[0].width, frames[0].height) == size
        if clip.streams.audio:
            clip.seek(0)
            sound = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
            assert len(sound) / 48_000 == pytest.approx(0.8, abs=0.05)
            assert min(part.std() for part in np.array_split(sound[2000:36_000], 8)) > 0.03


@pytest.mark.parametrize(("order", "later_lines"), [("tff", slice(1, None, 2)), ("bff", slice(0, None, 2))])
def test_a_frame_with_a_cut_between_its_fields_shows_the_new_shot(tmp_path, order, later_lines):
    frames = np.concatenate([shot("red", 4), shot("blue", 3)])
    frames[3, later_lines] = frames[4, later_lines]
    interlaced = f"{MPEG2} -pix_fmt yuv422p -vf setfield={order} -flags +ildct+ilme"
    source = encode(tmp_path / "tape.ts", frames, interlaced)
    transcode(source, tmp_path / "clip.mp4", [Span(Fraction(0), Fraction(7, 25))])
    with av.open(tmp_path / "clip.mp4") as clip:
        colours = (frame.to_ndarray(format="rgb24").mean((0, 1)).argmax() for frame in clip.decode(video=0))
        assert "".join("rgb"[colour] for colour in colours) == "rrrbbbb"


def test_a_clip_within_the_last_frame_shows_it(tmp_path):
    transcode(make("no_audio.mp4", tmp_path), tmp_path / "clip.mp4", [Span(Fraction(599, 100), Fraction(6))])
    with av.open(tmp_path / "clip.mp4") as clip:
        assert len(list(clip.decode(video=0))) == 1


def test_a_pair_of_mono_tracks_becomes_left_and_right(tmp_path):
    source = make("interlaced_4mono.mxf", tmp_path)  # of its last two tracks, only the first has sound
    transcode(source, tmp_path / "clip.mp4", [Span(Fraction(2), Fraction(5))], programme=hearing(2, 3))
    with av.open(tmp_path / "clip.mp4") as clip:
        left, right = np.hstack([frame.to_ndarray() for frame in clip.decode(audio=0)]).std(axis=1)
    assert (left, right) == pytest.approx((0.125 / 2**0.5, 0), abs=0.005)
