"""Rows made ready for kernels: centred, so that one set of inner products serves every kernel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.pairwise import Expression
from nnlab.compute.rows import Inputs, flat, map_rows, rows_in_cache
from nnlab.compute.threads import parallel, pieces
from nnlab.compute.whole import are_whole, inner_products
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved
from nnlab.models.svm.kernels import InnerProductKernel, Kernel


@dataclass(frozen=True)
class Points(Saved, tag="points"):
    """Rows x, measured from an origin m. With p = (x - m)·(z - m),

    x·z = p + product_term(x) + product_term(z),
    ‖x - z‖² = -2 p + square(x) + square(z).
    """

    centred: Array  # x - m: (rows, varying columns)
    square: Array  # ‖x - m‖²
    product_term: Array  # m·(x - m) + ‖m‖² / 2
    unit: float = 0.0  # unless 0, `centred` holds whole numbers of it

    def __len__(self) -> int:
        return len(self.centred)

    def __getitem__(self, rows: Array | slice) -> Points:
        if isinstance(rows, slice):
            centred = self.centred[rows]
        else:  # on all threads: a model's vectors may fill gigabytes
            at_once = 16 * rows_in_cache(self.centred.shape[1])
            centred = map_rows(self.centred.__getitem__, rows, at_once)
        return Points(centred, self.square[rows], self.product_term[rows], self.unit)


@dataclass(frozen=True)
class Origin(Saved, tag="origin"):
    """The mean row. Columns that never vary add nothing to centred products, and are left out.

    A kernel that is not one of inner products gets the rows as they are: its origin is 0.
    """

    mean: Array
    varying: Array  # column numbers
    unit: float = 0.0  # unless 0, the mean is rounded to whole numbers of it, as rows likely are

    def centre(self, x: Inputs) -> Points:
        centred = np.empty((len(x), len(self.varying)), self.mean.dtype)
        square, product_term = np.empty((2, len(x)))

        def fill(part: slice) -> bool:
            rows = np.ascontiguousarray(flat(x[part]))
            if rows.shape[1] != len(self.mean):
                raise ValueError(f"x has {rows.shape[1]} columns, not {len(self.mean)}")
            _centre(rows, self.mean, self.varying, centred[part], square[part], product_term[part])
            return are_whole(centred[part], self.unit)

        whole = all(parallel(fill, pieces(len(x), 4 * rows_in_cache(len(self.mean)))))
        return Points(centred, square, product_term, self.unit * whole)


def centred_products(a: Points, b: Points, out: Array) -> Array:
    return inner_products(a.centred, b.centred, a.unit * (a.unit == b.unit), out)


def kernel_block(kernel: Kernel, a: Points, b: Points, out: Array | None = None) -> Array:
    """K(a[i], b[j]) for all i and j."""
    if out is None:
        out = np.empty((len(a), len(b)), a.centred.dtype)
    if isinstance(kernel, InnerProductKernel):
        return from_products(kernel, centred_products(a, b, out), a, b, out)
    out[:] = kernel(a.centred, b.centred)
    return out


def from_products(
    kernel: InnerProductKernel, products: Array, a: Points, b: Points, out: Array
) -> Array:
    """Kernel values from the centred inner products of `a` and `b`."""
    formula = _formula(kernel)
    (weight, left), (_, right) = _terms(formula, a), _terms(formula, b)
    return formula.evaluate(weight, products, left, right, out)


def diagonal(kernel: Kernel, points: Points, rounding: float = 0.0) -> Array:
    """K(x, x) in float64. With `rounding`, what that relative error in the products makes of it."""
    if not isinstance(kernel, InnerProductKernel):
        blocks = [points.centred[part] for part in pieces(len(points), 16)]
        return np.concatenate([np.diagonal(kernel(x, x)) for x in blocks], dtype=np.float64)
    formula = _formula(kernel)
    weight, own = _terms(formula, points)
    product = weight * points.square
    error = rounding * np.sign(formula.slope) * (np.abs(product) + 2 * np.abs(own))
    with np.errstate(over="ignore"):
        return formula.finish(np.clip(product + 2 * own + error, *formula.limits))


@lru_cache(16)
def _formula(kernel: InnerProductKernel) -> Expression:
    return kernel.formula()


def _terms(formula: Expression, points: Points) -> tuple[float, Array]:
    """slope × measure + intercept = weight × centred product + own(x) + own(z)"""
    if formula.measure == "squared distance":
        weight, own = -2.0, points.square
    else:
        weight, own = 1.0, points.product_term * (formula.measure == "product")
    return formula.slope * weight, formula.slope * own + formula.intercept / 2


@compiled
def _centre(
    x: Array, mean: Array, varying: Array, centred: Array, square: Array, product_term: Array
) -> None:
    for i in range(len(x)):
        row, target = x[i], centred[i]
        squares, term = 0.0, 0.0
        for j in range(len(row)):
            m = np.float64(mean[j])
            squares += (row[j] - m) ** 2
            term += m * (row[j] - m / 2)
        square[i], product_term[i] = squares, term
        if len(varying) == len(row):
            for j in range(len(row)):
                target[j] = row[j] - mean[j]
        else:
            for j in range(len(varying)):
                target[j] = row[varying[j]] - mean[varying[j]]
