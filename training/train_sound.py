"""Train both audio classifiers and write audio_weights.npz: `python -m training.train_sound`.

The MLP is trained on general examples, then briefly on those and a stadium's.
Needs Debian 12's `apt-get download`, the shared audio beside the checkout, scipy and tinysoundfont.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tocai.extractors.sound import bayes, mlp
from tocai.extractors.sound.features import MELS, Floats, FrameMeter
from tocai.extractors.sound.mlp import CLIP_FRAMES, LAYERS, POOL_BEFORE, POOLED
from training.sound_corpus import FOLDER
from training.sound_examples import Examples
from training.sound_stadium import Stadium

CLASSES = ("speech", "music", "other")
WIDTHS = (96, 128, 128, 64, len(CLASSES))
BATCH = 128
Arrays = dict[str, Floats]


def make_examples(maker: type[Examples | Stadium], count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Frames `(count, frames, columns)` and labels."""
    cached = FOLDER / f"{maker.__name__.lower()}-{count}-{seed}.npz"
    if not cached.exists():
        rng = np.random.default_rng(seed)
        examples, labels = maker(rng), rng.choice(len(CLASSES), count, p=maker.SHARES)
        frames = np.stack([FrameMeter().feed(examples.make(CLASSES[label]))[8:] for label in labels])
        np.savez(cached, frames=frames, labels=labels)
    with np.load(cached) as stored:
        return stored["frames"], stored["labels"]


def fit_bayes(frames: np.ndarray, labels: np.ndarray) -> Arrays:
    rows = np.array([bayes.statistics(example[30 : 30 + CLIP_FRAMES])[0] for example in frames])
    classes = [rows[labels == label] for label in range(len(CLASSES))]
    whitening = np.array([np.linalg.cholesky(np.linalg.inv(np.cov(members.T))) for members in classes])
    return {
        "bayes_means": np.array([members.mean(axis=0) for members in classes]),
        "bayes_whitening": whitening,
        "bayes_offsets": np.log(Examples.SHARES) + np.linalg.slogdet(whitening)[1],
    }


def untrained(frames: np.ndarray, rng: np.random.Generator) -> Arrays:
    sample = np.concatenate([mlp.inputs(example) for example in frames[:2000]])
    arrays = {"mean": sample.mean(axis=0), "scale": sample.std(axis=0)}
    belows = (sample.shape[1], *WIDTHS[:-1])
    for index, ((rows, _), below, width) in enumerate(zip(LAYERS, belows, WIDTHS, strict=True)):
        arrays[f"w{index}"] = rng.normal(0, (2 / rows / below) ** 0.5, (rows * below, width))
        arrays[f"b{index}"] = np.zeros(width)
    return arrays


def fit_mlp(
    start: Arrays, frames: np.ndarray, labels: np.ndarray, steps: int, pace: float, rng: np.random.Generator
) -> Arrays:
    """AdamW on random crops, with a cosine schedule that falls from `pace`."""
    mean, scale = start["mean"], start["scale"]
    inputs = np.stack([((mlp.inputs(example) - mean) / scale).astype(np.float16) for example in frames])
    names = [f"{kind}{index}" for index in range(len(LAYERS)) for kind in "wb"]
    arrays = {name: start[name].astype(np.float32) for name in names}
    moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in arrays.items()}
    loss = 0.0
    for step in range(1, steps + 1):
        chosen = rng.integers(len(labels), size=BATCH)
        starts = rng.integers(10, inputs.shape[1] - CLIP_FRAMES - 10, size=BATCH)
        batch = inputs[chosen[:, None], starts[:, None] + np.arange(CLIP_FRAMES)].astype(np.float32)
        # Without some inputs, and at times the spectrum's shape, it cannot learn recordings by heart.
        kept = rng.random((BATCH, 1, len(mean))) > 0.05
        kept[rng.random(BATCH) < 0.3, :, MELS : MELS + MELS // 4] = False
        scores, trace = mlp.forward(batch * kept, arrays)
        chances = softmax(scores[:, 0], axis=1)
        loss += -np.log(chances[np.arange(BATCH), labels[chosen]] + 1e-9).mean()
        error = (chances - (np.eye(len(CLASSES), dtype=np.float32)[labels[chosen]] * 0.97 + 0.01)) / BATCH
        rate = pace * min(step / 200, 0.5 + 0.5 * float(np.cos(np.pi * step / steps)))
        for name, gradient in gradients(error[:, None], trace, arrays).items():
            first, second = moments[name]
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient * gradient - second)
            arrays[name] *= 1 - 0.15 * rate
            arrays[name] -= rate * (1 - 0.99**step) ** 0.5 * first / (np.sqrt(second) + 1e-8)
        if step % 1000 == 0:
            print(f"step {step}: loss {loss / 1000:.3f}", flush=True)
            loss = 0.0
    return start | {name: array.astype(np.float16) for name, array in arrays.items()}


def gradients(error: Floats, trace: list[tuple[Floats, Floats]], arrays: Arrays) -> Arrays:
    found = {}
    for index in reversed(range(len(LAYERS))):
        flat = error.reshape(-1, error.shape[-1])
        found[f"w{index}"], found[f"b{index}"] = trace[index][0].T @ flat, flat.sum(axis=0)
        if index == 0:
            break
        (width, stride), below = LAYERS[index], trace[index - 1][1]
        spread = (flat @ arrays[f"w{index}"].T).reshape(*error.shape[:2], width, -1)
        error = np.zeros_like(below)
        if index == POOL_BEFORE:
            error += spread[:, 0] / POOLED
        else:
            for offset in range(width):
                error[:, offset::stride][:, : spread.shape[1]] += spread[:, :, offset]
        error *= below > 0
    return found


def joined(sets: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([frames for frames, _ in sets]), np.concatenate([labels for _, labels in sets])


def first_stage() -> Arrays:
    frames, labels = joined([make_examples(Examples, 20_000, seed) for seed in range(3)])
    rng = np.random.default_rng(0)
    return fit_mlp(fit_bayes(frames, labels) | untrained(frames, rng), frames, labels, 14_000, 2e-3, rng)


def second_stage(start: Arrays) -> Arrays:
    frames, labels = joined([make_examples(Examples, 20_000, 0), make_examples(Stadium, 5000, 0)])
    return fit_mlp(start, frames, labels, 1500, 3e-4, np.random.default_rng(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(mlp.__file__).with_name("audio_weights.npz"))
    output, first = parser.parse_args().output, FOLDER / "first-stage.npz"
    if not first.exists():
        np.savez(first, **first_stage())
    with np.load(first) as start:
        np.savez_compressed(output, **second_stage(dict(start)))


if __name__ == "__main__":
    main()
