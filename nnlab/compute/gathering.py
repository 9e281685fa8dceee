"""Copying chosen rows and columns out of a matrix that is too large for the cache."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.simd import prefetch
from nnlab.core.arrays import Array

STRIDE = 8  # columns that lie this close in the list mostly share a cache line


@compiled
def gather_row(row: Array, columns: Array, out: Array) -> None:
    """out = row[columns]. Asked for all at once, the cache lines arrive side by side."""
    for j in range(0, len(columns), STRIDE):
        prefetch(row, columns[j])
    for j in range(len(columns)):
        out[j] = row[np.uint64(columns[j])]


@compiled
def gather(values: Array, rows: Array, columns: Array, out: Array) -> None:
    """out = values[rows][:, columns]. While one row is copied, a later one is on its way."""
    whole = len(columns) - len(columns) % STRIDE
    for i in range(len(rows)):
        row, later, target = values[rows[i]], values[rows[min(i + 2, len(rows) - 1)]], out[i]
        for first in range(0, whole, STRIDE):
            prefetch(later, columns[first])
            for k in range(STRIDE):
                j = np.uint64(first + k)
                target[j] = row[np.uint64(columns[j])]
        for rest in range(whole, len(columns)):
            target[rest] = row[columns[rest]]
