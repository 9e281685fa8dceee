"""Learnt embeddings of a table's numeric columns (Gorishniy et al., 2022; Holzmüller et al., 2024).

A plain network is slow to learn a sharp or winding effect of one column. Cosines of that column
give it such shapes to start from.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.models.network.layers import Layer, Random, Shape


@dataclass(eq=False)
class CosineEmbedding(Layer, tag="cosine_embedding"):
    """y is x, followed for each of `columns` by Σ cos(2π (f x + φ)) W, a sum over its cosines."""

    biases = ("frequencies", "phases", "W")

    columns: Array
    frequencies: Array  # (columns, cosines)
    phases: Array  # (columns, cosines)
    W: Array  # (columns, cosines, values)

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = np.ascontiguousarray(x)
        y = self.y_buffer((len(x), *self.output_shape(x.shape[1:])), x.dtype)
        _embed(self.x, self.columns, self.frequencies, self.phases, self.W, y)
        return y

    def backward(self, dy: Array) -> Array:
        dx = None if self.first else dy[:, : self.x.shape[1]].copy()
        parameters = self.frequencies, self.phases, self.W
        gradients = tuple(self.gradient[name] for name in self.biases)
        _gradients(self.x, self.columns, parameters, np.ascontiguousarray(dy), gradients, dx)
        return dy if dx is None else dx

    def output_shape(self, shape: Shape) -> Shape:
        return (shape[0] + len(self.columns) * self.W.shape[-1],)


@dataclass(eq=False)
class InputScale(Layer, tag="input_scale"):
    """y = x s, with an s for each input: it learns which inputs to heed."""

    biases = ("s",)

    s: Array

    def forward(self, x: Array, random: Random | None) -> Array:
        self.x = x
        return np.asarray(np.multiply(x, self.s, out=self.y_buffer.like(x)))

    def backward(self, dy: Array) -> Array:
        self.gradient["s"][:] = np.einsum("ij,ij->j", dy, self.x)
        dy *= self.s
        return dy


def many_valued(x: Array) -> Array:
    """The columns with more than two values. Any function of the others is a straight line."""
    return np.flatnonzero(((x > x.min(axis=0)) & (x < x.max(axis=0))).any(axis=0))


# The loops take a column at a time, and run along the rows, so that they vectorise.


@compiled
def _embed(x: Array, columns: Array, frequencies: Array, phases: Array, W: Array, y: Array) -> None:
    (rows, width), (_, cosines, values) = x.shape, W.shape
    column, wave = np.empty(rows, x.dtype), np.empty(rows, x.dtype)
    sums = np.zeros((values, rows), x.dtype)
    for i in range(rows):
        for j in range(width):
            y[i, j] = x[i, j]
    for j in range(len(columns)):
        for i in range(rows):
            column[i] = x[i, columns[j]]
        for k in range(cosines):
            frequency, phase = frequencies[j, k], phases[j, k]
            for i in range(rows):
                wave[i], _ = _cos_and_sin(frequency * column[i] + phase)
            for v in range(values):
                weight = W[j, k, v]
                for i in range(rows):
                    sums[v, i] += weight * wave[i]
        for i in range(rows):
            for v in range(values):
                y[i, np.uint64(width + j * values + v)], sums[v, i] = sums[v, i], 0


@compiled
def _gradients(
    x: Array,
    columns: Array,
    parameters: tuple[Array, ...],
    dy: Array,
    gradients: tuple[Array, ...],
    dx: Array | None,
) -> None:
    """Fill the gradients, and add to dx. The cosines are quicker to compute again than to keep."""
    (frequencies, phases, W), (d_frequencies, d_phases, dW) = parameters, gradients
    (rows, width), (_, cosines, values), real = x.shape, W.shape, x.dtype.type
    column, wave = np.empty(rows, x.dtype), np.empty(rows, x.dtype)
    slope, d_wave = np.empty(rows, x.dtype), np.zeros(rows, x.dtype)
    d_sums = np.empty((values, rows), x.dtype)
    for j in range(len(columns)):
        for i in range(rows):
            column[i] = x[i, columns[j]]
            for v in range(values):
                d_sums[v, i] = dy[i, np.uint64(width + j * values + v)]
        for k in range(cosines):
            frequency, phase = frequencies[j, k], phases[j, k]
            for i in range(rows):
                wave[i], sin = _cos_and_sin(frequency * column[i] + phase)
                slope[i], d_wave[i] = real(-2 * math.pi) * sin, 0
            for v in range(values):
                weight, total = W[j, k, v], real(0)
                for i in range(rows):
                    total += d_sums[v, i] * wave[i]
                    d_wave[i] += weight * d_sums[v, i]
                dW[j, k, v] = total
            by_frequency = by_phase = real(0)
            for i in range(rows):
                by_phase += d_wave[i] * slope[i]
                by_frequency += d_wave[i] * slope[i] * column[i]
            d_frequencies[j, k], d_phases[j, k] = by_frequency, by_phase
            if dx is not None:
                for i in range(rows):
                    dx[i, columns[j]] += d_wave[i] * slope[i] * frequency


@compiled
def _cos_and_sin(turns: Any) -> tuple[Any, Any]:
    """To six decimals, by Taylor's series: the library's `cos` would not be vectorised."""
    f = np.float32
    u = turns - np.floor(turns) - f(0.5)
    a = f(2 * math.pi) * (abs(u) - f(0.25))  # within ±π/2, and its sine is the cosine sought
    b = a * a
    odd = f(1 / 120) + b * (f(-1 / 5040) + b * (f(1 / 362880) + b * f(-1 / 39916800)))
    even = f(1 / 24) + b * (f(-1 / 720) + b * (f(1 / 40320) + b * f(-1 / 3628800)))
    sin = f(1) + b * (f(-1 / 2) + b * even)
    return a * (f(1) + b * (f(-1 / 6) + b * odd)), sin if u < f(0) else -sin
