from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks.camera import ENCODERS, Setup, Sweep, error, film, leading_move, measure
from tests.picture.made import features, reduced, texture, tiled
from tocai.extractors.picture.camera import find_camera_moves, with_motion
from tocai.extractors.picture.camera_fit import fit_vectors, vector_field
from tocai.extractors.picture.features import PictureJoiner

STILL = texture(5, 1280, 720, cell=24)
SWEEP = Sweep(pan=-0.2, tilt=0.08, zoom=0.15)
SETUPS = [
    *(Setup(codec) for codec in ENCODERS),
    *(Setup("MPEG-2", rotation=rotation) for rotation in (90, 180, 270)),
    Setup("MPEG-2", rate=Fraction(50)),
    Setup("MPEG-2", bars=True),
    Setup("MPEG-2", players=True),
]


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_the_same_move_reads_the_same(tmp_path, setup):
    film(tmp_path / "move.mov", STILL, SWEEP, setup)
    assert error(SWEEP, measure(tmp_path / "move.mov")) < 0.1


def test_codec_vectors_alone_give_the_move(tmp_path):
    film(tmp_path / "move.mov", STILL, SWEEP, Setup("MPEG-2", players=True))
    with av.open(str(tmp_path / "move.mov")) as container:
        container.streams.video[0].codec_context.options = {"flags2": "+export_mvs"}
        frames = list(container.decode(video=0))
    assert vector_field(frames[0], 0.12) is None
    fits = fit_vectors([vector_field(frames[index], 0.12) for index in (3, 6, 9)], np.ones(3, np.float32))
    assert np.median(fits, axis=0) == pytest.approx((0.2 * 64, 0.08 * 64, 0.15), rel=0.2)


def test_a_move_that_the_encoder_made_uneven_keeps_its_whole_amount():
    blank = np.zeros((18, 32, 3), np.uint8)
    picture = features(
        [(0.25 * steps, blank, (pan, 0, 0)) for steps, pan in [(2, 0.1), (1, 0.125)] * 8 + [(2, 0.1)]]
    )
    (shot,) = with_motion(tiled("shot", [6.5]), picture)
    assert shot.moves[0].amount == pytest.approx(0.7, abs=0.005)


def test_moves_tile_their_shots_and_a_jolt_is_none():
    blank = np.zeros((18, 32, 3), np.uint8)
    moves = [(0, 0, 0), (0.1, 0, 0), (-0.3, 0, 0), (0.1, 0, 0), (0, 0, -0.2), (0, 0.1, 0), (np.nan,) * 3]
    picture = features(list(zip([2, 1, 0.25, 1.75, 1, 2, 1], [blank] * 7, moves, strict=True)))
    shots = tiled("shot", [6, 2, 1])
    assert [(move.label, move.span.start, move.span.end) for move in find_camera_moves(shots, picture)] == [
        ("static", 0, 2),
        ("pan-right", 2, 5),
        ("zoom-out", 5, 6),
        ("tilt-up", 6, 8),
    ]
    first, second, lost = with_motion(shots, picture)
    assert [(move.label, move.presence, move.amount) for move in first.moves] == [
        ("pan-right", 0.5, 0.3),
        ("static", 0.333, 0),
        ("zoom-out", 0.167, 0.33),
    ]
    assert (second.speed, second.moves[0].amount) == (0.1, 0.356)
    assert (lost.speed, lost.moves) == (None, ())


def test_a_moving_subject_is_activity_and_no_camera_move():
    scene = texture(1)
    pictures = [scene.copy() for _ in range(40)]
    for step, picture in enumerate(pictures[20:]):
        picture[40:150, 10 * step : 10 * step + 90] = texture(2)[:110, :90]
    quiet, busy = with_motion(tiled("shot", [2, 2]), reduced(pictures))
    assert [move.label for shot in (quiet, busy) for move in shot.moves] == ["static", "static"]
    assert quiet.activity == 1 < busy.activity


def leading(pictures):
    return [move.label for move in find_camera_moves(tiled("shot", [len(pictures) / 10]), reduced(pictures))]


@pytest.mark.parametrize("pixels", [1, 5])
def test_a_bold_banner_and_a_logo_hide_no_pan_over_a_dim_scene(pixels):
    pictures = [STILL[:180, pixels * step :][:, :320] // 5 + 40 for step in range(25)]
    for picture in pictures:
        picture[122:], picture[:30, 230:] = texture(3, cell=8)[122:], texture(4, cell=8)[:30, 230:]
    assert leading(pictures) == ["pan-right"]


def test_a_head_that_fills_half_the_picture_is_no_move():
    down, across = np.mgrid[:180, :320]
    pictures = [texture(1) // 4 + 80 for _ in range(20)]
    for step, picture in enumerate(pictures):
        head = np.hypot((across - 130 - 3 * step) / 85, (down - 120) / 110) < 1
        picture[head] = np.roll(texture(2), 3 * step, axis=1)[head]
    assert leading(pictures) == ["static"]


def test_a_swaying_camera_is_static():
    assert leading([STILL[:180, round(4 + 3 * np.sin(step / 3)) :][:, :320] for step in range(40)]) == [
        "static"
    ]


def test_a_zoom_under_a_real_news_banner(shared):
    assert leading_move(shared / "footage" / "ccu_news.mp4", 10.1, 12.3) == "zoom-out"


def test_a_fade_is_no_move():
    pictures = [(texture(1) * level).astype(np.uint8) for level in np.linspace(1, 0.3, 30)]
    assert leading(pictures) == ["static"]


def test_chunks_join_without_gap_or_overlap():
    pictures = [STILL[:180, 3 * step : 3 * step + 320] for step in range(200)]
    joiner = PictureJoiner()
    joiner.add(reduced(pictures[:181]))
    joiner.add(reduced(pictures[180:], start=180))
    picture = joiner.finish()
    assert (picture.steps[1:, 0] == picture.steps[:-1, 1]).all()
    assert (np.diff(picture.times) > 0).all()
    assert picture.motion[:, 0] == pytest.approx(30 / 320, rel=0.05)
