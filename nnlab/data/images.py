"""Telling images from tables, and putting their pixels in nnlab's order."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.table import Table

Shape = tuple[int, int, int]
_USUAL: dict[int, Shape] = {784: (1, 28, 28), 3072: (3, 32, 32)}


def flattened(x: Table, expected: object = None) -> tuple[Table, Shape | None]:
    """One image a row, channel by channel, and the shape of an image if `x` was a stack of them."""
    values = x.values
    if values.ndim == 2:
        return x, None
    if values.ndim > 4:
        raise InputError(f"{x.source} has {values.ndim} dimensions. Images have at most 4.")
    if values.ndim == 3:
        values = values[:, None]
    elif values.shape[1:] != expected:
        moved = values.transpose(0, 3, 1, 2)
        channels_last = moved.shape[1] <= min(4, values.shape[1] - 1)
        values = moved if channels_last or moved.shape[1:] == expected else values
    _, channels, height, width = values.shape
    return replace(x, values=values.reshape(len(x), x.width)), (channels, height, width)


def image_shape(
    x: Table, setting: Shape | Literal["auto"] | None, stacked: Shape | None
) -> Shape | None:
    if setting == "auto":
        if stacked or x.width not in _USUAL or x.levels:
            return stacked
        are_pixels = x.values.dtype == "uint8" or 0 <= x.values.min() <= x.values.max() <= 255
        return _USUAL[x.width] if are_pixels else None
    if setting and math.prod(setting) != x.width:
        raise InputError(
            f"data.image is {list(setting)}, which makes {math.prod(setting):,} values, but "
            f"{x.source} has {x.width:,} in a row. Give channels, height and width."
        )
    return setting


def pixel_range(x: Array) -> tuple[float, float]:
    """The values of black and white: 0 and 255, unless the pixels are on another scale."""
    low, high = min(float(np.nanmin(x)), 0), float(np.nanmax(x))
    return (0, 255) if low == 0 and 127 < high <= 255 else (low, high)
