import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from nnlab.models.logistic import fit_logistic, logistic_path


def table(rows, columns, classes, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    scores = 2 * x @ random.normal(size=(columns, classes)) / np.sqrt(columns)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return x * random.uniform(0.3, 3, columns) + 2, y, random.uniform(0.5, 2, rows)


@pytest.mark.parametrize(
    "shape",
    [
        (150, 4, 2),
        (150, 4, 3),
        (40_000, 6, 2),
        (40_000, 6, 3),
        (400, 60, 6),
        (40, 300, 2),
        (40, 300, 3),
    ],
)
def test_a_path_gives_scikit_learns_answers(shape):
    x, y, weights = table(*shape)
    ridges = [1.0, 30.0, 0.1]
    for ridge, model in zip(
        ridges, logistic_path(x, y, ridges, sample_weight=weights, tolerance=1e-8), strict=True
    ):
        peer = LogisticRegression(alpha=ridge, solver="newton-cg", tol=1e-9).fit(x, y, weights)
        assert_allclose(model.outputs(x), peer.predict_proba(x), atol=1e-3)
        assert_allclose(model.weights.T[-len(peer.coef_) :], peer.coef_, atol=5e-3)


def test_without_a_penalty_a_binary_column_gets_the_log_odds_ratio():
    x, y = np.repeat([[0.0], [1.0]], 4, axis=0), np.array([0, 0, 0, 1, 0, 1, 1, 1])
    model = fit_logistic(x, y, 0.0, tolerance=1e-8)
    assert_allclose(model.weights, [[0, np.log(9)]], atol=1e-6)
    assert_allclose(model.intercept, [0, -np.log(3)], atol=1e-6)


@given(
    classes=st.integers(2, 12),
    columns=st.sampled_from([1, 3, 40]),
    unit=st.sampled_from([1e-2, 1, 1e6]),
    absent=st.integers(0, 1),
)
def test_separable_classes_and_repeated_columns_are_fitted(classes, columns, unit, absent):
    y = np.arange(3 * classes) % classes
    x = unit * np.tile(np.random.default_rng(0).normal(size=(classes, columns))[y], 2)
    model = fit_logistic(np.column_stack([x, np.eye(classes)[y]]), y, 0, classes=classes + absent)
    assert (
        model.outputs(np.column_stack([x, np.eye(classes)[y]]))[np.arange(len(y)), y].min() > 0.99
    )


def test_threads_do_not_change_a_bit():
    x, y, _ = table(40_000, 6, 3)
    assert_array_equal(*(fit_logistic(x, y, threads=count).weights for count in (1, 3)))
