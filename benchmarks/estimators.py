"""A script's `fit` and `predict`, with nnlab's estimator in the place of scikit-learn's."""

import importlib
import warnings
from functools import partial

from benchmarks import peers
from benchmarks.harness import race
from benchmarks.inputs import curve, few, images, table


def run():
    three = table(150, 4, [1 / 3] * 3, 4)
    yield cell("SVMClassifier, 150 rows, 100 times", "SVMClassifier", "svm.SVC", three, 1, 100)
    yield cell(
        "SVMRegressor, 150 rows, 100 times", "SVMRegressor", "svm.SVR", curve(150, 5), 1, 100
    )
    x, y, x_test, y_test = images("mnist.small")
    digits = x / 255, y, x_test / 255, y_test
    ten = table(150, 64, [1 / 10] * 10, 8)
    yield cell(
        "SVMClassifier, 150 rows of 10 classes, 50 times", "SVMClassifier", "svm.SVC", ten, 1, 50
    )
    yield cell("SVMClassifier, 4,000 digits", "SVMClassifier", "svm.SVC", digits, 5)
    yield cell("SVMRegressor, 5,000 × 10", "SVMRegressor", "svm.SVR", curve(5000, 10), 2)
    yield cell(
        "NetworkClassifier, 4,000 digits, 20 epochs",
        "NetworkClassifier",
        "neural_network.MLPClassifier",
        digits,
        2,
        max_iter=20,
        random_state=0,
    )


def cell(name: str, ours: str, theirs: str, data, target: float, times: int = 1, **settings):
    return race(
        name,
        partial(lap, f"nnlab.estimators.{ours}", settings, times),
        {peers.PLAIN: partial(lap, f"sklearn.{theirs}", settings, times)},
        target=target,
        given=data,
        warm_up=few(data, 1000),
    )


def lap(estimator: str, settings: dict, times: int, x, y, x_test, y_test) -> float:
    module, _, name = estimator.rpartition(".")
    kind = getattr(importlib.import_module(module), name)
    with warnings.catch_warnings(action="ignore"):  # that a few epochs do not converge
        for _ in range(times):
            predicted = kind(**settings).fit(x, y).predict(x_test)
    return peers.score(predicted, y_test)
