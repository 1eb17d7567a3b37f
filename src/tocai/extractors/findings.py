"""What an extractor is given: the readings of one file, the settings, and the other layers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from pkgutil import resolve_name
from typing import Any, Protocol, TypeVar

from tocai.extractors.layers import EXTRACTORS, Feed
from tocai.extractors.passes.full_frames import FrameSubscriber
from tocai.extractors.passes.readings import Readings
from tocai.extractors.passes.video import VideoFeatures
from tocai.extractors.sound.features import MonoSamples, SoundFeatures
from tocai.model import Description, Segment
from tocai.model.match_clock import Kickoffs
from tocai.model.views import Views

T = TypeVar("T")


class FrameWatcher(FrameSubscriber, Protocol):
    """The code of a row that reads `frames`. It is made from the settings, before anything is decoded."""

    def finish(self, found: "Findings") -> Sequence[Segment]: ...


class Findings:
    """Each extractor runs once, when its layer is first asked for."""

    def __init__(
        self,
        readings: Readings,
        settings: Mapping[str, str],
        watchers: Mapping[str, FrameWatcher],
        progress: Callable[[float], None],
        running: Collection[str] = (),
        stored: Description | None = None,
    ) -> None:
        self._running, self._stored = running, stored or Description()
        self.readings, self.settings, self._watchers = readings, settings, watchers
        self.progress = progress  # slow work says what fraction of it is done, and may be stopped there
        self.thumbnails: dict[Fraction, bytes] = {}
        self.kickoffs: dict[str, Kickoffs] = {}  # by the layer that states them
        self.views: Views | None = None
        self.view_thumbnails: dict[Fraction, bytes] = {}
        self._results: dict[Callable[[Findings], Any], Any] = {}

    def __getitem__(self, name: str) -> Sequence[Segment]:
        row = EXTRACTORS[name]
        if not self.has(row.reads[0]):
            return ()
        return self.once(self._watchers[name].finish if name in self._watchers else resolve_name(row.code))

    def consulted(self, name: str) -> Sequence[Segment] | None:
        """An optional layer as it is found now, or else as it is stored, with people's corrections."""
        if name in self._running:
            return self[name]
        if any(layer.name == name for layer in self._stored.layers):
            return [segment for segment in self._stored.standing if segment.layer == name]
        return None

    def once(self, work: Callable[["Findings"], T]) -> T:
        """The result of work that several extractors share."""
        if work not in self._results:
            self._results[work] = work(self)
        result: T = self._results[work]
        return result

    def has(self, feed: Feed) -> bool:
        return feed in self.readings.feeds

    @property
    def video(self) -> VideoFeatures:
        assert self.readings.video is not None
        return self.readings.video

    @property
    def sound(self) -> SoundFeatures:
        assert self.readings.sound is not None
        return self.readings.sound

    @property
    def samples(self) -> MonoSamples:
        assert self.sound.samples is not None, "the row must read `samples`"
        return self.sound.samples
