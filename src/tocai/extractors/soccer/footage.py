"""What the picture analysis sees of a match: its takes, and what the camera does in the wide ones."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.camera import camera_path
from tocai.extractors.picture.features import PictureFeatures, span_of
from tocai.extractors.soccer.editing import Take, take_at
from tocai.extractors.soccer.machines import Moment, ViewCue
from tocai.extractors.soccer.views import PitchView, view_of
from tocai.model import Segment, Span
from tocai.model.layering import Timeline

# Widths a second, held for two steps, which last about as long as the paper's three P frames.
_FAST, _STILL = 0.07, 0.03
_AT_GOAL = 0.15  # the slant of the grass
# Open play is what an editor cuts out: wide takes, less their last seconds, which are more before an attack.
# In eight minutes of SoccerNet's matches it lasts over 70 s nineteen times in twenty, and in reels under 30.
_KEPT_S, _KEPT_OF_ATTACK_S = 8, 20
_AROUND_S, _OPEN_PLAY_S = 480, (30, 70)


class Footage:
    def __init__(self, takes: list[Take], times: SecondsArray, view: PitchView, moves: list[Moment]) -> None:
        """`view` has a row for each of `times`, and `moves` says what the camera does in the wide takes."""
        self.takes, self._times, self._slants, self._greens = takes, times, view.slants, view.greens
        self.moments = list(moves)
        if not takes[0].is_wide:  # a programme that opens on a close-up opens in a stoppage
            self.moments.append((takes[0].start, ViewCue.ENDS))
        for take in takes:
            if take.is_wide:
                self.moments += [(take.start, ViewCue.BEGINS), (take.end, ViewCue.ENDS)]
        self.moments.sort(key=lambda moment: moment[0])
        self._open_play_s = np.cumsum([0, *map(self._open_play_in, takes)])

    def likeness_to_broadcast(self, time: float, start: float, end: float) -> float:
        """Around a time, within bounds: from 0 for an editor's choice to 1 for play as it went out."""
        since = max(min(time - _AROUND_S / 2, end - _AROUND_S), start)
        first, last = take_at(self.takes, since), take_at(self.takes, min(since + _AROUND_S, end) - 0.01)
        return float(np.interp(self._open_play_s[last + 1] - self._open_play_s[first], _OPEN_PLAY_S, (0, 1)))

    def ends_at_goal(self, take: Take) -> bool:
        return take.is_wide and self.goal_in_view(max(take.end - 4, take.start), take.end) > 0.7

    def sees(self, wanted: ViewCue, start: float, end: float) -> bool:
        first, last = bisect_left(self.moments, (start,)), bisect_left(self.moments, (end,))
        return any(cues & wanted == wanted for _, cues in self.moments[first:last])

    def goal_in_view(self, start: float, end: float) -> float:
        """From 0 in midfield to 1 at an end of the pitch."""
        first, last = self._times.searchsorted((start, end))
        return min(float(abs(self._slants[first:last]).max(initial=0)) / (1.3 * _AT_GOAL), 1)

    def green_of(self, take: Take) -> Floats:
        first, last = self._times.searchsorted((take.start - 1e-6, take.end - 1e-6))
        green: Floats = np.median(self._greens[min(first, last - 1) : last], axis=0) + np.float32(1)
        return green

    def _open_play_in(self, take: Take) -> float:
        kept_s = _KEPT_OF_ATTACK_S if self.ends_at_goal(take) else _KEPT_S
        return max(take.seconds - kept_s, 0) if take.is_wide else 0


def footage_of(shots: Sequence[Segment], picture: PictureFeatures, transitions: Sequence[Segment]) -> Footage:
    times, takes = picture.times, list[Take]()
    whole = PitchView.of_no_pitch(len(times))
    gradual = Timeline(each for each in transitions if each.label != "cut")
    for span in map(span_of, shots):
        rows, view = picture.rows_of(span), view_of(picture.samples_of(span))
        whole.slants[rows], whole.greens[rows] = view.slants * view.is_wide, view.greens
        takes += _takes_of(span, times[rows], view.is_wide, gradual)
    path = camera_path(shots, picture)
    owners = np.searchsorted([take.start for take in takes], path.steps[:, 1], "right") - 1
    kept = np.array([take.is_wide for take in takes])[owners]
    starts, ends = path.steps[kept].T
    cues = _cues(starts, path.velocities[kept], whole.slants[times.searchsorted(starts + 0.1) - 1])
    return Footage(takes, times, whole, list(zip(ends.tolist(), cues, strict=True)))


def _takes_of(span: Span, times: SecondsArray, is_wide: NDArray[np.bool_], gradual: Timeline) -> list[Take]:
    changes = np.flatnonzero(np.diff(is_wide)) + 1
    edges = [float(span.start), *times[changes].tolist(), float(span.end)]
    joins = [_join_at(span.start, gradual), *["cut"] * len(changes), _join_at(span.end, gradual)]
    columns = edges, edges[1:], is_wide[[0, *changes]].tolist(), joins, joins[1:]
    return [Take(*take) for take in zip(*columns, strict=False)]


def _join_at(time: Fraction, gradual: Timeline) -> str:
    return next((each.label or "cut" for _, each in gradual.around(Span(time, time))), "cut")


def _cues(times: SecondsArray, velocities: Floats, slants: Floats) -> list[int]:
    at_goal, speeds = abs(slants) >= _AT_GOAL, np.linalg.norm(velocities, axis=1)
    goalward = velocities[:, 0] * np.sign(slants) * at_goal
    fast = (speeds >= _FAST) & (goalward > -0.8 * speeds)
    held = {ViewCue.FAST: fast, ViewCue.LEAVING: (speeds >= _FAST) & ~fast, ViewCue.STILL: speeds < _STILL}
    seen = {cue: now & np.roll(now, 1) & (np.diff(times, prepend=-1) < 1) for cue, now in held.items()}
    seen[ViewCue.AT_GOAL] = at_goal
    seen[ViewCue.GOALWARD] = fast & (goalward > 0.5 * speeds) & (velocities[:, 1] > -0.3 * speeds)
    seen[ViewCue.ACROSS] = fast & at_goal & ~seen[ViewCue.GOALWARD]
    cues: list[int] = np.sum([int(cue) * now for cue, now in seen.items()], axis=0).tolist()
    return cues
