"""Rows made ready for kernels: centred, so that one set of inner products serves every kernel."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.blocks import IN_CACHE
from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, larger, load, smaller, store
from nnlab.compute.threads import pieces
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved
from nnlab.models.svm.kernels import Form, Kernel


@dataclass(frozen=True)
class Points(Saved, tag="points"):
    """For the mean row m:  x·z = (x - m)·(z - m) + lean(x) + lean(z),
    and  ‖x - z‖² = -2 (x - m)·(z - m) + square(x) + square(z)."""

    centred: Array  # (rows, varying columns)
    square: Array  # ‖x - m‖²
    lean: Array  # m·(x - m) + ‖m‖² / 2

    def __len__(self) -> int:
        return len(self.centred)

    def __getitem__(self, rows: Array | slice) -> "Points":
        return Points(self.centred[rows], self.square[rows], self.lean[rows])


@dataclass(frozen=True)
class Origin(Saved, tag="origin"):
    """The mean row. Columns that never vary add nothing to centred products, and are left out."""

    mean: Array
    varying: Array  # column numbers

    def empty(self, rows: int) -> Points:
        dtype = self.mean.dtype
        return Points(np.empty((rows, len(self.varying)), dtype), *np.empty((2, rows)))

    def place(self, x: Array, out: Points | None = None) -> Points:
        out = self.empty(len(x)) if out is None else out
        _centre(np.ascontiguousarray(x), self.mean, self.varying, out.centred, out.square, out.lean)
        return out


def kernel_block(kernel: Kernel, a: Points, b: Points, out: Array | None = None) -> Array:
    """K(a[i], b[j]) for all i and j."""
    products = np.matmul(a.centred, b.centred.T, out=out)
    return from_products(kernel, products, a, b, products)


def from_products(kernel: Kernel, products: Array, a: Points, b: Points, out: Array) -> Array:
    """Kernel values from the centred inner products of `a` and `b`."""
    form = kernel.form
    (weight, left), (_, right) = _terms(form, a), _terms(form, b)
    numbers = np.array([weight, *form.limits], out.dtype)
    left, right = left.astype(out.dtype), right.astype(out.dtype)
    for rows in pieces(len(a), IN_CACHE // max(len(b), 1)):
        _measure(products[rows], left[rows], right, numbers, out[rows])
        form.finish(out[rows])
    return out


def diagonal(kernel: Kernel, points: Points, rounding: float = 0.0) -> Array:
    """K(x, x) in float64, with the measure moved by a relative `rounding` of its terms."""
    weight, own = _terms(kernel.form, points)
    product = weight * points.square
    error = rounding * np.sign(kernel.form.slope) * (np.abs(product) + 2 * np.abs(own))
    values = np.clip(product + 2 * own + error, *kernel.form.limits)
    with np.errstate(over="ignore"):
        kernel.form.finish(values)
    return np.asarray(values)


def _terms(form: Form, points: Points) -> tuple[float, Array]:
    """slope × measure + intercept = weight × centred product + own(x) + own(z)"""
    if form.measure == "distance":
        weight, own = -2.0, points.square
    else:
        weight, own = 1.0, points.lean * (form.measure == "product")
    return form.slope * weight, form.slope * own + form.intercept / 2


@compiled
def _measure(products: Array, left: Array, right: Array, numbers: Array, out: Array) -> None:
    weight, low, high = numbers[0], numbers[1], numbers[2]
    for i in range(len(left)):
        own = left[i]
        for j in range(0, len(right), LANES):
            value = weight * load(products, (i, j), LANES) + own + load(right, (j,), LANES)
            store(out, (i, j), smaller((high, larger((low, value)))))


@compiled
def _centre(
    x: Array, mean: Array, varying: Array, centred: Array, square: Array, lean: Array
) -> None:
    for i in range(len(x)):
        row, target = x[i], centred[i]
        squares, leaning = 0.0, 0.0
        for j in range(len(row)):
            m = np.float64(mean[j])
            squares += (row[j] - m) ** 2
            leaning += m * (row[j] - m / 2)
        square[i], lean[i] = squares, leaning
        if len(varying) == len(row):
            for j in range(len(row)):
                target[j] = row[j] - mean[j]
        else:
            for j in range(len(varying)):
                target[j] = row[varying[j]] - mean[varying[j]]
