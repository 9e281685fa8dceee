"""Telling that images are transposed, as they come when R's or MATLAB's arrays are flattened."""

import logging
from dataclasses import replace

import numpy as np

from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.data.images import Shape, as_floats, sample

SIDE = 7  # of a thumbnail
MOST_CLASSES = 100
FEWEST_IMAGES = 20  # in a class, or in a batch: a few may look transposed by chance
MOST_IMAGES = 30  # in a class's mean

log = logging.getLogger("nnlab")


def with_class_means(layout: Layout, train: Rows) -> Layout:
    """For square images on a plain background. The means of photographs tell too little."""
    shape, look = layout.image, layout.look
    if not (shape and look and look.background and layout.classes and SIDE <= shape[1] == shape[2]):
        return layout
    counts = np.bincount(train.y)
    if len(counts) > MOST_CLASSES or counts.min() < FEWEST_IMAGES:
        return layout
    rows = (np.flatnonzero(train.y == label) for label in range(len(counts)))
    chosen = [own[:: len(own) // MOST_IMAGES + 1] for own in rows]
    small = _thumbnails(as_floats(train.x[np.concatenate(chosen)]), shape)
    ends = np.cumsum([len(own) for own in chosen])
    means = np.array([own.mean(axis=0) for own in np.split(small, ends[:-1])])
    usual = float(np.median(_distances(small, means)))
    return replace(layout, look=replace(look, class_means=means, usual_distance=usual))


@using_threads()  # or BLAS starts its own, which would spin on and slow the prediction
def upright(x: Array, layout: Layout, source: str) -> Array:
    """Transposed, if that brings most of them nearer to a class's mean, and as near as is usual."""
    shape, look = layout.image, layout.look
    if not (shape and look) or look.class_means is None or len(x) < FEWEST_IMAGES:
        return x
    given = _thumbnails(sample(x), shape)
    before, after = (_distances(each, look.class_means) for each in (given, given.swapaxes(1, 2)))
    if (after < 0.9 * before).mean() < 0.7 or np.median(after) > 1.25 * look.usual_distance:
        return x
    log.warning(f"{source}: the images are transposed, and so are turned back.")
    return x.reshape(-1, *shape).swapaxes(2, 3).reshape(len(x), -1)


def _distances(thumbnails: Array, means: Array) -> Array:
    """Squared, from each to the nearest of the means."""
    a, b = (each.reshape(len(each), -1).astype(np.float64) for each in (thumbnails, means))
    return np.asarray(np.vecdot(a, a) + (np.vecdot(b, b) - 2 * a @ b.T).min(axis=1))


def _thumbnails(x: Array, shape: Shape) -> Array:
    side = shape[1]
    cells = np.arange(side) * SIDE // side == np.arange(SIDE)[:, None]
    averaging = (cells / cells.sum(axis=1, keepdims=True)).astype(np.float32)
    narrow = (x.reshape(-1, side) @ averaging.T).reshape(len(x), -1, side, SIDE)
    return np.asarray((averaging @ narrow).mean(axis=1))
