"""Max-pooling of images, which are (examples, height, width, channels)."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.rows import thread_pieces
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array


def pooled_shape(shape: tuple[int, ...], window: int) -> tuple[int, ...]:
    """Windows at the far edges may be cut short."""
    *examples, height, width, channels = shape
    return *examples, -(-height // window), -(-width // window), channels


def max_pool(x: Array, window: int, y: Array, argmax: Array | None = None) -> Array:
    """Fill y with each window's largest value, and `argmax` with where in it that first occurs."""
    x = np.ascontiguousarray(x)
    parallel(
        lambda part: _max_pool(x[part], window, y[part], None if argmax is None else argmax[part]),
        thread_pieces(x),
    )
    return y


def max_unpool(y: Array, window: int, argmax: Array, x: Array) -> Array:
    """Fill x with each value of y at its window's `argmax`, and with zeros elsewhere."""
    y = np.ascontiguousarray(y)
    parallel(lambda part: _max_unpool(y[part], window, argmax[part], x[part]), thread_pieces(x))
    return x


@compiled
def _max_pool(x: Array, window: int, y: Array, argmax: Array | None) -> None:
    n, height, width, channels = x.shape
    for image in range(n):
        for row in range(height):
            i, down = np.uint64(row // window), row % window
            for j in range(y.shape[2]):
                for across in range(min(window, width - j * window)):
                    column, place = np.uint64(j * window + across), np.int32(down * window + across)
                    for c in range(channels):
                        new, old = x[image, row, column, c], y[image, i, j, c]
                        wins = (place == 0) | (new > old)
                        y[image, i, j, c] = new if wins else old
                        if argmax is not None:
                            winner = argmax[image, i, j, c]
                            argmax[image, i, j, c] = place if wins else winner


@compiled
def _max_unpool(y: Array, window: int, argmax: Array, x: Array) -> None:
    n, height, width, channels = x.shape
    zero = x.dtype.type(0)
    for image in range(n):
        for row in range(height):
            for column in range(width):
                i, j = np.uint64(row // window), np.uint64(column // window)
                place = np.int32(row % window * window + column % window)
                for c in range(channels):
                    value = y[image, i, j, c]
                    x[image, row, column, c] = value if argmax[image, i, j, c] == place else zero
