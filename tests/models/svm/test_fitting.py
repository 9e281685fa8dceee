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

from nnlab.compute import whole
from nnlab.core.dataset import Split
from nnlab.models.svm import fitting, solver
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.computed import ComputedMatrix
from nnlab.models.svm.fitting import fit_svm, svm_path
from nnlab.models.svm.kernels import ExponentialKernel, LinearKernel, PolynomialKernel, RbfKernel
from nnlab.models.svm.matrices import StoredMatrix
from nnlab.models.svm.path import CostPath
from nnlab.models.svm.row_cache import RowCache


def gaussian_by_hand(x, z):
    return np.exp(-0.2 * cdist(x, z, "sqeuclidean"))


def blobs(rows, columns, classes, seed=0, noise=1.0, shares=None):
    """The classes first appear in order, so that scikit-learn breaks ties as LIBSVM does."""
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.choice(classes, rows - classes, p=shares))
    return random.normal(size=(classes, columns))[y] + random.normal(0, noise, (rows, columns)), y


def last_held_out(y, rows):
    return Split(*np.split(np.arange(len(y)), [len(y) - rows]))


def fit(x, y, kernel=None, C=10, *, memory=2**32, held_out=0, **options):
    cache = KernelCache(x, y, memory=memory)
    kernel = kernel or RbfKernel(cache.scale_gamma())
    return svm_path(cache, kernel, [C], last_held_out(y, held_out), **options)[0]


def libsvm(x, y, kernel="rbf", C=10, *, tolerance=1e-3, sample_weight=None):
    """It is given our kernel function, which test_kernels.py checks."""
    model = SVC(kernel=kernel, C=C, tol=tolerance, decision_function_shape="ovo")
    return model.fit(x, y, sample_weight)


def assert_agree(ours, theirs, x, atol=0.01):
    model = ours.machine()
    values = theirs.decision_function(x)
    values = -values[:, None] if values.ndim == 1 else values
    assert np.ptp(values) > 0.1
    assert_allclose(model.outputs(x), values, atol=atol, rtol=atol)
    assert np.mean(model.answers(model.outputs(x)).y == theirs.predict(x)) > 0.99
    assert np.mean(ours.trained() == theirs.predict(x)) > 0.99
    assert len(ours.support) == pytest.approx(len(theirs.support_), rel=0.01, abs=2)
    assert ours.converged


@given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 5),
    cost=st.sampled_from([0.3, 1, 30]),
    kernel=st.sampled_from(
        [
            LinearKernel(),
            PolynomialKernel(degree=2),
            PolynomialKernel(gamma=0.1, coef0=0.5),
            RbfKernel(0.1),
            ExponentialKernel(0.3),
            gaussian_by_hand,
        ]
    ),
)
def test_random_problems(seed, classes, cost, kernel):
    x, y = blobs(120, 5, classes, seed)
    ours, theirs = (each(x, y, kernel, cost, tolerance=1e-6) for each in (fit, libsvm))
    assert_agree(ours, theirs, x)


def test_two_arrays_are_all_that_it_needs():
    x, y = blobs(200, 4, 3)
    x = (20 * x + 128).astype(np.uint8)
    assert_allclose(fit_svm(x, y).outputs(x), libsvm(x, y).decision_function(x), atol=0.01)


def test_labels_and_columns_that_do_not_fit_are_refused():
    x, y = blobs(20, 3, 2)
    with pytest.raises(ValueError, match="from 0 to 1"):
        fit_svm(x, 2 * y - 1)
    with pytest.raises(ValueError, match="2 columns, not 3"):
        fit_svm(x, y).outputs(x[:, :2])


def test_26_classes():
    x, y = blobs(780, 8, 26)
    assert_agree(fit(x, y), libsvm(x, y), x)


def test_a_sample_weight_multiplies_its_rows_cost():
    x, y = blobs(600, 4, 3, shares=[0.9, 0.02, 0.08])
    weights = np.random.default_rng(0).uniform(0.1, 7, len(y))
    assert_agree(fit(x, y, sample_weight=weights), libsvm(x, y, sample_weight=weights), x)


@pytest.mark.parametrize("regression", [False, True])
def test_a_sample_weight_counts_as_that_many_copies_of_the_row(regression):
    x, y = blobs(100, 3, 2)
    y, counts = np.sin(x[:, 0]) + y if regression else y, np.arange(len(y)) % 4
    options = {"kernel": RbfKernel(0.3), "C": 0.5, "tolerance": 1e-7}
    weighted = fit_svm(x, y, sample_weight=counts, **options)
    repeated = fit_svm(x.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_allclose(weighted.outputs(x), repeated.outputs(x), atol=1e-5)


@pytest.mark.parametrize("rows", [200, 3500])  # in float64, and large enough for float32
def test_unscaled_columns_far_from_zero(rows):
    x, y = blobs(rows, 4, 3)
    x = x * [1, 100, 1e3, 0.01] + [1e6, 0, 5e4, 3]
    assert_agree(fit(x, y, RbfKernel(1e-6), 1), libsvm(x, y, RbfKernel(1e-6), 1), x)


def test_overlapping_classes_at_a_huge_cost():
    x, y = blobs(300, 3, 2, noise=2)
    ours, theirs = fit(x, y, RbfKernel(1e-3), 1e5), libsvm(x, y, RbfKernel(1e-3), 1e5)
    # LIBSVM rounds its kernel to float32, which shows at this cost.
    assert np.mean(ours.trained() == theirs.predict(x)) > 0.98
    assert_optimal(ours, x, y, 1e5)


def assert_optimal(fitted, x, y, cost):
    """The Karush-Kuhn-Tucker conditions for two classes."""
    model = fitted.machine()
    beta, sign = model.coefficients[:, 0].astype(float), np.where(y == 0, 1, -1)
    margins = sign * model.outputs(x)[:, 0]
    assert fitted.converged
    assert abs(beta.sum()) < 1e-6 * cost
    assert np.sum(margins < 0.995) <= np.sum(np.abs(beta) >= cost * (1 - 1e-6))
    assert np.sum(margins > 1.005) <= len(y) - len(beta)


@pytest.mark.parametrize("rows", [400, 4000])
def test_the_linear_kernel_at_a_huge_cost_reaches_the_optimum(rows):
    x, y = blobs(rows, 10, 2, noise=3)
    assert_optimal(fit(x, y, LinearKernel(), 1e4), x, y, 1e4)


def test_duplicate_rows_with_opposite_labels():
    x, y = blobs(100, 3, 2)
    x, y = np.vstack([x, x[:30]]), np.append(y, 1 - y[:30])
    ours, theirs = fit(x, y, C=100, tolerance=1e-5), libsvm(x, y, C=100, tolerance=1e-5)
    assert_allclose(ours.machine().outputs(x)[:, 0], -theirs.decision_function(x), atol=0.01)


def test_an_unscaled_polynomial_ends_with_finite_values():
    x, y = blobs(100, 3, 2, noise=2)
    fitted = fit(1e5 + 1e3 * x, y, PolynomialKernel())
    assert np.isfinite(fitted.machine().outputs(1e5 + 1e3 * x)).all()


@pytest.mark.parametrize(("gamma", "constant"), [(1e-7, 1), (1e-2, None), (3, None), (1e4, 0)])
@pytest.mark.parametrize("memory", [2**32, 10**5])
def test_a_kernel_of_all_ones_or_all_zeros_is_noticed(gamma, constant, memory):
    x, y = blobs(600, 5, 2)
    x[1] = x[0]  # a few copies do not hide it
    assert fit(x, y, RbfKernel(gamma), memory=memory).constant_kernel == constant


@pytest.mark.parametrize("degree", [16, 20])
def test_high_degrees_on_pixels_predict_as_in_float64(degree, digits, monkeypatch):
    x, y = digits[0][:1200] / np.float32(255), digits[1][:1200]
    ours = fit(x, y, PolynomialKernel(degree=degree), held_out=300)
    monkeypatch.setattr(fitting, "WORTH_FLOAT32", np.inf)
    exact = fit(x.astype(float), y, PolynomialKernel(degree=degree), held_out=300)
    assert_array_equal(ours.held_out.y, exact.held_out.y)
    assert (ours.trained() == y[:900]).all()


@pytest.mark.parametrize("kernel", [RbfKernel(0.2), LinearKernel()])
def test_regression_with_two_outputs(kernel):
    x, _ = blobs(300, 3, 2)
    y = np.stack([5000 + 300 * np.sin(x[:, 0]), x[:, 1] * x[:, 2] + x[:, 0]], axis=1)
    ours = fit(x, y, kernel=kernel, C=3, epsilon=0.2, tolerance=1e-5)
    for k, target in enumerate(y.T):
        unit = target.std()
        theirs = SVR(kernel=kernel, C=3 * unit, epsilon=0.2 * unit, tol=1e-6).fit(x, target)
        assert_allclose(ours.machine().outputs(x)[:, k], theirs.predict(x), atol=0.003 * unit)
        assert_allclose(ours.trained()[:, k], theirs.predict(x), atol=0.003 * unit)


def test_a_constant_target_needs_no_support_vectors():
    x, _ = blobs(20, 2, 2)
    assert_allclose(fit(x, np.full((20, 1), 7.0)).machine().outputs(x), 7)


def test_shared_work_gives_what_separate_fits_give():
    x, y = blobs(400, 6, 4, noise=1.5)
    cache, costs = KernelCache(x, y, keep_products=True), [100, 0.1, 10, 1]
    for kernel in RbfKernel(0.05), gaussian_by_hand, PolynomialKernel(0.1, 2):
        path = svm_path(cache, kernel, costs, last_held_out(y, 100), tolerance=1e-6)
        for C, warm in zip(costs, path, strict=True):
            theirs = libsvm(x[:300], y[:300], kernel, C, tolerance=1e-6)
            assert_agree(warm, theirs, x[:300])
            assert_array_equal(warm.held_out.y, theirs.predict(x[300:]))


def test_any_kernel_sees_the_columns_that_were_constant_in_training():
    x, y = blobs(100, 3, 2)
    trained_on = x * [1, 1, 0]
    ours, theirs = fit_svm(trained_on, y, gaussian_by_hand), libsvm(trained_on, y, gaussian_by_hand)
    assert_allclose(ours.outputs(x)[:, 0], -theirs.decision_function(x), atol=0.01)


@pytest.mark.parametrize(
    ("columns", "kernel"),
    [(5, RbfKernel(0.03)), (60, RbfKernel(3e-4)), (60, LinearKernel()), (5, gaussian_by_hand)],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_working_sets_give_the_whole_matrixs_answer(columns, kernel, classes, monkeypatch):
    monkeypatch.setattr(ComputedMatrix, "direct_size", 128)
    monkeypatch.setattr(StoredMatrix, "working_set", 64)
    x, y = blobs(700, columns, classes, noise=columns**0.5)
    settings = {"kernel": kernel, "C": 0.05 if kernel == LinearKernel() else 2, "tolerance": 1e-5}
    assert_agree(fit(x, y, memory=500_000, **settings), libsvm(x, y, **settings), x)


def test_the_thread_count_changes_no_bit(digits):
    x, y = digits[0][:1500] / np.float32(255), digits[1][:1500]
    assert_array_equal(*(fit_svm(x, y, threads=threads).outputs(x) for threads in (1, 3)))


def test_ctrl_c_ends_the_solver_on_every_thread(monkeypatch):
    x, y = blobs(300, 3, 3)
    calls, started, ended = [], threading.Barrier(2), threading.Semaphore(0)

    def endless_smo(*arguments):
        calls.append(None)
        if len(calls) <= 2 and started.wait(20) == 0:
            _thread.interrupt_main()
        return -1

    def solve(*arguments, solve=CostPath._solve_at_each_cost):
        try:
            solve(*arguments)
        finally:
            ended.release()

    monkeypatch.setattr(solver, "smo", endless_smo)
    monkeypatch.setattr(CostPath, "_solve_at_each_cost", solve)
    with pytest.raises(KeyboardInterrupt):
        fit_svm(x, y, threads=2)
    assert ended.acquire(timeout=20) and ended.acquire(timeout=20)


@pytest.mark.parametrize("memory", [2**32, 10**5])
@pytest.mark.parametrize("shares", [[0.2, 0.2, *[0.6 / 43] * 43], [0.2] * 5])
def test_many_classes_agree_with_libsvm_at_each_cost(memory, shares):
    x, y = blobs(500, 4, len(shares), shares=shares)
    weights, kernel = np.random.default_rng(0).uniform(0.5, 2, 500), RbfKernel(0.2)
    cache, split = KernelCache(x, y, memory=memory), last_held_out(y, 50)
    path = svm_path(cache, kernel, [30, 1], split, sample_weight=weights, tolerance=1e-5)
    for cost, ours in zip([30, 1], path, strict=True):
        theirs = libsvm(
            x[:450],
            y[:450],
            kernel=gaussian_by_hand,
            C=cost,
            tolerance=1e-5,
            sample_weight=weights[:450],
        )
        assert_agree(ours, theirs, x[:450])
        assert_array_equal(ours.held_out.y, theirs.predict(x[450:]))


def test_pairs_that_are_slow_at_a_high_cost_are_still_solved():
    x, y = blobs(500, 3, 5, noise=2)
    split = last_held_out(y, 50)
    _, ours = svm_path(KernelCache(x, y), LinearKernel(), [0.01, 100], split, tolerance=1e-5)
    assert ours.converged
    assert_agree(ours, libsvm(x[:450], y[:450], "linear", 100, tolerance=1e-5), x[:450])


@pytest.mark.parametrize("held", [0, 1, 17, 40])
def test_the_row_cache_completes_a_block_from_the_rows_that_it_holds(held):
    x, y = blobs(60, 4, 2)
    cache, kernel = KernelCache(x, y), RbfKernel(0.1)
    cache.centre(kernel, np.float64)
    rows, row_cache = np.arange(10, 50), RowCache(kernel, cache.points, 60)
    row_cache.fetch(np.random.default_rng(0).permutation(rows)[:held])
    chosen = x[cache.order][rows]
    assert_allclose(row_cache.square(rows), kernel(chosen, chosen), atol=1e-12)


def test_with_room_for_its_rows_the_solver_computes_each_of_them_once(monkeypatch):
    fetched, fetch = [], RowCache.fetch

    def watched(cache, rows):
        fetched.extend(rows[cache.slot_of[rows] < 0])
        return fetch(cache, rows)

    monkeypatch.setattr(RowCache, "fetch", watched)
    monkeypatch.setattr(KernelCache, "_worth_storing", lambda cache: 0)
    x, y = blobs(2500, 60, 2, noise=8)
    assert fit(x, y, RbfKernel(3e-4), C=2).converged
    assert len(fetched) == len(set(fetched)) > 0


@pytest.mark.parametrize("kernel", [RbfKernel(0.1), RbfKernel(1)])
@pytest.mark.parametrize("memory", [2**32, 10**5])
def test_one_against_the_rest_agrees_with_libsvm_for_each_class(kernel, memory):
    x, y = blobs(300, 4, 6, noise=1.5)
    weights, costs = np.random.default_rng(0).uniform(0.5, 2, 300), [3, 0.2]
    options = {"sample_weight": weights, "one_vs_rest": True, "tolerance": 1e-6}
    path = svm_path(
        KernelCache(x, y, memory=memory), kernel, costs, last_held_out(y, 50), **options
    )
    for C, ours in zip(costs, path, strict=True):
        each = [
            libsvm(x[:250], y[:250] == c, kernel, C, tolerance=1e-6, sample_weight=weights[:250])
            for c in range(6)
        ]
        theirs = np.column_stack([machine.decision_function(x) for machine in each])
        assert_allclose(ours.machine().outputs(x), theirs, atol=2e-3)
        assert_allclose(ours.held_out.class_scores, theirs[250:], atol=2e-3)
        for decided in ours.machine().predict(x).y, np.append(ours.trained(), ours.held_out.y):
            assert_allclose(theirs[range(300), decided], theirs.max(axis=1), atol=4e-3)


def test_two_classes_need_one_machine_either_way():
    x, y = blobs(100, 3, 2)
    assert_array_equal(fit_svm(x, y, one_vs_rest=True).outputs(x), fit_svm(x, y).outputs(x))


def test_a_linear_machine_against_the_rest_agrees_with_libsvm():
    x, y = blobs(200, 10, 4, noise=1.5)
    ours = fit_svm(x, y, LinearKernel(), 0.1, one_vs_rest=True, tolerance=1e-5).outputs(x)
    for c in range(4):
        theirs = libsvm(x, y == c, LinearKernel(), 0.1, tolerance=1e-5)
        assert_allclose(ours[:, c], theirs.decision_function(x), atol=2e-3)


@pytest.mark.parametrize("memory", [2**32, 2**22])  # the whole matrix, and rows as they are needed
@pytest.mark.parametrize("odd_row", [False, True])
def test_pixels_are_multiplied_as_whole_numbers_while_all_are_such(
    digits, monkeypatch, memory, odd_row
):
    monkeypatch.setattr(whole, "QUICK", True)
    x, y = digits[0][:1200] / np.float32(255), (digits[1][:1200] != digits[1][0]).astype(int)
    x[1] *= 0.77 if odd_row else 1
    ours, theirs = fit(x, y, RbfKernel(0.02), memory=memory), SVC(C=10, gamma=0.02).fit(x, y)
    assert ours.machine().points.unit == pytest.approx(0 if odd_row else 1 / 255)
    assert_agree(ours, theirs, x)
    for new in x[:100] * np.float32(0.77), x[:100] * 5:
        values = -ours.machine().outputs(new)[:, 0]
        assert_allclose(values, theirs.decision_function(new), atol=0.01)
