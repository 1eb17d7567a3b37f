"""The table of extractors. To add one, write its file and give it a row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from tocai.extractors.effects.shots import shots_between, transitions_of
from tocai.extractors.effects.transitions import Effect, find_effects
from tocai.extractors.media.passes import Part, Readings
from tocai.extractors.media.video_pass import VideoFeatures
from tocai.extractors.picture import camera, colour, key_frames, scenes
from tocai.extractors.sound import audio_classes, loudness, peaks
from tocai.extractors.sound.features import SoundFeatures
from tocai.model import Origin, Segment

GENRES = ("soccer",)
# The values of each setting, the default first.
SETTINGS: Mapping[str, tuple[str, ...]] = {"audio": audio_classes.METHODS, "shots": ("network", "hmm")}


class Findings:
    """What is worked out from one file's readings. Each extractor runs once, when it is first asked for."""

    def __init__(self, readings: Readings, settings: Mapping[str, str]) -> None:
        self.readings, self.settings = readings, settings
        self.thumbnails: dict[Fraction, bytes] = {}
        self._layers: dict[str, Sequence[Segment]] = {}

    def __getitem__(self, name: str) -> Sequence[Segment]:
        if name not in self._layers:
            row = EXTRACTORS[name]
            self._layers[name] = row.extract(self) if self.has(row.reads[0]) else ()
        return self._layers[name]

    def has(self, part: Part) -> bool:
        return {"picture": self.readings.video, "sound": self.readings.sound, "words": True}[part] is not None

    @property
    def video(self) -> VideoFeatures:
        assert self.readings.video is not None
        return self.readings.video

    @property
    def sound(self) -> SoundFeatures:
        assert self.readings.sound is not None
        return self.readings.sound

    @cached_property
    def effects(self) -> list[Effect]:
        if self.settings["shots"] == "network":
            return find_effects(self.video.changes)
        from tocai.extractors.effects.frame_hmm import find_transitions

        pairs = self.video.changes.pairs
        found = find_transitions(pairs, camera.frame_motion(self.video.picture, pairs.times))
        return [
            Effect("cut" if first == last else "dissolve", first, last, confidence)
            for first, last, confidence in found
            if first + last > 1
        ]

    @cached_property
    def grouped(self) -> tuple[Sequence[Segment], Sequence[Segment]]:
        """The scenes, and the shots with all their descriptors."""
        picture = self.video.picture
        shots = camera.with_motion(
            colour.with_colours(shots_between(self.effects, self.video), picture), picture
        )
        shots, self.thumbnails = key_frames.with_key_frames(shots, picture)
        return scenes.find_scenes(shots, picture, self["audio"], self["transitions"])

    def with_loudness(self, segments: Sequence[Segment]) -> Sequence[Segment]:
        if not self.has("sound"):
            return segments
        return [replace(part, loudness=loudness.integrated(self.sound, part.span)) for part in segments]


def _events(found: Findings) -> Sequence[Segment]:
    from tocai.extractors.soccer.events import find_events

    return find_events(
        found["shots"],
        found.video.picture,
        moves=found["camera"],
        peaks=found["peaks"],
        transitions=found["transitions"],
        loudness=loudness.momentary(found.sound) if found.has("sound") else None,
    )


@dataclass(frozen=True)
class Extractor:
    algorithm: str  # the layer's author is `tocai <algorithm>`
    reads: tuple[Part, ...]  # it needs the first, and uses the others if the file has them
    extract: Callable[[Findings], Sequence[Segment]]
    settings: tuple[str, ...] = ()  # those that change its result
    genre: str | None = None
    origin: Origin = "detected"


EXTRACTORS: Mapping[str, Extractor] = {
    "scenes": Extractor(
        "scene-grouping",
        ("picture", "sound"),
        lambda found: found.with_loudness(found.grouped[0]),
        ("shots", "audio"),
    ),
    "shots": Extractor(
        "shot-detection",
        ("picture", "sound"),
        lambda found: found.with_loudness(found.grouped[1]),
        ("shots",),
    ),
    "transitions": Extractor(
        "editing-effects", ("picture",), lambda found: transitions_of(found.effects, found.video), ("shots",)
    ),
    "camera": Extractor(
        "camera-motion",
        ("picture",),
        lambda found: camera.find_camera_moves(
            shots_between(found.effects, found.video), found.video.picture
        ),
        ("shots",),
    ),
    "audio": Extractor(
        "audio-classes",
        ("sound",),
        lambda found: audio_classes.classify_audio(found.sound, method=found.settings["audio"]),
        ("audio",),
    ),
    "peaks": Extractor("loudness-peaks", ("sound",), lambda found: peaks.find_peaks(found.sound)),
    "events": Extractor("soccer-events", ("picture", "sound"), _events, ("shots",), genre="soccer"),
    "chapters": Extractor(
        "embedded-chapters", ("words",), lambda found: found.readings.chapters, origin="imported"
    ),
    "subtitles": Extractor(
        "embedded-subtitles", ("words",), lambda found: found.readings.captions, origin="imported"
    ),
}
