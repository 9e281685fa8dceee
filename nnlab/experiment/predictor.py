"""A pipeline and a model together: from raw rows to predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nnlab.compute.threads import pieces, using_threads
from nnlab.core import saved
from nnlab.core.answers import Answers, joined
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.features.augmentation import views
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import Model
from nnlab.scores.calibration import own_probabilities
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored

INPUTS_AT_ONCE = 2**23


class Predicted(NamedTuple):
    y: Array  # like `Rows.y`
    probabilities: Array | None  # (rows, classes), if it has them
    outputs: Array  # on request: the model's own probabilities, decision values or values


@dataclass(frozen=True)
class Predictor(saved.Saved, tag="predictor"):
    layout: Layout
    pipeline: Pipeline
    model: Model
    mirrored: bool  # whether outputs are averaged over such copies
    shifted: bool
    rule: Rule = field(default_factory=Rule)

    @using_threads()
    def predict(
        self, x: Array, *, keep_outputs: bool = False, keep_probabilities: bool = True
    ) -> Predicted:
        rule = self.rule
        if rule.calibration is None and self.model.gives_probabilities:  # as in format 1
            rule = replace(rule, calibration=own_probabilities(self.model.classes))
        if not keep_probabilities and rule.threshold is None:  # then the labels need none
            rule = replace(rule, calibration=None)
        labels, probabilities, kept = [], [], []
        for outputs in self._blocks(x):
            y, p = rule(self.model.answers(outputs))
            labels.append(y)
            probabilities += [p] if keep_probabilities and p is not None else []
            kept.append(outputs if keep_outputs else np.empty(0))
        every = np.concatenate(probabilities) if probabilities else None
        return Predicted(np.concatenate(labels), every, np.concatenate(kept))

    def expected(self, x: Array) -> Array:
        """The probabilities or, in regression, the values."""
        y, probabilities, _ = self.predict(x)
        return y if probabilities is None else probabilities

    @using_threads()
    def answers(self, x: Array) -> Answers:
        return joined(map(self.model.answers, self._blocks(x)))

    def scored(self, rows: Rows) -> Scored:
        y, probabilities, _ = self.predict(rows.x)
        return self.rule.beside(rows, y, probabilities)

    def output_names(self) -> list[str]:
        classes = [str(label) for label in self.layout.classes]
        return self.model.output_names(classes) if classes else list(self.layout.targets)

    def to_arrays(self) -> dict[str, Array]:
        return saved.to_arrays(self)

    def _blocks(self, x: Array) -> Iterator[Array]:
        """Outputs for a few rows at a time: a picture has many values, and an SVM many outputs."""
        most = min(self.model.rows_at_once, INPUTS_AT_ONCE // self.layout.width)
        return (self._outputs(x[rows]) for rows in pieces(len(x), most))

    def _outputs(self, x: Array) -> Array:
        copies = views(self.pipeline.begin(x), mirrored=self.mirrored, shifted=self.shifted)
        each = [self.model.outputs(self.pipeline.finish(copy)) for copy in copies]
        return each[0] if len(each) == 1 else np.mean(each, axis=0)
