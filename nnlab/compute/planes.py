"""The matrix products of Winograd's method: one for each of the 36 places in a transformed tile.

The 36 matrices are called planes. They are small, and BLAS would spend a quarter of its time on
copying them into the order that it reads. Here they are written in that order to begin with:

    tiles    (blocks of channels, 36 planes × GROUP tiles, LANES channels)
    weights  (36 planes, blocks of output channels, input channels, LANES output channels)

If `rounded`, the sums run over pairs of bfloat16. The weights come in pairs of input channels, and
each plane of tiles is paired up in a spare plane just before it is read.
"""

from collections.abc import Callable
from functools import cache

from numpy.typing import DTypeLike

from nnlab.compute.bfloat16 import add_products, paired
from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffer
from nnlab.compute.simd import (
    LANES,
    REGISTERS,
    even_lanes,
    lane,
    odd_lanes,
    prefetch,
    stack,
    vectors,
    zeros,
)
from nnlab.core.arrays import Array

GROUP = 64  # the most tiles at a time, so that they stay in cache
# Steps, in vectors. Being odd, they keep the planes and blocks out of each other's cache sets.
PLANE = GROUP + 1
SPARE = 36
BLOCK = 37 * PLANE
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


@cache
def products(rounded: bool) -> tuple[Callable[..., None], Callable[..., None]]:
    multiply_most, correlate_most = _loops(MOST_ACROSS, rounded)
    multiply_one, correlate_one = _loops(1, rounded)

    @compiled
    def multiply(V: Array, U: Array, tiles: int, inputs: int, M: Array) -> None:
        """M = V U in each plane. It takes SUMS tiles at once, so it may fill spare rows too."""
        blocks, terms = U.shape[1], inputs // 2 if rounded else inputs
        for plane in range(36):
            if rounded:
                _pair_channels(V, plane, tiles)
            for block in range(0, blocks - MOST_ACROSS + 1, MOST_ACROSS):
                multiply_most(V, U, tiles, terms, M, plane, block)
            if blocks % MOST_ACROSS:
                multiply_one(V, U, tiles, terms, M, plane, blocks - 1)

    @compiled
    def correlate(V: Array, dM: Array, tiles: int, add: bool, dU: Array) -> None:
        """dU = Vᵀ dM in each plane, or with `add`, dU += Vᵀ dM."""
        blocks, terms = dU.shape[1], (tiles + 1) // 2 if rounded else tiles
        for plane in range(36):
            if rounded:
                _pair_tiles(V, plane, tiles)
                _pair_tiles(dM, plane, tiles)
            for block in range(0, blocks - MOST_ACROSS + 1, MOST_ACROSS):
                correlate_most(V, dM, terms, add, dU, plane, block)
            if blocks % MOST_ACROSS:
                correlate_one(V, dM, terms, add, dU, plane, blocks - 1)

    return multiply, correlate


@compiled
def _pair_channels(V: Array, plane: int, tiles: int) -> None:
    v = vectors(V)
    for block in range(0, len(V), 2):
        first, second = block * BLOCK, min(block + 1, len(V) - 1) * BLOCK
        target = block // 2 * BLOCK + SPARE * PLANE
        for tile in range(tiles):
            both = v[first + plane * PLANE + tile], v[second + plane * PLANE + tile]
            v[target + tile] = paired((even_lanes(both), odd_lanes(both)))


@compiled
def _pair_tiles(V: Array, plane: int, tiles: int) -> None:
    v = vectors(V)
    for block in range(len(V)):
        source, target = block * BLOCK + plane * PLANE, block * BLOCK + SPARE * PLANE
        for tile in range(0, tiles, 2):
            second = v[source + tile + 1] if tile + 1 < tiles else zeros(V, LANES)
            v[target + tile // 2] = paired((v[source + tile], second))


@cache
def _loops(across: int, rounded: bool) -> tuple[Callable[..., None], Callable[..., None]]:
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
            place = (SPARE if rounded else plane) * PLANE + tile
            for k in range(count):
                sums[k] = zeros(V, LANES)
            for first in range(0, inputs, LANES):
                for _ in range(count // 2):
                    prefetch(U, ahead)
                    ahead += LANES
                start = first // LANES * BLOCK + place
                for c in range(LANES):  # a constant count, so that it unrolls too
                    if first + c < inputs:
                        for k in range(count):
                            i, j = k // across, k % across
                            a, b = lane(v, start + i, c), u[weights + j * depth + first + c]
                            sums[k] = add_products((sums[k], b, a)) if rounded else sums[k] + a * b
            for k in range(count):
                m[(block + k % across) * BLOCK + plane * PLANE + tile + k // across] = sums[k]

    @compiled
    def correlate(
        V: Array, dM: Array, tiles: int, add: bool, dU: Array, plane: int, block: int
    ) -> None:
        v, dm, du, sums = vectors(V), vectors(dM), vectors(dU), stack(V, count, LANES)
        _, blocks, depth, _ = dU.shape
        weights, place = (plane * blocks + block) * depth, (SPARE if rounded else plane) * PLANE
        for c in range(0, depth - 1, SUMS):
            for k in range(count):
                here = weights + k % across * depth + c + k // across
                sums[k] = du[here] if add else zeros(V, LANES)
                prefetch(dU, (here + across * depth) * LANES)
            start, rows = c // LANES * BLOCK + place, block * BLOCK + place
            for tile in range(tiles):
                for k in range(count):
                    i, j = k // across, k % across
                    a, b = lane(v, start + tile, c % LANES + i), dm[rows + j * BLOCK + tile]
                    sums[k] = add_products((sums[k], b, a)) if rounded else sums[k] + a * b
            for k in range(count):
                du[weights + k % across * depth + c + k // across] = sums[k]

    return multiply, correlate
