"""Kernel ridge and logistic regression beside scikit-learn: fit a path, and predict with each."""

from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.harness import race
from benchmarks.inputs import curve, few, images, table

RIDGES = [0.01, 0.1, 1.0]
GAMMA = 0.1
SOLVERS = ["lbfgs", "newton-cholesky", "newton-cg"]


def run():
    small, large = standardised(curve(150, 5)), standardised(curve(4000, 20))
    yield kernel_ridge("150 × 5, 100 times", small, [0.1], 100)
    yield kernel_ridge("4,000 × 20", large, [0.1])
    yield kernel_ridge("4,000 × 20, three ridges", large, RIDGES)
    yield logistic("150 × 4, 3 classes, 100 times", table(150, 4, [1 / 3] * 3, 4), 100)
    yield logistic("1,000,000 × 20, 2 classes", table(1_000_000, 20, [0.7, 0.3], 2.5))
    yield logistic("100,000 × 50, 7 classes", table(100_000, 50, [1 / 7] * 7, 7))
    x, y, x_test, y_test = images("mnist.small")
    digits = x / np.float32(255), y, x_test / np.float32(255), y_test
    yield logistic(
        "4,000 digits", digits, solvers=["lbfgs", "newton-cg"]
    )  # a Hessian takes minutes


def standardised(data):
    x, y, x_test, y_test = data
    scale = peers.scaling(peers.PLAIN, x)
    return scale(x), y, scale(x_test), y_test


def kernel_ridge(name: str, data, ridges: list[float], times: int = 1):
    others = {
        f"{peers.PLAIN}, {dtype}": partial(repeated, times, their_kernel_ridge, dtype, ridges)
        for dtype in ("float32", "float64")
    }
    ours = partial(repeated, times, our_kernel_ridge, ridges)
    return race(
        f"Kernel ridge, {name}", ours, others, target=2, given=data, warm_up=few(data, 1000)
    )


def logistic(name: str, data, times: int = 1, solvers: list[str] = SOLVERS):
    others = {
        f"{peers.PLAIN}, {solver}": partial(repeated, times, their_logistic, solver)
        for solver in solvers
    }
    ours = partial(repeated, times, our_logistic)
    return race(f"Logistic, {name}", ours, others, target=2, given=data, warm_up=few(data))


def repeated(times: int, function, *arguments) -> float:
    *given, y_test = arguments
    for _ in range(times):
        predicted = function(*given)
    return peers.score(predicted, y_test)


def our_kernel_ridge(ridges, x, y, x_test):
    from nnlab.models.kernel_ridge import kernel_ridge_path, path_outputs
    from nnlab.models.svm.kernels import RbfKernel

    return path_outputs(kernel_ridge_path(x, y, RbfKernel(GAMMA), ridges), x_test)[0][:, 0]


def their_kernel_ridge(dtype: str, ridges, x, y, x_test):
    """Its fastest way: one precomputed kernel matrix for all the ridges."""
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.metrics.pairwise import rbf_kernel

    x, y, x_test = (array.astype(dtype) for array in (x, y, x_test))
    K, K_test = rbf_kernel(x, gamma=GAMMA), rbf_kernel(x_test, x, gamma=GAMMA)
    fits = [KernelRidge(ridge, kernel="precomputed").fit(K, y) for ridge in ridges]
    predictions = [fit.predict(K_test) for fit in fits]
    return predictions[0]


def our_logistic(x, y, x_test):
    from nnlab.models.logistic import fit_logistic

    return fit_logistic(x, y, 1.0).predict(x_test).y


def their_logistic(solver: str, x, y, x_test):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver=solver, max_iter=1000).fit(x, y).predict(x_test)
