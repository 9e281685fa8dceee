"""How good predictions are."""

import math
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Task

Scores = dict[str, Any]  # `n`, then a value for each metric

HIGHER_IS_BETTER = {
    "accuracy": True,
    "balanced_accuracy": True,
    "macro_f1": True,
    "rmse": False,
    "mae": False,
    "r2": True,
}
Z_95 = 1.959963984540054  # the normal distribution's 97.5% quantile


def score(truth: Array, predicted: Array, task: Task, among: Array | None = None) -> Scores:
    """Score class indices (rows,), or values (rows, outputs), whose scores are averaged.

    A fold's R² is measured against the variance `among` the rows of all folds: its own few rows
    may hardly vary.
    """
    if task == "regression":
        by_output = output_scores(truth, predicted, among)
        return {"n": len(truth)} | {key: float(each.mean()) for key, each in by_output.items()}
    by_class = class_scores(truth, predicted, int(max(truth.max(), predicted.max())) + 1)
    return {
        "n": len(truth),
        "accuracy": float(np.mean(truth == predicted)),
        "balanced_accuracy": float(np.nanmean(by_class["recall"])),
        "macro_f1": float(np.nanmean(by_class["f1"])),
    }


def mean_scores(folds: list[Scores]) -> Scores | None:
    """The mean of each score over the folds, with `n` the rows of all of them."""
    if not folds:
        return None
    totals: dict[str, Any] = {key: math.fsum(fold[key] for fold in folds) for key in folds[0]}
    return {key: total / len(folds) for key, total in totals.items()} | {"n": int(totals["n"])}


def class_scores(truth: Array, predicted: Array, classes: int) -> dict[str, Array]:
    """Each class's row count, precision, recall and F1; NaN where there is nothing to count."""
    actual, called, right = (
        np.bincount(indices, minlength=classes)
        for indices in (truth, predicted, truth[truth == predicted])
    )
    with np.errstate(invalid="ignore"):
        return {
            "n": actual,
            "precision": right / called,
            "recall": right / actual,
            "f1": 2 * right / (actual + called),
        }


def output_scores(truth: Array, predicted: Array, among: Array | None = None) -> dict[str, Array]:
    """Each output's RMSE, MAE and R². A constant target has R² 1 if met exactly, else 0."""
    errors = np.subtract(predicted, truth, dtype=np.float64)
    squared = np.mean(errors**2, axis=0)
    among = truth if among is None else among
    varies = np.ptp(among, axis=0) > 0
    unexplained = np.divide(squared, among.var(axis=0), out=np.sign(squared), where=varies)
    return {"rmse": np.sqrt(squared), "mae": np.abs(errors).mean(axis=0), "r2": 1 - unexplained}


def confusion_matrix(truth: Array, predicted: Array, classes: int) -> Array:
    """Entry (i, j) counts the rows of class i that were predicted as class j."""
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def wilson_interval(share: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share observed among `n` rows."""
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt((share * (1 - share) + pull / 4) / n) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
