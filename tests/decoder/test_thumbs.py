"""Thumbnails that are sampled from a large frame's planes, against FFmpeg's own reduction."""

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from tests.decoder.clips import MPEG2, ffmpeg
from tocai.extractors.passes.thumbs import ThumbMaker


@pytest.mark.parametrize(
    "format", ["yuv420p", "yuvj422p", "yuv411p", "yuv422p10le", "yuva444p12le", "yuv444p16le", "nv12"]
)
@pytest.mark.parametrize("full_range", [False, True])
def test_a_large_frame_gives_the_thumbnail_of_a_small_one(format, full_range):
    down, across = np.mgrid[:1:405j, :1:721j]
    pixels = (np.stack([across, down, (1 - across) * (1 - down)], axis=2) * 255).astype(np.uint8)
    range_ = ColorRange.JPEG if full_range or "j" in format else ColorRange.MPEG
    large = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=format, dst_color_range=range_)
    small = large.reformat(256, 144, interpolation="AREA")
    assert abs(ThumbMaker()(large).astype(int) - ThumbMaker()(small)).max() <= 2


def test_both_fields_of_an_interlaced_frame_count_alike(tmp_path):
    pixels = np.zeros((576, 720), np.uint8)
    pixels[::2] = 255
    source = "-f rawvideo -pix_fmt gray -s 720x576 -i -"
    path = ffmpeg(tmp_path / "fields.m2v", source, MPEG2, "-flags +ildct+ilme", feed=pixels.tobytes())
    with av.open(path) as container:
        frame = next(container.decode(video=0))
    assert frame.interlaced_frame
    assert abs(ThumbMaker()(frame)[0].astype(int) - 126).max() <= 2
