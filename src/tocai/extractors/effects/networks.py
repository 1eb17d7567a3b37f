"""The two small networks that judge editing effects, as arithmetic on plain arrays.

training/train_effects.py differentiates these very functions, so they use operators alone.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from tocai.extractors.media.frames import Floats

Weights = Mapping[str, Floats]

DILATIONS = (1, 2, 4, 8, 1)
REACH = sum(DILATIONS)  # steps on each side that an answer depends on


@cache
def weights() -> Weights:
    with files(__package__).joinpath("effect_weights.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def cut_logits(features: Floats, arrays: Weights) -> Floats:
    """(n, features) to (n,)."""
    hidden = _relu(_dense(_standard(features, arrays, "cut"), arrays, "cut.in"))
    return _dense(_relu(_dense(hidden, arrays, "cut.0")), arrays, "cut.out")[..., 0]


def gradual_logits(features: Floats, arrays: Weights) -> Floats:
    """(..., n + 2 * REACH, features) to (..., n, 4): being inside a gradual effect, and then each kind."""
    hidden = _relu(_dense(_standard(features, arrays, "gradual"), arrays, "gradual.in"))
    for layer, gap in enumerate(DILATIONS):
        before, here, after = hidden[..., : -2 * gap, :], hidden[..., gap:-gap, :], hidden[..., 2 * gap :, :]
        name = f"gradual.{layer}"
        sides = before @ arrays[f"{name}.before"] + after @ arrays[f"{name}.after"]
        hidden = here + _relu(_dense(here, arrays, name) + sides)
    return _dense(hidden, arrays, "gradual.out")


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _standard(features: Floats, arrays: Weights, name: str) -> Floats:
    return ((features - arrays[f"{name}.mean"]) / arrays[f"{name}.spread"]).clip(-6, 6)


def _dense(values: Floats, arrays: Weights, name: str) -> Floats:
    return values @ arrays[f"{name}.weight"] + arrays[f"{name}.bias"]


def _relu(values: Floats) -> Floats:
    return values * (values > 0)
