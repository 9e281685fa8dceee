"""The duals of many small classes, solved without returning to Python between them.

1,000 classes make half a million pairs, and a pair of a dozen rows takes SMO a few microseconds.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.models.svm.matrices import KernelMatrix
from nnlab.models.svm.smo import smo, survey

MANY_CLASSES = 5  # that are small; with fewer, the time saved would not repay compiling
SMALL_CLASS = 64  # rows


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
    a: int,
    layout: tuple[Array, Array],
    kernel: tuple[Array, Array, Array],
    weights: Array,
    costs: Array,
    order: Array,
    limits: tuple[float, float],
    results: tuple[Array, Array, Array, Array],
    first_pair: int,
) -> None:
    """Class `a` against each later small class, at the costs in this `order`.

    `layout` is the training rows and where each class starts among them. `kernel` is the diagonal,
    `within_classes`, and class `a` against all later rows. `limits` and `results` are `CostPath`'s.
    A pair that is large, slow or in doubt for rounding is not marked as solved.
    """
    (train, starts), (all_diagonal, within, across) = layout, kernel
    (tolerance, rounding), (coefficients, beaten, biases, solved) = limits, results
    first = starts[a + 1] - starts[a]
    K = np.empty((2 * SMALL_CLASS, 2 * SMALL_CLASS), within.dtype)
    for b in range(a + 1, len(starts) - 1):
        size = first + starts[b + 1] - starts[b]
        if not 0 < size - first <= SMALL_CLASS:
            continue
        rows, index, slots = np.empty(size, np.int64), np.arange(size), np.full(size + 1, -1)
        slots[-1] = 0
        state = np.zeros((7, size))
        beta, residual, low, high = state[0], state[1], state[2], state[3]
        diagonal, up, down = state[4], state[5], state[6]
        for i in range(size):
            start, end, own = (0, first, a) if i < first else (first, size, b)
            place = starts[own] + i - start
            rows[i], residual[i] = train[place], 1 if i < first else -1
            diagonal[i] = all_diagonal[rows[i]]
            for j in range(start, end):
                K[i, j] = within[place, j - start]
            for j in range(start):
                K[i, j] = K[j, i] = across[j, place - starts[a + 1]]
        fetched = np.empty((size, size), K.dtype)
        number, bias = first_pair + b - a - 1, 0.0
        solved[number] = True
        for step in order:
            for i in range(size):
                bound = costs[step] * weights[rows[i]]
                low[i], high[i] = (0.0, bound) if i < first else (-bound, 0.0)
            pair = K, index, fetched, slots
            smo(pair, beta, residual, low, high, diagonal, 0.0, bias, tolerance, 100 * size)
            gain, loss, norm, bias, _ = survey(beta, residual, low, high, diagonal, 0.0, up, down)
            if not (-np.inf < gain - loss <= tolerance and norm * rounding <= tolerance):
                solved[number] = False
                break
            biases[step, number] = bias
            for i in range(size):
                coefficients[rows[i], step, b - 1 if i < first else a] = beta[i]
                f = (1 if i < first else -1) - residual[i] + bias
                if (f > 0) != (i < first):
                    beaten[step, rows[i]] = True
