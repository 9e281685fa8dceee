"""What fitted kernel machines have in common: f(x) = Σ βᵢ K(xᵢ, x) + b, over some vectors xᵢ."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

from nnlab.compute.rows import Inputs, LazyRows, flat
from nnlab.core.arrays import Array
from nnlab.core.progress import counting
from nnlab.models.base import Model
from nnlab.models.svm.kernels import Kernel
from nnlab.models.svm.points import Origin, Points


@dataclass(frozen=True)
class KernelMachine(Model):
    kernel: Kernel
    origin: Origin
    vectors: Points | Inputs  # `Points` are weighted and centred already
    column_weights: Array | None = field(default=None, kw_only=True)  # as `weighted` takes them

    @cached_property
    def points(self) -> Points:
        if isinstance(vectors := self.vectors, Points):
            return vectors
        return self.as_points(
            LazyRows(counting("computing the model's features", len(vectors)), vectors)
        )

    def as_points(self, x: Inputs) -> Points:
        return self.origin.centre(weighted(x, self.column_weights))

    def with_vectors(self, vectors: Inputs) -> Self:
        """The same machine, to be saved with another form of the same vectors."""
        machine = replace(self, vectors=vectors)
        vars(machine)["points"] = self.points  # so only a machine that is loaded computes them
        return machine


def weighted(x: Inputs, weights: Array | None) -> Inputs:
    """x times a factor for each column, or times a matrix of (columns, directions)."""
    return x if weights is None else LazyRows(partial(_times, weights), x)


def _times(weights: Array, x: Array) -> Array:
    x = flat(x)
    weights = weights.astype(x.dtype, copy=False)
    return x * weights if weights.ndim == 1 else x @ weights
