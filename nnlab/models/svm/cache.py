"""The work that SVMs on the same rows can share, across kernels, splits and values of C."""

import math

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.memory import memory_budget
from nnlab.compute.products import Tiles, symmetric_tiles
from nnlab.compute.rows import Inputs, flat, rows_in_cache, subset
from nnlab.compute.threads import parallel, pieces, using_threads
from nnlab.compute.whole import likely_unit
from nnlab.core.arrays import Array
from nnlab.models.base import class_count, target_matrix
from nnlab.models.svm.computed import CHEAP_COLUMNS, ComputedMatrix, StoredOnDemand
from nnlab.models.svm.kernels import InnerProductKernel, Kernel
from nnlab.models.svm.matrices import KernelMatrix, StoredMatrix
from nnlab.models.svm.points import Origin, Points, centred_products


class KernelCache:
    """Keeps the centred rows and the latest kernel's matrix, within `memory` bytes.

    With `keep_products` it keeps the rows' inner products too, which pays from the second kernel.
    It sorts the rows by class, so that a pair's part of the kernel matrix is contiguous: `order`
    lists the rows in that order, and `position` is each row's place in it.
    """

    origin: Origin  # these two are set by `centre`
    points: Points

    @using_threads()
    def __init__(
        self,
        x: Inputs,
        y: Array,
        *,
        classes: int | None = None,
        memory: int | None = None,
        keep_products: bool = False,
    ) -> None:
        if len(x) != len(y):
            raise ValueError(f"x has {len(x)} rows, but y has {len(y)}")
        self.x, self.classes = x, class_count(y, classes)
        self.y = y if self.classes else target_matrix(y, 0)
        self.duals = math.comb(self.classes, 2) if self.classes else self.y.shape[1]
        self.memory = memory_budget("auto") if memory is None else memory
        self.keep_products = keep_products
        self.order = np.argsort(y, kind="stable") if self.classes else np.arange(len(y))
        self.position = np.argsort(self.order)
        self.groups = y[self.order] if self.classes else np.zeros(len(y), np.int64)
        self.first_row = flat(x[:1])[0]
        self.columns = len(self.first_row)
        self._row_moments = np.empty((len(y), 2))
        self._mean, self._varying = self._summarise()
        self._centring: tuple[type[np.floating], bool] | None = None
        self._products: tuple[Tiles, Array] | None = None
        self._stored: tuple[Kernel, StoredMatrix] | None = None

    def scale_gamma(self, rows: Array | slice = slice(None)) -> float:
        """1 / (columns × variance of all values in these rows)."""
        means, variances = self._row_moments[rows].T
        variance = variances.mean() + means.var()
        return float(1 / (self.columns * variance)) if variance > 0 else 1.0

    def centre(self, kernel: Kernel, dtype: type[np.floating]) -> None:
        """Make `points` suit this kernel and precision."""
        on_mean = isinstance(kernel, InnerProductKernel)
        if self._centring == (dtype, on_mean):
            return
        self._centring = self._stored = self._products = None
        vars(self).pop("points", None)  # frees them before the next are made
        if on_mean:
            unit = likely_unit(flat(self.x[:: len(self.y) // 16 + 1]).astype(dtype))
            mean = np.rint(self._mean / unit) * unit if unit else self._mean
            self.origin = Origin(mean.astype(dtype), self._varying, unit)
        else:
            self.origin = Origin(np.zeros(self.columns, dtype), np.arange(self.columns))
        self.points = self.origin.centre(subset(self.x, self.order))
        self._centring = dtype, on_mean

    def matrix(self, kernel: Kernel, solvers: int, largest: int) -> KernelMatrix:
        """The kernel matrix of `points`, for so many solvers at once, of up to `largest` rows."""
        size, itemsize = len(self.points), self.points.centred.itemsize
        copies = (self.memory // itemsize - solvers * StoredMatrix.for_solver(largest)) // size**2
        if copies < 1 or size > self._worth_storing():
            self._stored = self._products = None
            return ComputedMatrix(kernel, self.points, self.memory // solvers)
        if self.columns <= CHEAP_COLUMNS and self.duals == 1 and largest < size:
            # With few columns, computing a split's part is as quick as copying it from the whole.
            return StoredOnDemand(kernel, self.points, self.memory)
        if self._stored is None or self._stored[0] != kernel:
            self._stored = None  # frees the last matrix first
            if self.keep_products and copies >= 2 and isinstance(kernel, InnerProductKernel):
                matrix = StoredMatrix.from_products(kernel, self.points, *self._inner_products())
            else:
                self._products = None
                matrix = StoredMatrix.compute(kernel, self.points)
            self._stored = kernel, matrix
        return self._stored[1]

    def _worth_storing(self) -> int:
        """Beyond so many rows, computing only the rows that the solver needs is faster."""
        if self.columns <= CHEAP_COLUMNS:
            return 6000
        return 30_000 if self.keep_products or self.columns > 2000 else 16_000

    def _inner_products(self) -> tuple[Tiles, Array]:
        """The products, and an array for one kernel of them at a time."""
        if self._products is None:
            points, dtype = self.points, self.points.centred.dtype
            tiles = symmetric_tiles(
                len(points), dtype, lambda i, j, out: centred_products(points[i], points[j], out)
            )
            self._products = tiles, np.empty((len(points), len(points)), dtype)
        return self._products

    def _summarise(self) -> tuple[Array, Array]:
        """The mean row and the columns that vary."""

        def summarise(part: slice) -> Array:
            columns = np.zeros((2, self.columns))
            x = np.ascontiguousarray(flat(self.x[part]))
            _moments(x, self.first_row, self._row_moments[part], columns)
            return columns

        parts = pieces(len(self.y), 4 * rows_in_cache(self.columns))
        offset, deviation = sum(parallel(summarise, parts), np.zeros((2, self.columns)))
        return self.first_row + offset / len(self.y), np.flatnonzero(deviation)


@compiled
def _moments(x: Array, first: Array, rows: Array, columns: Array) -> None:
    """Each row's mean and variance; each column's sum and absolute sum of x - first."""
    offset, deviation = columns[0], columns[1]
    for i in range(len(x)):
        row, total, squares = x[i], 0.0, 0.0
        for j in range(len(row)):
            total += row[j]
            offset[j] += row[j] - first[j]
            deviation[j] += abs(row[j] - first[j])
        mean = total / len(row)
        for j in range(len(row)):
            squares += (row[j] - mean) ** 2
        rows[i, 0], rows[i, 1] = mean, squares / len(row)
