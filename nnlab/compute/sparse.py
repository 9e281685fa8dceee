"""Products that skip zeros. Digit images, and layers after ReLU or dropout, are mostly zeros."""

import numpy as np

from nnlab.compute.blocks import WORTH_SHARING, product
from nnlab.compute.jit import compiled
from nnlab.compute.simd import load, store, zeros
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

PANEL = 128  # columns of the result whose sums stay in registers
DENSEST = 0.4  # with a larger share of nonzeros, BLAS is faster


def multiply(a: Array, b: Array, out: Array) -> Array:
    """out = a @ b, where `a` may be a transposed view."""
    columns = b.shape[1]
    suitable = columns >= 64 and a.size >= 4096 and b.flags.c_contiguous
    if not suitable or (share := _share_nonzero(a)) > DENSEST:
        return product(a, b, out)
    shared = share * a.size * columns > WORTH_SHARING
    parts = pieces(len(a), min((len(a) + 1) // 2, 512) if shared else len(a))
    parallel(lambda rows: _multiply(a[rows], b, out[rows]), parts)
    return out


def _share_nonzero(a: Array) -> float:
    sample = a.ravel("K")[:: a.size // 256 | 1]
    return float(np.count_nonzero(sample) / len(sample))


@compiled
def _multiply(a: Array, b: Array, out: Array) -> None:
    rows, inner = a.shape
    where = np.empty(rows * inner + 1, np.int32)
    values = np.empty(rows * inner + 1, a.dtype)
    starts = np.zeros(rows + 1, np.uint64)
    count = np.uint64(0)
    for i in range(rows):
        for k in range(inner):
            where[count], values[count] = k, a[i, k]
            count += np.uint64(a[i, k] != 0)
        starts[i + 1] = count
    for column in range(0, b.shape[1], PANEL):
        for i in range(rows):
            total = zeros(b, PANEL)
            for n in range(starts[i], starts[i + 1]):
                total += values[n] * load(b, (where[n], column), PANEL)
            store(out, (i, column), total)
