"""The kernels. Each is an elementwise function of inner products or of squared distances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

# `centred` is (x - m)·(z - m) for the mean row m. It may stand in for x·z in the linear kernel,
# where the bias takes up the difference, and it loses fewer digits.
Measure = Literal["product", "centred", "distance"]


@dataclass(frozen=True)
class Kernel(Saved):
    name: str
    gamma: float
    degree: int
    coef0: float

    @property
    def measure(self) -> Measure:
        return KERNELS[self.name][0]

    def __call__(self, values: Array) -> Array:
        """Turn the measure into kernel values, in place."""
        KERNELS[self.name][1](self, values)
        return values


def linear(kernel: Kernel, values: Array) -> None:
    """x·z"""


def polynomial(kernel: Kernel, values: Array) -> None:
    """(coef0 + gamma x·z)^degree"""
    base = kernel.coef0 + kernel.gamma * values
    values[...] = base
    for bit in f"{kernel.degree:b}"[1:]:  # by repeated squaring: far faster than np.power
        values *= values
        if bit == "1":
            values *= base


def rbf(kernel: Kernel, values: Array) -> None:
    """exp(-gamma ‖x - z‖²)"""
    values *= -kernel.gamma
    np.maximum(values, -60, out=values)  # nearer to zero lie denormal numbers, which are slow
    np.exp(values, out=values)


def exponential(kernel: Kernel, values: Array) -> None:
    """exp(-gamma ‖x - z‖)"""
    rbf(kernel, np.sqrt(values, out=values))


KERNELS: dict[str, tuple[Measure, Callable[[Kernel, Array], None]]] = {
    "linear": ("centred", linear),
    "polynomial": ("product", polynomial),
    "rbf": ("distance", rbf),
    "exponential": ("distance", exponential),
}
