"""Sums and linear maps for each channel of a batch. Channels are the last axis."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.rows import thread_pieces
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array

# A compiled function of one number, which returns its value and its derivative
Curve = Callable[[Any], tuple[Any, Any]]

BAND = 64  # lines that are summed by themselves first, which loses fewer digits
LINE = 256  # numbers. Shorter rows are laid end to end, as a short loop vectorises badly


@compiled
def identity(u: Any) -> tuple[Any, Any]:
    return u, np.float32(1)


def mean_and_variance(x: Array) -> tuple[Array, Array]:
    origin = x[(0,) * (x.ndim - 1)]  # measured from the first row, it loses fewer digits
    offset, mean_square = _means(_deviations, x, x, origin)
    return origin + offset, np.maximum(mean_square - offset**2, 0)


def mean_and_covariance(a: Array, x: Array, x_mean: Array) -> tuple[Array, Array]:
    """The mean of a, and that of a (x - x_mean)."""
    return _means(_products, a, x, x_mean)


def times_derivative(
    a: Array, f: Curve, x: Array, centre: Array, slope: Array, shift: Array
) -> tuple[Array, Array]:
    """Multiply a by f'(slope (x - centre) + shift), and return its `mean_and_covariance` with x.

    a must be contiguous.
    """
    return _means(_products_after(f), a, x, centre, slope, shift)


def linear_map(
    x: Array, centre: Array, slope: Array, shift: Array, out: Array, f: Curve = identity
) -> Array:
    """out = f(slope (x - centre) + shift), where `out` is contiguous."""
    x, lines, loop = _lines(x), _lines(out), _linear_map(f)
    factors = _along(x, centre, slope, shift)
    parallel(lambda part: loop(x[part], factors, lines[part]), thread_pieces(x))
    return out


def scale_and_add(
    a: Array, scale: Array, x: Array, centre: Array, slope: Array, shift: Array
) -> Array:
    """scale a + slope (x - centre) + shift. It may overwrite a."""
    x, lines = _lines(x), _lines(a)
    factors = _along(x, centre, slope, shift, scale)
    parallel(lambda part: _scale_and_add(lines[part], x[part], factors), thread_pieces(x))
    return lines.reshape(a.shape)


def _lines(x: Array) -> Array:
    channels = x.shape[-1]
    rows = math.gcd(x.size // channels, 1 << ((LINE - 1) // channels).bit_length())
    return np.ascontiguousarray(x).reshape(-1, rows * channels)


def _along(lines: Array, *factors: Array) -> Array:
    """Each channel's factors, repeated for the length of a line."""
    channels = len(factors[0])
    repeated = np.array(factors, lines.dtype).repeat(lines.shape[1] // channels, axis=0)
    return repeated.reshape(len(factors), -1)


def _means(add: Callable[..., None], a: Array, x: Array, *factors: Array) -> tuple[Array, Array]:
    """The means of the two terms that `add` sums up over some lines."""
    channels, a, x = x.shape[-1], _lines(a), _lines(x)
    along, parts = _along(x, *factors), thread_pieces(x)
    sums = np.zeros((len(parts), 2, x.shape[1]))

    def sum_part(k: int) -> None:
        _in_bands(add)(a[parts[k]], x[parts[k]], along, np.zeros_like(sums[k], x.dtype), sums[k])

    parallel(sum_part, range(len(parts)))
    means = sums.reshape(len(parts), 2, -1, channels).sum(axis=(0, 2)) * (channels / x.size)
    return means[0], means[1]


@cache
def _in_bands(add: Callable[..., None]) -> Callable[..., None]:
    @compiled
    def sum_in_bands(a: Array, x: Array, factors: Array, band: Array, sums: Array) -> None:
        for top in range(0, len(x), BAND):
            add(a[top : top + BAND], x[top : top + BAND], factors, band[0], band[1])
            for k in range(2):
                for c in range(x.shape[1]):
                    sums[k, c] += band[k, c]
                    band[k, c] = 0

    return sum_in_bands


@compiled
def _deviations(_: Array, x: Array, factors: Array, first: Array, second: Array) -> None:
    for i in range(len(x)):
        for c in range(x.shape[1]):
            deviation = x[i, c] - factors[0, c]
            first[c] += deviation
            second[c] += deviation * deviation


@compiled
def _products(a: Array, x: Array, factors: Array, first: Array, second: Array) -> None:
    for i in range(len(x)):
        for c in range(x.shape[1]):
            value, deviation = a[i, c], x[i, c] - factors[0, c]
            first[c] += value
            second[c] += value * deviation


@cache
def _products_after(f: Curve) -> Callable[..., None]:
    @compiled
    def products(a: Array, x: Array, factors: Array, first: Array, second: Array) -> None:
        centre, slope, shift = factors[0], factors[1], factors[2]
        for i in range(len(x)):
            for c in range(x.shape[1]):
                deviation = x[i, c] - centre[c]
                value = a[i, c] * f(slope[c] * deviation + shift[c])[1]
                a[i, c] = value
                first[c] += value
                second[c] += value * deviation

    return products


@cache
def _linear_map(f: Curve) -> Callable[..., None]:
    @compiled
    def map_lines(x: Array, factors: Array, out: Array) -> None:
        centre, slope, shift = factors[0], factors[1], factors[2]
        for i in range(len(x)):
            for c in range(x.shape[1]):
                out[i, c] = f(slope[c] * (x[i, c] - centre[c]) + shift[c])[0]

    return map_lines


@compiled
def _scale_and_add(a: Array, x: Array, factors: Array) -> None:
    centre, slope, shift, scale = factors[0], factors[1], factors[2], factors[3]
    for i in range(len(x)):
        for c in range(x.shape[1]):
            a[i, c] = scale[c] * a[i, c] + (slope[c] * (x[i, c] - centre[c]) + shift[c])
