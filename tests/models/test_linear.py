import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from nnlab.models.linear import fit_ridge
from nnlab.models.linear_descent import descend_to_ridge
from nnlab.models.network.architecture import build_network
from nnlab.models.network.optimizers import AdamW, Sgd


def noisy_plane(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    return x, x @ random.normal(size=(columns, 2)) * 100 + random.normal(500, 10, (rows, 2))


def descend(x, y, ridge, **options):
    start = build_network(x.shape[1:], y.shape[1], random=np.random.default_rng(0))
    options = {"optimizer": Sgd(), "batch_size": len(x)} | options
    return descend_to_ridge(start, x, y, ridge, **options)


@given(st.integers(2, 30), st.integers(1, 30), st.sampled_from([1e-7, 0.1, 100]), st.booleans())
def test_ridge_agrees_with_scikit_learn_tall_or_wide(rows, columns, ridge, weighted):
    x, y = noisy_plane(rows, columns)
    sample_weight = np.linspace(0.1, 5, rows) if weighted else None
    ours = fit_ridge(x, y, ridge, sample_weight=sample_weight)
    theirs = Ridge(ridge, solver="svd").fit(x, y, sample_weight)
    assert_allclose(ours.weights, theirs.coef_.T, atol=1e-4)
    assert_allclose(ours.intercept, theirs.intercept_, atol=1e-4)


@pytest.mark.parametrize("rows", [4, 50])
def test_collinear_columns_give_the_minimum_norm_answer(rows):
    x, y = noisy_plane(rows, 3)
    x = np.column_stack([x, 2 * x[:, 0], x[:, 1] - x[:, 2], np.full(rows, 0.1)])
    expected = np.linalg.pinv(x - x.mean(axis=0), rcond=1e-10) @ (y - y.mean(axis=0))
    assert_allclose(fit_ridge(x, y).weights, expected, atol=1e-8)


def test_a_tiny_column_is_not_taken_for_a_collinear_one():
    x, _ = noisy_plane(30, 2)
    x *= [1e-12, 1e9]
    assert_allclose(fit_ridge(x, x @ [3e12, 2e-9]).weights, [[3e12], [2e-9]])


@pytest.mark.parametrize("ridge", [0, 20])
@pytest.mark.parametrize("sample_weight", [None, np.linspace(1, 9, 100)])
def test_gradient_descent_reaches_the_closed_form(ridge, sample_weight):
    x, y = noisy_plane(100, 4)
    exact = fit_ridge(x, y, ridge, sample_weight=sample_weight)
    descended, _ = descend(x, y, ridge, sample_weight=sample_weight, epochs=1000)
    assert_allclose(descended.weights, exact.weights, rtol=1e-8)
    assert_allclose(descended.intercept, exact.intercept, rtol=1e-8)


def test_the_error_falls_at_every_step():
    _, end = descend(*noisy_plane(100, 4), ridge=0, epochs=100)
    assert (np.diff([row["train_loss"] for row in end.history]) < 0).all()


def test_adamw_minimises_the_same_sum():
    x, y = noisy_plane(40, 3)
    ours, _ = descend(x, y, 20, optimizer=AdamW(0.05), schedule="linear", epochs=600)
    assert_allclose(ours.weights, Ridge(20).fit(x, y).coef_.T, atol=0.05)


@pytest.mark.parametrize("rows", [5, 1024, 9001])
@pytest.mark.parametrize("ridge", [0, 3.0])
def test_bytes_give_what_their_float64_values_do(rows, ridge):
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (rows, 8), np.uint8)
    # The largest sums that there can be, and collinear columns.
    x[:, 0], x[:, 1], x[:, 2], x[:, 3] = 0, 255, random.integers(0, 2, rows), x[:, 4]
    y = (x[:, 5] + 100.0 * x[:, 2] > 150).astype(int)
    ours, plain = fit_ridge(x, y, ridge), fit_ridge(x.astype(float), y, ridge)
    assert_allclose(ours.weights, plain.weights, atol=1e-9)
    assert_allclose(ours.intercept, plain.intercept, atol=1e-7)
