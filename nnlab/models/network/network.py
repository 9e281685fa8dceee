"""Layers joined into a network, and a trained network as a model."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.compute.blocks import map_rows
from nnlab.compute.simd import LANES
from nnlab.core.arrays import Array
from nnlab.models.base import Model, TargetScale
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.layers import Dense, Parameter, Random
from nnlab.models.network.losses import LOSSES


class Network:
    """All that it learns lies in one flat vector: weights, other parameters, then statistics."""

    def __init__(self, architecture: Architecture) -> None:
        self.layers = list(architecture.layers())
        first = next(i for i, layer in enumerate(self.layers) if layer.parameters)
        self.layers[first].first = True
        self._backwards = self.layers[first:][::-1]
        parameters = [parameter for layer in self.layers for parameter in layer.parameters]
        self.weights = [parameter for parameter in parameters if parameter.spread]
        self.parameters = self.weights + [each for each in parameters if not each.spread]
        self._all = self.parameters + [each for layer in self.layers for each in layer.statistics]
        # Where each kind ends in the flat vector
        self.weights_end, self.parameters_end = _room(self.weights), _room(self.parameters)
        self.size = _room(self._all)

    def use(self, values: Array, gradients: Array | None = None) -> "Network":
        """Make the layers' parameters views of these vectors."""
        if len(values) != self.size:
            raise ValueError("the weights do not fit the architecture")
        start = 0
        for parameter in self._all:
            own = slice(start, start + math.prod(parameter.shape))
            parameter.value = values[own].reshape(parameter.shape)
            if gradients is not None:
                parameter.gradient = gradients[own].reshape(parameter.shape)
            start += _room([parameter])
        return self

    def initialise(self, random: Random) -> None:
        for parameter in self._all:
            parameter.value[...] = parameter.start
        for weights in self.weights:
            uniform = random.random(weights.shape, np.float32) - 0.5
            weights.value[...] = uniform * (math.sqrt(12) * weights.spread)

    def forward(self, x: Array, random: Random | None = None) -> Array:
        for layer in self.layers:
            x = layer.forward(x, random)
        return x

    def backward(self, gradient: Array) -> None:
        for layer in self._backwards:
            gradient = layer.backward(gradient)


@dataclass(frozen=True)
class TrainedNetwork(Model, tag="network"):
    architecture: Architecture
    values: Array
    target_scale: TargetScale | None

    def last_layer(self, x: Array) -> Array:
        networks: dict[int, Network] = {}  # one for each thread, as layers keep buffers

        def forward(rows: Array) -> Array:
            if (thread := threading.get_ident()) not in networks:
                networks[thread] = Network(self.architecture).use(self.values)
            return networks[thread].forward(np.ascontiguousarray(rows, self.values.dtype))

        return map_rows(forward, x, min(max(2**22 // self.architecture.activations(), 16), 512))

    def outputs(self, x: Array) -> Array:
        outputs = LOSSES[self.architecture.loss].outputs(self.last_layer(x).astype(np.float64))
        return self.target_scale.undo(outputs) if self.target_scale else outputs

    @property
    def gives_probabilities(self) -> bool:
        return self.architecture.loss == "softmax"

    def output_names(self, classes: Sequence[str]) -> list[str]:
        word = "probability" if self.gives_probabilities else "score"
        return [f"{word} {name}" for name in classes]

    def first_layer(self) -> Array:
        network = Network(self.architecture).use(self.values)
        units = network.weights[0].value.T
        if isinstance(next(layer for layer in network.layers if layer.first), Dense):
            return units.reshape(len(units), *self.architecture.inputs)
        return np.moveaxis(units.reshape(len(units), 3, 3, -1), -1, 1)


def _room(parameters: Sequence[Parameter]) -> int:
    """Each parameter starts on a cache line."""
    return sum(LANES * -(-math.prod(parameter.shape) // LANES) for parameter in parameters)
