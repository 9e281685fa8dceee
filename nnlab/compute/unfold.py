"""Laying out an image's patches as rows, so that a convolution becomes a matrix product."""

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array


def unfold(images: Array, size: int, out: Array | None = None) -> Array:
    """(n, height, width, channels) -> (n, patches down, patches across, size² × channels)."""
    n, height, width, channels = images.shape
    grid = (n, height - size + 1, width - size + 1)
    if out is None:
        out = np.empty((*grid, size * size * channels), images.dtype)
    lines = np.ascontiguousarray(images).reshape(n, height, width * channels)
    _copy_patches(lines, channels, out.reshape(*grid, size, size * channels))
    return out


@compiled
def _copy_patches(lines: Array, channels: int, out: Array) -> None:
    n, down, across, size, run = out.shape
    for image in range(n):
        for i in range(down):
            for j in range(across):
                for line in range(size):
                    for k in range(run):
                        value = lines[image, np.uint64(i + line), np.uint64(j * channels + k)]
                        out[image, i, j, line, k] = value
