"""The steps for images, which are (rows, channels, height, width), and an image's views."""

from functools import partial

import numpy as np

from nnlab.core.arrays import Array
from nnlab.export.graph import Tensor, concatenate, row_by_row, stack
from nnlab.export.registry import convert, converter
from nnlab.features import augmentation
from nnlab.features.gradients import SHORT, Gradients
from nnlab.features.histograms import FAINT, MEAN_WEIGHT, TINY, Histograms, directions
from nnlab.features.patches import Patches
from nnlab.features.warping import Deskew
from nnlab.features.whitening import SIZE, Whiten


def views(x: Tensor, *, mirrored: bool, shifted: bool) -> Tensor:
    """(views, rows, ...). The views of an image of pixel numbers say where each pixel goes."""
    channels, height, width = x.shape
    numbers = np.arange(height * width, dtype=np.float32).reshape(1, 1, height, width)
    sources = np.concatenate([*augmentation.views(numbers, mirrored=mirrored, shifted=shifted)])
    pixels = x.reshape(channels, height * width)
    return pixels.take(sources[:, 0].round(), axis=2).transpose(2, 0, 1, 3, 4)


@converter
def deskew(step: Deskew, x: Tensor) -> Tensor:
    _, height, width = x.shape
    down, across = np.indices((height, width)) - np.reshape([height - 1, width - 1], (2, 1, 1)) / 2

    def total(values: Tensor) -> Tensor:
        return values.sum(1, 2, keepdims=True)

    ink = x.astype(np.float64).sum(1)
    ink = ink - ink.op("ReduceMin", [1, 2])
    ink = ink / total(ink).maximum(1e-30)
    centre_down, centre_across = total(ink * down), total(ink * across)
    variance = total(ink * down**2) - centre_down * centre_down
    covariance = total(ink * (down * across)) - centre_down * centre_across
    shear = covariance / variance.maximum(0.1)
    # GridSample takes places as (across, down), from -1 to 1.
    places = stack([shear * down + across + centre_across, centre_down + down], axis=3)
    places = (places * (2 / np.maximum([width - 1, height - 1], 1))).astype(np.float32)
    return x.astype(np.float32).op("GridSample", places, padding_mode="border", align_corners=1)


@converter
def whiten(step: Whiten, x: Tensor) -> Tensor:
    padded = x.op("Pad", [0, 0, SIZE // 2, SIZE // 2] * 2, mode="edge")
    return padded.op("Conv", as_kernels(step.filters, SIZE), step.bias)


@converter
def patches(step: Patches, x: Tensor) -> Tensor:
    return row_by_row(partial(_describe, step), x.astype(np.float32))


def _describe(step: Patches, image: Tensor) -> Tensor:
    patches = unfold(image, step.size)
    patches = patches - patches.mean(3, keepdims=True)
    patches = patches / ((patches * patches).mean(3, keepdims=True) + step.noise).op("Sqrt")
    responses = patches @ step.filters + step.bias
    return _pooled(responses, step.threshold, step.pool_down, step.pool_across)


@converter
def gradients(step: Gradients, x: Tensor) -> Tensor:
    def describe(image: Tensor) -> Tensor:
        patches = unfold(convert(step.histograms, image), step.size)
        responses = _on_sphere(patches @ step.whitening - step.centre) @ step.filters
        return _pooled(responses, step.threshold, step.pool, step.pool)

    return _on_sphere((row_by_row(describe, x.astype(np.float32)) - step.offset) * step.factor)


@converter
def histograms(step: Histograms, x: Tensor) -> Tensor:
    """With the channels first, as `unfold` takes them here."""
    planes = x.op("Conv", step.colours[:, :, None, None])

    def over_four_pixels(weights: list[list[int]]) -> Tensor:
        kernels = np.tile(np.array(weights, np.float32), (len(step.colours), 1, 1, 1))
        return planes.op("Conv", kernels, group=len(kernels))

    def pooled(maps: Tensor) -> Tensor:
        cells: Tensor = step.pool_down @ (maps @ step.pool_across.T)
        return cells

    across, down = over_four_pixels([[-1, 1], [-1, 1]]), over_four_pixels([[-1, -1], [1, 1]])
    plane, u, v = directions(len(step.colours)).T[:, :, None, None]  # of each bin
    length = (across * across + down * down + TINY).op("Sqrt")
    across, down, length = (each.take(plane.ravel()) for each in (across, down, length))
    cos = ((across * u + down * v) / length).op("ThresholdedRelu", alpha=0.01)
    edges = pooled(length * cos ** np.where(plane, 2, 8))
    shares = edges / (edges.sum(1, keepdims=True) + FAINT)
    means = pooled(over_four_pixels([[1, 1], [1, 1]])) * (MEAN_WEIGHT / 4)
    return concatenate([shares.op("Sqrt"), means])


def _on_sphere(x: Tensor) -> Tensor:
    return x / ((x * x).sum(-1, keepdims=True) + SHORT).op("Sqrt")


def _pooled(responses: Tensor, threshold: float, down: Array, across: Array) -> Tensor:
    """`pooled_responses`, from (rows, down, across, filters)."""
    signs = [responses - threshold, -threshold - responses]
    lines = concatenate([across @ each.op("Relu") for each in signs], axis=3)
    height, grid, values = lines.shape
    cells: Tensor = down @ lines.reshape(height, grid * values)
    return cells.op("Sqrt").flat()


def unfold(x: Tensor, size: int) -> Tensor:
    """(rows, patches down, patches across, size² × channels), as `compute.unfold` has them."""
    identity = np.eye(size * size * x.shape[0])
    return x.op("Conv", as_kernels(identity, size)).transpose(0, 2, 3, 1)


def as_kernels(filters: Array, size: int) -> Array:
    """From (patch values, filters) to ONNX's (filters, channels, down, across)."""
    return filters.reshape(size, size, -1, filters.shape[-1]).transpose(3, 2, 0, 1)
