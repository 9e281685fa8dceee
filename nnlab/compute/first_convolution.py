"""A network's first 3 × 3 convolution, with 2 × 2 max-pooling, summed directly.

Winograd's transforms would fill only a few lanes of each vector with a picture's channels.
"""

from collections import defaultdict

import numpy as np

from nnlab.compute.convolution import MOST_PIECES, sum_of_shares
from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffer
from nnlab.compute.planes import SUMS
from nnlab.compute.pooling import pooled_shape
from nnlab.compute.simd import LANES, if_greater, larger, load, stack, store, where_equal, zeros
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

MOST_CHANNELS = 3  # with more, Winograd's method is quicker
MOST_WEIGHTS = 9 * MOST_CHANNELS
WINDOWS = SUMS // 4  # side by side
PIECE = 25_000  # pixels for one thread at a time


class Directly:
    """As `ByWinograd(pooled=True)`, but it never gives dx."""

    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = defaultdict(Buffer)

    def convolve(self, x: Array, W: Array, *, training: bool, with_dx: bool = False) -> Array:
        assert not with_dx
        n, height, width, inputs = x.shape
        self.x = x = np.ascontiguousarray(x.transpose(0, 3, 1, 2))  # as pictures come: no copy
        W = np.ascontiguousarray(W, x.dtype).reshape(9, inputs, -1)
        self.parts = pieces(n, max(PIECE // (height * width), -(-n // MOST_PIECES)))
        y = self.buffers["y"](pooled_shape((n, height, width, W.shape[2]), 2), x.dtype)
        self.argmax = self.buffers["argmax"].like(y if training else y[:0])
        parallel(lambda part: _convolve(x[part], W, y[part], self.argmax[part]), self.parts)
        return y

    def gradients(self, dy: Array, dW: Array) -> Array:
        x, dy, argmax = self.x, np.ascontiguousarray(dy, self.x.dtype), self.argmax
        sum_of_shares(lambda k, share: _correlate(x[k], dy[k], argmax[k], share), self.parts, dW)
        return x[:0]


@compiled
def _convolve(x: Array, W: Array, y: Array, argmax: Array) -> None:
    n, inputs, height, width = x.shape
    padded, sums, w = _room(x), stack(x, SUMS, LANES), stack(x, MOST_WEIGHTS, LANES)
    for image in range(n):
        _pad(x[image], padded)
        for block in range(0, y.shape[3], LANES):
            for k in range(9 * inputs):
                w[k] = load(W, (k % 9, k // 9, block), LANES)
            for i in range(y.shape[1]):
                for j in range(0, y.shape[2], WINDOWS):
                    for k in range(SUMS):
                        sums[k] = zeros(x, LANES)
                    for c in range(inputs):
                        for tap in range(9):
                            for k in range(SUMS):
                                sums[k] += _pixel(padded, c, i, j, k, tap) * w[9 * c + tap]
                    for window in range(WINDOWS):
                        largest, winner = sums[4 * window], zeros(x, LANES)
                        for k in range(1, 4):
                            if 2 * i + (k >> 1) < height and 2 * (j + window) + (k & 1) < width:
                                winner = if_greater((sums[4 * window + k], largest, k, winner))
                                largest = larger((sums[4 * window + k], largest))
                        if j + window < y.shape[2]:
                            store(y, (image, i, j + window, block), largest)
                            if len(argmax):
                                store(argmax, (image, i, j + window, block), winner)


@compiled
def _correlate(x: Array, dy: Array, argmax: Array, dW: Array) -> None:
    padded, sums = _room(x), stack(x, 9, LANES)
    dW[:] = 0
    for image in range(len(x)):
        _pad(x[image], padded)
        for block in range(0, dy.shape[3], LANES):
            for c in range(x.shape[1]):
                for tap in range(9):
                    sums[tap] = zeros(x, LANES)
                for i in range(dy.shape[1]):
                    for j in range(dy.shape[2]):
                        value = load(dy, (image, i, j, block), LANES)
                        winner = load(argmax, (image, i, j, block), LANES)
                        for k in range(4):
                            own = where_equal((winner, k, value))
                            for tap in range(9):
                                sums[tap] += _pixel(padded, c, i, j, k, tap) * own
                for tap in range(9):
                    store(dW, (tap, c, block), load(dW, (tap, c, block), LANES) + sums[tap])


@compiled
def _room(x: Array) -> Array:
    """For one image, with zeros as far as any window reaches."""
    return np.zeros((x.shape[1], x.shape[2] + 3, x.shape[3] + 2 * WINDOWS + 1), x.dtype)


@compiled
def _pad(image: Array, padded: Array) -> None:
    for c in range(len(padded)):
        for row in range(image.shape[1]):
            for column in range(image.shape[2]):
                padded[c, np.uint64(row + 1), np.uint64(column + 1)] = image[c, row, column]


@compiled
def _pixel(padded: Array, c: int, i: int, j: int, k: int, tap: int) -> float:
    """What a weight meets at pixel k of the windows from (i, j) on, counted four to a window."""
    row = 2 * i + ((k >> 1 & 1) + tap // 3)
    column = 2 * j + (2 * (k >> 2) + (k & 1) + tap % 3)
    return padded[np.uint64(c), np.uint64(row), np.uint64(column)]  # type: ignore[no-any-return]
