"""Training rows with their copies merged, so that a weight of 2 is exactly a row given twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.estimators.base import thread_limit
from nnlab.models.svm.cache import KernelCache

SMALL = 1e7  # rows² × (columns + 30): below this, threads and asking for free memory do not pay


@dataclass(frozen=True)
class DistinctRows:
    """In an order that depends on their values alone, and so does any model of them."""

    x: Array
    y: Array
    weights: Array  # the sum over a row's copies
    source: Array  # the number of its first copy among the rows given
    inputs: Array  # a number that rows share if their x is the same

    @classmethod
    def of(cls, x: Array, y: Array, weights: Array) -> DistinctRows:
        order = np.argsort(x.view(f"V{x[0].nbytes}").ravel(), kind="stable")
        inputs = np.empty(len(x), np.int64)
        _number_alike(x, order, inputs)
        order = np.lexsort((inputs, y))
        y, inputs = y[order], inputs[order]
        first = np.flatnonzero(np.append(True, (y[1:] != y[:-1]) | (inputs[1:] != inputs[:-1])))
        source, weights = order[first], np.add.reduceat(weights[order], first)
        return cls(x[source], y[first], weights, source, inputs[first])

    @contextmanager
    def kernel_cache(self, classes: int) -> Iterator[KernelCache]:
        """A cache of these rows, and the threads to use it with."""
        small = len(self.x) ** 2 * (self.x.shape[1] + 30) < SMALL
        with using_threads(1 if small else thread_limit()):
            yield KernelCache(self.x, self.y, classes=classes, memory=2**27 if small else None)


@compiled
def _number_alike(x: Array, order: Array, numbers: Array) -> None:
    """Count up through the sorted rows, whenever one differs from the last."""
    number = numbers[order[0]] = 0
    for i in range(1, len(order)):
        for j in range(x.shape[1]):
            if x[order[i], j] != x[order[i - 1], j]:
                number += 1
                break
        numbers[order[i]] = number
