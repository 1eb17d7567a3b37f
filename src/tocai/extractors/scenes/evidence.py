"""All that speaks for or against each division of the shots into scenes, before it is weighed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.features import seconds_of, span_of
from tocai.extractors.scenes import cues
from tocai.extractors.scenes.banners import Banner, BannerFinder, banners_read
from tocai.extractors.scenes.places import appearance, key_frame_pixels, subjects
from tocai.extractors.scenes.scene_types import AudioTimeline
from tocai.model import Analysis, Description, Segment
from tocai.model.key_words import spoken_captions
from tocai.model.screen_words import screen_titles

# In nats. These were set by what each sign means, since the clips hold too few of them to fit.
_FADE, _HEADLINE, _CARD, _TOPIC, _CERTAIN = 9.0, 12.0, 4.0, 2.0, 1000
_EFFECT, _EFFECT_IN_MONOCHROME = 2.0, 7.0  # old films dissolve between scenes

# In nats too, and searched for on the programmes of benchmarks/scenes.py.
_PATTERN_ENDS, _NEW_SOUND, _CUT_IN_SOUND, _SOME_SIGN = 8.0, 6.0, 4.0, 2.5

# Chosen on the real clips, since those that are fitted on hold no sport.
_PLACE_RETURNS, _RETURN_SHOTS, _SAME_PLACE = 4.0, 5, (0.25, 0.4)  # nats; shots either side; gaps
_MAY_RETURN = 0.25  # the share that counts where there is no colour to tell by

_APART = (0.15, 0.35)  # gaps between palettes: in one room, and between different places
_MONTAGE = (0.5, 0.6)  # the usual gap from one shot to the next
_FEWEST_SHOTS = 3  # that show a montage
_FLASH_S = 0.7  # a briefer shot may be an effect, which hides any banner
_AROUND = 4  # boundaries either side, whose median gap is the usual one


class Evidence(NamedTuple):
    spans: SecondsArray  # of the shots
    traits: dict[str, Floats]  # a vector for each shot; those of one scene lie near each other
    signs: dict[str, cues.Cue]
    rules: cues.Cue  # the signs whose nats are not fitted


def evidence_in(known: Analysis, sound: AudioTimeline) -> Evidence:
    shots = known.description.of_kind("shot")
    spans = seconds_of(shots)
    traits, banners = _in_key_frames(known, shots)
    traits["pace"] = np.log1p(np.diff(spans)).astype(np.float32)
    if known.views and known.views.times:
        traits["subject"] = subjects(known.views, spans)
    returns = cues.returning_looks([shot.look or shot.id for shot in shots], spans)
    is_monochrome = np.array([bool(shot.monochrome) for shot in shots])
    gaps, new_sound = cues.new_place(traits["palette"]), cues.new_sound(sound, spans)
    # A song that starts in a room, or a third speaker, begins no scene: the place has to change too.
    elsewhere = np.interp(gaps, _APART, (0, 1))
    signs = {
        "boundary": np.ones(len(shots)),
        "monochrome": 1.0 * is_monochrome,
        "gap": gaps,
        "usual gap": _usual(gaps),
        "tie": returns.ties,
        "new sound": new_sound * elsewhere,
    }
    if "subject" in traits:
        signs["subject gap"] = cues.new_place(traits["subject"])
        signs["usual subject gap"] = _usual(signs["subject gap"])
    # Where each shot is somewhere else, the pictures say little, and the paper's patterns and sound decide.
    patterns = _PATTERN_ENDS * cues.end_of_pattern(returns, sound, spans) + _NEW_SOUND * new_sound**2
    rules = _in_montage(traits["palette"]) * elsewhere * patterns
    rules += _CUT_IN_SOUND * cues.cut_in_sound(sound, spans)
    rules += _editing(known.description, spans, is_monochrome, banners)
    # Play goes on after a celebration, and talk after an insert, though from another angle.
    comes_back = np.interp(cues.new_place(traits["palette"], near=_RETURN_SHOTS), _SAME_PLACE, (1, 0))
    rules -= _PLACE_RETURNS * np.where(is_monochrome, _MAY_RETURN, comes_back) * (rules < _SOME_SIGN)
    # A story moves from place to place, so its pictures alone do not break its pattern.
    rules[returns.in_pattern & (rules + _NEW_SOUND * signs["new sound"] < _SOME_SIGN)] = -_CERTAIN
    return Evidence(spans, traits, signs, rules)


def _in_key_frames(known: Analysis, shots: Sequence[Segment]) -> tuple[dict[str, Floats], list[Banner]]:
    times = [span_of(shot).start if shot.key_frame is None else shot.key_frame for shot in shots]
    finder, seen = BannerFinder(), []
    for number, pixels in enumerate(key_frame_pixels(map(known.thumbnails.get, times))):
        seen.append(appearance(pixels))
        if span_of(shots[number]).duration >= _FLASH_S:
            finder.add(number, float(times[number]), pixels)
    return {name: np.array([each[name] for each in seen]) for name in seen[0]}, list(finder.finish())


def _editing(
    description: Description, spans: SecondsArray, is_monochrome: NDArray[np.bool_], banners: Sequence[Banner]
) -> cues.Cue:
    """Effects, words and sections."""
    effects = [each for each in description.of_kind("transition") if each.label != "cut"]
    fades = cues.lone_effects([each for each in effects if each.label == "fade"], spans)
    per_effect = np.where(is_monochrome, _EFFECT_IN_MONOCHROME, _EFFECT)
    titles = screen_titles(description)
    sections = seconds_of([each for each in description.of_kind("section") if each.label != "tone"])
    return (
        np.maximum(_FADE * fades, per_effect * cues.lone_effects(effects, spans))
        + _HEADLINE * cues.new_headline([*banners, *banners_read(titles, spans)], len(spans))
        + _CARD * cues.title_cards(titles, spans)
        + _TOPIC * cues.new_topic(spoken_captions(description), spans)
        + _CERTAIN * cues.marks(sections.ravel().tolist(), spans)
    )


def _in_montage(palettes: Floats) -> cues.Cue:
    cue = np.interp(_usual(cues.new_place(palettes, near=1)), _MONTAGE, (0, 1))
    cue[:_FEWEST_SHOTS] = cue[1 - _FEWEST_SHOTS :] = 0
    return np.asarray(cue)


def _usual(gaps: cues.Cue) -> cues.Cue:
    padded = np.pad(gaps[1:], (_AROUND + 1, _AROUND), constant_values=np.nan)
    around = sliding_window_view(padded, 2 * _AROUND + 1).copy()
    around[:, _AROUND] = gaps  # for a programme of few shots
    # The median of those that are known. `np.nanmedian` would load numpy.ma, which is slow to import.
    known = np.count_nonzero(~np.isnan(around), axis=1)[:, None]
    return np.asarray(np.take_along_axis(np.sort(around), (known - (1, 0)) // 2, axis=1).mean(axis=1))
