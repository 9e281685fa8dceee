"""Sequential minimal optimisation, with second-order selection (Fan, Chen and Lin, 2005).

One dual serves classes and regression. With one signed coefficient for each row, it is

    minimise  ½ βᵀKβ - tᵀβ + ε ‖β‖₁   subject to  low ≤ β ≤ high  and  Σβ = 0.

For two classes t = ±1, ε = 0 and β = tα; in regression t is the target and |β| ≤ C.

The residual r = t - Kβ says what a change gains: raising β[i] gains r[i] + up[i] for each unit,
and lowering β[j] loses r[j] + down[j]. `up` and `down` are ±ε, or ∓∞ at a bound, so the loops
need no branches. β is optimal when no gain exceeds any loss.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, greatest, if_greater, larger, load, store, where_equal, zeros
from nnlab.core.arrays import Array

FLAT = 1e-12  # the curvature assumed where there is none, as between duplicate rows


@compiled
def smo(
    matrix: Array,
    index: Array,
    rows: Array,
    slots: Array,
    state: Array,
    epsilon: float,
    bias: float,
    tolerance: float,
    most_steps: int,
) -> int:
    """Improve a `Dual`'s β and residuals in place, and return the number of steps.

    K is matrix[index][:, index]. Its rows are copied into `rows` when first needed, and `slots`
    says where (-1: not yet; the last entry counts them).
    """
    beta, low, high, diagonal = state[0], state[4], state[5], state[6]
    size, width = len(beta), rows.shape[1]
    # The steps are chosen in the kernel's own precision, on copies padded to whole vectors.
    # Measured from about the bias, the residuals that matter are near zero, and lose no digits.
    work = np.zeros((6, width), rows.dtype)
    residual, up, down, own, numbers, k_i = work[0], work[1], work[2], work[3], work[4], work[5]
    before = np.empty(size)
    for k in range(width):
        numbers[k], up[k], down[k] = k, -np.inf, np.inf
    for k in range(size):
        before[k], residual[k], own[k] = beta[k], state[1, k] - bias, diagonal[k]
        up[k], down[k] = state[2, k], state[3, k]

    k_j, step, none = k_i, 0.0, zeros(rows, LANES)
    for steps in range(most_steps + 1):
        # Take the last step, and find the i that gains most from rising.
        best, where = none - np.inf, none
        for k in range(0, width, LANES):
            at = (k,)
            moved = load(residual, at, LANES) - step * (load(k_i, at, LANES) - load(k_j, at, LANES))
            store(residual, at, moved)
            gains = moved + load(up, at, LANES)
            where = if_greater((gains, best, load(numbers, at, LANES), where))
            best = larger((gains, best))
        gain = greatest(best)
        if steps == most_steps or not gain > -np.inf:
            break
        i = int(greatest(where_equal((best, gain, where))))
        k_i = rows[_fetch(matrix, index, rows, slots, i)]

        # Find the j whose fall, together with that rise, lowers the objective most.
        best, where, steepest, k_ii = none, none, none, own[i]
        for k in range(0, width, LANES):
            at = (k,)
            slope = larger((gain - load(residual, at, LANES) - load(down, at, LANES), 0.0))
            bend = larger((k_ii + load(own, at, LANES) - 2.0 * load(k_i, at, LANES), FLAT))
            drop = slope * slope / bend
            where = if_greater((drop, best, load(numbers, at, LANES), where))
            best, steepest = larger((drop, best)), larger((slope, steepest))
        deepest = greatest(best)
        if not (greatest(steepest) > 0.99 * tolerance and deepest > 0):
            break
        j = int(greatest(where_equal((best, deepest, where))))
        k_j = rows[_fetch(matrix, index, rows, slots, j)]

        # A coefficient also stops at zero, where ε ‖β‖₁ has its kink.
        top = 0.0 if beta[i] < 0 else high[i]
        bottom = 0.0 if beta[j] > 0 else low[j]
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * k_i[j], FLAT)
        room_i, room_j = top - beta[i], beta[j] - bottom
        step = min((gain - (residual[j] + down[j])) / curvature, min(room_i, room_j))
        beta[i] = top if step == room_i else beta[i] + step
        beta[j] = bottom if step == room_j else beta[j] - step
        up[i], down[i] = _offsets(beta[i], low[i], high[i], epsilon)
        up[j], down[j] = _offsets(beta[j], low[j], high[j], epsilon)

    # The true residuals follow from the net change, in float64.
    exact = state[1]
    for i in range(size):
        change = beta[i] - before[i]
        if change != 0:
            row = rows[slots[i]]
            for k in range(size):
                exact[k] -= change * row[k]
    return steps


@compiled
def survey(state: Array, epsilon: float) -> tuple[float, float, float]:
    """Bring `up` and `down` in line with β. Return the greatest gain, the least loss, and the
    length of β weighted by the kernel's diagonal, which scales the effect of rounding."""
    beta, residual, up, down = state[0], state[1], state[2], state[3]
    gain, loss, weight = -np.inf, np.inf, 0.0
    for k in range(len(beta)):
        up[k], down[k] = _offsets(beta[k], state[4, k], state[5, k], epsilon)
        gain, loss = max(gain, residual[k] + up[k]), min(loss, residual[k] + down[k])
        weight += beta[k] * beta[k] * abs(state[6, k])
    return gain, loss, np.sqrt(weight)


@compiled
def _offsets(beta: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    up = -np.inf if beta >= high else (epsilon if beta < 0 else -epsilon)
    down = np.inf if beta <= low else (-epsilon if beta > 0 else epsilon)
    return up, down


@compiled
def _fetch(matrix: Array, index: Array, rows: Array, slots: Array, i: int) -> int:
    if slots[i] < 0:
        slots[i] = slots[-1]
        slots[-1] += 1
        source, target = matrix[index[i]], rows[slots[i]]
        for k in range(len(index)):
            target[k] = source[np.uint64(index[k])]
        for k in range(len(index), len(target)):
            target[k] = 0
    return int(slots[i])
