import hashlib
import shutil
import struct
from fractions import Fraction

import av
import pytest

import tocai
from tests.decoder.clips import encode, shot, three_shots
from tests.support import told
from tocai.api.playback import make_proxy
from tocai.api.transcoding import transcode
from tocai.errors import InputError, NotFoundError
from tocai.extractors.analysis import analyze_media
from tocai.extractors.recipes import layers_to_run
from tocai.media_files import with_sequences
from tocai.model import Span

SMALL = "-s 64x48"


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("scans") / "Reel 1").mkdir()
    encode(folder / "%07d.dpx", three_shots(21, 15, 14), SMALL, "-pix_fmt gbrp10le -start_number 86400")
    return folder


@pytest.fixture
def copy(scan, tmp_path):
    return shutil.copytree(scan, tmp_path / "copy")


def ends(description):
    return [
        (part.colour, part.span.end * description.media.video.rate) for part in description.of_kind("shot")
    ]


def test_a_folder_or_a_pattern_is_one_video(scan):
    description, frames = tocai.analyze(scan), b"".join(map(type(scan).read_bytes, sorted(scan.iterdir())))
    assert description == tocai.analyze(scan / "%07d.dpx")
    assert ends(description) == [("red", 21), ("blue", 36), ("green", 50)]
    assert (description.id, description.duration) == ("reel-1", 2)
    assert (description.media.sha256, description.media.size) == (
        hashlib.sha256(frames).hexdigest(),
        len(frames),
    )
    assert "25 a second is assumed" in description.warnings[0]


@pytest.mark.parametrize("name", ["r2_%d_v3.exr", "%03d.tif"])
def test_other_frames_and_numberings(name, tmp_path):
    description = tocai.analyze(encode(tmp_path / name, three_shots(9, 8, 7), SMALL, rate=24))
    assert [end for _, end in ends(description)] == [9, 17, 24]
    if name.endswith("exr"):
        assert (description.duration, description.warnings, description.id) == (1, (), "r2-v3")
        assert tocai.analyze(tmp_path) == description


def test_the_rate_is_the_headers_unless_one_is_given(copy):
    for frame in copy.iterdir():  # give each the film industry's header, which FFmpeg does not write
        data = frame.read_bytes()
        order = ">" if data.startswith(b"SDPX") else "<"
        film = bytes(60) + struct.pack(f"{order}f", 23.976) + bytes(320)
        frame.write_bytes(data[:4] + struct.pack(f"{order}I", 2048) + data[8:1664] + film + data[1664:])
    stated, silent = tocai.analyze(copy), {"frame-rate": "18"}
    assert (stated.media.video.rate, stated.warnings) == (Fraction(24_000, 1001), ())
    assert "shots" in layers_to_run(stated, copy / "%07d.dpx", settings=silent)
    given = tocai.analyze(copy, settings=silent)
    assert (given.duration, ends(given)) == (Fraction(50, 18), ends(stated))
    assert layers_to_run(given, copy / "%07d.dpx") == []
    assert analyze_media(copy, only="camera", earlier=given).description.media == given.media
    with pytest.raises(InputError, match="frame-rate=fast: give frames a second"):
        tocai.analyze(copy, settings={"frame-rate": "fast"})


def test_missing_and_broken_frames_shift_no_time_and_a_new_reel_follows_at_once(copy):
    frames = sorted(copy.iterdir())
    for frame in frames[5:8]:
        frame.unlink()
    for frame in frames[26:29]:
        frame.write_bytes(b"")
    for frame in frames[36:]:
        frame.rename(frame.with_name(f"1{frame.name[1:]}"))
    description = tocai.analyze(copy)
    assert ends(description) == [("red", 21), ("blue", 36), ("green", 50)]
    assert "from number 86405" in description.warnings[1] and "damaged at" in description.warnings[2]


def test_photographs_and_picked_frames_stay_stills(scan, tmp_path):
    encode(tmp_path / "IMG_%04d.jpg", shot("red", 5))
    encode(tmp_path / "page%d.tif", shot("red", 5))
    for number in range(1, 5):
        shutil.copy(scan / "0086400.dpx", tmp_path / f"picked{number * 137}.dpx")
        encode(tmp_path / f"panorama{number}.exr", shot("red", 1), f"-s {32 * number}x16")
    files = sorted(tmp_path.iterdir())
    assert with_sequences([*files, *sorted(scan.iterdir())]) == [*files, scan / "%07d.dpx"]
    with pytest.raises(InputError, match="no numbered DPX or EXR frames"):
        tocai.analyze(tmp_path)


def test_a_folder_of_two_sequences_asks_which(copy):
    encode(copy / "trailer.%04d.dpx", shot("red", 4), SMALL)
    with pytest.raises(InputError, match=r"holds 2 sequences; give one, such as .*%07d\.dpx"):
        tocai.analyze(copy)


def test_a_clip_of_a_sequence_is_exact_to_the_frame(scan, tmp_path):
    programme = tocai.analyze(scan, settings={"frame-rate": "10"})
    span = Span(Fraction(33, 10), Fraction(38, 10))
    transcode(scan / "%07d.dpx", tmp_path / "clip.mp4", [span], programme=programme)
    with av.open(tmp_path / "clip.mp4") as clip:
        frames = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    assert "".join("rgb"[frame.mean((0, 1)).argmax()] for frame in frames) == "bbbgg"


def test_a_sequence_is_one_programme_of_an_archive(scan, tmp_path):
    reel = shutil.copytree(scan, tmp_path / "scans" / "reel1")
    (other := reel.with_name("reel2")).mkdir()
    encode(other / "%07d.dpx", shot("blue", 10), SMALL)
    (reel.parent / "reel1.srt").write_text("1\n00:00:00,500 --> 00:00:01,500\nHarbour\n")
    with tocai.Archive(tmp_path / "archive") as archive:
        added = archive.add(reel.parent, settings={"frame-rate": "10"})
        assert sorted(told(added)) == [("added", "reel1"), ("added", "reel2"), ("merged", "reel1")]
        assert archive.description("reel1").media.name == "reel1/%07d.dpx"
        for again in ([reel], [reel / "%07d.dpx"], sorted(reel.iterdir())):
            assert told(archive.add(*again)) == [("skipped", "reel1")]

        moved = reel.rename(tmp_path / "moved")
        assert archive.media.playback("reel1").state == "none"
        assert told(archive.add(moved)) == [("relinked", "reel1")]
        assert (archive.check(media=True), archive.media.playback("reel1").state) == ([], "needs-proxy")
        make_proxy(archive.store, {"id": "reel1"}, lambda done: None)
        with av.open(archive.media.playback("reel1").path) as proxy:
            assert [frame.time for frame in proxy.decode(video=0)] == pytest.approx(
                [n / 10 for n in range(50)]
            )
        with av.open(archive.media.cut_highlights("reel1", 2, tmp_path / "best.mp4")) as clip:
            assert next(clip.decode(video=0)).width == 64
        with pytest.raises(NotFoundError, match="a sequence of frames"):
            archive.media.original("reel1")

        assert told(archive.add(moved, settings={"frame-rate": "25"})) == [("updated", "reel1")]
        assert archive.description("reel1").duration == 2


def test_a_sequence_that_lost_a_frame_is_damaged_and_no_new_programme(copy, tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(copy)
        (copy / "0086402.dpx").unlink()
        assert ["copy/%07d.dpx" in line for line in archive.check(media=True)] == [True]
        (outcome,) = archive.adding([copy])
        assert (outcome.status, outcome.id, "damaged copy" in outcome.message) == ("failed", "copy", True)
