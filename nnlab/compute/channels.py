"""Sums and linear maps for each channel of a batch. Channels are the last axis."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.rows import thread_pieces
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array

BAND = 64  # rows that are summed by themselves first, which loses fewer digits


def mean_and_variance(x: Array) -> tuple[Array, Array]:
    x = _rows(x)
    offset, mean_square = _means(x, x[0], x, x[0])  # from the first row, to lose fewer digits
    return x[0] + offset, np.maximum(mean_square - offset**2, 0)


def mean_and_covariance(a: Array, x: Array, x_mean: Array) -> tuple[Array, Array]:
    """The mean of a, and that of a (x - x_mean)."""
    return _means(_rows(a), 0 * x_mean, _rows(x), x_mean)


def linear_map(x: Array, centre: Array, slope: Array, shift: Array, out: Array) -> Array:
    """out = slope (x - centre) + shift, where `out` is contiguous."""
    x, rows, factors = _rows(x), _rows(out), np.array([centre, slope, shift], x.dtype)
    parallel(lambda part: _linear_map(x[part], factors, rows[part]), thread_pieces(x))
    return out


def scale_and_add(
    a: Array, scale: Array, x: Array, centre: Array, slope: Array, shift: Array
) -> Array:
    """scale a + slope (x - centre) + shift. It may overwrite a."""
    x, rows, factors = _rows(x), _rows(a), np.array([centre, slope, shift, scale], x.dtype)
    parallel(lambda part: _scale_and_add(rows[part], x[part], factors), thread_pieces(x))
    return rows.reshape(a.shape)


def _rows(x: Array) -> Array:
    return np.ascontiguousarray(x).reshape(-1, x.shape[-1])


def _means(a: Array, a_origin: Array, x: Array, x_origin: Array) -> tuple[Array, Array]:
    origins = np.array([a_origin, x_origin], a.dtype)
    sums = parallel(lambda part: _sums(a[part], x[part], origins), thread_pieces(x))
    means = np.array(sums).sum(axis=0, dtype=np.float64) / len(a)
    return means[0], means[1]


@compiled
def _sums(a: Array, x: Array, origins: Array) -> Array:
    """Σ a and Σ a x, with each measured from its origin."""
    channels = x.shape[1]
    sums, band = np.zeros((2, channels), x.dtype), np.zeros((2, channels), x.dtype)
    for i in range(len(x)):
        for c in range(channels):
            value = a[i, c] - origins[0, c]
            band[0, c] += value
            band[1, c] += value * (x[i, c] - origins[1, c])
        if (i + 1) % BAND == 0 or i + 1 == len(x):
            for k in range(2):
                for c in range(channels):
                    sums[k, c] += band[k, c]
                    band[k, c] = 0
    return sums


@compiled
def _linear_map(x: Array, factors: Array, out: Array) -> None:
    centre, slope, shift = factors[0], factors[1], factors[2]
    for i in range(len(x)):
        for c in range(x.shape[1]):
            out[i, c] = slope[c] * (x[i, c] - centre[c]) + shift[c]


@compiled
def _scale_and_add(a: Array, x: Array, factors: Array) -> None:
    centre, slope, shift, scale = factors[0], factors[1], factors[2], factors[3]
    for i in range(len(x)):
        for c in range(x.shape[1]):
            a[i, c] = scale[c] * a[i, c] + (slope[c] * (x[i, c] - centre[c]) + shift[c])
