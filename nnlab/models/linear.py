"""Least squares: minimise ‖Φw + b - y‖² + ridge ‖w‖², in closed form or by gradient descent."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from nnlab.compute.blocks import gram, map_rows, product
from nnlab.config.models import Linear
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.models.base import Fit, Model, Problem, Session, flat
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.learner import descend
from nnlab.models.network.network import Network, TrainedNetwork
from nnlab.models.network.training import Plan

WELL_CONDITIONED = 1e-6  # the least ratio of eigenvalues at which ΦᵀΦ still leaves ten digits


@dataclass(frozen=True)
class LinearModel(Model):
    weights: Array  # (columns, outputs)
    intercept: Array  # (outputs,)

    def outputs(self, x: Array) -> Array:
        return map_rows(lambda rows: rows @ self.weights + self.intercept, flat(x), 1024)


class LinearLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Linear, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        columns = math.prod(shape)
        return 8 * (3 * rows * (columns + outputs) + 4 * min(rows, columns) ** 2)

    def fit(self, path: Sequence[Linear], split: Split, session: Session) -> list[Fit]:
        if path[0].solver == "gradient_descent":
            return [self._descend(settings, split, session) for settings in path]
        problem = self.problem
        weights = problem.class_weights(path[0], split.train)
        system = LeastSquares(
            problem.flat_inputs(split.train),
            problem.targets(split.train),
            None if weights is None else weights[problem.y[split.train]],
        )
        held_out = problem.flat_inputs(split.held_out)

        def fit(ridge: float) -> Fit:
            model = LinearModel(len(problem.classes), *system.solve(ridge))
            trained = partial(problem.predictions, model, split.train)
            return Fit(lambda: model, model.decide(model.outputs(held_out)), trained)

        return [fit(settings.ridge) for settings in path]

    def _descend(self, settings: Linear, split: Split, session: Session) -> Fit:
        """A network without hidden layers, whose loss is the closed form's over 2 × rows."""
        architecture = Architecture(self.problem.shape, self.problem.outputs, "identity")
        plan = Plan(architecture, np.float64, weight_decay=settings.ridge / len(split.train))
        fit = descend(plan, settings, self.problem, split, session)
        return replace(fit, model=lambda: _as_linear(fit.model()))


def _as_linear(model: Model) -> LinearModel:
    assert isinstance(model, TrainedNetwork)
    weights, bias = (p.value for p in Network(model.architecture).use(model.values).parameters)
    if scale := model.target_scale:
        weights, bias = weights * scale.unit, scale.undo(bias)
    return LinearModel(model.classes, weights, bias)


class LeastSquares:
    """One factorisation, in float64, that serves every ridge value."""

    def __init__(self, x: Array, y: Array, row_weights: Array | None = None) -> None:
        # Centring takes the intercept out of the problem, and so out of the penalty.
        self.x_mean = np.average(x.astype(np.float64, copy=False), axis=0, weights=row_weights)
        self.y_mean = np.average(y, axis=0, weights=row_weights)
        x, y = x - self.x_mean, y - self.y_mean
        x[:, (x[0] == x[-1]) & (x == x[0]).all(axis=0)] = 0  # constants, less their rounded mean
        if row_weights is not None:
            x, y = x * np.sqrt(row_weights)[:, None], y * np.sqrt(row_weights)[:, None]
        self.x, self.y = x, y
        self.wide = x.shape[1] > len(x)
        self.eigenvalues, self.eigenvectors = np.linalg.eigh(gram(x if self.wide else x.T))
        self.rotated = self.eigenvectors.T @ (y if self.wide else product(x.T, y))

    def solve(self, ridge: float) -> tuple[Array, Array]:
        """The weights and the intercept."""
        spectrum = self.eigenvalues + ridge
        if spectrum[0] > WELL_CONDITIONED * spectrum[-1]:
            solution = self.eigenvectors @ (self.rotated / spectrum[:, None])
            weights = self.x.T @ solution if self.wide else solution
        else:
            weights = self._solve_with_care(ridge)
        return weights, self.y_mean - self.x_mean @ weights

    @cached_property
    def _solve_with_care(self) -> Callable[[float], Array]:
        """By QR and SVD, which do not square the condition number."""
        if self.wide:
            u, s, vt = np.linalg.svd(self.x, full_matrices=False)
            k = _rank(s, self.x)
            u, s, vt = u[:, :k], s[:k], vt[:k]
            return lambda ridge: vt.T @ ((s / (s**2 + ridge))[:, None] * (u.T @ self.y))
        columns = self.x.shape[1]
        r, qt_y = np.hsplit(np.linalg.qr(np.hstack([self.x, self.y]), "r")[:columns], [columns])

        def solve(ridge: float) -> Array:
            stacked = np.vstack([r, math.sqrt(ridge) * np.eye(columns)])
            # With columns of one length, a small one is not mistaken for a collinear one.
            lengths = np.linalg.norm(stacked, axis=0)[:, None]
            lengths[lengths == 0] = 1
            u, s, vt = np.linalg.svd(stacked / lengths.T, full_matrices=False)
            k = _rank(s, self.x)
            weights = vt[:k].T @ (u[:columns, :k].T @ qt_y / s[:k, None]) / lengths
            idle = np.linalg.qr(vt[k:].T / lengths).Q  # directions that change no prediction
            return np.asarray(weights - idle @ (idle.T @ weights))

        return solve


def _rank(singular_values: Array, x: Array) -> int:
    noise = singular_values[0] * np.finfo(np.float64).eps * max(*x.shape, 100)
    return int(np.count_nonzero(singular_values > noise))
