"""A fitted SVM: decision values, and voting by one class against another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.models.base import Model, TargetScale, flat
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.points import Origin, Points, kernel_block


@dataclass(frozen=True)
class Machine(Model, tag="svm"):
    """A support vector of class c has one coefficient against each other class, as in LIBSVM.

    In regression all vectors form one group, with one coefficient for each output.
    """

    kernel: Kernel
    origin: Origin
    vectors: Points  # sorted by group
    groups: Array  # (vectors,) the class of each
    coefficients: Array  # (vectors, classes - 1 or outputs)
    bias: Array  # (pairs or outputs,)
    precedence: Array  # the classes, in the order in which they win ties
    target_scale: TargetScale | None

    def outputs(self, x: Array) -> Array:
        x, dtype = flat(x), self.coefficients.dtype
        vectors, groups, coefficients = self.vectors, self.groups, self.coefficients
        if self.kernel.name == "linear":
            vectors, groups, coefficients = self._collapsed()

        def blocks(rows: slice) -> Callable[[slice], Array]:
            points = self.origin.place(x[rows])
            return lambda part: kernel_block(self.kernel, points, vectors[part])

        values = decision_values(
            blocks,
            len(x),
            groups,
            coefficients[:, None].astype(dtype),
            self.bias[None],
            self.classes,
        )[0]
        return self.target_scale.undo(values) if self.target_scale else values

    def _collapsed(self) -> tuple[Points, Array, Array]:
        """With the linear kernel, each group's vectors add up to one for each coefficient."""
        present, width = np.unique(self.groups), self.coefficients.shape[1]
        if len(present) * width >= len(self.groups):
            return self.vectors, self.groups, self.coefficients
        members = [self.groups == group for group in present]
        sums = np.vstack([self.coefficients[m].T @ self.vectors.centred[m] for m in members])
        unused = np.zeros(len(sums))
        ones = np.tile(np.eye(width), (len(present), 1))
        return Points(sums, unused, unused), present.repeat(width), ones

    def answers(self, outputs: Array) -> Answers:
        return vote(outputs, self.precedence) if self.classes else super().answers(outputs)

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"decision {a} vs {b}" for a, b in combinations(classes, 2)]


def decision_values(
    blocks: Callable[[slice], Callable[[slice], Array]],
    rows: int,
    groups: Array,
    coefficients: Array,
    bias: Array,
    classes: int,
) -> Array:
    """(models, rows, pairs or outputs), for several models over the same vectors.

    `blocks(rows)(vectors)` is the kernel between them, `coefficients` is (vectors, models, width)
    and `bias` (models, pairs or outputs). A positive value speaks for a pair's first class.
    """
    _, models, width = coefficients.shape
    columns = pair_numbers(classes) if classes else np.arange(width)[None]
    starts = np.searchsorted(groups, np.arange(len(columns) + 1))
    coefficients = coefficients.reshape(len(groups), models * width)
    out = np.empty((models, rows, bias.shape[1]))

    def fill(some: slice) -> None:
        block_of, count = blocks(some), some.stop - some.start
        sums = np.zeros((len(columns), count, models * width))
        for part in pieces(len(groups), 1024):
            block, edges = block_of(part), starts.clip(part.start, part.stop)
            for group in np.flatnonzero(np.diff(edges)):
                a, b = edges[group : group + 2]
                sums[group] += block[:, a - part.start : b - part.start] @ coefficients[a:b]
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
