"""The SVM against LIBSVM, through scikit-learn."""

import _thread
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR

from nnlab.compute.threads import using_threads
from nnlab.config.models import Svm
from nnlab.core.dataset import Split
from nnlab.core.errors import RunError
from nnlab.models.base import Problem, Session
from nnlab.models.svm import learner, solver
from nnlab.models.svm.learner import SvmLearner
from nnlab.models.svm.matrices import Computed


def blobs(rows, columns, classes, seed=0, noise=1.0, shares=None):
    """The classes first appear in order, so that scikit-learn breaks ties as LIBSVM does."""
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.choice(classes, rows - classes, p=shares))
    return random.normal(size=(classes, columns))[y] + random.normal(0, noise, (rows, columns)), y


def fit_path(x, y, path, held_out=0, **problem):
    classes = tuple(map(str, range(y.max() + 1))) if y.ndim == 1 else ()
    split = Split(*np.split(np.arange(len(y)), [len(y) - held_out]))
    return SvmLearner(Problem(x, y, classes, **problem)).fit(path, split, Session())


def fit(x, y, memory=2**32, **settings):
    return fit_path(x, y, [Svm(**settings)], memory=memory)[0]


def libsvm(x, y, kernel="rbf", tolerance=1e-3, **settings):
    if kernel == "polynomial":
        kernel, settings = "poly", {"gamma": 1, "coef0": 1} | settings
    if kernel == "exponential":
        gamma = settings.pop("gamma")
        kernel = lambda a, b: np.exp(-gamma * cdist(a, b))  # noqa: E731
    settings = {"C": 10, "kernel": kernel, "tol": tolerance} | settings
    return SVC(decision_function_shape="ovo", **settings).fit(x, y)


def assert_agree(ours, theirs, x, atol=0.01):
    model = ours.model()
    values = theirs.decision_function(x)
    values = -values[:, None] if values.ndim == 1 else values
    assert np.ptp(values) > 0.1
    assert_allclose(model.outputs(x), values, atol=atol, rtol=atol)
    assert np.mean(model.answers(model.outputs(x)).y == theirs.predict(x)) > 0.99
    assert np.mean(ours.trained() == theirs.predict(x)) > 0.99
    assert ours.facts["support_vectors"] == pytest.approx(len(theirs.support_), rel=0.01, abs=2)
    assert ours.facts["converged"]


@given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 5),
    cost=st.sampled_from([0.3, 1, 30]),
    kernel=st.sampled_from(
        [
            {"kernel": "linear"},
            {"kernel": "polynomial", "degree": 2},
            {"kernel": "polynomial", "gamma": 0.1, "coef0": 0.5},
            {"kernel": "rbf"},
            {"kernel": "exponential", "gamma": 0.3},
        ]
    ),
)
def test_random_problems(seed, classes, cost, kernel):
    x, y = blobs(120, 5, classes, seed)
    settings = kernel | {"C": cost, "tolerance": 1e-6}
    assert_agree(fit(x, y, **settings), libsvm(x, y, **settings), x)


def test_26_classes():
    x, y = blobs(780, 8, 26)
    assert_agree(fit(x, y), libsvm(x, y), x)


@pytest.mark.parametrize("weights", [None, "balanced", {1: 7.0}])
def test_imbalance_and_class_weights(weights):
    x, y = blobs(600, 4, 3, shares=[0.9, 0.02, 0.08])
    by_name = {"1": 7.0} if isinstance(weights, dict) else weights
    assert_agree(fit(x, y, class_weight=by_name), libsvm(x, y, class_weight=weights), x)


@pytest.mark.parametrize("rows", [200, 3500])  # in float64, and large enough for float32
def test_unscaled_columns_far_from_zero(rows):
    x, y = blobs(rows, 4, 3)
    x = x * [1, 100, 1e3, 0.01] + [1e6, 0, 5e4, 3]
    assert_agree(fit(x, y, gamma=1e-6, C=1), libsvm(x, y, gamma=1e-6, C=1), x)


def test_overlapping_classes_at_a_huge_cost():
    x, y = blobs(300, 3, 2, noise=2)
    ours, theirs = fit(x, y, C=1e5, gamma=1e-3), libsvm(x, y, C=1e5, gamma=1e-3)
    # LIBSVM rounds its kernel to float32, which shows at this cost.
    assert np.mean(ours.trained() == theirs.predict(x)) > 0.98
    assert_optimal(ours, x, y, 1e5)


def assert_optimal(fitted, x, y, cost):
    """The Karush-Kuhn-Tucker conditions for two classes."""
    model = fitted.model()
    beta, sign = model.coefficients[:, 0].astype(float), np.where(y == 0, 1, -1)
    margins = sign * model.outputs(x)[:, 0]
    assert fitted.facts["converged"]
    assert abs(beta.sum()) < 1e-6 * cost
    assert np.sum(margins < 0.995) <= np.sum(np.abs(beta) >= cost * (1 - 1e-6))
    assert np.sum(margins > 1.005) <= len(y) - len(beta)


@pytest.mark.parametrize("rows", [400, 4000])
def test_the_linear_kernel_at_a_huge_cost_reaches_the_optimum(rows):
    x, y = blobs(rows, 10, 2, noise=3)
    assert_optimal(fit(x, y, kernel="linear", C=1e4), x, y, 1e4)


def test_duplicate_rows_with_opposite_labels():
    x, y = blobs(100, 3, 2)
    x, y = np.vstack([x, x[:30]]), np.append(y, 1 - y[:30])
    ours, theirs = fit(x, y, C=100, tolerance=1e-5), libsvm(x, y, C=100, tolerance=1e-5)
    assert_allclose(ours.model().outputs(x)[:, 0], -theirs.decision_function(x), atol=0.01)


def test_unscaled_polynomial_ends_and_says_if_it_did_not_converge():
    x, y = blobs(100, 3, 2, noise=2)
    fitted = fit(1e5 + 1e3 * x, y, kernel="polynomial")
    assert fitted.facts["converged"] or "scale: standard" in fitted.notes[0]
    assert np.isfinite(fitted.model().outputs(1e5 + 1e3 * x)).all()


def test_overflow_is_explained():
    x, y = blobs(50, 3, 2)
    with pytest.raises(RunError, match=r"overflow.*scale: standard"):
        fit(1e9 * x, y, kernel="polynomial", degree=40)


@pytest.mark.parametrize("degree", [16, 20])
def test_high_degrees_on_pixels_predict_as_in_float64(degree, digits, monkeypatch):
    x, y = digits[0][:1200] / np.float32(255), digits[1][:1200]
    path = [Svm(kernel="polynomial", degree=degree)]
    [ours] = fit_path(x, y, path, held_out=300)
    monkeypatch.setattr(learner, "WORTH_FLOAT32", np.inf)
    [exact] = fit_path(x.astype(float), y, path, held_out=300)
    assert_array_equal(ours.held_out.y, exact.held_out.y)
    assert (ours.trained() == y[:900]).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_regression_with_two_outputs(kernel):
    x, _ = blobs(300, 3, 2)
    y = np.stack([5000 + 300 * np.sin(x[:, 0]), x[:, 1] * x[:, 2] + x[:, 0]], axis=1)
    ours = fit(x, y, kernel=kernel, C=3, epsilon=0.2, tolerance=1e-5)
    for k, target in enumerate(y.T):
        unit = target.std()
        theirs = SVR(kernel=kernel, C=3 * unit, epsilon=0.2 * unit, tol=1e-6).fit(x, target)
        assert_allclose(ours.model().outputs(x)[:, k], theirs.predict(x), atol=0.003 * unit)
        assert_allclose(ours.trained()[:, k], theirs.predict(x), atol=0.003 * unit)


def test_a_constant_target_needs_no_support_vectors():
    x, _ = blobs(20, 2, 2)
    assert_allclose(fit(x, np.full((20, 1), 7.0)).model().outputs(x), 7)


def test_warm_starts_give_what_cold_starts_give():
    x, y = blobs(400, 6, 4, noise=1.5)
    path = [Svm(C=cost, tolerance=1e-6) for cost in (100, 0.1, 10, 1)]
    for settings, warm in zip(path, fit_path(x, y, path, held_out=100, many=True), strict=True):
        theirs = libsvm(x[:300], y[:300], C=settings.C, tolerance=1e-6)
        assert_agree(warm, theirs, x[:300])
        assert_array_equal(warm.held_out.y, theirs.predict(x[300:]))


@pytest.mark.parametrize(("columns", "kernel"), [(5, "rbf"), (60, "rbf"), (60, "linear")])
@pytest.mark.parametrize("classes", [2, 3])
def test_working_sets_give_the_whole_matrixs_answer(columns, kernel, classes, monkeypatch):
    monkeypatch.setattr(Computed, "direct_size", 128)
    monkeypatch.setattr(solver, "WORKING_SET", 64)
    x, y = blobs(700, columns, classes, noise=columns**0.5)
    settings = {"kernel": kernel, "C": 0.05 if kernel == "linear" else 2, "tolerance": 1e-5}
    assert_agree(fit(x, y, memory=500_000, **settings), libsvm(x, y, **settings), x)


def test_the_thread_count_changes_no_bit(digits):
    x, y = digits[0][:1500] / np.float32(255), digits[1][:1500]
    outputs = []
    for threads in (1, 3):
        with using_threads(threads):
            outputs.append(fit(x, y).model().outputs(x))
    assert_array_equal(*outputs)


def test_ctrl_c_ends_the_solver_on_every_thread(monkeypatch):
    x, y = blobs(300, 3, 3)
    calls, started, ended = [], threading.Barrier(2), threading.Semaphore(0)

    def endless_smo(*arguments):
        calls.append(None)
        if len(calls) <= 2 and started.wait(20) == 0:
            _thread.interrupt_main()
        return -1

    def walk(*arguments, walk=learner.CostPath._walk):
        try:
            walk(*arguments)
        finally:
            ended.release()

    monkeypatch.setattr(solver, "smo", endless_smo)
    monkeypatch.setattr(learner.CostPath, "_walk", walk)
    with pytest.raises(KeyboardInterrupt), using_threads(2):
        fit(x, y)
    assert ended.acquire(timeout=20) and ended.acquire(timeout=20)
