"""Dense products of float32 matrices whose numbers are rounded to bfloat16 on the way.

Both factors are copied into panels, in the order that the sums read them. A panel has LANES rows of
a or columns of b, as a list of vectors. In a block of 2p terms, term k is paired with term k + p.
"""

import numpy as np

from nnlab.compute.bfloat16 import add_products, paired
from nnlab.compute.jit import compiled
from nnlab.compute.memory import scratch
from nnlab.compute.simd import (
    LANES,
    even_lanes,
    lane,
    load,
    odd_lanes,
    stack,
    store,
    vectors,
    zeros,
)
from nnlab.core.arrays import Array

DEPTH, WIDTH = 256, 512  # of the block of b whose panels stay in the L2 cache
PANEL = DEPTH // 2 + 1  # vectors. Being odd, it keeps the panels out of each other's cache sets
DOWN, ACROSS = 8, 2  # rows and vectors of running sums
SUMS, TWO_SQUARES = DOWN * ACROSS, 2 * LANES


def multiply(
    a: Array, b: Array, out: Array, transposed: tuple[bool, ...], down: slice, across: slice
) -> None:
    """out[down, across]. `transposed` says whether a and b are given transposed."""
    panels = scratch["panels"]((1 + WIDTH // LANES, PANEL, LANES), np.float32)
    _multiply(a, b, out, transposed, down.start, down.stop, across.start, across.stop, panels)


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
    panels: Array,
) -> None:
    inner, of_a, of_b = b.shape[1] if transposed[1] else len(b), panels[:1], panels[1:]
    A, B, sums = vectors(of_a), vectors(of_b), stack(a, SUMS, LANES)
    for column in range(left, right, WIDTH):
        blocks = ACROSS * -(-min(WIDTH, right - column) // (ACROSS * LANES))
        for start in range(0, inner, DEPTH):
            pairs = (min(DEPTH, inner - start) + 1) // 2
            _pack(b, transposed[1], column, start, pairs, of_b[:blocks])
            for row in range(top, bottom, DOWN):
                first = (row - top) % LANES
                if first == 0:
                    _pack(a, not transposed[0], row, start, pairs, of_a)
                for block in range(0, blocks, ACROSS):
                    for s in range(SUMS):
                        sums[s] = zeros(a, LANES)
                    for k in range(pairs):
                        for s in range(SUMS):
                            i, j = first + s // ACROSS, block + s % ACROSS
                            sums[s] = add_products((sums[s], B[j * PANEL + k], lane(A, k, i)))
                    for s in range(SUMS):
                        at = row + s // ACROSS, column + (block + s % ACROSS) * LANES
                        if at[0] < bottom:
                            store(out, at, sums[s] + load(out, at, LANES) if start else sums[s])


@compiled
def _pack(x: Array, by_rows: bool, first: int, start: int, pairs: int, panels: Array) -> None:
    """Takes x's rows or columns from `first` on, and their terms from `start` on."""
    target, square, none = vectors(panels), stack(x, TWO_SQUARES, LANES), zeros(x, LANES)
    if not by_rows:
        for k in range(start, start + pairs):
            for block in range(len(panels)):
                column = first + block * LANES
                second = load(x, (k + pairs, column), LANES) if k + pairs < len(x) else none
                target[block * PANEL + k - start] = paired((load(x, (k, column), LANES), second))
        return
    for block in range(len(panels)):
        for k in range(start, start + pairs, LANES):
            for i in range(LANES):
                row = min(first + block * LANES + i, len(x) - 1)  # spare rows reach no result
                square[i] = paired((load(x, (row, k), LANES), load(x, (row, k + pairs), LANES)))
            for shuffle in range(4):  # dealing the lanes out four times transposes the square
                old, new = LANES * (shuffle % 2), LANES * (1 - shuffle % 2)
                for i in range(LANES // 2):
                    both = square[old + 2 * i], square[old + 2 * i + 1]
                    square[new + i] = even_lanes(both)
                    square[new + i + LANES // 2] = odd_lanes(both)
            for i in range(LANES):
                target[block * PANEL + k - start + i] = square[i]
