"""Logistic regression: minimise -Σ log softmax(Wxᵢ + b)[yᵢ] + ½ λ ‖W‖², where λ is `ridge`.

A row's `sample_weight` multiplies its loss. With two classes, the first one's weights are held at
0, so that the second's are log odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.compute.rows import Inputs, flat, rows_in_cache
from nnlab.compute.softmax import log_softmax
from nnlab.compute.threads import parallel, pieces, using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import Advance, class_count, phase, unwatched
from nnlab.models.linear import LinearModel
from nnlab.models.log_loss import Evaluation, LogLoss, Preconditioner

WORTH_FLOAT32 = 200_000  # values in x
LEAST_RIDGE = 1e-8  # without any, classes that can be separated have no best weights
MOST_STEPS = 1000
MEMORY = 12  # the past steps from which L-BFGS corrects the curvature
THINNING = 16  # a large problem starts from the solution for every so many rows


@dataclass(frozen=True)
class LogisticModel(LinearModel, tag="logistic"):
    converged: bool = True

    def outputs(self, x: Array) -> Array:
        return np.exp(log_softmax(super().outputs(x)))

    @property
    def gives_probabilities(self) -> bool:
        return True

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"probability {name}" for name in classes]


def fit_logistic(x: Inputs, y: Array, ridge: float = 1.0, **options: Any) -> LogisticModel:
    """The options are those of `logistic_path`."""
    return logistic_path(x, y, [ridge], **options)[0]


def logistic_path(
    x: Inputs,
    y: Array,
    ridges: Sequence[float],
    *,
    classes: int | None = None,
    sample_weight: Array | None = None,
    tolerance: float = 1e-5,
    threads: int | None = None,
    progress: Advance = unwatched,
) -> list[LogisticModel]:
    """A model for each ridge value, solved from the largest down, each starting from the last.

    A solution is reached when a further step promises less than `tolerance` of the loss.
    """
    if not (classes := class_count(y, classes)):
        raise ValueError("y must hold class numbers")
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    models = {}
    with using_threads(threads):
        mean, phi = _design_matrix(x)
        objective, falling = LogLoss(phi, y, weights, classes), sorted(set(ridges), reverse=True)
        W = np.zeros(objective.shape)
        if len(y) > THINNING * max(20 * W.size, 1000):
            few = phi[::THINNING].copy(), y[::THINNING], THINNING * weights[::THINNING]
            W, _ = _minimise(
                LogLoss(*few, classes), W, max(falling[0], THINNING), 1e-4, phase(progress, 0, 0)
            )
        for number, ridge in enumerate(falling):
            step = phase(progress, number / len(falling), (number + 1) / len(falling))
            W, converged = _minimise(objective, W, max(ridge, LEAST_RIDGE), tolerance, step)
            each = np.vstack([0 * W, W]) if classes == 2 else W - W.mean(axis=0)
            slopes = np.ascontiguousarray(each[:, :-1].T)
            models[ridge] = LogisticModel(classes, slopes, each[:, -1] - mean @ slopes, converged)
    return [models[ridge] for ridge in ridges]


def _design_matrix(x: Inputs) -> tuple[Array, Array]:
    """About the mean row, and Φ: the rows measured from it, beside a column of ones."""
    sample = flat(x[np.arange(0, len(x), -(-len(x) // 256))])
    mean = sample.mean(axis=0, dtype=np.float64).astype(sample.dtype)
    single = len(x) * len(mean) > WORTH_FLOAT32 and np.abs(sample - mean).max() < 1e4
    phi = np.empty((len(x), len(mean) + 1), np.float32 if single else np.float64)

    def fill(rows: slice) -> None:
        phi[rows, :-1], phi[rows, -1] = flat(x[rows]) - mean, 1

    parallel(fill, pieces(len(x), rows_in_cache(len(mean))))
    return mean, phi


def _minimise(
    objective: LogLoss, W: Array, ridge: float, tolerance: float, progress: Advance
) -> tuple[Array, bool]:
    """Newton's method where the curvature is cheap; else L-BFGS from a recent or rough one.

    Returns the weights, and whether they were reached within `MOST_STEPS`.
    """
    now = objective(W, ridge)
    history: list[tuple[Array, Array]] = []  # each step, and the change in the gradient over it
    for number in range(MOST_STEPS):
        progress(number / (number + 10))
        if objective.wants_curvature(number):
            precondition = objective.preconditioner(now, ridge)
            if objective.exact:
                history.clear()
        step = -_lbfgs(now.gradient, history, _rescaled(precondition, history))
        if (after := _line_search(objective, now, step, ridge)) is None:
            return now.W, True
        if -float(np.vdot(now.gradient, step)) <= tolerance * now.loss + 1e-10:
            return after.W, True
        moved, change = after.W - now.W, after.gradient - now.gradient
        if np.vdot(moved, change) > 0:
            history = [*history[1 - MEMORY :], (moved, change)]
        now = after
    return now.W, False


def _rescaled(precondition: Preconditioner, history: list[tuple[Array, Array]]) -> Preconditioner:
    """Curvature falls as the fit gains confidence. The latest step shows by how much."""
    if not history:
        return precondition
    s, y = history[-1]
    factor = np.vdot(s, y) / np.vdot(y, precondition(y))
    return lambda g: factor * precondition(g)


def _lbfgs(g: Array, history: list[tuple[Array, Array]], precondition: Preconditioner) -> Array:
    """About H⁻¹g: the preconditioner, corrected to agree with each step s and its change y."""
    if not history:
        return precondition(g)
    *earlier, (s, y) = history
    rho = 1 / np.vdot(s, y)
    alpha = rho * np.vdot(s, g)
    r = _lbfgs(g - alpha * y, earlier, precondition)
    return np.asarray(r + (alpha - rho * np.vdot(y, r)) * s)


def _line_search(
    objective: LogLoss, now: Evaluation, step: Array, ridge: float
) -> Evaluation | None:
    """Shorten the step until the loss falls as it should, or rounding is all that is left."""
    for _ in range(30):
        if not (slope := float(np.vdot(now.gradient, step))) < 0:
            break
        after = objective(now.W + step, ridge)
        # The loss is convex, so it has fallen if it is still falling, even where rounding hides it.
        if after.loss <= now.loss + 1e-4 * slope or np.vdot(after.gradient, step) <= 0:
            return after
        least = slope / (2 * (now.loss + slope - after.loss))  # of a parabola through these
        step = step * (min(least, 0.5) if least > 0.1 else 0.1)
    return None
