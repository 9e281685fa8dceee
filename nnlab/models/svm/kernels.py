"""The kernels. Any function of two sets of rows can be one; these can be saved too."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlab.compute.pairwise import (
    CENTRED_PRODUCT,
    INNER_PRODUCT,
    SQUARED_DISTANCE,
    Expression,
    exp,
    l1_distances,
    sqrt,
)
from nnlab.compute.rows import Inputs, flat
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

MEDIAN_ROWS = 160  # their 12,720 distances give the median to a few percent

Kernel = Callable[[Array, Array], Array]  # x, z -> K(x[i], z[j]) for all i and j


@dataclass(frozen=True)
class InnerProductKernel(Saved):
    """The fast case: a function of x·z or of ‖x - z‖² = x·x - 2 x·z + z·z.

    One matrix product, the costly part, then serves all such kernels.
    """

    def formula(self) -> Expression:
        raise NotImplementedError

    def __call__(self, x: Array, z: Array) -> Array:
        formula, measure = self.formula(), np.asarray(x, np.float64) @ z.T
        if formula.measure == "squared distance":
            measure = np.vecdot(x, x)[:, None] - 2 * measure + np.vecdot(z, z)
        return formula.finish(np.clip(formula.slope * measure + formula.intercept, *formula.limits))


@dataclass(frozen=True)
class LinearKernel(InnerProductKernel, tag="linear_kernel"):
    """x·z. Measuring rows from their mean loses fewer digits, and changes only the bias."""

    def formula(self) -> Expression:
        return CENTRED_PRODUCT


@dataclass(frozen=True)
class PolynomialKernel(InnerProductKernel, tag="polynomial_kernel"):
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def formula(self) -> Expression:
        return (self.coef0 + self.gamma * INNER_PRODUCT) ** self.degree


@dataclass(frozen=True)
class RbfKernel(InnerProductKernel, tag="rbf_kernel"):
    gamma: float

    def formula(self) -> Expression:
        return exp(-self.gamma * SQUARED_DISTANCE)


@dataclass(frozen=True)
class ExponentialKernel(InnerProductKernel, tag="exponential_kernel"):
    gamma: float

    def formula(self) -> Expression:
        return exp(-self.gamma * sqrt(SQUARED_DISTANCE))


@dataclass(frozen=True)
class LaplacianKernel(Saved, tag="laplacian_kernel"):
    """exp(-γ ‖x - z‖₁). No inner product gives this distance, so it takes the rows."""

    gamma: float

    def __call__(self, x: Array, z: Array) -> Array:
        return exp(-self.gamma * l1_distances(x, z))


def median_distance(x: Inputs, *, l1: bool = False) -> float:
    """Between unequal rows, among a few that are spread evenly over x; 1 if all are equal."""
    rows = flat(x[np.linspace(0, len(x) - 1, min(len(x), MEDIAN_ROWS)).astype(int)])
    rows = np.subtract(rows, rows[0], dtype=np.float64)
    if l1:
        distances = l1_distances(rows, rows)
    else:
        products = rows @ rows.T
        squares = products.diagonal()[:, None] + products.diagonal()
        distances = np.sqrt(np.maximum((1 - 1e-12) * squares - 2 * products, 0))  # 0 if equal
    distances = distances[distances > 0]
    middle = len(distances) // 2
    return float(np.partition(distances, middle)[middle]) if len(distances) else 1.0


def median_gamma(kernel: str, x: Inputs, bandwidth: float) -> float:
    """The gamma at which the kernel of this name is 1/e at `bandwidth` median distances."""
    length = bandwidth * median_distance(x, l1=kernel == "laplacian")
    return 1 / length if kernel in ("exponential", "laplacian") else 1 / length**2


KERNELS: dict[str, Callable[..., Kernel]] = {
    "linear": LinearKernel,
    "polynomial": PolynomialKernel,
    "rbf": RbfKernel,
    "exponential": ExponentialKernel,
    "laplacian": LaplacianKernel,
}
