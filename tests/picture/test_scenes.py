from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.picture.made import features, texture, tiled
from tocai.extractors.analysis import analyze_media
from tocai.extractors.picture.key_frames import jpeg_of
from tocai.extractors.picture.looks import look_name, with_looks
from tocai.extractors.picture.pixels import resized
from tocai.extractors.scenes.grouping import find_scenes
from tocai.model import LABELS, Analysis, Box, Description, Media, Note, Segment, Span, VideoTrack
from tocai.model.embeddings import packed
from tocai.model.views import Views


def anywhere(letter):
    return texture(ord(letter), 320, 180, 60)


def in_one_room(letter):
    halves = np.random.default_rng(ord(letter)).permutation(48).reshape(6, 8) % 2
    return np.array([(60, 70, 50), (190, 170, 140)], np.uint8)[halves.repeat(30, 0).repeat(40, 1)]


def part(kind, start, end, label=None, text=None, **more):
    span, notes = Span(Fraction(start), Fraction(end)), (Note(text),) if text else ()
    return Segment(f"{kind}{start}", kind, span, label, notes=notes, **more)


def known(pattern, sounds=(), *, seconds=3, more=(), paint=anywhere, views=None):
    """A programme with a pattern of pictures. `sounds` pairs each class with the shots that it lasts."""
    noise, pictures = np.random.default_rng(0), [paint(letter) for letter in pattern]
    samples = [(resized(each, (32, 18)) + noise.normal(0, 2, (18, 32, 3))).clip(0, 255) for each in pictures]
    picture = features([(seconds, pixels.astype(np.uint8), (0, 0, 0)) for pixels in samples])
    shots = with_looks(tiled("shot", [seconds] * len(pattern)), picture)
    shots = [replace(shot, key_frame=shot.span.start) for shot in shots]
    audio = tiled("audio", [seconds * count for _, count in sounds], [label for label, _ in sounds])
    media = Media(video=VideoTrack(width=320, height=180))
    jpegs = {shot.key_frame: jpeg_of(pixels) for shot, pixels in zip(shots, pictures, strict=True)}
    return Analysis(Description(media=media, segments=(*shots, *audio, *more)), jpegs, views)


def found(*arguments, **options):
    return find_scenes(known(*arguments, **options))


def grouped(scenes, shots):
    return ["".join(shot.look for shot in shots if shot.parent == scene.id) for scene in scenes]


@pytest.mark.parametrize(
    ("pattern", "sound", "label"),
    [
        ("ABABAB", "speech", "dialogue"),
        ("ABA", "speech", "dialogue"),
        ("ABCABCA", "speech", "dialogue"),
        ("ABCBCBC", "speech", "dialogue"),
        ("ABCBCDEFG", "speech", "dialogue"),
        ("ABCADEFAG", "speech", "story"),
        ("ABACADA", "speech", "story"),
        ("ABCDEF", "music", "action"),
        ("ABCDEF", "other", "action"),
        ("ABCDEF", "speech", "generic"),
        ("ABCDEF", "silence", "generic"),
        ("ABABAB", "music", "generic"),
        ("A", "speech", "generic"),
    ],
)
def test_the_papers_types(pattern, sound, label):
    scenes, shots = found(pattern, [(sound, len(pattern))], paint=in_one_room)
    assert grouped(scenes, shots) == [pattern]
    assert scenes[0].label == label


def test_without_sound_no_type_is_claimed():
    assert [scene.label for scene in found("ABABABCDEFGH")[0]] == ["generic", "generic"]


def test_like_scenes_share_a_cluster():
    sounds = [("speech", 6), ("music", 5), ("speech", 6), ("music", 5)]
    scenes, shots = found("ABABABCDEFGHIHIHIJKLMN", sounds)
    assert grouped(scenes, shots) == ["ABABAB", "CDEFG", "HIHIHI", "JKLMN"]
    assert [(scene.label, scene.look) for scene in scenes] == [("dialogue", "A"), ("action", "B")] * 2


@pytest.mark.parametrize("seconds", [2, 8])
@pytest.mark.parametrize("scenes", [["ABCADEFAG"], ["ABCADEFAG", "HIHIHI"]])
def test_a_story_is_whole_though_each_shot_is_somewhere_else(scenes, seconds):
    pattern = "".join(scenes)
    assert grouped(*found(pattern, [("speech", len(pattern))], seconds=seconds)) == scenes


@pytest.mark.parametrize(("paint", "scenes"), [(anywhere, ["ABCD", "EFGH"]), (in_one_room, ["ABCDEFGH"])])
def test_music_that_takes_over_at_a_cut_begins_a_scene_but_not_within_a_room(paint, scenes):
    assert grouped(*found("ABCDEFGH", [("speech", 4), ("music", 4)], paint=paint)) == scenes


@pytest.mark.parametrize("second", [np.transpose, lambda stripes: stripes // 2 + 100], ids=["lines", "tones"])
def test_places_differ_in_black_and_white(second):
    def paint(letter):
        stripes = np.random.default_rng(ord(letter)).choice([20, 160], (1, 40)).repeat(320, 0).repeat(8, 1)
        return (stripes if letter < "F" else second(stripes))[:180, :, None].repeat(3, 2).astype(np.uint8)

    _, shots = found("ABCDEFGHIJ", paint=paint)
    assert [shot.parent for shot in shots] == ["sc1"] * 5 + ["sc2"] * 5


def test_a_song_neither_ends_a_conversation_nor_outweighs_it():
    scenes, _ = found("ABABCBCDE", [("speech", 3), ("music", 6)], paint=in_one_room)
    assert [scene.label for scene in scenes] == ["dialogue"]


@pytest.mark.parametrize(
    ("more", "scenes"),
    [
        ([], ["ABCDEFGH"]),
        ([part("transition", 11, 13, "fade")], ["ABCD", "EFGH"]),
        ([part("transition", at - 1, at + 1, "fade") for at in range(3, 24, 3)], ["ABCDEFGH"]),
        ([part("transition", 11, 13, "dissolve")], ["ABCDEFGH"]),
        ([part("section", 0, 3, "bars"), part("section", 3, 24, "programme")], ["A", "BCDEFGH"]),
    ],
)
def test_what_ends_a_scene_within_one_room(more, scenes):
    assert grouped(*found("ABCDEFGH", more=more, paint=in_one_room)) == scenes


def test_a_new_setting_begins_a_scene():
    def paint(letter):
        return in_one_room(letter)[..., [0, 1, 2] if letter < "F" else [1, 2, 0]] // (1 + (letter < "F"))

    assert grouped(*found("ABCDEFGHIJ", paint=paint)) == ["ABCDE", "FGHIJ"]


def test_a_new_headline_begins_a_story_though_nothing_reads_it():
    def paint(letter):
        pixels, strokes = anywhere(letter), np.random.default_rng(int(letter < "E")).integers(2, size=(2, 60))
        pixels[142:166, 40:280] = 255 * strokes.repeat(12, 0).repeat(4, 1)[..., None]
        return pixels

    assert grouped(*found("ABCDEFGHIJ", seconds=5, paint=paint)) == ["ABCD", "EFGHIJ"]


def test_a_moment_after_a_fade_is_no_scene():
    fade = part("transition", 8.5, 9.5, "fade")
    assert grouped(*found("ABCDEFGHIJ", seconds=1, more=[fade], paint=in_one_room)) == ["ABCDEFGHIJ"]


def headlines():
    lines = (("DOCK STRIKE", 0, 15), ("WHALE SEEN", 15, 40))
    return [part("text", start, end, text=text, region=Box(20, 145, 150, 16)) for text, start, end in lines]


def views_of(subjects, seconds=5):
    vectors = np.random.default_rng(0).normal(0, 768**-0.5, (2, 768)).astype(np.float32)[subjects]
    times = 1000 * seconds * (np.arange(len(subjects))[:, None] + (0, 0.5, 1))
    return Views("m", "m", times.astype("<i8").tobytes(), packed(vectors, np.zeros(len(subjects))).tobytes())


@pytest.mark.parametrize("guide", [{"more": headlines()}, {"views": views_of([0] * 3 + [1] * 5)}])
def test_words_on_screen_and_subjects_part_what_has_one_palette(guide):
    assert grouped(*found("ABCDEFGH", seconds=5, paint=in_one_room)) == ["ABCDEFGH"]
    assert grouped(*found("ABCDEFGH", seconds=5, paint=in_one_room, **guide)) == ["ABC", "DEFGH"]


def test_a_sentence_that_runs_on_holds_a_scene_together():
    fade, said = (
        part("transition", 11, 13, "fade"),
        part("segment", 9, 15, "caption", "The dockers walked out"),
    )
    assert grouped(*found("ABCDEFGH", more=[fade, said], paint=in_one_room)) == ["ABCDEFGH"]


def test_long_takes_of_different_places_are_scenes():
    assert grouped(*found("ABC", seconds=40)) == ["A", "B", "C"]


def test_dim_monochrome_film_has_looks_too():
    def paint(letter):
        return (
            np.random.default_rng(ord(letter))
            .integers(30, 90, (3, 4, 1), np.uint8)
            .repeat(60, 0)
            .repeat(80, 1)
            .repeat(3, 2)
        )

    assert grouped(*found("ABABCAB", paint=paint)) == ["ABABCAB"]


@settings(max_examples=15)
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


def test_two_speakers_in_black_and_white_have_their_own_looks(shared):
    film = analyze_media(shared / "footage/casablanca.mp4", only="scenes,shots").description
    assert [scene.label for scene in film.of_kind("scene")] == ["dialogue"]
    assert "".join(shot.look for shot in film.of_kind("shot")[:7]) == "ABABCBC"
    assert {shot.colour for shot in film.of_kind("shot")} == {"monochrome"}


def test_two_real_news_stories_are_two_scenes(shared):
    scenes = analyze_media(shared / "footage/ccu_news.mp4", only="scenes").description.of_kind("scene")
    assert [round(scene.span.start) for scene in scenes] == [0, 29]


def test_a_goal_and_its_celebration_are_one_scene(shared):
    assert len(analyze_media(shared / "soccer/goal_06.mp4", only="scenes").description.of_kind("scene")) == 1
