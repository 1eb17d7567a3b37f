"""The classes of sound, scored each second on sources left out of training.

Real recordings are cut into turns of 5 to 20 s and shuffled into programmes. `--use check` scores the sources
that were watched while the design was chosen. All but the shared audio is fetched with `apt-get download`.
"""

import argparse
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from benchmarks.harness import print_table
from tocai.extractors.sound.audio_classes import (
    METHODS,
    MUSIC,
    SILENCE,
    SPEECH,
    STATES,
    STEP,
    class_chances,
    classify_audio,
)
from tocai.extractors.sound.decoding import SampleBlock
from tocai.extractors.sound.features import RATE, Floats, SoundFeatures
from tocai.extractors.sound.meters import measure
from training.sound_corpus import sources

SIDES = (*METHODS, "mlp, unsmoothed")
TURNS_A_PROGRAMME = 24
LINES_DB = 3  # above the music
Turn = tuple[str, int, Floats]


def turns(use: str, rng: np.random.Generator) -> list[Turn]:
    found: list[Turn] = []
    for source in sources(use):
        label, clips = STATES.index(source.label), source.clips()
        pause = np.zeros(RATE // 5, np.float32)
        recordings = (
            clips if label == MUSIC else [np.concatenate([p for clip in clips for p in (clip, pause)])]
        )
        for recording in recordings:
            while len(recording) >= 5 * RATE:
                length = min(rng.integers(5, 21), len(recording) // RATE) * RATE
                turn, recording = recording[:length], recording[length:]
                if turn.any():
                    found.append((source.name, label, turn * np.float32(rng.uniform(0.03, 0.1) / turn.std())))
    for _ in range(len(found) // 15):
        hiss = rng.normal(0, rng.choice([0, 3e-5, 2e-4]), rng.integers(3, 9) * RATE)
        found.append(("digital silence and hiss", SILENCE, hiss.astype(np.float32)))
    return [found[index] for index in rng.permutation(len(found))]


def conditions(all_turns: list[Turn], rng: np.random.Generator) -> dict[str, Callable[[int, Floats], Floats]]:
    beds = [sound for _, label, sound in all_turns if label == MUSIC]

    def telephone(_: int, sound: Floats) -> Floats:
        hertz = np.fft.rfftfreq(len(sound), 1 / RATE)
        return np.fft.irfft(np.fft.rfft(sound) * ((hertz > 300) & (hertz < 3400)))

    def over_music(above_db: float, label: int, sound: Floats) -> Floats:
        bed = np.resize(beds[rng.integers(len(beds))], len(sound))
        return sound + bed * (sound.std() / bed.std() / 10 ** (above_db / 20)) if label == SPEECH else sound

    return {
        "as recorded": lambda _, sound: sound,
        "telephone band": telephone,
        "25 dB quieter": lambda _, sound: sound / 10**1.25,
        **{f"speech {db} dB over music": partial(over_music, db) for db in (10, 5, 0)},
    }


def with_lines(all_turns: list[Turn], rng: np.random.Generator) -> tuple[list[Turn], np.ndarray]:
    """Music with a line of 1 to 3 s in each turn, as a trailer has them, and the class of each second."""
    voices = [sound for _, label, sound in all_turns if label == SPEECH]
    mixes, truth = [], []
    for name, _, bed in [turn for turn in all_turns if turn[1] == MUSIC and len(turn[2]) >= 7 * RATE]:
        voice, length = voices[rng.integers(len(voices))], rng.integers(1, 4)
        pieces = voice[: len(voice) // (length * RATE) * length * RATE].reshape(-1, length * RATE)
        line = pieces[rng.choice(np.flatnonzero(pieces.std(axis=1) >= np.median(pieces.std(axis=1))))]
        mix, under = bed.copy(), slice(3 * RATE, (3 + length) * RATE)
        mix[under] += line * np.float32(bed[under].std() / line.std() * 10 ** (LINES_DB / 20))
        mixes.append((name, MUSIC, mix))
        truth += [SPEECH if 3 <= second < 3 + length else MUSIC for second in range(len(bed) // RATE)]
    return mixes, np.array(truth)


def each_second(sound: SoundFeatures, side: str) -> np.ndarray:
    middles = [second + Fraction(1, 2) for second in range(int(sound.end))]
    if side not in METHODS:
        return class_chances(sound, "mlp").argmax(axis=1)[[int(middle / STEP) for middle in middles]]
    segments = classify_audio(sound, method=side)
    labels = np.array([STATES.index(segment.label) for segment in segments])
    return labels[
        np.searchsorted([float(segment.span.end) for segment in segments], np.array(middles, float))
    ]


def programmes(all_turns: list[Turn], change: Callable[[int, Floats], Floats]) -> Iterator[SoundFeatures]:
    for first in range(0, len(all_turns), TURNS_A_PROGRAMME):
        programme = [change(label, sound) for _, label, sound in all_turns[first : first + TURNS_A_PROGRAMME]]
        yield measure(
            [SampleBlock(0, RATE, ("FC",), np.concatenate(programme).astype(np.float32)[None], False)]
        )


def answers(all_turns: list[Turn], change: Callable[[int, Floats], Floats]) -> dict[str, np.ndarray]:
    sounds = list(programmes(all_turns, change))
    return {side: np.concatenate([each_second(sound, side) for sound in sounds]) for side in SIDES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--use", choices=("test", "check"), default="test")
    rng = np.random.default_rng(0)
    all_turns = turns(parser.parse_args().use, rng)
    seconds = [len(sound) // RATE for _, _, sound in all_turns]
    names, truth = (np.repeat([turn[field] for turn in all_turns], seconds) for field in (0, 1))
    results = {name: answers(all_turns, change) for name, change in conditions(all_turns, rng).items()}

    mixes, lines_truth = with_lines(all_turns, rng)

    def row(name: str, given: dict[str, np.ndarray], true: np.ndarray) -> list[str]:
        shares = (
            [np.mean(given[side][true == label] == label) for label in (SPEECH, MUSIC)] for side in SIDES
        )
        return [name, *(f"{speech:.1%} / {music:.1%}" for speech, music in shares)]

    print_table(
        ["Speech / music found", *SIDES],
        [
            *(row(name, given, truth) for name, given in results.items()),
            row(f"short lines {LINES_DB} dB over music", answers(mixes, lambda _, sound: sound), lines_truth),
        ],
    )
    plain = results["as recorded"]
    for side in METHODS:
        counts = (
            np.bincount(plain[side][truth == label], minlength=len(STATES)).tolist()
            for label in range(len(STATES))
        )
        print_table(
            [f"{side}: truth, by answer", *STATES], ([n, *c] for n, c in zip(STATES, counts, strict=True))
        )
    groups = sorted(set(zip(truth.tolist(), names.tolist(), strict=True)))
    print_table(
        ["Source", "Class", "Seconds", *SIDES],
        (
            [
                name,
                STATES[label],
                which.sum(),
                *(f"{np.mean(plain[side][which] == label):.1%}" for side in SIDES),
            ]
            for label, name in groups
            for which in [(truth == label) & (names == name)]
        ),
    )


if __name__ == "__main__":
    main()
