"""Batch normalisation (Ioffe and Szegedy, 2015)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlab.compute.channels import linear_map, mean_and_covariance, mean_and_variance, scale_and_add
from nnlab.core.arrays import Array
from nnlab.models.network.layers import Layer, Random

EPSILON = 1e-5


@dataclass(eq=False)
class BatchNorm(Layer, tag="batch_norm"):
    """y = γ (x - μ) / σ + β for each channel, the last axis.

    In training μ and σ are the batch's own; prediction uses their running averages.
    """

    biases: ClassVar[tuple[str, ...]] = "gamma", "beta"
    statistics: ClassVar[tuple[str, ...]] = "mean", "variance", "rows_seen"

    gamma: Array
    beta: Array
    mean: Array
    variance: Array
    rows_seen: Array  # (1,): the weight of the running averages

    @classmethod
    def untrained(cls, channels: int) -> BatchNorm:
        zeros, ones = (np.broadcast_to(np.float32(value), channels) for value in (0, 1))
        return cls(gamma=ones, beta=zeros, mean=zeros, variance=ones, rows_seen=zeros[:1])

    def forward(self, x: Array, random: Random | None) -> Array:
        mu, sigma = self.mu_and_sigma(x, random)
        return linear_map(x, mu, self.gamma / sigma, self.beta, out=self.y_buffer.like(x))

    def backward(self, dy: Array) -> Array:
        return self.dx(dy, *mean_and_covariance(dy, self.x, self.mu))

    def mu_and_sigma(self, x: Array, random: Random | None) -> tuple[Array, Array]:
        if random is None:
            mu, variance = self.mean, self.variance
        else:
            mu, variance = mean_and_variance(x)
            self._update_averages(mu, variance, len(x))
        self.x, self.mu, self.sigma = x, mu, np.sqrt(variance + EPSILON)
        return self.mu, self.sigma

    def dx(self, dy: Array, mean_dy: Array, covariance: Array) -> Array:
        """With z = (x - μ) / σ:  dx = γ / σ × (dy - mean(dy) - z × mean(dy z))."""
        mean_dy_z, count = covariance / self.sigma, dy.size // len(self.mu)
        self.gradient["beta"][:], self.gradient["gamma"][:] = mean_dy * count, mean_dy_z * count
        scale = self.gamma / self.sigma
        slope = -scale * mean_dy_z / self.sigma
        return scale_and_add(dy, scale, self.x, self.mu, slope, -scale * mean_dy)

    def _update_averages(self, mu: Array, variance: Array, rows: int) -> None:
        """An average over about ten batches, in which a small last batch counts for less."""
        self.rows_seen[:] = 0.9 * self.rows_seen + rows
        share = rows / self.rows_seen
        self.mean += share * (mu - self.mean)
        self.variance += share * (variance - self.variance)


class UnscaledBatchNorm(BatchNorm, tag="unscaled_batch_norm"):
    """γ stays 1, so that no channel can grow or fade."""

    biases, statistics = ("beta",), ("gamma", *BatchNorm.statistics)
