"""What a model makes of its inputs. `experiment.viewing` runs it, and reports only draw."""

from dataclasses import dataclass, field
from typing import Any

from nnlab.core.arrays import Array
from nnlab.core.dataset import Rows


@dataclass(frozen=True)
class Surface:
    """A model of one or two numeric columns, over their whole range."""

    columns: list[str]
    grid: list[Array]  # for each column, the values at which the model was run
    # One column: (grid, outputs) values or probabilities.
    # Two: (second's grid, first's grid) class numbers, or the same by output for values.
    values: Array
    train: Rows
    test: Rows | None
    support: Array | None = None  # which of `train` are support vectors
    decision: Array | None = None  # a two-class SVM's values, on an even grid of the same range


@dataclass(frozen=True)
class Views:
    surface: Surface | None = None
    importance: list[dict[str, Any]] = field(default_factory=list)  # as in report.json
    importance_note: str = ""
