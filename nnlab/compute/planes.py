"""The matrix products of Winograd's method: one for each of the 36 places in a transformed tile.

The 36 matrices are called planes. They are small, and BLAS would spend a quarter of its time on
copying them into the order that it reads. Here they are written in that order to begin with:

    tiles    (blocks of channels, 36 planes × GROUP tiles, LANES channels)
    weights  (36 planes, blocks of output channels, input channels, LANES output channels)
"""

from collections.abc import Callable
from functools import cache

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
MOST_ACROSS = 2 if REGISTERS >= 32 else 1  # blocks at once, which share each number that is loaded


def group_size(inputs: int, outputs: int) -> int:
    """Small weights stay in cache beside half a group. Large ones are fetched for each group."""
    return GROUP // 2 if inputs * outputs <= 64 * 64 else GROUP


def room_for_tiles(buffer: Buffer, channels: int, dtype: DTypeLike) -> Array:
    return buffer((-(-channels // LANES), BLOCK, LANES), dtype)


def room_for_weights(buffer: Buffer, inputs: int, outputs: int, dtype: DTypeLike) -> Array:
    """Its depth is a multiple of SUMS, and one more to make it odd."""
    return buffer((36, -(-outputs // LANES), SUMS * -(-inputs // SUMS) + 1, LANES), dtype)


@compiled
def multiply(V: Array, U: Array, tiles: int, inputs: int, M: Array) -> None:
    """M = V U in each plane. It takes SUMS tiles at once, so it may fill a few spare rows too."""
    blocks = U.shape[1]
    for plane in range(36):
        for block in range(0, blocks - MOST_ACROSS + 1, MOST_ACROSS):
            _multiply_most(V, U, tiles, inputs, M, plane, block)
        if blocks % MOST_ACROSS:
            _multiply_one(V, U, tiles, inputs, M, plane, blocks - 1)


@compiled
def correlate(V: Array, dM: Array, tiles: int, add: bool, dU: Array) -> None:
    """dU = Vᵀ dM in each plane, or with `add`, dU += Vᵀ dM."""
    blocks = dU.shape[1]
    for plane in range(36):
        for block in range(0, blocks - MOST_ACROSS + 1, MOST_ACROSS):
            _correlate_most(V, dM, tiles, add, dU, plane, block)
        if blocks % MOST_ACROSS:
            _correlate_one(V, dM, tiles, add, dU, plane, blocks - 1)


@cache
def _loops(across: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """Both products for so many blocks of one plane. The count is constant, so its loops unroll."""
    count = across * SUMS

    @compiled
    def multiply(
        V: Array, U: Array, tiles: int, inputs: int, M: Array, plane: int, block: int
    ) -> None:
        v, u, m, sums = vectors(V), vectors(U), vectors(M), stack(V, count, LANES)
        _, blocks, depth, _ = U.shape
        weights = (plane * blocks + block) * depth
        ahead = (weights + across * depth) * LANES  # the next blocks', fetched a little at a time
        for tile in range(0, tiles, SUMS):
            place = plane * PLANE + tile
            for k in range(count):
                sums[k] = zeros(V, LANES)
            for first in range(0, inputs, LANES):
                for _ in range(count // 2):
                    prefetch(U, ahead)
                    ahead += LANES
                start = first // LANES * BLOCK + place
                for c in range(min(LANES, inputs - first)):
                    for k in range(count):
                        i, j = k // across, k % across
                        sums[k] += lane(v, start + i, c) * u[weights + j * depth + first + c]
            for k in range(count):
                m[(block + k % across) * BLOCK + place + k // across] = sums[k]

    @compiled
    def correlate(
        V: Array, dM: Array, tiles: int, add: bool, dU: Array, plane: int, block: int
    ) -> None:
        v, dm, du, sums = vectors(V), vectors(dM), vectors(dU), stack(V, count, LANES)
        _, blocks, depth, _ = dU.shape
        weights, rows = (plane * blocks + block) * depth, block * BLOCK + plane * PLANE
        for c in range(0, depth - 1, SUMS):
            for k in range(count):
                here = weights + k % across * depth + c + k // across
                sums[k] = du[here] if add else zeros(V, LANES)
                prefetch(dU, (here + across * depth) * LANES)
            start = c // LANES * BLOCK + plane * PLANE
            for tile in range(tiles):
                for k in range(count):
                    i, j = k // across, k % across
                    sums[k] += lane(v, start + tile, c % LANES + i) * dm[rows + j * BLOCK + tile]
            for k in range(count):
                du[weights + k % across * depth + c + k // across] = sums[k]

    return multiply, correlate


_multiply_most, _correlate_most = _loops(MOST_ACROSS)
_multiply_one, _correlate_one = _loops(1)
