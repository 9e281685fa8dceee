"""Statistics for setting several models side by side."""

import numpy as np

from nnlab.core.arrays import Array
from nnlab.scores.chance import accuracy_interval
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.scored import Scored


def holm(p: Array) -> Array:
    """Each p corrected for the number of tests, by Holm's method.

    The chance that any of the corrected values falls below a level by luck is at most that level.
    """
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def score_interval(scored: Scored, metric: str) -> tuple[float, float]:
    """95%: Wilson's for accuracy, and else the bootstrap's, which draws whole groups of rows."""
    if metric == "accuracy":
        return accuracy_interval(scored)
    rows, random = np.arange(len(scored)), np.random.default_rng(0)
    group = scored.group_index()
    count, scores = group.max() + 1, []
    for _ in range(min(max(10**7 // len(rows), 200), 1000)):
        times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
        scores.append(FORMULAS[metric](scored.take(rows.repeat(times_drawn[group]))))
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)
