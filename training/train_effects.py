"""Train the networks that find editing effects, on transitions synthesised between shots.

    python -m training.train_effects CLIPS [--output FILE] [--effort SHARE]

CLIPS holds video files, each beside a JSON file of its transitions. Those serve only to split a clip into
clean shots: no real transition is trained on. The weights replace the shipped ones unless `--output` is
given. `--effort 0.01` tries the script out on a hundredth of the work.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np

from tocai.extractors.effects import networks
from tocai.extractors.effects.changes import ChangeMeter
from tocai.extractors.effects.gradual import KINDS
from tocai.extractors.effects.networks import DILATIONS, REACH, Weights, cut_logits, gradual_logits
from tocai.extractors.media.frames import Floats
from tocai.extractors.runs import runs_of
from training.effect_programmes import Programme, programme
from training.effect_shots import FILMS, Footage, real_shots

PROGRAMMES = {"bbb": 480, "sintel": 270, "tos": 450, "other": 240}
CUT_UPDATES, GRADUAL_UPDATES = 9000, 6000
CUT_UNITS, GRADUAL_UNITS = 64, 40
_ABRUPT_FRAMES = 3  # an effect this short is the cut network's to find; up to twice this, either network's
_PLAIN_WEIGHT = 3  # real programmes have far fewer gradual effects than these
_USUAL_STEPS = 10  # a briefer effect counts as much as one of this length, or it would be neglected
_WINDOW = 96  # steps


class Examples(NamedTuple):
    cut_features: Floats
    cut_truth: Floats  # 1, 0, or -1 where either answer will do
    step_features: Floats  # with REACH more at each end
    step_truth: Floats  # 0 outside an effect, 1 + its kind inside, and -1 where either answer will do


def examples_of(edited: Programme) -> Examples:
    meter = ChangeMeter()
    meter.add(edited.frames)
    changes = meter.finish()
    before, after = edited.numbers[changes.sudden - 1], edited.numbers[changes.sudden]
    shown = edited.numbers[changes.steps]
    cut_truth, step_truth = np.zeros(len(after)), np.zeros(len(shown))
    for kind, start, stop in edited.edits:
        across = (before < stop) & (after >= start)
        if stop - start <= _ABRUPT_FRAMES:
            cut_truth[across] = 1
        elif stop - start <= 2 * _ABRUPT_FRAMES or kind == "fade":  # a fade may begin or end with a cut
            cut_truth[across] = -1
        if kind != "cut":
            step_truth[(shown >= start) & (shown < stop)] = 1 + KINDS.index(kind) if stop - start > 2 else -1
    return Examples(
        changes.sudden_features,
        cut_truth,
        np.pad(changes.step_features[:], ((REACH, REACH), (0, 0)), "edge"),
        np.pad(step_truth, REACH, constant_values=-1),
    )


def synthesise(shots: dict[str, list[Footage]], effort: float) -> list[Examples]:
    """Each programme is of one film, so that its shots are as alike as real neighbours are."""
    rng = np.random.default_rng(1)
    films = (film for film in FILMS for _ in range(math.ceil(effort * PROGRAMMES[film])))
    return [examples_of(programme(rng, shots[film])) for film in films]


def train(examples: list[Examples], effort: float) -> Weights:
    rng = np.random.default_rng(2)
    columns = ([part for part in column if len(part)] for column in zip(*examples, strict=True))
    data = Examples(*(np.concatenate(column, dtype=np.float32) for column in columns))
    return {
        **_train_cuts(rng, data, math.ceil(effort * CUT_UPDATES)),
        **_train_gradual(rng, data, math.ceil(effort * GRADUAL_UPDATES)),
    }


def _train_cuts(rng: np.random.Generator, data: Examples, updates: int) -> Weights:
    features, truth = data.cut_features[data.cut_truth >= 0], data.cut_truth[data.cut_truth >= 0]
    fixed = _scaling("cut", features)
    sizes = {
        "in": (features.shape[1], CUT_UNITS),
        "0": (CUT_UNITS, CUT_UNITS // 2),
        "out": (CUT_UNITS // 2, 1),
    }

    def batches() -> Iterator[tuple[Floats, Floats]]:
        for _ in range(updates):
            rows = rng.integers(len(truth), size=256)
            noise = _noise(rng, len(rows), features.shape[1]) / 2
            yield features[rows] + noise * fixed["cut.spread"], truth[rows]

    def loss(learnt: Weights, inputs: Floats, wanted: Floats) -> jax.Array:
        return _cross_entropy(cut_logits(inputs, {**fixed, **learnt}), wanted).mean()

    return {**fixed, **_descend(loss, _layers(rng, "cut", sizes), batches(), updates)}


def _train_gradual(rng: np.random.Generator, data: Examples, updates: int) -> Weights:
    fixed, units = _scaling("gradual", data.step_features), GRADUAL_UNITS
    inner = {str(layer): (units, units) for layer in range(len(DILATIONS))}
    sizes = {"in": (data.step_features.shape[1], units), **inner, "out": (units, 1 + len(KINDS))}
    start = _layers(rng, "gradual", sizes)
    for name in (f"gradual.{layer}.{part}" for layer in inner for part in ("weight", "before", "after")):
        start[name] = rng.normal(0, 0.4 / units**0.5, (units, units)).astype(np.float32)

    importance = _importance(data.step_truth)

    def batches() -> Iterator[tuple[Floats, Floats, Floats]]:
        for _ in range(updates):
            window = np.arange(_WINDOW + 2 * REACH)
            rows = rng.integers(len(data.step_truth) - len(window), size=(24, 1)) + window
            inputs = data.step_features[rows]
            # Fresh noise averages away along time, so each window also gets an offset of its own.
            noise = _noise(rng, *inputs.shape) + _noise(rng, len(rows), 1, inputs.shape[2])
            judged = rows[:, REACH:-REACH]
            yield inputs + noise * fixed["gradual.spread"], data.step_truth[judged], importance[judged]

    def loss(learnt: Weights, inputs: Floats, wanted: Floats, counts: Floats) -> jax.Array:
        logits = gradual_logits(inputs, {**fixed, **learnt})
        inside = _cross_entropy(logits[..., 0], wanted > 0) * counts
        kind = jax.nn.log_softmax(logits[..., 1:]) * (wanted[..., None] == 1 + np.arange(len(KINDS)))
        return (inside - 0.3 * kind.sum(axis=-1)).mean()

    return {**fixed, **_descend(loss, start, batches(), updates)}


def _importance(step_truth: Floats) -> Floats:
    importance = np.where(step_truth == 0, _PLAIN_WEIGHT, 0).astype(np.float32)
    for first, stop in runs_of(step_truth > 0):
        importance[first:stop] = max(1, _USUAL_STEPS / max(stop - first, 3))
    return importance


def _scaling(name: str, features: Floats) -> Weights:
    return {
        f"{name}.mean": features.mean(axis=0, dtype="f8").astype("f4"),
        f"{name}.spread": features.std(axis=0) + 1e-3,
    }


def _noise(rng: np.random.Generator, *shape: int) -> Floats:
    """It keeps the networks from learning the few source shots by heart."""
    return rng.random(shape, np.float32) - 0.5


def _layers(rng: np.random.Generator, name: str, sizes: dict[str, tuple[int, int]]) -> dict[str, Floats]:
    arrays = {}
    for layer, (inputs, outputs) in sizes.items():
        arrays[f"{name}.{layer}.weight"] = rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
        arrays[f"{name}.{layer}.bias"] = np.zeros(outputs, np.float32)
    return arrays


def _cross_entropy(logits: Floats, wanted: Floats) -> jax.Array:
    return jax.nn.softplus(logits) - logits * wanted


def _descend(
    loss: Callable[..., jax.Array], learnt: Weights, batches: Iterator[tuple], updates: int
) -> Weights:
    """AdamW, with a rate that warms up and then falls along a cosine."""

    @jax.jit
    def update(state: tuple, rate: float, *batch: Floats) -> tuple:
        learnt, mean, square = state
        slope = jax.grad(loss)(learnt, *batch)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slope)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, slope)
        moved = jax.tree.map(
            lambda w, m, s: w - rate * (m / (jnp.sqrt(s) + 1e-8) + 0.1 * w), learnt, mean, square
        )
        return moved, mean, square

    zeros = jax.tree.map(np.zeros_like, learnt)
    state = (learnt, zeros, zeros)
    for done, batch in enumerate(batches):
        state = update(state, 2e-3 * min(done / 100, 1) * (1 + np.cos(np.pi * done / updates)), *batch)
    return jax.tree.map(np.asarray, state[0])


def save(weights: Weights, path: Path) -> None:
    np.savez_compressed(path, **{name: array.astype(np.float16) for name, array in weights.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path)
    shipped = Path(networks.__file__).with_name("effect_weights.npz")
    parser.add_argument("--output", type=Path, default=shipped)
    parser.add_argument("--effort", type=float, default=1.0)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    examples = synthesise(real_shots(arguments.clips), arguments.effort)
    save(train(examples, arguments.effort), arguments.output)


if __name__ == "__main__":
    main()
