"""The constant answer that a model has to beat."""

from dataclasses import replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.scores.scored import Scored

LOPSIDED = 0.7  # from this share of the commonest class, a constant answer looks accurate


def learn_baseline(y: Array, classes: int) -> Array:
    """The class shares or, without classes, the mean targets."""
    return np.asarray(np.bincount(y, minlength=classes) / len(y) if classes else y.mean(axis=0))


def constant_answer(like: Scored, baseline: Array) -> Scored:
    """The baseline's predictions for the same rows."""
    each_row = np.broadcast_to(baseline, (len(like), len(baseline)))
    if not like.are_classes:
        return replace(like, y=each_row)
    return replace(like, y=np.full(len(like), baseline.argmax()), probabilities=each_row)


def is_lopsided(shares: Array) -> bool:
    return bool(shares.max() >= LOPSIDED)


def headline_metric(baseline: Array, classes: int) -> str:
    """The score that says best how good the predictions are."""
    if not classes:
        return "rmse"
    return "balanced_accuracy" if is_lopsided(baseline) else "accuracy"
