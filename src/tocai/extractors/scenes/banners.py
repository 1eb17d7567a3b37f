"""A news story's headline stays on screen while its shots change, and goes when the story ends.

It is found without reading it, as fine detail that is the same in the key frames on both sides of a cut.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import Floats, SecondsArray
from tocai.extractors.picture.pixels import Pixels
from tocai.model.screen_words import ScreenTitle

_ROWS, _COLUMNS = 24, 20  # of cells
_MIDDLE, _LOW = slice(5, 15), slice(16, 24)
# In the tuning clips no row of unrelated pictures has more than one cell alike, and a headline's has nine.
_LETTERING, _CHANGED, _WIDE = 300, 0.2, 6  # a cell's mean squared slope; the share of it that differs; cells
_SHORTEST_S = 7  # subtitles and pages of a ticker go sooner
_LONGEST_S = 300  # what stays longer is the channel's
_AT_A_CUT_S = 2.5  # a headline comes or goes this near to its story's ends


class Banner(NamedTuple):
    first: int  # shot
    stop: int
    replaces: bool  # another was there before it
    is_replaced: bool


class BannerFinder:
    """Give it shots' key frames in order."""

    def __init__(self) -> None:
        self._shots: list[int] = []
        self._times: list[float] = []
        self._last: tuple[Floats, Floats] | None = None
        self._lettered: list[NDArray[np.bool_]] = []  # a shot's (rows, columns)
        self._held: list[NDArray[np.bool_]] = []  # those cells that the shot before had too

    def add(self, shot: int, seconds: float, pixels: Pixels) -> None:
        self._shots.append(shot)
        self._times.append(seconds)
        green = pixels[..., 1].astype(np.float32)
        slopes = np.diff(green, prepend=green[:, :1])
        detail = _cell_means(slopes * slopes)
        before, its_detail = self._last or (slopes, 0 * detail)
        is_same = _cell_means(np.square(slopes - before)) < _CHANGED * (detail + its_detail)
        self._lettered.append(detail > _LETTERING)
        self._held.append(is_same & (np.minimum(detail, its_detail) > _LETTERING))
        self._last = slopes, detail

    def finish(self) -> Iterator[Banner]:
        if not self._shots:
            return
        held, lettered = np.array(self._held), np.array(self._lettered)[:, _LOW]
        is_new_picture, held = held[:, _MIDDLE].sum(axis=(1, 2)) < _WIDE, held[:, _LOW]
        firsts = [*self._shots, self._shots[-1] + 1]
        is_wide = held.sum(axis=2) >= _WIDE
        for row in range(is_wide.shape[1] - 1):  # a headline is two rows high
            rows = slice(row, row + 2)
            edges = np.flatnonzero(np.diff(is_wide[:, rows].all(axis=1), prepend=False, append=False))
            for second, stop in edges.reshape(-1, 2).tolist():
                seconds = self._times[stop - 1] - self._times[second - 1]
                if _SHORTEST_S <= seconds <= _LONGEST_S and is_new_picture[second:stop].any():
                    cells = held[second:stop, rows].mean(axis=0) > 0.5
                    before, after = (
                        0 <= shot < len(held)
                        and (lettered[shot, rows] & cells).sum() > 0.6 * cells.sum()
                        and (held[cut, rows] & cells).sum() < 0.5 * cells.sum()
                        for shot, cut in ((second - 2, second - 1), (stop, stop))
                    )
                    yield Banner(firsts[second - 1], firsts[stop], bool(before), bool(after))


def banners_read(titles: Iterable[ScreenTitle], spans: SecondsArray) -> Iterator[Banner]:
    """Those that the layer `screen-text` read, even where they last for one shot."""
    low = [(float(title.span.start), float(title.span.end)) for title in titles if title.is_low]
    times = np.array([pair for pair in low if _SHORTEST_S <= pair[1] - pair[0] <= _LONGEST_S]).reshape(-1, 2)
    cuts = np.append(spans[:, 0], spans[-1, 1])
    for start, end in times:
        first, stop = (int(abs(cuts - time).argmin()) for time in (start, end))
        replaces, is_replaced = (
            abs(cuts[cut] - time) <= _AT_A_CUT_S and abs(others - time).min() <= _AT_A_CUT_S
            for cut, time, others in ((first, start, times[:, 1]), (stop, end, times[:, 0]))
        )
        if first < stop:
            yield Banner(first, stop, bool(replaces), bool(is_replaced))


def _cell_means(values: Floats) -> Floats:
    means: Floats = values.reshape(_ROWS, -1, values.shape[1]).mean(axis=1)
    return np.asarray(means.reshape(_ROWS, _COLUMNS, -1).mean(axis=2))
