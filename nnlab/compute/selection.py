"""The two searches in each step of SMO, which `models/svm/smo.py` explains.

Each is one pass without branches. k_i and k_j are given as K and their row numbers, since making
views of them would take a third of a small problem's step. The other arrays are `aligned_rows`.
`up` is -∞ and `down` +∞ in their padding, and `numbers` counts 0, 1, 2... in their element type.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.memory import CACHE_LINE
from nnlab.compute.simd import (
    LANES,
    greatest,
    if_greater,
    larger,
    load,
    prefetch,
    vectors,
    where_equal,
    zeros,
)
from nnlab.core.arrays import Array

AHEAD = 24 * LANES  # a row that SMO has just chosen comes from memory, and is asked for early
FLAT = 1e-12  # the curvature assumed where there is none, as between duplicate rows


@compiled
def aligned_rows(count: int, length: int, dtype: np.dtype[np.floating]) -> Array:
    """Room for rows, each padded to whole vectors. A load across two cache lines costs double."""
    padded = LANES * -(-length // LANES)
    room = np.empty(count * padded + LANES, dtype)
    start = -np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize
    return room[start : start + count * padded].reshape(count, padded)


@compiled
def most_violating(
    residual: Array, step: float, K: Array, row_i: int, row_j: int, up: Array, numbers: Array
) -> tuple[int, float]:
    """First residual -= step (k_i - k_j). Then argmax(residual + up), and that maximum."""
    where = zeros(residual, LANES)
    best, number = where - np.inf, load(numbers, (0,), LANES)
    residuals, ups = vectors(residual), vectors(up)
    for at, k in enumerate(range(0, len(residual), LANES)):
        prefetch(K, row_j * K.shape[1] + k + AHEAD)
        k_i, k_j = load(K, (row_i, k), LANES), load(K, (row_j, k), LANES)
        residuals[at] = moved = residuals[at] - step * (k_i - k_j)
        gains = moved + ups[at]
        where = if_greater((gains, best, number, where))
        best, number = larger((gains, best)), number + LANES
    gain = greatest(best)
    return int(greatest(where_equal((best, gain, where)))), gain


@compiled
def best_partner(
    i: int,
    gain: float,
    K: Array,
    row_i: int,
    residual: Array,
    down: Array,
    diagonal: Array,
    numbers: Array,
) -> tuple[int, float]:
    """argmax(slope² / curvature), or -1 if that is 0 everywhere; and max(slope). Here

    slope = max(gain - residual - down, 0),  curvature = max(diagonal[i] + diagonal - 2 k_i, FLAT).
    """
    best = where = steepest = zeros(residual, LANES)
    k_ii, number = diagonal[i], load(numbers, (0,), LANES)
    residuals, downs, diagonals = vectors(residual), vectors(down), vectors(diagonal)
    for at, k in enumerate(range(0, len(residual), LANES)):
        slope = larger((gain - residuals[at] - downs[at], 0.0))
        prefetch(K, row_i * K.shape[1] + k + AHEAD)
        k_i = load(K, (row_i, k), LANES)
        curvature = larger((k_ii + diagonals[at] - 2.0 * k_i, FLAT))
        drop = slope * slope / curvature
        where = if_greater((drop, best, number, where))
        best, steepest, number = larger((drop, best)), larger((slope, steepest)), number + LANES
    deepest = greatest(best)
    j = int(greatest(where_equal((best, deepest, where)))) if deepest > 0 else -1
    return j, greatest(steepest)
