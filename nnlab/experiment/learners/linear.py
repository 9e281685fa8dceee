"""`model.type: linear` and `logistic`"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nnlab.compute.rows import Inputs, subset
from nnlab.compute.threads import pieces
from nnlab.config.models import Linear, Logistic
from nnlab.core.answers import Answers, joined
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError
from nnlab.experiment.learners.base import SCALE_THE_INPUTS, Fit, Problem, Session
from nnlab.models.base import ROWS_AT_ONCE
from nnlab.models.linear import LinearModel, ridge_path
from nnlab.models.log_loss import DIRECTIONS
from nnlab.models.logistic import logistic_path


class LinearLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Linear, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        columns, targets = math.prod(shape), 16 * rows * outputs
        if settings.solver == "gradient_descent":
            return targets + 16 * (settings.batch(rows) + 3 * outputs) * columns
        if columns > 0.8 * rows:  # a split may have more columns than rows, and is then held whole
            return targets + 8 * (4 * rows * (columns + outputs) + 12 * min(rows, columns) ** 2)
        width, parts = columns + outputs, min(rows // 4096 + 2, 10)
        summing, solving = (parts + 4) * width**2, 16 * columns * width
        return targets + 8 * (max(summing, solving) + 3 * min(rows * columns, 2**21))

    def fit(self, path: Sequence[Linear], split: Split, session: Session) -> list[Fit]:
        problem, train = self.problem, split.train
        if path[0].solver == "gradient_descent":
            [settings] = path
            return [_by_descent(settings, problem, split, session)]
        x, unit = _as_bytes(problem)
        models = ridge_path(
            subset(x, train),
            problem.y[train],
            [min(settings.ridge / unit**2, 1e300) for settings in path],  # it must stay finite
            classes=len(problem.classes),
            sample_weight=problem.sample_weight(path[0], train, train),
        )
        return _as_fits([replace(m, weights=m.weights / unit) for m in models], problem, split)


class LogisticLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Logistic, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        columns = math.prod(shape) + 1
        curvature = 6 * DIRECTIONS * columns + 12 * min(columns * outputs, 500) ** 2
        return 4 * rows * (columns + 2 * outputs + 6) + 8 * (curvature + 50 * columns * outputs)

    def fit(self, path: Sequence[Logistic], split: Split, session: Session) -> list[Fit]:
        problem, train = self.problem, split.train
        if not problem.classes:
            raise InputError(
                "model.type logistic needs classes, but this is regression: use type: linear"
            )
        models = logistic_path(
            subset(problem.x, train),
            problem.y[train],
            [settings.ridge for settings in path],
            classes=len(problem.classes),
            sample_weight=problem.sample_weight(path[0], train, train),
            progress=session.advance,
        )
        fits = _as_fits(models, problem, split)
        return [
            fit if model.converged else _unconverged(fit, settings)
            for fit, model, settings in zip(fits, models, path, strict=True)
        ]


def _as_bytes(problem: Problem) -> tuple[Inputs, float]:
    """Inputs, and what one of their units is in `problem.x`. Bytes are the quicker to solve for."""
    if (examples := problem.examples) and (unit := examples.byte_unit()):
        return examples.raw, unit
    return problem.x, 1.0


def _unconverged(fit: Fit, settings: Logistic) -> Fit:
    note = (
        f"Logistic regression did not converge (ridge {settings.ridge:g}), so the model may be "
        f"poor. {SCALE_THE_INPUTS}, or raise model.ridge."
    )
    return replace(fit, facts={"converged": False}, notes=[note])


def _by_descent(settings: Linear, problem: Problem, split: Split, session: Session) -> Fit:
    # Networks need Numba, which takes longer to import than most closed forms take to solve.
    from nnlab.experiment.learners.descent import descend
    from nnlab.models.linear_descent import descend_to_ridge
    from nnlab.models.network.architecture import build_network

    solve = partial(descend_to_ridge, ridge=settings.ridge)
    return descend(build_network, solve, settings, problem, split, session)


def _as_fits(models: Sequence[LinearModel], problem: Problem, split: Split) -> list[Fit]:
    """The held-out rows are gathered once for all models, as that takes longer than a product."""
    blocks = (problem.x[split.held_out[part]] for part in pieces(len(split.held_out), ROWS_AT_ONCE))
    by_block = [[model.predict(x) for model in models] for x in blocks]

    def fit(model: LinearModel, held_out: Sequence[Answers]) -> Fit:
        return Fit(lambda: model, joined(held_out), lambda: problem.answers(model, split.train).y)

    return list(map(fit, models, zip(*by_block, strict=True), strict=False))
