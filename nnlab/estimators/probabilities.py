"""An SVM's probabilities, learnt by cross-validation when they are first wanted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.estimators.distinct import DistinctRows
from nnlab.models.svm.path import Solution
from nnlab.scores.calibration import Calibration, calibrate

FOLDS = 5


class LateCalibration:
    """Holds the training rows until `learn` has used them."""

    def __init__(
        self, rows: DistinctRows, classes: int, solve: Callable[..., list[Solution]], seed: Any
    ) -> None:
        """`solve` is `svm_path`, with all but its cache and split given."""
        self.classes, self.solve, self.seed = classes, solve, seed
        self.state: DistinctRows | Calibration = rows

    def learn(self) -> Calibration:
        state = self.state
        if isinstance(state, DistinctRows):
            state = self.state = self._cross_validate(state)
        return state

    def _cross_validate(self, rows: DistinctRows) -> Calibration:
        shares = np.bincount(rows.y, rows.weights, self.classes) / rows.weights.sum()
        folds = _folds(rows, check_random_state(self.seed))
        if not folds.any():  # all rows have the same x
            return Calibration(0.0, np.log(np.maximum(shares, 1e-12)))
        scores = np.empty((len(folds), self.classes), np.float32)
        with rows.kernel_cache(self.classes) as cache:
            for fold in np.unique(folds):
                split = Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
                scores[split.held_out] = self.solve(cache, split=split)[0].held_out.class_scores
        sample = _in_proportion(rows.weights)
        return calibrate(scores[sample], rows.y[sample], shares)


def _folds(rows: DistinctRows, random: np.random.RandomState) -> Array:
    """Each row's fold. Classes are spread evenly, and rows with the same x stay together."""
    _, first = np.unique(rows.inputs, return_index=True)
    order = np.lexsort((random.random(len(first)), rows.y[first]))
    return np.asarray((np.argsort(order) % FOLDS)[rows.inputs])


def _in_proportion(weights: Array) -> Array:
    """As many row numbers as there are rows, each about as often as its weight calls for."""
    ends = np.cumsum(weights) * (len(weights) / weights.sum())
    return np.searchsorted(ends, np.arange(len(weights)) + 0.5)
