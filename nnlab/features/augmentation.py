"""Changed copies of images, which are (n, channels, height, width)."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from nnlab.config.features import Augment
from nnlab.core.arrays import Array
from nnlab.features.warping import warp

Random = np.random.Generator
KNOTS = 6  # random displacements a side, between which an elastic distortion is smooth


def distort(settings: Augment, x: Array, random: Random, mirrored: bool | None = None) -> Array:
    """A fresh random copy of each image. Half are mirrored, unless `mirrored` decides for all."""
    n, _, height, width = x.shape
    angle = np.radians(random.uniform(-settings.rotate, settings.rotate, n))
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    linear = linear * random.uniform(1 - settings.zoom, 1 + settings.zoom, (n, 1, 2))
    if settings.flip:
        linear[random.random(n) < 0.5 if mirrored is None else np.full(n, mirrored), :, 1] *= -1
    shift = random.integers(-settings.shift, settings.shift + 1, (n, 2))
    bend = None
    if settings.elastic:
        knots = settings.elastic * random.standard_normal((n, 2, KNOTS, KNOTS), np.float32)
        bend = _smoothing(height) @ knots @ _smoothing(width).T
    out = warp(x, np.ascontiguousarray(linear), shift, bend)
    if side := settings.cutout:
        grey = out.mean(axis=(2, 3), keepdims=True)
        corners = random.integers(0, (height, width), (n, 2)) - side // 2
        for image, fill, (top, left) in zip(out, grey, corners.tolist(), strict=True):
            image[:, max(top, 0) : top + side, max(left, 0) : left + side] = fill
    return out


def copy_count(settings: Augment) -> int:
    if not settings.moves:
        return int(settings.flip)
    return 4 if settings.copies == "auto" else settings.copies


def virtual_examples(settings: Augment, x: Array, random: Random) -> Iterator[Array]:
    """Copies of all the images, for models that see their rows once. Every other is mirrored."""
    for number in range(copy_count(settings)):
        yield distort(settings, x, random, mirrored=number % 2 == 0)


def views(x: Array, *, mirrored: bool, shifted: bool) -> Iterator[Array]:
    """The images themselves, and the copies to average a prediction over."""
    shifts = [(0, 1), (0, -1), (1, 0), (-1, 0)] if shifted else []
    for image in [x, x[..., ::-1]] if mirrored else [x]:
        yield image
        for shift in shifts:
            yield warp(image, np.tile(np.eye(2), (len(x), 1, 1)), np.tile(shift, (len(x), 1)))


@cache
def _smoothing(side: int) -> Array:
    """(side, KNOTS): Gaussian interpolation that keeps the knots' variance."""
    distances = np.linspace(0, KNOTS - 1, side)[:, None] - np.arange(KNOTS)
    weights = np.exp(-(distances**2))
    return np.asarray(weights / np.linalg.norm(weights, axis=1, keepdims=True), np.float32)
