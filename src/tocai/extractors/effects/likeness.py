"""Measures of how alike two thumbnails are, each blind to something that happens within a shot."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tocai.extractors.media.frames import THUMB_HEIGHT, THUMB_WIDTH, Floats, Indexes, Thumbs

Which = slice | Indexes

HEIGHT, WIDTH = THUMB_HEIGHT // 2, THUMB_WIDTH // 2
_NOISE = 0.5  # levels of luminance; what varies less is flat
_TAPER = np.outer(np.hanning(HEIGHT + 4)[2:-2], np.hanning(WIDTH + 4)[2:-2]).astype(np.float32) ** 0.5
_LUMA_BINS, _CHROMA_BINS = 32, 8
_BLOCK, _REACH = (6, 8), (2, 3)  # of block matching, in pixels of the halved thumbnail: down, across

_BLOCK_ROWS = np.eye(HEIGHT // _BLOCK[0], dtype=np.float32).repeat(_BLOCK[0], axis=1)
_BLOCK_COLUMNS = np.eye(WIDTH // _BLOCK[1], dtype=np.float32).repeat(_BLOCK[1], axis=0)
# At this size, Fourier transforms are quicker as products with matrices. Across, the real and the imaginary
# parts are columns by turns.
_DOWN = np.fft.fft(np.eye(HEIGHT)).astype(np.complex64)
_ACROSS = np.fft.rfft(np.eye(WIDTH)).astype(np.complex64).view(np.float32)
_BACK_ACROSS = np.fft.irfft(np.eye(WIDTH + 2).view(np.complex128) / HEIGHT).astype(np.float32)


class ThumbnailArrays:
    """Thumbnails as the arrays that the measures compare, each worked out when first needed."""

    def __init__(self, thumbs: Thumbs) -> None:
        self.count = len(thumbs)
        self._thumbs = thumbs
        self._halved = halve(thumbs[:, 0])
        self.luma = self._halved.reshape(self.count, -1)
        self.chroma = halve(thumbs[:, 1:], step=4).reshape(self.count, -1)
        self.brightness = means(self.luma)
        self.centred = self.luma - self.brightness[:, None]
        self.contrast = np.sqrt(dot(self.centred, self.centred))

    @cached_property
    def _edges(self) -> Floats:
        """(n, 2, 18, 32): signed gradients. Those of two shots are all but uncorrelated."""
        luma, edges = self._halved, np.zeros((self.count, 2, HEIGHT, WIDTH), np.float32)
        edges[:, 0, :, 1:], edges[:, 1, 1:] = np.diff(luma, axis=2), np.diff(luma, axis=1)
        return edges

    def shared_edges(self, lag: int) -> Floats:
        """(n - lag, 12): in each block, the mean product of a picture's gradients and a later one's."""
        products = np.einsum("ncyx,ncyx->nyx", self._edges[: self.count - lag], self._edges[lag:])
        return _block_sums(products) / np.float32(2 * _BLOCK[0] * _BLOCK[1])

    @cached_property
    def fine_detail(self) -> Floats:
        """(n, 12): each block's energy of the finest detail, which blur takes away as well as mixing."""
        luma = self._thumbs[:, 0, ::2]
        detail = np.subtract(luma[:, :, 1::2], luma[:, :, ::2], dtype=np.float32)
        return _block_sums(detail * detail) / np.float32(_BLOCK[0] * _BLOCK[1])

    @cached_property
    def sharpness(self) -> Floats:
        return np.asarray(np.sqrt(self.fine_detail.mean(axis=1)))

    @cached_property
    def texture(self) -> Floats:
        """(n, 18, 32): detail, compressed so that a logo or a black bar's edge does not outvote the rest."""
        luma = self._halved
        detail = np.zeros_like(luma)
        detail[:, 1:-1, 1:-1] = luma[:, 1:-1, 1:-1] * 4 - (
            luma[:, :-2, 1:-1] + luma[:, 2:, 1:-1] + luma[:, 1:-1, :-2] + luma[:, 1:-1, 2:]
        )
        return np.asarray(
            detail / (np.abs(detail) + (self.contrast[:, None, None] / 4 + 4 * _NOISE)), np.float32
        )

    @cached_property
    def _texture_energy(self) -> Floats:
        return _block_sums(self.texture * self.texture) + 0.05

    @cached_property
    def _slopes(self) -> Floats:
        """(n, 3, 18, 32): the gradients across and down, and the level, at the corners between pixels."""
        luma = self._halved
        slopes = np.zeros((self.count, 3, HEIGHT, WIDTH), np.float32)
        stacked, abreast = luma[:, 1:] + luma[:, :-1], luma[:, :, 1:] + luma[:, :, :-1]
        slopes[:, 0, 1:, 1:], slopes[:, 1, 1:, 1:] = np.diff(stacked, axis=2), np.diff(abreast, axis=1)
        slopes[:, 2, 1:, 1:] = stacked[:, :, 1:] + stacked[:, :, :-1]
        return slopes

    @cached_property
    def phases(self) -> NDArray[np.complex64]:
        spectrum = _DOWN @ (self.texture * _TAPER @ _ACROSS).view(np.complex64)
        return np.asarray(spectrum * (1 / (np.abs(spectrum) + 1)), np.complex64)

    @cached_property
    def luma_histogram(self) -> Floats:
        return histograms((self.luma * np.float32(_LUMA_BINS / 256)).astype(np.intp), _LUMA_BINS)

    @cached_property
    def colour_histogram(self) -> Floats:
        # Finest near grey, where most colours lie.
        u, v = (self.chroma - 128).reshape(self.count, 2, -1).transpose(1, 0, 2)
        u, v = (((part / (np.abs(part) + 12) + 1.125) * 3.5).astype(np.intp) for part in (u, v))
        return histograms(u * _CHROMA_BINS + v, _CHROMA_BINS**2)

    def differences(self, a: Which, b: Which) -> list[Floats]:
        """Plain differences of pixels, edges and histograms."""
        change = np.abs(self.luma[a] - self.luma[b])
        scale = (self.contrast[a] + self.contrast[b]) / 2 + 4 * _NOISE
        mean = means(change)
        return [
            np.log1p(mean),
            np.sqrt(mean / scale),
            means((change > scale[:, None] / 5).astype(np.float32)),
            np.log1p(means(np.abs(self.chroma[a] - self.chroma[b]))),
            correlation(self.centred[a], self.centred[b]),
            correlation(self.texture[a].reshape(len(mean), -1), self.texture[b].reshape(len(mean), -1)),
            hellinger(self.luma_histogram[a], self.luma_histogram[b]),
            hellinger(self.colour_histogram[a], self.colour_histogram[b]),
        ]

    def alignment(self, a: Which, b: Which) -> list[Floats]:
        """Phase correlation: how well the best shift of the whole picture matches, and how far it is."""
        cross = _DOWN.conj() @ (self.phases[a] * self.phases[b].conj())
        surface = (cross.view(np.float32).reshape(-1, WIDTH + 2) @ _BACK_ACROSS).reshape(-1, HEIGHT * WIDTH)
        down, across = np.divmod(surface.argmax(axis=1), WIDTH)
        shift = np.hypot(np.minimum(down, HEIGHT - down), np.minimum(across, WIDTH - across))
        return [surface.max(axis=1), np.log1p(shift, dtype=np.float32)]

    def unexplained(self, a: Which, b: Which) -> list[Floats]:
        """The share of the change that no small shift of each block explains (Lucas and Kanade).

        Pixel by pixel a slow pan looks just like a dissolve. Here it gives little, and a dissolve nearly all.
        """
        first, second = self._slopes[a], self._slopes[b]
        across, down, change = (
            first[:, 0] + second[:, 0],
            first[:, 1] + second[:, 1],
            first[:, 2] - second[:, 2],
        )
        xx, xy, yy = (
            _block_sums(one * other) for one, other in ((across, across), (across, down), (down, down))
        )
        xt, yt, tt = (_block_sums(one * change) for one in (across, down, change))
        xx, yy = 1.01 * xx + 1, 1.01 * yy + 1
        left = tt - (yy * xt * xt - 2 * xy * xt * yt + xx * yt * yt) / (xx * yy - xy * xy)
        shares = np.sort((left + 1) / (tt + 2))
        return [(left.sum(axis=1) + 1) / (tt.sum(axis=1) + 2), shares[:, 2], shares[:, 6]]

    def block_likeness(self, a: Which, b: Which) -> list[Floats]:
        """How well the most alike blocks correlate where they stand. A transition spares none."""
        energy = self._texture_energy
        scores = np.sort(_block_sums(self.texture[a] * self.texture[b]) / np.sqrt(energy[a] * energy[b]))
        return list(scores.astype(np.float32).T[[6, 9]])

    def block_matches(self, a: Which, b: Which) -> list[Floats]:
        """How well blocks match when each may move on its own: the quartiles of their correlations."""
        (tall, wide), (down, across) = _BLOCK, _REACH
        windows = np.lib.stride_tricks.sliding_window_view
        blocks = windows(self.texture[a], _BLOCK, (1, 2))[:, ::tall, ::wide]
        padded = np.pad(self.texture[b], ((0, 0), (down, down), (across, across)))
        areas = windows(padded, (tall + 2 * down, wide + 2 * across), (1, 2))[:, ::tall, ::wide]
        shape = (len(blocks), HEIGHT * WIDTH // (tall * wide), -1, tall * wide)
        moved, blocks = windows(areas, _BLOCK, (3, 4)).reshape(shape), blocks.reshape(shape)
        energies = np.vecdot(moved, moved) * np.vecdot(blocks, blocks)
        scores = np.sort((np.vecdot(moved, blocks) / np.sqrt(energies + 1)).max(axis=2))
        return list(scores[:, 2::3].T)


def halve(thumbs: Thumbs, step: int = 2) -> Floats:
    """The means of squares of four pixels, which begin `step` apart."""
    rows = np.add(thumbs[..., ::step, :], thumbs[..., 1::step, :], dtype=np.uint16)
    return np.asarray(np.multiply(rows[..., ::step] + rows[..., 1::step], 0.25, dtype=np.float32))


def _block_sums(values: Floats) -> Floats:
    """(n, 18, 32) to (n, 12)."""
    return np.asarray((_BLOCK_ROWS @ values @ _BLOCK_COLUMNS).reshape(len(values), -1))


def means(rows: Floats) -> Floats:
    """Along each row, and several times as fast as numpy's own."""
    return dot(rows, np.ones(rows.shape[1], np.float32))


def dot(a: Floats, b: Floats) -> Floats:
    """The mean product along each row."""
    return np.asarray(np.vecdot(a, b) / np.float32(a.shape[1]))


def correlation(a: Floats, b: Floats) -> Floats:
    return np.asarray(dot(a, b) / np.sqrt((dot(a, a) + 1e-3) * (dot(b, b) + 1e-3)))


def hellinger(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(1 - np.sqrt(a * b).sum(axis=1), 0)))


def histograms(bins: Indexes, size: int) -> Floats:
    """(n, size): the share of each row that falls in each bin."""
    counts = np.bincount((bins + np.arange(len(bins))[:, None] * size).ravel(), minlength=len(bins) * size)
    return counts.reshape(-1, size).astype(np.float32) / np.float32(bins.shape[1])
