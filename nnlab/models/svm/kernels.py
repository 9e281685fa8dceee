"""The kernels. Each is an elementwise function of inner products or of squared distances."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

FARTHEST = 60  # exp(-60) is as good as 0, and nearer to 0 lie denormal numbers, which are slow


class Form(NamedTuple):
    """K = finish(slope × measure + intercept, kept within limits), where `finish` works in place.

    The measure is x·z, or ‖x - z‖², or the `centred` (x - m)·(z - m) for the mean row m.
    """

    measure: Literal["product", "distance", "centred"]
    finish: Callable[[Array], object]
    slope: float = 1.0
    intercept: float = 0.0
    limits: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True)
class Kernel(Saved, tag="kernel"):
    name: str
    gamma: float
    degree: int
    coef0: float

    @cached_property
    def form(self) -> Form:
        return KERNELS[self.name](self)


def linear(kernel: Kernel) -> Form:
    """x·z. Centring loses fewer digits, and the bias takes up the difference."""
    return Form("centred", lambda values: None)


def polynomial(kernel: Kernel) -> Form:
    """(coef0 + gamma x·z)^degree"""

    def power(values: Array) -> None:
        base = values.copy()
        for bit in f"{kernel.degree:b}"[1:]:  # by repeated squaring: far faster than np.power
            values *= values
            if bit == "1":
                values *= base

    return Form("product", power, kernel.gamma, kernel.coef0)


def rbf(kernel: Kernel) -> Form:
    """exp(-gamma ‖x - z‖²)"""
    return Form("distance", lambda v: np.exp(v, out=v), -kernel.gamma, limits=(-FARTHEST, 0))


def exponential(kernel: Kernel) -> Form:
    """exp(-gamma ‖x - z‖)"""
    return Form(
        "distance", lambda v: np.exp(-np.sqrt(v), out=v), kernel.gamma**2, limits=(0, FARTHEST**2)
    )


KERNELS = {"linear": linear, "polynomial": polynomial, "rbf": rbf, "exponential": exponential}
