"""Newton steps on the free coefficients, for duals on which SMO converges slowly.

With a large C and a kernel of low rank, pairs of coefficients gain almost nothing a step. Moving
all free coefficients at once reaches their minimum, or the next bound, in one step.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.models.svm.dual import Dual
from nnlab.models.svm.matrices import KernelMatrix


def newton(matrix: KernelMatrix, dual: Dual, free: Array) -> None:
    kernel = matrix.block(free, free).astype(np.float64)
    size = len(free)
    # The ridge makes a singular kernel invertible; the last row and column keep Σβ = 0.
    scale = np.abs(kernel).max() or 1.0
    system = np.ones((size + 1, size + 1))
    system[:size, :size] = kernel / scale + 1e-9 * np.eye(size)
    system[size, size] = 0
    try:
        inverse = np.linalg.inv(system)[:size, :size].copy()
    except np.linalg.LinAlgError:
        return
    before = dual.beta[free]
    beta = before.copy()
    low, high = np.where(beta > 0, 0, dual.low[free]), np.where(beta < 0, 0, dual.high[free])
    _descend(kernel, inverse, beta, dual.residual[free] + dual.up[free], low, high)
    dual.beta[free] = beta
    matrix.subtract(free, beta - before, dual.residual, known=free[:0])
    dual.survey()


@compiled
def _descend(
    kernel: Array, inverse: Array, beta: Array, gain: Array, low: Array, high: Array
) -> None:
    """Follow the Newton direction; fix the coefficient that meets a bound; repeat."""
    size = len(beta)
    moving, direction, k_direction = np.ones(size), np.zeros(size), np.zeros(size)
    for left in range(size, 1, -1):
        _multiply(inverse, gain, direction)
        total = 0.0
        for i in range(size):
            total += direction[i] * moving[i]
        for i in range(size):
            direction[i] = (direction[i] - total / left) * moving[i]
        _multiply(kernel, direction, k_direction)

        # An exact line search: rounding in `inverse` can slow the descent but not undo it.
        slope, curvature = 0.0, 0.0
        for i in range(size):
            slope += gain[i] * direction[i]
            curvature += k_direction[i] * direction[i]
        if not slope > 0:
            return
        step, stopped = slope / curvature if curvature > 0 else np.inf, -1
        for i in range(size):
            if direction[i] != 0:
                room = ((high[i] if direction[i] > 0 else low[i]) - beta[i]) / direction[i]
                if room < step:
                    step, stopped = room, i
        for i in range(size):
            beta[i] = min(max(beta[i] + step * direction[i], low[i]), high[i])
            gain[i] -= step * k_direction[i]
        if stopped < 0:
            return

        beta[stopped] = high[stopped] if direction[stopped] > 0 else low[stopped]
        moving[stopped] = 0
        for i in range(size):
            k_direction[i] = inverse[stopped, i]
        for i in range(size):
            row, share = inverse[i], k_direction[i] / k_direction[stopped]
            for j in range(size):
                row[j] -= share * k_direction[j]


@compiled
def _multiply(matrix: Array, vector: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        out[i] = total
