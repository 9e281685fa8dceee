"""Fitting an SVM: at one value of C, or at several on the same rows."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from nnlab.compute.rows import Inputs
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.kernels import InnerProductKernel, Kernel, RbfKernel
from nnlab.models.svm.machine import SupportVectorMachine
from nnlab.models.svm.path import CostPath, Solution
from nnlab.models.svm.solver import PrecisionError

WORTH_FLOAT32 = 3e8  # rows² × (columns + 30): below this, float64 takes no noticeable time


def fit_svm(
    x: Inputs,
    y: Array,
    kernel: Kernel | None = None,
    C: float = 10.0,
    *,
    sample_weight: Array | None = None,
    one_vs_rest: bool = False,
    epsilon: float = 0.1,
    tolerance: float = 1e-3,
    memory: int | None = None,
    threads: int | None = None,
) -> SupportVectorMachine:
    """The default kernel is the RBF, with gamma = 1 / (columns × variance of x).

    A row's `sample_weight` multiplies its C. In regression, targets are standardised, and errors
    of up to `epsilon` then cost nothing. Several classes vote in pairs, unless `one_vs_rest`.
    """
    with using_threads(threads):
        cache = KernelCache(x, y, memory=memory)
        kernel = kernel or RbfKernel(cache.scale_gamma())
        [solution] = svm_path(
            cache,
            kernel,
            [C],
            sample_weight=sample_weight,
            one_vs_rest=one_vs_rest,
            epsilon=epsilon,
            tolerance=tolerance,
        )
        if not solution.converged:
            warnings.warn("the SVM solver did not converge", RuntimeWarning, stacklevel=2)
        return solution.machine()


@using_threads()
def svm_path(
    cache: KernelCache,
    kernel: Kernel,
    costs: Sequence[float],
    split: Split | None = None,
    *,
    sample_weight: Array | None = None,
    one_vs_rest: bool = False,
    epsilon: float = 0.1,
    tolerance: float = 1e-3,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Solution]:
    """A solution for each C in `costs`, on all the cache's rows or on a split of them.

    Large problems are solved in float32, and again in float64 if rounding might have mattered.
    """
    size = len(cache.y)
    split = split or Split(np.arange(size), np.arange(0))

    def solve(dtype: type[np.floating]) -> list[Solution]:
        cache.centre(kernel, dtype)
        path = CostPath(cache, kernel, costs, split, sample_weight, one_vs_rest, epsilon, tolerance)
        return path.solve(progress)

    # Rows that are not centred could lose their differences in float32.
    can_round = isinstance(kernel, InnerProductKernel) or cache.first_row.dtype == np.float32
    if can_round and size**2 * (cache.columns + 30) > WORTH_FLOAT32:
        try:
            return solve(np.float32)
        except PrecisionError:
            pass
    return solve(np.float64)
