"""What every learner is given, and what it gives back."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from nnlab.compute.rows import Inputs, subset
from nnlab.config.base import Model as ModelSettings
from nnlab.config.base import Variants
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError, RunError
from nnlab.core.progress import Progress, silent
from nnlab.features.examples import Examples
from nnlab.models.base import Model

if TYPE_CHECKING:
    from nnlab.models.network.training import Batch, Checkpoint

SCALE_THE_INPUTS = "Scale the inputs (scale: standard)"


@dataclass(frozen=True)
class Problem:
    """Rows to learn from, and what a learner may do with them."""

    x: Inputs  # as the model takes them
    y: Array  # (rows,) class indices, or (rows, outputs) targets
    classes: tuple[str, ...] = ()  # none in regression
    seed: int = 0
    memory: int = 2**32  # bytes that a learner may fill with what saves it time
    reused: bool = False  # whether further settings will be fitted to it
    examples: Examples | None = None  # the same rows as x, in the form that they are made from
    # For training in epochs: rows as augmentation takes them, and what makes inputs of a batch
    augmentation: tuple[Array, Callable[[Batch, np.random.Generator], Batch]] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row of x."""
        return self.x[:1].shape[1:]

    @property
    def outputs(self) -> int:
        return len(self.classes) or int(self.y.shape[1])

    def answers(self, model: Model, rows: Array) -> Answers:
        if not len(rows):
            return Answers(self.y[:0], np.empty((0, len(self.classes)), np.float32))
        return model.predict(subset(self.x, rows))

    def sample_weight(
        self, settings: ModelSettings, train: Array, rows: Array | slice
    ) -> Array | None:
        """The weight of each of these rows' classes, or None if all count alike."""
        if settings.class_weight is None:
            return None
        if not self.classes:
            raise InputError("model.class_weight needs classes, but this is regression: remove it")
        if settings.class_weight == "balanced":
            counts = np.bincount(self.y[train], minlength=len(self.classes))
            weights = len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        elif strangers := sorted(settings.class_weight.keys() - set(self.classes)):
            raise InputError(
                f"model.class_weight names {strangers[0]!r}, which is not a class; "
                f"use one of: {', '.join(self.classes[:30])}"
            )
        else:
            weights = np.array([settings.class_weight.get(name, 1.0) for name in self.classes])
        return np.asarray(weights[self.y[rows]])


@dataclass(frozen=True)
class Fit:
    """One setting fitted on one split. What a sweep does not need is computed on request."""

    model: Callable[[], Model]
    held_out: Answers
    trained: Callable[[], Array]  # its predictions for the training rows, like `Problem.y`
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # troubles, for the user of this model
    history: list[dict[str, float]] = field(default_factory=list)
    checkpoint: Any = None


@dataclass(frozen=True)
class Session:
    """How one call to `fit` goes, apart from the settings."""

    stage: str = "training"
    progress: Progress = silent
    until_epoch: int | None = None  # pause here, short of the settings' epochs
    checkpoint: Any = None  # of an earlier pause, to continue from
    curves: Container[int] = ()  # after these epochs the held-out rows are scored, for the history
    after_epoch: Callable[[str, Checkpoint], None] | None = None  # given the stage, too

    def advance(self, share: float) -> None:
        """Report progress, for work that has no steps to count."""
        self.progress(self.stage, int(100 * share), 100)


class DivergedRunError(RunError):
    def __init__(self, message: str, history: list[dict[str, float]]) -> None:
        super().__init__(message)
        self.history = history


class Learner(Protocol):
    """Fits one family of models to one problem, keeping whatever serves several fits."""

    problem: Problem

    def __init__(self, problem: Problem) -> None: ...

    def fit(self, path: Sequence[Any], split: Split, session: Session) -> list[Fit]:
        """Fit settings that differ only in their `path_key`."""

    @staticmethod
    def memory_needed(settings: Any, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        """The least bytes that a fit takes, for inputs of this shape."""


def own_keys(settings: Variants) -> dict[str, Any]:
    """The settings that the chosen kernel or optimizer takes, as keywords for its class."""
    chosen = getattr(settings, settings.selector)
    return {key: getattr(settings, key) for key in settings.variants[chosen]}
