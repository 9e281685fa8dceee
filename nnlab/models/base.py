"""What all fitted models have in common, and the targets that they learn from."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.compute.rows import Inputs
from nnlab.compute.threads import pieces, using_threads
from nnlab.core.answers import Answers, joined
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

ROWS_AT_ONCE = 4096  # when predicting
EVERY_EPOCH = range(sys.maxsize)

# Long fits call this between pieces of work, with the share that is done. It may raise to end them.
Advance = Callable[[float], None]


def unwatched(share: float) -> None:
    """The `Advance` that does nothing."""


def phase(progress: Advance, start: float, stop: float) -> Advance:
    """For a part of the work, which takes it from one share to another."""
    return lambda share: progress(start + share * (stop - start))


@dataclass(frozen=True)
class Model(Saved):
    """A fitted model."""

    classes: int  # how many; 0 in regression

    def outputs(self, x: Array) -> Array:
        """(rows, outputs): probabilities, decision values or, in regression, predictions."""
        raise NotImplementedError

    def answers(self, outputs: Array) -> Answers:
        if not self.classes:
            return Answers(outputs, np.empty((len(outputs), 0), np.float32))
        scores = np.log(np.maximum(outputs, 1e-300)) if self.gives_probabilities else outputs
        return Answers(outputs.argmax(axis=1), scores.astype(np.float32))

    @using_threads()
    def predict(self, x: Inputs) -> Answers:
        parts = pieces(len(x), self.rows_at_once)
        return joined(self.answers(self.outputs(x[rows])) for rows in parts)

    @property
    def rows_at_once(self) -> int:
        """How many to ask `outputs` for, so that they take little memory."""
        return ROWS_AT_ONCE

    @property
    def gives_probabilities(self) -> bool:
        """Whether its outputs are probabilities, whose logarithms are then its class scores."""
        return False

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"score {name}" for name in classes]

    def first_layer(self) -> Array | None:
        """(units, *input shape): the weights that look at the inputs, if it has such."""
        return None


def class_count(y: Array, classes: int | None = None) -> int:
    """0 in regression. Otherwise `classes`, which is needed only if y lacks the last ones."""
    if y.ndim > 1 or y.dtype.kind not in "iu":
        return 0
    classes = classes or int(y.max()) + 1
    if not 0 <= y.min() <= y.max() < classes:
        raise ValueError(f"class numbers must run from 0 to {classes - 1}")
    return classes


def target_matrix(y: Array, classes: int) -> Array:
    """(rows, outputs): the values to fit, which for classes are 1 for a row's own and else 0."""
    return np.eye(classes)[y] if classes else np.asarray(y, np.float64).reshape(len(y), -1)


@dataclass(frozen=True)
class TargetScale(Saved, tag="target_scale"):
    """Solvers with a tolerance or a step size need regression targets of about unit size."""

    offset: Array
    unit: Array

    @classmethod
    def standard(cls, y: Array, sample_weight: Array | None = None) -> TargetScale:
        mean = np.average(y, axis=0, weights=sample_weight)
        std = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=sample_weight))
        return cls(mean, np.where(std > 0, std, 1.0))

    @classmethod
    def to_unit_interval(cls, y: Array) -> TargetScale:
        span = np.ptp(y, axis=0)
        return cls(y.min(axis=0), np.where(span > 0, span, 1.0))

    def apply(self, y: Array) -> Array:
        return np.asarray((y - self.offset) / self.unit)

    def undo(self, outputs: Array) -> Array:
        return np.asarray(outputs * self.unit + self.offset)
