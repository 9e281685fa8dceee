"""Basis functions, with which a linear model fits curves."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class Polynomial(Step, tag="polynomial"):
    """All products of 1 to `degree` columns; the model's intercept is the constant."""

    degree: int

    @classmethod
    def learn(
        cls, settings: features.Polynomial, x: Array, random: np.random.Generator
    ) -> Polynomial:
        return cls(settings.degree)

    @staticmethod
    def width(settings: features.Polynomial, shape: tuple[int, ...]) -> int:
        return math.comb(math.prod(shape) + settings.degree, settings.degree) - 1

    def __call__(self, x: Array) -> Array:
        # Powers are nearly collinear, so float32 would not do.
        x = x.reshape(len(x), math.prod(x.shape[1:])).astype(np.float64, copy=False)
        # With one column, xᵏ = x · xᵏ⁻¹. With more, previous[j] holds the products of one degree
        # less whose lowest column is j.
        previous = np.hsplit(x, x.shape[1])
        products = [x]
        for _ in range(self.degree - 1):
            previous = [x[:, [j]] * np.hstack(previous[j:]) for j in range(x.shape[1])]
            products += previous
        return np.hstack(products)

    def terms(self, before: list[Term]) -> list[Term]:
        return [
            sum(factors, ())
            for degree in range(1, self.degree + 1)
            for factors in combinations_with_replacement(before, degree)
        ]


@dataclass(frozen=True)
class Gaussian(Step, tag="gaussian"):
    """exp(-‖x - c‖² / 2s²) for each centre c."""

    centers: Array
    deviation: float

    @classmethod
    def learn(cls, settings: features.Gaussian, x: Array, random: np.random.Generator) -> Gaussian:
        """The first centre is the most central row; each next one lies farthest from the rest."""
        x = x.reshape(len(x), -1)
        chosen = [_squared_distances(x, x.mean(axis=0)).argmin()]
        to_nearest, gap = _squared_distances(x, x[chosen[0]]), 1.0
        while len(chosen) < settings.centers and to_nearest.max() > 0:
            chosen.append(to_nearest.argmax())
            gap = math.sqrt(to_nearest.max())
            to_nearest = np.minimum(to_nearest, _squared_distances(x, x[chosen[-1]]))
        return cls(x[chosen], 1.5 * gap if settings.width == "auto" else settings.width)

    @staticmethod
    def width(settings: features.Gaussian, shape: tuple[int, ...]) -> int:
        return settings.centers

    def __call__(self, x: Array) -> Array:
        origin = self.centers[0]  # measuring from within the data loses fewer digits
        x, centers = x.reshape(len(x), len(origin)) - origin, self.centers - origin
        squared = np.vecdot(x, x)[:, None] - 2 * x @ centers.T + np.vecdot(centers, centers)
        squared_distances = np.maximum(squared, 0)
        return np.asarray(np.exp(-squared_distances / (2 * self.deviation**2)))

    def terms(self, before: list[Term]) -> list[Term]:
        return [(f"bump {k + 1}",) for k in range(len(self.centers))]


def _squared_distances(x: Array, point: Array) -> Array:
    differences = x - point
    return np.asarray(np.vecdot(differences, differences))
