"""The kernel matrix of some rows, as the solver uses it. `computed` has those too large to hold."""

from functools import cached_property
from typing import Protocol

import numpy as np

from nnlab.compute.gathering import gather, subtract_weighted
from nnlab.compute.jit import compiled
from nnlab.compute.memory import aligned, aligned_count
from nnlab.compute.products import Tiles, symmetric
from nnlab.compute.rows import IN_CACHE
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.svm.kernels import InnerProductKernel, Kernel
from nnlab.models.svm.points import Points, from_products, kernel_block


class KernelMatrix(Protocol):
    direct_size: int  # up to this many rows, SMO works on the whole matrix
    working_set: int  # beyond that, on so many rows at a time

    def part(self, rows: Array) -> KernelMatrix:
        """The matrix of these rows alone."""

    def can_be_stored(self) -> bool:
        """Whether it is not held in memory yet, but would fit."""

    def whole(self) -> StoredMatrix:
        """The same matrix, held in memory."""

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows][:, columns]"""

    def subtract(self, rows: Array, weights: Array, residual: Array, known: Array) -> None:
        """residual -= weights @ K[rows]. It may skip the places that are `known` already."""


class StoredMatrix:
    """values[index][:, index]"""

    direct_size, working_set = 8000, 768

    def __init__(self, values: Array, index: Array | None = None) -> None:
        self.values = values
        self.index = np.arange(len(values)) if index is None else index

    @classmethod
    def for_solver(cls, size: int) -> int:
        """The most values in a solver's copies: of its rows, and of ever smaller parts of them."""
        return 8 * min(size, cls.direct_size) ** 2 // 5

    @classmethod
    def compute(cls, kernel: Kernel, points: Points) -> StoredMatrix:
        def fill(rows: slice, columns: slice, out: Array) -> None:
            kernel_block(kernel, points[rows], points[columns], out)

        tile = 1024 if points.centred.size > 2e6 else 512
        return cls(symmetric(np.empty((len(points),) * 2, points.centred.dtype), fill, tile))

    @classmethod
    def from_products(
        cls, kernel: InnerProductKernel, points: Points, products: Tiles, values: Array
    ) -> StoredMatrix:
        """From the points' inner products, into `values`."""

        def fill(rows: slice, columns: slice, out: Array) -> None:
            tile = products[rows.start, columns.start]
            from_products(kernel, tile, points[rows], points[columns], out)

        return cls(symmetric(values, fill))

    def part(self, rows: Array) -> StoredMatrix:
        return StoredMatrix(self.values, self.index[rows])

    def can_be_stored(self) -> bool:
        return False

    def whole(self) -> StoredMatrix:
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
        room = aligned(np.empty, size * aligned_count(size), self.values.dtype)
        fetched = room.reshape(size, -1)  # paged in when used
        return self.values, self.index, fetched, slots

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.values.dtype)
        gather(self.values, self.index[rows], self.index[columns], out)
        return out

    def subtract(self, rows: Array, weights: Array, residual: Array, known: Array) -> None:
        subtract_rows(self.values, self.index[rows], self.index, weights, residual)


def subtract_rows(values: Array, rows: Array, columns: Array, weights: Array, out: Array) -> None:
    """out -= weights @ values[rows][:, columns]"""
    parallel(
        lambda part: _subtract(values, rows, columns[part], weights, out[part]),
        pieces(len(out), max(4 * IN_CACHE // max(len(rows), 1), 2048)),
    )


@compiled
def _subtract(values: Array, rows: Array, columns: Array, weights: Array, residual: Array) -> None:
    """`columns` ascend. If they leave no gaps, the loop can read whole vectors."""
    first, count = columns[0], len(columns)
    if columns[-1] - first == count - 1:
        subtract_weighted(values, rows, first, weights, residual)
        return
    for i in range(len(rows)):
        source, weight = values[rows[i]], weights[i]
        for j in range(count):
            residual[j] -= weight * source[np.uint64(columns[j])]
