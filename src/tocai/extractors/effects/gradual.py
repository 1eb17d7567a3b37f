"""Dissolves, fades and wipes: features twelve times a second, and a network that reads them along time.

Adami and Leonardi (Picture Coding Symposium 1999) take the two shots to be statistically independent, so that
a picture within the effect can be predicted from one on each side. The features say how well that prediction
holds, for a mix of the two (a dissolve or fade) and for a patchwork of them (a wipe).
"""

import numpy as np

from tocai.extractors.effects.likeness import ThumbnailArrays, hellinger, means
from tocai.extractors.media.frames import Floats, Frames

STEPS_PER_S = 12
CONTEXT = 10  # steps on each side
_REACHES = (1, 2, 5, CONTEXT)
KINDS = ("dissolve", "fade", "wipe")


def describe_steps(steps: Frames) -> Floats:
    """A row for each step. The first and last `CONTEXT` are only context."""
    views = ThumbnailArrays(steps.thumbs)

    def at(offset: int) -> slice:
        return slice(CONTEXT + offset, len(steps) - CONTEXT + offset)

    here = at(0)
    shared = {lag: views.shared_edges(lag) for lag in {0, *_REACHES, *(2 * reach for reach in _REACHES)}}
    energy, detail = shared[0], np.log(views.fine_detail + 0.5)
    levels = np.log1p(
        [views.contrast, np.sqrt(energy.mean(axis=1)), views.sharpness, np.maximum(views.brightness - 16, 0)]
    )
    columns = [
        *levels[:, here],
        *(levels[:, here] - levels[:, at(-1)]),
        *views.differences(at(-1), here),
        *views.alignment(at(-1), here),
        *views.unexplained(at(-1), here),
        *views.unexplained(at(-2), at(2)),
        *views.differences(at(-5), at(5)),
        *views.block_likeness(at(-5), at(5)),
        *views.alignment(at(-5), at(5)),
        *views.differences(at(-CONTEXT), at(CONTEXT)),
        *views.block_likeness(at(-CONTEXT), at(CONTEXT)),
    ]
    for reach in _REACHES:
        before, after = at(-reach), at(reach)
        products = np.array(
            [
                *(energy[which] for which in (before, here, after)),
                *(shared[reach][before], shared[reach][here], shared[2 * reach][before]),
            ]
        )
        columns += [
            *(levels[:3, here] - (levels[:3, before] + levels[:3, after]) / 2),
            *_quartiles(detail[here] - (detail[before] + detail[after]) / 2),
            *_as_mix(products.mean(axis=2)),
            *_as_mix_by_blocks(products),
        ]
        if reach > 1:
            expected = (views.luma_histogram[before] + views.luma_histogram[after]) / 2
            columns += [
                *_as_patchwork(views.luma, before, here, after),
                hellinger(views.luma_histogram[here], expected),
            ]
    return np.array(columns, np.float32).T


def _quartiles(by_block: Floats) -> Floats:
    return np.sort(by_block).T[2::3][:3]


def _as_mix_by_blocks(products: Floats) -> list[Floats]:
    """The same test on what changes alone, block by block, so that a logo or a bar's edge has no say.

    Halfway through a dissolve the edges are weaker than on its two sides by a quarter of the energy of their
    difference, however the two shots move. Motion alone weakens nothing.
    """
    aa, xx, bb, ax, bx, ab = products
    change, moved, along = aa + bb - 2 * ab + 0.5, aa + xx - 2 * ax + 0.5, aa - ax - ab + bx
    weakening = 2 * (aa + bb - 2 * xx)
    return [
        (weakening.sum(axis=1) / change.sum(axis=1)).clip(-2, 2),
        *_quartiles((weakening / change).clip(-2, 2)),
        *_quartiles(np.sqrt(((moved - along * along / change) / change).clip(0, 2))),
    ]


def _as_mix(products: Floats) -> list[Floats]:
    """A picture x as a weighted sum of a and b: the weights, what is left, and how alike a and b are.

    `products` are those of the pictures' edges: aa, xx, bb, ax, bx and ab.
    """
    (aa, xx, bb), (ax, bx, ab) = products[:3] + np.float32(0.1), products[3:]
    determinant = 1.02 * aa * bb - ab * ab
    alpha, beta = (1.01 * bb * ax - ab * bx) / determinant, (1.01 * aa * bx - ab * ax) / determinant
    left = np.maximum(xx - alpha * ax - beta * bx, 0)
    return [
        alpha.clip(-0.5, 1.5),
        beta.clip(-0.5, 1.5),
        np.sqrt(left / xx),
        np.sqrt(np.minimum(left / (aa + bb - 2 * ab), 2)),
        (ab / np.sqrt(aa * bb)).astype(np.float32),
    ]


def _as_patchwork(luma: Floats, before: slice, here: slice, after: slice) -> list[Floats]:
    """As shares of the whole change: how far pixels are from the nearer side, and how far outside both."""
    to_before, to_after = np.abs(luma[here] - luma[before]), np.abs(luma[here] - luma[after])
    whole = means(np.abs(luma[after] - luma[before])) + 0.5
    first, second = means(to_before), means(to_after)
    nearer = means(np.minimum(to_before, to_after))
    return [
        np.log1p(whole),
        np.minimum(nearer / whole, 1.5),
        np.divide(nearer, np.minimum(first, second) + 0.25, dtype=np.float32),
        np.minimum((first + second + 0.5) / whole, 3),
        (first - second) / (first + second + 0.5),
    ]
