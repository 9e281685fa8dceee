"""The linear maps of Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, 2016).

A 4 × 4 tile of outputs depends on a 6 × 6 tile of inputs, one pixel wider all round. Tiles are
numbered row by row and image by image, and each function takes those from `start` to `stop`.
Images must be contiguous, with a multiple of LANES channels. planes.py says how the transformed
tiles and weights are laid out.
"""

from functools import lru_cache

import numpy as np

from nnlab.compute.bfloat16 import paired
from nnlab.compute.jit import compiled
from nnlab.compute.planes import BLOCK, PLANE
from nnlab.compute.sandwich import sandwich
from nnlab.compute.simd import (
    LANES,
    if_greater,
    larger,
    load,
    prefetch,
    stack,
    store,
    vectors,
    where_equal,
    zeros,
)
from nnlab.core.arrays import Array

# The method multiplies polynomials by their values at these points and at infinity. They lose half
# as much to rounding as the usual 0, ±1, ±2.
POINTS = np.array([0, 0.625, -0.625, 1.5, -1.5])
_others = [np.delete(POINTS, k) for k in range(5)]
B_T = [np.append(np.poly(roots)[::-1], 0) for roots in _others] + [np.poly(POINTS)[::-1]]
A_T, G = (np.vstack([np.vander(POINTS, n, increasing=True), np.eye(n)[-1]]) for n in (4, 3))
A_T = A_T.T
G[:5] /= np.prod(POINTS[:, None] - _others, axis=1, keepdims=True)

by_B_T, by_B = sandwich(B_T), sandwich(np.transpose(B_T))
by_A_T, by_A = sandwich(A_T), sandwich(np.transpose(A_T))
by_G, by_G_T = sandwich(G), sandwich(G.T)


@lru_cache(64)
def tile_pixels(height: int, width: int) -> Array:
    """For each of an image's tiles, the numbers of its 6 × 6 pixels, with -1 beyond the edge."""
    numbers = np.arange(height * width, dtype=np.int32).reshape(height, width)
    padded = np.pad(numbers, [(1, 1 + -height % 4), (1, 1 + -width % 4)], constant_values=-1)
    tiles = np.lib.stride_tricks.sliding_window_view(padded, (6, 6))[::4, ::4]
    return tiles.reshape(-1, 6, 6).copy()


@compiled
def transform_weights(W: Array, U: Array) -> None:
    """U = G W Gᵀ, where W is (9, inputs, outputs)."""
    u, w = vectors(U), stack(W, 9, LANES)
    _, blocks, depth, _ = U.shape
    for block in range(blocks):
        for c in range(W.shape[1]):
            for k in range(9):
                w[k] = load(W, (k, c, block * LANES), LANES)
            by_G((w, 0, 1), (u, block * depth + c, blocks * depth))


@compiled
def transform_and_pair_weights(W: Array, U: Array) -> None:
    """`transform_weights`, with each two input channels as one pair of bfloat16."""
    u, w, both = vectors(U), stack(W, 9, LANES), stack(W, 72, LANES)
    _, blocks, depth, _ = U.shape
    for block in range(blocks):
        for pair in range(W.shape[1] // 2):
            for c in range(2):
                for k in range(9):
                    w[k] = load(W, (k, 2 * pair + c, block * LANES), LANES)
                by_G((w, 0, 1), (both, 36 * c, 1))
            for k in range(36):
                u[(k * blocks + block) * depth + pair] = paired((both[k], both[36 + k]))


@compiled
def weight_gradient(dU: Array, dW: Array) -> None:
    """dW = Gᵀ dU G"""
    du, dw = vectors(dU), stack(dW, 9, LANES)
    _, blocks, depth, _ = dU.shape
    for block in range(blocks):
        for c in range(dW.shape[1]):
            by_G_T((du, block * depth + c, blocks * depth), (dw, 0, 1))
            for k in range(9):
                store(dW, (k, c, block * LANES), dw[k])


@compiled
def transform_inputs(x: Array, pixels: Array, start: int, stop: int, V: Array) -> None:
    """V = Bᵀ X B for each tile X of x."""
    v, X, blocks = vectors(V), stack(x, 36, LANES), len(V)
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        source, own = vectors(x[image]), pixels[place]
        for block in range(blocks):
            _prefetch_ahead(x, image, place, block, 16)
            for i in range(6):
                for j in range(6):
                    pixel = own[i, j]
                    X[6 * i + j] = source[pixel * blocks + block] if pixel >= 0 else zeros(x, LANES)
            by_B_T((X, 0, 1), (v, block * BLOCK + tile, PLANE))


@compiled
def input_gradient(dV: Array, pixels: Array, start: int, stop: int, dx: Array) -> None:
    """dx = the sum of B dV Bᵀ over the tiles, each in its place. They must come in order."""
    dv, dX, blocks = vectors(dV), stack(dx, 36, LANES), len(dV)
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        target, own = vectors(dx[image]), pixels[place]
        tile_above, tile_to_left = own[0, 1] >= 0, own[1, 0] >= 0
        for block in range(blocks):
            _prefetch_ahead(dx, image, place, block, 16)
            by_B((dv, block * BLOCK + tile, PLANE), (dX, 0, 1))
            for i in range(6):
                for j in range(6):
                    if own[i, j] >= 0:
                        here, value = own[i, j] * blocks + block, dX[6 * i + j]
                        if (tile_above and i < 2) or (tile_to_left and j < 2):
                            value += target[here]
                        target[here] = value


@compiled
def outputs(M: Array, pixels: Array, start: int, stop: int, y: Array) -> None:
    """Each tile of y = Aᵀ M A."""
    m, Y, blocks = vectors(M), stack(y, 16, LANES), len(M)
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        target, own = vectors(y[image]), pixels[place]
        for block in range(blocks):
            _prefetch_ahead(y, image, place, block, 16)
            by_A_T((m, block * BLOCK + tile, PLANE), (Y, 0, 1))
            for i in range(4):
                for j in range(4):
                    pixel = own[i + 1, j + 1]
                    if pixel >= 0:
                        target[pixel * blocks + block] = Y[4 * i + j]


@compiled
def transform_gradient(dy: Array, pixels: Array, start: int, stop: int, dM: Array) -> None:
    """dM = A dY Aᵀ for each tile dY of dy."""
    dm, dY, blocks = vectors(dM), stack(dy, 16, LANES), len(dM)
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        source, own = vectors(dy[image]), pixels[place]
        for block in range(blocks):
            _prefetch_ahead(dy, image, place, block, 16)
            for i in range(4):
                for j in range(4):
                    pixel = own[i + 1, j + 1]
                    dY[4 * i + j] = (
                        source[pixel * blocks + block] if pixel >= 0 else zeros(dy, LANES)
                    )
            by_A((dY, 0, 1), (dm, block * BLOCK + tile, PLANE))


@compiled
def pooled_outputs(M: Array, pixels: Array, start: int, stop: int, y: Array, argmax: Array) -> None:
    """`outputs`, max-pooled in 2 × 2 windows. `argmax`, unless empty, says which pixel won."""
    m, Y, blocks, width = vectors(M), stack(y, 16, LANES), len(M), y.shape[2]
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        target, winners, own = vectors(y[image]), vectors(argmax[image]), pixels[place]
        corner = _pooled_corner(place, width)
        for block in range(blocks):
            _prefetch_ahead(y, image, place, block, 4)
            _prefetch_ahead(argmax, image, place, block, 4)
            by_A_T((m, block * BLOCK + tile, PLANE), (Y, 0, 1))
            for window in range(4):
                top, left = window & 2, 2 * (window & 1)
                if own[top + 1, left + 1] >= 0:
                    largest, winner = Y[4 * top + left], zeros(y, LANES)
                    for k in range(1, 4):
                        i, j = top + (k >> 1), left + (k & 1)
                        if own[i + 1, j + 1] >= 0:
                            winner = if_greater((Y[4 * i + j], largest, k, winner))
                            largest = larger((Y[4 * i + j], largest))
                    here = (corner + (top * width + left) // 2) * blocks + block
                    target[here] = largest
                    if len(argmax):
                        winners[here] = winner


@compiled
def transform_pooled_gradient(
    dy: Array, argmax: Array, pixels: Array, start: int, stop: int, dM: Array
) -> None:
    """`transform_gradient`, with each value of dy at its window's `argmax`, and zeros elsewhere."""
    dm, dY, blocks, width = vectors(dM), stack(dy, 16, LANES), len(dM), dy.shape[2]
    for tile in range(stop - start):
        image, place = divmod(start + tile, len(pixels))
        source, winners, own = vectors(dy[image]), vectors(argmax[image]), pixels[place]
        corner = _pooled_corner(place, width)
        for block in range(blocks):
            _prefetch_ahead(dy, image, place, block, 4)
            _prefetch_ahead(argmax, image, place, block, 4)
            for window in range(4):
                top, left = window & 2, 2 * (window & 1)
                value = winner = zeros(dy, LANES)
                if own[top + 1, left + 1] >= 0:
                    here = (corner + (top * width + left) // 2) * blocks + block
                    value, winner = source[here], winners[here]
                for k in range(4):
                    dY[4 * (top + (k >> 1)) + left + (k & 1)] = where_equal((winner, k, value))
            by_A((dY, 0, 1), (dm, block * BLOCK + tile, PLANE))


@compiled
def _pooled_corner(tile: int, pooled_width: int) -> int:
    """The number of the pixel that a tile's first window becomes."""
    down, across = divmod(tile, (pooled_width + 1) // 2)
    return 2 * (down * pooled_width + across)


@compiled
def _prefetch_ahead(images: Array, image: int, tile: int, block: int, area: int) -> None:
    """Start to fetch as much as one block of a tile of this area holds, some tiles further on.

    Tiles go through an image in too many short runs for the processor to foresee.
    """
    _, height, width, channels = images.shape
    first = (image * height * width + (tile + 8) * area) * channels + block * area * LANES
    for k in range(area):
        prefetch(images, first + k * LANES)
