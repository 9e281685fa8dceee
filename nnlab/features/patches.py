"""Patch features, after Coates and Ng (2011): whitened training patches serve as filters."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.rows import flat, map_rows
from nnlab.compute.unfold import unfold
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.features.step import Step, Term
from nnlab.features.whitening import SAMPLE, sample_patches, zca

# These two keep noise from being amplified.
FLAT_PATCH = 0.003  # added to each patch's variance, as a share of the images' variance
WHITENING_FLOOR = 0.1  # added to each eigenvalue
FILTERS_AT_ONCE = 128  # so that their responses stay in cache


@dataclass(frozen=True)
class Patches(Step, tag="patches"):
    """Responses are rectified in both signs, pooled with Gaussian weights, and square-rooted.

    Its columns are (cell down, cell across, sign, filter), flattened.
    """

    needs_images = True

    size: int
    noise: float
    filters: Array  # (patch values, filters), with the whitening folded in
    bias: Array  # (filters,)
    threshold: float
    pool_down: Array  # (grid, patches down)
    pool_across: Array  # (grid, patches across)

    @classmethod
    def learn(cls, settings: features.Patches, x: Array, random: np.random.Generator) -> Patches:
        size, (_, _, height, width) = settings.size, x.shape
        if size > min(height, width):
            raise InputError(
                f"features.patches.size is {size}, but the images are {height} × {width}: lower it"
            )
        patches = sample_patches(np.moveaxis(x, 1, -1), size, random)
        noise = FLAT_PATCH * float(patches.var()) + 1e-12
        _normalise(patches, noise)
        mean, whitening = zca(patches, WHITENING_FLOOR)

        # Flat patches, such as a digit's background, would all make the same filter.
        contrast = np.vecdot(patches, patches).astype(np.float64) + 1e-9
        chosen = random.choice(SAMPLE, settings.filters, replace=False, p=contrast / contrast.sum())
        white = (patches[chosen] - mean) @ whitening
        filters = whitening @ (white / (np.linalg.norm(white, axis=1, keepdims=True) + 1e-12)).T
        pools = (pooling_weights(side - size + 1, settings.grid) for side in (height, width))
        bias = -mean @ filters
        return cls(
            size, noise, filters.astype("f", "C"), bias.astype("f"), settings.threshold, *pools
        )

    @staticmethod
    def width(settings: features.Patches, shape: tuple[int, ...]) -> int:
        return 2 * settings.filters * settings.grid**2

    def __call__(self, x: Array) -> Array:
        return map_rows(self._describe, x, 2)

    def terms(self, before: list[Term]) -> list[Term]:
        return []

    def _describe(self, images: Array) -> Array:
        patches = unfold(np.moveaxis(images, 1, -1).astype(np.float32, copy=False), self.size)
        _normalise(patches.reshape(-1, patches.shape[-1]), self.noise)
        pools = self.pool_down, self.pool_across
        return pooled_responses(patches, self.filters, self.bias, self.threshold, *pools)


def pooled_responses(
    patches: Array, filters: Array, bias: Array, threshold: float, down: Array, across: Array
) -> Array:
    """From (n, down, across, values): roots of the pooled responses, rectified in both signs."""
    n, height, width, values = patches.shape
    grid = len(down)
    pooled = np.empty((n, grid, grid, 2, len(bias)), np.float32)
    for start in range(0, len(bias), FILTERS_AT_ONCE):
        some = slice(start, start + FILTERS_AT_ONCE)
        count = len(bias[some])
        responses = (patches.reshape(-1, values) @ filters[:, some]).reshape(
            n * height, width, count
        )
        lines = np.empty((n * height, grid, 2, count), np.float32)
        _rectify_and_pool(responses, bias[some], threshold, across, lines)
        cells = down @ lines.reshape(n, height, grid * 2 * count)
        pooled[..., some] = cells.reshape(n, grid, grid, 2, count)
    return flat(np.sqrt(pooled, out=pooled))


def pooling_weights(positions: int, grid: int) -> Array:
    """(grid, positions): Gaussian weights around evenly spaced centres, cut off far from them."""
    spacing = positions / grid
    distances = (np.arange(positions) + 0.5) / spacing - (np.arange(grid)[:, None] + 0.5)
    weights = np.exp(-2 * distances**2) * (np.abs(distances) <= max(1.25, 1 / spacing))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


@compiled
def _normalise(patches: Array, noise: float) -> None:
    """Give each patch mean 0 and, unless it is flat, variance 1."""
    size = patches.shape[1]
    for i in range(len(patches)):
        total = squares = np.float32(0)
        for j in range(size):
            total += patches[i, j]
        mean = np.float32(total / size)
        for j in range(size):
            squares += (patches[i, j] - mean) * (patches[i, j] - mean)
        scale = np.float32(1 / np.sqrt(squares / size + noise))
        for j in range(size):
            patches[i, j] = (patches[i, j] - mean) * scale


@compiled
def _rectify_and_pool(
    responses: Array, bias: Array, threshold: float, weights: Array, out: Array
) -> None:
    """By line, cell and sign: Σⱼ weights[cell, j] max(±(response j + bias) - threshold, 0)"""
    zero, filters = np.float32(0), len(bias)
    upper, lower = np.empty(filters, np.float32), np.empty(filters, np.float32)
    for f in range(filters):
        upper[f], lower[f] = np.float32(threshold) - bias[f], -np.float32(threshold) - bias[f]
    for line in range(len(responses)):
        for cell in range(len(weights)):
            above, below = out[line, cell, 0], out[line, cell, 1]
            for f in range(filters):
                above[f] = below[f] = zero
            for j in range(weights.shape[1]):
                weight = weights[cell, j]
                if weight > 0:
                    for f in range(filters):
                        above[f] += weight * max(responses[line, j, f] - upper[f], zero)
                        below[f] += weight * max(lower[f] - responses[line, j, f], zero)
