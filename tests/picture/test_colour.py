import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from tests.picture.made import features, reduced, texture, tiled
from tocai.errors import InputError
from tocai.extractors.picture.colour import dominant_colours, with_colours
from tocai.extractors.picture.images import describe_image
from tocai.mapping.mpeg7.descriptors import kept_colours
from tocai.model import Box, Colour, Segment
from tocai.model.colour_names import colour_name

RED, BLUE = (200, 30, 30), (30, 60, 200)


def flag(height=180, width=320):
    pixels = np.full((height, width, 3), BLUE, np.uint8)
    pixels[:, : width * 3 // 4] = RED
    return pixels


def saved(tmp_path, pixels, name="image.png", **options):
    Image.fromarray(pixels).save(tmp_path / name, **options)
    return tmp_path / name


def test_a_shot_of_many_colours_keeps_its_name_when_it_is_stored():
    shares = {(253, 219, 203): 0.225, (158, 148, 61): 0.22, (202, 179, 161): 0.156}
    shares |= {(210, 186, 62): 0.139, (228, 212, 234): 0.135, (243, 222, 70): 0.126}
    meadow = tuple(Colour(*each) for each in shares.items())
    names = {Segment("s1", "shot", None, colours=each).colour for each in (meadow, kept_colours(meadow))}
    assert len(names) == 1


def test_shares_and_confidence_follow_the_pixels():
    colours, confidence = dominant_colours(flag())
    assert [(colour.rgb, colour.share) for colour in colours] == [(RED, 0.75), (BLUE, 0.25)]
    assert confidence == 0.75


def test_shades_either_side_of_a_histogram_cell_are_one_colour():
    pixels = np.random.default_rng(0).integers(-6, 7, (50, 50, 3)) + np.array([64, 128, 48])
    (colour,), confidence = dominant_colours(pixels.astype(np.uint8))
    assert (colour.rgb, confidence) == ((64, 128, 48), 1)


def test_noise_has_no_confident_colour():
    assert dominant_colours(np.random.default_rng(0).integers(256, size=(90, 90, 3), dtype=np.uint8))[1] < 0.1


@given(arrays(np.uint8, st.tuples(st.integers(1, 60), st.just(3))))
def test_any_pixels_give_what_the_standard_can_hold(pixels):
    colours, confidence = dominant_colours(pixels)
    shares = [colour.share for colour in colours]
    assert 1 <= len(colours) <= 8
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=0.005)
    assert 0 < confidence <= shares[0]
    assert all(0 <= channel <= 255 for colour in colours for channel in colour.rgb)


@pytest.mark.parametrize("bars", [((23, 23), (0, 0)), ((0, 0), (109, 109)), ((21, 21), (40, 40))])
def test_bars_do_not_count(bars, tmp_path):
    inner = np.full((180 - sum(bars[0]), 320 - sum(bars[1]), 3), BLUE, np.uint8)
    picture = np.pad(inner, (*bars, (0, 0)))
    (shot,) = with_colours(tiled("shot", [1]), reduced([picture] * 10))
    for described in (shot, describe_image(saved(tmp_path, picture))):
        (colour,) = described.colours
        assert colour.rgb == pytest.approx(BLUE, abs=3)


def test_a_subtitle_in_the_bar_does_not_make_the_bar_count():
    picture = np.pad(np.full((130, 320, 3), RED, np.uint8), ((25, 25), (0, 0), (0, 0)))
    picture[163:172, 110:210] = 255
    (shot,) = with_colours(tiled("shot", [1]), reduced([picture] * 10))
    assert [colour.name for colour in shot.colours] == ["red"]


def test_night_is_not_a_bar():
    picture = np.zeros((180, 320, 3), np.uint8)
    picture[70:110, 140:180] = 255
    shots = with_colours(tiled("shot", [1, 1]), reduced([picture] * 10 + [picture * 0] * 10))
    assert [shot.colour for shot in shots] == ["black", "black"]


def test_region_mask_and_transparency_choose_the_pixels(tmp_path):
    image, right = saved(tmp_path, flag()), np.zeros((180, 320), np.uint8)
    right[::2, 250:] = 1
    described = [
        describe_image(image, region=Box(240, 0, 80, 180)),
        describe_image(image, mask=right),
        describe_image(image, mask=saved(tmp_path, right, "labels.png")),
        describe_image(image, mask=saved(tmp_path, right * 255, "mask.png")),
        describe_image(saved(tmp_path, np.dstack([flag(), right * 255]), "clear.png")),
    ]
    assert describe_image(image).colour == "red"
    assert {(each.colours[0].rgb, each.colour_confidence) for each in described} == {(BLUE, 1)}


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_a_photograph_is_described_upright(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = np.rot90(flag(), {3: 2, 6: 1, 8: 3}[orientation])
    photograph = saved(tmp_path, stored, "photo.jpg", exif=exif)
    assert describe_image(photograph, region=Box(250, 0, 70, 180)).colour == "blue"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 5), (701, 903)])
def test_images_of_any_shape(tmp_path, shape):
    described = describe_image(saved(tmp_path, np.full((*shape, 3), RED, np.uint8)))
    assert (described.colours[0].rgb, described.edge_histogram) == (RED, (0,) * 80)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"region": Box(300, 0, 40, 10)}, "does not lie within the 320x180 image"),
        ({"region": Box(0, 0, 0, 10)}, "does not lie within"),
        ({"mask": np.ones((9, 16))}, "the mask is 16x9"),
        ({"mask": np.zeros((180, 320))}, "no visible pixel"),
    ],
)
def test_a_bad_region_or_mask_is_named(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        describe_image(saved(tmp_path, texture(1)), **options)


@pytest.mark.parametrize(
    ("name", "examples"),
    {
        "black": "000000 14161c",
        "grey": "808080 c0c0c0 708090 8c9a98",
        "white": "ffffff f5f5f0",
        "red": "ff0000 b22222 dc143c 800000",
        "orange": "ffa500 ff7f20",
        "brown": "8b4513 a0522d d2b48c",
        "yellow": "ffff00 ffd700",
        "green": "008000 6b8e23 696941 006400 506353 1d291b",
        "cyan": "00ffff 40e0d0 6fa5a3",
        "blue": "0000ff 000080 87ceeb",
        "purple": "800080 8a2be2",
        "pink": "ffc0cb ff69b4 f5dedc c48a8f",
    }.items(),
)
def test_names(name, examples):
    assert {colour_name(tuple(bytes.fromhex(example))) for example in examples.split()} == {name}


def test_a_picture_is_named_by_its_colour_until_shadow_fills_most_of_it():
    def named(shadow):
        colours = (Colour((20, 20, 20), shadow), Colour((70, 140, 60), 1 - shadow))
        return Segment("s1", "shot", None, colours=colours).colour

    assert [named(0.6), named(0.7)] == ["green", "black"]


def shots_of(*pictures):
    made = features([(2, np.asarray(picture, np.uint8), (0, 0, 0)) for picture in pictures])
    return with_colours(tiled("shot", [2] * len(pictures)), made)


GREYS = np.random.default_rng(0).uniform(40, 220, (18, 32, 1)).repeat(3, 2)
SEPIA, CARD = GREYS * (1.1, 0.95, 0.78), np.full((18, 32, 3), 128)


def test_black_and_white_and_sepia_are_monochrome_and_a_plain_card_keeps_its_name():
    assert [shot.colour for shot in shots_of(GREYS, CARD, SEPIA)] == ["monochrome", "grey", "monochrome"]


def test_one_hue_among_colour_shots_is_no_tint():
    shots = shots_of(texture(1, 32, 18, 6), SEPIA, texture(2, 32, 18, 6), GREYS)
    assert [shot.monochrome for shot in shots] == [None, None, None, True]
    assert shots_of(GREYS * (0.3, 1, 0.3))[0].colour == "green"


def test_a_fade_does_not_make_a_shot_black():
    green = np.full((18, 32, 3), (60, 150, 60), np.uint8)
    made = features([(3, green // 20, (0, 0, 0)), (2, green, (0, 0, 0))])
    assert with_colours(tiled("shot", [5]), made)[0].colours[0].share == 1
