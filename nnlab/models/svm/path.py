"""An SVM's duals, one for each pair of classes or each output, solved from the smallest C up."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnlab.compute.rows import subset
from nnlab.compute.threads import parallel, pieces, thread_count
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.models.base import TargetScale
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.dual import Dual
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.machine import SupportVectorMachine, decision_values, vote
from nnlab.models.svm.matrices import KernelMatrix
from nnlab.models.svm.points import diagonal
from nnlab.models.svm.solver import PrecisionError, Solver

EASY_COST = 10.5  # divided by the kernel's mean diagonal: the largest C that is solved from β = 0
NEARLY = 1e-3  # kernel values this close to 0 or 1 tell rows apart no better than those would


@dataclass(frozen=True)
class Solution:
    """At one C. What a sweep does not need is computed on request."""

    machine: Callable[[], SupportVectorMachine]
    support: Array  # the support vectors' row numbers, in the machine's order
    held_out: Answers
    trained: Callable[[], Array]  # its predictions for the training rows
    converged: bool
    constant_kernel: int | None  # 0 or 1, if the kernel is about that for all different rows


@dataclass(frozen=True)
class Subproblem:
    """One dual: a pair of classes, or one output."""

    number: int
    rows: Array  # positions in the cache
    target: Array
    column: Array | int  # where each row keeps its coefficient


class CostPath:
    """All the duals of one kernel on one split. A `step` is a place in the list of costs."""

    def __init__(
        self,
        cache: KernelCache,
        kernel: Kernel,
        costs: Sequence[float],
        split: Split,
        sample_weight: Array | None,
        epsilon: float,
        tolerance: float,
    ) -> None:
        self.cache, self.kernel, self.costs, self.split = cache, kernel, costs, split
        self.classes, self.points, self.origin = cache.classes, cache.points, cache.origin
        self.epsilon, self.tolerance = 0.0 if self.classes else float(epsilon), float(tolerance)
        self.diagonal = diagonal(kernel, self.points)
        self.rounding = self._rounding()
        self.easy_cost = EASY_COST / (np.abs(self.diagonal).mean() or 1)
        self.weights, own_weights = np.ones(len(cache.y)), None
        if sample_weight is not None:
            self.weights, own_weights = sample_weight[cache.order], sample_weight[split.train]
        y = cache.y[split.train]
        self.target_scale = None if self.classes else TargetScale.standard(y, own_weights)
        self.precedence = _by_first_appearance(y, self.classes) if self.classes else np.arange(1)
        self.train = np.sort(cache.position[split.train])
        self.subproblems = self._subproblems()

        width = self.classes - 1 if self.classes else y.shape[1]
        self.coefficients = np.zeros((len(costs), len(cache.y), width))
        self.margins = np.zeros_like(self.coefficients)  # each training row's own decision values
        self.bias = np.zeros((len(costs), len(self.subproblems)))
        self.converged = np.ones(len(costs), bool)

    def solve(self, progress: Callable[[int, int], None]) -> list[Solution]:
        total, finished = len(self.subproblems), itertools.count(1)
        matrix = self.cache.matrix(self.kernel, solvers=max(min(total, thread_count()), 1))

        def solve(subproblem: Subproblem) -> None:
            self._solve_at_each_cost(matrix, subproblem)
            progress(next(finished), total)

        progress(0, total)
        parallel(solve, self.subproblems)
        constant = _constant_value(matrix, self.train)
        return [
            Solution(
                machine=partial(self._machine, step),
                support=self.cache.order[self._support(step)],
                held_out=answers,
                trained=partial(self._training_predictions, step),
                converged=bool(self.converged[step]),
                constant_kernel=constant,
            )
            for step, answers in enumerate(self._held_out_answers(matrix))
        ]

    def _subproblems(self) -> list[Subproblem]:
        rows = self.train
        if self.target_scale:
            targets = self.target_scale.apply(self.cache.y[rows]).T.copy()
            return [Subproblem(k, rows, target, k) for k, target in enumerate(targets)]
        members = np.split(rows, np.searchsorted(self.cache.groups[rows], range(1, self.classes)))
        subproblems = []
        for number, (a, b) in enumerate(itertools.combinations(range(self.classes), 2)):
            sizes = len(members[a]), len(members[b])
            both = np.concatenate([members[a], members[b]])
            target, column = np.array([1.0, -1.0]).repeat(sizes), np.array([b - 1, a]).repeat(sizes)
            subproblems.append(Subproblem(number, both, target, column))
        return subproblems

    def _solve_at_each_cost(self, matrix: KernelMatrix, subproblem: Subproblem) -> None:
        """From the smallest up, each time starting from the last solution."""
        rows, target, C = subproblem.rows, subproblem.target, min(*self.costs, self.easy_cost)
        if not len(rows):
            return
        bound = C * self.weights[rows]
        low, high = -bound, bound
        if self.classes:  # β = target × α, with 0 ≤ α ≤ bound
            low, high = low * (target < 0), high * (target > 0)
        beta, residual = np.zeros(len(rows)), target.copy()
        dual = Dual(beta, residual, target, low, high, self.diagonal[rows], self.epsilon)
        matrix = matrix.part(rows)
        for step in sorted(range(len(self.costs)), key=self.costs.__getitem__):
            solver = Solver(self.tolerance, self.rounding, 3_000_000 + 2000 * len(rows))
            if not solver.solve_at_higher_cost(matrix, dual, self.costs[step] / C):
                self.converged[step] = False
            C = self.costs[step]
            self.bias[step, subproblem.number] = bias = dual.bias()
            self.coefficients[step][rows, subproblem.column] = dual.beta
            self.margins[step][rows, subproblem.column] = target - dual.residual + bias

    def _rounding(self) -> float:
        """How far float32 kernel values can move a residual, for each unit of `Dual.norm`."""
        single = self.points.centred.dtype == np.float32
        if not np.abs(self.diagonal).max() < (1e20 if single else 1e150):
            raise PrecisionError if single else OverflowError("the kernel's values overflow")
        if not single:
            return 0.0
        epsilon = 2.0**-24
        size = np.abs(self.diagonal) + 1e-300
        error = np.abs(diagonal(self.kernel, self.points, epsilon) - self.diagonal) + epsilon * size
        return float(np.sqrt(np.mean(error**2 / size)))

    def _support(self, steps: int | slice) -> Array:
        used = (self.coefficients[steps] != 0).any(axis=-1)
        return np.flatnonzero(np.atleast_2d(used).any(axis=0))

    def _held_out_answers(self, matrix: KernelMatrix) -> list[Answers]:
        held_out = self.cache.position[self.split.held_out]
        if not len(held_out):  # the work below would be a tenth of a small fit
            return [Answers(self.cache.y[:0], np.empty((0, self.classes), np.float32))] * len(
                self.costs
            )
        support = self._support(slice(None))
        beta = self.coefficients[:, support].transpose(1, 0, 2)

        def kernel_with(rows: slice) -> Callable[[slice], Array]:
            return lambda part: matrix.block(held_out[rows], support[part])

        values = decision_values(
            kernel_with,
            len(held_out),
            self.cache.groups[support],
            np.ascontiguousarray(beta, self.points.centred.dtype),
            self.bias,
            self.classes,
        )
        if scale := self.target_scale:
            return [Answers(scale.undo(each), each[:, :0].astype(np.float32)) for each in values]
        return [vote(each, self.precedence) for each in values]

    def _machine(self, step: int) -> SupportVectorMachine:
        support = self._support(step)
        return SupportVectorMachine(
            self.classes,
            self.kernel,
            self.origin,
            self.points[support],
            self.cache.groups[support],
            self.coefficients[step, support].astype(self.points.centred.dtype),
            self.bias[step],
            self.precedence,
            self.target_scale,
        )

    def _training_predictions(self, step: int) -> Array:
        """A row that wins all its own class's pairs, as the solver knows, needs no more work."""
        rows, cache = self.split.train, self.cache
        margins = self.margins[step, cache.position[rows]]
        if self.target_scale:
            return self.target_scale.undo(margins)
        predicted = cache.y[rows]
        wins = (margins > 0) == (np.arange(self.classes - 1) >= predicted[:, None])
        if self.classes == 2:
            return np.where(wins[:, 0], predicted, 1 - predicted)
        if len(doubtful := np.flatnonzero(~wins.all(axis=1))):
            predicted[doubtful] = self._machine(step).predict(subset(cache.x, rows[doubtful])).y
        return np.asarray(predicted)


def _by_first_appearance(labels: Array, classes: int) -> Array:
    """As in LIBSVM and e1071, a tied vote goes to the class that the training rows show first."""
    first = np.unique(np.append(labels, np.arange(classes)), return_index=True)[1]
    return np.argsort(first)


def _constant_value(matrix: KernelMatrix, rows: Array) -> int | None:
    """0 or 1, if most of a few sample rows have about that kernel value with every other row."""
    sample = rows[:: max(len(rows) // 15, 1)]
    distances = np.zeros((2, len(sample)))  # the farthest of each one's values from 0, and from 1
    for part in pieces(len(rows), 256):
        others = sample[:, None] != rows[part]
        values = matrix.block(sample, rows[part]) - np.array([0, 1])[:, None, None]
        distances = np.maximum(distances, np.abs(values * others).max(axis=2))
        constant = np.mean(distances < NEARLY, axis=1) > 0.5
        if not constant.any():
            return None
    return int(constant.argmax())
