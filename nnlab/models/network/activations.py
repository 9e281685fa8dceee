"""The nonlinear functions between layers, and their derivatives."""

from typing import Any, ClassVar

import numpy as np

from nnlab.compute.elementwise import elementwise, standard_normal
from nnlab.compute.jit import compiled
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


@compiled
def gelu_and_slope(x: Any) -> tuple[Any, Any]:
    cdf, density = standard_normal(x)
    return x * cdf, cdf + x * density


@elementwise
def _gelu(y: Array, x: Array) -> None:
    for i in range(len(x)):
        y[i], _ = gelu_and_slope(x[i])


@elementwise
def _gelu_backward(dy: Array, x: Array) -> None:
    for i in range(len(x)):
        _, slope = gelu_and_slope(x[i])
        dy[i] *= slope


class Silu(Activation, tag="silu"):
    """y = x σ(x), and dy/dx = σ(x) (1 + x (1 - σ(x))), for the sigmoid σ"""

    gain = 2**0.5

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = x
        return _silu(self.y_buffer.like(x), x)

    def backward(self, dy: Array) -> Array:
        return _silu_backward(dy, self.x)


@elementwise
def _silu(y: Array, x: Array) -> None:
    for i in range(len(x)):
        y[i] = x[i] * _quick_sigmoid(x[i])


@elementwise
def _silu_backward(dy: Array, x: Array) -> None:
    for i in range(len(x)):
        sigma = _quick_sigmoid(x[i])
        dy[i] *= sigma * (np.float32(1) + x[i] * (np.float32(1) - sigma))


@compiled
def _quick_sigmoid(x: Any) -> Any:
    """To six decimals. exp(x) is exp(x / 16)¹⁶ by Taylor's series, which can be vectorised."""
    f = np.float32
    a = min(x, f(18)) * f(1 / 16)
    exp = f(1 / 6) + a * (f(1 / 24) + a * (f(1 / 120) + a * f(1 / 720)))
    exp = f(1) + a * (f(1) + a * (f(1 / 2) + a * exp))
    for _ in range(4):
        exp *= exp
    return exp / (f(1) + exp) if x > f(-18) else f(0)


ACTIVATIONS: dict[str, type[Activation]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": Relu,
    "gelu": Gelu,
    "silu": Silu,
}
