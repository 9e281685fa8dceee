"""One problem's rows as the SVM sees them, with what can serve many kernels, folds and costs."""

from functools import cached_property

import numpy as np

from nnlab.compute.blocks import gram, rows_in_cache
from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.base import Problem
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.matrices import CHEAP_COLUMNS, Computed, Matrix, Stored
from nnlab.models.svm.points import Origin, Points


class Space:
    """Rows are sorted by class, so that a pair's part of the kernel matrix is contiguous."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        size = len(problem.y)
        self.order = np.argsort(problem.y, kind="stable") if problem.classes else np.arange(size)
        self.position = np.argsort(self.order)  # of each of the problem's rows
        self.groups = problem.y[self.order] if problem.classes else np.zeros(size, np.int64)
        self._first = problem.flat_inputs(slice(1))[0]
        self.columns = len(self._first)
        self._parts = pieces(size, 4 * rows_in_cache(problem.x))
        self._row_moments = np.empty((size, 2))
        self._mean, self._varying = self._summarise()
        self._dtype: type[np.floating] | None = None
        self._stored: tuple[Kernel, Stored] | None = None

    def scale_gamma(self, rows: Array) -> float:
        """1 / (columns × variance of all values in these rows)."""
        means, variances = self._row_moments[rows].T
        variance = variances.mean() + means.var()
        return float(1 / (self.columns * variance)) if variance > 0 else 1.0

    def use_precision(self, dtype: type[np.floating]) -> None:
        if self._dtype is dtype:
            return
        self._dtype, self._stored = dtype, None
        for stale in ("points", "_products"):
            vars(self).pop(stale, None)
        self.origin = Origin(self._mean.astype(dtype), self._varying)

    @cached_property
    def points(self) -> Points:
        points = self.origin.empty(len(self.order))
        parallel(
            lambda part: self.origin.place(
                self.problem.flat_inputs(self.order[part]), points[part]
            ),
            self._parts,
        )
        return points

    def matrix(self, kernel: Kernel, memory: int) -> Matrix:
        """The kernel matrix of all rows. `memory` is for one solver, if it cannot be stored."""
        size = len(self.points)
        copies = self.problem.memory // (size * size * self.points.centred.itemsize)
        if copies < 2 or size > self._worth_storing():
            return Computed(kernel, self.points, memory)
        if self._stored is None or self._stored[0] != kernel:
            self._stored = None  # frees the last matrix first
            if self.problem.many and copies >= 3:
                self._stored = kernel, Stored.derive(kernel, self.points, *self._products)
            else:
                self._stored = kernel, Stored.compute(kernel, self.points)
        return self._stored[1]

    def _worth_storing(self) -> int:
        """Beyond so many rows, computing only the rows that the solver needs is faster."""
        if self.columns <= CHEAP_COLUMNS:
            return 6000
        return 30_000 if self.problem.many or self.columns > 2000 else 16_000

    @cached_property
    def _products(self) -> tuple[Array, Array]:
        """The inner products, and room for one kernel of them at a time."""
        products = gram(self.points.centred)
        return products, np.empty_like(products)

    def _summarise(self) -> tuple[Array, Array]:
        """The mean row and the columns that vary."""

        def summarise(part: slice) -> Array:
            columns = np.zeros((2, self.columns))
            x = np.ascontiguousarray(self.problem.flat_inputs(part))
            _moments(x, self._first, self._row_moments[part], columns)
            return columns

        offset, spread = sum(parallel(summarise, self._parts), np.zeros((2, self.columns)))
        return self._first + offset / len(self.order), np.flatnonzero(spread)


@compiled
def _moments(x: Array, first: Array, rows: Array, columns: Array) -> None:
    """Each row's mean and variance; each column's sum and absolute sum of x - first."""
    offset, spread = columns[0], columns[1]
    for i in range(len(x)):
        row, total, squares = x[i], 0.0, 0.0
        for j in range(len(row)):
            total += row[j]
            offset[j] += row[j] - first[j]
            spread[j] += abs(row[j] - first[j])
        mean = total / len(row)
        for j in range(len(row)):
            squares += (row[j] - mean) ** 2
        rows[i, 0], rows[i, 1] = mean, squares / len(row)
