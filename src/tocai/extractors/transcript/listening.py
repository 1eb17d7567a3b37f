"""From a programme's sound to its captions.

Whisper hears only what may be speech, packed into full windows. Its answers are then judged, since it finds
words in any sound. Speech that is left without words is heard again.

A song is kept where its words are as clear as speech. Neither its pace nor Whisper's own sign for a song
tells it from speech over music without losing spoken words.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from threading import Lock
from typing import TypeVar

import numpy as np

from tocai.extractors import pretrained
from tocai.extractors.findings import Findings
from tocai.extractors.passes.tasks import Tasks
from tocai.extractors.runs import runs_of
from tocai.extractors.sound.features import MonoSamples
from tocai.extractors.transcript.allocator import keeping_freed_memory
from tocai.extractors.transcript.captions import Caption, captions_of, placed, segments_of
from tocai.extractors.transcript.voice import (
    FRAME,
    Flags,
    Floats,
    Voice,
    Window,
    audible,
    frames,
    pieces,
)
from tocai.extractors.transcript.whisper import STATES_A_SECOND, Encoded, Languages, Whisper
from tocai.model import Segment

T = TypeVar("T")

_DETECTOR_BLOCK, _DETECTOR_LEAD = frames(60) * FRAME, frames(8) * FRAME
_BATCH = 4  # the decoder takes half the time a window in a batch of this size, and little less in a larger
_MOST_THREADS = 8
_SLICE_S = 3  # of a window, for finding where its language changes
_CLEAR_LANGUAGE = 0.7  # speech had 0.82 or more, and music and noise at most 0.65
_SHORTEST_HALVED = frames(8)


def transcribe(found: Findings) -> Sequence[Segment]:
    whisper = pretrained.load("transcript", found.settings, Whisper)
    # Calls go to each of the model's threads in turn, so a small share of many cores would hoard memory.
    is_in_full_use = whisper.threads <= max(pretrained.threads(), 2)
    with keeping_freed_memory() if is_in_full_use else nullcontext():
        captions = _Listener(whisper, found.samples, found.progress).captions() if len(found.samples) else []
    return segments_of(captions, found.sound.end)


@dataclass(frozen=True, eq=False)
class _Heard:
    languages: Languages
    captions: list[Caption]

    @property
    def language(self) -> str:
        return _likeliest(self.languages)


class _Listener:
    def __init__(self, whisper: Whisper, samples: MonoSamples, progress: Callable[[float], None]) -> None:
        self._whisper, self._samples, self._progress = whisper, samples, progress
        self._reading = Lock()
        blocks = [partial(self._detect, at) for at in range(0, len(samples), _DETECTOR_BLOCK)]
        self._voice = Voice.joined(self._run(blocks, 0, 0.05))

    def captions(self) -> list[Caption]:
        wanted = self._voice.worth_hearing()
        heard = self._hear_all(list(self._voice.windows(wanted)), None, 0.05, 0.9)
        clear = Counter(one.language for one in heard if one.languages[one.language] >= _CLEAR_LANGUAGE)
        usual = clear.most_common(1)[0][0] if clear else None
        captions = [c for one in heard if _chosen(one.languages, usual) == one.language for c in one.captions]
        for since, until in ((0.9, 0.97), (0.97, 1)):  # the last is for what one more voice or language hid
            missed = list(self._voice.windows(self._missed(captions, wanted)))
            more = [c for one in self._hear_all(missed, usual, since, until) for c in one.captions]
            if not more:
                break
            captions += more
        captions.sort(key=lambda caption: caption.frames.start)
        return captions_of([word for caption in captions for word in caption.words])  # across the windows

    def _missed(self, captions: Sequence[Caption], wanted: Flags) -> Flags:
        """Speech that Whisper skipped, or heard in the wrong language."""
        bare, missed = wanted.copy(), np.zeros_like(wanted)
        for caption in captions:
            bare[caption.frames] = False
        for start, stop in runs_of(bare):
            missed[start:stop] = self._voice.sure(slice(start, stop)).sum() >= frames(1.5)
        return missed

    def _hear_all(self, windows: list[Window], usual: str | None, since: float, until: float) -> list[_Heard]:
        count = 2 * math.ceil(len(windows) / (2 * _BATCH))  # even, to keep two cores busy to the end
        edges = sorted({len(windows) * number // max(count, 1) for number in range(count + 1)})
        batches = [partial(self._hear, windows[first:stop], usual) for first, stop in pairwise(edges)]
        return [one for batch in self._run(batches, since, until) for one in batch]

    def _hear(self, batch: Sequence[Window], usual: str | None) -> list[_Heard]:
        windows: list[Window] = []
        encoded: list[Encoded] = []
        for window in batch:
            whole = self._encode(window)
            parts = self._by_language(window, whole)
            windows += parts
            encoded += [whole] if len(parts) == 1 else map(self._encode, parts)
        odds = self._whisper.languages(encoded)
        chosen = [_chosen(languages, usual) for languages in odds]
        said = self._whisper.words(encoded, chosen, [len(window) * FRAME for window in windows])
        heard = []
        for window, languages, language, words in zip(windows, odds, chosen, said, strict=True):
            if words is not None:
                captions = captions_of(placed(words, window, self._voice, language))
                heard.append(_Heard(languages, [c for c in captions if self._is_said(c, languages)]))
            elif len(window) >= _SHORTEST_HALVED:  # a loop seldom catches both halves
                middle = self._voice.best_pause(window, len(window) // 3, 2 * len(window) // 3)
                heard += self._hear(np.split(window, [middle]), usual)
        return heard

    def _by_language(self, window: Window, encoded: Encoded) -> list[Window]:
        """Told one language, Whisper would skip or translate the other. So it hears them apart."""
        states = _SLICE_S * STATES_A_SECOND
        slices = {
            frames(_SLICE_S * (number + 0.5)): encoded[number * states : (number + 1) * states]
            for number in range(len(encoded) // states)
            if self._voice.likely(window[frames(_SLICE_S * number) : frames(_SLICE_S * (number + 1))]).sum()
            > frames(_SLICE_S / 2)
        }
        odds = self._whisper.languages(list(slices.values()))
        votes = Counter(_likeliest(one) for one in odds if max(one.values()) > 0.8)
        clear = [
            (middle, language)
            for middle, one in zip(slices, odds, strict=True)
            if one[language := _likeliest(one)] > (0.8 if votes[language] > 1 else 0.93)
        ]
        cuts = [
            self._voice.best_pause(window, before, after)
            for (before, one), (after, other) in pairwise(clear)
            if one != other
        ]
        return np.split(window, cuts)

    def _is_said(self, caption: Caption, languages: Languages) -> bool:
        """The less sure the voice detector is, the surer Whisper must be."""
        if self._voice.sure(caption.frames).mean() >= 0.3:
            return caption.confidence >= 0.25
        is_voiced = bool(self._voice.likely(caption.frames).mean() >= 0.15)
        return is_voiced and caption.confidence >= 0.65 and languages[caption.language] >= _CLEAR_LANGUAGE

    def _detect(self, start: int) -> Voice:
        lead = min(start, _DETECTOR_LEAD)
        return Voice.of(self._read(start - lead, start + _DETECTOR_BLOCK), lead)

    def _encode(self, window: Window) -> Encoded:
        parts = [self._read(piece[0] * FRAME, (piece[-1] + 1) * FRAME) for piece in pieces(window)]
        return self._whisper.encode(audible(np.concatenate(parts)))

    def _read(self, start: int, stop: int) -> Floats:
        with self._reading:
            return np.nan_to_num(self._samples[start:stop], posinf=0, neginf=0)

    def _run(self, work: Sequence[Callable[[], T]], since: float, until: float) -> list[T]:
        """Side by side, while the progress goes from `since` to `until`."""

        def report(done: float) -> None:
            self._progress(since + (until - since) * done)

        with Tasks(min(pretrained.threads(), _MOST_THREADS), report) as tasks:
            advance, results = tasks.gauge("parts", 1), []
            for task in [tasks.start(part) for part in work]:
                results.append(tasks.result(task))
                advance(len(results) / len(work))
            return results


def _likeliest(languages: Languages) -> str:
    return max(languages, key=languages.__getitem__)


def _chosen(languages: Languages, usual: str | None) -> str:
    """A doubtful window is taken to be in the programme's usual language, if it could be."""
    likeliest = _likeliest(languages)
    return usual if usual and languages[usual] > languages[likeliest] / 5 else likeliest
