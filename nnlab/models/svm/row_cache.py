"""Rows of a kernel matrix. When the cache is full, the least recently used are replaced."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.matrices import StoredMatrix
from nnlab.models.svm.points import Points, kernel_block


class RowCache:
    def __init__(self, kernel: Kernel, points: Points, capacity: int) -> None:
        self.kernel, self.points = kernel, points
        self.values = np.empty((capacity, len(points)), points.centred.dtype)  # paged in when used
        self.slot_of = np.full(len(points), -1)
        self.last_used = np.zeros(capacity, np.int64)
        self.clock = 0

    @property
    def full(self) -> bool:
        return bool(self.last_used.all())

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

    def square(self, rows: Array) -> Array:
        """K[rows][:, rows]. Only the values between two rows that are not held are computed."""
        slots = self.slot_of[rows]
        among_missing = StoredMatrix.compute(self.kernel, self.points[rows[slots < 0]]).values
        out = np.empty((len(rows), len(rows)), self.values.dtype)
        _assemble(self.values, slots, rows, among_missing, out)
        return out


@compiled
def _assemble(cached: Array, slots: Array, rows: Array, among_missing: Array, out: Array) -> None:
    held, missing = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
    for i in held:
        source = cached[slots[i]]
        for k in range(len(rows)):
            out[i, k] = source[np.uint64(rows[k])]
    for first in range(0, len(held), 64):  # by symmetry, in strips that stay in the cache
        for i in missing:
            for j in held[first : first + 64]:
                out[i, j] = out[j, i]
    for a, i in enumerate(missing):
        for b, j in enumerate(missing):
            out[i, j] = among_missing[a, b]
