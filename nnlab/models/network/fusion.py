"""Faster ways to run some of a network's layers. What the network computes stays the same."""

from nnlab.compute.convolution import ByPatches
from nnlab.core.arrays import Array
from nnlab.models.network.convolution import Convolution, MaxPool
from nnlab.models.network.layers import Layer, Random, Sequential


def fused(network: Sequential) -> Sequential:
    """A network to run in place of this one. It uses the same layers, and gives no dx."""
    layers = list(network.layers)
    start = next(i for i, layer in enumerate(layers) if _learns(layer))
    match layers[start:]:
        case [Convolution() as convolution, MaxPool(window), *_]:
            layers[start : start + 2] = [FirstConvolution(convolution, window)]
        case [Convolution() as convolution, *_]:
            layers[start] = FirstConvolution(convolution, 1)
    layers[start].first = True
    return Sequential(tuple(layers))


class FirstConvolution(Layer):
    """A convolution of the image's few channels, together with the max-pooling after it."""

    def __init__(self, convolution: Convolution, window: int) -> None:
        super().__init__()
        self.convolution, self.method = convolution, ByPatches(window)

    def forward(self, x: Array, random: Random | None) -> Array:
        return self.method.convolve(x, self.convolution.W, training=random is not None)

    def backward(self, dy: Array) -> Array:
        self.method.gradients(dy, dW=self.convolution.gradient["W"])
        return dy


def _learns(layer: Layer) -> bool:
    return any(leaf.weights or leaf.biases for leaf in layer.leaves())
