"""The one table of the kinds of segment. MPEG-7, RDF, JSON, notices, search and the browser all follow it."""

from typing import Literal, NamedTuple

Kind = Literal[
    "scene",
    "shot",
    "transition",
    "camera",
    "audio",
    "peak",
    "event",
    "depiction",
    "text",
    "section",
    "segment",
]


class KindFacts(NamedTuple):
    rdf_class: str  # in tocai's namespace
    plural: str  # as a notice counts them
    id_prefix: str  # of the ids that are made up for it
    labels: tuple[str, ...] = ()  # those that the extractors give; a person or an import may give any other
    spellings: tuple[str, ...] = ()  # what people type for it, besides its name with or without an `s`
    is_sound: bool = False  # MPEG-7 holds it as an AudioSegment


KIND_FACTS: dict[Kind, KindFacts] = {
    "scene": KindFacts("Scene", "scenes", "sc", ("dialogue", "story", "action", "generic")),
    "shot": KindFacts("Shot", "shots", "s"),
    "transition": KindFacts("Transition", "transitions", "t", ("cut", "dissolve", "fade", "wipe")),
    "camera": KindFacts(
        "CameraMove",
        "camera moves",
        "c",
        ("static", "pan-left", "pan-right", "tilt-up", "tilt-down", "zoom-in", "zoom-out"),
        ("camera_move", "camera_motion"),
    ),
    "audio": KindFacts(
        "AudioSegment",
        "audio segments",
        "a",
        ("speech", "music", "other", "silence", "cheering", "applause"),
        ("sound", "audio_segment"),
        is_sound=True,
    ),
    "peak": KindFacts("LoudnessPeak", "peaks", "p", spellings=("loudness_peak",), is_sound=True),
    "event": KindFacts("Event", "events", "e", ("goal", "corner", "penalty")),
    "depiction": KindFacts("Depiction", "depictions", "d"),  # its label is what is shown
    "text": KindFacts(
        "ScreenText", "lines on screen", "x", ("logo", "clock", "rolling", "crawling"), ("screen_text",)
    ),
    "section": KindFacts(
        "Section", "sections", "se", ("programme", "bars", "tone", "black", "slate", "countdown", "credits")
    ),
    "segment": KindFacts("Segment", "other segments", "g"),
}

KINDS: tuple[Kind, ...] = tuple(KIND_FACTS)
LABELS: dict[Kind, tuple[str, ...]] = {kind: each.labels for kind, each in KIND_FACTS.items() if each.labels}
