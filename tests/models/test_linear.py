import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeClassifier

from nnlab.config.models import Linear
from nnlab.core.dataset import Split
from nnlab.models.base import Problem, Session
from nnlab.models.least_squares import LeastSquares
from nnlab.models.linear import LinearLearner


def fit(problem, **settings):
    split = Split(np.arange(len(problem.y)), np.arange(0))
    return LinearLearner(problem).fit([Linear(**settings)], split, Session())[0]


def noisy_plane(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    return x, x @ random.normal(size=(columns, 2)) * 100 + random.normal(500, 10, (rows, 2))


@given(st.integers(2, 30), st.integers(1, 30), st.sampled_from([1e-7, 0.1, 100]))
def test_ridge_agrees_with_scikit_learn_tall_or_wide(rows, columns, ridge):
    x, y = noisy_plane(rows, columns)
    weights, intercept = LeastSquares(x.__getitem__, y).solve(ridge)
    theirs = Ridge(ridge, solver="svd").fit(x, y)
    assert_allclose(weights, theirs.coef_.T, atol=1e-4)
    assert_allclose(intercept, theirs.intercept_, atol=1e-4)


@pytest.mark.parametrize("rows", [4, 50])
def test_collinear_columns_give_the_minimum_norm_answer(rows):
    x, y = noisy_plane(rows, 3)
    x = np.column_stack([x, 2 * x[:, 0], x[:, 1] - x[:, 2], np.full(rows, 0.1)])
    expected = np.linalg.pinv(x - x.mean(axis=0), rcond=1e-10) @ (y - y.mean(axis=0))
    assert_allclose(LeastSquares(x.__getitem__, y).solve(0)[0], expected, atol=1e-8)


def test_a_tiny_column_is_not_taken_for_a_collinear_one():
    x, _ = noisy_plane(30, 2)
    x *= [1e-12, 1e9]
    assert_allclose(LeastSquares(x.__getitem__, x @ [[3e12], [2e-9]]).solve(0)[0], [[3e12], [2e-9]])


@pytest.mark.parametrize("ridge", [0, 20])
def test_gradient_descent_reaches_the_closed_form(ridge):
    problem = Problem(*noisy_plane(100, 4))
    exact, descended = fit(problem, ridge=ridge), fit(problem, ridge=ridge, optimizer="sgd")
    assert_allclose(descended.model().weights, exact.model().weights, rtol=1e-8)
    assert_allclose(descended.model().intercept, exact.model().intercept, rtol=1e-8)


def test_the_error_falls_at_every_step():
    history = fit(Problem(*noisy_plane(100, 4)), optimizer="sgd", epochs=100).history
    assert (np.diff([row["train_loss"] for row in history]) < 0).all()


def test_classes_with_weights_agree_with_scikit_learn():
    x, y = noisy_plane(200, 4)
    y = np.digitize(y[:, 0], np.quantile(y[:, 0], [0.1, 0.8]))
    ours = fit(Problem(x, y, tuple("abc")), ridge=2, class_weight="balanced").model()
    theirs = RidgeClassifier(2, class_weight="balanced").fit(x, y)
    assert_allclose(2 * ours.outputs(x) - 1, theirs.decision_function(x), atol=1e-9)
