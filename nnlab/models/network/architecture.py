"""Which layers an MLP or a CNN has, and the weights that they start with."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.models.network.activations import ACTIVATIONS
from nnlab.models.network.convolution import ChannelsLast, Convolution, MaxPool
from nnlab.models.network.embedding import CosineEmbedding, InputScale
from nnlab.models.network.layers import (
    Dense,
    Dropout,
    Flatten,
    Layer,
    Random,
    Residual,
    Sequential,
    Shape,
)
from nnlab.models.network.normalisation import BatchNorm, UnscaledBatchNorm


class Cosines(NamedTuple):
    """Which columns are embedded, and how."""

    columns: Array
    cosines: int = 16
    values: int = 4
    frequency: float = 0.3  # the initial standard deviation


def build_network(
    inputs: Shape,
    outputs: int,
    hidden: Sequence[int] = (),
    *,
    random: Random | None,
    activation: str = "relu",
    batch_norm: bool = False,
    learn_scale: bool = True,
    input_dropout: float = 0.0,
    hidden_dropout: float = 0.0,
    channels: Sequence[int] = (),
    convolutions: int = 2,
    residual: bool = False,
    identity_start: bool = False,
    embedding: Cosines | None = None,
) -> Sequential:
    """An untrained network: a block of `convolutions` for each of `channels`, then dense layers.

    Without `random` the weights are zeros that take no memory, which serves to measure it.
    """
    gain = ACTIVATIONS[activation].gain

    def nonlinearity(units: int) -> Iterator[Layer]:
        if batch_norm:
            yield (BatchNorm if learn_scale else UnscaledBatchNorm).untrained(units)
        yield ACTIVATIONS[activation]()

    def convolution(before: int, after: int, pooled: bool = False) -> Iterator[Layer]:
        std = gain / math.sqrt(9 * before)  # He et al. (2015)
        W = _initial_weights((3, 3, before, after), std, random)
        yield Convolution(_as_identity(W) if identity_start and random else W)
        if pooled:
            yield MaxPool(2)
        yield from nonlinearity(after)

    def convolutional_blocks() -> Iterator[Layer]:
        before, *sides = inputs
        yield ChannelsLast()
        for after in channels:
            yield from convolution(before, after, pooled := min(sides) >= 4)
            if pooled:
                sides = [-(-side // 2) for side in sides]
            rest = [layer for _ in range(convolutions - 1) for layer in convolution(after, after)]
            yield from [Residual(tuple(rest))] if residual and rest else rest
            before = after
        yield MaxPool(max(sides))

    layers = _dropout(input_dropout)
    if channels:
        layers += [*convolutional_blocks(), Flatten(), *_dropout(hidden_dropout)]
    else:
        layers += [Flatten()]
    width = channels[-1] if channels else math.prod(inputs)
    if embedding:
        width += len(embedding.columns) * embedding.values
        layers += [_cosines(embedding, random), InputScale(np.broadcast_to(np.float32(1), width))]
    for units in hidden:
        layers += [_dense(width, units, gain, random), *nonlinearity(units)]
        layers += _dropout(hidden_dropout)
        width = units
    # Pooled maxima are all large and positive, so after convolutions the outputs start smaller.
    layers += [_dense(width, outputs, 1 / 4 if channels else 1, random)]
    return Sequential(tuple(layers))


def _dropout(q: float) -> list[Layer]:
    return [Dropout(q)] if q else []


def _cosines(embedding: Cosines, random: Random | None) -> CosineEmbedding:
    columns, cosines, values, frequency = embedding
    shape = len(columns), cosines
    return CosineEmbedding(
        columns,
        frequencies=_initial_weights(shape, frequency, random),
        phases=_initial_weights(shape, 1 / math.sqrt(12), random),  # over one whole turn
        W=_initial_weights((*shape, values), 1 / math.sqrt(3 * cosines), random),
    )


def _dense(inputs: int, outputs: int, gain: float, random: Random | None) -> Dense:
    """Glorot and Bengio (2010): this keeps both values and gradients about the same size."""
    std = gain * math.sqrt(2 / (inputs + outputs))
    return Dense(_initial_weights((inputs, outputs), std, random), _zeros((outputs,)))


def _initial_weights(shape: Shape, std: float, random: Random | None) -> Array:
    """Uniform around 0, with this initial standard deviation."""
    if random is None:
        return _zeros(shape)
    return (random.random(shape, np.float32) - 0.5) * (math.sqrt(12) * std)


def _as_identity(W: Array) -> Array:
    """Each input passes to an output of its own. Any further outputs start small and random."""
    inputs, passed = W.shape[2], min(W.shape[2:])
    W *= 1 / math.sqrt(6)
    W[..., :passed] = 0
    W[1, 1, :, :passed] = np.eye(inputs, passed)
    return W


def _zeros(shape: Shape) -> Array:
    return np.broadcast_to(np.float32(0), shape)
