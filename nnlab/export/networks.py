"""Networks and their layers. As in nnlab, images have their channels last between layers."""

import math

import numpy as np

from nnlab.export.graph import Tensor, concatenate
from nnlab.export.images import as_kernels
from nnlab.export.registry import convert, converter, through
from nnlab.models.network.activations import Gelu, Relu, Sigmoid, Silu, Tanh
from nnlab.models.network.convolution import ChannelsLast, Convolution, MaxPool
from nnlab.models.network.embedding import CosineEmbedding, InputScale
from nnlab.models.network.layers import Dense, Dropout, Flatten, Residual, Sequential
from nnlab.models.network.model import NetworkModel
from nnlab.models.network.normalisation import EPSILON, BatchNorm, UnscaledBatchNorm

AFTER_LAST_LAYER = {"softmax": "Softmax", "sigmoid": "Sigmoid", "identity": "Identity"}  # by loss
FIRST, LAST = (0, 3, 1, 2), (0, 2, 3, 1)  # where a transposition puts the channels


@converter
def network(model: NetworkModel, x: Tensor) -> Tensor:
    z = through(model.layers, x.astype(np.float32).reshape(*model.inputs))
    outputs = z.astype(np.float64).op(AFTER_LAST_LAYER[model.loss])
    return convert(model.target_scale, outputs) if model.target_scale else outputs


@converter
def sequential(layer: Sequential, x: Tensor) -> Tensor:
    return through(layer.layers, x)


@converter
def residual(layer: Residual, x: Tensor) -> Tensor:
    return x + through(layer.layers, x)


@converter
def dense(layer: Dense, x: Tensor) -> Tensor:
    return x @ layer.W + layer.b


@converter
def dropout(layer: Dropout, x: Tensor) -> Tensor:
    return x


@converter
def flatten(layer: Flatten, x: Tensor) -> Tensor:
    return x.flat()


@converter
def activation(layer: Relu | Sigmoid | Tanh, x: Tensor) -> Tensor:
    return x.op(layer.tag.capitalize())


@converter
def gelu(layer: Gelu, x: Tensor) -> Tensor:
    return x * ((x / math.sqrt(2)).op("Erf") + 1) * 0.5


@converter
def silu(layer: Silu, x: Tensor) -> Tensor:
    return x * x.op("Sigmoid")


@converter
def cosine_embedding(layer: CosineEmbedding, x: Tensor) -> Tensor:
    if not len(layer.columns):
        return x
    turns = x.take(layer.columns[:, None]) * layer.frequencies + layer.phases
    waves = (2 * math.pi * turns).op("Cos").transpose(1, 0, 2)  # (columns, rows, cosines)
    return concatenate([x, (waves @ layer.W).transpose(1, 0, 2).flat()])


@converter
def input_scale(layer: InputScale, x: Tensor) -> Tensor:
    return x * layer.s


@converter
def batch_norm(layer: BatchNorm | UnscaledBatchNorm, x: Tensor) -> Tensor:
    return (x - layer.mean) * (layer.gamma / np.sqrt(layer.variance + EPSILON)) + layer.beta


@converter
def channels_last(layer: ChannelsLast, x: Tensor) -> Tensor:
    return x.transpose(*LAST)


@converter
def convolution(layer: Convolution, x: Tensor) -> Tensor:
    return x.transpose(*FIRST).op("Conv", as_kernels(layer.W, 3), pads=[1] * 4).transpose(*LAST)


@converter
def max_pool(layer: MaxPool, x: Tensor) -> Tensor:
    window, pads = [layer.window] * 2, [0, 0, *(-side % layer.window for side in x.shape[:2])]
    pooled = x.transpose(*FIRST).op("MaxPool", kernel_shape=window, strides=window, pads=pads)
    return pooled.transpose(*LAST)
