"""Batch normalisation (Ioffe and Szegedy, 2015)."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, load, store, zeros
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.network.layers import PIECE, Layer, Parameter, Random

EPSILON = 1e-5
BAND = 64  # rows that stay in the nearest cache while their channels are gone through


class BatchNorm(Layer):
    """y = γ (x - μ) / σ + β for each channel, the last axis.

    In training μ and σ are the batch's own; prediction uses their running averages.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.parameters = Parameter((channels,), start=1), Parameter((channels,))
        self.statistics = Parameter((channels,)), Parameter((channels,), start=1), Parameter((1,))
        self.gamma, self.beta = self.parameters
        self.running_mean, self.running_variance, self.rows_seen = self.statistics

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = rows = x.reshape(-1, x.shape[-1])
        self.parts = pieces(len(rows), PIECE // rows.shape[1])
        if random is None:
            self.mean, variance = self.running_mean.value, self.running_variance.value
        else:
            _, mean_square, offset = self._means(rows, rows[0], rows[0])
            self.mean, variance = rows[0] + offset, np.maximum(mean_square - offset**2, 0)
            self._remember(variance, len(x))
        self.sigma = np.sqrt(variance + EPSILON)
        y = self.buffer("y", rows.shape, x.dtype)
        self._combine(rows, 0 * self.mean, self.gamma.value / self.sigma, self.beta.value, y)
        return y.reshape(x.shape)

    def backward(self, dy: Array) -> Array:
        """With z = (x - μ) / σ:  dx = γ / σ × (dy - mean(dy) - z × mean(dy z))."""
        rows = dy.reshape(self.x.shape)
        mean_dy, mean_dy_x, _ = self._means(rows, 0 * self.mean, self.mean)
        mean_dy_z = mean_dy_x / self.sigma
        self.beta.gradient[:], self.gamma.gradient[:] = mean_dy * len(rows), mean_dy_z * len(rows)
        scale = self.gamma.value / self.sigma
        self._combine(rows, scale, -scale * mean_dy_z / self.sigma, -scale * mean_dy, rows)
        return dy

    def _remember(self, variance: Array, batch: int) -> None:
        """An average over about ten batches, in which a small last batch counts for less."""
        self.rows_seen.value[:] = 0.9 * self.rows_seen.value + batch
        share = batch / self.rows_seen.value
        self.running_mean.value += share * (self.mean - self.running_mean.value)
        self.running_variance.value += share * (variance - self.running_variance.value)

    def _means(self, a: Array, a_origin: Array, x_origin: Array) -> Array:
        """For each channel, with a and x measured from their origins: the means of a, ax and x."""
        origins = np.array([a_origin, x_origin], a.dtype)
        sums = parallel(lambda part: _sums(a[part], self.x[part], origins), self.parts)
        return np.asarray(np.sum(sums, axis=0, dtype=np.float64) / len(a))

    def _combine(self, a: Array, p: Array, q: Array, r: Array, out: Array) -> None:
        """out = p a + q (x - μ) + r"""
        factors = np.array([p, q, r, self.mean], a.dtype)
        parallel(lambda part: _combine(a[part], self.x[part], factors, out[part]), self.parts)


@compiled
def _sums(a: Array, x: Array, origins: Array) -> Array:
    sums = np.zeros((3, x.shape[1]), x.dtype)
    for band in range(0, len(x), BAND):
        for c in range(0, x.shape[1], LANES):
            a_origin, x_origin = load(origins, (0, c), LANES), load(origins, (1, c), LANES)
            of_a = of_ax = of_x = zeros(x, LANES)
            for i in range(band, min(band + BAND, len(x))):
                a_i, x_i = load(a, (i, c), LANES) - a_origin, load(x, (i, c), LANES) - x_origin
                of_a, of_ax, of_x = of_a + a_i, of_ax + a_i * x_i, of_x + x_i
            store(sums, (0, c), load(sums, (0, c), LANES) + of_a)
            store(sums, (1, c), load(sums, (1, c), LANES) + of_ax)
            store(sums, (2, c), load(sums, (2, c), LANES) + of_x)
    return sums


@compiled
def _combine(a: Array, x: Array, factors: Array, out: Array) -> None:
    for i in range(len(x)):
        for c in range(0, x.shape[1], LANES):
            centred = load(x, (i, c), LANES) - load(factors, (3, c), LANES)
            value = load(factors, (0, c), LANES) * load(a, (i, c), LANES)
            value += load(factors, (1, c), LANES) * centred + load(factors, (2, c), LANES)
            store(out, (i, c), value)
