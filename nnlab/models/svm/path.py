"""An SVM's duals, one for each pair, class or output, solved from the smallest C up."""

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
from nnlab.models.svm.matrices import KernelMatrix, StoredMatrix
from nnlab.models.svm.points import diagonal
from nnlab.models.svm.small_pairs import (
    MANY_CLASSES,
    SMALL_CLASS,
    SMALL_PAIR,
    PathArrays,
    solve_pair,
    solve_small_pairs,
    within_classes,
)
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
    """One dual: a pair of classes, a class against the rest, or one output."""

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
        one_vs_rest: bool,
        epsilon: float,
        tolerance: float,
    ) -> None:
        self.cache, self.kernel, self.costs, self.split = cache, kernel, costs, split
        self.classes, self.points, self.origin = cache.classes, cache.points, cache.origin
        self.epsilon, self.tolerance = 0.0 if self.classes else float(epsilon), float(tolerance)
        self.one_vs_rest = one_vs_rest and self.classes > 2
        self.voters = 0 if self.one_vs_rest else self.classes
        self.groups = cache.groups if self.voters else np.zeros_like(cache.groups)
        self.rising = sorted(range(len(costs)), key=costs.__getitem__)  # the steps, by their C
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
        ends = np.searchsorted(self.groups[self.train], range(1, self.voters))
        self.members = np.split(self.train, ends)  # of each group
        self.pairs = np.triu_indices(self.voters, 1)

        width = self.voters - 1 if self.voters else self.classes or y.shape[1]
        self.coefficients = np.zeros((len(cache.y), len(costs), width), self.points.centred.dtype)
        self.bias = np.zeros((len(costs), len(self.pairs[0]) if self.voters else width))
        # For each training row: whether its class lost any pair or, without pairs, its outputs.
        self.beaten = np.zeros((len(costs), len(cache.y)), bool)
        self.fitted = np.zeros((len(costs), len(cache.y), 0 if self.voters else width))
        self.converged = np.ones(len(costs), bool)
        known = self.diagonal, self.weights, np.array(costs, float), np.array(self.rising)
        filled = self.coefficients, self.beaten, self.bias
        self.arrays = PathArrays(*known, self.tolerance, self.rounding, *filled)

    def solve(self, progress: Callable[[int, int], None]) -> list[Solution]:
        total = self.bias.shape[1]
        largest = sum(sorted(map(len, self.members))[-2:])
        matrix = self.cache.matrix(self.kernel, max(min(total, thread_count()), 1), largest)

        def solve(number: int) -> None:
            if len((subproblem := self._subproblem(number)).rows):
                part = matrix.part(subproblem.rows)
                if not self._solved_without_python(part, subproblem):
                    self._solve_at_each_cost(part, subproblem)
            progress(next(finished), total)

        progress(0, total)
        small = sum(len(rows) <= SMALL_CLASS for rows in self.members)
        left = self._solve_small_pairs(matrix) if small >= MANY_CLASSES else range(total)
        finished = itertools.count(total - len(left) + 1)
        parallel(solve, left)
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

    def _solve_small_pairs(self, matrix: KernelMatrix) -> list[int]:
        """Returns the numbers of the pairs that are left."""
        starts = np.cumsum([0, *map(len, self.members)])
        within = within_classes(matrix, self.members, self.coefficients.dtype)
        solved = np.zeros(self.bias.shape[1], bool)

        def solve(a: int) -> None:
            if 0 < len(self.members[a]) <= SMALL_CLASS:
                across = matrix.block(self.members[a], self.train[starts[a + 1] :])
                first, layout = int(np.searchsorted(self.pairs[0], a)), (self.train, starts)
                solve_small_pairs(self.arrays, a, layout, (within, across), solved, first)

        parallel(solve, range(self.classes - 1))
        return np.flatnonzero(~solved).tolist()

    def _solved_without_python(self, matrix: KernelMatrix, pair: Subproblem) -> bool:
        """Only a sweep over many pairs repays compiling this."""
        if self.voters < MANY_CLASSES or len(self.costs) == 1 or min(self.costs) > self.easy_cost:
            return False
        if len(pair.rows) > SMALL_PAIR or not isinstance(matrix, StoredMatrix):
            return False
        problem = pair.rows, pair.target, np.asarray(pair.column)
        return solve_pair(self.arrays, pair.number, matrix.for_smo, *problem)

    def _subproblem(self, number: int) -> Subproblem:
        if scale := self.target_scale:
            target = (self.cache.y[self.train, number] - scale.offset[number]) / scale.unit[number]
            return Subproblem(number, self.train, target, number)
        if self.one_vs_rest:
            target = np.where(self.cache.groups[self.train] == number, 1.0, -1.0)
            return Subproblem(number, self.train, target, number)
        a, b = self.pairs[0][number], self.pairs[1][number]
        sizes = len(self.members[a]), len(self.members[b])
        target, column = np.array([1.0, -1.0]).repeat(sizes), np.array([b - 1, a]).repeat(sizes)
        return Subproblem(
            number, np.concatenate([self.members[a], self.members[b]]), target, column
        )

    def _solve_at_each_cost(self, matrix: KernelMatrix, subproblem: Subproblem) -> None:
        """From the smallest up, each time starting from the last solution."""
        rows, target, C = subproblem.rows, subproblem.target, min(*self.costs, self.easy_cost)
        bound = C * self.weights[rows]
        low, high = -bound, bound
        if self.classes:  # β = target × α, with 0 ≤ α ≤ bound
            low, high = low * (target < 0), high * (target > 0)
        beta, residual = np.zeros(len(rows)), target.copy()
        dual = Dual(beta, residual, target, low, high, self.diagonal[rows], self.epsilon)
        for rank, step in enumerate(self.rising):
            solver = Solver(self.tolerance, self.rounding, 3_000_000 + 2000 * len(rows))
            if not solver.solve_at_higher_cost(matrix, dual, self.costs[step] / C):
                self.converged[step] = False
            elif not dual.at_bounds:  # a higher C would change nothing
                self._record(subproblem, dual, self.rising[rank:])
                return
            C = self.costs[step]
            self._record(subproblem, dual, [step])

    def _record(self, subproblem: Subproblem, dual: Dual, steps: Sequence[int]) -> None:
        rows, bias = subproblem.rows, dual.bias
        f = dual.target - dual.residual + bias
        losers = rows[(f > 0) != (dual.target > 0)]
        for step in steps:
            self.bias[step, subproblem.number] = bias
            self.coefficients[rows, step, subproblem.column] = dual.beta
            if self.voters:
                self.beaten[step, losers] = True
            else:
                self.fitted[step, rows, subproblem.column] = f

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
        chosen = self.coefficients[:, steps]
        return np.flatnonzero(chosen.any(axis=tuple(range(1, chosen.ndim))))

    def _held_out_answers(self, matrix: KernelMatrix) -> list[Answers]:
        held_out = self.cache.position[self.split.held_out]
        shape = len(self.costs), len(held_out)
        y = np.empty(shape + self.cache.y.shape[1:], np.int64 if self.classes else np.float64)
        scores = np.empty((*shape, self.classes), np.float32)

        def kernel_with(rows: slice) -> Callable[[slice], Array]:
            return lambda part: matrix.block(held_out[rows], support[part])

        def answer(rows: slice, values: Array) -> None:
            for step, f in enumerate(values):
                if self.target_scale:
                    y[step, rows] = self.target_scale.undo(f)
                elif self.one_vs_rest:
                    y[step, rows], scores[step, rows] = f.argmax(axis=1), f
                else:
                    y[step, rows], scores[step, rows] = vote(f, self.precedence)

        if len(held_out):
            support = self._support(slice(None))
            groups, beta = self.groups[support], self.coefficients[support]
            decision_values(
                kernel_with, len(held_out), groups, beta, self.bias, self.voters, answer
            )
        return list(map(Answers, y, scores, strict=False))

    def _machine(self, step: int) -> SupportVectorMachine:
        support = self._support(step)
        return SupportVectorMachine(
            self.classes,
            self.kernel,
            self.origin,
            self.points[support],
            self.groups[support],
            self.coefficients[support, step],
            self.bias[step],
            self.precedence,
            self.target_scale,
            self.one_vs_rest,
        )

    def _training_predictions(self, step: int) -> Array:
        """A row that wins all its own class's pairs, as the solver knows, needs no more work."""
        rows, cache = self.split.train, self.cache
        if not self.voters:
            f = self.fitted[step, cache.position[rows]]
            return self.target_scale.undo(f) if self.target_scale else np.asarray(f.argmax(axis=1))
        predicted, beaten = cache.y[rows], self.beaten[step, cache.position[rows]]
        if self.classes == 2:
            return np.where(beaten, 1 - predicted, predicted)
        if len(doubtful := np.flatnonzero(beaten)):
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
