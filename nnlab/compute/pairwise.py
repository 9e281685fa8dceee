"""Matrices with a value for each pair of rows x and z, from which kernels are made."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, overload

import numpy as np

from nnlab.compute.exponential import exp_in_place
from nnlab.compute.jit import compiled
from nnlab.compute.rows import rows_in_cache
from nnlab.compute.threads import pieces
from nnlab.core.arrays import Array


@dataclass(frozen=True)
class Expression:
    """A function of one measure of x and z, such as `exp(-0.5 * SQUARED_DISTANCE)`.

    Writing it computes nothing. It is kept as functions(slope × measure + intercept), so that
    `evaluate` needs one pass over a matrix for the bracket, and one for each function.
    """

    measure: Literal["product", "centred product", "squared distance"]
    slope: float = 1.0
    intercept: float = 0.0
    functions: tuple[Callable[[Array], Array], ...] = ()

    def then(self, function: Callable[[Array], Array]) -> Expression:
        """Any elementwise function of this. It may overwrite its argument."""
        return replace(self, functions=(*self.functions, function))

    def __mul__(self, factor: float) -> Expression:
        if self.functions:
            return self.then(lambda values: np.multiply(values, factor, out=values))
        return replace(self, slope=factor * self.slope, intercept=factor * self.intercept)

    def __add__(self, term: float) -> Expression:
        if self.functions:
            return self.then(lambda values: np.add(values, term, out=values))
        return replace(self, intercept=self.intercept + term)

    def __pow__(self, degree: int) -> Expression:
        return self.then(lambda values: _power(values, degree))

    __rmul__, __radd__ = __mul__, __add__

    @property
    def limits(self) -> tuple[float, float]:
        """Of the bracket. Rounding could otherwise make a squared distance negative."""
        if self.measure != "squared distance":
            return -math.inf, math.inf
        return (self.intercept, math.inf) if self.slope > 0 else (-math.inf, self.intercept)

    def finish(self, bracket: Array) -> Array:
        for function in self.functions:
            bracket = function(bracket)
        return bracket

    def evaluate(
        self, weight: float, products: Array, left: Array, right: Array, out: Array
    ) -> Array:
        """Its values where the bracket is weight × products[i, j] + left[i] + right[j]."""
        numbers = np.array([weight, *self.limits], out.dtype)
        left, right = left.astype(out.dtype), right.astype(out.dtype)
        for rows in pieces(len(left), rows_in_cache(len(right))):
            block = out[rows]
            if out is products:
                _combine_in_place(block, left[rows], right, numbers)
            else:
                _combine(products[rows], left[rows], right, numbers, block)
            if (values := self.finish(block)) is not block:
                block[:] = values
        return out


INNER_PRODUCT = Expression("product")  # x·z
CENTRED_PRODUCT = Expression("centred product")  # (x - m)·(z - m), for the mean row m
SQUARED_DISTANCE = Expression("squared distance")  # ‖x - z‖²


@overload
def exp(exponent: Expression) -> Expression: ...
@overload
def exp(exponent: Array) -> Array: ...
def exp(exponent: Expression | Array) -> Expression | Array:
    """An array is overwritten."""
    if isinstance(exponent, Expression):
        return exponent.then(exp_in_place)
    return exp_in_place(np.ascontiguousarray(exponent))


def sqrt(square: Expression) -> Expression:
    return square.then(lambda values: np.sqrt(values, out=values))


def l1_distances(x: Array, z: Array) -> Array:
    """‖x[i] - z[j]‖₁ for all i and j."""
    out = np.empty((len(x), len(z)), np.result_type(x, z, np.float32))
    _l1_distances(np.ascontiguousarray(x, out.dtype), np.ascontiguousarray(z, out.dtype), out)
    return out


def _power(values: Array, degree: int) -> Array:
    """In place, by repeated squaring, which is far faster than np.power."""
    base = values.copy()
    for bit in f"{degree:b}"[1:]:
        values *= values
        if bit == "1":
            values *= base
    return values


@compiled
def _combine(products: Array, left: Array, right: Array, numbers: Array, out: Array) -> None:
    weight, low, high = numbers[0], numbers[1], numbers[2]
    for i in range(len(left)):
        own = left[i]
        for j in range(len(right)):
            out[i, j] = min(high, max(low, weight * products[i, j] + own + right[j]))


@compiled
def _combine_in_place(products: Array, left: Array, right: Array, numbers: Array) -> None:
    """`_combine` would fall back to scalar code on finding that its arrays overlap."""
    weight, low, high = numbers[0], numbers[1], numbers[2]
    for i in range(len(left)):
        # In a tile of a larger matrix too, a row is contiguous, and is not copied.
        own, row = left[i], np.ascontiguousarray(products[i])
        for j in range(len(right)):
            row[j] = min(high, max(low, weight * row[j] + own + right[j]))


@compiled
def _l1_distances(x: Array, z: Array, out: Array) -> None:
    """Blocks of z are transposed, so that the inner loop is long however few columns there are."""
    columns, width, depth = x.shape[1], 256, 32
    block, sums = np.zeros((depth, width), x.dtype), np.zeros((len(x), width), x.dtype)
    for first in range(0, len(z), width):
        count = min(width, len(z) - first)
        sums[:] = 0
        for start in range(0, columns, depth):
            some = min(depth, columns - start)
            for j in range(count):
                for k in range(some):
                    block[k, j] = z[first + j, start + k]
            for i in range(len(x)):
                row = x[i, start:]
                for k in range(0, some - 3, 4):
                    a, b, c, d = row[k], row[k + 1], row[k + 2], row[k + 3]
                    for j in range(count):
                        one = abs(a - block[k, j]) + abs(b - block[k + 1, j])
                        sums[i, j] += one + abs(c - block[k + 2, j]) + abs(d - block[k + 3, j])
                for k in range(some - some % 4, some):
                    a = row[k]
                    for j in range(count):
                        sums[i, j] += abs(a - block[k, j])
        for i in range(len(x)):
            for j in range(count):
                out[i, np.uint64(first + j)] = sums[i, j]
