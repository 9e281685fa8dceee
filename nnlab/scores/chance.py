"""How much of a score could be the luck of the rows."""

import math

import numpy as np

from nnlab.core.arrays import Array
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.registry import METRICS
from nnlab.scores.scored import Scored

Z_95 = 1.959963984540054  # the normal distribution's 97.5% quantile
BLOCKS = 20  # of the jackknife


def accuracy_interval(scored: Scored) -> tuple[float, float]:
    """Wilson's 95% interval. Grouped rows count as the independent rows that they are worth."""
    right = scored.truth == scored.y
    share, n = float(right.mean()), float(len(right))
    if scored.groups is not None:
        group = np.unique(scored.groups, return_inverse=True)[1]
        count, variance = group.max() + 1, np.sum(np.bincount(group, right - share) ** 2) / n**2
        n = min(max(share * (1 - share) / variance, count), n) if variance > 1e-15 else count
    return wilson_interval(share, float(n))


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt((share * (1 - share) + pull / 4) / n) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def verdict(model: Scored, rival: Scored, metric: str) -> str:
    """`better` by over two standard errors, `unclear` if ahead by less, or else `no better`.

    The error is the jackknife's: it leaves out one block of rows at a time, each of whole groups.
    """
    sign = 1 if METRICS[metric].higher_is_better else -1

    def lead(rows: Array | slice) -> float:
        return sign * (FORMULAS[metric](model.take(rows)) - FORMULAS[metric](rival.take(rows)))

    whole = lead(slice(None))
    if not whole > 1e-9 * abs(FORMULAS[metric](rival)):
        return "no better"
    groups = np.arange(len(model)) if model.groups is None else model.groups
    group = np.unique(groups, return_inverse=True)[1]
    block = np.random.default_rng(0).permutation(group.max() + 1)[group] % BLOCKS
    one_class = model.are_classes and not np.ptp(model.truth)  # a constant answer can be perfect
    if one_class or not (others := int(block.max())):
        return "unclear"
    leads = [lead(np.flatnonzero(block != left_out)) for left_out in range(others + 1)]
    return "better" if whole > 2 * math.sqrt(others * np.var(leads)) else "unclear"


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the counts of rows that only one of two models gets right.

    If the models are equally good, each such row is a toss of a fair coin.
    """
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def paired_t(differences: Array) -> float:
    """The two-sided p of Student's test that the differences have mean zero."""
    from scipy.special import stdtr

    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(n)
    return 2 * float(stdtr(n - 1, -abs(differences.mean()) / error)) if error else 0.0
