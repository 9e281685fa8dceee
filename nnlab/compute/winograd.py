"""The linear maps of Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, 2016).

A 4 × 4 tile of outputs depends on a 6 × 6 tile of inputs, one pixel wider all round.
"""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffer
from nnlab.compute.simd import LANES, load, stack, store, zeros
from nnlab.core.arrays import Array

Map = tuple[tuple[np.float32, ...], ...]  # as tuples, so that its size is known when compiling


def _map_and_transpose(*rows: list[int]) -> tuple[Map, Map]:
    matrix = np.array(rows, np.float32)
    return tuple(map(tuple, matrix)), tuple(map(tuple, matrix.T))


B_T, B = _map_and_transpose(
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
)
A_T, A = _map_and_transpose(
    [1, 1, 1, 1, 1, 0],
    [0, 1, -1, 2, -2, 0],
    [0, 1, 1, 4, 4, 0],
    [0, 1, -1, 8, -8, 1],
)
G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
G_BOTH_SIDES = np.kron(G, G)  # (36, 9): W -> GWGᵀ


def tile_count(images: Array) -> int:
    return int(-(-images.shape[1] // 4) * -(-images.shape[2] // 4))


def planes(buffer: Buffer, images: Array, channels: int) -> Array:
    """(36, tiles, channels). An odd stride keeps the 36 planes out of each other's cache sets."""
    tiles = len(images) * tile_count(images)
    return buffer((36, tiles | 1, channels), images.dtype)[:, :tiles]


def transform_weights(weights: Array, out: Array) -> None:
    np.matmul(G_BOTH_SIDES.astype(out.dtype), weights.reshape(9, -1), out=out.reshape(36, -1))


def weight_gradient(dU: Array) -> Array:
    return np.asarray(G_BOTH_SIDES.T.astype(dU.dtype) @ dU.reshape(36, -1))


@compiled
def to_tiles(images: Array, T: Map, out: Array) -> None:
    """out[:, tile] = T X Tᵀ for each tile X of the images."""
    n, height, width, channels = images.shape
    side = len(T[0])
    margin, tile = (side - 4) // 2, 0
    X, TX = stack(images, 36, LANES), stack(images, 36, LANES)
    for image in range(n):
        for top in range(-margin, height - margin, 4):
            for left in range(-margin, width - margin, 4):
                for c in range(0, channels, LANES):
                    for i in range(side):
                        for j in range(side):
                            value = zeros(images, LANES)
                            if 0 <= top + i < height and 0 <= left + j < width:
                                value = load(images, (image, top + i, left + j, c), LANES)
                            X[6 * i + j] = value
                    for j in range(side):
                        for i in range(6):
                            value = zeros(images, LANES)
                            for k in range(side):
                                value += T[i][k] * X[6 * k + j]
                            TX[6 * i + j] = value
                    for i in range(6):
                        for j in range(6):
                            value = zeros(images, LANES)
                            for k in range(side):
                                value += T[j][k] * TX[6 * i + k]
                            store(out, (6 * i + j, tile, c), value)
                tile += 1


@compiled
def from_tiles(tiles: Array, T: Map, images: Array) -> None:
    """images = the sum of T M Tᵀ over the tiles M, each in its place."""
    n, height, width, channels = images.shape
    side = len(T)
    margin, tile = (side - 4) // 2, 0
    M, TM = stack(images, 36, LANES), stack(images, 36, LANES)
    for image in range(n):
        images[image] = 0
        for top in range(-margin, height - margin, 4):
            for left in range(-margin, width - margin, 4):
                for c in range(0, channels, LANES):
                    for k in range(36):
                        M[k] = load(tiles, (k, tile, c), LANES)
                    for j in range(6):
                        for i in range(side):
                            value = zeros(images, LANES)
                            for k in range(6):
                                value += T[i][k] * M[6 * k + j]
                            TM[6 * i + j] = value
                    for i in range(max(-top, 0), min(side, height - top)):
                        for j in range(max(-left, 0), min(side, width - left)):
                            here = (image, top + i, left + j, c)
                            value = load(images, here, LANES)
                            for k in range(6):
                                value += T[j][k] * TM[6 * i + k]
                            store(images, here, value)
                tile += 1
