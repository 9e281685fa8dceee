"""Two layers of image features: gradient histograms, then learnt patterns of neighbouring ones.

The second layer is a convolutional kernel's (Mairal, 2016): patches are whitened, set on a sphere,
and compared with their k-means centres.
"""

from dataclasses import dataclass, replace

import numpy as np

from nnlab.compute.rows import map_rows
from nnlab.compute.threads import parallel, pieces
from nnlab.compute.unfold import unfold
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.features.histograms import Histograms
from nnlab.features.patches import pooled_responses, pooling_weights
from nnlab.features.step import Step, Term
from nnlab.features.whitening import sample_patches

IMAGES, PATCHES = 600, 20_000  # to learn from
COMPONENTS = 64  # of a patch; the weaker ones are mostly noise
ROUNDS = 5  # of k-means
FLOOR = 0.1  # added to a spread before dividing by it, as a share of the mean one
SHORT = 0.1  # added to a squared length likewise. It is part of the model format.


@dataclass(frozen=True)
class Gradients(Step, tag="gradients"):
    """Its columns are laid out as those of `Patches`, standardised, and of length 1 in each row."""

    needs_images = True

    histograms: Histograms
    size: int
    whitening: Array  # (patch values, components)
    centre: Array  # (components,): the mean whitened patch
    filters: Array  # (components, filters)
    threshold: float
    pool: Array  # (grid, patches a side)
    offset: Array  # (columns,), as is `factor`
    factor: Array

    @classmethod
    def learn(
        cls, settings: features.Gradients, x: Array, random: np.random.Generator
    ) -> Gradients:
        size, (_, _, height, width) = settings.size, x.shape
        if size > (cells := min(settings.cells, height - 1, width - 1)):
            raise InputError(
                f"features.gradients.size is {size}, but images of {height} × {width} have "
                f"{cells} cells a side here: lower it"
            )
        x = x[random.permutation(len(x))[:IMAGES]]
        histograms = Histograms.learn(x, cells)
        patches = sample_patches(map_rows(histograms, x, 8), size, random, PATCHES)
        mean = patches.mean(axis=0, dtype=np.float64).astype(np.float32)
        patches -= mean
        whitening = _whitening(patches)
        white = _on_sphere(patches @ whitening)
        filters = _axes(white, settings.filters, random)
        filters /= (white[:2000] @ filters).std() + 1e-6
        pool = pooling_weights(cells - size + 1, settings.grid)
        centre, unset = mean @ whitening, np.empty(0)  # the last two follow from its own output
        layers = histograms, size, whitening, centre, filters, settings.threshold, pool
        step = cls(*layers, offset=unset, factor=unset)
        pooled = map_rows(step._pooled, x, 8)
        spread = pooled.std(axis=0)
        factor = 1 / (spread + FLOOR * spread.mean() + 1e-3)
        return replace(step, offset=pooled.mean(axis=0), factor=factor)

    @staticmethod
    def width(settings: features.Gradients, shape: tuple[int, ...]) -> int:
        return 2 * settings.filters * settings.grid**2

    def __call__(self, x: Array) -> Array:
        return map_rows(lambda x: _on_sphere((self._pooled(x) - self.offset) * self.factor), x, 8)

    def terms(self, before: list[Term]) -> list[Term]:
        return []

    def _pooled(self, images: Array) -> Array:
        patches = unfold(self.histograms(images), self.size)
        white = patches.reshape(-1, len(self.whitening)) @ self.whitening - self.centre
        white = _on_sphere(white).reshape(*patches.shape[:3], len(self.centre))
        bias = np.zeros(self.filters.shape[1], np.float32)
        return pooled_responses(white, self.filters, bias, self.threshold, self.pool, self.pool)


def _whitening(patches: Array) -> Array:
    """Centred patches times this are their main components, evened out, of mean length about 1."""
    variances, axes = np.linalg.eigh((patches.T @ patches).astype(np.float64) / len(patches))
    variances, axes = np.maximum(variances[-COMPONENTS:], 1e-8), axes[:, -COMPONENTS:]
    gains = 1 / (variances + FLOOR * variances.mean())
    return np.ascontiguousarray(axes * np.sqrt(gains / (gains @ variances)), np.float32)


def _on_sphere(rows: Array, floor: float = SHORT) -> Array:
    """In place: rows of length 1, unless their squared length is as small as `floor`."""
    rows /= np.sqrt(np.vecdot(rows, rows) + floor)[:, None]
    return rows


def _axes(points: Array, count: int, random: np.random.Generator) -> Array:
    """(columns, count): spherical k-means, where a point and its opposite are alike."""
    axes = _on_sphere(points[random.permutation(len(points))[:count]], 1e-12)

    def nearest(rows: slice) -> Array:
        return np.asarray(np.abs(points[rows] @ axes.T).argmax(axis=1))

    for _ in range(ROUNDS):
        owners = np.concatenate(parallel(nearest, pieces(len(points), 256)))
        pulls = points * np.vecdot(points, axes[owners])[:, None]
        sums = [np.bincount(owners, column, count) for column in pulls.T]
        axes = _on_sphere(axes + np.array(sums, np.float32).T, 1e-12)
    return np.ascontiguousarray(axes.T)
