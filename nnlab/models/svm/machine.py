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
from nnlab.models.base import TargetScale
from nnlab.models.kernel_machine import KernelMachine
from nnlab.models.svm.kernels import LinearKernel
from nnlab.models.svm.points import Points, kernel_block


@dataclass(frozen=True)
class SupportVectorMachine(KernelMachine, tag="svm"):
    """f(x) = Σ βᵢ K(xᵢ, x) + b over the support vectors xᵢ, for each pair of classes or output.

    A support vector of class c has one coefficient against each other class, as in LIBSVM.

    In regression all vectors form one group, with one coefficient for each output.
    """

    groups: Array  # (vectors,) the class of each, in rising order
    coefficients: Array  # β: (vectors, classes - 1 or outputs)
    bias: Array  # b: (pairs or outputs,)
    precedence: Array  # the classes, in the order in which they win ties
    target_scale: TargetScale | None

    @using_threads()
    def outputs(self, x: Array) -> Array:
        vectors, groups, beta = self.points, self.groups, self.coefficients
        if isinstance(self.kernel, LinearKernel):
            vectors, groups, beta = self.collapsed()

        def kernel_with(rows: slice) -> Callable[[slice], Array]:
            points = self.as_points(x[rows])
            return lambda part: kernel_block(self.kernel, points, vectors[part])

        beta = beta[:, None].astype(self.coefficients.dtype)
        [f] = decision_values(kernel_with, len(x), groups, beta, self.bias[None], self.classes)
        return self.target_scale.undo(f) if self.target_scale else f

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
        return vote(outputs, self.precedence) if self.classes else super().answers(outputs)

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"decision {a} vs {b}" for a, b in combinations(classes, 2)]


def decision_values(
    kernel_with: Callable[[slice], Callable[[slice], Array]],
    rows: int,
    groups: Array,
    beta: Array,
    bias: Array,
    classes: int,
) -> Array:
    """f = Kβ + b, as (models, rows, pairs or outputs), for several models over the same vectors.

    `kernel_with(rows)(vectors)` is K between them, `beta` is (vectors, models, coefficients) and
    `bias` (models, pairs or outputs). A positive value speaks for a pair's first class.
    """
    _, models, width = beta.shape
    columns = pair_numbers(classes) if classes else np.arange(width)[None]
    starts = np.searchsorted(groups, np.arange(len(columns) + 1))
    beta = beta.reshape(len(groups), models * width)
    out = np.empty((models, rows, bias.shape[1]))

    def fill(some: slice) -> None:
        kernel_of, count = kernel_with(some), some.stop - some.start
        sums = np.zeros((len(columns), count, models * width))  # for each group of vectors
        for part in pieces(len(groups), 1024):
            K, edges = kernel_of(part), starts.clip(part.start, part.stop) - part.start
            for group in np.flatnonzero(np.diff(edges)):
                members = slice(edges[group], edges[group + 1])
                # Σ βᵢ K(xᵢ, x) over one class's support vectors; `_add_up` adds the bias.
                sums[group] += K[:, members] @ beta[part][members]
        _add_up(sums.reshape(len(columns), count, models, width), columns, bias, some.start, out)

    parallel(fill, pieces(rows, min(512, 2**23 // (len(columns) * models * width))))
    return out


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
def _add_up(sums: Array, columns: Array, bias: Array, first: int, out: Array) -> None:
    """A pair's value is its bias plus the sums of both its classes."""
    groups, rows, models, width = sums.shape
    for model in range(models):
        for row in range(rows):
            target = out[model, first + row]
            for column in range(len(target)):
                target[column] = bias[model, column]
            for group in range(groups):
                for k in range(width):
                    target[columns[group, k]] += sums[group, row, model, k]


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
