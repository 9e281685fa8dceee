"""Principal components."""

import math
from dataclasses import dataclass

import numpy as np

from nnlab.compute.products import gram, product
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class Pca(Step, tag="pca"):
    mean: Array
    axes: Array  # (columns, components)

    @classmethod
    def learn(cls, settings: features.Pca, x: Array, random: np.random.Generator) -> Pca:
        x = x.reshape(len(x), -1)
        mean = x.mean(axis=0, dtype=np.float64).astype(x.dtype)
        x = x - mean
        wide = x.shape[1] > len(x)
        squares, axes = _leading_eigenvectors(gram(x if wide else x.T), settings.components, random)
        # Directions that hold only rounding error would be blown up by whitening.
        count = int(np.sum(squares > 10 * np.finfo(x.dtype).eps * squares[0])) or 1
        lengths, axes = np.sqrt(np.maximum(squares[:count], 1e-30)), axes[:, :count]
        if wide:
            axes = product(x.T, axes.astype(x.dtype)) / lengths
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        if settings.whiten:
            axes *= math.sqrt(max(len(x) - 1, 1)) / lengths
        return cls(mean, np.ascontiguousarray(axes, x.dtype))

    @staticmethod
    def width(settings: features.Pca, shape: tuple[int, ...]) -> int:
        return min(settings.components, math.prod(shape))

    def __call__(self, x: Array) -> Array:
        return product(x.reshape(len(x), len(self.mean)) - self.mean, self.axes)

    def terms(self, before: list[Term]) -> list[Term]:
        return [(f"component {k + 1}",) for k in range(self.axes.shape[1])]


def _leading_eigenvectors(
    matrix: Array, count: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """Largest first. A few of a large matrix are sought in a subspace (Halko et al., 2011)."""
    room = count + count // 2 + 20
    basis = None
    if len(matrix) > max(1000, 3 * room):
        basis = random.standard_normal((len(matrix), room)).astype(matrix.dtype)
        for _ in range(8):
            basis = np.linalg.qr(product(matrix, basis)).Q
        matrix = product(basis.T, product(matrix, basis))
    values, vectors = np.linalg.eigh(matrix.astype(np.float64))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    return values, vectors if basis is None else basis @ vectors
