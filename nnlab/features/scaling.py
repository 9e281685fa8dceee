"""Bringing columns to a common size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class Scale(Step, tag="scale"):
    """(x - offset) × factor, by column or for all alike."""

    offset: Array
    factor: Array

    @classmethod
    def learn(cls, settings: Any, x: Array, random: np.random.Generator) -> Scale:
        return standard(x)

    def __call__(self, x: Array) -> Array:
        if not self.offset.ndim and not self.offset:
            return np.asarray(np.multiply(x, self.factor, dtype=self.factor.dtype))
        scaled = np.subtract(x, self.offset, dtype=self.factor.dtype)
        scaled *= self.factor
        return np.asarray(scaled)

    def sparing(self, first: int) -> Scale:
        """The same, but leaving the columns from `first` on as they are."""
        if self.offset.ndim != 1:
            return self
        spared = np.arange(len(self.offset)) >= first
        return Scale(np.where(spared, 0, self.offset), np.where(spared, 1, self.factor))


@dataclass(frozen=True)
class SoftClip(Step, tag="soft_clip"):
    """z / √(1 + (z / limit)²): nearly z in the middle, and never beyond the limit."""

    limit: float = 3.0

    def __call__(self, x: Array) -> Array:
        z = x.clip(-1e15, 1e15)  # its square must not overflow
        return np.asarray(z / np.sqrt(1 + (z / self.limit) ** 2))

    def terms(self, before: list[Term]) -> list[Term]:
        return [(f"{' × '.join(term)}, scaled",) for term in before]


def standard(x: Array) -> Scale:
    """Each column to mean 0 and variance 1."""

    def moments(rows: slice) -> Array:
        deviations = np.subtract(x[rows], x[0], dtype=np.float64)  # exactly 0 for a constant
        return np.array(
            [deviations.sum(axis=0), np.einsum("i...,i...->...", deviations, deviations)]
        )

    parts = pieces(len(x), max(2**17 // x[0].size, 64))
    mean, square = sum(parallel(moments, parts), np.zeros(1)) / len(x)
    return _scale(x, x[0] + mean, np.sqrt(np.maximum(square - mean**2, 0)))


def robust(x: Array) -> Scale:
    """Each column to median 0 and interquartile range 1. `SoftClip` follows.

    A column whose middle half is one value goes by its standard deviation.
    """
    low, median, high = np.quantile(sample_of(x).astype(np.float64), [0.25, 0.5, 0.75], axis=0)
    return _scale(x, median, np.where(high > low, high - low, 1 / standard(x).factor))


def minmax(x: Array) -> Scale:
    """Each column to [0, 1]."""
    low = x.min(axis=0).astype(np.float64)
    return _scale(x, low, x.max(axis=0) - low)


def pixels(x: Array) -> Scale:
    """All columns alike to [0, 1]; 8-bit pixels are divided by 255."""
    low, high = float(x.min()), float(x.max())
    low = 0 if 0 < low <= high - low else low  # far from 0, as in kelvin, it is an offset
    usual = [top for top in (1, 255) if low == 0 and top / 2 < high <= top * 1.0001]
    return _scale(x, np.array(low), np.array(usual[0] if usual else high - low))


def centred(x: Array) -> Scale:
    """Each channel of the images to mean 0 and variance 1; for a table, all its values alike."""
    sample = sample_of(x).astype(np.float64)
    axes = (0, 2, 3) if x.ndim == 4 else None
    shape = (-1, 1, 1) if x.ndim == 4 else ()
    return _scale(x, sample.mean(axis=axes).reshape(shape), sample.std(axis=axes).reshape(shape))


def on_black(x: Array) -> bool:
    """Whether a quarter of the scaled pixels are 0, as around digits but not in photographs."""
    sample = np.nan_to_num(sample_of(x))
    return bool(np.mean(pixels(sample)(sample) == 0) >= 0.25)


def unscaled(x: Array) -> Scale:
    return _scale(x, np.array(0), np.array(1))


SCALINGS: dict[str, Callable[[Array], Scale]] = {
    "standard": standard,
    "robust": robust,
    "minmax": minmax,
    "pixels": pixels,
    "centred": centred,
    "none": unscaled,
}


def sample_of(x: Array) -> Array:
    """Evenly spaced rows, of a million values or so."""
    return x[:: max(x.size // 2**20, 1) | 1]


def _scale(x: Array, offset: Array, size: Array) -> Scale:
    """A column that varies by rounding error at most is only shifted."""
    dtype = np.float64 if x.dtype == np.float64 and x.ndim == 2 else np.float32
    varies = size > 4 * np.finfo(dtype).eps * np.abs(offset)
    return Scale(np.asarray(offset, dtype), np.asarray(1 / np.where(varies, size, 1), dtype))
