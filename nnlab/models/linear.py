"""Least squares: minimise ‖Φw + b - y‖² + ridge ‖w‖², in closed form or by gradient descent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab.compute.blocks import map_rows
from nnlab.config.models import Linear
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.models.base import Fit, Model, Problem, Session, flat
from nnlab.models.least_squares import LeastSquares
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.learner import descend
from nnlab.models.network.network import Network, TrainedNetwork
from nnlab.models.network.training import Plan


@dataclass(frozen=True)
class LinearModel(Model, tag="linear"):
    weights: Array  # (columns, outputs)
    intercept: Array  # (outputs,)

    def outputs(self, x: Array) -> Array:
        return map_rows(lambda rows: rows @ self.weights + self.intercept, flat(x), 512)


class LinearLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Linear, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        columns = math.prod(shape)
        return 8 * (2 * rows * (columns + outputs) + 12 * min(rows, columns) ** 2)

    def fit(self, path: Sequence[Linear], split: Split, session: Session) -> list[Fit]:
        if path[0].solver == "gradient_descent":
            return [self._descend(settings, split, session) for settings in path]
        problem = self.problem
        weights = problem.class_weights(path[0], split.train)
        system = LeastSquares(
            lambda part: problem.flat_inputs(split.train[part]),
            problem.targets(split.train),
            None if weights is None else weights[problem.y[split.train]],
        )
        held_out = problem.flat_inputs(split.held_out)

        def fit(ridge: float) -> Fit:
            model = LinearModel(len(problem.classes), *system.solve(ridge))
            answers = model.answers(model.outputs(held_out))
            return Fit(lambda: model, answers, lambda: problem.answers(model, split.train).y)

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
