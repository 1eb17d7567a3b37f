"""Seeded synthetic programmes, and cached archives of them, for every benchmark.

`python -m benchmarks.corpus 100 1000` builds the archives and prints where they are.
"""

# ruff: noqa: SIM905

import argparse
import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

from benchmarks.harness import CACHE
from tocai.model import (
    Agent,
    AudioTrack,
    Colour,
    Copy,
    Date,
    Description,
    Identifier,
    Layer,
    Media,
    Metadata,
    Note,
    Rights,
    Segment,
    Span,
    Term,
    Title,
    VideoTrack,
)

RATE = 25
SHOTS, SCENES, PEAKS, EVENTS = 600, 60, 40, 20  # an hour

_SYLLABLES = "ba re mi to lu ka ne so vi da pe ro gu fa zi mo".split()
COMMON_WORDS = (
    "the a of in and with crowd player ball interview studio street close-up wide view river market "
    "harbour speech keeper replay referee children music night station bridge mountain café école"
).split()
# 4,096 invented words of one length, so that none contains another.
RARE_WORDS = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in _SYLLABLES]
WORDS = COMMON_WORDS + RARE_WORDS
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

EVENT_LABELS = {"goal": 3, "corner": 7, "penalty": 1, "foul": 6, "substitution": 3}
SCENE_LABELS = {"dialogue": 3, "story": 2, "action": 3, "generic": 2}
TRANSITION_LABELS = {"cut": 90, "dissolve": 6, "fade": 3, "wipe": 1}
CAMERA_LABELS = {"static": 30, "pan-left": 4, "pan-right": 4, "tilt-up": 2, "zoom-in": 3, "zoom-out": 2}
GENRES = ("soccer", "news", "documentary", "drama", "music")
_RIGHTS = (
    Rights("CC BY 4.0", "https://creativecommons.org/licenses/by/4.0/"),
    Rights("Public domain"),
    Rights("CC BY-NC 4.0", "https://creativecommons.org/licenses/by-nc/4.0/"),
    Rights("All rights reserved"),
)
_LAYERS = (
    *(Layer(name, "detected", f"tocai {name}", "0.1.0") for name in ("scenes", "shots", "peaks")),
    Layer("log", "logged", "match log"),
)


def programme_id(number: int) -> str:
    return f"p{number:04}"


def programme(number: int, hours: float = 1) -> Description:
    """The same description for the same number, on every machine."""
    chance = random.Random(number)
    frames = round(hours * 3600 * RATE)
    shots, scenes, peaks, events = (max(1, round(count * hours)) for count in (SHOTS, SCENES, PEAKS, EVENTS))
    level = chance.gauss(-23, 2)
    loud = list(_peaks(chance, frames, peaks, level))
    name = programme_id(number)
    return Description(
        id=name,
        duration=Fraction(frames, RATE),
        metadata=_metadata(chance, number),
        media=Media(
            name=f"{name}.mp4",
            sha256=hashlib.sha256(name.encode()).hexdigest(),
            size=frames * 15_000,
            format="mp4",
            video=VideoTrack("h264", 1280, 720, Fraction(RATE), Fraction(16, 9), scan="progressive"),
            audio=(AudioTrack("aac", 2, 48_000, analysed=True),),
        ),
        loudness=round(level, 1),
        layers=_LAYERS,
        segments=(
            *_story(chance, frames, shots, scenes, level),
            *loud,
            *_events(chance, frames, events, loud),
        ),
    )


def archived(number: int, hours: float = 1) -> Description:
    """That programme as an archive holds it: with transitions, camera moves and a catalogue record.

    Two in three have a transcript, and one in ten is private.
    """
    plain, chance = programme(number, hours), random.Random(f"archived {number}")
    shots = plain.of_kind("shot")
    added = [*_transitions(chance, shots), *_moves(chance, shots)]
    if number % 3:
        added += _transcript(chance, int(plain.duration * RATE))
    names = sorted({segment.layer for segment in added})
    return replace(
        plain,
        metadata=_catalogued(chance, plain.metadata, is_private=number % 10 == 9),
        layers=(*plain.layers, *(Layer(name, "detected", f"tocai {name}", "0.1.0") for name in names)),
        segments=(*plain.segments, *added),
    )


def _span(first: int, last: int) -> Span:
    return Span(Fraction(first, RATE), Fraction(last, RATE))


def _words(chance: random.Random, fewest: int, most: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=chance.randint(fewest, most)))


def _pick(chance: random.Random, weights: dict[str, int]) -> str:
    return chance.choices(list(weights), list(weights.values()))[0]


def _metadata(chance: random.Random, number: int) -> Metadata:
    day = f"{chance.randint(1970, 2025)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    return Metadata(
        titles=(Title(f"{_words(chance, 2, 4).capitalize()} {number}"),),
        identifiers=(Identifier(f"TAPE-{number:06}", "shelf"),),
        notes=(Note(_words(chance, 20, 40)),),
        agents=(Agent(f"Studio {chance.randint(1, 40)}", "producer", organisation=True),),
        dates=(Date(day, "created"),),
        subjects=tuple(Term(word) for word in chance.sample(COMMON_WORDS[6:], 3)),
        genres=(Term(chance.choice(GENRES)),),
        rights=(chance.choice(_RIGHTS),),
        languages=(chance.choice(("en", "it", "fr", "de")),),
        collections=(f"Collection {number % 12 + 1}",),
    )


def _story(chance: random.Random, frames: int, shots: int, scenes: int, level: float) -> Iterator[Segment]:
    """Scenes, each followed by its shots. The shots of a scene share a palette and a level."""
    cuts = [0, *sorted(chance.sample(range(8, frames - 7, 8), shots - 1)), frames]
    firsts = [0, *sorted(chance.sample(range(1, shots), scenes - 1)), shots]
    for number, (first, last) in enumerate(pairwise(firsts), 1):
        scene_level = chance.gauss(level, 3)
        palette = [[chance.randrange(20, 236) for _ in range(3)] for _ in range(5)]
        yield Segment(
            f"sc{number}",
            "scene",
            _span(cuts[first], cuts[last]),
            _pick(chance, SCENE_LABELS),
            layer="scenes",
            loudness=round(scene_level, 1),
            notes=(Note(_words(chance, 4, 12)),),
        )
        for index in range(first, last):
            yield Segment(
                f"s{index + 1}",
                "shot",
                _span(cuts[index], cuts[index + 1]),
                parent=f"sc{number}",
                layer="shots",
                loudness=round(chance.gauss(scene_level, 2.5), 1),
                colours=tuple(_colours(chance, palette)),
                activity=chance.randint(1, 5),
                notes=(Note(_words(chance, 3, 8)),) if chance.random() < 0.1 else (),
            )


def _colours(chance: random.Random, palette: list[list[int]]) -> Iterator[Colour]:
    shares = (chance.randint(13, 18), chance.randint(6, 9), chance.randint(2, 4))
    for share, base in zip(shares, chance.sample(palette, 3), strict=True):
        red, green, blue = (channel + chance.randint(-20, 19) for channel in base)
        yield Colour((red, green, blue), share / 31)


def _peaks(chance: random.Random, frames: int, count: int, level: float) -> Iterator[Segment]:
    longest = 6 * RATE
    for number, first in enumerate(sorted(chance.sample(range(0, frames - longest, longest), count)), 1):
        rise = round(6 + min(chance.expovariate(1 / 2.5), 10), 1)
        span = _span(first, first + chance.randint(RATE, longest))
        yield Segment(f"p{number}", "peak", span, layer="peaks", loudness=round(level + rise, 1), rise=rise)


def _events(chance: random.Random, frames: int, count: int, peaks: list[Segment]) -> Iterator[Segment]:
    """A roar follows two goals in three."""
    drawn = []
    for _ in range(count):
        label, first = _pick(chance, EVENT_LABELS), chance.randrange(frames - 2 * RATE)
        if label == "goal" and chance.random() < 2 / 3 and (roar := chance.choice(peaks).span):
            first = max(0, int(roar.start * RATE) - chance.randint(0, 3 * RATE))
        drawn.append((first, label))
    for number, (first, label) in enumerate(sorted(drawn), 1):
        yield Segment(
            f"e{number}",
            "event",
            _span(first, first + 2 * RATE),
            label,
            layer="log",
            confidence=round(chance.uniform(0.5, 1), 2),
            notes=(Note(f"{label} {_words(chance, 2, 6)}"),),
        )


def _transitions(chance: random.Random, shots: tuple[Segment, ...]) -> Iterator[Segment]:
    for number, shot in enumerate(shots[1:], 1):
        label, first = _pick(chance, TRANSITION_LABELS), int(shot.span.start * RATE)
        half = 0 if label == "cut" else chance.randint(2, 8)
        span, confidence = _span(first - half, first + half), round(chance.uniform(0.5, 1), 3)
        yield Segment(f"t{number}", "transition", span, label, layer="transitions", confidence=confidence)


def _moves(chance: random.Random, shots: tuple[Segment, ...]) -> Iterator[Segment]:
    for number, shot in enumerate(shots, 1):
        label, confidence = _pick(chance, CAMERA_LABELS), round(chance.uniform(0.5, 1), 2)
        speed = 0.0 if label == "static" else round(chance.uniform(0.02, 0.6), 3)
        yield Segment(
            f"c{number}", "camera", shot.span, label, layer="camera", confidence=confidence, speed=speed
        )


def _transcript(chance: random.Random, frames: int) -> Iterator[Segment]:
    """Some 500 captions an hour."""
    last, number = 0, 0
    while (first := last + chance.randint(0, 6 * RATE)) < frames - 6 * RATE:
        last, number = first + chance.randint(2 * RATE, 6 * RATE), number + 1
        yield Segment(
            f"w{number}",
            "segment",
            _span(first, last),
            "caption",
            layer="transcript",
            confidence=round(chance.uniform(0.5, 1), 2),
            notes=(Note(_words(chance, 5, 14)),),
        )


def _catalogued(chance: random.Random, metadata: Metadata, *, is_private: bool) -> Metadata:
    people = (
        Agent(_words(chance, 2, 2).title(), role, "contributor") for role in ("camera", "editor", "host")
    )
    return replace(
        metadata,
        titles=(*metadata.titles, Title(f"Series {chance.randint(1, 30)}", "series")),
        notes=(*metadata.notes, Note(_words(chance, 5, 15), type="admin", internal=True)),
        agents=(*metadata.agents, *people),
        places=(Term(chance.choice(RARE_WORDS[:50]).title()),),
        copies=tuple(
            Copy(carrier, generation=generation, shelf_mark=f"B-{chance.randrange(10_000):04}")
            for carrier, generation in (("Betacam SP", "Master"), ("VHS", "Copy"))
        ),
        access=("private",) * is_private,
    )


def archive(count: int, describe: Callable[[int], Description] = programme) -> Path:
    """The folder of an archive of programmes 0 to `count - 1`, built on first use. Copy it to write to it."""
    from tocai.archive.store import Store
    from tocai.mapping.document import Document

    folder = CACHE / f"{describe.__name__}-{count}"
    with Store(folder) as store:
        present = {entry.id for entry in store.entries()}
        for number in range(count):
            if programme_id(number) not in present:
                store.put(programme_id(number), Document.from_description(describe(number)))
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=int)
    for size in parser.parse_args().sizes:
        print(archive(size))
