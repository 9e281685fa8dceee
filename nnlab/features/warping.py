"""Resampling images, which are (n, channels, height, width), and deskewing them."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.features.step import Step


def warp(images: Array, linear: Array, shift: Array, bend: Array | None = None) -> Array:
    """Pixel p of image k is taken from linear[k] p + shift[k] + bend[k, :, p].

    Places are (down, across) from the image's centre; beyond the edge, the edge repeats.
    """
    if bend is None:
        bend = np.zeros((1, 2, *images.shape[2:]), np.float32)
    out = np.empty(images.shape, np.float32)
    _warp(np.ascontiguousarray(images), linear.astype("f"), shift.astype("f"), bend, out)
    return out


@dataclass(frozen=True)
class Deskew(Step, tag="deskew"):
    """Shear each image so that its ink stands upright, and move the ink to the centre."""

    needs_images = True
    before_augmenting = True

    def __call__(self, x: Array) -> Array:
        ink = x.sum(axis=1, dtype=np.float64)
        ink -= ink.min(axis=(1, 2), keepdims=True)
        ink /= np.maximum(ink.sum(axis=(1, 2), keepdims=True), 1e-30)
        down, across = (np.arange(side) - (side - 1) / 2 for side in x.shape[2:])
        by_line, lean_by_line = ink.sum(axis=2), ink @ across
        centre = np.stack([by_line @ down, lean_by_line.sum(axis=1)], axis=1)
        variance = by_line @ down**2 - centre[:, 0] ** 2
        covariance = lean_by_line @ down - centre.prod(axis=1)
        shear = np.tile(np.eye(2), (len(x), 1, 1))
        shear[:, 1, 0] = covariance / np.maximum(variance, 0.1)
        return warp(x, shear, centre)


@compiled
def _warp(images: Array, linear: Array, shift: Array, bend: Array, out: Array) -> None:
    """Bilinear. First each pixel's source is found, once for all channels; then it is fetched."""
    n, channels, height, width = images.shape
    size, zero = height * width, np.float32(0)
    last_y, last_x = np.float32(height - 1), np.float32(width - 1)
    middle_y, middle_x = np.float32(last_y / 2), np.float32(last_x / 2)
    down, across, fraction_y, fraction_x = np.empty((4, size), np.float32)
    for p in range(size):
        down[p], across[p] = p // width - middle_y, p % width - middle_x
    corner = np.empty(size, np.uint32)
    # The margin gives the last line and column a neighbour, which gets no weight.
    source = np.zeros(size + width + 1, np.float32)
    right, below, diagonal = source[1:], source[width:], source[width + 1 :]
    for k in range(n):
        a, b, c, d = linear[k, 0, 0], linear[k, 0, 1], linear[k, 1, 0], linear[k, 1, 1]
        origin_y, origin_x = middle_y + shift[k, 0], middle_x + shift[k, 1]
        bend_y, bend_x = bend[k % len(bend), 0].reshape(size), bend[k % len(bend), 1].reshape(size)
        for p in range(size):
            y = min(max(a * down[p] + b * across[p] + origin_y + bend_y[p], zero), last_y)
            x = min(max(c * down[p] + d * across[p] + origin_x + bend_x[p], zero), last_x)
            fraction_y[p], fraction_x[p] = y - np.floor(y), x - np.floor(x)
            corner[p] = np.int32(np.floor(y) * np.float32(width) + np.floor(x))
        for channel in range(channels):
            pixels, target = images[k, channel].reshape(size), out[k, channel].reshape(size)
            for p in range(size):
                source[p] = pixels[p]
            for p in range(size):
                q = corner[p]
                upper = source[q] + fraction_x[p] * (right[q] - source[q])
                lower = below[q] + fraction_x[p] * (diagonal[q] - below[q])
                target[p] = upper + fraction_y[p] * (lower - upper)
