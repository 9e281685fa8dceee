"""Kernel matrices that are too large to hold, and so are computed block by block."""

import math
from functools import cached_property

import numpy as np

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.svm.kernels import Kernel, LinearKernel
from nnlab.models.svm.matrices import KernelMatrix, StoredMatrix, subtract_rows
from nnlab.models.svm.points import Points, kernel_block
from nnlab.models.svm.row_cache import RowCache

CHEAP_COLUMNS = 48  # up to here, computing a kernel value again is as fast as remembering it


class ComputedMatrix:
    """Computes values each time that they are needed. Its parts may use `memory` bytes."""

    direct_size = 1024

    def __init__(self, kernel: Kernel, points: Points, memory: int) -> None:
        self.kernel, self.points, self.memory = kernel, points, memory
        self.linear = isinstance(kernel, LinearKernel)
        # Each move of a coefficient costs a kernel row, and large working sets need fewer moves.
        fitting = math.isqrt(memory // (3 * points.centred.itemsize))
        large = 0 if self.linear else min(len(points) // 5, fitting, 7000)
        self.working_set = max(large, StoredMatrix.working_set)

    def part(self, rows: Array) -> KernelMatrix:
        points, memory = self.points, self.memory
        if len(rows) < len(points):  # they ascend, so otherwise these are the same
            points = points[rows]
            memory = max(memory - points.centred.nbytes, 0)
        size, columns = points.centred.shape
        capacity = min(memory // 2 // (size * points.centred.itemsize), size)
        if self.linear or columns <= CHEAP_COLUMNS or size <= self.direct_size or capacity < 16:
            return ComputedMatrix(self.kernel, points, memory)
        uncached = ComputedMatrix(self.kernel, points, memory // 2)
        return CachedMatrix(uncached, RowCache(self.kernel, points, capacity), np.arange(size))

    def can_be_stored(self) -> bool:
        return self.has_room_for(len(self.points))

    def has_room_for(self, size: int) -> bool:
        values = size**2 + StoredMatrix.for_solver(size)
        return values * self.points.centred.itemsize < self.memory

    def whole(self) -> StoredMatrix:
        return self._whole

    @cached_property
    def _whole(self) -> StoredMatrix:
        return StoredMatrix.compute(self.kernel, self.points)

    def block(self, rows: Array, columns: Array) -> Array:
        return kernel_block(self.kernel, self.points[rows], self.points[columns])

    def subtract(self, rows: Array, weights: Array, residual: Array, known: Array) -> None:
        chosen, weights = self.points[rows], weights.astype(self.points.centred.dtype)
        if self.linear:
            residual -= self.points.centred @ (weights @ chosen.centred)
            return
        wanted = np.delete(np.arange(len(residual)), known)

        def subtract_from(part: slice) -> None:
            others, total = self.points[wanted[part]], np.zeros(part.stop - part.start)
            for some in pieces(len(chosen), 256):
                total += weights[some] @ kernel_block(self.kernel, chosen[some], others)
            residual[wanted[part]] -= total

        parallel(subtract_from, pieces(len(wanted), 1024))


class StoredOnDemand(ComputedMatrix):
    """Stores the part that a solver asks for, and nothing of the held-out rows."""

    def part(self, rows: Array) -> StoredMatrix:
        return StoredMatrix.compute(self.kernel, self.points[rows])


class CachedMatrix:
    """uncached[index][:, index]. It shares with its parts the rows that have been needed."""

    def __init__(self, uncached: ComputedMatrix, cache: RowCache, index: Array) -> None:
        self.uncached, self.cache, self.index = uncached, cache, index
        self.direct_size, self.working_set = uncached.direct_size, StoredMatrix.working_set

    def part(self, rows: Array) -> KernelMatrix:
        if self.cache.full and len(rows) > self.direct_size:  # more of the shorter rows will fit
            return self.uncached.part(self.index[rows])
        return CachedMatrix(self.uncached, self.cache, self.index[rows])

    def can_be_stored(self) -> bool:
        return self.uncached.has_room_for(len(self.index))

    def whole(self) -> StoredMatrix:
        return self._whole

    @cached_property
    def _whole(self) -> StoredMatrix:
        return StoredMatrix(self.cache.square(self.index))

    def block(self, rows: Array, columns: Array) -> Array:
        return self.uncached.block(self.index[rows], self.index[columns])

    def subtract(self, rows: Array, weights: Array, residual: Array, known: Array) -> None:
        for part in pieces(len(rows), len(self.cache.values) // 2):
            slots = self.cache.fetch(self.index[rows[part]])
            subtract_rows(self.cache.values, slots, self.index, weights[part], residual)
