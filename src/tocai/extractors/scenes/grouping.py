"""Grouping shots into scenes: the division that keeps like shots together best, at a price for each boundary.

Signs that a scene ends lower the price, and signs that it goes on raise it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.features import seconds_of, span_of
from tocai.extractors.picture.looks import look_name
from tocai.extractors.scenes import cues
from tocai.extractors.scenes.banners import Banner, BannerFinder, banners_read
from tocai.extractors.scenes.places import key_frame_pixels, palette, subjects
from tocai.extractors.scenes.scene_types import AudioTimeline, cluster_scenes, scene_type
from tocai.model import Analysis, Description, Segment, Span
from tocai.model.key_words import spoken_captions
from tocai.model.screen_words import screen_titles

# These were searched for on the tuning clips of benchmarks/scene_labels.json, alone, joined and assembled.
_PRICE, _PER_USUAL_GAP, _PER_GAP = 1.6, 5.5, 4.0
_APART = 0.12  # the gap from which two sides may be different places; in one room it is half that
_TIE, _PATTERN, _SOUND = 1.2, 0.75, 0.95  # shares of the price
_BRIEF = (1.5, 2, 8), (100, 3.75, 0)  # seconds, and what so short a scene pays
# These were set by what each sign means, since the clips hold too few of them to search on.
_FADE, _HEADLINE, _CARD, _TOPIC = 1.1, 1.8, 0.6, 0.25
_EFFECT, _EFFECT_IN_MONOCHROME = 0.25, 1.0  # old films dissolve between scenes, and have no colours to tell
_SOME_SIGN, _CERTAIN = 0.5, 1000
# Gaps between embeddings, and their shares. Within the tuning clips' scenes none passes 0.18.
_NEW_SUBJECT = (0.06, 0.16, 0.26), (-0.3, 0.0, 1.0)
_PALETTE, _SUBJECT = 0.6, 0.8  # their parts in a place, where there are both

_TYPICAL_SHOT_S, _LONGEST_SHOT_S = 4, 60
_BY_LENGTH = 0.8  # the power of its length that a shot weighs: a long one has only one key frame too
_FLASH_S = 0.7  # a briefer shot may be an effect, which hides any banner
_AROUND = 4  # boundaries either side, whose median gap is the usual one
_MOST_SHOTS = 400  # in a scene, which keeps the work linear


def find_scenes(known: Analysis) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """The scenes, with their type and cluster, and the shots, each in its scene."""
    shots = known.description.of_kind("shot")
    if not shots:
        return (), ()
    spans, sound = seconds_of(shots), AudioTimeline(known.description.of_kind("audio"))
    looks = [shot.look or shot.id for shot in shots]
    places, banners = _in_key_frames(known, shots)
    gaps = cues.new_place(places)
    ties, pattern_ends, in_pattern = cues.returning_looks(looks, spans)
    # A song that starts in a room, or a third speaker, begins no scene: the place has to change too.
    signs = (gaps / _APART).clip(max=1) * (_PATTERN * pattern_ends + _SOUND * cues.new_sound(sound, spans))
    signs += cues.cut_in_sound(sound, spans)
    signs += _editors_signs(known.description, shots, spans, banners)
    if known.views and known.views.times:
        shown = subjects(known.views, spans)
        signs += np.interp(cues.new_place(shown), *_NEW_SUBJECT)
        places = np.hstack([_PALETTE * places, _SUBJECT * shown])
    # A story moves from place to place, so colours alone do not break its pattern.
    signs -= np.where(in_pattern & (signs < _SOME_SIGN), _CERTAIN, _TIE * ties)
    prices = (_PRICE + _PER_USUAL_GAP * _usual(gaps)) * (1 - signs) - _PER_GAP * gaps
    groups = list(pairwise([*_division(places, prices, spans), len(shots)]))

    extents = np.array([(spans[first, 0], spans[stop - 1, 1]) for first, stop in groups])
    patterns, sounds = [looks[first:stop] for first, stop in groups], sound.shares(extents)
    clusters = cluster_scenes(patterns, sounds, extents[:, 1] - extents[:, 0])
    scenes, placed = [], []
    for index, (first, stop) in enumerate(groups):
        label, confidence = scene_type(shots[first:stop], sounds[index])
        span = Span(span_of(shots[first]).start, span_of(shots[stop - 1]).end)
        scene = Segment(
            f"sc{index + 1}", "scene", span, label, confidence=confidence, look=look_name(clusters[index])
        )
        scenes.append(scene)
        placed += [replace(shot, parent=scene.id) for shot in shots[first:stop]]
    return tuple(scenes), tuple(placed)


def _in_key_frames(known: Analysis, shots: Sequence[Segment]) -> tuple[Floats, list[Banner]]:
    """Each shot's palette, and the banners."""
    times = [span_of(shot).start if shot.key_frame is None else shot.key_frame for shot in shots]
    finder, palettes = BannerFinder(), []
    for number, pixels in enumerate(key_frame_pixels(map(known.thumbnails.get, times))):
        palettes.append(palette(pixels))
        if span_of(shots[number]).duration >= _FLASH_S:
            finder.add(number, float(times[number]), pixels)
    return np.array(palettes), list(finder.finish())


def _editors_signs(
    description: Description, shots: Sequence[Segment], spans: SecondsArray, banners: Sequence[Banner]
) -> cues.Cue:
    """Effects, words and sections, as shares of the price."""
    effects = [each for each in description.of_kind("transition") if each.label != "cut"]
    fades = cues.lone_effects([each for each in effects if each.label == "fade"], spans)
    per_effect = np.where([bool(shot.monochrome) for shot in shots], _EFFECT_IN_MONOCHROME, _EFFECT)
    titles = screen_titles(description)
    sections = seconds_of([each for each in description.of_kind("section") if each.label != "tone"])
    return (
        np.maximum(_FADE * fades, per_effect * cues.lone_effects(effects, spans))
        + _HEADLINE * cues.new_headline([*banners, *banners_read(titles, spans)], len(shots))
        + _CARD * cues.title_cards(titles, spans)
        + _TOPIC * cues.new_topic(spoken_captions(description), spans)
        + _CERTAIN * cues.marks(sections.ravel().tolist(), spans)
    )


def _usual(gaps: cues.Cue) -> cues.Cue:
    """In a montage every shot is somewhere else, so a gap there says little."""
    padded = np.pad(gaps[1:], (_AROUND + 1, _AROUND), constant_values=np.nan)
    around = sliding_window_view(padded, 2 * _AROUND + 1).copy()
    around[:, _AROUND] = _APART  # in place of its own, and for a programme of few shots
    # The median of those that are known. `np.nanmedian` would load numpy.ma, which is slow to import.
    known = np.count_nonzero(~np.isnan(around), axis=1)[:, None]
    return np.asarray(np.take_along_axis(np.sort(around), (known - (1, 0)) // 2, axis=1).mean(axis=1))


def _division(places: Floats, prices: cues.Cue, spans: SecondsArray) -> list[int]:
    """The first shot of each scene. A scene costs its shots' squared distances from their mean."""
    count = len(places)
    weights = (np.diff(spans)[:, 0].clip(1e-3, _LONGEST_SHOT_S) / _TYPICAL_SHOT_S) ** _BY_LENGTH
    # For the run from each shot to the latest: its weight, and the sum of its pairs' weighted distances.
    masses, spreads = np.zeros(count), np.zeros(count)
    costs, firsts = np.zeros(count + 1), np.zeros(count + 1, int)  # of the best division before each shot
    costs[0], squares = -prices[0], np.square(places).sum(axis=1)
    for last in range(count):
        run = slice(max(last + 1 - _MOST_SHOTS, 0), last + 1)
        distances = squares[run] + squares[last] - 2 * (places[run] @ places[last])
        spreads[run] += (distances * weights[run] * weights[last])[::-1].cumsum()[::-1]
        masses[run] += weights[last]
        brevity = np.interp(spans[last, 1] - spans[run, 0], *_BRIEF)
        totals = costs[run] + prices[run] + spreads[run] / masses[run] + brevity
        firsts[last + 1], costs[last + 1] = run.start + totals.argmin(), totals.min()
    starts = [int(firsts[count])]
    while starts[-1]:
        starts.append(int(firsts[starts[-1]]))
    return starts[::-1]
