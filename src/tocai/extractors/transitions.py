"""Editing effects, as runs of decoded frames."""

from typing import NamedTuple

from tocai.extractors.changes import Changes
from tocai.extractors.cuts import cut_probabilities


class Effect(NamedTuple):
    label: str
    start: int  # the first frame that is not purely of the old shot
    stop: int  # the first that is purely of the new one; for a cut, the same frame
    boundary: int  # the first frame that counts as the new shot's
    confidence: float


def find_effects(changes: Changes) -> list[Effect]:
    if not len(changes.sudden):
        return []
    found = zip(changes.sudden.tolist(), cut_probabilities(changes.sudden_features).tolist(), strict=True)
    return [Effect("cut", frame, frame, frame, chance) for frame, chance in found if chance > 0.5]
