"""Arrays that are too large to hold or to process at once, and so are taken by rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

IN_CACHE = 1 << 17  # elements that stay in a core's own cache from one pass to the next


class Inputs(Protocol):
    """An array, or anything else that gives its rows as arrays."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Array | slice, /) -> Array: ...


@dataclass(frozen=True)
class LazyRows:
    """`function(source)`, computed only for the rows that are asked for.

    This is how images stay 8-bit in memory, and reach a model as scaled floats.
    """

    function: Callable[[Array], Array]
    source: Inputs

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: Array | slice) -> Array:
        return self.function(self.source[rows])


def subset(x: Inputs, rows: Array) -> Inputs:
    """x[rows], without copying them."""
    if len(rows) == len(x) and np.array_equal(rows, np.arange(len(x))):
        return x
    return LazyRows(x.__getitem__, rows)


def flat(x: Array) -> Array:
    """(rows, columns) of floats, whatever shape and type a row has."""
    floats = x.astype(np.result_type(x, np.float32), copy=False)
    return floats.reshape(len(x), math.prod(x.shape[1:]))


def map_rows(function: Callable[[Array], Array], x: Inputs, rows_at_once: int) -> Array:
    """Apply a function to a few rows at a time, so that its temporary arrays stay small."""
    parts = pieces(len(x), rows_at_once)
    if len(parts) == 1:
        return function(x[:])
    sample = function(x[:1])
    out = np.empty((len(x), *sample.shape[1:]), sample.dtype)
    parallel(lambda rows: np.copyto(out[rows], function(x[rows])), parts)
    return out


def rows_in_cache(columns: int) -> int:
    return max(IN_CACHE // max(columns, 1), 1)


def thread_pieces(x: Array) -> Sequence[slice]:
    """Runs of rows that are each worth a thread, for work of one pass."""
    return pieces(len(x), 2 * IN_CACHE // max(math.prod(x.shape[1:]), 1))
