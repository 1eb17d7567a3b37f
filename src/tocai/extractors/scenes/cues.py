"""Signs that a scene ends. Each has a value for every boundary, which is named by the shot after it.

A value of 1 is the sign at its clearest, and a negative one speaks against.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.features import seconds_of
from tocai.extractors.scenes.banners import Banner
from tocai.extractors.scenes.scene_types import SPEECH, AudioTimeline, Shares, sound_change, sound_swap
from tocai.model import Segment
from tocai.model.key_words import mentions_in
from tocai.model.screen_words import ScreenTitle

Cue = NDArray[np.float64]

_NEAR_SHOTS = 3  # either side of a boundary
# A look that returns after more shots or more time than this has been to another scene and back.
_LINK_SHOTS, _LINK_S = 8, 120.0
_STRICT_SHOTS = 6
_LAST_SHOT_S = 12.0  # a longer one may be a scene of its own
_MONTAGE_S = 8.0  # effects nearer to each other than this are the rhythm of a trailer or a title sequence
_LISTEN_S, _AT_ONCE_S = 6.0, 1.5  # either side of a boundary: whether the sound changes, and whether here
_NEW_SOUND = (0.5, 0.85)  # shares of the time that change class: chance, and a clear change
_AT_A_CUT_S = 1.5
_TOPIC_S, _TOPIC_WORDS = 30.0, 10  # either side; fewer words show no topic
_LONGEST_CARD_S, _BETWEEN_CARDS_S = 12, 20  # a slide stays longer, and a silent film's lines come sooner


def new_place(places: Floats, near: int = _NEAR_SHOTS) -> Cue:
    """How far apart the likest two of the shots near its two sides are."""
    gaps = np.full(len(places), np.inf)
    for lag in range(1, min(2 * near, len(places))):
        distances = np.square(places[lag:] - places[:-lag]).sum(axis=1) / 2
        for ahead in range(max(1, lag - near + 1), min(lag, near) + 1):
            crossed = gaps[ahead : ahead + len(distances)]
            np.minimum(crossed, distances, out=crossed)
    return np.sqrt(np.where(np.isfinite(gaps), gaps, 0))


class Returns(NamedTuple):
    """A pattern is a run of tied shots in which looks return at least twice. Once may be chance."""

    ties: Cue  # how firmly looks that return tie the two sides
    pattern_ends: Cue
    strict_ends: Cue  # of patterns in which every look returns
    in_pattern: NDArray[np.bool_]


def returning_looks(looks: Sequence[object], spans: SecondsArray) -> Returns:
    ties, returns = np.zeros(len(looks) + 1), np.zeros(len(looks))
    for earlier, later in _links(looks, spans):
        ties[earlier + 1 : later + 1] += 1 if later - earlier <= 2 else 0.5
        returns[later] = later - earlier > 1
    runs = pairwise(np.flatnonzero(ties == 0).tolist())
    patterns = [(first, stop) for first, stop in runs if returns[first:stop].sum() >= 2]
    (ends, strict), inside = np.zeros((2, len(ties))), np.zeros(len(looks), bool)
    for first, stop in patterns:
        ends[[first, stop]], inside[first + 1 : stop] = 1, True
        if stop - first >= _STRICT_SHOTS and min(Counter(looks[first:stop]).values()) > 1:
            strict[[first, stop]] = 1
    # One shot that is left before the next pattern or the end closes this one, as in the paper's ABCADEFAG.
    stops, starts = [stop for _, stop in patterns], [*(first for first, _ in patterns), len(looks)]
    for stop, following in zip(stops, starts[1:], strict=True):
        if following == stop + 1 and spans[stop, 1] - spans[stop, 0] <= _LAST_SHOT_S:
            ends[stop], inside[stop] = 0, True
    return Returns(ties[:-1].clip(max=1), ends[:-1], (ends * strict)[:-1], inside)


def end_of_pattern(returns: Returns, sound: AudioTimeline, spans: SecondsArray) -> Cue:
    """Where a pattern begins or ends. Without speech, loose ones come and go within a scene."""
    before, after = (side[:, SPEECH] for side in _sides(sound, spans, _LISTEN_S))
    inside = np.pad(returns.in_pattern, 1)
    speech = np.maximum(before * inside[:-2], after * inside[2:])
    return np.asarray(np.maximum(returns.pattern_ends * speech, returns.strict_ends))


def lone_effects(effects: Sequence[Segment], spans: SecondsArray) -> Cue:
    """Where these transitions are. Of a quick run only the first and the last count, and by half."""
    cue, times = np.zeros(len(spans)), seconds_of(effects)
    boundaries = spans[:, 0].searchsorted(times[:, 0] - 1e-6).clip(max=len(spans) - 1)
    boundaries = boundaries[abs(spans[boundaries, 0] - times.mean(axis=1)) <= np.diff(times)[:, 0] + 1e-6]
    is_long = np.diff([spans[0, 0], *spans[boundaries, 0], spans[-1, 1]]) >= _MONTAGE_S
    cue[boundaries] = (1.0 * is_long[:-1] + is_long[1:]) / 2
    return cue


def new_sound(sound: AudioTimeline, spans: SecondsArray) -> Cue:
    """Where the sound changes between speech, music and neither."""
    change = np.mean([sound_change(*_sides(sound, spans, s)) for s in (_LISTEN_S, _AT_ONCE_S)], axis=0)
    change[np.minimum(spans[:, 0] - spans[0, 0], spans[-1, 1] - spans[:, 0]) < _LISTEN_S / 2] = 0
    padded = np.pad(change, 1)
    return np.where(change >= np.maximum(padded[:-2], padded[2:]), np.interp(change, _NEW_SOUND, (0, 1)), 0)


def cut_in_sound(sound: AudioTimeline, spans: SecondsArray) -> Cue:
    """Where speech gives way to music, or music to speech, at the very cut."""
    swaps = [sound_swap(*_sides(sound, spans, seconds)) for seconds in (_LISTEN_S, _AT_ONCE_S)]
    return np.interp(np.minimum(*swaps), _NEW_SOUND, (0, 1)) * (new_sound(sound, spans) > 0)


def new_headline(banners: Iterable[Banner], count: int) -> Cue:
    cue, changes = np.zeros(count + 1), []
    for banner in banners:
        cue[banner.first + 1 : banner.stop] = -0.5
        changes += [banner.first] * banner.replaces + [banner.stop] * banner.is_replaced
    cue[changes] = 1
    return cue[:-1]


def title_cards(titles: Iterable[ScreenTitle], spans: SecondsArray) -> Cue:
    """Where a card comes that has no other near it."""
    cards = (t.span for t in titles if t.is_centred and not t.is_low and t.span.duration <= _LONGEST_CARD_S)
    marked = np.flatnonzero(marks([float(span.start) for span in cards], spans))
    is_long = np.diff([-np.inf, *spans[marked, 0], np.inf]) >= _BETWEEN_CARDS_S
    return marks(spans[marked[is_long[:-1] & is_long[1:]], 0].tolist(), spans)


def new_topic(captions: Sequence[Segment], spans: SecondsArray) -> Cue:
    """For where no word is common to both sides, and against where several are or a sentence runs on."""
    cue, mentions, cuts = np.zeros(len(spans)), mentions_in(captions), spans[:, 0]
    if not mentions:
        return cue
    times = np.sort(seconds_of([mention.caption for mention in mentions]).mean(axis=1))
    for boundary, edges in enumerate(times.searchsorted(cuts[:, None] + (-_TOPIC_S, 0, _TOPIC_S))):
        before, after = ({each.key for each in mentions[a:b]} for a, b in pairwise(edges))
        if min(len(before), len(after)) >= _TOPIC_WORDS:
            cue[boundary] = max(1 - len(before & after) / 2, -1)
    for first, stop in cuts.searchsorted(seconds_of(captions) + np.array([_AT_A_CUT_S, -_AT_A_CUT_S]) / 2):
        cue[first:stop] = -1
    return cue


def marks(times: Iterable[float], spans: SecondsArray) -> Cue:
    """The boundaries that lie at these times."""
    cue = np.zeros(len(spans))
    for time in times:
        nearest = abs(spans[:, 0] - time).argmin()
        cue[nearest] = max(cue[nearest], abs(spans[nearest, 0] - time) <= _AT_A_CUT_S)
    return cue


def _sides(sound: AudioTimeline, spans: SecondsArray, seconds: float) -> tuple[Shares, Shares]:
    starts = spans[:, :1]
    return sound.shares(starts + np.array([-seconds, 0])), sound.shares(starts + np.array([0, seconds]))


def _links(looks: Sequence[object], spans: SecondsArray) -> Iterator[tuple[int, int]]:
    """Each shot with the last one before it of the same look."""
    latest: dict[object, int] = {}
    for shot, look in enumerate(looks):
        earlier = latest.get(look)
        is_near = earlier is not None and shot - earlier <= _LINK_SHOTS
        if earlier is not None and is_near and spans[shot, 0] - spans[earlier, 1] <= _LINK_S:
            yield earlier, shot
        latest[look] = shot
