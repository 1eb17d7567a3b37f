import json
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.shot_scoring import Mark, Score
from tests.decoder.clips import HEIGHT, WIDTH, X264, encode, shot, three_shots
from tocai.extractors.analysis import analyze_media
from tocai.extractors.effects.changes import ChangeMeter
from tocai.extractors.media.frames import Frames

SHARE = np.linspace(0, 1, 22, dtype=np.float32)[1:-1, None, None, None]
EFFECTS = {
    "dissolve": lambda old, new: old * (1 - SHARE) + new * SHARE,
    "fade": lambda old, new: np.where(SHARE < 0.5, old, new) * (np.abs(2 * SHARE - 1) * 1.2 - 0.2).clip(0),
    "wipe": lambda old, new: np.where(np.arange(WIDTH)[:, None] < SHARE * WIDTH, new, old),
}


def analysed(path, frames, **options):
    return analyze_media(encode(path / "clip.mp4", frames, X264), **options).description


@pytest.mark.parametrize("label", EFFECTS)
def test_a_gradual_effect_has_its_kind_and_span(label, tmp_path):
    old, new = shot("red", 60), shot("green", 60)
    description = analysed(tmp_path, np.concatenate([old[:40], EFFECTS[label](old[40:], new[:20]), new[20:]]))
    (effect,), (first, second) = description.of_kind("transition"), description.of_kind("shot")
    assert effect.label == label and effect.confidence > 0.8
    assert [effect.span.start, effect.span.end] == pytest.approx([1.6, 2.4], abs=0.17)
    assert first.span.end == second.span.start and effect.span.holds(second.span.start)


def test_a_mosaic_is_one_gradual_effect(tmp_path):
    old, new = shot("red", 40), shot("green", 40)
    moments = np.random.default_rng(0).random((HEIGHT // 20, WIDTH // 20, 1)).repeat(20, 0).repeat(20, 1)
    parts = [old[:20], np.where(moments < SHARE, new[:20], old[20:]), new[20:]]
    (effect,) = analysed(tmp_path, np.concatenate(parts)).of_kind("transition")
    assert effect.span.start < 1.2 < effect.span.end


def test_only_the_cuts_are_found_among_strobes(tmp_path):
    light = np.where(np.arange(75) % 3, 0.35, 1)[:, None, None, None].astype(np.float32)
    cuts = analysed(tmp_path, three_shots(25, 25, 25) * light).of_kind("transition")
    assert [cut.span.start * 25 for cut in cuts] == [25, 50]


def test_a_new_slide_is_a_cut_and_a_new_point_or_subtitle_is_none(tmp_path):
    def slide(*lines):
        page = np.full((35, HEIGHT, WIDTH, 3), 240, np.uint8)
        page[:, :24] = 30, 60, 160
        for top, length in lines:
            page[:, top : top + 8, 30 : 30 + length : 3] = 0
        return page

    first, second = [(50, 200), (80, 90)], [(60, 120), (100, 220)]
    pages = [first, [*first, (110, 150), (130, 150)], [*second, (205, 250)], [*second, (220, 150)]]
    frames = np.concatenate([slide(*lines) for lines in pages])
    frames[:, 30:80, 260:310] = shot("red", len(frames))[:, :50, :50]  # the lecturer
    assert [cut.span.start * 25 for cut in analysed(tmp_path, frames).of_kind("transition")] == [70]


def test_a_new_advertisement_beside_a_pitch_is_no_slide():
    thumbs = np.full((60, 3, 36, 64), 128, np.uint8)
    thumbs[:, 0, :15] = np.random.default_rng(0).integers(40, 220, (15, 64))  # the stand
    thumbs[:30, 0, 8:12, 10:30], thumbs[30:, 0, 8:12, 10:30] = 170, 135
    for number, thumb in enumerate(thumbs):
        thumb[0, 19, 3 + number % 4] = thumb[0, 32, 58 - number % 4] = 220  # two players
    meter = ChangeMeter()
    meter.add(Frames(np.arange(60) / 25, thumbs))
    assert not len(meter.finish().reprinted)


def test_fading_out_a_pause_and_fading_in_are_one_fade(tmp_path):
    old, new = shot("red", 60), shot("green", 60)
    parts = [old[:40], old[40:] * (1 - SHARE), old[:50] * 0, new[:20] * SHARE, new[20:]]
    (effect,) = analysed(tmp_path, np.concatenate(parts)).of_kind("transition")
    assert effect.label == "fade"
    assert [effect.span.start, effect.span.end] == pytest.approx([1.6, 5.2], abs=0.25)


def test_a_small_title_between_two_fades_is_a_shot(tmp_path):
    old, new, card = shot("red", 60), shot("green", 60), np.zeros_like(shot("red", 50))
    card[:, 116:122, 130:190:2] = 255
    black = card[:6] * 0
    parts = [
        old[:40],
        old[40:] * (1 - SHARE),
        black,
        card[:30],
        card[30:] * (1 - SHARE),
        black,
        new[:20] * SHARE,
    ]
    effects = analysed(tmp_path, np.concatenate([*parts, new[20:]])).of_kind("transition")
    assert [effect.label for effect in effects] == ["fade", "fade"]


def test_opening_and_closing_fades_make_no_shot(tmp_path):
    frames = shot("blue", 90)
    parts = [frames[:10] * 0, frames[:20] * SHARE, frames[20:70], frames[70:] * (1 - SHARE)]
    assert len(analysed(tmp_path, np.concatenate(parts)).of_kind("shot")) == 1


def test_plain_colours_and_brief_shots_are_cut_apart(tmp_path):
    plain = [np.zeros_like(shot("red", 20)) + colour for colour in np.uint8([(200, 30, 30), (30, 30, 200)])]
    cuts = analysed(tmp_path, np.concatenate([*plain, three_shots(20, 4, 20)])).of_kind("transition")
    assert [(cut.label, cut.span.start * 25) for cut in cuts] == [("cut", n) for n in (20, 40, 60, 64)]


def test_one_frame_is_one_shot(tmp_path):
    (only,) = analysed(tmp_path, shot("red", 1)).of_kind("shot")
    assert only.span.end == Fraction(1, 25)


def test_the_papers_hmm_can_be_chosen(tmp_path):
    cuts = analysed(tmp_path, three_shots(), settings={"shots": "hmm"}).of_kind("transition")
    assert [cut.span.start * 25 for cut in cuts] == [50, 90]


@settings(max_examples=10)
@given(st.sets(st.integers(1, 449), max_size=5))
def test_features_do_not_depend_on_where_chunks_end(ends):
    rng = np.random.default_rng(0)
    thumbs = rng.integers(256, size=(9, 3, 36, 64), dtype=np.uint8).repeat(50, axis=0)
    frames = Frames(np.cumsum(rng.choice([0.04, 0.12, 3.0], 450, p=[0.6, 0.39, 0.01])), thumbs)
    whole, pieces = ChangeMeter(), ChangeMeter()
    whole.add(frames)
    for start, stop in pairwise([0, *sorted(ends), 450]):
        pieces.add(frames[start:stop])
    expected, found = whole.finish(), pieces.finish()
    assert found.sudden.tolist() == list(range(50, 450, 50))
    for name in ("sudden_features", "steps", "step_features"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize(("name", "least"), [("bbb_trailer.mp4", 0.9), ("tos_576i.ts", 0.95)])
def test_real_clips(name, least, shared):
    path, score = shared / "video" / name, Score()
    labels = json.loads(path.with_suffix(".json").read_text())
    description = analyze_media(path, only="shots,transitions").description
    origin = description.of_kind("shot")[0].span.start
    found = [
        Mark(part.label, *(round((time - origin) * 25) for time in (part.span.start, part.span.end)))
        for part in description.of_kind("transition")
    ]
    score.add(name, found, [Mark(**mark) for mark in labels["transitions"]], labels["ignore"])
    assert score.f1("cut", "gradual") >= least, score.faults
    assert score.counts["cut", "exact"] >= 0.9 * score.counts["cut", "found"], score.faults
