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
    """out = values[rows][:, columns]"""
    for i in range(len(rows)):
        gather_row(values[rows[i]], columns, out[i])
