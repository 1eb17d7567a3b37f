"""Train both audio classifiers and write audio_weights.npz: `python -m training.train_sound`.

Needs Debian 12's `apt-get download`, the shared audio beside the checkout, and the `train` extra.
The examples are cached; delete them after changing how they are made.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from tocai.extractors.sound import bayes, mlp
from tocai.extractors.sound.features import MELS, STEP_FRAMES, Floats, FrameMeter
from training.sound_corpus import FOLDER
from training.sound_examples import Examples

EXAMPLES, UPDATES, BATCH = 27_000, 9000, 32
Arrays = dict[str, Floats]
Tensors = dict[str, torch.Tensor]


def make_examples() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames `(examples, frames, columns)`, classes `(examples, steps)`, and which examples are plain."""
    cached = FOLDER / f"examples-{EXAMPLES}.npz"
    if not cached.exists():
        examples, rows = Examples(np.random.default_rng(0)), []
        for count in range(EXAMPLES):
            sound, classes, is_plain = examples.make()
            meter = FrameMeter()
            rows.append((np.concatenate([meter.feed(sound), meter.finish()]), classes, is_plain))
            if count % 2000 == 0:
                print(f"example {count}", flush=True)
        np.savez(cached, *map(np.array, zip(*rows, strict=True)))
    with np.load(cached) as stored:
        frames, classes, is_plain = stored.values()
    return frames, classes, is_plain


def fit_bayes(frames: np.ndarray, classes: np.ndarray) -> Arrays:
    """From examples of one class each. To this method a crowd is other sound."""
    rows = np.array([bayes.statistics(example)[5:-5:7] for example in frames])
    classes = np.minimum(classes, bayes.CLASSES.index("other"))
    members = [np.concatenate(rows[classes == index]) for index in range(len(bayes.CLASSES))]
    whitening = np.array([np.linalg.cholesky(np.linalg.inv(np.cov(each.T))) for each in members])
    return {
        "bayes_means": np.array([each.mean(axis=0) for each in members]),
        "bayes_whitening": whitening,
        "bayes_offsets": np.log([0.4, 0.45, 0.15]) + np.linalg.slogdet(whitening)[1],
    }


def untrained(below: int) -> Tensors:
    tensors = {}
    for index, layer in enumerate(mlp.HIDDEN):
        spread = ((0.5 if layer.is_residual else 2) / layer.taps / below) ** 0.5
        tensors[f"w{index}"] = spread * torch.randn(layer.taps * below, layer.units)
        tensors[f"b{index}"] = torch.zeros(layer.units)
        below = layer.units
    tensors |= {"w_out": torch.zeros(below, len(mlp.CLASSES)), "b_out": torch.zeros(len(mlp.CLASSES))}
    return {name: tensor.requires_grad_() for name, tensor in tensors.items()}


def forward(batch: torch.Tensor, tensors: Tensors, dropout: float = 0) -> torch.Tensor:
    """What `mlp.logits` computes, with gradients: from `(examples, frames, inputs)` to each step's scores."""
    rows = batch[:, None].permute(0, 3, 1, 2)
    for index, layer in enumerate(mlp.HIDDEN):
        kernel = tensors[f"w{index}"].view(1, layer.taps, -1, layer.units).permute(3, 2, 0, 1)
        found = functional.conv2d(
            rows, kernel, tensors[f"b{index}"], (1, layer.stride), (0, layer.padding), (1, layer.spacing)
        ).relu()
        if found.shape[-1] * STEP_FRAMES == batch.shape[1]:  # the layers that hear phrases
            found = functional.dropout(found, dropout)
        rows = rows + found if layer.is_residual else found
    return rows[:, :, 0].mT @ tensors["w_out"] + tensors["b_out"]


def disguised(batch: torch.Tensor) -> torch.Tensor:
    """Moved a little in time and pitch, and without some inputs, so that no example is learnt by heart."""
    count, _, columns = batch.shape
    batch = batch.roll(int(torch.randint(-STEP_FRAMES // 2, STEP_FRAMES // 2, ())), 1)
    batch[:8, :, : MELS - 1] = batch[:8, :, 1:MELS].clone()
    batch[8:16, :, 1:MELS] = batch[8:16, :, : MELS - 1].clone()
    gains = (0.1 * torch.randn(count, 1, columns)).exp() * (torch.rand(count, 1, columns) > 0.08)
    gains[torch.rand(count) < 0.2, :, mlp.SHAPE] = 0
    return batch * gains.bfloat16()


def fit_mlp(frames: np.ndarray, classes: np.ndarray) -> Arrays:
    torch.manual_seed(0)
    sample = np.concatenate([mlp.inputs(example) for example in frames[:1000]])
    mean, scale = sample.mean(axis=0), sample.std(axis=0)
    inputs = torch.stack([torch.from_numpy((mlp.inputs(each) - mean) / scale).bfloat16() for each in frames])
    truth, tensors = torch.from_numpy(classes).long(), untrained(len(mean))
    hidden = [f"w{index}" for index in range(len(mlp.HIDDEN))]
    optimisers = (
        torch.optim.Muon([tensors[name] for name in hidden], 3e-3, 0.3, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([tensor for name, tensor in tensors.items() if name not in hidden], 2e-3),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda done: min((done + 1) / 100, 1 - done / UPDATES))
        for each in optimisers
    ]
    total = 0.0
    for update in range(1, UPDATES + 1):
        chosen = torch.randint(len(truth), (BATCH,))
        with torch.autocast("cpu", torch.bfloat16):
            scores = forward(disguised(inputs[chosen]), tensors, dropout=0.15)
        loss = functional.cross_entropy(scores.float().mT, truth[chosen], label_smoothing=0.02)
        loss.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        total += loss.item()
        if update % 500 == 0:
            print(f"update {update}: loss {total / 500:.3f}", flush=True)
            total = 0.0
    arrays = {"mean": mean, "scale": scale} | {name: each.detach().numpy() for name, each in tensors.items()}
    expected = forward(torch.from_numpy((mlp.inputs(frames[0]) - mean) / scale)[None], tensors)[0]
    np.testing.assert_allclose(mlp.logits(frames[0], arrays), expected.detach().numpy(), atol=1e-3)
    return {name: array.astype(np.float16) for name, array in arrays.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(mlp.__file__).with_name("audio_weights.npz"))
    output = parser.parse_args().output
    torch.set_num_threads(1)  # more would change the order of the sums, and so the weights
    frames, classes, is_plain = make_examples()
    np.savez_compressed(
        output, **fit_bayes(frames[is_plain], classes[is_plain, 0]), **fit_mlp(frames, classes)
    )


if __name__ == "__main__":
    main()
