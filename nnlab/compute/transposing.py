"""Transposed copies of blocks, and symmetric matrices made by them."""

from collections.abc import Callable

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.products import TILE, Pair, upper_tiles
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array


def symmetric(out: Array, fill: Callable[[slice, slice, Array], object], tile: int = TILE) -> Array:
    """Makes `out` a symmetric matrix, of which `fill(rows, columns, its tile)` computes half."""

    def fill_and_mirror(place: tuple[slice, slice]) -> None:
        rows, columns = place
        fill(rows, columns, out[rows, columns])
        if rows != columns:
            corner, shape = (rows.start, columns.start), out[rows, columns].shape
            transpose(out, corner, shape, out, corner[::-1])

    parallel(fill_and_mirror, upper_tiles(len(out), tile))
    return out


@compiled
def transpose(source: Array, corner: Pair, size: Pair, target: Array, place: Pair) -> None:
    """Copy a block of the source, transposed, to a place in the target."""
    for first in range(0, size[0], 16):
        for j in range(size[1]):
            for i in range(first, min(first + 16, size[0])):
                value = source[np.uint64(corner[0] + i), np.uint64(corner[1] + j)]
                target[np.uint64(place[0] + j), np.uint64(place[1] + i)] = value
