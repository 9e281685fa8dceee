"""What is made of a model's answers: probabilities and, under a threshold, other labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.core.dataset import Rows
from nnlab.core.saved import Saved
from nnlab.scores.calibration import Calibration
from nnlab.scores.scored import Scored

Threshold = float | Literal["balanced"] | None


@dataclass(frozen=True)
class Rule(Saved, tag="rule"):
    baseline: Array | None = None  # the training rows' class shares, or their mean targets
    calibration: Calibration | None = None
    threshold: Threshold = None  # on the rarer class's probability; `balanced` is its share
    factor: Array | None = None  # on each target, to make a mean of a geometric mean

    @property
    def rare(self) -> int:
        """The rarer of two classes or, if they are level, the second."""
        return int(self.baseline is None or self.baseline[0] >= self.baseline[-1])

    @property
    def cut(self) -> float | None:
        """The threshold as a number."""
        if self.threshold != "balanced":
            return self.threshold
        assert self.baseline is not None
        return float(self.baseline[self.rare])

    def __call__(self, answers: Answers) -> tuple[Array, Array | None]:
        """The labels or values, and any probabilities."""
        if self.calibration is None:
            return answers.y if self.factor is None else answers.y * self.factor, None
        probabilities = self.calibration(answers.class_scores)
        return self.labels(answers.y, probabilities), probabilities

    def labels(self, own: Array, probabilities: Array) -> Array:
        """The model's `own`, unless there is a threshold."""
        if self.cut is None:
            return own
        return np.where(probabilities[:, self.rare] >= self.cut, self.rare, 1 - self.rare)

    def expected(self, answers: Answers) -> Array:
        """The probabilities or, in regression, the values."""
        y, probabilities = self(answers)
        return y if probabilities is None else probabilities

    def beside(self, rows: Rows, y: Array, probabilities: Array | None) -> Scored:
        return Scored(rows.y, y, probabilities, self.rare, rows.groups)
