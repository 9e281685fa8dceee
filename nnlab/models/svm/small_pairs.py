"""The duals of many pairs of classes, solved without returning to Python.

1,000 classes make half a million pairs, and a pair of a dozen rows takes SMO a few microseconds.
Even with hundreds of rows to a pair, a sweep's threads would often wait for their turn in Python.
"""

from typing import NamedTuple

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.models.svm.matrices import KernelMatrix
from nnlab.models.svm.smo import fetch_all, smo, survey, warm_start

MANY_CLASSES = 5  # with fewer, the time saved would not repay compiling
SMALL_CLASS = 64  # rows
SMALL_PAIR = 1200  # rows; a larger one gains more by shrinking


class PathArrays(NamedTuple):
    """What `CostPath` knows, and the arrays that it fills."""

    diagonal: Array
    weights: Array
    costs: Array
    rising: Array
    tolerance: float
    rounding: float
    coefficients: Array
    beaten: Array
    bias: Array


@compiled
def solve_pair(
    path: PathArrays,
    number: int,
    kernel: tuple[Array, Array, Array, Array],
    rows: Array,
    target: Array,
    column: Array,
) -> bool:
    """A `Subproblem` at each cost. Gives up, with False, if it is slow or rounding might matter."""
    size, state = len(rows), np.zeros((7, len(rows)))
    beta, residual, low, high = state[0], state[1], state[2], state[3]
    diagonal, up, down = state[4], state[5], state[6]
    C, bias, most_steps = path.costs[path.rising[0]], 0.0, min(100 * size, 12 * size + 2000)
    for i in range(size):
        residual[i], diagonal[i] = target[i], path.diagonal[rows[i]]
        bound = C * path.weights[rows[i]]
        low[i], high[i] = (0.0, bound) if target[i] > 0 else (-bound, 0.0)
    fetch_all(kernel)
    for step in path.rising:
        factor, C = path.costs[step] / C, path.costs[step]
        warm_start(beta, residual, target, 0.0, factor)
        for i in range(size):  # by the same factor as β, which so stays exactly at its bounds
            low[i], high[i] = factor * low[i], factor * high[i]
        smo(kernel, beta, residual, low, high, diagonal, 0.0, bias, path.tolerance, most_steps)
        gain, loss, norm, bias, _ = survey(beta, residual, low, high, diagonal, 0.0, up, down)
        if not (-np.inf < gain - loss <= path.tolerance and norm * path.rounding <= path.tolerance):
            return False
        path.bias[step, number] = bias
        for i in range(size):
            path.coefficients[rows[i], step, column[i]] = beta[i]
            if (target[i] - residual[i] + bias > 0) != (target[i] > 0):
                path.beaten[step, rows[i]] = True
    return True


def within_classes(
    matrix: KernelMatrix, members: list[Array], dtype: np.dtype[np.floating]
) -> Array:
    """For each row of a small class, class after class: its kernel values with its own class."""
    blocks = [np.zeros((len(rows), SMALL_CLASS), dtype) for rows in members]
    for rows, block in zip(members, blocks, strict=True):
        if 0 < len(rows) <= SMALL_CLASS:
            block[:, : len(rows)] = matrix.block(rows, rows)
    return np.vstack(blocks)


@compiled
def solve_small_pairs(
    path: PathArrays,
    a: int,
    layout: tuple[Array, Array],
    kernel: tuple[Array, Array],
    solved: Array,
    first_pair: int,
) -> None:
    """Class `a` against each later small class. Each pair that is solved is marked so.

    `layout` is the training rows and where each class starts among them. `kernel` is
    `within_classes`, and class `a` against all later rows.
    """
    (train, starts), (within, across) = layout, kernel
    first = starts[a + 1] - starts[a]
    K = np.empty((2 * SMALL_CLASS, 2 * SMALL_CLASS), within.dtype)
    for b in range(a + 1, len(starts) - 1):
        size = first + starts[b + 1] - starts[b]
        if not 0 < size - first <= SMALL_CLASS:
            continue
        rows, column, target = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
        for i in range(size):
            start, end, own = (0, first, a) if i < first else (first, size, b)
            place = starts[own] + i - start
            rows[i] = train[place]
            target[i], column[i] = (1, b - 1) if i < first else (-1, a)
            for j in range(start, end):
                K[i, j] = within[place, j - start]
            for j in range(start):
                K[i, j] = K[j, i] = across[j, place - starts[a + 1]]
        slots = np.full(size + 1, -1)
        slots[-1] = 0
        pair = K, np.arange(size), np.empty((size, size), K.dtype), slots
        number = first_pair + b - a - 1
        solved[number] = solve_pair(path, number, pair, rows, target, column)
