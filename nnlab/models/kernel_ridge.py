"""Kernel ridge regression: f(x) = Σ αᵢ K(xᵢ, x) + ȳ, where (K + λI) α = y - ȳ.

That f minimises Σ (f(xᵢ) - yᵢ)² + λ αᵀKα, and λ is `ridge`. A row's `sample_weight` multiplies its
squared error.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlab.compute.cholesky import Cholesky
from nnlab.compute.products import upper_tiles
from nnlab.compute.rows import Inputs, flat, subset
from nnlab.compute.threads import pieces, using_threads
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.models.base import Advance, TargetScale, class_count, phase, target_matrix, unwatched
from nnlab.models.kernel_machine import KernelMachine
from nnlab.models.pacing import each_with_progress, in_batches
from nnlab.models.svm.kernels import ExponentialKernel, InnerProductKernel, Kernel, median_gamma
from nnlab.models.svm.points import Origin, Points, diagonal, kernel_block

WORTH_FLOAT32 = 3e8  # rows × centres × (centres + columns): below this, float64 is fast enough
SOFTPLUS_RANGE = -20.0, 80.0
SAMPLE = 1024  # rows that show where the others lie


@dataclass(frozen=True)
class KernelRidgeModel(KernelMachine, tag="kernel_ridge"):
    coefficients: Array  # α: (vectors, outputs)
    target_scale: TargetScale
    ridge: float  # more than was asked for, if rounding left no solution at that

    @using_threads()
    def outputs(self, x: Array) -> Array:
        return path_outputs([self], x)[0]

    @property
    def softness(self) -> float:
        """Outputs below this are taken for noise around 0."""
        return max(0.2 / self.classes, 0.025)

    def answers(self, outputs: Array) -> Answers:
        """Outputs estimate probabilities, so scores are their logarithms, once made positive."""
        answers = super().answers(outputs)
        if not self.classes:
            return answers
        positive = np.log1p(np.exp(np.clip(outputs / self.softness, *SOFTPLUS_RANGE)))
        return answers._replace(class_scores=np.log(positive).astype(np.float32))

    def training_outputs(self, y: Array, sample_weight: Array | None = None) -> Array:
        """Where all rows are centres, a row's residual is λα over its weight: no K is needed."""
        residuals = self.ridge * self.coefficients.astype(np.float64) * self.target_scale.unit
        if sample_weight is not None:
            residuals /= sample_weight[:, None]
        return np.asarray(target_matrix(y, self.classes) - residuals)


def fit_kernel_ridge(
    x: Inputs, y: Array, kernel: Kernel | None = None, ridge: float = 0.01, **options: Any
) -> KernelRidgeModel:
    """The default kernel is the exponential, with a bandwidth of five median distances.

    The options are those of `kernel_ridge_path`.
    """
    kernel = kernel or ExponentialKernel(median_gamma("exponential", x, 5.0))
    return kernel_ridge_path(x, y, kernel, [ridge], **options)[0]


def kernel_ridge_path(
    x: Inputs,
    y: Array,
    kernel: Kernel,
    ridges: Sequence[float],
    *,
    centers: Array | None = None,
    classes: int | None = None,
    sample_weight: Array | None = None,
    threads: int | None = None,
    progress: Advance = unwatched,
) -> list[KernelRidgeModel]:
    """A model for each ridge value, from one kernel matrix.

    With `centers`, only the rows of those numbers have an α (Nyström's method).
    """
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} rows, but y has {len(y)}")
    classes = class_count(y, classes)
    targets = target_matrix(y, classes)
    scale = TargetScale.standard(targets, sample_weight)
    roots = None if sample_weight is None else np.sqrt(sample_weight)[:, None]
    targets = scale.apply(targets) if roots is None else scale.apply(targets) * roots

    def solve(origin: Origin) -> list[KernelRidgeModel]:
        if centers is None:
            points = origin.centre(x)
            solutions = _exact(kernel, points, targets, roots, ridges, progress)
        else:
            points = origin.centre(subset(x, centers))
            solutions = _nystrom(kernel, origin, points, x, targets, roots, ridges, progress)
        return [
            KernelRidgeModel(
                classes, kernel, origin, points, alpha.astype(origin.mean.dtype), scale, ridge
            )
            for alpha, ridge in solutions
        ]

    with using_threads(threads):
        progress(0)
        sample = flat(x[np.arange(0, len(y), -(-len(y) // SAMPLE))])
        origin = _origin(kernel, sample)
        size = len(y) if centers is None else len(centers)
        is_large = len(y) * size * (size + sample.shape[1]) > WORTH_FLOAT32
        if is_large and (isinstance(kernel, InnerProductKernel) or _is_near_zero(sample)):
            weight = 1.0 if sample_weight is None else sample_weight.mean()
            if min(ridges) >= weight * _least_ridge_in_float32(kernel, origin, sample, size):
                try:
                    return solve(replace(origin, mean=origin.mean.astype(np.float32)))
                except np.linalg.LinAlgError, OverflowError:
                    pass
        return solve(origin)


@using_threads()
def path_outputs(
    models: Sequence[KernelRidgeModel], x: Inputs, progress: Advance = unwatched
) -> list[Array]:
    """The outputs of each model of one path, for little more than the cost of one."""
    first, alpha = models[0], np.hstack([model.coefficients for model in models])
    vectors, out = first.points, np.zeros((len(x), alpha.shape[1]))

    def fill(rows: slice) -> None:
        points = first.as_points(x[rows])
        for part in pieces(len(vectors), 1024):
            out[rows] += kernel_block(first.kernel, points, vectors[part]) @ alpha[part]

    each_with_progress(fill, pieces(len(x), 512), progress)
    return [first.target_scale.undo(each) for each in np.hsplit(out, len(models))]


def _exact(
    kernel: Kernel,
    points: Points,
    y: Array,
    roots: Array | None,
    ridges: Sequence[float],
    progress: Advance,
) -> list[tuple[Array, float]]:
    """With the roots of the weights in a diagonal S, α = S (SKS + λI)⁻¹ Sy; y comes as Sy."""
    size, columns = points.centred.shape
    share = (columns + 100) / (columns + 100 + size / 3)  # of the time, for K
    K = _upper_kernel_matrix(kernel, points, roots, phase(progress, 0, share))
    solutions = _solve_at_each(K, y, ridges, phase(progress, share, 1))
    return [(alpha if roots is None else alpha * roots, ridge) for alpha, ridge in solutions]


def _solve_at_each(
    K: Array, y: Array, ridges: Sequence[float], progress: Advance
) -> list[tuple[Array, float]]:
    """One factor serves all ridges if iterating from it costs less than a factor for each."""
    found: Sequence[Array | None] = [None] * len(ridges)
    outputs = np.linalg.matrix_rank(y.T @ y, rtol=1e-8, hermitian=True) if len(K) > 500 else 1
    # As many steps as take the time of the other factors; a wider range of ridges needs more.
    steps = int((len(ridges) - 1) * len(K) / (90 if outputs == 1 else 250 + 20 * outputs))
    if K.dtype == np.float32 and steps >= 10 + 3 * (max(ridges) / min(ridges)) ** 0.25:
        middle = float(np.sqrt(min(ridges) * max(ridges)))
        factor = Cholesky(K, middle, phase(progress, 0, 0.7))
        found = factor.solve_shifted(y, [ridge - middle for ridge in ridges], steps)
        progress = phase(progress, 0.7, 1)
    solutions = []
    for number, (alpha, ridge) in enumerate(zip(found, ridges, strict=True)):
        if alpha is None:
            step = phase(progress, number / len(ridges), (number + 1) / len(ridges))
            factor, ridge = _factorise(K, ridge, step)
            alpha = factor.solve(y)
        solutions.append((alpha, ridge))
    return solutions


def _nystrom(
    kernel: Kernel,
    origin: Origin,
    centers: Points,
    x: Inputs,
    y: Array,
    roots: Array | None,
    ridges: Sequence[float],
    progress: Advance,
) -> list[tuple[Array, float]]:
    """(CᵀC + λK) α = Cᵀy, where C is the kernel of rows with centres, and K that among centres.

    C is made a few rows at a time. CᵀC squares its condition number, and so is summed in float64.
    """
    size = len(centers)
    exact = replace(centers, centred=centers.centred.astype(np.float64))
    K = _upper_kernel_matrix(kernel, exact, None, phase(progress, 0, 0))

    def products(rows: slice) -> Array:
        both = np.hstack([kernel_block(kernel, origin.centre(x[rows]), centers), y[rows]])
        if roots is not None:
            both[:, :size] *= roots[rows]
        return np.asarray(both.T @ both)

    sums = np.zeros((size + y.shape[1],) * 2)
    with np.errstate(over="ignore", invalid="ignore"):
        for each in in_batches(products, pieces(len(y), 2048), phase(progress, 0, 0.9)):
            sums += each
    if not np.isfinite(sums.trace()):
        raise OverflowError("the kernel's values overflow")
    C_T_C, C_T_y = sums[:size, :size], sums[:size, size:]
    step = phase(progress, 0.9, 0.9)
    return [(_factorise(C_T_C + r * np.triu(K), 0, step)[0].solve(C_T_y), r) for r in ridges]


def _upper_kernel_matrix(
    kernel: Kernel, points: Points, roots: Array | None, progress: Advance
) -> Array:
    own = diagonal(kernel, points)
    K = np.empty((len(points), len(points)), points.centred.dtype)
    if not np.abs(own).max() < np.sqrt(np.finfo(K.dtype).max):
        raise OverflowError("the kernel's values overflow")

    def fill(place: tuple[slice, slice]) -> None:
        rows, columns = place
        tile = kernel_block(kernel, points[rows], points[columns], K[rows, columns])
        if rows == columns:
            np.fill_diagonal(tile, own[rows])  # a square root magnifies the rounding of a 0
        if roots is not None:
            tile *= roots[rows].astype(K.dtype) * roots[columns].astype(K.dtype).T

    tile = 1024 if points.centred.size > 2e6 else 512
    each_with_progress(fill, upper_tiles(len(K), tile), progress)
    return K


def _factorise(A: Array, shift: float, progress: Advance) -> tuple[Cholesky, float]:
    """In float64, the shift is raised as far as rounding, or an indefinite kernel, demands."""
    if A.dtype == np.float32:
        return Cholesky(A, shift, progress), shift
    shift = max(shift, 1e-14 * float(np.abs(A.diagonal()).sum())) or 1.0
    while np.isfinite(shift):
        try:
            return Cholesky(A, shift, progress), shift
        except np.linalg.LinAlgError:
            shift *= 10
    raise OverflowError("the kernel's values overflow")


def _origin(kernel: Kernel, sample: Array) -> Origin:
    mean = sample.mean(axis=0, dtype=np.float64)
    return Origin(mean * isinstance(kernel, InnerProductKernel), np.arange(len(mean)))


def _is_near_zero(sample: Array) -> bool:
    """Whether rows that are not centred keep their differences in float32."""
    return bool(np.abs(sample).sum(axis=1).mean() <= 100 * np.ptp(sample, axis=0).sum())


def _least_ridge_in_float32(kernel: Kernel, origin: Origin, sample: Array, size: int) -> float:
    """Rounding must stay small beside the ridge: in each value of K, and summed along a row."""
    points, epsilon = origin.centre(sample), 2.0**-24
    own = diagonal(kernel, points)
    with np.errstate(over="ignore", invalid="ignore"):
        error = np.abs(diagonal(kernel, points, epsilon) - own).mean()
        return float(5 * error + 100 * epsilon * np.sqrt(size) * np.abs(own).mean())
