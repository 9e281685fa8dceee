"""Everything that a finished run has to write down."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nnlab.config.schema import Config
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.scores.validation import Pool


class Validated(NamedTuple):
    pool: Pool
    scored: Scored


@dataclass(frozen=True)
class RunRecord:
    config: Config
    dataset: Dataset
    model: dict[str, Array]  # the content of model.npz
    rule: Rule
    train: Scored
    validation: Validated | None
    test: Scored | None
    refitted: bool
    seconds: dict[str, float]  # by phase
    facts: dict[str, Any]  # of the model: support_vectors, converged, parameters, best_epoch...
    history: list[dict[str, float]]  # epoch, learning_rate, train_loss, validation_loss...
    weights: dict[str, list[float]]  # linear models: term -> its weight for each output
    first_layer: Array | None  # networks on pixels: (units, channels, height, width)
    notes: list[str]  # sentences for the report
    extra: dict[str, Any] = field(default_factory=dict)  # more keys for report.json
    validation_history: Sequence[dict[str, float]] = ()  # if refitted: that of the last split
