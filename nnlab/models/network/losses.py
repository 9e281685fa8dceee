"""How the last layer's values z become outputs, and how wrong those are."""

import numpy as np

from nnlab.compute.softmax import log_softmax
from nnlab.core.arrays import Array
from nnlab.models.network.activations import sigmoid


class Loss:
    def outputs(self, z: Array) -> Array:
        raise NotImplementedError

    def __call__(self, z: Array, targets: Array) -> tuple[Array, Array]:
        """Each row's loss, and its derivative by z."""
        raise NotImplementedError


class SoftmaxLikelihood(Loss):
    """p = exp(z) / Σ exp(z), and loss = -Σ t log p, whose derivative is p - t."""

    def outputs(self, z: Array) -> Array:
        return np.asarray(np.exp(log_softmax(z)))

    def __call__(self, z: Array, targets: Array) -> tuple[Array, Array]:
        log_p = log_softmax(z)
        p = np.exp(np.maximum(log_p, -30))  # smaller ones would lead to slow denormal numbers
        return -np.vecdot(targets, log_p), p - targets


class SquaredError(Loss):
    """loss = ½ Σ (z - t)², whose derivative is z - t."""

    def outputs(self, z: Array) -> Array:
        return z

    def __call__(self, z: Array, targets: Array) -> tuple[Array, Array]:
        error = z - targets
        loss = np.vecdot(error, error) / 2
        return loss, error


class SigmoidSquaredError(Loss):
    """g = σ(z), and loss = ½ Σ (g - t)², whose derivative is (g - t) g (1 - g)."""

    def outputs(self, z: Array) -> Array:
        return sigmoid(z)

    def __call__(self, z: Array, targets: Array) -> tuple[Array, Array]:
        g = sigmoid(z)
        error = g - targets
        return np.vecdot(error, error) / 2, error * g * (1 - g)


LOSSES: dict[str, Loss] = {
    "softmax": SoftmaxLikelihood(),
    "identity": SquaredError(),
    "sigmoid": SigmoidSquaredError(),
}
