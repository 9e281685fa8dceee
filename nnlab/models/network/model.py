"""A trained network."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.compute.rows import Inputs, map_rows
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import Model, TargetScale
from nnlab.models.network.embedding import CosineEmbedding
from nnlab.models.network.fusion import fused
from nnlab.models.network.layers import Layer, Sequential, Shape
from nnlab.models.network.losses import LOSSES
from nnlab.models.network.parameters import learnt
from nnlab.models.network.sizes import rows_at_once


@dataclass(frozen=True)
class NetworkModel(Model, tag="network"):
    inputs: Shape
    layers: tuple[Layer, ...]
    loss: str  # which also turns the last layer's values into outputs
    target_scale: TargetScale | None

    def outputs(self, x: Array) -> Array:
        outputs = LOSSES[self.loss].outputs(self.last_layer(x).astype(np.float64))
        return self.target_scale.undo(outputs) if self.target_scale else outputs

    @using_threads()
    def last_layer(self, x: Inputs) -> Array:
        network, dtype = Sequential(self.layers), self._first_weights().dtype
        copies: dict[int, Layer] = {}  # one for each thread, as layers keep buffers

        def forward(rows: Array) -> Array:
            if (thread := threading.get_ident()) not in copies:
                copies[thread] = fused(network.copy())
            rows = np.ascontiguousarray(rows, dtype).reshape(len(rows), *self.inputs)
            return copies[thread].forward(rows, None)

        return map_rows(forward, x, rows_at_once(network, self.inputs))

    @property
    def gives_probabilities(self) -> bool:
        return self.loss == "softmax"

    def output_names(self, classes: Sequence[str]) -> list[str]:
        word = "probability" if self.gives_probabilities else "score"
        return [f"{word} {name}" for name in classes]

    def first_layer(self) -> Array | None:
        if any(isinstance(layer, CosineEmbedding) for layer in self.layers):
            return None
        W = self._first_weights()
        return W.T.reshape(-1, *self.inputs) if W.ndim == 2 else W.transpose(3, 2, 0, 1)

    def _first_weights(self) -> Array:
        return np.asarray(getattr(*learnt(Sequential(self.layers), "weights")[0]))
