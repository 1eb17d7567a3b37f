import os
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from tests.decoder.clips import ffmpeg
from tocai.api.frames import surveyed
from tocai.archive import places
from tocai.model import Description, Span, Timecode

SOUND = "-f lavfi -i sine=d=6"


def film(path, *options, picture="testsrc2=s=160x90:r=25:d=6", delay_s=0):
    return ffmpeg(path, f"{SOUND} -itsoffset {delay_s} -f lavfi -i {picture}", *options)


@pytest.fixture
def fading(archive, tmp_path):
    """One shot that turns slowly from red to blue."""
    picture = "color=s=64x36:r=25:d=6,format=gbrp,geq=r=200-T*30:g=20:b=20+T*30"
    archive.add(path := film(tmp_path / "fading.mp4", "-pix_fmt yuv420p", picture=picture))
    edit = archive.edit("fading")
    while len(archive.description("fading").of_kind("shot")) > 1:
        edit.merge_with_next("s1")
    return path


def assert_each_shot_has_its_own_picture(archive, shots):
    found = archive.description("fading").of_kind("shot")
    assert len(found) == shots
    for shot in found:
        assert shot.span.holds(shot.key_frame)
        jpeg = archive.media.segment_thumbnail("fading", shot.id)
        red = np.asarray(Image.open(BytesIO(jpeg)))[..., 0].mean()
        assert red == pytest.approx(200 - shot.key_frame * 30, abs=6)
        assert 194 - shot.span.end * 30 < shot.colours[0].rgb[0] < 206 - shot.span.start * 30


def test_each_part_of_a_shot_gets_its_own_picture_and_colours(archive, fading):
    edit = archive.edit("fading")
    _, second = edit.split("s1", 1)
    edit.change(second.id, end=5.96)
    edit.split(second.id, 5)
    assert_each_shot_has_its_own_picture(archive, 4)


def test_parts_that_were_cut_without_the_media_get_pictures_from_the_next_analysis(archive, fading):
    away = fading.rename(fading.with_name("away"))
    parts = archive.edit("fading").split("s1", 3)
    assert None in [part.key_frame for part in parts]
    archive.add(away.rename(fading), again=True)
    assert all(shot.span.holds(shot.key_frame) for shot in archive.description("fading").of_kind("shot"))


def test_a_file_that_was_touched_is_noted_while_its_shot_is_split(archive, fading):
    os.utime(fading, (1e9, 1e9))
    [before] = places.of_description(archive.store.database, "fading")
    archive.edit("fading").split("s1", 3)
    [after] = places.of_description(archive.store.database, "fading")
    assert after.place.stamp != before.place.stamp
    assert_each_shot_has_its_own_picture(archive, 2)


def test_frame_times_are_the_files_own_where_the_rate_varies(archive, tmp_path):
    archive.add(film(tmp_path / "uneven.mp4", r"-vf select=lt(mod(n\,5)\,2) -fps_mode vfr -pix_fmt yuv420p"))
    times = archive.media.frame_times("uneven", Span(Fraction(4), Fraction(9, 2)))
    assert [time * 25 for time in times] == [96, 100, 101, 105, 106, 110, 111, 115]


@pytest.mark.parametrize("cut_off", [0, 400])
@pytest.mark.parametrize("label, rate", [("10:00:00:00", "25"), ("00:59:59;10", "30000/1001")])
def test_a_group_of_pictures_labels_its_frames_wherever_the_recording_begins(tmp_path, label, rate, cut_off):
    options = f"-c:v mpeg2video -bf 2 -g 12 -gop_timecode {label} -fps_mode passthrough"
    whole = film(tmp_path / "whole.ts", options, picture=f"testsrc2=s=160x90:r={rate}:d=6", delay_s=0.2)
    (part := tmp_path / "part.ts").write_bytes(whole.read_bytes()[188 * cut_off :])
    with av.open(whole) as container:
        stream = container.streams.video[0]
        first_picture = stream.start_time * stream.time_base
    facts, truth = surveyed(part, Description()), Timecode.parse(label, Fraction(rate))
    assert facts.media.timecode.label(first_picture + 100 / truth.rate - facts.origin) == truth.label(
        100 / truth.rate
    )
