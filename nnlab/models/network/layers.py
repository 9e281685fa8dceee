"""Layers, and how they are joined.

`forward` takes a batch x, one example a row, and returns y. `backward` takes dy = ∂loss/∂y, leaves
∂loss/∂p in `gradient` for each parameter p, and returns dx = ∂loss/∂x. `backward` may overwrite
dy, and both return arrays that their next call may overwrite.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from nnlab.compute.elementwise import bernoulli
from nnlab.compute.matmul import matmul
from nnlab.compute.memory import Buffer
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

Random = np.random.Generator
Shape = tuple[int, ...]  # of one example


@dataclass(eq=False)
class Layer(Saved):
    """Its fields are what is saved. These three name the ones that it learns."""

    weights: ClassVar[tuple[str, ...]] = ()
    biases: ClassVar[tuple[str, ...]] = ()  # spared by weight decay and max-norm
    statistics: ClassVar[tuple[str, ...]] = ()  # learnt without gradients

    def __post_init__(self) -> None:
        self.gradient: dict[str, Array] = {}  # by field name; `Parameters` provides the arrays
        self.first = False  # if nothing before this layer learns, its dx is not needed
        self.y_buffer, self.dx_buffer = Buffer(), Buffer()

    def forward(self, x: Array, random: Random | None) -> Array:
        """`random` is given in training, and None in prediction."""
        raise NotImplementedError

    def backward(self, dy: Array) -> Array:
        raise NotImplementedError

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def leaves(self) -> Iterator[Layer]:
        """The layers within it that hold no others, in order."""
        yield self

    def copy(self) -> Self:
        """A layer with the same arrays as parameters, and buffers of its own."""
        return replace(self)


@dataclass(eq=False)
class Dense(Layer, tag="dense"):
    """y = xW + b"""

    weights, biases = ("W",), ("b",)

    W: Array  # (inputs, outputs)
    b: Array  # (outputs,)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.matmul: Callable[..., Array] = matmul  # `fused` may put in a quicker one

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = x
        y = self.matmul(x, self.W, out=self.y_buffer)
        y += self.b
        return y

    def backward(self, dy: Array) -> Array:
        self.matmul(self.x.T, dy, out=self.gradient["W"])
        dy.sum(axis=0, out=self.gradient["b"])
        if self.first:  # no earlier layer learns, so what is returned goes unused
            return dy
        return self.matmul(dy, self.W.T, out=self.dx_buffer)

    def output_shape(self, shape: Shape) -> Shape:
        return self.b.shape


@dataclass(eq=False)
class Dropout(Layer, tag="dropout"):
    """In training, set each unit to 0 with probability q, and divide the rest by 1 - q."""

    q: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.mask_buffer = Buffer()

    def forward(self, x: Array, random: Random | None) -> Array:
        if random is None:  # in prediction, nothing is dropped
            return x
        self.mask = bernoulli(1 - self.q, random, out=self.mask_buffer.like(x))
        self.mask *= 1 / (1 - self.q)
        return np.asarray(np.multiply(x, self.mask, out=self.y_buffer.like(x)))

    def backward(self, dy: Array) -> Array:
        dy *= self.mask
        return dy


class Flatten(Layer, tag="flatten"):
    """Each example becomes a plain row."""

    def forward(self, x: Array, random: Random | None) -> Array:
        self.shape = x.shape
        return x.reshape(len(x), math.prod(x.shape[1:]))

    def backward(self, dy: Array) -> Array:
        return dy.reshape(self.shape)

    def output_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),)


@dataclass(eq=False)
class Sequential(Layer, tag="sequential"):
    """One layer after another. A whole network is one of these."""

    layers: tuple[Layer, ...]

    def forward(self, x: Array, random: Random | None) -> Array:
        for layer in self.layers:
            x = layer.forward(x, random)
        return x

    def backward(self, dy: Array) -> Array:
        """Backpropagation: the chain rule, from the last layer to the first."""
        for layer in reversed(self.layers):
            dy = layer.backward(dy)
            if layer.first:
                break
        return dy

    def output_shape(self, shape: Shape) -> Shape:
        for layer in self.layers:
            shape = layer.output_shape(shape)
        return shape

    def leaves(self) -> Iterator[Layer]:
        for layer in self.layers:
            yield from layer.leaves()

    def copy(self) -> Self:
        return replace(self, layers=tuple(layer.copy() for layer in self.layers))

    def activations(self, shape: Shape) -> int:
        """How many numbers one example of this shape gives rise to, in all the layers."""
        count = math.prod(shape)
        for layer in self.leaves():
            shape = layer.output_shape(shape)
            count += math.prod(shape)
        return count


class Residual(Sequential, tag="residual"):
    """y = x + f(x), where f is its layers in sequence (He et al., 2016)."""

    def forward(self, x: Array, random: Random | None) -> Array:
        return np.asarray(np.add(x, super().forward(x, random), out=self.y_buffer.like(x)))

    def backward(self, dy: Array) -> Array:
        dy += super().backward(dy.copy())
        return dy
