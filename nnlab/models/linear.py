"""Ridge regression: minimise ‖Φw + b - y‖² + λ ‖w‖², in closed form or by gradient descent.

Φ holds the inputs, and λ is `ridge`. A row's `sample_weight` multiplies its squared error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.compute.rows import Inputs, flat, map_rows
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import Model, class_count, target_matrix
from nnlab.models.least_squares import LeastSquares
from nnlab.models.network.layers import Dense, Sequential
from nnlab.models.network.model import NetworkModel
from nnlab.models.network.optimizers import Adam, AdamW
from nnlab.models.network.training import Checkpoint, fit_network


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
    """A model for each ridge value, for little more than the cost of one."""
    classes = class_count(y, classes)
    with using_threads(threads):
        system = LeastSquares(x, target_matrix(y, classes), sample_weight)
        return [LinearModel(classes, *system.solve(ridge)) for ridge in ridges]


def descend_to_ridge(
    start: Sequential,
    x: Inputs,
    y: Array,
    ridge: float,
    *,
    sample_weight: Array | None = None,
    **options: Any,
) -> tuple[LinearModel, Checkpoint]:
    """Train a network without hidden layers, by `fit_network` and its options.

    The network's loss is half the weighted mean of the squared errors, not their weighted sum.
    So the penalty is divided by the total weight too.
    """
    total_weight = len(y) if sample_weight is None else sample_weight.sum()
    if isinstance(optimizer := options.get("optimizer"), AdamW):  # whose decay is no such penalty
        options["optimizer"] = Adam(**vars(optimizer))
    options |= {"loss": "identity", "dtype": np.float64, "weight_decay": ridge / total_weight}
    network, checkpoint = fit_network(start, x, y, sample_weight=sample_weight, **options)
    return _as_linear(network), checkpoint


def _as_linear(network: NetworkModel) -> LinearModel:
    dense = network.layers[-1]
    assert isinstance(dense, Dense)
    if scale := network.target_scale:
        return LinearModel(network.classes, dense.W * scale.unit, scale.undo(dense.b))
    return LinearModel(network.classes, dense.W, dense.b)
