"""Local histograms of the directions of an image's gradients, as in SIFT and HOG."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved
from nnlab.features.patches import pooling_weights

# These are part of the model format. The last three are for images of unit variance.
BRIGHTNESS_DIRECTIONS, COLOUR_DIRECTIONS = 12, 4
TINY = 1e-6  # added to a gradient's squared length
FAINT = 6.0  # added to a cell's total, so that faint edges stay faint
MEAN_WEIGHT = 0.375  # of a cell's mean brightness and colours, beside its histogram


@dataclass(frozen=True)
class Histograms(Saved, tag="histograms"):
    """For each cell: the roots of each direction's share of its edges, then its mean colour."""

    colours: Array  # (channels, channels): from the channels to brightness, then opponent colours
    pool_down: Array  # (cells, height - 1)
    pool_across: Array  # (cells, width - 1)

    @classmethod
    def learn(cls, x: Array, cells: int) -> Histograms:
        channels = x.shape[1]
        # The cosine transform of red, green and blue is brightness, red - blue and magenta - green.
        colours = np.cos(np.pi * np.outer(range(channels), np.arange(channels) + 0.5) / channels)
        colours[1:] *= 2.5
        colours /= channels * (float(x.std()) or 1)
        pools = (pooling_weights(side - 1, cells) for side in x.shape[2:])
        return cls(colours.astype(np.float32), *pools)

    def __call__(self, x: Array) -> Array:
        """(n, channels, height, width) -> (n, cells, cells, directions + channels)"""
        n, channels, height, width = x.shape
        planes = self.colours @ x.reshape(n, channels, height * width).astype(np.float32)
        bins = directions(channels)
        maps = np.empty((n, len(bins) + channels, height - 1, width - 1), np.float32)
        for image, out in zip(planes.reshape(x.shape), maps, strict=True):
            _edges(image, bins, out.reshape(len(out), -1))
        cells = self.pool_down @ (maps.reshape(-1, width - 1) @ self.pool_across.T).reshape(
            *maps.shape[:3], len(self.pool_across)
        )
        edges = cells[:, : len(bins)]
        np.sqrt(edges / (edges.sum(axis=1, keepdims=True) + FAINT), out=edges)
        return np.ascontiguousarray(np.moveaxis(cells, 1, -1))


@cache
def directions(channels: int) -> Array:
    """A row for each bin: its plane, and its unit vector across and down."""
    counts = [BRIGHTNESS_DIRECTIONS] + [COLOUR_DIRECTIONS] * (channels - 1)
    angles = np.concatenate([2 * np.pi * np.arange(count) / count for count in counts])
    planes = np.arange(channels).repeat(counts)
    return np.column_stack([planes, np.cos(angles), np.sin(angles)]).astype(np.float32)


@compiled
def _edges(planes: Array, bins: Array, out: Array) -> None:
    """For each 2 × 2 pixels: ‖g‖ max(cos θ, 0)ᵖ for each bin, then each plane's weighted mean.

    θ is the angle from the bin's direction to the gradient g. p is 8 for brightness, and else 2.
    """
    channels, height, width = planes.shape
    f, places = np.float32, out.shape[1]
    across, down, length = np.empty(places, f), np.empty(places, f), np.empty(places, f)
    for plane in range(channels):
        image, mean = planes[plane], out[len(bins) + plane]
        for i in range(height - 1):
            for j in range(width - 1):
                a, b, c, d = image[i, j], image[i, j + 1], image[i + 1, j], image[i + 1, j + 1]
                k = np.uint64(i * (width - 1) + j)
                across[k], down[k] = b + d - a - c, c + d - a - b
                mean[k] = f(MEAN_WEIGHT / 4) * (a + b + c + d)
        for place in range(places):
            length[place] = np.sqrt(across[place] ** 2 + down[place] ** 2 + f(TINY))
            across[place] /= length[place]
            down[place] /= length[place]
        for number in range(len(bins)):
            if bins[number, 0] == plane:
                u, v, target = bins[number, 1], bins[number, 2], out[number]
                for place in range(places):
                    cos = u * across[place] + v * down[place]
                    cos = cos if cos > f(0.01) else f(0)  # its power would be denormal, and slow
                    square = cos * cos
                    fourth = square * square
                    target[place] = length[place] * (square if plane else fourth * fourth)
