"""The state of one dual problem; `smo` describes the problem itself."""

from dataclasses import dataclass

import numpy as np

from nnlab.core.arrays import Array
from nnlab.models.svm.smo import survey, warm_start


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
        """Measure how far β is from optimal. To be called after any change to β or the bounds.

        `gain` is the greatest gain and `loss` the least loss. `norm` is √Σ β[k]² K[k, k], and
        `at_bounds` says whether C limits any coefficient.
        """
        self.gain, self.loss, self.norm, self.bias, self.at_bounds = survey(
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

    def part(self, rows: Array) -> Dual:
        """The problem of these rows alone, with the others held fixed."""
        arrays = self.beta, self.residual, self.target, self.low, self.high, self.diagonal
        beta, residual, target, low, high, diagonal = (array[rows] for array in arrays)
        return Dual(beta, residual, target, low, high, diagonal, self.epsilon)

    def free(self) -> Array:
        """Which coefficients lie neither at a bound nor at zero."""
        return np.asarray((self.up == self.down) & (self.beta != 0))

    def raise_cost(self, factor: float) -> None:
        """Multiply C."""
        self.low *= factor
        self.high *= factor
        warm_start(self.beta, self.residual, self.target, self.epsilon, factor)
        self.survey()
