"""Scores as the logarithms of probabilities."""

import numpy as np

from nnlab.core.arrays import Array


def log_softmax(z: Array) -> Array:
    """log(exp(z) / Σ exp(z)) in each row."""
    z = z - z.max(axis=1, keepdims=True)  # the result is the same, and exp cannot overflow
    return np.asarray(z - np.log(np.exp(z).sum(axis=1, keepdims=True)))
