"""A category of many levels as a number: the mean target of each level (Micci-Barreca, 2001)."""

from dataclasses import dataclass

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

MOST_CLASSES = 8  # the commonest get a column each
FOLDS = 5


@dataclass(frozen=True)
class LevelMeans(Saved, tag="level_means"):
    column: int
    means: Array  # (levels + 1, targets), less the overall mean; the last row is for a missing cell

    @classmethod
    def of(cls, x: Array, column: int, levels: int, targets: Array) -> LevelMeans:
        """A level of n rows keeps n τ² / (n τ² + σ²) of its mean, and so a rare one little.

        σ² is the variance within levels, and τ² that between them, by the method of moments.
        """
        level, targets = _index(x[:, column], levels), targets - targets.mean(axis=0)
        n = np.bincount(level, minlength=levels + 1)[:, None]
        sums = np.column_stack([np.bincount(level, t, levels + 1) for t in targets.T])
        means, seen = sums / np.maximum(n, 1), np.count_nonzero(n)
        within = ((targets - means[level]) ** 2).sum(axis=0) / max(len(x) - seen, 1)
        between = np.maximum((n * means**2).sum(axis=0) - (seen - 1) * within, 0) / len(x)
        return cls(column, means * n * between / np.maximum(n * between + within, 1e-300))

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.means[_index(x[:, self.column], len(self.means) - 1)], x.dtype)

    def from_other_rows(self, x: Array, targets: Array, units: Array) -> Array:
        """For the training rows, whose own targets must not show in their inputs.

        Rows that share a unit get their means from the same folds.
        """
        fold = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
        means = np.zeros(targets.shape, x.dtype)
        for inside in (fold == number for number in range(FOLDS)):
            if not inside.all():
                others = self.of(x[~inside], self.column, len(self.means) - 1, targets[~inside])
                means[inside] = others(x[inside])
        return means


def targets_to_average(y: Array) -> Array:
    """(rows, targets): the values, or 0/1 columns of the commonest classes."""
    if y.ndim == 2:
        return y
    commonest = np.argsort(-np.bincount(y), kind="stable")
    return np.asarray(y[:, None] == commonest[: 1 if len(commonest) == 2 else MOST_CLASSES], float)


def _index(cells: Array, levels: int) -> Array:
    return np.where(cells < levels, cells, levels).astype(np.intp)  # NaN is not less
