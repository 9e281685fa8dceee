"""What the training images look like, and bringing new images into that form."""

import logging
from dataclasses import replace
from typing import Literal

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Look
from nnlab.core.errors import InputError
from nnlab.data.images import Shape, sample
from nnlab.data.table import Table

log = logging.getLogger("nnlab")


def _has_channels_last(x: Array, shape: Shape) -> bool | None:
    """The order in which flat rows make smoother pictures, if one clearly does."""
    channels, height, width = shape
    if min(shape) == 1:
        return None
    rows = sample(x, 50)
    first = rows.reshape(-1, *shape)
    last = rows.reshape(-1, height, width, channels).transpose(0, 3, 1, 2)
    as_first, as_last = (
        sum(np.abs(np.diff(images, axis=axis)).mean() for axis in (2, 3))
        for images in (first, last)
    )
    return True if as_last < 0.8 * as_first else False if as_first < 0.9 * as_last else None


def _channels_first(x: Array, shape: Shape) -> Array:
    return x.reshape(len(x), -1, shape[0]).transpose(0, 2, 1).reshape(len(x), -1)


def _backgrounds(x: Array, layout: Layout) -> tuple[Array, Array]:
    """The shade of each image's edge and its mean shade, from 0 for black to 1 for white."""
    assert layout.image
    black, white = layout.pixel_range
    images = x.reshape(len(x), *layout.image)
    sides = (images[:, :, 0], images[:, :, -1], images[..., 0], images[..., -1])
    edge = np.median(np.concatenate(sides, axis=2).reshape(len(x), -1), axis=1)
    span = (white - black) or 1
    return (edge - black) / span, (x.mean(axis=1, dtype=np.float32) - black) / span


def with_look(x: Array, layout: Layout, *, flat: bool) -> Layout:
    """The layout with what the training images look like."""
    shape = layout.image
    assert shape
    channels_last = flat and bool(_has_channels_last(x, shape))
    low, high = min(float(np.nanmin(x)), 0), float(np.nanmax(x))
    # Black and white are 0 and 255, unless the pixels are on another scale.
    layout = replace(
        layout, pixel_range=(0, 255) if low == 0 and 127 < high <= 255 else (low, high)
    )
    rows = sample(x, 500)
    rows = _channels_first(rows, shape) if channels_last else rows
    edge, mean = _backgrounds(rows, layout)
    background: Literal["dark", "light"] | None = None
    if (edge < 0.1).mean() > 0.95 and not _is_light(edge, mean).any():
        background = "dark"
    elif (edge > 0.9).mean() > 0.95 and not _is_light(1 - edge, 1 - mean).any():
        background = "light"
    always_signed = bool((rows.min(axis=1) < 0).mean() > 0.95)
    return replace(layout, look=Look(background, channels_last, always_signed))


def in_training_order(x: Array, layout: Layout) -> Array:
    """Rows of the training file, channel by channel."""
    reorder = layout.image and layout.look and layout.look.channels_last
    return _channels_first(x, layout.image) if reorder and layout.image else x


def _is_light(edge: Array, mean: Array) -> Array:
    """Whether it is darker ink on light paper."""
    return np.asarray((edge > 0.4) & (edge > mean + 0.005))


def conformed(x: Array, layout: Layout, source: Table, *, flat: bool) -> Array:
    """New images in the order, scale and polarity of the training images."""
    assert layout.image
    look, (black, white) = layout.look or Look(), layout.pixel_range
    if source.unit != "file":
        _check_scale(x, layout, source.source)
    elif (black, white) != (0, 255):
        x = black + x / 255 * (white - black)
    if flat and layout.look:
        shown = _has_channels_last(x, layout.image)
        if look.channels_last if shown is None else shown:
            x = _channels_first(x, layout.image)
    if not look.background:
        return x
    edge, mean = _backgrounds(x, layout)
    dark = look.background == "dark"
    opposite = np.flatnonzero(_is_light(edge, mean) if dark else _is_light(1 - edge, 1 - mean))
    if not len(opposite):
        return x
    log.info(
        f"{source.source}: inverted {len(opposite):,} of {len(x):,}, as the training images have "
        f"a {look.background} background."
    )
    # The paper becomes the background, and the strongest ink the far end of the scale.
    paper = (black + edge[opposite] * (white - black))[:, None]
    ink = np.maximum(paper - x[opposite] if dark else x[opposite] - paper, 0)
    ink *= (white - black) / np.nanmax(ink, axis=1, keepdims=True)
    shades = black + ink if dark else white - ink
    x = x.copy()
    x[opposite] = shades.round() if x.dtype == np.uint8 else shades
    return x


def _check_scale(x: Array, layout: Layout, source: str) -> None:
    """Such as pixels already divided by 255, or normalised, which the run would scale again."""
    (black, white), rows = layout.pixel_range, sample(x, 1000)
    low, high, margin = float(rows.min()), float(rows.max()), (white - black) / 10
    outside = ((rows < black - margin) | (rows > white + margin)).mean() > 0.02
    faint = high > low and max(high, -low) < margin
    unsigned = layout.look and layout.look.always_signed and 0 <= low < high
    narrow = black < 0 and len(rows) >= 20 and high - low < 6 * margin
    if white > black and (outside or faint or unsigned or narrow):
        raise InputError(
            f"{source} has pixels from {low:.3g} to {high:.3g}, but the training images go from "
            f"{black:.3g} to {white:.3g}. Give them on that scale: the run does its own scaling."
        )
