"""The layers of a fully connected network.

`forward` takes a batch x, one example a row, and returns y. `backward` takes ∂loss/∂y, leaves
∂loss/∂p beside each parameter p, and returns ∂loss/∂x: backpropagation is the chain rule, applied
from the last layer to the first. A layer may overwrite the array that it is given.
"""

from dataclasses import dataclass, field

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffers
from nnlab.compute.simd import LANES, load, store, where_positive
from nnlab.compute.sparse import multiply
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

Random = np.random.Generator
PIECE = 1 << 18  # elements of a batch for one thread at a time


@dataclass
class Parameter:
    """Numbers that a layer learns. The network makes the arrays, as views of flat vectors."""

    shape: tuple[int, ...]
    start: float = 0.0
    spread: float = 0.0  # Weights start at random with this deviation. Only they decay.
    value: Array = field(init=False)
    gradient: Array = field(init=False)


class Layer:
    parameters: tuple[Parameter, ...] = ()
    statistics: tuple[Parameter, ...] = ()  # learnt without gradients
    first = False  # nothing before it learns, so no one needs its ∂loss/∂x

    def __init__(self) -> None:
        self.buffer = Buffers()

    def forward(self, x: Array, random: Random | None) -> Array:
        """`random` is given in training, and None in prediction."""
        raise NotImplementedError

    def backward(self, dy: Array) -> Array:
        raise NotImplementedError


class Dense(Layer):
    """y = xW + b"""

    def __init__(self, inputs: int, outputs: int, spread: float) -> None:
        super().__init__()
        self.parameters = Parameter((inputs, outputs), spread=spread), Parameter((outputs,))
        self.W, self.b = self.parameters

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = x
        y = multiply(x, self.W.value, self.buffer("y", (len(x), *self.b.shape), x.dtype))
        y += self.b.value
        return y

    def backward(self, dy: Array) -> Array:
        multiply(self.x.T, dy, out=self.W.gradient)
        np.add.reduce(dy, axis=0, out=self.b.gradient)
        if self.first:
            return dy
        return multiply(dy, self.W.value.T, self.buffer("dx", self.x.shape, dy.dtype))


class Sigmoid(Layer):
    """y = 1 / (1 + exp(-x)), and dy/dx = y (1 - y)"""

    gain = 4.0  # of the first weights before it, to make up for its slope

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y = sigmoid(x)
        return self.y

    def backward(self, dy: Array) -> Array:
        dy *= self.y * (1 - self.y)
        return dy


class Tanh(Layer):
    """y = tanh(x), and dy/dx = 1 - y²"""

    gain = 1.0

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y = np.tanh(x, out=x)
        return x

    def backward(self, dy: Array) -> Array:
        dy *= 1 - self.y**2
        return dy


class Relu(Layer):
    """y = max(x, 0), and dy/dx = 1 where y > 0"""

    gain = 2**0.5

    def forward(self, x: Array, random: Random | None) -> Array:
        self.y = y = x.reshape(-1)
        self.parts = pieces(len(y), PIECE, LANES)
        parallel(lambda part: _zero_unless_positive(y[part], y[part]), self.parts)
        return x

    def backward(self, dy: Array) -> Array:
        flat = dy.reshape(-1)
        parallel(lambda part: _zero_unless_positive(flat[part], self.y[part]), self.parts)
        return dy


class Dropout(Layer):
    """In training, silence a share of the units, and scale up the rest to keep the mean."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, x: Array, random: Random | None) -> Array:
        if random is None:
            return x
        self.seed = random.bit_generator.random_raw() >> 32
        y = self.buffer("y", x.shape, x.dtype)
        _drop(x.reshape(-1), self.share, self.seed, y.reshape(-1))
        return y

    def backward(self, dy: Array) -> Array:
        dx = self.buffer("dx", dy.shape, dy.dtype)
        _drop(dy.reshape(-1), self.share, self.seed, dx.reshape(-1))
        return dx


ACTIVATIONS: dict[str, type[Sigmoid | Tanh | Relu]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": Relu,
}


def sigmoid(x: Array) -> Array:
    """Written with tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


@compiled
def _zero_unless_positive(values: Array, signs: Array) -> None:
    for i in range(0, len(values), LANES):
        store(values, (i,), where_positive((load(signs, (i,), LANES), load(values, (i,), LANES))))


@compiled
def _drop(x: Array, share: float, seed: int, out: Array) -> None:
    """Each unit's fate is a hash of the seed and its place, so `backward` needs no mask."""
    threshold, scale = np.uint32(share * 2.0**32), x.dtype.type(1 / (1 - share))
    for i in range(len(x)):
        bits = np.uint32(seed + i * 0x9E3779B9)  # the mixing steps are MurmurHash3's
        bits = np.uint32((bits ^ (bits >> 16)) * 0x85EBCA6B)
        bits = np.uint32((bits ^ (bits >> 13)) * 0xC2B2AE35)
        out[i] = x[i] * (scale if bits >= threshold else x.dtype.type(0))
