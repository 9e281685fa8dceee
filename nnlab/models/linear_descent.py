"""Ridge regression by gradient descent, as a network without hidden layers."""

from typing import Any

import numpy as np

from nnlab.compute.rows import Inputs
from nnlab.core.arrays import Array
from nnlab.models.linear import LinearModel
from nnlab.models.network.layers import Dense, Sequential
from nnlab.models.network.model import NetworkModel
from nnlab.models.network.optimizers import Adam, AdamW
from nnlab.models.network.training import Checkpoint, fit_network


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
