"""The kernel matrix of some rows: held whole if it fits, otherwise computed block by block."""

from functools import cached_property
from typing import Protocol

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.products import symmetric
from nnlab.compute.rows import IN_CACHE
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.svm.kernels import InnerProductKernel, Kernel, LinearKernel
from nnlab.models.svm.points import Points, from_products, kernel_block

CHEAP_COLUMNS = 48  # up to here, computing a kernel value again is as fast as remembering it


class KernelMatrix(Protocol):
    direct_size: int  # up to this many rows, SMO works on the whole matrix

    def part(self, rows: Array) -> "KernelMatrix":
        """The matrix of these rows alone."""

    def can_be_stored(self) -> bool:
        """Whether it is not held in memory yet, but would fit."""

    def whole(self) -> "StoredMatrix":
        """The same matrix, held in memory."""

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows][:, columns]"""

    def subtract(self, rows: Array, weights: Array, residual: Array) -> None:
        """residual -= weights @ K[rows]"""


class StoredMatrix:
    """values[index][:, index]"""

    direct_size = 8000

    def __init__(self, values: Array, index: Array | None = None) -> None:
        self.values = values
        self.index = np.arange(len(values)) if index is None else index

    @classmethod
    def for_solver(cls, size: int) -> int:
        """The most values in a solver's copies: of its rows, and of ever smaller parts of them."""
        return 8 * min(size, cls.direct_size) ** 2 // 5

    @classmethod
    def compute(cls, kernel: Kernel, points: Points) -> "StoredMatrix":
        def fill(rows: slice, columns: slice, out: Array) -> None:
            kernel_block(kernel, points[rows], points[columns], out)

        tile = 1024 if points.centred.size > 2e6 else 512
        return cls(symmetric(len(points), points.centred.dtype, fill, tile))

    @classmethod
    def from_products(
        cls, kernel: InnerProductKernel, points: Points, products: Array, values: Array
    ) -> "StoredMatrix":
        """From the points' inner products, into `values`."""
        parallel(
            lambda rows: from_products(kernel, products[rows], points[rows], points, values[rows]),
            pieces(len(points), 256),
        )
        return cls(values)

    def part(self, rows: Array) -> "StoredMatrix":
        return StoredMatrix(self.values, self.index[rows])

    def can_be_stored(self) -> bool:
        return False

    def whole(self) -> "StoredMatrix":
        return self

    @cached_property
    def for_smo(self) -> tuple[Array, Array, Array, Array]:
        """`values`, `index`, room for copies of the rows that SMO uses, and each row's slot there.

        A slot is -1 until its row is fetched, and a last entry counts the slots in use.
        """
        size = len(self.index)
        if size == len(self.values):  # the index ascends, so the rows serve as they are
            return self.values, self.index, self.values, np.arange(size + 1)
        slots = np.full(size + 1, -1)
        slots[-1] = 0
        fetched = np.empty((size, size), self.values.dtype)  # paged in when used
        return self.values, self.index, fetched, slots

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.values.dtype)
        _gather(self.values, self.index[rows], self.index[columns], out)
        return out

    def subtract(self, rows: Array, weights: Array, residual: Array) -> None:
        chosen = self.index[rows]
        parallel(
            lambda part: _subtract(self.values, chosen, self.index[part], weights, residual[part]),
            pieces(len(residual), max(4 * IN_CACHE // max(len(rows), 1), 2048)),
        )


class ComputedMatrix:
    """Computes rows as they are needed, and remembers the latest in `memory` bytes."""

    direct_size = 1024

    def __init__(self, kernel: Kernel, points: Points, memory: int) -> None:
        self.kernel, self.points, self.memory = kernel, points, memory

    def part(self, rows: Array) -> KernelMatrix:
        if len(rows) == len(self.points):  # they ascend, so these are the same
            return ComputedMatrix(self.kernel, self.points, self._spare())
        points = self.points[rows]
        return ComputedMatrix(self.kernel, points, max(self._spare() - points.centred.nbytes, 0))

    def can_be_stored(self) -> bool:
        values = len(self.points) ** 2 + StoredMatrix.for_solver(len(self.points))
        return values * self.points.centred.itemsize < self._spare()

    def _spare(self) -> int:
        """A row cache, once there is one, takes half the memory."""
        return self.memory // 2 if vars(self).get("_cache") else self.memory

    def whole(self) -> StoredMatrix:
        return self._whole

    @cached_property
    def _whole(self) -> StoredMatrix:
        return StoredMatrix.compute(self.kernel, self.points)

    def block(self, rows: Array, columns: Array) -> Array:
        return kernel_block(self.kernel, self.points[rows], self.points[columns])

    def subtract(self, rows: Array, weights: Array, residual: Array) -> None:
        cache = self._cache
        if cache is None:
            self._subtract_afresh(self.points[rows], weights, residual)
            return
        everything = np.arange(len(residual))
        for part in pieces(len(rows), len(cache.values) // 2):
            slots = cache.fetch(rows[part])
            _subtract(cache.values, slots, everything, weights[part], residual)

    def _subtract_afresh(self, chosen: Points, weights: Array, residual: Array) -> None:
        weights = weights.astype(chosen.centred.dtype)
        if isinstance(self.kernel, LinearKernel):
            residual -= self.points.centred @ (weights @ chosen.centred)
            return

        def subtract_from(columns: slice) -> None:
            for rows in pieces(len(chosen), 128):
                block = kernel_block(self.kernel, chosen[rows], self.points[columns])
                residual[columns] -= weights[rows] @ block

        parallel(subtract_from, pieces(len(residual), 1024))

    @cached_property
    def _cache(self) -> "RowCache | None":
        size, columns = self.points.centred.shape
        capacity = min(self.memory // 2 // (size * self.points.centred.itemsize), size)
        if columns <= CHEAP_COLUMNS or capacity < 16 or isinstance(self.kernel, LinearKernel):
            return None
        return RowCache(self.kernel, self.points, capacity)


class StoredOnDemand(ComputedMatrix):
    """Stores the part that a solver asks for, and nothing of the held-out rows."""

    def part(self, rows: Array) -> StoredMatrix:
        return StoredMatrix.compute(self.kernel, self.points[rows])


class RowCache:
    """Rows of the kernel matrix. When it is full, the least recently used are replaced."""

    def __init__(self, kernel: Kernel, points: Points, capacity: int) -> None:
        self.kernel, self.points = kernel, points
        self.values = np.empty((capacity, len(points)), points.centred.dtype)
        self.slot_of = np.full(len(points), -1)
        self.last_used = np.zeros(capacity, np.int64)
        self.clock = 0

    def fetch(self, rows: Array) -> Array:
        """The slots of `values` that now hold these rows."""
        self.clock += 1
        held = self.slot_of[rows] >= 0
        self.last_used[self.slot_of[rows[held]]] = self.clock
        if len(missing := rows[~held]):
            slots = np.argsort(self.last_used, kind="stable")[: len(missing)]
            self.slot_of[np.isin(self.slot_of, slots)] = -1
            self.slot_of[missing], self.last_used[slots] = slots, self.clock
            chosen = self.points[missing]

            def compute(columns: slice) -> None:
                block = kernel_block(self.kernel, chosen, self.points[columns])
                self.values[slots, columns] = block

            parallel(compute, pieces(len(self.points), 2048))
        return np.asarray(self.slot_of[rows])


@compiled
def _gather(values: Array, rows: Array, columns: Array, out: Array) -> None:
    for i in range(len(rows)):
        source, target = values[rows[i]], out[i]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]


@compiled
def _subtract(values: Array, rows: Array, columns: Array, weights: Array, residual: Array) -> None:
    """`columns` ascend. If they leave no gaps, the loop can read whole vectors."""
    first, count = columns[0], len(columns)
    for i in range(len(rows)):
        source, weight = values[rows[i], first:], weights[i]
        if columns[-1] - first == count - 1:
            for j in range(count):
                residual[j] -= weight * source[j]
        else:
            for j in range(count):
                residual[j] -= weight * source[np.uint64(columns[j] - first)]
