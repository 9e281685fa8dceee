"""Reading chosen rows and columns of a matrix that is too large for the cache."""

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


@compiled
def subtract_weighted(values: Array, rows: Array, first: int, weights: Array, out: Array) -> None:
    """out -= weights @ values[rows, first:]. Four rows at once share the passes over `out`."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):
        a, b = values[rows[i], first:], values[rows[i + 1], first:]
        c, d = values[rows[i + 2], first:], values[rows[i + 3], first:]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(len(out)):
            out[j] -= wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
    for i in range(whole, len(rows)):
        a, wa = values[rows[i], first:], weights[i]
        for j in range(len(out)):
            out[j] -= wa * a[j]
