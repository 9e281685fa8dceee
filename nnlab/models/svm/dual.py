"""The state of one dual problem; `smo` describes the problem itself."""

import math
from dataclasses import dataclass

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.models.svm.smo import survey


@dataclass
class Dual:
    """Each array has a value for each training row."""

    beta: Array
    residual: Array  # target - Kβ
    target: Array
    low: Array  # the bounds on β
    high: Array
    diagonal: Array  # of K
    epsilon: float

    def __post_init__(self) -> None:
        self.up, self.down = np.empty(len(self.beta)), np.empty(len(self.beta))
        self.survey()

    def __len__(self) -> int:
        return len(self.beta)

    def survey(self) -> None:
        """Measure how far β is from optimal. To be called after any change to β or the bounds."""
        self.gain, self.loss, self.norm = survey(
            self.beta,
            self.residual,
            self.low,
            self.high,
            self.diagonal,
            self.epsilon,
            self.up,
            self.down,
        )
        self.violation = self.gain - self.loss

    def part(self, rows: Array) -> "Dual":
        """The problem of these rows alone, with the others held fixed."""
        arrays = self.beta, self.residual, self.target, self.low, self.high, self.diagonal
        beta, residual, target, low, high, diagonal = (array[rows] for array in arrays)
        return Dual(beta, residual, target, low, high, diagonal, self.epsilon)

    def free(self) -> Array:
        """Which coefficients lie neither at a bound nor at zero."""
        return np.asarray((self.up == self.down) & (self.beta != 0))

    def at_bounds(self) -> bool:
        """Whether C limits any coefficient."""
        return bool(((self.beta != 0) & ~self.free()).any())

    def bias(self) -> float:
        total, count = free_gains(self.beta, self.residual, self.up, self.down)
        if count:
            return total / count
        # With one class alone, one side is unbounded, and that class always wins.
        limits = [limit for limit in (self.gain, self.loss) if math.isfinite(limit)]
        return sum(limits) / len(limits) if limits else 0.0

    def raise_cost(self, factor: float) -> None:
        """Multiply C. β is multiplied too if that lowers the objective, as a warm start."""
        self.low *= factor
        self.high *= factor
        curvature = self.beta @ (self.target - self.residual)
        slope = self.beta @ self.target - self.epsilon * np.abs(self.beta).sum()
        if slope > curvature * (1 + factor) / 2:
            self.beta *= factor
            self.residual[:] = self.target - factor * (self.target - self.residual)
        self.survey()


@compiled
def free_gains(beta: Array, residual: Array, up: Array, down: Array) -> tuple[float, int]:
    """Their sum and number. In NumPy this would take as long as solving a small dual."""
    total, count = 0.0, 0
    for k in range(len(beta)):
        if up[k] == down[k] and beta[k] != 0:
            total, count = total + residual[k] + up[k], count + 1
    return total, count
