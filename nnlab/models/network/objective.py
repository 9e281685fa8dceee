"""What training minimises: the weighted mean of the rows' losses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nnlab.core.arrays import Array
from nnlab.models.base import TargetScale, target_matrix
from nnlab.models.network.losses import LOSSES


class Targets(NamedTuple):
    values: Array  # (rows, outputs), as the loss takes them
    weights: Array | None  # (rows,)

    def take(self, rows: Array) -> Targets:
        return Targets(self.values[rows], None if self.weights is None else self.weights[rows])

    def mixed(self, share: float) -> Targets:
        """Each row with this share of the one before it, whose weight it takes in proportion."""
        own = np.ones(len(self.values)) if self.weights is None else self.weights
        theirs = share * np.roll(own, 1)
        weights = (1 - share) * own + theirs
        change = (theirs / weights)[:, None] * (np.roll(self.values, 1, axis=0) - self.values)
        return Targets((self.values + change).astype(self.values.dtype), weights)


class Objective:
    """It learns the scale of targets and weights from the training rows."""

    def __init__(
        self, loss: str, y: Array, sample_weight: Array | None, classes: int, smoothing: float
    ) -> None:
        if not classes and (smoothing or loss == "softmax"):
            raise ValueError("softmax and label smoothing need classes, but y holds values")
        self.loss, self.classes, self.smoothing = loss, classes, smoothing
        self.mean_weight = 1.0 if sample_weight is None else sample_weight.mean()
        self.target_scale = None
        if loss == "sigmoid" and not classes:
            self.target_scale = TargetScale.to_unit_interval(target_matrix(y, 0))
        elif not classes:
            self.target_scale = TargetScale.standard(target_matrix(y, 0), sample_weight)

    def targets(self, y: Array, sample_weight: Array | None, dtype: DTypeLike) -> Targets:
        values = target_matrix(y, self.classes)
        if self.target_scale:
            values = self.target_scale.apply(values)
        else:
            values += self.smoothing * (1 / self.classes - values)
        # With a mean weight of 1, the learning rate keeps its meaning.
        weights = None if sample_weight is None else sample_weight / self.mean_weight
        return Targets(values.astype(dtype), weights)

    def __call__(self, z: Array, targets: Targets) -> tuple[float, Array]:
        """The mean loss for the last layer's values z, and its derivative by z."""
        losses, dz = LOSSES[self.loss](z, targets.values)
        if targets.weights is not None:
            losses *= targets.weights
            dz *= targets.weights[:, None]
        dz /= len(z)
        return float(losses.sum()) / len(z), dz
