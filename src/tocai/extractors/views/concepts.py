"""What a picture shows, judged against all else that it might show.

A picture's background is its mean likeness to the descriptions of ours that fit it best. A concept or a
question counts by how far it stands above that, in the model's logits.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tocai.extractors import pretrained
from tocai.extractors.views.siglip import Siglip
from tocai.extractors.vocabulary import CONCEPTS, Concept, concepts_in, our_concepts
from tocai.model.embeddings import Probe, Vectors, save_whole, text_probe
from tocai.model.views import PICTURES

# These three were chosen for the default model, on benchmarks/picture_questions.json and its clips.
_RIVALS = 32
_FOUND = 5.2  # nine in ten questions for absent things stay below this
_CLEAR = 5.9

_unsaved: dict[str, Vectors] = {}  # where the cache cannot be written


class Concepts:
    def __init__(self, model: Siglip, settings: Mapping[str, str]) -> None:
        ours, theirs = our_concepts(), concepts_in(settings[CONCEPTS]) if CONCEPTS in settings else []
        # A concept that we have too would count twice.
        theirs = sorted(set(theirs) - set(ours), key=repr)
        name = pretrained.public_name(settings[PICTURES])
        self._scale, self._ours = model.scale, _embedded(model, name, ours)
        self._all = np.vstack([self._ours, _embedded(model, name, theirs)]) if theirs else self._ours
        self._lines: dict[str, list[int]] = {}
        self._groups: dict[str, str | None] = {}
        spellings: dict[str, str] = {}
        for line, concept in enumerate([*ours, *theirs]):
            for given in concept.names:
                spelt = spellings.setdefault(given.casefold(), given)
                self._lines.setdefault(spelt, []).append(line)
                self._groups.setdefault(spelt, concept.group)

    def backgrounds(self, pictures: Vectors) -> NDArray[np.float32]:
        """Only our own list counts, so that programmes made with different ones can be searched together."""
        return np.asarray(np.sort(pictures @ self._ours.T)[:, -_RIVALS:].mean(axis=1))

    def shown(self, pictures: Vectors) -> list[dict[str, float]]:
        """For each picture, the names that it clearly shows, with confidences. A name's lines add up."""
        odds = np.exp(
            self._scale * (pictures @ self._all.T - self.backgrounds(pictures)[:, None]), dtype=float
        )
        margins = np.log([odds[:, lines].sum(axis=1) for lines in self._lines.values()])
        return [self._clearest(dict(zip(self._lines, own.tolist(), strict=True))) for own in margins.T]

    def _clearest(self, margins: Mapping[str, float]) -> dict[str, float]:
        clear = sorted((name for name in margins if margins[name] >= _CLEAR), key=margins.__getitem__)
        best = {self._groups[name] or name: name for name in clear}
        return {name: round(1 / (1 + math.exp(_FOUND - margins[name])), 2) for name in best.values()}


def question_probe(model: Siglip, text: str) -> Probe:
    """Bare words suit a sentence or another language, and a caption suits a single noun, so both count."""
    both = np.vstack(list(model.of_texts([text, _caption(text)]))).sum(axis=0)
    return text_probe(both / np.linalg.norm(both), scale=model.scale, floor=_FOUND)


def _caption(description: str) -> str:
    return f"a photo of {description}."


def _embedded(model: Siglip, name: str, concepts: Sequence[Concept]) -> Vectors:
    """Kept in the user's cache, since our list takes as long as a hundred pictures."""
    captions = [_caption(concept.description) for concept in concepts]
    digest = sha256(repr((name, model.arithmetic, captions)).encode()).hexdigest()[:32]
    file = user_cache_path("tocai") / "concepts" / f"{digest}.npy"
    if digest in _unsaved:
        return _unsaved[digest]
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(file))
    vectors = np.vstack(list(model.of_texts(captions)))
    try:
        save_whole(vectors, file)
    except OSError:
        _unsaved[digest] = vectors
    return vectors
