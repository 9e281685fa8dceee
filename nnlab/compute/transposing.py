"""Transposed copies of blocks, within other compiled loops."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.products import Pair
from nnlab.core.arrays import Array


@compiled
def transpose(source: Array, corner: Pair, size: Pair, target: Array, place: Pair) -> None:
    """Copy a block of the source, transposed, to a place in the target."""
    for first in range(0, size[0], 16):
        for j in range(size[1]):
            for i in range(first, min(first + 16, size[0])):
                value = source[np.uint64(corner[0] + i), np.uint64(corner[1] + j)]
                target[np.uint64(place[0] + j), np.uint64(place[1] + i)] = value
