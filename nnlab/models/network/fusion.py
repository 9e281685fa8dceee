"""Faster ways to run some of a network's layers. They compute the same, but for rounding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnlab.compute.bfloat16 import QUICK
from nnlab.compute.channels import Curve, linear_map, times_derivative
from nnlab.compute.convolution import ByWinograd
from nnlab.compute.first_convolution import MOST_CHANNELS, Directly
from nnlab.compute.jit import compiled
from nnlab.compute.matmul import matmul
from nnlab.compute.pooling import pooled_shape
from nnlab.core.arrays import Array
from nnlab.models.network.activations import Gelu, Relu, gelu_and_slope
from nnlab.models.network.convolution import Convolution, MaxPool
from nnlab.models.network.layers import Dense, Layer, Random, Sequential, Shape
from nnlab.models.network.normalisation import BatchNorm


def fused(network: Sequential, *, may_round: bool = False) -> Sequential:
    """A network to run in place of this one. It uses the same layers, and gives no dx.

    With `may_round`, the factors of large products are rounded to bfloat16 if that is quicker.
    """
    for layer in network.leaves() if may_round and QUICK else ():
        if isinstance(layer, Dense):
            layer.matmul = partial(matmul, may_round=True)
        elif isinstance(layer, Convolution):
            layer.method.may_round = True
    start = next(i for i, layer in enumerate(network.layers) if _learns(layer))
    layers = list(_joined(network.layers[start:]))
    layers[0].first = True
    return Sequential((*network.layers[:start], *layers))


def _joined(layers: Sequence[Layer]) -> Iterator[Layer]:
    while layers:
        match layers:
            case [Convolution() as convolution, MaxPool(2), *rest]:
                yield PooledConvolution(convolution)
            case [BatchNorm() as norm, activation, *rest] if type(activation) in CURVES:
                yield NormalisedActivation(norm, CURVES[type(activation)])
            case [Dense() as dense, Relu(), *rest]:
                yield RectifiedDense(dense)
            case [Sequential() as block, *rest]:
                yield replace(block, layers=tuple(_joined(block.layers)))
            case [layer, *rest]:
                yield layer
        layers = rest


class PooledConvolution(Layer):
    """A convolution and the 2 × 2 max-pooling after it. Only the pooled result is ever stored."""

    def __init__(self, convolution: Convolution) -> None:
        super().__init__()
        self.convolution = convolution

    @cached_property
    def method(self) -> ByWinograd | Directly:
        few = self.first and self.convolution.W.shape[2] <= MOST_CHANNELS
        may_round = self.convolution.method.may_round
        return Directly() if few else ByWinograd(pooled=True, may_round=may_round)

    def forward(self, x: Array, random: Random | None) -> Array:
        W = self.convolution.W
        return self.method.convolve(x, W, training=random is not None, with_dx=not self.first)

    def backward(self, dy: Array) -> Array:
        return self.method.gradients(dy, dW=self.convolution.gradient["W"])

    def output_shape(self, shape: Shape) -> Shape:
        return pooled_shape(self.convolution.output_shape(shape), 2)


class NormalisedActivation(Layer):
    """Batch normalisation and the activation f after it. What lies between is never stored."""

    def __init__(self, norm: BatchNorm, f: Curve) -> None:
        super().__init__()
        self.norm, self.f = norm, f

    def forward(self, x: Array, random: Random | None) -> Array:
        mu, sigma = self.norm.mu_and_sigma(x, random)
        self.line = mu, self.norm.gamma / sigma, self.norm.beta
        return linear_map(x, *self.line, out=self.y_buffer.like(x), f=self.f)

    def backward(self, dy: Array) -> Array:
        dy = np.ascontiguousarray(dy)
        return self.norm.dx(dy, *times_derivative(dy, self.f, self.norm.x, *self.line))


class RectifiedDense(Layer):
    """A dense layer and the ReLU after it. Fewer calls save a small network an eighth."""

    def __init__(self, dense: Dense) -> None:
        super().__init__()
        self.dense = dense

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x, self.y = x, self.dense.matmul(x, self.dense.W, out=self.y_buffer)
        _add_and_rectify(self.y, self.dense.b)
        return self.y

    def backward(self, dy: Array) -> Array:
        dy, gradient = np.ascontiguousarray(dy), self.dense.gradient
        _mask_and_sum(dy, self.y, gradient["b"])
        self.dense.matmul(self.x.T, dy, out=gradient["W"])
        return dy if self.first else self.dense.matmul(dy, self.dense.W.T, out=self.dx_buffer)

    def output_shape(self, shape: Shape) -> Shape:
        return self.dense.output_shape(shape)


@compiled
def _add_and_rectify(y: Array, b: Array) -> None:
    for i in range(len(y)):
        for j in range(len(b)):
            y[i, j] = max(y[i, j] + b[j], np.float32(0))


@compiled
def _mask_and_sum(dy: Array, y: Array, db: Array) -> None:
    db[:] = 0
    for i in range(len(y)):
        for j in range(len(db)):
            dy[i, j] = dy[i, j] if y[i, j] > 0 else np.float32(0)
            db[j] += dy[i, j]


@compiled
def _relu_and_slope(u: Any) -> tuple[Any, Any]:
    return max(u, np.float32(0)), np.float32(u > 0)


CURVES: dict[type[Layer], Curve] = {Relu: _relu_and_slope, Gelu: gelu_and_slope}


def _learns(layer: Layer) -> bool:
    return any(leaf.weights or leaf.biases for leaf in layer.leaves())
