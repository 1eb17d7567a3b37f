"""The table of extractors. To add one, write its file and give it a row.

A row names its code and does not import it, so the table can be read without loading a decoder or a model.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tocai.model import Origin

# What the decoding pass can give an extractor:
#   picture   features of the picture, from 64x36 frames      `Findings.video`
#   frames    full-size frames at times that it chooses       its code is a `FrameWatcher`
#   sound     features of the sound                           `Findings.sound`
#   samples   the same sound itself, mono at 16 kHz           `Findings.samples`
#   chapters, subtitles   the words that the file carries     `Findings.readings`
Feed = Literal["picture", "frames", "sound", "samples", "chapters", "subtitles"]

FIRST_VERSION = "0.1.0"
# The values of each setting, the default first.
SETTINGS: Mapping[str, tuple[str, ...]] = {
    "audio": ("mlp", "bayes", "hmm"),
    "shots": ("network", "hmm"),
    "set-pieces": ("likely", "all"),
}


@dataclass(frozen=True)
class Extra:
    """An extra of this package, and the modules by which to tell that it is installed."""

    name: str
    modules: tuple[str, ...]


@dataclass(frozen=True)
class ModelSize:
    source: str  # its name on Hugging Face
    memory_mb: int


@dataclass(frozen=True)
class Extractor:
    algorithm: str  # the layer's author is `tocai <algorithm>`
    version: str  # change it whenever the result changes, by new code or new shipped weights
    code: str  # `module:name` of a function from `Findings` to segments, or of a `FrameWatcher`
    reads: tuple[Feed, ...]  # it needs the first, and uses the others if the file has them
    builds_on: tuple[str, ...] = ()  # the layers that its result depends on
    refers_to: tuple[str, ...] = ()  # the layers whose segments its own name, as parent or evidence
    consults: tuple[
        str, ...
    ] = ()  # optional layers that it uses, new or stored; a new one makes it run again
    settings: tuple[str, ...] = ()  # those that change its result
    model: str | None = None  # a pretrained model's name; a setting named after the layer gives another
    model_files: tuple[str, ...] = ()  # to fetch before any decoding; `a|b` means either
    sizes: Mapping[str, ModelSize] = field(default_factory=dict)  # short names of models
    memory_mb: int = 0  # what it adds to a process, with any model that `sizes` does not list
    extra: Extra | None = None
    optional: bool = False  # it runs only when it is named, as by `--with`
    genre: str | None = None
    origin: Origin = "detected"


_BUILT_IN = "tocai.extractors.built_in"
_SIGLIP = ModelSize("google/siglip-base-patch16-224", 1300)
_SOCCER_EVIDENCE = ("shots", "transitions", "camera", "audio", "peaks")
_WHISPERS = {
    "tiny": ModelSize("openai/whisper-tiny", 800),
    "base": ModelSize("openai/whisper-base", 1200),
    "small": ModelSize("openai/whisper-small", 2200),
    "medium": ModelSize("openai/whisper-medium", 5000),
    "turbo": ModelSize("openai/whisper-large-v3-turbo", 5000),
    "large": ModelSize("openai/whisper-large-v3", 9000),
}

EXTRACTORS: Mapping[str, Extractor] = {
    "scenes": Extractor(
        "scene-grouping",
        "0.2.0",
        f"{_BUILT_IN}:scenes",
        reads=("picture", "sound"),
        builds_on=("shots", "transitions", "sections", "audio"),
        settings=("shots", "audio"),
    ),
    "shots": Extractor(
        "shot-detection",
        "0.2.0",
        f"{_BUILT_IN}:shots",
        reads=("picture", "sound"),
        builds_on=("transitions",),
        refers_to=("scenes",),
        settings=("shots",),
    ),
    "transitions": Extractor(
        "editing-effects", "0.2.0", f"{_BUILT_IN}:transitions", reads=("picture",), settings=("shots",)
    ),
    "camera": Extractor(
        "camera-motion",
        "0.2.0",
        f"{_BUILT_IN}:camera_moves",
        reads=("picture",),
        builds_on=("transitions",),
        settings=("shots",),
    ),
    "sections": Extractor(
        "section-marking",
        "0.2.0",
        f"{_BUILT_IN}:sections",
        reads=("picture", "sound"),
        builds_on=("transitions",),
        consults=("screen-text",),
        settings=("shots",),
    ),
    "audio": Extractor(
        "audio-classes",
        "0.2.0",
        f"{_BUILT_IN}:audio",
        reads=("sound",),
        consults=("transcript",),
        settings=("audio",),
    ),
    "peaks": Extractor("loudness-peaks", "0.1.0", f"{_BUILT_IN}:peaks", reads=("sound",)),
    "events": Extractor(
        "soccer-events",
        "0.2.0",
        f"{_BUILT_IN}:soccer_events",
        reads=("picture", "sound"),
        builds_on=_SOCCER_EVIDENCE,
        refers_to=_SOCCER_EVIDENCE,
        consults=("screen-text", "pictures", "transcript"),
        settings=("shots", "audio", "set-pieces"),
        genre="soccer",
    ),
    "transcript": Extractor(
        "speech-recognition",
        "0.2.0",
        "tocai.extractors.transcript.listening:transcribe",
        reads=("samples",),
        model=_WHISPERS["base"].source,
        model_files=(
            "config.json",
            "tokenizer.json",
            "model.safetensors|model.bin",
            "generation_config.json|config.json",
        ),
        sizes=_WHISPERS,
        memory_mb=_WHISPERS["turbo"].memory_mb,
        extra=Extra("content", ("faster_whisper", "huggingface_hub", "safetensors")),
        optional=True,
    ),
    "chapters": Extractor(
        "embedded-chapters", "0.1.0", f"{_BUILT_IN}:chapters", reads=("chapters",), origin="imported"
    ),
    "subtitles": Extractor(
        "embedded-subtitles", "0.1.0", f"{_BUILT_IN}:subtitles", reads=("subtitles",), origin="imported"
    ),
    "screen-text": Extractor(
        "screen-text",
        "0.2.0",
        "tocai.extractors.screen_text.watcher:Watcher",
        reads=("frames",),
        memory_mb=300,
        extra=Extra("content", ("onnxruntime", "PIL", "rapidocr")),
        optional=True,
    ),
    "pictures": Extractor(
        "view-embedding",
        "0.2.0",
        "tocai.extractors.views.watcher:Watcher",
        reads=("frames",),
        builds_on=("transitions",),
        settings=("shots",),
        model=_SIGLIP.source,
        sizes={"base": _SIGLIP, "multilingual": ModelSize("google/siglip2-base-patch16-224", 1800)},
        model_files=("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
        memory_mb=2000,
        extra=Extra("content", ("huggingface_hub", "numkong", "torch", "transformers")),
        optional=True,
    ),
}
# Scenes use these wherever they ran, and are found again when one is added.
SCENE_GUIDES = frozenset({"pictures", "screen-text", "transcript"})
GENRES = tuple(dict.fromkeys(row.genre for row in EXTRACTORS.values() if row.genre))

# Warnings that also tell a later analysis not to try again.
UNDECODABLE_PICTURE = "The picture could not be decoded."
UNDECODABLE_SOUND = "The sound could not be decoded."
NO_SOUND_IN_SERVICE = "The service has no sound; the sound in the file is of other services."


def foundations(name: str) -> set[str]:
    """Every layer that this one builds on, directly or not."""
    return {layer for direct in EXTRACTORS[name].builds_on for layer in (direct, *foundations(direct))}
