"""A pipeline and a model together: from raw rows to predictions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import nnlab.models.families  # noqa: F401  (defines every model that a file can name)
from nnlab.compute.threads import pieces, using_threads
from nnlab.core import saved
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.augmentation import views
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import ROWS_AT_ONCE, Model


class Predicted(NamedTuple):
    y: Array  # like `Rows.y`
    confidence: Array  # of each decision between classes; larger is surer
    outputs: Array  # on request: probabilities, decision values or, in regression, y


@dataclass(frozen=True)
class Predictor(saved.Saved, tag="predictor"):
    layout: Layout
    pipeline: Pipeline
    model: Model
    mirrored: bool  # whether outputs are averaged over such copies
    shifted: bool

    def predict(self, x: Array, *, keep_outputs: bool = False) -> Predicted:
        """A block of rows at a time, since an SVM has an output for every pair of classes."""
        model, blocks = self.model, []
        with using_threads():
            for rows in pieces(len(x), ROWS_AT_ONCE):
                outputs = self._outputs(x[rows])
                confidence = model.confidence(outputs) if model.classes else np.empty(0)
                kept = outputs if keep_outputs else np.empty(0)
                blocks.append((model.decide(outputs), confidence, kept))
        return Predicted(*map(np.concatenate, zip(*blocks, strict=True)))

    def output_names(self) -> list[str]:
        classes = [str(label) for label in self.layout.classes]
        return self.model.output_names(classes) if classes else list(self.layout.targets)

    def to_arrays(self) -> dict[str, Array]:
        return saved.to_arrays(self)

    def _outputs(self, x: Array) -> Array:
        copies = views(self.pipeline.begin(x), mirrored=self.mirrored, shifted=self.shifted)
        each = [self.model.outputs(self.pipeline.finish(copy)) for copy in copies]
        return each[0] if len(each) == 1 else np.mean(each, axis=0)
