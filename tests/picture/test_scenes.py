from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.picture.made import features, texture, tiled
from tocai.extractors.analysis import analyze_media
from tocai.extractors.picture.looks import look_name
from tocai.extractors.picture.scenes import find_scenes
from tocai.model import LABELS, Segment, Span


def found(
    pattern, sounds=(), *, seconds=3, transitions=(), paint=lambda letter: texture(ord(letter), 32, 18, 6)
):
    """Scenes and shots of a pattern of pictures. `sounds` pairs each class with the shots that it lasts."""
    noise = np.random.default_rng(0)
    pictures = [(paint(letter) + noise.normal(0, 2, (18, 32, 3))).clip(0, 255) for letter in pattern]
    picture = features([(seconds, pixels.astype(np.uint8), (0, 0, 0)) for pixels in pictures])
    audio = tiled("audio", [seconds * count for _, count in sounds], [label for label, _ in sounds])
    return find_scenes(tiled("shot", [seconds] * len(pattern)), picture, audio, transitions)


def grouped(scenes, shots):
    return ["".join(shot.look for shot in shots if shot.parent == scene.id) for scene in scenes]


@pytest.mark.parametrize(
    ("pattern", "sound", "label"),
    [
        ("ABABAB", "speech", "dialogue"),
        ("ABCABCA", "speech", "dialogue"),
        ("ABCBCBC", "speech", "dialogue"),
        ("ABCADEFAG", "speech", "story"),
        ("ABACADA", "speech", "story"),
        ("ABCDEF", "music", "action"),
        ("ABCDEF", "other", "action"),
        ("ABCDEF", "speech", "generic"),
        ("ABABAB", "music", "generic"),
        ("A", "speech", "generic"),
    ],
)
def test_the_papers_types(pattern, sound, label):
    scenes, shots = found(pattern, [(sound, len(pattern))])
    assert grouped(scenes, shots) == [pattern]
    assert scenes[0].label == label


def test_without_sound_no_type_is_claimed():
    assert [scene.label for scene in found("ABABABCDEFGH")[0]] == ["generic", "generic"]


def test_like_scenes_share_a_cluster():
    sounds = [("speech", 6), ("music", 5), ("speech", 6), ("music", 5)]
    scenes, shots = found("ABABABCDEFGHIHIHIJKLMN", sounds)
    assert grouped(scenes, shots) == ["ABABAB", "CDEFG", "HIHIHI", "JKLMN"]
    assert [(scene.label, scene.look) for scene in scenes] == [("dialogue", "A"), ("action", "B")] * 2


def test_a_fade_ends_a_scene():
    fade = Segment("t1", "transition", Span(Fraction(11), Fraction(13)), "fade")
    assert grouped(*found("ABCDEFG", transitions=[fade])) == ["ABCD", "EFG"]


def test_a_quick_run_of_fades_is_one_scene():
    fades = [
        Segment(f"t{at}", "transition", Span(Fraction(at - 1), Fraction(at + 1)), "fade")
        for at in (3, 18, 21, 24, 27)
    ]
    assert grouped(*found("ABCDEFGHIJKL", transitions=fades)) == ["A", "BCDEF", "GHI", "JKL"]


def test_a_new_setting_begins_a_scene():
    def paint(letter):
        palette = [(20, 90, 30), (150, 200, 90)] if letter < "F" else [(40, 40, 120), (230, 160, 170)]
        halves = np.random.default_rng(ord(letter)).permutation(12).reshape(3, 4) % 2
        return np.array(palette)[halves.repeat(6, 0).repeat(8, 1)]

    scenes, _ = found("ABCDEFGHIJ", paint=paint)
    assert [scene.span.start for scene in scenes] == [0, 15]


def test_long_takes_of_different_places_are_scenes():
    assert grouped(*found("ABC", seconds=40)) == ["A", "B", "C"]


def test_dim_monochrome_film_has_looks_too():
    def paint(letter):
        return np.random.default_rng(ord(letter)).uniform(30, 90, (3, 4, 1)).repeat(6, 0).repeat(8, 1)

    assert grouped(*found("ABABCAB", paint=paint)) == ["ABABCAB"]


@given(
    st.text("ABCDEFG", min_size=1, max_size=30),
    st.lists(st.tuples(st.sampled_from(LABELS["audio"]), st.integers(1, 9)), max_size=5),
)
def test_scenes_tile_the_shots(pattern, sounds):
    scenes, shots = found(pattern, sounds)
    spans = {scene.id: scene.span for scene in scenes}
    assert [0, *(span.end for span in spans.values())] == [
        *(s.start for s in spans.values()),
        3 * len(pattern),
    ]
    assert all(spans[shot.parent].covers(shot.span) for shot in shots)


def test_look_names_go_on_after_z():
    assert [look_name(number) for number in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]


def test_a_real_alternation_is_one_scene(shared):
    scenes = analyze_media(shared / "video/bbb_middle.mp4", only="scenes").description.of_kind("scene")
    (scene,) = [scene for scene in scenes if scene.span.overlaps(Span(Fraction(75, 24), Fraction(975, 24)))]
    assert scene.span.duration < 50
