"""Whitening of small patches, which evens out an image's coarse and fine detail."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.rows import thread_pieces
from nnlab.compute.threads import parallel
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.features.step import Step

SAMPLE = 50_000  # patches from which a whitening is learnt
SIZE = 5  # of a patch's side. Saved filters have this size, so it is part of the model format.


@dataclass(frozen=True)
class Whiten(Step, tag="whiten"):
    """Each pixel becomes the middle of its whitened patch, so images stay images."""

    needs_images = True

    filters: Array  # (patch values, channels)
    bias: Array  # (channels,)

    @classmethod
    def learn(cls, settings: features.Whiten, x: Array, random: np.random.Generator) -> Whiten:
        some = x[:: -(-len(x) // (SAMPLE // 10))]  # from all over, as they may be sorted by class
        patches = sample_patches(_padded(some), SIZE, random)
        mean, whitening = zca(patches, settings.floor * float(patches.var()) + 1e-12)
        filters = whitening.reshape(-1, SIZE, SIZE, x.shape[1])[:, SIZE // 2, SIZE // 2]
        return cls(filters.astype("f", "C"), (-mean @ filters).astype("f"))

    def __call__(self, x: Array) -> Array:
        x = np.ascontiguousarray(x, np.result_type(x, np.float32))
        out, filters = np.empty_like(x), self.filters.reshape(SIZE, SIZE, x.shape[1], -1)
        parallel(lambda part: _filter(x[part], filters, self.bias, out[part]), thread_pieces(x))
        return out


@compiled
def _filter(x: Array, filters: Array, bias: Array, out: Array) -> None:
    """A padded channel is one long line, so that each row of a filter is one vectorised pass."""
    n, channels, height, width = x.shape
    margin, stride = SIZE // 2, width + SIZE - 1
    padded = np.zeros((channels, (height + SIZE) * stride), x.dtype)
    sums = np.empty(height * stride, x.dtype)
    for image in range(n):
        for c in range(channels):
            for i in range(height + SIZE - 1):
                line, room = (
                    x[image, c, min(max(i - margin, 0), height - 1)],
                    padded[c, i * stride :],
                )
                for j in range(width):
                    room[j + margin] = line[j]
                for j in range(margin):
                    room[j], room[margin + width + j] = line[0], line[width - 1]
        for after in range(channels):
            sums[:] = bias[after]
            for c in range(channels):
                for down in range(SIZE):
                    line, taps = padded[c, down * stride :], filters[down, :, c, after]
                    t0, t1, t2, t3, t4 = taps[0], taps[1], taps[2], taps[3], taps[4]
                    for p in range(len(sums)):
                        left = t0 * line[p] + t1 * line[p + 1] + t2 * line[p + 2]
                        sums[p] += left + t3 * line[p + 3] + t4 * line[p + 4]
            for i in range(height):
                line = sums[i * stride :]
                for j in range(width):
                    out[image, after, i, j] = line[j]


def sample_patches(
    images: Array, size: int, random: np.random.Generator, count: int = SAMPLE
) -> Array:
    """From (n, height, width, channels): random patches, laid out as `unfold` does."""
    windows = np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(1, 2))
    places = tuple(random.integers(0, windows.shape[:3], (count, 3)).T)
    return np.ascontiguousarray(np.moveaxis(windows[places], 1, -1)).reshape(count, -1)


def zca(patches: Array, floor: float) -> tuple[Array, Array]:
    """The mean, and the symmetric matrix that whitens. `floor` keeps noise from being blown up."""
    variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False))
    whitening = axes / np.sqrt(np.maximum(variances, 0) + floor) @ axes.T
    return patches.mean(axis=0, dtype=np.float64), whitening


def _padded(x: Array) -> Array:
    margin = (SIZE // 2, SIZE // 2)
    return np.pad(np.moveaxis(x, 1, -1), [(0, 0), margin, margin, (0, 0)], "edge")
