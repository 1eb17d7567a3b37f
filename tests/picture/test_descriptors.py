import io
import math
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.picture.made import reduced, texture, tiled
from tocai.extractors.picture.images import describe_image
from tocai.extractors.picture.key_frames import with_key_frames
from tocai.extractors.picture.visual_descriptors import colour_layout, edge_histogram
from tocai.model import ColourLayout, Segment
from tocai.model.likeness import PACKED_SIZE, distance, pack


def grey(values):
    return np.dstack([values] * 3).astype(np.uint8)


@pytest.mark.parametrize(("level", "dc"), [(0, 2), (128, 31), (255, 61)])
def test_a_flat_picture_has_only_a_mean(level, dc):
    layout = colour_layout(grey(np.full((90, 160), level)))
    assert layout == ColourLayout((dc, 16, 16, 16, 16, 16), (32, 16, 16), (32, 16, 16))


def test_layout_agrees_with_another_dct():
    """Coefficients this small are quantised in even steps: of 16 for Y, and of 8 for Cb and Cr."""
    pixels = texture(3, cell=50) // 6 + 100
    means = cv2.resize(pixels.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)
    y, cr, cb = (cv2.dct(plane) for plane in cv2.split(cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb)))
    zigzag = [(0, 1), (1, 0), (2, 0), (1, 1), (0, 2)]
    layout = colour_layout(pixels)
    assert len({*layout.y[1:], *layout.cb[1:], *layout.cr[1:]}) > 2
    assert layout.y[1:] == pytest.approx([16 + y[at] * 219 / 255 / 16 for at in zigzag], abs=0.65)
    for found, plane in ((layout.cb, cb), (layout.cr, cr)):
        assert found[1:] == pytest.approx([16 + plane[at] * 224 / 255 / 8 for at in zigzag[:2]], abs=0.65)


@pytest.mark.parametrize(
    ("kind", "quarters"),
    [
        *enumerate(
            [(200, 0, 200, 0), (200, 200, 0, 0), (200, 100, 100, 0), (100, 200, 0, 100), (200, 0, 0, 200)]
        )
    ],
)
def test_each_kind_of_edge_fills_its_bin_in_its_part(kind, quarters):
    values = np.zeros((216, 288))  # blocks are 6 pixels wide
    values[54:108, 216:] = np.tile(np.reshape(quarters, (2, 2)).repeat(3, 0).repeat(3, 1), (9, 12))
    assert edge_histogram(grey(values)) == tuple(7 * (bin_ == 5 * 7 + kind) for bin_ in range(80))


def test_faint_edges_are_none():
    assert not any(edge_histogram(grey(np.tile([100] * 3 + [105] * 3, (216, 48)))))


def test_the_key_frame_is_sharp_and_typical():
    scene = texture(1, cell=6)
    blurred = cv2.blur(scene, (9, 1))
    shots, jpegs = with_key_frames(
        tiled("shot", [4]), reduced([blurred] * 20 + [scene] * 6 + [blurred] * 12 + [texture(2, cell=6)] * 2)
    )
    assert 2 <= shots[0].key_frame < 2.6
    thumbnail = np.array(Image.open(io.BytesIO(jpegs[shots[0].key_frame])))
    assert abs(thumbnail.astype(int) - scene).mean() < 8


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_each_shot_has_an_upright_thumbnail_that_its_picture_finds(tmp_path, rotation):
    scenes = [texture(seed) for seed in range(4)]
    stored = [np.rot90(scene, -rotation // 90) for scene in scenes for _ in range(3)]
    shots, jpegs = with_key_frames(tiled("shot", ["0.3"] * 4), reduced(stored, rotation=rotation))
    for shot, scene in zip(shots, scenes, strict=True):
        assert shot.span.holds(shot.key_frame)
        assert Image.open(io.BytesIO(jpegs[shot.key_frame])).size == (320, 180)
        Image.fromarray(scene).resize((1280, 720)).save(tmp_path / "query.jpg")
        query = describe_image(tmp_path / "query.jpg")
        assert min(shots, key=lambda other: distance(query, other)) is shot


def test_a_shot_that_the_pass_did_not_notice_still_has_a_key_frame():
    shots, jpegs = with_key_frames(tiled("shot", [Fraction(1, 10)] * 10), reduced([texture(1)] * 10))
    assert all(shot.span.holds(shot.key_frame) and jpegs[shot.key_frame][:2] == b"\xff\xd8" for shot in shots)


def test_distance_uses_the_descriptors_that_both_have():
    bare = Segment("s1", "shot", None)
    edged = replace(bare, edge_histogram=(1,) * 80)
    laid_out = replace(bare, colour_layout=ColourLayout((30, 16, 16), (32,), (32,)))
    longer = replace(
        edged, colour_layout=ColourLayout((30, *[16] * 5, *[3] * 58), (32, 16, 16), (32, 16, 16))
    )
    assert pack(bare) is pack(replace(bare, edge_histogram=(9,) * 80)) is None
    assert len(pack(laid_out)) == len(pack(longer)) == PACKED_SIZE
    assert distance(edged, longer) == distance(laid_out, longer) == 0
    assert distance(edged, laid_out) == distance(bare, edged) == math.inf
    other = replace(edged, edge_histogram=(2,) * 80)
    assert distance(edged, other) == distance(other, edged) > 0
