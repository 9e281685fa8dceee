"""All that a network learns, in one flat vector, so that an optimizer's step is one pass."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.memory import aligned, aligned_count
from nnlab.core.arrays import Array
from nnlab.models.network.layers import Layer, Sequential

KINDS = "weights", "biases", "statistics"


class Parameters:
    """Copies a network's arrays into `values`, and gives its layers views of that in their place.

    `weights` and `biases` say where each kind lies in the vector. The statistics come last.
    """

    def __init__(self, network: Layer, dtype: DTypeLike) -> None:
        kinds = [learnt(network, kind) for kind in KINDS]
        places = [place for kind in kinds for place in kind]
        arrays = [getattr(layer, name) for layer, name in places]
        self._shapes, self._sizes = [a.shape for a in arrays], [a.size for a in arrays]
        self._starts = list(accumulate(map(aligned_count, self._sizes), initial=0))
        self._dtype, self._matrix_count = dtype, len(kinds[0])
        self.weights = slice(0, self._starts[len(kinds[0])])
        self.biases = slice(self.weights.stop, self._starts[len(kinds[0]) + len(kinds[1])])

        self.values, self.gradients = self.vector(arrays), self.vector()
        views = self.arrays(self.values)
        for (layer, name), value, gradient in zip(
            places, views, self.arrays(self.gradients), strict=True
        ):
            setattr(layer, name, value)
            layer.gradient[name] = gradient

    def vector(self, arrays: Iterable[Array] = ()) -> Array:
        """A new vector laid out like `values`: of these arrays, or else of zeros."""
        vector = aligned(np.zeros, self._starts[-1], self._dtype)
        for view, array in zip(self.arrays(vector), arrays, strict=False):
            view[...] = array
        return vector

    def arrays(self, vector: Array) -> list[Array]:
        """Such a vector's part for each parameter, in the parameter's shape."""
        parts = zip(self._starts, self._sizes, self._shapes, strict=False)
        return [vector[start : start + size].reshape(shape) for start, size, shape in parts]

    def matrices(self, vector: Array) -> list[Array]:
        """Its part for each layer's weights, with a column for each unit."""
        return [W.reshape(-1, W.shape[-1]) for W in self.arrays(vector)[: self._matrix_count]]


def learnt(network: Layer, kind: str) -> Sequence[tuple[Layer, str]]:
    """The layer and field of each of a network's "weights", "biases" or "statistics"."""
    return [(layer, name) for layer in network.leaves() for name in getattr(layer, kind)]


def snapshot(network: Sequential) -> Sequential:
    """A copy that further training leaves as it is. `deepcopy` can take longer than an epoch."""
    copy = network.copy()
    for layer, name in (place for kind in KINDS for place in learnt(copy, kind)):
        setattr(layer, name, getattr(layer, name).copy())
    return copy


def parameter_count(network: Layer) -> int:
    places = [*learnt(network, "weights"), *learnt(network, "biases")]
    return sum(getattr(layer, name).size for layer, name in places)
