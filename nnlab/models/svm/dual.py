"""The state of one dual problem; `smo` describes the problem itself."""

from typing import Self

import numpy as np

from nnlab.core.arrays import Array
from nnlab.models.svm.smo import survey


class Dual:
    def __init__(self, state: Array, epsilon: float) -> None:
        self.state, self.epsilon = state, epsilon
        self.beta, self.residual, self.up, self.down = state[:4]
        self.low, self.high, self.diagonal, self.target = state[4:]
        self.survey()

    @classmethod
    def at_zero(cls, target: Array, low: Array, high: Array, diagonal: Array, eps: float) -> Self:
        zeros = np.zeros(len(target))
        return cls(np.array([zeros, target, zeros, zeros, low, high, diagonal, target]), eps)

    def __len__(self) -> int:
        return len(self.beta)

    def survey(self) -> None:
        """To be called after any change to β or the bounds."""
        self.gain, self.loss, self.length = survey(self.state, self.epsilon)
        self.violation = self.gain - self.loss

    def part(self, rows: Array) -> "Dual":
        """The problem of these rows alone, with the others held fixed."""
        return Dual(self.state.take(rows, axis=1), self.epsilon)

    def free(self) -> Array:
        """Which coefficients lie neither at a bound nor at zero."""
        return np.asarray((self.up == self.down) & (self.beta != 0))

    def at_bounds(self) -> bool:
        """Whether C limits any coefficient."""
        return bool(((self.beta != 0) & ~self.free()).any())

    def bias(self) -> float:
        free = self.free()
        if count := np.count_nonzero(free):
            return float((self.residual[free] + self.up[free]).sum() / count)
        # With one class alone, one side is unbounded, and that class always wins.
        limits = [limit for limit in (self.gain, self.loss) if np.isfinite(limit)]
        return sum(limits) / len(limits) if limits else 0.0

    def widen(self, factor: float) -> None:
        """Multiply C. The solution so far, stretched if that pays, is the next one's start."""
        self.state[4:6] *= factor
        curvature = self.beta @ (self.target - self.residual)
        slope = self.beta @ self.target - self.epsilon * np.abs(self.beta).sum()
        if slope > curvature * (1 + factor) / 2:
            self.beta *= factor
            self.residual[:] = self.target - factor * (self.target - self.residual)
        self.survey()
