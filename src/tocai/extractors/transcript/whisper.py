"""Whisper on CTranslate2: from a window of sound to its languages and its timed words."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray
from tokenizers import Tokenizer as Vocabulary

from tocai.extractors.transcript.conversion import converted
from tocai.extractors.transcript.voice import FRAME, WINDOW_FRAMES

Encoded = NDArray[Any]  # (states, width): a state for each 20 ms
Languages = dict[str, float]  # the probability of each

STATES_A_SECOND = 50
_WINDOW_SAMPLES, _HOP = WINDOW_FRAMES * FRAME, 160
_MOST_THREADS = 8
_BEAMS = 3  # in a batch they add a tenth to the time, and took a point off the error rate
_MOST_TOKENS = 224  # that the decoder gives for a window
_PHRASE_TOKENS, _LOOP_ROUNDS = 4, 6
_LEAST_VARIETY = 0.25  # the share of distinct tokens in a window: speech has about 0.6, and a loop 0.1
_OPENING = "\"'“¿¡([{«„"


@dataclass(frozen=True, slots=True)
class WindowWord:
    text: str  # with the space before it, and its punctuation
    start_s: float
    end_s: float
    probability: float


class Whisper:
    """Threads may share one. Each call takes one core, so no result depends on how many there are."""

    def __init__(self, folder: Path) -> None:
        folder = converted(folder)
        self._vocabulary = Vocabulary.from_file(str(folder / "tokenizer.json"))
        self.threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._model = _on_gpu(folder) or ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=self.threads, intra_threads=1
        )
        self._mel = FeatureExtractor(self._model.n_mels)

    def encode(self, samples: NDArray[np.float32]) -> Encoded:
        mel = self._mel(np.pad(samples, (0, _WINDOW_SAMPLES - len(samples))), padding=0)
        states: Encoded = np.array(self._model.encode(_batch([mel]), to_cpu=True))[0]
        return states

    def languages(self, parts: Sequence[Encoded]) -> list[Languages]:
        """Of windows, or of equally long slices of them."""
        if not (self._model.is_multilingual and parts):
            return [{"en": 1.0} for _ in parts]
        found = self._model.detect_language(_batch(parts))
        return [{token.strip("<|>"): probability for token, probability in one} for one in found]

    def words(
        self, windows: Sequence[Encoded], languages: Sequence[str], lengths: Sequence[int]
    ) -> list[list[WindowWord] | None]:
        """What is said in each window of so many samples. None if the decoder keeps going in circles."""
        tokenizers = [
            Tokenizer(self._vocabulary, self._model.is_multilingual, "transcribe", language)
            for language in languages
        ]
        said: list[list[WindowWord] | None] = []
        for window, tokenizer, length, tokens in zip(
            windows, tokenizers, lengths, self._decode(windows, tokenizers), strict=True
        ):
            if is_loop(tokens):  # only then, since people do say the same four tokens twice
                (tokens,) = self._decode([window], [tokenizer], no_repeat_ngram_size=_PHRASE_TOKENS)
                if len(set(tokens)) < _LEAST_VARIETY * len(tokens):
                    said.append(None)
                    continue
            said.append(self._timed(window, tokenizer, tokens, length) if tokens else [])
        return said

    def _decode(
        self, windows: Sequence[Encoded], tokenizers: Sequence[Tokenizer], **options: int
    ) -> list[list[int]]:
        prompts = [[*tokenizer.sot_sequence, tokenizer.no_timestamps] for tokenizer in tokenizers]
        unspoken = [-1, *tokenizers[0].non_speech_tokens]  # such as `[Music]`; -1 is the model's own list
        results = self._model.generate(
            _batch(windows), prompts, beam_size=_BEAMS, suppress_tokens=unspoken, **options
        )
        return [[t for t in result.sequences_ids[0] if t < tokenizers[0].eot] for result in results]

    def _timed(
        self, window: Encoded, tokenizer: Tokenizer, tokens: list[int], length: int
    ) -> list[WindowWord]:
        """By where the decoder attends. Whisper's own timestamps are whole seconds as often as not."""
        (found,) = self._model.align(_batch([window]), tokenizer.sot_sequence, [tokens], length // _HOP)
        places, states = np.array(found.alignments).T
        times = (states[np.searchsorted(places, np.arange(len(tokens) + 1))] / STATES_A_SECOND).tolist()
        texts, parts = tokenizer.split_tokens_on_unicode(tokens)
        edges = [0, *accumulate(map(len, parts))]
        is_spaced = tokenizer.language_code not in ("zh", "yue", "ja", "th", "lo", "my", "km", "bo")
        groups: list[list[int]] = []
        for number, text in enumerate(texts):
            begins = text.startswith(" ") or (not is_spaced and text[:1].isalpha() and not text.isascii())
            if not groups or (begins and texts[number - 1].strip(_OPENING + " ")):
                groups.append([])
            groups[-1].append(number)
        words = []
        for group in groups:
            spoken = [number for number in group if any(map(str.isalnum, texts[number]))] or group
            first, stop = edges[spoken[0]], edges[spoken[-1] + 1]
            text = "".join(texts[number] for number in group).replace("\ufffd", "")
            words.append(
                WindowWord(
                    text, times[first], times[stop], float(np.mean(found.text_token_probs[first:stop]))
                )
            )
        return words


def is_loop(tokens: Sequence[int]) -> bool:
    """People repeat a sentence, or a word a few times. The decoder stutters on, often until it is stopped."""
    phrases = Counter(zip(*(tokens[shift:] for shift in range(_PHRASE_TOKENS)), strict=False))
    was_stopped = len(tokens) >= _MOST_TOKENS
    return max(phrases.values(), default=0) >= _LOOP_ROUNDS or (
        was_stopped and len(phrases) < 0.6 * len(tokens)
    )


def _on_gpu(folder: Path) -> Any:
    """Only a trial shows whether the libraries that the card needs are installed."""
    if ctranslate2.get_cuda_device_count():
        with suppress(RuntimeError):
            model = ctranslate2.models.Whisper(str(folder), "cuda", compute_type="auto")
            model.encode(_batch([np.zeros((model.n_mels, _WINDOW_SAMPLES // _HOP), np.float32)]))
            return model
    return None


def _batch(arrays: Sequence[NDArray[Any]]) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(np.stack(arrays)))
