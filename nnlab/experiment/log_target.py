"""`log_target: true`: any learner, fitted to the logarithms of the targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.saved import Saved
from nnlab.experiment.learners.base import Fit, Learner, Problem, Session
from nnlab.models.base import Model


@dataclass(frozen=True)
class LogScale(Saved, tag="log_scale"):
    """log(y + shift), and back."""

    shift: Array  # for each target: 1 if it can be 0, and otherwise 0
    ceiling: Array  # on the logarithms, since one wild one would outweigh all other errors

    def undo(self, logarithms: Array) -> Array:
        return np.asarray(np.exp(np.minimum(logarithms, self.ceiling)) - self.shift)


@dataclass(frozen=True)
class Exponentiated(Model, tag="exponentiated"):
    model: Model
    scale: LogScale

    def outputs(self, x: Array) -> Array:
        return self.scale.undo(self.model.outputs(x))


class LogTargetLearner:
    def __init__(self, learner: Callable[[Problem], Learner], problem: Problem) -> None:
        self.shift = (problem.y.min(axis=0) == 0).astype(float)
        self.learner = learner(replace(problem, y=np.log(problem.y + self.shift)))

    def fit(self, path: Sequence[Any], split: Split, session: Session) -> list[Fit]:
        seen = self.learner.problem.y[split.train]
        scale = LogScale(self.shift, seen.max(axis=0) + np.ptp(seen, axis=0))

        def undone(fit: Fit) -> Fit:
            return replace(
                fit,
                model=lambda: Exponentiated(0, fit.model(), scale),
                held_out=fit.held_out._replace(y=scale.undo(fit.held_out.y)),
                trained=lambda: scale.undo(fit.trained()),
            )

        return list(map(undone, self.learner.fit(path, split, session)))
