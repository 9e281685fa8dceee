"""Fitting SVMs: one dual for each pair of classes or each output, walked upward in C."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnlab.compute.threads import parallel, thread_count
from nnlab.config.models import Svm
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.errors import RunError
from nnlab.models.base import Fit, Problem, Session, TargetScale
from nnlab.models.svm.dual import Dual
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.machine import Machine, decision_values, vote
from nnlab.models.svm.matrices import Matrix
from nnlab.models.svm.points import diagonal
from nnlab.models.svm.solver import Solver, TooCoarseError
from nnlab.models.svm.space import Space

WORTH_FLOAT32 = 3e8  # rows² × (columns + 30): below this, float64 takes no noticeable time
EASY_COST = 10.5  # over the kernel's mean diagonal: the largest C that is solved from zero
NOT_CONVERGED = (
    "The SVM solver did not converge ({} kernel, C {:g}), so the model may be poor. "
    "Scale the inputs (scale: standard), or lower C, gamma or the degree."
)


class SvmLearner:
    def __init__(self, problem: Problem) -> None:
        self.space = Space(problem)

    @staticmethod
    def memory_needed(settings: Svm, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        points, duals = 4 * rows * math.prod(shape), 8 * rows * (16 + 3 * outputs)
        return 5 * points // 2 + duals + 2 * rows * outputs**2

    def fit(self, path: Sequence[Svm], split: Split, session: Session) -> list[Fit]:
        """In float32 where that is proved precise enough afterwards, otherwise in float64."""
        space = self.space
        if len(space.order) ** 2 * (space.columns + 30) > WORTH_FLOAT32:
            try:
                space.use_precision(np.float32)
                return CostPath(space, path, split).fit(session)
            except TooCoarseError:
                pass
        space.use_precision(np.float64)
        return CostPath(space, path, split).fit(session)


@dataclass(frozen=True)
class Subproblem:
    """One dual: a pair of classes, or one output."""

    number: int
    rows: Array  # positions in the space
    target: Array
    column: Array | int  # where each row keeps its coefficient


class CostPath:
    """All the duals of one kernel on one split, at each C."""

    def __init__(self, space: Space, path: Sequence[Svm], split: Split) -> None:
        problem, settings = space.problem, path[0]
        self.space, self.settings, self.split = space, settings, split
        self.classes, self.costs = len(problem.classes), [each.C for each in path]
        gamma = space.scale_gamma(split.train) if settings.gamma == "scale" else settings.gamma
        self.kernel = Kernel(settings.kernel, gamma, settings.degree, settings.coef0)
        self.points, self.origin = space.points, space.origin
        self.diagonal = diagonal(self.kernel, self.points)
        self.rounding = self._rounding()
        self.easy_cost = EASY_COST / (np.abs(self.diagonal).mean() or 1)
        weights = problem.class_weights(settings, split.train)
        self.weights = np.ones(len(space.order)) if weights is None else weights[space.groups]
        self.target_scale = None if self.classes else TargetScale.learn(problem.y[split.train])
        self.precedence = _by_first_appearance(
            space.groups[space.position[split.train]], self.classes
        )
        self.subproblems = self._subproblems(np.sort(space.position[split.train]))

        width = self.classes - 1 if self.classes else problem.y.shape[1]
        self.coefficients = np.zeros((len(path), len(space.order), width))
        self.margins = np.zeros_like(self.coefficients)  # each training row's own decision values
        self.bias = np.zeros((len(path), len(self.subproblems)))
        self.converged = np.ones(len(path), bool)

    def fit(self, session: Session) -> list[Fit]:
        total, finished = len(self.subproblems), itertools.count(1)
        at_once = min(total, thread_count())
        matrix = self.space.matrix(self.kernel, self.space.problem.memory // at_once)

        def solve(subproblem: Subproblem) -> None:
            self._walk(matrix, subproblem)
            session.progress(session.stage, next(finished), total)

        session.progress(session.stage, 0, total)
        parallel(solve, self.subproblems)
        return [
            Fit(
                model=partial(self._machine, step),
                held_out=answers,
                trained=partial(self._training_predictions, step),
                facts={
                    "support_vectors": len(self._support(step)),
                    "converged": bool(self.converged[step]),
                }
                | ({} if "gamma" in self.settings.unused() else {"gamma": self.kernel.gamma}),
                notes=self._notes(step),
            )
            for step, answers in enumerate(self._held_out_answers(matrix))
        ]

    def _notes(self, step: int) -> list[str]:
        if self.converged[step]:
            return []
        return [NOT_CONVERGED.format(self.kernel.name, self.costs[step])]

    def _rounding(self) -> float:
        """How far float32 kernel values can move a residual, for each unit of `Dual.length`."""
        single = self.points.centred.dtype == np.float32
        if not np.abs(self.diagonal).max() < (1e20 if single else 1e150):
            if single:
                raise TooCoarseError
            raise RunError(
                "The kernel's values overflow. "
                "Scale the inputs (scale: standard), or lower gamma or the degree."
            )
        if not single:
            return 0.0
        epsilon = 2.0**-24
        size = np.abs(self.diagonal) + 1e-300
        error = np.abs(diagonal(self.kernel, self.points, epsilon) - self.diagonal) + epsilon * size
        return float(np.sqrt(np.mean(error**2 / size)))

    def _subproblems(self, rows: Array) -> list[Subproblem]:
        if self.target_scale:
            targets = self.target_scale.apply(self.space.problem.y[rows])
            return [Subproblem(k, rows, target, k) for k, target in enumerate(targets.T)]
        members = np.split(rows, np.searchsorted(self.space.groups[rows], range(1, self.classes)))
        subproblems = []
        for number, (a, b) in enumerate(itertools.combinations(range(self.classes), 2)):
            sizes = len(members[a]), len(members[b])
            both = np.concatenate([members[a], members[b]])
            target, column = np.array([1.0, -1.0]).repeat(sizes), np.array([b - 1, a]).repeat(sizes)
            subproblems.append(Subproblem(number, both, target, column))
        return subproblems

    def _walk(self, matrix: Matrix, subproblem: Subproblem) -> None:
        """Solve at each C, from the smallest up, each time starting from the last solution."""
        rows, target, cost = subproblem.rows, subproblem.target, min(*self.costs, self.easy_cost)
        if not len(rows):
            return
        bound = cost * self.weights[rows]
        low, high = (bound * (target < 0), bound * (target > 0)) if self.classes else (bound, bound)
        epsilon = 0.0 if self.classes else self.settings.epsilon
        dual = Dual.at_zero(target, -low, high, self.diagonal[rows], epsilon)
        matrix = matrix.part(rows)
        for step in sorted(range(len(self.costs)), key=self.costs.__getitem__):
            solver = Solver(self.settings.tolerance, self.rounding, 3_000_000 + 2000 * len(rows))
            if not solver.climb(matrix, dual, self.costs[step] / cost):
                self.converged[step] = False
            cost = self.costs[step]
            self.bias[step, subproblem.number] = bias = dual.bias()
            self.coefficients[step][rows, subproblem.column] = dual.beta
            self.margins[step][rows, subproblem.column] = target - dual.residual + bias

    def _support(self, steps: int | slice) -> Array:
        used = (self.coefficients[steps] != 0).any(axis=-1)
        return np.flatnonzero(np.atleast_2d(used).any(axis=0))

    def _held_out_answers(self, matrix: Matrix) -> list[Answers]:
        held_out, support = self.space.position[self.split.held_out], self._support(slice(None))
        coefficients = self.coefficients[:, support].transpose(1, 0, 2)

        def blocks(rows: slice) -> Callable[[slice], Array]:
            return lambda part: matrix.block(held_out[rows], support[part])

        values = decision_values(
            blocks,
            len(held_out),
            self.space.groups[support],
            np.ascontiguousarray(coefficients, self.points.centred.dtype),
            self.bias,
            self.classes,
        )
        if scale := self.target_scale:
            return [Answers(scale.undo(each), each[:, :0].astype(np.float32)) for each in values]
        return [vote(each, self.precedence) for each in values]

    def _machine(self, step: int) -> Machine:
        support = self._support(step)
        return Machine(
            self.classes,
            self.kernel,
            self.origin,
            self.points[support],
            self.space.groups[support],
            self.coefficients[step, support].astype(self.points.centred.dtype),
            self.bias[step],
            self.precedence,
            self.target_scale,
        )

    def _training_predictions(self, step: int) -> Array:
        """The solver knows each row's own duals. A row that wins them all needs no more."""
        rows, problem = self.split.train, self.space.problem
        margins = self.margins[step, self.space.position[rows]]
        if self.target_scale:
            return self.target_scale.undo(margins)
        predicted = problem.y[rows]
        wins = (margins > 0) == (np.arange(self.classes - 1) >= predicted[:, None])
        if self.classes == 2:
            return np.where(wins[:, 0], predicted, 1 - predicted)
        if len(doubtful := np.flatnonzero(~wins.all(axis=1))):
            predicted[doubtful] = problem.answers(self._machine(step), rows[doubtful]).y
        return np.asarray(predicted)


def _by_first_appearance(labels: Array, classes: int) -> Array:
    """As in LIBSVM and e1071, a tied vote goes to the class that the training rows show first."""
    first = np.unique(np.append(labels, np.arange(classes)), return_index=True)[1]
    return np.argsort(first)
