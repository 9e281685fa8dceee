"""A dense layer's products, each by the quickest way: skipping zeros, in bfloat16, or by BLAS."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from nnlab.compute import rounded, sparse
from nnlab.compute.memory import Buffer
from nnlab.compute.products import WORTH_SHARING, product
from nnlab.compute.simd import LANES
from nnlab.compute.threads import parallel, pieces, thread_count
from nnlab.core.arrays import Array

DENSEST = 0.7  # with a larger share of nonzeros, BLAS is faster than `sparse`
SAMPLE = 128  # numbers, from which that share is judged


def matmul(a: Array, b: Array, out: Array | Buffer, *, may_round: bool = False) -> Array:
    """out = a @ b. With `may_round`, the numbers of a and b may be rounded to bfloat16."""
    if isinstance(out, Buffer):
        out = out((len(a), b.shape[1]), a.dtype)
    # Small products gain less than looking for their zeros would cost.
    if len(out) < 16 or out.shape[1] < 48 or a.size * out.shape[1] < 1_000_000:
        return product(a, b, out)
    # The loops check no bounds, and read arrays that are contiguous by rows or by columns.
    usable = all(each.flags.forc and each.dtype == out.dtype for each in (a, b, out))
    if not usable or a.shape != (len(out), len(b)) or b.shape[1] != out.shape[1]:
        return product(a, b, out)
    share = _share_nonzero(a)
    # With more nonzeros than this, `rounded` beats `sparse`. Packing thin matrices costs it more.
    break_even = 0.15 + 10 / min(*a.shape, out.shape[1])
    if may_round and share > break_even and out.dtype == np.float32 and out.flags.c_contiguous:
        _in_parts(rounded.multiply, a, b, out, break_even)
    # A weight gradient has a batch on both sides, and either may be the sparser.
    elif not a.flags.c_contiguous and (other := _share_nonzero(b)) < min(share / 1.5, DENSEST):
        _in_parts(sparse.multiply, b.T, a.T, out.T, other)
    elif share < DENSEST:
        _in_parts(sparse.multiply, a, b, out, share)
    else:
        product(a, b, out)
    return out


def _share_nonzero(a: Array) -> float:
    return int(np.count_nonzero(a.ravel("K")[_scattered(a.size)])) / SAMPLE


@lru_cache(256)
def _scattered(size: int) -> Array:
    """Places spread by the golden ratio. Even steps can keep to an image's empty margin."""
    return np.array(np.arange(SAMPLE) * (5**0.5 - 1) / 2 % 1 * size, np.intp)


def _in_parts(multiply: Callable[..., None], a: Array, b: Array, out: Array, share: float) -> None:
    """Every sum has the same order however the result is divided among threads.

    It takes as long as `sparse` would with this share of nonzeros.
    """
    rows, columns = out.shape
    threads = min(thread_count(), 1 + round((share + 0.1) * a.size * columns / WORTH_SHARING))
    transposed = not a.flags.c_contiguous, not b.flags.c_contiguous, not out.flags.c_contiguous
    a, b, out = (each if each.flags.c_contiguous else each.T for each in (a, b, out))
    if threads == 1:
        parts = [(slice(0, rows), slice(0, columns))]
    elif rows > columns or (transposed[0] and not transposed[2]):
        parts = [(some, slice(0, columns)) for some in pieces(rows, -(-rows // threads), LANES)]
    else:
        across = pieces(columns, -(-columns // threads), sparse.SIDE)
        parts = [(slice(0, rows), some) for some in across]
    parallel(lambda part: multiply(a, b, out, transposed, *part), parts)
