"""The nonlinear functions between layers, and their derivatives."""

from typing import ClassVar

import numpy as np

from nnlab.compute.elementwise import elementwise, standard_normal
from nnlab.core.arrays import Array
from nnlab.models.network.layers import Layer, Random


class Activation(Layer):
    # The weights before it start this many times larger, to make up for its slope.
    gain: ClassVar[float]


class Sigmoid(Activation, tag="sigmoid"):
    """y = 1 / (1 + exp(-x)), and dy/dx = y (1 - y)"""

    gain = 4.0

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y = sigmoid(x)
        return self.y

    def backward(self, dy: Array) -> Array:
        dy *= self.y * (1 - self.y)
        return dy


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), written with tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


class Tanh(Activation, tag="tanh"):
    """y = tanh(x), and dy/dx = 1 - y²"""

    gain = 1.0

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y: Array = np.tanh(x, out=self.y_buffer.like(x))
        return self.y

    def backward(self, dy: Array) -> Array:
        dy *= 1 - self.y**2
        return dy


class Relu(Activation, tag="relu"):
    """y = max(x, 0), and dy/dx = 1 where y > 0, otherwise 0"""

    gain = 2**0.5

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y = _relu(self.y_buffer.like(x), x)
        return self.y

    def backward(self, dy: Array) -> Array:
        return _relu_backward(dy, self.y)


@elementwise
def _relu(y: Array, x: Array) -> None:
    for i in range(len(x)):
        y[i] = max(x[i], np.float32(0))


@elementwise
def _relu_backward(dy: Array, y: Array) -> None:
    for i in range(len(y)):
        dy[i] = dy[i] if y[i] > 0 else np.float32(0)


class Gelu(Activation, tag="gelu"):
    """y = x Φ(x), and dy/dx = Φ(x) + x φ(x), for the standard normal distribution"""

    gain = 2**0.5

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = x
        return _gelu(self.y_buffer.like(x), x)

    def backward(self, dy: Array) -> Array:
        return _gelu_backward(dy, self.x)


@elementwise
def _gelu(y: Array, x: Array) -> None:
    for i in range(len(x)):
        cdf, _ = standard_normal(x[i])
        y[i] = x[i] * cdf


@elementwise
def _gelu_backward(dy: Array, x: Array) -> None:
    for i in range(len(x)):
        cdf, density = standard_normal(x[i])
        dy[i] *= cdf + x[i] * density


ACTIVATIONS: dict[str, type[Activation]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": Relu,
    "gelu": Gelu,
}
