"""A fitted SVM: decision values, and voting by one class against another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces, using_threads
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.models.base import ROWS_AT_ONCE, TargetScale
from nnlab.models.kernel_machine import KernelMachine
from nnlab.models.svm.kernels import LinearKernel
from nnlab.models.svm.points import Points, kernel_block

VALUES_AT_ONCE = 2**20  # for each thread: with 1,000 classes, one row has half a million


@dataclass(frozen=True)
class SupportVectorMachine(KernelMachine, tag="svm"):
    """f(x) = Σ βᵢ K(xᵢ, x) + b over the support vectors xᵢ, for each pair of classes or output.

    A support vector of class c has one coefficient against each other class, as in LIBSVM.

    In regression, and with one class against the rest, all vectors form one group, with one
    coefficient for each output.
    """

    groups: Array  # (vectors,) the class of each, in rising order
    coefficients: Array  # β: (vectors, classes - 1 or outputs)
    bias: Array  # b: (pairs or outputs,)
    precedence: Array  # the classes, in the order in which they win ties
    target_scale: TargetScale | None
    one_vs_rest: bool = False  # then there is an output for each class, and the largest wins

    @property
    def voters(self) -> int:
        """How many classes meet in pairs: all or none."""
        return 0 if self.one_vs_rest else self.classes

    @using_threads()
    def outputs(self, x: Array) -> Array:
        vectors, groups, beta = self.points, self.groups, self.coefficients
        if isinstance(self.kernel, LinearKernel):
            vectors, groups, beta = self.collapsed()

        def kernel_with(rows: slice) -> Callable[[slice], Array]:
            points = self.as_points(x[rows])
            return lambda part: kernel_block(self.kernel, points, vectors[part])

        beta = beta[:, None].astype(self.coefficients.dtype, copy=False)
        f = np.empty((len(x), len(self.bias)))

        def keep(rows: slice, values: Array) -> None:
            f[rows] = values[0]

        decision_values(kernel_with, len(x), groups, beta, self.bias[None], self.voters, keep)
        return self.target_scale.undo(f) if self.target_scale else f

    @property
    def rows_at_once(self) -> int:
        return min(4 * VALUES_AT_ONCE // len(self.bias) + 1, ROWS_AT_ONCE)

    def collapsed(self) -> tuple[Points, Array, Array]:
        """With the linear kernel, each group's vectors add up to one for each coefficient."""
        present, width = np.unique(self.groups), self.coefficients.shape[1]
        if len(present) * width >= len(self.groups):
            return self.points, self.groups, self.coefficients
        members = [self.groups == group for group in present]
        sums = np.vstack([self.coefficients[m].T @ self.points.centred[m] for m in members])
        unused = np.zeros(len(sums))
        ones = np.tile(np.eye(width), (len(present), 1))
        return Points(sums, unused, unused), present.repeat(width), ones

    def answers(self, outputs: Array) -> Answers:
        return vote(outputs, self.precedence) if self.voters else super().answers(outputs)

    def output_names(self, classes: Sequence[str]) -> list[str]:
        if self.one_vs_rest:
            return [f"decision {name} vs rest" for name in classes]
        return [f"decision {a} vs {b}" for a, b in combinations(classes, 2)]


def decision_values(
    kernel_with: Callable[[slice], Callable[[slice], Array]],
    rows: int,
    groups: Array,
    beta: Array,
    bias: Array,
    voters: int,
    use: Callable[[slice, Array], None],
) -> None:
    """f = Kβ + b, for several models over the same vectors.

    It is given to `use` a few rows at a time, as (models, rows, pairs or outputs).
    `kernel_with(rows)(vectors)` is K between them, `beta` is (vectors, models, coefficients) and
    `bias` (models, pairs or outputs). A positive value speaks for a pair's first class.
    """
    _, models, width = beta.shape
    columns = pair_numbers(voters) if voters else np.arange(width)[None]
    starts = np.searchsorted(groups, np.arange(len(columns) + 1))
    beta = beta.reshape(len(groups), models * width)

    def compute(some: slice) -> None:
        kernel_of, f = kernel_with(some), np.repeat(bias[:, None], some.stop - some.start, axis=1)
        for part in pieces(len(groups), 1024):
            K, edges = kernel_of(part), starts.clip(part.start, part.stop) - part.start
            for group in np.flatnonzero(np.diff(edges)):
                members = slice(edges[group], edges[group + 1])
                # Σ βᵢ K(xᵢ, x) over one class's support vectors, for each pair that it is in.
                _add_to(f, columns[group], K[:, members] @ beta[part][members])
        use(some, f)

    parallel(compute, pieces(rows, min(512, VALUES_AT_ONCE // bias.size)))


@cache
def pair_numbers(classes: int) -> Array:
    """(classes, classes - 1): the pair in which a class meets each other class."""
    numbers = np.zeros((classes, classes), np.int64)
    numbers[np.triu_indices(classes, 1)] = np.arange(classes * (classes - 1) // 2)
    return (numbers + numbers.T)[~np.eye(classes, dtype=bool)].reshape(classes, classes - 1)


def vote(values: Array, precedence: Array) -> Answers:
    """The class that wins the most pairs.

    A class's score is -√Σ hinge², over its pairs: how far the row falls short of its margins.
    With two classes it is the decision value itself.
    """
    votes = np.zeros((len(values), len(precedence)), np.int32)
    shortfalls = np.zeros(votes.shape)
    _count_votes(np.ascontiguousarray(values), votes, shortfalls)
    scores = values * [0.5, -0.5] if len(precedence) == 2 else -np.sqrt(shortfalls)
    return Answers(precedence[votes[:, precedence].argmax(axis=1)], scores.astype(np.float32))


@compiled
def _add_to(f: Array, columns: Array, sums: Array) -> None:
    """f[:, :, columns] += sums, which is (rows, models × columns)."""
    for model in range(len(f)):
        for row in range(len(sums)):
            for k in range(len(columns)):
                f[model, row, columns[k]] += sums[row, model * len(columns) + k]


@compiled
def _count_votes(values: Array, votes: Array, shortfalls: Array) -> None:
    for row in range(len(votes)):
        pair = 0
        for a in range(votes.shape[1]):
            for b in range(a + 1, votes.shape[1]):
                wins = values[row, pair] > 0
                votes[row, a] += wins
                votes[row, b] += 1 - wins
                shortfalls[row, a] += max(1 - values[row, pair], 0) ** 2
                shortfalls[row, b] += max(1 + values[row, pair], 0) ** 2
                pair += 1
