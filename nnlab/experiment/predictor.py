"""A pipeline and a model together: from raw rows to predictions."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

import nnlab.experiment.learners  # these define the models that a file can name
import nnlab.experiment.log_target  # noqa: F401
from nnlab.compute.threads import pieces, using_threads
from nnlab.core import saved
from nnlab.core.answers import Answers, joined
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.features.augmentation import views
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import ROWS_AT_ONCE, Model
from nnlab.scores.calibration import own_probabilities
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored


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

    def predict(self, x: Array, *, keep_outputs: bool = False) -> Predicted:
        answers, outputs = self.answers(x, keep_outputs=keep_outputs)
        rule = self.rule
        if rule.calibration is None and self.model.gives_probabilities:  # as in format 1
            rule = replace(rule, calibration=own_probabilities(self.model.classes))
        return Predicted(*rule(answers), outputs)

    def expected(self, x: Array) -> Array:
        """The probabilities or, in regression, the values."""
        y, probabilities, _ = self.predict(x)
        return y if probabilities is None else probabilities

    def answers(self, x: Array, *, keep_outputs: bool = False) -> tuple[Answers, Array]:
        """A block of rows at a time, since an SVM has an output for every pair of classes."""
        answers, kept = [], []
        with using_threads():
            for rows in pieces(len(x), ROWS_AT_ONCE):
                outputs = self._outputs(x[rows])
                answers.append(self.model.answers(outputs))
                kept.append(outputs if keep_outputs else np.empty(0))
        return joined(answers), np.concatenate(kept)

    def scored(self, rows: Rows) -> Scored:
        y, probabilities, _ = self.predict(rows.x)
        return self.rule.beside(rows, y, probabilities)

    def output_names(self) -> list[str]:
        classes = [str(label) for label in self.layout.classes]
        return self.model.output_names(classes) if classes else list(self.layout.targets)

    def to_arrays(self) -> dict[str, Array]:
        return saved.to_arrays(self)

    def _outputs(self, x: Array) -> Array:
        copies = views(self.pipeline.begin(x), mirrored=self.mirrored, shifted=self.shifted)
        each = [self.model.outputs(self.pipeline.finish(copy)) for copy in copies]
        return each[0] if len(each) == 1 else np.mean(each, axis=0)
