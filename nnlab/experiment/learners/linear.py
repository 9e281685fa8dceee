"""`model.type: linear`"""

import math
from collections.abc import Sequence
from functools import partial

from nnlab.compute.rows import subset
from nnlab.config.models import Linear
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import Fit, Problem, Session
from nnlab.experiment.learners.descent import descend
from nnlab.models.linear import LinearModel, descend_to_ridge, ridge_path
from nnlab.models.network.architecture import build_network


class LinearLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Linear, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        columns = math.prod(shape)
        return 8 * (2 * rows * (columns + outputs) + 12 * min(rows, columns) ** 2)

    def fit(self, path: Sequence[Linear], split: Split, session: Session) -> list[Fit]:
        problem, train = self.problem, split.train
        if path[0].solver == "gradient_descent":
            [settings] = path
            solve = partial(descend_to_ridge, ridge=settings.ridge)
            return [descend(build_network, solve, settings, problem, split, session)]
        models = ridge_path(
            subset(problem.x, train),
            problem.y[train],
            [settings.ridge for settings in path],
            classes=len(problem.classes),
            sample_weight=problem.sample_weight(path[0], train, train),
        )
        held_out = problem.x[split.held_out]

        def fit(model: LinearModel) -> Fit:
            answers = model.answers(model.outputs(held_out))
            return Fit(lambda: model, answers, lambda: problem.answers(model, train).y)

        return [fit(model) for model in models]
