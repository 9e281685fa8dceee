"""The matrix products of Winograd's method: one for each of the 36 places in a transformed tile.

The 36 matrices are called planes. They are small, and BLAS would spend a quarter of its time on
copying them into the order that it reads. Here they are written in that order to begin with:

    tiles    (blocks of channels, 36 planes × GROUP tiles, LANES channels)
    weights  (36 planes, blocks of output channels, input channels, LANES output channels)
"""

from numpy.typing import DTypeLike

from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffer
from nnlab.compute.simd import LANES, REGISTERS, lane, prefetch, stack, vectors, zeros
from nnlab.core.arrays import Array

GROUP = 64  # the most tiles at a time, so that they stay in cache
# Steps, in vectors. Being odd, they keep the planes and blocks out of each other's cache sets.
PLANE = GROUP + 1
BLOCK = 36 * PLANE + 1
SUMS = min(REGISTERS // 2, 8)  # running sums: enough to keep the multipliers busy


def room_for_tiles(buffer: Buffer, channels: int, dtype: DTypeLike) -> Array:
    return buffer((-(-channels // LANES), BLOCK, LANES), dtype)


def room_for_weights(buffer: Buffer, inputs: int, outputs: int, dtype: DTypeLike) -> Array:
    """Its depth is a multiple of SUMS, and one more to make it odd."""
    return buffer((36, -(-outputs // LANES), SUMS * -(-inputs // SUMS) + 1, LANES), dtype)


@compiled
def multiply(V: Array, U: Array, tiles: int, inputs: int, M: Array) -> None:
    """M = V U in each plane. It takes SUMS tiles at once, so it may fill a few spare rows too."""
    v, u, m, sums = vectors(V), vectors(U), vectors(M), stack(V, SUMS, LANES)
    _, blocks, depth, _ = U.shape
    for plane in range(36):
        for block in range(blocks):
            weights = (plane * blocks + block) * depth
            ahead = (weights + depth) * LANES  # the next block's, fetched a little at a time
            for tile in range(0, tiles, SUMS):
                place = plane * PLANE + tile
                for i in range(SUMS):
                    sums[i] = zeros(V, LANES)
                for first in range(0, inputs, LANES):
                    for _ in range(SUMS // 2):
                        prefetch(U, ahead)
                        ahead += LANES
                    start = first // LANES * BLOCK + place
                    for c in range(min(LANES, inputs - first)):
                        row = u[weights + first + c]
                        for i in range(SUMS):
                            sums[i] += lane(v, start + i, c) * row
                for i in range(SUMS):
                    m[block * BLOCK + place + i] = sums[i]


@compiled
def correlate(V: Array, dM: Array, tiles: int, add: bool, dU: Array) -> None:
    """dU = Vᵀ dM in each plane, or with `add`, dU += Vᵀ dM."""
    v, dm, du, sums = vectors(V), vectors(dM), vectors(dU), stack(V, SUMS, LANES)
    _, blocks, depth, _ = dU.shape
    for plane in range(36):
        for block in range(blocks):
            weights = (plane * blocks + block) * depth
            for c in range(0, depth - 1, SUMS):
                for i in range(SUMS):
                    sums[i] = du[weights + c + i] if add else zeros(V, LANES)
                    prefetch(dU, (weights + c + i + 16) * LANES)
                start = c // LANES * BLOCK + plane * PLANE
                for tile in range(tiles):
                    row = dm[block * BLOCK + plane * PLANE + tile]
                    for i in range(SUMS):
                        sums[i] += lane(v, start + tile, c % LANES + i) * row
                for i in range(SUMS):
                    du[weights + c + i] = sums[i]
