"""Telling images from tables, and laying them out one a row."""

import math
import re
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
    elif values.shape[1:] != expected and x.unit != "file":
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
        return _USUAL[x.width] if _are_images(x, _USUAL[x.width]) else None
    if setting and math.prod(setting) != x.width:
        raise InputError(
            f"data.image is {list(setting)}, which makes {math.prod(setting):,} values, but "
            f"{x.source} has {x.width:,} in a row. Give channels, height and width."
        )
    return setting


def sample(x: Array, most: int = 200) -> Array:
    return as_floats(x[:: len(x) // most + 1])


def as_floats(x: Array) -> Array:
    """A copy in float32, with 0 for a gap."""
    floats = x.astype(np.float32)
    is_finite = x.dtype.kind != "f" or np.isfinite(floats).all()
    return floats if is_finite else np.nan_to_num(floats)


def _are_images(x: Table, shape: Shape) -> bool:
    """Whether a value is more like the one a line further on than the one half a line on."""
    rows = sample(x.values, 100)
    if not 0 <= rows.min() <= rows.max() <= 255:
        return False
    if x.names and re.match("(?i)pixel|px", x.names[0]):
        return True
    rows -= rows.mean(axis=0)

    def change(lag: int) -> float:
        return float(np.abs(rows[:, lag:] - rows[:, :-lag]).mean())

    channels, _, width = shape
    lines = {width, channels * width}  # the second if channels come last
    return any(change(line) < 0.85 * change(line // 2) for line in lines)
