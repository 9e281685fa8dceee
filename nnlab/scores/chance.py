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
        group = scored.group_index()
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
    theirs = FORMULAS[metric](rival)
    lead = METRICS[metric].sign * (theirs - FORMULAS[metric](model))
    if not lead > 1e-9 * abs(theirs):
        return "no better"
    block = model.blocks(BLOCKS)
    one_class = model.are_classes and not np.ptp(model.truth)  # a constant answer can be perfect
    if one_class or not (others := int(block.max())):
        return "unclear"
    leads = without_each_block(model, metric, block) - without_each_block(rival, metric, block)
    return "better" if lead > 2 * math.sqrt(others * np.var(leads)) else "unclear"


def without_each_block(scored: Scored, metric: str, block: Array) -> Array:
    """A headline metric with each block of rows left out in turn. These need only sums."""
    blocks = int(block.max()) + 1

    def of_the_rest(terms: Array | None, kind: Array | int = 0, kinds: int = 1) -> Array:
        """(blocks, kinds): the sum of the terms outside each block, or else their count."""
        sums = np.bincount(block * kinds + kind, terms, blocks * kinds).reshape(blocks, kinds)
        return np.asarray((1 - np.eye(blocks)) @ sums)

    if metric == "rmse":
        squares = np.subtract(scored.y, scored.truth, dtype=np.float64) ** 2
        means = np.hstack([of_the_rest(each) for each in squares.T]) / of_the_rest(None)
        return np.asarray(np.sqrt(means).mean(axis=1))
    assert metric in {"accuracy", "balanced_accuracy"}
    kinds = (0, 1) if metric == "accuracy" else (scored.truth, int(scored.truth.max()) + 1)
    right, rows = of_the_rest(scored.truth == scored.y, *kinds), of_the_rest(None, *kinds)
    return np.asarray((right / np.maximum(rows, 1)).sum(axis=1) / (rows > 0).sum(axis=1))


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
