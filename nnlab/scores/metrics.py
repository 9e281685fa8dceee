"""How good predictions are. A metric that has nothing to count is NaN."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.scores.registry import METRICS
from nnlab.scores.scored import Scored

Scores = dict[str, Any]  # `n`, then a value for each metric
Formula = Callable[[Scored], float]

FORMULAS: dict[str, Formula] = {}


def score(scored: Scored) -> Scores:
    """Every metric that applies."""
    probabilities = scored.probabilities
    # Only the metrics of probabilities ask how many classes there are; the rest, whether any.
    classes = int(scored.are_classes) if probabilities is None else probabilities.shape[1]
    return {"n": len(scored)} | {
        name: FORMULAS[name](scored)
        for name, metric in METRICS.items()
        if metric.suits(classes) and not (metric.of_probabilities and probabilities is None)
    }


def formula(function: Formula) -> Formula:
    FORMULAS[function.__name__] = function
    return function


@formula
def accuracy(scored: Scored) -> float:
    return float(np.mean(scored.truth == scored.y))


@formula
def balanced_accuracy(scored: Scored) -> float:
    return _mean_of_known(by_class(scored)["recall"])


@formula
def macro_f1(scored: Scored) -> float:
    return _mean_of_known(by_class(scored)["f1"])


@formula
def log_loss(scored: Scored) -> float:
    """-log p(true class). A class that the model does not know has the least p that counts."""
    p, truth = _probabilities(scored), scored.truth
    known = truth < p.shape[1]
    of_truth = p[np.arange(len(p)), truth * known] * known
    return float(-np.log(np.maximum(of_truth, np.finfo(float).eps)).mean())


@formula
def roc_auc(scored: Scored) -> float:
    """The chance that a row of a class gets a higher probability of it than another row does."""
    p, areas = _probabilities(scored), []
    for label in range(p.shape[1]):
        own = np.sort(p[:, label].take(np.flatnonzero(scored.truth == label)))
        if 0 < len(own) < len(p):
            every = np.sort(p[:, label])
            rank = (every.searchsorted(own, "left") + every.searchsorted(own, "right")).mean() / 2
            areas.append((rank - len(own) / 2) / (len(p) - len(own)))  # Mann and Whitney's U
    return _mean_of_known(np.array(areas))


@formula
def average_precision(scored: Scored) -> float:
    """The precision at each threshold, weighted by the recall that it adds."""
    inside = scored.truth == scored.rare
    hits, alarms = hits_and_alarms(inside, _probabilities(scored)[:, scored.rare])
    if not hits[-1]:
        return math.nan
    return float(np.diff(hits, prepend=0) @ (hits / (hits + alarms)) / hits[-1])


@formula
def rmse(scored: Scored) -> float:
    return float(by_target(scored)["rmse"].mean())


@formula
def mae(scored: Scored) -> float:
    return float(by_target(scored)["mae"].mean())


@formula
def r2(scored: Scored) -> float:
    return float(by_target(scored)["r2"].mean())


def by_class(scored: Scored, classes: int = 0) -> dict[str, Array]:
    """Each class's row count, precision, recall and F1."""
    truth, y = scored.truth, scored.y
    classes = classes or int(max(truth.max(), y.max())) + 1
    actual, called, right = (
        np.bincount(indices, minlength=classes) for indices in (truth, y, truth[truth == y])
    )
    with np.errstate(invalid="ignore"):
        return {
            "n": actual,
            "precision": right / called,
            "recall": right / actual,
            "f1": 2 * right / (actual + called),
        }


def by_target(scored: Scored) -> dict[str, Array]:
    """Each target's RMSE, MAE and R². A constant target has R² 1 if met exactly, else 0."""
    errors = np.subtract(scored.y, scored.truth, dtype=np.float64)
    squared = np.mean(errors**2, axis=0)
    variance = target_variance(scored.truth) if scored.variance is None else scored.variance
    unexplained = np.divide(squared, variance, out=np.sign(squared), where=variance > 0)
    return {"rmse": np.sqrt(squared), "mae": np.abs(errors).mean(axis=0), "r2": 1 - unexplained}


def target_variance(y: Array) -> Array:
    return np.asarray((y - y[0]).var(axis=0))  # from the first row, a constant's is exactly 0


def confusion_matrix(scored: Scored, classes: int) -> Array:
    """Entry (i, j) counts the rows of class i that were predicted as class j."""
    cells = scored.truth.astype(np.int64) * classes + scored.y
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def hits_and_alarms(inside: Array, probability: Array) -> tuple[Array, Array]:
    """The true and the false positives at each threshold, from the highest down."""
    order = np.argsort(-probability)
    last_of_ties = np.flatnonzero(np.diff(probability[order], append=-1))
    hits = np.cumsum(inside[order])[last_of_ties]
    return hits, last_of_ties + 1 - hits


def _probabilities(scored: Scored) -> Array:
    assert scored.probabilities is not None
    return scored.probabilities


def _mean_of_known(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan
