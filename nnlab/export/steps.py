"""Encoding, scaling and the feature steps for tables."""

import numpy as np

from nnlab.export.graph import Tensor, concatenate, look_up
from nnlab.export.registry import convert, converter
from nnlab.features.basis import Gaussian, Polynomial
from nnlab.features.level_means import LevelMeans
from nnlab.features.pca import Pca
from nnlab.features.ramps import PiecewiseLinear
from nnlab.features.scaling import Scale, SoftClip
from nnlab.features.step import Reorder
from nnlab.features.tables import Encoding


@converter
def encoding(step: Encoding, x: Tensor) -> Tensor:
    parts = []
    if len(step.numeric):
        numbers = x.take(step.numeric)
        parts.append(numbers.replaced(numbers.op("IsNaN"), step.means))
    parts += [convert(each, x) for each in step.level_means]
    if len(step.sources):
        parts.append(x.take(step.sources).equals(step.levels).astype(x.dtype))
    if step.gapped:
        parts.append(x.take(step.gapped).op("IsNaN").astype(x.dtype))
    return concatenate(parts)


@converter
def level_means(step: LevelMeans, x: Tensor) -> Tensor:
    levels = x.take(step.column)
    levels = levels.replaced(levels.op("IsNaN"), len(step.means) - 1)
    return look_up(step.means, levels.astype(np.int64)).astype(x.dtype)


@converter
def scale(step: Scale, x: Tensor) -> Tensor:
    return (x.astype(step.factor.dtype) - step.offset) * step.factor


@converter
def soft_clip(step: SoftClip, x: Tensor) -> Tensor:
    z = x.clip(-1e15, 1e15)
    return z / (1 + (z / step.limit) ** 2).op("Sqrt")


@converter
def piecewise_linear(step: PiecewiseLinear, x: Tensor) -> Tensor:
    x = x.flat().astype(np.float64)
    along = (x.take(step.sources) - step.starts) / (step.ends - step.starts)
    return along.clip(0, 1).astype(np.float32) * step.heights


@converter
def reorder(step: Reorder, x: Tensor) -> Tensor:
    return x.take(step.columns)


@converter
def pca(step: Pca, x: Tensor) -> Tensor:
    return (x.flat() - step.mean) @ step.axes


@converter
def polynomial(step: Polynomial, x: Tensor) -> Tensor:
    """The next degree's products are each column j times those whose lowest column is j or more."""
    x = x.flat().astype(np.float64)
    products, lowest = [x], np.arange(x.shape[0])
    for _ in range(step.degree - 1):
        lowest, rest = np.nonzero(np.arange(x.shape[0])[:, None] <= lowest)
        products.append(x.take(lowest) * products[-1].take(rest))
    return concatenate(products)


@converter
def gaussian(step: Gaussian, x: Tensor) -> Tensor:
    x, centers = x.flat() - step.centers[0], step.centers - step.centers[0]
    squared: Tensor = x.squared_lengths() - 2 * (x @ centers.T) + np.vecdot(centers, centers)
    return (squared.maximum(0) / (-2 * step.deviation**2)).op("Exp")
