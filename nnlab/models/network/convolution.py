"""The layers for images, which are (examples, height, width, channels) within a network."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.convolution import ByWinograd
from nnlab.compute.memory import Buffer
from nnlab.compute.pooling import max_pool, max_unpool, pooled_shape
from nnlab.core.arrays import Array
from nnlab.models.network.layers import Layer, Random, Shape


@dataclass(eq=False)
class Convolution(Layer, tag="convolution"):
    """y[i, j] = Σ x[i + a - 1, j + b - 1] W[a, b], over a and b in 0, 1, 2

    Each W[a, b] is a matrix from input to output channels. Beyond the image's edge, x is 0.
    """

    weights = ("W",)

    W: Array  # (3, 3, input channels, output channels)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.method = ByWinograd()

    def forward(self, x: Array, random: Random | None) -> Array:
        return self.method.convolve(x, self.W, training=random is not None, with_dx=not self.first)

    def backward(self, dy: Array) -> Array:
        return self.method.gradients(dy, dW=self.gradient["W"])

    def output_shape(self, shape: Shape) -> Shape:
        return *shape[:2], self.W.shape[-1]


@dataclass(eq=False)
class MaxPool(Layer, tag="max_pool"):
    """The largest value in each square window. The gradient goes back to that value alone."""

    window: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self.argmax_buffer = Buffer()

    def forward(self, x: Array, random: Random | None) -> Array:
        y = self.y_buffer(self.output_shape(x.shape), x.dtype)
        if random is None:
            return max_pool(x, self.window, y)
        self.shape, self.argmax = x.shape, self.argmax_buffer(y.shape, np.int32)
        return max_pool(x, self.window, y, self.argmax)

    def backward(self, dy: Array) -> Array:
        return max_unpool(dy, self.window, self.argmax, self.dx_buffer(self.shape, dy.dtype))

    def output_shape(self, shape: Shape) -> Shape:
        return pooled_shape(shape, self.window)


class ChannelsLast(Layer, tag="channels_last"):
    """(examples, channels, height, width) -> (examples, height, width, channels)"""

    def forward(self, x: Array, random: Random | None) -> Array:
        return np.moveaxis(x, 1, -1)

    def backward(self, dy: Array) -> Array:
        return np.moveaxis(dy, -1, 1)

    def output_shape(self, shape: Shape) -> Shape:
        return *shape[1:], shape[0]
