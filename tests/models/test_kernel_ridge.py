import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from nnlab.models.column_weights import next_column_weights
from nnlab.models.kernel_machine import weighted
from nnlab.models.kernel_ridge import fit_kernel_ridge, kernel_ridge_path, path_outputs
from nnlab.models.svm.kernels import KERNELS, LinearKernel, RbfKernel, median_gamma

FORMULAS = {
    "polynomial": lambda x, z: (1 + 0.1 * x @ z.T) ** 3,
    "rbf": lambda x, z: np.exp(-0.1 * cdist(x, z, "sqeuclidean")),
    "exponential": lambda x, z: np.exp(-0.1 * cdist(x, z)),
    "laplacian": lambda x, z: np.exp(-0.1 * cdist(x, z, "cityblock")),
}


def table(rows, columns=5, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows + 50, columns))
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.1 * random.normal(size=len(x))
    return x[:rows], y[:rows], x[rows:], random.uniform(0.5, 2, rows)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize(("rows", "error"), [(60, 1e-6), (900, 3e-3)])
@pytest.mark.parametrize("weigh", [False, True])
def test_a_path_gives_scikit_learns_answers(name, rows, error, weigh):
    x, y, new, weights = table(rows)
    weights, ridges, K = weights if weigh else None, [0.3, 0.03, 10], FORMULAS[name]
    models = kernel_ridge_path(x, y + 100, KERNELS[name](0.1), ridges, sample_weight=weights)
    assert models[0].coefficients.dtype == (np.float32 if rows == 900 else np.float64)
    mean = np.average(y, weights=weights)
    for ridge, model, outputs in zip(ridges, models, path_outputs(models, new), strict=True):
        peer = KernelRidge(ridge, kernel="precomputed").fit(K(x, x), y - mean, weights)
        assert_allclose(outputs[:, 0], peer.predict(K(new, x)) + mean + 100, atol=error)
        assert_allclose(model.outputs(new), outputs, atol=error)
        assert_allclose(model.training_outputs(y + 100, weights), model.outputs(x), atol=error)


def test_the_linear_kernel_on_classes_is_ridge_regression_of_indicators():
    x, y, new, _ = table(80)
    labels = np.digitize(y, [-0.5, 0.5])
    model = fit_kernel_ridge(x + 3, labels, LinearKernel(), 2.0, classes=4)
    expected = Ridge(2.0).fit(x + 3, np.eye(4)[labels]).predict(new)
    assert_allclose(model.outputs(new), expected, atol=1e-9)
    assert_array_equal(model.predict(new).y, expected.argmax(axis=1))


@pytest.mark.parametrize(("rows", "error"), [(300, 1e-5), (30_000, 2e-3)])
def test_centers_give_ridge_regression_on_nystroem_features(rows, error):
    x, y, new, weights = table(rows)
    features = Nystroem(gamma=0.3, n_components=120, random_state=0).fit(x)
    mean = np.average(y, weights=weights)
    peer = Ridge(0.1, fit_intercept=False).fit(features.transform(x), y - mean, weights)
    centers = features.component_indices_
    model = fit_kernel_ridge(x, y, RbfKernel(0.3), 0.1, centers=centers, sample_weight=weights)
    expected = peer.predict(features.transform(new)) + mean
    assert_allclose(model.outputs(new)[:, 0], expected, atol=error)


@given(
    name=st.sampled_from(["rbf", "exponential", "laplacian"]),
    distinct=st.integers(1, 8),
    copies=st.sampled_from([1, 3, 100]),
    ridge=st.sampled_from([0, 1e-30, 1e-9, 1e-6]),
    nystrom=st.booleans(),
)
def test_equal_rows_and_no_ridge_give_the_mean_of_their_targets(
    name, distinct, copies, ridge, nystrom
):
    x = table(distinct)[0]
    y = np.random.default_rng(1).normal(size=(copies, distinct))
    centers = np.arange(min(2, copies) * distinct) if nystrom else None
    rows = np.tile(x, (copies, 1))
    model = fit_kernel_ridge(rows, y.ravel(), KERNELS[name](0.5), ridge, centers=centers)
    assert_allclose(model.outputs(x)[:, 0], y.mean(axis=0), atol=0.02)


def test_threads_do_not_change_a_bit():
    x, y, _, _ = table(1500)
    one, three = (fit_kernel_ridge(x, y, threads=count).coefficients for count in (1, 3))
    assert_array_equal(one, three)


@pytest.mark.parametrize(
    ("name", "metric"),
    [("rbf", "sqeuclidean"), ("exponential", "euclidean"), ("laplacian", "cityblock")],
)
def test_the_median_ignores_equal_rows(name, metric):
    x = 1000 + table(30)[0]
    gamma = median_gamma(name, np.vstack([x, x, x]), 1.0)
    assert 1 / gamma == pytest.approx(np.median(pdist(x, metric)))
    assert median_gamma(name, np.ones((4, 2)), 1.0) == 1


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(60, 4), (12, 20)])
def test_column_weights_are_the_root_of_the_mean_outer_product_of_gradients(full, shape):
    x, y, _, _ = table(*shape)
    weights = None
    for _ in range(2):
        model = fit_kernel_ridge(weighted(x, weights)[:], y)
        ahead, behind = (
            np.hstack([model.outputs(weighted(x + h, weights)[:]) for h in step * np.eye(shape[1])])
            for step in (1e-3, -1e-3)
        )
        M = (ahead - behind).T @ (ahead - behind)
        weights = next_column_weights(x, y, weights, full=full)
        found, M = (weights @ weights.T, M) if full else (np.diag(weights**2), M * np.eye(len(M)))
        assert_allclose(found / found.trace(), M / M.trace(), atol=1e-4)
        assert weighted(x, weights)[:].var(axis=0).sum() == pytest.approx(x.var(axis=0).sum())


@pytest.mark.parametrize("full", [False, True])
def test_a_constant_target_leaves_the_columns_alone(full):
    assert_array_equal(next_column_weights(table(20)[0], np.ones(20), full=full), np.ones(5))


@pytest.mark.parametrize("classes", [False, True])
def test_a_long_path_takes_one_factor_and_agrees_with_separate_fits(classes, monkeypatch):
    x, y, new, _ = table(1400)
    y, ridges, kernel = (
        (y > 0).astype(int) if classes else y,
        [0.01, 0.03, 0.1, 0.3, 1],
        RbfKernel(1),
    )
    alone = [fit_kernel_ridge(x, y, kernel, ridge).outputs(new) for ridge in ridges[::2]]
    monkeypatch.delattr("nnlab.models.kernel_ridge._factorise")
    together = path_outputs(kernel_ridge_path(x, y, kernel, ridges), new)
    assert_allclose(together[::2], alone, atol=2e-3)


def test_class_scores_are_the_logarithms_of_outputs_well_above_zero():
    x, y = np.eye(4), np.arange(4)
    outputs = np.array([[0.8, 0.4, 0.0, -9.0]])
    scores = fit_kernel_ridge(x, y).answers(outputs).class_scores[0]
    assert scores[0] - scores[1] == pytest.approx(np.log(2), abs=1e-4)
    assert scores[1] > scores[2] > scores[3] > -np.inf


def test_the_laplacian_kernel_keeps_the_differences_of_large_numbers():
    x = np.random.default_rng(0).uniform(0, 100, (1500, 2))
    y, kernel = np.sin(x[:, 0] / 10), KERNELS["laplacian"](gamma=0.02)
    near, far = (fit_kernel_ridge(x + offset, y, kernel, 0.1) for offset in (0, 1.7e9))
    assert_allclose(far.outputs(x + 1.7e9), near.outputs(x), atol=1e-3)
