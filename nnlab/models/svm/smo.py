"""Sequential minimal optimisation, with second-order selection (Fan, Chen and Lin, 2005).

One dual serves classes and regression. With one signed coefficient for each row, it is

    minimise  ½ βᵀKβ - tᵀβ + ε ‖β‖₁   subject to  low ≤ β ≤ high  and  Σβ = 0.

For two classes t = ±1, ε = 0 and β = tα; in regression t is the target and |β| ≤ C.

The residual r = t - Kβ says what a change gains: raising β[i] gains r[i] + up[i] for each unit,
and lowering β[j] loses r[j] + down[j]. `up` and `down` are ±ε, or ∓∞ at a bound, so the loops
need no branches. β is optimal when no gain exceeds any loss.
"""

import numpy as np

from nnlab.compute.gathering import gather, gather_row, subtract_weighted
from nnlab.compute.jit import compiled
from nnlab.compute.selection import FLAT, aligned_rows, best_partner, most_violating
from nnlab.core.arrays import Array

OVER_RELAXATION = 0.9  # below 1, every step still lowers the objective


@compiled
def smo(
    kernel: tuple[Array, Array, Array, Array],
    beta: Array,
    exact_residual: Array,
    low: Array,
    high: Array,
    diagonal: Array,
    epsilon: float,
    bias: float,
    tolerance: float,
    most_steps: int,
) -> int:
    """Improve β and its residual in place, and return the number of steps.

    `kernel` is `StoredMatrix.for_smo`. `bias` is an estimate, and need not be close.
    """
    matrix, index, fetched, slots = kernel
    size = len(beta)
    # Pairs are chosen on copies in the kernel's own precision. With the bias subtracted, the
    # residuals that matter are near zero, and so lose no digits.
    copies = aligned_rows(5, size, fetched.dtype)
    copies[:] = 0
    residual, up, down = copies[0], copies[1], copies[2]
    k_ii, numbers = copies[3], copies[4]
    beta_before = np.empty(size)
    for k in range(len(residual)):
        numbers[k], up[k], down[k] = k, -np.inf, np.inf
    for k in range(size):
        beta_before[k], residual[k], k_ii[k] = beta[k], exact_residual[k] - bias, diagonal[k]
        up[k], down[k] = _offsets(beta[k], low[k], high[k], epsilon)

    # Slots in `fetched`. The first pass multiplies slot 0 by a step of 0, so it must be finite.
    row_i, row_j, step = 0, 0, 0.0
    if slots[-1] == 0:
        _fetch(matrix, index, fetched, slots, 0)
    for steps in range(most_steps + 1):
        # Apply the last step to the residual, and find the β[i] that gains most by rising.
        i, gain = most_violating(residual, step, fetched, row_i, row_j, up, numbers)
        if steps == most_steps or not gain > -np.inf:
            break
        if slots[i] < 0:
            _fetch(matrix, index, fetched, slots, i)
        row_i = slots[i]

        # Find the β[j] whose fall, together with that rise, lowers the objective most.
        j, violation = best_partner(i, gain, fetched, row_i, residual, down, k_ii, numbers)
        if j < 0 or not violation > 0.99 * tolerance:
            break
        if slots[j] < 0:
            _fetch(matrix, index, fetched, slots, j)
        row_j = slots[j]

        # The minimum along that line. Going past it, more so for rows that are alike, saves steps.
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * fetched[row_i, j], FLAT)
        step = (gain - (residual[j] + down[j])) / curvature
        likeness = 1 - curvature / max(diagonal[i] + diagonal[j], curvature)
        step *= 1 + OVER_RELAXATION * likeness

        # Move both that far, or to a bound, or to 0, where ε ‖β‖₁ has a kink.
        top = 0.0 if beta[i] < 0 else high[i]
        bottom = 0.0 if beta[j] > 0 else low[j]
        room_i, room_j = top - beta[i], beta[j] - bottom
        step = min(step, min(room_i, room_j))
        beta[i] = top if step == room_i else beta[i] + step
        beta[j] = bottom if step == room_j else beta[j] - step
        up[i], down[i] = _offsets(beta[i], low[i], high[i], epsilon)
        up[j], down[j] = _offsets(beta[j], low[j], high[j], epsilon)

    # The float64 residual follows from the net change in β.
    rows, change, moved = np.empty(size, np.int64), np.empty(size), 0
    for k in range(size):
        rows[moved], change[moved] = slots[k], beta[k] - beta_before[k]
        moved += beta[k] != beta_before[k]
    subtract_weighted(fetched, rows[:moved], 0, change, exact_residual)
    return steps


@compiled
def survey(
    beta: Array,
    residual: Array,
    low: Array,
    high: Array,
    diagonal: Array,
    epsilon: float,
    up: Array,
    down: Array,
) -> tuple[float, float, float, float, bool]:
    """Fill `up` and `down`, and return what `Dual.survey` keeps."""
    gain, loss, squares, free_gains, free, used = -np.inf, np.inf, 0.0, 0.0, 0, 0
    for k in range(len(beta)):
        up[k], down[k] = _offsets(beta[k], low[k], high[k], epsilon)
        gain, loss = max(gain, residual[k] + up[k]), min(loss, residual[k] + down[k])
        squares += beta[k] * beta[k] * abs(diagonal[k])
        is_free = (up[k] == down[k]) & (beta[k] != 0)
        free_gains += residual[k] + up[k] if is_free else 0.0
        free, used = free + is_free, used + (beta[k] != 0)
    if free:
        bias = free_gains / free
    elif np.isfinite(gain) and np.isfinite(loss):
        bias = (gain + loss) / 2
    else:  # with one class alone, one side is unbounded, and that class always wins
        bias = gain if np.isfinite(gain) else loss if np.isfinite(loss) else 0.0
    return gain, loss, np.sqrt(squares), bias, used > free


@compiled
def warm_start(beta: Array, residual: Array, target: Array, epsilon: float, factor: float) -> None:
    """When C grows by this factor, β is multiplied by it too if that lowers the objective."""
    curvature = slope = 0.0
    for k in range(len(beta)):
        curvature += beta[k] * (target[k] - residual[k])
        slope += beta[k] * target[k] - epsilon * abs(beta[k])
    if slope > curvature * (1 + factor) / 2:
        for k in range(len(beta)):
            beta[k] *= factor
            residual[k] = target[k] - factor * (target[k] - residual[k])


@compiled
def _offsets(beta: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    """Minus the slope of ε |β|, just above β and just below it; infinite past a bound."""
    up = -np.inf if beta >= high else (epsilon if beta < 0 else -epsilon)
    down = np.inf if beta <= low else (-epsilon if beta > 0 else epsilon)
    return up, down


@compiled
def _fetch(matrix: Array, index: Array, fetched: Array, slots: Array, i: int) -> None:
    """Copy K[i] to the next free row of `fetched`."""
    slots[i] = slots[-1]
    slots[-1] += 1
    gather_row(matrix[index[i]], index, fetched[slots[i]])
    fetched[slots[i], len(index) :] = 0


@compiled
def fetch_all(kernel: tuple[Array, Array, Array, Array]) -> None:
    """Before SMO, if it will use most rows: taken in order, they can be asked for early."""
    matrix, index, fetched, slots = kernel
    if slots[-1] == 0:
        gather(matrix, index, index, fetched)
        for i in range(len(index)):
            slots[i], fetched[i, len(index) :] = i, 0
        slots[-1] = len(index)
