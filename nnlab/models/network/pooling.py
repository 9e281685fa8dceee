"""Max-pooling of images, which are (examples, height, width, channels)."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, larger, load, store, where_equal
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.network.layers import PIECE, Layer, Random


class MaxPool(Layer):
    """The largest value of each square window. Windows at the far edges may be cut short."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = window

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x, self.parts = x, pieces(len(x), PIECE // x[0].size)
        y = self.buffer("y", pooled(x.shape, self.window), x.dtype)
        parallel(lambda part: pool(x[part], self.window, y[part]), self.parts)
        return y

    def backward(self, dy: Array) -> Array:
        dx = self.buffer("dx", self.x.shape, dy.dtype)
        parallel(lambda part: unpool(self.x[part], self.window, dy[part], dx[part]), self.parts)
        return dx


class Reshape(Layer):
    """Between images and plain rows."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape

    def forward(self, x: Array, random: Random | None) -> Array:
        self.before = x.shape
        return x.reshape(len(x), *self.shape)

    def backward(self, dy: Array) -> Array:
        return dy.reshape(self.before)


class ChannelsLast(Layer):
    """(examples, channels, height, width) -> (examples, height, width, channels)"""

    def forward(self, x: Array, random: Random | None) -> Array:
        return np.moveaxis(x, 1, -1)


def pooled(shape: tuple[int, ...], window: int) -> tuple[int, ...]:
    n, height, width, channels = shape
    return n, -(-height // window), -(-width // window), channels


def pool(x: Array, window: int, y: Array) -> None:
    _pool(x, window, y, x[:0])


def unpool(x: Array, window: int, dy: Array, dx: Array) -> None:
    """Each window's gradient goes to its first largest value. `dx` may be x itself."""
    _pool(x, window, dy, dx)


@compiled
def _pool(x: Array, window: int, y: Array, dx: Array) -> None:
    """Fill y from x or, given room in dx, fill that from the gradient in y."""
    n, height, width, channels = x.shape
    for image in range(n):
        for i in range(y.shape[1]):
            top, bottom = i * window, min((i + 1) * window, height)
            for j in range(y.shape[2]):
                left, right = j * window, min((j + 1) * window, width)
                for c in range(0, channels, LANES):
                    largest = load(x, (image, top, left, c), LANES)
                    for a in range(top, bottom):
                        for b in range(left, right):
                            largest = larger((largest, load(x, (image, a, b, c), LANES)))
                    if not len(dx):
                        store(y, (image, i, j, c), largest)
                        continue
                    unclaimed = load(y, (image, i, j, c), LANES)
                    for a in range(top, bottom):
                        for b in range(left, right):
                            here = (image, a, b, c)
                            claimed = where_equal((load(x, here, LANES), largest, unclaimed))
                            store(dx, here, claimed)
                            unclaimed -= claimed
