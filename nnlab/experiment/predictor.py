"""A pipeline and a model together: from raw rows to predictions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import nnlab.models.families  # noqa: F401  (defines every model that a file can name)
from nnlab.compute.threads import pieces, using_threads
from nnlab.core import saved
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.augmentation import views
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import Model


@dataclass(frozen=True)
class Predictor(saved.Saved):
    layout: Layout
    pipeline: Pipeline
    model: Model
    mirrored: bool  # whether outputs are averaged over such copies
    shifted: bool

    def outputs(self, x: Array) -> Array:
        """Probabilities, decision values or, in regression, the predictions."""
        with using_threads():
            return np.concatenate([self._outputs(x[rows]) for rows in pieces(len(x), 4096)])

    def decide(self, outputs: Array) -> Array:
        return self.model.decide(outputs)

    def output_names(self) -> list[str]:
        classes = [str(label) for label in self.layout.classes]
        return self.model.output_names(classes) if classes else list(self.layout.targets)

    def to_arrays(self) -> dict[str, Array]:
        return saved.to_arrays(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Predictor":
        predictor = saved.from_arrays(arrays)
        if not isinstance(predictor, cls):
            raise TypeError("not a model")
        return predictor

    def _outputs(self, x: Array) -> Array:
        copies = views(self.pipeline.begin(x), mirrored=self.mirrored, shifted=self.shifted)
        each = [self.model.outputs(self.pipeline.finish(copy)) for copy in copies]
        return each[0] if len(each) == 1 else np.mean(each, axis=0)
