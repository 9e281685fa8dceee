"""The two searches in each step of SMO, which `models/svm/smo.py` explains.

Each is one pass without branches. But for the kernel's rows, the arrays' length is `padded_length`
of the number of rows. `up` is -∞ and `down` +∞ in the padding, and `numbers` counts 0, 1, 2... in
their element type.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, greatest, if_greater, larger, load, store, where_equal, zeros
from nnlab.core.arrays import Array

FLAT = 1e-12  # the curvature assumed where there is none, as between duplicate rows


@compiled
def padded_length(rows: int) -> int:
    return LANES * -(-rows // LANES)


@compiled
def most_violating(
    residual: Array, step: float, k_i: Array, k_j: Array, up: Array, numbers: Array
) -> tuple[int, float]:
    """First residual -= step (k_i - k_j). Then argmax(residual + up), and that maximum."""
    where = zeros(residual, LANES)
    best = where - np.inf
    for k in range(0, len(residual), LANES):
        at = (k,)
        moved = load(residual, at, LANES) - step * (load(k_i, at, LANES) - load(k_j, at, LANES))
        store(residual, at, moved)
        gains = moved + load(up, at, LANES)
        where = if_greater((gains, best, load(numbers, at, LANES), where))
        best = larger((gains, best))
    gain = greatest(best)
    return int(greatest(where_equal((best, gain, where)))), gain


@compiled
def best_partner(
    i: int, gain: float, k_i: Array, residual: Array, down: Array, diagonal: Array, numbers: Array
) -> tuple[int, float]:
    """argmax(slope² / curvature), or -1 if that is 0 everywhere; and max(slope). Here

    slope = max(gain - residual - down, 0),  curvature = max(diagonal[i] + diagonal - 2 k_i, FLAT).
    """
    best = where = steepest = zeros(residual, LANES)
    k_ii = diagonal[i]
    for k in range(0, len(residual), LANES):
        at = (k,)
        slope = larger((gain - load(residual, at, LANES) - load(down, at, LANES), 0.0))
        curvature = larger((k_ii + load(diagonal, at, LANES) - 2.0 * load(k_i, at, LANES), FLAT))
        drop = slope * slope / curvature
        where = if_greater((drop, best, load(numbers, at, LANES), where))
        best, steepest = larger((drop, best)), larger((slope, steepest))
    deepest = greatest(best)
    j = int(greatest(where_equal((best, deepest, where)))) if deepest > 0 else -1
    return j, greatest(steepest)
