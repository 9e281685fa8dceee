"""Whitening of small patches, which evens out an image's coarse and fine detail."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.rows import map_rows
from nnlab.compute.unfold import unfold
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
    def learn(cls, settings: features.Whiten, x: Array, random: np.random.Generator) -> "Whiten":
        patches = sample_patches(_padded(x[: SAMPLE // 10]), SIZE, random)
        mean, whitening = zca(patches, settings.floor * float(patches.var()) + 1e-12)
        filters = whitening.reshape(-1, SIZE, SIZE, x.shape[1])[:, SIZE // 2, SIZE // 2]
        return cls(filters.astype("f", "C"), (-mean @ filters).astype("f"))

    def __call__(self, x: Array) -> Array:
        return map_rows(self._filter, x, 8)

    def _filter(self, x: Array) -> Array:
        patches = unfold(_padded(x), SIZE)
        pixels: Array = patches.reshape(-1, len(self.filters)) @ self.filters + self.bias
        return np.moveaxis(pixels.reshape(*patches.shape[:3], len(self.bias)), -1, 1)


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
