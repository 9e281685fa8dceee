"""Products that skip zeros. Digit images, and layers after ReLU or dropout, are mostly zeros."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from nnlab.compute.jit import compiled
from nnlab.compute.memory import scratch
from nnlab.compute.simd import LANES, load, nonzero_bits, prefetch, stack, store, zeros
from nnlab.compute.transposing import transpose
from nnlab.core.arrays import Array

SIDE = 64  # of the square block of b that stays in the L1 cache, and the bits in a mask


def multiply(
    a: Array, b: Array, out: Array, transposed: tuple[bool, ...], down: slice, across: slice
) -> None:
    """out[down, across]. `transposed` says which arrays are given transposed."""
    sums = scratch["sums"]((down.stop - down.start + SIDE, SIDE), out.dtype)
    _multiply(a, b, out, transposed, down.start, down.stop, across.start, across.stop, sums)


@compiled
def _multiply(
    a: Array,
    b: Array,
    out: Array,
    transposed: tuple[bool, ...],
    top: int,
    bottom: int,
    left: int,
    right: int,
    workspace: Array,
) -> None:
    a_transposed, b_transposed, out_transposed = transposed
    masks = _masks(a, a_transposed, top, bottom)
    inner, values = a.shape[0] if a_transposed else a.shape[1], a.reshape(a.size)
    down, along = (1, a.shape[1]) if a_transposed else (a.shape[1], 1)
    square, b_block, sums = stack(b, SIDE, SIDE), workspace[:SIDE], workspace[SIDE:]
    for first_new in range(left, right, SIDE):
        # The last block overlaps the one before it, as storing part of a vector is slow.
        column = max(min(first_new, right - SIDE), left)
        width = min(SIDE, right - column)
        for start in range(0, inner, SIDE):
            depth = min(SIDE, inner - start)
            if b_transposed:
                transpose(b, (column, start), (width, depth), b_block, (0, 0))
                for k in range(depth):
                    square[k] = load(b_block, (k, 0), SIDE)
            else:
                for k in range(depth):
                    square[k] = load(b, (start + k, column), SIDE)
            finishing = start + depth == inner and not out_transposed
            # The hardware does not prefetch the next block of b, nor the rows of out.
            ahead = (
                column * b.shape[1] + start + SIDE
                if b_transposed
                else (start + SIDE) * b.shape[1] + column
            )
            for i in range(bottom - top):
                for lane in range(0, SIDE, LANES):
                    if i < SIDE:
                        prefetch(b, ahead + i * b.shape[1] + lane)
                    if finishing:
                        prefetch(out, (top + i + 8) * out.shape[1] + column + lane)
                total = load(sums, (i, 0), SIDE) if start else zeros(b, SIDE)
                bits, first = masks[start // SIDE, i], (top + i) * down + start * along
                while bits:
                    k = trailing_zeros(bits)
                    bits &= bits - 1
                    total += values[np.uint64(first + k * along)] * square[k]
                if finishing:
                    store(out, (top + i, column), total)
                else:
                    store(sums, (i, 0), total)
        if out_transposed:
            transpose(sums, (0, 0), (bottom - top, width), out, (column, top))


@compiled
def _masks(a: Array, transposed: bool, top: int, bottom: int) -> Array:
    """Bit k of masks[n, i] is set where a[top + i, 64 n + k] is not zero."""
    inner = a.shape[0] if transposed else a.shape[1]
    masks = np.empty((-(-inner // SIDE), bottom - top), np.int64)
    for n in range(len(masks)):
        own = masks[n]
        for i in range(len(own)):
            own[i] = 0 if transposed else nonzero_bits(load(a, (top + i, n * SIDE), SIDE))
        for k in range(min(SIDE, inner - n * SIDE) if transposed else 0):
            line = a[n * SIDE + k, top:bottom]
            for i in range(len(own)):
                own[i] |= np.int64(line[i] != 0) << k
    return masks
