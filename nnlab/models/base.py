"""What every model family is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from nnlab.compute.threads import pieces
from nnlab.config.models import Model as ModelSettings
from nnlab.core.answers import Answers, joined
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress, silent
from nnlab.core.saved import Saved

ROWS_AT_ONCE = 4096  # when predicting


@dataclass(frozen=True)
class Problem:
    """Rows to learn from. They are stored compactly, and `prepare`d a few at a time."""

    x: Array
    y: Array  # (rows,) class indices, or (rows, outputs) targets
    classes: tuple[str, ...] = ()  # none in regression
    prepare: Callable[[Array], Array] = np.asarray  # -> floats, (rows, columns) or (rows, c, h, w)
    distort: Callable[[Array, np.random.Generator], Array] | None = None  # before `prepare`
    seed: int = 0
    memory: int = 2**32  # bytes that a learner may fill with what saves it time
    many: bool = False  # whether many settings will be tried on it

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one prepared row."""
        return self.inputs(slice(1)).shape[1:]

    @property
    def outputs(self) -> int:
        return len(self.classes) or int(self.y.shape[1])

    def inputs(self, rows: Array | slice) -> Array:
        if isinstance(rows, np.ndarray) and len(rows) > 1 and (np.diff(rows) == 1).all():
            rows = slice(rows[0], rows[-1] + 1)  # which needs no copy
        return self.prepare(self.x[rows])

    def flat_inputs(self, rows: Array | slice) -> Array:
        return flat(self.inputs(rows))

    def through(self, function: Callable[[Array], Array], rows: Array) -> Array:
        """A function of these rows' inputs, of which only some exist at a time."""
        parts = pieces(len(rows), ROWS_AT_ONCE)
        return np.concatenate([function(self.inputs(rows[part])) for part in parts])

    def answers(self, model: "Model", rows: Array) -> Answers:
        if not len(rows):
            return Answers(self.y[:0], np.empty((0, len(self.classes)), np.float32))
        parts = pieces(len(rows), ROWS_AT_ONCE)
        return joined(model.answers(model.outputs(self.inputs(rows[part]))) for part in parts)

    def targets(self, rows: Array) -> Array:
        """(rows, outputs): the values to fit, which for classes are 0 and 1."""
        return np.eye(len(self.classes))[self.y[rows]] if self.classes else self.y[rows]

    def class_weights(self, settings: ModelSettings, rows: Array) -> Array | None:
        """A weight for each class, or None if all count alike."""
        if settings.class_weight is None:
            return None
        if not self.classes:
            raise InputError("model.class_weight needs classes, but this is regression: remove it")
        if settings.class_weight == "balanced":
            counts = np.bincount(self.y[rows], minlength=len(self.classes))
            return np.asarray(len(rows) / (np.count_nonzero(counts) * np.maximum(counts, 1)))
        if strangers := sorted(settings.class_weight.keys() - set(self.classes)):
            raise InputError(
                f"model.class_weight names {strangers[0]!r}, which is not a class; "
                f"use one of: {', '.join(self.classes[:30])}"
            )
        return np.array([settings.class_weight.get(name, 1.0) for name in self.classes])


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

    @property
    def gives_probabilities(self) -> bool:
        """Whether its outputs are probabilities, whose logarithms are then its class scores."""
        return False

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"score {name}" for name in classes]

    def first_layer(self) -> Array | None:
        """(units, *input shape): the weights that look at the inputs, if it has such."""
        return None


@dataclass(frozen=True)
class Fit:
    """One setting fitted on one split. What a sweep does not need is computed on request."""

    model: Callable[[], Model]
    held_out: Answers
    trained: Callable[[], Array]  # its predictions for the training rows, like `Problem.y`
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    history: list[dict[str, float]] = field(default_factory=list)
    checkpoint: Any = None


@dataclass(frozen=True)
class Session:
    """How one call to `fit` goes, apart from the settings."""

    stage: str = "training"
    progress: Progress = silent
    until_epoch: int | None = None  # pause here, short of the settings' epochs
    checkpoint: Any = None  # of an earlier pause, to continue from


class Learner(Protocol):
    """Fits one family of models to one problem, keeping whatever serves several fits."""

    def __init__(self, problem: Problem) -> None: ...

    def fit(self, path: Sequence[Any], split: Split, session: Session) -> list[Fit]:
        """Fit settings that differ only in their `path_key`."""

    @staticmethod
    def memory_needed(settings: Any, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        """The least bytes that a fit takes, for inputs of this shape."""


@dataclass(frozen=True)
class TargetScale(Saved, tag="target_scale"):
    """Solvers with a tolerance or a step size need regression targets of about unit size."""

    offset: Array
    unit: Array

    @classmethod
    def learn(cls, y: Array, *, to_unit_interval: bool = False) -> "TargetScale":
        offset, unit = (y.min(0), np.ptp(y, 0)) if to_unit_interval else (y.mean(0), y.std(0))
        return cls(offset, np.where(unit > 0, unit, 1.0))

    def apply(self, y: Array) -> Array:
        return np.asarray((y - self.offset) / self.unit)

    def undo(self, outputs: Array) -> Array:
        return np.asarray(outputs * self.unit + self.offset)


def flat(x: Array) -> Array:
    return x.reshape(len(x), int(np.prod(x.shape[1:])))
