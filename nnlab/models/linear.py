"""Ridge regression: minimise ‖Φw + b - y‖² + λ ‖w‖², in closed form.

Φ holds the inputs, and λ is `ridge`. A row's `sample_weight` multiplies its squared error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nnlab.compute.rows import Inputs, flat, map_rows
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import Model, class_count, target_matrix
from nnlab.models.least_squares import LeastSquares


@dataclass(frozen=True)
class LinearModel(Model, tag="linear"):
    weights: Array  # (columns, outputs)
    intercept: Array  # (outputs,)

    @using_threads()
    def outputs(self, x: Array) -> Array:
        return map_rows(lambda phi: phi @ self.weights + self.intercept, flat(x), 512)


def fit_ridge(x: Inputs, y: Array, ridge: float = 0.0, **options: Any) -> LinearModel:
    """With `ridge` 0, least squares. The options are those of `ridge_path`."""
    return ridge_path(x, y, [ridge], **options)[0]


def ridge_path(
    x: Inputs,
    y: Array,
    ridges: Sequence[float],
    *,
    classes: int | None = None,
    sample_weight: Array | None = None,
    threads: int | None = None,
) -> list[LinearModel]:
    """A model for each ridge value, from one pass over the rows."""
    classes = class_count(y, classes)
    with using_threads(threads):
        system = LeastSquares(x, target_matrix(y, classes), sample_weight)
        return [LinearModel(classes, w, b) for w, b in system.solve(ridges)]
