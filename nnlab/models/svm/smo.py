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
from nnlab.core.arrays import Array

FLAT = 1e-12  # the curvature assumed where there is none, as between duplicate rows
INDEX_BITS = 0xFFFF  # so at most 65,536 rows


@compiled
def smo(
    matrix: Array,
    index: Array,
    rows: Array,
    slots: Array,
    state: Array,
    epsilon: float,
    tolerance: float,
    most_steps: int,
) -> int:
    """Improve a `Dual`'s state in place, and return the number of steps.

    K is matrix[index][:, index]. Its rows are copied into `rows` when first needed, and `slots`
    says where (-1: not yet; the last entry counts them).
    """
    beta, residual, up, down = state[0], state[1], state[2], state[3]
    low, high, diagonal = state[4], state[5], state[6]
    k_i = k_j = rows[0]
    for k in range(len(beta) if slots[-1] == 0 else 0):
        k_i[k] = 0  # the first pass takes a step of zero along it
    step = 0.0
    for steps in range(most_steps + 1):
        best, worst = np.int64(-(2**63)), np.int64(2**63 - 1)
        for k in range(len(beta)):
            residual[k] -= step * (np.float64(k_i[k]) - np.float64(k_j[k]))
            best = max(best, _ranked(residual[k] + up[k], k))
            worst = min(worst, _ranked(residual[k] + down[k], k))
        i, j = best & INDEX_BITS, worst & INDEX_BITS
        gain = residual[i] + up[i]
        if steps == most_steps or not gain - (residual[j] + down[j]) > tolerance:
            break

        k_i = rows[_fetch(matrix, index, rows, slots, i)]
        best, k_ii = np.int64(0), diagonal[i]
        for k in range(len(beta)):
            slope = max(gain - (residual[k] + down[k]), 0.0)
            curvature = max(k_ii + diagonal[k] - 2.0 * k_i[k], FLAT)
            best = max(best, _ranked(slope * slope / curvature, k))
        if best > INDEX_BITS:
            j = best & INDEX_BITS
        k_j = rows[_fetch(matrix, index, rows, slots, j)]

        # A coefficient also stops at zero, where ε ‖β‖₁ has its kink.
        top = 0.0 if beta[i] < 0 else high[i]
        bottom = 0.0 if beta[j] > 0 else low[j]
        curvature = max(k_ii + diagonal[j] - 2.0 * k_i[j], FLAT)
        room_i, room_j = top - beta[i], beta[j] - bottom
        step = min((gain - (residual[j] + down[j])) / curvature, min(room_i, room_j))
        beta[i] = top if step == room_i else beta[i] + step
        beta[j] = bottom if step == room_j else beta[j] - step
        up[i], down[i] = _offsets(beta[i], low[i], high[i], epsilon)
        up[j], down[j] = _offsets(beta[j], low[j], high[j], epsilon)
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
def _ranked(value: float, index: int) -> np.int64:
    """An integer that sorts like the value and ends in the index: argmax as one vector pass."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & (2**63 - 1))) & ~INDEX_BITS) | index


@compiled
def _fetch(matrix: Array, index: Array, rows: Array, slots: Array, i: np.int64) -> int:
    if slots[i] < 0:
        slots[i] = slots[-1]
        slots[-1] += 1
        source, target = matrix[index[i]], rows[slots[i]]
        for k in range(len(index)):
            target[k] = source[np.uint64(index[k])]
    return int(slots[i])
